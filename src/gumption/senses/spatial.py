"""Finds the entities near each of a batch of places.

`queries` has a column for each: a row for each axis of its centre, one for its radius and one for an id to leave
out (0 for none). A query finds the points whose squared distance is at most the radius squared. A point that is
not finite is never found. A centre that is not finite finds nothing, and nor does a radius that is negative or NaN.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableBool, WritableInt
from gumption.native.threads import share, slice_count
from gumption.senses.spatial_kernels import (
    SAMPLE,
    Axis,
    Indices,
    build_grid,
    cell_along,
    grid_axes,
    is_finite,
    padded_square,
    point_at,
    squared_to_record,
)

_POINTS_PER_CELL = 2
_EXPECTED_NEIGHBOURS = 24
_NANOSECONDS_A_QUERY = 200.0
_SHORT_LIST = 64
_DIGITS = 256
_CROWDED = 16
_QUERIES = "SpatialIndex, const f8[:, ::1]"


class SpatialIndex(Struct):
    """A copy of some entities' positions, which `index_points` fills. Several threads may query it at once.

    `across` and `down` are the axes of the ground plane, which affect only speed.
    """

    across: int
    down: int
    size: WritableInt
    ids: Vector
    frame: Vector
    starts: Rows
    records: Vector
    ranks: Rows
    reserve: Annotated[Callable[[int], None], "void(i8)"]
    is_grouped: WritableBool  # Whether `group_repeats` has been called since it was filled.
    has_runs: WritableBool  # Whether that found a crowded cell, and so filled `run_ends`.
    run_ends: Rows  # For each record, the next that may be at another place.

    def __init__(self, ground: tuple[int, int] = (0, 1)) -> None:
        (self.across, self.down), self.frame, self.reserve = ground, np.zeros(6), self._reserve
        self._reserve(0)

    def _reserve(self, size: int) -> None:
        room = max(size * 3 // 2, SAMPLE)
        self.size, self.frame[:] = 0, 0.0
        self.starts = np.zeros(room // _POINTS_PER_CELL + 4, np.uint32)
        self.run_ends, self.has_runs = np.empty(room, np.uint32), False
        self.records, self.ranks, self.ids = np.empty(4 * room), np.empty(room, np.uint32), np.empty(room)


@kernel("void(SpatialIndex, const f8[::1], const f8[:, ::1])")
def index_points(index: SpatialIndex, ids: Floats, points: Floats) -> None:
    """`ids` are in entity order, and `points` has a row for each axis, with at least as many columns."""
    size = len(ids)
    if size > len(index.ids):
        index.reserve(size)
    starts = index.starts[: 3 + (size // _POINTS_PER_CELL if size > SAMPLE else 1)]
    for i in range(len(starts)):
        starts[i] = 0
    for i in range(6):
        index.frame[i] = 0.0
    index.size, index.is_grouped, index.has_runs = size, False, False
    memory.copy_into(index.ids, ids)
    homes = memory.empty(size, np.uint32)
    build_grid(index.frame, starts, index.records, index.ranks, index.across, index.down, ids, points, homes)


@kernel("void(SpatialIndex)")
def group_repeats(index: SpatialIndex) -> None:
    """In crowded cells, bring together the points at each place, so that a search for the nearest can skip them.

    They stay in entity order among themselves.
    """
    if index.is_grouped:
        return
    index.is_grouped, starts = True, index.starts
    for cell in range((int(index.frame[2]) + 1) * (int(index.frame[5]) + 1)):
        if starts[cell + 1] - starts[cell] > _CROWDED:
            for i in range(0 if index.has_runs else index.size):
                index.run_ends[i] = i + 1
            index.has_runs = True
            _group_cell(index, np.int64(starts[cell]), np.int64(starts[cell + 1]))  # type: ignore[arg-type]


@kernel("void(SpatialIndex, i8, i8)")
def _group_cell(index: SpatialIndex, first: int, last: int) -> None:
    records, ranks, count = index.records[4 * first : 4 * last], index.ranks[first:last], last - first
    keys, before = memory.empty(count, np.float64), memory.empty(4 * count, np.float64)
    earlier_ranks = memory.empty(count, np.uint32)
    for axis in range(3):
        for i in range(count):
            keys[i] = records[4 * i + axis]
        order = sorted_order(keys)
        memory.copy_into(before, records)
        memory.copy_into(earlier_ranks, ranks)
        for i in range(count):
            ranks[i] = earlier_ranks[order[i]]
            for part in range(4):
                records[4 * i + part] = before[4 * np.int64(order[i]) + part]
    for i in range(count - 2, -1, -1):
        is_repeat = True
        for axis in range(3):
            is_repeat &= records[4 * i + axis] == records[4 * i + 4 + axis]
        if is_repeat:
            index.run_ends[first + i] = index.run_ends[first + i + 1]


@kernel(inline=True)
def collect(
    index: SpatialIndex, centre: tuple[float, float, float], radius: float, ignored: float, found: Indices
) -> int:
    """Put the rank of each point that one query finds in `found`, in no order, and give how many there are."""
    size = 0
    if radius >= 0.0 and is_finite(centre):
        starts, records, ranks = index.starts, index.records, index.ranks
        across, down = grid_axes(index.frame)
        columns, limit = int(across[2]) + 1, radius * radius
        reach = math.sqrt(padded_square(limit))
        u, v = _along(centre, index.across), _along(centre, index.down)
        left, right = cell_along(across, u - reach), cell_along(across, u + reach)
        for row in range(cell_along(down, v - reach), cell_along(down, v + reach) + 1):
            for i in range(starts[row * columns + left], starts[row * columns + right + 1]):
                found[np.uint64(size)] = ranks[np.uint64(i)]
                other = records[np.uint64(4 * i + 3)] != ignored
                size += (squared_to_record(records, i, centre) <= limit) & other
    return size


@kernel(inline=True)
def _along(point: tuple[float, float, float], axis: int) -> float:
    return point[0] if axis == 0 else point[1] if axis == 1 else point[2]


@kernel(f"f8[:, ::1]({_QUERIES}, i8)")
def count_within(index: SpatialIndex, queries: Floats, threads: int) -> Floats:
    """One row, of how many entities each query finds."""
    asked = queries.shape[1]
    counts: Floats = memory.empty((1, asked), np.float64)
    share(_count, slice_count(threads, asked, _NANOSECONDS_A_QUERY), asked, index, queries, counts[0])
    return counts


@kernel(f"void(i8, i8, {_QUERIES}, f8[::1])")
def _count(start: int, stop: int, index: SpatialIndex, queries: Floats, counts: Floats) -> None:
    centres, radii, exclude = queries[:-2], queries[-2], queries[-1]
    found = memory.empty(index.size, np.uint32)
    for query in range(start, stop):
        counts[query] = collect(index, point_at(centres, query), radii[query], exclude[query], found)


@kernel(f"(i8[::1], f8[::1])({_QUERIES}, i8)")
def pairs_within(index: SpatialIndex, queries: Floats, threads: int) -> tuple[Ints, Floats]:
    """Every query's number and id found, as two arrays, ascending by query and then in entity order."""
    asked = queries.shape[1]
    slices = slice_count(threads, asked, _NANOSECONDS_A_QUERY)
    progress = memory.empty((slices, 3), np.int64)  # Each slice's next query, its end, and its pairs so far.
    for part in range(slices):
        progress[part, 0], progress[part, 1] = asked * part // slices, asked * (part + 1) // slices
        progress[part, 2] = 0
    room = (asked // slices + 1) * min(index.size, _EXPECTED_NEIGHBOURS)
    askers, ids = memory.empty(slices * room, np.int64), memory.empty(slices * room, np.float64)
    while True:
        share(_list_pairs, slices, slices, index, queries, progress, room, askers, ids)
        needed = 0
        for part in range(slices):
            left = progress[part, 1] - progress[part, 0]
            if left:
                needed = max(needed, room, min(4 * room + index.size, progress[part, 2] + left * index.size))
        # With all listed, the slices' pairs close up in place. Otherwise they move to larger arrays.
        new_askers = memory.empty(slices * needed, np.int64) if needed else askers
        new_ids = memory.empty(slices * needed, np.float64) if needed else ids
        total = 0
        for part in range(slices):
            source, place, count = part * room, part * needed if needed else total, progress[part, 2]
            if needed or place != source:
                memory.copy_into(new_askers[place:], askers[source : source + count])
                memory.copy_into(new_ids[place:], ids[source : source + count])
            total += count
        if not needed:
            return askers[:total], ids[:total]
        askers, ids, room = new_askers, new_ids, needed


@kernel(f"void(i8, i8, {_QUERIES}, i8[:, ::1], i8, i8[::1], f8[::1])")
def _list_pairs(
    first: int,
    last: int,
    index: SpatialIndex,
    queries: Floats,
    progress: Ints,
    room: int,
    askers: Ints,
    out: Floats,
) -> None:
    """Each slice carries on until its `room` in the two arrays is full."""
    centres, radii, exclude, ids = queries[:-2], queries[-2], queries[-1], index.ids[: index.size]
    found = memory.empty(2 * (len(ids) + _SHORT_LIST) + _DIGITS, np.uint32)
    for part in range(first, last):
        query, stop, total = progress[part, 0], progress[part, 1], part * room + progress[part, 2]
        while query < stop:
            size = collect(index, point_at(centres, query), radii[query], exclude[query], found)
            if total + size > (part + 1) * room:
                break
            if size <= _SHORT_LIST:
                _order_short(found, size, ids, out, total)
            else:
                _order_long(found, size, ids, out, total)
            for i in range(size):
                askers[np.uint64(total + i)] = query
            query, total = query + 1, total + size
        progress[part, 0], progress[part, 2] = query, total - part * room


@kernel
def _order_short(found: Indices, size: int, ids: Floats, out: Floats, total: int) -> None:
    """Place each rank by counting the smaller ones, which vectorises and has no branch to mispredict."""
    width = (size + 31) & -32
    for i in range(size, width):
        found[np.uint64(i)] = 0xFFFFFFFF
    for i in range(size):
        rank = found[i]
        place = np.uint32(0)
        for j in range(width):
            place = np.uint32(place + (found[j] < rank))
        out[np.uint64(total + place)] = ids[rank]


@kernel
def _order_long(found: Indices, size: int, ids: Floats, out: Floats, total: int) -> None:
    """A radix sort between the two halves of `found`, whose last entries hold the tallies."""
    tallies = len(found) - _DIGITS
    source, target, shift = 0, tallies >> 1, 0
    while len(ids) >> shift:
        for digit in range(_DIGITS):
            found[tallies + digit] = 0
        for i in range(size):
            found[np.uint64(tallies + (found[np.uint64(source + i)] >> shift & _DIGITS - 1))] += 1
        place = target
        for digit in range(_DIGITS):
            found[tallies + digit], place = place, place + found[tallies + digit]
        for i in range(size):
            rank = found[np.uint64(source + i)]
            tally = np.uint64(tallies + (rank >> shift & _DIGITS - 1))
            place = found[tally]
            found[tally] = place + 1
            found[np.uint64(place)] = rank
        source, target, shift = target, source, shift + 8
    for i in range(size):
        out[np.uint64(total + i)] = ids[found[np.uint64(source + i)]]


@kernel(f"f8[:, ::1]({_QUERIES}, i8)")
def nearest_within(index: SpatialIndex, queries: Floats, threads: int) -> Floats:
    """One row, of the id of the nearest entity that each query finds, or 0. A tie goes to the earlier entity."""
    asked = queries.shape[1]
    ids: Floats = memory.empty((1, asked), np.float64)
    share(_find_nearest, slice_count(threads, asked, _NANOSECONDS_A_QUERY), asked, index, queries, ids[0])
    return ids


@kernel
def filled_row(index: SpatialIndex, row: int) -> int:
    """The first row from this one on that holds a point, or one past the last."""
    across, down = grid_axes(index.frame)
    starts, columns, rows = index.starts, int(across[2]) + 1, int(down[2]) + 1
    if row >= rows or starts[row * columns] < starts[(row + 1) * columns]:
        return row
    if starts[row * columns] == starts[rows * columns]:
        return rows
    return cell_along(down, index.records[4 * np.int64(starts[row * columns]) + index.down])


@kernel(inline=True)
def row_gap(down: Axis, v: float, home: int, row: int) -> float:
    """At most the distance from `v`, which lies in the row `home`, to any point of another row."""
    place = (v - down[0]) * down[1]
    cells = row - place if row > home else place - (row + 1)
    gap = (cells - 1e-6 - 1e-9 * abs(place)) / down[1]
    return gap if (row != home) & (gap > 0.0) & (gap < 1e150) else 0.0


@kernel(f"void(i8, i8, {_QUERIES}, f8[::1])")
def _find_nearest(start: int, stop: int, index: SpatialIndex, queries: Floats, out: Floats) -> None:
    """Search squares of cells that double in size, each row cut down to the circle of the best so far."""
    centres, radii, exclude = queries[:-2], queries[-2], queries[-1]
    starts, records, ranks, a, b = index.starts, index.records, index.ranks, index.across, index.down
    across, down = grid_axes(index.frame)
    columns, run_ends, has_runs = int(across[2]) + 1, index.run_ends, index.has_runs
    for query in range(start, stop):
        centre, radius, ignored = point_at(centres, query), radii[query], exclude[query]
        u, v = centres[a, query], centres[b, query]
        column, home = cell_along(across, u), cell_along(down, v)
        best, best_rank, best_id = radius * radius, len(ranks), 0.0
        ring = 1
        searching = (radius >= 0.0) & is_finite(centre)
        while searching:
            row, bottom = max(home - ring, 0) - 1, min(home + ring, int(down[2]))
            while row < bottom:
                row = filled_row(index, row + 1) if has_runs else row + 1
                gap = row_gap(down, v, home, row)
                room = padded_square(best) - gap * gap
                if room < 0.0 or row > bottom:
                    continue
                reach = math.sqrt(room)
                left = max(cell_along(across, u - reach), column - ring)
                right = min(cell_along(across, u + reach), column + ring)
                i, end = np.int64(starts[row * columns + left]), np.int64(starts[row * columns + right + 1])
                while i < end:
                    squared, entity = (
                        squared_to_record(records, int(i), centre),
                        records[np.uint64(4 * i + 3)],
                    )
                    if squared <= best:
                        rank = np.int64(ranks[i])
                        if (entity != ignored) & ((squared < best) | (rank < best_rank)):
                            best, best_rank, best_id = squared, int(rank), entity
                    i = np.int64(run_ends[i]) if has_runs and entity != ignored else i + 1
            reach = math.sqrt(padded_square(best))
            left, right = cell_along(across, u - reach), cell_along(across, u + reach)
            wider = (left < column - ring) | (right > column + ring)
            taller = (cell_along(down, v - reach) < home - ring) | (cell_along(down, v + reach) > home + ring)
            searching = wider | taller
            ring *= 2
        out[query] = best_id
