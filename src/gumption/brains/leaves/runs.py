"""Runs of actions: the kernels that tick and halt a `do` node, and the events that mark a run's start and end.

A run's id is the entity's slot and the count of runs that the slot has seen. So it does not depend on the
rest of the crowd, and it comes out the same when a tick is replayed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from gumption.brains.leaves.action_locals import LocalColumns, reset_locals
from gumption.brains.leaves.arguments import (
    ArgumentLayout,
    Arguments,
    argument_cells,
    keep_boxes,
    only_where,
)
from gumption.core.call_site import CallSite, RegistryReader, call_game, has_boxes, keep_current
from gumption.core.codec import Values, unpack
from gumption.core.event_log import record_events
from gumption.core.events import EventBatch
from gumption.core.layout import ID, RUNS, STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.core.table import SLOTS, Table
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

# The rows of a run table, which has a column for each agent in a batch. In an event, the arguments follow.
_RUN, _FRESH, _RESULT, _ARGUMENTS = range(4)
_CANCELLED = 4.0
_ENDINGS = {
    SUCCESS: "action_succeeded",
    FAILURE: "action_failed",
    SKIPPED: "action_skipped",
    _CANCELLED: "action_cancelled",
}
_COUNTS = 2**53 // SLOTS

# The states of an external action's run.
QUEUED, READY, UNDER_WAY, PAUSED, SUCCEEDED, FAILED = range(6)


class RunEvents(NamedTuple):
    key: str
    layout: ArgumentLayout

    def batches(
        self, tick: int, table: Table, rows: Rows, ids: Floats, cells: Floats
    ) -> Iterator[EventBatch]:
        return self.with_values(tick, table, rows, ids, cells, unpack(self.layout.types, cells[_ARGUMENTS:]))

    def with_values(
        self, tick: int, table: Table, rows: Rows, ids: Floats, runs: Floats, values: Sequence[Values]
    ) -> Iterator[EventBatch]:
        endings = ((type_, runs[_RESULT] == result) for result, type_ in _ENDINGS.items())
        for type_, chosen in (("action_started", runs[_FRESH] != 0), *endings):
            if chosen.any():
                target, keywords, _ = self.layout.named([column.take(chosen) for column in values])
                yield EventBatch(
                    type_,
                    tick,
                    self.key,
                    table,
                    rows[chosen],
                    ids[chosen],
                    target,
                    keywords,
                    runs[_RUN, chosen],
                )


class TrackerColumns(Struct):
    """Those of an external action. A time is the tick plus 1, or 0 for never."""

    state: int
    ticking: int
    timers: int
    created: int
    started: int
    ticked: int
    ended: int


class Runner(RegistryReader):
    """`run` is the column of each agent's run id. `ticking` and `timers` are the options of a new external run."""

    table: Table
    run: int
    arguments: Arguments
    locals: LocalColumns
    tracker: TrackerColumns | None
    registered: bool
    ticking: bool
    timers: bool
    start: CallSite
    perform: CallSite
    halt: CallSite
    events: int
    record_boxed: Annotated[Callable[[Rows, Floats], None], "void(u4[::1], f8[:, ::1])"]

    def record_events_in(self, format_: RunEvents) -> None:
        state, table, arguments = self.caller.state, self.table, self.arguments

        def record_boxed(rows: Rows, cells: Floats) -> None:
            values = arguments.values(rows, cells[_ARGUMENTS:])
            state.events.extend(format_.with_values(state.tick, table, rows, table.ids(rows), cells, values))

        self.events, self.record_boxed = state.event_log.number_of(table, format_), record_boxed


