"""A spatial index for each tag, and the kernels that query it. `spatial.py` describes the queries."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated

import numpy as np

from gumption.core.directory import slots_of
from gumption.expressions.view import View
from gumption.native.arrays import Floats, Ints, IntVector, Matrix, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import WritableInt
from gumption.senses.spatial import SpatialIndex, count_within, index_points, nearest_within, pairs_within


def kind_tag(kind: str) -> str:
    """A tag that only this kind has, even if another kind lists its name as a tag."""
    return f"@{kind}"


class TagIndex(SpatialIndex):
    """It is built from the view when first queried in a phase, and kept while nobody moves."""

    view: View
    pos: int  # The view's row.
    population: int  # That `members` and `slots` are for.
    version: WritableInt  # Of the view that `points` are from, or -1.
    members: Vector
    slots: IntVector
    points: Matrix
    list_members: Annotated[Callable[[], None], "void()"]

    def __init__(self, view: View, tag: str) -> None:
        settings = view.state.settings
        super().__init__(settings.ground)
        self.view, self.pos, self._tag = view, view.row("pos", settings.point), tag
        self.population, self.list_members = -2, self._list_members

    def _list_members(self) -> None:
        state = self.view.state
        tables = [table for table in state.tables.values() if self._tag in table.tags]
        ids = np.concatenate([np.empty(0), *(table.ids(table.live) for table in tables)])
        self.members = ids[np.argsort(slots_of(ids), kind="stable")]
        self.slots, self.points = slots_of(self.members), np.zeros((state.settings.dimensions, len(ids)))
        if len(ids) > len(self.ids):
            self.reserve(len(ids))
        self.version, self.population = -1, self.view.population


class Neighbourhood:
    """All kinds share one index for each tag."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._indexes: dict[str, TagIndex] = {}

    def index(self, tag: str) -> TagIndex:
        """Ask while building a node or compiling a query, since the first index adds positions to the view."""
        if tag not in self._indexes:
            self._indexes[tag] = TagIndex(self._view, tag)
        return self._indexes[tag]

    def prepare(self) -> None:
        for index in self._indexes.values():
            if index.population != self._view.population:
                index.list_members()


@kernel("void(TagIndex)")
def refresh_index(index: TagIndex) -> None:
    """It may call Python, so call it before `share`. The queries below call it themselves."""
    view = index.view
    if index.population != view.population:
        index.list_members()
    if index.version == view.version:
        return
    members, slots, points = index.members, index.slots, index.points
    shown, moved = view.data[index.pos], index.version < 0
    for axis in range(len(points)):
        places, kept = view.data[index.pos + 1 + axis], points[axis]
        for i in range(len(members)):
            # An entity that was spawned during this phase is not in the view yet.
            slot = np.uint64(min(slots[i], len(shown) - 1))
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
    return nearest_within(index, queries, index.view.threads)


@kernel("(i8[::1], f8[::1])(TagIndex, f8[:, ::1])")
def pairs_nearby(index: TagIndex, queries: Floats) -> tuple[Ints, Floats]:
    """Pairs of a query's number and an id, by query and then in entity order."""
    refresh_index(index)
    return pairs_within(index, queries, index.view.threads)
