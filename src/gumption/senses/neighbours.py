"""Finds each point's nearest others, for a whole crowd at once."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.core.errors import UsageError
from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count
from gumption.senses.spatial_kernels import SAMPLE, Indices, build_grid, cell_along, grid_axes, padded_square

Found: TypeAlias = NDArray[np.int32]

SEARCH_NANOSECONDS = 300
_POINTS_PER_CELL = 3
_SHORT_LIST = 32


def nearest_neighbours(points: Floats, radius: float, k: int, threads: int = 1) -> tuple[Found, Found]:
    """For each point, the indices of up to `k` others closer than `radius`, and how many there are.

    The nearest comes first, a tie goes to the lower index, and the rest of a row is -1. A point that is not
    finite neither finds nor is found.
    """
    points = np.asarray(points, np.float64)
    if points.ndim != 2 or points.shape[1] != 2:
        raise UsageError(f"Neighbours need points of shape (n, 2), not {points.shape}.")
    if k < 0:
        raise UsageError(f"The number of neighbours must be 0 or more, not {k}.")
    return _nearest_neighbours(np.ascontiguousarray(points.T), float(radius), k, threads)


@kernel("(i4[:, ::1], i4[::1])(const f8[:, ::1], f8, i8, i8)")
def _nearest_neighbours(points: Floats, radius: float, k: int, threads: int) -> tuple[Found, Found]:
    size = points.shape[1]
    radii, limits = memory.empty(size, np.float64), memory.empty(size, np.int64)
    for i in range(size):
        radii[i], limits[i] = radius, k
    frame, starts, records, order = neighbour_grid(points, radii)
    indices, counts = memory.empty((2, size, k), np.int32), memory.empty((2, size), np.int32)
    slices = slice_count(threads, size, SEARCH_NANOSECONDS)
    share(
        search_neighbours,
        slices,
        size,
        frame,
        starts,
        records,
        order,
        limits,
        radii,
        0.0,
        indices[0],
        counts[0],
    )
    for i in range(size):
        memory.copy_into(indices[1][order[i]], indices[0][i])
        counts[1, order[i]] = counts[0, i]
    return indices[1], counts[1]


@kernel(inline=True)
def cells_in_box(
    frame: Floats, left: float, top: float, right: float, bottom: float
) -> tuple[int, int, int, int]:
    """Of a `neighbour_grid`: where their first row starts and ends, the step to the next, and how many rows."""
    across, down = grid_axes(frame)
    columns, low = int(across[2]) + 1, cell_along(down, top)
    first, last = cell_along(across, left), cell_along(across, right) + 1
    return low * columns + first, low * columns + last, columns, cell_along(down, bottom) + 1 - low


@kernel(inline=True)
def _collect(
    frame: Floats,
    starts: Indices,
    records: Floats,
    ranks: Indices,
    me: int,
    bound: float,
    squares: Floats,
    found: Found,
) -> int:
    """List the records other than `me` whose squared distance from it is below `bound`."""
    across, down = grid_axes(frame)
    columns = int(across[2]) + 1
    x, y, reach = records[4 * me], records[4 * me + 1], math.sqrt(padded_square(bound))
    left, right = cell_along(across, x - reach), cell_along(across, x + reach) + 1
    size = 0
    for row in range(cell_along(down, y - reach), cell_along(down, y + reach) + 1):
        for i in range(np.int64(starts[row * columns + left]), np.int64(starts[row * columns + right])):
            dx, dy = records[np.uint64(4 * i)] - x, records[np.uint64(4 * i + 1)] - y
            square = dx * dx + dy * dy
            # Always written and only sometimes kept: a branch here would be unpredictable.
            squares[np.uint64(size)], found[np.uint64(size)] = square, ranks[np.uint64(i)]
            size += (square < bound) & (i != me)
    return size


@kernel
def _keep_level(squares: Floats, found: Found, size: int, heights: Floats, height: float, gap: float) -> int:
    kept = 0
    for i in range(size):
        squares[kept], found[kept] = squares[i], found[i]
        kept += abs(heights[found[i]] - height) < gap
    return kept


@kernel(inline=True)
def _order_short(squares: Floats, found: Found, size: int, limit: int, out: Found) -> float:
    """Place each by counting those before it, which has no branch. Gives the last one's squared distance."""
    for i in range(size, size + 4):
        squares[np.uint64(i)] = math.inf
    last = 0.0
    for i in range(size):
        square, index = squares[i], found[i]
        place = 0
        for j in range((size + 3) & -4):
            place += (squares[j] < square) | ((squares[j] == square) & (found[j] < index))
        if place < limit:
            out[np.uint64(place)] = index
            last = max(last, square)
    return last


