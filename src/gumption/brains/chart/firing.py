"""Makes the moves of one round: exits, the transitions' own nodes, and entries."""

from __future__ import annotations

import numpy as np

from gumption.brains.chart import bits
from gumption.brains.chart import moves as m
from gumption.brains.chart.events import ENTERED, EXITED, TRANSITION_FIRED, WHOLE_MOVE, record
from gumption.brains.chart.tables import (
    POP,
    PUSH,
    STOP,
    ChartRunner,
    ChartTables,
    cell,
    members,
    now_of,
    picked,
)
from gumption.brains.schedule.routine import run_routine
from gumption.brains.signal_values import SignalValues
from gumption.brains.signals import recall_trigger
from gumption.core.layout import ID
from gumption.core.rows import fill_rows
from gumption.expressions.program import execute
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.bits import lowest_bit
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order


@kernel("void(ChartTables, i8[::1], u4[::1])")
def _push(chart: ChartTables, move: Ints, rows: Rows) -> None:
    data, before = chart.table.data, m.states_in(chart, move, m.BEFORE)
    level = cell(data, chart.stack, rows[0])
    frame, saved = (
        chart.first_frame + level * chart.frame_size,
        chart.deadlines + level * (1 + chart.frame_timers),
    )
    for row in rows:
        data[chart.stack, row], data[saved, row] = level + 1, now_of(chart, data, row)
        bits.write(data, frame, row, before)
        for word in range(chart.held_words):
            data[frame + chart.words + word, row] = data[chart.held + word, row]
        bits.write(data, frame + chart.words + chart.held_words, row, m.history_in(chart, move))
    slot, state = 0, bits.next_in(before, 0)
    while state != bits.NO_MORE:
        for number in range(chart.states[state].first_timer, chart.states[state].end_timer):
            column, restarts = chart.timers[number].column, False
            for winner in m.winners_in(chart, move):
                restarts |= chart.transitions[winner].debounce == column
            for row in rows:
                data[frame + chart.frame_size - chart.frame_timers + slot, row] = number + 1
                data[saved + 1 + slot, row] = 0.0 if restarts else data[column, row]
            slot += 1
        state = bits.next_in(before, state + 1)


@kernel("void(ChartTables, i8[::1], u4[::1])")
def _leave(chart: ChartTables, move: Ints, rows: Rows) -> None:
    """Clear what the exited states kept, after a push has saved it."""
    data, exits = chart.table.data, m.states_in(chart, move, m.EXITS)
    if move[m.OPERATION] == PUSH:
        _push(chart, move, rows)
    elif move[m.OPERATION] == POP:
        fill_rows(data, chart.stack, data[chart.stack, rows[0]] - 1, rows)
    elif move[m.OPERATION] == STOP:
        for column in chart.cleared_at_stop:
            fill_rows(data, column, 0.0, rows)
    number = bits.next_in(exits, 0)
    while number != bits.NO_MORE:
        state = chart.states[number]
        for timer in range(state.first_timer, state.end_timer):
            fill_rows(data, chart.timers[timer].column, 0.0, rows)
        if state.result >= 0:
            fill_rows(data, state.result, 0.0, rows)
        number = bits.next_in(exits, number + 1)


@kernel("void(ChartTables, i8[::1], u4[::1])")
def _switch(chart: ChartTables, move: Ints, rows: Rows) -> None:
    data, after = chart.table.data, m.states_in(chart, move, m.AFTER)
    held, history = m.held_in(chart, move), m.history_in(chart, move)
    for row in rows:
        bits.write(data, chart.active, row, after)
        bits.write(data, chart.held, row, held)
        bits.write(data, chart.history, row, history)
        data[chart.due, row] = 0.0
        if chart.waiting >= 0:
            data[chart.waiting, row] = 0.0


@kernel("b1(ChartTables, i8, u4[::1])")
def _resume(chart: ChartTables, timer: int, rows: Rows) -> bool:
    """Take a timer from the frame that has just been popped, if that has it."""
    data, column = chart.table.data, chart.timers[timer].column
    level = cell(data, chart.stack, rows[0])
    numbers = chart.first_frame + (level + 1) * chart.frame_size - chart.frame_timers
    saved = chart.deadlines + level * (1 + chart.frame_timers)
    for slot in range(chart.frame_timers):
        if data[numbers + slot, rows[0]] == timer + 1:
            for row in rows:
                deadline = data[saved + 1 + slot, row]
                data[column, row] = (
                    deadline + (now_of(chart, data, row) - data[saved, row]) if deadline else 0.0
                )
            return True
    return False


