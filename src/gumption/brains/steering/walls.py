"""The map queries of steering nodes. A kernel is given a column for each agent, and gives one for each."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from gumption.brains.steering.base import Steering, Vector
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.statuses import ALREADY_THERE, FOUND, NO_LIMIT
from gumption.senses.world_map import WorldMap

_HALF = math.sqrt(0.5)
# Of the turns by eighths of a circle, the gentlest first.
_COSINES = (1.0, _HALF, _HALF, 0.0, 0.0, -_HALF, -_HALF, -1.0)
_SINES = (0.0, _HALF, -_HALF, 1.0, -1.0, _HALF, -_HALF, 0.0)
_TURNS = len(_COSINES)
_PLACES = _TURNS + 1  # A refuge may also be where the agent is.
SHORT_OF_WALL = 0.9  # The share of the way to a wall that is used.
_RISK = 2.0  # The detour that is worth each unit by which a path would close on the threat.
_LARGEST = sys.float_info.max

_QUERY = "f8[:, ::1](Probe, u4[::1], f8[:, ::1])"


class Probe(Struct):
    """`across` and `down` are the ground's two axes, among those of the map."""

    world_map: WorldMap
    radius: float
    axes: int
    across: int
    down: int


def clear_share(node: Steering, reached: Term, start: Vector, end: Vector) -> Term:
    """How much of the way the body can go, which is above 1 if no wall stops it."""
    return _ask(node, reached, _clear_share, 1, [*start, *end])[0]


def open_way(node: Steering, reached: Term, arm: Vector) -> Vector:
    """The furthest free point of the arm, after the turn that gains the most room for the least turning."""
    return _ask(node, reached, _open_way, len(arm), [*node.here, *arm])


def refuge(node: Steering, reached: Term, threat: Vector, arm: Vector, safe: Term) -> Vector:
    """The best place to run to, of those around the threat at the length of `arm`.

    Of the safe ones it has the shortest path that keeps away from the threat. With none, it is the furthest.
    """
    return _ask(node, reached, _refuge, len(arm), [*node.here, *threat, safe, *arm])


def _ask(node: Steering, reached: Term, query: Callable[..., Floats], width: int, given: Vector) -> Vector:
    probe = Probe(world_map=node.world_map, radius=node.body.radius, axes=len(node.here))
    probe.across, probe.down = node.plane
    return t.call(t.Callee(partial(query, probe), width), reached & node.valid, given)


@kernel("f8[:, ::1](f8[:, ::1], i8)")
def _as_points(by_axis: Floats, times: int) -> Floats:
    """Each column as so many rows."""
    points: Floats = memory.empty((by_axis.shape[1] * times, len(by_axis)), np.float64)
    for i in range(by_axis.shape[1]):
        for copy in range(times):
            for axis in range(len(by_axis)):
                points[i * times + copy, axis] = by_axis[axis, i]
    return points


@kernel("f8[:, ::1](Probe, f8[:, ::1], i8)")
def _free_starts(probe: Probe, given: Floats, times: int) -> Floats:
    """The nearest place where each agent fits, so many times."""
    here = probe.world_map.nearest(_as_points(given[: probe.axes], 1), probe.radius)
    starts: Floats = memory.empty((len(here) * times, probe.axes), np.float64)
    for i in range(len(here)):
        for copy in range(times):
            memory.copy_into(starts[i * times + copy], here[i])
    return starts


@kernel(inline=True)
def _add_turned(probe: Probe, point: Floats, arms: Floats, i: int, turn: int) -> None:
    x, y = arms[probe.across, i], arms[probe.down, i]
    point[probe.across] += x * _COSINES[turn] - y * _SINES[turn]
    point[probe.down] += x * _SINES[turn] + y * _COSINES[turn]


@kernel(_QUERY)
def _clear_share(probe: Probe, rows: Rows, given: Floats) -> Floats:
    starts, ends = _as_points(given[: probe.axes], 1), _as_points(given[probe.axes :], 1)
    shares: Floats = memory.empty((1, len(rows)), np.float64)
    memory.copy_into(shares[0], probe.world_map.cast(starts, ends, probe.radius))
    return shares


