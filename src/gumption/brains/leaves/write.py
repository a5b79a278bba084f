"""`set` and `add`."""

from __future__ import annotations

from functools import partial

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.node import Node, can_fuse
from gumption.brains.spec import NodeType
from gumption.core.layout import ID, STATUS
from gumption.expressions import terms as t
from gumption.expressions.assignments import Assignments, Writes, compile_writes
from gumption.expressions.program import PendingWrites
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows


class FieldWriter:
    """Makes some writes for a batch, queuing those that go to other entities and to globals."""

    def __init__(self, context: NodeContext, writes: Writes, add: bool = False, status: bool = True) -> None:
        self._commit, self._remote, self._add = context.host.commit, writes.remote, add
        stores = {column: t.select(writes.ok, value, t.load(column)) for column, value in writes.own.items()}
        outputs = [t.load(ID)] if writes.remote else []
        for write in writes.remote:
            outputs += [t.select(writes.ok, write.entity or t.TRUE, 0.0), *write.cells]
        self._program = context.program(outputs, stores | ({STATUS: writes.ok} if status else {}))

    def run(self, rows: Rows) -> None:
        computed, row = self._program.run(rows), 1
        for write in self._remote:
            end = row + 1 + len(write.cells)
            writers, block = computed[0], computed[row:end]
            if len(meant := np.flatnonzero(block[0])) < len(rows):
                writers, block = writers[meant], block.take(meant, axis=1)
            entities = None if write.entity is None else block[0]
            self._commit.write(write.field, write.offset, writers, entities, block[1:], self._add)
            row = end


class Write(Node):
    may_run = False

    def __init__(self, context: NodeContext, add: bool) -> None:
        super().__init__(context)
        self.add = add
        self.writes = compile_writes(context.scope, context.spec.value, add)
        self.fusable = not self.writes.remote and can_fuse(self.writes.terms)
        self._writer = FieldWriter(context, self.writes, add)

    def tick_in_python(self, rows: Rows) -> None:
        self._writer.run(rows)

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        return self.writes.apply(frame, reached)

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
