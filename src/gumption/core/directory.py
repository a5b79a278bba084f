"""Finds an entity's table and row from its id. All of it is derived from the tables' id columns."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gumption.core.layout import ID
from gumption.core.table import SLOTS, Table
from gumption.native.arrays import Bools, Floats, Ints, Rows


class TableRows(NamedTuple):
    """The entities at `positions` of some list of ids are in `rows` of `table`."""

    table: Table
    rows: Rows
    positions: Ints | slice


def slots_of(ids: Floats) -> Ints:
    return np.maximum(ids, 0).astype(np.int64) & (SLOTS - 1)


class Directory:
    def __init__(self) -> None:
        self.tables: list[Table] = []
        self._places = np.full((2, 1), -1, np.int32)  # By slot: the table's number, and the row.
        self._known: list[int] = []

    @property
    def next_slot(self) -> int:
        """Slot 0 is never used, so that no id is 0."""
        return 1 + sum(table.size for table in self.tables)

    def add(self, table: Table) -> None:
        self.tables.append(table)
        self._known.append(0)

    def forget(self) -> None:
        """After a restore, slots may belong to other rows."""
        self._places = np.full((2, 1), -1, np.int32)
        self._known = [0] * len(self.tables)

    def place(self, entity: float) -> tuple[Table, int] | None:
        """Where an entity is or was."""
        if not 0 < entity < math.inf:
            return None
        slot = int(entity) & (SLOTS - 1)
        if slot >= self._places.shape[1] or self._places[0, slot] < 0:
            self._index_new_rows()
            if slot >= self._places.shape[1] or self._places[0, slot] < 0:
                return None
        return self.tables[self._places.item(0, slot)], self._places.item(1, slot)

    def parts(self, ids: Floats) -> Iterator[TableRows]:
        """Where the entities are or were, by table. Ids that never had a place are left out."""
        self._index_new_rows()
        slots = slots_of(ids)
        slots[slots >= self._places.shape[1]] = 0
        numbers, rows = self._places[0].take(slots), self._places[1].take(slots).view(np.uint32)
        for number in np.flatnonzero(np.bincount(numbers + 1)[1:]).tolist():
            positions = np.flatnonzero(numbers == number)
            yield TableRows(self.tables[number], rows[positions], positions)

    def alive(self, ids: Floats) -> Bools:
        found = np.zeros(len(ids), bool)
        for table, rows, positions in self.parts(ids):
            found[positions] = table.ids(rows) == ids[positions]
        return found

    def _index_new_rows(self) -> None:
        if (needed := self.next_slot) > self._places.shape[1]:
            spare = max(needed - self._places.shape[1], self._places.shape[1] // 2)
            self._places = np.pad(self._places, ((0, 0), (0, spare)), constant_values=-1)
        for number, table in enumerate(self.tables):
            if (known := self._known[number]) < table.size:
                slots = slots_of(np.abs(table.data[ID, known : table.size]))
                self._places[0, slots] = number
                self._places[1, slots] = np.arange(known, table.size)
                self._known[number] = table.size
