"""A chart's events and log entries: a few numbers when they are recorded, and names when they are read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gumption.brains.chart.bits import numbers_in
from gumption.brains.chart.conditions import VERDICTS
from gumption.brains.chart.configuration import exit_order
from gumption.brains.chart.memory import ChartColumns
from gumption.brains.chart.model import Transition
from gumption.brains.chart.tables import ChartTables
from gumption.brains.chart_log import note, watched_among
from gumption.core.event_log import record_events
from gumption.core.events import EventBatch
from gumption.core.table import Table
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel

# A whole move is all its exits, firings and entries. The last three are only for agents who are watched.
WHOLE_MOVE, EXITED, ENTERED, TRANSITION_FIRED, BLOCKED, WAITING, STEP_LIMIT = range(7)
_TYPES: list[Any] = [
    "",
    "state_exited",
    "state_entered",
    "transition_fired",
    "transition_blocked",
    "pending",
    "step_limit",
]
_REASONS = {WAITING: "PendingExit", STEP_LIMIT: "MaxInternalStepsReached"}


class _Firing(NamedTuple):
    order: tuple[float, int]
    name: str
    operation: str
    source: str | None
    targets: tuple[str, ...]

    def data(self) -> dict[str, Any]:
        target = self.targets[0] if len(self.targets) == 1 else list(self.targets) or None
        return {"operation": self.operation, "source": self.source, "target": target}


class ChartEvents(NamedTuple):
    """A record's cells are its tick, its type, a state or a transition, and then a verdict or a move.

    A state that has no events has no name here.
    """

    words: int
    names: tuple[str | None, ...]
    depths: tuple[int, ...]
    exit_orders: tuple[tuple[int, int], ...]
    transitions: tuple[_Firing, ...]

    @staticmethod
    def of(columns: ChartColumns) -> ChartEvents:
        def firing(one: Transition) -> _Firing:
            source = None if one.source.silent else one.source.name
            return _Firing(one.order, one.name, one.operation, source, tuple(s.name for s in one.targets))

        return ChartEvents(
            columns.words,
            tuple(None if state.silent else state.name for state in columns.states),
            tuple(state.depth for state in columns.states),
            tuple(exit_order(columns.model, state) for state in columns.states),
            tuple(map(firing, columns.ranked)),
        )

    def batches(
        self, tick: int, table: Table, rows: Rows, ids: Floats, cells: Floats
    ) -> Iterator[EventBatch]:
        tick, type_, subject, *rest = map(int, cells[:, 0].tolist())
        if type_ >= TRANSITION_FIRED:
            data = self.transitions[subject].data()
            if type_ != TRANSITION_FIRED:
                data["reason"] = _REASONS.get(type_) or VERDICTS[rest[0]]
            yield EventBatch(
                _TYPES[type_], tick, self.transitions[subject].name, table, rows, ids, None, data
            )
            return
        before, exits, after = (self._named(rest[k * self.words : (k + 1) * self.words]) for k in range(3))
        lines = [(type_, subject)]
        if type_ == WHOLE_MOVE:
            stayed, winners = set(before).difference(exits), rest[3 * self.words :]
            lines = [(EXITED, state) for state in sorted(exits, key=self.exit_orders.__getitem__)]
            lines += [(TRANSITION_FIRED, n) for n in sorted(winners, key=self.transitions.__getitem__)]
            lines += [(ENTERED, state) for state in after if state not in stayed]
        paths = [[self.names[n] for n in sorted(one, key=self.depths.__getitem__)] for one in (before, after)]
        for type_, number in lines:
            if type_ == TRANSITION_FIRED:
                name, data = self.transitions[number].name, self.transitions[number].data()
            else:
                name, data = self.names[number] or "", {"before": list(paths[0]), "after": list(paths[1])}
            yield EventBatch(_TYPES[type_], tick, name, table, rows, ids, None, data)

    def _named(self, words: list[int]) -> list[int]:
        return [number for number in numbers_in(words) if self.names[number] is not None]


@kernel("void(ChartTables, u4[::1], i8, i8, i8[::1])")
def record(chart: ChartTables, rows: Rows, type_: int, subject: int, details: Ints) -> None:
    state, cells = chart.view.state, memory.empty((3 + len(details), len(rows)), np.float64)
    for i in range(len(rows)):
        cells[0, i], cells[1, i], cells[2, i] = state.tick, type_, subject
        for part in range(len(details)):
            cells[3 + part, i] = details[part]
    watched = watched_among(chart.watched, chart.table, rows) if chart.watched.anybody else rows[:0]
    if type_ <= BLOCKED:
        record_events(
            state.event_log, chart.event_format, chart.table, watched if type_ == BLOCKED else rows, cells
        )
    if len(watched):
        note(chart.log, chart.log_format, chart.table, watched, cells)
