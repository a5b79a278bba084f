"""Works out a move: what some winners exit, what is remembered of that, and what is then entered.

A move is a row of numbers that agents with the same states, stack, history and winners share.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from gumption.brains.chart import bits
from gumption.brains.chart.settings import REGIONS, setting
from gumption.brains.chart.tables import DEEP, POP, ROOT, STOP, ChartTables, cell
from gumption.native import memory
from gumption.native.arrays import Ints
from gumption.native.kernel import kernel

# Its agents are those from START to END of a round's rows. They are checked again in PHASE unless that is -1.
# FIRED counts the transitions of their tick so far, of which OPENER was the first. OPERATION is -1 if nothing moves.
START, END, PHASE, FIRED, OPENER, OPERATION, HAS_NODES, WINNERS = range(8)
_HEADER: Final = 8
# After the held transitions and the histories come these three sets of states, and then the winners.
BEFORE, EXITS, AFTER = range(3)


@kernel
def move_width(chart: ChartTables) -> int:
    return _HEADER + chart.held_words + chart.history_words + 3 * chart.words + chart.slots


@kernel
def held_in(chart: ChartTables, move: Ints) -> Ints:
    return move[_HEADER : _HEADER + chart.held_words]


@kernel
def history_in(chart: ChartTables, move: Ints) -> Ints:
    return move[_HEADER + chart.held_words : _HEADER + chart.held_words + chart.history_words]


@kernel
def states_in(chart: ChartTables, move: Ints, which: int) -> Ints:
    start = _HEADER + chart.held_words + chart.history_words + which * chart.words
    return move[start : start + chart.words]


@kernel
def winners_in(chart: ChartTables, move: Ints) -> Ints:
    start = len(move) - chart.slots
    return move[start : start + move[WINNERS]]


@kernel
def description_of(chart: ChartTables, move: Ints) -> Ints:
    """The three sets and the winners, which its events are made from."""
    start = len(move) - chart.slots
    return move[start - 3 * chart.words : start + move[WINNERS]]


@kernel
def entered_word(chart: ChartTables, move: Ints, word: int) -> int:
    before, words = len(move) - chart.slots - 3 * chart.words + word, chart.words
    return move[before + AFTER * words] & ~(move[before] & ~move[before + EXITS * words])  # type: ignore[no-any-return]


@kernel
def _history_of(chart: ChartTables, history: Ints, owner: int) -> Ints:
    """The owner's words, in which the bit of a state is its number less `owner & -32`."""
    entry = chart.states[owner]
    return history[entry.history_at : entry.history_at + ((entry.end - 1) >> 5) - (owner >> 5) + 1]


@kernel("b1(ChartTables, i8[::1], i8[::1], i8, i8, i8)")
def _recall(chart: ChartTables, active: Ints, history: Ints, owner: int, region: int, depth: int) -> bool:
    """Add what the owner remembers of a region, if it remembers anything."""
    leaves, base, states = _history_of(chart, history, owner), owner & -32, chart.states
    leaf, found = base + bits.next_in(leaves, region + 1 - base), memory.zeros(chart.words, np.int64)
    while leaf < states[region].end:
        state, above = leaf, states[leaf].parent
        while depth != DEEP and above != region:
            state, above = state if states[above].silent else above, states[above].parent
        joint = state
        while joint >= 0 and not bits.has(found, joint):
            joint = states[joint].parent
        # An edit may have made siblings of states that were once active together.
        if 0 <= joint < state and not states[joint].parallel and bits.next_in(found, joint + 1) < state:
            return False
        _add_lineage(chart, found, state)
        leaf = base + bits.next_in(leaves, leaf + 1 - base)
    for word in range(len(found)):
        active[word] |= found[word]
    return bits.has(found, ROOT)


@kernel
def _add_lineage(chart: ChartTables, active: Ints, state: int) -> None:
    while state >= 0 and not bits.has(active, state):
        bits.add(active, state)
        state = chart.states[state].parent


@kernel("void(ChartTables, i8[::1], i8[::1], i8[::1])")
def _reach(chart: ChartTables, active: Ints, history: Ints, targets: Ints) -> None:
    """Add the targets and their ancestors. A `recall` stands for its parent's history, or else its `initial`."""
    waiting, count = memory.empty(len(targets) + len(chart.states), np.int64), len(targets)
    memory.copy_into(waiting, targets)
    while count:
        count -= 1
        target = chart.states[waiting[count]]
        if target.recall == 0:
            _add_lineage(chart, active, waiting[count])
        elif not _recall(chart, active, history, target.parent, target.parent, target.recall):
            _add_lineage(chart, active, target.parent)
            for state in target.initial:
                waiting[count], count = state, count + 1


