"""Batches of queries on a map of any kind, which are shared between threads if they are large.

Points are arrays of shape (n, dimensions). Any float may be in them, and a point that is outside or not finite is
simply not walkable. A batch that is shared first runs an empty slice, so that whatever needs Python is built before
the threads begin.
"""

from __future__ import annotations

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count
from gumption.navigation.map_kernels import MapQueries, link_graph

_NANOSECONDS_A_RAY, _NANOSECONDS_A_POINT = 40.0, 8.0


@kernel(inline=True)
def checked_count(queries: MapQueries, starts: Floats, ends: Floats) -> int:
    if starts.shape != ends.shape or starts.shape[1] != queries.dimensions:
        raise ValueError("a map takes equally many starts and ends, each with a number for each of its axes")
    return len(starts)


@kernel("f8[::1](MapQueries, f8[:, ::1], f8[:, ::1], f8)")
def cast(queries: MapQueries, starts: Floats, ends: Floats, radius: float) -> Floats:
    """The share of each segment, from 0 to 1, at which a wall stops it, or infinity if none does."""
    return _cast_rays(queries, starts, ends, radius, False)


@kernel("f8[::1](MapQueries, f8[:, ::1], f8[:, ::1])")
def sight(queries: MapQueries, starts: Floats, ends: Floats) -> Floats:
    """As `cast`, for whatever is opaque."""
    return _cast_rays(queries, starts, ends, 0.0, True)


@kernel
def _cast_rays(queries: MapQueries, starts: Floats, ends: Floats, radius: float, is_sight: bool) -> Floats:
    count = checked_count(queries, starts, ends)
    shares: Floats = memory.empty(count, np.float64)
    slices = slice_count(queries.threads, count, _NANOSECONDS_A_RAY)
    if slices > 1:
        _cast_slice(0, 0, queries, starts, ends, radius, is_sight, shares)
    share(_cast_slice, slices, count, queries, starts, ends, radius, is_sight, shares)
    return shares


@kernel("void(i8, i8, MapQueries, f8[:, ::1], f8[:, ::1], f8, b1, f8[::1])")
def _cast_slice(
    start: int, stop: int, queries: MapQueries, starts: Floats, ends: Floats, radius: float, is_sight: bool,
    shares: Floats,
) -> None:  # fmt: skip
    if is_sight:
        queries.sight(starts[start:stop], ends[start:stop], shares[start:stop])
    else:
        queries.cast(starts[start:stop], ends[start:stop], radius, shares[start:stop])


@kernel("i8[::1](MapQueries, f8[:, ::1])")
def terrain(queries: MapQueries, points: Floats) -> Ints:
    """The number of each point's terrain. Outside the map it is that of `wall`."""
    numbers: Ints = memory.empty(checked_count(queries, points, points), np.int64)
    queries.terrain(points, numbers)
    return numbers


@kernel("i8[:, ::1](MapQueries, f8[:, ::1], f8)")
def regions(queries: MapQueries, points: Floats, radius: float) -> Ints:
    """Rows of a point's number and the label of a connected part that it is in."""
    rows: Ints = memory.empty((8 * checked_count(queries, points, points), 2), np.int64)
    count = 0
    for i in range(len(points)):
        marked = memory.mark()
        for label in queries.regions(points, i, radius)[:8]:
            rows[count, 0], rows[count, 1], count = i, label, count + 1
        memory.release(marked)
    return rows[:count]


@kernel("b1[::1](MapQueries, f8[:, ::1], f8)")
def walkable(queries: MapQueries, points: Floats, radius: float) -> Bools:
    count = checked_count(queries, points, points)
    fits: Bools = memory.empty(count, np.bool_)
    slices = slice_count(queries.threads, count, _NANOSECONDS_A_POINT)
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
    count = checked_count(queries, points, points)
    moved: Floats = memory.empty(points.shape, np.float64)
    slices = slice_count(queries.threads, count, _NANOSECONDS_A_POINT)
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
    """Build what a shared kernel needs to `cast` with this radius, and for the other queries with none."""
    nowhere = memory.empty((0, queries.dimensions), np.float64)
    queries.cast(nowhere, nowhere, radius, memory.empty(0, np.float64))
    queries.nearest(nowhere, 0.0, nowhere)
    queries.sight(nowhere, nowhere, memory.empty(0, np.float64))


@kernel("void(MapQueries, f8, i8)")
def prepare_all(queries: MapQueries, radius: float, workers: int) -> None:
    """Build what the first searches and looks would."""
    nowhere = memory.empty((0, queries.dimensions), np.float64)
    queries.prepare_routes(radius, workers)
    queries.nearest(nowhere, 0.0, nowhere)
    queries.sight(nowhere, nowhere, memory.empty(0, np.float64))
    queries.terrain(nowhere, memory.empty(0, np.int64))
    if queries.revision.links:
        link_graph(queries, radius, False)


@kernel("void(MapQueries, f8[:, ::1], f8)")
def ground(queries: MapQueries, points: Floats, reach: float) -> None:
    """`MapQueries.ground`, which does nothing on a map without floors."""
    if queries.headroom and checked_count(queries, points, points):
        queries.ground(points, reach)
