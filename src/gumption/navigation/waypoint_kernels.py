"""The nearest waypoint from a k-d tree, and A* over links held as compressed rows."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, IntMatrix, Ints, IntVector, Matrix, Vector
from gumption.native.heap import float_key, peek, pop, push
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.map_kernels import ROUTE_PARAMETERS, ROUTE_RESULTS, WALLS_NEAR, is_among
from gumption.navigation.points import append_point, distance, squared_distance
from gumption.navigation.statuses import ALREADY_THERE, FOUND, OUT_OF_BUDGET, PARTIAL, UNREACHABLE
from gumption.navigation.terrain import FLOOR

# The tree is a table of (waypoint, axis). A span's middle row splits it, unless the span is this short.
LEAF = 8
TREE_DEPTH = 64

HEAP_ENTRY = 3  # The estimate of the whole path, the estimate of what remains, and the waypoint.

_UNSEEN, _OPEN, _CLOSED = range(3)


class LinkedPoints(Struct):
    """The links from waypoint w are those from `firsts[w]` up to `firsts[w + 1]`. `rate` is their least cost a unit."""

    points: Matrix
    firsts: IntVector
    targets: IntVector
    link_costs: Vector
    components: IntVector
    rate: float
    tree: IntMatrix


@kernel("i8(LinkedPoints, f8[:, ::1], i8)")
def nearest_waypoint(graph: LinkedPoints, places: Floats, i: int) -> int:
    """That of place i, or -1 if there is none or the place is not finite. Ties go to the lowest index."""
    points, tree = graph.points, graph.tree
    spans, gaps = memory.empty(2 * TREE_DEPTH, np.int64), memory.empty(TREE_DEPTH, np.float64)
    best, least = -1, math.inf
    spans[0], spans[1], gaps[0], depth = 0, len(tree), 0.0, int(_is_finite(places, i))
    while depth > 0:
        depth -= 1
        if gaps[depth] > least:
            continue
        low, high = spans[2 * depth], spans[2 * depth + 1]
        while low < high:
            row = low if high - low <= LEAF else (low + high) // 2
            waypoint, axis = tree[row, 0], tree[row, 1]
            squared = squared_distance(points, waypoint, places, i)
            if best < 0 or squared < least or (squared == least and waypoint < best):
                best, least = waypoint, squared
            if row == low:
                low += 1
                continue
            gap = places[i, axis] - points[waypoint, axis]
            if gap < 0:
                spans[2 * depth], spans[2 * depth + 1], high = row + 1, high, row
            else:
                spans[2 * depth], spans[2 * depth + 1], low = low, row, row + 1
            gaps[depth] = gap * gap
            depth += 1
    return best


@kernel
def _search(
    graph: LinkedPoints,
    parents: Ints,
    spent: Floats,
    source: int,
    target: int,
    goals: Floats,
    query: int,
    budget: int,
) -> tuple[int, int, int]:
    """The status, the last waypoint and the steps. With PARTIAL that is the reachable one nearest the goal."""
    points, firsts, targets, link_costs, rate = (
        graph.points,
        graph.firsts,
        graph.targets,
        graph.link_costs,
        graph.rate,
    )
    marks, heap = memory.zeros(len(points), np.uint8), memory.empty((len(targets) + 2) * HEAP_ENTRY, np.int64)
    marks[source], parents[source], spent[source] = _OPEN, -1, 0.0
    size, steps, best, least = push(heap, 0, (0, 0, source)), 0, source, math.inf
    while size > 0:
        here = peek(heap, HEAP_ENTRY, 2)
        size = pop(heap, size, HEAP_ENTRY)
        if here == target:
            return FOUND, here, steps
        if marks[here] != _OPEN:
            continue
        if steps >= budget:
            return OUT_OF_BUDGET, here, steps
        steps += 1
        marks[here] = _CLOSED
        squared = squared_distance(points, here, goals, query)
        if squared < least or (squared == least and here < best):
            best, least = here, squared
        for link in range(firsts[here], firsts[here + 1]):
            there, cost = targets[link], spent[here] + link_costs[link]
            if marks[there] == _UNSEEN or (marks[there] == _OPEN and cost < spent[there]):
                marks[there], parents[there], spent[there] = _OPEN, here, cost
                rest = rate * distance(points, there, points, target)
                size = push(heap, size, (float_key(cost + rest), float_key(rest), there))
    return PARTIAL, best, steps


@kernel(f"{ROUTE_RESULTS}(LinkedPoints, {ROUTE_PARAMETERS})")
def route(
    graph: LinkedPoints,
    starts: Floats,
    goals: Floats,
    i: int,
    radius: float,
    smooth: bool,
    partial: bool,
    budget: int,
    worker: int,
) -> tuple[int, Floats, int, float]:
    points, same = graph.points, True
    path = memory.empty((len(points) + 2, points.shape[1]), np.float64)
    for axis in range(starts.shape[1]):
        same = same and starts[i, axis] - goals[i, axis] == 0  # False unless both are finite.
    if same:
        return ALREADY_THERE, path[: append_point(path, 0, starts, i)], 0, 0.0
    source, target = nearest_waypoint(graph, starts, i), nearest_waypoint(graph, goals, i)
    if source < 0 or target < 0 or not (partial or graph.components[source] == graph.components[target]):
        return UNREACHABLE, path[:0], 0, 0.0
    parents, spent = memory.empty(len(points), np.int64), memory.empty(len(points), np.float64)
    status, last, steps = _search(graph, parents, spent, source, target, goals, i, budget)
    if status == OUT_OF_BUDGET:
        return status, path[:0], steps, 0.0
    if status == PARTIAL and not partial:
        return UNREACHABLE, path[:0], steps, 0.0
    cost = distance(starts, i, points, source) + spent[last]
    if status == FOUND:
        cost += distance(goals, i, points, last)
    following = -1
    while last >= 0:  # Turn the chain of parents round.
        parent = parents[last]
        parents[last] = following
        following, last = last, parent
    end = append_point(path, 0, starts, i)
    while following >= 0:
        end = append_point(path, end, points, following)
        following = parents[following]
    if status == FOUND:
        end = append_point(path, end, goals, i)
    return status, path[:end], steps, cost


@kernel("void(f8, i8)")
def prepare_routes(radius: float, workers: int) -> None:
    """A graph is ready as soon as it is made."""


@kernel("void(f8[:, ::1], f8[:, ::1], f8, f8[::1])")
def cast(starts: Floats, ends: Floats, radius: float, shares: Floats) -> None:
    for i in range(len(shares)):
        shares[i] = math.inf


@kernel
def _is_finite(points: Floats, i: int) -> bool:
    finite = True
    for axis in range(points.shape[1]):
        finite &= math.isfinite(points[i, axis])
    return finite


@kernel("void(f8[:, ::1], f8, b1[::1])")
def walkable(points: Floats, radius: float, fits: Bools) -> None:
    for i in range(len(points)):
        fits[i] = _is_finite(points, i)


@kernel("void(f8[:, ::1], f8, f8[:, ::1])")
def nearest(points: Floats, radius: float, moved: Floats) -> None:
    for i in range(len(points)):
        finite = _is_finite(points, i)
        for axis in range(points.shape[1]):
            moved[i, axis] = points[i, axis] if finite else math.nan


@kernel("void(f8[:, ::1], f8[:, ::1], f8[::1])")
def sight(starts: Floats, ends: Floats, shares: Floats) -> None:
    cast(starts, ends, 0.0, shares)


@kernel("void(f8[:, ::1], i8[::1])")
def terrain(points: Floats, numbers: Ints) -> None:
    for i in range(len(points)):
        numbers[i] = FLOOR


@kernel(WALLS_NEAR)
def walls_near(x: float, y: float, height: float, reach: float, lines: Floats) -> int:
    return 0


@kernel("i8[::1](LinkedPoints, f8[:, ::1], i8, f8)")
def regions(graph: LinkedPoints, points: Floats, i: int, radius: float) -> Ints:
    waypoint = nearest_waypoint(graph, points, i)
    return graph.components[max(waypoint, 0) : waypoint + 1]


@kernel("f8[:, ::1](LinkedPoints, f8[:, ::1], i8, f8, i8[::1])")
def nearest_among(graph: LinkedPoints, points: Floats, i: int, radius: float, labels: Ints) -> Floats:
    best, least = 0, math.inf
    for waypoint in range(len(graph.points)):
        squared = squared_distance(graph.points, waypoint, points, i)
        if squared < least and is_among(graph.components[waypoint], labels):
            best, least = waypoint, squared
    return graph.points[best : best + 1]
