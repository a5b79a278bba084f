"""Reads influence maps, and leaves the marks of trails."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from gumption.core.layout import ID
from gumption.core.state import State
from gumption.core.table import Table
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt
from gumption.native.threads import share, slice_count
from gumption.senses.buffer import Buffer, copy_rows, in_use, resized
from gumption.senses.lexical_order import lexical_order
from gumption.senses.spatial import SpatialIndex, index_points, pairs_within

FALLOFFS = ("linear", "quadratic", "none")
_LINEAR, _QUADRATIC = 0, 1

# A source or a mark, with the tick on which it was there.
_X, _Y, _STRENGTH, _TICK, MARK_WIDTH = range(5)
_HEIGHT = MARK_WIDTH  # One more, on a map with floors above floors.
_MARKS_A_RADIUS = 4
_POINTS_A_BATCH = 256
_NANOSECONDS_A_POINT = 100.0


class IndexedSources(SpatialIndex):
    """Its ids count the sources from 1."""

    sources: Buffer

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sources = Buffer(width)


class LayerState(Struct):
    """`live` are the kind's entities and `faded` the marks, as they were on `tick` with `population`."""

    state: State
    radius: float
    falloff: int
    trail: float
    width: int  # Of a source or a mark.
    floor_gap: float  # Or 0. It reaches nothing that is this far above or below it.
    marks: Buffer
    table: Table
    column: int  # The first of x, y, strength and any height.
    layout_version: int
    find_columns: Annotated[Callable[[], None], "void()"]
    tick: WritableInt  # Or -1, once the sources have changed.
    population: WritableInt
    live: IndexedSources
    faded: IndexedSources


class InfluenceField(Struct):
    layers: Sequence[LayerState]
    threads: int


@kernel("f8[:, ::1](LayerState)")
def _present_sources(layer: LayerState) -> Floats:
    if layer.layout_version != layer.table.layout_version:
        layer.find_columns()
    data, column, count = layer.table.data, layer.column, 0
    sources: Floats = memory.empty((layer.table.size, layer.width), np.float64)
    ids, strengths = data[ID], data[column + _STRENGTH]
    for row in range(len(sources)):
        if strengths[row] != 0.0 and ids[row] > 0.0:
            for part in range(_TICK):
                sources[count, part] = data[column + part, row]
            sources[count, _TICK] = layer.state.tick
            if layer.floor_gap:
                sources[count, _HEIGHT] = data[column + _STRENGTH + 1, row]
            count += 1
    return sources[:count]


@kernel(inline=True)
def _strength_left(layer: LayerState, mark: Floats) -> float:
    return float(mark[_STRENGTH] * max(1.0 - (layer.state.tick - mark[_TICK]) / layer.trail, 0.0))


@kernel("void(LayerState)")
def leave_marks(layer: LayerState) -> None:
    """A small square keeps only its strongest mark of each sign, so a trail grows with area and not with time."""
    fresh, old = _present_sources(layer), in_use(layer.marks)
    marks = memory.empty((len(fresh) + len(old), layer.width), np.float64)
    copy_rows(marks, fresh)
    copy_rows(marks[len(fresh) :], old)
    keys = memory.empty((4, len(marks)), np.float64)
    for i in range(len(marks)):
        left = _strength_left(layer, marks[i])
        keys[0, i], keys[3, i] = left < 0.0, -abs(left)
        if layer.floor_gap:
            keys[0, i] += 2 * np.floor(marks[i, _HEIGHT] / layer.floor_gap)
        keys[1, i] = np.floor(marks[i, _Y] / layer.radius * _MARKS_A_RADIUS)
        keys[2, i] = np.floor(marks[i, _X] / layer.radius * _MARKS_A_RADIUS)
    kept, count, last = resized(layer.marks, len(marks)), 0, (-0.5, 0.0, 0.0)
    for i in lexical_order(keys):
        square = keys[0, i], keys[1, i], keys[2, i]
        if keys[3, i] != 0.0 and square != last:
            memory.copy_into(kept[count], marks[i])
            count += 1
        last = square
    layer.marks.used = count


