"""Merges triangles into convex polygons that stay near the floor whichever way they are triangulated."""

from __future__ import annotations

from typing import Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Ints
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.navigation.baking.heights import (
    FloorHeights,
    gradient,
    line_fits,
    squared_length,
    triangle_fits,
    turn,
)
from gumption.navigation.baking.spans import HEIGHT, Int32s
from gumption.navigation.baking.triangles import following, preceding

_TOLERANCE: Final = HEIGHT // 5
_SLIGHT_WARP: Final = HEIGHT // 20  # It adds to how far the triangles already are from the floor.
_MOST_WARPED_CORNERS: Final = 8  # Every triangle of a more warped polygon's corners is tested.


@kernel
def _warp(points: Ints, ring: Ints) -> float:
    """A bound on how far apart two triangulations of a polygon can be."""
    a, b, c = ring[0], ring[1], ring[2]
    for vertex in ring:
        b = vertex if squared_length(points, a, vertex) > squared_length(points, a, b) else b
    for vertex in ring:
        c = vertex if abs(turn(points, a, b, vertex)) > abs(turn(points, a, b, c)) else c
    east, north = gradient(points, a, b, c)
    low = high = 0.0
    for vertex in ring:
        plane = east * (points[vertex, 0] - points[a, 0]) + north * (points[vertex, 1] - points[a, 1])
        off = points[vertex, 2] - points[a, 2] - plane
        low, high = min(low, off), max(high, off)
    return high - low


@kernel
def _fits(ground: FloorHeights, points: Ints, ring: Ints) -> bool:
    if _warp(points, ring) <= _SLIGHT_WARP:
        return True
    if len(ring) > _MOST_WARPED_CORNERS:
        return False
    for i in range(len(ring)):
        for j in range(i + 2, len(ring) - (0 if i else 1)):
            if not line_fits(ground, points, ring[i], ring[j], _TOLERANCE):
                return False
    for i in range(len(ring)):
        for j in range(i + 1, len(ring)):
            for k in range(j + 1, len(ring)):
                a, b, c = ring[i], ring[j], ring[k]
                if turn(points, a, b, c) > 0 and not triangle_fits(ground, points, a, b, c, _TOLERANCE):
                    return False
    return True


@kernel("(i8[:, ::1], i8[::1], i8[::1])(i4[::1], i4[::1], i4[::1], i8, i8[:, ::1], i8[::1], i8[::1])")
def merge(
    firsts: Int32s, lows: Int32s, highs: Int32s, width: int, points: Ints, tails: Ints, twins: Ints
) -> tuple[Ints, Ints, Ints]:
    """The points that are still used, and the corners and starts of the polygons. The longest edges go first."""
    ground, edges = (firsts, lows, highs, width), len(tails)
    after, before = memory.empty(edges, np.int64), memory.empty(edges, np.int64)
    keys, ring = memory.empty(edges, np.float64), memory.empty(edges, np.int64)
    for edge in range(edges):
        after[edge], before[edge] = following(edge), preceding(edge)
        keys[edge] = -squared_length(points, tails[edge], tails[following(edge)])
    for chosen in sorted_order(keys):
        edge = int(np.int64(chosen))
        twin = twins[edge]
        if twin < edge:
            continue
        if (
            turn(points, tails[before[edge]], tails[edge], tails[after[after[twin]]]) < 0
            or turn(points, tails[before[twin]], tails[twin], tails[after[after[edge]]]) < 0
            or twins[before[edge]] == after[twin]
            or twins[before[twin]] == after[edge]
        ):
            continue
        size = 0
        for end in (edge, twin):
            side = after[end]
            while side != end:
                ring[size], size, side = tails[side], size + 1, after[side]
        if _fits(ground, points, ring[:size]):
            for one, other in ((edge, twin), (twin, edge)):
                after[before[one]], before[after[other]] = after[other], before[one]
            after[edge] = after[twin] = -1
    numbers, used = memory.zeros(len(points), np.int64), memory.empty((min(edges, len(points)), 3), np.int64)
    starts, polygons, size, count = memory.zeros(edges // 3 + 1, np.int64), 0, 0, 0
    for first in range(edges):
        edge = first
        while after[edge] >= 0:
            vertex, side = tails[edge], after[edge]
            if numbers[vertex] == 0:
                memory.copy_into(used[count], points[vertex])
                numbers[vertex], count = count + 1, count + 1
            ring[size], size, after[edge] = numbers[vertex] - 1, size + 1, -1
            edge = side
        if size > starts[polygons]:
            starts[polygons + 1], polygons = size, polygons + 1
    return used[:count], ring[:size], starts[: polygons + 1]
