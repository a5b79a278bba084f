"""Makes some writes for a batch, queuing those that go to other entities and to globals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from gumption.brains.context import NodeContext
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.core.commit import Commit, WriteQueue, queue_writes
from gumption.core.edits import EditQueue, queue_edits
from gumption.core.layout import ID, STATUS
from gumption.expressions import terms as t
from gumption.expressions.assignments import Writes
from gumption.expressions.program import Program, outputs_of
from gumption.native.arrays import Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct


class FieldWriter(Struct):
    """The program's outputs are the writer's id, and then an entity and a value for each of the queues.

    After those come the cells of an edit for each of `edit_queues`.
    """

    program: Program
    commit: Commit
    queues: Sequence[WriteQueue]
    edit_queues: Sequence[EditQueue]
    add: bool

    def __init__(self, context: NodeContext, writes: Writes, add: bool = False, status: bool = True) -> None:
        self.commit, self.add = context.host.commit, add
        stores = {column: t.select(writes.ok, value, t.load(column)) for column, value in writes.own.items()}
        outputs, queues = [t.load(ID)] if writes.remote else [], []
        for write in writes.remote:
            for part, cell in enumerate(() if write.edits else write.cells, write.offset):
                outputs += [t.select(writes.ok, write.entity or t.TRUE, 0.0), cell]
                queues.append(self.commit.queue_for(write.entity is None, write.field, part))
        edit_queues = []
        for write in writes.remote:
            if write.edits is not None:
                outputs += [t.select(writes.ok, write.entity or t.TRUE, 0.0), *write.cells]
                edit_queues.append(self.commit.edit_queue_for(write.entity is None, write.field, write.edits))
        self.queues, self.edit_queues = queues, edit_queues
        self.program = context.program(outputs, stores | ({STATUS: writes.ok} if status else {}))

    def lower(self, steps: Steps, rows: RowSet) -> None:
        if self.queues or self.edit_queues:
            self.program.assemble()
            steps.do(partial(write_fields, self), rows)
        else:
            steps.store(self.program.stores, rows)

    def run(self, rows: Rows) -> None:
        write_fields(self, rows)


@kernel("void(FieldWriter, u4[::1])")
def write_fields(writer: FieldWriter, rows: Rows) -> None:
    computed = outputs_of(writer.program, rows)
    for number in range(len(writer.queues)):
        entities, values = computed[2 * number + 1], computed[2 * number + 2]
        queue_writes(writer.commit, writer.queues[number], computed[0], entities, values, writer.add)
    first = 2 * len(writer.queues) + 1
    for number in range(len(writer.edit_queues)):
        queue = writer.edit_queues[number]
        queue_edits(queue, computed[0], computed, first)
        first += queue.edits.shape[1] - 1
        writer.commit.has_writes = True
