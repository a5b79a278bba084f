"""`htn`: plans by decomposing tasks, and runs the plan."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.diagram import Box, Diagram
from gumption.brains.htn import log
from gumption.brains.htn.alternatives import Alternatives
from gumption.brains.htn.diagram import draw_task
from gumption.brains.htn.memory import HtnColumns
from gumption.brains.htn.network import Network, Role
from gumption.brains.htn.replanning import HtnReplanner, replan
from gumption.brains.htn.runner import PlanRunner, run_plans
from gumption.brains.planning import BUDGET_KEYS, Planner, Queue, warn_if_slow
from gumption.brains.roles import PlannerSettings
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeSpec, NodeType
from gumption.brains.tracing import Tracer
from gumption.core.codec import decode
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.limits import require_room
from gumption.core.status import RUNNING
from gumption.documents.doc import Doc
from gumption.documents.schemas import Choice, JsonSchema, Key, Number, ReadContext, Record, RecordOf, Schema
from gumption.expressions import terms as t
from gumption.expressions.program import PendingWrites
from gumption.native.arrays import Floats, Rows
from gumption.planning import htn_search as vm
from gumption.planning.domain import Domain, SearchRoutine
from gumption.planning.plan import FOUND, STATUSES, Plan
from gumption.planning.search import solve

OPTIONS = {
    "replan": Key(
        Choice("on_change", "on_request"),
        "Whether a change to what the conditions read makes the agent look for a better plan.",
        "on_change",
    ),
    "backtrack": Key(
        Choice("local", "full"), "With `full`, a failure reopens a select that had succeeded.", "local"
    ),
    "max_depth": Key(
        Number(1, 10_000, whole=True),
        "How deep `use`s and slots may nest. A branch that goes deeper fails.",
        32,
    ),
    "max_steps": Key(
        Number(1, 10_000, whole=True), "The most operators in a plan, counting all its parts.", 128
    ),
    "max_expansions": Key(
        Number(1, 10**12, whole=True),
        "The most conditions, effects, operators, choices and `use`s that one search tries.",
        10_000,
    ),
    **BUDGET_KEYS,
}

_ITEMS_A_STEP = 8  # The room that a recursive network's plans get for choices, conditions and effects.
_UNMET_KEPT = 64
_ASKED_AT_ONCE = 256


class _Written(NamedTuple):
    root: NodeSpec
    options: Record


@dataclass
class _Replanned:
    """Why a plan that was made in the traced tick took no other choices."""

    alternatives: list[Explanation] | None = None


class _RootTask(Schema):
    """A node, among whose keys the planner's own may stand."""

    def read(self, doc: Doc, reading: ReadContext) -> _Written:
        keys = doc.value if isinstance(doc.value, dict) else {}
        own = {key: item for key, item in keys.items() if key in OPTIONS}
        rest = Doc({key: item for key, item in keys.items() if key not in own}, doc.at, doc.key_at)
        options = RecordOf("an `htn` node", OPTIONS).read(Doc(own, doc.at), reading)
        return _Written(AnyNode().read(rest if own else doc, reading), options)

    def json_schema(self) -> JsonSchema:
        return {"$ref": "#/$defs/root_task"}


def _options(context: NodeContext) -> dict[str, Any]:
    outer, inner = context.spec.record, context.spec.value.options
    for key in OPTIONS:
        if outer.has(key) and inner.has(key):
            context.report(inner.place(key), f'"{key}" stands both beside `htn` and inside it', "Remove one.")
    return {key: (inner if inner.has(key) else outer)[key] for key in OPTIONS}


