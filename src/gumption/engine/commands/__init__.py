"""Everything that a game can do to a world, each declared once."""
