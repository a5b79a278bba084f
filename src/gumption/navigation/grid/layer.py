"""A grid's costs with the walls widened by an agent's radius, and the searches and caches built on them."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.grid.astar import AStar
from gumption.navigation.grid.cells import Labels
from gumption.navigation.grid.components import Components
from gumption.navigation.grid.flow import distances_to
from gumption.navigation.grid.jump import JumpSearch
from gumption.navigation.grid.sight import TOLERANCE

_FLOWS_KEPT = 8
_CALL_COST = 2000  # The overhead of one call to `_erode`, as the number of cells that take as long.


@lru_cache(maxsize=256)
def footprint(radius: float) -> tuple[int, ...]:
    """How many cells to each side a disc at a cell's centre overlaps, in its own row and those further off."""
    reach = max(radius - TOLERANCE, 0.25)
    gaps = [max(row - 0.5, 0.0) for row in range(math.ceil(reach + 0.5))]
    return tuple(math.ceil(math.sqrt(reach * reach - gap * gap) - 0.5) for gap in gaps)


class ClearanceLayer:
    """`costs` has a wall wherever the footprint overlaps one of `ground`. For one cell it is `ground` itself."""

    def __init__(self, ground: Floats, footprint: tuple[int, ...], diagonal: bool) -> None:
        self._ground, self._footprint, self._diagonal = ground, np.array(footprint, np.int64), diagonal
        self.costs = ground
        if len(footprint) > 1:
            self.costs = np.empty_like(ground)
            _erode(ground, self._footprint, 0, 0, self.costs)
        self.components = Components(self.costs)
        self.version = 0
        self._engines: dict[bool, AStar | JumpSearch] = {}
        self._flows: dict[int, tuple[Floats, Labels]] = {}
        self._count_costs()

    def engine(self) -> tuple[AStar | JumpSearch, float]:
        """The search that suits the costs as they are now, and the factor that scales its reported costs."""
        jumps = self._diagonal and not self.weighted
        if (engine := self._engines.get(jumps)) is None:
            engine = self._engines[jumps] = (JumpSearch if jumps else AStar)(self.costs, self._diagonal)
        return engine, self._reference_cost if jumps else 1.0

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
        after = self.costs.ravel()[cells]
        self._open += int(np.count_nonzero(after)) - int(np.count_nonzero(before))
        self._reference_count += int(
            np.count_nonzero(after == self._reference_cost) - np.count_nonzero(before == self._reference_cost)
        )
        self.weighted = self._reference_count != self._open
        if self.weighted and not self._reference_count:
            self._count_costs()
        self.components.changed(cells)
        for engine in self._engines.values():
            engine.changed(cells)
        self._flows.clear()
        self.version += 1

    def _count_costs(self) -> None:
        """Counting the cells of any one cost is enough to tell, after an edit, whether all are equal."""
        self._reference_cost = float(self.costs.max()) or 1.0
        self._open = int(np.count_nonzero(self.costs))
        self._reference_count = int(np.count_nonzero(self.costs == self._reference_cost))
        self.weighted = self._reference_count != self._open

    def _erode_around(self, cells: Ints) -> tuple[Ints, Floats]:
        width, reach = self.costs.shape[1], len(self._footprint) - 1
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
            _erode(self._ground, self._footprint, top, left, new)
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
