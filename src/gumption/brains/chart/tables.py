"""A chart as its kernels read it. Sets are words of bits, and a column or a number that is absent is -1."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Final

import numpy as np

from gumption.brains.chart import bits
from gumption.brains.chart.settings import Settings
from gumption.brains.chart_log import ChartLog, Watched
from gumption.brains.schedule.routine import Routine, RowsFunction
from gumption.brains.signals import Mailbox
from gumption.core.table import Table
from gumption.expressions import opcodes as op
from gumption.expressions.program import Program
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Floats, IntMatrix, Ints, IntVector, Rows
from gumption.native.bits import count_bits, lowest_bit
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt

# A tick's first check, the checks after a firing, and those for one raised or queued signal.
FIRST, CHAIN, NEXT = range(3)
REPLACE, PUSH, POP, STOP = range(4)
SHALLOW, DEEP = 1, 2
# What `finals_of` gives. The last two are a status plus FAILED.
NOT_DONE, NO_REGIONS, FAILED, SUCCEEDED = range(4)
ROOT: Final = 0
_BLOCK: Final = 64


class StateEntry(Struct):
    """Its descendants are the states after it, up to `end`. Its timers are the chart's from `first_timer`."""

    parent: int
    end: int
    first_child: int
    silent: bool
    parallel: bool
    final: int  # FAILED or SUCCEEDED, or 0.
    recall: int  # SHALLOW or DEEP, or 0.
    history: int  # Likewise.
    history_at: int  # Where its words start among those of all histories.
    initial: IntVector
    first_timer: int
    end_timer: int
    result: int
    on_exit: int  # These three are numbers of routines.
    on_entry: int
    run: int


class TransitionEntry(Struct):
    """`exits` is what it would exit if every state were active. Those that can be checked together differ in `slot`."""

    source: int
    slot: int
    tier: int
    operation: int
    exits: IntVector
    targets: IntVector
    target_set: IntVector
    can_chain: bool
    holds: bool  # Whether hysteresis protects its targets.
    listener: int
    waiting: int  # What the `waiting` column holds while it is pending, or 0.
    debounce: int
    fire: Program | None  # Starts its cooldown and clears its debounce.
    run: int


class Timer(Struct):
    column: int
    start: Program | None


class Check(Struct):
    """Checks some transitions of one state. Its outputs are whether any can fire or is pending, the verdict
    on each, and in a chart with scores the score of each. It may take one argument: whether the kind is watched.
    """

    state: int
    transitions: IntVector
    program: Program


class Checks(Struct):
    items: Sequence[Check]
    states: IntVector


class ChartTables(Struct):
    """`ChartColumns` describes the columns."""

    view: View
    table: Table
    states: Sequence[StateEntry]
    transitions: Sequence[TransitionEntry]
    timers: Sequence[Timer]
    settings: Settings
    mailbox: Mailbox | None

    active: int
    words: int
    signals: int
    raised: int
    held: int
    held_words: int
    history: int
    history_words: int
    stack: int
    first_frame: int
    frame_size: int
    frame_timers: int
    deadlines: int
    waiting: int
    lost: int
    due: int
    cleared_at_stop: IntVector

    without_signals: Checks
    with_signals: Checks
    next_signal: Checks
    checks_made: WritableInt
    slots: int
    scored: bool
    queued: bool
    earliest_wins: bool
    calls_game: bool
    timers_call_game: bool
    is_root: bool
    finals: IntVector  # It is empty if the chart never finishes.
    timed: IntVector  # The states that have timers.
    owners: IntVector  # Of histories.
    rechecked: IntVector  # The states that are checked again in the tick that enters them.
    exit_nodes: IntVector  # The states that have a node to tick or halt on exit.
    entry_nodes: IntVector
    running: IntVector  # The states that have a `run`.
    exit_order: IntVector  # These three are lists.
    firing_order: IntVector
    run_order: IntVector

    volatile: IntVector  # The states whose conditions can change without a write to the agent.
    volatile_held: IntVector
    seen: IntMatrix  # Pairs of a field's column and that of its copy.
    alarms: IntMatrix  # Pairs of a state and the column of a deadline that wakes an agent in it.
    wake: int

    log: ChartLog
    watched: Watched
    event_format: int
    log_format: int


