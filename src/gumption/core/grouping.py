"""Groups a batch of agents by equal cells."""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@kernel("(u4[::1], u4[::1])(f8[:, ::1], u4[::1], u4[::1])")
def grouped(cells: Floats, rows: Rows, among: Rows) -> tuple[Rows, Rows]:
    """The places in `rows`, a group after another, and where each group ends.

    `cells` is some columns of a table, which hold whole numbers. A group keeps the order of `rows`. Groups
    come in the order of their first agents in `among`, which is empty or includes the rows.
    """
    count = len(rows)
    order, ends = memory.empty(count, np.uint32), memory.zeros(count, np.uint32)
    if count <= 1 or len(cells) == 0:
        for i in range(count):
            order[i], ends[0] = i, count
        return order, ends[:1]
    size = 4
    while size < 4 * count:
        size *= 2
    buckets = memory.zeros(size, np.uint32)  # A group's number plus 1.
    numbers, samples, found = memory.empty(count, np.uint32), memory.empty(count, np.uint32), 0
    for i in range(count):
        place = _bucket(cells, rows[i], buckets, samples)
        if buckets[place] == 0:
            samples[found], buckets[place] = rows[i], found + 1
            found += 1
        numbers[i] = buckets[place] - 1
    ranks, ranked = memory.zeros(found, np.uint32), 0  # A group's place in the result, plus 1.
    for row in among:
        if ranked >= found - 1:
            break
        number = buckets[_bucket(cells, row, buckets, samples)]
        if number and ranks[number - 1] == 0:
            ranked += 1
            ranks[number - 1] = ranked
    for group in range(found):
        if ranks[group] == 0:
            ranked += 1
            ranks[group] = ranked
    for i in range(count):
        numbers[i] = ranks[numbers[i]] - 1
        ends[numbers[i]] += 1
    start = 0
    for group in range(found):
        ends[group], start = start, start + ends[group]
    for i in range(count):
        order[ends[numbers[i]]] = i
        ends[numbers[i]] += 1
    return order, ends[:found]


@kernel(inline=True)
def _bucket(cells: Floats, row: Any, buckets: Rows, samples: Rows) -> Any:
    """That of the row's group, or else a free one."""
    mixed, mask = np.uint64(0), np.uint64(len(buckets) - 1)
    for column in range(len(cells)):
        mixed = (np.uint64(np.int64(cells[column, row])) + (mixed >> np.uint64(20))) * _MIXER
    place = mixed >> np.uint64(36) & mask
    while buckets[place]:
        same = True
        for column in range(len(cells)):
            same &= cells[column, row] == cells[column, samples[buckets[place] - 1]]
        if same:
            break
        place = place + np.uint64(1) & mask
    return place
