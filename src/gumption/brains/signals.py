"""Signals: names, perhaps with values, which wait in an agent's inbox until it next thinks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Final

import numpy as np

from gumption.brains import signal_values as v
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.signal_queues import (
    LAST,
    LENGTH,
    MAX_QUEUED,
    NAME_MASK,
    SHORTER,
    TICKET_SHIFT,
    SignalQueues,
    extended,
    signals_in,
)
from gumption.brains.signal_values import SignalValues
from gumption.core.errors import log
from gumption.core.layout import ID, Column, Layout
from gumption.core.symbols import Symbols
from gumption.core.table import SLOTS, Table
from gumption.native import memory
from gumption.native.arrays import Floats, IntMatrix, IntVector, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableBool

_ANYONE: Final = 0  # The listener that has the triggers of all the others.
_ON_ARRIVAL: Final = 1  # Its signals count as handled when they arrive, and not only when a chart takes them.


def _matches(trigger: str, signal: str, prefix: bool) -> bool:
    if trigger in ("*", signal):
        return True
    return prefix and f"{signal}.".startswith(f"{trigger.removesuffix('*').removesuffix('.')}.")


class Mailbox(Struct):
    """One kind's signals. While an agent thinks, what was in its `inbox` is in `heard`."""

    table: Table
    queues: SignalQueues
    inbox: int
    heard: int
    hearing: WritableBool  # Whether anybody has anything in `heard`.
    keeps_repeats: bool
    matches: IntMatrix  # By signal and listener. `learn_names` adds the signals that it lacks.
    learn_names: Annotated[Callable[[], None], "void()"]
    overflow: Annotated[Callable[[int], None], "void(i8)"]
    values: SignalValues | None  # Only if one of the kind's expressions reads any.
    symbols: Vector  # Of each name, if so.
    queue_columns: IntVector  # Every queue of the kind.
    ticket_columns: IntVector  # Those of delayed signals.

    def __init__(self, table: Table, layout: Layout, queues: SignalQueues, texts: Symbols) -> None:
        self.values, self.symbols, self._texts = None, np.zeros(0), texts
        self.table, self.queues, self.keeps_repeats = table, queues, False
        self.inbox = queues.add_column(layout, "@inbox")
        self.heard = layout.add(Column("@heard", scratch=True))
        self.queue_columns, self.ticket_columns = (
            np.array([self.inbox, self.heard], np.int64),
            np.zeros(0, np.int64),
        )
        self.matches = np.zeros((0, 2), np.int64)
        self.learn_names, self.overflow = self._learn_names, self._overflow
        self.timers: list[Callable[[Rows], None]] = []  # Kernels that post the delayed signals that are due.
        self._listeners: list[set[tuple[str, bool]]] = [set(), set()]
        self._overflowed: set[int] = set()

    def listen(self, triggers: Iterable[str], prefix: bool = False, on_arrival: bool = False) -> int:
        """The number of a listener for any of the triggers."""
        wanted = {(trigger, prefix) for trigger in triggers}
        if wanted not in self._listeners[_ON_ARRIVAL + 1 :]:
            self._listeners[_ANYONE] |= wanted
            self._listeners.append(wanted)
            self.matches = np.zeros((0, len(self._listeners)), np.int64)
        if on_arrival:
            self._listeners[_ON_ARRIVAL] |= wanted
        return self._listeners.index(wanted, _ON_ARRIVAL + 1)

    def add_queues(self, *columns: int) -> None:
        self.queue_columns = np.array([*self.queue_columns, *(c for c in columns if c >= 0)], np.int64)

    def wants(self, signal: str, listener: int = _ANYONE) -> bool:
        return any(_matches(trigger, signal, prefix) for trigger, prefix in self._listeners[listener])

    def lower_open(self, steps: Steps, rows: RowSet) -> None:
        self._learn_names()
        steps.do(partial(_open, self), rows)

    def lower_close(self, steps: Steps, rows: RowSet) -> None:
        steps.do(partial(_close, self), rows)

    def abandon(self) -> None:
        """After an interrupted think."""
        _close(self, self.table.live)

    def _learn_names(self) -> None:
        listeners, new = range(len(self._listeners)), self.queues.names[len(self.matches) :]
        found = np.array([[self.wants(name, listener) for listener in listeners] for name in new], np.int64)
        if self.values is not None:
            self.symbols = np.concatenate(
                [self.symbols[: len(self.matches)], list(map(self._texts.add, new))]
            )
        self.matches = np.concatenate([self.matches, found.reshape(-1, len(listeners))])

    def _overflow(self, signal: int) -> None:
        if signal not in self._overflowed:
            self._overflowed.add(signal)
            name = self.queues.names[signal]
            log.error(
                '%s: "%s" is dropped whenever %d signals are waiting.', self.table.name, name, MAX_QUEUED
            )


