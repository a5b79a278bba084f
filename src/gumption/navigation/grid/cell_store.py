"""A grid's cells and edges, and the views of them that an edit keeps up to date.

Among the edits, a cell's place is its flat index, and its value is its cost or else its terrain's number, negated.
An edge's place comes after all the cells': four for each cell, by direction.
"""

from __future__ import annotations

import copy
import weakref
from functools import cached_property
from typing import Any

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.layout import all_whole
from gumption.native.arrays import Bools, Floats, Ints
from gumption.navigation.grid.cells import DX, DY, HEX_WAYS, Masks
from gumption.navigation.grid.checks import checked_costs
from gumption.navigation.grid.edges import OPAQUE, OPEN, SEE_THROUGH, Edges
from gumption.navigation.grid.field_of_view import update_bits
from gumption.navigation.grid.layers import GridLayers
from gumption.navigation.grid.sight import GridSight
from gumption.navigation.terrain import FLOOR, WALL, Prices, Terrains


class CellStore:
    def __init__(self, frame: Floats, values: Floats, terrains: Terrains, ways: int) -> None:
        """`values` has the border, and becomes the ground."""
        self.frame, self.ground, self.terrains, self.ways = frame, values, terrains, ways
        self.numbers: Masks = np.zeros(values.size, np.uint8)  # Of the terrains, with 0 for floor and walls.
        self.edges, self.screens = (Edges(values.shape, ways == HEX_WAYS) for _ in range(2))
        self.clear = values
        if len(named := np.flatnonzero(values < 0)):
            self._set_cells(named, values.ravel()[named])

    def __getstate__(self) -> dict[str, Any]:
        """Structs hold addresses, so a copy makes its own."""
        return {name: value for name, value in vars(self).items() if name not in ("sight", "usual", "_views")}

    def copy(self) -> CellStore:
        clone = copy.copy(self)
        clone.ground, clone.numbers = self.ground.copy(), self.numbers.copy()
        clone.clear = clone.ground if self.clear is self.ground else self.clear.copy()
        clone.edges, clone.screens = self.edges.copy(), self.screens.copy()
        return clone

    @cached_property
    def sight(self) -> GridSight:
        made = GridSight(frame=self.frame, ground=self.ground, terrains=self.numbers, clear=self.clear)
        made.screens, (height, width) = self.screens.in_use, self.ground.shape
        made.row_bits = np.zeros((height, width // 64 + 1), np.int64)
        made.column_bits = np.zeros((width, height // 64 + 1), np.int64)
        made.has_cover = any(terrain.opaque and terrain.cost > 0 for terrain in self.terrains.all)
        return made

    @cached_property
    def usual(self) -> GridLayers:
        return GridLayers(self.frame, self.ground, self.edges, self.ways)

    @cached_property
    def _views(self) -> weakref.WeakValueDictionary[Prices, GridLayers]:
        return weakref.WeakValueDictionary()

    def view(self, prices: Prices) -> GridLayers:
        """It follows edits for as long as it is kept. Those who can cross walls cross thin ones too."""
        if not (prices := self.terrains.relevant(prices)):
            return self.usual
        if (found := self._views.get(prices)) is None:
            ground = self._priced(slice(None), prices).reshape(self.ground.shape)
            edges = Edges(ground.shape, self.ways == HEX_WAYS) if dict(prices).get("wall") else self.edges
            found = self._views[prices] = GridLayers(self.frame, ground, edges, self.ways)
        return found

    @cached_property
    def inside(self) -> Bools:
        """Which cells belong to the grid. A hex grid sets this."""
        return np.pad(np.ones(np.subtract(self.ground.shape, 2), np.bool_), 1).ravel()

    def edge_place(self, cell: int, other: int) -> int | None:
        """None unless they are neighbours."""
        steps = (DY * self.ground.shape[1] + DX).tolist()
        way = next((way for way in self._edge_ways if steps[way] == abs(cell - other)), None)
        return None if way is None else self.ground.size + 4 * min(cell, other) + way

    def shut_edges(self) -> Ints:
        """Their places, in order."""
        cells = np.flatnonzero(self.edges.in_use)
        found = [4 * cells[self.edges.masks[cells] >> way & 1 == 1] + way for way in self._edge_ways]
        return np.sort(np.concatenate(found) + self.ground.size)

    def edge_cells(self, places: Ints) -> tuple[Ints, Ints]:
        cells, ways = np.divmod(places - self.ground.size, 4)
        return cells, cells + DY[ways] * self.ground.shape[1] + DX[ways]

    def read(self, places: Ints) -> Floats:
        split = int(np.searchsorted(places, self.ground.size))
        cells, (owners, ways) = places[:split], np.divmod(places[split:] - self.ground.size, 4)
        shut, opaque = (edges.masks[owners] >> ways & 1 for edges in (self.edges, self.screens))
        numbers = self.numbers[cells].astype(np.float64)
        return np.concatenate(
            [np.where(numbers, -numbers, self.ground.ravel()[cells]), shut * (SEE_THROUGH - opaque)]
        )

    def check(self, places: Ints, values: Floats) -> None:
        """For edits that come from a snapshot."""
        split = int(np.searchsorted(places, self.ground.size))
        cells = np.concatenate([places[:split], *self.edge_cells(places[split:])])
        is_edge = np.isin((places[split:] - self.ground.size) % 4, self._edge_ways).all()
        if not (is_edge and (cells < self.ground.size).all() and self.inside[cells].all()):
            raise UsageError("these edits were made to a grid of another size")
        named = values[:split] < 0
        if not all_whole(-values[:split][named], WALL + 1, len(self.terrains.all) - 1):
            raise UsageError("these edits name a terrain that this grid does not have")
        checked_costs(values[:split][~named])
        if not all_whole(values[split:], OPEN, SEE_THROUGH):
            raise UsageError("the map's edits are malformed")

    def write(self, places: Ints, values: Floats) -> None:
        """`places` are ascending."""
        split = int(np.searchsorted(places, self.ground.size))
        cells, touched = places[:split], []
        self._set_cells(cells, values[:split])
        for place, value in zip(places[split:].tolist(), values[split:].tolist(), strict=True):
            cell, way = divmod(place - self.ground.size, 4)
            touched += self.edges.set(cell, way, value != OPEN)
            self.screens.set(cell, way, value == OPAQUE)
        self.sight.clear, self.sight.screens = self.clear, self.screens.in_use
        update_bits(self.sight, np.ascontiguousarray(cells))
        changed = np.union1d(cells, touched) if touched else cells
        for prices, view in self._views.items():
            view.ground.ravel()[cells] = self._priced(cells, prices)
        for view in (self.usual, *self._views.values()) if len(changed) else ():
            view.changed(changed)

    @property
    def _edge_ways(self) -> tuple[int, ...]:
        return (0, 2, 3) if self.ways == HEX_WAYS else (0, 2)

    def _set_cells(self, cells: Ints, values: Floats) -> None:
        numbers = self.numbers[cells] = np.maximum(-values, 0).astype(np.uint8)
        costs = self.ground.ravel()[cells] = np.where(numbers, self.terrains.costs()[numbers], values)
        clear = np.where(numbers, np.array([not one.opaque for one in self.terrains.all])[numbers], costs > 0)
        if self.clear is self.ground and (clear != (costs > 0)).any():
            self.clear = self.ground.copy()
        if self.clear is not self.ground:
            self.clear.ravel()[cells] = clear

    def _priced(self, cells: Ints | slice, prices: Prices) -> Floats:
        ground, numbers = self.ground.ravel()[cells], self.numbers[cells]
        numbers = np.where((numbers == FLOOR) & (ground == 0), WALL, numbers)
        costs = self.terrains.costs(prices)[numbers] * self.inside[cells]
        return costs if "floor" in dict(prices) else np.where(numbers == FLOOR, ground, costs)
