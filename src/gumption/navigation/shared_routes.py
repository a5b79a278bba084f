"""The routes of a batch of bodies, among which those with one goal, or neighbouring goals, share a search.

A *group* is at least `LEAST_GROUP` queries whose goals are close together for how far away they are. The map gives
a tree of routes to the goal in the middle, the *hub*. A member with another goal leaves its route to the hub at a
corner, its *fork*, and those with one fork share a second tree from there. Whoever a tree does not serve searches
alone, and so gets the status that it would have had. Nothing is kept from one batch to the next.
"""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.navigation.map_kernels import NO_ROUTE, MapQueries
from gumption.navigation.points import append_point, copy_points, distance
from gumption.navigation.routes import linked_routes, routes
from gumption.navigation.statuses import FOUND, PARTIAL

LEAST_GROUP: Final = 24
_LEAST_FORK: Final = 4  # Fewer than this search alone from their fork.
_SPREAD: Final = 0.15  # The most that a group's goals reach from their middle, as a share of the mean trip.
# The most that the way from a member's goal to the hub may cost, as a share of its own way there. By the
# triangle inequality, its route is then at most 1.2 / 0.8 times its best.
_DETOUR: Final = 0.2
_FORK_DISTANCE: Final = 2.0  # From the hub, in the group's spreads.
_STATUS, _LENGTH, _STEPS = range(3)  # The rows of `results`. A length of 0 stands for no result yet.


@kernel("f8[:, ::1](f8[:, ::1], i8[::1])")
def _gathered(points: Floats, chosen: Ints) -> Floats:
    taken: Floats = memory.empty((len(chosen), points.shape[1]), np.float64)
    for i in range(len(chosen)):
        for axis in range(points.shape[1]):
            taken[i, axis] = points[chosen[i], axis]
    return taken


@kernel("f8[:, ::1](f8[:, ::1], i8[::1])")
def _bounds(points: Floats, chosen: Ints) -> Floats:
    """The lowest corner, the highest and the middle."""
    box: Floats = memory.empty((3, points.shape[1]), np.float64)
    for axis in range(points.shape[1]):
        low, high = math.inf, -math.inf
        for i in chosen:
            low, high = min(low, points[i, axis]), max(high, points[i, axis])
        box[0, axis], box[1, axis], box[2, axis] = low, high, low + (high - low) / 2
    return box


@kernel("(i8[::1], i8[::1])(f8[:, ::1], f8[:, ::1])")
def _groups(starts: Floats, goals: Floats) -> tuple[Ints, Ints]:
    """Halve the goals' box until each part is a group or too few. Group g is order[spans[2g]:spans[2g + 1]]."""
    order, count = memory.empty(len(goals), np.int64), 0
    for i in range(len(goals)):
        order[count] = i
        count += distance(starts, i, goals, i) < math.inf
    spans, stack = memory.empty(len(goals) + 2, np.int64), memory.empty(2 * len(goals) + 4, np.int64)
    stack[0], stack[1], size, used = 0, count, 2, 0
    while size:
        size -= 2
        begin, end = stack[size], stack[size + 1]
        if end - begin < LEAST_GROUP:
            continue
        box, trips, longest = _bounds(goals, order[begin:end]), 0.0, 0
        for i in order[begin:end]:
            trips += distance(starts, i, goals, i)
        if distance(box, 0, box, 2) * (end - begin) <= _SPREAD * trips:
            spans[used], spans[used + 1], used = begin, end, used + 2
            continue
        for axis in range(goals.shape[1]):
            if box[1, axis] - box[0, axis] > box[1, longest] - box[0, longest]:
                longest = axis
        middle = begin
        for k in range(begin, end):
            if goals[order[k], longest] < box[2, longest]:
                order[k], order[middle] = order[middle], order[k]
                middle += 1
        if begin < middle < end:
            stack[size + 1], stack[size + 2], stack[size + 3], size = middle, middle, end, size + 4
    return order, spans[:used]


@kernel("i8(MapQueries, f8[:, ::1], f8[:, ::1], i8[::1], f8, b1, i8, f8[:, :, ::1], i8[:, ::1])")
def _to_one_goal(
    queries: MapQueries,
    starts: Floats,
    goals: Floats,
    members: Ints,
    radius: float,
    partial: bool,
    budget: int,
    paths: Floats,
    results: Ints,
) -> int:
    """Gives the steps, as the next two do."""
    goal, status, spent = goals[members[0] : members[0] + 1], int(FOUND), 0
    if partial:
        # All who can reach the place that is nearest for one of them would choose it too.
        outcome, path, spent, _ = queries.route(starts, goals, members[0], radius, True, True, budget, 0)
        if outcome == PARTIAL and radius <= queries.squeezes_above:
            goal, status = path[len(path) - 1 :], PARTIAL
    points, onward, _, steps = queries.route_tree(_gathered(starts, members), goal, radius, budget)
    for k in range(len(members)):
        path, node, length = paths[members[k]], k if onward[k] != NO_ROUTE else -1, 0
        while node >= 0 and length < len(path):
            length, node = append_point(path, length, points, node), onward[node]
        results[_STATUS, members[k]], results[_LENGTH, members[k]] = status, length
    return spent + steps


