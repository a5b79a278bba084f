"""What grids of square and of hexagonal cells have in common."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.core.errors import UsageError
from gumption.core.vectors import Vec2
from gumption.native.arrays import Bools, Floats, Ints
from gumption.navigation.base import Map, Point, Reachable, checked_limit, checked_radius
from gumption.navigation.grid import checks, layers, routing
from gumption.navigation.grid.cell_store import CellStore
from gumption.navigation.grid.cells import HEX_WAYS, Labels, centres, locate
from gumption.navigation.grid.edges import OPAQUE, OPEN, SEE_THROUGH
from gumption.navigation.grid.field import FlowField
from gumption.navigation.grid.field_of_view import mark_seen
from gumption.navigation.grid.flow import flow_to
from gumption.navigation.grid.layer import ClearanceLayer
from gumption.navigation.grid.near_walls import walls_near
from gumption.navigation.grid.route_tree import is_direct, route_tree
from gumption.navigation.grid.sight import cast_sight, terrain_numbers
from gumption.navigation.grid.spread import Lattice, spread
from gumption.navigation.grid.squeezes import find_squeezes
from gumption.navigation.link_graph import ENTRY, EXIT
from gumption.navigation.map_kernels import MapQueries, nothing_to_prepare
from gumption.navigation.statuses import NO_LIMIT
from gumption.navigation.terrain import FLOOR, GREATEST_COST, WALL, Prices, checked_flag


class ThinWall(NamedTuple):
    """The shut edge between the cells whose centres are `a` and `b`."""

    a: Vec2
    b: Vec2
    opaque: bool


class CellMap(Map):
    """Wherever an edit takes a cost, it also takes the name of a terrain."""

    _store: CellStore
    _shape: tuple[int, ...]
    _origin: Vec2
    _y_up: bool

    @classmethod
    def from_text(
        cls, art: str, walls: str = "#", costs: Mapping[str, float] | None = None, **options: Any
    ) -> Self:
        """A line is a row. A character that is not in `walls`, `costs` or `terrain` is floor that costs 1."""
        codes, options["terrain"] = checks.coded_terrain(options.get("terrain"), characters=True)
        make: Any = cls
        return make(checks.cells_from_text(art, walls, costs or {}, codes), **options)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.width} by {self.height} cells>"

    @property
    def width(self) -> int:
        return self._shape[1]

    @property
    def height(self) -> int:
        return self._shape[0]

    @property
    def cell_size(self) -> float:
        return float(self._store.frame[2])

    @property
    def origin(self) -> Vec2:
        return self._origin

    @property
    def y_up(self) -> bool:
        return self._y_up

    @property
    def costs(self) -> Floats:
        """Read-only, and indexed [row, column]. Impassable cells are 0."""
        view: Floats = self._rows(self._store.ground)
        view.flags.writeable = False
        return view

    @property
    def terrain_cells(self) -> NDArray[np.uint8]:
        """Indexed [row, column]: the place of each cell's terrain in `terrains`."""
        numbers = self._rows(self._store.numbers)
        return np.where((numbers == FLOOR) & (self.costs == 0), WALL, numbers).astype(np.uint8)

    @property
    def thin_walls(self) -> list[ThinWall]:
        store, places = self._store, self._store.shut_edges()
        a, b = (
            centres(store.frame, store.ground.shape[1], cells).tolist() for cells in store.edge_cells(places)
        )
        opaque = (store.read(places) == OPAQUE).tolist()
        return [
            ThinWall(Vec2(*one), Vec2(*other), is_opaque)
            for one, other, is_opaque in zip(a, b, opaque, strict=True)
        ]

    def cell_of(self, point: Point) -> tuple[int, int]:
        """As (column, row), which for a point outside are out of range."""
        raise NotImplementedError

    def centre_of(self, cell: Sequence[int]) -> Vec2:
        raise NotImplementedError

    def set_cell(self, point: Point, cost: float | str) -> None:
        """Change the cell that this point is in. False or 0 makes a wall, and True floor that costs 1."""
        self._write(self._cells_at(self._checked(point, "point")), np.array([self._value(cost)]))

    def set_cells(self, points: ArrayLike, costs: ArrayLike) -> None:
        """There is one cost for all points, or one for each. Of two points in one cell, the later counts."""
        rows = checks.checked_points(points)[0]
        if isinstance(costs, str):
            values = np.array(self._value(costs))
        elif (
            isinstance(costs, list | tuple | np.ndarray)
            and np.iterable(costs)
            and any(isinstance(one, str) for one in costs)
        ):
            values = np.array([self._value(one) for one in costs])
        else:
            values = checks.checked_costs(costs)
        if values.shape not in ((), (len(rows),)):
            raise UsageError(
                f"{len(rows)} points need one cost or {len(rows)}, not an array of shape {values.shape}"
            )
        self._write(self._cells_at(rows), values if values.ndim else np.full(len(rows), values))

    def set_area(self, corner: Point, opposite: Point, cost: float | str) -> None:
        """Change the cells of both points and the rectangle between them, as far as it is on the grid."""
        value = self._value(cost)
        ends = np.sort(
            [self.cell_of(self._checked(point, "corner")[0]) for point in (corner, opposite)], axis=0
        )
        ends[1] += 1
        (left, top), (right, bottom) = np.clip(ends, 0, (self.width, self.height))
        cells = self._index(np.arange(left, right), np.arange(top, bottom)[:, None]).ravel()
        self._write(cells, np.full(len(cells), value))

    def set_edge(self, a: Point, b: Point, blocked: bool = True, *, opaque: bool = True) -> None:
        """Shut or open the edge between the neighbouring cells that these points are in."""
        ends = np.concatenate([self._checked(a, "first point"), self._checked(b, "second point")])
        if (place := self._store.edge_place(*self._cells_at(ends).tolist())) is None:
            first, second = map(self.cell_of, ends)
            raise UsageError(
                f"an edge lies between two neighbouring cells, and {first} and {second} share none"
            )
        blocked, opaque = checked_flag(blocked, "blocked"), checked_flag(opaque, "opaque")
        self._write(np.array([place]), np.array([(OPAQUE if opaque else SEE_THROUGH) if blocked else OPEN]))

    def flow_field(
        self, goal: Point, radius: float = 0.0, *, costs: Mapping[str, float] | None = None
    ) -> FlowField:
        """A `FlowField` that leads to the goal from every cell."""
        point = self._checked(goal, "goal")
        return FlowField(
            partial(self._flow, point, checked_radius(radius), self._prices(costs)), self._version, point
        )

    def field_of_view(self, point: Point, radius: float) -> Bools:
        """Indexed [row, column]: the cells in sight of the point's, whose centres are within the radius of its own.

        If one open cell sees another, that one sees it.
        """
        reach = checked_limit(radius, "radius") / self.cell_size
        marks = np.zeros(self._store.ground.size, np.uint8)
        cells = self._cells_at(self._checked(point, "point"))
        mark_seen(self._store.sight, cells, reach, marks)
        seen: Bools = self._rows(marks.view(np.bool_))
        return seen

    def copy(self) -> Self:
        clone = super().copy()
        clone._store = self._store.copy()  # noqa: SLF001
        return clone

    def _rows(self, cells: Any) -> Any:
        """An array with an item for each stored cell, as one that is indexed [row, column]."""
        raise NotImplementedError

    def _index(self, columns: Ints, rows: Ints) -> Ints:
        """Where these cells are stored."""
        raise NotImplementedError

    def _new_queries(self, prices: Prices) -> MapQueries:
        view, is_square = self._store.view(prices), self._store.ways != HEX_WAYS
        return MapQueries(
            cell_size=self.cell_size,
            squeezes_above=self.cell_size / 2 if is_square else math.inf,
            cast=partial(layers.cast, view),
            sight=partial(cast_sight, self._store.sight),
            walkable=partial(layers.walkable, view),
            nearest=partial(layers.nearest, view),
            terrain=partial(terrain_numbers, self._store.sight),
            route=partial(routing.route, view),
            prepare_routes=partial(layers.prepare_routes, view),
            regions=partial(layers.regions, view),
            nearest_among=partial(layers.nearest_among, view),
            walls_near=partial(walls_near, view),
            prepare_walls=nothing_to_prepare,
            shares_searches=is_square,
            route_tree=partial(route_tree, view),
            is_direct=partial(is_direct, view),
        )

    def _least_cost(self, radius: float, prices: Prices) -> float:
        return min(self._store.view(prices).layer(radius).range.least, GREATEST_COST)

    def _squeezes(self, radius: float, prices: Prices) -> Floats:
        return find_squeezes(self._store.view(prices), radius)

    def _holds(self, points: Floats) -> Bools:
        return self._store.inside[self._locate(points)]

    def _lattice(self, radius: float, prices: Prices, backwards: bool) -> tuple[ClearanceLayer, Lattice]:
        kernels = self._view(prices)
        layer = self._store.view(prices).layer(radius)
        if not self._revision.links and radius <= kernels.squeezes_above:
            return layer, layer.lattice()
        self._add_graph(lambda: kernels, prices, radius, radius > kernels.squeezes_above)
        graph = kernels.graphs[-1]
        return layer, layer.lattice(
            graph.points[:, [EXIT, ENTRY] if backwards else [ENTRY, EXIT]], graph.costs
        )

    def _reachable(self, start: Floats, most: float, radius: float, prices: Prices) -> Reachable:
        if not self._holds(start)[0]:
            return Reachable(start, np.zeros(1, np.float64))
        cell, (layer, lattice) = self._locate(start), self._lattice(radius, prices, False)
        first = int(layer.locate(start)[0] or cell[0])
        _, rows, costs, _ = spread(lattice, first, -1, most / self.cell_size, NO_LIMIT)
        order = np.lexsort((rows[:, 0], costs, rows[:, 0] != first))
        return Reachable(layer.centres(rows[order, 0]), costs[order] * self.cell_size)

    def _version(self) -> int:
        return self._revision.number

    def _flow(self, goal: Floats, radius: float, prices: Prices) -> tuple[ClearanceLayer, Floats, Labels]:
        """The layer, each node's cost to the goal in cells, and the node to go to next."""
        self._view(prices)  # It keeps the layer from one call to the next.
        layer = self._store.view(prices).layer(radius)
        cell = int(layer.locate(goal)[0])

        def search() -> tuple[Floats, Labels]:
            lattice = self._lattice(radius, prices, True)[1]
            return flow_to(layer, lattice, cell)

        return layer, *layer.flows.get((cell, self._revision.number, prices), search)

    def _value(self, cost: Any) -> float:
        if not isinstance(cost, str):
            return checks.checked_cost(cost)
        return checks.value_of(self._terrains.number_of(str(cost)))

    def _locate(self, points: Floats) -> Ints:
        return locate(self._store.frame, len(self._store.ground), self._store.ground.shape[1], points)

    def _cells_at(self, points: Floats) -> Ints:
        cells = self._locate(points)
        if not (inside := self._store.inside[cells]).all():
            low, high = bounds_of(self)
            point = tuple(points[inside.argmin()].tolist())
            raise UsageError(f"{point} is outside the grid, which runs from {tuple(low)} to {tuple(high)}")
        return cells

    def _far_corner(self) -> Vec2:
        raise NotImplementedError

    def _write(self, places: Ints, values: Floats) -> None:
        if len(places) > 1:
            places, latest = np.unique(places[::-1], return_index=True)
            values = values[::-1][latest]
        before = self._store.read(places)
        if not (differs := before != values).any():
            return
        places, before, values = places[differs], before[differs], values[differs]
        self._store.write(places, values)
        # As in 0.1.0, a cell counts as edited even if that was before a world took the map.
        if self._in_play or places[0] < self._store.ground.size:
            self._log = self._log.after(places, before, values)
        self._revision.number += 1

    def _write_places(self, places: Ints, values: Floats) -> None:
        self._store.check(places, values)
        self._write(places, np.where(values == math.inf, 0.0, values))


def bounds_of(grid: CellMap) -> tuple[Vec2, Vec2]:
    """The corners with the least and the greatest x and y."""
    return grid.origin, grid._far_corner()  # noqa: SLF001


def store_of(grid: CellMap) -> CellStore:
    return grid._store  # noqa: SLF001


def rows_of(grid: CellMap, cells: Any) -> Any:
    """An array with an item for each stored cell, as one that is indexed [row, column]."""
    return grid._rows(cells)  # noqa: SLF001


def shut_edges(grid: CellMap, places: Ints, values: Floats) -> None:
    """For files. They are as `CellStore` holds them, and may hold anything."""
    if len(places) and (places.min() < store_of(grid).ground.size or (places[1:] <= places[:-1]).any()):
        raise UsageError("the map's thin walls are malformed")
    grid._write_places(places, values)  # noqa: SLF001
