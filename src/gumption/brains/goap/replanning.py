"""Searches for the agents who want a plan, and stores what is found."""

from __future__ import annotations

from typing import Final

import numpy as np

from gumption.brains.goap.memory import GoapColumns
from gumption.brains.goap.solver import Solver
from gumption.brains.goap.variants import Variants, find_targets
from gumption.brains.planning import Queue, budget_left, join_queue, serve
from gumption.native import memory
from gumption.native.arrays import Floats, IntMatrix, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.planning.plan import GOAL, LENGTH, OUTCOME, STEPS

# Under a budget few may be served, so targets are found for only this many at a time.
_TURN: Final = 64


class GoapReplanner(Struct):
    solver: Solver
    variants: Variants
    queue: Queue
    described: IntMatrix  # For each variant: its action's number, and its target's first argument and width.
    first_rank: int  # A column, as are the next two.
    outcome: int
    first_step: int
    stride: int
    depth: int

    def __init__(self, solver: Solver, variants: Variants, queue: Queue, columns: GoapColumns) -> None:
        solver.assemble()
        variants.assemble()
        self.solver, self.variants, self.queue = solver, variants, queue
        described = [(one.number, one.slot + 1, one.action.width) for one in variants.all]
        self.described = np.array(described, np.int64).reshape(-1, 3)
        self.first_rank, self.outcome = columns.ranks[0], columns.outcome
        self.first_step, self.stride, self.depth = columns.first, columns.stride, columns.depth


@kernel("void(GoapReplanner, u4[::1])")
def replan(planner: GoapReplanner, searching: Rows) -> None:
    solver, queue = planner.solver, planner.queue
    rows = join_queue(queue, searching)
    turn = _TURN if queue.since >= 0 else len(rows)
    while len(rows) and budget_left(queue) > 0:
        marked, batch, rows = memory.mark(), rows[:turn], rows[turn:]
        results, data = memory.empty((len(batch), solver.first_state), np.float64), queue.table.data
        for i in range(len(batch)):
            for goal in range(len(solver.searches)):
                results[i, solver.first_rank + goal] = data[planner.first_rank + goal, batch[i]]
        arguments = find_targets(planner.variants, batch, True)
        _store_plans(planner, batch[: serve(queue, solver, batch, arguments, results)], results, arguments)
        memory.release(marked)


@kernel("void(GoapReplanner, u4[::1], f8[:, ::1], f8[:, ::1])")
def _store_plans(planner: GoapReplanner, rows: Rows, results: Floats, arguments: Floats) -> None:
    """An agent that still has a plan looked only at better goals, and keeps it if they have none."""
    data, described, outcome, stride = (
        planner.queue.table.data,
        planner.described,
        planner.outcome,
        planner.stride,
    )
    for i in range(len(rows)):
        row, length = rows[i], int(results[i, LENGTH])
        if length == 0 and data[outcome + 1, row] > 0:
            continue
        data[outcome, row] = results[i, OUTCOME]
        data[outcome + 1, row] = length
        data[outcome + 2, row] = 0.0
        data[outcome + 3, row] = results[i, GOAL] + 1
        for step in range(min(length, planner.depth)):
            variant, column = int(results[i, STEPS + step]), planner.first_step + step * stride
            data[column, row] = described[variant, 0]
            for part in range(stride - 1):
                given = part < described[variant, 2]
                data[column + 1 + part, row] = arguments[described[variant, 1] + part, i] if given else 0.0
