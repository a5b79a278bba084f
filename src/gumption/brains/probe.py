"""Evaluates expressions for one agent, for an explanation."""

from __future__ import annotations

import ast
from typing import Any

from gumption.brains.context import NodeContext
from gumption.core.codec import decode
from gumption.core.types import BOOL, UNKNOWN
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.syntax import Expr
from gumption.expressions.values import Value, stored
from gumption.native.arrays import Floats, Rows

ASKS_THE_GAME = "depends on the game's function"


def probe(context: NodeContext, value: Value, rows: Rows, target: Floats | None = None) -> Any:
    """None if the expression has no value."""
    if t.calls_game(value.terms):
        return ASKS_THE_GAME
    program = context.program(value.terms)
    ok, *cells = (program.run(rows) if target is None else program.run(rows, target))[:, 0].tolist()
    return decode(context.host.state, value.type, cells) if ok else None


def verdict_on(context: NodeContext, condition: t.Term, rows: Rows) -> str:
    holds = probe(context, Value(BOOL, (condition,)), rows)
    return ASKS_THE_GAME if holds is ASKS_THE_GAME else "true now" if holds else "false now"


def fields_in(
    context: NodeContext, expr: Expr, rows: Rows, node_id: str = "", target: Floats | None = None
) -> dict[str, object]:
    """The present values of the agent's fields that an expression names, and of what it looks up and calls.

    `node_id` is the id under which it was compiled, if that is not the context's. `target` is a candidate's cells.
    """
    fields, given = context.linker.layout.fields, context.scope.names
    nodes = list(ast.walk(expr.tree or ast.Constant(0)))
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    shown = {
        name: probe(context, given[name] if name in given else stored(fields[name]), rows)
        for name in names
        if name in given or name in fields
    }
    for node in nodes:
        value, reached = context.linker.readings.get((node_id or context.id, node), (None, t.TRUE))
        if value is None or not _is_shown(node, value, reached, target is not None and "it" not in names):
            continue
        if probe(context, Value(BOOL, (reached,)), rows, target):
            shown[ast.unparse(node)] = probe(context, value, rows, target)
    return shown


def _is_shown(node: ast.AST, value: Value, reached: t.Term, has_target: bool) -> bool:
    """A random draw would come out differently, and the game's answers are taken from the journal instead."""
    terms = list(t.walk([*value.terms, reached]))
    if value.type == UNKNOWN or all(cell.constant is not None for cell in value.cells):
        return False
    if (isinstance(node, ast.Attribute) and value.type.is_vector) or any(one.op == op.DRAW for one in terms):
        return False
    if t.calls_game([*value.terms, reached]):
        return False
    return has_target or all(one.op != op.INPUT for one in terms)


def falsehood(context: NodeContext, expr: Expr, condition: t.Term, rows: Rows) -> str | None:
    """A condition that is false now, with what it reads."""
    if probe(context, Value(BOOL, (condition,)), rows):
        return None
    values = fields_in(context, expr, rows).items()
    read = ", ".join(f"{name} is {value}" for name, value in values)
    return f"`{expr.text}` is false" + (f" ({read})" if read else "")
