"""Diagrams of brains, and pictures and films of worlds."""
