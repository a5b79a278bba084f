"""Checks the transitions of each active state for all the agents in it, and picks the winners."""

from __future__ import annotations

from typing import Any, Final

import numpy as np

from gumption.brains.chart import bits
from gumption.brains.chart.conditions import READY, UNTRIGGERED
from gumption.brains.chart.tables import FIRST, NEXT, ChartTables, cell, members, picked
from gumption.expressions.program import evaluate
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel

# A code is a verdict, a transition's number, and how many of its tier score more; or else 0.
_TRANSITION: Final = 4
_OUTSCORED: Final = 24
_TIER: Final = 44


def decoded(code: int) -> tuple[int, int]:
    """The transition and the verdict."""
    return code % (1 << _OUTSCORED) >> _TRANSITION, code % (1 << _TRANSITION)


@kernel
def transition_in(code: Any) -> int:
    return (int(code) & (1 << _OUTSCORED) - 1) >> _TRANSITION


@kernel
def verdict_in(code: Any) -> int:
    return int(code) & (1 << _TRANSITION) - 1


@kernel("void(ChartTables, f8[:, ::1], b1)")
def _finish_codes(chart: ChartTables, sheet: Floats, detailed: bool) -> None:
    """Rank by the scores in the sheet's second half, and drop the reasons that nobody will read."""
    slots, transitions = chart.slots, chart.transitions
    for agent in range(sheet.shape[1]):
        reasons = detailed
        for slot in range(slots if chart.waiting >= 0 else 0):
            reasons |= sheet[slot, agent] != 0 and transitions[transition_in(sheet[slot, agent])].waiting != 0
        for slot in range(slots):
            code = int(sheet[slot, agent])
            if code == 0:
                continue
            if not reasons and verdict_in(code) != READY:
                code += UNTRIGGERED - verdict_in(code)
            for other in range(slots if chart.scored else 0):
                if sheet[other, agent] and sheet[slots + slot, agent] < sheet[slots + other, agent]:
                    tier = transitions[transition_in(sheet[other, agent])].tier
                    code += int(tier == transitions[transition_in(code)].tier) << _OUTSCORED
            sheet[slot, agent] = code


@kernel("(u4[::1], f8[:, ::1])(ChartTables, u4[::1], i8)")
def check(chart: ChartTables, rows: Rows, phase: int) -> tuple[Rows, Floats]:
    """The agents for whom there is something to do, and a column of codes for each, by slot."""
    data, count, detailed = chart.table.data, len(rows), phase == FIRST and chart.watched.anybody
    chart.checks_made += 1
    marks, signalled = memory.zeros(count, np.uint32), False
    if detailed or max(chart.signals, chart.raised, chart.waiting) >= 0:
        for i in range(count):
            signals = cell(data, chart.signals, rows[i])
            others = cell(data, chart.raised, rows[i]) | cell(data, chart.waiting, rows[i])
            marks[i] = detailed or signals | others != 0
            signalled |= signals != 0
    checks = chart.with_signals if signalled and not chart.queued else chart.without_signals
    checks = chart.next_signal if phase == NEXT else checks
    places, bounds = members(chart, data[chart.active :], rows, checks.states)
    addresses = memory.empty(len(checks.items), np.int64)
    for number in range(len(checks.items)):
        item = checks.items[number]
        if bounds[item.state] == bounds[item.state + 1]:
            continue
        own = places[bounds[item.state] : bounds[item.state + 1]]
        theirs = rows if len(own) == count else picked(rows, own)
        wanted = memory.empty((item.program.inputs, len(own)), np.float64)
        for i in range(len(own) if len(wanted) else 0):
            wanted[0, i] = detailed
        outputs = evaluate(item.program, theirs, wanted)
        addresses[number], eventful = memory.address_of(outputs), outputs[0]
        for i in range(len(own)):
            if eventful[i]:
                marks[own[i]] = 1
    chosen, found = memory.empty(count, np.uint32), 0
    for i in range(count):
        if marks[i]:
            chosen[found], marks[i] = rows[i], found + 1
            found += 1
    sheet = memory.zeros((chart.slots * (1 + chart.scored), found), np.float64)
    for number in range(len(checks.items) if found else 0):
        item = checks.items[number]
        own, width = places[bounds[item.state] : bounds[item.state + 1]], len(item.transitions)
        outputs = memory.array_at(addresses[number], (1 + 2 * width, len(own)), np.float64)
        for i in range(len(own)):
            if marks[own[i]]:
                for k in range(width):
                    slot, agent = chart.transitions[item.transitions[k]].slot, marks[own[i]] - 1
                    if outputs[1 + k, i]:
                        sheet[slot, agent] = (item.transitions[k] << _TRANSITION) + outputs[1 + k, i]
                    if chart.scored:
                        sheet[chart.slots + slot, agent] = outputs[1 + width + k, i]
    if found:
        _finish_codes(chart, sheet, detailed)
    return chosen[:found], sheet[: chart.slots]


