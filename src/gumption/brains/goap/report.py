"""Builds the `Plan` objects that the Python API returns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.goap.actions import PlannerAction
from gumption.brains.goap.diagnosis import Diagnosis
from gumption.brains.goap.goals import UNWANTED, GoapGoal
from gumption.brains.goap.solver import LENGTH, SearchResults, Solver
from gumption.brains.goap.variants import Variants
from gumption.core.codec import decode
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.planning.interpreter import call_routine
from gumption.planning.plan import ALREADY_SATISFIED, STATUSES, Plan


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
        return self._without_callbacks.unmet(rows, self._variants.arguments(rows, ask_game=False), [[goal]])[
            0
        ]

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
        solver, domain = self._solver, self._solver.domain
        found, histories = (
            SearchResults(ranks, self._variants.arguments(rows), solver.depth),
            dict[int, Floats](),
        )

        def search(registers: Floats, first: int, budget: float) -> tuple[int, float]:
            # The replay happens here, while the registers still hold the callbacks' results.
            start = registers[:, : domain.width].copy()
            done, spent = solver.search(found, registers, first, budget)
            registers[:, : domain.width] = start
            for agent in range(first, first + done):
                starts = solver.starts[found.steps[agent, : int(found.results[agent, LENGTH])]]
                histories[agent] = np.empty((len(starts) + 1, domain.size))
                replay(domain.ops, domain.numbers, starts, registers[agent - first], histories[agent])
            return done, spent

        domain.solve(rows, search, arguments=found.arguments)
        plans = [self._plan(found, agent, row, histories[agent]) for agent, row in enumerate(rows.tolist())]
        if failed := [
            i for i, plan in enumerate(plans) if plan.status != "already_satisfied" and not plan.steps
        ]:
            order = np.argsort(-ranks[:, failed], axis=0, kind="stable").T.tolist()
            wanted = [[g for g in by if ranks[g, i] > UNWANTED] for i, by in zip(failed, order, strict=True)]
            unmet = self._with_callbacks.unmet(rows[failed], found.arguments[:, failed], wanted)
            for agent, texts in zip(failed, unmet, strict=True):
                plans[agent].unmet.extend(texts)
        return plans

    def _plan(self, found: SearchResults, agent: int, row: int, history: Floats) -> Plan:
        outcome, length, cost, _, expansions = found.results[agent].tolist()
        domain, arguments = self._solver.domain, found.arguments[:, agent].tolist()
        steps = [self._variants.all[step] for step in found.steps[agent, : int(length)].tolist()]
        cells = np.tile(self._context.table.data[:, row], (len(history), 1))
        cells[:, domain.columns] = history[:, : domain.width]
        discontentments = self._discontentments(history)
        return Plan(
            STATUSES[int(outcome)],
            steps=[step.action.name for step in steps],
            cost=cost if steps else 0.0,
            discontentment=discontentments[-1] if discontentments else None,
            goal=None if outcome == ALREADY_SATISFIED else self._goals[found.goals[agent]].name,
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


@kernel("void(i4[:, ::1], f8[:, ::1], i8[::1], f8[::1], f8[:, ::1])")
def replay(ops: Any, numbers: Floats, starts: Ints, registers: Floats, history: Floats) -> None:
    """Each row of `history` gets the registers: at the start, and after each routine."""
    for step in range(len(history)):
        if step:
            call_routine(ops, numbers, starts[step - 1], registers)
        for register in range(history.shape[1]):
            history[step, register] = registers[register]
