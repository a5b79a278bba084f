"""A spatial index for each tag."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gumption.core.directory import slots_of
from gumption.expressions.view import View
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.pool import joined_each
from gumption.senses.spatial import SpatialIndex

_NANOSECONDS_A_QUERY = 200


def kind_tag(kind: str) -> str:
    """A tag that only this kind has, even if another kind lists its name as a tag."""
    return f"@{kind}"


@dataclass
class _Members:
    population: int
    ids: Floats
    slots: Ints
    version: int = -1
    points: Floats = field(default_factory=lambda: np.empty((0, 0)))
    index: SpatialIndex | None = None


class Neighbourhood:
    """Indexes are built from the view when first asked for in a phase, and kept while nobody moves."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._members: dict[str, _Members] = {}

    def publish_positions(self) -> None:
        """Called when a query is compiled, so that a world without one copies no positions."""
        self._row = self._view.row("pos", self._view.state.settings.point)

    def count(self, tag: str, queries: Floats) -> Floats:
        """`queries` has a row for each axis of the centre, one for the radius and one for the asker's id."""
        return self._ask(self.index(tag).count, queries)

    def nearest(self, tag: str, queries: Floats) -> Floats:
        return self._ask(self.index(tag).nearest, queries)

    def within(self, tag: str, queries: Floats) -> tuple[Ints, Floats]:
        """Pairs of a query's number and an id, by query and then in entity order."""
        index = self.index(tag)

        def work(_: int, start: int, stop: int) -> tuple[Ints, Floats]:
            part = queries[:, start:stop]
            askers, ids = index.within(part[:-2], part[-2], part[-1])
            if start:
                askers += start
            return askers, ids

        return joined_each(self._view.pool.share(work, queries.shape[1], _NANOSECONDS_A_QUERY))

    def index(self, tag: str) -> SpatialIndex:
        view, members = self._view, self._members.get(tag)
        if members is None or members.population != view.population:
            members = self._members[tag] = self._gather(tag)
        if members.version != view.version or members.index is None:
            settings = view.state.settings
            places = view.data[self._row + 1 : self._row + 1 + settings.dimensions]
            if members.index is None or have_moved(places, members.slots, members.points):
                members.points = places.take(members.slots, axis=1)
                members.index = SpatialIndex(members.ids, members.points, settings.ground)
            members.version = view.version
        return members.index

    def _gather(self, tag: str) -> _Members:
        view = self._view
        tables = [table for table in view.state.tables.values() if tag in table.tags]
        ids = np.concatenate([np.empty(0), *(table.ids(table.live) for table in tables)])
        slots = slots_of(ids)
        # An entity that was spawned during this phase is not in the view yet.
        shown = np.flatnonzero(view.data[self._row].take(slots, mode="clip") == ids)
        shown = shown[np.argsort(slots[shown], kind="stable")]
        return _Members(view.population, ids[shown], slots[shown])

    def _ask(self, method: Callable[[Floats, Floats, Floats], Floats], queries: Floats) -> Floats:
        def work(_: int, start: int, stop: int) -> tuple[Floats]:
            part = queries[:, start:stop]
            return (method(part[:-2], part[-2], part[-1]),)

        answers: Floats = joined_each(self._view.pool.share(work, queries.shape[1], _NANOSECONDS_A_QUERY))[0]
        return answers


@kernel("b1(f8[:, ::1], i8[::1], f8[:, ::1])")
def have_moved(places: Floats, slots: Ints, points: Floats) -> bool:
    for axis in range(len(points)):
        for i in range(len(slots)):
            if places[axis, np.uint64(slots[i])] != points[axis, i]:
                return True
    return False
