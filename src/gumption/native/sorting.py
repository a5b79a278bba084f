"""One stable sort for kernels."""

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
