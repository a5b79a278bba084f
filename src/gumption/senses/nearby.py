"""The functions `nearby`, `nearest` and `best`, and totals over what `nearby` finds."""

from __future__ import annotations

import ast
import math
from dataclasses import replace

from gumption.core.layout import ID
from gumption.core.types import BOOL, ENTITY, FLOAT, INT, UNKNOWN
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.candidates import about
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import FUNCTIONS, function
from gumption.expressions.operators import arithmetic, truth
from gumption.expressions.terms import Term
from gumption.expressions.values import (
    POISON,
    ExpressionError,
    Value,
    blank,
    choose,
    number,
    number_type,
    scalar,
    stored,
    vector_of,
)
from gumption.senses.linker import SpatialLinker
from gumption.senses.neighbourhood import Neighbourhood
from gumption.senses.query import Query

_TOTALS = ("sum", "mean", "min", "max", "any", "all", "count", "len")


def around_agent(linker: SpatialLinker, radius: Term) -> tuple[Neighbourhood, list[Term]]:
    """The index, and the terms of a query around the agent that leaves the agent out."""
    return linker.neighbourhood, [*stored(linker.layout.fields["pos"]).cells, radius, t.load(ID)]


def query_in(compiler: Compiler[SpatialLinker], node: ast.expr) -> Query | None:
    """If the node is a call of `nearby`."""
    if not (isinstance(node, ast.Call) and getattr(node.func, "id", "") == "nearby"):
        return None
    keywords = FUNCTIONS["nearby"].checked_keywords(node)
    return Query(compiler, *node.args, **keywords)


def _count(query: Query) -> Value:
    return Value(INT, (query.count(),), query.ok)


@function(
    "nearby",
    "tag, radius, [where=], [limit=], [around=]",
    "How many others with the tag are within the radius. As `targets`, or in a total or `best`, all of them.",
)
def _nearby(compiler: Compiler[SpatialLinker], *nodes: ast.expr, **keywords: ast.expr) -> Value:
    return _count(Query(compiler, *nodes, **keywords))


@function(
    "nearest",
    "tag, [radius], [where=], [around=]",
    "The closest other entity with the tag, or none. A tie goes to the earlier.",
)
def _nearest(compiler: Compiler[SpatialLinker], *nodes: ast.expr, **keywords: ast.expr) -> Value:
    query = Query(compiler, *nodes, **keywords)
    return Value(ENTITY, (query.nearest(),), query.ok)


@function(
    "best",
    "entities, score",
    "The one of `nearby(...)` or of a list with the highest score, or none. A tie goes to the earlier.",
)
def _best(compiler: Compiler[SpatialLinker], source: ast.expr, score: ast.expr) -> Value:
    if not compiler.is_game_call(source) and (query := query_in(compiler, source)):
        value = query.inside.number(score, "a score")
        return Value(ENTITY, (query.least(value.ok, -value.term)[2],), query.ok)
    whole = compiler.items(source)
    if whole.type == UNKNOWN:
        return POISON
    if whole.type != ENTITY:
        raise ExpressionError("best needs nearby(...) or a list of entities")
    best, highest = blank(ENTITY), t.ZERO
    for item in whole.items:
        candidate = Value(ENTITY, item.cells)
        value = about(compiler, candidate, compiler.reached & whole.ok & item.ok).number(score, "a score")
        counts = item.ok & value.ok & t.between(value.term, -math.inf, math.inf)
        wins = counts & (~best.term | t.less(highest, value.term))
        best, highest = choose(wins, candidate, best), t.select(wins, value.term, highest)
    return scalar(ENTITY, best.term, whole)


def _field_of_each(compiler: Compiler, query: Query, node: ast.expr) -> Value:
    if not isinstance(node, ast.Attribute):
        return query.candidates.value
    base = _field_of_each(compiler, query, node.value)
    found = access.attribute(compiler.linker, base, node.attr, compiler.expr.place(node))
    if not isinstance(found, Value) or found.type.item is not None:
        raise ExpressionError("a list of lists is not possible")
    return found


def _total(compiler: Compiler[SpatialLinker], name: str, call: ast.Call, node: ast.expr) -> Value | None:
    """As for a list, an entity that lacks the field does not count."""
    if name not in _TOTALS or (query := query_in(compiler, call)) is None:
        return None
    if node is call and name in ("len", "count"):
        return _count(query)
    if node is call and name not in ("any", "all"):
        raise ExpressionError(f"{name} needs a field of the results", f"Write {name}(nearby(ore, 12).worth).")
    each = _field_of_each(compiler, query, node)
    if each.type == UNKNOWN:
        return POISON
    if name == "len":
        return Value(INT, (query.sums(each.ok, [])[0],), query.ok)
    if name in ("any", "all", "count"):
        count, true = query.sums(each.ok, [truth(compiler.linker, each).term])
        results = {"any": t.less(0.0, true), "all": t.equal(true, count), "count": true}
        return Value(INT if name == "count" else BOOL, (results[name],), query.ok)
    if name in ("min", "max"):
        sign = 1.0 if name == "min" else -1.0
        count, least, _ = query.least(each.ok, number(each, name) * sign)
        return Value(number_type(each), (least * sign,), query.ok & t.less(0.0, count))
    count, *sums = query.sums(each.ok, each.cells if each.type.is_vector else [number(each, name)])
    total = replace(
        vector_of(sums) if each.type.is_vector else scalar(number_type(each), sums[0]), ok=query.ok
    )
    return total if name == "sum" else arithmetic(ast.Div, total, Value(FLOAT, (count,), t.less(0.0, count)))


FUNCTIONS["nearby"] = replace(FUNCTIONS["nearby"], total=_total)
