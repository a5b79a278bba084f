"""The types and meaning of arithmetic and comparison."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable

from gumption.core.types import BOOL, ENTITY, FLOAT, INT, UNKNOWN
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.access import living
from gumption.expressions.scope import Linker
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, Misuse, Value, article, number, number_type, scalar, vector_of


def remainder(a: Term, b: Term) -> Term:
    return Term(op.REMAINDER, a, b)


def floor_divide(a: Term, b: Term) -> Term:
    """Agrees with the remainder, as Python's does: 1 // 0.1 is 9."""
    return t.floor((a - remainder(a, b)) / b + 0.5)


def power(base: Term, exponent: Term) -> Term:
    return base * base if exponent.constant == 2 else Term(op.POWER, base, exponent)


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
        raise Misuse("there are no bitwise operators", "Write `and`, `or`, or ** for a power.")
    sign, apply = _ARITHMETIC[kind]
    if UNKNOWN in (a.type, b.type):
        return POISON
    if a.type.is_vector or b.type.is_vector:
        if sign in "+-" and a.type == b.type:
            return vector_of(map(apply, a.cells, b.cells), a, b)
        if sign in ("*", "/") and a.type.is_vector and b.type.is_number:
            return vector_of((apply(cell, b.term) for cell in a.cells), a, b)
        if sign == "*" and a.type.is_number:
            return vector_of((a.term * cell for cell in b.cells), a, b)
        hint = "Vectors add to vectors, and multiply or divide by numbers."
        raise Misuse(f"{sign} cannot combine {article(a.type)} and {article(b.type)}", hint)
    result = apply(number(a, sign), number(b, sign))
    whole = sign != "/" and (sign != "**" or (b.term.constant or -1) > 0) and number_type(a, b) == INT
    return scalar(INT if whole else FLOAT, result, a, b)


def compare(linker: Linker, kind: type[ast.cmpop], a: Value, b: Value) -> Value:
    if UNKNOWN in (a.type, b.type):
        return scalar(BOOL, t.FALSE)
    if kind in _ORDER:
        return scalar(BOOL, _ORDER[kind](number(a, "a comparison"), number(b, "a comparison")), a, b)
    alike = same(linker, a, b)
    return scalar(BOOL, alike if kind in (ast.Eq, ast.Is) else ~alike, a, b)


def same(linker: Linker, a: Value, b: Value) -> Term:
    if a.type == b.type == ENTITY:
        return t.equal(living(linker, a.term), living(linker, b.term))
    if a.type.names and b.type.names and not set(a.type.names) & set(b.type.names):
        raise Misuse(f"{a.type} never equals {b.type}")
    numbers = a.type.is_number and b.type.is_number
    if not (numbers or a.type == b.type or (a.type.is_text and b.type.is_text)):
        raise Misuse(f"{article(a.type)} cannot be compared with {article(b.type)}")
    return t.all_of(map(t.equal, a.cells, b.cells))


def truth(linker: Linker, value: Value) -> Value:
    """An entity is true while it exists. Other types must say what they are compared with."""
    if value.type == ENTITY:
        return scalar(BOOL, t.less(0.0, living(linker, value.term)), value)
    if value.type not in (BOOL, UNKNOWN):
        hint = "Compare it with something, as in `x > 0`." if value.type.is_number else ""
        raise Misuse(f"expected a condition, not {article(value.type)}", hint)
    return scalar(BOOL, value.term, value)
