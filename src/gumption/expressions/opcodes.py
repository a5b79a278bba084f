"""The instructions of the expression kernel.

An instruction is a row of ten numbers: the opcode, a destination register, the registers a, b and c, the
constants j, k, m and n, and what to prefetch. Truth is exactly 0 or 1.
"""

from typing import Final

import numpy as np

from gumption.native.kernel import kernel

# Any other value prefetches half a column of the next chunk: 2 * column, plus 1 for the second half.
NO_PREFETCH: Final = -1
INSTRUCTION_LENGTH: Final = 10

CONST: Final = 0  # j
LOAD: Final = 1  # column j of the agent's row
LOAD_AT: Final = 2  # column j + a, kept within k columns
INPUT: Final = 3  # row j of the call's buffer
UNIFORM: Final = 4  # number j of those that are the same for all agents
PEEK: Final = 5  # row j of the view, for the entity a
STORE: Final = 6  # a, to column j
OUTPUT: Final = 7  # a, to row j of the call's buffer
ADD: Final = 8
SUBTRACT: Final = 9
MULTIPLY: Final = 10
DIVIDE: Final = 11
AFFINE: Final = 12  # a * j + k
MIN: Final = 13
MAX: Final = 14
CLAMP: Final = 15  # a within j and k; NaN stays NaN
LESS: Final = 16
LESS_EQUAL: Final = 17
EQUAL: Final = 18
BETWEEN: Final = 19  # j <= a <= k
SELECT: Final = 20  # b if a else c
SELECT_CONST: Final = 21  # j if a else b
ABS: Final = 22
FLOOR: Final = 23
SQRT: Final = 24
EXP: Final = 25
LOG: Final = 26
POWER: Final = 27
SIN: Final = 28
COS: Final = 29
TANH: Final = 30
ATAN2: Final = 31
DRAW: Final = 32  # for entity a, with ordinal b and node key j
REMAINDER: Final = 33  # with the sign of b
COMPENSATE: Final = 34  # a + (1 - a) * j * a, which every utility score ends with

# No term has these. The assembler makes them of BETWEEN, SELECT and SELECT_CONST, which the kernel lacks.
PICK: Final = 35  # b if j <= a <= k else c
PICK_M_OR_B: Final = 36
PICK_B_OR_M: Final = 37
PICK_M_OR_N: Final = 38

# These never reach the kernel: a program makes its calls first, and hands their results in as inputs.
CALL: Final = 100
RESULT: Final = 101  # row j of what the call a gave

TICK_UNIFORM: Final = 0
SEED_UNIFORM: Final = 1
FIRST_GLOBAL_UNIFORM: Final = 2


@kernel(inline=True)
def evaluate(opcode: int, a: float, b: float, j: float, k: float) -> float:
    """The arithmetic that the expression kernel and the planners' interpreter must agree on to the bit."""
    if opcode == ADD:
        return a + b
    if opcode == SUBTRACT:
        return a - b
    if opcode == MULTIPLY:
        return a * b
    if opcode == DIVIDE:
        return a / b
    if opcode == AFFINE:
        return a * j + k
    if opcode == MIN:
        return b if b < a else a
    if opcode == MAX:
        return b if b > a else a
    if opcode == CLAMP:
        raised = j if j > a else a
        return k if k < raised else raised
    if opcode == LESS:
        return 1.0 if a < b else 0.0
    if opcode == LESS_EQUAL:
        return 1.0 if a <= b else 0.0
    if opcode == EQUAL:
        return 1.0 if a == b else 0.0
    if opcode == ABS:
        return abs(a)
    if opcode == FLOOR:
        return float(np.floor(a))
    if opcode == SQRT:
        return float(np.sqrt(a))
    return a % b  # REMAINDER. fmod is exact, so every platform's agrees.
