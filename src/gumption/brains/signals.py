"""Signals: names without a payload, which wait in an agent's inbox until it next thinks."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from gumption.brains.linker import BrainLinker
from gumption.core.errors import log
from gumption.core.grouping import group_rows, groups
from gumption.core.layout import Column
from gumption.core.types import BOOL
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.scope import Linker
from gumption.expressions.values import Value, scalar
from gumption.native.arrays import NO_ROWS, Floats, Rows

if TYPE_CHECKING:
    from gumption.brains.host import Host

MAX_QUEUED = 256


def matches(trigger: str, signal: str, prefix: bool) -> bool:
    if trigger in ("*", signal):
        return True
    return prefix and f"{signal}.".startswith(f"{trigger.removesuffix('*').removesuffix('.')}.")


class Mailbox:
    """One kind's signals. While an agent thinks, what was in its `inbox` is in `heard`."""

    def __init__(self, linker: Linker) -> None:
        self._table, self._state = linker.table, linker.view.state
        self._inbox = linker.layout.add(Column("@inbox"))
        linker.layout.rules[self._inbox] = self._state.symbols.can_unpack
        self.heard = linker.layout.add(Column("@heard", scratch=True))
        self.hearing: Rows = NO_ROWS
        self.keeps_repeats = False
        self.timers: list[Callable[[Rows], None]] = []  # They post the delayed signals that are due.
        self._triggers: set[tuple[str, bool]] = set()
        self._overflowed: set[str] = set()
        self._empty_at = -1  # The population at which every inbox was known to be empty.
        linker.kernels.append(group_rows)

    def listen(self, trigger: str, prefix: bool = False) -> None:
        self._triggers.add((trigger, prefix))

    def post(self, rows: Rows, signal: str) -> None:
        if len(rows) and any(matches(trigger, signal, prefix) for trigger, prefix in self._triggers):
            self.append(self._inbox, rows, (signal,), self.keeps_repeats)
            self._table.wake(rows)
            self._empty_at = -1

    def append(self, column: int, rows: Rows, signals: tuple[str, ...], repeats: bool) -> None:
        """Add to the queue of names in a column."""
        symbols = self._state.symbols
        for (key,), alike in groups(self._table.data, column, 1, rows):
            queue = (*symbols.unpack(key), *signals)
            if repeats and len(queue) > MAX_QUEUED and queue[-1] not in self._overflowed:
                self._overflowed.add(queue[-1])
                log.error(
                    '%s: "%s" is dropped whenever %d signals are waiting.',
                    self._table.name,
                    queue[-1],
                    MAX_QUEUED,
                )
            self._table.fill(
                column, symbols.pack(queue[:MAX_QUEUED] if repeats else tuple(dict.fromkeys(queue))), alike
            )

    def open(self, rows: Rows) -> None:
        table = self._table
        if self._empty_at == self._state.population:
            return
        self.hearing = table.split(self._inbox, 0.0, rows)[1]
        table.data[self.heard, self.hearing] = table.data[self._inbox, self.hearing]
        table.fill(self._inbox, 0.0, self.hearing)
        if not len(table.split(self._inbox, 0.0, table.live)[1]):
            self._empty_at = self._state.population

    def close(self) -> None:
        if len(self.hearing):
            self._table.fill(self.heard, 0.0, self.hearing)
            self.hearing = NO_ROWS


def deliver(host: Host, ids: Floats, signal: str) -> None:
    """An entity that is named twice gets the signal once."""
    for table, rows, positions in host.state.directory.parts(ids):
        if (mailbox := host.mailboxes.get(table.name)) is not None:
            mailbox.post(np.unique(rows[table.ids(rows) == ids[positions]]), signal)


@function("signalled", "name", "Whether this signal arrived for the agent's present think.")
def _signalled(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    linker, name = compiler.linker, compiler.word(node, "a signal")
    mailbox, symbols = linker.mailbox, linker.view.state.symbols
    mailbox.listen(name)

    def run(rows: Rows, _: Floats) -> Floats:
        data, out = linker.table.data, np.zeros((1, len(rows)))
        for (key,), _rows in groups(data, mailbox.heard, 1, rows) if len(mailbox.hearing) else ():
            if any(matches(name, signal, False) for signal in symbols.unpack(key)):
                out[0] += data[mailbox.heard].take(rows) == key
        return out

    return scalar(BOOL, t.call(t.Callee(run, 1), compiler.reached, ())[0])
