"""The `target` and `with` that `do`, `emit` and `node` pass on."""

from __future__ import annotations

import ast
from typing import NamedTuple

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.probe import probe
from gumption.core.codec import BOXED, Values
from gumption.core.types import ENTITY, OBJECT, Type
from gumption.documents.schemas import Key, MapOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import any_value
from gumption.expressions.game_calls import unpack
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expr, Expression
from gumption.expressions.values import Value, stored
from gumption.native.arrays import Bools, Rows

ARGUMENT_KEYS = {
    "target": Key(Expression(), "What it is aimed at. The default is the enclosing action's target, if any."),
    "with": Key(MapOf(Expression()), "Further values, by name.", {}),
}


class ArgumentValues(NamedTuple):
    """`ok` is None if every agent has all its values."""

    target: Values | None
    keywords: dict[str, Values]
    ok: Bools | None = None

    def take(self, positions: object) -> ArgumentValues:
        keywords = {key: values.take(positions) for key, values in self.keywords.items()}
        return ArgumentValues(self.target and self.target.take(positions), keywords)


_NOTHING = ArgumentValues(None, {})


def object_named(scope: Scope, expr: Expr) -> Value | None:
    """The `object` field that an expression is just the name of."""
    if not isinstance(expr.tree, ast.Name):
        return None
    cells = scope.linker.layout.fields.get(expr.tree.id)
    value = scope.names.get(expr.tree.id) or (cells and stored(cells))
    return value if value and value.type == OBJECT else None


class Arguments:
    def __init__(self, context: NodeContext, aimed: bool = True) -> None:
        def compiled(expr: Expr, expect: Type | None = None) -> Value:
            return object_named(context.scope, expr) or any_value(context.scope, expr, expect)

        inherited, written = (
            (context.scope.names.get("target"), context.spec["target"]) if aimed else (None, None)
        )
        # A callback declares no result type, so as a target it is taken to return an entity.
        is_call = written is not None and isinstance(written.tree, ast.Call)
        target = inherited if written is None else compiled(written, ENTITY if is_call else None)
        keywords = {key: compiled(expr) for key, expr in context.spec["with"].items()}
        values = [*([target] if target else []), *keywords.values()]
        ok = t.all_of(value.ok for value in values)
        self._table = context.table
        self._aimed, self._keys = target is not None, list(keywords)
        self._types, self._may_fail = [value.type for value in values], ok.constant != 1
        self._boxes = {
            position: boxes for position, value in enumerate(values) if (boxes := _boxes_of(context, value))
        }
        self._program = context.program([*(cell for value in values for cell in value.cells), ok])
        self.calls_game = t.calls_game(term for value in values for term in value.terms)

    def evaluate(self, rows: Rows) -> ArgumentValues:
        """The cells of an agent that is not `ok` are zeros."""
        if not self._types:
            return _NOTHING
        cells, ok = self._program.run(rows), None
        if self._may_fail and not cells[-1].all():
            ok = cells[-1] != 0
            cells[:, ~ok] = 0.0
        columns = unpack(self._types, cells)
        for position, name in self._boxes.items():
            if (column := columns[position]).type == OBJECT:
                column = Values(ENTITY, np.full((1, len(rows)), BOXED))
            columns[position] = column._replace(boxes=self._table.objects[name][rows])
        target = columns.pop(0) if self._aimed else None
        return ArgumentValues(target, dict(zip(self._keys, columns, strict=True)), ok)


def _boxes_of(context: NodeContext, value: Value) -> str | None:
    """The object column that holds the value, if it is an object field or a target that a fetcher listed."""
    if value.type == OBJECT and value.home:
        return value.home.name
    return context.inherited.get("boxes") if value is context.scope.names.get("target") else None


def shown(context: NodeContext, value: Value, rows: Rows) -> object:
    """One agent's value, for an explanation. An object of the game's is only named by its type."""
    if value.type == OBJECT and value.home:
        held = context.table.objects[value.home.name][rows[0]]
        return None if held is None else f"<{type(held).__name__}>"
    return probe(context, value, rows)
