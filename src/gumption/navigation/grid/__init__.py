"""Grids of square cells."""

from gumption.navigation.grid.field import FlowField
from gumption.navigation.grid.grid import Grid

__all__ = ["FlowField", "Grid"]
