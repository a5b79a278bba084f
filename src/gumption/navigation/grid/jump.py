"""Shortest paths on uniform 8-neighbour grids: JPS+, with intermediate jump points pruned."""

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Floats, Ints
from gumption.native.heap import new_heap
from gumption.navigation.grid import jump_kernels
from gumption.navigation.grid.jump_kernels import DX, DY, ENTRY, MORE_NODES, NODE_COLUMNS, repair, search

_FIRST_NODES = 1024
_FIRST_CELLS = 2048


class JumpSearch:
    """Searches a layer of costs with a border of walls. A step is the expansion of one jump point."""

    def __init__(self, costs: Floats, diagonal: bool = True) -> None:
        if not diagonal:
            raise UsageError("jump point search needs a grid with 8 neighbours")
        self._costs = costs
        self._width = costs.shape[1]
        self._offsets = DY * self._width + DX
        clear = np.zeros(costs.shape, np.bool_)
        clear[1:-1, 1:-1] = costs[1:-1, 1:-1] > 0
        self._clear = clear.ravel()
        self.jumps = np.zeros((costs.size, 8), np.int16)
        self._slots = np.zeros(costs.size, np.uint32)
        self._reserve(_FIRST_NODES)
        walkable = np.flatnonzero(self._clear)
        for way in (0, 2, 4, 6, 1, 3, 5, 7):
            repair(self._clear, self.jumps, self._width, way, walkable, walkable[:0])

    def changed(self, cells: Ints) -> None:
        """Update the runs that pass these cells, which were edited in place."""
        rows, columns = np.divmod(cells, self._width)
        cells = cells[
            (rows > 0) & (rows < len(self._costs) - 1) & (columns > 0) & (columns < self._width - 1)
        ]
        cells = cells[(self._costs.take(cells) > 0) != self._clear[cells]]
        if not len(cells):
            return
        self._clear[cells] = ~self._clear[cells]
        near = np.sort(np.concatenate([cells, np.add.outer(self._offsets, cells).ravel()]))
        room = np.empty(len(self._clear), np.int64)
        flipped = {
            way: room[: repair(self._clear, self.jumps, self._width, way, near, room)].copy()
            for way in (0, 2, 4, 6)
        }
        for way in (1, 3, 5, 7):
            before = np.concatenate([flipped[way - 1], flipped[(way + 1) % 8]]) - self._offsets[way]
            repair(
                self._clear, self.jumps, self._width, way, np.sort(np.concatenate([near, before])), room[:0]
            )

    def search(
        self, starts: Ints, goals: Ints, budget: int, allowance: float
    ) -> tuple[Ints, Ints, Ints, Ints, Floats]:
        """The statuses, ends, cells, steps and lengths of the queries that fit in `allowance` steps."""
        results, costs = np.empty((3, len(starts)), np.int64), np.empty(len(starts))
        cells = np.empty(_FIRST_CELLS, np.int64)
        done = 0
        while True:
            done, need = search(
                self.jumps, self._width, self._slots, self._nodes, self._heap,
                starts, goals, budget, allowance, done, results, costs, cells,
            )  # fmt: skip
            if need == jump_kernels.DONE:
                end = results[1, done - 1] if done else 0
                return results[0, :done], results[1, :done], cells[:end], results[2, :done], costs[:done]
            if need == MORE_NODES:
                self._reserve(4 * len(self._nodes))
            else:
                cells = np.concatenate([cells, np.empty(3 * len(cells), np.int64)])

    def _reserve(self, count: int) -> None:
        self._nodes = np.zeros((count, NODE_COLUMNS), np.int64)
        self._heap = new_heap(count, ENTRY)
