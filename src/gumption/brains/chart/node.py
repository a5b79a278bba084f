"""The `chart` node: one tick of a statechart for a batch of agents."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from gumption.brains.chart import configuration as rules
from gumption.brains.chart.building import TableBuilder
from gumption.brains.chart.checks import decoded
from gumption.brains.chart.conditions import VERDICTS
from gumption.brains.chart.definition import CHART as CHART_SCHEMA
from gumption.brains.chart.diagram import ChartDrawing
from gumption.brains.chart.inside import ActiveStates, Raising
from gumption.brains.chart.memory import ChartColumns
from gumption.brains.chart.model import ChartModel, State, Transition
from gumption.brains.chart.reasons import ChartExplainer
from gumption.brains.chart.tables import FIRST, NEXT, ChartRunner, situation_columns
from gumption.brains.chart.ticking import halt_chart, tick_chart
from gumption.brains.context import NodeContext
from gumption.brains.diagram import Box, Diagram
from gumption.brains.leaves.action import Do
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Schedule, Steps
from gumption.brains.spec import NodeType
from gumption.brains.tracing import Tracer
from gumption.core.errors import Problem
from gumption.core.explanation import Explanation
from gumption.core.grouping import grouped
from gumption.core.layout import STATUS
from gumption.core.status import SUCCESS
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native.arrays import NO_ROWS, Floats, Ints, Rows


class Chart(Node):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.model: ChartModel = context.spec.value
        raising = Raising()
        self.parts = dict(self._build_parts(context.given(raising=raising)))
        self.children = list(self.parts.values())
        self.memory = memory = ChartColumns(context, self.model, raising.used)
        raising.column = memory.raised
        context.linker.charts.add(ActiveStates(memory))
        self._builder = TableBuilder(context, memory, self.parts)
        self._runs = {
            state: node
            for (state, role), node in self.parts.items()
            if role == "run" and isinstance(state, State)
        }

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        runner = self._runner(steps.schedule)
        if self.tracer is not None:
            self._add_tracing(runner, self.tracer)
        steps.do(partial(tick_chart, runner), rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        steps.do(partial(halt_chart, self._runner(steps.schedule)), rows)

    def _runner(self, schedule: Schedule) -> ChartRunner:
        routines = [schedule.routine(partial(self._lower_hook, *hook)) for hook in self._builder.hooks]
        return ChartRunner(chart=self._builder.tables(), routines=routines)

    def _lower_hook(self, owner: State | Transition, role: str, steps: Steps, rows: RowSet) -> None:
        node, run = self.parts.get((owner, role)), self.parts.get((owner, "run"))
        if role == "exit" and run is not None and run.may_run:
            steps.halt(run, rows)
        if node is None:
            return
        steps.tick(node, rows)
        if role != "run" or isinstance(owner, Transition):
            if node.may_run:
                steps.halt(node, rows)
        elif (result := self.memory.result.get(owner)) is not None:
            status, due = t.load(STATUS), self.memory.due
            ended = t.at_most(status, SUCCESS)
            steps.store(
                {result: t.select(ended, status + 1, t.load(result)), due: t.select(ended, 0.0, t.load(due))},
                rows,
            )

    def hand_over(self, successor: Node, rows: Rows) -> None:
        assert isinstance(successor, Chart)
        memory, room = self.memory, successor.memory.levels
        order, ends = grouped(situation_columns(self._builder.tables(), rows), rows, NO_ROWS)
        for alike in np.split(rows[order], ends)[:-1]:
            frames = memory.stack_of(row := int(alike[0]))
            stored = map(rules.leaves_of, [memory.active_in(row), *frames])
            if 0 < room < len(frames) or any(
                rules.from_leaves(successor.model, one) is None for one in stored
            ):
                self.halt(alike)

    def draw(self, diagram: Diagram, frame: Box) -> Box:
        own = diagram.box(frame, "chart", self.explanation().label)
        self.draw_as_root(diagram, own)
        return own

    def draw_as_root(self, diagram: Diagram, frame: Box) -> None:
        frame.written_as(self.context.spec.record.doc)
        ChartDrawing(diagram, self.id, self.model, self.parts).draw(frame)

    def inline_text(self) -> None:
        return None

    def _build_parts(self, context: NodeContext) -> Iterator[tuple[tuple[State | Transition, str], Node]]:
        """Ids go by a state's name and not by its place, so that moving a state keeps what runs in it."""
        owners: list[tuple[Any, tuple[str, ...]]] = [
            (s, ("enter", "run", "exit")) for s in self.model.states.values()
        ]
        for owner, roles in [*owners, *((transition, ("run",)) for transition in self.model.transitions)]:
            for role in roles:
                if (spec := getattr(owner, role)) is not None:
                    node = context.below(f"{owner.name}.{role}").child(spec)
                    if role != "run" or isinstance(owner, Transition):
                        _warn_if_slow(context, node)
                    yield (owner, role), node

    def explain_now(self, rows: Rows) -> Explanation:
        explainer = ChartExplainer()
        self._note(explainer, rows, FIRST)
        return self._explained(explainer, rows)

    def explain_traced(self, tracer: Tracer, rows: Rows) -> Explanation:
        explainer = tracer.record(self, ChartExplainer)
        if (active := self.memory.active_in(int(rows[0]))) - explainer.passed:
            known = dict(explainer.transitions)
            with tracer.aside():
                self._note(explainer, rows, FIRST)
            explainer.transitions |= known
        explainer.passed |= active
        return self._explained(explainer, rows)

    def _add_tracing(self, runner: ChartRunner, tracer: Tracer) -> None:
        explainer, own, ranked = tracer.record(self, ChartExplainer), tracer.rows, self.memory.ranked

        def before_settling(rows: Rows) -> None:
            if tracer.is_among(rows):
                with tracer.on_arrival(self):
                    explainer.began_in = set(self.memory.active_in(int(own[0])))
                with tracer.aside():
                    self._note(explainer, own, FIRST)  # A sleeper is not checked at all.

        def before_check(rows: Rows, phase: int) -> None:
            if phase != FIRST and tracer.is_among(rows):
                with tracer.aside():
                    self._note(explainer, own, phase)

        def after_check(rows: Rows, chosen: Rows, codes: Floats) -> None:
            if tracer.is_among(rows):
                found = (decoded(int(code)) for code in codes[:, chosen == own[0]].ravel() if code)
                reasons = {ranked[number]: VERDICTS[verdict] for number, verdict in found}
                for transition in explainer.transitions:
                    answers = tracer.answers(f"{self.id}/{transition.name}")
                    explainer.settle(transition, reasons.get(transition, ""), answers)

        def on_firing(rows: Rows, winners: Ints) -> None:
            for number in winners.tolist() if tracer.is_among(rows) else ():
                explainer.fire(ranked[number])

        runner.before_settling, runner.before_check = before_settling, before_check
        runner.after_check, runner.on_firing = after_check, on_firing

    def _note(self, explainer: ChartExplainer, rows: Rows, phase: int) -> None:
        def known(term: Term) -> Term:
            return t.const(self.context.program([term]).run(rows).item())

        signals = phase == NEXT or not self._builder.tables().queued
        verdicts = self._builder.verdicts(phase, signals, known)
        explainer.note(self.context, self.memory.active_in(int(rows[0])), verdicts, rows)

    def _hooks(self, rows: Rows, owner: State | Transition, role: str) -> list[Explanation]:
        node = self.parts.get((owner, role))
        if node is None or self.tracer is None or node not in self.tracer.visits:
            return []
        ran = node.explain(rows)
        if ran.result == "running":
            ran.verdict, ran.result = "halted, as a hook is ticked once", ""
        return [Explanation(role, children=[ran], role="hook", active=True, name=role, result=ran.result)]

    def _explained(self, explainer: ChartExplainer, rows: Rows) -> Explanation:
        active = self.memory.active_in(row := int(rows[0]))
        hooks = partial(self._hooks, rows)
        below = (
            list(explainer.below(self.model.root, set(active), self._runs, hooks, rows))
            if explainer.passed
            else []
        )
        if not active:
            return self.explanation("finished" if below else "not started", None, below)
        frames, is_active = len(self.memory.stack_of(row)), self.memory.settings.of(self.table, row)["active"]
        summary = f"in {', '.join(rules.names_of(active))}{'' if is_active else ', inactive'}"
        return self.explanation(summary, {"frames": frames} if frames else {}, below)


def _warn_if_slow(context: NodeContext, hook: Node) -> None:
    for node in hook.walk():
        if node.may_run and not node.children and not isinstance(node, Do):
            hint = "A hook is ticked once. Put what takes time in a state's `run`."
            context.linker.warnings.append(
                Problem(node.context.spec.at, "this is halted as soon as it starts", hint)
            )


CHART = NodeType("chart", CHART_SCHEMA, "A statechart. It runs until its root regions are final.", Chart)
