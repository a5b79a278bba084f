"""The signals that nodes and the game send, on their way to the inboxes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np

from gumption.brains.signal_queues import SignalQueues
from gumption.brains.signal_values import NO_VALUES, OWNER, WIDTH, SignalValues, free_entries
from gumption.brains.signals import Mailbox, post, tidy_values
from gumption.core.commit import Commit
from gumption.core.directory import Directory, locate
from gumption.core.state import State
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Matrix
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableInt

# A row of `sent`. Its values are a range of `carried`. An echo has none, and is only another sender's copy of the
# row before it, so it is for a kind that can tell the two apart.
_RECIPIENT, _SIGNAL, _SENDER, _START, _END, _IS_ECHO = range(6)


class Outbox(Struct):
    """What nodes have sent reaches the inboxes at the commit."""

    directory: Directory
    commit: Commit
    queues: SignalQueues
    values: SignalValues
    mailboxes: Sequence[Mailbox]
    places: IntVector  # By a table's number, that of its mailbox or -1.
    keeps_echoes: bool
    sent: Matrix
    used: WritableInt
    carried: Matrix
    carrying: WritableInt
    grow: Annotated[Callable[[int, int], None], "void(i8, i8)"]

    def __init__(self, state: State, commit: Commit) -> None:
        self.directory, self.commit, self.mailboxes = state.directory, commit, []
        self.queues, self.values = SignalQueues(), SignalValues(state, partial(_tidy_all, self))
        self.sent, self.carried, self.grow = np.empty((16, _IS_ECHO + 1)), NO_VALUES, self._grow
        commit.deliver_signals, commit.signals_as_change = partial(_deliver_sent, self), self._as_change

    def connect(self, mailboxes: Sequence[Mailbox]) -> None:
        """Those of the kinds that listen for any signal."""
        places = {mailbox.table: place for place, mailbox in enumerate(mailboxes)}
        self.mailboxes, self.keeps_echoes = mailboxes, any(one.values is not None for one in mailboxes)
        self.places = np.array([places.get(table, -1) for table in self.directory.tables], np.int64)

    def deliver(self, ids: Floats, signal: str, values: Floats) -> None:
        """At once. An entity that is named twice gets the signal once."""
        if any(mailbox.wants(signal) for mailbox in self.mailboxes):
            sent = np.zeros((len(ids := np.unique(ids)), _IS_ECHO + 1))
            sent[:, _RECIPIENT], sent[:, _SIGNAL], sent[:, _END] = (
                ids,
                self.queues.number_of(signal),
                len(values),
            )
            _deliver(self, sent, np.array(values, order="C"))

    def _as_change(self) -> Callable[[], None]:
        change = partial(_deliver, self, self.sent[: self.used].copy(), self.carried[: self.carrying].copy())
        self.used, self.carrying, self.commit.has_signals = 0, 0, False
        return change

    def _grow(self, signals: int, values: int) -> None:
        if signals > len(self.sent):
            self.sent = np.pad(self.sent, ((0, 2 * signals - len(self.sent)), (0, 0)))
        if values > len(self.carried):
            self.carried = np.pad(self.carried, ((0, 2 * values - len(self.carried)), (0, 0)))


@kernel("void(Outbox, i8, f8[::1], f8[:, ::1], f8[::1], i8[::1])")
def send(outbox: Outbox, signal: int, senders: Floats, values: Floats, ids: Floats, sources: Ints) -> None:
    """The senders have equal shares of `values`, and `sources` gives the place of the one that sends to each id.

    An entity that a sender names twice gets the signal once.
    """
    if len(ids) == 0:
        return
    used, first, count = outbox.used, outbox.carrying, len(values) // len(senders)
    if used + len(ids) > len(outbox.sent) or first + len(values) > len(outbox.carried):
        outbox.grow(used + len(ids), first + len(values))
    for place in range(len(values)):
        for part in range(WIDTH):
            outbox.carried[first + place, part] = values[place, part]
    last, last_source = 0.0, -1
    for i in sorted_order(ids):
        source, is_echo = sources[i], count == 0 and ids[i] == last
        if (ids[i] != last or source != last_source) and (outbox.keeps_echoes or not is_echo):
            row, start = outbox.sent[used], first + source * count
            row[_RECIPIENT], row[_SIGNAL], row[_SENDER] = ids[i], signal, senders[source]
            row[_START], row[_END], row[_IS_ECHO] = start, start + count, is_echo
            used += 1
        last, last_source = ids[i], source
    outbox.used, outbox.carrying, outbox.commit.has_signals = used, first + len(values), used > 0


@kernel(inline=True)
def _mailbox_of(outbox: Outbox, number: int) -> int:
    return outbox.places[number] if 0 <= number < len(outbox.places) else -1


@kernel("void(Outbox, f8[:, ::1], f8[:, ::1])")
def _deliver(outbox: Outbox, sent: Floats, carried: Floats) -> None:
    for i in range(len(sent)):
        number, row = locate(outbox.directory, sent[i, _RECIPIENT])
        if _mailbox_of(outbox, number) >= 0:
            mailbox = outbox.mailboxes[outbox.places[number]]
            if mailbox.values is not None or not sent[i, _IS_ECHO]:
                values = carried[int(sent[i, _START]) : int(sent[i, _END])]
                post(mailbox, row, int(sent[i, _SIGNAL]), sent[i, _SENDER], values)


@kernel("void(Outbox)")
def _deliver_sent(outbox: Outbox) -> None:
    used, outbox.used, outbox.carrying, outbox.commit.has_signals = outbox.used, 0, 0, False
    _deliver(outbox, outbox.sent[:used], outbox.carried)


@kernel("void(Outbox)")
def _tidy_all(outbox: Outbox) -> None:
    store, no_tickets = outbox.values, memory.zeros(0, np.bool_)
    for slot in range(len(store.firsts)):
        if store.firsts[slot]:
            number, row = locate(outbox.directory, store.entries[store.firsts[slot], OWNER])
            place = _mailbox_of(outbox, number)
            if place >= 0 and outbox.mailboxes[place].values is not None:
                tidy_values(outbox.mailboxes[place], store, row, 0.0)
            else:
                free_entries(store, slot, 0.0, no_tickets, 0.0)
