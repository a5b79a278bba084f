"""The cheapest route over a surface and its off-mesh links."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.heap import float_key, key_float, peek, pop, push
from gumption.native.kernel import kernel
from gumption.navigation.base import ALREADY_THERE, FOUND, NO_LIMIT, OUT_OF_BUDGET, PARTIAL, UNREACHABLE
from gumption.navigation.mesh.geometry import nearest_edge_points, sides_at
from gumption.navigation.mesh.routing import Router
from gumption.navigation.mesh.surface import walk

_START = _GOAL = -1  # In place of the index of the link that a walk comes from, or leads to.
# In the heap: the cost so far, the walk's target and source, and the number and the address of its points.
_ENTRY = 5
_COST, _TARGET, _SOURCE, _COUNT, _ADDRESS = range(_ENTRY)
_ESTIMATED, _REMEMBERED = -1, 0  # In place of a number of points.


@kernel("(i8, f8[:, ::1], i8, f8)(Router, f8[:, ::1], f8[:, ::1], i8, b1, i8)")
def find_route(
    router: Router, starts: Floats, goals: Floats, i: int, partial: bool, budget: int
) -> tuple[int, Floats, int, float]:
    surface, start, goal = router.surface, starts[i], goals[i]
    sources, targets = sides_at(surface, starts, i), sides_at(surface, goals, i)
    spare = memory.empty((len(surface.corners) + 2, 2), np.float64)
    reachable, is_reachable, has_links = _reachable(router, sources), False, False
    for polygon in targets:
        is_reachable |= reachable[surface.components[polygon]]
    if not is_reachable:
        if not (partial and len(sources)):
            return UNREACHABLE, spare[:0], 0, 0.0
        nearest = memory.empty((1, 2), np.float64)
        nearest_edge_points(surface, reachable, goals[i : i + 1], nearest)
        goal, targets = nearest[0], sides_at(surface, nearest, 0)
    for polygon in sources:
        has_links |= len(_leaving(router, surface.components[polygon])) > 0
    if has_links and not (start[0] == goal[0] and start[1] == goal[1]):
        status, points, steps, cost = _cheapest(router, start, sources, goal, targets, budget, spare)
    else:
        status, points, steps, cost = walk(surface, start, sources, goal, targets, budget, spare)
    if not is_reachable and status in (FOUND, ALREADY_THERE):
        status = PARTIAL
    return status, points, steps, cost


@kernel
def _leaving(router: Router, component: int) -> Ints:
    return router.leaving[router.leaving_firsts[component] : router.leaving_firsts[component + 1]]


@kernel
def _end(router: Router, end: int) -> tuple[Floats, Ints]:
    """The point and the polygons of one end of a link."""
    return router.ends[end], router.sides[router.side_firsts[end] : router.side_firsts[end + 1]]


@kernel
def _reachable(router: Router, sources: Ints) -> Bools:
    """For each component."""
    components, count = router.surface.components, router.surface.component_count
    reached: Bools = memory.zeros(count, np.bool_)
    stack, size = memory.empty(count + len(sources), np.int64), len(sources)
    for i in range(size):
        stack[i] = components[sources[i]]
        reached[stack[i]] = True
    while size:
        size -= 1
        for link in _leaving(router, stack[size]):
            for polygon in _end(router, 2 * link + 1)[1]:
                if not reached[components[polygon]]:
                    reached[components[polygon]], stack[size] = True, components[polygon]
                    size += 1
    return reached


@kernel
def _distance(a: Floats, b: Floats) -> float:
    dx, dy = a[0] - b[0], a[1] - b[1]
    return math.sqrt(dx * dx + dy * dy)


@kernel("(i8[::1], i8)(i8[::1], i8, f8, i8, i8, i8, i8)")
def _queued(
    heap: Ints, size: int, cost: float, target: int, source: int, count: int, address: int
) -> tuple[Ints, int]:
    """The heap, which may have grown, and its size."""
    if (size + 2) * _ENTRY > len(heap):
        full, heap = heap, memory.empty(2 * len(heap), np.int64)
        memory.copy_into(heap, full)
    return heap, push(heap, size, (float_key(cost), target, source, count, address))


@kernel("(i8, f8[:, ::1], i8, f8)(Router, f8[::1], i8[::1], f8[::1], i8[::1], i8, f8[:, ::1])")
def _cheapest(
    router: Router, start: Floats, sources: Ints, goal: Floats, targets: Ints, budget: int, spare: Floats
) -> tuple[int, Floats, int, float]:
    """Dijkstra's search over the links. A walk counts as a straight line until it comes up in the queue.

    So only walks that could matter are searched for. Ties go to the goal, then to the lowest link.
    """
    components, links = router.surface.components, len(router.costs)
    # For each link, and last for the start or the goal: the cost at its exit, and the entry that settled it.
    costs, arrivals = memory.zeros(links + 1, np.float64), memory.empty((links + 1, _ENTRY), np.int64)
    settled, heap = memory.zeros(links + 1, np.bool_), memory.empty(64 * _ENTRY, np.int64)
    queued_in, turn, size, steps, source = memory.zeros(links, np.int64), 0, 0, 0, int(_START)
    while True:
        turn += 1
        here, sides = (start, sources) if source == _START else _end(router, 2 * source + 1)
        meets_goal = False
        for side in sides:
            for polygon in targets:
                meets_goal |= components[polygon] == components[side]
            for link in _leaving(router, components[side]):
                if not settled[link] and queued_in[link] != turn:
                    queued_in[link] = turn
                    cost = costs[source] + _distance(here, router.ends[2 * link]) + router.costs[link]
                    heap, size = _queued(heap, size, cost, link, source, _ESTIMATED, 0)
        if meets_goal:
            heap, size = _queued(
                heap, size, costs[source] + _distance(here, goal), _GOAL, source, _ESTIMATED, 0
            )
        while True:
            if size == 0:
                return UNREACHABLE, spare[:0], steps, 0.0
            target, source, count = (
                peek(heap, _ENTRY, _TARGET),
                peek(heap, _ENTRY, _SOURCE),
                peek(heap, _ENTRY, _COUNT),
            )
            if not settled[target]:
                memory.copy_into(arrivals[target], heap[_ENTRY : 2 * _ENTRY])
            size = pop(heap, size, _ENTRY)
            if settled[target]:
                continue
            if count != _ESTIMATED:
                break
            if source == _START or target == _GOAL:
                here, sides = (start, sources) if source == _START else _end(router, 2 * source + 1)
                there, others = (goal, targets) if target == _GOAL else _end(router, 2 * target)
                status, points, taken, length = walk(
                    router.surface, here, sides, there, others, budget - steps, spare
                )
            else:
                status, points, taken, length = _between(router, source, target, spare)
            steps += taken
            if status == OUT_OF_BUDGET or steps > budget:
                return OUT_OF_BUDGET, spare[:0], budget, 0.0
            if status != UNREACHABLE:
                cost = costs[source] + length + (0.0 if target == _GOAL else router.costs[target])
                heap, size = _queued(heap, size, cost, target, source, len(points), memory.address_of(points))
        if target == _GOAL:
            return FOUND, _joined(router, arrivals, spare), steps, key_float(arrivals[target, _COST])
        settled[target], costs[target], source = True, key_float(arrivals[target, _COST]), target


@kernel
def _walk_between(router: Router, source: int, target: int, spare: Floats) -> tuple[int, Floats, int, float]:
    (here, sides), (there, others) = _end(router, 2 * source + 1), _end(router, 2 * target)
    return walk(router.surface, here, sides, there, others, NO_LIMIT, spare)


@kernel
def _between(router: Router, source: int, target: int, spare: Floats) -> tuple[int, Floats, int, float]:
    """Without a budget, and charged at every use, so that no result depends on what was asked before.

    A walk that is remembered comes without its points. Threads that race to remember one write the same numbers.
    """
    between = router.between
    fits = max(source, target) < len(between)
    if fits:
        length, counted = between[source, target, 0], int(between[source, target, 1])
        if length > 0 and counted > 0:
            return FOUND if length < math.inf else UNREACHABLE, spare[:_REMEMBERED], counted - 1, length
    status, points, steps, length = _walk_between(router, source, target, spare)
    if fits:
        between[source, target, 0], between[source, target, 1] = (
            math.inf if status == UNREACHABLE else length,
            steps + 1,
        )
    return status, points, steps, length


@kernel("f8[:, ::1](Router, i8[:, ::1], f8[:, ::1])")
def _joined(router: Router, arrivals: Ints, spare: Floats) -> Floats:
    """The points of the walks and the links that lead to the goal, none twice in a row."""
    chain, legs, total, target = memory.empty(len(arrivals), np.int64), 0, len(router.points), int(_GOAL)
    while legs == 0 or target != _START:
        arrival = arrivals[target]
        if arrival[_COUNT] == _REMEMBERED:
            piece = _walk_between(router, arrival[_SOURCE], target, spare)[1]
            arrival[_COUNT], arrival[_ADDRESS] = len(piece), memory.address_of(piece)
        chain[legs] = target
        legs, total, target = legs + 1, total + arrival[_COUNT], arrival[_SOURCE]
    points, used = memory.empty((total, 2), np.float64), 0
    for leg in range(legs - 1, -1, -1):
        target = chain[leg]
        used = _extend(
            points,
            used,
            memory.array_at(arrivals[target, _ADDRESS], (arrivals[target, _COUNT], 2), np.float64),
        )
        if target != _GOAL:
            used = _extend(
                points, used, router.points[router.point_firsts[target] : router.point_firsts[target + 1]]
            )
    return points[:used]  # type: ignore[no-any-return]


@kernel
def _extend(points: Floats, used: int, piece: Floats) -> int:
    for i in range(len(piece)):
        if used == 0 or points[used - 1, 0] != piece[i, 0] or points[used - 1, 1] != piece[i, 1]:
            points[used, 0], points[used, 1] = piece[i, 0], piece[i, 1]
            used += 1
    return used