@kernel("void(Runner, u4[::1])")
def tick_action(runner: Runner, rows: Rows) -> None:
    cells = argument_cells(runner.arguments, rows)
    boxed = keep_boxes(runner.arguments, rows, cells)
    if runner.arguments.may_fail:
        rows, cells = _drop_unusable(runner, rows, cells)
    count = len(rows)
    runs, chosen = memory.empty((_ARGUMENTS, count), np.float64), memory.empty(count, np.bool_)
    started, results = _open_runs(runner.table.data, runner.run, rows, runs), runs[_RESULT]
    keep_current(runner)
    keep_current(runner.start)
    if started and (runner.start.registered or runner.locals.any):
        for i in range(count):
            chosen[i] = runs[_FRESH, i] != 0
        reset_locals(runner.locals, rows, chosen)
        _call_where(runner, runner.start, rows, cells, chosen, results)
    if not runner.registered:
        for i in range(count):
            results[i] = FAILURE
    elif runner.tracker is not None:
        _follow(runner, runner.tracker, rows, cells, runs)
    else:
        for i in range(count):
            chosen[i] = results[i] == RUNNING
        _call_where(runner, runner.perform, rows, cells, chosen, results)
    data, column = runner.table.data, runner.run
    for i in range(count):
        data[STATUS, rows[i]] = FAILURE if results[i] == _CANCELLED else results[i]
        data[column, rows[i]] = runs[_RUN, i] if results[i] == RUNNING else 0.0
    _record(runner, rows, cells, runs)
    if boxed:
        runner.arguments.release()


@kernel("void(Runner, u4[::1])")
def halt_action(runner: Runner, given: Rows) -> None:
    rows, count, run_ids = memory.empty(len(given), np.uint32), 0, runner.table.data[runner.run]
    for row in given:
        rows[count] = row
        count += run_ids[row] != 0
    if count == 0:
        return
    rows = rows[:count]
    cells = argument_cells(runner.arguments, rows)
    boxed = keep_boxes(runner.arguments, rows, cells)
    runs, run_ids = memory.zeros((_ARGUMENTS, count), np.float64), runner.table.data[runner.run]
    for i in range(count):
        runs[_RUN, i], runs[_RESULT, i] = run_ids[rows[i]], _result_if_halted(runner, rows[i])
        run_ids[rows[i]] = 0.0
    _record(runner, rows, cells, runs)  # First, since an interrupt in a hook skips whatever follows it.
    _clean_up(runner, rows, cells, runs[_RESULT])
    if boxed:
        runner.arguments.release()


@kernel(inline=True)
def _open_runs(data: Floats, column: int, rows: Rows, runs: Floats) -> bool:
    """Give a run to each agent whose `column` has none, fill in the run table, and say whether any is new."""
    started = False
    for i in range(len(rows)):
        row = rows[i]
        fresh = data[column, row] == 0
        if fresh:
            data[RUNS, row] += 1
            data[column, row] = int(data[RUNS, row]) % _COUNTS * SLOTS + int(data[ID, row]) % SLOTS
            started = True
        runs[_RUN, i], runs[_FRESH, i], runs[_RESULT, i] = data[column, row], fresh, RUNNING
    return started


@kernel("(u4[::1], f8[:, ::1])(Runner, u4[::1], f8[:, ::1])")
def _drop_unusable(runner: Runner, rows: Rows, cells: Floats) -> tuple[Rows, Floats]:
    """Arguments without a value fail the node, unless the game has already made a success of its run."""
    usable, lost, count = memory.empty(len(rows), np.bool_), memory.empty(len(rows), np.uint32), 0
    for i in range(len(rows)):
        usable[i], lost[count] = cells[len(cells) - 1, i] != 0, rows[i]
        count += not usable[i]
    if count == 0:
        return rows, cells
    won = memory.empty(count, np.bool_)
    for i in range(count):
        won[i] = runner.table.data[runner.run, lost[i]] != 0 and _result_if_halted(runner, lost[i]) == SUCCESS
    halt_action(runner, lost[:count])
    for i in range(count):
        runner.table.data[STATUS, lost[i]] = won[i]
    return only_where(rows, cells, usable)


