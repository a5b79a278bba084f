"""Places for the members of a group: in a shape, clear of walls and of each other."""
