"""What a node asks the map about its goal. A kernel is given a column for each agent, and gives one for each."""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.movement.navigator import Navigator
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.navigation.mesh.floors import is_beside
from gumption.navigation.points import starts_and_ends
from gumption.navigation.statuses import UNREACHABLE

_SAMPLES: Final = 32  # Of the line to a solid goal, for floor between two walls.
_SHORT_OF_WALL: Final = 0.9

_QUERY = "f8[:, ::1](Navigator, u4[::1], f8[:, ::1])"


@kernel(_QUERY)
def behind_wall(navigator: Navigator, rows: Rows, given: Floats) -> Floats:
    """Given a position and a goal: whether a wall stands between them that the body can walk round."""
    starts, goals = starts_and_ends(given)
    shares = navigator.world_map.cast(starts, goals, 0.0)
    behind: Floats = memory.zeros((1, len(rows)), np.float64)
    for i in range(len(rows)):
        if shares[i] <= 1:
            behind[0, i] = _has_way_round(navigator, starts[i : i + 1], goals[i : i + 1], shares[i])
    return behind


@kernel("b1(Navigator, f8[:, ::1], f8[:, ::1], f8)")
def _has_way_round(navigator: Navigator, here: Floats, goal: Floats, hit: float) -> bool:
    """To the goal, or to the last floor before a solid one. The wall that a goal is in does not hide it."""
    world_map, radius = navigator.world_map, navigator.radius
    if not world_map.walkable(here, 0.0)[0]:
        return True  # It has yet to step out, or to leave a link.
    if world_map.headroom:  # A goal may stand nearer to a wall than the mesh comes.
        beside = world_map.nearest(goal, 0.0)
        if is_beside(beside[0], goal[0], world_map.leeway, world_map.headroom):
            if world_map.cast(here, beside, 0.0)[0] > 1:
                return False
            goal = beside
    if not world_map.walkable(goal, 0.0)[0]:
        line = memory.empty((_SAMPLES, here.shape[1]), np.float64)
        for number in range(_SAMPLES):
            share = 1 - (1 - hit) * (number + 0.5) / _SAMPLES
            for axis in range(here.shape[1]):
                line[number, axis] = here[0, axis] + (goal[0, axis] - here[0, axis]) * share
        floor, last = world_map.walkable(line, 0.0), 0
        while last < _SAMPLES and not floor[last]:
            last += 1
        # A goal on a wall's very face has samples that round to the near side.
        if last == _SAMPLES or world_map.cast(here, line[last : last + 1], 0.0)[0] > 1:
            return False
        goal = line[last : last + 1]
    start, end = world_map.nearest(here, radius), world_map.nearest(goal, radius)
    # With no steps to spend, a search only compares the connected regions of its ends.
    return bool(world_map.routes(start, end, radius, False, False, 0, math.inf)[0][0] != UNREACHABLE)


@kernel(_QUERY)
def clear_lead(navigator: Navigator, rows: Rows, given: Floats) -> Floats:
    """Given a target and a point ahead of it: that point, drawn back to where the body has room."""
    world_map, radius = navigator.world_map, navigator.radius
    targets, leads = starts_and_ends(given)
    shares = world_map.cast(targets, leads, radius)
    for i in range(len(rows)):
        for axis in range(leads.shape[1] if shares[i] <= 1 else 0):
            leads[i, axis] = (
                targets[i, axis] + (leads[i, axis] - targets[i, axis]) * shares[i] * _SHORT_OF_WALL
            )
    fits = world_map.walkable(leads, radius)
    aims: Floats = memory.empty((leads.shape[1], len(rows)), np.float64)
    for i in range(len(rows)):
        for axis in range(len(aims)):
            aims[axis, i] = leads[i, axis] if fits[i] else targets[i, axis]
    return aims
