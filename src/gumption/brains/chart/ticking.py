"""One tick of a statechart for a batch of agents, and its halt."""

from __future__ import annotations

import numpy as np

from gumption.brains.chart import bits
from gumption.brains.chart.settings import ACTIVE, setting
from gumption.brains.chart.settling import settle, start_or_stop
from gumption.brains.chart.sleep import set_wake_ticks
from gumption.brains.chart.tables import (
    FAILED,
    REPLACE,
    ROOT,
    STOP,
    ChartRunner,
    ChartTables,
    finals_of,
    members,
    picked,
)
from gumption.brains.schedule.routine import run_routine
from gumption.brains.signal_queues import signals_in
from gumption.brains.signals import Mailbox, append
from gumption.core.layout import STATUS
from gumption.core.rows import fill_rows, split
from gumption.core.status import RUNNING
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel


@kernel("(u4[::1], f8[::1], u4[::1])(ChartTables, u4[::1])")
def _finished(chart: ChartTables, rows: Rows) -> tuple[Rows, Floats, Rows]:
    """The agents whose root regions are all final, the status of each, and the others."""
    done, statuses = memory.empty(len(rows), np.uint32), memory.empty(len(rows), np.float64)
    others, active = memory.empty(len(rows), np.uint32), memory.empty(chart.words, np.int64)
    data, count = chart.table.data, 0
    for i in range(len(rows)):
        others[i - count] = rows[i]
        if bits.cells_overlap(data, chart.active, rows[i], chart.finals):
            bits.read(data, chart.active, rows[i], active)
            done[count], statuses[count] = rows[i], finals_of(chart, active, ROOT) - FAILED
            count += statuses[count] >= 0
    return done[:count], statuses[:count], others[: len(rows) - count]


@kernel("void(ChartTables, Mailbox, u4[::1])")
def _take_signals(chart: ChartTables, mailbox: Mailbox, rows: Rows) -> None:
    heard = chart.table.data[mailbox.heard]
    for row in rows:
        if heard[row]:
            for signal in signals_in(mailbox.queues, int(heard[row])):
                append(mailbox, chart.signals, int(row), signal, chart.queued)


@kernel("void(ChartRunner, u4[::1])")
def _start(runner: ChartRunner, rows: Rows) -> None:
    """Start the charts that are new or finished."""
    chart, new = runner.chart, 0
    done = _finished(chart, rows)[0] if len(chart.finals) else rows[:0]
    if len(done):
        start_or_stop(runner, done, STOP)
    active = chart.table.data[chart.active]  # The root is in the first word.
    for row in rows:
        new += active[row] == 0
    if new:
        start_or_stop(runner, split(chart.table.data, chart.active, 0.0, rows)[0], REPLACE)


@kernel("void(ChartRunner, u4[::1])")
def tick_chart(runner: ChartRunner, rows: Rows) -> None:
    chart, live = runner.chart, rows
    if chart.settings.overridden:
        live, count = memory.empty(len(rows), np.uint32), 0
        for row in rows:
            live[count] = row
            count += setting(chart.settings, chart.table.data, row, ACTIVE) != 0
        live = live[:count]
    _start(runner, live)
    if chart.signals >= 0 and chart.mailbox is not None and chart.mailbox.hearing:
        _take_signals(chart, chart.mailbox, rows)
    if runner.before_settling is not None:
        runner.before_settling(rows)
    settle(runner, live)
    if len(chart.run_order):
        places, bounds = members(chart, chart.table.data[chart.active :], live, chart.running)
        for state in chart.run_order:
            if bounds[state] < bounds[state + 1]:
                own = places[bounds[state] : bounds[state + 1]]
                run_routine(
                    runner.routines[chart.states[state].run],
                    live if len(own) == len(live) else picked(live, own),
                )
    done, statuses = rows[:0], memory.empty(0, np.float64)
    if len(chart.finals):
        done, statuses, live = _finished(chart, live)
    if len(done) and not chart.is_root:
        start_or_stop(runner, done, STOP)
    fill_rows(chart.table.data, STATUS, RUNNING, rows)
    for i in range(len(done)):
        chart.table.data[STATUS, done[i]] = statuses[i]
    if chart.wake >= 0:
        set_wake_ticks(chart, live)


@kernel("void(ChartRunner, u4[::1])")
def halt_chart(runner: ChartRunner, rows: Rows) -> None:
    table = runner.chart.table
    rows = split(table.data, runner.chart.active, 0.0, rows)[1]
    if len(rows):
        statuses = memory.empty(len(rows), np.float64)
        for i in range(len(rows)):
            statuses[i] = table.data[STATUS, rows[i]]
        start_or_stop(runner, rows, STOP)
        for i in range(len(rows)):
            table.data[STATUS, rows[i]] = statuses[i]
