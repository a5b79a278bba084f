"""The `goap` node: plans, and carries the plan out a step at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from gumption.brains.context import NodeContext
from gumption.brains.diagram import Box, Diagram, key_lines, written_text
from gumption.brains.goap.actions import PlannerAction, actions_of
from gumption.brains.goap.definition import GoapSchema
from gumption.brains.goap.execution import Execution
from gumption.brains.goap.goals import UNWANTED, GoapGoal, goal_from, needs_from
from gumption.brains.goap.memory import STEP_FAILED, UNPLANNED, WAITING, GoapColumns
from gumption.brains.goap.replanning import GoapReplanner, replan
from gumption.brains.goap.report import PlanReporter
from gumption.brains.goap.solver import Solver
from gumption.brains.goap.variants import Variants
from gumption.brains.node import Node
from gumption.brains.planning import Planner, Queue
from gumption.brains.probe import ASKS_THE_GAME, verdict_on
from gumption.brains.roles import ActionColumn, FinishedStep, NodeRoles, PlannerSettings
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.tracing import Tracer
from gumption.core.explanation import Explanation
from gumption.core.layout import Column
from gumption.expressions import terms as t
from gumption.native.arrays import Rows
from gumption.planning.plan import ALREADY_SATISFIED, FOUND, NO_PLAN, OUT_OF_BUDGET, OUT_OF_MEMORY, Plan

_ONLY_WITH_NEEDS = ("algorithm", "solution", "beam_width")

_FAILURES: dict[float, str] = {
    NO_PLAN: "no plan",
    OUT_OF_BUDGET: "no plan within max_expansions",
    OUT_OF_MEMORY: "no plan within max_nodes",
}
_RESTS: dict[float, str] = {
    UNPLANNED: "not planning",
    WAITING: "waiting for its turn to plan",
    STEP_FAILED: "a step failed",
    FOUND: "will plan again",
    ALREADY_SATISFIED: "already satisfied",
}


@dataclass
class _Searched:
    """The goal and the steps that the agent had after a search in the traced tick."""

    plan: tuple[int, list[str]] | None = None


class Goap(Planner):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        options = context.spec.value
        if options["needs"]:
            needs, goal = needs_from(context, options["needs"])
            self._goals = [goal]
        else:
            needs, self._goals = [], [goal_from(context, record) for record in options["goals"]]
        self.actions = actions = list(actions_of(context, options))
        self._memory = memory = GoapColumns(context, actions, self._goals)
        self._operators: dict[int, Node] = {}
        for number, action in enumerate(actions, 1):
            action.compile(memory.target)
            if action.record["run"] is not None:
                self._operators[number] = action.context.child(action.record["run"])
        self.children = list(self._operators.values())
        self._variants = Variants(actions, options["max_targets"])
        self._solver = Solver(context, self._variants, self._goals, needs)
        memory.reserve(1 if options["replan"] == "each_step" else self._solver.depth)
        self._execution = Execution(context, memory, actions, self._goals)
        self._reporter = PlanReporter(context, self._solver, self._variants, self._goals)
        self._queue = Queue(context, options["budget"])

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        searching = self._execution.lower_review(steps, rows)
        planner = GoapReplanner(self._solver, self._variants, self._queue, self._memory)
        steps.do(partial(replan, planner), searching)
        if self.tracer is not None:
            steps.do(partial(self._note_search, self.tracer), searching)
        is_displaced, start = self._execution.start()
        displaced = steps.filter(is_displaced, rows, start)[0]
        with steps.unless_empty(displaced):
            self._lower_halt_operators(steps, displaced)
            steps.store(start, displaced)
        if self._operators:
            parts = steps.partition(self._memory.action, len(self.actions) + 1, rows)
            for number, operator in self._operators.items():
                steps.tick(operator, parts[number])
        self._execution.lower_finish(steps, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        self._lower_halt_operators(steps, rows)
        steps.fill(self._memory.length, 0.0, rows)
        steps.fill(self._memory.outcome, UNPLANNED, rows)
        self._queue.lower_leave(steps, rows)

    def _lower_halt_operators(self, steps: Steps, rows: RowSet) -> None:
        memory = self._memory
        for number, alike in enumerate(steps.partition(memory.action, len(self.actions) + 1, rows)[1:], 1):
            if number in self._operators:
                steps.halt(self._operators[number], alike)
            steps.store(dict.fromkeys([memory.action, *memory.target], t.ZERO), alike)

    def hand_over(self, successor: Node, rows: Rows) -> None:
        """Plans are made afresh, and an operator carries on if the new plan begins with it."""
        assert isinstance(successor, Goap)
        kept = {action.label for action in successor.actions}
        halt_operators = self.context.brain.schedule.routine(self._lower_halt_operators)
        for number, batch in self.table.partition(self._memory.action, len(self.actions) + 1, rows).items():
            if number and self.actions[number - 1].label not in kept:
                halt_operators.run(batch)
        self.table.fill(self._memory.length, 0.0, rows)

    def needs_hand_over(self, successor: Node) -> bool:
        """Handing over drops the plans, so an edit elsewhere in the brain must not cause it."""
        return _columns_of(self) != _columns_of(successor)

    def register(self, roles: NodeRoles) -> None:
        super().register(roles)
        memory, names = self._memory, [one.name for one in self.actions]
        roles.action_columns.append(ActionColumn(memory.action, names))
        for step in range(memory.depth):
            choice = ActionColumn(memory.first + step * memory.stride, names, memory.action)
            roles.finished_steps.append(FinishedStep(choice, memory.cursor, step + 1))

    def draw_children(self, diagram: Diagram, frame: Box, box: Box) -> None:
        written = self.context.spec.value.doc.value
        for key in ("goals", "needs"):
            items = written[key].value if key in written else None
            named = items.items() if isinstance(items, dict) else (("goal", item) for item in items or ())
            for name, item in named:
                goal = diagram.box(frame, "action", f"{name}: {written_text(item)}")
                diagram.edge(box, goal.written_as(item), "child")
        for number, action in enumerate(self.actions, 1):
            lines = key_lines(action.record.doc, "when", "targets", "effects", "expects", "deltas", "cost")
            drawn = diagram.box(frame, "action", action.name, *lines).marked(node=self.id, action=action.name)
            diagram.edge(box, drawn.written_as(action.record.doc), "child")
            if number in self._operators:
                diagram.edge(drawn, self._operators[number].draw(diagram, frame), "child")

    def written_settings(self) -> PlannerSettings:
        doc, keys = self.context.spec.record.doc.value["goap"], GoapSchema.record.keys
        if self.context.spec.value["needs"]:
            return PlannerSettings(doc, keys, "planning by discontentment")
        classic = {name: key for name, key in keys.items() if name not in _ONLY_WITH_NEEDS}
        return PlannerSettings(doc, classic, "classic GOAP")

    def plan(self, rows: Rows) -> list[Plan]:
        return self._reporter.plans(rows)

    def explain_now(self, rows: Rows) -> Explanation:
        memory, row = self._memory, int(rows[0])
        cells = self.table.data[:, row].tolist()
        outcome, running, goal = cells[memory.outcome], int(cells[memory.action]), int(cells[memory.goal])
        facts: dict[str, object] = {}
        steps = self._steps_left(row)
        failed = not cells[memory.length] and outcome in _FAILURES and not cells[memory.cursor]
        if goal and (steps or failed) and (name := self._goals[goal - 1].name):
            facts["goal"] = name
        if steps:
            facts["plan"] = steps
        if running:
            action = self.actions[running - 1]
            verdict = f"running {action.name}"
            if action.targets:
                facts["target"] = self._reporter.target(action, [cells[column] for column in memory.target])
        elif failed:
            verdict = _FAILURES[outcome]
            facts["unmet"] = self._reporter.unmet_without_callbacks(rows, goal - 1) if goal else []
        else:
            verdict = f"about to {steps[0]}" if steps else _RESTS.get(outcome, _RESTS[FOUND])
        children = [self._operators[running].explain(rows)] if running in self._operators else []
        part = self.explanation(verdict, facts, children + self._explain_options(rows, goal, steps))
        part.name = self.actions[running - 1].name if running else ""
        return part

    def explain_traced(self, tracer: Tracer, rows: Rows) -> Explanation:
        part, searched = self.explain_now(rows), tracer.record(self, _Searched).plan
        ran = [one.explain(rows) for one in self.children if one in tracer.visits]
        with tracer.on_arrival(self):
            goal, steps = searched or self._goal_and_steps(int(rows[0]))
            options = self._explain_options(rows, goal, steps, searched=searched is not None)
        for line in (line for option in options for line in option.walk()):
            line.verdict = line.verdict.removesuffix(" now")
        if searched and steps:
            part.facts["planned"] = steps
        part.children = ran + options
        return part

    def _note_search(self, tracer: Tracer, rows: Rows) -> None:
        if tracer.is_among(rows):
            tracer.record(self, _Searched).plan = self._goal_and_steps(int(tracer.rows[0]))

    def _goal_and_steps(self, row: int) -> tuple[int, list[str]]:
        return int(self.table.cells[self._memory.goal, row]), self._steps_left(row)

    def _steps_left(self, row: int) -> list[str]:
        return [self.actions[int(step[0]) - 1].name for step in self._memory.steps_left(row) if step[0]]

    def _explain_options(
        self, rows: Rows, pursued: int, steps: Sequence[str], searched: bool = False
    ) -> list[Explanation]:
        """The goals, and the actions that the plan does without."""
        goals = [self._explain_goal(goal, rows) for goal in self._goals]
        lines = [line for found in goals for line in found]
        if not steps:
            return lines
        if pursued and self._goals[pursued - 1].name:
            (chosen,) = goals[pursued - 1]
            chosen.active, chosen.decisive = True, searched
            for line in lines:
                if searched and line is not chosen and line.verdict == "wanted":
                    higher = line.facts["priority"] > chosen.facts.get("priority", float("inf"))
                    line.verdict = (
                        "wanted, but no plan was found" if higher else f"outranked by {chosen.name}"
                    )
        return lines + [self._explain_unused(one, rows) for one in self.actions if one.name not in steps]

    def _explain_unused(self, action: PlannerAction, rows: Rows) -> Explanation:
        part = Explanation(
            action.name, "not in the plan", {}, [], action.context.id, "alternative", name=action.name
        )
        if action.targets is not None:  # Its conditions and cost differ from target to target.
            return part
        clauses = [Explanation(text, verdict_on(self.context, holds, rows)) for text, holds in action.clauses]
        part.children = [clause for clause in clauses if clause.verdict != "true now"]
        if not t.calls_game([action.routine.value]):
            part.facts["cost"] = self.context.program([action.routine.value]).run(rows).item()
        if not part.children:
            part.verdict = "possible, but the plan found does without it"
        elif any(clause.verdict == "false now" for clause in clauses):
            part.verdict = "not in the plan, and its conditions do not hold"
        return part

    def _explain_goal(self, goal: GoapGoal, rows: Rows) -> list[Explanation]:
        clauses = [Explanation(text, verdict_on(self.context, holds, rows)) for text, holds in goal.clauses]
        if goal.name is None:
            return clauses
        if t.calls_game([goal.rank]):
            return [Explanation(f"goal {goal.name}", ASKS_THE_GAME, {}, clauses, role="goal", name=goal.name)]
        rank, met = self.context.program([goal.rank, goal.want]).run(rows)[:, 0].tolist()
        verdict = "met" if met else "ignored" if rank == UNWANTED else "wanted"
        facts = {} if rank == UNWANTED else {"priority": rank}
        return [Explanation(f"goal {goal.name}", verdict, facts, clauses, role="goal", name=goal.name)]


def _columns_of(node: Node) -> list[Column]:
    return [column for column in node.context.linker.layout.columns if column.name.startswith(f"@{node.id}.")]


GOAP = NodeType(
    "goap",
    GoapSchema(),
    "Finds the actions that meet a goal or ease its needs, and runs them. It fails if there is no plan.",
    Goap,
)
