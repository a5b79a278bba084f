"""The cheapest route over a map of any kind and its links. Each start and goal is an array of one point."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.heap import float_key, key_float, peek, pop, push
from gumption.native.kernel import kernel
from gumption.navigation.link_graph import END, ENTRY, EXIT, LinkGraph
from gumption.navigation.map_kernels import ROUTE_RESULTS, MapQueries, link_graph, place_in
from gumption.navigation.points import append_point, copy_points, distance
from gumption.navigation.statuses import FOUND, NO_LIMIT, OUT_OF_BUDGET, PARTIAL, UNREACHABLE

_START = _GOAL = -1  # In place of the way that a walk comes from, or leads to.
# In the heap: the estimated total, the walk's target and source, the number and address of its points, and the cost.
_ENTRY = 6
_TOTAL, _TARGET, _SOURCE, _COUNT, _ADDRESS, _COST = range(_ENTRY)
_ESTIMATED, _REMEMBERED = -1, 0  # In place of a number of points.

_ENDS = "f8[:, ::1], f8[:, ::1]"
_RESULTS = "(i8, f8[:, ::1], i8, f8, i8[::1])"


@kernel(f"{_RESULTS}(MapQueries, {_ENDS}, f8, b1, b1, i8)")
def route_by_links(
    queries: MapQueries, start: Floats, goal: Floats, radius: float, smooth: bool, partial: bool, budget: int
) -> tuple[int, Floats, int, float, Ints]:
    """As `MapQueries.route`, and then the id of the link that ends at each point. That may be empty for none."""
    sources, targets = queries.regions(start, 0, radius), queries.regions(goal, 0, radius)
    is_reachable, same = have_common_label(sources, targets), True
    for axis in range(queries.dimensions):
        same &= start[0, axis] == goal[0, axis]
    if len(sources) and not same and (queries.revision.links or not is_reachable):
        graph = link_graph(queries, radius, False)
        ways = graph.link_count
        reached = regions_reached(graph, sources, ways)
        is_reachable |= is_any_reached(graph, reached, targets)
        if not is_reachable and radius > queries.squeezes_above and (len(targets) or partial):
            graph = link_graph(queries, radius, True)
            ways = len(graph.costs)
            reached = regions_reached(graph, sources, ways)
            is_reachable = is_any_reached(graph, reached, targets)
        if (is_reachable or partial) and _can_leave(graph, sources, ways):
            end = (
                goal
                if is_reachable
                else queries.nearest_among(goal, 0, radius, _labels(graph, reached, sources))
            )
            status, points, steps, cost, ids = _cheapest(queries, graph, ways, start, end, smooth, budget)
            if status != UNREACHABLE or not partial:  # One-way roads may not lead all over their region.
                return PARTIAL if status == FOUND and not is_reachable else status, points, steps, cost, ids
    status, points, steps, cost = queries.route(start, goal, 0, radius, smooth, partial, budget, 0)
    return status, points, steps, cost, sources[:0]


@kernel
def have_common_label(labels: Ints, others: Ints) -> bool:
    found = False
    for label in labels:
        for other in others:
            found |= label == other
    return found


@kernel
def _leaving(graph: LinkGraph, region: int) -> Ints:
    if region < 0:
        return graph.leaving[:0]
    return graph.leaving[graph.leaving_firsts[region] : graph.leaving_firsts[region + 1]]


@kernel
def _arrivals(graph: LinkGraph, way: int) -> Ints:
    return graph.arrivals[graph.arrival_firsts[way] : graph.arrival_firsts[way + 1]]


@kernel
def _can_leave(graph: LinkGraph, labels: Ints, ways: int) -> bool:
    for label in labels:
        for way in _leaving(graph, place_in(graph.labels, label)):
            if way < ways:
                return True
    return False


@kernel("b1[::1](LinkGraph, i8[::1], i8)")
def regions_reached(graph: LinkGraph, labels: Ints, ways: int) -> Bools:
    """For each region: whether the first so many ways lead to it from those with these labels."""
    reached: Bools = memory.zeros(len(graph.labels), np.bool_)
    stack, size = memory.empty(len(reached) + len(labels), np.int64), 0
    for label in labels:
        stack[size] = place_in(graph.labels, label)
        if stack[size] >= 0:
            reached[stack[size]], size = True, size + 1
    while size:
        size -= 1
        for way in _leaving(graph, stack[size]):
            for region in _arrivals(graph, way):
                if way < ways and not reached[region]:
                    reached[region], stack[size], size = True, region, size + 1
    return reached


@kernel
def is_any_reached(graph: LinkGraph, reached: Bools, labels: Ints) -> bool:
    found = False
    for label in labels:
        region = place_in(graph.labels, label)
        found |= region >= 0 and reached[region]
    return found


@kernel
def _labels(graph: LinkGraph, reached: Bools, sources: Ints) -> Ints:
    """Those of the regions that are reached and of the `sources`, in ascending order."""
    labels: Ints = memory.empty(len(reached) + len(sources), np.int64)
    count = 0
    for region in range(len(reached)):
        labels[count] = graph.labels[region]
        count += reached[region]
    for label in sources:
        at = count
        while at and labels[at - 1] > label:
            labels[at], at = labels[at - 1], at - 1
        labels[at], count = label, count + 1
    return labels[:count]


@kernel(inline=True)
def _point(graph: LinkGraph, way: int, which: int) -> Floats:
    return graph.points[way][which : which + 1]  # type: ignore[no-any-return]


@kernel("(i8[::1], i8)(i8[::1], i8, f8, f8, i8, i8, i8, i8)")
def _queued(
    heap: Ints, size: int, cost: float, rest: float, target: int, source: int, count: int, address: int
) -> tuple[Ints, int]:
    """The heap, which may have grown, and its size."""
    if (size + 2) * _ENTRY > len(heap):
        full, heap = heap, memory.empty(2 * len(heap), np.int64)
        memory.copy_into(heap, full)
    return heap, push(heap, size, (float_key(cost + rest), target, source, count, address, float_key(cost)))


@kernel(f"{_RESULTS}(MapQueries, LinkGraph, i8, {_ENDS}, b1, i8)")
def _cheapest(
    queries: MapQueries, graph: LinkGraph, ways: int, start: Floats, goal: Floats, smooth: bool, budget: int
) -> tuple[int, Floats, int, float, Ints]:
    """A* over the first so many ways. A walk counts as a straight line until it comes up in the queue.

    So only walks that could matter are searched for. Ties go to the goal, then to the lowest way.
    """
    radius, no_ids = graph.radius, graph.ids[:0]
    sources, targets = queries.regions(start, 0, radius), queries.regions(goal, 0, radius)
    # An unsmoothed walk on a grid runs between centres, which may be nearer together than its ends are.
    slack, least = 0.0 if smooth else 1.5 * queries.cell_size, graph.least
    rate = 0.0 if slack else graph.rate
    # For each way, and last for the start or the goal: the cost at its exit, and the entry that settled it.
    costs, settling = memory.zeros(ways + 1, np.float64), memory.empty((ways + 1, _ENTRY), np.int64)
    settled, heap = memory.zeros(ways + 1, np.bool_), memory.empty(64 * _ENTRY, np.int64)
    queued_in, turn, size, steps, source = memory.zeros(ways, np.int64), 0, 0, 0, int(_START)
    while True:
        turn += 1
        here, meets_goal = start if source == _START else _point(graph, source, EXIT), False
        for side in sources if source == _START else _arrivals(graph, source):
            for label in targets:
                meets_goal |= label == (side if source == _START else graph.labels[side])
            for way in _leaving(graph, place_in(graph.labels, side) if source == _START else side):
                if way < ways and not settled[way] and queued_in[way] != turn:
                    queued_in[way] = turn
                    walk = least * max(distance(here, 0, graph.points[way], ENTRY) - slack, 0.0)
                    rest = rate * distance(graph.points[way], EXIT, goal, 0)
                    cost = costs[source] + walk + graph.costs[way]
                    heap, size = _queued(heap, size, cost, rest, way, source, _ESTIMATED, 0)
        if meets_goal:
            cost = costs[source] + least * max(distance(here, 0, goal, 0) - slack, 0.0)
            heap, size = _queued(heap, size, cost, 0.0, _GOAL, source, _ESTIMATED, 0)
        while True:
            if size == 0:
                return UNREACHABLE, start[:0], steps, 0.0, no_ids
            target, source = peek(heap, _ENTRY, _TARGET), peek(heap, _ENTRY, _SOURCE)
            count = peek(heap, _ENTRY, _COUNT)
            if not settled[target]:
                memory.copy_into(settling[target], heap[_ENTRY : 2 * _ENTRY])
            size = pop(heap, size, _ENTRY)
            if settled[target]:
                continue
            if count != _ESTIMATED:
                break
            if source == _START or target == _GOAL:
                here = start if source == _START else _point(graph, source, EXIT)
                there = goal if target == _GOAL else _point(graph, target, ENTRY)
                status, points, taken, walk = _walk(queries, here, there, radius, smooth, budget - steps)
            else:
                status, points, taken, walk = _between(queries, graph, source, target, smooth)
            steps += taken
            if status == OUT_OF_BUDGET or steps > budget:
                return OUT_OF_BUDGET, start[:0], budget, 0.0, no_ids
            if status != UNREACHABLE:
                cost = costs[source] + walk + (0.0 if target == _GOAL else graph.costs[target])
                rest = 0.0 if target == _GOAL else rate * distance(graph.points[target], EXIT, goal, 0)
                heap, size = _queued(
                    heap, size, cost, rest, target, source, len(points), memory.address_of(points)
                )
        if target == _GOAL:
            points, ids = _joined(queries, graph, settling, smooth)
            return FOUND, points, steps, key_float(settling[target, _COST]), ids
        settled[target], costs[target], source = True, key_float(settling[target, _COST]), target


@kernel(f"{ROUTE_RESULTS}(MapQueries, {_ENDS}, f8, b1, i8)")
def _walk(
    queries: MapQueries, start: Floats, goal: Floats, radius: float, smooth: bool, budget: int
) -> tuple[int, Floats, int, float]:
    """It keeps only the points of all that the search took, which may be as large as the map."""
    marked = memory.mark()
    status, found, steps, cost = queries.route(start, goal, 0, radius, smooth, False, budget, 0)
    if found.size > len(queries.spare):
        return status, found, steps, cost
    kept = memory.array_at(memory.address_of(queries.spare), (len(found), start.shape[1]), np.float64)
    copy_points(kept, 0, found)
    memory.release(marked)
    points = memory.empty(kept.shape, np.float64)
    copy_points(points, 0, kept)
    return status, points, steps, cost


@kernel
def _between(
    queries: MapQueries, graph: LinkGraph, source: int, target: int, smooth: bool
) -> tuple[int, Floats, int, float]:
    """Without a budget, and charged at every use, so that no result depends on what was asked before.

    A walk that is remembered comes without its points.
    """
    between, part, here = graph.between, 2 * smooth, _point(graph, source, EXIT)
    fits = max(source, target) < len(between)
    if fits and between[source, target, part + 1] > 0:
        cost, steps = between[source, target, part], int(between[source, target, part + 1]) - 1
        return FOUND if cost < math.inf else UNREACHABLE, here[:_REMEMBERED], steps, cost
    status, points, steps, cost = _walk(
        queries, here, _point(graph, target, ENTRY), graph.radius, smooth, NO_LIMIT
    )
    if fits:
        between[source, target, part] = math.inf if status == UNREACHABLE else cost
        between[source, target, part + 1] = steps + 1
    return status, points, steps, cost


@kernel("(f8[:, ::1], i8[::1])(MapQueries, LinkGraph, i8[:, ::1], b1)")
def _joined(queries: MapQueries, graph: LinkGraph, settling: Ints, smooth: bool) -> tuple[Floats, Ints]:
    """The points of the walks and the ways that lead to the goal, none twice in a row, and their links."""
    chain, legs, total, target = memory.empty(len(settling), np.int64), 0, 0, int(_GOAL)
    while legs == 0 or target != _START:
        entry = settling[target]
        if entry[_COUNT] == _REMEMBERED:
            here, there = _point(graph, entry[_SOURCE], EXIT), _point(graph, target, ENTRY)
            piece = _walk(queries, here, there, graph.radius, smooth, NO_LIMIT)[1]
            entry[_COUNT], entry[_ADDRESS] = len(piece), memory.address_of(piece)
        chain[legs] = target
        legs, total, target = legs + 1, total + entry[_COUNT] + 4, entry[_SOURCE]
    axes, used = queries.dimensions, 0
    points, ids = memory.empty((total, axes), np.float64), memory.zeros(total, np.int64)
    for leg in range(legs - 1, -1, -1):
        way = chain[leg]
        used = _extend(
            points, used, memory.array_at(settling[way, _ADDRESS], (settling[way, _COUNT], axes), np.float64)
        )
        if way != _GOAL:
            used = _extend(points, used, graph.points[way][: END + 1])
            ids[used - 1] = graph.ids[way]
            used = _extend(points, used, _point(graph, way, EXIT))
    return points[:used], ids[:used]


@kernel
def _extend(points: Floats, used: int, piece: Floats) -> int:
    for i in range(len(piece)):
        used = append_point(points, used, piece, i)
    return used
