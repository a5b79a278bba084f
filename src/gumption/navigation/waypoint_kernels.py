"""The nearest waypoint from a k-d tree, and A* over links held as compressed rows."""

from __future__ import annotations

import math

from gumption.native.arrays import Floats, Ints
from gumption.native.heap import float_key, peek, pop, push
from gumption.native.kernel import kernel
from gumption.navigation.base import ALREADY_THERE, FOUND, OUT_OF_BUDGET, PARTIAL, UNREACHABLE

# The tree is a table of (waypoint, axis). A span's middle row splits it, unless the span is this short.
LEAF = 8
TREE_DEPTH = 64

HEAP_ENTRY = 3  # The estimate of the whole path, the estimate of what remains, and the waypoint.

# The columns of a search's marks. A stamp is the search's number while open, and that plus 1 once closed.
_STAMP, _PARENT = range(2)


@kernel
def _squared(a: Floats, i: int, b: Floats, j: int) -> float:
    total = 0.0
    for axis in range(a.shape[1]):
        step = a[i, axis] - b[j, axis]
        total += step * step
    return total


@kernel("void(f8[:, ::1], i8[:, ::1], f8[:, ::1], i8[::1], f8[::1], i8[::1])")
def nearest_waypoints(
    points: Floats, tree: Ints, places: Floats, spans: Ints, gaps: Floats, found: Ints
) -> None:
    """Write each place's nearest waypoint to `found`, or -1 if there is none or the place is not finite.

    `spans` (2 * TREE_DEPTH) and `gaps` (TREE_DEPTH) are scratch. Ties go to the lowest index.
    """
    for i in range(len(places)):
        best, least = -1, math.inf
        spans[0], spans[1], gaps[0], depth = 0, len(tree), 0.0, 1
        for axis in range(places.shape[1]):
            if not math.isfinite(places[i, axis]):
                depth = 0
        while depth > 0:
            depth -= 1
            if gaps[depth] > least:
                continue
            low, high = spans[2 * depth], spans[2 * depth + 1]
            while low < high:
                row = low if high - low <= LEAF else (low + high) // 2
                waypoint, axis = tree[row, 0], tree[row, 1]
                squared = _squared(points, waypoint, places, i)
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
        found[i] = best


@kernel
def _search(
    points: Floats,
    firsts: Ints,
    targets: Ints,
    link_costs: Floats,
    rate: float,
    marks: Ints,
    spent: Floats,
    heap: Ints,
    source: int,
    target: int,
    goals: Floats,
    query: int,
    budget: int,
) -> tuple[int, int, int]:
    """The status, the last waypoint and the steps. With PARTIAL that is the reachable one nearest the goal."""
    stamp = marks[-1, _STAMP] + 2
    marks[-1, _STAMP] = stamp
    marks[source, _STAMP], marks[source, _PARENT], spent[source] = stamp, -1, 0.0
    size, steps, best, least = push(heap, 0, (0, 0, source)), 0, source, math.inf
    while size > 0:
        here = peek(heap, HEAP_ENTRY, 2)
        size = pop(heap, size, HEAP_ENTRY)
        if here == target:
            return FOUND, here, steps
        if marks[here, _STAMP] != stamp:
            continue
        if steps >= budget:
            return OUT_OF_BUDGET, here, steps
        steps += 1
        marks[here, _STAMP] = stamp + 1
        squared = _squared(points, here, goals, query)
        if squared < least or (squared == least and here < best):
            best, least = here, squared
        for link in range(firsts[here], firsts[here + 1]):
            there, cost = targets[link], spent[here] + link_costs[link]
            if marks[there, _STAMP] < stamp or (marks[there, _STAMP] == stamp and cost < spent[there]):
                marks[there, _STAMP], marks[there, _PARENT], spent[there] = stamp, here, cost
                rest = rate * math.sqrt(_squared(points, there, points, target))
                size = push(heap, size, (float_key(cost + rest), float_key(rest), there))
    return PARTIAL, best, steps


@kernel
def _append(path: Floats, begin: int, end: int, points: Floats, index: int) -> int:
    """Add a point to path[begin:end] unless that already ends with it, and return the new end."""
    differs = end == begin
    for axis in range(points.shape[1]):
        path[end, axis] = points[index, axis]
        differs = differs or path[end - 1, axis] != points[index, axis]
    return end + 1 if differs else end


@kernel(
    "UniTuple(i8, 2)(f8[:, ::1], i8[::1], i8[::1], f8[::1], i8[::1], f8, i8[:, ::1], f8[::1], i8[::1],"
    " f8[:, ::1], f8[:, ::1], i8[::1], i8[::1], b1, i8, f8, i8[:, ::1], f8[::1], f8[:, ::1], i8)"
)
def route_batch(
    points: Floats,
    firsts: Ints,
    targets: Ints,
    link_costs: Floats,
    components: Ints,
    rate: float,
    marks: Ints,
    spent: Floats,
    heap: Ints,
    starts: Floats,
    goals: Floats,
    entries: Ints,
    exits: Ints,
    partial: bool,
    budget: int,
    allowance: float,
    results: Ints,
    costs: Floats,
    path: Floats,
    done: int,
) -> tuple[int, int]:
    """Go on from query `done`, and fill the rows of `results` with statuses, ends and steps.

    Return how many queries are now done, and 1 if it stopped only because `path` might be too short.
    """
    end, total = results[1, done - 1] if done > 0 else 0, 0
    for i in range(done):
        total += results[2, i]
    for i in range(done, len(starts)):
        if i > 0 and total >= allowance:
            return i, 0
        if end + len(points) + 2 > len(path):
            return i, 1
        status, last, steps, cost, begin = UNREACHABLE, -1, 0, 0.0, end
        source, target, same = entries[i], exits[i], True
        for axis in range(starts.shape[1]):
            same = same and starts[i, axis] - goals[i, axis] == 0  # False unless both are finite.
        if same:
            status, end = ALREADY_THERE, _append(path, begin, end, starts, i)
        elif source >= 0 and target >= 0 and (partial or components[source] == components[target]):
            status, last, steps = _search(
                points,
                firsts,
                targets,
                link_costs,
                rate,
                marks,
                spent,
                heap,
                source,
                target,
                goals,
                i,
                budget,
            )
            if status == PARTIAL and not partial:
                status = UNREACHABLE
        if status in (FOUND, PARTIAL):
            cost = math.sqrt(_squared(starts, i, points, source)) + spent[last]
            if status == FOUND:
                cost += math.sqrt(_squared(goals, i, points, last))
            following = -1
            while last >= 0:  # Turn the chain of parents round.
                parent = marks[last, _PARENT]
                marks[last, _PARENT] = following
                following, last = last, parent
            end = _append(path, begin, end, starts, i)
            while following >= 0:
                end = _append(path, begin, end, points, following)
                following = marks[following, _PARENT]
            if status == FOUND:
                end = _append(path, begin, end, goals, i)
        results[0, i], results[1, i], results[2, i], costs[i] = status, end, steps, cost
        total += steps
    return len(starts), 0