@kernel("i8(MapQueries, f8[:, ::1], f8[:, ::1], i8[::1], f8, i8, f8[:, :, ::1], i8[:, ::1])")
def _from_fork(
    queries: MapQueries,
    fork: Floats,
    goals: Floats,
    members: Ints,
    radius: float,
    budget: int,
    paths: Floats,
    results: Ints,
) -> int:
    """Finish paths that end at the fork."""
    ends, count = _gathered(goals, members), len(members)
    points, onward, _, steps = queries.route_tree(
        ends[: count * (count >= _LEAST_FORK)], fork, radius, budget
    )
    chain, direct = memory.empty(len(points), np.int64), memory.empty(1, np.bool_)
    for k in range(count):
        marked, path, length = memory.mark(), paths[members[k]], results[_LENGTH, members[k]]
        if count >= _LEAST_FORK and onward[k] != NO_ROUTE:
            node, size = k, 0
            while node >= 0:
                chain[len(chain) - 1 - size], node, size = node, onward[node], size + 1
            tail = _gathered(points, chain[len(chain) - size :])
        else:
            status, tail, taken, _ = queries.route(fork, ends[k : k + 1], 0, radius, True, False, budget, 0)
            steps, tail = steps + taken, tail[: len(tail) * (status == FOUND)]
        # The fork is on the way to the hub, and this member may have no need to turn there.
        if len(tail) > 1:
            queries.is_direct(path[length - 2 : length - 1], tail[1:2], radius, direct)
            length -= direct[0]
        for at in range(1, len(tail)):
            length = append_point(path, length, tail, at)
        results[_LENGTH, members[k]] = length if len(tail) > 1 else 0
        memory.release(marked)
    return steps


@kernel("i8(MapQueries, f8[:, ::1], f8[:, ::1], i8[::1], f8, i8, f8[:, :, ::1], i8[:, ::1])")
def _by_hub(
    queries: MapQueries,
    starts: Floats,
    goals: Floats,
    members: Ints,
    radius: float,
    budget: int,
    paths: Floats,
    results: Ints,
) -> int:
    """It may leave some members without a result."""
    box, count, hub = _bounds(goals, members), len(members), members[0]
    for i in members:
        if distance(goals, i, box, 2) < distance(goals, hub, box, 2):
            hub = i
    both = memory.empty((2 * count, goals.shape[1]), np.float64)
    copy_points(both, 0, _gathered(starts, members))
    copy_points(both, count, _gathered(goals, members))
    points, onward, costs, steps = queries.route_tree(both, goals[hub : hub + 1], radius, budget)
    forks, far = memory.zeros(count, np.float64), _FORK_DISTANCE * distance(box, 0, box, 2)
    for k in range(count):
        aside = costs[count + k] if distance(goals, members[k], goals, hub) > 0 else 0.0
        if onward[k] == NO_ROUTE or aside > _DETOUR * costs[k]:
            continue
        path, node = paths[members[k]], k
        length = append_point(path, 0, points, node)
        while length < len(path) and onward[node] >= 0 and distance(points, onward[node], goals, hub) > far:
            node = onward[node]
            length = append_point(path, length, points, node)
        if length > 1:
            results[_LENGTH, members[k]], forks[k] = length, node if length < len(path) else 0
    order, alike, size = sorted_order(forks), memory.empty(count, np.int64), 0
    for at in range(count):
        node = int(forks[order[at]])
        alike[size], size = members[order[at]], size + 1
        if at + 1 == count or forks[order[at + 1]] != node:
            if node:
                fork = points[node : node + 1]
                steps += _from_fork(queries, fork, goals, alike[:size], radius, budget, paths, results)
            size = 0
    return steps


@kernel("i8(MapQueries, f8[:, ::1], f8[:, ::1], i8[::1], f8, i8, f8[:, :, ::1], i8[:, ::1])")
def _to_neighbouring_goals(
    queries: MapQueries,
    starts: Floats,
    goals: Floats,
    members: Ints,
    radius: float,
    budget: int,
    paths: Floats,
    results: Ints,
) -> int:
    ends, rest = _gathered(goals, members), memory.empty(len(members), np.int64)
    direct, fits = memory.empty(len(members), np.bool_), memory.empty(len(members), np.bool_)
    queries.is_direct(_gathered(starts, members), ends, radius, direct)
    queries.walkable(ends, radius, fits)
    count = steps = 0
    for k in range(len(members)):
        i = members[k]
        results[_STATUS, i] = FOUND
        if direct[k] and distance(starts, i, goals, i) > 0:
            results[_LENGTH, i] = append_point(paths[i], append_point(paths[i], 0, starts, i), goals, i)
        elif fits[k]:
            rest[count], count = i, count + 1
    # Goals that are close together may still lie on both sides of a wall, and each side needs its own hub.
    while count >= LEAST_GROUP:
        steps += _by_hub(queries, starts, goals, rest[:count], radius, budget, paths, results)
        before, count = count, 0
        for i in rest[:before]:
            rest[count] = i
            count += results[_LENGTH, i] == 0
        if before - count < _LEAST_FORK:
            break
    return steps


