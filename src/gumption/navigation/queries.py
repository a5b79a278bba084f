"""Batches of queries on a map of any kind, which are shared between threads if they are large.

Points are arrays of shape (n, dimensions). Any float may be in them, and a point that is outside or not finite is
simply not walkable.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.native.threads import share, slice_count

# One search takes (starts, goals, which of them, radius, smooth, partial, budget, worker), and gives its status,
# points, steps and cost. Searches that run at the same time have different workers, counted from 0.
ROUTE_PARAMETERS = "f8[:, ::1], f8[:, ::1], i8, f8, b1, b1, i8, i8"
ROUTE_RESULTS = "(i8, f8[:, ::1], i8, f8)"

# A tree of routes takes (starts, one goal, radius, budget). It gives its nodes' points, the node that each leads
# to, their costs to the goal, and the steps. The first nodes are the starts.
TREE_PARAMETERS = "f8[:, ::1], f8[:, ::1], f8, i8"
TREE_RESULTS = "(f8[:, ::1], i8[::1], f8[::1], i8)"
ROOT, NO_ROUTE = -1, -2  # What the goal leads to, and a start that is left to its own search.

_NANOSECONDS_A_RAY, _A_POINT, _A_SEARCH, _WITHOUT_STEPS = 40.0, 8.0, 2000.0, 100.0
_POINTS_A_SHARED_PATH = 64  # On average. The calling thread finds the paths that do not fit.
_STATUS, _END, _STEPS, _BEGIN = range(4)


class Revision(Struct):
    number: int  # Rises with each edit of the map.


class MapQueries(Struct):
    """The kernels of one kind of map. The first three fill their last argument.

    Each calls Python only to build what a new radius needs, which the first three do for an empty batch too.
    `prepare_routes(radius, workers)` builds it for `route`.

    A map that `shares_searches` has two more, for `shared_routes.py`. `route_tree` serves any starts that it can,
    and only by routes that cost the same both ways. `is_direct` marks lines that are surely cheapest routes.
    """

    dimensions: int
    threads: int
    revision: Revision
    cast: Annotated[Callable[..., None], "void(f8[:, ::1], f8[:, ::1], f8, f8[::1])"]
    walkable: Annotated[Callable[..., None], "void(f8[:, ::1], f8, b1[::1])"]
    nearest: Annotated[Callable[..., None], "void(f8[:, ::1], f8, f8[:, ::1])"]
    route: Annotated[Callable[..., tuple[int, Floats, int, float]], f"{ROUTE_RESULTS}({ROUTE_PARAMETERS})"]
    prepare_routes: Annotated[Callable[[float, int], None], "void(f8, i8)"]
    shares_searches: bool
    route_tree: Annotated[
        Callable[..., tuple[Floats, Ints, Floats, int]], f"{TREE_RESULTS}({TREE_PARAMETERS})"
    ]
    is_direct: Annotated[Callable[..., None], "void(f8[:, ::1], f8[:, ::1], f8, b1[::1])"]


def weakly(method: Callable[..., Any]) -> Callable[..., Any]:
    """For a function field. A cycle would keep a dropped map's large arrays until the next full collection."""
    reference: Any = weakref.WeakMethod(method)
    return lambda *arguments: reference()(*arguments)


@kernel(inline=True)
def _checked_count(queries: MapQueries, starts: Floats, ends: Floats) -> int:
    if starts.shape != ends.shape or starts.shape[1] != queries.dimensions:
        raise ValueError("a map takes equally many starts and ends, each with a number for each of its axes")
    return len(starts)


@kernel("f8[::1](MapQueries, f8[:, ::1], f8[:, ::1], f8)")
def cast(queries: MapQueries, starts: Floats, ends: Floats, radius: float) -> Floats:
    """The share of each segment, from 0 to 1, at which a wall stops it, or infinity if none does."""
    count = _checked_count(queries, starts, ends)
    shares: Floats = memory.empty(count, np.float64)
    slices = slice_count(queries.threads, count, _NANOSECONDS_A_RAY)
    if slices > 1:
        _cast_slice(0, 0, queries, starts, ends, radius, shares)
    share(_cast_slice, slices, count, queries, starts, ends, radius, shares)
    return shares


@kernel("void(i8, i8, MapQueries, f8[:, ::1], f8[:, ::1], f8, f8[::1])")
def _cast_slice(
    start: int, stop: int, queries: MapQueries, starts: Floats, ends: Floats, radius: float, shares: Floats
) -> None:
    queries.cast(starts[start:stop], ends[start:stop], radius, shares[start:stop])


@kernel("b1[::1](MapQueries, f8[:, ::1], f8)")
def walkable(queries: MapQueries, points: Floats, radius: float) -> Bools:
    count = _checked_count(queries, points, points)
    fits: Bools = memory.empty(count, np.bool_)
    slices = slice_count(queries.threads, count, _A_POINT)
    if slices > 1:
        _walkable_slice(0, 0, queries, points, radius, fits)
    share(_walkable_slice, slices, count, queries, points, radius, fits)
    return fits


