"""The map of hexagonal cells."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from gumption.core.errors import UsageError
from gumption.core.vectors import Vec2
from gumption.native.arrays import Ints
from gumption.navigation.base import Point
from gumption.navigation.grid import checks
from gumption.navigation.grid.cell_map import CellMap
from gumption.navigation.grid.cell_store import CellStore
from gumption.navigation.grid.cells import HEX_WAYS, ROW_HEIGHT, centres, hex_at
from gumption.navigation.grid.rays import HALF_SIDE
from gumption.navigation.terrain import Terrains


class HexGrid(CellMap):
    """A map of hexagonal cells.

    `cells[row, column]` and `terrain` are as for a `Grid`. `cell_size` is the distance between neighbouring centres.

    `pointy` hexes lie in rows, and `flat` ones in columns. The `odd` or the `even` of those are moved along by half a
    cell. `origin` is the corner with the least x and y of the box round all the cells.
    """

    def __init__(
        self,
        cells: ArrayLike,
        *,
        orientation: Literal["pointy", "flat"] = "pointy",
        stagger: Literal["odd", "even"] = "odd",
        cell_size: float = 1.0,
        origin: Point = (0, 0),
        y_up: bool = False,
        terrain: Mapping[Any, Any] | None = None,
    ) -> None:
        for name, given, choices in (
            ("orientation", orientation, ("pointy", "flat")),
            ("stagger", stagger, ("odd", "even")),
        ):
            if not isinstance(given, str) or given not in choices:
                raise UsageError(
                    f'{name} must be "{choices[0]}" or "{choices[1]}", not {reprlib.repr(given)}'
                )
        size = checks.checked_cell_size(cell_size)
        self._origin, self._y_up = Vec2(*self._checked(origin, "origin")[0].tolist()), bool(y_up)
        self._orientation, self._stagger, self._terrains = orientation, stagger, Terrains(terrain)
        values = checks.checked_cells(cells, self._terrains)
        self._shape, is_flat = values.shape, orientation == "flat"
        lanes, places = values.shape[::-1] if is_flat else values.shape
        # Where the first cell of the first lane is stored.
        self._lead = (lanes - (stagger == "odd")) // 2 + 1
        self._stride = places + self._lead + 1
        if (lanes + 2) * self._stride > 2 * checks.MAX_CELLS:
            raise UsageError(f"a hex grid of {self.height} rows and {self.width} columns is too large")
        ground, cells = np.zeros((lanes + 2, self._stride)), self._cells
        ground.ravel()[cells] = values
        turn = np.array([[0.0, 1.0], [1.0, 0.0]] if is_flat else [[1.0, 0.0], [0.0, 1.0]]) * (
            1,
            -1 if y_up else 1,
        )
        frame = np.array([0.0, 0.0, size, *turn.ravel()])
        rim = centres(
            frame, self._stride, np.concatenate([cells[:2], cells[-2:], cells[:, :2], cells[:, -2:]], None)
        )
        half = size * np.array([0.5, 2 * HALF_SIDE])[:: -1 if is_flat else 1]
        frame[:2] = np.array(self._origin) + half - rim.min(axis=0)
        self._far = Vec2(*(frame[:2] + rim.max(axis=0) + half).tolist())
        self._store = CellStore(frame, ground, self._terrains, HEX_WAYS)
        self._store.inside = np.zeros(ground.size, np.bool_)
        self._store.inside[cells] = True

    @property
    def orientation(self) -> str:
        return self._orientation

    @property
    def stagger(self) -> str:
        return self._stagger

    @property
    def neighbours(self) -> int:
        return 6

    def cell_of(self, point: Point) -> tuple[int, int]:
        """As (column, row), which for a point outside are out of range."""
        frame = self._store.frame
        x, y = np.clip((self._checked(point, "point")[0] - frame[:2]) / frame[2], -1e15, 1e15).tolist()
        column, row = hex_at(frame[3] * x + frame[4] * y, frame[5] * x + frame[6] * y)
        place, lane = column - self._lead + self._moved(row - 1), row - 1
        return (lane, place) if self._orientation == "flat" else (place, lane)

    def centre_of(self, cell: Sequence[int]) -> Vec2:
        column, row = checks.whole_cell(self._checked(cell, "cell"), cell)
        place, lane = (row, column) if self._orientation == "flat" else (column, row)
        x, y = place + self._lead - self._moved(lane) + (lane + 1) / 2, (lane + 1) * ROW_HEIGHT
        left, low, size, xx, xy, yx, yy = self._store.frame.tolist()
        return Vec2(left + (xx * x + yx * y) * size, low + (xy * x + yy * y) * size)

    def _moved(self, lane: Any) -> Any:
        return (lane + (self._stagger == "even")) // 2

    @cached_property
    def _cells(self) -> Ints:
        return self._index(np.arange(self.width), np.arange(self.height)[:, None])

    def _rows(self, cells: Any) -> Any:
        return cells.ravel()[self._cells]

    def _index(self, columns: Ints, rows: Ints) -> Ints:
        places, lanes = (rows, columns) if self._orientation == "flat" else (columns, rows)
        return (lanes + 1) * self._stride + places + self._lead - self._moved(lanes)  # type: ignore[no-any-return]

    def _far_corner(self) -> Vec2:
        return self._far
