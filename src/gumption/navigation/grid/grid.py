"""The map of square cells."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gumption.core.errors import UsageError
from gumption.core.vectors import Vec2
from gumption.native.arrays import Floats, Ints
from gumption.navigation.base import NO_EDITS, Map, Point, checked_radius
from gumption.navigation.grid import cells as coordinates
from gumption.navigation.grid import checks, layers, routing
from gumption.navigation.grid.field import FlowField
from gumption.navigation.grid.layer import ClearanceLayer
from gumption.navigation.grid.route_tree import is_direct, route_tree
from gumption.navigation.queries import MapQueries


class Grid(Map):
    """`cells[row, column]` is True or a cost above 0 where agents can walk, and False, 0 or infinity for a wall.

    `origin` is the corner with the least x and y. With `y_up`, row 0 has the greatest y, not the least.
    """

    def __init__(
        self,
        cells: ArrayLike,
        *,
        neighbours: int = 8,
        cell_size: float = 1.0,
        origin: Point = (0, 0),
        y_up: bool = False,
    ) -> None:
        self._neighbours, self._size = checks.checked_options(neighbours, cell_size)
        self._y_up = bool(y_up)
        self._frame: Floats = np.append(self._checked(origin, "origin"), self._size)
        costs = checks.checked_cells(cells)
        self._ground: Floats = np.zeros((costs.shape[0] + 2, costs.shape[1] + 2))
        self._ground[1:-1, 1:-1] = costs[::-1] if y_up else costs
        self._originals: dict[int, float] = {}  # The original cost of each edited cell.
        self._listed_edits: Floats | None = NO_EDITS

    @classmethod
    def from_text(
        cls, art: str, walls: str = "#", costs: Mapping[str, float] | None = None, **options: Any
    ) -> Self:
        """A line is a row. A character that is in neither `walls` nor `costs` is floor that costs 1."""
        return cls(checks.cells_from_text(art, walls, costs or {}), **options)

    def __repr__(self) -> str:
        return f"<Grid of {self.width} by {self.height} cells>"

    @property
    def width(self) -> int:
        return int(self._ground.shape[1]) - 2

    @property
    def height(self) -> int:
        return int(self._ground.shape[0]) - 2

    @property
    def neighbours(self) -> int:
        return self._neighbours

    @property
    def cell_size(self) -> float:
        return self._size

    @property
    def origin(self) -> Vec2:
        return Vec2(*self._frame[:2].tolist())

    @property
    def y_up(self) -> bool:
        return self._y_up

    @property
    def costs(self) -> Floats:
        """A read-only view, indexed [row, column], in which a wall is 0."""
        view = self._ground[1:-1, 1:-1][:: -1 if self._y_up else 1]
        view.flags.writeable = False
        return view

    def cell_of(self, point: Point) -> tuple[int, int]:
        """As (column, row), which for a point outside are out of range."""
        x, y = (math.floor(min(max(part, -1e18), 1e18)) for part in self._in_cells(point, "point"))
        return x, self.height - 1 - y if self._y_up else y

    def centre_of(self, cell: Sequence[int]) -> Vec2:
        column, row = self._checked(cell, "cell")[0].tolist()
        if column % 1 or row % 1:
            raise UsageError(f"a cell is a column and a row in whole numbers, not {cell!r}")
        row = self.height - 1 - row if self._y_up else row
        return self.origin + Vec2(column + 0.5, row + 0.5) * self._size

    def set_cell(self, point: Point, cost: float) -> None:
        """Change the cell that this point is in. False or 0 makes a wall, and True floor that costs 1."""
        self.set_cells(self._checked(point, "point"), checks.checked_cost(cost))

    def set_cells(self, points: ArrayLike, costs: ArrayLike) -> None:
        """There is one cost for all points, or one for each. Of two points in one cell, the later counts."""
        rows, values = checks.checked_points(points)[0], checks.checked_costs(costs)
        if values.shape not in ((), (len(rows),)):
            raise UsageError(
                f"{len(rows)} points need one cost or {len(rows)}, not an array of shape {values.shape}"
            )
        cells = self._locate(rows)
        if not cells.all():
            far = self.origin + Vec2(self.width, self.height) * self._size
            point = tuple(rows[cells.argmin()].tolist())
            raise UsageError(
                f"{point} is outside the grid, which runs from {tuple(self.origin)} to {tuple(far)}"
            )
        self._write(cells, values if values.ndim else np.full(len(cells), values))

    def set_area(self, corner: Point, opposite: Point, cost: float) -> None:
        """Change the cells of both points and the rectangle between them, as far as it is on the grid."""
        value = checks.checked_cost(cost)
        ends = np.sort(
            np.floor([self._in_cells(corner, "corner"), self._in_cells(opposite, "corner")]), axis=0
        )
        ends[1] += 1
        (left, low), (right, high) = np.clip(ends, 0, (self.width, self.height)).astype(np.int64) + 1
        cells = np.add.outer(np.arange(low, high) * (self.width + 2), np.arange(left, right)).ravel()
        self._write(cells, np.full(len(cells), value))

    def flow_field(self, goal: Point, radius: float = 0.0) -> FlowField:
        current_layer = functools.partial(self._layer, checked_radius(radius))
        return FlowField(self._frame, current_layer, self._checked(goal, "goal"))

    @functools.cached_property
    def _layers(self) -> layers.GridLayers:
        return layers.GridLayers(self._frame, self._ground, self._neighbours == 8)

    def _new_queries(self) -> MapQueries:
        return MapQueries(
            revision=self._layers.revision,
            cast=functools.partial(layers.cast, self._layers),
            walkable=functools.partial(layers.walkable, self._layers),
            nearest=functools.partial(layers.nearest, self._layers),
            route=functools.partial(routing.route, self._layers),
            prepare_routes=functools.partial(layers.prepare_routes, self._layers),
            shares_searches=True,
            route_tree=functools.partial(route_tree, self._layers),
            is_direct=functools.partial(is_direct, self._layers),
        )

    def copy(self) -> Self:
        clone: Self = copy.copy(self)
        clone._ground, clone._originals = self._ground.copy(), dict(self._originals)
        return clone

    def _edits(self) -> Floats:
        if self._listed_edits is None:
            cells = np.array(sorted(self._originals), np.int64)
            self._listed_edits = np.column_stack([cells, self._ground.ravel()[cells]])
        return self._listed_edits

    def _revert(self, edits: Floats) -> None:
        if edits is self._listed_edits:
            return
        rows, columns = np.divmod(np.nan_to_num(edits[:, 0]), self.width + 2)
        if not ((rows >= 1) & (rows <= self.height) & (columns >= 1) & (columns <= self.width)).all():
            raise UsageError("these edits were made to a grid of another size")
        cells = np.concatenate([np.fromiter(self._originals, np.int64), edits[:, 0].astype(np.int64)])
        first = np.fromiter(self._originals.values(), np.float64)
        self._write(cells, np.concatenate([first, checks.checked_costs(edits[:, 1])]))
        self._listed_edits = edits

    def _write(self, cells: Ints, costs: Floats) -> None:
        ground = self._ground.ravel()
        if len(cells) > 1:
            cells, latest = np.unique(cells[::-1], return_index=True)
            costs = costs[::-1][latest]
        differs = ground[cells] != costs
        cells, costs = cells[differs], costs[differs]
        if not len(cells):
            return
        before = ground[cells]
        ground[cells] = costs
        for cell, old, new in zip(cells.tolist(), before.tolist(), costs.tolist(), strict=True):
            if self._originals.setdefault(cell, old) == new:
                del self._originals[cell]
        self._listed_edits = None
        self._layers.changed(cells, before)

    def _layer(self, radius: float) -> ClearanceLayer:
        return self._layers.layer(radius)

    def _in_cells(self, point: Point, what: str) -> tuple[float, float]:
        x, y = self._checked(point, what)[0].tolist() - self.origin
        return x / self._size, y / self._size

    def _locate(self, points: Floats) -> Ints:
        cells, (height, width) = np.empty(len(points), np.int64), self._ground.shape
        coordinates.locate(self._frame, height, width, points, cells)
        return cells
