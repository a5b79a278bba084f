"""`set` and `add`."""

from __future__ import annotations

from functools import partial

from gumption.brains.context import NodeContext
from gumption.brains.field_writer import FieldWriter
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.expressions import terms as t
from gumption.expressions.assignments import Assignments, compile_writes


class Write(Node):
    may_run = False

    def __init__(self, context: NodeContext, add: bool) -> None:
        super().__init__(context)
        self.add = add
        self.writes = compile_writes(context.scope, context.spec.value, add)
        self.is_instant = not self.writes.remote and not t.calls_game(self.writes.terms)
        self._writer = FieldWriter(context, self.writes, add)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        self._writer.lower(steps, rows)

    @property
    def label(self) -> str:
        sign = "+=" if self.add else "="
        return ", ".join(f"{place.text} {sign} {value.text}" for place, value in self.context.spec.value)


SET = NodeType(
    "set",
    Assignments(),
    "Writes fields, in order. If a value reads through a missing entity, nothing is written and the node fails.",
    partial(Write, add=False),
)
ADD = NodeType(
    "add",
    Assignments(),
    "Adds to fields. Unlike `set`, what many agents add to one entity or global accumulates.",
    partial(Write, add=True),
)
