"""Terms: the graph of float operations that expressions, curves and nodes' own logic all compile to.

A term has no effects, so equal terms are computed once and unused ones not at all. The constructors fold
constants, but only where the result keeps every bit: a folded term equals the plain one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from gumption.expressions import opcodes as op
from gumption.native.arrays import Floats, Rows


class Callee(NamedTuple):
    """Work that the expression kernel cannot do, by another kernel or by Python.

    `run(rows, arguments)` gives an array of shape (width, len(rows)).

    `game` names the game's function behind it. A `counted` one must be reached exactly once a use.
    """

    run: Callable[[Rows, Floats], Floats]
    width: int
    game: str = ""
    counted: bool = False


class Term:
    __slots__ = ("args", "callee", "j", "k", "op")

    def __init__(
        self, opcode: int, *args: Term, j: float = 0.0, k: float = 0.0, callee: Callee | None = None
    ):
        self.op, self.args, self.j, self.k, self.callee = opcode, args, j, k, callee

    @property
    def constant(self) -> float | None:
        return self.j if self.op == op.CONST else None

    def __add__(self, other: Operand) -> Term:
        a, b = _constant_last(self, term(other))
        if b.constant is None:
            return Term(op.ADD, a, b)
        if a.op == op.AFFINE and a.k == 0 and math.copysign(1, a.k) < 0:
            return Term(op.AFFINE, *a.args, j=a.j, k=b.j)
        return const(a.j + b.j) if a.op == op.CONST else Term(op.AFFINE, a, j=1.0, k=b.j)

    def __mul__(self, other: Operand) -> Term:
        a, b = _constant_last(self, term(other))
        if b.constant is None:
            return Term(op.MULTIPLY, a, b)
        if a.op == op.CONST:
            return const(a.j * b.j)
        # Adding -0.0 changes no number, whereas adding 0.0 would turn -0.0 into 0.0.
        return a if b.j == 1 else Term(op.AFFINE, a, j=b.j, k=-0.0)

    def __sub__(self, other: Operand) -> Term:
        b = term(other)
        return self + -b if op.CONST in (self.op, b.op) else Term(op.SUBTRACT, self, b)

    def __truediv__(self, other: Operand) -> Term:
        b = term(other)
        if self.op == b.op == op.CONST:
            with np.errstate(all="ignore"):
                return const(np.float64(self.j) / b.j)
        if b.op == op.CONST and abs(math.frexp(b.j)[0]) == 0.5 and 1e-300 < abs(b.j) < 1e300:
            return self * (1 / b.j)
        return Term(op.DIVIDE, self, b)

    def __neg__(self) -> Term:
        return self * -1.0

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: float) -> Term:
        return const(other) - self

    def __rtruediv__(self, other: float) -> Term:
        return const(other) / self

    def __and__(self, other: Term) -> Term:
        """Like `|` and `~`, for terms that are 0 or 1."""
        a, b = _constant_last(self, other)
        if b.op == op.CONST:
            return a if b.j else FALSE
        return a if a is b else Term(op.MULTIPLY, a, b)

    def __or__(self, other: Term) -> Term:
        a, b = _constant_last(self, other)
        if b.op == op.CONST:
            return TRUE if b.j else a
        return Term(op.MAX, a, b)

    def __invert__(self) -> Term:
        return equal(self, 0.0)


Operand: TypeAlias = Term | float


def const(value: float) -> Term:
    return Term(op.CONST, j=float(value))


TRUE, FALSE = const(1.0), const(0.0)
ZERO = FALSE
TICK = Term(op.UNIFORM, j=op.TICK_UNIFORM)


def term(operand: Operand) -> Term:
    return operand if isinstance(operand, Term) else const(operand)


def _constant_last(a: Term, b: Term) -> tuple[Term, Term]:
    return (b, a) if a.op == op.CONST else (a, b)


def load(column: int) -> Term:
    return Term(op.LOAD, j=column)


def argument(number: int) -> Term:
    """One of the arrays that are passed to `Program.run`."""
    return Term(op.INPUT, j=number)


def peek(row: int, entity: Term) -> Term:
    return Term(op.PEEK, entity, j=row)


def call(callee: Callee, reached: Term, arguments: Iterable[Term]) -> list[Term]:
    """The callee's results, which are 0 for the agents for whom it was not `reached`."""
    made = Term(op.CALL, reached, *arguments, callee=callee)
    return [Term(op.RESULT, made, j=row) for row in range(callee.width)]


def between(value: Term, least: float, most: float) -> Term:
    if value.op == op.CONST:
        return const(least <= value.j <= most)
    return Term(op.BETWEEN, value, j=least, k=most)


def less(left: Operand, right: Operand) -> Term:
    a, b = term(left), term(right)
    if b.op == op.CONST and b.j > -math.inf:
        return between(a, -math.inf, math.nextafter(b.j, -math.inf))
    if a.op == op.CONST and a.j < math.inf:
        return between(b, math.nextafter(a.j, math.inf), math.inf)
    return Term(op.LESS, a, b)


def at_most(left: Operand, right: Operand) -> Term:
    a, b = term(left), term(right)
    if b.op == op.CONST:
        return between(a, -math.inf, b.j)
    return between(b, a.j, math.inf) if a.op == op.CONST else Term(op.LESS_EQUAL, a, b)


