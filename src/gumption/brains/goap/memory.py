"""The columns that hold each agent's plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.goap.actions import PlannerAction
from gumption.brains.goap.goals import GoapGoal
from gumption.brains.goap.solver import LENGTH, OUTCOME, SearchResults
from gumption.brains.goap.variants import Variant
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.planning.plan import STATUSES

# Beside the statuses of a search, `outcome` can hold these.
UNPLANNED, WAITING, STEP_FAILED = -1.0, -2.0, -3.0


class GoapColumns:
    """`action` and `target` are the running operator's, which can outlast the plan that started it.

    `length` is 0 without a plan. `cursor` is the step that is running, or else the one that is next.
    """

    def __init__(
        self, context: NodeContext, actions: Sequence[PlannerAction], goals: Sequence[GoapGoal]
    ) -> None:
        self._context, self._labels = context, [action.label for action in actions]
        self.action = context.column("action", labels=self._labels)
        self.target = [
            context.column(f"target{i}") for i in range(max((a.width for a in actions), default=0))
        ]
        # The kernel relies on the order of these four.
        self.outcome = context.column("outcome", UNPLANNED)
        self.length, self.cursor = context.column("length"), context.column("cursor")
        context.linker.layout.restrict(self.outcome, least=STEP_FAILED, most=len(STATUSES) - 1)
        context.linker.layout.restrict(self.length, self.cursor)
        self.goal = context.column("goal", labels=[goal.name or "" for goal in goals])
        self.ranks = [context.column(f"rank{number}", scratch=True) for number in range(len(goals))]
        self._stride = 1 + len(self.target)

    def reserve(self, depth: int, variants: Sequence[Variant]) -> None:
        self.depth, self._first = depth, len(self._context.linker.layout.columns)
        for step in range(depth):
            self._context.column(f"step{step}", labels=self._labels)
            for part in range(len(self.target)):
                self._context.column(f"step{step}.target{part}")
        described = [(v.number, v.slot + 1, v.action.width) for v in variants]
        self._variants = np.array(described, np.int64).reshape(len(variants), 3)

    def step_at_cursor(self) -> list[Term]:
        """The action and then the target's cells."""
        offset, span = t.load(self.cursor) * self._stride, (self.depth - 1) * self._stride + 1
        return [Term(op.LOAD_AT, offset, j=self._first + part, k=span) for part in range(self._stride)]

    def steps_left(self, row: int) -> list[list[float]]:
        cells = self._context.table.data[:, row]
        steps = cells[self._first : self._first + self.depth * self._stride].reshape(self.depth, -1)
        return steps[int(cells[self.cursor]) : int(cells[self.length])].tolist()  # type: ignore[no-any-return]

    def store(self, rows: Rows, found: SearchResults) -> None:
        places = self.outcome, self._first, self._stride, self.depth
        plans = found.steps, found.results, found.goals, found.arguments
        store_plans(self._context.table.data, rows, *places, self._variants, *plans)


@kernel(
    "void(f8[:, ::1], u4[::1], i8, i8, i8, i8, i8[:, ::1], i4[:, ::1], f8[:, ::1], i8[::1], f8[:, ::1])",
)
def store_plans(
    data: Floats,
    rows: Rows,
    outcome: int,
    first: int,
    stride: int,
    depth: int,
    variants: Ints,
    steps: Any,
    results: Floats,
    goals: Ints,
    arguments: Floats,
) -> None:
    """An agent that still has a plan looked only at better goals, and keeps it if they have none."""
    for i in range(len(rows)):
        row, length = rows[i], int(results[i, LENGTH])
        if length == 0 and data[outcome + 1, row] > 0:
            continue
        data[outcome, row] = results[i, OUTCOME]
        data[outcome + 1, row] = length
        data[outcome + 2, row] = 0.0
        data[outcome + 3, row] = goals[i] + 1
        for step in range(min(length, depth)):
            variant, column = steps[i, step], first + step * stride
            data[column, row] = variants[variant, 0]
            for part in range(stride - 1):
                given = part < variants[variant, 2]
                data[column + 1 + part, row] = arguments[variants[variant, 1] + part, i] if given else 0.0
