"""A session on a world that runs in this process and keeps a history."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from gumption.core.events import Events
from gumption.core.explanation import Explanation
from gumption.engine.definitions.kind import Kind
from gumption.engine.definitions.loads import scenario_name
from gumption.inspector.breakpoints import Hit
from gumption.inspector.editor import Editor
from gumption.inspector.lanes import Lanes, Mark
from gumption.inspector.retention import Retention
from gumption.inspector.session import Session
from gumption.timeline.history import HistoryTick
from gumption.timeline.shadow import Shadow
from gumption.world.view import control_of, view_of
from gumption.world.world import World, blank_copy

# How long one request may spend on checking breakpoints in the past. The next carries on.
_SCAN_SECONDS = 0.05


class LiveSession(Session):
    def adopt(self, world: World, history: int | None) -> None:
        """Without a number for `history`, it keeps what fits a memory budget, and no less than the world kept."""
        self.world, self.view, self.editor = world, view_of(world), Editor(world)
        self._past_ticks, self._retention = control_of(world).history, Retention(world, history)
        self._built: object = None
        self._lanes = Lanes(self._past_ticks, self._kind_at)
        self._spare: tuple[World, Shadow] | None = None
        # Not the world's own `at`, which the game may be using.
        self._past = blank_copy(world, World)
        self._shadow = Shadow(control_of(world).history, control_of(self._past).simulation)
        self._shown: HistoryTick | None = None
        self.fit_history()

    def fit_history(self) -> None:
        self._retention.fit()

    def release_history(self) -> None:
        self._retention.release()

    @property
    def tick(self) -> int:
        return self.world.tick

    @property
    def ticks(self) -> Sequence[int]:
        return self.world.history or range(self.tick, self.tick + 1)

    def refresh(self) -> None:
        self.title = scenario_name(self.view.catalog.sources) or self._default_title
        self._follow_definitions()

    def _follow_definitions(self) -> None:
        if (built := tuple(self.view.kinds.values())) != self._built:
            self._built, self.revision = built, self.revision + 1
            self.breakpoints.follow(self.world)

    def world_at(self, tick: int | None) -> World:
        if tick is None or tick == self.tick:
            return self.world
        return self._past_at(tick)

    def _past_at(self, tick: int) -> World:
        if (entry := self._past_ticks.stored(tick)) is not self._shown:
            self._shown = None
            self._shadow.seek(tick)
            self._shown = entry
        return self._past

    def explain(self, entity: int, tick: int) -> Explanation:
        return self.view.explain(entity, tick)

    def labels(self, entity: int, until: int | None = None) -> list[tuple[int, str | None]]:
        return self._lanes.labels(entity)

    def marks(self, entity: int) -> tuple[list[Mark], bool]:
        return self._lanes.marks(entity)

    def _kind_at(self, name: str, tick: int) -> Kind:
        """Any tick with the same definitions will do."""
        then, shown = self._past_ticks.stored(tick).start, self._shown and self._shown.start
        same = shown and shown.catalog is then.catalog and shown.registry is then.registry
        return view_of(self._past if same else self._past_at(tick)).kind(name)

    def check_breakpoints(self, events: Events) -> Hit | None:
        """After a tick of the world."""
        if not self.breakpoints.all:
            return None
        self._follow_definitions()
        return self.breakpoints.check(self.world, events, self._replay)

    def scan(self, start: int, end: int) -> int:
        self.hit, points, deadline = None, self.breakpoints.copy(), time.monotonic() + _SCAN_SECONDS
        if not points.all or start >= end:
            return end
        points.check(self._past_at(start))
        for tick in range(start + 1, end + 1):
            events = Events(control_of(self.world).state, self._past_ticks.events_of(tick - 1))
            self.stop_at(points.check(self._past_at(tick), events, self._replay))
            if self.hit is not None or time.monotonic() > deadline:
                break
        return tick

    def _replay(self, tick: int, prepare: Callable[[World], None]) -> World | None:
        if tick - 1 not in self._past_ticks.ticks:
            return None
        if self._spare is None:
            blank = blank_copy(self.world, World)
            self._spare = blank, Shadow(self._past_ticks, control_of(blank).simulation)
        world, shadow = self._spare
        shadow.replay(tick - 1, lambda: prepare(world))
        return world