@kernel("void(IndexedSources, f8[:, ::1])")
def _index_sources(indexed: IndexedSources, sources: Floats) -> None:
    count = len(sources)
    copy_rows(resized(indexed.sources, count), sources)
    if count:
        ids, points = memory.empty(count, np.float64), memory.empty((2, count), np.float64)
        for i in range(count):
            ids[i], points[0, i], points[1, i] = i + 1, sources[i, _X], sources[i, _Y]
        index_points(indexed, ids, points)


@kernel("void(LayerState)")
def refresh_layer(layer: LayerState) -> None:
    state = layer.state
    if layer.tick == state.tick and layer.population == state.population:
        return
    _index_sources(layer.live, _present_sources(layer))
    if layer.trail:
        marks, count = in_use(layer.marks), 0
        faded = memory.empty((len(marks), layer.width), np.float64)
        for i in range(len(marks)):
            memory.copy_into(faded[count], marks[i])
            faded[count, _STRENGTH] = _strength_left(layer, marks[i])
            count += faded[count, _STRENGTH] != 0.0
        _index_sources(layer.faded, faded[:count])
    layer.tick, layer.population = state.tick, state.population


@kernel("f8[:, ::1](InfluenceField, u4[::1], f8[:, ::1])")
def influence_at(field: InfluenceField, rows: Rows, points: Floats) -> Floats:
    """One row of values. `points` has a row for each axis of the ground, and may have one for the height."""
    for number in range(len(field.layers)):
        refresh_layer(field.layers[number])
    count = points.shape[1]
    values: Floats = memory.empty((1, count), np.float64)
    share(
        _read_slice, slice_count(field.threads, count, _NANOSECONDS_A_POINT), count, field, points, values[0]
    )
    return values


@kernel("void(i8, i8, InfluenceField, f8[:, ::1], f8[::1])")
def _read_slice(start: int, stop: int, field: InfluenceField, points: Floats, values: Floats) -> None:
    """Sources add up. A mark counts only where it is stronger than they are, or one that stood still would
    count twice.
    """
    for first in range(start, stop, _POINTS_A_BATCH):
        marked, count = memory.mark(), min(stop - first, _POINTS_A_BATCH)
        queries, sums = memory.zeros((4, count), np.float64), memory.zeros((2, count), np.float64)
        for i in range(count):
            queries[0, i], queries[1, i] = points[0, first + i], points[1, first + i]
        heights = points[2][first : first + count] if len(points) == 3 else points[0][:0]
        for of_marks in range(2):
            for number in range(len(field.layers)):
                layer = field.layers[number]
                indexed = layer.faded if of_marks else layer.live
                if indexed.sources.used:
                    _contribute(layer, indexed, of_marks == 1, queries, heights, sums)
        for i in range(count):
            values[first + i] = sums[0, i] + sums[1, i]
        memory.release(marked)


@kernel("void(LayerState, IndexedSources, b1, f8[:, ::1], f8[::1], f8[:, ::1])")
def _contribute(
    layer: LayerState, indexed: IndexedSources, of_marks: bool, queries: Floats, heights: Floats, sums: Floats
) -> None:
    """`sums` has a row for the influence above zero, and one for that below."""
    sources, radius, falloff = indexed.sources.rows, layer.radius, layer.falloff
    for i in range(queries.shape[1]):
        queries[2, i] = radius
    askers, ids = pairs_within(indexed, queries, 1)
    for pair in range(len(ids)):
        i, source = askers[pair], sources[int(ids[pair]) - 1]
        if len(heights) and layer.floor_gap and not abs(source[_HEIGHT] - heights[i]) < layer.floor_gap:
            continue
        x, y = source[_X] - queries[0, i], source[_Y] - queries[1, i]
        nearness = max(1.0 - math.sqrt(x * x + y * y) / radius, 0.0)
        weight = nearness if falloff == _LINEAR else nearness * nearness if falloff == _QUADRATIC else 1.0
        value = source[_STRENGTH] * weight
        if of_marks:
            sums[0, i], sums[1, i] = max(sums[0, i], value), min(sums[1, i], value)
        else:
            sums[int(value < 0.0), i] += value
