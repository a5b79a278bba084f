"""A world's map, as bodies and expressions use it."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Annotated

import numpy as np
import xxhash

from gumption.core.errors import suggest
from gumption.core.layout import ID
from gumption.core.table import Table
from gumption.expressions.values import ExpressionError
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints, IntVector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation import queries
from gumption.navigation.base import Map, Marker, queries_of
from gumption.navigation.editable import edits_of
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.map_kernels import MapQueries, Revision
from gumption.navigation.mesh.baked import BakedMesh, parts_of
from gumption.navigation.routes import routes
from gumption.navigation.shared_routes import shared_routes
from gumption.navigation.terrain import Prices
from gumption.navigation.waypoints import WaypointGraph


class WorldMap(Struct):
    """Kernels query the map through the function fields, which are set only if it `has_map`.

    Points are arrays of shape (n, len(axis_numbers)), and `navigation/` says what each query means:

        shares = cast(starts, ends, radius)
        shares = sight(starts, ends)
        numbers = terrain(points)
        fits = walkable(points, radius)
        moved = nearest(points, radius)
        statuses, ends, points, steps, costs = routes(starts, goals, radius, smooth, partial, budget, allowance)
        statuses, ends, points, steps, links = shared_routes(starts, goals, radius, partial, budget, allowance, needed)

    Each shares a large batch between threads. Once `prepare_radius(radius)` has been called, a kernel that is
    itself shared may `cast` with that radius, and call `sight`, and `walkable` and `nearest` with a radius of 0.

    A kind whose body has `costs` uses the one that `priced` gives. Only the world's own has the budget.
    """

    has_map: bool
    free_movement: bool  # Whether agents may go anywhere that is walkable, and not only along links.
    shares_searches: bool
    cell_size: float  # Or 0 for a map without cells.
    is_hex: bool
    # On a map with floors above floors, and otherwise 0. Its last axis is the height.
    headroom: float
    eye_height: float  # `sight` raises both its ends by this.
    margin: float  # The radius that it has room for already.
    leeway: float  # The most that it stops short of a wall by.
    ground: Annotated[Callable[[Floats, float], None], "void(f8[:, ::1], f8)"]
    axis_numbers: IntVector  # `axes`, for kernels.
    threads: int
    budget: float
    tables_with_bodies: Sequence[Table]  # They share the budget.
    cast: Annotated[Callable[[Floats, Floats, float], Floats], "f8[::1](f8[:, ::1], f8[:, ::1], f8)"]
    sight: Annotated[Callable[[Floats, Floats], Floats], "f8[::1](f8[:, ::1], f8[:, ::1])"]
    terrain: Annotated[Callable[[Floats], Ints], "i8[::1](f8[:, ::1])"]
    walkable: Annotated[Callable[[Floats, float], Bools], "b1[::1](f8[:, ::1], f8)"]
    nearest: Annotated[Callable[[Floats, float], Floats], "f8[:, ::1](f8[:, ::1], f8)"]
    routes: Annotated[
        Callable[[Floats, Floats, float, bool, bool, int, float], tuple[Ints, Ints, Floats, Ints, Floats]],
        "(i8[::1], i8[::1], f8[:, ::1], i8[::1], f8[::1])(f8[:, ::1], f8[:, ::1], f8, b1, b1, i8, f8)",
    ]
    shared_routes: Annotated[
        Callable[[Floats, Floats, float, bool, int, float, int], tuple[Ints, Ints, Floats, Ints, Ints]],
        "(i8[::1], i8[::1], f8[:, ::1], i8[::1], i8[::1])(f8[:, ::1], f8[:, ::1], f8, b1, i8, f8, i8)",
    ]
    prepare_radius: Annotated[Callable[[float], None], "void(f8)"]
    prepare_walls: Annotated[Callable[[], None], "void()"]
    kernels: MapQueries
    edit_key: Annotated[Callable[[], float], "f8()"]  # Gives `key`.
    revision: Revision
    hashed_revision: int
    edit_hash: float
    hash_edits: Annotated[Callable[[], None], "void()"]

    def __init__(self, view: View) -> None:
        self._view, self._state = view, view.state
        self._priced: weakref.WeakValueDictionary[Prices, WorldMap] = weakref.WeakValueDictionary()
        self._links_seen = -1
        self.settings = view.state.settings
        self.map: Map | None = None
        self.has_map, self.free_movement, self.cell_size = False, True, 0.0
        self.headroom = self.eye_height = self.margin = self.leeway = 0.0
        self.axis_numbers, self.threads = np.array(self.axes, np.int64), view.threads
        self.budget, self.tables_with_bodies = math.inf, []
        self.searched_radii: set[float] = set()  # Those of searches that are not made for a body.

    def set_map(self, map_: Map) -> None:
        self._state.map = edits_of(map_)
        self._use(map_, ())
        for name in map_.terrains:
            self._state.symbols.add(name)

    def priced(self, prices: Prices) -> WorldMap:
        if self.map is None or not prices:
            return self
        if (found := self._priced.get(prices)) is None:
            found = self._priced[prices] = WorldMap(self._view)
            found._use(self.map, prices)
        return found

    def _use(self, map_: Map, prices: Prices) -> None:
        kernels = self.kernels = queries_of(map_, self.threads, prices)
        self.map, self.has_map, self.cell_size = map_, True, kernels.cell_size
        self.axis_numbers, self.is_hex = np.array(self.axes, np.int64), isinstance(map_, HexGrid)
        self.free_movement = not isinstance(map_, WaypointGraph)
        self.cast, self.walkable = partial(queries.cast, kernels), partial(queries.walkable, kernels)
        self.sight, self.terrain = partial(queries.sight, kernels), partial(queries.terrain, kernels)
        self.nearest, self.routes = partial(queries.nearest, kernels), partial(routes, kernels)
        self.shared_routes, self.shares_searches = partial(shared_routes, kernels), kernels.shares_searches
        self.prepare_radius, self.prepare_walls = (
            partial(queries.prepare_radius, kernels),
            kernels.prepare_walls,
        )
        self.ground = partial(queries.ground, kernels)
        if isinstance(map_, BakedMesh):
            self.headroom, self.eye_height, self.margin = map_.height, map_.eye_height, map_.radius
            self.leeway, self.sight = (
                parts_of(map_).leeway,
                partial(_sight_from_eyes, kernels, map_.eye_height),
            )
        self.revision, self.hash_edits, self.edit_key = (
            kernels.revision,
            self._hash_edits,
            partial(_edit_key, self),
        )
        self._hash_edits()

    def prepare(self, bodies: Iterable[tuple[WorldMap, float, bool]]) -> None:
        """Build what the first searches would. Each body is its map, its radius and whether it avoids."""
        if not self.has_map:
            return
        for view, radius, avoids in (
            *bodies,
            *((self, radius, False) for radius in sorted(self.searched_radii)),
        ):
            queries.prepare_all(view.kernels, radius, self.threads)
            view.edit_key()
            if avoids:
                view.prepare_walls()
        if self.threads > 1:
            self.prepare_radius(0.0)

    def _hash_edits(self) -> None:
        assert self._state.map is not None
        self.edit_hash = float(
            xxhash.xxh3_64_intdigest(self._state.map.edits().astype("<f8").tobytes()) >> 12
        )
        if self.map is not None and self._links_seen != self.revision.link_edits:
            for type_ in {link.type for link in self.map.links}:  # Events name them.
                self._state.symbols.add(type_)
        self.hashed_revision, self._links_seen = self.revision.number, self.revision.link_edits

    @property
    def axes(self) -> tuple[int, ...]:
        """Those of a position that the map has, in its own order."""
        if isinstance(self.map, BakedMesh) and self.map.up == "y":
            return 0, 2, 1
        return (0, 1, 2) if self.map is not None and self.map.dimensions == 3 else self.settings.ground

    @property
    def key(self) -> float:
        """A hash of the map's edits, for a route to remember which map it was checked against."""
        return self.edit_key()

    def place(self, point: Sequence[float]) -> tuple[float, ...]:
        """A point of the map, as a game or an editor gives it, as a position in the world."""
        if len(point) == 3 and self.headroom:
            return tuple(map(float, point))
        cells = dict(zip(self.axes, point, strict=False))
        return tuple(float(cells.get(axis, 0.0)) for axis in range(self.settings.dimensions))

    def markers(self, name: str) -> list[Marker]:
        """Those with this name, or else those of this type."""
        markers = self.map.markers if self.map is not None else ()
        found = [m for m in markers if m.name == name] or [m for m in markers if m.type == name]
        if not found:
            hint = suggest(name, filter(None, (text for m in markers for text in (m.name, m.type))), "It has")
            raise ExpressionError(
                f'the map has no marker "{name}"', hint if self.map else "The world has no map."
            )
        return found


