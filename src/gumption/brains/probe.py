"""Evaluates expressions for one agent, for an explanation."""

from __future__ import annotations

import ast
from typing import Any

from gumption.brains.context import NodeContext
from gumption.core.codec import decode
from gumption.core.types import BOOL
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.syntax import Expr
from gumption.expressions.values import Value, stored
from gumption.native.arrays import Rows

ASKS_THE_GAME = "depends on the game's function"


def probe(context: NodeContext, value: Value, rows: Rows) -> Any:
    """None if the expression has no value."""
    if t.calls_game(value.terms):
        return ASKS_THE_GAME
    ok, *cells = context.program(value.terms).run(rows)[:, 0].tolist()
    return decode(context.host.state, value.type, cells) if ok else None


def verdict_on(context: NodeContext, condition: t.Term, rows: Rows) -> str:
    holds = probe(context, Value(BOOL, (condition,)), rows)
    return ASKS_THE_GAME if holds is ASKS_THE_GAME else "true now" if holds else "false now"


def fields_in(context: NodeContext, expr: Expr, rows: Rows) -> dict[str, object]:
    """The present values of the agent's fields that an expression names, and of the queries that it reaches."""
    fields, given = context.linker.layout.fields, context.scope.names
    nodes = list(ast.walk(expr.tree or ast.Constant(0)))
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    shown = {
        name: given[name] if name in given else stored(fields[name])
        for name in names
        if name in given or name in fields
    }
    for node in nodes:
        found, reached = context.linker.queries.get((context.scope.node, node), (None, t.FALSE))
        if found is None or any(term.op == op.INPUT for term in t.walk([*found.terms, reached])):
            continue
        if probe(context, Value(BOOL, (reached,)), rows):
            shown[ast.unparse(node)] = found
    return {name: probe(context, value, rows) for name, value in shown.items()}


def falsehood(context: NodeContext, expr: Expr, condition: t.Term, rows: Rows) -> str | None:
    """A condition that is false now, with what it reads."""
    if probe(context, Value(BOOL, (condition,)), rows):
        return None
    read = ", ".join(f"{name} is {value}" for name, value in fields_in(context, expr, rows).items())
    return f"`{expr.text}` is false" + (f" ({read})" if read else "")
