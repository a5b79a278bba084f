"""The functions `nearby` and `nearest`."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable
from functools import partial

from gumption.core.layout import ID
from gumption.core.types import ENTITY, FLOAT, INT
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.terms import Term
from gumption.expressions.values import Value, scalar, stored
from gumption.native.arrays import Floats
from gumption.senses.linker import SpatialLinker
from gumption.senses.neighbourhood import Neighbourhood, count_nearby, nearest_nearby


def around_agent(linker: SpatialLinker, radius: Term) -> tuple[Neighbourhood, list[Term]]:
    """The index, and the terms of a query around the agent that leaves the agent out."""
    return linker.neighbourhood, [*stored(linker.layout.fields["pos"]).cells, radius, t.load(ID)]


def tag_and_radius(
    compiler: Compiler[SpatialLinker], tag: ast.expr, radius: ast.expr | None
) -> tuple[str, Value]:
    name = compiler.word(tag, "a tag or a kind")
    compiler.linker.need_tag(name, compiler.expr.place(tag))
    return name, scalar(FLOAT, t.const(math.inf)) if radius is None else compiler.number(radius, "a radius")


def _query(compiler: Compiler[SpatialLinker], method: Callable[..., Floats], tag: str, radius: Value) -> Term:
    neighbourhood, query = around_agent(compiler.linker, radius.term)
    run = partial(method, neighbourhood.index(tag))
    return t.call(t.Callee(run, 1), compiler.reached & radius.ok, query)[0]


@function(
    "nearby", "tag, radius", "How many others with the tag are within the radius. As `targets`, all of them."
)
def _nearby(compiler: Compiler[SpatialLinker], tag: ast.expr, radius: ast.expr) -> Value:
    name, reach = tag_and_radius(compiler, tag, radius)
    return scalar(INT, _query(compiler, count_nearby, name, reach), reach)


@function(
    "nearest", "tag, [radius]", "The closest other entity with the tag, or none. A tie goes to the earlier."
)
def _nearest(compiler: Compiler[SpatialLinker], tag: ast.expr, radius: ast.expr | None = None) -> Value:
    name, reach = tag_and_radius(compiler, tag, radius)
    return scalar(ENTITY, _query(compiler, nearest_nearby, name, reach), reach)
