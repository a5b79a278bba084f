"""What grids, waypoint graphs and navigation meshes have in common."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat, starmap
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.vectors import Vec2, Vec3
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation import queries
from gumption.navigation.queries import MapQueries

PathStatus: TypeAlias = Literal["found", "already_there", "partial", "unreachable", "out_of_budget"]
STATUSES: tuple[PathStatus, ...] = get_args(PathStatus)

# The same, as kernels report them.
FOUND, ALREADY_THERE, PARTIAL, UNREACHABLE, OUT_OF_BUDGET = range(5)
NO_LIMIT = 1 << 62

Point: TypeAlias = Sequence[float] | Floats


@dataclass(frozen=True, eq=False)
class Path:
    """`array` has shape (points, dimensions), from the start to the goal, and is empty if there is no path.

    `cost` is the length weighted by terrain or links, and `steps` the work that the search did.
    """

    status: PathStatus
    array: Floats
    length: float = 0.0
    cost: float = 0.0
    steps: int = 0

    @cached_property
    def points(self) -> list[Vec2] | list[Vec3]:
        # Calling the class would run its `__new__` for each point, which takes longer than most searches.
        make = repeat(Vec2 if self.array.shape[1] == 2 else Vec3)
        return list(starmap(tuple.__new__, zip(make, zip(*self.array.T.tolist(), strict=True), strict=False)))

    def __bool__(self) -> bool:
        """Whether it leads to the goal."""
        return self.status in ("found", "already_there")


class Query(NamedTuple):
    """`budget` is the most steps of one search. With `partial`, a goal out of reach gives the nearest place."""

    radius: float = 0.0
    smooth: bool = True
    partial: bool = False
    budget: int = NO_LIMIT


class Routes(NamedTuple):
    """The paths of the first `len(statuses)` queries of a batch. Path i is points[ends[i - 1]:ends[i]]."""

    statuses: Ints
    ends: Ints
    points: Floats
    steps: Ints
    costs: Floats


class Hit(NamedTuple):
    """Where a ray is stopped, and how far that is from its start."""

    point: Vec2 | Vec3
    distance: float


@dataclass(frozen=True)
class Marker:
    """An object that a level's editor placed: a point, or with several `points` a route or an outline."""

    name: str
    type: str
    points: tuple[tuple[float, ...], ...]
    layer: str = ""
    properties: Mapping[str, Any] = field(default_factory=dict)

    @property
    def pos(self) -> tuple[float, ...]:
        return self.points[0]


