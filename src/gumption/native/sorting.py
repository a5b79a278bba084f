"""Sorting, and searching sorted rows, for kernels."""

from __future__ import annotations

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel


@kernel("u4[::1](f8[::1])")
def sorted_order(keys: Floats) -> Rows:
    """As a stable `np.argsort`, for keys that are not NaN. It merges ascending runs, so a few long ones are quick."""
    count = len(keys)
    order, spare = memory.empty(count, np.uint32), memory.empty(count, np.uint32)
    ends, runs = memory.empty(count + 1, np.int64), 0
    for i in range(count):
        order[i] = i
        if i + 1 == count or keys[i + 1] < keys[i]:
            ends[runs] = i + 1
            runs += 1
    while runs > 1:
        start = 0
        for pair in range((runs + 1) // 2):
            middle, end = ends[2 * pair], ends[min(2 * pair + 1, runs - 1)]
            left, right = start, middle
            for i in range(start, end):
                if right == end or (left < middle and keys[order[left]] <= keys[order[right]]):
                    spare[i], left = order[left], left + 1
                else:
                    spare[i], right = order[right], right + 1
            ends[pair] = start = end
        order, spare, runs = spare, order, (runs + 1) // 2
    return order  # type: ignore[no-any-return]


@kernel(inline=True)
def first_row_from(rows: Floats, low: int, high: int, major: int, minor: int, a: float, b: float) -> int:
    """The first row from `low` to `high` that is not before (a, b). They are sorted by `major`, then `minor`."""
    while low < high:
        middle = (low + high) >> 1
        if rows[middle, major] < a or (rows[middle, major] == a and rows[middle, minor] < b):
            low = middle + 1
        else:
            high = middle
    return low
