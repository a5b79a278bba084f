"""A grid's costs with the walls widened by an agent's radius, and the searches and caches built on them."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from gumption.native.arrays import Floats, IntMatrix, Ints, Matrix, Vector
from gumption.native.structs import Struct, WritableInt
from gumption.navigation.cache import Cache
from gumption.navigation.grid import astar, jump_kernels
from gumption.navigation.grid.astar import AStar, CostRange
from gumption.navigation.grid.cells import EIGHT_WAYS, HEX_WAYS, NO_MASKS, Labels, Masks, centres, locate
from gumption.navigation.grid.components import Components
from gumption.navigation.grid.edges import Edges
from gumption.navigation.grid.erosion import erode, erode_around
from gumption.navigation.grid.flood import MoveTable
from gumption.navigation.grid.jump import JumpSearch
from gumption.navigation.grid.spread import Lattice, search_hexes
from gumption.navigation.terrain import Prices

_FLOWS_KEPT = 8


class ClearanceLayer(Struct):
    """`costs` has a wall wherever the footprint overlaps one of `ground`. For one cell it is `ground` itself.

    `frame` is the grid's, moved by `shift` cells so that the nodes are its centres. `shut` is empty unless there are
    thin walls between its open nodes. `search` suits the costs as they are now, for so many `workers`, and `unit`
    scales the costs that it reports.
    """

    footprint: IntMatrix
    shift: float
    frame: Vector
    costs: Matrix
    shut: Masks
    components: Components
    move_table: MoveTable
    weighted: bool
    search: Annotated[Callable[..., tuple[int, Ints, int, float]], "(i8, i8[::1], i8, f8)(i8, i8, i8, i8)"]
    workers: int
    unit: float
    last_used: WritableInt

    def __init__(self, frame: Floats, ground: Floats, edges: Edges, footprint: Ints, ways: int) -> None:
        self._ground, self._edges, self.footprint, self._ways = ground, edges, footprint, ways
        self.shift = 0.0 if len(footprint) % 2 else 0.5
        self.frame = np.concatenate([frame[:2] + self.shift * frame[2], frame[2:]])
        self.costs, self._masks = ground, edges.masks
        if len(footprint) > 1:
            self.costs, self._masks = np.empty_like(ground), np.zeros(ground.size, np.uint8)
            erode(ground, edges.in_use, footprint, 0, 0, self.costs)
        self.components, self.move_table = Components(self.costs, self._masks, ways), MoveTable(self.costs)
        self.range, self.workers = CostRange(self.costs), 0
        self._jumps: JumpSearch | None = None
        self._astar: AStar | None = None
        self.flows: Cache[tuple[int, int, Prices], tuple[Floats, Labels]] = Cache(_FLOWS_KEPT)
        self._update_derived()

    def prepare_search(self, workers: int) -> None:
        if self._ways == HEX_WAYS:
            self.search, self.unit = partial(search_hexes, self.lattice()), 1.0
        elif self._ways == EIGHT_WAYS and not self.weighted and not len(self.shut):
            self._jumps = self._jumps or JumpSearch(self.costs)
            self.search, self.unit = partial(jump_kernels.search, self._jumps), self.range.most
        else:
            self._astar = self._astar or AStar(self.costs, self._ways == EIGHT_WAYS)
            self._astar.add_workers(workers)
            self._astar.shut = self.shut
            self.search, self.unit = partial(astar.search, self._astar), 1.0
        self.workers = workers

    def lattice(self, ends: Floats | None = None, costs: Floats | None = None) -> Lattice:
        """With links, whose `ends` have the shape (links, 2, 2), and whose costs are in the game's units."""
        made = Lattice(
            costs=self.costs.ravel(), shut=self._masks, stride=self.costs.shape[1], ways=self._ways
        )
        made.least = self.range.least
        if ends is not None and costs is not None:
            starts, stops = self.locate(ends.reshape(-1, 2).copy()).reshape(-1, 2).T
            order = np.argsort(starts, kind="stable")
            made.link_starts, made.link_ends, made.link_costs = (
                starts[order],
                stops[order],
                costs[order] / self.frame[2],
            )
        return made

    def locate(self, points: Floats) -> Ints:
        return locate(self.frame, len(self.costs), self.costs.shape[1], points)

    def centres(self, cells: Ints) -> Floats:
        return centres(self.frame, self.costs.shape[1], cells)

    def changed(self, cells: Ints) -> None:
        """Update after an edit of these cells of the ground, or of their edges."""
        if self.costs is not self._ground:
            cells = erode_around(self._ground, self._edges.in_use, self.footprint, self.costs, cells)
            if not len(cells):
                return
        suited = self.range.least, self.range.most, len(self.shut)
        self.range.changed(cells)
        self._update_derived()
        for part in (self.move_table, self.components, self._jumps, self._astar):
            if part is not None:
                part.changed(cells)
        if suited != (self.range.least, self.range.most, len(self.shut)):
            self.workers = 0

    def _update_derived(self) -> None:
        table, self.weighted = self.move_table, self.range.least < self.range.most
        table.least, table.most = self.range.least, self.range.most
        self.shut = table.shut = self._edges.in_use if self.costs is self._ground else NO_MASKS
