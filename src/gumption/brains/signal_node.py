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
from gumption.brains.signal_outbox import Outbox, send
from gumption.brains.signal_payload import WITH_KEY, Payload, values_for
from gumption.brains.signal_queues import MAX_TICKET, TICKET_SHIFT
from gumption.brains.signal_values import WIDTH
from gumption.brains.signals import Listener, Mailbox, is_triggered, keep_values, post
from gumption.brains.spec import NodeType
from gumption.brains.utility.targets import Targets, targets_from
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import ID, STATUS, OnArrival
from gumption.core.state import State
from gumption.core.status import SUCCESS
from gumption.core.types import BOOL, ENTITY, UNKNOWN
from gumption.documents.schemas import Key, Text
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, ticks
from gumption.expressions.functions import function
from gumption.expressions.syntax import Expression, Time
from gumption.expressions.values import ExpressionError, Value, scalar
from gumption.native import memory
from gumption.native.arrays import Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

_MOST_DELAYED = 8


class Sender(Struct):
    """Without `recipients`, each agent sends to itself."""

    outbox: Outbox
    payload: Payload
    signal: int
    recipients: Targets | None


@kernel("void(Sender, u4[::1])")
def _send(sender: Sender, rows: Rows) -> None:
    values, table = values_for(sender.payload, rows), sender.payload.table
    senders, complete = memory.empty(len(rows), np.float64), memory.empty(len(rows), np.bool_)
    for i in range(len(rows)):
        senders[i], complete[i] = table.data[ID, rows[i]], table.data[STATUS, rows[i]] == SUCCESS
    askers, named = rows, senders
    if sender.recipients is not None:
        askers, found = sender.recipients.find(rows)
        named = found[0]
    ids, sources = memory.empty(len(askers), np.float64), memory.empty(len(askers), np.int64)
    source = count = 0
    for i in range(len(askers)):
        while rows[source] != askers[i]:
            source += 1
        ids[count], sources[count] = named[i], source
        count += complete[source]
    send(sender.outbox, sender.signal, senders, values, ids[:count], sources[:count])


class SignalTimers(Struct):
    """`first` is the first of a `DelayedSignal`'s columns. If it has values, `tickets` is the first of theirs."""

    state: State
    mailbox: Mailbox
    payload: Payload
    signal: int
    first: int
    tickets: int


@kernel("void(SignalTimers, u4[::1])")
def _post_due(timers: SignalTimers, rows: Rows) -> None:
    data, tick, no_values = timers.mailbox.table.data, timers.state.tick, memory.empty((0, WIDTH), np.float64)
    for row in rows:
        while 0 < data[timers.first, row] <= tick:
            ticket = int(data[timers.tickets, row]) if timers.tickets >= 0 else 0
            sender = 0.0 if ticket else data[ID, row]
            post(timers.mailbox, int(row), timers.signal | ticket << TICKET_SHIFT, sender, no_values)
            for first in (timers.first, timers.tickets):
                for place in range(_MOST_DELAYED if first >= 0 else 0):
                    data[first + place, row] = (
                        data[first + place + 1, row] if place + 1 < _MOST_DELAYED else 0.0
                    )


@kernel("void(SignalTimers, u4[::1])")
def _keep_for_later(timers: SignalTimers, rows: Rows) -> None:
    """Leaves each agent's ticket in the column after those of the signals that wait."""
    values, count = values_for(timers.payload, rows), timers.payload.count
    data = timers.mailbox.table.data
    for i in range(len(rows)):
        row, own = int(rows[i]), values[i * count : (i + 1) * count]
        data[timers.tickets + _MOST_DELAYED, row] = keep_values(timers.mailbox, row, data[ID, row], own)