@kernel("void(MapQueries, f8[:, ::1], f8[:, ::1], i8[::1], f8, b1, i8, f8[:, :, ::1], i8[:, ::1])")
def _search_group(
    queries: MapQueries,
    starts: Floats,
    goals: Floats,
    members: Ints,
    radius: float,
    partial: bool,
    budget: int,
    paths: Floats,
    results: Ints,
) -> None:
    """The first member is charged for all."""
    box = _bounds(goals, members)
    if distance(box, 0, box, 1) == 0:
        steps = _to_one_goal(queries, starts, goals, members, radius, partial, budget, paths, results)
    else:
        steps = _to_neighbouring_goals(queries, starts, goals, members, radius, budget, paths, results)
    results[_STEPS, members[0]] += steps


@kernel("void(MapQueries, f8[:, ::1], f8[:, ::1], i8[::1], f8, b1, i8, f8[:, :, ::1], i8[:, ::1])")
def _search_alone(
    queries: MapQueries,
    starts: Floats,
    goals: Floats,
    chosen: Ints,
    radius: float,
    partial: bool,
    budget: int,
    paths: Floats,
    results: Ints,
) -> None:
    statuses, ends, points, steps, _ = routes(
        queries, _gathered(starts, chosen), _gathered(goals, chosen), radius, True, partial, budget, math.inf
    )
    for k in range(len(chosen)):
        i, begin = chosen[k], ends[k - 1] if k else 0
        results[_STATUS, i], results[_LENGTH, i] = statuses[k], min(ends[k] - begin, paths.shape[1])
        results[_STEPS, i] += steps[k]
        copy_points(paths[i], 0, points[begin : begin + results[_LENGTH, i]])


@kernel(
    "(i8[::1], i8[::1], f8[:, ::1], i8[::1], i8[::1])(MapQueries, f8[:, ::1], f8[:, ::1], f8, b1, i8, f8, i8)"
)
def shared_routes(
    queries: MapQueries,
    starts: Floats,
    goals: Floats,
    radius: float,
    partial: bool,
    budget: int,
    allowance: float,
    points_needed: int,
) -> tuple[Ints, Ints, Floats, Ints, Ints]:
    """As `linked_routes` with smoothing and without costs, but a path may stop after `points_needed` (2 or more).

    A shared search is one search to `budget` and `allowance`. The results are those of the first queries, so
    with an allowance only members that come one after another share.
    """
    count = len(starts)
    shares = queries.shares_searches and starts.shape == goals.shape and starts.shape[1] == queries.dimensions
    order, spans = _groups(starts, goals[: count * (shares and not queries.revision.links)])
    if len(spans) == 0:
        statuses, ends, points, steps, _, links = linked_routes(
            queries, starts, goals, radius, True, partial, budget, allowance
        )
        return statuses, ends, points, steps, links
    paths = memory.empty((count, points_needed, queries.dimensions), np.float64)
    results, groups = memory.zeros((3, count), np.int64), memory.zeros(count, np.int64)
    for at in range(0, len(spans), 2):
        members = order[spans[at] : spans[at + 1]]
        if allowance == math.inf:
            _search_group(queries, starts, goals, members, radius, partial, budget, paths, results)
        for i in members:
            groups[i] = at + 1
    chosen, size = memory.empty(count, np.int64), 0
    for i in range(count):
        chosen[size] = i
        size += results[_LENGTH, i] == 0
    if allowance == math.inf:
        _search_alone(queries, starts, goals, chosen[:size], radius, partial, budget, paths, results)
    else:
        done = spent = end = 0
        while done < count and (done == 0 or spent < allowance or results[_LENGTH, done]):
            if done == end:
                while end < count and groups[end] == groups[done]:
                    end += 1
                if groups[done] and end - done >= LEAST_GROUP:
                    _search_group(
                        queries, starts, goals, chosen[done:end], radius, partial, budget, paths, results
                    )
            if results[_LENGTH, done] == 0:
                _search_alone(
                    queries, starts, goals, chosen[done : done + 1], radius, partial, budget, paths, results
                )
            done, spent = done + 1, spent + results[_STEPS, done]
        count = done
    points, used = memory.empty((count * points_needed, queries.dimensions), np.float64), 0
    for i in range(count):
        copy_points(points, used, paths[i][: results[_LENGTH, i]])
        results[_LENGTH, i] = used = used + results[_LENGTH, i]
    return (
        results[_STATUS][:count],
        results[_LENGTH][:count],
        points[:used],
        results[_STEPS][:count],
        order[:0],
    )
