"""`set`, `add`, `append` and `remove`."""

from __future__ import annotations

from functools import partial

from gumption.brains.context import NodeContext
from gumption.brains.field_writer import FieldWriter
from gumption.brains.node import Node
from gumption.brains.probe import probe
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.tracing import Tracer
from gumption.core import edits
from gumption.core.explanation import Explanation
from gumption.core.types import BOOL
from gumption.expressions import terms as t
from gumption.expressions.assignments import Assignments, compile_writes
from gumption.expressions.values import Value
from gumption.native.arrays import Rows

_LABELS = {
    edits.SET: "{} = {}",
    edits.ADD: "{} += {}",
    edits.APPEND: "append {1} to {0}",
    edits.REMOVE: "remove {1} from {0}",
}


class Write(Node):
    may_run = False

    def __init__(self, context: NodeContext, operation: int) -> None:
        super().__init__(context)
        self.operation = operation
        self.writes = compile_writes(context.scope, context.spec.value, operation)
        self.is_instant = not self.writes.remote and not t.calls_game(self.writes.terms)
        self._writer = FieldWriter(context, self.writes, operation == edits.ADD)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        self._writer.lower(steps, rows)

    @property
    def label(self) -> str:
        form = _LABELS[self.operation]
        return ", ".join(form.format(place.text, value.text) for place, value in self.context.spec.value)

    def failure_cause(self, rows: Rows) -> str | None:
        unmet = (
            words
            for words, holds in self.writes.needs
            if probe(self.context, Value(BOOL, (holds,)), rows) is False
        )
        return next(unmet, None)

    def explain_traced(self, tracer: Tracer, rows: Rows) -> Explanation:
        part = self.explain_now(rows)
        if self.writes.needs and not tracer.visits[self].status:
            with tracer.on_arrival(self):
                if cause := self.failure_cause(rows):
                    part.facts["cause"] = cause
        return part


SET = NodeType(
    "set",
    Assignments(),
    "Writes fields, in order. If a value reads through a missing entity, nothing is written and the node fails.",
    partial(Write, operation=edits.SET),
)
ADD = NodeType(
    "add",
    Assignments(),
    "Adds to fields. Unlike `set`, what many agents add to one entity or global accumulates.",
    partial(Write, operation=edits.ADD),
)
APPEND = NodeType(
    "append",
    Assignments(),
    "Puts an item at the end of each list. If one is full, nothing is written and the node fails.",
    partial(Write, operation=edits.APPEND),
)
REMOVE = NodeType(
    "remove",
    Assignments(),
    "Removes a key from a map, or the first equal item from a list. If one is not there, the node fails.",
    partial(Write, operation=edits.REMOVE),
)
