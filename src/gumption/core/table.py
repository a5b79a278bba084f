"""One kind's entities: a float64 array of columns by rows.

An entity keeps its row for life, and a new one takes the lowest free row. An id is a generation and a
slot. A slot belongs to one row of one table for good, and new rows take new slots, so ascending rows are
ascending slots. That order is *entity order*, the default order throughout the engine.

`data` is replaced when the table grows, and any game function may spawn, so do not hold it across a call
to the game or to another node.
"""

from __future__ import annotations

import copy
import heapq
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gumption.core.layout import FIRST_RESET, ID, Layout
from gumption.core.rows import fill_rows, merge_rows, partition_rows, split
from gumption.native.arrays import Floats, Matrix, Objects, Rows
from gumption.native.structs import Struct

SLOTS = 1 << 24
_LAST_ID = float(2**53 - SLOTS)


class TableCopy(NamedTuple):
    layout: Layout
    data: Floats
    objects: dict[str, Objects]


class Table(Struct):
    data: Matrix
    size: int
    layout_version: int  # Rises whenever the columns may have moved.
    wake_column: int  # Or -1.

    def __init__(self, name: str, layout: Layout) -> None:
        self.name = name
        self.layout = layout
        self.tags: frozenset[str] = frozenset()
        self.size, self.layout_version, self.wake_column = 0, 1, -1
        self.objects: dict[str, Objects] = {}
        self.on_write: Callable[[Table, str, Rows | int], None] | None = None
        self._live: Rows | None = None
        self._free: list[int] | None = None
        self._allocate(0)

    @property
    def live(self) -> Rows:
        if self._live is None:
            self._live = np.flatnonzero(self.data[ID, : self.size] > 0).astype(np.uint32)
        return self._live

    def ids(self, rows: Rows) -> Floats:
        ids: Floats = self.data[ID].take(rows)
        return ids

    def split(self, column: int, value: float, rows: Rows) -> tuple[Rows, Rows]:
        """The rows whose cell holds `value`, and the others."""
        return split(self.data, column, value, rows)

    def partition(self, column: int, values: int, rows: Rows) -> dict[int, Rows]:
        """The rows by their cell, which is a whole number below `values`. Absent values are left out."""
        out, ends = np.empty(len(rows), np.uint32), np.zeros(values, np.int64)
        partition_rows(self.data, column, rows, out, ends)
        parts, start = {}, 0
        for value, end in enumerate(ends.tolist()):
            if end > start:
                parts[value], start = out[start:end], end
        return parts

    def fill(self, column: int, value: float, rows: Rows) -> None:
        fill_rows(self.data, column, value, rows)

    def wake(self, rows: Rows | int) -> None:
        """Whoever writes to agents from outside their own brains must call this."""
        if self.layout.wake is not None:
            self.data[self.layout.wake, rows] = 0.0

    def note_write(self, field: str, rows: Rows | int) -> None:
        """Whoever writes a field other than by a program must call this."""
        if (counter := self.layout.counters.get(field)) is not None:
            self.data[counter, rows] += 1
        if self.on_write is not None:
            self.on_write(self, field, rows)

    @property
    def free_rows(self) -> list[int]:
        """A heap. A row that has used up its generations is never free again."""
        if self._free is None:
            ids = self.data[ID, : self.size]
            self._free = np.flatnonzero((ids < 0) & (ids > -_LAST_ID)).tolist()
        return self._free

    def add_rows(self, count: int, next_slot: int) -> Rows:
        """Give `count` rows new ids and default values."""
        free = self.free_rows
        reused = [heapq.heappop(free) for _ in range(min(count, len(free)))]
        start, end = self.size, self.size + count - len(reused)
        if end > self.data.shape[1]:
            self._grow(max(end, self.data.shape[1] * 3 // 2))
        self.size = end
        self.data[:, start:end] = self.layout.defaults
        self.data[ID, start:end] = np.arange(next_slot, next_slot + end - start)
        rows = np.arange(start, end, dtype=np.uint32)
        if reused:
            self.data[FIRST_RESET:, reused] = self.layout.defaults[FIRST_RESET:]
            self.data[ID, reused] = SLOTS - self.data[ID, reused]
            rows = np.concatenate([np.array(reused, np.uint32), rows])
        for name, default in self.layout.objects.items():
            self.objects[name][rows] = default_objects(default, count)
        self._live = None
        return rows

    def remove_rows(self, rows: Rows) -> None:
        free = self.free_rows
        for row in rows[self.ids(rows) < _LAST_ID].tolist():
            heapq.heappush(free, row)
        self.data[ID, rows] *= -1
        for values in self.objects.values():
            values[rows] = None
        self._live = None

    def copy(self, spare: TableCopy | None = None) -> TableCopy:
        """`spare` is a copy that is no longer wanted, whose buffer is used if it fits."""
        objects = {name: values[: self.size].copy() for name, values in self.objects.items()}
        cells = self.data[:, : self.size]
        if spare is None or spare.data.shape != cells.shape:
            return TableCopy(self.layout, cells.copy(), objects)
        spare.data[:] = cells
        return TableCopy(self.layout, spare.data, objects)

    def load(self, saved: TableCopy) -> None:
        """Take the rows of a copy that has this table's layout."""
        size = saved.data.shape[1]
        if size > self.data.shape[1]:
            self._allocate(size)
        self.data[:, :size] = saved.data
        self.data[ID, size : self.size] = 0
        for name, values in self.objects.items():
            values[:size] = saved.objects[name]
            values[size : self.size] = None
        self.size, self._live, self._free = size, None, None

    def replace(self, saved: TableCopy) -> None:
        """Take the rows and the layout of a copy."""
        self.layout, self.layout_version = saved.layout, self.layout_version + 1
        self.wake_column = -1 if saved.layout.wake is None else saved.layout.wake
        self._allocate(self.data.shape[1])
        self.load(saved)

    def _grow(self, capacity: int) -> None:
        data, objects = self.data, self.objects
        self._allocate(capacity)
        self.data[:, : self.size] = data[:, : self.size]
        for name, values in objects.items():
            self.objects[name][: self.size] = values[: self.size]

    def _allocate(self, capacity: int) -> None:
        # An odd number of cache lines a column, so that the columns do not compete for the same cache sets.
        capacity = (capacity + 7) // 8 * 8 | 8
        data = np.zeros((len(self.layout.columns), capacity))
        # The quickest way for Python to read or write one cell.
        cells: Any = memoryview(data)  # type: ignore[arg-type, unused-ignore]
        objects = {name: np.empty(capacity, object) for name in self.layout.objects}
        self.data, self.cells, self.objects = data, cells, objects


def merge(first: Rows, second: Rows) -> Rows:
    """Two batches with no row in common, as one."""
    if not len(first):
        return second
    if not len(second):
        return first
    out = np.empty(len(first) + len(second), np.uint32)
    merge_rows(first, second, out)
    return out


def default_objects(default: Any, count: int) -> Objects:
    """Each entity gets a list or mapping of its own, so that changing one changes no other."""
    if isinstance(default, list | dict):
        return boxed([copy.deepcopy(default) for _ in range(count)])
    return np.repeat(boxed([default]), count)


def boxed(values: list[Any]) -> Objects:
    """An array of the values themselves, even if they are sequences."""
    return np.fromiter(values, object, len(values))
