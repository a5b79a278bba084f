"""The map of square cells."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gumption.core.arguments import is_real
from gumption.core.errors import UsageError
from gumption.core.vectors import Vec2
from gumption.native.arrays import Ints
from gumption.navigation.base import Point
from gumption.navigation.edits import LINKS, EditLog
from gumption.navigation.grid import checks
from gumption.navigation.grid.cell_map import CellMap
from gumption.navigation.grid.cell_store import CellStore
from gumption.navigation.grid.cells import EIGHT_WAYS, FOUR_WAYS
from gumption.navigation.grid.platforms import MOST_JUMPED, platforms
from gumption.navigation.links import USUAL_TYPES, link_record
from gumption.navigation.terrain import AIR, Terrains


class Grid(CellMap):
    """A map of square cells.

    `cells[row, column]` is True or a cost above 0 where agents can walk, and False, 0 or infinity for a wall.

    `terrain` says which numbers stand for named terrains instead. `origin` is the corner with the least x and y.
    With `y_up`, row 0 has the greatest y, not the least.

    Paths run between cells' centres, or between their corners for a body that spans an even number of cells. A
    diagonal gap that is too tight for those is used only if there is no other way. Looking for such gaps reads
    the whole grid, once after each edit.
    """

    def __init__(
        self,
        cells: ArrayLike,
        *,
        neighbours: int = 8,
        cell_size: float = 1.0,
        origin: Point = (0, 0),
        y_up: bool = False,
        terrain: Mapping[Any, Any] | None = None,
    ) -> None:
        self._neighbours, size = checks.checked_neighbours(neighbours), checks.checked_cell_size(cell_size)
        self._origin, self._y_up = Vec2(*self._checked(origin, "origin")[0].tolist()), bool(y_up)
        self._terrains = Terrains(terrain)
        values = checks.checked_cells(cells, self._terrains)
        self._shape, ways = values.shape, EIGHT_WAYS if self._neighbours == 8 else FOUR_WAYS
        ground = np.pad(values[::-1] if y_up else values, 1)
        self._store = CellStore(
            np.array([*self._origin, size]), np.ascontiguousarray(ground), self._terrains, ways
        )

    @property
    def neighbours(self) -> int:
        return self._neighbours

    def cell_of(self, point: Point) -> tuple[int, int]:
        """As (column, row), which for a point outside are out of range."""
        offset = self._checked(point, "point")[0].tolist() - self.origin
        x, y = (math.floor(min(max(part / self.cell_size, -1e18), 1e18)) for part in offset)
        return x, self.height - 1 - y if self._y_up else y

    def centre_of(self, cell: Sequence[int]) -> Vec2:
        column, row = checks.whole_cell(self._checked(cell, "cell"), cell)
        row = self.height - 1 - row if self._y_up else row
        return self.origin + Vec2(column + 0.5, row + 0.5) * self.cell_size

    def link_platforms(self, jump_height: float, jump_reach: float) -> Self:
        """Treat the grid as seen from the side, with row 0 at the top. It gives the grid itself.

        Only cells with ground below stay walkable, and the others become `air`. Links of the types `jump`, `drop`
        and `ladder` join them, in place of any that there were. Call it again after an edit.
        """
        for name, value in ("jump_height", jump_height), ("jump_reach", jump_reach):
            if not is_real(value) or not 0 <= value <= MOST_JUMPED * self.cell_size:
                most = MOST_JUMPED * self.cell_size
                raise UsageError(
                    f"{name} must be a number from 0 to {most:g} ({MOST_JUMPED} cells), not {value!r}"
                )
        old = {(link.start, link.end, link.type): link for link in self.links if link.type in USUAL_TYPES}
        ladders = [(self.cell_of(start), self.cell_of(end)) for start, end, type_ in old if type_ == "ladder"]
        height, reach = jump_height / self.cell_size, jump_reach / self.cell_size
        stands, is_air, ways = platforms(self.terrain_cells, self.costs, ladders, height, reach)
        for chosen, value in (stands, 1.0), (is_air, -float(AIR)):
            rows, columns = np.nonzero(chosen)
            self._write(self._index(columns, rows), np.full(len(rows), value))
        if not self._in_play:
            self._log = EditLog()
        records = []
        for start, end, type_ in ways:
            a, b = self.centre_of(start), self.centre_of(end)
            if old.pop((a, b, type_), None) is None:
                records.append(link_record(np.array(a), np.array(b), type_, None, type_ == "ladder", None))
        self._set_records({(LINKS, link.id): () for link in old.values()})
        self._add_records(LINKS, records)
        return self

    def _rows(self, cells: Any) -> Any:
        return cells.reshape(self._store.ground.shape)[1:-1, 1:-1][:: -1 if self._y_up else 1]

    def _index(self, columns: Ints, rows: Ints) -> Ints:
        return (self.height - rows if self._y_up else rows + 1) * (self.width + 2) + columns + 1

    def _far_corner(self) -> Vec2:
        return self.origin + Vec2(self.width, self.height) * self.cell_size
