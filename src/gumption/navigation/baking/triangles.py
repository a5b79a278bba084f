"""Triangulates the rectangles, and removes each vertex that neither the outline nor the heights need.

A removal fills the hole that it leaves, so the mesh is whole at every step, however its floors lie over one another.
Half-edge `3 * t + k` leaves corner k of triangle t. `tails` has its vertex, or -1 once the triangle has gone, and
`twins` the half-edge that runs the other way, or -1 at a wall.
"""

from __future__ import annotations

import math
from typing import Final, TypeAlias

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Ints
from gumption.native.kernel import kernel
from gumption.navigation.baking.heights import FloorHeights, line_fits, squared_length, triangle_fits, turn
from gumption.navigation.baking.rectangles import LONGEST_SIDE
from gumption.navigation.baking.spans import HEIGHT, Int32s

TOLERANCE: Final = HEIGHT // 6  # How far a triangle may be from the floor.
# The limits widen in stages, so that true corners and creases are the last to be tried.
_TOLERANCES: Final = (HEIGHT // 16, HEIGHT // 16, TOLERANCE, TOLERANCE)
_INWARDS: Final = (0.0, 0.75, 1.0, 1.3)  # How many cells of floor the outline may give up.
_OUTWARDS: Final = (0.0, 0.0, 0.5, 1.0)  # How far it may move towards a wall, as a share of the most.
Limits: TypeAlias = tuple[int, float, float]  # The three for one stage, with the last in cells.
_MOST_NEIGHBOURS: Final = 32
_UNCHECKED: Final = -1  # As a tolerance.
# The rows of the table that describes a hole. OUTSIDE is the twin of the side that leaves the vertex.
_VERTEX, _OUTSIDE, _SLOT, _BEFORE, _AFTER, _COST, _EAR = range(7)
_NO_EAR: Final = 2**62


@kernel(inline=True)
def following(edge: int) -> int:
    return edge - 2 if edge % 3 == 2 else edge + 1


@kernel(inline=True)
def preceding(edge: int) -> int:
    return edge + 2 if edge % 3 == 0 else edge - 1


@kernel(inline=True)
def _holds(points: Ints, a: int, b: int, c: int, point: int) -> bool:
    return (
        turn(points, c, a, point) >= 0 and turn(points, a, b, point) >= 0 and turn(points, b, c, point) >= 0
    )


@kernel
def _price(points: Ints, hole: Ints, k: int) -> None:
    """An ear costs the length of the cut that takes it off."""
    before, after = hole[_BEFORE, k], hole[_AFTER, k]
    a, b, c = hole[_VERTEX, before], hole[_VERTEX, k], hole[_VERTEX, after]
    hole[_COST, k] = squared_length(points, a, c) if turn(points, a, b, c) > 0 else _NO_EAR


@kernel
def _plan(ground: FloorHeights, points: Ints, hole: Ints, size: int, tolerance: int) -> bool:
    """Find an order in which to cut off a hole's ears, such that every triangle fits the floor."""
    for k in range(size):
        hole[_BEFORE, k], hole[_AFTER, k] = k - 1 if k else size - 1, k + 1 if k + 1 < size else 0
        _price(points, hole, k)
    count = 0
    while count < size - 2:
        best = 0
        for k in range(1, size):
            best = k if hole[_COST, k] < hole[_COST, best] else best
        if hole[_COST, best] == _NO_EAR:
            return False
        hole[_COST, best], before, after = _NO_EAR, hole[_BEFORE, best], hole[_AFTER, best]
        a, b, c, other = hole[_VERTEX, before], hole[_VERTEX, best], hole[_VERTEX, after], hole[_AFTER, after]
        while other != before and not _holds(points, a, b, c, hole[_VERTEX, other]):
            other = hole[_AFTER, other]
        if other != before:
            continue
        if tolerance != _UNCHECKED and not (
            (count == size - 3 or line_fits(ground, points, a, c, tolerance))
            and triangle_fits(ground, points, a, b, c, tolerance)
        ):
            continue
        hole[_EAR, count], hole[_AFTER, before], hole[_BEFORE, after], count = best, after, before, count + 1
        _price(points, hole, before)
        _price(points, hole, after)
    return True


@kernel(inline=True)
def _join(twins: Ints, edge: int, twin: int) -> None:
    twins[edge] = twin
    if twin >= 0:
        twins[twin] = edge


@kernel
def _fill(tails: Ints, twins: Ints, leaving: Ints, hole: Ints, size: int) -> None:
    """Write the planned triangles into the hole's slots."""
    for count in range(size - 2):
        ear, edge = hole[_EAR, count], 3 * hole[_SLOT, count]
        before, after = hole[_BEFORE, ear], hole[_AFTER, ear]
        for k, corner in enumerate((before, ear, after)):
            tails[edge + k], leaving[hole[_VERTEX, corner]] = hole[_VERTEX, corner], edge + k
        _join(twins, edge, hole[_OUTSIDE, before])
        _join(twins, edge + 1, hole[_OUTSIDE, ear])
        _join(twins, edge + 2, hole[_OUTSIDE, after] if count == size - 3 else -1)
        hole[_OUTSIDE, before] = edge + 2


@kernel
def _pair(tails: Ints, twins: Ints, outline: Ints) -> None:
    """Find the twins that are still missing, and the vertex that follows each along its wall, or -1."""
    last, earlier = memory.empty(len(outline), np.int64), memory.empty(len(tails), np.int64)
    for vertex in range(len(outline)):
        last[vertex] = outline[vertex] = -1
    for edge in range(len(tails)):
        if twins[edge] < 0:
            other = last[tails[following(edge)]]
            while other >= 0 and tails[following(other)] != tails[edge]:
                other = earlier[other]
            _join(twins, edge, other)
            earlier[edge], last[tails[edge]] = last[tails[edge]], edge
    for edge in range(len(tails)):
        if twins[edge] < 0:
            outline[tails[edge]] = tails[following(edge)]


@kernel
def _surround(tails: Ints, twins: Ints, first: int, is_wall: bool, hole: Ints) -> int:
    """Describe the hole that the tail of `first` would leave. Returns its size, or 0 if that is too great."""
    while is_wall and twins[first] >= 0:
        first = following(twins[first])
    edge = first
    for size in range(_MOST_NEIGHBOURS):
        far, back = following(edge), preceding(edge)
        hole[_VERTEX, size], hole[_OUTSIDE, size], hole[_SLOT, size] = tails[far], twins[far], edge // 3
        edge = twins[back]
        if edge == first:
            return size + 1
        if edge < 0:
            hole[_VERTEX, size + 1], hole[_OUTSIDE, size + 1] = tails[back], -1
            return size + 2
    return 0


@kernel
def _follows_outline(points: Ints, outline: Ints, start: int, end: int, limits: Limits) -> bool:
    """Whether a straight wall is near enough to all of the first outline between its ends."""
    (_, inwards, outwards), squared = limits, squared_length(points, start, end)
    length, vertex = math.sqrt(squared), outline[start]
    while vertex != end:
        side = turn(points, start, end, vertex)
        if side > outwards * length or -side > inwards * length:
            return False
        if max(squared_length(points, start, vertex), squared_length(points, end, vertex)) > squared + 2:
            return False
        vertex = outline[vertex]
    return True


@kernel
def _can_straighten(points: Ints, outline: Ints, hole: Ints, size: int, vertex: int, limits: Limits) -> bool:
    start, end = hole[_VERTEX, size - 1], hole[_VERTEX, 0]
    if not _follows_outline(points, outline, start, end, limits):
        return False
    for k in range(1, size - 1 if turn(points, start, vertex, end) > 0 else 0):
        if _holds(points, start, vertex, end, hole[_VERTEX, k]):
            return False
    return bool(size > 2 or hole[_OUTSIDE, 0] >= 0)


@kernel
def _remove(
    ground: FloorHeights,
    points: Ints,
    tails: Ints,
    twins: Ints,
    leaving: Ints,
    outline: Ints,
    hole: Ints,
    vertex: int,
    limits: Limits,
) -> int:
    """Returns how many neighbours the vertex had, or 0 if it must stay."""
    is_wall = outline[vertex] >= 0
    size = _surround(tails, twins, leaving[vertex], is_wall, hole)
    if size == 0 or (is_wall and not _can_straighten(points, outline, hole, size, vertex, limits)):
        return 0
    tolerance = _UNCHECKED
    for k in range(size):
        if points[hole[_VERTEX, k], 2] != points[vertex, 2]:
            tolerance = limits[0]
    start, end = hole[_VERTEX, size - 1], hole[_VERTEX, 0]
    may_stray = is_wall and (tolerance != _UNCHECKED or turn(points, start, vertex, end) < 0)
    if may_stray and not line_fits(ground, points, start, end, limits[0]):
        return 0
    if size == 2:
        edge = hole[_OUTSIDE, 0]
        twins[edge], leaving[start], leaving[end] = -1, edge, following(edge)
    elif _plan(ground, points, hole, size, tolerance):
        _fill(tails, twins, leaving, hole, size)
    else:
        return 0
    for slot in hole[_SLOT, size - 2 : size - 1 if is_wall else size]:
        tails[3 * slot] = tails[3 * slot + 1] = tails[3 * slot + 2] = -1
    leaving[vertex] = -1
    return size


@kernel
def _thin(
    ground: FloorHeights,
    points: Ints,
    tails: Ints,
    twins: Ints,
    leaving: Ints,
    outline: Ints,
    hole: Ints,
    outwards: float,
) -> None:
    """The neighbours of a removed vertex wait for the next sweep, which keeps the triangles even in size."""
    alive, due = memory.empty(len(points), np.int64), memory.empty(len(points), np.int64)
    count = len(points)
    for vertex in range(count):
        alive[vertex] = vertex
    for stage in range(len(_TOLERANCES)):
        limits = _TOLERANCES[stage], _INWARDS[stage], _OUTWARDS[stage] * outwards
        is_looser = stage == 0 or _TOLERANCES[stage] > _TOLERANCES[stage - 1]
        for vertex in alive[:count]:
            due[vertex] = 0 if is_looser or outline[vertex] >= 0 else -1
        sweep, before = 0, count + 1
        while count < before:
            before, count = count, 0
            for k in range(before):
                vertex = alive[k]
                if due[vertex] == sweep:
                    size = _remove(ground, points, tails, twins, leaving, outline, hole, vertex, limits)
                    for neighbour in hole[_VERTEX, :size]:
                        due[neighbour] = sweep + 1
                if leaving[vertex] >= 0:
                    alive[count], count = vertex, count + 1
            sweep += 1


@kernel(inline=True)
def _is_in_circle(points: Ints, a: int, b: int, c: int, d: int) -> bool:
    """Whether d is inside the circle through the other three. The sums are too great for integers."""
    first = float(squared_length(points, d, a)) * turn(points, d, b, c)
    second = float(squared_length(points, d, b)) * turn(points, d, c, a)
    third = float(squared_length(points, d, c)) * turn(points, d, a, b)
    return first + second + third > 1e-12 * (abs(first) + abs(second) + abs(third))


@kernel
def _flip_edges(ground: FloorHeights, points: Ints, tails: Ints, twins: Ints) -> None:
    """Flip edges towards the Delaunay triangulation, wherever the heights allow it."""
    due, is_changed = memory.zeros(len(tails) // 3, np.int64), True
    sweep = 0
    while is_changed:
        is_changed = False
        for edge in range(len(tails)):
            twin = twins[edge]
            if tails[edge] < 0 or twin < edge or max(due[edge // 3], due[twin // 3]) < sweep:
                continue
            a, b, c, d = tails[edge], tails[twin], tails[preceding(edge)], tails[preceding(twin)]
            if (
                turn(points, c, a, d) <= 0
                or turn(points, d, b, c) <= 0
                or not _is_in_circle(points, a, b, c, d)
            ):
                continue
            z = points[a, 2]
            if (z == points[b, 2] and z == points[c, 2] and z == points[d, 2]) or (
                line_fits(ground, points, c, d, TOLERANCE)
                and triangle_fits(ground, points, c, a, d, TOLERANCE)
                and triangle_fits(ground, points, d, b, c, TOLERANCE)
            ):
                tails[following(edge)], tails[following(twin)] = d, c
                beyond_a, beyond_b = twins[following(twin)], twins[following(edge)]
                _join(twins, edge, beyond_a)
                _join(twins, twin, beyond_b)
                _join(twins, following(edge), following(twin))
                due[edge // 3] = due[twin // 3] = sweep + 1
                is_changed = True
        sweep += 1


@kernel("(i8[::1], i8[::1])(i4[::1], i4[::1], i4[::1], i8, i8[:, ::1], i8[::1], i8[::1], f8)")
def triangulate(
    firsts: Int32s,
    lows: Int32s,
    highs: Int32s,
    width: int,
    points: Ints,
    corners: Ints,
    starts: Ints,
    outwards: float,
) -> tuple[Ints, Ints]:
    """The tails and twins of the triangles that are left. The outline moves at most `outwards` cells towards a wall."""
    ground, edges = (firsts, lows, highs, width), 3 * (len(corners) - 2 * (len(starts) - 1))
    tails, twins = memory.empty(edges, np.int64), memory.empty(edges, np.int64)
    leaving, outline = memory.empty(len(points), np.int64), memory.empty(len(points), np.int64)
    hole = memory.empty((7, max(4 * LONGEST_SIDE, _MOST_NEIGHBOURS + 1)), np.int64)
    for rectangle in range(len(starts) - 1):
        first, size = starts[rectangle], starts[rectangle + 1] - starts[rectangle]
        for k in range(size):
            hole[_VERTEX, k], hole[_OUTSIDE, k], hole[_SLOT, k] = (
                corners[first + k],
                -1,
                first - 2 * rectangle + k,
            )
        _plan(ground, points, hole, size, _UNCHECKED)
        _fill(tails, twins, leaving, hole, size)
    _pair(tails, twins, outline)
    _thin(ground, points, tails, twins, leaving, outline, hole, outwards)
    places, count = memory.empty(edges, np.int64), 0
    for edge in range(edges):
        if tails[edge] >= 0:
            places[edge], tails[count], twins[count], count = count, tails[edge], twins[edge], count + 1
    for edge in range(count):
        twins[edge] = places[twins[edge]] if twins[edge] >= 0 else -1
    _flip_edges(ground, points, tails[:count], twins[:count])
    return tails[:count], twins[:count]
