"""Influence maps. A map is not stored as cells: it is worked out exactly, from its sources, wherever it is read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gumption.expressions.view import View
from gumption.native.arrays import Floats
from gumption.navigation.mesh.floors import SAME_FLOOR
from gumption.senses.buffer import Buffer
from gumption.senses.influence_kernels import (
    FALLOFFS,
    MARK_WIDTH,
    IndexedSources,
    InfluenceField,
    LayerState,
    refresh_layer,
)
from gumption.senses.world_map import WorldMap

_PREFIX = "@influence."


class InfluenceLayer(NamedTuple):
    """One kind's contribution to one map. `trail` is in ticks."""

    name: str
    kind: str
    radius: float
    falloff: str
    trail: int

    @property
    def key(self) -> str:
        return f"{_PREFIX}{self.kind}.{self.name}"

    @property
    def columns(self) -> list[str]:
        return [f"{self.key}.{part}" for part in ("x", "y", "strength")]


def is_valid(key: str, marks: Floats) -> bool:
    """Whether a layer could have left these marks under this key."""
    return key.startswith(_PREFIX) and len(marks) in (MARK_WIDTH, MARK_WIDTH + 1)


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


class Influences:
    """Every layer's sources, which all its readers share, and the marks that trails are made of."""

    def __init__(self, view: View, world_map: WorldMap) -> None:
        self._view, self._world_map = view, world_map
        self._layers: dict[InfluenceLayer, LayerState] = {}
        self._marks: dict[str, Buffer] = {}
        view.state.extra_stores.append(self)

    @property
    def _width(self) -> int:
        return MARK_WIDTH + (self._world_map.headroom > 0)

    def state_of(self, layer: InfluenceLayer) -> LayerState:
        if layer in self._layers:
            return self._layers[layer]
        state = self._view.state

        def find_columns() -> None:
            table = made.table = state.tables[layer.kind]
            made.column, made.layout_version = table.layout.index[layer.columns[0]], table.layout_version

        made = self._layers[layer] = LayerState(
            state=state,
            radius=layer.radius,
            falloff=FALLOFFS.index(layer.falloff),
            trail=float(layer.trail),
            marks=self._marks.setdefault(layer.key, Buffer(self._width)),
            width=self._width,
            floor_gap=SAME_FLOOR * self._world_map.headroom,
            table=state.globals,  # The kind may not be loaded yet.
            layout_version=-1,
            find_columns=find_columns,
            tick=-1,
            live=IndexedSources(self._width),
            faded=IndexedSources(self._width),
        )
        return made

    def field(self, layers: Sequence[InfluenceLayer]) -> InfluenceField:
        return InfluenceField(layers=list(map(self.state_of, layers)), threads=self._view.threads)

    def reach(self, layers: Sequence[InfluenceLayer]) -> tuple[float, ...] | None:
        """The least x and y and the greatest that any source reaches."""
        corners = [np.empty((0, 2))]
        for layer in map(self.state_of, layers):
            refresh_layer(layer)
            for indexed in (layer.live, layer.faded):
                corners += (indexed.sources.read()[:, :2] + side * layer.radius for side in (-1, 1))
        joined = np.vstack(corners)
        return (*joined.min(axis=0).tolist(), *joined.max(axis=0).tolist()) if len(joined) else None

    def save(self) -> dict[str, Floats]:
        return {key: marks.read().T.copy() for key, marks in self._marks.items() if marks.used}

    def load(self, extras: dict[str, Floats]) -> None:
        for marks in self._marks.values():
            marks.used = 0
        for key in list(extras):
            if is_valid(key, extras[key]) and len(saved := extras.pop(key)) == self._width:
                self._marks.setdefault(key, Buffer(self._width)).write(saved.T)
