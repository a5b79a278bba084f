"""Builds the `Plan` objects that the Python API returns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.goap.actions import PlannerAction
from gumption.brains.goap.diagnosis import Diagnosis
from gumption.brains.goap.goals import UNWANTED, GoapGoal
from gumption.brains.goap.solver import Solver
from gumption.brains.goap.variants import Variants, find_targets
from gumption.core.codec import decode
from gumption.native.arrays import Floats, Rows
from gumption.planning.plan import ALREADY_SATISFIED, GOAL, STATUSES, STEPS, Plan
from gumption.planning.search import BATCH, solve


class PlanReporter:
    def __init__(
        self, context: NodeContext, solver: Solver, variants: Variants, goals: Sequence[GoapGoal]
    ) -> None:
        self._context, self._solver, self._variants, self._goals = context, solver, variants, goals
        self._ranks = context.program([goal.rank for goal in goals])
        self._fields = [
            cells
            for cells in context.linker.layout.fields.values()
            if variants.planned.intersection(range(cells.column, cells.columns.stop))
        ]

    def plans(self, rows: Rows) -> list[Plan]:
        ranks = self._ranks.run(rows)
        wanting = np.flatnonzero(ranks.max(axis=0) > UNWANTED)
        plans = dict(zip(wanting.tolist(), self._searched(rows[wanting], ranks[:, wanting]), strict=True))
        return [plans.get(index) or self._satisfied(row) for index, row in enumerate(rows.tolist())]

    def target(self, action: PlannerAction, cells: Sequence[float]) -> Any:
        return action.targets and decode(self._context.host.state, action.targets.type, cells[: action.width])

    def unmet_without_callbacks(self, rows: Rows, goal: int) -> list[str]:
        """For one agent, without calling the game."""
        return self._without_callbacks.unmet(rows, find_targets(self._variants, rows, False), [[goal]])[0]

    @cached_property
    def _without_callbacks(self) -> Diagnosis:
        return Diagnosis(self._context, self._variants, self._goals, ask_game=False)

    @cached_property
    def _with_callbacks(self) -> Diagnosis:
        return Diagnosis(self._context, self._variants, self._goals, ask_game=True)

    def _satisfied(self, row: int) -> Plan:
        states, zero = [self._decoded(self._context.table.data[:, row])], [0.0] if self._solver.needs else []
        return Plan("already_satisfied", [], 0.0, 0.0 if zero else None, None, [], states, zero)

    def _decoded(self, cells: Floats) -> dict[str, Any]:
        state = self._context.host.state
        return {
            field.name: decode(state, field.type, cells[field.columns].tolist()) for field in self._fields
        }

    def _searched(self, rows: Rows, ranks: Floats) -> list[Plan]:
        if not len(rows):
            return []
        solver, arguments, plans = self._solver, find_targets(self._variants, rows, True), list[Plan]()
        solver.assemble()
        width = solver.first_state + (solver.depth + 1) * solver.domain.first_scratch
        for start in range(0, len(rows), BATCH):
            part = np.s_[start : start + BATCH]
            results, theirs = np.empty((len(rows[part]), width)), np.ascontiguousarray(arguments[:, part])
            results[:, solver.first_rank : solver.first_state] = ranks[:, part].T
            solve(solver, rows[part], theirs, math.inf, results)
            plans += map(self._plan, rows[part].tolist(), results, theirs.T.tolist())
        if failed := [
            i for i, plan in enumerate(plans) if plan.status != "already_satisfied" and not plan.steps
        ]:
            order = np.argsort(-ranks[:, failed], axis=0, kind="stable").T.tolist()
            wanted = [[g for g in by if ranks[g, i] > UNWANTED] for i, by in zip(failed, order, strict=True)]
            unmet = self._with_callbacks.unmet(rows[failed], arguments[:, failed], wanted)
            for agent, texts in zip(failed, unmet, strict=True):
                plans[agent].unmet.extend(texts)
        return plans

    def _plan(self, row: int, result: Floats, arguments: list[float]) -> Plan:
        outcome, length, cost, _, expansions = result[:GOAL].tolist()
        domain, count = self._solver.domain, int(length)
        steps = [self._variants.all[int(step)] for step in result[STEPS : STEPS + count].tolist()]
        shape = count + 1, domain.first_scratch
        history = result[self._solver.first_state :][: math.prod(shape)].reshape(shape)
        cells = np.tile(self._context.table.data[:, row], (len(history), 1))
        cells[:, domain.columns] = history[:, : domain.width]
        discontentments = self._discontentments(history)
        return Plan(
            STATUSES[int(outcome)],
            steps=[step.action.name for step in steps],
            cost=cost if steps else 0.0,
            discontentment=discontentments[-1] if discontentments else None,
            goal=None if outcome == ALREADY_SATISFIED else self._goals[int(result[GOAL])].name,
            targets=[self.target(step.action, arguments[step.slot + 1 :]) for step in steps],
            states=[self._decoded(state) for state in cells],
            discontentments=discontentments,
            expansions=int(expansions),
        )

    def _discontentments(self, history: Floats) -> list[float]:
        total = np.zeros(len(history) if self._solver.needs else 0)
        for need in self._solver.needs:
            short = history[:, need.target] - history[:, need.register]
            gap = {"GreaterThanOrEqualTo": short, "LessThanOrEqualTo": -short}.get(need.kind, abs(short))
            total += history[:, need.weight] * np.maximum(gap, 0.0)
        return total.tolist()
