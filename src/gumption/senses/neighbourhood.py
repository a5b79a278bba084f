"""A spatial index for each tag, and the kernels that query it. `spatial.py` describes the queries."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from gumption.core.layout import ID
from gumption.core.table import SLOTS, Table
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Matrix, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import WritableInt
from gumption.senses.spatial import (
    SpatialIndex,
    count_within,
    group_repeats,
    index_points,
    nearest_within,
    pairs_within,
)
from gumption.senses.throngs import Throngs


def kind_tag(kind: str) -> str:
    """A tag that only this kind has, even if another kind lists its name as a tag."""
    return f"@{kind}"


class TagIndex(SpatialIndex):
    """It is built from the view when first queried in a phase, and kept while nobody moves."""

    view: View
    pos: int  # The view's row.
    population: WritableInt  # That `members` are for.
    version: WritableInt  # Of the view that `points` are from, or -1.
    count: WritableInt  # The arrays have room for more.
    members: Vector  # In entity order.
    points: Matrix
    tables: Sequence[Table]
    arrangement: int  # That `tables` are for.
    make_room: Annotated[Callable[[], None], "void()"]

    def __init__(self, view: View, tag: str) -> None:
        settings = view.state.settings
        super().__init__(settings.ground)
        self.view, self.pos, self._tag = view, view.row("pos", settings.point), tag
        self.population, self.arrangement, self.make_room = -2, -1, self._make_room
        self.members, self.points = np.empty(0), np.empty((settings.dimensions, 0))

    def _make_room(self) -> None:
        state = self.view.state
        self.tables = [table for table in state.tables.values() if self._tag in table.tags]
        if (rows := sum(table.size for table in self.tables)) > len(self.members):
            self.reserve(rows)
            self.points, self.members = np.zeros((len(self.points), len(self.ids))), np.zeros(len(self.ids))
        self.arrangement = state.arrangement


class Neighbourhood:
    """All kinds share one index for each tag."""

    def __init__(self, view: View) -> None:
        self._view, self.throngs = view, Throngs(are_thinned=True)
        self._indexes: dict[str, TagIndex] = {}

    def index(self, tag: str) -> TagIndex:
        """Ask while building a node or compiling a query, since the first index adds positions to the view."""
        if tag not in self._indexes:
            self._indexes[tag] = TagIndex(self._view, tag)
        return self._indexes[tag]

    def prepare(self) -> None:
        for index in self._indexes.values():
            if index.population != self._view.population:
                list_members(index)


@kernel("void(TagIndex)")
def list_members(index: TagIndex) -> None:
    rows, count = 0, 0
    for number in range(len(index.tables)):
        rows += index.tables[number].size
    if index.arrangement != index.view.state.arrangement or rows > len(index.members):
        index.make_room()
    members = index.members
    for number in range(len(index.tables)):
        for entity in index.tables[number].data[ID][: index.tables[number].size]:
            members[np.uint64(count)] = entity
            count += entity > 0
    if len(index.tables) > 1:
        ids, slots = memory.empty(count, np.float64), memory.empty(count, np.float64)
        for i in range(count):
            ids[i], slots[i] = members[i], int(members[i]) & (SLOTS - 1)
        order = sorted_order(slots)
        for i in range(count):
            members[i] = ids[order[i]]
    index.count, index.version, index.population = count, -1, index.view.population


@kernel
def member_number(index: TagIndex, entity: float) -> int:
    """Its place in `members`, or -1."""
    low, high, slot = 0, index.count, int(entity) & (SLOTS - 1)
    while low < high:
        middle = (low + high) >> 1
        if int(index.members[middle]) & (SLOTS - 1) < slot:
            low = middle + 1
        else:
            high = middle
    return low if low < index.count and index.members[low] == entity else -1


@kernel("void(TagIndex)")
def refresh_index(index: TagIndex) -> None:
    """It may call Python to make room, so call it before `share`. The queries below call it themselves."""
    view = index.view
    if index.population != view.population:
        list_members(index)
    if index.version == view.version:
        return
    members, points = index.members[: index.count], index.points
    shown, moved = view.data[index.pos], index.version < 0
    for axis in range(len(points)):
        places, kept = view.data[index.pos + 1 + axis], points[axis]
        for i in range(len(members)):
            # An entity that was spawned during this phase is not in the view yet.
            slot = np.uint64(min(int(members[i]) & (SLOTS - 1), len(shown) - 1))
            place = places[slot] if shown[slot] == members[i] else math.nan
            moved |= place != kept[i]
            kept[i] = place
    if moved:
        index_points(index, members, points)
    index.version = view.version


@kernel("f8[:, ::1](TagIndex, u4[::1], f8[:, ::1])")
def count_nearby(index: TagIndex, rows: Rows, queries: Floats) -> Floats:
    refresh_index(index)
    return count_within(index, queries, index.view.threads)


@kernel("f8[:, ::1](TagIndex, u4[::1], f8[:, ::1])")
def nearest_nearby(index: TagIndex, rows: Rows, queries: Floats) -> Floats:
    refresh_index(index)
    group_repeats(index)
    return nearest_within(index, queries, index.view.threads)


@kernel("(i8[::1], f8[::1])(TagIndex, f8[:, ::1])")
def pairs_nearby(index: TagIndex, queries: Floats) -> tuple[Ints, Floats]:
    """Pairs of a query's number and an id, by query and then in entity order."""
    refresh_index(index)
    return pairs_within(index, queries, index.view.threads)
