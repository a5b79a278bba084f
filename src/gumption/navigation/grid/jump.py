"""Shortest paths on uniform 8-neighbour grids: JPS+, with intermediate jump points pruned."""

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Floats, Ints
from gumption.navigation.grid.jump_kernels import DX, DY, JumpTable, repair

_FIRST_NODES = 1024


class JumpSearch(JumpTable):
    """Searches a layer of costs with a border of walls. A step is the expansion of one jump point."""

    def __init__(self, costs: Floats, diagonal: bool = True) -> None:
        if not diagonal:
            raise UsageError("jump point search needs a grid with 8 neighbours")
        self._costs = costs
        self.width = costs.shape[1]
        self._offsets = DY * self.width + DX
        clear = np.zeros(costs.shape, np.bool_)
        clear[1:-1, 1:-1] = costs[1:-1, 1:-1] > 0
        self._clear = clear.ravel()
        self.jumps = np.zeros((costs.size, 8), np.int16)
        self.room = _FIRST_NODES
        walkable = np.flatnonzero(self._clear)
        for way in (0, 2, 4, 6, 1, 3, 5, 7):
            repair(self._clear, self.jumps, self.width, way, walkable, walkable[:0])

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
        flipped = {
            way: room[: repair(self._clear, self.jumps, self.width, way, near, room)].copy()
            for way in (0, 2, 4, 6)
        }
        for way in (1, 3, 5, 7):
            before = np.concatenate([flipped[way - 1], flipped[(way + 1) % 8]]) - self._offsets[way]
            repair(
                self._clear, self.jumps, self.width, way, np.sort(np.concatenate([near, before])), room[:0]
            )
