"""Sorts the things that may be perceived into bands across the ground, and along each band."""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.senses.stimuli import ALONG, BAND, PLACE, THING_WIDTH

FEW = 16  # Up to this many things are tried one by one, and need no sorting.

_MOVES_A_THING = 16  # Beyond this, sorting afresh is quicker.


class Bands:
    """Things move little in a tick, so the last order is mended. It decides only speed: a tie goes to the earlier."""

    def __init__(self, ground: tuple[int, int]) -> None:
        self._columns = (PLACE + ground[0], PLACE + ground[1])
        self._order: Ints = np.empty(0, np.int64)

    def sorted(self, things: Floats, width: float) -> Floats:
        if len(things) <= FEW:
            return things
        if len(self._order) != len(things):
            self._order = np.arange(len(things), dtype=np.int64)
        out = np.empty_like(things)
        if mend_order(things, *self._columns, width, self._order, out):
            return out
        self._order = np.lexsort((things[:, ALONG], things[:, BAND])).astype(np.int64, copy=False)
        return things.take(self._order, axis=0)


@kernel("b1(f8[:, ::1], i8, i8, f8, i8[::1], f8[:, ::1])")
def mend_order(things: Floats, across: int, down: int, width: float, order: Ints, out: Floats) -> bool:
    """Give things their bands, and sort them by insertion. False if that is too much work, or meets a NaN."""
    sound = True
    for i in range(len(things)):
        band, along = np.floor(things[i, down] / width), things[i, across]
        things[i, BAND], things[i, ALONG] = band, along
        sound &= (band == band) & (along == along)
    moves = _MOVES_A_THING * len(things)
    for i in range(len(things)):
        if moves < 0 or not sound:
            return False
        thing, place = order[i], i
        key = (things[thing, BAND], things[thing, ALONG], thing)
        while place > 0:
            before = order[place - 1]
            if (things[before, BAND], things[before, ALONG], before) < key:
                break
            order[place] = before
            place -= 1
        order[place] = thing
        moves -= i - place
    for i in range(len(things)):
        for part in range(THING_WIDTH):
            out[i, part] = things[order[i], part]
    return True
