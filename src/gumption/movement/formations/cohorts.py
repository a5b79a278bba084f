"""Divides a group into cohorts: members of one radius and prices who can all reach one point near the destination."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gumption.core.errors import UsageError
from gumption.movement.formations.ground import Ground, standing_point
from gumption.native.arrays import Bools, Floats, Ints, Objects
from gumption.navigation.points import path_length
from gumption.navigation.statuses import NO_LIMIT, UNREACHABLE
from gumption.senses.world_map import WorldMap


class Cohort(NamedTuple):
    """Points have the map's axes. `goal` is shared by the cohorts that make one shape together."""

    members: Ints
    world_map: WorldMap
    radius: float
    anchor: Floats
    goal: tuple[float, ...]


def cohorts_of(views: Objects, positions: Floats, radii: Floats, to: Floats) -> Iterator[Cohort]:
    """The largest bodies come first."""
    for radius, world_map in sorted(
        dict.fromkeys(zip(radii.tolist(), views, strict=True)), key=lambda pair: -pair[0]
    ):
        members = np.flatnonzero((radii == radius) & (views == world_map))
        if not world_map.has_map:
            yield Cohort(members, world_map, radius, to, tuple(to.tolist()))
            continue
        starts = world_map.nearest(positions[members], radius)
        if not np.isfinite(starts).all():
            raise UsageError(f"the map has no room for member {members[0]}, whose radius is {radius:g}")
        while len(members):
            goal = _nearest_reachable(world_map, starts[:1], world_map.nearest(to[None], 0.0))
            anchor = _anchor(world_map, starts[:1], goal, radius)
            joins = _reach(world_map, starts, starts[:1], radius)
            if not joins.all():  # One-way links may lead to the anchor, and not to the first member.
                joins[~joins] = _reach(world_map, starts[~joins], anchor, radius)
            joins[0] = True
            yield Cohort(members[joins], world_map, radius, anchor[0], tuple(goal[0].tolist()))
            members, starts = members[~joins], starts[~joins]


def _reach(world_map: WorldMap, starts: Floats, goal: Floats, radius: float) -> Bools:
    """Which of the starts have a way to the one goal."""
    goals = np.repeat(goal, len(starts), axis=0)
    reached = np.zeros(len(starts), np.bool_)
    if world_map.free_movement and not world_map.cell_size:
        reached = world_map.cast(starts, goals, radius) > 1
    budget = 0 if world_map.cell_size else NO_LIMIT  # A grid knows its connected parts without a search.
    statuses = world_map.routes(starts[~reached], goals[~reached], radius, False, False, budget, math.inf)[0]
    reached[~reached] = statuses != UNREACHABLE
    return reached


def _nearest_reachable(world_map: WorldMap, start: Floats, goal: Floats, radius: float = 0.0) -> Floats:
    if _reach(world_map, start, goal, radius)[0]:
        return goal
    path = world_map.routes(start, goal, radius, True, True, NO_LIMIT, math.inf)[2]
    return path[-1:] if len(path) else start


def _anchor(world_map: WorldMap, start: Floats, goal: Floats, radius: float) -> Floats:
    """The first point on the way back from the goal at which the body fits, and to which it can come."""
    if not world_map.free_movement:
        return goal
    for point in _way_back(world_map, start, goal, max(radius, world_map.cell_size)):
        anchor = _standing(world_map, radius, point)
        # The nearest room for a large body may be on the far side of a wall.
        beside = radius == 0 or world_map.cast(point, anchor, 0.0)[0] > 1
        if beside and _reach(world_map, start, anchor, radius)[0]:
            return anchor
    return _standing(world_map, radius, _nearest_reachable(world_map, start, goal, radius))


def _standing(world_map: WorldMap, radius: float, point: Floats) -> Floats:
    ground = Ground(world_map, radius, point[0])
    return ground.points(np.array([standing_point(ground, ground.x, ground.y)]))


def _way_back(world_map: WorldMap, start: Floats, goal: Floats, stride: float) -> Iterator[Floats]:
    yield goal
    path = world_map.routes(start, goal, 0.0, True, False, NO_LIMIT, math.inf)[2]
    for near, far in pairwise(path[::-1]):
        length = path_length(np.array([near, far]))
        steps = math.ceil(min(length / stride, 64)) if stride else 1
        for step in range(1, steps + 1):
            yield (near + (far - near) * (step / steps))[None]
