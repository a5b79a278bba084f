"""Runs terms for a batch of agents."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gumption.core.layout import FLAG, STATUS
from gumption.core.rows import split
from gumption.core.table import Table
from gumption.expressions import opcodes as op
from gumption.expressions.assembler import Bytecode, assemble
from gumption.expressions.machine import run_in_chunks
from gumption.expressions.small_machine import MOST_AGENTS, run_few
from gumption.expressions.terms import ZERO, Callee, Term, load, select, substitute, walk
from gumption.expressions.view import View
from gumption.native import arena, memory
from gumption.native.arrays import Floats, Matrix, Rows
from gumption.native.kernel import is_kernel, kernel
from gumption.native.structs import Struct
from gumption.native.threads import share, slice_count

_NO_ARGUMENTS: Floats = np.empty((0, 0))
# For one agent. Gaps between rows cost more once the columns outgrow a core's own cache.
_NANOSECONDS_AN_INSTRUCTION, _WITH_GAPS, _ROWS_IN_CACHE = 0.3, 1.2, 16_384

CalleeFunction = Annotated[Callable[[Rows, Floats], Floats], "f8[:, ::1](u4[::1], f8[:, ::1])"]


class Stage(Struct):
    """Instructions, and then at most one call. Its places are rows of the program's buffer.

    The instructions write whether each agent has `reached` the call, unless that is -1, and its arguments.
    """

    instructions: Matrix
    operands: Annotated[NDArray[np.uint32], "u4[:, ::1]"]  # With `constants`, the same for `run_few`.
    constants: Matrix
    registers: int
    call: CalleeFunction | None
    reached: int
    arguments: int
    results: int
    end: int


class Program(Struct):
    """Computes `outputs` and writes `stores`, which are by column. All of them read the row as it was before.

    Kernels run it with `evaluate` or `execute`. It is assembled at its first run, unless that was done earlier.
    """

    view: View
    table: Table
    stages: Sequence[Stage]
    inputs: int
    first_output: int
    height: int
    first_run: Annotated[Callable[[], None], "void()"] | None

    def __init__(
        self, view: View, table: Table, outputs: Sequence[Term] = (), stores: Mapping[int, Term] | None = None
    ) -> None:
        self.view, self.table, self.first_run = view, table, self.assemble
        self.outputs, self.stores = list(outputs), dict(stores or {})

    def run(self, rows: Rows, arguments: Floats | None = None) -> Floats:
        """Gives an array of shape (outputs, len(rows)). A row may be repeated if nothing is stored."""
        given = _NO_ARGUMENTS if arguments is None else np.ascontiguousarray(arguments, np.float64)
        return evaluate(self, rows, given)

    def assemble(self) -> None:
        if self.first_run is None:
            return
        terms = list(walk([*self.outputs, *self.stores.values()]))
        self.inputs = height = max((int(t.j) + 1 for t in terms if t.op == op.INPUT), default=0)
        stages: list[Stage] = []
        results: dict[Term, int] = {}
        for call in terms:
            if call.callee is not None:
                always = call.args[0].constant == 1
                needed = call.args[always:]
                stages.append(stage := _stage(assemble(dict(enumerate(needed, height)), {}, results)))
                stage.reached, stage.arguments = -1 if always else height, height + (not always)
                stage.results = results[call] = height + len(needed)
                stage.call, stage.end = (
                    _function_of(call.callee),
                    (height := stage.results + call.callee.width),
                )
        self.first_output, self.height = height, height + len(self.outputs)
        self.stages = [*stages, _stage(assemble(dict(enumerate(self.outputs, height)), self.stores, results))]
        self.first_run = None


def _stage(code: Bytecode) -> Stage:
    operands = code.instructions[:, :6].copy()
    operands[~((operands >= 0) & (operands < 2**31))] = 0  # Only a constant, which is read as a float.
    stage = Stage(instructions=code.instructions, registers=code.registers)
    stage.operands = arena.copy_of(operands.astype(np.uint32))
    stage.constants = arena.copy_of(code.instructions[:, 5:9])
    return stage


def _function_of(callee: Callee) -> Callable[[Rows, Floats], Floats]:
    if is_kernel(callee.run):
        return callee.run

    def run(rows: Rows, arguments: Floats) -> Floats:
        results = np.empty((callee.width, len(rows)))
        results[:] = callee.run(rows, arguments)
        return results

    return run


@kernel("f8[:, ::1](Program, u4[::1], f8[:, ::1])")
def evaluate(program: Program, rows: Rows, arguments: Floats) -> Floats:
    """Shape (outputs, len(rows)). `arguments` has a column for each of the rows, and may have more."""
    if program.first_run is not None:
        program.first_run()
    count, view = len(rows), program.view
    buffer: Floats = memory.empty((program.height, count), np.float64)
    if program.inputs and (len(arguments) < program.inputs or arguments.shape[1] < count):
        raise ValueError("a program was given too few arguments")
    for number in range(program.inputs):
        memory.copy_into(buffer[number], arguments[number][:count])
    for number in range(len(program.stages) if count else 0):
        stage, table = program.stages[number], program.table
        code = stage.instructions
        if count <= MOST_AGENTS:
            run_few(
                stage.operands,
                stage.constants,
                stage.registers,
                table.data,
                rows,
                view.data,
                view.uniforms,
                buffer,
            )
        elif len(code):
            each = _WITH_GAPS if table.size > max(count, _ROWS_IN_CACHE) else _NANOSECONDS_AN_INSTRUCTION
            slices = slice_count(view.threads, count, len(code) * each)
            share(
                run_in_chunks,
                slices,
                count,
                code,
                stage.registers,
                table.data,
                rows,
                view.data,
                view.uniforms,
                buffer,
            )
        if stage.call is not None:
            _call(stage, rows, buffer)
    return buffer[program.first_output :]


@kernel("void(Stage, u4[::1], f8[:, ::1])")
def _call(stage: Stage, rows: Rows, buffer: Floats) -> None:
    arguments, results = buffer[stage.arguments : stage.results], buffer[stage.results : stage.end]
    total = count = len(rows)
    positions = memory.empty(total, np.uint32)
    if stage.reached >= 0:
        count = 0
        for i in range(total):
            positions[count] = i
            count += buffer[stage.reached, i] != 0
    if count < total:
        for part in range(len(results)):
            for i in range(total):
                results[part, i] = 0.0
        if count == 0:
            return
        some, theirs = memory.empty(count, np.uint32), memory.empty((len(arguments), count), np.float64)
        for i in range(count):
            some[i] = rows[positions[i]]
            for part in range(len(arguments)):
                theirs[part, i] = arguments[part, positions[i]]
        rows, arguments = some, theirs
    found = stage.call(rows, arguments)  # type: ignore[misc]
    if len(found) != len(results) or found.shape[1] != count:
        raise ValueError("a call from a program gave an array of the wrong shape")
    for part in range(len(results)):
        for i in range(count):
            results[part, positions[i] if count < total else np.uint32(i)] = found[part, i]


@kernel(inline=True)
def outputs_of(program: Program, rows: Rows) -> Floats:
    """For a program that takes no arguments."""
    return evaluate(program, rows, memory.array_at(0, (0, 0), np.float64))


@kernel("void(Program, u4[::1])")
def execute(program: Program, rows: Rows) -> None:
    """For a program that takes no arguments, and whose outputs are not wanted."""
    outputs_of(program, rows)


class Filter(Program):
    """Splits a batch into the agents for whom a condition holds, and the others."""

    def __init__(
        self, view: View, table: Table, condition: Term, stores: Mapping[int, Term] | None = None
    ) -> None:
        super().__init__(view, table, stores={**(stores or {}), FLAG: condition})

    def split(self, rows: Rows) -> tuple[Rows, Rows]:
        return select_rows(self, rows)


@kernel("(u4[::1], u4[::1])(Filter, u4[::1])")
def select_rows(condition: Filter, rows: Rows) -> tuple[Rows, Rows]:
    execute(condition, rows)
    return split(condition.table.data, FLAG, 1.0, rows)


class PendingWrites:
    """An agent's row while several steps are being composed into one program."""

    def __init__(self) -> None:
        self.stores: dict[int, Term] = {}

    def read(self, terms: Sequence[Term], reached: Term) -> list[Term]:
        """The terms as they are after the writes so far."""
        return substitute(terms, self.stores, reached)

    def apply(self, stores: Mapping[int, Term], reached: Term) -> Term:
        """Make a program's stores for those who have `reached` it, and give the status that it would report."""
        values = dict(zip(stores, self.read(list(stores.values()), reached), strict=True))
        status = values.pop(STATUS, ZERO)
        for column, value in values.items():
            self.write(column, value, reached)
        return status

    def write(self, column: int, value: Term, where: Term) -> None:
        self.stores[column] = select(where, value, self.stores.get(column) or load(column))
