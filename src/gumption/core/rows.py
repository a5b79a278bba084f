"""Kernels that sort a batch of rows by what a column says. All of them keep entity order."""

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel

_BLOCK = 128


@kernel("void(f8[:, ::1], i8, u4[::1], u4[::1], i8[::1])")
def partition_rows(data: Floats, column: int, rows: Rows, out: Rows, ends: Ints) -> None:
    """Counting sort by a column of small whole numbers. `ends`, zero on entry, gets where each run ends."""
    cells = data[column]
    last = np.uint64(len(ends) - 1)  # Unsigned, so that one comparison keeps an index in range.
    for i in range(len(rows)):
        ends[min(np.uint64(np.int64(cells[rows[i]])), last)] += 1
    start = 0
    for value in range(len(ends)):
        ends[value], start = start, start + ends[value]
    for i in range(len(rows)):
        place = min(np.uint64(np.int64(cells[rows[i]])), last)
        end = ends[place]
        out[np.uint64(end)] = rows[i]
        ends[place] = end + 1


@kernel("void(u4[::1], u4[::1], u4[::1])")
def merge_rows(first: Rows, second: Rows, out: Rows) -> None:
    i = j = 0
    while i < len(first) and j < len(second):
        a, b = first[i], second[j]
        out[i + j] = min(a, b)
        i += a <= b
        j += a > b
    for rest in range(i, len(first)):
        out[rest + j] = first[rest]
    for rest in range(j, len(second)):
        out[len(first) + rest] = second[rest]


@kernel("void(f8[:, ::1], i8, f8, u4[::1])")
def fill_rows(data: Floats, column: int, value: float, rows: Rows) -> None:
    cells = data[column]
    for row in rows:
        cells[row] = value


@kernel("b1(f8[:, ::1], i8, f8, i8)")
def all_below(data: Floats, column: int, limit: float, size: int) -> bool:
    """Of the first `size` rows, living or not."""
    cells, below = data[column], 0
    for i in range(size):
        below += cells[i] < limit
    return below == size


@kernel("i8(f8[:, ::1], i8, f8, u4[::1], u4[::1])")
def due_rows(data: Floats, column: int, tick: float, rows: Rows, out: Rows) -> int:
    """Write the rows whose cell is at most `tick`, and count them. It is quickest when they are few."""
    cells, count = data[column], 0
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        span, due = cells[block[0] : block[-1] + 1], 0
        if len(span) <= 2 * _BLOCK:
            for i in range(len(span)):
                due += span[i] <= tick
            if not due:
                continue
        for i in range(len(block)):
            out[np.uint64(count)] = block[i]
            count += cells[block[i]] <= tick
    return count


def are_among(found: object, rows: Rows) -> bool:
    """Whether a value read from a file is an array of some of these rows, in entity order. A row may repeat."""
    if not isinstance(found, np.ndarray) or found.dtype != np.uint32 or found.ndim != 1:
        return False
    return bool((found[1:] >= found[:-1]).all() and np.isin(found, rows).all())


@kernel("(u4[::1], u4[::1])(f8[:, ::1], i8, f8, u4[::1])")
def split(data: Floats, column: int, value: float, rows: Rows) -> tuple[Rows, Rows]:
    """The rows whose cell holds `value`, and the others. If either is all of them, it is `rows` itself."""
    cells, total = data[column], len(rows)
    if total == 1:
        return (rows, rows[:0]) if cells[rows[0]] == value else (rows[:0], rows)
    marked = memory.mark()
    out = memory.empty(2 * total, np.uint32)
    same, other = 0, total
    for row in rows:
        # Both stores always happen: a branch on the agents' data would be mispredicted half the time.
        out[np.uint64(same)] = row
        out[np.uint64(other)] = row
        found = cells[row] == value
        same += found
        other += 1 - found
    if 0 < same < total:
        return out[:same], out[total:other]
    memory.release(marked)
    return (rows, rows[:0]) if same else (rows[:0], rows)


@kernel("u4[::1](u4[::1], u4[::1])")
def merged(first: Rows, second: Rows) -> Rows:
    """Two batches with no row in common, as one."""
    if len(first) == 0 or len(second) == 0:
        return first if len(first) else second
    out: Rows = memory.empty(len(first) + len(second), np.uint32)
    merge_rows(first, second, out)
    return out


@kernel("u4[::1](u4[::1], u4[::1], i8)")
def without(rows: Rows, others: Rows, size: int) -> Rows:
    """`others` may be in any order, and `size` is the table's."""
    dropped, kept, count = memory.zeros(size, np.bool_), memory.empty(len(rows), np.uint32), 0
    for row in others:
        dropped[row] = True
    for row in rows:
        kept[count] = row
        count += not dropped[row]
    return kept[:count]  # type: ignore[no-any-return]
