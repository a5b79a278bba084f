"""Event-driven evaluation: an agent is checked again only when a verdict could have changed.

Two stored things decide that: a copy of the fields as they were last checked, and the next deadline. A chart
that is the whole brain also tells its kind until which tick the agent can be skipped. That tick is only a
hint, and any write to the agent clears it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from gumption.brains.chart import bits
from gumption.brains.chart.conditions import Conditions
from gumption.brains.chart.memory import ChartColumns
from gumption.brains.chart.settings import ON_CHANGE, setting
from gumption.brains.chart.tables import ChartTables, cell, now_of
from gumption.brains.context import NodeContext
from gumption.core.layout import Column
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.senses.game_sight import LINE_OF_SIGHT


def add_sleep(
    context: NodeContext, columns: ChartColumns, conditions: Conditions, chart: ChartTables
) -> None:
    """Add the columns for sleeping, and fill in that part of the tables."""
    model, layout, number = columns.model, context.linker.layout, columns.number
    terms = conditions.terms(model.transitions, columns.states)
    watched = t.columns_read(terms)
    if t.calls_game(terms):
        watched.update(c for cells in layout.fields.values() for c in range(cells.column, cells.columns.stop))
    seen = [(column, context.column(f"seen.{layout.columns[column].name}")) for column in sorted(watched)]
    alarms = [(number[state], column) for state, column in columns.stay.items()]
    for kind in columns.after, columns.cooldown, columns.debounce:
        alarms += [(number[transition.source], column) for transition, column in kind.items()]
    chart.seen, chart.alarms = (np.array(pairs, np.int64).reshape(-1, 2) for pairs in (seen, alarms))
    states = (s for s in columns.states if _is_volatile(conditions.terms(s.transitions, [s])))
    held = (tr for tr in columns.ranked if columns.held_words and _is_volatile(conditions.terms([tr], [])))
    chart.volatile = bits.as_set(map(number.__getitem__, states), columns.words)
    chart.volatile_held = bits.as_set(map(number.__getitem__, held), columns.held_words)
    chart.wake, whole_brain = -1, context.depth == 1 and context.spec["when"] is None
    if (
        whole_brain
        and model.options["evaluate"] == "on_change"
        and not watched & context.linker.engine_written
    ):
        chart.wake = layout.wake = layout.add(Column("@wake", scratch=True))


def _is_volatile(terms: Iterable[Term]) -> bool:
    return any(
        term.op in (op.PEEK, op.UNIFORM) or (term.callee and term.callee.game in ("", LINE_OF_SIGHT))
        for term in t.walk(terms)
    )


@kernel
def _can_sleep(chart: ChartTables, data: Floats, row: Any) -> bool:
    return not (
        setting(chart.settings, data, row, ON_CHANGE) == 0
        or cell(data, chart.signals, row) | cell(data, chart.raised, row) != 0
        or bits.cells_overlap(data, chart.active, row, chart.volatile)
        or bits.cells_overlap(data, chart.held, row, chart.volatile_held)
    )


@kernel
def _has_changed(chart: ChartTables, data: Floats, row: Any) -> bool:
    seen, changed = chart.seen, False
    for pair in range(len(seen)):
        changed |= data[np.uint64(seen[pair, 0]), row] != data[np.uint64(seen[pair, 1]), row]
    return changed


@kernel
def may_sleep(chart: ChartTables) -> bool:
    """Whether any agent might."""
    return chart.settings.overridden or chart.settings.values[0, ON_CHANGE] != 0


@kernel("u4[::1](ChartTables, u4[::1])")
def awake_among(chart: ChartTables, rows: Rows) -> Rows:
    data, awake, count = chart.table.data, memory.empty(len(rows), np.uint32), 0
    for row in rows:
        awake[count] = row
        is_due = data[chart.due, row] <= now_of(chart, data, row)
        count += is_due or _has_changed(chart, data, row) or not _can_sleep(chart, data, row)
    return awake[:count]  # type: ignore[no-any-return]


@kernel("void(ChartTables, u4[::1])")
def note_check(chart: ChartTables, rows: Rows) -> None:
    """After a tick's first check. One that does not put an agent to sleep leaves it due."""
    data, active = chart.table.data, memory.empty(chart.words, np.int64)
    seen, alarms = chart.seen, chart.alarms
    for row in rows:
        if _can_sleep(chart, data, row):
            bits.read(data, chart.active, row, active)
            now, due = now_of(chart, data, row), np.inf
            for pair in range(len(alarms)):
                if bits.has(active, alarms[pair, 0]) and now < data[alarms[pair, 1], row]:
                    due = min(due, data[alarms[pair, 1], row])
            data[chart.due, row] = due
            for pair in range(len(seen)):
                data[np.uint64(seen[pair, 1]), row] = data[np.uint64(seen[pair, 0]), row]
        elif setting(chart.settings, data, row, ON_CHANGE):
            data[chart.due, row] = 0.0


@kernel("void(ChartTables, u4[::1])")
def set_wake_ticks(chart: ChartTables, rows: Rows) -> None:
    data = chart.table.data
    for row in rows:
        if _can_sleep(chart, data, row) and not bits.cells_overlap(data, chart.active, row, chart.running):
            until = data[chart.due, row] - 1 + data[chart.lost, row]
            data[chart.wake, row] = 0.0 if _has_changed(chart, data, row) else until