@kernel("void(ChartTables, i8[::1], u4[::1], b1)")
def _start_timers_of_states(chart: ChartTables, move: Ints, rows: Rows, early: bool) -> None:
    """The `early` ones are those of states that a move without nodes leaves and enters again."""
    popped = move[m.OPERATION] == POP
    for word in range(chart.words):
        again = 0 if move[m.HAS_NODES] else m.states_in(chart, move, m.EXITS)[word]
        entered = m.entered_word(chart, move, word) & (again if early else ~again)
        while entered:
            state = chart.states[word * bits.WORD + lowest_bit(entered)]
            for number in range(state.first_timer, state.end_timer):
                timer = chart.timers[number]
                if not (popped and _resume(chart, number, rows)) and timer.start is not None:
                    execute(timer.start, rows)
            entered &= entered - 1


@kernel("void(ChartTables, i8[::1], u4[::1], b1)")
def _start_timers(chart: ChartTables, move: Ints, rows: Rows, of_states: bool) -> None:
    """Durations may come from the game, and recordings hold its answers in this order."""
    if of_states and len(chart.timers):
        _start_timers_of_states(chart, move, rows, True)
    for winner in m.winners_in(chart, move):
        if chart.transitions[winner].fire is not None:
            execute(chart.transitions[winner].fire, rows)
    if of_states and len(chart.timers):
        _start_timers_of_states(chart, move, rows, False)
    if move[m.OPERATION] == POP:
        data, slots = chart.table.data, 1 + chart.frame_timers
        level = cell(data, chart.stack, rows[0])
        for place in range(chart.frame_size):
            fill_rows(data, chart.first_frame + level * chart.frame_size + place, 0.0, rows)
        for slot in range(slots):
            fill_rows(data, chart.deadlines + level * slots + slot, 0.0, rows)


@kernel("void(ChartTables, f8[:, ::1], u4[::1])")
def _start_timers_by_state(chart: ChartTables, entered: Floats, rows: Rows) -> None:
    """`entered` has a set for each of the rows. With many regions few agents share a move, but many share a state."""
    keys = memory.empty(len(rows), np.float64)
    memory.copy_into(keys, rows)
    order = sorted_order(keys)
    places, bounds = members(chart, entered, order, chart.timed)
    agents = picked(picked(rows, order), places)
    for number in range(len(chart.states)):
        state, own = chart.states[number], agents[bounds[number] : bounds[number + 1]]
        for place in range(state.first_timer, state.end_timer if len(own) else 0):
            timer = chart.timers[place]
            if timer.start is not None:
                execute(timer.start, own)


@kernel
def _includes(chart: ChartTables, move: Ints, type_: int, subject: int) -> bool:
    if type_ == EXITED:
        return bits.has(m.states_in(chart, move, m.EXITS), subject)
    if type_ == ENTERED:
        return m.entered_word(chart, move, subject >> 5) >> (subject & 31) & 1 != 0
    found = False
    for winner in m.winners_in(chart, move):
        found |= winner == subject
    return found


@kernel("void(ChartTables, SignalValues, i8[::1], u4[::1], i8, i8)")
def _recall_signal(
    chart: ChartTables, store: SignalValues, move: Ints, rows: Rows, type_: int, subject: int
) -> None:
    """Where several regions move at once, a hook reads the signal of the transition that leads to it."""
    for winner in m.winners_in(chart, move):
        transition, leads = chart.transitions[winner], type_ == TRANSITION_FIRED and winner == subject
        if type_ == EXITED:
            leads = bits.has(transition.exits, subject)
        for target in transition.targets[: len(transition.targets) if type_ == ENTERED else 0]:
            leads |= max(target, subject) < chart.states[min(target, subject)].end
        if leads and transition.listener >= 0:
            for row in rows[move[m.START] : move[m.END]]:
                recall_trigger(store, chart.table.data[ID, row], transition.listener)
            return


