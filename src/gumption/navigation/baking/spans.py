"""Rasterises triangles into spans: the solid stretches of each column of a grid.

Across the ground the unit is a cell, and upwards it is the body's height over `HEIGHT`. Solids with too little room
for a body between them are one span, so the top of every span has headroom. The grid has an empty border.
"""

from __future__ import annotations

import math
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel

Int32s: TypeAlias = NDArray[np.int32]

HEIGHT: Final = 1024
HEADROOM: Final = HEIGHT - 1  # Rounding must not close a gap of exactly the body's height.
SKY: Final = 2**30
# Of a span. Its top slopes by RISE across the cell, and FLOOR is its highest face that is not too steep.
BOTTOM, TOP, RISE, FLOOR, FLOOR_WINDING, BOTTOM_WINDING = range(6)
_ABOVE: Final = 6
CLOCKWISE, ANTICLOCKWISE = 1, 2  # Seen from above. Faces that coincide give both.


@kernel("f8[::1](f8[:, ::1], i8[:, ::1])")
def measure(vertices: Floats, triangles: Ints) -> Floats:
    """The least and the greatest corner, and the sums of the triangles' ground areas and of their widths and depths."""
    found: Floats = memory.zeros(8, np.float64)
    for axis in range(3):
        found[axis], found[3 + axis] = math.inf, -math.inf
    for t in range(len(triangles)):
        a, b, c = vertices[triangles[t, 0]], vertices[triangles[t, 1]], vertices[triangles[t, 2]]
        found[6] += abs((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2
        for axis in range(3):
            low, high = min(a[axis], b[axis], c[axis]), max(a[axis], b[axis], c[axis])
            found[axis], found[3 + axis] = min(found[axis], low), max(found[3 + axis], high)
            found[7] += high - low if axis < 2 else 0.0
    return found


@kernel(inline=True)
def _add(
    pool: Int32s, heads: Int32s, used: int, column: int, bottom: int, top: int, rise: int, winding: int
) -> int:
    """`rise` is -1 for a face that is too steep. Returns how much of the pool is now used."""
    floor, floor_winding, bottom_winding = top if rise >= 0 else -SKY, winding, winding
    below, span, place = -1, int(heads[column]), used
    while span >= 0 and pool[span, BOTTOM] - top < HEADROOM:
        if bottom - pool[span, TOP] >= HEADROOM:
            below = span
        else:
            other, other_rise = int(pool[span, FLOOR]), int(pool[span, RISE])
            if abs(other - floor) <= max(rise, other_rise):
                rise = max(rise, other_rise)
            elif other > floor:
                rise = other_rise
            if other >= floor:
                floor_winding = pool[span, FLOOR_WINDING] | (floor_winding if other == floor else 0)
            if pool[span, BOTTOM] <= bottom:
                is_level = pool[span, BOTTOM] == bottom
                bottom_winding = pool[span, BOTTOM_WINDING] | (bottom_winding if is_level else 0)
            bottom, top = min(bottom, pool[span, BOTTOM]), max(top, pool[span, TOP])
            floor, place = max(floor, other), span
        span = int(pool[span, _ABOVE])
    pool[place, BOTTOM], pool[place, TOP], pool[place, RISE], pool[place, FLOOR] = bottom, top, rise, floor
    pool[place, FLOOR_WINDING], pool[place, BOTTOM_WINDING] = floor_winding, bottom_winding
    pool[place, _ABOVE] = span
    if below < 0:
        heads[column] = place
    else:
        pool[below, _ABOVE] = place
    return used + 1 if place == used else used


@kernel(inline=True)
def _note(ranges: Floats, x: int, z: float) -> None:
    ranges[x, 0], ranges[x, 1] = min(ranges[x, 0], z), max(ranges[x, 1], z)


@kernel(inline=True)
def _trace(ranges: Floats, side: Floats, last: int) -> None:
    """Widen the range of heights of each cell of a row that a side (x, z, x, z) passes through."""
    x0, z0, x1, z1 = side[0], side[1], side[2], side[3]
    if x0 > x1:
        x0, z0, x1, z1 = x1, z1, x0, z0
    start, end = min(int(x0), last), min(int(x1), last)
    _note(ranges, start, z0)
    _note(ranges, end, z1)
    if end > start:
        slope = (z1 - z0) / (x1 - x0)
        for x in range(start + 1, end + 1):
            z = z0 + slope * (x - x0)
            _note(ranges, x - 1, z)
            _note(ranges, x, z)


@kernel(inline=True)
def _cut_row(corners: Floats, row: int, sides: Floats) -> int:
    """Write the sides of the part of a triangle in one row as (x, z, x, z), and return how many there are."""
    count = lower = upper = 0
    for k in range(3):
        a, b = k, k + 1 if k < 2 else 0
        if corners[a, 1] > corners[b, 1]:
            a, b = b, a
        ax, ay, az = corners[a, 0], corners[a, 1], corners[a, 2]
        bx, by, bz = corners[b, 0], corners[b, 1], corners[b, 2]
        if by < row or ay > row + 1:
            continue
        x0, z0, x1, z1 = ax, az, bx, bz
        if ay < row:
            part = (row - ay) / (by - ay)
            x0, z0 = ax + (bx - ax) * part, az + (bz - az) * part
            sides[5, 2 * lower], sides[5, 2 * lower + 1], lower = x0, z0, lower + 1
        if by > row + 1:
            part = (row + 1 - ay) / (by - ay)
            x1, z1 = ax + (bx - ax) * part, az + (bz - az) * part
            sides[6, 2 * upper], sides[6, 2 * upper + 1], upper = x1, z1, upper + 1
        sides[count, 0], sides[count, 1], sides[count, 2], sides[count, 3] = x0, z0, x1, z1
        count += 1
    for cut, ends in ((5, lower), (6, upper)):
        if ends == 2:
            for k in range(4):
                sides[count, k] = sides[cut, k]
            count += 1
    return count


@kernel(inline=True)
def _cells(low: float, high: float) -> tuple[int, int]:
    """The first and last cell of a range. One that ends on a border does not reach the next cell."""
    return int(low), max(int(low), int(high) - (1 if int(high) == high else 0))


@kernel("(i4[::1], i4[:, ::1])(f8[:, ::1], i8[:, ::1], f8[::1], f8[::1], i8, i8, f8, i8)")
def rasterise(
    vertices: Floats,
    triangles: Ints,
    origin: Floats,
    units: Floats,
    width: int,
    depth: int,
    least_cosine: float,
    room: int,
) -> tuple[Int32s, Int32s]:
    """Column `y * width + x` has the spans from `firsts[column]` to the next, lowest first.

    `origin` is the corner of cell (1, 1). `room` is at least the number of cells touched, summed over the triangles.
    """
    heads, pool, used = memory.empty(width * depth + 1, np.int32), memory.empty((room, 7), np.int32), 0
    for column in range(len(heads)):
        heads[column] = -1
    corners, sides = memory.empty((3, 3), np.float64), memory.empty((7, 4), np.float64)
    ranges = memory.empty((width, 2), np.float64)
    for t in range(len(triangles)):
        a, b, c = vertices[triangles[t, 0]], vertices[triangles[t, 1]], vertices[triangles[t, 2]]
        nx = (b[1] - a[1]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[1] - a[1])
        ny = (b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2])
        nz = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        size, rise = math.sqrt(nx * nx + ny * ny + nz * nz), -1
        if size == 0:
            continue
        if nz != 0 and abs(nz) >= least_cosine * size:
            rise = int(min((abs(nx) + abs(ny)) / abs(nz) * units[0] / units[2] + 0.5, HEADROOM - 2.0))
        winding = ANTICLOCKWISE if nz > 0 else CLOCKWISE if nz < 0 else 0
        for k in range(3):
            for axis in range(3):
                corners[k, axis] = (vertices[triangles[t, k], axis] - origin[axis]) / units[axis] + 1
        low, high = _cells(
            min(corners[0, 1], corners[1, 1], corners[2, 1]), max(corners[0, 1], corners[1, 1], corners[2, 1])
        )
        is_level = a[2] == b[2] and a[2] == c[2]
        for row in range(low, high + 1):
            count, left, right = _cut_row(corners, row, sides), math.inf, -math.inf
            for k in range(count):
                left, right = min(left, sides[k, 0], sides[k, 2]), max(right, sides[k, 0], sides[k, 2])
            first, last = _cells(left, right)
            for x in range(first, last + 1):
                ranges[x, 0] = corners[0, 2] if is_level else math.inf
                ranges[x, 1] = corners[0, 2] if is_level else -math.inf
            for k in range(0 if is_level else count):
                _trace(ranges, sides[k], last)
            for x in range(first, last + 1):
                bottom, top = int(ranges[x, 0] + 0.5), int(ranges[x, 1] + 0.5)
                used = _add(pool, heads, used, row * width + x, bottom, top, rise, winding)
    spans, count = memory.empty((used, 6), np.int32), 0
    for column in range(len(heads)):
        span, heads[column] = heads[column], count
        while span >= 0:
            for field in range(6):
                spans[count, field] = pool[span, field]
            span, count = pool[span, _ABOVE], count + 1
    return heads, spans[:count]
