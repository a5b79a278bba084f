"""Shortest any-angle paths across a mesh of convex polygons."""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.navigation.mesh.half_edges import half_edges
from gumption.navigation.mesh.polyanya_kernels import HalfEdgeMesh

# How far rounding may have moved a point, as a fraction of the largest coordinate.
_ROUNDING = 2.0**-48


class Polyanya(HalfEdgeMesh):
    """Polygon p has the vertices `corners[first[p]:first[p + 1]]`, convex and counter-clockwise.

    `neighbours[k]` is the polygon across the edge from `corners[k]` to the polygon's next corner, or -1.
    """

    def __init__(self, vertices: Floats, first: Ints, corners: Ints, neighbours: Ints) -> None:
        self.first = np.array(first, np.int64)
        self.edges = half_edges(vertices, self.first, corners, neighbours)
        self.points = np.ascontiguousarray(vertices[corners], np.float64)
        self.error = float(np.abs(self.points).max(initial=0.0)) * _ROUNDING
        sides, wedges = np.diff(first).max(initial=0), np.bincount(corners).max(initial=0)
        self.spare = int(2 * sides + wedges)
        self.room = len(first) - 1 + self.spare
