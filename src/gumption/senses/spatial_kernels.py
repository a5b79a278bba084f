"""A uniform grid, built by counting sort and searched a row at a time.

`records` holds x, y, z and id for each point, in cell order, so the cells of a row are one span.
`ranks` holds each record's place in entity order, and `starts` each cell's first record.
The border cells reach to infinity. The grid only narrows a search: the distance test alone decides.
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel

Indices: TypeAlias = NDArray[np.uint32]
Axis: TypeAlias = tuple[float, float, float]  # Origin, cells per unit of distance, and last cell.
Point: TypeAlias = tuple[float, float, float]

SAMPLE = 32

_GOLDEN = 0.6180339887498949
_VECTOR = "const f8[::1]"
_MATRIX = "const f8[:, ::1]"
_GRID = "f8[::1], u4[::1], f8[::1], u4[::1], i8, i8"


@kernel(inline=True)
def grid_axes(frame: Floats) -> tuple[Axis, Axis]:
    return (frame[0], frame[1], frame[2]), (frame[3], frame[4], frame[5])


@kernel(inline=True)
def cell_along(axis: Axis, value: float) -> int:
    """Never decreases as the value grows, whatever the rounding or overflow."""
    place = (value - axis[0]) * axis[1]
    place = place if place > 0.0 else 0.0
    return int(place if place < axis[2] else axis[2])


@kernel(inline=True)
def point_at(points: Floats, i: int) -> Point:
    return points[0, i], points[1, i], points[2, i] if len(points) == 3 else 0.0


@kernel(inline=True)
def is_finite(point: Point) -> bool:
    return point[0] * 0.0 + point[1] * 0.0 + point[2] * 0.0 == 0.0


@kernel(inline=True)
def squared_to_record(records: Floats, i: int, centre: Point) -> float:
    x = records[np.uint64(4 * i)] - centre[0]
    y = records[np.uint64(4 * i + 1)] - centre[1]
    z = records[np.uint64(4 * i + 2)] - centre[2]
    return float(x * x + y * y + z * z)


@kernel(inline=True)
def padded_square(squared: float) -> float:
    """Enough to cover every point that rounding or underflow lets through the distance test."""
    return squared * (1.0 + 1e-9) + 1e-300


@kernel
def _bulk(values: Floats, sample: Floats) -> tuple[float, float]:
    """A range that holds about three quarters of the values."""
    taken = 0
    for i in range(SAMPLE):
        # A fixed stride would see only one column of a crowd that stands in ranks.
        turn = i * _GOLDEN
        value = values[int((turn - int(turn)) * len(values))]
        if abs(value) < math.inf:
            place = taken
            while place > 0 and sample[place - 1] > value:
                sample[place] = sample[place - 1]
                place -= 1
            sample[place] = value
            taken += 1
    if taken == 0:
        return 0.0, 0.0
    return sample[taken >> 3], sample[taken - 1 - (taken >> 3)]


@kernel
def _extent(values: Floats, bulk: tuple[float, float], margin: float) -> tuple[float, float]:
    """The start and length of the range of values, leaving out those far from the bulk."""
    low, high = bulk
    floor, ceiling = low - margin, high + margin
    for i in range(len(values)):
        value = values[i]
        if floor < value < low:
            low = value
        if high < value < ceiling:
            high = value
    return low, high - low


@kernel
def _fit(across: Floats, down: Floats, cells: int, frame: Floats, sample: Floats) -> None:
    """Lay at most so many cells, roughly square, over the points."""
    bulk_across, bulk_down = _bulk(across, sample), _bulk(down, sample)
    margin = 2.0 * (bulk_across[1] - bulk_across[0] + bulk_down[1] - bulk_down[0])
    margin = margin if margin > 0.0 else math.inf
    left, width = _extent(across, bulk_across, margin)
    top, height = _extent(down, bulk_down, margin)
    columns = 1 + cell_along((1.0, 1.0, cells - 1.0), math.sqrt(cells * width / height))
    rows = int(cells / columns)
    frame[0], frame[1], frame[2] = left, columns / width, columns - 1.0
    frame[3], frame[4], frame[5] = top, rows / height, rows - 1.0


@kernel(f"void({_GRID}, {_VECTOR}, {_MATRIX}, u4[::1])")
def build_grid(
    frame: Floats,
    starts: Indices,
    records: Floats,
    ranks: Indices,
    a: int,
    b: int,
    ids: Floats,
    points: Floats,
    homes: Indices,
) -> None:
    """Fill the grid, given `frame` and `starts` as zeros. `starts` has three more entries than cells."""
    cells = len(starts) - 3
    if cells > 1:
        _fit(points[a][: len(ids)], points[b][: len(ids)], cells, frame, records)
    across, down = grid_axes(frame)
    columns = int(across[2]) + 1
    for i in range(len(ids)):
        cell = cell_along(down, points[b, i]) * columns + cell_along(across, points[a, i])
        # Points that are not finite go after the last cell, where no search looks.
        homes[i] = cell if is_finite(point_at(points, i)) else cells
    for i in range(len(ids)):
        starts[homes[i] + 2] += 1
    total = 0
    for cell in range(len(starts)):
        total += starts[cell]
        starts[cell] = total
    for i in range(len(ids)):
        place = starts[homes[i] + 1]
        starts[homes[i] + 1] = place + 1
        ranks[place] = i
        records[4 * place], records[4 * place + 1], records[4 * place + 2] = point_at(points, i)
        records[4 * place + 3] = ids[i]
