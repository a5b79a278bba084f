"""A routine is a table of steps over sets of rows, and one kernel runs them all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Final

import numpy as np

from gumption.core.event_log import record_events
from gumption.core.layout import FLAG
from gumption.core.rows import fill_rows, merged, partition_rows, split
from gumption.core.table import Table
from gumption.expressions.program import Program, execute, outputs_of
from gumption.native import memory
from gumption.native.arrays import IntMatrix, Ints, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

RowsFunction = Annotated[Callable[[Rows], object], "void(u4[::1])"]

# A step is its opcode, the set that it works on, and the numbers a, b and c.
RUN: Final = 0  # Program a.
CALL: Final = 1  # Routine a.
DO: Final = 2  # Action a.
FILL: Final = 3  # Column a, with number b.
FILTER: Final = 4  # Program a, and then split by its flag into the sets c and c + 1.
SPLIT: Final = 5  # By whether column a holds number b, into the sets c and c + 1.
PARTITION: Final = 6  # By column a, into b sets from c on.
MERGE: Final = 7  # With set a, into set c.
SKIP: Final = 8  # If it is empty, empty the sets from b up to c and go to step a.
REPEAT: Final = 9  # Unless it and set b are empty, or set c has counted its limit down to 0, go to step a.
LIMIT: Final = 10  # Have set c count down from a.

GIVEN, NOBODY = 0, 1  # The first two sets.


class Action(Struct):
    run: RowsFunction


class Routine(Struct):
    """`first_run` lowers it, unless that was done earlier. Kernels run it with `run_routine`."""

    table: Table
    steps: IntMatrix
    numbers: Vector
    sets: int
    programs: Sequence[Program]
    routines: Sequence[Routine]
    actions: Sequence[Action]
    first_run: Annotated[Callable[[], None], "void()"] | None

    def run(self, rows: Rows) -> None:
        run_routine(self, rows)


@kernel("void(Routine, u4[::1])")
def run_routine(routine: Routine, given: Rows) -> None:
    if len(given) == 0:
        return
    if routine.first_run is not None:
        routine.first_run()
    steps, table = routine.steps, routine.table
    sets = memory.empty((routine.sets, 2), np.int64)  # The address and the length of each.
    _keep(sets, GIVEN, given)
    _keep(sets, NOBODY, given[:0])
    place = 0
    while place < len(steps):
        step = steps[np.uint64(place)]
        opcode, rows, a, b, c = step[0], _rows(sets, step[1]), step[2], step[3], step[4]
        place += 1
        if opcode <= FILL and len(rows) == 0:
            continue
        if opcode == CALL:
            run_routine(routine.routines[a], rows)
        elif opcode == RUN:
            execute(routine.programs[a], rows)
        elif opcode == DO:
            routine.actions[a].run(rows)
        elif opcode == FILL:
            fill_rows(table.data, a, routine.numbers[b], rows)
        elif opcode <= SPLIT:
            chosen = others = rows
            if len(rows) and opcode == FILTER:
                execute(routine.programs[a], rows)
                chosen, others = split(table.data, FLAG, 1.0, rows)
            elif len(rows):
                chosen, others = split(table.data, a, routine.numbers[b], rows)
            _keep(sets, c, chosen)
            _keep(sets, c + 1, others)
        elif opcode == PARTITION:
            _partition(table, a, rows, sets[c : c + b])
        elif opcode == MERGE:
            _keep(sets, c, merged(rows, _rows(sets, a)))
        elif opcode == SKIP:
            if len(rows) == 0:
                for number in range(b, c):
                    sets[np.uint64(number), 1] = 0
                place = a
        elif opcode == LIMIT:
            sets[c, 0] = a
        else:
            sets[c, 0] -= 1
            if len(rows) + sets[b, 1] and sets[c, 0]:
                place = a


class Emitter(Struct):
    program: Program
    number: int


@kernel("void(Emitter, u4[::1])")
def emit_events(emitter: Emitter, rows: Rows) -> None:
    program = emitter.program
    record_events(
        program.view.state.event_log, emitter.number, program.table, rows, outputs_of(program, rows)
    )


@kernel(inline=True)
def _rows(sets: Ints, number: int) -> Rows:
    return memory.array_at(sets[np.uint64(number), 0], sets[np.uint64(number), 1], np.uint32)  # type: ignore[no-any-return]


@kernel(inline=True)
def _keep(sets: Ints, number: int, rows: Rows) -> None:
    sets[np.uint64(number), 0], sets[np.uint64(number), 1] = memory.address_of(rows), len(rows)


@kernel(inline=True)
def _partition(table: Table, column: int, rows: Rows, parts: Ints) -> None:
    if len(rows) <= 1:
        for value in range(len(parts)):
            parts[value, 1] = 0
        if len(rows):
            _keep(
                parts,
                np.int64(min(np.uint64(np.int64(table.data[column, rows[0]])), np.uint64(len(parts) - 1))),
                rows,
            )
        return
    out, ends, start = memory.empty(len(rows), np.uint32), memory.zeros(len(parts), np.int64), 0
    partition_rows(table.data, column, rows, out, ends)
    for value in range(len(parts)):
        _keep(parts, value, out[start : ends[value]])
        start = ends[value]
