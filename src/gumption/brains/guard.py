"""The `when` that any node may have."""

from __future__ import annotations

from functools import partial

from gumption.brains.context import NodeContext
from gumption.brains.diagram import Box, Diagram
from gumption.brains.node import Node
from gumption.brains.probe import falsehood, fields_in, verdict_on
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.tracing import Tracer
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition
from gumption.native.arrays import Rows


class Guard(Node):
    keeps_state = False

    def __init__(self, context: NodeContext, body: Node) -> None:
        super().__init__(context)
        self.body = body
        self.children = [body]
        self.holds = condition(context.scope, context.spec["when"])
        self.may_run, self.may_skip = body.may_run, body.may_skip
        self.is_instant = body.is_instant and not t.calls_game([self.holds])

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.tick(self.body, self.admit(steps, rows))

    def admit(self, steps: Steps, rows: RowSet) -> RowSet:
        """The agents for whom the condition holds. The others are halted and have failed."""
        if (tracer := self.tracer) is not None:
            steps.do(partial(self._note_arrival, tracer), rows)
        admitted, refused = steps.filter(self.holds, rows, {STATUS: t.const(FAILURE)})
        if self.may_run:
            steps.halt(self.body, refused)
        return admitted

    def _note_arrival(self, tracer: Tracer, rows: Rows) -> None:
        """A parent may call `admit` and then tick the body itself."""
        if self not in tracer.visits and tracer.is_among(rows):
            tracer.arrive(self)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        steps.halt(self.body, rows)

    @property
    def label(self) -> str:
        return f"when {self.context.spec['when'].text}"

    def draw(self, diagram: Diagram, frame: Box) -> Box:
        return self.body.draw(diagram, frame) if diagram.detailed else super().draw(diagram, frame)

    def diagram_lines(self) -> list[str]:
        return [self.label]

    def explain_now(self, rows: Rows) -> Explanation:
        verdict = verdict_on(self.context, self.holds, rows)
        return Explanation(self.label, verdict, self.inputs(rows), [self.body.explain(rows)], self.id)

    def failure_cause(self, rows: Rows) -> str | None:
        return falsehood(self.context, self.context.spec["when"], self.holds, rows)

    def inputs(self, rows: Rows) -> dict[str, object]:
        return fields_in(self.context, self.context.spec["when"], rows)

    def held(self, tracer: Tracer) -> bool:
        return self.body in tracer.visits
