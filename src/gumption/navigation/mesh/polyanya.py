"""Shortest any-angle paths across a mesh of convex polygons."""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.navigation.mesh.half_edges import COLUMNS, HalfEdgeMesh, fill_half_edges
from gumption.navigation.mesh.zones import find_zones

# How far rounding may have moved a point, as a fraction of the largest coordinate.
_ROUNDING = 2.0**-48


class Polyanya(HalfEdgeMesh):
    """Polygon p has the vertices `corners[first[p]:first[p + 1]]`, convex and counter-clockwise.

    `neighbours[k]` is the polygon across the edge from `corners[k]` to the polygon's next corner, or -1.
    A vertex may have a height as a third number, and polygons may then overlap. The search ignores heights.
    """

    def __init__(self, vertices: Floats, first: Ints, corners: Ints, neighbours: Ints) -> None:
        self.first = np.array(first, np.int64)
        edges, points = (
            np.empty((len(corners), COLUMNS), np.int32),
            np.empty((len(corners), vertices.shape[1])),
        )
        largest, sides, wedges, self.fan_count = fill_half_edges(
            np.ascontiguousarray(vertices, np.float64),
            self.first,
            np.ascontiguousarray(corners, np.int64),
            np.ascontiguousarray(neighbours, np.int64),
            edges,
            points,
        )
        self.edges, self.points, self.error = edges, points, largest * _ROUNDING
        zones, parents = np.empty(len(first) - 1, np.int64), np.empty(len(first), np.int64)
        self.zones, self.zone_parents = zones, parents[: find_zones(edges, self.first, zones, parents)]
        self.spare = 2 * sides + wedges
        self.room = len(corners) + self.spare