@kernel(_QUERY)
def _open_way(probe: Probe, rows: Rows, given: Floats) -> Floats:
    axes, starts = probe.axes, _free_starts(probe, given, _TURNS)
    ends = memory.empty((len(starts), axes), np.float64)
    for ray in range(len(starts)):
        memory.copy_into(ends[ray], starts[ray])
        _add_turned(probe, ends[ray], given[axes:], ray // _TURNS, ray % _TURNS)
    shares = probe.world_map.cast(starts, ends, probe.radius)
    free: Floats = memory.empty((axes, len(rows)), np.float64)
    for i in range(len(rows)):
        best, most = i * _TURNS, -1.0
        for turn in range(_TURNS):
            # With equal weights, an agent in a small room would turn to and fro.
            room = min(shares[i * _TURNS + turn], 1.0) * ((2 + _COSINES[turn]) / 3)
            if room > most:
                best, most = i * _TURNS + turn, room
        for axis in range(axes):
            start, end, share = starts[best, axis], ends[best, axis], shares[best]
            free[axis, i] = end if share > 1 else start + (end - start) * (share * SHORT_OF_WALL)
    return free


@kernel
def _distance(a: Floats, b: Floats) -> float:
    squared = 0.0
    for axis in range(len(a)):
        squared += (a[axis] - b[axis]) * (a[axis] - b[axis])
    return math.sqrt(squared)


@kernel("f8(f8[:, ::1], f8[::1], f8)")
def _escape_cost(path: Floats, threat: Floats, closest: float) -> float:
    """`closest` is how far from the threat the agent starts."""
    length = 0.0
    for leg in range(1, len(path)):
        begin, end, towards, squared = path[leg - 1], path[leg], 0.0, 0.0
        for axis in range(len(threat)):
            step = end[axis] - begin[axis]
            towards, squared = towards + (threat[axis] - begin[axis]) * step, squared + step * step
        along, missed = min(towards / squared, 1.0) if towards / squared > 0 else 0.0, 0.0
        for axis in range(len(threat)):
            offset = (threat[axis] - begin[axis]) - (end[axis] - begin[axis]) * along
            missed += offset * offset
        length, closest = length + math.sqrt(squared), min(closest, math.sqrt(missed))
    return length - _RISK * closest


@kernel(_QUERY)
def _refuge(probe: Probe, rows: Rows, given: Floats) -> Floats:
    world_map, axes, radius = probe.world_map, probe.axes, probe.radius
    here, threats = _as_points(given[:axes], 1), _as_points(given[axes : 2 * axes], 1)
    starts, places = _free_starts(probe, given, _PLACES), _as_points(given[axes : 2 * axes], _PLACES)
    for i in range(len(rows)):
        for turn in range(_TURNS):
            _add_turned(probe, places[i * _PLACES + turn], given[2 * axes + 1 :], i, turn)
        memory.copy_into(places[i * _PLACES + _TURNS], here[i])
    goals = world_map.nearest(places, radius)
    statuses, ends, points, _, _ = world_map.routes(starts, goals, radius, True, True, NO_LIMIT, math.inf)
    best: Floats = memory.empty((axes, len(rows)), np.float64)
    for i in range(len(rows)):
        chosen, least_cost, widest_gap, safe = i * _PLACES, math.inf, -1.0, given[2 * axes, i]
        for place in range(i * _PLACES, (i + 1) * _PLACES):
            path = points[ends[place - 1] if place else 0 : ends[place]]
            if len(path) == 0:
                memory.copy_into(goals[place], starts[place])
            elif statuses[place] not in (FOUND, ALREADY_THERE):
                memory.copy_into(goals[place], path[len(path) - 1])
            gap = _distance(goals[place], threats[i])
            gap = min(gap, _LARGEST) if gap > 0 else 0.0
            if gap > safe:
                cost = _escape_cost(path, threats[i], _distance(here[i], threats[i]))
                if cost < least_cost:
                    chosen, least_cost = place, cost
            elif gap > widest_gap:
                chosen = place
            widest_gap = max(widest_gap, gap)
        for axis in range(axes):
            best[axis, i] = goals[chosen, axis]
    return best
