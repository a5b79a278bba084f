"""The cheapest route over a surface and its off-mesh links."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Bools, Floats
from gumption.navigation import base
from gumption.navigation.mesh.surface import MeshPath, MeshPoint, Surface

_START = _GOAL = -1  # In place of the index of the link that a walk comes from, or leads to.
# In radii. A link's end in a corner of 60 degrees is this far from where the agent can stand.
_LINK_REACH = 2.05


class Link(NamedTuple):
    entry: MeshPoint
    exit: MeshPoint
    points: Floats
    cost: float


def checked_links(links: Any, surface: Surface) -> list[Link]:
    form = "(start, end) or (start, end, cost)"
    if not isinstance(links, Iterable):
        raise UsageError(f"links must be a list of {form}, not {links!r}")
    checked = []
    for index, link in enumerate(links):
        try:
            start, end, *rest = link
            points = np.array([list(start), list(end)], np.float64).reshape(2, 2)
            (cost,) = map(float, rest or [base.path_length(points)])
        except (TypeError, ValueError, OverflowError):
            raise UsageError(f"link {index} must be {form} with 2D points, not {link!r}") from None
        places = [surface.place(point) for point in points]
        for name, place in zip(("start", "end"), places, strict=True):
            if not place.polygons:
                raise UsageError(f"the {name} of link {index}, {place.point}, is not on the mesh")
        if not 0 <= cost < math.inf:
            raise UsageError(f"the cost of link {index} must be a number of 0 or more, not {cost}")
        checked.append(Link(places[0], places[1], points, cost))
    return checked


def fitted_links(links: Sequence[Link], whole: Surface, shrunk: Surface, radius: float) -> list[Link]:
    """Extend each link to the nearest points of the shrunk mesh, since shrinking often removes its ends."""
    fitted = []
    for link in links:
        near = shrunk.nearest(link.points)
        before, after = (base.path_length(np.array([near[k], link.points[k]])) for k in range(2))
        if max(before, after) <= _LINK_REACH * radius and (whole.cast(near, link.points) > 1).all():
            points = np.concatenate([near[:1], link.points, near[1:]])
            fitted.append(
                Link(shrunk.place(near[0]), shrunk.place(near[1]), points, before + link.cost + after)
            )
    return fitted


class Router:
    def __init__(self, surface: Surface, links: Sequence[Link]) -> None:
        self.surface, self.links = surface, links
        self._leaving: dict[int, list[int]] = {}
        for index, link in enumerate(links):
            for component in link.entry.components:
                self._leaving.setdefault(component, []).append(index)
        self._between: dict[tuple[int, int], MeshPath] = {}

    def routes(self, starts: Floats, goals: Floats, query: base.Query, allowance: float) -> base.Routes:
        surface = self.surface
        if len(starts) and not self.links:
            sources, targets = surface.locate(starts, 2), surface.locate(goals, 2)
            plain = (sources[:, 0] >= 0) & (targets[:, 0] >= 0) & (sources[:, 1] < 0) & (targets[:, 1] < 0)
            if plain.all() and (starts != goals).any(axis=1).all():
                sources, targets = sources[:, 0].copy(), targets[:, 0].copy()
                if (surface.components[sources] == surface.components[targets]).all():
                    return surface.engine.search(starts, goals, sources, targets, query.budget, allowance)
        walks, spent = [], 0
        for start, goal in zip(starts, goals, strict=True):
            walks.append(self._route(surface.place(start), surface.place(goal), query))
            spent += walks[-1].steps
            if spent >= allowance:
                break
        return base.Routes(
            np.array([walk.status for walk in walks], np.int64),
            np.cumsum([len(walk.points) for walk in walks], dtype=np.int64),
            np.concatenate([np.empty((0, 2)), *(walk.points for walk in walks)]),
            np.array([walk.steps for walk in walks], np.int64),
            np.array([walk.cost for walk in walks], np.float64),
        )

    def _route(self, start: MeshPoint, goal: MeshPoint, query: base.Query) -> MeshPath:
        reachable = self._reachable(start)
        if not reachable.isdisjoint(goal.components):
            return self._cheapest(start, goal, query.budget)
        if not (query.partial and reachable):
            return MeshPath(base.UNREACHABLE)
        allowed = np.zeros(self.surface.component_count, np.bool_)
        allowed[list(reachable)] = True
        nearest = self.surface.place(self.surface.nearest_on_walls(np.array([goal.point]), allowed)[0])
        walk = self._cheapest(start, nearest, query.budget)
        return walk._replace(status=base.PARTIAL) if walk.status in (base.FOUND, base.ALREADY_THERE) else walk

    def _reachable(self, start: MeshPoint) -> set[int]:
        reached, stack = set(start.components), list(start.components)
        while stack:
            for index in self._leaving.get(stack.pop(), ()):
                fresh = set(self.links[index].exit.components) - reached
                reached |= fresh
                stack += fresh
        return reached

    def _cheapest(self, start: MeshPoint, goal: MeshPoint, budget: int) -> MeshPath:
        """Dijkstra's search over the links. A walk counts as a straight line until it comes up in the queue.

        So only walks that could matter are searched for. Ties go to the goal, then to the lowest link.
        """
        if start.point == goal.point or self._leaving.keys().isdisjoint(start.components):
            return self.surface.walk(start, goal, budget)
        costs = {_START: 0.0}  # At the exit of each link that is settled.
        parents: dict[int, int] = {}
        walks: dict[tuple[int, int], MeshPath] = {}
        queue: list[tuple[float, int, int]] = []
        steps = 0

        def expand(source: int, here: MeshPoint) -> None:
            if not set(here.components).isdisjoint(goal.components):
                heapq.heappush(queue, (costs[source] + _distance(here, goal), _GOAL, source))
            for index in {i for part in here.components for i in self._leaving.get(part, ())} - costs.keys():
                link = self.links[index]
                heapq.heappush(
                    queue, (costs[source] + _distance(here, link.entry) + link.cost, index, source)
                )

        expand(_START, start)
        while queue:
            cost, target, source = heapq.heappop(queue)
            if target in parents:
                continue
            if (source, target) not in walks:
                walk = walks[source, target] = self._leg(start, goal, source, target, budget - steps)
                steps += walk.steps
                if walk.status == base.OUT_OF_BUDGET or steps > budget:
                    return MeshPath(base.OUT_OF_BUDGET, steps=budget)
                if walk.status != base.UNREACHABLE:
                    link_cost = 0.0 if target == _GOAL else self.links[target].cost
                    heapq.heappush(queue, (costs[source] + walk.cost + link_cost, target, source))
                continue
            parents[target] = source
            if target == _GOAL:
                return MeshPath(base.FOUND, self._joined(parents, walks), steps, cost)
            costs[target] = cost
            expand(target, self.links[target].exit)
        return MeshPath(base.UNREACHABLE, steps=steps)

    def _leg(self, start: MeshPoint, goal: MeshPoint, source: int, target: int, budget: int) -> MeshPath:
        here = start if source == _START else self.links[source].exit
        there = goal if target == _GOAL else self.links[target].entry
        if source == _START or target == _GOAL:
            return self.surface.walk(here, there, budget)
        # Without a budget, and charged at every use, so that no result depends on what was asked before.
        if (source, target) not in self._between:
            self._between[source, target] = self.surface.walk(here, there, base.NO_LIMIT)
        return self._between[source, target]

    def _joined(self, parents: dict[int, int], walks: dict[tuple[int, int], MeshPath]) -> Floats:
        link = parents[_GOAL]
        pieces = [walks[link, _GOAL].points]
        while link != _START:
            pieces += [self.links[link].points, walks[parents[link], link].points]
            link = parents[link]
        points: Floats = np.concatenate(pieces[::-1])
        moved: Bools = np.concatenate([[True], (points[1:] != points[:-1]).any(axis=1)])
        return points[moved]


def _distance(a: MeshPoint, b: MeshPoint) -> float:
    dx, dy = a.point[0] - b.point[0], a.point[1] - b.point[1]
    return math.sqrt(dx * dx + dy * dy)
