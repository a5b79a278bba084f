"""Orders perception targets into bands across the ground, and along each band."""

from __future__ import annotations

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count
from gumption.senses.buffer import Buffer, resized
from gumption.senses.lexical_order import lexical_order

FEW = 16  # Up to this many targets are tried one by one, and need no sorting.

_MOVES_A_TARGET = 16  # Beyond this, sorting afresh is quicker.
_NANOSECONDS_A_TARGET = 8.0


@kernel("u4[::1](Buffer, f8[::1], f8[::1], u4[::1], f8, i8)")
def in_bands(last: Buffer, across: Floats, down: Floats, chosen: Rows, width: float, threads: int) -> Rows:
    """The `chosen` points, by band and then along it. `last` is one column, in which the order is kept.

    Targets move little in a tick, so a sort starts from the last order. That never changes the result.
    """
    count = len(chosen)
    if count <= FEW:
        return chosen
    known = last.used == count
    order = memory.array_at(memory.address_of(resized(last, count)), count, np.float64)
    keys = memory.empty((2, count), np.float64)
    if known:
        slices = slice_count(threads, count, _NANOSECONDS_A_TARGET)
        share(_sort_slice, slices, count, across, down, chosen, width, order, keys)
    if not (known and _sort_by_insertion(0, count, order, keys)):
        for i in range(count):
            keys[0, i], keys[1, i] = _key(across, down, chosen[i], width)
        afresh = lexical_order(keys)
        for i in range(count):
            order[i] = afresh[i]
    ordered: Rows = memory.empty(count, np.uint32)
    for i in range(count):
        ordered[i] = chosen[np.uint32(order[i])]
    return ordered


@kernel(inline=True)
def _key(across: Floats, down: Floats, point: int, width: float) -> tuple[float, float]:
    band, along = np.floor(down[point] / width), across[point]
    return (band, along) if band == band and along == along else (np.inf, np.inf)


@kernel("void(i8, i8, f8[::1], f8[::1], u4[::1], f8, f8[::1], f8[:, ::1])")
def _sort_slice(
    start: int,
    stop: int,
    across: Floats,
    down: Floats,
    chosen: Rows,
    width: float,
    order: Floats,
    keys: Floats,
) -> None:
    for i in range(start, stop):
        keys[0, i], keys[1, i] = _key(across, down, chosen[np.uint32(order[i])], width)
    _sort_by_insertion(start, stop, order, keys)


@kernel("b1(i8, i8, f8[::1], f8[:, ::1])")
def _sort_by_insertion(start: int, stop: int, order: Floats, keys: Floats) -> bool:
    """The keys move with the order. False if it is too much work."""
    bands, alongs, moves = keys[0], keys[1], _MOVES_A_TARGET * (stop - start)
    for i in range(start + 1, stop):
        here, place = np.uint64(i), i
        key = bands[here], alongs[here], order[here]
        while place > start:
            before = np.uint64(place - 1)
            if (bands[before], alongs[before], order[before]) < key:
                break
            bands[place], alongs[place], order[place] = bands[before], alongs[before], order[before]
            place -= 1
        if place < i:
            bands[place], alongs[place], order[place] = key
            moves -= i - place
            if moves < 0:
                return False
    return True
