"""One kind's entities: a float64 array of columns by rows.

An entity keeps its row for life, and a new one takes the lowest free row. An id is a generation and a
slot. A slot belongs to one row of one table for good, and new rows take new slots, so ascending rows are
ascending slots. That order is *entity order*, the default order throughout the engine.

`data` is replaced when the table grows, and any game function may spawn, so do not hold it across a call
to the game or to another node.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from gumption.core.layout import FIRST_RESET, ID, Layout
from gumption.core.rows import fill_rows, merge_rows, partition_rows, split
from gumption.core.table_copy import DeltaRuns, SparseCopy, ids_and_runs
from gumption.core.table_copy import TableCopy as TableCopy
from gumption.native import memory
from gumption.native.arrays import NO_ROWS, Floats, IntMatrix, Matrix, Objects, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt

SLOTS = 1 << 24
_MANY_FREE = 64
_LAST_ID = float(2**53 - SLOTS)


class Table(Struct):
    data: Matrix
    size: WritableInt
    layout_version: int  # Rises whenever the columns may have moved.
    wake_column: int  # Or -1.
    living: WritableInt
    free: WritableInt  # A row that has used up its generations is neither living nor free.
    first_free: WritableInt  # No row before it is free.
    revision: WritableInt  # Rises whenever the set of living rows may have changed.
    defaults: Vector
    grow: Annotated[Callable[[int], None], "void(i8)"]
    has_objects: bool
    reset_objects: Annotated[Callable[[Rows, bool], None], "void(u4[::1], b1)"]
    entity_maps: (
        IntMatrix  # For each map with entities as keys: its column, its stride and its counter or -1.
    )

    def __init__(self, name: str, layout: Layout) -> None:
        self.name = name
        self.layout = layout
        self.tags: frozenset[str] = frozenset()
        self.size, self.layout_version, self.wake_column = 0, 1, -1
        self.objects: dict[str, Objects] = {}
        self.on_write: Callable[[Table, str, Rows | int], None] | None = None
        self._live, self._listed_at = NO_ROWS, 0
        self._free: dict[int, DeltaRuns] = {}
        self._free_at = -1
        self.grow, self.reset_objects = self._grow, self._reset_objects
        self._allocate(0)

    @property
    def live(self) -> Rows:
        if self._listed_at != (revision := self.revision):
            rows = np.empty(self.living, np.uint32)
            _list_living(self, rows)
            self._live, self._listed_at = rows, revision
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

    def copy(self, spare: TableCopy | None = None) -> TableCopy:
        """`spare` is a copy that is no longer wanted, whose buffer is used if it fits."""
        if self.size > 4 * self.living + _MANY_FREE:
            return self._sparse_copy()
        objects = {name: values[: self.size].copy() for name, values in self.objects.items()}
        cells = self.data[:, : self.size]
        if spare is None or spare.cells.shape != cells.shape:
            return TableCopy(self.layout, cells.copy(), objects)
        spare.cells[:] = cells
        return TableCopy(self.layout, spare.cells, objects)

    def _sparse_copy(self) -> SparseCopy:
        if self._free_at != self.revision:
            self._free, self._free_at = ids_and_runs(self.data[:, : self.size]), self.revision
        live = self.live
        objects = {name: values[live] for name, values in self.objects.items()}
        rows = TableCopy(self.layout, self.data.take(live, axis=1), objects)
        return SparseCopy(rows, live, self.size, self._free)

    def load(self, saved: TableCopy) -> None:
        """Take the rows of a copy that has this table's layout."""
        size, objects = saved.size, saved.objects
        if size > self.data.shape[1]:
            self._allocate(size)
        if isinstance(saved, SparseCopy):
            for column, steps in saved.free.items():
                self.data[column, :size] = steps.cells()
            self.data[:, saved.live] = saved.cells
        else:
            self.data[:, :size] = saved.data
        self.data[ID, size : self.size] = 0
        for name, values in self.objects.items():
            values[:size] = objects[name]
            values[size : self.size] = None
        self.size = size
        _count_rows(self)

    def replace(self, saved: TableCopy) -> None:
        """Take the rows and the layout of a copy."""
        self.layout, self.layout_version = saved.layout, self.layout_version + 1
        self.wake_column = -1 if saved.layout.wake is None else saved.layout.wake
        self._allocate(self.data.shape[1])
        self.load(saved)

    def _reset_objects(self, rows: Rows, alive: bool) -> None:
        for name, default in self.layout.objects.items():
            self.objects[name][rows] = default_objects(default, len(rows)) if alive else None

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
        counters = self.layout.counters
        maps = [(at, type_.stride, counters.get(name, -1)) for name, type_, at in self.layout.entity_maps]
        self.entity_maps = np.array(maps, np.int64).reshape(-1, 3)
        self.defaults, self.has_objects = self.layout.defaults[:, 0].copy(), bool(objects)
        self.data, self.cells, self.objects = data, cells, objects


@kernel("u4[::1](Table, i8, i8)")
def add_rows(table: Table, count: int, next_slot: int) -> Rows:
    """Give `count` rows new ids and default values."""
    rows: Rows = memory.empty(count, np.uint32)
    ids, start, row, reused = table.data[ID], table.size, table.first_free, 0
    while reused < min(count, table.free) and row < start:
        if -_LAST_ID < ids[row] < 0:
            rows[reused], reused = row, reused + 1
        row += 1
    end = start + count - reused
    if end > table.data.shape[1]:
        table.grow(max(end, table.data.shape[1] * 3 // 2))
    data = table.data
    for column in range(len(data)):
        cells, default = data[column], table.defaults[column]
        for i in range(reused if column >= FIRST_RESET else 0):
            cells[rows[i]] = default
        for new in range(start, end):
            cells[np.uint64(new)] = default
    for i in range(reused):
        data[ID, rows[i]] = SLOTS - data[ID, rows[i]]
    for i in range(end - start):
        rows[reused + i], data[ID, start + i] = start + i, next_slot + i
    table.size, table.living, table.free = end, table.living + count, table.free - reused
    table.first_free, table.revision = row if table.free else end, table.revision + 1
    if table.has_objects:
        table.reset_objects(rows, True)
    return rows


@kernel("void(Table, u4[::1])")
def remove_rows(table: Table, rows: Rows) -> None:
    ids = table.data[ID]
    for row in rows:
        if ids[row] > 0:
            table.living, table.free = table.living - 1, table.free + (ids[row] < _LAST_ID)
            table.first_free, ids[row] = min(table.first_free, np.int64(row)), -ids[row]  # type: ignore[assignment]
    table.revision += 1
    if table.has_objects:
        table.reset_objects(rows, False)


@kernel("void(Table)")
def _count_rows(table: Table) -> None:
    ids, living, free = table.data[ID], 0, 0
    for row in range(table.size):
        living += ids[row] > 0
        free += (ids[row] < 0) & (ids[row] > -_LAST_ID)
    table.living, table.free, table.first_free, table.revision = living, free, 0, table.revision + 1


@kernel("void(Table, u4[::1])")
def _list_living(table: Table, rows: Rows) -> None:
    ids, count = table.data[ID], 0
    for row in range(table.size):
        if ids[np.uint64(row)] > 0 and count < len(rows):
            rows[np.uint64(count)], count = row, count + 1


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
