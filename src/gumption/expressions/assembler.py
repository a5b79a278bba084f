"""Turns terms into the kernel's instructions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gumption.expressions import opcodes as op
from gumption.expressions.lowering import Lowering, Operation
from gumption.expressions.terms import Term, walk
from gumption.native.arrays import Floats

# By whether the value for inside the range is a constant, and whether that for outside is.
_PICKS = {
    (False, False): op.PICK,
    (True, False): op.PICK_M_OR_B,
    (False, True): op.PICK_B_OR_M,
    (True, True): op.PICK_M_OR_N,
}


class Bytecode(NamedTuple):
    instructions: Floats
    registers: int


class _Instruction(NamedTuple):
    op: int
    args: tuple[int, ...]
    j: float
    k: float
    m: float = 0.0
    n: float = 0.0


def assemble(
    outputs: Mapping[int, Term], stores: Mapping[int, Term], results: Mapping[Term, int]
) -> Bytecode:
    """`outputs` are by buffer row and `stores` by column. `results` says where each call's results are."""
    operations = Lowering()
    numbers: dict[Term, int] = {}
    for term in walk([*outputs.values(), *stores.values()], leaves=(op.RESULT,)):
        if term.op == op.RESULT:
            numbers[term] = operations.add(op.INPUT, (), results[term.args[0]] + term.j, 0.0)
        else:
            numbers[term] = operations.add(
                term.op, tuple([numbers[arg] for arg in term.args]), term.j, term.k
            )
    writes = [Operation(op.OUTPUT, (numbers[term],), row) for row, term in outputs.items()]
    # Stores come last, since every load means the value from before the program.
    for column, term in stores.items():
        if operations.all[numbers[term]][:3] != (op.LOAD, (), column):
            writes.append(Operation(op.STORE, (numbers[term],), column))
    return _allocate(_needed([*operations.all, *writes]))


def _needed(operations: list[Operation]) -> dict[int, _Instruction]:
    """The instructions that lead to a write, by the numbers of their operations."""
    wanted: set[int] = set()
    found = {}
    for number in reversed(range(len(operations))):
        opcode, args, j, k = operations[number]
        if number not in wanted and opcode not in (op.OUTPUT, op.STORE):
            continue
        constants = []
        if opcode == op.PICK:
            opcode = _PICKS[operations[args[1]].op == op.CONST, operations[args[2]].op == op.CONST]
            constants = [operations[arg].j for arg in args[1:] if operations[arg].op == op.CONST]
            args = (args[0], *[arg for arg in args[1:] if operations[arg].op != op.CONST])
        found[number] = _Instruction(opcode, args, j, k, *constants)
        wanted.update(args)
    return dict(reversed(found.items()))


def _allocate(instructions: dict[int, _Instruction]) -> Bytecode:
    """A register is reused as soon as its value is dead, so that few stay in the cache."""
    last_use = {arg: number for number, one in instructions.items() for arg in one.args}
    register_of: dict[int, int] = {}
    free: list[int] = []
    count = 0
    rows = []
    for number, (opcode, args, *constants) in instructions.items():
        if not free:
            free.append(count)
            count += 1
        register_of[number] = free.pop()
        sources = [*[register_of[arg] for arg in args], 0, 0, 0][:3]
        rows.append((opcode, register_of[number], *sources, *constants, op.NO_PREFETCH))
        free += [register_of[arg] for arg in dict.fromkeys(args) if last_use[arg] == number]
        if number not in last_use:
            free.append(register_of[number])
    code = np.array(rows, np.float64).reshape(len(rows), op.INSTRUCTION_LENGTH)
    # Spread over the program, so that memory and arithmetic work at the same time.
    columns = dict.fromkeys(one.j for one in instructions.values() if one.op in (op.LOAD, op.STORE))
    if halves := [2 * column + half for column in columns for half in (0, 1)][: len(code)]:
        code[:: len(code) // len(halves), -1][: len(halves)] = halves
    return Bytecode(code, max(count, 1))
