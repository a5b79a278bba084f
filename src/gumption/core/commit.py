"""Writes and changes deferred until every brain has run, so that the order of agents does not matter."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gumption.core.directory import slots_of
from gumption.core.state import State
from gumption.core.types import INT, LARGEST_INT
from gumption.native.arrays import Bools, Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct


class _Write(NamedTuple):
    writers: Floats
    entities: Floats
    values: Floats
    add: Bools


class Commit(Struct):
    """Writes to one cell apply in the order of their writers, so the last entity's `set` wins."""

    pending: bool

    def __init__(self, state: State) -> None:
        self._state = state
        self._writes: dict[tuple[bool, str, int], list[_Write]] = {}
        self._changes: list[Callable[[], None]] = []

    def write(
        self, field: str, offset: int, writers: Floats, entities: Floats | None, cells: Floats, add: bool
    ) -> None:
        """Queue cells for a field of `entities`, or for a global if that is None."""
        self.pending = True
        adds = np.full(len(writers), add)
        for part, values in enumerate(cells, offset):
            write = _Write(writers, writers if entities is None else entities, values, adds)
            self._writes.setdefault((entities is None, field, part), []).append(write)

    def later(self, change: Callable[[], None]) -> None:
        self._changes.append(change)
        self.pending = True

    def apply(self) -> None:
        # A change may halt nodes, whose hooks may queue more.
        while self._writes or self._changes:
            writes, self._writes = self._writes, {}
            for (is_global, field, part), queued in writes.items():
                self._apply(is_global, field, part, queued)
            changes, self._changes = self._changes, []
            for change in changes:
                change()
        self.pending = False

    def _apply(self, is_global: bool, field: str, part: int, queued: list[_Write]) -> None:
        _, entities, values, add = queued[0]
        if len(queued) > 1:
            writers, *columns = (np.concatenate(column) for column in zip(*queued, strict=True))
            order = np.argsort(slots_of(writers), kind="stable")
            entities, values, add = (column[order] for column in columns)
        state = self._state
        everyone = (state.globals, np.zeros(len(values), np.uint32), np.s_[:])
        for table, rows, positions in [everyone] if is_global else state.directory.parts(entities):
            if not is_global and not (alive := table.ids(rows) == entities[positions]).all():
                rows, positions = rows[alive], np.arange(len(entities))[positions][alive]
            table.wake(rows)
            table.note_write(field, rows)
            cells = table.layout.fields[field]
            limit = float(LARGEST_INT) if cells.type == INT else np.inf
            apply_writes(table.data[cells.column + part], rows, values[positions], add[positions], limit)


@kernel("void(f8[::1], u4[::1], f8[::1], b1[::1], f8)")
def apply_writes(cells: Floats, rows: Rows, values: Floats, add: Bools, limit: float) -> None:
    for i in range(len(rows)):
        value = cells[rows[i]] + values[i] if add[i] else values[i]
        cells[rows[i]] = limit if value > limit else -limit if value < -limit else value