@kernel("void(Runner, CallSite, u4[::1], f8[:, ::1], b1[::1], f8[::1])")
def _call_where(
    runner: Runner, site: CallSite, rows: Rows, cells: Floats, chosen: Bools, results: Floats
) -> None:
    """If the site has a function, call it for the chosen agents and write their results."""
    keep_current(site)
    if not site.registered:
        return
    some, theirs = only_where(rows, cells, chosen)
    if len(some) == 0:
        return
    caller, own = runner.caller, runner.locals
    outer, caller.action = caller.action, own.number
    own.called, own.called_count = memory.address_of(some), len(some)
    answers = call_game(site, some, theirs)
    caller.action, own.called_count, place = outer, 0, 0
    for i in range(len(rows)):
        if chosen[i]:
            results[i] = answers[0, place]
            place += 1


@kernel("void(Runner, u4[::1], f8[:, ::1], f8[::1])")
def _clean_up(runner: Runner, rows: Rows, cells: Floats, results: Floats) -> None:
    """Call the halt hook for the runs that were cancelled."""
    cancelled = memory.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        cancelled[i] = results[i] == _CANCELLED
    _call_where(runner, runner.halt, rows, cells, cancelled, memory.empty(len(rows), np.float64))


@kernel("void(Runner, TrackerColumns, u4[::1], f8[:, ::1], f8[:, ::1])")
def _follow(runner: Runner, tracker: TrackerColumns, rows: Rows, cells: Floats, runs: Floats) -> None:
    """Tick the runs of an external action, but for those that their start hook has failed."""
    data, now, results = runner.table.data, runner.caller.state.tick + 1.0, runs[_RESULT]
    due = memory.zeros(len(rows), np.bool_)
    for i in range(len(rows)):
        row, fresh = rows[i], runs[_FRESH, i] != 0
        if results[i] != RUNNING:
            continue
        if fresh:
            data[tracker.state, row] = READY
            data[tracker.ticking, row], data[tracker.timers, row] = runner.ticking, runner.timers
            data[tracker.created, row] = now if runner.timers else 0.0
            data[tracker.started, row] = data[tracker.ticked, row] = data[tracker.ended, row] = 0.0
        due[i] = fresh or (data[tracker.ticking, row] != 0 and READY <= data[tracker.state, row] <= UNDER_WAY)
        if due[i] and data[tracker.timers, row] == 1:
            data[tracker.ticked, row] = now
    _call_where(runner, runner.perform, rows, cells, due, results)
    states = runner.table.data[tracker.state]
    for i in range(len(rows)):
        if results[i] == RUNNING:
            results[i] = _result_in(states[rows[i]])
    _clean_up(runner, rows, cells, results)


@kernel(inline=True)
def _result_in(state: float) -> float:
    return (
        RUNNING
        if state < SUCCEEDED
        else SUCCESS
        if state == SUCCEEDED
        else FAILURE
        if state == FAILED
        else _CANCELLED
    )


@kernel(inline=True)
def _result_if_halted(runner: Runner, row: int) -> float:
    """A run that the game has already finished was not cancelled, even if its agent never heard."""
    if runner.tracker is None:
        return _CANCELLED
    result = _result_in(runner.table.data[runner.tracker.state, row])
    return _CANCELLED if result == RUNNING else result


@kernel("void(Runner, u4[::1], f8[:, ::1], f8[:, ::1])")
def _record(runner: Runner, rows: Rows, cells: Floats, runs: Floats) -> None:
    """The events of the runs that have started or ended."""
    changed = memory.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        changed[i] = (runs[_FRESH, i] != 0) | (runs[_RESULT, i] != RUNNING)
    some, event = only_where(rows, runs, changed)
    if len(some) == 0:
        return
    if len(cells):
        theirs, own = only_where(rows, cells, changed)[1], event
        event = memory.empty((_ARGUMENTS + len(cells), len(some)), np.float64)
        for part in range(len(event)):
            memory.copy_into(event[part], own[part] if part < _ARGUMENTS else theirs[part - _ARGUMENTS])
        if has_boxes(runner.arguments.box_cells, theirs):
            runner.record_boxed(some, event)
            return
    record_events(runner.caller.state.event_log, runner.events, runner.table, some, event)
