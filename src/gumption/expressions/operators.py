"""The types and meaning of arithmetic and comparison."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable

from gumption.core.types import BOOL, ENTITY, FLOAT, INT, LARGEST_INT, UNKNOWN
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions import values
from gumption.expressions.access import items_of, living
from gumption.expressions.scope import Linker
from gumption.expressions.terms import Term
from gumption.expressions.values import ExpressionError, Value


def remainder(a: Term, b: Term) -> Term:
    return Term(op.REMAINDER, a, b)


def floor_divide(a: Term, b: Term) -> Term:
    """Agrees with the remainder, as Python's does: 1 // 0.1 is 9."""
    rest = remainder(a, b)
    quotient = (a - rest) / b
    below = t.floor(quotient)
    # The remainder reaches b only if a has the other sign and is negligible beside it, as in -1 // inf.
    return t.select(t.equal(rest, b), -1.0, below + t.less(0.5, quotient - below))


def power(base: Term, exponent: Term) -> Term:
    return base * base if exponent.constant == 2 else Term(op.POWER, base, exponent)


def whole_power(base: Term, exponent: int) -> Term:
    """By squaring, which is exact for every result that an int can hold."""
    result = base
    for bit in f"{exponent:b}"[1:]:
        result = result * result * base if bit == "1" else result * result
    return result if exponent else t.const(1)


_ARITHMETIC: dict[type[ast.operator], tuple[str, Callable[[Term, Term], Term]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", floor_divide),
    ast.Mod: ("%", remainder),
    ast.Pow: ("**", power),
}
_ORDER: dict[type[ast.cmpop], Callable[[Term, Term], Term]] = {
    ast.Lt: t.less,
    ast.LtE: t.at_most,
    ast.Gt: lambda a, b: t.less(b, a),
    ast.GtE: lambda a, b: t.at_most(b, a),
}


def arithmetic(kind: type[ast.operator], a: Value, b: Value) -> Value:
    if kind not in _ARITHMETIC:
        raise ExpressionError("there are no bitwise operators", "Write `and`, `or`, or ** for a power.")
    sign, apply = _ARITHMETIC[kind]
    if UNKNOWN in (a.type, b.type):
        return values.POISON
    if a.type.is_vector or b.type.is_vector:
        if sign in "+-" and a.type == b.type:
            return values.vector_of(map(apply, a.cells, b.cells), a, b)
        if sign in ("*", "/") and a.type.is_vector and b.type.is_number:
            return values.vector_of((apply(cell, b.term) for cell in a.cells), a, b)
        if sign == "*" and a.type.is_number:
            return values.vector_of((a.term * cell for cell in b.cells), a, b)
        hint = "Vectors add to vectors, and multiply or divide by numbers."
        raise ExpressionError(
            f"{sign} cannot combine {values.article(a.type)} and {values.article(b.type)}", hint
        )
    x, y = values.number(a, sign), values.number(b, sign)
    whole = sign != "/" and values.number_type(a, b) == INT
    if sign == "**" and whole and y.constant is not None and 0 <= y.constant <= LARGEST_INT:
        return values.scalar(INT, whole_power(x, int(y.constant)), a, b)
    return values.scalar(INT if whole and sign != "**" else FLOAT, apply(x, y), a, b)


def compare(linker: Linker, kind: type[ast.cmpop], a: Value, b: Value) -> Value:
    if UNKNOWN in (a.type, b.type):
        return values.scalar(BOOL, t.FALSE)
    if kind in _ORDER:
        return values.scalar(
            BOOL, _ORDER[kind](values.number(a, "a comparison"), values.number(b, "a comparison")), a, b
        )
    alike = same(linker, a, b)
    return values.scalar(BOOL, alike if kind in (ast.Eq, ast.Is) else ~alike, a, b)


def same(linker: Linker, a: Value, b: Value) -> Term:
    if a.type == b.type == ENTITY:
        return t.equal(living(linker, a.term), living(linker, b.term))
    if a.type.names and b.type.names and not set(a.type.names) & set(b.type.names):
        raise ExpressionError(f"{a.type} never equals {b.type}")
    if (both := values.common_type(a.type, b.type)) is None:
        raise ExpressionError(f"{values.article(a.type)} cannot be compared with {values.article(b.type)}")
    if both.item == ENTITY:
        if a.type.limit and b.type.limit:
            raise ExpressionError(
                "two lists of entities cannot be compared", "Use len(), `in`, or compare items."
            )
        return t.equal(t.total(i.ok for side in (a, b) for i in items_of(linker, side).items), 0.0)
    return t.all_of(map(t.equal, values.widened(a, both).cells, values.widened(b, both).cells))


def truth(linker: Linker, value: Value) -> Value:
    """An entity is true while it exists. Other types must say what they are compared with."""
    if value.type == ENTITY:
        return values.scalar(BOOL, t.less(0.0, living(linker, value.term)), value)
    if value.type not in (BOOL, UNKNOWN):
        hint = "Compare it with something, as in `x > 0`." if value.type.is_number else ""
        raise ExpressionError(f"expected a condition, not {values.article(value.type)}", hint)
    return values.scalar(BOOL, value.term, value)
