"""Points joined by links, in two or three dimensions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Floats, Ints
from gumption.navigation import waypoint_kernels as kernels
from gumption.navigation.base import Map, Point
from gumption.navigation.map_kernels import MapQueries, nothing_to_prepare
from gumption.navigation.points import lengths
from gumption.navigation.terrain import Prices

_LARGEST = 1e100  # Sums and squares of such numbers stay finite.

_Road = tuple[int, int, float]


class WaypointGraph(Map):
    """A map of points that are joined by links.

    A path goes from its start to the nearest waypoint, along links, and from a waypoint to its goal.

    `links` run both ways and `one_way` from a to b. Each is (a, b), which costs its length, or (a, b, cost),
    where a and b are indices of `points`. A graph has no walls, so radius and smoothing change nothing.
    """

    def __init__(
        self,
        points: Iterable[Point],
        links: Iterable[Sequence[float]],
        *,
        one_way: Iterable[Sequence[float]] = (),
    ) -> None:
        self._points = _checked_points(points)
        count, self.dimensions = self._points.shape
        both = _checked_links(links, "links", count)
        rows = both + [(b, a, cost) for a, b, cost in both] + _checked_links(one_way, "one_way", count)
        table = np.array(rows, np.float64).reshape(-1, 3)
        table = table[np.argsort(table[:, 0], kind="stable")]
        sources, targets = table[:, 0].astype(np.int64), table[:, 1].astype(np.int64)
        spans = lengths(self._points[sources], self._points[targets])
        link_costs = np.where(np.isnan(table[:, 2]), spans, table[:, 2])

        # A* is exact only if it never overestimates, so it assumes the cheapest rate of any link.
        rate = float(np.min(link_costs[spans > 0] / spans[spans > 0], initial=_LARGEST))
        firsts = np.searchsorted(sources, np.arange(count + 1)).astype(np.int64)
        self._graph: dict[str, Any] = {
            "points": self._points,
            "firsts": firsts,
            "targets": targets,
            "link_costs": link_costs,
            "components": _components(count, rows),
            "rate": rate,
            "tree": _kd_tree(self._points),
        }

    def __repr__(self) -> str:
        return f"<WaypointGraph of {len(self._points)} waypoints>"

    @property
    def points(self) -> Floats:
        """The waypoints, as a read-only array of shape (n, dimensions)."""
        view = self._points.view()
        view.flags.writeable = False
        return view

    def nearest_waypoint(self, point: Point) -> int | None:
        """Its index: the lowest of equally near ones, or None if the graph is empty."""
        index = kernels.nearest_waypoint(self._linked, self._checked(point, "point"), 0)
        return index if index >= 0 else None

    @cached_property
    def _linked(self) -> kernels.LinkedPoints:
        return kernels.LinkedPoints(**self._graph)

    def _new_queries(self, prices: Prices) -> MapQueries:
        return MapQueries(
            shares_searches=False,
            cast=kernels.cast,
            sight=kernels.sight,
            walkable=kernels.walkable,
            nearest=kernels.nearest,
            terrain=kernels.terrain,
            route=partial(kernels.route, self._linked),
            prepare_routes=kernels.prepare_routes,
            regions=partial(kernels.regions, self._linked),
            nearest_among=partial(kernels.nearest_among, self._linked),
            walls_near=kernels.walls_near,
            prepare_walls=nothing_to_prepare,
        )

    def _places(self) -> Floats:
        return self._points

    def _least_cost(self, radius: float, prices: Prices) -> float:
        return float(min(self._graph["rate"], 1.0))


def graph_of(waypoints: WaypointGraph) -> tuple[Ints, Ints, Floats]:
    """The source, target and cost of each one-way link, in order of source."""
    graph = waypoints._linked  # noqa: SLF001
    return (
        np.repeat(np.arange(len(graph.points)), np.diff(graph.firsts).astype(np.intp)),
        graph.targets,
        graph.link_costs,
    )


def one_way_roads(waypoints: WaypointGraph) -> kernels.LinkedPoints | None:
    """The graph as kernels have it, unless each of its roads has one back."""
    sources, targets, _ = graph_of(waypoints)
    count = len(waypoints.points)
    all_return = np.isin(targets * count + sources, sources * count + targets).all()
    return None if all_return else waypoints._linked  # noqa: SLF001


def _listed(items: Any, name: str) -> list[Any]:
    if isinstance(items, np.ndarray) and items.ndim:
        return list(items.tolist())
    if isinstance(items, str | np.ndarray) or not isinstance(items, Iterable):
        raise UsageError(f"{name} must be a list, not {items!r}")
    return list(items)


def _checked_points(points: Any) -> Floats:
    rows = [_listed(point, f"points[{index}]") for index, point in enumerate(_listed(points, "points"))]
    if not rows:
        return np.empty((0, 3 if np.shape(points) == (0, 3) else 2))
    for index, row in enumerate(rows):
        if len(row) not in (2, 3) or not all(
            isinstance(x, int | float) and abs(x) <= _LARGEST for x in map(_plain, row)
        ):
            raise UsageError(f"points[{index}] must be 2 or 3 finite numbers, not {tuple(row)!r}")
        if len(row) != len(rows[0]):
            raise UsageError(f"points[{index}] has {len(row)} coordinates, but points[0] has {len(rows[0])}")
    return np.array(rows, np.float64)


def _checked_links(links: Any, name: str, count: int) -> list[_Road]:
    """A cost that is not given is NaN."""
    checked = []
    for index, link in enumerate(_listed(links, name)):
        where = f"{name}[{index}]"
        parts: list[Any] = [_plain(part) for part in _listed(link, where)]
        if len(parts) not in (2, 3) or not all(isinstance(part, int | float) for part in parts):
            raise UsageError(f"{where} must be the numbers (a, b) or (a, b, cost), not {link!r}")
        for end in parts[:2]:
            if not 0 <= end < count or end != int(end):
                known = f"the waypoints are 0 to {count - 1}" if count else "there are no waypoints"
                raise UsageError(f"{where} names waypoint {end!r}, but {known}")
        if len(parts) == 3 and not 0 <= parts[2] <= _LARGEST:
            raise UsageError(f"the cost of {where} must be a finite number of 0 or more, not {parts[2]!r}")
        checked.append((int(parts[0]), int(parts[1]), float(parts[2]) if len(parts) == 3 else math.nan))
    return checked


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _components(count: int, links: list[_Road]) -> Ints:
    """A label for each waypoint. No path joins two whose labels differ."""
    parents = list(range(count))

    def root(waypoint: int) -> int:
        while parents[waypoint] != waypoint:
            parents[waypoint] = parents[parents[waypoint]]
            waypoint = parents[waypoint]
        return waypoint

    for a, b, _ in links:
        parents[root(a)] = root(b)
    return np.array([root(waypoint) for waypoint in range(count)], np.int64)


def _kd_tree(points: Floats) -> Ints:
    order, axes = np.arange(len(points), dtype=np.int64), np.zeros(len(points), np.int64)
    spans = [(0, len(points))]
    while spans:
        low, high = spans.pop()
        if high - low > kernels.LEAF:
            middle, inside = (low + high) // 2, points[order[low:high]]
            axes[middle] = np.ptp(inside, axis=0).argmax()
            order[low:high] = order[low:high][inside[:, axes[middle]].argsort(kind="stable")]
            spans += [(low, middle), (middle + 1, high)]
    return np.column_stack([order, axes])