class Signal(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.name: str = context.spec.value
        self._number = context.host.outbox.queues.number_of(self.name)
        self._payload = Payload(context)
        self._to = context.spec["to"] and targets_from(context, context.spec["to"])
        if self._to and self._to.type not in (ENTITY, UNKNOWN):
            raise mistake(context.spec["to"].at, f"a signal goes to entities, not to {self._to.type}")

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        sender = Sender(outbox=self.context.host.outbox, payload=self._payload, signal=self._number)
        self._payload.assemble()
        if self._to:
            self._to.assemble()
            sender.recipients = self._to
        steps.do(partial(_send, sender), rows)

    @property
    def label(self) -> str:
        return f"signal {self.name}"

    def explain_now(self, rows: Rows) -> Explanation:
        return self.explanation(facts=self._payload.facts(rows))


class DelayedSignal(Signal):
    """Its columns hold the ticks on which the signals are due, soonest first, and 0 where there is none."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        if self._to:
            raise mistake(
                context.spec["to"].at, "a delayed signal goes to the agent itself", "Use `wait` before it."
            )
        mailbox = context.linker.use_mailbox()
        columns = [context.tick_column(f"due.{place}") for place in range(_MOST_DELAYED)]
        held, delay = list(map(t.load, columns)), ticks(context.scope, context.spec["after"])
        ok = delay.ok & ~held[-1] & (t.equal(t.load(STATUS), SUCCESS) if self._payload.count else t.TRUE)
        new, stores = t.TICK + t.maximum(delay.term, 1.0), {STATUS: ok}
        carried = new
        for column, due in zip(columns, held, strict=True):
            old = t.select(~due, math.inf, due)
            kept, carried = t.minimum(old, carried), t.maximum(old, carried)
            stores[column] = t.select(ok, t.select(t.finite(kept), kept, 0.0), due)
        self._timers = SignalTimers(
            state=context.host.state,
            mailbox=mailbox,
            payload=self._payload,
            signal=self._number,
            first=columns[0],
            tickets=-1,
        )
        if self._payload.count:
            stores |= self._ticket_stores(mailbox, [ok & (~due | t.less(new, due)) for due in held])
        self._stores = stores
        mailbox.timers.append(partial(_post_due, self._timers))

    def _ticket_stores(self, mailbox: Mailbox, give_way: list[t.Term]) -> dict[int, t.Term]:
        """The new ticket takes the first place that gives way, and those from there on move back."""
        columns = [
            self.context.column(f"ticket.{place}", on_arrival=OnArrival.RESET)
            for place in range(_MOST_DELAYED)
        ]
        carried, stores = t.load(self.context.column("new_ticket", scratch=True)), {}
        self.context.linker.layout.restrict(*columns, most=MAX_TICKET)
        mailbox.ticket_columns = np.concatenate([mailbox.ticket_columns, columns], dtype=np.int64)
        self._timers.tickets = columns[0]
        for column, moves in zip(columns, give_way, strict=True):
            old = t.load(column)
            stores[column], carried = t.select(moves, carried, old), t.select(moves, old, carried)
        return stores

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        if self._payload.count:
            self._payload.assemble()
            steps.do(partial(_keep_for_later, self._timers), rows)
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
        "after": Key(
            Time(),
            "Sends it to the agent itself this much later. The node succeeds at once. It keeps up to 8 for"
            " an agent, and fails after that.",
        ),
        "with": WITH_KEY,
    },
)


@function("signalled", "name", "Whether this signal arrived for the agent's present think.")
def _signalled(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    linker, name = compiler.linker, compiler.word(node, "a signal")
    mailbox = linker.use_mailbox()
    number = mailbox.listen([name], on_arrival=True)
    listener = Listener(mailbox=mailbox, number=number, column=mailbox.heard, fallback=mailbox.heard)
    return scalar(BOOL, t.call(t.Callee(partial(is_triggered, listener), 1), compiler.reached, ())[0])


@function(
    "signal", "name", "The latest signal with this name, for reading a value as in `signal(hit).amount`."
)
def _signal(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    raise ExpressionError("a signal is read by its values", "Write it like signal(hit).amount.")
