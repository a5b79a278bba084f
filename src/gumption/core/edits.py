"""Changes to one item of a list or one entry of a map, as the commit makes them in a table.

`expressions/edits.py` makes the same changes with terms, for an agent's own fields.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Final

import numpy as np

from gumption.core.directory import Directory, FieldColumns, columns_in, locate
from gumption.core.layout import ID
from gumption.core.table import SLOTS, Table
from gumption.core.types import ENTITY, INT, LARGEST_INT, Type
from gumption.native import memory
from gumption.native.arrays import Floats, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableInt

SET: Final = 0
ADD: Final = 1
APPEND: Final = 2
REMOVE: Final = 3
OPERATIONS = ("set", "add", "append", "remove")

_DONE: Final = 0
_FULL: Final = 1
_ABSENT: Final = 2
_GONE: Final = 3
_TOO_LARGE: Final = 4
REASONS = ("", "full", "absent", "gone", "too_large")

# The cells of a queued edit. The key is a list's index, and the value takes the remaining cells.
WRITER: Final = 0
HOLDER: Final = 1
OPERATION: Final = 2
KEY: Final = 3
VALUE: Final = 4


class EditQueue(Struct):
    """The edits to one field or global. Each is a row of `edits`, and `refuse` takes its number and a reason."""

    field: FieldColumns
    is_global: bool
    is_map: bool
    has_entities: bool  # As a map's keys, or as a list's items.
    has_ints: bool
    limit: int
    stride: int
    missing: Vector
    edits: Matrix
    used: WritableInt
    grow: Annotated[Callable[[int], None], "void(i8)"]
    refuse: Annotated[Callable[[int, int], None], "void(i8, i8)"]

    def __init__(
        self, field: FieldColumns, is_global: bool, type_: Type, refuse: Callable[[Floats, str], None]
    ) -> None:
        self.field, self.is_global, self.is_map = field, is_global, type_.key is not None
        self.has_entities, self.has_ints = (type_.key or type_.item) == ENTITY, type_.element == INT
        self.limit, self.stride = type_.limit, type_.stride
        self.missing = np.full(type_.element.width, type_.missing)
        self.edits, self.grow = np.empty((16, VALUE + type_.element.width)), self._grow
        self.refuse = lambda number, reason: refuse(self.edits[number].copy(), REASONS[reason])

    def _grow(self, needed: int) -> None:
        self.edits = np.pad(self.edits[: self.used], ((0, 2 * needed - self.used), (0, 0)))


@kernel("void(EditQueue, f8[::1], f8[:, ::1], i8)")
def queue_edits(queue: EditQueue, writers: Floats, cells: Floats, first: int) -> None:
    """The rows of `cells` from `first` on are an edit's cells from `HOLDER` on. A holder of 0 is left out."""
    if queue.used + len(writers) > len(queue.edits):
        queue.grow(queue.used + len(writers))
    edits, used = queue.edits, queue.used
    for i in range(len(writers)):
        if cells[first, i] != 0:
            edits[used, WRITER] = writers[i]
            for part in range(HOLDER, edits.shape[1]):
                edits[used, part] = cells[first + part - HOLDER, i]
            used += 1
    queue.used = used


@kernel("void(Directory, Table, EditQueue)")
def apply_edits(directory: Directory, shared: Table, queue: EditQueue) -> None:
    """In the order of their writers, and each writer's in the order in which it made them."""
    edits, count, queue.used = queue.edits, queue.used, 0
    slots = memory.empty(count, np.float64)
    for i in range(count):
        slots[i] = int(edits[i, WRITER]) & (SLOTS - 1)
    for i in sorted_order(slots):
        number, row = (0, 0) if queue.is_global else locate(directory, edits[i, HOLDER])
        reason = _GONE
        if number >= 0:
            table = shared if queue.is_global else directory.tables[number]
            column, counter, _ = columns_in(queue.field, number, table)
            if column >= 0 and queue.is_map:
                reason = _edit_map(directory, queue, edits[i], table.data, column, row)
            elif column >= 0:
                reason = _edit_list(directory, queue, edits[i], table.data, column, row)
            if reason == _DONE:
                _note_write(table, counter, row)
        if reason != _DONE:
            queue.refuse(np.int64(i), reason)  # type: ignore[arg-type]