class Map:
    """Where agents can go. Results depend on the map as it is now, never on what was asked or edited before."""

    dimensions = 2
    smooth = True  # What `find_path` does unless it is told.
    markers: Sequence[Marker] = ()

    def find_path(
        self,
        start: Point,
        goal: Point,
        *,
        radius: float = 0.0,
        smooth: bool | None = None,
        partial: bool = False,
        budget: int | None = None,
    ) -> Path:
        """A cheapest path for an agent of this radius. `budget` limits the steps of the search."""
        if budget is not None and (not isinstance(budget, numbers.Integral) or budget < 0):
            raise UsageError(f"budget must be a whole number of 0 or more, not {budget!r}")
        limit = NO_LIMIT if budget is None else min(int(budget), NO_LIMIT)
        query = Query(
            checked_radius(radius), self.smooth if smooth is None else bool(smooth), bool(partial), limit
        )
        found = self._routes(self._checked(start, "start"), self._checked(goal, "goal"), query)
        status, points = STATUSES[found.statuses[0]], found.points
        return Path(status, points, path_length(points), float(found.costs[0]), int(found.steps[0]))

    def is_walkable(self, point: Point, *, radius: float = 0.0) -> bool:
        return bool(self._walkable(self._checked(point, "point"), checked_radius(radius))[0])

    def nearest_point(self, point: Point, *, radius: float = 0.0) -> Vec2 | Vec3 | None:
        """The closest place where an agent of this radius can stand, or None if there is none."""
        found = self._nearest(self._checked(point, "point"), checked_radius(radius))[0]
        return _vector(found) if np.isfinite(found).all() else None

    def raycast(self, start: Point, end: Point, *, radius: float = 0.0) -> Hit | None:
        """The first wall on the way, or None if the way is clear."""
        a, b = self._checked(start, "start"), self._checked(end, "end")
        if (share := self._cast(a, b, checked_radius(radius))[0]) > 1:
            return None
        point = a + (b - a) * share
        return Hit(_vector(point[0]), path_length(np.concatenate([a, point])))

    def line_of_sight(self, start: Point, end: Point) -> bool:
        return self.raycast(start, end) is None

    def prepare(self, radius: float = 0.0) -> None:
        """Do now whatever the first search for this radius would, so that it does not stall a frame."""
        self._queries.prepare_routes(checked_radius(radius), 1)

    def __getstate__(self) -> dict[str, Any]:
        """Structs hold addresses, so a copy makes its own."""
        return {name: value for name, value in vars(self).items() if not isinstance(value, Struct)}

    def _new_queries(self) -> MapQueries:
        """With the kernels of this kind of map."""
        raise NotImplementedError

    @cached_property
    def _queries(self) -> MapQueries:
        return queries_of(self, threads=1)

    def _routes(self, starts: Floats, goals: Floats, query: Query, allowance: float = math.inf) -> Routes:
        return Routes(*queries.routes(self._queries, starts, goals, *query, allowance))

    def _walkable(self, points: Floats, radius: float) -> Bools:
        return queries.walkable(self._queries, points, radius)

    def _nearest(self, points: Floats, radius: float) -> Floats:
        return queries.nearest(self._queries, points, radius)

    def _cast(self, starts: Floats, ends: Floats, radius: float) -> Floats:
        return queries.cast(self._queries, starts, ends, radius)

    def copy(self) -> Self:
        """One that can be edited without changing this one."""
        return self

    def _edits(self) -> Floats:
        """How the map differs from when it was made, as rows of (place, value) by place. It is never changed."""
        return NO_EDITS

    def _revert(self, edits: Floats) -> None:
        """Become as the map was when `edits` was taken, at a cost in proportion to the difference."""

    def _checked(self, point: Point, what: str) -> Floats:
        try:
            cells = np.array(
                [point if isinstance(point, tuple | list | np.ndarray) else list(point)], np.float64
            )
        except (TypeError, ValueError, OverflowError):
            cells = np.empty(0)
        if cells.shape != (1, self.dimensions) or not all(map(math.isfinite, cells[0].tolist())):
            raise UsageError(f"the {what} must be {self.dimensions} finite numbers, not {point!r}")
        return cells


class MapEdits(NamedTuple):
    """What snapshots need. Each is documented on `Map`, which keeps it private from games."""

    edits: Callable[[], Floats]
    revert: Callable[[Floats], None]


def edits_of(map_: Map) -> MapEdits:
    return MapEdits(map_._edits, map_._revert)  # noqa: SLF001


def queries_of(map_: Map, threads: int) -> MapQueries:
    """For kernels. It stays valid when the map is edited, for as long as the map is kept."""
    made = map_._new_queries()  # noqa: SLF001
    made.dimensions, made.threads = map_.dimensions, threads
    return made


NO_EDITS: Floats = np.empty((0, 2))


def checked_radius(radius: float) -> float:
    if not isinstance(radius, numbers.Real) or not 0 <= radius < math.inf:
        raise UsageError(f"radius must be a number of 0 or more, not {radius!r}")
    return float(radius)


def _vector(cells: Floats) -> Vec2 | Vec3:
    return Vec2(*cells.tolist()) if len(cells) == 2 else Vec3(*cells.tolist())


@kernel("f8(f8[:, ::1])")
def path_length(points: Floats) -> float:
    total = 0.0
    for i in range(1, len(points)):
        squared = 0.0
        for axis in range(points.shape[1]):
            step = points[i, axis] - points[i - 1, axis]
            squared += step * step
        total += math.sqrt(squared)
    return total
