"""Turns terms into the kernel's instructions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from gumption.core.arrays import Floats
from gumption.expressions import opcodes as op
from gumption.expressions.terms import Term, walk


class Code(NamedTuple):
    instructions: Floats
    registers: int


class _Step(NamedTuple):
    op: int
    args: tuple[int, ...]
    j: float
    k: float


def assemble(outputs: Mapping[int, Term], stores: Mapping[int, Term], results: Mapping[Term, int]) -> Code:
    """`outputs` are by buffer row and `stores` by column. `results` says where each call's results stand."""
    steps: list[_Step] = []
    numbers: dict[Term, int] = {}
    known: dict[tuple[object, ...], int] = {}
    for term in walk([*outputs.values(), *stores.values()], leaves=(op.RESULT,)):
        if term.op == op.RESULT:
            step = _Step(op.INPUT, (), results[term.args[0]] + term.j, 0.0)
        else:
            step = _Step(term.op, tuple(numbers[arg] for arg in term.args), term.j, term.k)
        # By their digits, because 0.0 and -0.0 are equal and must not be confused.
        key = (step.op, step.args, float(step.j).hex(), float(step.k).hex())
        numbers[term] = known.setdefault(key, len(steps))
        if numbers[term] == len(steps):
            steps.append(step)
    steps += [_Step(op.OUTPUT, (numbers[term],), row, 0.0) for row, term in outputs.items()]
    # Stores come last, since every load means the value from before the program.
    for column, term in stores.items():
        if not (term.op == op.LOAD and term.j == column):
            steps.append(_Step(op.STORE, (numbers[term],), column, 0.0))
    return _allocate(steps)


def _allocate(steps: list[_Step]) -> Code:
    """A register is reused as soon as its value is dead, so that few stay in the cache."""
    last_use = {arg: number for number, step in enumerate(steps) for arg in step.args}
    homes: list[int] = []
    free: list[int] = []
    count = 0
    rows = []
    for number, step in enumerate(steps):
        if not free:
            free.append(count)
            count += 1
        homes.append(free.pop())
        rows.append((step.op, homes[-1], *_three(homes[arg] for arg in step.args), step.j, step.k))
        free += (homes[arg] for arg in dict.fromkeys(step.args) if last_use[arg] == number)
        if number not in last_use:
            free.append(homes[-1])
    return Code(np.array(rows, np.float64).reshape(len(rows), 7), max(count, 1))


def _three(registers: Iterable[int]) -> list[int]:
    return [*registers, 0, 0, 0][:3]
