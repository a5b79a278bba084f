"""`signal`: sends a signal, now or after a time."""

from __future__ import annotations

import ast
import math
from functools import partial

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.linker import BrainLinker
from gumption.brains.node import Node
from gumption.brains.signals import deliver, matches
from gumption.brains.spec import NodeType
from gumption.brains.utility.targets import targets_from
from gumption.core.errors import mistake
from gumption.core.grouping import groups
from gumption.core.layout import STATUS
from gumption.core.status import SUCCESS
from gumption.core.types import BOOL, ENTITY, UNKNOWN
from gumption.documents.schemas import Key, Text
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, ticks
from gumption.expressions.functions import function
from gumption.expressions.syntax import Expression, Time
from gumption.expressions.values import Value, scalar
from gumption.native.arrays import Floats, Rows

_MOST_DELAYED = 8


class Signal(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.name: str = context.spec.value
        self._to = context.spec["to"] and targets_from(context, context.spec["to"])
        if self._to and self._to.type not in (ENTITY, UNKNOWN):
            raise mistake(context.spec["to"].at, f"a signal goes to entities, not to {self._to.type}")

    def tick_in_python(self, rows: Rows) -> None:
        host = self.context.host
        ids = self._to.fetch(rows)[1].cells[0] if self._to else self.table.ids(rows)
        host.commit.later(partial(deliver, host, ids, self.name))
        self.table.fill(STATUS, SUCCESS, rows)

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
        self._mailbox = context.linker.use_mailbox()
        self._mailbox.timers.append(self._post_due)
        columns = [context.column(f"due.{place}") for place in range(_MOST_DELAYED)]
        held, delay = list(map(t.load, columns)), ticks(context.scope, context.spec["after"])
        ok = delay.ok & ~held[-1]
        carried, stores = t.TICK + t.maximum(delay.term, 1.0), {STATUS: ok}
        for column, due in zip(columns, held, strict=True):
            old = t.select(~due, math.inf, due)
            kept, carried = t.minimum(old, carried), t.maximum(old, carried)
            stores[column] = t.select(ok, t.select(t.finite(kept), kept, 0.0), due)
        self._schedule = context.program(stores=stores)
        self._due = context.filter(t.less(0.0, held[0]) & t.at_most(held[0], t.TICK))
        self._shift = context.program(stores=dict(zip(columns, [*held[1:], t.ZERO], strict=True)))

    def tick_in_python(self, rows: Rows) -> None:
        self._schedule.run(rows)

    def _post_due(self, rows: Rows) -> None:
        while len(rows := self._due.split(rows)[0]):
            self._mailbox.post(rows, self.name)
            self._shift.run(rows)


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
    mailbox, symbols = linker.use_mailbox(), linker.view.state.symbols
    mailbox.listen(name)

    def run(rows: Rows, _: Floats) -> Floats:
        data, out = linker.table.data, np.zeros((1, len(rows)))
        for (key,), _rows in groups(data, mailbox.heard, 1, rows) if len(mailbox.hearing) else ():
            if any(matches(name, signal, False) for signal in symbols.unpack(key)):
                out[0] += data[mailbox.heard].take(rows) == key
        return out

    return scalar(BOOL, t.call(t.Callee(run, 1), compiler.reached, ())[0])
