"""Adds up what each member of a flock sees of its neighbours."""

from __future__ import annotations

import math

import numpy as np

from gumption.core.table import SLOTS
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.native.threads import share, slice_count
from gumption.senses.neighbourhood import TagIndex, pairs_nearby, refresh_index
from gumption.senses.spatial import group_repeats
from gumption.senses.throngs import SAMPLE_SIZE, THRONG, Throngs, sample_throng

_NANOSECONDS_A_NEIGHBOUR = 15.0
_NANOSECONDS_A_SAMPLE = 200.0


class Flockmates(Struct):
    index: TagIndex
    throngs: Throngs
    velocity: int  # The view's row.
    axes: IntVector
    floor_gap: float  # Or 0. Those who are this far apart along the last axis are on different floors.


@kernel("f8[:, ::1](Flockmates, u4[::1], f8[:, ::1])")
def sum_neighbours(mates: Flockmates, rows: Rows, queries: Floats) -> Floats:
    """The rows are the neighbours, those at distance 0, and then by axis push, velocity and offset."""
    sums: Floats = memory.zeros((2 + 3 * len(mates.axes), len(rows)), np.float64)
    refresh_index(mates.index)
    rest = queries
    if mates.throngs.are_thinned and mates.index.size > THRONG:
        group_repeats(mates.index)
        rest = memory.empty(queries.shape, np.float64)
        for part in range(len(rest)):
            memory.copy_into(rest[part], queries[part])
        slices = slice_count(mates.index.view.threads, len(rows), _NANOSECONDS_A_SAMPLE)
        share(_add_samples, slices, len(rows), mates, queries, rest, sums)
    askers, ids = pairs_nearby(mates.index, rest)
    slices = slice_count(mates.index.view.threads, len(ids), _NANOSECONDS_A_NEIGHBOUR)
    share(_add_neighbours, slices, len(ids), mates, queries, askers, ids, sums)
    return sums


@kernel(inline=True)
def _next_asker(askers: Ints, pair: int) -> int:
    """Where a slice really begins or ends, so that one thread adds all of an asker's pairs, in order."""
    while 0 < pair < len(askers) and askers[pair] == askers[pair - 1]:
        pair += 1
    return pair


@kernel("void(i8, i8, Flockmates, f8[:, ::1], i8[::1], f8[::1], f8[:, ::1])")
def _add_neighbours(
    start: int, stop: int, mates: Flockmates, queries: Floats, askers: Ints, ids: Floats, sums: Floats
) -> None:
    view, pos, velocity = mates.index.view.data, mates.index.pos, mates.velocity
    axes, count = mates.axes, len(mates.axes)
    for pair in range(_next_asker(askers, start), _next_asker(askers, stop)):
        asker, slot = askers[pair], int(ids[pair]) & (SLOTS - 1)
        squared = 0.0
        for axis in axes:
            offset = view[pos + 1 + axis, slot] - queries[axis, asker]
            squared += offset * offset
        if 0 < mates.floor_gap <= abs(view[pos + 1 + axes[-1], slot] - queries[axes[-1], asker]):
            continue
        gap = math.sqrt(squared)
        sums[0, asker] += 1.0
        push = 0.0
        if gap > 1e-12:
            closeness = 1.0 - gap / queries[len(queries) - 2, asker]
            push = closeness * closeness / gap
        else:
            sums[1, asker] += 1.0
        for i in range(count):
            offset = view[pos + 1 + axes[i], slot] - queries[axes[i], asker]
            speed = view[velocity + 1 + axes[i], slot]
            sums[2 + i, asker] -= offset * push
            if view[velocity, slot] == ids[pair] and abs(speed) < math.inf:
                sums[2 + count + i, asker] += speed
            sums[2 + 2 * count + i, asker] += offset


@kernel("void(i8, i8, Flockmates, f8[:, ::1], f8[:, ::1], f8[:, ::1])")
def _add_samples(
    start: int, stop: int, mates: Flockmates, queries: Floats, rest: Floats, sums: Floats
) -> None:
    """Estimate the sums of those in a throng, and have their queries in `rest` find nothing."""
    found, ids = memory.empty(2 * SAMPLE_SIZE, np.uint32), memory.empty(2 * SAMPLE_SIZE, np.float64)
    askers = memory.empty(2 * SAMPLE_SIZE, np.int64)
    for asker in range(start, stop):
        size, weight = sample_throng(mates.index, queries, asker, found)
        if size:
            for i in range(size):
                askers[i], ids[i] = asker, mates.index.ids[found[i]]
            _add_neighbours(0, size, mates, queries, askers[:size], ids[:size], sums)
            for part in range(len(sums)):
                sums[part, asker] *= weight
            rest[len(rest) - 2, asker] = math.nan
