"""Finds the transitions that win in a tick, and then those that chain from them.

A round checks some batches and then fires all their moves. `moves` and `moved` gather those moves and their
agents, and `used` counts both.
"""

from __future__ import annotations

import numpy as np

from gumption.brains.chart import bits
from gumption.brains.chart import moves as m
from gumption.brains.chart.checks import check, pick_winners, rank, transition_in, verdict_in
from gumption.brains.chart.conditions import PENDING, READY
from gumption.brains.chart.events import BLOCKED, STEP_LIMIT, WAITING, record
from gumption.brains.chart.firing import fire
from gumption.brains.chart.settings import MAX_STEPS, setting
from gumption.brains.chart.sleep import awake_among, may_sleep, note_check
from gumption.brains.chart.tables import (
    CHAIN,
    FIRST,
    NEXT,
    REPLACE,
    ChartRunner,
    ChartTables,
    cell,
    picked,
    situation_columns,
)
from gumption.brains.signal_queues import extended, signals_in
from gumption.brains.signals import Mailbox, note_handled, triggers
from gumption.core.grouping import grouped
from gumption.core.rows import fill_rows, split
from gumption.native import memory
from gumption.native.arrays import Ints, Rows
from gumption.native.kernel import kernel


@kernel("void(ChartTables, u4[::1], i8[::1], i8[:, ::1], u4[::1], i8[::1])")
def _add_moves(chart: ChartTables, rows: Rows, outline: Ints, moves: Ints, moved: Rows, used: Ints) -> None:
    """Add a copy of a move's header and winners for each history among the agents, and plan it."""
    words = chart.history_words if outline[m.OPERATION] >= 0 else 0
    order, ends = grouped(chart.table.data[chart.history : chart.history + words], rows, rows[:0])
    first = start = used[1]
    for i in range(len(rows)):
        moved[first + i] = rows[order[i]]
    for end in ends:
        move = moves[used[0]]
        memory.copy_into(move, outline)
        move[m.START], move[m.END], move[m.HAS_NODES] = start, first + end, 0
        if move[m.OPERATION] >= 0:
            m.plan(chart, int(moved[start]), move)
        used[0], start = used[0] + 1, first + end
    used[1] = start


@kernel("void(ChartRunner, u4[::1], i8)")
def start_or_stop(runner: ChartRunner, rows: Rows, operation: int) -> None:
    """The operation is REPLACE to start the chart, or STOP."""
    chart, start = runner.chart, 0
    order, ends = grouped(situation_columns(chart, rows), rows, rows[:0])
    rows, outline = picked(rows, order), memory.zeros(m.move_width(chart), np.int64)
    moves, moved = memory.empty((len(rows), len(outline)), np.int64), memory.empty(len(rows), np.uint32)
    outline[m.OPERATION], used = operation, memory.zeros(2, np.int64)
    for end in ends:
        _add_moves(chart, rows[start:end], outline, moves, moved, used)
        start = int(end)
    fire(runner, moves[: used[0]], moved)


@kernel("void(ChartTables, u4[::1], i8[::1], b1)")
def _report(chart: ChartTables, rows: Rows, ranked: Ints, blocked: bool) -> None:
    """Note what is pending, and tell watchers why nothing fired."""
    number, waiting = 0, 0
    for code in ranked:
        if waiting == 0 and verdict_in(code) == PENDING:
            number = transition_in(code)
            waiting = chart.transitions[number].waiting
    if waiting and chart.watched.anybody:
        record(
            chart,
            split(chart.table.data, chart.waiting, float(waiting), rows)[1],
            WAITING,
            number,
            ranked[:0],
        )
    if chart.waiting >= 0:
        fill_rows(chart.table.data, chart.waiting, float(waiting), rows)
    if chart.watched.anybody and blocked and len(ranked) and verdict_in(ranked[0]) != PENDING:
        reason = memory.empty(1, np.int64)
        reason[0] = verdict_in(ranked[0])
        record(chart, rows, BLOCKED, transition_in(ranked[0]), reason)


