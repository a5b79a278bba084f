"""Which events the game has been given, so that after a rollback it can be told what has changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from gumption.core.codec import BOXED, Values
from gumption.core.events import BatchWithStatus, EventBatch, EventRecord, Events, EventStatus
from gumption.core.symbols import KeptPeriod
from gumption.engine.simulation import Simulation


class _Rerun(NamedTuple):
    """One tick's events: those from before the rollback, those given since, and those to give now."""

    before: Sequence[EventRecord]
    since: Sequence[EventRecord]
    now: Sequence[EventRecord]
    complete: bool


class EventDelivery:
    """Events are compared only when somebody reads them."""

    def __init__(self, simulation: Simulation) -> None:
        self._state, self._registry = simulation.state, simulation.registry
        self._earliest = 0
        self._delivered: dict[int, list[EventRecord]] = {}
        # Of the ticks that were undone and have not run again.
        self._undone: dict[int, list[EventRecord]] = {}

    def deliver(self, recorded: Sequence[EventRecord]) -> Events:
        present = self._state.tick
        by_tick: dict[int, list[EventRecord]] = {tick: [] for tick in self._undone if tick < present}
        for record in recorded:
            by_tick.setdefault(record.tick, []).append(record)
        period = self._state.symbols.period
        # A rollback may leave these records to outlast their snapshots.
        for tick in sorted(by_tick, reverse=True):
            if now := by_tick[tick]:
                period = next((one.period for one in now if isinstance(one, KeptPeriod)), period)
                now.append(KeptPeriod(tick, period))
        reruns = []
        for tick, now in sorted(by_tick.items()):
            before = self._undone.pop(tick, ()) if tick < present else self._undone.get(tick, ())
            since = self._delivered.get(tick, [])
            reruns.append(_Rerun(before, since, now, tick < present))
            if tick >= self._earliest:
                self._delivered[tick] = since + now
        if not any(rerun.before for rerun in reruns):
            return Events(self._state, recorded)
        return Events(self._state, recorded, partial(_compare, reruns, self._externals()))

    def delivered(self, tick: int) -> Sequence[EventRecord]:
        return self._delivered.get(tick, ())

    def mark_undone(self, first: int) -> None:
        """The ticks from `first` on have been undone."""
        for tick in [tick for tick in self._delivered if tick >= first]:
            given = self._delivered.pop(tick)
            if before := self._undone.get(tick):  # A step of no ticks gave a part of this tick's events.
                externals = self._externals()
                marked = _mark(before, _count(given, externals), externals, "withdrawn")
                given = [*given, *(batch for status, batch in marked if status == "withdrawn")]
                given += {id(one.period): one for one in before if isinstance(one, KeptPeriod)}.values()
            self._undone[tick] = given

    def forget_before(self, earliest: int) -> None:
        """No rollback will reach a tick before `earliest`."""
        self._earliest = earliest
        while self._delivered and (tick := next(iter(self._delivered))) < earliest:
            del self._delivered[tick]

    def _externals(self) -> frozenset[str]:
        return frozenset(key for key, action in self._registry.actions.items() if action.tracking is not None)


def _compare(reruns: Iterable[_Rerun], externals: frozenset[str]) -> Iterator[BatchWithStatus]:
    for before, since, now, complete in reruns:
        yield from _mark(now, _count(before, externals) - _count(since, externals), externals, "new")
        if complete:
            marked = _mark(before, _count([*since, *now], externals), externals, "withdrawn")
            yield from (one for one in marked if one[0] == "withdrawn")


def _count(recorded: Iterable[EventRecord], externals: frozenset[str]) -> Counter[Hashable]:
    batches = (batch for record in recorded for batch in record.batches())
    return Counter(identity for batch in batches for identity in _identities(batch, externals))


def _mark(
    recorded: Iterable[EventRecord],
    others: Counter[Hashable],
    externals: frozenset[str],
    unmatched: EventStatus,
) -> Iterator[BatchWithStatus]:
    """Each of `others` is used up by the first event that equals it. The order of events is kept."""

    def status_of(identity: Hashable) -> EventStatus:
        others[identity] -= 1
        return "repeated" if others[identity] >= 0 else unmatched

    for batch in (batch for record in recorded for batch in record.batches()):
        start = 0
        for status, alike in groupby(map(status_of, _identities(batch, externals))):
            end = start + len(list(alike))
            yield status, batch.take(slice(start, end))
            start = end


def _identities(batch: EventBatch, externals: frozenset[str]) -> Iterator[Hashable]:
    """One run more or less renumbers an entity's later runs, which matters only if the game must finish them."""
    count, data = len(batch.ids), batch.data or {}
    columns = [_column(values, count) for values in (batch.targets, *data.values())]
    if batch.runs is not None and batch.name in externals:
        columns.append(batch.runs.tolist())
    shared = (batch.type, batch.name, batch.table.name, *data)
    return zip([shared] * count, batch.ids.tolist(), *columns, strict=True)


def _column(values: Any, count: int) -> list[Hashable]:
    if not isinstance(values, Values):
        return [_hashable(values)] * count
    column: list[Hashable] = [cells.tobytes() for cells in values.cells.T]
    if values.boxes is not None:
        for position, cell in enumerate(values.cells[0].tolist()):
            if cell <= BOXED:
                column[position] = _hashable(values.boxes[position])
    return column


def _hashable(value: Any) -> Hashable:
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    if isinstance(value, Mapping):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    try:
        hash(value)
    except TypeError:
        return repr(value)
    return value  # type: ignore[no-any-return]
