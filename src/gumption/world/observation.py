"""A world's calls for looking at it. None of them changes its checksum."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import NDArray

from gumption.brains.chart_log import Watch
from gumption.core.arguments import require_count
from gumption.core.drawing import Shape
from gumption.senses.influence_layers import maps_in
from gumption.senses.influence_raster import InfluenceMap, rasterise
from gumption.world.claims import Claim, claims_of
from gumption.world.debugging.pen import Pen
from gumption.world.debugging.profile import Profile
from gumption.world.debugging.profiler import profiling
from gumption.world.debugging.shapes import LAYERS, collect
from gumption.world.entity import Entity, Group
from gumption.world.spawning import SpawnCalls


class ObservationCalls(SpawnCalls):
    _pen: Pen

    def claims(self, entity: Entity | None = None, *, holder: Entity | None = None) -> list[Claim]:
        """What agents have claimed or reserved: all of it, or that on one entity, or that of one holder."""
        state = self._simulation.state
        return claims_of(
            state,
            self._simulation.definitions.claims,
            *(None if one is None else state.id_of(one) for one in (entity, holder)),
        )

    def influence(
        self,
        name: str,
        *,
        bounds: tuple[float, float, float, float] | None = None,
        cell_size: float | None = None,
        height: float | None = None,
    ) -> InfluenceMap:
        """An influence map as an array. By default it covers the world's grid, or else all that is influenced.

        On a baked mesh it is for the floor at this `height`, or else for all floors together.
        """
        return rasterise(
            self._simulation.influences,
            self._simulation.world_map.map,
            maps_in(self._simulation.definitions.catalog, self.tick_rate),
            name,
            bounds,
            cell_size,
            height,
        )

    def visible(self, faction: str) -> NDArray[np.uint8]:
        """The fog of war, indexed [row, column]: 2 where the faction sees now, 1 where it has seen, and else 0.

        What it explores is kept from the first call on, so make one before play.
        """
        return self._simulation.fog.visible(faction, self._simulation.definitions.kinds)

    def trace(self, who: Entity | Group | str, capacity: int = 32, blocked: bool = True) -> None:
        """Keep the latest chart entries of an entity, a group or a kind, and report blocked transitions."""
        require_count("capacity", capacity)
        self._watch(who, Watch(int(capacity), bool(blocked)))

    def untrace(self, who: Entity | Group | str) -> None:
        """Stop what `trace` started."""
        self._watch(who, None)

    def _watch(self, who: Entity | Group | str, watch: Watch | None) -> None:
        tracer = self._simulation.chart_log
        if isinstance(who, str):
            tracer.watch(self._simulation.definitions.kind(who).table, [0.0], watch)
            return
        for kind, rows in self._simulation.living(self._ids_of(who)):
            tracer.watch(kind.table, kind.table.ids(rows).tolist(), watch)

    @property
    def draw(self) -> Pen:
        """Draws the game's own debug shapes: `circle`, `line`, `path`, `polygon` and `text`."""
        return self._pen

    def shapes(
        self,
        who: Entity | Group | str | None = None,
        *,
        layers: str | Iterable[str] = LAYERS,
        view: tuple[float, float, float, float] | None = None,
    ) -> list[Shape]:
        """The debug shapes of an entity, a group, a kind or everyone. `view` leaves out those far from a box."""
        ids = None if who is None else self._ids_of(self.entities(who) if isinstance(who, str) else who)
        return collect(self._simulation, ids, layers, view)

    def profile(self) -> AbstractContextManager[Profile]:
        """`with world.profile() as profile:` times the ticks in the block by phase, kind and node."""
        return profiling(self._simulation)
