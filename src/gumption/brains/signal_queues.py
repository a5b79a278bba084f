"""Queues of signals, each as one number that fits a cell. Equal queues have the same number."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, Final

import numpy as np

from gumption.core.layout import Layout
from gumption.native import memory
from gumption.native.arrays import IntMatrix, Ints
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt

MAX_QUEUED: Final = 256

# A signal is the number of its name and, above that, the ticket under which its agent keeps its values, or 0.
TICKET_SHIFT: Final = 32
NAME_MASK: Final = (1 << TICKET_SHIFT) - 1
MAX_TICKET: Final = 1 << 20

# A queue is a shorter queue and its last signal. The queues that extend one queue are a linked list.
SHORTER, LAST, LENGTH, _FIRST_LONGER, _SIBLING = range(5)


class SignalQueues(Struct):
    """Queue 0 is empty. The others are never forgotten, since any snapshot may refer to them."""

    entries: IntMatrix
    used: WritableInt
    grow: Annotated[Callable[[], None], "void()"]

    def __init__(self) -> None:
        self.entries, self.used, self.grow = np.zeros((64, 5), np.int64), 1, self._grow
        self.names: list[str] = []
        self._numbers: dict[str, int] = {}

    def number_of(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self.names)
            self.names.append(name)
        return self._numbers[name]

    def add_column(self, layout: Layout, name: str) -> int:
        return layout.add_packed(name, 1, self._to_names, self._from_names)

    def _to_names(self, cells: list[int]) -> tuple[str | tuple[str, int], ...]:
        signals = signals_in(self, cells[0]).tolist()
        pairs = [(self.names[signal & NAME_MASK], signal >> TICKET_SHIFT) for signal in signals]
        return tuple((name, ticket) if ticket else name for name, ticket in pairs)

    def _from_names(self, items: tuple[Any, ...]) -> list[int]:
        queue = 0
        for item in items[:MAX_QUEUED]:
            name, ticket = item if isinstance(item, tuple) else (item, 0)
            if not 0 <= ticket <= MAX_TICKET:
                raise ValueError(ticket)
            queue = extended(self, queue, self.number_of(str(name)) | ticket << TICKET_SHIFT)
        return [queue]

    def _grow(self) -> None:
        self.entries = np.concatenate([self.entries, np.zeros_like(self.entries)])


@kernel("i8(SignalQueues, i8, i8)")
def extended(queues: SignalQueues, queue: int, signal: int) -> int:
    longer = queues.entries[queue, _FIRST_LONGER]
    while longer and queues.entries[longer, LAST] != signal:
        longer = queues.entries[longer, _SIBLING]
    if longer == 0:
        if queues.used == len(queues.entries):
            queues.grow()
        longer, entries = queues.used, queues.entries
        entry = entries[longer]
        entry[SHORTER], entry[LAST], entry[LENGTH] = queue, signal, entries[queue, LENGTH] + 1
        entry[_SIBLING], entries[queue, _FIRST_LONGER] = entries[queue, _FIRST_LONGER], longer
        queues.used = longer + 1
    return longer  # type: ignore[no-any-return]


@kernel("i8[::1](SignalQueues, i8)")
def signals_in(queues: SignalQueues, queue: int) -> Ints:
    """Oldest first."""
    entries = queues.entries
    signals: Ints = memory.empty(entries[queue, LENGTH], np.int64)
    for place in range(len(signals) - 1, -1, -1):
        signals[place], queue = entries[queue, LAST], entries[queue, SHORTER]
    return signals
