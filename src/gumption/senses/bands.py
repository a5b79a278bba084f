"""Sorts perception targets into bands across the ground, and along each band."""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.senses.stimuli import ALONG, BAND, PLACE, TARGET_WIDTH

FEW = 16  # Up to this many targets are tried one by one, and need no sorting.

_MOVES_A_TARGET = 16  # Beyond this, sorting afresh is quicker.


class Bands:
    """Targets move little in a tick, so a sort starts from the last order. That never changes the result."""

    def __init__(self, ground: tuple[int, int]) -> None:
        self._columns = (PLACE + ground[0], PLACE + ground[1])
        self._order: Ints = np.empty(0, np.int64)

    def sorted(self, targets: Floats, width: float) -> Floats:
        if len(targets) <= FEW:
            return targets
        if len(self._order) != len(targets):
            self._order = np.arange(len(targets), dtype=np.int64)
        out = np.empty_like(targets)
        if sort_by_insertion(targets, *self._columns, width, self._order, out):
            return out
        self._order = np.lexsort((targets[:, ALONG], targets[:, BAND])).astype(np.int64, copy=False)
        return targets.take(self._order, axis=0)


@kernel("b1(f8[:, ::1], i8, i8, f8, i8[::1], f8[:, ::1])")
def sort_by_insertion(
    targets: Floats, across: int, down: int, width: float, order: Ints, out: Floats
) -> bool:
    """Give targets their bands, and sort them by insertion. False if that is too much work, or meets a NaN."""
    sortable = True
    for i in range(len(targets)):
        band, along = np.floor(targets[i, down] / width), targets[i, across]
        targets[i, BAND], targets[i, ALONG] = band, along
        sortable &= (band == band) & (along == along)
    moves = _MOVES_A_TARGET * len(targets)
    for i in range(len(targets)):
        if moves < 0 or not sortable:
            return False
        target, place = order[i], i
        key = (targets[target, BAND], targets[target, ALONG], target)
        while place > 0:
            before = order[place - 1]
            if (targets[before, BAND], targets[before, ALONG], before) < key:
                break
            order[place] = before
            place -= 1
        order[place] = target
        moves -= i - place
    for i in range(len(targets)):
        for part in range(TARGET_WIDTH):
            out[i, part] = targets[order[i], part]
    return True
