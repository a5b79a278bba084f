"""Grids, waypoint graphs and navigation meshes. None of it needs a world."""
