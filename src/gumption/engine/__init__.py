"""Loading definitions into a world, and the tick."""
