"""Pictures of brains: one neutral structure, and a writer for each diagram language."""
