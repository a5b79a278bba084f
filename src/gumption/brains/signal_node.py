"""`signal`: sends a signal, now or after a time."""

from __future__ import annotations

import ast
import math
from functools import partial

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.linker import BrainLinker
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.signals import Listener, Mailbox, Outbox, is_triggered, post, send
from gumption.brains.spec import NodeType
from gumption.brains.utility.targets import Targets, targets_from
from gumption.core.errors import mistake
from gumption.core.layout import ID, STATUS
from gumption.core.state import State
from gumption.core.status import SUCCESS
from gumption.core.table import Table
from gumption.core.types import BOOL, ENTITY, UNKNOWN
from gumption.documents.schemas import Key, Text
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, ticks
from gumption.expressions.functions import function
from gumption.expressions.syntax import Expression, Time
from gumption.expressions.values import Value, scalar
from gumption.native import memory
from gumption.native.arrays import Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

_MOST_DELAYED = 8


class Sender(Struct):
    """Without `recipients`, each agent sends to itself."""

    outbox: Outbox
    table: Table
    signal: int
    recipients: Targets | None


@kernel("void(Sender, u4[::1])")
def _send(sender: Sender, rows: Rows) -> None:
    if sender.recipients is not None:
        send(sender.outbox, sender.recipients.find(rows)[1][0], sender.signal)
        return
    ids = memory.empty(len(rows), np.float64)
    for i in range(len(rows)):
        ids[i] = sender.table.data[ID, rows[i]]
    send(sender.outbox, ids, sender.signal)


class Timers(Struct):
    """`first` is the first of a `DelayedSignal`'s columns."""

    state: State
    mailbox: Mailbox
    signal: int
    first: int


@kernel("void(Timers, u4[::1])")
def _post_due(timers: Timers, rows: Rows) -> None:
    due, tick = timers.mailbox.table.data[timers.first : timers.first + _MOST_DELAYED], timers.state.tick
    for row in rows:
        while 0 < due[0, row] <= tick:
            post(timers.mailbox, int(row), timers.signal)
            for place in range(1, _MOST_DELAYED):
                due[place - 1, row] = due[place, row]
            due[_MOST_DELAYED - 1, row] = 0.0


class Signal(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.name: str = context.spec.value
        self._number = context.host.outbox.queues.number_of(self.name)
        self._to = context.spec["to"] and targets_from(context, context.spec["to"])
        if self._to and self._to.type not in (ENTITY, UNKNOWN):
            raise mistake(context.spec["to"].at, f"a signal goes to entities, not to {self._to.type}")

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        sender = Sender(outbox=self.context.host.outbox, table=self.table, signal=self._number)
        if self._to:
            self._to.assemble()
            sender.recipients = self._to
        steps.do(partial(_send, sender), rows)
        steps.fill(STATUS, SUCCESS, rows)

    @property
    def label(self) -> str:
        return f"signal {self.name}"


class DelayedSignal(Signal):
    """Its columns hold the ticks on which the signals are due, soonest first, and 0 where there is none."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        if self._to:
            raise mistake(
                context.spec["to"].at, "a delayed signal goes to the agent itself", "Use `wait` before it."
            )
        mailbox = context.linker.use_mailbox()
        columns = [context.column(f"due.{place}") for place in range(_MOST_DELAYED)]
        held, delay = list(map(t.load, columns)), ticks(context.scope, context.spec["after"])
        ok = delay.ok & ~held[-1]
        carried, stores = t.TICK + t.maximum(delay.term, 1.0), {STATUS: ok}
        for column, due in zip(columns, held, strict=True):
            old = t.select(~due, math.inf, due)
            kept, carried = t.minimum(old, carried), t.maximum(old, carried)
            stores[column] = t.select(ok, t.select(t.finite(kept), kept, 0.0), due)
        self._stores = stores
        timers = Timers(state=context.host.state, mailbox=mailbox, signal=self._number, first=columns[0])
        mailbox.timers.append(partial(_post_due, timers))

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.store(self._stores, rows)


SIGNAL = NodeType(
    "signal",
    Text(),
    "Sends a signal, which arrives when its agent next thinks.",
    lambda context: DelayedSignal(context) if context.spec["after"] else Signal(context),
    {
        "to": Key(
            Expression(), "An entity, a list of them or nearby(tag, radius). The default is the agent."
        ),
        "after": Key(Time(), "Sends it to the agent itself this much later. The node succeeds at once."),
    },
)


@function("signalled", "name", "Whether this signal arrived for the agent's present think.")
def _signalled(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    linker, name = compiler.linker, compiler.word(node, "a signal")
    mailbox = linker.use_mailbox()
    listener = Listener(
        mailbox=mailbox, number=mailbox.listen([name]), column=mailbox.heard, fallback=mailbox.heard
    )
    return scalar(BOOL, t.call(t.Callee(partial(is_triggered, listener), 1), compiler.reached, ())[0])
