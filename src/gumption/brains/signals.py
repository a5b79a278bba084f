"""Signals: names without a payload, which wait in an agent's inbox until it next thinks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from gumption.core.errors import log
from gumption.core.grouping import groups
from gumption.core.layout import Column
from gumption.core.state import State
from gumption.expressions.scope import Linker
from gumption.native.arrays import NO_ROWS, Floats, Rows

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


class Recipients(Protocol):
    state: State
    mailboxes: dict[str, Mailbox]


def deliver(host: Recipients, ids: Floats, signal: str) -> None:
    """An entity that is named twice gets the signal once."""
    for table, rows, positions in host.state.directory.parts(ids):
        if (mailbox := host.mailboxes.get(table.name)) is not None:
            mailbox.post(np.unique(rows[table.ids(rows) == ids[positions]]), signal)
