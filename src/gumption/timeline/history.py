"""The latest ticks of a world: a ring of snapshots, and the tick records that lead from each to the next."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from gumption.core.errors import UsageError
from gumption.core.events import EventRecord, Events
from gumption.core.journal import TickRecord
from gumption.core.registry import Registry
from gumption.core.snapshot import StateCopy, take_snapshot
from gumption.engine.definitions.catalog import Catalog
from gumption.engine.simulation import Simulation
from gumption.native.arrays import Floats, Rows
from gumption.timeline.event_delivery import EventDelivery
from gumption.timeline.saves.resuming import go_back


class HistoryEntry(NamedTuple):
    """A state, with the definitions and registrations that held in it."""

    snapshot: StateCopy
    catalog: Catalog
    registry: Registry


class Changes(NamedTuple):
    """The rows of a table in which some columns differ from the tick before, and those columns' cells."""

    columns: list[int]
    rows: Rows
    cells: Floats


@dataclass(slots=True, eq=False)
class HistoryTick:
    """`start` is what the previous step left. The tick record starts from there, unless there is a `rebased`.

    A tick with `changes` is no keyframe. Once it is `thinned`, its snapshot has no tables and no extras.
    """

    start: HistoryEntry
    rebased: HistoryEntry | None = None
    record: TickRecord | None = None
    changes: dict[str, Changes] | None = None
    thinned: bool = False


class Thinner(Protocol):
    whole: int

    def changes(self, before: HistoryTick, after: HistoryEntry) -> dict[str, Changes] | None: ...
    def rebuild(self, tick: int) -> StateCopy: ...


class History:
    """It listens to the simulation while its length is above 0."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._state = simulation, simulation.state
        self.length = 0
        self.thinner: Thinner | None = None
        self.delivery = EventDelivery(simulation)
        self.no_events = Events(self._state, ())
        self._kept: deque[HistoryTick] = deque()
        self._spare: list[StateCopy] = []  # Nothing refers to these, so their buffers can be filled again.
        self._reached = 0
        self._registry, self._registered = simulation.registry.copy(), self._registrations()

    @property
    def ticks(self) -> range:
        if not self._kept or self._kept[-1].start.snapshot.tick != self._state.tick:
            return range(0)
        return range(self._kept[0].start.snapshot.tick, self._state.tick + 1)

    @property
    def replaying(self) -> bool:
        return self._state.tick < self._reached or self._simulation.testing_sync

    def keep(self, length: int) -> None:
        if length and not self.length:
            self._simulation.add_listener(self)
        elif self.length and not length:
            self._simulation.remove_listener(self)
            self._forget()
        self.length = length
        self._trim()
        self._spare.clear()

    def restart(self) -> None:
        """Make the present the earliest tick, as the past that was kept does not lead here."""
        self._forget()
        if self.length:
            self._kept.append(HistoryTick(self._capture()))

    def at(self, tick: int) -> HistoryTick:
        if not (kept := self.stored(tick)).thinned:
            return kept
        assert self.thinner is not None
        return HistoryTick(
            kept.start._replace(snapshot=self.thinner.rebuild(tick)), kept.rebased, kept.record
        )

    def events_of(self, tick: int) -> Sequence[EventRecord]:
        """Those that steps have given for a tick."""
        return self.delivery.delivered(tick)

    def stop_thinning(self) -> None:
        """Forget the ticks that only the thinner can reach, and all before them."""
        for _ in range(max((i + 1 for i, kept in enumerate(self._kept) if kept.thinned), default=0)):
            self._kept.popleft()
        self.thinner = None

    def stored(self, tick: int) -> HistoryTick:
        """As it is kept, which may be thinned."""
        if tick not in (ticks := self.ticks):
            raise UsageError(f"tick {tick} is not in the history. {self._extent()}")
        return self._kept[tick - ticks.start]

    def roll_back(self, count: int) -> None:
        kept, start = self.stored(self._state.tick - count), self.at(self._state.tick - count).start
        go_back(self._simulation, start.snapshot, start.catalog)
        while self._kept[-1] is not kept:
            self._release(self._kept.pop())
        if kept.thinned:
            kept.start, kept.changes, kept.thinned = start, None, False
        kept.rebased = kept.record = None
        self.delivery.mark_undone(self._state.tick)

    def note_remainder(self, ticks_run: int) -> None:
        """`advance` knows what is left over only once its ticks have run."""
        for back in range(1, min(ticks_run, len(self.ticks)) + 1):
            kept = self._kept[-back]
            snapshot = replace(kept.start.snapshot, spare_seconds=self._state.spare_seconds)
            kept.start = kept.start._replace(snapshot=snapshot)

    def before_tick(self, rebased: bool) -> None:
        if not self.ticks:
            self.restart()
        elif rebased:
            self._kept[-1].rebased = self._capture()

    def after_tick(self, record: TickRecord) -> None:
        self._kept[-1].record = record
        self._kept.append(latest := HistoryTick(self._capture()))
        if self.thinner is not None:
            latest.changes = self.thinner.changes(self._kept[-2], latest.start)
            if len(self._kept) > (back := self.thinner.whole + 2):
                self._thin(self._kept[-back])
        self._reached = max(self._reached, self._state.tick)
        self._trim()

    def _thin(self, kept: HistoryTick) -> None:
        if kept.changes is not None and not kept.thinned:
            self._release(kept)
            snapshot = replace(kept.start.snapshot, tables={}, extras={})
            kept.start, kept.thinned = kept.start._replace(snapshot=snapshot), True

    def _release(self, kept: HistoryTick) -> None:
        if not kept.thinned and (self.thinner is None or len(self._spare) < 2):
            self._spare.append(kept.start.snapshot)

    def _capture(self) -> HistoryEntry:
        simulation, state = self._simulation, self._state
        if self._registered != (registered := self._registrations()):
            self._registry, self._registered = simulation.registry.copy(), registered
        # The events of finished ticks are handed over by the step that is under way.
        events, first = state.events, len(state.events)
        while first and events[first - 1].tick == state.tick:
            first -= 1
        state.events = events[first:]
        try:
            spare = self._spare.pop() if self._spare else None
            snapshot = take_snapshot(state, simulation.definitions.catalog.granted, spare)
        finally:
            state.events = events
        return HistoryEntry(snapshot, simulation.definitions.catalog, self._registry)

    def _registrations(self) -> object:
        return self._simulation.registry.version, self._simulation.registry.tracking

    def _trim(self) -> None:
        while len(self._kept) > self.length + 1:
            # Thinned ticks go with the keyframe that leads to them, once none of them is wanted.
            count = next(i for i, kept in enumerate(self._kept) if i and not kept.thinned)
            if len(self._kept) - count <= self.length:
                break
            for _ in range(count):
                self._release(self._kept.popleft())
            self._kept[0].changes = None
        if self._kept:
            self.delivery.forget_before(self._kept[0].start.snapshot.tick)

    def _forget(self) -> None:
        self._kept.clear()
        self._reached = 0
        self.delivery = EventDelivery(self._simulation)

    def _extent(self) -> str:
        if not self.length:
            return "This world keeps none: make it with history=N, or call keep_history(N)."
        if not (ticks := self.ticks):
            return "It begins with the next step."
        return f"It holds ticks {ticks[0]} to {ticks[-1]}."
