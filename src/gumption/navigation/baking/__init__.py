"""Turns the triangles of a level into a layered mesh of convex polygons. `bake.py` lists the stages."""
