"""What expressions see beyond the agent's own row: the world as it was when the phase began.

The fields that some expression reads through an entity are copied into one array, by slot. Each field
starts with a row of ids, so one comparison says that an entity is alive and has that field.
"""

from __future__ import annotations

import numpy as np

from gumption.core.layout import ID
from gumption.core.state import State
from gumption.core.table import SLOTS, Table
from gumption.core.types import Type
from gumption.expressions import opcodes as op
from gumption.expressions.machine import CHUNK
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.pool import Pool

# A cache line more than a chunk, so that the registers do not all fall into the same cache sets.
_REGISTER_LENGTH = CHUNK + 8
_VISITS_A_PHASE = 2.0**20
_LEAST_TO_SHARE, _NANOSECONDS_A_CELL = 4096, 0.6


class View:
    def __init__(self, state: State, pool: Pool) -> None:
        self.state = state
        self.pool = pool
        self.data: Floats = np.zeros((0, 8))
        self.uniforms: Floats = np.zeros(op.FIRST_GLOBAL_UNIFORM)
        self.registers: list[Floats] = []
        self.stamp = 0.0  # Rises with each phase.
        self.version = 0  # Rises whenever `data` is filled again.
        self._rows: dict[tuple[str, Type | None], int] = {}
        self._height = 0
        self._globals: Floats | None = None
        self._plans: list[tuple[Table, Ints]] = []
        self.population = -1
        self.reserve_registers(32)

    def row(self, name: str, type_: Type | None = None) -> int:
        """The row of a field's ids, which its cells follow. Without a type, a row for the caller to fill."""
        if (name, type_) not in self._rows:
            self._rows[name, type_] = self._height
            self._height += 1 + (type_.width if type_ else 0)
            self.population = -1
        return self._rows[name, type_]

    @property
    def alive_row(self) -> int:
        return self.row("@id")

    def reserve_registers(self, count: int) -> None:
        if not self.registers or len(self.registers[0]) < count:
            self.registers = [_aligned(count) for _ in range(self.pool.threads)]

    def begin(self, entities: bool = True) -> None:
        """Start a phase. `entities` may be false if none of its expressions looks at another entity."""
        state = self.state
        self.stamp += _VISITS_A_PHASE
        if self._globals is not state.globals.data:
            self._globals = state.globals.data
            self.uniforms = np.empty(op.FIRST_GLOBAL_UNIFORM + len(self._globals))
            self._global_copy = self.uniforms[op.FIRST_GLOBAL_UNIFORM :], self._globals[:, 0]
        self.uniforms[op.TICK_UNIFORM] = state.tick
        self.uniforms[op.SEED_UNIFORM] = state.seed
        destination, source = self._global_copy
        destination[...] = source
        if self.population != state.population:
            self._plan()
        if entities and self._height:
            self.version += 1
            for table, plan in self._plans:
                if table.size < _LEAST_TO_SHARE:
                    publish(table.data, table.size, plan, self.data)
                else:
                    self._publish_in_parallel(table, plan)

    def _publish_in_parallel(self, table: Table, plan: Ints) -> None:
        def work(_: int, start: int, stop: int) -> None:
            publish(table.data, table.size, plan[start:stop], self.data)

        self.pool.share(work, len(plan), table.size * _NANOSECONDS_A_CELL)

    def _plan(self) -> None:
        self.population = self.state.population
        # One slot more than are in use: the kernel sends any id that is out of range to the last.
        self.data = np.zeros((self._height, self.state.directory.next_slot + 1 if self._height else 1))
        self._plans = []
        for table in self.state.tables.values():
            copies = []
            for (name, type_), row in self._rows.items():
                cells = table.layout.fields.get(name)
                if name == "@id":
                    copies.append((ID, row))
                elif cells is not None and cells.type == type_:
                    copies += [(ID, row), *((cells.column + i, row + 1 + i) for i in range(cells.type.width))]
            if copies:
                self._plans.append((table, np.array(copies, np.int64)))


def _aligned(count: int) -> Floats:
    block = np.zeros(count * _REGISTER_LENGTH + 8)
    skip = -block.ctypes.data // 8 % 8
    return block[skip : skip + count * _REGISTER_LENGTH].reshape(count, _REGISTER_LENGTH)


@kernel("void(f8[:, ::1], i8, i8[:, ::1], f8[:, ::1])")
def publish(data: Floats, size: int, copies: Ints, view: Floats) -> None:
    """Copy each (column, view row) for the first `size` rows. Removed ids are negative, and match nothing."""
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
        for copy in range(len(copies)):
            source, destination = data[copies[copy, 0]][start:], view[copies[copy, 1]][slot:]
            for i in range(stop - start):
                destination[i] = source[i]
        start = stop