def equal(left: Operand, right: Operand) -> Term:
    a, b = _constant_last(term(left), term(right))
    return between(a, b.j, b.j) if b.op == op.CONST else Term(op.EQUAL, a, b)


def differs(a: Term, b: Term) -> Term:
    """A value that stays NaN has not changed."""
    return ~equal(a, b) & (equal(a, a) | equal(b, b))


def finite(value: Term) -> Term:
    return between(value, -1.7976931348623157e308, 1.7976931348623157e308)


def clamp(value: Term, least: float, most: float) -> Term:
    if value.op == op.CONST:
        return const(min(max(value.j, least), most))
    low, high = _limits(value)
    return value if least <= low and high <= most else Term(op.CLAMP, value, j=least, k=most)


def _limits(value: Term, depth: int = 6) -> tuple[float, float]:
    """What a term lies within unless it is NaN. Rounding never reorders, so the ends map to the ends."""
    if value.op in (op.CONST, op.CLAMP):
        return value.j, value.j if value.op == op.CONST else value.k
    if depth and value.op in (op.AFFINE, op.MULTIPLY, op.DIVIDE):
        first, *second = (_limits(arg, depth - 1) for arg in value.args)
        if value.op == op.AFFINE:
            ends = [x * value.j + value.k for x in first]
        elif value.op == op.MULTIPLY:
            ends = [x * y for x in first for y in second[0]]
        else:
            ends = [x / y for x in first for y in second[0]] if second[0][0] > 0 else [math.nan]
        if all(map(math.isfinite, ends)):
            return min(ends), max(ends)
    return -math.inf, math.inf


def minimum(left: Term, right: Operand) -> Term:
    b = term(right)
    return clamp(left, -math.inf, b.j) if b.op == op.CONST else Term(op.MIN, left, b)


def maximum(left: Term, right: Operand) -> Term:
    b = term(right)
    return clamp(left, b.j, math.inf) if b.op == op.CONST else Term(op.MAX, left, b)


def select(condition: Term, yes: Operand, no: Operand) -> Term:
    a, b = term(yes), term(no)
    if condition.op == op.CONST:
        return a if condition.j else b
    if a is b:
        return a
    return (
        Term(op.SELECT_CONST, condition, b, j=a.j) if a.op == op.CONST else Term(op.SELECT, condition, a, b)
    )


def floor(value: Term) -> Term:
    return const(np.floor(value.j)) if value.op == op.CONST else Term(op.FLOOR, value)


def ceil(value: Term) -> Term:
    return 0.0 - floor(-value)


def absolute(value: Term) -> Term:
    return const(abs(value.j)) if value.op == op.CONST else Term(op.ABS, value)


def sqrt(value: Term) -> Term:
    return Term(op.SQRT, value)


def total(values: Iterable[Term]) -> Term:
    parts = list(values)
    return reduce(Term.__add__, parts) if parts else ZERO


def all_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__and__, conditions, TRUE)


def any_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__or__, conditions, FALSE)


def conjuncts(condition: Term) -> Iterator[Term]:
    """The parts of a condition that must all hold, from left to right."""
    pending = [condition]
    while pending:
        part = pending.pop()
        if part.op == op.MULTIPLY:
            pending += reversed(part.args)
        elif part.constant != 1:
            yield part


def walk(roots: Iterable[Term], leaves: tuple[int, ...] = ()) -> Iterator[Term]:
    """Each term once, after its arguments, left to right. Terms whose opcode is in `leaves` are not entered."""
    seen: set[Term] = set()
    entered: list[tuple[Term, Iterator[Term]]] = []  # Each with the terms that follow it.
    pending = iter(list(roots))
    while True:
        for current in pending:
            if current not in seen:
                seen.add(current)
                if current.args and current.op not in leaves:
                    entered.append((current, pending))
                    pending = iter(current.args)
                    break
                yield current
        else:
            if not entered:
                return
            current, pending = entered.pop()
            yield current


def callees(roots: Iterable[Term]) -> list[Callee]:
    return [found.callee for found in walk(roots) if found.callee is not None]


def calls_game(roots: Iterable[Term]) -> bool:
    return any(callee.game for callee in callees(roots))


def columns_read(roots: Iterable[Term]) -> set[int]:
    columns: set[int] = set()
    for found in walk(roots):
        if found.op in (op.LOAD, op.LOAD_AT):
            columns.update(range(int(found.j), int(found.j + max(found.k, 1))))
    return columns


def substitute(roots: Iterable[Term], columns: Mapping[int, Term], reached: Term = TRUE) -> list[Term]:
    """The same terms as if `columns` had been written first, and making calls only where `reached`."""
    roots = list(roots)
    done: dict[Term, Term] = {}
    for old in walk(roots):
        args = [done[arg] for arg in old.args]
        if old.op == op.CALL:
            args[0] = args[0] & reached
        new = old
        if any(a is not b for a, b in zip(args, old.args, strict=True)):
            new = Term(old.op, *args, j=old.j, k=old.k, callee=old.callee)
        if old.op == op.LOAD:
            new = columns.get(int(old.j), old)
        elif old.op == op.LOAD_AT:
            for column, value in columns.items():
                if old.j <= column < old.j + old.k:
                    new = select(equal(args[0], column - old.j), value, new)
        done[old] = new
    return [done[root] for root in roots]
