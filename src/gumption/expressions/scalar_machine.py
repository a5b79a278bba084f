"""Runs a program for one agent at a time, which for a handful is quicker than setting up vector loops."""

from __future__ import annotations

import numpy as np

from gumption.core.table import SLOTS
from gumption.expressions import opcodes as op
from gumption.expressions.machine import compute_function
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel


@kernel("void(u4[:, ::1], f8[:, ::1], i8, f8[:, ::1], u4[::1], f8[:, ::1], f8[::1], f8[:, ::1])")
def run_singly(
    operands: Rows,
    code: Floats,
    count: int,
    data: Floats,
    rows: Rows,
    view: Floats,
    uniforms: Floats,
    buffer: Floats,
) -> None:
    """As `run_in_chunks`. `operands` are the first six numbers of each instruction, as integers."""
    registers = memory.empty(count, np.float64)
    for position in range(len(rows)):
        row, place = rows[position], np.uint64(position)
        for number in range(len(code)):
            step = np.uint64(number)
            opcode, out, a, b = (
                np.int64(operands[step, 0]),
                operands[step, 1],
                operands[step, 2],
                operands[step, 3],
            )
            x, j, k, index = registers[a], code[step, 5], code[step, 6], operands[step, 5]
            if opcode == op.LOAD:
                value = data[index, row]
            elif opcode == op.STORE:
                value = data[index, row] = x
            elif opcode == op.CONST:
                value = j
            elif opcode == op.INPUT:
                value = buffer[index, place]
            elif opcode == op.OUTPUT:
                value = buffer[index, place] = x
            elif opcode == op.UNIFORM:
                value = uniforms[index]
            elif opcode == op.LOAD_AT:
                value = data[int(j + x) if 0 <= x < k else int(j), row]
            elif opcode == op.PEEK:
                slot = np.uint64(np.int64(x if 0 < x < 2.0**53 else 0.0) & (SLOTS - 1))
                value = view[index, min(slot, np.uint64(view.shape[1] - 1))]
            elif opcode == op.PICK:
                value = registers[b if (j <= x) & (x <= k) else operands[step, 4]]
            elif opcode == op.PICK_M_OR_B:
                value = code[step, 7] if (j <= x) & (x <= k) else registers[b]
            elif opcode == op.PICK_B_OR_M:
                value = registers[b] if (j <= x) & (x <= k) else code[step, 7]
            elif opcode == op.PICK_M_OR_N:
                value = code[step, 7] if (j <= x) & (x <= k) else code[step, 8]
            elif opcode == op.COMPENSATE:
                value = x + (1 - x) * j * x
            elif opcode == op.ADD:
                value = op.evaluate(op.ADD, x, registers[b], j, k)
            elif opcode == op.SUBTRACT:
                value = op.evaluate(op.SUBTRACT, x, registers[b], j, k)
            elif opcode == op.MULTIPLY:
                value = op.evaluate(op.MULTIPLY, x, registers[b], j, k)
            elif opcode == op.DIVIDE:
                value = op.evaluate(op.DIVIDE, x, registers[b], j, k)
            elif opcode == op.AFFINE:
                value = op.evaluate(op.AFFINE, x, registers[b], j, k)
            elif opcode == op.MIN:
                value = op.evaluate(op.MIN, x, registers[b], j, k)
            elif opcode == op.MAX:
                value = op.evaluate(op.MAX, x, registers[b], j, k)
            elif opcode == op.CLAMP:
                value = op.evaluate(op.CLAMP, x, registers[b], j, k)
            elif opcode == op.LESS:
                value = op.evaluate(op.LESS, x, registers[b], j, k)
            elif opcode == op.LESS_EQUAL:
                value = op.evaluate(op.LESS_EQUAL, x, registers[b], j, k)
            elif opcode == op.EQUAL:
                value = op.evaluate(op.EQUAL, x, registers[b], j, k)
            elif opcode == op.ABS:
                value = op.evaluate(op.ABS, x, registers[b], j, k)
            elif opcode == op.FLOOR:
                value = op.evaluate(op.FLOOR, x, registers[b], j, k)
            elif opcode == op.SQRT:
                value = op.evaluate(op.SQRT, x, registers[b], j, k)
            else:
                compute_function(opcode, registers[out:], registers[a:], registers[b:], j, 1, uniforms)
                value = registers[out]
            registers[out] = value
