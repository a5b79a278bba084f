"""Signals: names without a payload, which wait in an agent's inbox until it next thinks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Annotated, Final

import numpy as np

from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.signal_queues import LAST, LENGTH, MAX_QUEUED, SHORTER, SignalQueues, extended
from gumption.core.commit import Commit
from gumption.core.directory import Directory, locate
from gumption.core.errors import log
from gumption.core.layout import Column, Layout
from gumption.core.table import Table
from gumption.native import memory
from gumption.native.arrays import Floats, IntMatrix, IntVector, Matrix, Rows
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableBool, WritableInt

_ANYONE: Final = 0  # The listener that has the triggers of all the others.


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

    def __init__(self, table: Table, layout: Layout, queues: SignalQueues) -> None:
        self.table, self.queues, self.keeps_repeats = table, queues, False
        self.inbox = queues.add_column(layout, "@inbox")
        self.heard = layout.add(Column("@heard", scratch=True))
        self.matches = np.zeros((0, 1), np.int64)
        self.learn_names, self.overflow = self._learn_names, self._overflow
        self.timers: list[Callable[[Rows], None]] = []  # Kernels that post the delayed signals that are due.
        self._listeners: list[set[tuple[str, bool]]] = [set()]
        self._overflowed: set[int] = set()

    def listen(self, triggers: Iterable[str], prefix: bool = False) -> int:
        """The number of a listener for any of the triggers."""
        wanted = {(trigger, prefix) for trigger in triggers}
        if wanted not in self._listeners[1:]:
            self._listeners[_ANYONE] |= wanted
            self._listeners.append(wanted)
            self.matches = np.zeros((0, len(self._listeners)), np.int64)
        return self._listeners.index(wanted, 1)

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
    if signal >= len(mailbox.matches):
        mailbox.learn_names()
    return mailbox.matches[signal, listener] != 0  # type: ignore[no-any-return]


@kernel("void(Mailbox, i8, i8, i8, b1)")
def append(mailbox: Mailbox, column: int, row: int, signal: int, repeats: bool) -> None:
    """Add a signal to the queue in one agent's cell."""
    entries, data = mailbox.queues.entries, mailbox.table.data
    queue = earlier = int(data[column, row])
    while not repeats and earlier:
        if entries[earlier, LAST] == signal:
            return
        earlier = entries[earlier, SHORTER]
    if repeats and entries[queue, LENGTH] >= MAX_QUEUED:
        mailbox.overflow(signal)
    else:
        data[column, row] = extended(mailbox.queues, queue, signal)


@kernel("void(Mailbox, i8, i8)")
def post(mailbox: Mailbox, row: int, signal: int) -> None:
    if triggers(mailbox, signal, _ANYONE):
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


class Outbox(Struct):
    """The signals that nodes have sent, which reach the inboxes at the commit. A row is an id and a signal."""

    directory: Directory
    commit: Commit
    queues: SignalQueues
    mailboxes: Sequence[Mailbox]
    places: IntVector  # By a table's number, that of its mailbox or -1.
    sent: Matrix
    used: WritableInt
    grow: Annotated[Callable[[int], None], "void(i8)"]

    def __init__(self, directory: Directory, commit: Commit) -> None:
        self.directory, self.commit, self.queues, self.mailboxes = directory, commit, SignalQueues(), []
        self.sent, self.grow = np.empty((16, 2)), self._grow
        commit.deliver_signals, commit.signals_as_change = partial(_deliver_sent, self), self._as_change

    def connect(self, mailboxes: Sequence[Mailbox]) -> None:
        """Those of the kinds that listen for any signal."""
        places = {mailbox.table: place for place, mailbox in enumerate(mailboxes)}
        self.mailboxes = mailboxes
        self.places = np.array([places.get(table, -1) for table in self.directory.tables], np.int64)

    def deliver(self, ids: Floats, signal: str) -> None:
        """At once. An entity that is named twice gets the signal once."""
        if any(mailbox.wants(signal) for mailbox in self.mailboxes):
            sent = np.empty((len(ids := np.unique(ids)), 2))
            sent[:, 0], sent[:, 1] = ids, self.queues.number_of(signal)
            _deliver(self, sent)

    def _as_change(self) -> Callable[[], None]:
        sent, self.used, self.commit.has_signals = self.sent[: self.used].copy(), 0, False
        return partial(_deliver, self, sent)

    def _grow(self, needed: int) -> None:
        self.sent = np.concatenate([self.sent[: self.used], np.empty((2 * needed - self.used, 2))])


@kernel("void(Outbox, f8[::1], i8)")
def send(outbox: Outbox, ids: Floats, signal: int) -> None:
    """An entity that is named twice gets the signal once."""
    if outbox.used + len(ids) > len(outbox.sent):
        outbox.grow(outbox.used + len(ids))
    sent, used, last = outbox.sent, outbox.used, 0.0
    for i in sorted_order(ids):
        if ids[i] != last:
            sent[used, 0], sent[used, 1], last = ids[i], signal, ids[i]
            used += 1
    outbox.used, outbox.commit.has_signals = used, used > 0


@kernel("void(Outbox, f8[:, ::1])")
def _deliver(outbox: Outbox, sent: Floats) -> None:
    for i in range(len(sent)):
        number, row = locate(outbox.directory, sent[i, 0])
        if 0 <= number < len(outbox.places) and outbox.places[number] >= 0:
            post(outbox.mailboxes[outbox.places[number]], row, int(sent[i, 1]))


@kernel("void(Outbox)")
def _deliver_sent(outbox: Outbox) -> None:
    used, outbox.used, outbox.commit.has_signals = outbox.used, 0, False
    _deliver(outbox, outbox.sent[:used])