@kernel("i8(ChartTables, Mailbox, i8, i8, i8[::1], i8[::1])")
def _signals_left(
    chart: ChartTables, mailbox: Mailbox, queue: int, phase: int, ranked: Ints, winners: Ints
) -> int:
    """In a first check, a signal stays if it fired nothing and a transition that it triggers is ready or pending."""
    signals, left = signals_in(mailbox.queues, queue), 0
    for place in range(len(signals)):
        signal, stays = signals[place], phase == NEXT and place > 0
        for code in ranked[: len(ranked) if phase == FIRST else 0]:
            listener = chart.transitions[transition_in(code)].listener
            if listener >= 0 and (verdict_in(code) == READY or verdict_in(code) == PENDING):
                stays |= triggers(mailbox, signal, listener)
        for winner in winners[: len(winners) if phase == FIRST else 0]:
            if chart.transitions[winner].listener >= 0:
                stays &= not triggers(mailbox, signal, chart.transitions[winner].listener)
        if stays:
            left = extended(mailbox.queues, left, signal)
    return left


@kernel("void(ChartTables, Mailbox, u4[::1], i8, i8, i8[::1])")
def _note_handled(
    chart: ChartTables, mailbox: Mailbox, rows: Rows, queue: int, phase: int, winners: Ints
) -> None:
    """Let the hooks read the signals that are taken now. That of the best transition ends up as the latest."""
    if mailbox.values is None:
        return
    signals = signals_in(mailbox.queues, queue)
    for row in rows:
        if phase == NEXT and len(winners) == 0:
            note_handled(mailbox, mailbox.values, int(row), signals[0], -1)
        for place in range(len(winners) - 1, -1, -1):
            listener = chart.transitions[winners[place]].listener
            for signal in signals[: len(signals) if listener >= 0 else 0]:
                if triggers(mailbox, signal, listener):
                    note_handled(mailbox, mailbox.values, int(row), signal, listener)
                    break


@kernel("void(ChartRunner, u4[::1], i8[::1], i8[::1], i8[:, ::1], u4[::1], i8[::1])")
def _follow(
    runner: ChartRunner, rows: Rows, ranked: Ints, batch: Ints, moves: Ints, moved: Rows, used: Ints
) -> None:
    """Act on the verdicts that some agents of a batch share."""
    chart, row, phase = runner.chart, int(rows[0]), batch[m.PHASE]
    data, outline = chart.table.data, memory.empty(moves.shape[1], np.int64)
    winners, count = outline[len(outline) - chart.slots :], 0
    for place in range(pick_winners(chart, row, ranked, winners)):
        winners[count] = winners[place]
        count += phase != CHAIN or chart.transitions[winners[place]].can_chain
    if phase == FIRST and (chart.waiting >= 0 or chart.watched.anybody):
        _report(chart, rows, ranked, count == 0)
    opener = winners[0] if count and batch[m.OPENER] < 0 else batch[m.OPENER]
    room = int(setting(chart.settings, data, row, MAX_STEPS)) - batch[m.FIRED]
    stopped = count > room
    if stopped:
        record(chart, rows, STEP_LIMIT, opener, ranked[:0])
    column = chart.raised if phase == NEXT and cell(data, chart.raised, row) else chart.signals
    consumes = (phase == NEXT or (phase == FIRST and not chart.queued)) and not (stopped and room == 0)
    if consumes and cell(data, column, row) and chart.mailbox is not None:
        _note_handled(chart, chart.mailbox, rows, cell(data, column, row), phase, winners[:count])
        left = _signals_left(chart, chart.mailbox, cell(data, column, row), phase, ranked, winners[:count])
        fill_rows(data, column, float(left), rows)
    more = cell(data, chart.raised, row) != 0 or (chart.queued and cell(data, chart.signals, row) != 0)
    count, first = min(count, room), used[0]
    outline[m.OPERATION], outline[m.WINNERS], outline[m.PHASE] = REPLACE if count else -1, count, NEXT
    outline[m.FIRED], outline[m.OPENER] = batch[m.FIRED] + count, opener
    if count or (more and not stopped):
        _add_moves(chart, rows, outline, moves, moved, used)
    if count and runner.on_firing is not None:
        runner.on_firing(rows, winners[:count])
    for number in range(first, used[0] if count else 0):
        move = moves[number]
        again = more or (move[m.HAS_NODES] != 0 and chart.raised >= 0)
        again |= bits.overlap(m.states_in(chart, move, m.AFTER), chart.rechecked)
        move[m.PHASE] = CHAIN if again and not stopped else -1


