"""Grids of square cells."""
