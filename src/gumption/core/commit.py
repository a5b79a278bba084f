"""Writes and changes deferred until every brain has run, so that the order of agents does not matter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np

from gumption.core.codec import Values
from gumption.core.directory import FieldColumns, columns_in, locate
from gumption.core.edits import (
    ADD,
    HOLDER,
    KEY,
    OPERATION,
    OPERATIONS,
    REMOVE,
    SET,
    VALUE,
    WRITER,
    EditQueue,
    apply_edits,
)
from gumption.core.events import EventBatch
from gumption.core.state import State
from gumption.core.table import SLOTS
from gumption.core.types import ENTITY, INT, LARGEST_INT, Type
from gumption.native import memory
from gumption.native.arrays import Floats, Matrix
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableBool, WritableInt

_WRITER, _ENTITY, _VALUE, _ADDS = range(4)


def _columns_of(state: State, is_global: bool, field: str) -> FieldColumns:
    return FieldColumns(lambda: [state.globals] if is_global else state.directory.tables, field)


def _report_refusal(
    state: State, is_global: bool, field: str, type_: Type, edit: Floats, reason: str
) -> None:
    place = state.directory.place(edit[WRITER])
    assert place is not None
    cells, operation = edit[:, None], int(edit[OPERATION])
    data: dict[str, object] = {"reason": reason, "operation": OPERATIONS[operation]}
    if type_.key is not None or operation in (SET, ADD):
        data["key"] = Values(type_.key or INT, cells[KEY:VALUE])
    if type_.key is None or operation != REMOVE:
        data["value"] = Values(type_.element, cells[VALUE:])
    holder = None if is_global else Values(ENTITY, cells[HOLDER : HOLDER + 1])
    rows = np.array([place[1]], np.uint32)
    state.events.append(
        EventBatch("write_refused", state.tick, field, place[0], rows, cells[WRITER], holder, data)
    )


class WriteQueue(Struct):
    """The writes to one cell of a field, or of a global. Each is a column of `writes`."""

    field: FieldColumns
    part: int
    is_global: bool
    writes: Matrix
    used: WritableInt
    grow: Annotated[Callable[[int], None], "void(i8)"]

    def __init__(self, state: State, is_global: bool, field: str, part: int) -> None:
        self.field = _columns_of(state, is_global, field)
        self.part, self.is_global, self.writes, self.grow = part, is_global, np.empty((4, 16)), self._grow

    def _grow(self, needed: int) -> None:
        self.writes = np.pad(self.writes[:, : self.used], ((0, 0), (0, 2 * needed - self.used)))


class Commit(Struct):
    """Writes to one cell apply in the order of their writers, so the last entity's `set` wins.

    Edits to the items of lists and maps come after them, in that order too.
    """

    state: State
    queues: Sequence[WriteQueue]
    edit_queues: Sequence[EditQueue]
    has_writes: WritableBool
    after_writes: Annotated[Callable[[], None], "void()"] | None
    has_spawns: WritableBool  # Or despawns.
    spawn_and_despawn: Annotated[Callable[[], None], "void()"]
    has_changes: bool
    make_changes: Annotated[Callable[[], None], "void()"]
    has_signals: WritableBool  # Whether kernels have sent any since the last change was queued.
    deliver_signals: Annotated[Callable[[], None], "void()"]

    def __init__(self, state: State) -> None:
        self.state, self.queues, self.has_changes, self.make_changes = state, [], False, self._make_changes
        self._queues: dict[tuple[bool, str, int], WriteQueue] = {}
        self.edit_queues = []
        self._edit_queues: dict[tuple[bool, str, Type], EditQueue] = {}
        self._changes: list[Callable[[], None]] = []
        self.signals_as_change: Callable[[], Callable[[], None]]  # The outbox sets it.

    def queue_for(self, is_global: bool, field: str, part: int) -> WriteQueue:
        if (key := (is_global, field, part)) not in self._queues:
            self._queues[key] = WriteQueue(self.state, *key)
            self.queues = list(self._queues.values())
        return self._queues[key]

    def edit_queue_for(self, is_global: bool, field: str, type_: Type) -> EditQueue:
        queues = self._edit_queues
        if (key := (is_global, field, type_)) not in queues:
            columns = _columns_of(self.state, is_global, field)
            queues[key] = EditQueue(columns, is_global, type_, partial(_report_refusal, self.state, *key))
            # By name, so that the order of events does not depend on that in which brains were loaded.
            self.edit_queues = [queues[one] for one in sorted(queues, key=lambda one: one[:2])]
        return queues[key]

    def later(self, change: Callable[[], None]) -> None:
        if self.has_signals:
            self._changes.append(self.signals_as_change())
        self._changes.append(change)
        self.has_changes = True

    def apply(self) -> None:
        apply_commit(self)

    def _make_changes(self) -> None:
        changes, self._changes, self.has_changes = self._changes, [], False
        for change in changes:
            change()


@kernel("void(Commit, WriteQueue, f8[::1], f8[::1], f8[::1], b1)")
def queue_writes(
    commit: Commit, queue: WriteQueue, writers: Floats, entities: Floats, values: Floats, add: bool
) -> None:
    """A write whose entity is 0 is left out. For a global, any other number will do."""
    used = queue.used
    if used + len(writers) > queue.writes.shape[1]:
        queue.grow(used + len(writers))
    writes = queue.writes
    for i in range(len(writers)):
        writes[_WRITER, used], writes[_ENTITY, used] = int(writers[i]) & (SLOTS - 1), entities[i]
        writes[_VALUE, used], writes[_ADDS, used] = values[i], add
        used += entities[i] != 0
    queue.used, commit.has_writes = used, True


@kernel("void(Commit)")
def apply_commit(commit: Commit) -> None:
    # A change may halt nodes, whose hooks may queue more.
    while commit.has_writes or commit.has_spawns or commit.has_changes or commit.has_signals:
        for number in range(len(commit.queues) if commit.has_writes else 0):
            if commit.queues[number].used:
                _apply(commit.state, commit.queues[number])
        for number in range(len(commit.edit_queues) if commit.has_writes else 0):
            if commit.edit_queues[number].used:
                apply_edits(commit.state.directory, commit.state.globals, commit.edit_queues[number])
        commit.has_writes = False
        if commit.after_writes is not None:
            commit.after_writes()
        if commit.has_spawns:
            commit.spawn_and_despawn()
        if commit.has_changes:
            commit.make_changes()
        elif commit.has_signals:
            commit.deliver_signals()


@kernel("void(State, WriteQueue)")
def _apply(state: State, queue: WriteQueue) -> None:
    writes, count, queue.used = queue.writes, queue.used, 0
    order = sorted_order(writes[_WRITER][:count])
    counted = memory.empty((count, 4), np.float64)
    counts = 0
    for i in order:
        number, row = (0, 0) if queue.is_global else locate(state.directory, writes[_ENTITY, i])
        if number < 0:
            continue
        table = state.globals if queue.is_global else state.directory.tables[number]
        column, counter, is_int = columns_in(queue.field, number, table)
        if column < 0:
            continue
        data, limit = table.data, float(LARGEST_INT) if is_int else np.inf
        value = writes[_VALUE, i] + data[column + queue.part, row] if writes[_ADDS, i] else writes[_VALUE, i]
        data[column + queue.part, row] = limit if value > limit else -limit if value < -limit else value
        if table.wake_column >= 0:
            data[table.wake_column, row] = 0.0
        if counter >= 0:
            place = counted[counts]
            place[0], place[1], place[2], place[3] = number, counter, row, data[counter, row] + 1
            counts += 1
    for k in range(counts):  # Afterwards, so that several writes to one entity count once.
        table = state.globals if queue.is_global else state.directory.tables[int(counted[k, 0])]
        table.data[int(counted[k, 1]), int(counted[k, 2])] = counted[k, 3]
