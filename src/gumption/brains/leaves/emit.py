"""`emit`: an event for the game."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.leaves.arguments import ARGUMENT_KEYS, Arguments, argument_cells, keep_boxes, only_where
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.core.event_log import PlainEvent, record_events
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, SUCCESS
from gumption.documents.schemas import Text
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct


class Emit(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._name: str = context.spec.value
        self._state = context.host.state
        self._arguments = Arguments(context)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        types, aimed, keys = self._arguments.layout
        event = PlainEvent(
            "emitted", self._name, types[0] if aimed else None, tuple(zip(keys, types[aimed:], strict=True))
        )
        number = self._state.event_log.number_of(self.table, event)
        self._arguments.program.assemble()
        emitter = Emitter(arguments=self._arguments, number=number, emit_boxed=self._emit_boxed)
        steps.do(partial(send_events, emitter), rows)

    def _emit_boxed(self, rows: Rows, cells: Floats) -> None:
        target, keywords, _ = self._arguments.layout.named(self._arguments.values(rows, cells))
        self._state.emit("emitted", self._name, self.table, rows, target, keywords)

    @property
    def label(self) -> str:
        return f"emit {self._name}"


class Emitter(Struct):
    """The event log holds only numbers, so events that carry objects of the game's go to `emit_boxed`."""

    arguments: Arguments
    number: int
    emit_boxed: Annotated[Callable[[Rows, Floats], None], "void(u4[::1], f8[:, ::1])"]


@kernel("void(Emitter, u4[::1])")
def send_events(emitter: Emitter, rows: Rows) -> None:
    arguments, program = emitter.arguments, emitter.arguments.program
    cells, usable = argument_cells(arguments, rows), memory.empty(len(rows), np.bool_)
    statuses, may_fail = program.table.data[STATUS], arguments.may_fail
    for i in range(len(rows)):
        usable[i] = not may_fail or cells[len(cells) - 1, i] != 0
        statuses[rows[i]] = SUCCESS if usable[i] else FAILURE
    rows, cells = only_where(rows, cells, usable)
    if keep_boxes(arguments, rows, cells):
        emitter.emit_boxed(rows, cells)
        arguments.release()
    else:
        record_events(program.view.state.event_log, emitter.number, program.table, rows, cells)


EMIT = NodeType(
    "emit", Text(), "Gives the game an `emitted` event, with `with` as its data.", Emit, ARGUMENT_KEYS
)
