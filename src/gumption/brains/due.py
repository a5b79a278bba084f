"""Picks out the agents who think on this tick: those that are awake, and whose level of detail gives them a turn."""

from __future__ import annotations

import numpy as np

from gumption.brains.schedule.routine import Routine, run_routine
from gumption.core.rows import all_below, due_rows
from gumption.core.state import State
from gumption.core.table import Table
from gumption.expressions.program import Filter, select_rows
from gumption.native import memory
from gumption.native.arrays import Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct


class DueAgents(Struct):
    """`wake` is -1 if agents never sleep. Every level below `least_slowed` thinks on every tick."""

    state: State
    table: Table
    wake: int
    lod: int
    least_slowed: float
    is_due: Filter
    think: Routine


@kernel("void(DueAgents, u4[::1])")
def think_when_due(due: DueAgents, rows: Rows) -> None:
    table = due.table
    if due.wake >= 0:
        awake = memory.empty(len(rows), np.uint32)
        rows = awake[: due_rows(table.data, due.wake, due.state.tick, rows, awake)]
    # One quick pass over the whole column is worth it unless few of the rows are here.
    if table.size > 8 * len(rows) + 256 or not all_below(table.data, due.lod, due.least_slowed, table.size):
        rows = select_rows(due.is_due, rows)[0]
    run_routine(due.think, rows)
