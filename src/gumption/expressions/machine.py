"""The kernel that runs every expression.

It takes a chunk of agents through one instruction at a time, so the cost of decoding is shared by the chunk
and each instruction is a loop that LLVM vectorises. A chunk's registers fit the first-level cache.
"""

import numpy as np

from gumption.core.random import draw
from gumption.core.table import SLOTS
from gumption.expressions import opcodes as op
from gumption.native import maths, memory
from gumption.native.arrays import Floats, Rows
from gumption.native.hints import prefetch
from gumption.native.kernel import kernel

CHUNK = 256
_CACHE_LINE = 8  # In cells.


@kernel("void(i8, i8, f8[:, ::1], i8, f8[:, ::1], u4[::1], f8[:, ::1], f8[::1], f8[:, ::1])")
def run_in_chunks(
    start: int,
    stop: int,
    code: Floats,
    count: int,
    data: Floats,
    rows: Rows,
    view: Floats,
    uniforms: Floats,
    buffer: Floats,
) -> None:
    """Run `code`, which has `count` registers, for rows[start:stop].

    data    (columns, capacity), the agents' table. Only the given rows are written.
    view    (columns, slots), what may be read of other entities
    buffer  (inputs and outputs, len(rows))

    A destination is never also a source, since an overlap would send LLVM's loops down their scalar path.
    """
    # A cache line more than a chunk, so that the registers do not all fall into the same cache sets.
    registers = memory.empty(
        (count, (min(stop - start, CHUNK) + 2 * _CACHE_LINE - 1) & -_CACHE_LINE), np.float64
    )
    for first in range(start, stop, CHUNK):
        n = min(CHUNK, stop - first)
        chunk = rows[first:]
        low = np.int64(chunk[0])
        gaps = np.uint32(0)
        for i in range(n):
            gaps |= np.uint32(chunk[i] - np.uint32(i)) ^ chunk[0]
        prefetches = gaps == 0 and first + CHUNK < stop
        for step in range(len(code)):
            instruction = code[step]
            if prefetches and instruction[9] != op.NO_PREFETCH:
                half = int(instruction[9])
                for i in range(0, CHUNK // 2, _CACHE_LINE):
                    prefetch(data[half >> 1], low + CHUNK + (half & 1) * (CHUNK // 2) + i)
            opcode, j, k = int(instruction[0]), instruction[5], instruction[6]
            out, a = registers[_index(instruction[1])], registers[_index(instruction[2])]
            if opcode > op.OUTPUT:
                b, c = registers[_index(instruction[3])], registers[_index(instruction[4])]
                _compute(instruction, out, a, b, c, n, uniforms)
            elif opcode == op.LOAD and gaps:
                cells = data[int(j)]
                for i in range(n):
                    out[i] = cells[chunk[i]]
            elif opcode == op.STORE and gaps:
                cells = data[int(j)]
                for i in range(n):
                    cells[chunk[i]] = a[i]
            elif opcode == op.LOAD_AT:
                for i in range(n):
                    out[i] = data[int(j + a[i]) if 0 <= a[i] < k else int(j), chunk[i]]
            elif opcode == op.PEEK:
                cells = view[int(j)]
                for i in range(n):
                    slot = np.uint64(np.int64(a[i] if 0 < a[i] < 2.0**53 else 0.0) & (SLOTS - 1))
                    out[i] = cells[min(slot, np.uint64(len(cells) - 1))]
            elif opcode == op.CONST or opcode == op.UNIFORM:
                value = j if opcode == op.CONST else uniforms[int(j)]
                for i in range(n):
                    out[i] = value
            else:
                outside = data[int(j)][low:] if opcode in (op.LOAD, op.STORE) else buffer[int(j)][first:]
                source, destination = (outside, out) if opcode < op.STORE else (a, outside)
                for i in range(n):
                    destination[i] = source[i]


@kernel(inline=True)
def _index(number: float) -> np.uint64:
    """Unsigned, which spares the test for an index that counts from the end."""
    return np.uint64(np.int64(number))


@kernel(inline=True)
def _evaluate_each(opcode: int, out: Floats, a: Floats, b: Floats, j: float, k: float, n: int) -> None:
    """Pass a constant `opcode`: the tests on it then fold away, and the loop vectorises."""
    for i in range(n):
        out[i] = op.evaluate(opcode, a[i], b[i], j, k)


@kernel(inline=True)
def _compute(
    instruction: Floats, out: Floats, a: Floats, b: Floats, c: Floats, n: int, uniforms: Floats
) -> None:
    opcode, j, k = int(instruction[0]), instruction[5], instruction[6]
    if opcode == op.ADD:
        _evaluate_each(op.ADD, out, a, b, j, k, n)
    elif opcode == op.SUBTRACT:
        _evaluate_each(op.SUBTRACT, out, a, b, j, k, n)
    elif opcode == op.MULTIPLY:
        _evaluate_each(op.MULTIPLY, out, a, b, j, k, n)
    elif opcode == op.DIVIDE:
        _evaluate_each(op.DIVIDE, out, a, b, j, k, n)
    elif opcode == op.AFFINE:
        _evaluate_each(op.AFFINE, out, a, b, j, k, n)
    elif opcode == op.MIN:
        _evaluate_each(op.MIN, out, a, b, j, k, n)
    elif opcode == op.MAX:
        _evaluate_each(op.MAX, out, a, b, j, k, n)
    elif opcode == op.CLAMP:
        _evaluate_each(op.CLAMP, out, a, b, j, k, n)
    elif opcode == op.LESS:
        _evaluate_each(op.LESS, out, a, b, j, k, n)
    elif opcode == op.LESS_EQUAL:
        _evaluate_each(op.LESS_EQUAL, out, a, b, j, k, n)
    elif opcode == op.EQUAL:
        _evaluate_each(op.EQUAL, out, a, b, j, k, n)
    elif opcode == op.PICK:
        for i in range(n):
            # With `if`, LLVM would choose between the two addresses, and the loop would not vectorise.
            out[i] = maths.select((j <= a[i]) & (a[i] <= k), b[i], c[i])
    elif opcode == op.PICK_M_OR_B:
        x = instruction[7]
        for i in range(n):
            out[i] = maths.select((j <= a[i]) & (a[i] <= k), x, b[i])
    elif opcode == op.PICK_B_OR_M:
        y = instruction[7]
        for i in range(n):
            out[i] = maths.select((j <= a[i]) & (a[i] <= k), b[i], y)
    elif opcode == op.PICK_M_OR_N:
        x, y = instruction[7], instruction[8]
        for i in range(n):
            out[i] = x if (j <= a[i]) & (a[i] <= k) else y
    elif opcode == op.COMPENSATE:
        for i in range(n):
            out[i] = a[i] + (1 - a[i]) * j * a[i]
    elif opcode == op.ABS:
        _evaluate_each(op.ABS, out, a, b, j, k, n)
    elif opcode == op.FLOOR:
        _evaluate_each(op.FLOOR, out, a, b, j, k, n)
    elif opcode == op.SQRT:
        _evaluate_each(op.SQRT, out, a, b, j, k, n)
    else:
        compute_function(opcode, out, a, b, j, n, uniforms)


@kernel("void(i8, f8[::1], f8[::1], f8[::1], f8, i8, f8[::1])")
def compute_function(
    opcode: int, out: Floats, a: Floats, b: Floats, j: float, n: int, uniforms: Floats
) -> None:
    if opcode == op.EXP:
        for i in range(n):
            out[i] = maths.exp(a[i])
    elif opcode == op.LOG:
        for i in range(n):
            out[i] = maths.log(a[i])
    elif opcode == op.POWER:
        for i in range(n):
            out[i] = maths.power(a[i], b[i])
    elif opcode == op.SIN:
        for i in range(n):
            out[i] = maths.sin(a[i])
    elif opcode == op.COS:
        for i in range(n):
            out[i] = maths.cos(a[i])
    elif opcode == op.TANH:
        for i in range(n):
            out[i] = maths.tanh(a[i])
    elif opcode == op.ATAN2:
        for i in range(n):
            out[i] = maths.atan2(a[i], b[i])
    elif opcode == op.DRAW:
        seed, tick = uniforms[op.SEED_UNIFORM], uniforms[op.TICK_UNIFORM]
        for i in range(n):
            out[i] = draw(seed, a[i], tick, j, b[i])
    elif opcode == op.REMAINDER:
        _evaluate_each(op.REMAINDER, out, a, b, j, 0.0, n)