@kernel("void(ChartTables, i8, i8[::1], i8[::1])")
def _complete(chart: ChartTables, row: int, active: Ints, history: Ints) -> None:
    """Give each active state that lacks children its default ones, outermost first."""
    number = ROOT
    while number != bits.NO_MORE:
        state = chart.states[number]
        if state.first_child >= 0 and bits.next_in(active, number + 1) >= state.end:
            parent, recalled = chart.states[max(state.parent, ROOT)], False
            if state.parallel:  # Its regions each look up its history for themselves.
                recalled = state.history != 0 and _history_of(chart, history, number)[0] != 0
            elif parent.parallel and parent.history:
                recalled = _recall(chart, active, history, state.parent, number, parent.history)
            if not recalled and not state.parallel and state.history:
                recalled = _recall(chart, active, history, number, number, state.history)
            if not recalled and len(state.initial):
                _reach(chart, active, history, state.initial)
            if not state.parallel and bits.next_in(active, number + 1) >= state.end:
                bits.add(active, state.first_child)
        child = number + 1
        while state.parallel and child < state.end:
            enabled = int(setting(chart.settings, chart.table.data, row, REGIONS + (child >> 5)))
            if enabled >> (child & 31) & 1 and chart.states[child].recall == 0:
                bits.add(active, child)
            child = chart.states[child].end
        number = bits.next_in(active, number + 1)


@kernel("void(ChartTables, i8[::1], i8[::1], i8[::1])")
def _remember(chart: ChartTables, history: Ints, before: Ints, exits: Ints) -> None:
    owner = bits.next_in(exits, 0)
    while owner != bits.NO_MORE:
        if bits.has(chart.owners, owner):
            leaves, state = _history_of(chart, history, owner), owner
            for word in range(len(leaves)):
                leaves[word] = 0
            while state < chart.states[owner].end:
                following = bits.next_in(before, state + 1)
                if state == owner or following >= chart.states[state].end:
                    bits.add(leaves, state - (owner & -32))
                state = following
        owner = bits.next_in(exits, owner + 1)


@kernel("void(ChartTables, i8, i8[::1])")
def plan(chart: ChartTables, row: int, move: Ints) -> None:
    """Fill in a move that has its winners, and the OPERATION REPLACE or STOP. With no winners it starts the chart."""
    data, winners = chart.table.data, winners_in(chart, move)
    before, exits = states_in(chart, move, BEFORE), states_in(chart, move, EXITS)
    after, held, history = states_in(chart, move, AFTER), held_in(chart, move), history_in(chart, move)
    for place in range(_HEADER, len(move) - chart.slots):
        move[place] = 0
    bits.read(data, chart.active, row, before)
    if move[OPERATION] == STOP:
        memory.copy_into(exits, before)
        move[HAS_NODES] = bits.overlap(exits, chart.exit_nodes)
        return
    has_nodes = False
    for winner in winners:
        transition = chart.transitions[winner]
        move[OPERATION] = max(move[OPERATION], transition.operation)
        has_nodes |= transition.run >= 0
        for word in range(chart.words):
            exits[word] |= transition.exits[word] & before[word]
    for word in range(chart.words):
        after[word] = before[word] & ~exits[word]
    if move[OPERATION] == POP:
        frame = chart.first_frame + (cell(data, chart.stack, row) - 1) * chart.frame_size
        bits.read(data, frame, row, after)
        bits.read(data, frame + chart.words, row, held)
        bits.read(data, frame + chart.words + chart.held_words, row, history)
    else:
        bits.read(data, chart.history, row, history)
        if len(history):
            _remember(chart, history, before, exits)
        for number in range(len(chart.transitions) if len(held) else 0):
            was_held = int(data[chart.held + (number >> 5), row]) >> (number & 31) & 1
            if was_held and not bits.overlap(exits, chart.transitions[number].target_set):
                bits.add(held, number)
        for winner in winners:
            transition = chart.transitions[winner]
            if transition.holds:
                bits.add(held, winner)
            # A local self-transition exits nothing, and must not bring back a state that another winner exits.
            if bits.overlap(before, transition.exits):
                _reach(chart, after, history, transition.targets)
    bits.add(after, ROOT)
    _complete(chart, row, after, history)
    for word in range(chart.words):
        has_nodes |= entered_word(chart, move, word) & chart.entry_nodes[word] != 0
    move[HAS_NODES] = has_nodes or bits.overlap(exits, chart.exit_nodes)
