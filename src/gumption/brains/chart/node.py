"""The `chart` node: one tick of a statechart for a batch of agents."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

from gumption.brains.chart import configuration as rules
from gumption.brains.chart.checks import Conditions, Phase, TransitionCheck
from gumption.brains.chart.definition import CHART as CHART_SCHEMA
from gumption.brains.chart.diagram import ChartDrawing
from gumption.brains.chart.firing import START, STOP, Firing
from gumption.brains.chart.inside import ActiveStates, Raising
from gumption.brains.chart.memory import ChartColumns, ChartState
from gumption.brains.chart.model import ChartModel, State, Transition
from gumption.brains.chart.reasons import ChartExplainer
from gumption.brains.chart.settling import ChartStateGroups, Macrostep
from gumption.brains.chart.sleep import Sleep
from gumption.brains.context import NodeContext
from gumption.brains.diagram import Box, Diagram
from gumption.brains.leaves.action import Do
from gumption.brains.node import Node
from gumption.brains.signals import Mailbox
from gumption.brains.spec import NodeType
from gumption.brains.tracing import Tracer
from gumption.core.errors import Problem
from gumption.core.explanation import Explanation
from gumption.core.grouping import groups
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING, SUCCESS
from gumption.core.table import merge
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.native.arrays import Rows


class Chart(Node):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.model: ChartModel = context.spec.value
        raising = Raising()
        self.parts = dict(self._build_parts(context.given(raising=raising)))
        self.children = list(self.parts.values())
        self.memory = memory = ChartColumns(context, self.model, raising.used)
        raising.column = memory.packed.get("raised")
        context.linker.charts.add(ActiveStates(memory))
        self._conditions = Conditions(context, self.model)
        self._firing = Firing(context, memory, self.parts)
        self._is_root = context.depth == 1
        self._sleep = Sleep(context, memory, self._conditions, self._is_root and context.spec["when"] is None)
        self._macrostep = Macrostep(context, memory, self._conditions, self._firing, self._sleep)
        self._queued = self.model.options["signals"] == "queued"
        self._mailbox = self._listen() if "signals" in memory.packed else None
        self._results = {state: self._noting_result(column) for state, column in memory.result.items()}
        self._runs = {
            state: node
            for (state, role), node in self.parts.items()
            if role == "run" and isinstance(state, State)
        }
        can_finish = self.model.options["finishes"] and any(
            state.final for state in self.model.states.values()
        )
        self._has_aftermath = bool(self._runs or can_finish or self._sleep.skips_ticks)

    def tick_in_python(self, rows: Rows) -> None:
        grouped = self.memory.by_chart_state(rows)
        if self._begin(grouped):
            grouped = self.memory.by_chart_state(rows)
        changed = self._macrostep.settle(grouped)
        if not self._has_aftermath:
            self.table.fill(STATUS, RUNNING, rows)
            return
        grouped = self.memory.by_chart_state(rows) if changed else grouped
        live = [pair for pair in grouped if pair[0].settings["active"]]
        self._tick_runs(live)
        finished = [(chart_state, alike) for chart_state, alike in live if chart_state.result is not None]
        if not self._is_root:
            self._move(finished, STOP)
        self.table.fill(STATUS, RUNNING, rows)
        for chart_state, alike in finished:
            self.table.fill(STATUS, chart_state.result or 0.0, alike)
        if self._sleep.skips_ticks:
            for chart_state, alike in live:
                if (
                    self._sleep.applies(chart_state)
                    and chart_state.result is None
                    and not self._running(chart_state)
                ):
                    self._sleep.set_wake_tick(alike)

    def halt_in_python(self, rows: Rows) -> None:
        if started := [pair for pair in self.memory.by_chart_state(rows) if pair[0].active]:
            statuses = self.table.data[STATUS, rows]
            self._move(started, STOP)
            self.table.data[STATUS, rows] = statuses

    def hand_over(self, successor: Node, rows: Rows) -> None:
        assert isinstance(successor, Chart)
        for chart_state, alike in self.memory.by_chart_state(rows):
            stored = [rules.leaves_of(chart_state.active), *(frame[0] for frame in chart_state.stack)]
            if any(rules.from_leaves(successor.model, leaves) is None for leaves in stored):
                self.halt(alike)

    def draw(self, diagram: Diagram, frame: Box) -> Box:
        own = diagram.box(frame, "chart", self.explanation().label)
        self.draw_as_root(diagram, own)
        return own

    def draw_as_root(self, diagram: Diagram, frame: Box) -> None:
        ChartDrawing(diagram, self.id, self.model, self.parts).draw(frame)

    def inline_text(self) -> None:
        return None

    def _begin(self, grouped: ChartStateGroups) -> bool:
        """Start the charts that are new or finished, and take in signals. True if anything changed."""
        idle = [
            (s, rows)
            for s, rows in grouped
            if (not s.active or s.result is not None) and s.settings["active"]
        ]
        if idle:
            self._move([pair for pair in idle if pair[0].active], STOP)
            self._move(self.memory.by_chart_state(reduce(merge, (rows for _, rows in idle))), START)
        mailbox = self._mailbox
        if mailbox is None or not len(mailbox.hearing):
            return bool(idle)
        for _, rows in grouped:
            for (heard,), alike in groups(self.table.data, mailbox.heard, 1, rows):
                if heard:
                    mailbox.append(
                        self.memory.packed["signals"], alike, self.memory.symbols.unpack(heard), self._queued
                    )
        return True

    def _move(self, grouped: ChartStateGroups, cause: str) -> None:
        self._firing.apply([move for s, rows in grouped for move in self._firing.moves(s, cause, rows)])

    def _running(self, chart_state: ChartState) -> list[State]:
        if (states := chart_state.cache.get("runs")) is None:
            states = chart_state.cache["runs"] = [
                state for state in self._runs if state in chart_state.active
            ]
        return states

    def _tick_runs(self, grouped: ChartStateGroups) -> None:
        batches: dict[State, Rows] = {}
        for chart_state, rows in grouped:
            for state in self._running(chart_state):
                batches[state] = merge(batches[state], rows) if state in batches else rows
        for state in sorted(batches, key=lambda state: (state.depth, state.order)):
            self._runs[state].tick(batches[state])
            if state in self._results:
                self._results[state].run(batches[state])

    def _noting_result(self, column: int) -> Program:
        status, due = t.load(STATUS), self.memory.due
        ended = t.at_most(status, SUCCESS)
        stores = {column: t.select(ended, status + 1, t.load(column)), due: t.select(ended, 0.0, t.load(due))}
        return self.context.program(stores=stores)

    def _listen(self) -> Mailbox:
        mailbox = self.context.linker.use_mailbox()
        mailbox.keeps_repeats |= self._queued
        for transition in self.model.transitions:
            for trigger in transition.signals:
                mailbox.listen(trigger, self.model.options["match"] == "prefix")
        return mailbox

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
        self._note(explainer, rows, "first")
        return self._explained(explainer, rows)

    def trace(self, tracer: Tracer) -> None:
        explainer, own = ChartExplainer(), tracer.rows

        def note(phase: Phase) -> None:
            with tracer.aside():
                self._note(explainer, own, phase)

        def settle(settle: Callable[[ChartStateGroups], bool], grouped: ChartStateGroups) -> bool:
            if any(tracer.is_among(rows) for _, rows in grouped):
                with tracer.on_arrival(self):
                    explainer.began_in = set(self.memory.by_chart_state(own)[0][0].active)
                note("first")  # A sleeper is not checked at all.
            return settle(grouped)

        def check(check: Callable[..., Any], grouped: ChartStateGroups, phase: Phase) -> Any:
            if not any(tracer.is_among(rows) for _, rows in grouped):
                return check(grouped, phase)
            if phase != "first":
                note(phase)
            outcomes = check(grouped, phase)
            reasons = next((dict(one.verdicts) for one, rows in outcomes if tracer.is_among(rows)), {})
            for transition in explainer.transitions:
                answers = tracer.answers(f"{self.id}/{transition.name}")
                explainer.settle(transition, reasons.get(transition, ""), answers)
            return outcomes

        def moves(moves: Callable[..., Any], chart_state: ChartState, cause: Any, rows: Rows) -> Any:
            for transition in cause if isinstance(cause, tuple) and tracer.is_among(rows) else ():
                explainer.fire(transition)
            return moves(chart_state, cause, rows)

        def explain(_: object, rows: Rows) -> Explanation:
            if (active := set(self.memory.by_chart_state(rows)[0][0].active)) - explainer.passed:
                known = dict(explainer.transitions)
                note("first")
                explainer.transitions |= known
            explainer.passed |= active
            return self._explained(explainer, rows)

        tracer.tap(self._macrostep, "settle", settle)
        tracer.tap(self._macrostep, "check", check)
        tracer.tap(self, "explain_now", explain)
        tracer.tap(self._firing, "moves", moves)

    def _note(self, explainer: ChartExplainer, rows: Rows, phase: Phase) -> None:
        chart_state = self.memory.by_chart_state(rows)[0][0]
        explainer.note(
            self.context,
            TransitionCheck(self.context, self.memory, self._conditions, chart_state, phase, True),
            rows,
        )

    def _explained(self, explainer: ChartExplainer, rows: Rows) -> Explanation:
        chart_state = self.memory.by_chart_state(rows)[0][0]
        below = (
            list(explainer.below(self.model.root, set(chart_state.active), self._runs, rows))
            if explainer.passed
            else []
        )
        if not chart_state.active:
            return self.explanation("finished" if below else "not started", None, below)
        summary = f"in {', '.join(rules.names_of(chart_state.active))}" + (
            "" if chart_state.settings["active"] else ", inactive"
        )
        return self.explanation(
            summary, {"frames": len(chart_state.stack)} if chart_state.stack else {}, below
        )


def _warn_if_slow(context: NodeContext, hook: Node) -> None:
    for node in hook.walk():
        if node.may_run and not node.children and not isinstance(node, Do):
            hint = "A hook is ticked once. Put what takes time in a state's `run`."
            context.linker.warnings.append(
                Problem(node.context.spec.at, "this is halted as soon as it starts", hint)
            )


CHART = NodeType("chart", CHART_SCHEMA, "A statechart. It runs until its root regions are final.", Chart)
