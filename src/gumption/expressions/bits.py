"""Bit operations in two's complement. They are made of float operations, so they cost the kernel no opcode."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from itertools import pairwise

from gumption.core.types import INT, LARGEST_INT
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.terms import Term
from gumption.expressions.values import Value

_WEIGHTS = [*(2.0**place for place in range(53)), -(2.0**53)]


def _bits(x: Term) -> list[Term]:
    """From the lowest to the sign."""
    shifted = [t.floor(x / abs(weight)) for weight in _WEIGHTS]
    return [*(low - high * 2.0 for low, high in pairwise(shifted)), t.less(x, 0.0)]


def _usable(x: Value) -> Term:
    inside = t.at_most(-float(LARGEST_INT), x.term) & t.less(x.term, float(LARGEST_INT))
    return x.ok & inside & t.equal(t.floor(x.term), x.term)


def _bitwise(name: str, about: str, combine: Callable[[Term, Term], Term]) -> None:
    @function(name, "a, b", about)
    def build(compiler: Compiler, *nodes: ast.expr) -> Value:
        a, b = (compiler.number(node, name) for node in nodes)
        if b.term.constant == 0 and combine is not operator.and_:
            return Value(INT, (a.term + 0.0,), _usable(a) & b.ok)
        bits = map(combine, _bits(a.term), _bits(b.term))
        parts = [bit * weight for bit, weight in zip(bits, _WEIGHTS, strict=True) if bit.constant != 0]
        return Value(INT, (t.total(parts) + 0.0,), _usable(a) & _usable(b))


_bitwise("bit_and", "The bits that both whole numbers have. A fraction gives no value.", operator.and_)
_bitwise("bit_or", "The bits that either has.", operator.or_)
_bitwise("bit_xor", "The bits that only one has.", lambda a, b: t.absolute(a - b))
