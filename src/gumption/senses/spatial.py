"""Finds the entities near each of a batch of places."""

from __future__ import annotations

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Floats, Ints
from gumption.senses.spatial_kernels import DIGITS, SAMPLE, SHORT_LIST, build, find_nearest, gather

_POINTS_PER_CELL = 2
_EXPECTED_NEIGHBOURS = 24
_NO_ASKERS: Ints = np.empty(0, np.int64)


class SpatialIndex:
    """A copy of some entities' positions. It never changes, so several threads may query it at once.

    `ids` are in entity order, `points` has the shape (2, n) or (3, n), and `axes` are those of the ground
    plane, which affect only speed.

    A query is a column of `centres`, a radius, and an id to `exclude` (0 for none). It finds the points whose
    squared distance is at most the radius squared. A point that is not finite is never found. A centre that
    is not finite finds nothing, and nor does a radius that is negative or NaN.
    """

    __slots__ = ("_dimensions", "_grid", "_ids")

    def __init__(self, ids: Floats, points: Floats, axes: tuple[int, int] = (0, 1)) -> None:
        self._ids = ids = np.array(ids, np.float64)
        points = np.ascontiguousarray(points, np.float64)
        size = ids.size
        if ids.ndim != 1 or points.shape not in ((2, size), (3, size)):
            raise UsageError(
                f"A spatial index needs n ids and points of shape (2, n) or (3, n), "
                f"but the shapes are {ids.shape} and {points.shape}."
            )
        self._dimensions = dimensions = len(points)
        a, b = axes
        if a == b or not (0 <= a < dimensions and 0 <= b < dimensions):
            raise UsageError(f"The ground plane needs two different axes below {dimensions}, not {axes}.")
        cells = size // _POINTS_PER_CELL if size > SAMPLE else 1
        frame, starts = np.zeros(6), np.zeros(cells + 3, np.uint32)
        self._grid = (frame, starts, np.empty(4 * size), np.empty(size, np.uint32), a, b)
        build(*self._grid, ids, points, np.empty(size, np.uint32))

    def count(self, centres: Floats, radii: Floats, exclude: Floats) -> Floats:
        """How many entities each query finds."""
        queries = self._checked(centres, radii, exclude)
        counts = np.empty(len(radii))
        found = np.empty(len(self._ids), np.uint32)
        gather(*self._grid, *queries, True, self._ids, found, _NO_ASKERS, counts, 0, 0)
        return counts

    def nearest(self, centres: Floats, radii: Floats, exclude: Floats) -> Floats:
        """The id of the nearest entity that each query finds, or 0. A tie goes to the earlier entity."""
        queries = self._checked(centres, radii, exclude)
        nearest = np.empty(len(radii))
        find_nearest(*self._grid, *queries, nearest)
        return nearest

    def within(self, centres: Floats, radii: Floats, exclude: Floats) -> tuple[Ints, Floats]:
        """Every (query number, id) found, as two arrays, ascending by query and then in entity order."""
        queries = self._checked(centres, radii, exclude)
        size, asked = len(self._ids), len(radii)
        found = np.empty(2 * (size + SHORT_LIST) + DIGITS, np.uint32)
        room = asked * min(size, _EXPECTED_NEIGHBOURS)
        askers, ids = np.empty(room, np.int64), np.empty(room)
        done = total = 0
        while True:
            done, total = gather(*self._grid, *queries, False, self._ids, found, askers, ids, done, total)
            if done == asked:
                return askers[:total], ids[:total]
            room = min(4 * room + size, total + (asked - done) * size)
            kept_askers, kept_ids = askers[:total], ids[:total]
            askers, ids = np.empty(room, np.int64), np.empty(room)
            askers[:total], ids[:total] = kept_askers, kept_ids

    def _checked(self, centres: Floats, radii: Floats, exclude: Floats) -> tuple[Floats, Floats, Floats]:
        centres = np.ascontiguousarray(centres, np.float64)
        radii, exclude = np.ascontiguousarray(radii, np.float64), np.ascontiguousarray(exclude, np.float64)
        asked = len(radii)
        if centres.shape != (self._dimensions, asked) or not radii.shape == exclude.shape == (asked,):
            raise UsageError(
                f"Queries need centres of shape ({self._dimensions}, m), m radii and m ids to exclude, "
                f"but the shapes are {centres.shape}, {radii.shape} and {exclude.shape}."
            )
        return centres, radii, exclude
