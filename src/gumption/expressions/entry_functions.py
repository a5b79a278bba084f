"""The built-in functions of maps."""

from __future__ import annotations

import ast

from gumption.core.types import UNKNOWN, list_of
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.maps import slots_of
from gumption.expressions.values import POISON, ExpressionError, Value, article, blank, number


def _map(compiler: Compiler, node: ast.expr, what: str) -> Value:
    whole = compiler.value(node)
    if whole.type.key is None and whole.type != UNKNOWN:
        raise ExpressionError(f"{what} needs a map, not {article(whole.type)}")
    return whole


@function("keys", "map", "A map's keys, as a list.")
def _keys(compiler: Compiler, node: ast.expr) -> Value:
    whole = _map(compiler, node, "keys")
    if whole.type.key is None:
        return POISON
    cells = (whole.term, *(slot.cells[0] for slot in slots_of(whole)))
    return Value(list_of(whole.type.key, whole.type.limit), cells, whole.ok)


@function("values", "map", "A map's values, as a list. Their total is `sum(values(bag))`.")
def _values(compiler: Compiler, node: ast.expr) -> Value:
    whole = _map(compiler, node, "values")
    if whole.type.key is None:
        return POISON
    cells = (whole.term, *(cell for slot in slots_of(whole) for cell in slot.cells[1:]))
    return Value(list_of(whole.type.element, whole.type.limit), cells, whole.ok)


def _extreme_key(name: str, word: str, sign: float) -> None:
    @function(name, "map", f"The key with the {word} value. An empty map has none.")
    def build(compiler: Compiler, node: ast.expr) -> Value:
        whole = _map(compiler, node, name)
        if whole.type.key is None:
            return POISON
        number(blank(whole.type.element), name)
        first, *rest = slots_of(whole)
        key, best = first.cells[0], first.cells[1] * sign
        for slot in rest:
            score = slot.cells[1] * sign
            better = slot.used & t.less(best, score)
            key, best = t.select(better, slot.cells[0], key), t.select(better, score, best)
        return Value(whole.type.key, (key,), whole.ok & first.used)


_extreme_key("max_key", "greatest", 1.0)
_extreme_key("min_key", "least", -1.0)