class Htn(Planner):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        options = _options(context)
        self._limits = limits = vm.SearchLimits(
            options["max_depth"], options["max_steps"], options["max_expansions"]
        )
        require_room("search_expansions", limits.expansions)
        self.network = network = Network(
            context, context.spec.value.root, limits.depth, options["backtrack"] == "full"
        )
        self.children = network.operators
        # A recording of release 0.1.0 holds the answers of calls that saw the real fields.
        routines = network.routines_for_search if context.host.batches_targets else network.routines
        self._domain = Domain(
            context.host.view, context.table, routines or [SearchRoutine()], has_values=False
        )
        # Showing functions the planned fields is no mistake of the author's, so it gives no warning.
        plain = self._domain
        if routines != network.routines:
            plain = Domain(context.host.view, context.table, network.routines, has_values=False)
        warn_if_slow(context, plain)

        count = len(network.items)
        longest = vm.longest_trace(network.code, limits.depth, _ITEMS_A_STEP * limits.steps + count)
        packing = vm.TracePacking.of(count, max(longest, min(count, _UNMET_KEPT)))
        ranks = np.array([item.rank for item in network.items], np.int64)
        self._program = vm.TaskProgram(self._domain, network.code, ranks, packing, limits)
        self._reader = log.TraceReader(network.items, packing)
        self._memory = memory = HtnColumns(context, network, packing, watch=options["replan"] == "on_change")
        self._queue = Queue(context, options["budget"])
        self._request = context.program(stores={memory.update: t.less(0, t.load(memory.cursor))})

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        memory, queue, frame = self._memory, self._queue, PendingWrites()
        memory.detect_changes(frame)
        wanted = ~t.load(memory.cursor) | frame.stores[memory.update] | t.load(memory.paused)
        stores = frame.stores | ({STATUS: t.const(RUNNING)} if queue.has_budget else {})
        wanting = steps.filter(wanted, rows, stores)[0]
        steps.do(partial(replan, self._replanner(steps)), wanting)
        runner = PlanRunner(steps.schedule, self.network, memory)
        if self.tracer is None:
            runner.add_likely_steps()
        else:
            steps.do(partial(self._note_alternatives, self.tracer), wanting)
        steps.do(partial(run_plans, runner), rows)
        if queue.has_budget:
            queue.lower_leave(steps, steps.split(STATUS, RUNNING, rows)[1])

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        self._lower_halt_operators(steps, rows)
        for column in (self._memory.cursor, self._memory.update, self._memory.paused):
            steps.fill(column, 0.0, rows)
        self._queue.lower_leave(steps, rows)

    def _lower_halt_operators(self, steps: Steps, rows: RowSet) -> None:
        running = self._memory.running
        busy = steps.split(running, 0.0, rows)[1]
        with steps.unless_empty(busy):
            parts = steps.partition(running, len(self.children) + 1, busy)
            steps.fill(running, 0.0, busy)
            for operator, alike in zip(self.children, parts[1:], strict=True):
                steps.halt(operator, alike)

    def _replanner(self, steps: Steps) -> HtnReplanner:
        memory, replaced = self._memory, log.PlanReplaced.of(self.context.spec["name"] or "htn", self._reader)
        columns = memory.cursor, memory.update, memory.paused, memory.first
        self._domain.assemble()
        return HtnReplanner(
            search=vm.Decomposition(self._program, self.table, columns, memory.packing.words),
            queue=self._queue,
            halt_operators=steps.schedule.routine(self._lower_halt_operators),
            event=self.context.host.state.event_log.number_of(self.table, replaced),
            result=memory.result,
            running=memory.running,
        )

    def draw_children(self, diagram: Diagram, frame: Box, box: Box) -> None:
        boxes: dict[str | Doc, Box] = {}
        root, tasks = self.context.spec.value.root, dict(self.context.inherited["tasks"])
        diagram.edge(box, draw_task(diagram, frame, root, tasks, boxes), "child")
        # A task is drawn once, but its operators are built for each place that uses it.
        for operator in self.children:
            if shown := boxes.get(operator.context.spec.record.doc):
                shown.marks.setdefault("operators", []).append(operator.id)

    def written_settings(self) -> PlannerSettings:
        return PlannerSettings(self.context.spec.record.doc, OPTIONS, "an HTN")

    def request_update(self, rows: Rows) -> None:
        self._request.run(rows)

    def leave_slot(self, rows: Rows, slot: str) -> None:
        """Drop the plans that still have a part of the task that was in the slot."""
        if not (spans := self.network.slot_items.get(slot)):
            return
        memory, data = self._memory, self.table.data
        lost = [
            row
            for row in self.table.split(memory.cursor, 0.0, rows)[1].tolist()
            if any(
                item in span
                for item in memory.packing.unpack(data[memory.words, row])[
                    int(data[memory.cursor, row]) - 1 :
                ]
                for span in spans
            )
        ]
        if lost:
            self.halt(np.array(lost, np.uint32))

    def plan(self, rows: Rows) -> list[Plan]:
        return [
            plan
            for at in range(0, len(rows), _ASKED_AT_ONCE)
            for plan in self._ask(rows[at:][:_ASKED_AT_ONCE])
        ]

    def _ask(self, rows: Rows) -> list[Plan]:
        # There is room for every item, so that no failed condition is left out.
        packing, steps_and_width = self._memory.packing, (self._limits.steps + 1, self._domain.width)
        words = max(packing.words, len(self.network.items) // packing.per_word + 1)
        results = np.empty((len(rows), vm.TRACE + words + math.prod(steps_and_width)))
        solve(
            vm.Decomposition(self._program, self.table, (), words), rows, np.empty((0, 0)), math.inf, results
        )
        plans = []
        for row, found in zip(rows.tolist(), results, strict=True):
            result, expansions = int(found[vm.RESULT]), int(found[vm.EXPANSIONS])
            search_trace = self._reader.read(found[vm.TRACE : vm.TRACE + words])
            states = found[vm.TRACE + words :].reshape(steps_and_width)
            if result != FOUND:
                plans.append(Plan(STATUSES[result], unmet=log.unmet(search_trace), expansions=expansions))
                continue
            steps = log.names(search_trace)
            plans.append(
                Plan(
                    "found"
                    if any(item.role >= Role.OPERATOR for item in search_trace)
                    else "already_satisfied",
                    steps,
                    cost=float(len(steps)),
                    targets=[None] * len(steps),
                    states=self._fields(row, states[1 : len(steps) + 1]),
                    expansions=expansions,
                )
            )
        return plans

    def _fields(self, row: int, states: Floats) -> list[dict[str, Any]]:
        """The planned fields as they are now, and in each of `states`."""
        columns, state = self._domain.columns, self.context.host.state
        fields = [
            cells
            for cells in self.table.layout.fields.values()
            if any(cells.column <= column < cells.columns.stop for column in columns)
        ]
        whole = np.tile(self.table.data[:, row], (len(states) + 1, 1))
        whole[1:, columns] = states
        return [
            {cells.name: decode(state, cells.type, one[cells.columns]) for cells in fields}
            for one in whole.tolist()
        ]

    @property
    def identity(self) -> Hashable:
        return super().identity, self._memory.shape

    def explain_now(self, rows: Rows) -> Explanation:
        memory, cells = self._memory, self.table.data[:, rows[0]]
        search_trace, place = self._reader.read(cells[memory.words]), int(cells[memory.cursor]) - 1
        if (result := int(cells[memory.result]) - 1) < 0:
            return self.explanation("has not planned yet")
        if result != FOUND:
            return self.explanation(STATUSES[result].replace("_", " "), {"unmet": log.unmet(search_trace)})
        rest = search_trace[place:] if place >= 0 else []
        facts: dict[str, object] = {
            "record": log.record(search_trace),
            "plan": log.names(search_trace),
            "remaining": log.names(rest),
        }
        verdict = "its last plan is over" if place < 0 else "paused" if cells[memory.paused] else "running"
        children = log.steps(rest, rows)
        if place >= 0:
            children += Alternatives(self.context, self.network, rows, planned=False).of(search_trace, place)
        return self.explanation(verdict, facts, children)

    def _note_alternatives(self, tracer: Tracer, rows: Rows) -> None:
        memory, cells = self._memory, self.table.data[:, tracer.rows[0]]
        if tracer.is_among(rows) and cells[memory.cursor] == 1 and cells[memory.result] - 1 == FOUND:
            alternatives = Alternatives(self.context, self.network, tracer.rows, planned=True)
            tracer.record(self, _Replanned).alternatives = alternatives.of(
                self._reader.read(cells[memory.words]), 0
            )

    def explain_traced(self, tracer: Tracer, rows: Rows) -> Explanation:
        part = self.explain_now(rows)
        steps = [child for child in part.children if child.role == "step"]
        if steps and steps[0].children and not steps[0].children[0].active:
            steps[0].verdict, steps[0].active, steps[0].children = "next", False, []
        shown = {step.node for step in steps if step.children}
        ran = [one.explain(rows) for one in self.children if one in tracer.visits and one.id not in shown]
        if (others := tracer.record(self, _Replanned).alternatives) is None:
            others = part.children[len(steps) :]
        for obstacle in (child for other in others for child in other.children):
            obstacle.facts |= tracer.answers(obstacle.node)
        part.children = [*ran, *steps, *others]
        return part


HTN = NodeType(
    "htn",
    _RootTask(),
    "Plans by decomposing `select`, `sequence` and `use`, and runs the other nodes as the plan's steps.",
    Htn,
    OPTIONS,
)
