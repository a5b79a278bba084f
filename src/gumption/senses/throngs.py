"""Keeps the cost of a query from growing with the size of a throng: very many entities within one range."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.senses.spatial import SpatialIndex, group_repeats, index_points
from gumption.senses.spatial_kernels import (
    cell_along,
    grid_axes,
    is_finite,
    padded_square,
    point_at,
    squared_to_record,
)

THRONG = 1024
SAMPLE_SIZE = 256


class Throngs(Struct):
    are_thinned: bool  # Not while a recording of release 0.1.0 is played.


@kernel("b1(SpatialIndex, const f8[::1], const f8[:, ::1], SpatialIndex)")
def thin_stacks(index: SpatialIndex, ids: Floats, points: Floats, thinned: SpatialIndex) -> bool:
    """If more than `THRONG` of the index's points are at one place, fill `thinned` with only the first of them."""
    starts, fullest = index.starts, 0
    for cell in range((int(index.frame[2]) + 1) * (int(index.frame[5]) + 1) if index.size > THRONG else 0):
        fullest = max(fullest, np.int64(starts[cell + 1]) - np.int64(starts[cell]))  # type: ignore[assignment]
    if fullest <= THRONG:
        return False
    group_repeats(index)
    kept, first = memory.empty(points.shape, np.float64), 0
    for axis in range(len(points)):
        memory.copy_into(kept[axis], points[axis])
    while first < index.size:
        end = np.int64(index.run_ends[first])
        for i in range(first + THRONG, end):
            for axis in range(len(points)):
                kept[axis, index.ranks[i]] = math.nan
        first = end  # type: ignore[assignment]
    index_points(thinned, ids, kept)
    return True


@kernel("UniTuple(i8, 2)(SpatialIndex, const f8[:, ::1], i8, u4[::1])")
def sample_throng(index: SpatialIndex, queries: Floats, query: int, found: Rows) -> tuple[int, int]:
    """How many ranks it put in `found`, and how many entities each stands for; or zeros if there is no throng.

    `found` has room for twice `SAMPLE_SIZE`. The sample follows the records' order, so group the repeats first.
    """
    centre, radius, ignored = point_at(queries[:-2], query), queries[-2, query], queries[-1, query]
    if not (radius >= 0.0 and is_finite(centre)):
        return 0, 0
    starts, records, (across, down) = index.starts, index.records, grid_axes(index.frame)
    columns, reach = int(across[2]) + 1, math.sqrt(padded_square(radius * radius))
    u, v = queries[index.across, query], queries[index.down, query]
    left, right = cell_along(across, u - reach), cell_along(across, u + reach) + 1
    top, bottom, candidates = cell_along(down, v - reach), cell_along(down, v + reach) + 1, 0
    for row in range(top, bottom):
        candidates += np.int64(starts[row * columns + right]) - np.int64(starts[row * columns + left])  # type: ignore[assignment]
    if candidates <= THRONG:
        return 0, 0
    stride, size = candidates // SAMPLE_SIZE, 0
    skip = int(ignored) % stride if 0.0 < ignored < math.inf else 0  # So that askers take different samples.
    for row in range(top, bottom):
        i, end = np.int64(starts[row * columns + left]) + skip, np.int64(starts[row * columns + right])
        while i < end:
            if (
                squared_to_record(records, int(i), centre) <= radius * radius
                and records[4 * i + 3] != ignored
            ):
                found[size], size = index.ranks[i], size + 1
            i += stride
        skip = i - end  # type: ignore[assignment]
    return (size, stride) if size * stride > THRONG else (0, 0)