@kernel(inline=True)
def triggers(mailbox: Mailbox, signal: int, listener: int) -> bool:
    name = signal & NAME_MASK
    if name >= len(mailbox.matches):
        mailbox.learn_names()
    return mailbox.matches[name, listener] != 0  # type: ignore[no-any-return]


@kernel("void(Mailbox, i8, i8, i8, b1)")
def append(mailbox: Mailbox, column: int, row: int, signal: int, repeats: bool) -> None:
    """Add a signal to the queue in one agent's cell."""
    entries, data = mailbox.queues.entries, mailbox.table.data
    queue = earlier = int(data[column, row])
    while not repeats and earlier:
        if (entries[earlier, LAST] ^ signal) & NAME_MASK == 0:
            return
        earlier = entries[earlier, SHORTER]
    if repeats and entries[queue, LENGTH] >= MAX_QUEUED:
        mailbox.overflow(signal & NAME_MASK)
    else:
        data[column, row] = extended(mailbox.queues, queue, signal)


@kernel("i8(Mailbox, SignalValues, i8, f8)")
def tidy_values(mailbox: Mailbox, store: SignalValues, row: int, name: float) -> int:
    """Free an agent's values that nothing waits with, and those of the handled `name`. Gives its first free ticket."""
    data, entries, count = mailbox.table.data, mailbox.queues.entries, len(mailbox.ticket_columns)
    for column in mailbox.queue_columns:
        count += entries[int(data[column, row]), LENGTH]
    tickets, count, highest = memory.empty(count, np.int64), 0, 0
    for column in mailbox.ticket_columns:
        tickets[count], count = int(data[column, row]), count + 1
    for column in mailbox.queue_columns:
        queue = int(data[column, row])
        while queue:
            tickets[count], queue, count = (
                entries[queue, LAST] >> TICKET_SHIFT,
                entries[queue, SHORTER],
                count + 1,
            )
    for ticket in tickets:
        highest = max(highest, ticket)
    in_use, free = memory.zeros(highest + 1, np.bool_), 1
    for ticket in tickets:
        in_use[ticket] = True
    v.free_entries(store, int(data[ID, row]) & (SLOTS - 1), data[ID, row], in_use, name)
    while free <= highest and in_use[free]:
        free += 1
    return free


@kernel("i8(Mailbox, i8, f8, f8[:, ::1])")
def keep_values(mailbox: Mailbox, row: int, sender: float, values: Floats) -> int:
    """Gives their ticket, which must be put in one of the agent's queues before it keeps any more."""
    if mailbox.values is None or (sender == 0 and len(values) == 0):
        return 0
    entity, ticket = mailbox.table.data[ID, row], tidy_values(mailbox, mailbox.values, row, 0.0)
    if sender:
        v.put_one(mailbox.values, entity, float(ticket), v.SENDER, v.ENTITY_TAG, sender)
    for place in range(len(values)):
        v.put(mailbox.values, entity, float(ticket), values[place])
    return ticket


