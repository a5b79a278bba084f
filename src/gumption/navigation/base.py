"""What grids, waypoint graphs and navigation meshes have in common."""

from __future__ import annotations

import copy
import math
import numbers
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import repeat, starmap
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from gumption.core.arguments import is_whole
from gumption.core.errors import UsageError
from gumption.core.vectors import Vec2, Vec3
from gumption.native.arrays import Bools, Floats
from gumption.native.structs import Struct
from gumption.navigation import queries
from gumption.navigation.cache import Cache
from gumption.navigation.editable import Editable
from gumption.navigation.edits import LINKS
from gumption.navigation.link_fitting import fitted_graph
from gumption.navigation.links import USUAL_TYPES, Link, PathLink, Ways, link_of, link_record, ways_of
from gumption.navigation.map_kernels import MapQueries, weakly
from gumption.navigation.points import lengths, path_length
from gumption.navigation.routes import one_route, routes
from gumption.navigation.statuses import ALREADY_THERE, NO_LIMIT, STATUSES, PathStatus
from gumption.navigation.terrain import WALL, Prices, Terrain, Terrains, checked_prices

_VIEWS_KEPT = 8  # Of the map at the prices that `find_path` was given.
_GRAPHS_KEPT = 16
_PLAIN = (float, int)
_SWAPPED = np.array([0, 2, 1])

Point: TypeAlias = Sequence[float] | Floats


@dataclass(frozen=True, eq=False)
class Path:
    """What `find_path` gives: a `status`, and the `points` from the start to the goal.

    `array` has shape (points, dimensions), and is empty if there is no path.
    `cost` is the length weighted by terrain or links, and `steps` the work that the search did.
    """

    status: PathStatus
    array: Floats
    length: float = 0.0
    cost: float = 0.0
    steps: int = 0
    links: tuple[PathLink, ...] = ()

    @cached_property
    def points(self) -> list[Vec2] | list[Vec3]:
        # Calling the class would run its `__new__` for each point, which takes longer than most searches.
        make = repeat(Vec2 if self.array.shape[1] == 2 else Vec3)
        return list(starmap(tuple.__new__, zip(make, zip(*self.array.T.tolist(), strict=True), strict=False)))

    def __bool__(self) -> bool:
        """Whether it leads to the goal."""
        return self.status in ("found", "already_there")


class Reachable(NamedTuple):
    """The places that `Map.reachable` found, with the cost of reaching each.

    `points` has shape (places, dimensions). They come cheapest first, beginning with the start.
    """

    points: Floats
    costs: Floats


class Hit(NamedTuple):
    """Where a ray is stopped, and how far that is from its start."""

    point: Vec2 | Vec3
    distance: float


@dataclass(frozen=True)
class Marker:
    """An object that a level's editor placed: a point, or with several `points` a route or an outline.

    `id` is Tiled's number or LDtk's `iid`. A property that refers to another marker holds its `id`, and an empty
    reference is 0 from Tiled and None from LDtk. An LDtk entity's `name` is its field of that name, or else its
    type.
    """

    name: str
    type: str
    points: tuple[tuple[float, ...], ...]
    layer: str = ""
    properties: Mapping[str, Any] = field(default_factory=dict)
    id: int | str | None = None  # The editor's, which other markers' properties refer to it by.

    @property
    def pos(self) -> tuple[float, ...]:
        return self.points[0]


