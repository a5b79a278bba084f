"""The binary min-heap of every search kernel.

A heap is a flat int64 array of entries, each `width` numbers long, and the caller keeps its size. Positions
count from 1. Entries compare as tuples do, and `float_key` turns a float into a number with the same order.
Give `width` as a constant, so that the loops over an entry are unrolled. Nothing checks the capacity.

A heap that is always given `positions` supports `decrease`. An entry's last number is then an item, which is
not compared, and `positions[item]` is kept at the entry's position, or 0 once it is popped. The order of equal
entries then depends on the earlier calls, and on nothing else.
"""

from typing import Any

import numpy as np

from gumption.native.arrays import Ints
from gumption.native.kernel import kernel

_MAGNITUDE = (1 << 63) - 1
_AFTER_INFINITY = 0x7FF8 << 48
_u: Any = np.uint64  # An unsigned index skips the test for a negative one.


def new_heap(capacity: int, width: int) -> Ints:
    return np.empty((capacity + 1) * width, np.int64)


@kernel(inline=True)
def float_key(value: float) -> int:
    """An integer that sorts as `value` does. The two zeros are equal, and every NaN comes last."""
    bits: Any = np.float64(value + 0.0).view(np.int64)
    return bits ^ ((bits >> 63) & _MAGNITUDE) if value == value else _AFTER_INFINITY


@kernel(inline=True)
def key_float(key: int) -> float:
    """The inverse of `float_key`."""
    return float(np.int64(key ^ ((key >> 63) & _MAGNITUDE)).view(np.float64))


@kernel(inline=True)
def peek(heap: Ints, width: int, column: int, position: int = 1) -> int:
    """One number of an entry, by default of the least."""
    return int(heap[_u(position * width + column)])


@kernel(inline=True)
def push(heap: Ints, size: int, entry: tuple[int, ...], positions: Ints | None = None) -> int:
    """Add an entry, whose numbers must be below the largest int64, and return the new size."""
    _sift_up(heap, size + 1, entry, 0, len(entry), positions)
    return size + 1


@kernel(inline=True)
def decrease(heap: Ints, entry: tuple[int, ...], positions: Ints) -> None:
    """Replace the entry of the same item by this one, which must not be greater."""
    _sift_up(heap, positions[entry[-1]], entry, 0, len(entry), positions)


@kernel(inline=True)
def pop(heap: Ints, size: int, width: int, positions: Ints | None = None) -> int:
    """Remove the least entry, and return the new size."""
    if positions is not None:
        positions[_u(peek(heap, width, width - 1))] = 0
    compared = width if positions is None else width - 1
    # The hole sinks to the bottom before the last entry fills it, which needs no unpredictable branch.
    hole, child = 1, 2
    while child < size:
        child += 1 - _at_most(heap, child * width, heap, (child + 1) * width, compared)
        _store(heap, hole, heap, child * width, width, positions)
        hole, child = child, 2 * child
    if hole < size:
        _sift_up(heap, hole, heap, size * width, width, positions)
    return size - 1


@kernel(inline=True)
def _sift_up(heap: Ints, hole: int, source: Any, start: int, width: int, positions: Ints | None) -> None:
    """Put the entry at `source[start:]` in the hole or above it. It rises past its equals."""
    compared = width if positions is None else width - 1
    while hole > 1 and _at_most(source, start, heap, (hole >> 1) * width, compared):
        _store(heap, hole, heap, (hole >> 1) * width, width, positions)
        hole >>= 1
    _store(heap, hole, source, start, width, positions)


@kernel(inline=True)
def _at_most(source: Any, start: int, heap: Ints, other: int, count: int) -> int:
    """1 if `source[start:]` <= `heap[other:]` over `count` numbers, or 0. A carry takes the place of branches."""
    carry = 1
    for done in range(count):
        column = count - 1 - done
        carry = int(source[_u(start + column)] < heap[_u(other + column)] + carry)
    return carry


@kernel(inline=True)
def _store(heap: Ints, position: int, source: Any, start: int, width: int, positions: Ints | None) -> None:
    if positions is not None:
        positions[_u(source[_u(start + width - 1)])] = position
    for column in range(width):
        heap[_u(position * width + column)] = source[_u(start + column)]
