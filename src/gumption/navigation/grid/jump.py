"""Shortest paths on uniform 8-neighbour grids: JPS+, with intermediate jump points pruned."""

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.navigation.grid.cells import DX, DY
from gumption.navigation.grid.jump_kernels import LONGEST, JumpTable, repair

_FIRST_NODES = 1024
_DIAGONAL_CELLS = 12_500  # An edit changes rows from side to side, and the diagonals that lead to them.


class JumpSearch(JumpTable):
    """Searches a layer of costs with a border of walls. A step is the expansion of one jump point."""

    def __init__(self, costs: Floats) -> None:
        self._costs = costs
        self.width = costs.shape[1]
        self._offsets = DY * self.width + DX
        clear = np.zeros(costs.shape, np.bool_)
        clear[1:-1, 1:-1] = costs[1:-1, 1:-1] > 0
        self._clear = clear.ravel()
        self.jumps = np.zeros((costs.size, 8), np.int16)
        self.room, self._longest_diagonal = _FIRST_NODES, max(_DIAGONAL_CELLS // max(costs.shape), 4)
        walkable = np.flatnonzero(self._clear)
        for way in (0, 2, 4, 6, 1, 3, 5, 7):
            self._repair(way, walkable, walkable[:0])

    def changed(self, cells: Ints) -> None:
        """Update the runs that pass these cells, which were edited in place."""
        rows, columns = np.divmod(cells, self.width)
        cells = cells[(rows > 0) & (rows < len(self._costs) - 1) & (columns > 0) & (columns < self.width - 1)]
        cells = cells[(self._costs.take(cells) > 0) != self._clear[cells]]
        if not len(cells):
            return
        self._clear[cells] = ~self._clear[cells]
        near = np.sort(np.concatenate([cells, np.add.outer(self._offsets, cells).ravel()]))
        room = np.empty(len(self._clear), np.int64)
        flipped = {way: room[: self._repair(way, near, room)].copy() for way in (0, 2, 4, 6)}
        for way in (1, 3, 5, 7):
            before = np.concatenate([flipped[way - 1], flipped[(way + 1) % 8]]) - self._offsets[way]
            self._repair(way, np.sort(np.concatenate([near, before])), room[:0])

    def _repair(self, way: int, seeds: Ints, flipped: Ints) -> int:
        longest = self._longest_diagonal if way & 1 else LONGEST
        return repair(self._clear, self.jumps, self.width, way, longest, seeds, flipped)