class Map(Editable):
    """Where agents can go. Results depend on the map as it is now, never on what was asked or edited before.

    Wherever a call takes `costs`, those are an agent's own prices for terrains and types of link, by name.
    """

    smooth = True  # What `find_path` does unless it is told.
    markers: Sequence[Marker] = ()
    _terrains = Terrains()
    _margin = 0.0  # The radius that the map was made for.
    _swaps_axes = False  # Whether a game's points have their height second. The map's own have it last.

    def find_path(
        self,
        start: Point,
        goal: Point,
        *,
        radius: float = 0.0,
        smooth: bool | None = None,
        partial: bool = False,
        budget: int | None = None,
        costs: Mapping[str, float] | None = None,
    ) -> Path:
        """A cheapest path for an agent of this radius. `budget` limits the steps of the search."""
        if budget is not None and (not is_whole(budget) or budget < 0):
            raise UsageError(f"budget must be a whole number of 0 or more, not {budget!r}")
        limit = NO_LIMIT if budget is None else min(int(budget), NO_LIMIT)
        query = checked_radius(radius), self.smooth if smooth is None else bool(smooth), bool(partial), limit
        ends = *self._numbers(start, "start"), *self._numbers(goal, "goal")
        status, points, length, cost, steps, ids = one_route(
            self._priced(costs), *ends, self._swaps_axes, *query
        )
        links: tuple[PathLink, ...] = ()
        if len(ids):
            links = tuple(
                PathLink(end - 1, id_, self._link(id_).type, _vector(points[end - 1]), _vector(points[end]))
                for end, id_ in enumerate(ids.tolist())
                if id_ and end
            )
        # A frozen class sets its fields one call at a time, which takes longer than a short search.
        path = object.__new__(Path)
        vars(path).update(
            status=STATUSES[status], array=points, length=length, cost=cost, steps=steps, links=links
        )
        return path

    def is_walkable(
        self, point: Point, *, radius: float = 0.0, costs: Mapping[str, float] | None = None
    ) -> bool:
        """Whether an agent of this radius can stand there. A grid answers for the nearest cell's centre or corner."""
        return bool(
            queries.walkable(self._priced(costs), self._checked(point, "point"), checked_radius(radius))[0]
        )

    def nearest_point(
        self, point: Point, *, radius: float = 0.0, costs: Mapping[str, float] | None = None
    ) -> Vec2 | Vec3 | None:
        """The closest place where an agent of this radius can stand, or None if there is none."""
        found = queries.nearest(self._priced(costs), self._checked(point, "point"), checked_radius(radius))
        queries.ground(self._queries, found, 0.0)
        return _vector(self._swapped(found)[0]) if np.isfinite(found).all() else None

    def raycast(
        self, start: Point, end: Point, *, radius: float = 0.0, costs: Mapping[str, float] | None = None
    ) -> Hit | None:
        """The first wall or impassable ground on the way, or None if the way is clear."""
        a, b = self._checked(start, "start"), self._checked(end, "end")
        if (share := queries.cast(self._priced(costs), a, b, checked_radius(radius))[0]) > 1:
            return None
        return self._hit(a, a + (b - a) * share)

    def _hit(self, start: Floats, point: Floats) -> Hit:
        return Hit(_vector(self._swapped(point)[0]), path_length(np.concatenate([start, point])))

    def line_of_sight(self, start: Point, end: Point) -> bool:
        """Whether nothing opaque is in the way."""
        return bool(
            queries.sight(self._queries, self._checked(start, "start"), self._checked(end, "end"))[0] > 1
        )

    @property
    def terrains(self) -> dict[str, Terrain]:
        """By name, with the built-in ones."""
        return {terrain.name: terrain for terrain in self._terrains.all}

    def terrain_at(self, point: Point) -> str:
        """The name of the terrain at a point. Outside the map it is `wall`."""
        return self._terrains.all[int(queries.terrain(self._queries, self._checked(point, "point"))[0])].name

    def reachable(
        self, start: Point, max_cost: float, *, radius: float = 0.0, costs: Mapping[str, float] | None = None
    ) -> Reachable:
        """The cells' centres, waypoints or middles of polygons that can be reached for `max_cost` or less."""
        # So that rounding loses no place on the limit.
        most = checked_limit(max_cost, "max_cost") * (1 + 1e-12)
        found = self._reachable(
            self._checked(start, "start"), most, checked_radius(radius), self._prices(costs)
        )
        return Reachable(self._swapped(found.points), found.costs)

    def prepare(self, radius: float = 0.0) -> None:
        """Do now whatever the first search for this radius would, so that it does not stall a frame."""
        queries.prepare_all(self._queries, checked_radius(radius), 1)

    def add_link(
        self,
        start: Point,
        end: Point,
        type: str = "jump",
        cost: float | None = None,
        both_ways: bool = False,
        capacity: int | None = None,
    ) -> int:
        """Add a way that is not walked, such as a jump, and give its id.

        `cost` is by default its length, and `capacity` is how many agents it takes at once.
        """
        ends = np.concatenate([self._checked(start, "start"), self._checked(end, "end")])
        record, given = (
            link_record(ends[0], ends[1], type, cost, both_ways, capacity),
            self._swapped(ends).tolist(),
        )
        if (ends[0] == ends[1]).all():
            raise UsageError(f"a link must lead somewhere, and both its ends are {tuple(given[0])}")
        for name, point, is_on_map in zip(("start", "end"), given, self._holds(ends), strict=True):
            if not is_on_map:
                raise UsageError(f"the {name} of the link, {tuple(point)}, is not on the map")
        return self._add_records(LINKS, [record])

    def shut_link(self, id: int) -> None:
        """Nobody enters it until it is opened. Those who are on it go on."""
        self._set_records({(LINKS, self._link(id).id): (0.0, *self._records[LINKS][id][1:])})

    def open_link(self, id: int) -> None:
        """Open a link that was shut."""
        self._set_records({(LINKS, self._link(id).id): (1.0, *self._records[LINKS][id][1:])})

    def remove_link(self, id: int) -> None:
        """Remove a link. Its id is not used again."""
        self._set_records({(LINKS, self._link(id).id): ()})

    @property
    def links(self) -> list[Link]:
        """In order of id."""
        if not self._swaps_axes:
            return self._own_links()
        return [
            link._replace(start=Vec3(a[0], a[2], a[1]), end=Vec3(b[0], b[2], b[1]))
            for link in self._own_links()
            for a, b in [(tuple(link.start), tuple(link.end))]
        ]

    def _own_links(self) -> list[Link]:
        return [
            link_of(id_, record, self.dimensions)
            for id_, record in sorted(self._records[LINKS].items())
            if id_
        ]

    def copy(self) -> Self:
        """One that can be edited without changing this one."""
        clone = copy.copy(self)
        clone._records = tuple(map(dict, self._records))  # noqa: SLF001
        return clone

    def __getstate__(self) -> dict[str, Any]:
        """Structs hold addresses, so a copy makes its own."""
        return {name: value for name, value in vars(self).items() if not isinstance(value, Struct | Cache)}

    # What a kind of map provides.

    def _new_queries(self, prices: Prices) -> MapQueries:
        """With its own kernels. `queries_of` sets the fields that are alike for all kinds."""
        raise UsageError(
            f"{type(self).__name__} cannot be used as a map: subclassing gp.Map is not supported, since maps are"
            " searched in machine code. Build a Grid, a HexGrid, a NavMesh or a WaypointGraph from your data."
        )

    def _places(self) -> Floats:
        """Those that `reachable` chooses among."""
        raise NotImplementedError

    def _least_cost(self, radius: float, prices: Prices) -> float:
        """Of walking a unit."""
        return 1.0

    def _squeezes(self, radius: float, prices: Prices) -> Floats:
        """The points of each, as a `LinkGraph` holds them."""
        return np.empty((0, 4, self.dimensions))

    def _holds(self, points: Floats) -> Bools:
        """Whether each may be the end of a link."""
        return np.not_equal(queries.terrain(self._queries, points), WALL)

    def _reachable(self, start: Floats, most: float, radius: float, prices: Prices) -> Reachable:
        places = self._places()
        rate = 0.0 if self._revision.links else self._least_cost(radius, prices)
        places = places[(rate * lengths(start, places) <= most) & (places != start).any(axis=1)]
        places = np.concatenate([start, places])
        starts = np.repeat(start, len(places), axis=0)
        statuses, *_, costs = routes(
            self._view(prices), starts, places, radius, True, False, NO_LIMIT, math.inf
        )
        order = np.argsort(costs, kind="stable")
        order = order[((statuses <= ALREADY_THERE) & (costs <= most))[order] | (order == 0)]
        return Reachable(places[order], costs[order])

    # Queries.

    @cached_property
    def _queries(self) -> MapQueries:
        return queries_of(self, threads=1)

    @cached_property
    def _priced_queries(self) -> Cache[Prices, MapQueries]:
        return Cache(_VIEWS_KEPT)

    def _prices(self, costs: Any) -> Prices:
        if costs is None:
            return ()
        known = {*self._terrains.names, *USUAL_TYPES}
        is_usual = isinstance(costs, Mapping) and known >= costs.keys()
        return checked_prices(costs, known if is_usual else known | {link.type for link in self.links})

    def _priced(self, costs: Any) -> MapQueries:
        return self._queries if costs is None else self._view(self._prices(costs))

    def _view(self, prices: Prices) -> MapQueries:
        if not prices:
            return self._queries
        return self._priced_queries.get(prices, lambda: queries_of(self, 1, prices))

    def _checked(self, point: Point, what: str) -> Floats:
        try:
            cells = np.array(
                [point if isinstance(point, tuple | list | np.ndarray) else list(point)], np.float64
            )
        except (TypeError, ValueError, OverflowError):
            cells = np.empty(0)
        if cells.shape != (1, self.dimensions) or not all(map(math.isfinite, cells[0].tolist())):
            raise UsageError(f"the {what} must be {self.dimensions} finite numbers, not {point!r}")
        if self._swaps_axes:
            cells[0, 1], cells[0, 2] = cells[0, 2], cells[0, 1]
        return cells

    def _numbers(self, point: Point, what: str) -> tuple[float, float, float]:
        """Three, in the game's order. The usual kinds of point need no array."""
        if isinstance(point, (tuple, list)) and len(point) == self.dimensions:
            x, y, z = point if len(point) == 3 else (*point, 0.0)
            if (
                type(x) in _PLAIN
                and type(y) in _PLAIN
                and type(z) in _PLAIN
                and abs(x) < 1e300
                and abs(y) < 1e300
                and abs(z) < 1e300
            ):
                return float(x), float(y), float(z)
        numbers: list[float] = self._swapped(self._checked(point, what))[0].tolist()
        return numbers[0], numbers[1], numbers[2] if len(numbers) == 3 else 0.0

    def _swapped(self, points: Floats) -> Floats:
        """From the game's order of axes to the map's own, or back."""
        return points.take(_SWAPPED, axis=-1) if self._swaps_axes else points

    # Links.

    def _link(self, id_: Any) -> Link:
        return link_of(int(id_) if is_whole(id_) else 0, self._record(LINKS, id_, "link"), self.dimensions)

    @cached_property
    def _ways(self) -> Cache[tuple[int, Prices], Ways]:
        return Cache(_GRAPHS_KEPT)

    def _add_graph(self, view: Callable[[], Any], prices: Prices, radius: float, with_squeezes: bool) -> None:
        kernels, axes, revision = view(), self.dimensions, self._revision
        ways = self._ways.get((revision.link_edits, prices), lambda: ways_of(self._own_links(), prices, axes))
        squeezes = self._squeezes(radius, prices) if with_squeezes else np.empty((0, 4, axes))
        graph = fitted_graph(kernels, ways, squeezes, radius, self._margin, self._least_cost(radius, prices))
        graph.revision, graph.has_squeezes = revision.number, with_squeezes
        others = [one for one in kernels.graphs if one.revision == revision.number and one.radius != radius]
        kernels.graphs = [*others[-_GRAPHS_KEPT:], graph]


