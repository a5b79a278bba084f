"""Runs one routine on one agent's registers, inside a search.

The instructions are the expression kernel's, with the same results to the bit, and a few more. A row of `ops`
is the opcode, a destination and the registers a, b and c; the same row of `numbers` is the constants j and k.
"""

from typing import Any, Final

import numpy as np

from gumption.expressions import opcodes as op
from gumption.native import maths
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel

REQUIRE: Final = 40  # Fail unless a.
REQUIRE_BETWEEN: Final = 41  # Fail unless j <= a <= k.
COPY: Final = 42
END: Final = 43
MEMO_CALL: Final = 44  # Call j, with b arguments from register a and c results, from the memo at register k.

# A memo is the size of an entry, the count of registers in use, and then the entries. Each is a call, whether its
# results are known, its arguments and its results.
ENTRY_HEAD: Final = 2


@kernel(inline=True)
def interpret(ops: Any, numbers: Floats, start: int, registers: Floats) -> bool:
    """If the condition holds, put the value in registers[-1], make the stores, and give True."""
    at = np.uint64(start)
    while True:
        opcode, out, a = ops[at, 0], np.uint32(ops[at, 1]), registers[np.uint32(ops[at, 2])]
        j, k = numbers[at, 0], numbers[at, 1]
        if opcode == REQUIRE_BETWEEN:
            if not ((j <= a) & (a <= k)):
                return False
        elif opcode == END:
            return True
        elif opcode == op.CONST:
            registers[out] = j
        elif opcode == op.AFFINE:
            registers[out] = op.evaluate(op.AFFINE, a, 0.0, j, k)
        elif opcode == COPY:
            registers[out] = a
        elif opcode == REQUIRE:
            if a == 0:
                return False
        elif opcode == op.BETWEEN:
            registers[out] = (j <= a) & (a <= k)
        elif opcode == MEMO_CALL:
            if not _read_memo(registers, ops[at, 1], ops[at, 2], ops[at, 3], ops[at, 4], j, int(k)):
                return False
        else:
            b, c = registers[np.uint32(ops[at, 3])], registers[np.uint32(ops[at, 4])]
            registers[out] = _compute(opcode, a, b, c, j, k)
        at += np.uint64(1)


@kernel
def call_interpreter(ops: Any, numbers: Floats, start: int, registers: Floats) -> bool:
    return interpret(ops, numbers, start, registers)


@kernel
def _compute(opcode: int, a: float, b: float, c: float, j: float, k: float) -> float:
    if opcode == op.SELECT:
        return b if a != 0 else c
    if opcode == op.SELECT_CONST:
        return j if a != 0 else b
    if opcode == op.EXP:
        return maths.exp(a)
    if opcode == op.POWER:
        return maths.power(a, b)
    if opcode == op.LOG:
        return maths.log(a)
    return op.evaluate(opcode, a, b, j, k)


INTERPRETED: Final = frozenset(
    {op.CONST, op.AFFINE, op.BETWEEN, op.ADD, op.SUBTRACT, op.MULTIPLY, op.DIVIDE, op.MIN, op.MAX, op.CLAMP}
    | {op.LESS, op.LESS_EQUAL, op.EQUAL, op.SELECT, op.SELECT_CONST, op.ABS, op.FLOOR, op.SQRT}
    | {op.EXP, op.POWER, op.LOG, op.REMAINDER}
)


@kernel
def _read_memo(
    registers: Floats, out: int, first: int, count: int, width: int, call: float, memo: int
) -> bool:
    """Copy a call's results if they are known. If not, note that they are wanted, and give False.

    The first argument says whether the call is reached at all. All entries have the size in the memo's head.
    """
    if registers[first] == 0:
        for i in range(width):
            registers[out + i] = 0.0
        return True
    size, used = int(registers[memo]), int(registers[memo + 1])
    for entry in range(memo + 2, memo + 2 + used, size):
        alike = registers[entry] == call
        for i in range(count):
            theirs, mine = registers[entry + ENTRY_HEAD + i], registers[first + i]
            alike &= (theirs == mine) | ((theirs != theirs) & (mine != mine))
        if alike:
            for i in range(width):
                registers[out + i] = registers[entry + ENTRY_HEAD + count + i]
            return bool(registers[entry + 1] != 0)
    entry = memo + 2 + used
    if entry + size < len(registers):
        registers[entry], registers[entry + 1] = call, 0.0
        for i in range(count):
            registers[entry + ENTRY_HEAD + i] = registers[first + i]
        registers[memo + 1] = used + size
    return False
