"""Influence maps. A map is not stored as cells: it is worked out exactly, from its sources, wherever it is read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gumption.core.state import State
from gumption.expressions.view import View
from gumption.native.arrays import Floats, Ints
from gumption.senses.spatial import SpatialIndex, index_points, pairs_within

# Of the nearness, which is 1 at the source and 0 at its radius.
FALLOFFS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda nearness: nearness,
    "quadratic": lambda nearness: nearness * nearness,
    "none": np.ones_like,
}

# The rows of an array of sources. Only marks, which are what a trail is made of, have the last.
_X, _Y, _STRENGTH, _TICK = range(4)
_NO_MARKS: Floats = np.empty((4, 0))
_MARKS_A_RADIUS = 4
_POINTS_A_BATCH = 2048


class InfluenceLayer(NamedTuple):
    """One kind's contribution to one map. `trail` is in ticks."""

    name: str
    kind: str
    radius: float
    falloff: str
    trail: int

    @property
    def key(self) -> str:
        return f"@influence.{self.kind}.{self.name}"

    @property
    def columns(self) -> list[str]:
        return [f"{self.key}.{part}" for part in ("x", "y", "strength")]

    def sources(self, state: State) -> Floats:
        table = state.tables[self.kind]
        first = table.layout.index[self.columns[0]]
        found = table.data[first : first + _TICK].take(table.live, axis=1)
        return found.compress(found[_STRENGTH] != 0, axis=1)

    def marks(self, state: State) -> Floats:
        """As sources, with the strength that each has left."""
        marks = state.extras.get(self.key, _NO_MARKS)
        faded = np.vstack([marks[:_STRENGTH], self._strength_left(marks, state.tick)])
        return faded.compress(faded[_STRENGTH] != 0, axis=1)

    def leave_marks(self, state: State) -> None:
        """A small square keeps only its strongest mark of each sign, so a trail grows with area and not with time."""
        sources = self.sources(state)
        fresh = np.vstack([sources, np.full(sources.shape[1], float(state.tick))])
        marks = np.hstack([fresh, state.extras.get(self.key, _NO_MARKS)])
        left = self._strength_left(marks, state.tick)
        squares = np.vstack([np.floor(marks[:_STRENGTH] / self.radius * _MARKS_A_RADIUS), left < 0])
        order = np.lexsort((-abs(left), *squares))
        squares, kept = squares.take(order, axis=1), left[order] != 0
        kept[1:] &= (squares[:, 1:] != squares[:, :-1]).any(axis=0)
        if kept.any():
            state.extras[self.key] = marks.take(order[kept], axis=1)
        else:
            state.extras.pop(self.key, None)

    def _strength_left(self, marks: Floats, tick: int) -> Floats:
        return marks[_STRENGTH] * np.maximum(1 - (tick - marks[_TICK]) / max(self.trail, 1), 0.0)  # type: ignore[no-any-return]


def is_valid(key: str, marks: Floats) -> bool:
    """Whether a layer could have left these marks under this key."""
    return key.startswith("@influence.") and len(marks) == len(_NO_MARKS)


def layer_of(name: str, kind: str, record: Any, tick_rate: float) -> InfluenceLayer:
    trail = record["trail"]
    ticks = trail.fixed_ticks(tick_rate) if trail else 0
    return InfluenceLayer(name, kind, record["radius"], record["falloff"], ticks)


def maps_in(definitions: Any, tick_rate: float) -> dict[str, tuple[InfluenceLayer, ...]]:
    """Layers are in the order of their kinds' names, so that sums do not depend on the order of loading."""
    maps: dict[str, tuple[InfluenceLayer, ...]] = {}
    for kind, definition in sorted(definitions.kinds.items()):
        for name, record in (definition.record["influence"] or {}).items():
            maps[name] = (*maps.get(name, ()), layer_of(name, kind, record, tick_rate))
    return maps


class _IndexedSources:
    def __init__(self, layer: InfluenceLayer, sources: Floats) -> None:
        self.layer, self.sources = layer, sources
        self._index = SpatialIndex()
        index_points(
            self._index, np.arange(1.0, sources.shape[1] + 1), np.ascontiguousarray(sources[:_STRENGTH])
        )

    def contributions(self, points: Floats) -> Iterator[tuple[Ints, Floats]]:
        """For each pair of a point and a source that reaches it: the point's number, and the influence."""
        radius = self.layer.radius
        for start in range(0, points.shape[1], _POINTS_A_BATCH):
            part = points[:, start : start + _POINTS_A_BATCH]
            count = part.shape[1]
            where, ids = pairs_within(
                self._index,
                np.ascontiguousarray(np.vstack([part, np.full(count, radius), np.zeros(count)])),
                1,
            )
            x, y, strength = self.sources.take(ids.astype(np.intp) - 1, axis=1)
            x, y = x - part[_X].take(where), y - part[_Y].take(where)
            nearness = np.maximum(1 - np.sqrt(x * x + y * y) / radius, 0.0)
            yield where + start, strength * FALLOFFS[self.layer.falloff](nearness)


class InfluenceField:
    """One influence map, as its sources are on one tick."""

    def __init__(self, state: State, layers: Sequence[InfluenceLayer]) -> None:
        self._live = [
            _IndexedSources(layer, found) for layer in layers if (found := layer.sources(state)).size
        ]
        self._trails = [
            _IndexedSources(layer, found)
            for layer in layers
            if layer.trail and (found := layer.marks(state)).size
        ]

    def at(self, points: Floats) -> Floats:
        """`points` has a row for each axis of the ground.

        Sources add up. A mark counts only where it is stronger than they are, or one that stood still would
        count twice.
        """
        above, below = np.zeros((2, points.shape[1]))
        for indexes, raise_, lower in ((self._live, np.add, np.add), (self._trails, np.maximum, np.minimum)):
            for indexed in indexes:
                for where, values in indexed.contributions(points):
                    raise_.at(above, where, np.maximum(values, 0.0))
                    lower.at(below, where, np.minimum(values, 0.0))
        return above + below

    def reach(self) -> tuple[float, ...] | None:
        """The least x and y and the greatest that any source reaches."""
        corners = [
            indexed.sources[:_STRENGTH] + side * indexed.layer.radius
            for indexed in (*self._live, *self._trails)
            for side in (-1, 1)
        ]
        if not corners:
            return None
        joined = np.hstack(corners)
        return (*joined.min(axis=1).tolist(), *joined.max(axis=1).tolist())


class Influences:
    """Caches each map's field until its sources change."""

    def __init__(self, view: View) -> None:
        self._state = view.state
        self._moment = (-1, -1)
        self._fields: dict[tuple[InfluenceLayer, ...], InfluenceField] = {}

    def changed(self) -> None:
        self._fields.clear()

    def field(self, layers: tuple[InfluenceLayer, ...]) -> InfluenceField:
        if self._moment != (moment := (self._state.tick, self._state.population)):
            self._moment = moment
            self.changed()
        if layers not in self._fields:
            self._fields[layers] = InfluenceField(self._state, layers)
        return self._fields[layers]
