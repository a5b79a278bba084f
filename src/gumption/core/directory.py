"""Finds an entity's table and row from its id. All of it is derived from the tables' id columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.core.layout import ID
from gumption.core.table import SLOTS, Table
from gumption.core.types import INT
from gumption.native.arrays import Bools, Floats, IntMatrix, Ints, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct


class TableRows(NamedTuple):
    """The entities at `positions` of some list of ids are in `rows` of `table`."""

    table: Table
    rows: Rows
    positions: Ints | slice


def slots_of(ids: Floats) -> Ints:
    return np.maximum(ids, 0).astype(np.int64) & (SLOTS - 1)


class Directory(Struct):
    tables: Sequence[Table]
    places: Annotated[NDArray[np.int32], "i4[:, ::1]"]  # By slot: the table's number, and the row.
    stale: bool  # Whether there may be rows that `places` lacks.
    refresh: Annotated[Callable[[], None], "void()"]

    def __init__(self) -> None:
        self.tables, self.refresh = [], self._index_new_rows
        self.forget()

    @property
    def next_slot(self) -> int:
        """Slot 0 is never used, so that no id is 0."""
        return 1 + sum(table.size for table in self.tables)

    def add(self, table: Table) -> None:
        self.tables, self.stale = [*self.tables, table], True
        self._known.append(0)

    def forget(self) -> None:
        """After a restore, slots may belong to other rows."""
        self.places = np.full((2, 1), -1, np.int32)
        self._known, self.stale = [0] * len(self.tables), True

    def place(self, entity: float) -> tuple[Table, int] | None:
        """Where an entity is or was."""
        if not 0 < entity < math.inf:
            return None
        slot = int(entity) & (SLOTS - 1)
        if self.stale:
            self._index_new_rows()
        if slot >= self.places.shape[1] or self.places[0, slot] < 0:
            return None
        return self.tables[self.places.item(0, slot)], self.places.item(1, slot)

    def parts(self, ids: Floats) -> Iterator[TableRows]:
        """Where the entities are or were, by table. Ids that never had a place are left out."""
        if self.stale:
            self._index_new_rows()
        slots = slots_of(ids)
        slots[slots >= self.places.shape[1]] = 0
        numbers, rows = self.places[0].take(slots), self.places[1].take(slots).view(np.uint32)
        for number in np.flatnonzero(np.bincount(numbers + 1)[1:]).tolist():
            positions = np.flatnonzero(numbers == number)
            yield TableRows(self.tables[number], rows[positions], positions)

    def alive(self, ids: Floats) -> Bools:
        found = np.zeros(len(ids), bool)
        for table, rows, positions in self.parts(ids):
            found[positions] = table.ids(rows) == ids[positions]
        return found

    def _index_new_rows(self) -> None:
        if (needed := self.next_slot) > self.places.shape[1]:
            spare = max(needed - self.places.shape[1], self.places.shape[1] // 2)
            self.places = np.pad(self.places, ((0, 0), (0, spare)), constant_values=-1)
        for number, table in enumerate(self.tables):
            if (known := self._known[number]) < table.size:
                slots = slots_of(np.abs(table.data[ID, known : table.size]))
                self.places[0, slots] = number
                self.places[1, slots] = np.arange(known, table.size)
                self._known[number] = table.size
        self.stale = False


@kernel(inline=True)
def locate(directory: Directory, entity: float) -> tuple[int, int]:
    """The number of a living entity's table, and its row; or else -1 and 0.

    It may call Python, so before `share` call it once on the main thread.
    """
    if directory.stale:
        directory.refresh()
    places, slot = directory.places, int(entity) & (SLOTS - 1) if 0 < entity < math.inf else 0
    if slot >= places.shape[1] or places[0, slot] < 0:
        return -1, 0
    number, row = np.int64(places[0, slot]), np.int64(places[1, slot])
    return (number, row) if directory.tables[number].data[ID, row] == entity else (-1, 0)  # type: ignore[return-value, call-overload]


@kernel(inline=True)
def next_slot_of(directory: Directory) -> int:
    slot = 1
    for number in range(len(directory.tables)):
        slot += directory.tables[number].size
    return slot


class FieldColumns(Struct):
    """Where each kind keeps a field. A row of `found` is a `layout_version` and what `columns_in` gives."""

    found: IntMatrix
    look_up: Annotated[Callable[[int], None], "void(i8)"]

    def __init__(self, tables: Callable[[], Sequence[Table]], name: str) -> None:
        self._tables, self._name, self.look_up = tables, name, self._look_up
        self.found = np.zeros((0, 4), np.int64)

    def _look_up(self, number: int) -> None:
        tables = self._tables()
        if number >= len(self.found):
            self.found = np.zeros((len(tables), 4), np.int64)
        table = tables[number]
        cells, counter = table.layout.fields.get(self._name), table.layout.counters.get(self._name, -1)
        is_int = cells is not None and cells.type == INT
        self.found[number] = table.layout_version, -1 if cells is None else cells.column, counter, is_int


@kernel(inline=True)
def columns_in(field: FieldColumns, number: int, table: Table) -> tuple[int, int, bool]:
    """The field's first column and that of its count of writes, or -1 for either; and whether it is an `int`."""
    if number >= len(field.found) or field.found[number, 0] != table.layout_version:
        field.look_up(number)
    return field.found[number, 1], field.found[number, 2], field.found[number, 3] != 0
