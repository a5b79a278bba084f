"""Answers queries that have a condition or a limit, and totals their results.

`arguments` has a column for each agent: a query as `spatial.py` describes it, an entity that a limit must not
leave out, and then what the query's expressions need. Results are pairs of a column's number and an id, by column
and then in entity order.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final

import numpy as np

from gumption.expressions.candidates import PairProgram, judge
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableBool, WritableInt
from gumption.senses.neighbourhood import TagIndex, member_number, refresh_index
from gumption.senses.shells import next_shell, precedes, slot_of
from gumption.senses.spatial import SpatialIndex, group_repeats, index_points, pairs_within
from gumption.senses.spatial_kernels import is_finite, point_at

SUM: Final = 0
LEAST: Final = 1

_AGENTS_AT_A_TIME = 32
_PAIRS_AT_A_TIME = 2048
_MEMBERS_A_PAIR = 4  # Sieving so many members costs about as much as finding and testing one pair.


class Sieve(Struct):
    """A part of a condition, which can be tested once for all the agents if they give it the same inputs.

    With a `slope` it compares the candidate with its one input, and passes more as that times the slope rises.
    """

    test: PairProgram
    slope: float


class Search(Struct):
    index: TagIndex
    test: PairProgram | None
    limit: int  # Or 0.
    calls_game: bool  # If so, all in range are tested, so that the calls do not depend on the index's layout.
    sieves: Sequence[Sieve]
    survivors: SpatialIndex
    is_sieved: WritableBool  # Whether `survivors` stands in for `index`, for the present batch.
    until_sieving: WritableInt  # Pairs.
    values: PairProgram | None  # For a total: whether a result counts, and then its cells.
    total: int


@kernel("void(Search)")
def _begin(search: Search) -> None:
    refresh_index(search.index)
    search.is_sieved = False
    search.until_sieving = search.index.size // _MEMBERS_A_PAIR if len(search.sieves) else -1


@kernel("void(Search, u4[::1], f8[:, ::1], i8[::1], i8)")
def _sieve_if_due(search: Search, rows: Rows, arguments: Floats, waiting: Ints, pairs: int) -> None:
    """Once enough pairs have been tested, index just the members that one of the `waiting` might accept."""
    if search.until_sieving < 0 or len(waiting) == 0:
        return
    search.until_sieving -= pairs
    if search.until_sieving >= 0:
        return
    index, count = search.index, search.index.size
    ids, numbers = memory.empty(count, np.float64), memory.empty(count, np.int64)
    askers, loosest = memory.zeros(count, np.int64), memory.empty((len(arguments), 1), np.float64)
    for i in range(count):
        ids[i], numbers[i] = index.members[i], i
    for number in range(len(search.sieves)):
        sieve, applies = search.sieves[number], True
        for row in sieve.test.inputs:
            value = arguments[row, waiting[0]]
            for asker in waiting:
                other = arguments[row, asker]
                if sieve.slope == 0.0:
                    applies &= np.float64(other).view(np.int64) == np.float64(value).view(np.int64)
                elif other * sieve.slope > value * sieve.slope or value != value:
                    value = other
            loosest[row, 0] = value
        if applies:
            passes, kept = judge(sieve.test, rows, loosest, askers, ids[:count])[0], 0
            for i in range(count):
                ids[kept], numbers[kept] = ids[i], numbers[i]
                kept += passes[i] != 0
            count = kept
    if 2 * count <= index.size:
        points = memory.empty((len(index.points), count), np.float64)
        for axis in range(len(points)):
            for i in range(count):
                points[axis, i] = index.points[axis, numbers[i]]
        index_points(search.survivors, ids[:count], points)
        search.is_sieved = True


@kernel("(i8[::1], f8[::1])(Search, u4[::1], f8[:, ::1], i8, i8)")
def _all_matches(search: Search, rows: Rows, arguments: Floats, first: int, last: int) -> tuple[Ints, Floats]:
    """For the agents from `first` up to `last`, whatever the limit."""
    queries = memory.empty((len(search.index.points) + 2, last - first), np.float64)
    for part in range(len(queries)):
        memory.copy_into(queries[part], arguments[part][first:last])
    if search.is_sieved:
        askers, ids = pairs_within(search.survivors, queries, search.index.view.threads)
    else:
        askers, ids = pairs_within(search.index, queries, search.index.view.threads)
    for i in range(len(askers)):
        askers[i] += first
    if search.test is None:
        return askers, ids
    passes, count = judge(search.test, rows, arguments, askers, ids)[0], 0
    for i in range(len(ids)):
        askers[count], ids[count] = askers[i], ids[i]
        count += passes[i] != 0
    if search.until_sieving >= 0:
        _sieve_if_due(search, rows, arguments, _numbers(last, len(rows)), len(ids))
    return askers[:count], ids[:count]


@kernel
def _numbers(first: int, last: int) -> Ints:
    numbers: Ints = memory.empty(last - first, np.int64)
    for i in range(last - first):
        numbers[i] = first + i
    return numbers


@kernel
def _offer(squares: Floats, ids: Floats, count: int, squared: float, entity: float) -> int:
    """Insert into a list that is kept nearest first and has one spare place, and give its new length."""
    place = count
    while place and precedes(squared, slot_of(entity), squares[place - 1], slot_of(ids[place - 1])):
        squares[place], ids[place] = squares[place - 1], ids[place - 1]
        place -= 1
    squares[place], ids[place] = squared, entity
    return min(count + 1, len(ids) - 1)


@kernel("f8(TagIndex, f8[:, ::1], i8, f8)")
def _squared_to(index: TagIndex, arguments: Floats, asker: int, entity: float) -> float:
    """NaN unless the entity is a member, and both ends are finite."""
    number, centre = member_number(index, entity), point_at(arguments[: len(index.points)], asker)
    if number < 0 or not (is_finite(centre) and is_finite(point_at(index.points, number))):
        return math.nan
    x, y, z = point_at(index.points, number)
    x, y, z = x - centre[0], y - centre[1], z - centre[2]
    return x * x + y * y + z * z


@kernel("void(Search, u4[::1], f8[:, ::1], f8[:, ::1], f8[:, ::1], i8[::1])")
def _search_outwards(
    search: Search, rows: Rows, arguments: Floats, best_squares: Floats, best: Floats, counts: Ints
) -> None:
    """In each round, every agent that lacks matches tests its next shell, which has four times the room."""
    queries, waiting = arguments[: len(search.index.points) + 2], _numbers(0, len(rows))
    bounds, room = memory.empty((len(rows), 2), np.float64), max(8, 4 * (best.shape[1] - 1))
    for asker in waiting:
        bounds[asker, 0] = bounds[asker, 1] = -1.0
    group_repeats(search.index)
    while len(waiting):
        marked, size = memory.mark(), room + _PAIRS_AT_A_TIME
        askers, found, used = memory.empty(size, np.int64), memory.empty((2, size), np.float64), 0
        if search.is_sieved:
            group_repeats(search.survivors)
        for place in range(len(waiting)):
            asker, squares, ids = waiting[place], found[0][used : used + room], found[1][used : used + room]
            if search.is_sieved:
                count = next_shell(search.survivors, queries, asker, bounds[asker], squares, ids)
            else:
                count = next_shell(search.index, queries, asker, bounds[asker], squares, ids)
            for i in range(count):
                askers[used + i] = asker
            used += count
            if used > _PAIRS_AT_A_TIME or place + 1 == len(waiting):
                judged, passes = memory.mark(), found[1]
                if search.test is not None:
                    passes = judge(search.test, rows, arguments, askers, found[1][:used])[0]
                for i in range(used):
                    if passes[i] != 0:
                        one = askers[i]
                        counts[one] = _offer(
                            best_squares[one], best[one], counts[one], found[0, i], found[1, i]
                        )
                memory.release(judged)
                used = 0
        memory.release(marked)
        left = 0
        for place in range(len(waiting)):
            asker = waiting[left] = waiting[place]
            left += counts[asker] < search.limit and bounds[asker, 1] < math.inf
        waiting, room = waiting[:left], min(4 * room, 2 * search.index.size + 8)
        _sieve_if_due(search, rows, arguments, waiting, left * room // 2)


@kernel("(i8[::1], f8[::1])(Search, u4[::1], f8[:, ::1])")
def _nearest_matches(search: Search, rows: Rows, arguments: Floats) -> tuple[Ints, Floats]:
    shape, axes = (len(rows), min(search.limit, search.index.size) + 1), len(search.index.points)
    squares, best = memory.empty(shape, np.float64), memory.empty(shape, np.float64)
    counts = memory.zeros(len(rows), np.int64)
    if not search.calls_game:
        _search_outwards(search, rows, arguments, squares, best, counts)
    for first in range(0, len(rows) if search.calls_game else 0, _AGENTS_AT_A_TIME):
        marked = memory.mark()
        askers, ids = _all_matches(search, rows, arguments, first, min(first + _AGENTS_AT_A_TIME, len(rows)))
        for i in range(len(ids)):
            one, squared = askers[i], _squared_to(search.index, arguments, askers[i], ids[i])
            counts[one] = _offer(squares[one], best[one], counts[one], squared, ids[i])
        memory.release(marked)
    askers, ids, count = memory.empty(best.size, np.int64), memory.empty(best.size, np.float64), 0
    for asker in range(len(rows)):
        radius, kept = arguments[axes, asker], arguments[axes + 2, asker]
        is_missing = kept > 0 and kept != arguments[axes + 1, asker] and counts[asker] == search.limit
        for k in range(counts[asker]):
            is_missing &= best[asker, k] != kept
        if is_missing and _squared_to(search.index, arguments, asker, kept) <= radius * radius:
            askers[count], ids[count] = asker, kept
            count += 1
    passes = ids
    if search.test is not None:
        passes = judge(search.test, rows, arguments, askers, ids[:count])[0]
    for i in range(count):
        best[askers[i], counts[askers[i]]] = ids[i]
        counts[askers[i]] += passes[i] != 0
    count = 0
    for asker in range(len(rows)):
        marked, slots = memory.mark(), squares[asker][: counts[asker]]
        for k in range(len(slots)):
            slots[k] = slot_of(best[asker, k])
        for k in sorted_order(slots):
            askers[count], ids[count] = asker, best[asker, k]
            count += 1
        memory.release(marked)
    return askers[:count], ids[:count]


@kernel("(i8[::1], f8[::1])(Search, u4[::1], f8[:, ::1])")
def find_matches(search: Search, rows: Rows, arguments: Floats) -> tuple[Ints, Floats]:
    _begin(search)
    if search.limit:
        return _nearest_matches(search, rows, arguments)
    if search.until_sieving >= 0:
        _sieve_if_due(search, rows, arguments, _numbers(0, len(rows)), len(rows) * _AGENTS_AT_A_TIME)
    return _all_matches(search, rows, arguments, 0, len(rows))


@kernel("f8[:, ::1](Search, u4[::1], f8[:, ::1])")
def nearest_match(search: Search, rows: Rows, arguments: Floats) -> Floats:
    """For a limit of 1."""
    nearest: Floats = memory.zeros((1, len(rows)), np.float64)
    askers, ids = find_matches(search, rows, arguments)
    for i in range(len(ids)):
        nearest[0, askers[i]] = ids[i]
    return nearest


@kernel("f8[:, ::1](Search, u4[::1], f8[:, ::1])")
def total_matches(search: Search, rows: Rows, arguments: Floats) -> Floats:
    """How many results count, and then the SUM of each cell, or the LEAST value and the first entity with it."""
    width = 1
    if search.values is not None:
        width = search.values.width
    totals: Floats = memory.zeros((width + search.total, len(rows)), np.float64)
    step = max(len(rows), 1) if search.limit else _AGENTS_AT_A_TIME
    _begin(search)
    for first in range(0, len(rows), step):
        marked = memory.mark()
        if search.limit:
            askers, ids = _nearest_matches(search, rows, arguments)
        else:
            askers, ids = _all_matches(search, rows, arguments, first, min(first + step, len(rows)))
        values = memory.array_at(memory.address_of(ids), (1, len(ids)), np.float64)
        if search.values is not None:
            values = judge(search.values, rows, arguments, askers, ids)
        for i in range(len(ids)):
            if values[0, i] != 0:
                asker = askers[i]
                if search.total == SUM:
                    for part in range(1, width):
                        totals[part, asker] += values[part, i]
                elif totals[0, asker] == 0 or values[1, i] < totals[1, asker]:
                    totals[1, asker], totals[2, asker] = values[1, i], ids[i]
                totals[0, asker] += 1
        memory.release(marked)
    return totals
