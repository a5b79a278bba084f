"""`check`: a condition as a node."""

from __future__ import annotations

from gumption.brains.node import Node, as_gate, can_fuse
from gumption.brains.probe import fields_in, verdict_on
from gumption.brains.site import Site
from gumption.brains.spec import NodeType
from gumption.brains.witness import Witness
from gumption.core.arrays import Rows
from gumption.core.explanation import Explanation
from gumption.expressions.compiler import condition
from gumption.expressions.program import Frame
from gumption.expressions.syntax import Expression
from gumption.expressions.terms import Term


class Check(Node):
    may_run = False

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.holds = condition(site.scope, site.spec.value)
        self.fusable = can_fuse([self.holds])

    def fuse(self, frame: Frame, reached: Term) -> Term:
        return frame.read([self.holds], reached)[0]

    @property
    def gate(self) -> Term:
        return as_gate(self.holds)

    @property
    def label(self) -> str:
        return f"check {self.site.spec.value.text}"

    def explain(self, rows: Rows) -> Explanation:
        return self.explanation(verdict_on(self.site, self.holds, rows), self.inputs(rows))

    def inputs(self, rows: Rows) -> dict[str, object]:
        return fields_in(self.site, self.site.spec.value, rows)

    def held(self, witness: Witness) -> bool:
        return bool(witness.visits[self].status)


CHECK = NodeType("check", Expression(), "Succeeds if the condition holds, and fails otherwise.", Check)
