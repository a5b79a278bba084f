"""`check`: a condition as a node."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.probe import falsehood, fields_in, verdict_on
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.tracing import Tracer
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, SUCCESS
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition
from gumption.expressions.syntax import Expression
from gumption.native.arrays import Rows


class Check(Node):
    may_run = False
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.holds = condition(context.scope, context.spec.value)
        self.is_instant = not t.calls_game([self.holds])

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.store({STATUS: t.select(self.holds, SUCCESS, FAILURE)}, rows)

    def explain_now(self, rows: Rows) -> Explanation:
        return self.explanation(verdict_on(self.context, self.holds, rows), self.inputs(rows))

    def failure_cause(self, rows: Rows) -> str | None:
        return falsehood(self.context, self.context.spec.value, self.holds, rows)

    def inputs(self, rows: Rows) -> dict[str, object]:
        return fields_in(self.context, self.context.spec.value, rows)

    def held(self, tracer: Tracer) -> bool:
        return bool(tracer.visits[self].status)


CHECK = NodeType("check", Expression(), "Succeeds if the condition holds, and fails otherwise.", Check)
