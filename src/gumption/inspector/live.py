"""A session on a world that runs here, and keeps a history."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from gumption.core.explanation import Explanation
from gumption.core.layout import ID
from gumption.engine.definitions.loads import scenario_name
from gumption.inspector import activity as doings
from gumption.inspector.session import Session
from gumption.inspector.tuning import Tuning
from gumption.timeline.shadow import Shadow
from gumption.world.world import World

_HISTORY_SECONDS = 120
_HISTORY_BYTES = 256 << 20
_LEAST_HISTORY = 10


class Live(Session):
    def adopt(self, world: World, history: int | None) -> None:
        """Without a number for `history`, it keeps what fits in a budget of memory, or what the world did."""
        self.world, self.tuning = world, Tuning(world)
        self._wanted = history
        self._own_history = self._kept = world._history.length
        self._built: object = None
        self._known: dict[
            object, Any
        ] = {}  # The columns of a layout's labels, and the labels of their values.
        # Not the world's own `at`, which the game may be using.
        self._past = world._blank(World)
        self._shadow = Shadow(world._history, self._past._simulation)
        self._shown: object = None
        self.fit_history()

    def fit_history(self) -> None:
        world, length = self.world, self._wanted
        if world._history.length != self._kept:  # The game has called `keep_history`.
            self._own_history = world._history.length
        if length is None:
            size = sum(8 * len(table.data) * table.size for table in world._state.tables.values())
            fitting = min(int(_HISTORY_SECONDS * world.tick_rate), _HISTORY_BYTES // max(size, 1))
            length = max(fitting, _LEAST_HISTORY)
        if (length := max(length, self._own_history)) != world._history.length:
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
        self.title = scenario_name(self.world._simulation.definitions.catalog.sources) or self._default_title
        if (built := tuple(self.world._simulation.definitions.kinds.values())) != self._built:
            self._built, self.revision = built, self.revision + 1
            self._known.clear()

    def world_at(self, tick: int | None) -> World:
        if tick is None or tick == self.tick:
            return self.world
        return self._past_at(tick)

    def _past_at(self, tick: int) -> World:
        if (moment := self.world._history.frame(tick).left) is not self._shown:
            self._shown = None
            self._shadow.seek(tick)
            self._shown = moment
        return self._past

    def _thought(self, entity: int, tick: int) -> Explanation:
        return self.world._explain_past(float(entity), tick)

    def labels(self, entity: int, until: int | None = None) -> list[tuple[int, str | None]]:
        """Read from the snapshots, so that the world goes back only once for each different label."""
        known = self._known
        found: list[tuple[int, str | None]] = []
        history, place = self.world._history, self._place_of(entity)
        for tick in history.ticks if place else ():
            assert place is not None
            name, row = place
            saved = history.frame(tick).left.snapshot.tables.get(name)
            if saved is None or row >= saved.data.shape[1] or saved.data[ID, row] != entity:
                found.append((tick, None))
                continue
            if (columns := known.get(saved.layout)) is None:
                kind = self._past_at(tick)._simulation.definitions.kinds[name]
                named = (kind.layout.columns[column].name for column in doings.label_columns(kind))
                columns = known[saved.layout] = [
                    saved.layout.index[n] for n in named if n in saved.layout.index
                ]
            if (key := (saved.layout, *(saved.data[column, row] for column in columns))) not in known:
                kind = self._past_at(tick)._simulation.definitions.kinds[name]
                known[key] = doings.labels(kind, np.array([row], np.uint32))[0][0]
            found.append((tick, known[key]))
        return found

    def _place_of(self, entity: int) -> tuple[str, int] | None:
        if (alive := self.world._state.entity(float(entity))) is not None:
            return alive._table.name, alive._row
        for tick in self.world.history:
            for name, saved in self.world._history.frame(tick).left.snapshot.tables.items():
                if len(rows := np.flatnonzero(saved.data[ID] == entity)):
                    return name, int(rows[0])
        return None
