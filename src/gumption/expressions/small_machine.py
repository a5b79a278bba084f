"""Runs a program for a few agents, for whom setting up `machine.py`'s loops would cost more than the work.

A register is a whole number of lanes. Spare lanes repeat the last agent, so that no loop has a remainder.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from gumption.core.table import SLOTS
from gumption.expressions import opcodes as op
from gumption.expressions.machine import compute_function
from gumption.native import lanes, memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.lanes import WIDTH, Lanes

MOST_AGENTS: Final = 32


@kernel("void(u4[:, ::1], f8[:, ::1], i8, f8[:, ::1], u4[::1], f8[:, ::1], f8[::1], f8[:, ::1])")
def run_few(
    operands: Rows,
    code: Floats,
    count: int,
    data: Floats,
    rows: Rows,
    view: Floats,
    uniforms: Floats,
    buffer: Floats,
) -> None:
    """As `run_in_chunks`. `operands` has the first six numbers of each instruction, and `code` its j, k, m and n."""
    if len(rows) <= WIDTH:
        _run(WIDTH, operands, code, count, data, rows, view, uniforms, buffer)
    else:
        _run((len(rows) + WIDTH - 1) & -WIDTH, operands, code, count, data, rows, view, uniforms, buffer)


@kernel(inline=True)
def _run(
    width: int,
    operands: Rows,
    code: Floats,
    count: int,
    data: Floats,
    rows: Rows,
    view: Floats,
    uniforms: Floats,
    buffer: Floats,
) -> None:
    registers, padded, agents = (
        memory.empty(count * width, np.float64),
        memory.empty(width, np.uint32),
        len(rows),
    )
    for lane in range(width):
        padded[lane] = rows[np.uint64(min(lane, agents - 1))]
    for number in range(len(code)):
        step, constants = operands[np.uint64(number)], code[np.uint64(number)]
        opcode, out, a, index = int(step[0]), step[1] * width, step[2] * width, step[5]
        if opcode == op.LOAD:
            cells = data[index]
            for lane in range(0, width, WIDTH):
                at = np.uint64(lane)
                some = (
                    padded[at],
                    padded[at + np.uint64(1)],
                    padded[at + np.uint64(2)],
                    padded[at + np.uint64(3)],
                )
                lanes.store(
                    registers, out + lane, (cells[some[0]], cells[some[1]], cells[some[2]], cells[some[3]])
                )
        elif opcode == op.STORE:
            for lane in range(width):
                data[index, padded[lane]] = registers[np.uint64(a + lane)]
        elif opcode == op.CONST:
            _each(op.CONST, registers, step, constants, width)
        elif opcode == op.UNIFORM:
            for lane in range(0, width, WIDTH):
                lanes.store(registers, out + lane, _all(uniforms[index]))
        elif opcode == op.PICK:
            _each(op.PICK, registers, step, constants, width)
        elif opcode == op.PICK_M_OR_B:
            _each(op.PICK_M_OR_B, registers, step, constants, width)
        elif opcode == op.PICK_B_OR_M:
            _each(op.PICK_B_OR_M, registers, step, constants, width)
        elif opcode == op.PICK_M_OR_N:
            _each(op.PICK_M_OR_N, registers, step, constants, width)
        elif opcode == op.COMPENSATE:
            _each(op.COMPENSATE, registers, step, constants, width)
        elif opcode == op.ADD:
            _each(op.ADD, registers, step, constants, width)
        elif opcode == op.SUBTRACT:
            _each(op.SUBTRACT, registers, step, constants, width)
        elif opcode == op.MULTIPLY:
            _each(op.MULTIPLY, registers, step, constants, width)
        elif opcode == op.DIVIDE:
            _each(op.DIVIDE, registers, step, constants, width)
        elif opcode == op.AFFINE:
            _each(op.AFFINE, registers, step, constants, width)
        elif opcode == op.MIN:
            _each(op.MIN, registers, step, constants, width)
        elif opcode == op.MAX:
            _each(op.MAX, registers, step, constants, width)
        elif opcode == op.CLAMP:
            _each(op.CLAMP, registers, step, constants, width)
        elif opcode == op.LESS:
            _each(op.LESS, registers, step, constants, width)
        elif opcode == op.LESS_EQUAL:
            _each(op.LESS_EQUAL, registers, step, constants, width)
        elif opcode == op.EQUAL:
            _each(op.EQUAL, registers, step, constants, width)
        elif opcode == op.ABS:
            _each(op.ABS, registers, step, constants, width)
        elif opcode == op.FLOOR:
            _each(op.FLOOR, registers, step, constants, width)
        elif opcode == op.SQRT:
            _each(op.SQRT, registers, step, constants, width)
        elif opcode == op.OUTPUT:
            for lane in range(width):
                buffer[index, np.uint64(min(lane, agents - 1))] = registers[np.uint64(a + lane)]
        elif opcode == op.INPUT:
            for lane in range(width):
                registers[np.uint64(out + lane)] = buffer[index, np.uint64(min(lane, agents - 1))]
        elif opcode == op.LOAD_AT:
            for lane in range(width):
                x, j = registers[np.uint64(a + lane)], constants[0]
                registers[np.uint64(out + lane)] = data[
                    int(j + x if 0 <= x < constants[1] else j), padded[lane]
                ]
        elif opcode == op.PEEK:
            for lane in range(width):
                x = registers[np.uint64(a + lane)]
                slot = np.uint64(np.int64(x if 0 < x < 2.0**53 else 0.0) & (SLOTS - 1))
                registers[np.uint64(out + lane)] = view[index, min(slot, np.uint64(view.shape[1] - 1))]
        else:
            results, second = registers[out:], registers[step[3] * width :]
            computed = agents if agents < WIDTH - 1 else width
            compute_function(opcode, results, registers[a:], second, constants[0], computed, uniforms)
            for lane in range(computed, width):
                results[np.uint64(lane)] = results[np.uint64(computed - 1)]


@kernel(inline=True)
def _all(value: float) -> Lanes:
    return value, value, value, value


@kernel(inline=True)
def _each(opcode: int, registers: Floats, step: Rows, constants: Floats, width: int) -> None:
    """Pass a constant `opcode`: the tests on it, and the loads that it has no use for, then fold away."""
    out, first, second, third = step[1] * width, step[2] * width, step[3] * width, step[4] * width
    j, k, m, n = _all(constants[0]), _all(constants[1]), _all(constants[2]), _all(constants[3])
    for lane in range(0, width, WIDTH):
        a, b = lanes.load(registers, first + lane), lanes.load(registers, second + lane)
        if opcode >= op.PICK:
            inside = b if opcode in (op.PICK, op.PICK_B_OR_M) else m
            outside = lanes.load(registers, third + lane) if opcode == op.PICK else b
            outside = m if opcode == op.PICK_B_OR_M else n if opcode == op.PICK_M_OR_N else outside
            value = lanes.if_at_most(j, a, lanes.if_at_most(a, k, inside, outside), outside)
        else:
            value = _evaluate(opcode, a, b, j, k)
        lanes.store(registers, out + lane, value)


@kernel(inline=True)
def _evaluate(opcode: int, a: Lanes, b: Lanes, j: Lanes, k: Lanes) -> Lanes:
    """`opcodes.evaluate`, on lanes."""
    yes, no = _all(1.0), _all(0.0)
    if opcode == op.CONST:
        return j
    if opcode == op.ADD:
        return lanes.add(a, b)
    if opcode == op.SUBTRACT:
        return lanes.subtract(a, b)
    if opcode == op.MULTIPLY:
        return lanes.multiply(a, b)
    if opcode == op.DIVIDE:
        return lanes.divide(a, b)
    if opcode == op.AFFINE:
        return lanes.add(lanes.multiply(a, j), k)
    if opcode == op.MIN:
        return lanes.if_less(b, a, b, a)
    if opcode == op.MAX:
        return lanes.if_less(a, b, b, a)
    if opcode == op.CLAMP:
        raised = lanes.if_less(a, j, j, a)
        return lanes.if_less(k, raised, k, raised)
    if opcode == op.LESS:
        return lanes.if_less(a, b, yes, no)
    if opcode == op.LESS_EQUAL:
        return lanes.if_at_most(a, b, yes, no)
    if opcode == op.EQUAL:
        return lanes.if_equal(a, b, yes, no)
    if opcode == op.ABS:
        return lanes.absolute(a)
    if opcode == op.FLOOR:
        return lanes.floor(a)
    if opcode == op.SQRT:
        return lanes.sqrt(a)
    return lanes.add(a, lanes.multiply(lanes.multiply(lanes.subtract(yes, a), j), a))  # COMPENSATE
