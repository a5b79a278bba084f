"""Reading a map: the value at a key, and its keys and values as lists."""

from __future__ import annotations

import ast
from typing import NamedTuple, Protocol

from gumption.core.symbols import symbol
from gumption.core.types import BOOL, ENTITY, TEXT, UNKNOWN, Type
from gumption.expressions import terms as t
from gumption.expressions import values
from gumption.expressions.scope import Linker
from gumption.expressions.syntax import Expr
from gumption.expressions.terms import Term
from gumption.expressions.values import ExpressionError, Value

_NEVER_TEXT = ("true", "false", "none", "me", "target")


class KeyCompiler(Protocol):
    """The part of `Compiler` that reads a key."""

    @property
    def linker(self) -> Linker: ...
    @property
    def expr(self) -> Expr: ...
    def value(self, node: ast.expr, expect: Type | None = None) -> Value: ...
    def lookup(self, name: str) -> Value | None: ...


class Slot(NamedTuple):
    """The room for one item of a list, or for one entry of a map, whose key is the first cell."""

    used: Term
    cells: tuple[Term, ...]


def slots_of(whole: Value) -> list[Slot]:
    stride = whole.type.stride
    return [
        Slot(t.less(index, whole.term), whole.cells[1 + index * stride : 1 + (index + 1) * stride])
        for index in range(whole.type.limit)
    ]


def key_for(compiler: KeyCompiler, map_type: Type, node: ast.expr) -> Value:
    """Where keys are text, a bare name stands for itself, unless it is that of a field that holds text."""
    wanted = map_type.key
    assert wanted is not None
    if wanted == TEXT and isinstance(node, ast.Name) and node.id not in _NEVER_TEXT:
        found = compiler.lookup(node.id)
        if not (found and found.type.is_text):
            text = compiler.expr.spelling(node)
            return values.scalar(TEXT, t.const(compiler.linker.view.state.symbols.add(text)))
    key = compiler.value(node, wanted)
    if key.type == UNKNOWN:
        return values.blank(wanted)
    if not (key.type == ENTITY if wanted == ENTITY else key.type.is_text):
        raise ExpressionError(f"this map's keys are {wanted}, not {values.article(key.type)}")
    if key.type.names and wanted.names and not set(key.type.names) & set(wanted.names):
        raise ExpressionError(f"this map's keys are {wanted}, and {key.type} is never among them")
    return key


def matches(slots: list[Slot], key: Term) -> list[Term]:
    # Unused slots hold 0, which no other constant equals.
    return [t.equal(slot.cells[0], key) & (t.TRUE if key.constant else slot.used) for slot in slots]


def has_key(whole: Value, key: Value) -> Value:
    return values.scalar(BOOL, t.any_of(matches(slots_of(whole), key.term)), whole, key)


def value_at(whole: Value, key: Value) -> Value:
    slots, type_ = slots_of(whole), whole.type.element
    cells = (t.const(symbol(type_.names[0]) if type_.names else whole.type.missing),) * type_.width
    for slot, hit in zip(slots, matches(slots, key.term), strict=True):
        cells = tuple(t.select(hit, own, other) for own, other in zip(slot.cells[1:], cells, strict=True))
    return Value(type_, cells, whole.ok & key.ok)