class ChartRunner(Struct):
    """A chart in one schedule. The functions are set only while an agent's thinking is being traced."""

    chart: ChartTables
    routines: Sequence[Routine]
    before_settling: RowsFunction | None
    before_check: Annotated[Callable[[Rows, int], None], "void(u4[::1], i8)"] | None
    after_check: Annotated[Callable[[Rows, Rows, Floats], None], "void(u4[::1], u4[::1], f8[:, ::1])"] | None
    on_firing: Annotated[Callable[[Rows, Ints], None], "void(u4[::1], i8[::1])"] | None


@kernel
def now_of(chart: ChartTables, data: Floats, row: Any) -> float:
    return chart.view.uniforms[op.TICK_UNIFORM] - data[chart.lost, row] + 1  # type: ignore[no-any-return]


@kernel
def cell(data: Floats, column: int, row: Any) -> int:
    """0 if the chart has no such column."""
    return int(data[column, row]) if column >= 0 else 0


@kernel(inline=True)
def picked(rows: Rows, places: Rows) -> Rows:
    found: Rows = memory.empty(len(places), np.uint32)
    for i in range(len(places)):
        found[i] = rows[places[i]]
    return found


@kernel("f8[:, ::1](ChartTables, u4[::1])")
def situation_columns(chart: ChartTables, rows: Rows) -> Floats:
    """Those of the states, settings, signals and frames. Agents who agree on them share their batches."""
    data, frames = chart.table.data, 0
    for i in range(len(rows) if chart.stack >= 0 else 0):
        frames = max(frames, int(data[chart.stack, rows[i]]))
    return data[chart.active : chart.first_frame + frames * chart.frame_size]


@kernel("(u4[::1], u4[::1])(ChartTables, f8[:, ::1], u4[::1], i8[::1])")
def members(chart: ChartTables, sets: Floats, rows: Rows, wanted: Ints) -> tuple[Rows, Rows]:
    """The places in `rows` of the agents whose set has each wanted state: for s, from bounds[s] to bounds[s + 1]."""
    blocks = (len(rows) + _BLOCK - 1) // _BLOCK
    bounds, words = memory.zeros(len(chart.states) + 1, np.uint32), memory.empty(_BLOCK, np.int64)
    # First a bit for each agent in each state. That vectorises, and a counting sort does not.
    inside = memory.zeros((len(chart.states), blocks), np.int64)
    for word in range(len(wanted)):
        cells = sets[word]
        for block in range(blocks if wanted[word] else 0):
            some, present = rows[block * _BLOCK : (block + 1) * _BLOCK], 0
            for i in range(len(some)):
                words[i] = int(cells[some[i]])
                present |= words[i]
            present &= wanted[word]
            while present:
                place, agents = lowest_bit(present), 0
                for i in range(len(some)):
                    agents |= (words[i] >> place & 1) << i
                inside[word * bits.WORD + place, block] = agents
                bounds[word * bits.WORD + place + 1] += count_bits(agents)
                present &= present - 1
    for state in range(len(chart.states)):
        bounds[state + 1] += bounds[state]
    places, end = memory.empty(int(bounds[len(chart.states)]), np.uint32), 0
    for state in range(len(chart.states)):
        for block in range(blocks if end < bounds[state + 1] else 0):
            agents = inside[state, block]
            while agents:
                places[np.uint64(end)], end = block * _BLOCK + lowest_bit(agents), end + 1
                agents &= agents - 1
    return places, bounds


@kernel("i8(ChartTables, i8[::1], i8)")
def finals_of(chart: ChartTables, active: Ints, state: int) -> int:
    """Whether each active region of an active state is in a final state, and whether one of those is a failure."""
    end, found = chart.states[state].end, NO_REGIONS
    while state < end:
        region, inner = chart.states[state], bits.next_in(active, state + 1)
        if region.parallel:
            state = inner
            continue
        final = chart.states[inner].final if inner < region.end else region.final
        if final == 0:
            return NOT_DONE
        found = FAILED if found == FAILED else final
        state = bits.next_in(active, region.end)
    return found


class DoneTest(Struct):
    chart: ChartTables
    state: int


@kernel("f8[:, ::1](DoneTest, u4[::1], f8[:, ::1])")
def is_done(test: DoneTest, rows: Rows, _: Floats) -> Floats:
    chart = test.chart
    found, active = memory.empty((1, len(rows)), np.float64), memory.empty(chart.words, np.int64)
    for i in range(len(rows)):
        bits.read(chart.table.data, chart.active, rows[i], active)
        found[0, i] = finals_of(chart, active, test.state) != NOT_DONE
    return found  # type: ignore[no-any-return]