@kernel("void(ChartRunner, u4[::1], u4[::1], i8[::1], i8[:, ::1], u4[::1], i8[::1])")
def _check_batch(
    runner: ChartRunner, rows: Rows, among: Rows, batch: Ints, moves: Ints, moved: Rows, used: Ints
) -> None:
    """Agents who agree on their states and their verdicts are followed together, in the order of `among`."""
    chart, phase = runner.chart, batch[m.PHASE]
    if runner.before_check is not None:
        runner.before_check(rows, phase)
    chosen, codes = check(chart, rows, phase)
    if runner.after_check is not None:
        runner.after_check(rows, chosen, codes)
    if phase == FIRST and may_sleep(chart):
        note_check(chart, rows)
    if len(chosen) == 0:
        return
    places, ends = grouped(situation_columns(chart, chosen), chosen, among)
    ranked, start = memory.empty(chart.slots, np.int64), 0
    for end in ends:
        alike, first = places[start:end], 0
        order, lasts = grouped(codes, alike, alike[:0])
        for i in range(len(order)):
            order[i] = alike[order[i]]
        agents = picked(chosen, order)
        for last in lasts:
            count = rank(chart, codes, int(order[first]), ranked)
            _follow(runner, agents[first:last], ranked[:count], batch, moves, moved, used)
            first = int(last)
        start = int(end)


@kernel("void(ChartRunner, u4[::1], u4[::1], i8[::1], i8[:, ::1], u4[::1], i8[::1])")
def _check_apart(
    runner: ChartRunner, rows: Rows, among: Rows, batch: Ints, moves: Ints, moved: Rows, used: Ints
) -> None:
    """The game's functions are given agents who are in the same states, since recordings hold those batches."""
    order, ends = grouped(situation_columns(runner.chart, rows), rows, among)
    rows, start = picked(rows, order), 0
    for end in ends:
        _check_batch(runner, rows[start:end], rows[:0], batch, moves, moved, used)
        start = int(end)


@kernel("void(ChartRunner, u4[::1])")
def settle(runner: ChartRunner, among: Rows) -> None:
    chart = runner.chart
    rows = awake_among(chart, among) if may_sleep(chart) else among
    if len(rows) == 0:
        return
    shape, used = (len(rows), m.move_width(chart)), memory.empty(2, np.int64)
    batches, moves = memory.empty(shape, np.int64), memory.empty(shape, np.int64)
    moved, spare = memory.empty(len(rows), np.uint32), memory.empty(len(rows), np.uint32)
    batch, count = batches[0], 1
    batch[m.START], batch[m.END], batch[m.PHASE], batch[m.FIRED], batch[m.OPENER] = 0, len(rows), FIRST, 0, -1
    while count:
        used[0] = used[1] = 0
        for number in range(count):
            batch = batches[number]
            own = rows[batch[m.START] : batch[m.END]]
            order = among if batch[m.PHASE] == FIRST else own
            if batch[m.PHASE] >= 0 and chart.calls_game:
                _check_apart(runner, own, order, batch, moves, moved, used)
            elif batch[m.PHASE] >= 0:
                _check_batch(runner, own, order, batch, moves, moved, used)
        count = used[0]
        if count:
            fire(runner, moves[:count], moved)
        batches, moves, rows, moved, spare = moves, batches, moved, spare, moved