@kernel("void(i8, i8, MapQueries, f8[:, ::1], f8, b1[::1])")
def _walkable_slice(
    start: int, stop: int, queries: MapQueries, points: Floats, radius: float, fits: Bools
) -> None:
    queries.walkable(points[start:stop], radius, fits[start:stop])


@kernel("f8[:, ::1](MapQueries, f8[:, ::1], f8)")
def nearest(queries: MapQueries, points: Floats, radius: float) -> Floats:
    """A point that is walkable stays as it is. NaN stands for none."""
    count = _checked_count(queries, points, points)
    moved: Floats = memory.empty(points.shape, np.float64)
    slices = slice_count(queries.threads, count, _A_POINT)
    if slices > 1:
        _nearest_slice(0, 0, queries, points, radius, moved)
    share(_nearest_slice, slices, count, queries, points, radius, moved)
    return moved


@kernel("void(i8, i8, MapQueries, f8[:, ::1], f8, f8[:, ::1])")
def _nearest_slice(
    start: int, stop: int, queries: MapQueries, points: Floats, radius: float, moved: Floats
) -> None:
    queries.nearest(points[start:stop], radius, moved[start:stop])


@kernel("void(MapQueries, f8)")
def prepare_radius(queries: MapQueries, radius: float) -> None:
    """Build what a shared kernel needs to `cast` with this radius, and for `walkable` and `nearest` with none."""
    nowhere = memory.empty((0, queries.dimensions), np.float64)
    queries.cast(nowhere, nowhere, radius, memory.empty(0, np.float64))
    queries.nearest(nowhere, 0.0, nowhere)


@kernel(inline=True)
def copy_points(destination: Floats, first: int, source: Floats) -> None:
    cells = memory.array_at(memory.address_of(destination[first:]), source.size, np.float64)
    memory.copy_into(cells, memory.array_at(memory.address_of(source), source.size, np.float64))


@kernel(
    "(i8[::1], i8[::1], f8[:, ::1], i8[::1], f8[::1])(MapQueries, f8[:, ::1], f8[:, ::1], f8, b1, b1, i8, f8)"
)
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

    The results are those of `base.Routes`. A smoothed path begins exactly at its start and, if it is found, ends
    exactly at its goal.
    """
    count, axes = _checked_count(queries, starts, goals), queries.dimensions
    results, costs = memory.empty((4, count), np.int64), memory.empty(count, np.float64)
    for i in range(count):
        results[_BEGIN, i] = -1
    # Where a batch with an allowance stops is known only once the searches before that are done.
    threads = queries.threads if allowance == math.inf else 1
    workers = slice_count(threads, count, _A_SEARCH if budget else _WITHOUT_STEPS)
    shared = memory.empty((count * _POINTS_A_SHARED_PATH if workers > 1 else 0, axes), np.float64)
    if workers > 1:
        queries.prepare_routes(radius, workers)
        share(
            _search_slices, workers, workers, workers, queries, starts, goals, radius, smooth, partial, budget,
            results, costs, shared,
        )  # fmt: skip
    points, used, spent, done = memory.empty((8 * count, axes), np.float64), 0, 0, 0
    while done < count and (done == 0 or spent < allowance):
        marked = memory.mark()
        if results[_BEGIN, done] >= 0:
            path = shared[results[_BEGIN, done] : results[_END, done]]
        else:
            results[_STATUS, done], path, results[_STEPS, done], costs[done] = queries.route(
                starts, goals, done, radius, smooth, partial, budget, 0
            )
        if used + len(path) > len(points):
            earlier, points = points[:used], memory.empty((2 * (used + len(path)), axes), np.float64)
            copy_points(points, 0, earlier)
            marked = memory.mark()
        copy_points(points, used, path)
        memory.release(marked)
        results[_END, done] = used = used + len(path)
        spent += results[_STEPS, done]
        done += 1
    return results[_STATUS][:done], results[_END][:done], points[:used], results[_STEPS][:done], costs[:done]


@kernel(
    "void(i8, i8, i8, MapQueries, f8[:, ::1], f8[:, ::1], f8, b1, b1, i8, i8[:, ::1], f8[::1], f8[:, ::1])"
)
def _search_slices(
    first: int,
    last: int,
    workers: int,
    queries: MapQueries,
    starts: Floats,
    goals: Floats,
    radius: float,
    smooth: bool,
    partial: bool,
    budget: int,
    results: Ints,
    costs: Floats,
    points: Floats,
) -> None:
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
            results[_BEGIN, i], results[_END, i] = used, used + len(path)
            used += len(path)
