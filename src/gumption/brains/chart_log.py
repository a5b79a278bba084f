"""The record of what watched agents' charts did. It is no part of the world's state."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from gumption.core.event_log import EventLog, record_events
from gumption.core.layout import ID
from gumption.core.table import Table
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Floats, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

_TRACED_AS = {
    "state_exited": "exited",
    "transition_fired": "fired",
    "state_entered": "entered",
    "transition_blocked": "blocked",
}
_MOST_UNREAD = 1 << 16  # Words of records.


class TraceEntry(NamedTuple):
    """One line of a chart's trace. `fired` counts the transitions that have fired while the agent was traced."""

    type: str
    name: str
    reason: str | None
    tick: int
    fired: int


class Watch(NamedTuple):
    capacity: int
    blocked: bool


@dataclass
class _Log:
    entries: deque[TraceEntry] = field(default_factory=deque)
    fired: int = 0


class Watched(Struct):
    """One kind's watched agents, for kernels. `ids` ascends."""

    anybody: bool
    everybody: bool
    ids: Vector


class ChartLog(Struct):
    """Kernels add `records`, which become entries when those are wanted.

    `_watches` is by kind, and then by id; the id 0 stands for the whole kind.
    """

    records: EventLog
    read_records: Annotated[Callable[[], None], "void()"]

    def __init__(self, view: View) -> None:
        self.records, self.read_records = EventLog(), self._read_records
        self._state = view.state
        self._watches: dict[str, dict[float, Watch]] = {}
        self._watched: dict[str, Watched] = {}
        self._logs: dict[float, _Log] = {}

    def watched_in(self, table: Table) -> Watched:
        return self._watched.setdefault(table.name, Watched())

    def watch(self, table: Table, ids: Sequence[float], watch: Watch | None) -> None:
        self._read_records()
        watches = self._watches.setdefault(table.name, {})
        for entity in ids:
            if watch is not None:
                watches[entity] = watch
            elif entity:
                watches.pop(entity, None)
            else:
                watches.clear()
        watched = self.watched_in(table)
        watched.anybody, watched.everybody = bool(watches), 0.0 in watches
        watched.ids = np.array(sorted(watches), np.float64)
        table.wake(table.live)

    def entries(self, entity: float) -> list[TraceEntry]:
        self._read_records()
        return list(self._logs[entity].entries) if entity in self._logs else []

    @contextmanager
    def muted(self) -> Iterator[None]:
        self._read_records()
        logs, self._logs = self._logs, {}
        try:
            yield
        finally:
            self._logs, self.records.used = logs, 0

    def rewind(self) -> None:
        """Forget the ticks that a restore has undone."""
        self._read_records()
        for log in self._logs.values():
            while log.entries and log.entries[-1].tick >= self._state.tick:
                log.fired -= log.entries.pop().type == "fired"

    def _read_records(self) -> None:
        for batch in self.records.take(self._state.tick).batches() if self.records.used else ():
            type_, watches = _TRACED_AS.get(batch.type, batch.type), self._watches[batch.table.name]
            reason = (batch.data or {}).get("reason")
            for entity in batch.ids.tolist():
                watch, log = watches.get(entity) or watches[0.0], self._logs.setdefault(entity, _Log())
                log.fired += type_ == "fired"
                if watch.blocked or type_ != "blocked":
                    log.entries.append(TraceEntry(type_, batch.name, reason, batch.tick, log.fired))
                while len(log.entries) > watch.capacity:
                    log.entries.popleft()


@kernel("u4[::1](Watched, Table, u4[::1])")
def watched_among(watched: Watched, table: Table, rows: Rows) -> Rows:
    if watched.everybody:
        return rows
    found, count, ids = memory.empty(len(rows), np.uint32), 0, watched.ids
    for row in rows:
        low, high = 0, len(ids)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if ids[middle] < table.data[ID, row] else (low, middle)
        found[count] = row
        count += low < len(ids) and ids[low] == table.data[ID, row]
    return found[:count]  # type: ignore[no-any-return]


@kernel(inline=True)
def note(log: ChartLog, number: int, table: Table, rows: Rows, cells: Floats) -> None:
    """As `record_events`, for agents who are watched."""
    if log.records.used > _MOST_UNREAD:
        log.read_records()
    record_events(log.records, number, table, rows, cells)
