"""A batch of searches on a map of any kind, which is shared between threads if it is large."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count
from gumption.navigation.link_search import route_by_links
from gumption.navigation.map_kernels import MapQueries
from gumption.navigation.points import copy_points, path_length
from gumption.navigation.queries import checked_count
from gumption.navigation.statuses import PARTIAL, UNREACHABLE

_NANOSECONDS_A_SEARCH, _NANOSECONDS_WITHOUT_STEPS = 2000.0, 100.0
_POINTS_A_SHARED_PATH = 64  # On average. The calling thread finds the paths that do not fit.
_STATUS, _END, _STEPS, _BEGIN = range(4)
_BATCH = "MapQueries, f8[:, ::1], f8[:, ::1], f8, b1, b1, i8"


@kernel(f"(i8[::1], i8[::1], f8[:, ::1], i8[::1], f8[::1])({_BATCH}, f8)")
def routes(
    queries: MapQueries,
    starts: Floats,
    goals: Floats,
    radius: float,
    smooth: bool,
    partial: bool,
    budget: int,
    allowance: float,
) -> tuple[Ints, Ints, Floats, Ints, Floats]:
    """Search in order, and stop between queries once `allowance` steps are spent. One is always done.

    The results are the statuses, ends, points, steps and costs of those that were done, and path i is
    `points[ends[i - 1]:ends[i]]`. A smoothed path begins exactly at its start and, if it is found, ends exactly at
    its goal.
    """
    statuses, ends, points, steps, costs, _ = linked_routes(
        queries, starts, goals, radius, smooth, partial, budget, allowance
    )
    return statuses, ends, points, steps, costs


@kernel(f"(i8[::1], i8[::1], f8[:, ::1], i8[::1], f8[::1], i8[::1])({_BATCH}, f8)")
def linked_routes(
    queries: MapQueries,
    starts: Floats,
    goals: Floats,
    radius: float,
    smooth: bool,
    partial: bool,
    budget: int,
    allowance: float,
) -> tuple[Ints, Ints, Floats, Ints, Floats, Ints]:
    """`routes`, and then for each point the id of the link that ends there, or 0. That is empty without links."""
    count, axes = checked_count(queries, starts, goals), queries.dimensions
    results, costs = memory.empty((4, count), np.int64), memory.empty(count, np.float64)
    for i in range(count):
        results[_BEGIN, i] = -1
    # Where a batch with an allowance stops is known only once the searches before that are done.
    is_linked = queries.revision.links > 0
    threads = queries.threads if allowance == math.inf and not is_linked else 1
    workers = slice_count(threads, count, _NANOSECONDS_A_SEARCH if budget else _NANOSECONDS_WITHOUT_STEPS)
    shared = memory.empty((count * _POINTS_A_SHARED_PATH if workers > 1 else 0, axes), np.float64)
    if workers > 1:
        queries.prepare_routes(radius, workers)
        share(
            _search_slices, workers, workers, workers, queries, starts, goals, radius, smooth, partial, budget,
            results, costs, shared,
        )  # fmt: skip
    points, used, spent, done = memory.empty((8 * count, axes), np.float64), 0, 0, 0
    links = memory.empty(8 * count * is_linked, np.int64)
    while done < count and (done == 0 or spent < allowance):
        marked, ids = memory.mark(), links[:0]
        if results[_BEGIN, done] >= 0:
            path = shared[results[_BEGIN, done] : results[_END, done]]
        elif is_linked or radius > queries.squeezes_above:
            results[_STATUS, done], path, results[_STEPS, done], costs[done], ids = route_by_links(
                queries, starts[done : done + 1], goals[done : done + 1], radius, smooth, partial, budget
            )
        else:
            results[_STATUS, done], path, results[_STEPS, done], costs[done] = queries.route(
                starts, goals, done, radius, smooth, partial, budget, 0
            )
        if used + len(path) > len(points):
            earlier, points = points[:used], memory.empty((2 * (used + len(path)), axes), np.float64)
            before, links = links[:used], memory.empty(len(points) * is_linked, np.int64)
            copy_points(points, 0, earlier)
            memory.copy_into(links, before)
            marked = memory.mark()
        copy_points(points, used, path)
        for k in range(len(path) * is_linked):
            links[used + k] = ids[k] if len(ids) else 0
        memory.release(marked)
        results[_END, done] = used = used + len(path)
        spent += results[_STEPS, done]
        done += 1
    statuses, ends, steps = results[_STATUS][:done], results[_END][:done], results[_STEPS][:done]
    return statuses, ends, points[:used], steps, costs[:done], links[:used]


@kernel(f"void(i8, i8, i8, {_BATCH}, i8[:, ::1], f8[::1], f8[:, ::1])")
def _search_slices(
    first: int, last: int, workers: int, queries: MapQueries, starts: Floats, goals: Floats, radius: float,
    smooth: bool, partial: bool, budget: int, results: Ints, costs: Floats, points: Floats,
) -> None:  # fmt: skip
    """Each worker has a slice of the queries, and stops when its part of `points` is full."""
    for worker in range(first, last):
        start, stop = len(starts) * worker // workers, len(starts) * (worker + 1) // workers
        used = start * _POINTS_A_SHARED_PATH
        for i in range(start, stop):
            marked = memory.mark()
            results[_STATUS, i], path, results[_STEPS, i], costs[i] = queries.route(
                starts, goals, i, radius, smooth, partial, budget, worker
            )
            if used + len(path) > stop * _POINTS_A_SHARED_PATH:
                break
            copy_points(points, used, path)
            memory.release(marked)
            # Only the calling thread can have Python look for squeezes.
            if radius <= queries.squeezes_above or results[_STATUS, i] not in (PARTIAL, UNREACHABLE):
                results[_BEGIN, i], results[_END, i] = used, used + len(path)
                used += len(path)


@kernel("(i8, f8[:, ::1], f8, f8, i8, i8[::1])(MapQueries, f8, f8, f8, f8, f8, f8, b1, f8, b1, b1, i8)")
def one_route(
    queries: MapQueries, x: float, y: float, z: float, goal_x: float, goal_y: float, goal_z: float, swaps: bool,
    radius: float, smooth: bool, partial: bool, budget: int,
) -> tuple[int, Floats, float, float, int, Ints]:  # fmt: skip
    """The status, points, length, cost, steps and links of one path. It `swaps` y and z on the way in and out."""
    ends = memory.empty((2, queries.dimensions), np.float64)
    ends[0, -1], ends[1, -1] = (y, goal_y) if swaps else (z, goal_z)
    ends[0, 1], ends[1, 1] = (z, goal_z) if swaps else (y, goal_y)
    ends[0, 0], ends[1, 0] = x, goal_x
    statuses, _, points, steps, costs, links = linked_routes(
        queries, ends[:1], ends[1:], radius, smooth, partial, budget, math.inf
    )
    length = path_length(points)
    for k in range(len(points) if swaps else 0):
        points[k, 1], points[k, 2] = points[k, 2], points[k, 1]
    return statuses[0], points, length, costs[0], steps[0], links
