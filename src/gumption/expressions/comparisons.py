"""Comparisons, where one side settles what a bare name or a game function's result on the other side means."""

from __future__ import annotations

import ast
from typing import Protocol

from gumption.core.types import BOOL, FLOAT, TEXT, UNKNOWN, Type
from gumption.expressions import maps
from gumption.expressions import terms as t
from gumption.expressions.operators import compare
from gumption.expressions.values import ExpressionError, Items, Value, scalar


class OperandCompiler(maps.KeyCompiler, Protocol):
    """The part of `Compiler` that a comparison calls."""

    def where(self, condition: t.Term) -> OperandCompiler: ...
    def listed(self, node: ast.expr) -> Value | Items: ...
    def as_items(self, whole: Value | Items, node: ast.expr) -> Items: ...
    def is_untyped(self, node: ast.expr) -> bool: ...


def comparison(compiler: OperandCompiler, node: ast.Compare) -> Value:
    """In a chain such as `0 < x < f()`, a later link matters only where the earlier ones hold."""
    if any(isinstance(kind, ast.In | ast.NotIn) for kind in node.ops):
        if len(node.ops) > 1:
            raise ExpressionError(
                "`in` cannot be chained with another comparison", "Join the two with `and`."
            )
        found = _membership(compiler, node.left, node.comparators[0])
        return found if isinstance(node.ops[0], ast.In) else scalar(BOOL, ~found.term, found)
    left, right = _pair(compiler, node.left, node.comparators[0])
    result = compare(compiler.linker, type(node.ops[0]), left, right)
    for kind, after in zip(node.ops[1:], node.comparators[1:], strict=True):
        left, right = right, _against(compiler.where(result.holds), after, right.type)
        link = compare(compiler.linker, type(kind), left, right)
        result = Value(BOOL, (result.term & link.term,), result.ok & (~result.term | link.ok))
    return result


def _pair(compiler: OperandCompiler, first: ast.expr, second: ast.expr) -> tuple[Value, Value]:
    if _ambiguity(compiler, first) > _ambiguity(compiler, second):
        right = compiler.value(second)
        return _against(compiler, first, right.type), right
    left = compiler.value(first)
    return left, _against(compiler, second, left.type)


def _ambiguity(compiler: OperandCompiler, node: ast.expr) -> int:
    """How much the node's type depends on what it is compared with."""
    if compiler.is_untyped(node):
        return 2
    bare = isinstance(node, ast.Name) and compiler.lookup(node.id) is None
    return int(bare or isinstance(node, ast.Constant | ast.List | ast.Tuple))


def _against(compiler: OperandCompiler, node: ast.expr, other: Type) -> Value:
    # A function that is compared with one name, or with an int, is free to give any other.
    if other.is_text and compiler.is_untyped(node):
        other = TEXT
    return compiler.value(node, FLOAT if other.is_number else other)


def _membership(compiler: OperandCompiler, wanted: ast.expr, container: ast.expr) -> Value:
    if isinstance(container, ast.List | ast.Tuple | ast.Set):
        # Unlike a list's items, these may be `none`, and need only be comparable.
        if container.elts:
            item, first = _pair(compiler, wanted, container.elts[0])
            options = [first, *(_against(compiler, option, item.type) for option in container.elts[1:])]
        else:
            item, options = compiler.value(wanted), []
        found = Items(item.type, options, t.all_of(option.ok for option in options))
    else:
        whole = compiler.listed(container)
        if isinstance(whole, Value) and whole.type.key is not None:
            return maps.has_key(whole, maps.key_for(compiler, whole.type, wanted))
        found = compiler.as_items(whole, container)
        item = _against(compiler, wanted, found.type)
    if found.type == UNKNOWN:
        return scalar(BOOL, t.FALSE)
    matches = (compare(compiler.linker, ast.Eq, item, option).holds for option in found.items)
    return scalar(BOOL, t.any_of(matches), item, found)
