"""A routine is a table of steps over sets of rows, and one kernel runs them all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Final

import numpy as np

from gumption.core.event_log import record_events
from gumption.core.rows import fill_rows, merged, partition_rows, split
from gumption.core.table import Table
from gumption.expressions.program import Program, execute, outputs_of
from gumption.expressions.small_machine import MOST_AGENTS, run_few
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Floats, IntMatrix, Ints, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.native.threads import share, slice_count

RowsFunction = Annotated[Callable[[Rows], object], "void(u4[::1])"]

# A step is its opcode, the set that it works on, the numbers a, b and c, and the step to go on from if the set is
# empty. Sets start empty, so those that the steps in between would have made need no attention.
RUN: Final = 0  # Program a.
CALL: Final = 1  # Routine a.
DO: Final = 2  # Action a.
FILL: Final = 3  # Column a, with number b.
FILTER: Final = 4  # Program a, and then split by its output into the sets c and c + 1.
SPLIT: Final = 5  # By whether column a holds number b, into the sets c and c + 1.
PARTITION: Final = 6  # By column a, into b sets from c on.
SKIP: Final = 7  # Nothing, unless the set is empty.
MERGE: Final = 8  # With set a, into set c. This and the next two do not skip.
LIMIT: Final = 9  # Have set c count down from a.
# Unless it is empty, or set c has counted down to 0, go to step a. The sets after c, up to the
# step's last number, are emptied first.
REPEAT: Final = 10

GIVEN, NOBODY = 0, 1  # The first two sets.

_TILE = 8192  # Rows whose shared columns stay in the second-level cache from one step to the next.
_MOST_PARTS_AT_ONCE = 8
_LEAST_SHARED = 2048
_NANOSECONDS_A_ROW = 15.0


class Action(Struct):
    run: RowsFunction


class Routine(Struct):
    """`first_run` lowers it, unless that was done earlier. Kernels run it with `run_routine`.

    One that is `divisible` touches only each agent's own row, so a large batch can be run in parts.
    """

    view: View
    divisible: bool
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
    if routine.divisible and len(given) >= _LEAST_SHARED:
        slices = slice_count(routine.view.threads, len(given), _NANOSECONDS_A_ROW)
        share(_run_in_tiles, slices, len(given), routine, given)
    else:
        _run_steps(routine, given)


@kernel("void(i8, i8, Routine, u4[::1])")
def _run_in_tiles(start: int, stop: int, routine: Routine, rows: Rows) -> None:
    count = stop - start
    tiles = (count + _TILE - 1) // _TILE
    for tile in range(tiles):
        _run_steps(routine, rows[start + count * tile // tiles : start + count * (tile + 1) // tiles])


@kernel("void(Routine, u4[::1])")
def _run_steps(routine: Routine, given: Rows) -> None:
    steps, table = routine.steps, routine.table
    sets = memory.zeros((routine.sets, 2), np.int64)  # The address and the length of each.
    _keep(sets, GIVEN, given)
    outputs = memory.empty((1, MOST_AGENTS), np.float64)
    place = 0
    while place < len(steps):
        step = steps[np.uint64(place)]
        opcode, rows = step[0], _rows(sets, step[1])
        if len(rows) == 0 and opcode < MERGE:
            place = step[5]
            continue
        a, b, c = step[2], step[3], step[4]
        place += 1
        if opcode == CALL:
            run_routine(routine.routines[a], rows)
        elif opcode == RUN:
            program = routine.programs[a]
            if _is_quick(program, rows):
                _run_quickly(program, table, rows, outputs)
            else:
                execute(program, rows)
        elif opcode == DO:
            routine.actions[a].run(rows)
        elif opcode == FILL:
            fill_rows(table.data, a, routine.numbers[b], rows)
        elif opcode == FILTER and _is_quick(routine.programs[a], rows):
            _run_quickly(routine.programs[a], table, rows, outputs)
            holds, total = outputs[0], len(rows)
            if total == 1:
                _keep(sets, c if holds[0] != 0 else c + 1, rows)
            else:
                out = memory.empty(2 * total, np.uint32)
                count = _sort_by(holds, rows, out)
                _keep(sets, c, out[:count])
                _keep(sets, c + 1, out[total : 2 * total - count])
        elif opcode == FILTER:
            marked, total = memory.mark(), len(rows)
            out = memory.empty(2 * total, np.uint32)
            count = _filter(routine.programs[a], rows, out)
            if 0 < count < total:
                _keep(sets, c, out[:count])
                _keep(sets, c + 1, out[total : 2 * total - count])
            else:
                memory.release(marked)
                _keep(sets, c if count else c + 1, rows)
        elif opcode == SPLIT:
            chosen, others = split(table.data, a, routine.numbers[b], rows)
            _keep(sets, c, chosen)
            _keep(sets, c + 1, others)
        elif opcode == PARTITION:
            _partition(table, a, rows, sets[c : c + b])
        elif opcode == MERGE:
            more = _rows(sets, a)
            _keep(sets, c, rows if len(more) == 0 else more if len(rows) == 0 else _union(rows, more))
        elif opcode == LIMIT:
            sets[c, 0] = a
        elif opcode == REPEAT:
            sets[c, 0] -= 1
            if len(rows) and sets[c, 0]:
                for number in range(c + 1, step[5]):
                    sets[np.uint64(number), 1] = 0
                place = a


@kernel("i8(Program, u4[::1], u4[::1])")
def _filter(program: Program, rows: Rows, out: Rows) -> int:
    """Write those for whom the output is true from out[0], and count them. The others go from out[len(rows)]."""
    holds = outputs_of(program, rows)[0]
    count = 0
    for i in range(len(rows)):
        count += holds[i] != 0
    return _sort_by(holds, rows, out) if 0 < count < len(rows) else count


@kernel(inline=True)
def _sort_by(holds: Floats, rows: Rows, out: Rows) -> int:
    chosen, other = 0, len(rows)
    for i in range(len(rows)):
        # Both stores always happen: a branch on the agents' data would be mispredicted half the time.
        out[np.uint64(chosen)] = out[np.uint64(other)] = rows[i]
        found = holds[i] != 0
        chosen += found
        other += 1 - found
    return chosen


@kernel(inline=True)
def _is_quick(program: Program, rows: Rows) -> bool:
    """For a few agents, going through `evaluate` costs more than a program that makes no calls."""
    return len(rows) <= MOST_AGENTS and len(program.stages) == 1


@kernel(inline=True)
def _run_quickly(program: Program, table: Table, rows: Rows, outputs: Floats) -> None:
    stage, view = program.stages[0], program.view
    code, count = stage.constants, stage.registers
    run_few(stage.operands, code, count, table.data, rows, view.data, view.uniforms, outputs)


@kernel("u4[::1](u4[::1], u4[::1])")
def _union(first: Rows, second: Rows) -> Rows:
    """Mostly a few agents join many who are resuming, and then copying runs beats comparing pairs."""
    few, many = (first, second) if len(first) < len(second) else (second, first)
    if 6 * len(few) > len(many):
        return merged(first, second)
    out: Rows = memory.empty(len(few) + len(many), np.uint32)
    taken = 0
    for i in range(len(few)):
        row = few[i]
        while taken < len(many) and many[np.uint64(taken)] < row:
            out[np.uint64(taken + i)] = many[np.uint64(taken)]
            taken += 1
        out[np.uint64(taken + i)] = row
    memory.copy_into(out[taken + len(few) :], many[taken:])
    return out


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
    if len(rows) == 1:
        value = np.uint64(np.int64(table.data[column, rows[0]]))
        _keep(parts, np.int64(min(value, np.uint64(len(parts) - 1))), rows)  # type: ignore[arg-type]
        return
    if len(parts) <= _MOST_PARTS_AT_ONCE:
        # With room for everybody in each part, there is no need to count first.
        cells, last = table.data[column], np.uint64(len(parts) - 1)
        room, counts = memory.empty((len(parts), len(rows)), np.uint32), memory.zeros(len(parts), np.uint64)
        for row in rows:
            value = min(np.uint64(np.int64(cells[row])), last)
            count = counts[value]
            room[value, count], counts[value] = row, count + np.uint64(1)
        for part in range(len(parts)):
            _keep(parts, part, room[part][: np.int64(counts[part])])
        return
    out, ends, start = memory.empty(len(rows), np.uint32), memory.zeros(len(parts), np.int64), 0
    partition_rows(table.data, column, rows, out, ends)
    for part in range(len(parts)):
        _keep(parts, part, out[start : ends[part]])
        start = ends[part]