@kernel
def _edit_map(
    directory: Directory, queue: EditQueue, edit: Floats, data: Floats, column: int, row: int
) -> int:
    stride, key = queue.stride, edit[KEY]
    if queue.has_entities and locate(directory, key)[0] < 0:
        return _GONE
    at, end = column + 1, column + 1 + int(data[column, row]) * stride
    while at < end and data[at, row] < key:
        at += stride
    found = at < end and data[at, row] == key
    if edit[OPERATION] == REMOVE:
        if not found:
            return _ABSENT
        _close_gap(data, column, row, at, stride)
        return _DONE
    if not found and data[column, row] >= queue.limit:
        return _FULL
    if edit[OPERATION] == ADD and queue.has_ints:
        before = data[at + 1, row] if found else queue.missing[0]
        if abs(before + edit[VALUE]) > LARGEST_INT:
            return _TOO_LARGE
    if not found:
        for cell in range(end - 1, at - 1, -1):
            data[cell + stride, row] = data[cell, row]
        data[column, row] += 1
        data[at, row] = key
        for part in range(stride - 1):
            data[at + 1 + part, row] = queue.missing[part]
    _store(edit, data, at + 1, row)
    return _DONE


@kernel
def _edit_list(
    directory: Directory, queue: EditQueue, edit: Floats, data: Floats, column: int, row: int
) -> int:
    stride, operation = queue.stride, edit[OPERATION]
    if queue.has_entities:
        if locate(directory, edit[VALUE])[0] < 0:
            return _GONE
        _drop_gone(directory, data, column, row, stride)
    count = int(data[column, row])
    if operation == REMOVE:
        for at in range(column + 1, column + 1 + count * stride, stride):
            same = True
            for part in range(stride):
                same &= data[at + part, row] == edit[VALUE + part]
            if same:
                _close_gap(data, column, row, at, stride)
                return _DONE
        return _ABSENT
    if operation == APPEND:
        if count >= queue.limit:
            return _FULL
        data[column, row] += 1
        index = count
    else:
        index = int(edit[KEY]) + (count if edit[KEY] < 0 else 0)
        if not 0 <= index < count:
            return _ABSENT
    at = column + 1 + index * stride
    if operation == ADD and queue.has_ints and abs(data[at, row] + edit[VALUE]) > LARGEST_INT:
        return _TOO_LARGE
    _store(edit, data, at, row)
    return _DONE


@kernel
def _store(edit: Floats, data: Floats, at: int, row: int) -> None:
    for part in range(len(edit) - VALUE):
        # Adding to 0.0 turns -0.0 into 0.0, so that equal contents have equal cells.
        data[at + part, row] = edit[VALUE + part] + (data[at + part, row] if edit[OPERATION] == ADD else 0.0)


@kernel
def _close_gap(data: Floats, column: int, row: int, at: int, stride: int) -> None:
    end = column + 1 + int(data[column, row]) * stride
    for cell in range(at, end):
        data[cell, row] = data[cell + stride, row] if cell + stride < end else 0.0
    data[column, row] -= 1


@kernel
def _drop_gone(directory: Directory, data: Floats, column: int, row: int, stride: int) -> bool:
    count = int(data[column, row])
    for index in range(count - 1, -1, -1):
        if locate(directory, data[column + 1 + index * stride, row])[0] < 0:
            _close_gap(data, column, row, column + 1 + index * stride, stride)
    return bool(data[column, row] < count)


@kernel
def _note_write(table: Table, counter: int, row: int) -> None:
    if table.wake_column >= 0:
        table.data[table.wake_column, row] = 0.0
    if counter >= 0:
        table.data[counter, row] += 1


@kernel("void(Directory, Table, i8, i8, i8)")
def drop_gone_keys(directory: Directory, table: Table, column: int, stride: int, counter: int) -> None:
    """Remove the entries of despawned entities from one map field."""
    data = table.data
    for row in range(table.size):
        if data[column, row] and data[ID, row] > 0 and _drop_gone(directory, data, column, row, stride):
            _note_write(table, counter, row)
