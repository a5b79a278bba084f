"""The record of what watched agents' charts did. It is no part of the world's state."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gumption.core.events import EventBatch
from gumption.core.table import Table
from gumption.expressions.view import View
from gumption.native.arrays import Floats, Rows

_TRACED_AS = {"state_exited": "exited", "transition_fired": "fired", "state_entered": "entered"}


class TraceEntry(NamedTuple):
    """`fired` counts the transitions that have fired while the agent was traced."""

    type: str
    name: str
    reason: str | None
    tick: int
    fired: int


class Line(NamedTuple):
    """One event of a firing."""

    type: str
    name: str
    data: dict[str, Any]


class ChartEvents(NamedTuple):
    tick: int
    table: Table
    rows: Rows
    ids: Floats
    lines: Sequence[Line]

    def batches(self) -> Iterator[EventBatch]:
        for type_, name, data in self.lines:
            own = {key: list(value) if isinstance(value, tuple) else value for key, value in data.items()}
            yield EventBatch(type_, self.tick, name, self.table, self.rows, self.ids, None, own)


class Watch(NamedTuple):
    capacity: int
    blocked: bool


@dataclass
class _Log:
    entries: deque[TraceEntry] = field(default_factory=deque)
    fired: int = 0


class ChartLog:
    """`watches` is by kind, and then by id; the id 0 stands for the whole kind."""

    def __init__(self, view: View) -> None:
        self._state = view.state
        self.watches: dict[str, dict[float, Watch]] = {}
        self._logs: dict[float, _Log] = {}

    def watch(self, table: Table, ids: Sequence[float], watch: Watch | None) -> None:
        watches = self.watches.setdefault(table.name, {})
        for entity in ids:
            if watch is not None:
                watches[entity] = watch
            elif entity:
                watches.pop(entity, None)
            else:
                watches.clear()
        if not watches:
            del self.watches[table.name]
        table.wake(table.live)

    def entries(self, entity: float) -> list[TraceEntry]:
        return list(self._logs[entity].entries) if entity in self._logs else []

    def watched(self, table: Table, rows: Rows) -> Rows:
        watches = self.watches.get(table.name, {})
        return rows if 0.0 in watches else rows[np.isin(table.ids(rows), list(watches))]

    def note_lines(self, table: Table, rows: Rows, lines: Sequence[Line]) -> None:
        for line in lines:
            self.note(table, rows, _TRACED_AS[line.type], line.name)

    def note(self, table: Table, rows: Rows, type_: str, name: str, reason: str | None = None) -> None:
        watches = self.watches.get(table.name, {})
        for entity in table.ids(self.watched(table, rows)).tolist():
            watch, log = watches.get(entity) or watches[0.0], self._logs.setdefault(entity, _Log())
            log.fired += type_ == "fired"
            if watch.blocked or type_ != "blocked":
                log.entries.append(TraceEntry(type_, name, reason, self._state.tick, log.fired))
            while len(log.entries) > watch.capacity:
                log.entries.popleft()

    @contextmanager
    def muted(self) -> Iterator[None]:
        logs, self._logs = self._logs, {}
        try:
            yield
        finally:
            self._logs = logs

    def rewind(self) -> None:
        """Forget the ticks that a restore has undone."""
        for log in self._logs.values():
            while log.entries and log.entries[-1].tick >= self._state.tick:
                log.fired -= log.entries.pop().type == "fired"
