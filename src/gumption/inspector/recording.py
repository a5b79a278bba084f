"""A session that plays a recording."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gumption.core.events import batches_of
from gumption.core.explanation import Explanation
from gumption.core.handles import address_of
from gumption.inspector import activity
from gumption.inspector.lanes import MOST_LANES, Mark, marks_in
from gumption.inspector.session import RealTimeSession
from gumption.timeline.recordings.recording import replay, skim
from gumption.world.view import view_of
from gumption.world.world import World, open_recording

# How long one request may spend on following an agent through the recording. The next carries on.
_TIMELINE_SECONDS, _TRACE_SECONDS = 0.2, 3.0


class RecordingSession(RealTimeSession):
    """Showing, checking breakpoints and scanning for labels each have their own reader, since going back is slow."""

    source = "recording"

    def __init__(self, path: Path) -> None:
        super().__init__(path.stem)
        self._shown, self._checked, self._scanned, self._spare = (open_recording(path) for _ in range(4))
        self._tick, self.revision = self.ticks[0], 1
        self._rate = self.world_at(None).tick_rate
        self._lanes: dict[int, tuple[list[tuple[int, str | None]], list[Mark]]] = {}

    @property
    def can(self) -> dict[str, bool]:
        return {"play": True, "tune": False, "rewind": True}

    @property
    def tick(self) -> int:
        return self._tick

    @property
    def ticks(self) -> Sequence[int]:
        return self._shown.ticks

    def world_at(self, tick: int | None) -> World:
        if tick is not None and self.ticks[0] <= tick <= self.ticks[-1]:  # The game may have jumped over it.
            tick = self.ticks[bisect_right(self.ticks, tick) - 1]
        return self._shown.world_at(self._tick if tick is None else tick)

    def explain(self, entity: int, tick: int) -> Explanation:
        return self._shown.why(entity, tick)

    def labels(self, entity: int, until: int | None = None) -> list[tuple[int, str | None]]:
        found, marks = self._lanes[entity] = self._lanes.pop(entity, ([], []))
        if len(self._lanes) > MOST_LANES:
            del self._lanes[next(iter(self._lanes))]
        wanted = len(self.ticks) if until is None else bisect_right(self.ticks, until)
        end = time.monotonic() + (_TIMELINE_SECONDS if until is None else _TRACE_SECONDS)
        while len(found) < wanted and time.monotonic() < end:
            view = view_of(skim(self._scanned, tick := self.ticks[len(found)]))
            marks += (m for m in marks_in(batches_of(view.pending_events()), entity) if m["tick"] == tick)
            if (agent := view.entity(entity)) is None:
                found.append((tick, None))
                continue
            _, table, row, _ = address_of(agent)
            found.append((tick, activity.labels(view.kinds[table.name], np.array([row], np.uint32))[0][0]))
        return found

    def marks(self, entity: int) -> tuple[list[Mark], bool]:
        labels, marks = self._lanes.get(entity, ([], []))
        return marks, len(labels) == len(self.ticks)

    def play(self, speed: float | None) -> None:
        if self._tick == self.ticks[-1]:
            self.rewind(self.ticks[0])
        super().play(speed)

    def rewind(self, tick: int) -> None:
        world = self.world_at(tick)
        self.pause()
        self._tick, self.hit = world.tick, None
        self.breakpoints.check(world)

    @property
    def _tick_rate(self) -> float:
        return self._rate

    def _advance(self) -> None:
        if self._tick < self.ticks[-1]:
            self._tick = self.ticks[bisect_right(self.ticks, self._tick)]
            if self.breakpoints.all:
                world = skim(self._checked, self._tick)
                self.stop_at(
                    self.breakpoints.check(
                        world, view_of(world).pending_events(), partial(replay, self._spare)
                    )
                )
        if self._tick == self.ticks[-1]:
            self.pause()
