"""A session on a world that runs in this process and keeps a history."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from gumption.core.explanation import Explanation
from gumption.core.handles import address_of
from gumption.core.layout import ID
from gumption.engine.definitions.loads import scenario_name
from gumption.inspector import activity
from gumption.inspector.editor import Editor
from gumption.inspector.session import Session
from gumption.navigation.grid.cell_map import CellMap
from gumption.timeline.shadow import Shadow
from gumption.world.view import control_of, view_of
from gumption.world.world import World, blank_copy

_HISTORY_SECONDS = 120
_HISTORY_BYTES = 256 << 20
_LEAST_HISTORY = 10


class LiveSession(Session):
    def adopt(self, world: World, history: int | None) -> None:
        """Without a number for `history`, it keeps what fits a memory budget, and no less than the world kept."""
        self.world, self.view, self.editor = world, view_of(world), Editor(world)
        self._wanted = history
        self._own_history = self._kept = self.view.history.length
        self._built: object = None
        # By layout, the columns that decide a label. By layout and those columns' values, the label.
        self._label_cache: dict[object, Any] = {}
        # Not the world's own `at`, which the game may be using.
        self._past = blank_copy(world, World)
        self._shadow = Shadow(control_of(world).history, control_of(self._past).simulation)
        self._shown: object = None
        self.fit_history()

    def fit_history(self) -> None:
        world, length = self.world, self._wanted
        if self.view.history.length != self._kept:  # The game has called `keep_history`.
            self._own_history = self.view.history.length
        if length is None:
            size = sum(8 * len(table.data) * table.size for table in self.view.tables.values())
            if isinstance(grid := world.map, CellMap):
                # A snapshot has a float for each 32 cells of a faction's fog.
                size += len(control_of(world).simulation.fog.explored) * grid.width * grid.height // 4
            fitting = min(int(_HISTORY_SECONDS * world.tick_rate), _HISTORY_BYTES // max(size, 1))
            length = max(fitting, _LEAST_HISTORY)
        if (length := max(length, self._own_history)) != self.view.history.length:
            world.keep_history(length)
        self._kept = length

    def release_history(self) -> None:
        self._wanted = 0
        self.fit_history()

    @property
    def tick(self) -> int:
        return self.world.tick

    @property
    def ticks(self) -> Sequence[int]:
        return self.world.history or range(self.tick, self.tick + 1)

    def refresh(self) -> None:
        self.title = scenario_name(self.view.catalog.sources) or self._default_title
        if (built := tuple(self.view.kinds.values())) != self._built:
            self._built, self.revision = built, self.revision + 1
            self._label_cache.clear()

    def world_at(self, tick: int | None) -> World:
        if tick is None or tick == self.tick:
            return self.world
        return self._past_at(tick)

    def _past_at(self, tick: int) -> World:
        if (entry := self.view.history.at(tick).start) is not self._shown:
            self._shown = None
            self._shadow.seek(tick)
            self._shown = entry
        return self._past

    def explain(self, entity: int, tick: int) -> Explanation:
        return self.view.explain(entity, tick)

    def labels(self, entity: int, until: int | None = None) -> list[tuple[int, str | None]]:
        """Read from the snapshots, so that the world goes back only once for each different label."""
        cache = self._label_cache
        found: list[tuple[int, str | None]] = []
        history, place = self.view.history, self._place_of(entity)
        for tick in history.ticks if place else ():
            assert place is not None
            name, row = place
            saved = history.at(tick).start.snapshot.tables.get(name)
            if saved is None or row >= saved.data.shape[1] or saved.data[ID, row] != entity:
                found.append((tick, None))
                continue
            if (columns := cache.get(saved.layout)) is None:
                kind = view_of(self._past_at(tick)).kinds[name]
                named = (kind.layout.columns[column].name for column in activity.label_columns(kind))
                columns = cache[saved.layout] = [
                    saved.layout.index[n] for n in named if n in saved.layout.index
                ]
            if (key := (saved.layout, *(saved.data[column, row] for column in columns))) not in cache:
                kind = view_of(self._past_at(tick)).kinds[name]
                cache[key] = activity.labels(kind, np.array([row], np.uint32))[0][0]
            found.append((tick, cache[key]))
        return found

    def _place_of(self, entity: int) -> tuple[str, int] | None:
        if (alive := self.view.entity(entity)) is not None:
            return address_of(alive).table.name, address_of(alive).row
        for tick in self.world.history:
            for name, saved in self.view.history.at(tick).start.snapshot.tables.items():
                if len(rows := np.flatnonzero(saved.data[ID] == entity)):
                    return name, int(rows[0])
        return None
