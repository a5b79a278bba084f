"""Events as kernels record them: plain numbers, which are decoded only when somebody reads them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, NamedTuple, Protocol

import numpy as np

from gumption.core.codec import Values
from gumption.core.events import EventBatch, EventType
from gumption.core.layout import ID
from gumption.core.table import Table
from gumption.core.types import Type
from gumption.native.arrays import Floats, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt

_HEADER = 3  # The format's number, the count of entities and the count of cells for each.


class EventFormat(Protocol):
    """Says what a record means. Equal formats share a number, so one is hashable and refers to no node."""

    def batches(
        self, tick: int, table: Table, rows: Rows, ids: Floats, cells: Floats
    ) -> Iterator[EventBatch]: ...


class PlainEvent(NamedTuple):
    """One event for each entity. The cells are its target's, and then those of each item of `data`."""

    type: EventType
    name: str
    target: Type | None = None
    data: tuple[tuple[str, Type], ...] = ()

    def batches(
        self, tick: int, table: Table, rows: Rows, ids: Floats, cells: Floats
    ) -> Iterator[EventBatch]:
        start = self.target.width if self.target else 0
        targets, data = Values(self.target, cells[:start]) if self.target else None, {}
        for key, type_ in self.data:
            data[key], start = Values(type_, cells[start : start + type_.width]), start + type_.width
        yield EventBatch(self.type, tick, self.name, table, rows, ids, targets, data)


class LoggedEvents:
    __slots__ = ("formats", "tick", "words")

    def __init__(self, tick: int, words: Floats, formats: Sequence[tuple[Table, EventFormat]]) -> None:
        self.tick, self.words, self.formats = tick, words, formats

    def batches(self) -> Iterator[EventBatch]:
        words, start = self.words, 0
        while start < len(words):
            number, count, height = map(int, words[start : start + _HEADER].tolist())
            end = start + _HEADER + (2 + height) * count
            block, (table, format_) = words[start + _HEADER : end].reshape(-1, count), self.formats[number]
            yield from format_.batches(self.tick, table, block[0].astype(np.uint32), block[1], block[2:])
            start = end


class EventLog(Struct):
    """A record is its header, its rows, their ids and their cells."""

    words: Vector
    used: WritableInt
    grow: Annotated[Callable[[int], None], "void(i8)"]

    def __init__(self) -> None:
        self.words, self.grow = np.zeros(4096), self._grow
        self._formats: list[tuple[Table, EventFormat]] = []
        self._numbers: dict[object, int] = {}

    def number_of(self, table: Table, format_: EventFormat) -> int:
        """What `record_events` takes."""
        number = self._numbers.setdefault((table, type(format_), format_), len(self._formats))
        if number == len(self._formats):
            self._formats.append((table, format_))
        return number

    def take(self, tick: int) -> LoggedEvents:
        words, self.used = self.used, 0
        return self.copy(tick, words)

    def copy(self, tick: int, words: int) -> LoggedEvents:
        return LoggedEvents(tick, self.words[:words].copy(), self._formats)

    def _grow(self, needed: int) -> None:
        self.words = np.concatenate([self.words[: self.used], np.empty(2 * needed - self.used)])


@kernel("void(EventLog, i8, Table, u4[::1], f8[:, ::1])")
def record_events(log: EventLog, number: int, table: Table, rows: Rows, cells: Floats) -> None:
    """`cells` has a column for each of the rows, and may have more. The entities may just have been removed."""
    count, start = len(rows), log.used
    if count == 0:
        return
    end = start + _HEADER + (2 + len(cells)) * count
    if end > len(log.words):
        log.grow(end)
    words, ids = log.words[start:], table.data[ID]
    words[0], words[1], words[2] = number, count, len(cells)
    for i in range(count):
        words[_HEADER + i], words[_HEADER + count + i] = rows[i], abs(ids[rows[i]])
    for part in range(len(cells)):
        destination, source = words[_HEADER + (2 + part) * count :], cells[part]
        for i in range(count):
            destination[i] = source[i]
    log.used = end