@kernel("i8(ChartTables, f8[:, ::1], i8, i8[::1])")
def rank(chart: ChartTables, codes: Floats, agent: int, ranked: Ints) -> int:
    """Write the codes of one agent's triggered transitions, best first, and count them."""
    count = 0
    for slot in range(len(codes)):
        code = int(codes[slot, agent])
        if code and verdict_in(code) != UNTRIGGERED:
            code, place = code + (chart.transitions[transition_in(code)].tier << _TIER), count
            while place and ranked[place - 1] > code:
                ranked[place], place = ranked[place - 1], place - 1
            ranked[place], count = code, count + 1
    return count


@kernel
def _best_for(chart: ChartTables, leaf: int, ranked: Ints) -> int:
    """The best ready transition of a state or its ancestors, or -1."""
    for code in ranked:
        source = chart.transitions[transition_in(code)].source
        if verdict_in(code) == READY and source <= leaf < chart.states[source].end:
            return transition_in(code)
    return -1


@kernel
def _exit_together(chart: ChartTables, active: Ints, one: int, other: int) -> bool:
    common = 0
    for word in range(chart.words):
        common |= active[word] & chart.transitions[one].exits[word] & chart.transitions[other].exits[word]
    return common != 0


@kernel("i8(ChartTables, i8, i8[::1], i8[::1])")
def _pick_earliest(chart: ChartTables, row: int, ranked: Ints, winners: Ints) -> int:
    """SCXML's rule: each leaf in turn offers one transition, which displaces only those of its source's ancestors."""
    active, count = memory.empty(chart.words, np.int64), 0
    offered = memory.zeros(len(chart.transitions) // bits.WORD + 1, np.int64)
    bits.read(chart.table.data, chart.active, row, active)
    following = bits.next_in(active, 0)
    while following != bits.NO_MORE:
        state, following = following, bits.next_in(active, following + 1)
        offer = _best_for(chart, state, ranked) if following >= chart.states[state].end else -1
        if offer < 0 or bits.has(offered, offer):
            continue
        bits.add(offered, offer)
        source, wins, kept = chart.transitions[offer].source, True, 0
        for place in range(count):
            theirs = chart.transitions[winners[place]].source
            if _exit_together(chart, active, offer, winners[place]):
                wins &= theirs < source < chart.states[theirs].end
        if wins:
            for place in range(count):
                if not _exit_together(chart, active, offer, winners[place]):
                    winners[kept], kept = winners[place], kept + 1
            winners[kept], count = offer, kept + 1
    return count


@kernel("i8(ChartTables, i8, i8[::1], i8[::1])")
def pick_winners(chart: ChartTables, row: int, ranked: Ints, winners: Ints) -> int:
    """Write the ready transitions that conflict with no better one, and count them."""
    if chart.earliest_wins:
        return _pick_earliest(chart, row, ranked, winners)
    leaving, count = memory.zeros(chart.words, np.int64), 0
    for code in ranked:
        if verdict_in(code) != READY:
            continue
        transition = chart.transitions[transition_in(code)]
        source, free = transition.source, not bits.overlap(leaving, transition.exits)
        for other in range(count):
            theirs = chart.transitions[winners[other]].source
            free &= max(source, theirs) >= chart.states[min(source, theirs)].end
        if free:
            winners[count], count = transition_in(code), count + 1
            for word in range(chart.words):
                leaving[word] |= transition.exits[word] & int(chart.table.data[chart.active + word, row])
    return count
