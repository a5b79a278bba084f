"""The `when` that any node may have."""

from __future__ import annotations

from collections.abc import Callable

from gumption.brains.context import NodeContext
from gumption.brains.node import Node, as_gate, can_fuse
from gumption.brains.probe import fields_in, verdict_on
from gumption.brains.tracing import Tracer
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition
from gumption.expressions.program import PendingWrites
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows


class Guard(Node):
    keeps_state = False

    def __init__(self, context: NodeContext, body: Node) -> None:
        super().__init__(context)
        self.body = body
        self.children = [body]
        self.holds = condition(context.scope, context.spec["when"])
        self.may_run, self.may_skip = body.may_run, body.may_skip
        self.fusable = body.fusable and can_fuse([self.holds])
        self._filter = context.filter(self.holds, {STATUS: t.const(FAILURE)})

    def tick_in_python(self, rows: Rows) -> None:
        if self.fusable:
            super().tick_in_python(rows)
        elif len(admitted := self.admit(rows)):
            self.body.tick(admitted)

    def admit(self, rows: Rows) -> Rows:
        """The agents for whom the condition holds. The others are halted and have failed."""
        admitted, refused = self._filter.split(rows)
        if self.may_run and len(refused):
            self.body.halt(refused)
        return admitted

    def halt_in_python(self, rows: Rows) -> None:
        self.body.halt(rows)

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        (holds,) = frame.read([self.holds], reached)
        status = t.select(~holds, FAILURE, self.body.fuse(frame, reached & holds))
        self.fuse_halt(frame, reached & ~holds)
        return status

    @property
    def pure(self) -> bool:
        return self.body.pure and can_fuse([self.holds])

    @property
    def quiet_until(self) -> Term:
        return t.ZERO if t.callees([self.holds]) else self.body.quiet_until

    @property
    def quiet_while(self) -> Term:
        return self.gate & self.body.quiet_while

    @property
    def gate(self) -> Term:
        return as_gate(self.holds)

    @property
    def label(self) -> str:
        return f"when {self.context.spec['when'].text}"

    def diagram_lines(self) -> list[str]:
        return [self.label]

    def explain_now(self, rows: Rows) -> Explanation:
        verdict = verdict_on(self.context, self.holds, rows)
        return Explanation(self.label, verdict, self.inputs(rows), [self.body.explain(rows)], self.id)

    def inputs(self, rows: Rows) -> dict[str, object]:
        return fields_in(self.context, self.context.spec["when"], rows)

    def held(self, tracer: Tracer) -> bool:
        return self.body in tracer.visits

    def trace(self, tracer: Tracer) -> None:
        def admit(admit: Callable[[Rows], Rows], rows: Rows) -> Rows:
            if self not in tracer.visits and tracer.is_among(rows):
                tracer.arrive(self)
            return admit(rows)

        tracer.tap(self, "admit", admit)
