"""What expressions see beyond the agent's own row: the world as it was when the phase began.

The fields that some expression reads through an entity are copied into one array, by slot. Each field
starts with a row of ids, so one comparison says that an entity is alive and has that field.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from gumption.core.layout import ID
from gumption.core.state import State
from gumption.core.table import SLOTS, Table
from gumption.core.types import Type
from gumption.expressions import opcodes as op
from gumption.native.arrays import Floats, IntMatrix, Ints, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableFloat, WritableInt
from gumption.native.threads import share, slice_count

_VISITS_A_PHASE = 2.0**20
_NANOSECONDS_A_CELL = 0.6
_SPARE_SLOTS = 8


class Published(Struct):
    """Each of `copies` is a column of the table and a row of the view."""

    table: Table
    copies: IntMatrix


class View(Struct):
    state: State
    threads: int
    data: Matrix
    uniforms: Vector
    stamp: WritableFloat  # Rises with each phase.
    version: WritableInt  # Rises whenever `data` is filled again.
    population: WritableInt
    published: Sequence[Published]
    replan: Annotated[Callable[[], None], "void()"]
    arrangement: int  # The state's, when it was planned.

    def __init__(self, state: State, threads: int) -> None:
        self.state, self.threads = state, threads
        self.data, self.uniforms = np.zeros((0, 8)), np.zeros(op.FIRST_GLOBAL_UNIFORM)
        self.population, self.published, self.replan = -1, [], self.plan
        self.arrangement = -1
        self._rows: dict[tuple[str, Type | None], int] = {}
        self._height = 0
        self._planned_for: object = None

    def row(self, name: str, type_: Type | None = None) -> int:
        """The row of a field's ids, which its cells follow. Without a type, a row for the caller to fill."""
        if (name, type_) not in self._rows:
            self._rows[name, type_] = self._height
            self._height += 1 + (type_.width if type_ else 0)
            self.population = self.arrangement = -1
        return self._rows[name, type_]

    @property
    def alive_row(self) -> int:
        return self.row("@id")

    def begin(self, entities: bool = True) -> None:
        begin_phase(self, entities)

    def plan(self) -> None:
        """Make room for the entities and fields that there are now, and for some more entities."""
        state, tables = self.state, self.state.tables.values()
        # The last slot is never in use: the kernel sends any id that is out of range to it.
        slots = state.directory.next_slot
        self.data = np.zeros((self._height, slots + slots // 8 + _SPARE_SLOTS if self._height else 1))
        if len(self.uniforms) != (count := op.FIRST_GLOBAL_UNIFORM + len(state.globals.data)):
            self.uniforms = np.zeros(count)
        if self._planned_for != (layouts := (self._height, [table.layout for table in tables])):
            self.published = [
                Published(table=one, copies=np.array(copies, np.int64))
                for one in tables
                if (copies := self._copies(one))
            ]
        self._planned_for, self.population = layouts, state.population
        self.arrangement = state.arrangement

    def _copies(self, table: Table) -> list[tuple[int, int]]:
        copies = []
        for (name, type_), row in self._rows.items():
            cells = table.layout.fields.get(name)
            if name == "@id":
                copies.append((ID, row))
            elif cells is not None and cells.type == type_:
                copies += [(ID, row), *((cells.column + i, row + 1 + i) for i in range(cells.type.width))]
        return copies


@kernel("void(View, b1)")
def begin_phase(view: View, entities: bool) -> None:
    """`entities` may be false if none of the phase's expressions looks at another entity."""
    state = view.state
    view.stamp += _VISITS_A_PHASE
    if view.population != state.population:
        slots, tables = 1, state.directory.tables
        for number in range(len(tables)):
            slots += tables[number].size
        if view.arrangement != state.arrangement or (len(view.data) and slots >= view.data.shape[1]):
            view.replan()
        view.population = state.population
    if len(view.uniforms) != op.FIRST_GLOBAL_UNIFORM + len(state.globals.data):
        view.replan()
    uniforms, shared = view.uniforms, state.globals.data
    uniforms[op.TICK_UNIFORM], uniforms[op.SEED_UNIFORM] = state.tick, state.seed
    for column in range(len(shared)):
        uniforms[op.FIRST_GLOBAL_UNIFORM + column] = shared[column, 0]
    if entities and len(view.data):
        view.version += 1
        for number in range(len(view.published)):
            table, copies = view.published[number].table, view.published[number].copies
            slices = slice_count(view.threads, len(copies), table.size * _NANOSECONDS_A_CELL)
            share(_publish, slices, len(copies), table.data, table.size, copies, view.data)


@kernel("void(i8, i8, f8[:, ::1], i8, i8[:, ::1], f8[:, ::1])")
def _publish(first: int, last: int, data: Floats, size: int, copies: Ints, view: Floats) -> None:
    """Make some of the copies for the first `size` rows. Removed ids are negative, and match nothing."""
    ids = data[ID]
    start = 0
    while start < size:
        # Entities that were spawned together have consecutive slots, and are copied as a block.
        slot = int(abs(ids[start])) & (SLOTS - 1)
        stop = start + 1
        if (int(abs(ids[size - 1])) & (SLOTS - 1)) - slot == size - stop:
            stop = size
        while stop < size and (int(abs(ids[stop])) & (SLOTS - 1)) - slot == stop - start:
            stop += 1
        for copy in range(first, last):
            source, destination = data[copies[copy, 0]][start:], view[copies[copy, 1]][slot:]
            for i in range(stop - start):
                destination[i] = source[i]
        start = stop
