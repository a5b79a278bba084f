"""Thin walls: the shut edges between neighbouring cells."""

from __future__ import annotations

import copy

import numpy as np

from gumption.navigation.grid.cells import DX, DY, NO_MASKS, Masks

OPEN, OPAQUE, SEE_THROUGH = 0.0, 1.0, 2.0  # An edge's value among the edits.


class Edges:
    """`masks` has a bit for each direction in which a cell cannot be left.

    On square cells that includes each diagonal whose corner a shut edge touches.
    """

    def __init__(self, shape: tuple[int, ...], hexes: bool) -> None:
        self.masks: Masks = np.zeros(shape[0] * shape[1], np.uint8)
        self._steps, self._hexes, self._count = (DY * shape[1] + DX).tolist(), hexes, 0

    @property
    def in_use(self) -> Masks:
        """Empty if no edge is shut."""
        return self.masks if self._count else NO_MASKS

    def copy(self) -> Edges:
        clone = copy.copy(self)
        clone.masks = self.masks.copy() if self._count else np.zeros(len(self.masks), np.uint8)
        return clone

    def is_shut(self, cell: int, way: int) -> bool:
        return bool(self.masks[cell] >> way & 1)

    def set(self, cell: int, way: int, shut: bool) -> list[int]:
        """Gives the cells whose bits may have changed."""
        if self.is_shut(cell, way) == shut:
            return []
        steps, other = self._steps, cell + self._steps[way]
        self._count += 1 if shut else -1
        self.masks[cell] ^= 1 << way
        self.masks[other] ^= 1 << (way + 4) % 8
        if self._hexes:
            return [cell, other]
        changed = []
        for first in (cell, cell - steps[2 - way]):  # Of the four cells round each end of the edge.
            around = [first, first + steps[0], first + steps[1], first + steps[2]]
            sealed = any(self.is_shut(one, 2 * k) for k, one in enumerate(around))
            for k, one in enumerate(around):
                self.masks[one] = int(self.masks[one]) & ~(2 << 2 * k) | sealed << 2 * k + 1
            changed += around
        return changed