@kernel("void(Mailbox, SignalValues, i8, i8, i8)")
def note_handled(mailbox: Mailbox, store: SignalValues, row: int, signal: int, listener: int) -> None:
    """Make a signal that is still in a queue the latest. `listener` is that of a transition that it fires, or -1."""
    if signal & NAME_MASK >= len(mailbox.matches):
        mailbox.learn_names()
    entity, name = mailbox.table.data[ID, row], mailbox.symbols[signal & NAME_MASK]
    tidy_values(mailbox, store, row, name)
    place = v.first_of(store, entity) if signal >> TICKET_SHIFT else 0
    while place:
        entry = store.entries[place]
        if entry[v.HOLDER] == signal >> TICKET_SHIFT:
            v.put(store, entity, -name, entry[v.KEY :])
        place = int(entry[v.NEXT])
    v.put_one(store, entity, v.LATEST, 0.0, v.TEXT_TAG, name)
    if listener >= 0:
        v.put_one(store, entity, v.FIRING, float(listener), v.TEXT_TAG, name)


@kernel("void(SignalValues, f8, i8)")
def recall_trigger(store: SignalValues, entity: float, listener: int) -> None:
    """Make the signal that fired a transition the latest again."""
    name = store.entries[v.find(store, entity, v.FIRING, float(listener)), v.X]
    v.put_one(store, entity, v.LATEST, 0.0, v.TEXT_TAG, name)


@kernel("void(Mailbox, i8, i8, f8, f8[:, ::1])")
def post(mailbox: Mailbox, row: int, signal: int, sender: float, values: Floats) -> None:
    """A signal that has its ticket already is given no sender and no values."""
    if triggers(mailbox, signal, _ANYONE):
        signal |= keep_values(mailbox, row, sender, values) << TICKET_SHIFT
        append(mailbox, mailbox.inbox, row, signal, mailbox.keeps_repeats)
        if mailbox.table.wake_column >= 0:
            mailbox.table.data[mailbox.table.wake_column, row] = 0.0


@kernel("void(Mailbox, u4[::1])")
def _open(mailbox: Mailbox, rows: Rows) -> None:
    inbox, heard = mailbox.table.data[mailbox.inbox], mailbox.table.data[mailbox.heard]
    for row in rows:
        if inbox[row] != 0:
            heard[row], inbox[row] = inbox[row], 0.0
            mailbox.hearing = True
            if mailbox.values is not None:
                for signal in signals_in(mailbox.queues, int(heard[row])):
                    if triggers(mailbox, signal, _ON_ARRIVAL):
                        note_handled(mailbox, mailbox.values, int(row), signal, -1)


@kernel("void(Mailbox, u4[::1])")
def _close(mailbox: Mailbox, rows: Rows) -> None:
    if mailbox.hearing:
        heard, mailbox.hearing = mailbox.table.data[mailbox.heard], False
        for row in rows:
            heard[row] = 0.0


class Listener(Struct):
    """It looks at the queue in `column`, or where that is empty at the one in `fallback`."""

    mailbox: Mailbox
    number: int
    column: int
    fallback: int
    oldest_only: bool


@kernel("f8[:, ::1](Listener, u4[::1], f8[:, ::1])")
def is_triggered(listener: Listener, rows: Rows, _: Floats) -> Floats:
    mailbox, found = listener.mailbox, memory.zeros((1, len(rows)), np.float64)
    entries, data = mailbox.queues.entries, mailbox.table.data
    first, second = data[listener.column], data[listener.fallback]
    for i in range(len(rows)):
        queue = int(first[rows[i]] if first[rows[i]] else second[rows[i]])
        while queue:
            signal, queue = entries[queue, LAST], entries[queue, SHORTER]
            if not (queue and listener.oldest_only) and triggers(mailbox, signal, listener.number):
                found[0, i] = 1.0
    return found  # type: ignore[no-any-return]
