"""Groups a batch of agents by equal cells, so that Python code runs once for each group."""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel

_MOST_GROUPS = 128
_BUCKETS = 1024  # The top 10 bits of a hash.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def groups(data: Floats, first: int, count: int, rows: Rows) -> list[tuple[tuple[float, ...], Rows]]:
    """By the `count` columns from `first`, which hold whole numbers. Each group keeps entity order."""
    total = len(rows)
    work = np.empty(2 * total + _BUCKETS + _MOST_GROUPS + 1, np.uint32)
    keys = np.empty((_MOST_GROUPS, count + 1))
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
    """Count the groups, or give -1 if `keys` has no room for them or two share a hash.

    A row of `keys` gets a group's cells, and then where its rows end in `work`. One group is not copied.
    """
    total, count, found = len(rows), keys.shape[1] - 1, 0
    numbers, buckets = work[total:], work[2 * total :]
    # One column at a time, which keeps every loop simple. Rows are grouped by a hash, and then compared.
    for i in range(total):
        numbers[i] = 0
    for column in range(count):
        cells = data[first + column]
        for i in range(total):
            numbers[i] = (np.uint64(np.int64(cells[rows[i]])) + numbers[i]) * _MIXER >> np.uint64(32)
    for bucket in range(_BUCKETS):
        buckets[bucket] = 0
    hashes = buckets[_BUCKETS:]
    for i in range(total):
        mixed = numbers[i]
        place = np.uint64(mixed >> np.uint32(22))
        while buckets[place] == 0 or hashes[buckets[place]] != mixed:
            if buckets[place] != 0:
                place = (place + np.uint64(1)) % np.uint64(_BUCKETS)
            elif found == len(keys):
                return -1
            else:
                for column in range(count):
                    keys[found, column] = data[first + column, rows[i]]
                found += 1
                buckets[place], hashes[found] = found, mixed
        numbers[i] = buckets[place] - 1
    for column in range(count):
        cells, wanted = data[first + column], keys[:, column]
        for i in range(total):
            if cells[rows[i]] != wanted[numbers[i]]:
                return -1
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