@kernel("f8[::1](MapQueries, f8, f8[:, ::1], f8[:, ::1])")
def _sight_from_eyes(kernels: MapQueries, eye_height: float, starts: Floats, ends: Floats) -> Floats:
    eyes = memory.empty((2, queries.checked_count(kernels, starts, ends), 3), np.float64)
    for i in range(len(starts)):
        for axis in range(3):
            rise = eye_height if axis == 2 else 0.0
            eyes[0, i, axis], eyes[1, i, axis] = starts[i, axis] + rise, ends[i, axis] + rise
    return queries.sight(kernels, eyes[0], eyes[1])


@kernel("f8(WorldMap)")
def _edit_key(world_map: WorldMap) -> float:
    if world_map.hashed_revision != world_map.revision.number:
        world_map.hash_edits()
    return world_map.edit_hash


@kernel
def _count_live(table: Table) -> int:
    ids, count = table.data[ID], 0
    for row in range(table.size):
        count += ids[row] > 0
    return count


@kernel("f8(WorldMap, Table)")
def path_allowance(world_map: WorldMap, table: Table) -> float:
    """A kind's share of the tick's budget goes by how many entities it has."""
    if world_map.budget == math.inf:
        return math.inf
    total = 0
    for number in range(len(world_map.tables_with_bodies)):
        total += _count_live(world_map.tables_with_bodies[number])
    return world_map.budget * _count_live(table) / max(total, 1)
