"""A grid's costs with the walls widened by an agent's radius, and the searches and caches built on them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt
from gumption.navigation.grid import astar, jump_kernels
from gumption.navigation.grid.astar import AStar
from gumption.navigation.grid.cells import Labels
from gumption.navigation.grid.components import Components
from gumption.navigation.grid.flood import MoveTable
from gumption.navigation.grid.flow import distances_to
from gumption.navigation.grid.jump import JumpSearch
from gumption.navigation.grid.sight import TOLERANCE

_FLOWS_KEPT = 8
_CALL_COST = 2000  # The overhead of one call to `_erode`, as the number of cells that take as long.


@kernel("i8[::1](f8)")
def footprint_of(radius: float) -> Ints:
    """How many cells to each side a disc at a cell's centre overlaps, in its own row and those further off."""
    reach = max(radius - TOLERANCE, 0.25)
    sides: Ints = memory.empty(math.ceil(reach + 0.5), np.int64)
    for row in range(len(sides)):
        gap = max(row - 0.5, 0.0)
        sides[row] = math.ceil(math.sqrt(reach * reach - gap * gap) - 0.5)
    return sides


class ClearanceLayer(Struct):
    """`costs` has a wall wherever the footprint overlaps one of `ground`. For one cell it is `ground` itself.

    `search` suits the costs as they are now, for so many `workers`, and `unit` scales the costs that it reports.
    """

    footprint: IntVector
    costs: Matrix
    labels: Annotated[Labels, "i4[::1]"]
    move_table: MoveTable
    weighted: bool
    search: Annotated[Callable[..., tuple[int, Ints, int, float]], "(i8, i8[::1], i8, f8)(i8, i8, i8, i8)"]
    workers: int
    unit: float
    last_used: WritableInt

    def __init__(self, ground: Floats, footprint: Ints, diagonal: bool) -> None:
        self._ground, self.footprint, self._diagonal = ground, footprint, diagonal
        self.costs = ground
        if len(footprint) > 1:
            self.costs = np.empty_like(ground)
            _erode(ground, footprint, 0, 0, self.costs)
        self._components, self.move_table = Components(self.costs), MoveTable(self.costs)
        self.labels, self.version, self.workers = self._components.labels, 0, 0
        self._jumps: JumpSearch | None = None
        self._astar: AStar | None = None
        self._flows: dict[int, tuple[Floats, Labels]] = {}
        self._count_costs()

    def prepare_search(self, workers: int) -> None:
        if self._diagonal and not self.weighted:
            self._jumps = self._jumps or JumpSearch(self.costs)
            self.search, self.unit = partial(jump_kernels.search, self._jumps), self._reference_cost
        else:
            self._astar = self._astar or AStar(self.costs, self._diagonal)
            self._astar.add_workers(workers)
            self.search, self.unit = partial(astar.search, self._astar), 1.0
        self.workers = workers

    def flow(self, goal: int) -> tuple[Floats, Labels]:
        flow = self._flows.pop(goal, None) or distances_to(self.costs, self._diagonal, goal)
        self._flows[goal] = flow
        if len(self._flows) > _FLOWS_KEPT:
            del self._flows[next(iter(self._flows))]
        return flow

    def changed(self, cells: Ints, before: Floats) -> None:
        """Update after an edit of these cells of the ground."""
        if self.costs is not self._ground:
            cells, before = self._erode_around(cells)
            if not len(cells):
                return
        after, suited = self.costs.ravel()[cells], (self.weighted, self._reference_cost)
        self._open += int(np.count_nonzero(after)) - int(np.count_nonzero(before))
        self._reference_count += int(
            np.count_nonzero(after == self._reference_cost) - np.count_nonzero(before == self._reference_cost)
        )
        self.weighted = self._reference_count != self._open
        if self.weighted and not self._reference_count:
            self._count_costs()
        self.move_table.stale = True
        self._components.changed(cells)
        for engine in (self._jumps, self._astar):
            if engine is not None:
                engine.changed(cells)
        if suited != (self.weighted, self._reference_cost):
            self.workers = 0
        self._flows.clear()
        self.version += 1

    def _count_costs(self) -> None:
        """Counting the cells of any one cost is enough to tell, after an edit, whether all are equal."""
        self._reference_cost = float(self.costs.max()) or 1.0
        self._open = int(np.count_nonzero(self.costs))
        self._reference_count = int(np.count_nonzero(self.costs == self._reference_cost))
        self.weighted = self._reference_count != self._open

    def _erode_around(self, cells: Ints) -> tuple[Ints, Floats]:
        width, reach = self.costs.shape[1], len(self.footprint) - 1
        rows, columns = np.divmod(cells, width)
        top, bottom, left, right = int(rows.min()), int(rows.max()), int(columns.min()), int(columns.max())
        windows = [(top, bottom, left, right)]
        if len(cells) * ((2 * reach + 1) ** 2 + _CALL_COST) < (bottom - top) * (right - left):
            windows = [(y, y, x, x) for y, x in zip(rows.tolist(), columns.tolist(), strict=True)]
        changed, before = [], []
        for top, bottom, left, right in windows:
            top, left = max(top - reach, 0), max(left - reach, 0)
            old = self.costs[top : bottom + reach + 1, left : right + reach + 1]
            new = np.empty(old.shape)
            _erode(self._ground, self.footprint, top, left, new)
            rows, columns = np.nonzero(old != new)
            changed.append((rows + top) * width + columns + left)
            before.append(old[rows, columns])
            old[:] = new
        return np.concatenate(changed), np.concatenate(before)


@kernel("void(f8[:, ::1], i8[::1], i8, i8, f8[:, ::1])")
def _erode(ground: Floats, footprint: Ints, top: int, left: int, window: Floats) -> None:
    height, width = ground.shape
    rows, columns = window.shape
    for y in range(rows):
        for x in range(columns):
            window[y, x] = ground[top + y, left + x]
        for row in range(max(top + y - len(footprint) + 1, 0), min(top + y + len(footprint), height)):
            side = footprint[abs(row - top - y)]
            clear_from = 0
            for x in range(max(-side, -left), min(columns + side, width - left)):
                if ground[row, left + x] == 0:
                    for covered in range(max(x - side, clear_from), min(x + side + 1, columns)):
                        window[y, covered] = 0.0
                    clear_from = x + side + 1
