"""Lists what a query finds a shell at a time, from its centre outwards.

Entities are ordered by squared distance and then by slot. A shell holds all of them between two such bounds.
"""

from __future__ import annotations

import math

import numpy as np

from gumption.core.table import SLOTS
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.senses.spatial import SpatialIndex, filled_row, row_gap
from gumption.senses.spatial_kernels import (
    Axis,
    cell_along,
    grid_axes,
    is_finite,
    padded_square,
    point_at,
    squared_to_record,
)

_ROOM_A_SQUARED_CELL = 12.0  # A circle with a radius of one cell holds about half as many points.


@kernel(inline=True)
def slot_of(entity: float) -> float:
    return float(int(entity) & (SLOTS - 1))


@kernel(inline=True)
def precedes(squared: float, slot: float, other_squared: float, other_slot: float) -> bool:
    return (squared < other_squared) | ((squared == other_squared) & (slot < other_slot))


@kernel
def _keep_nearest(squares: Floats, ids: Floats, count: int) -> None:
    """Move the nearest so many to the front, with the farthest of those last."""
    low, high = 0, len(ids) - 1
    while low < high:
        middle, left, right = (low + high) >> 1, low, high
        squared, slot = squares[middle], slot_of(ids[middle])
        while left <= right:
            while precedes(squares[left], slot_of(ids[left]), squared, slot):
                left += 1
            while precedes(squared, slot, squares[right], slot_of(ids[right])):
                right -= 1
            if left <= right:
                squares[left], squares[right] = squares[right], squares[left]
                ids[left], ids[right] = ids[right], ids[left]
                left, right = left + 1, right - 1
        if count - 1 <= right:
            high = right
        elif count - 1 >= left:
            low = left
        else:
            return


@kernel(inline=True)
def _cell_width(axis: Axis) -> float:
    return 1.0 / axis[1] if axis[2] > 0.0 and axis[1] > 0.0 else 0.0


@kernel("i8(SpatialIndex, f8[:, ::1], i8, f8[::1], f8[::1], f8[::1])")
def next_shell(
    index: SpatialIndex, queries: Floats, query: int, bound: Floats, squares: Floats, ids: Floats
) -> int:
    """Fill the start of `squares` and `ids`, in no order, with the next entities after `bound`, and count them.

    `bound` is a squared distance and a slot, which begin as -1. It moves to the shell's outer edge, and its slot
    becomes infinite when there are no more.
    """
    centre, radius, ignored = point_at(queries[:-2], query), queries[-2, query], queries[-1, query]
    if not (radius >= 0.0 and is_finite(centre)):
        bound[1] = math.inf
        return 0
    starts, records, run_ends, has_runs = index.starts, index.records, index.run_ends, index.has_runs
    across, down = grid_axes(index.frame)
    u, v, columns = queries[index.across, query], queries[index.down, query], int(across[2]) + 1
    width, middle = max(_cell_width(across), _cell_width(down)), cell_along(down, v)
    inner, inner_slot, limit, count = bound[0], bound[1], radius * radius, 0
    outer, outer_slot = inner, float(SLOTS)
    while count == 0 and outer_slot < math.inf:
        outer = max(4.0 * outer, width * width * len(ids) / _ROOM_A_SQUARED_CELL)
        reach = math.sqrt(outer)
        spans_across = cell_along(across, u - reach) == 0 and cell_along(across, u + reach) == across[2]
        spans_down = cell_along(down, v - reach) == 0 and cell_along(down, v + reach) == down[2]
        if not 0.0 < outer < limit or (spans_across and spans_down):
            outer, outer_slot = limit, math.inf
        # The rows from the middle on come first, since what they hold narrows the search of the rest.
        for is_above in (False, True):
            reach = math.sqrt(padded_square(outer))
            row = filled_row(index, cell_along(down, v - reach) if is_above else middle)
            while row <= (middle - 1 if is_above else cell_along(down, v + math.sqrt(padded_square(outer)))):
                gap = row_gap(down, v, middle, row)
                reach = math.sqrt(max(padded_square(outer) - gap * gap, 0.0))
                i = np.int64(starts[row * columns + cell_along(across, u - reach)])
                end = np.int64(starts[row * columns + cell_along(across, u + reach) + 1])
                while i < end:
                    squared, entity = (
                        squared_to_record(records, int(i), centre),
                        records[np.uint64(4 * i + 3)],
                    )
                    if squared < inner or precedes(outer, outer_slot, squared, slot_of(entity)):
                        i = np.int64(run_ends[i]) if has_runs else i + 1
                        continue
                    i += 1
                    if entity != ignored and precedes(inner, inner_slot, squared, slot_of(entity)):
                        squares[count], ids[count] = squared, entity
                        count += 1
                        if count == len(ids):
                            count >>= 1
                            _keep_nearest(squares, ids, count)
                            outer, outer_slot = squares[count - 1], slot_of(ids[count - 1])
                row = filled_row(index, row + 1)
    bound[0], bound[1] = outer, outer_slot
    return count
