"""Grids of square or hexagonal cells."""