@kernel("void(ChartRunner, i8[:, ::1], u4[::1], i8, i8, i8)")
def _visit(runner: ChartRunner, moves: Ints, rows: Rows, type_: int, subject: int, routine: int) -> None:
    """Record one state's or transition's events, and run its node once for the agents of all the moves."""
    chart = runner.chart
    sharing, count, total = memory.empty(len(moves), np.uint32), 0, 0
    agents = memory.empty(len(rows), np.float64)
    for number in range(len(moves)):
        move = moves[number]
        if move[m.HAS_NODES] and _includes(chart, move, type_, subject):
            sharing[count], count = number, count + 1
            mailbox = chart.mailbox
            if routine >= 0 and move[m.WINNERS] > 1 and mailbox is not None and mailbox.values is not None:
                _recall_signal(chart, mailbox.values, move, rows, type_, subject)
            for place in range(move[m.START], move[m.END]):
                agents[total], total = rows[place], total + 1
    ordered = sorted_order(agents[: total if routine >= 0 else 0])
    for i in range(len(ordered)):
        ordered[i] = agents[ordered[i]]
    if routine >= 0 and type_ == EXITED:
        run_routine(runner.routines[routine], ordered)
    for k in range(count):
        move = moves[sharing[k]]
        record(chart, rows[move[m.START] : move[m.END]], type_, subject, m.description_of(chart, move))
    if routine >= 0 and type_ != EXITED:
        run_routine(runner.routines[routine], ordered)


@kernel("void(ChartRunner, i8[:, ::1], u4[::1])")
def _fire_with_nodes(runner: ChartRunner, moves: Ints, rows: Rows) -> None:
    chart = runner.chart
    exited, entered = memory.zeros(chart.words, np.int64), memory.zeros(chart.words, np.int64)
    fired = memory.zeros(len(chart.transitions) // bits.WORD + 1, np.int64)
    for number in range(len(moves)):
        move = moves[number]
        if move[m.HAS_NODES]:
            for word in range(chart.words):
                exited[word] |= m.states_in(chart, move, m.EXITS)[word]
                entered[word] |= m.entered_word(chart, move, word)
            for winner in m.winners_in(chart, move):
                bits.add(fired, winner)
    for state in chart.exit_order:
        if bits.has(exited, state):
            _visit(runner, moves, rows, EXITED, state, chart.states[state].on_exit)
    for transition in chart.firing_order:
        if bits.has(fired, transition):
            _visit(runner, moves, rows, TRANSITION_FIRED, transition, chart.transitions[transition].run)
    for number in range(len(moves)):
        move = moves[number]
        if move[m.HAS_NODES]:
            _leave(chart, move, rows[move[m.START] : move[m.END]])
            _switch(chart, move, rows[move[m.START] : move[m.END]])
    for state in range(len(chart.states)):
        if bits.has(entered, state) and not chart.states[state].silent:
            _visit(runner, moves, rows, ENTERED, state, chart.states[state].on_entry)
    for number in range(len(moves)):
        move = moves[number]
        if move[m.HAS_NODES]:
            _start_timers(chart, move, rows[move[m.START] : move[m.END]], True)


@kernel("void(ChartRunner, i8[:, ::1], u4[::1])")
def fire(runner: ChartRunner, moves: Ints, rows: Rows) -> None:
    """Moves that have no node to tick or halt come first. Their timers still see the states that are being left."""
    chart, has_nodes, count = runner.chart, False, moves[len(moves) - 1, m.END]
    by_state = len(moves) > 1 and len(chart.timers) > 0 and not chart.timers_call_game
    entered = memory.zeros((chart.words, count if by_state else 0), np.float64)
    for number in range(len(moves)):
        move = moves[number]
        if move[m.OPERATION] >= 0 and not move[m.HAS_NODES]:
            own, later = rows[move[m.START] : move[m.END]], by_state and move[m.OPERATION] != POP
            _leave(chart, move, own)
            _start_timers(chart, move, own, not later)
            for word in range(chart.words if later else 0):
                for place in range(move[m.START], move[m.END]):
                    entered[word, place] = m.entered_word(chart, move, word)
            record(chart, own, WHOLE_MOVE, 0, m.description_of(chart, move))
    if by_state:
        _start_timers_by_state(chart, entered, rows[:count])
    for number in range(len(moves)):
        move = moves[number]
        has_nodes |= move[m.HAS_NODES] != 0
        if move[m.OPERATION] >= 0 and not move[m.HAS_NODES]:
            _switch(chart, move, rows[move[m.START] : move[m.END]])
    if has_nodes:
        _fire_with_nodes(runner, moves, rows)