def queries_of(map_: Map, threads: int, prices: Prices = ()) -> MapQueries:
    """For kernels. It stays valid when the map is edited, for as long as the map is kept."""
    made = map_._new_queries(prices)  # noqa: SLF001
    made.dimensions, made.threads, made.revision = map_.dimensions, threads, map_._revision  # noqa: SLF001
    made.squeezes_above, made.graphs = vars(made).get("squeezes_above", math.inf), []
    made.headroom = vars(made).get("headroom", 0.0)
    made.cell_size, made.spare = vars(made).get("cell_size", 0.0), np.empty(4096)
    made.add_graph = partial(weakly(map_._add_graph), weakref.ref(made), prices)  # noqa: SLF001
    return made


def checked_radius(radius: float) -> float:
    if not isinstance(radius, (float, numbers.Real)) or not 0 <= radius < math.inf:
        raise UsageError(f"radius must be a number of 0 or more, not {radius!r}")
    return float(radius)


def checked_limit(limit: float, what: str) -> float:
    """It may be infinite, and the result is always finite."""
    if not isinstance(limit, numbers.Real) or not limit >= 0:
        raise UsageError(f"{what} must be a number of 0 or more, not {limit!r}")
    # A float32 would overflow in the comparison, and a long integer in the conversion.
    return float(min(float(limit) if isinstance(limit, np.floating) else limit, 1e300))


def _vector(cells: Floats) -> Vec2 | Vec3:
    return Vec2(*cells.tolist()) if len(cells) == 2 else Vec3(*cells.tolist())
