"""`check`: a condition as a node."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.node import Node, as_gate, can_fuse
from gumption.brains.probe import fields_in, verdict_on
from gumption.brains.spec import NodeType
from gumption.brains.tracing import Tracer
from gumption.core.explanation import Explanation
from gumption.expressions.compiler import condition
from gumption.expressions.program import PendingWrites
from gumption.expressions.syntax import Expression
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows


class Check(Node):
    may_run = False
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.holds = condition(context.scope, context.spec.value)
        self.fusable = can_fuse([self.holds])

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        return frame.read([self.holds], reached)[0]

    @property
    def gate(self) -> Term:
        return as_gate(self.holds)

    def explain_now(self, rows: Rows) -> Explanation:
        return self.explanation(verdict_on(self.context, self.holds, rows), self.inputs(rows))

    def inputs(self, rows: Rows) -> dict[str, object]:
        return fields_in(self.context, self.context.spec.value, rows)

    def held(self, tracer: Tracer) -> bool:
        return bool(tracer.visits[self].status)


CHECK = NodeType("check", Expression(), "Succeeds if the condition holds, and fails otherwise.", Check)
