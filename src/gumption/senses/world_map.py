"""A world's map, as bodies and expressions use it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import xxhash

from gumption.core.errors import suggest
from gumption.expressions.values import ExpressionError
from gumption.expressions.view import View
from gumption.native.arrays import Floats
from gumption.native.pool import Pool
from gumption.navigation.base import BatchQueries, Map, Marker, batch_queries


class WorldMap:
    def __init__(self, view: View) -> None:
        self._state, self._pool = view.state, view.pool
        self.settings = view.state.settings
        self.map: Map | None = None
        self.queries: BatchQueries | None = None
        self.budget = math.inf
        self.kinds_with_bodies: list[str] = []  # The kinds that share the budget.
        self._edits: Floats | None = None
        self._key = 0.0

    def set_map(self, map_: Map) -> None:
        self.map = map_
        self.queries = self._state.map = batch_queries(map_)

    @property
    def pool(self) -> Pool:
        """For work that casts lines across the map. Only a grid takes several threads' casts at once."""
        return self._pool if self.queries is None or self.queries.cell_size else Pool(1)

    @property
    def axes(self) -> tuple[int, ...]:
        """Those of a position that the map has."""
        return (0, 1, 2) if self.map is not None and self.map.dimensions == 3 else self.settings.ground

    @property
    def key(self) -> float:
        """A hash of the map's edits, for a route to remember which map it was checked against."""
        assert self.queries is not None
        if (edits := self.queries.edits()) is not self._edits:
            self._edits = edits
            self._key = float(xxhash.xxh3_64_intdigest(edits.astype("<f8").tobytes()) >> 12)
        return self._key

    def allowance(self, kind: str) -> float:
        """A kind's share of the tick's budget goes by how many entities it has."""
        if self.budget == math.inf:
            return math.inf
        sizes = {name: len(self._state.tables[name].live) for name in self.kinds_with_bodies}
        return self.budget * sizes[kind] / max(sum(sizes.values()), 1)

    def place(self, point: Sequence[float]) -> tuple[float, ...]:
        """A point of the map as a position in the world."""
        cells = dict(zip(self.axes, point, strict=False))
        return tuple(float(cells.get(axis, 0.0)) for axis in range(self.settings.dimensions))

    def markers(self, name: str) -> list[Marker]:
        """Those with this name, or else those of this type."""
        markers = self.map.markers if self.map is not None else ()
        found = [m for m in markers if m.name == name] or [m for m in markers if m.type == name]
        if not found:
            hint = suggest(name, filter(None, (text for m in markers for text in (m.name, m.type))), "It has")
            raise ExpressionError(
                f'the map has no marker "{name}"', hint if self.map else "The world has no map."
            )
        return found
