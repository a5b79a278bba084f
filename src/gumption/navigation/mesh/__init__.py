"""Navigation meshes."""