@kernel
def _order_long(squares: Floats, found: Found, size: int, limit: int, out: Found) -> float:
    """An insertion sort that keeps only the first `limit`."""
    for i in range(size):
        square, index = squares[i], found[i]
        place = min(i, limit)
        while place > 0 and (
            squares[place - 1] > square or (squares[place - 1] == square and found[place - 1] > index)
        ):
            squares[place], found[place] = squares[place - 1], found[place - 1]
            place -= 1
        squares[place], found[place] = square, index
    kept = min(size, limit)
    for i in range(kept):
        out[i] = found[i]
    return float(squares[kept - 1])


@kernel("(f8[::1], u4[::1], f8[::1], u4[::1])(const f8[:, ::1], const f8[::1])")
def neighbour_grid(points: Floats, radii: Floats) -> tuple[Floats, Indices, Floats, Indices]:
    """The frame, starts, records and order that `search_neighbours` takes. `points` has the shape (2, n)."""
    size = len(radii)
    cells = size // _POINTS_PER_CELL if size > SAMPLE else 1
    frame, starts = memory.zeros(6, np.float64), memory.zeros(cells + 3, np.uint32)
    records, order = memory.empty(4 * size, np.float64), memory.empty(size, np.uint32)
    # The radii are stored in the records' id column, so that a search reads them in order.
    build_grid(frame, starts, records, order, 0, 1, radii, points, memory.empty(size, np.uint32))
    return frame, starts, records, order


@kernel("void(i8, i8, f8[::1], u4[::1], f8[::1], u4[::1], i8[::1], f8[::1], f8, i4[:, ::1], i4[::1])")
def search_neighbours(
    start: int,
    stop: int,
    frame: Floats,
    starts: Indices,
    records: Floats,
    ranks: Indices,
    limits: Ints,
    heights: Floats,
    gap: float,
    indices: Found,
    counts: Found,
) -> None:
    """Fill rows `start:stop` of `indices` and `counts`, which are for the points `ranks[start:stop]`.

    Those lie near each other, so threads that take different spans write to no common memory. `limits` is by
    point, and the width of `indices` caps them. If there is a `gap`, points whose `heights` are that far apart do
    not find each other.
    """
    room = len(ranks) + _SHORT_LIST
    squares, found = memory.empty(room, np.float64), memory.empty(room, np.int32)
    finite = starts[len(starts) - 3]
    # What the previous point needed is a good first bound. It is widened until it holds enough, so the guess
    # decides only speed.
    guess = math.inf
    for me in range(start, stop):
        index, radius = ranks[me], records[4 * me + 3]
        out, limit, size = indices[me], min(limits[index], indices.shape[1]), 0
        if me < finite and radius > 0.0 and limit > 0:
            most, growth = radius * radius, 1.8
            bound = guess if 0.0 < guess < most else most
            while True:
                size = _collect(frame, starts, records, ranks, me, bound, squares, found)
                if gap:
                    size = _keep_level(squares, found, size, heights, heights[index], gap)
                if size >= limit or bound >= most:
                    break
                bound, growth = min(bound * growth, most), growth * growth
            if size <= _SHORT_LIST:
                last = _order_short(squares, found, size, limit, out)
            else:
                last = _order_long(squares, found, size, limit, out)
            guess = 1.6 * last if size >= limit else most
            size = min(size, limit)
        counts[me] = size
        for i in range(size, len(out)):
            out[i] = -1
