"""Save files, and the packed form of a state that recordings share."""
