"""Sorts a batch into groups of agents whose cells are alike, so that Python can think once for each group."""

from __future__ import annotations

import numpy as np

from gumption.core.arrays import Floats, Rows
from gumption.core.kernel import kernel

_MOST_GROUPS = 128
_BUCKETS = 512


def groups(data: Floats, first: int, count: int, rows: Rows) -> list[tuple[tuple[float, ...], Rows]]:
    """By the `count` columns from `first`, which hold whole numbers. Each group keeps entity order."""
    total = len(rows)
    work, keys = np.empty(2 * total + _BUCKETS, np.uint32), np.empty((_MOST_GROUPS, count + 1))
    found = group_rows(data, first, rows, work, keys)
    if found < 0:
        unique, numbers = np.unique(
            data[first : first + count].take(rows, axis=1), axis=1, return_inverse=True
        )
        parts = np.split(
            rows[np.argsort(numbers.ravel(), kind="stable")], np.cumsum(np.bincount(numbers.ravel()))[:-1]
        )
        return list(zip(map(tuple, unique.T.tolist()), parts, strict=True))
    result, start = [], 0
    for *key, end in keys[:found].tolist():
        result.append((tuple(key), work[start : int(end)] if found > 1 else rows))
        start = int(end)
    return result


@kernel("i8(f8[:, ::1], i8, u4[::1], u4[::1], f8[:, ::1])")
def group_rows(data: Floats, first: int, rows: Rows, work: Rows, keys: Floats) -> int:
    """Count the groups, or give -1 if `keys` has no room for them.

    A row of `keys` gets a group's cells, and then where its rows end in `work`. One group is not copied.
    """
    total, count, found = len(rows), keys.shape[1] - 1, 0
    numbers, buckets = work[total:], work[2 * total :]
    for bucket in range(_BUCKETS):
        buckets[bucket] = 0
    for i in range(total):
        row, mixed = rows[i], np.uint64(0)
        for column in range(count):
            mixed = (mixed + np.uint64(np.int64(data[np.uint64(first + column), row]))) * np.uint64(
                0x9E3779B97F4A7C15
            )
        place = mixed >> np.uint64(55)
        while True:
            if buckets[place] == 0:
                if found == len(keys):
                    return -1
                for column in range(count):
                    keys[found, column] = data[first + column, row]
                found += 1
                buckets[place] = found
            number, alike = np.uint64(buckets[place] - 1), True
            for column in range(count):
                alike &= keys[number, column] == data[np.uint64(first + column), row]
            if alike:
                break
            place = (place + np.uint64(1)) % np.uint64(_BUCKETS)
        numbers[i] = number
    if found == 1:
        keys[0, count] = total
        return 1
    ends = buckets
    for group in range(found):
        ends[group] = 0
    for i in range(total):
        ends[numbers[i]] += 1
    start = 0
    for group in range(found):
        ends[group], start = start, start + ends[group]
        keys[group, count] = start
    for i in range(total):
        end = ends[numbers[i]]
        work[end] = rows[i]
        ends[numbers[i]] = end + 1
    return found
