"""The built-in functions. Each is declared once, for the type checker and for the reference."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence
from functools import reduce

from gumption.core.types import BOOL, ENTITY, FLOAT, INT, UNKNOWN
from gumption.expressions import access, values
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.operators import arithmetic, remainder, truth
from gumption.expressions.scope import Build, Function
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, Value, assignable, number, number_type, scalar, vector_of

FUNCTIONS: dict[str, Function] = {}


def function(name: str, parameters: str, about: str) -> Callable[[Build], Build]:
    def declare(build: Build) -> Build:
        FUNCTIONS[name] = Function(name, parameters, about, build)
        return build

    return declare


def _numeric(
    name: str, parameters: str, about: str, make: Callable[..., Term], whole: bool | None = False
) -> None:
    """The result is an int if `whole`, or if that is None and all the arguments are ints."""

    def build(compiler: Compiler, *nodes: ast.expr) -> Value:
        given = [compiler.number(node, name) for node in nodes]
        type_ = number_type(*given) if whole is None else INT if whole else FLOAT
        return scalar(type_, make(*(value.term for value in given)), *given)

    function(name, parameters, about)(build)


def _round(x: Term) -> Term:
    below = t.floor(x)
    rest = x - below
    return below + (t.less(0.5, rest) | (t.equal(rest, 0.5) & t.equal(remainder(below, t.const(2)), 1.0)))


_numeric("abs", "x", "The size of x, without its sign.", t.absolute, None)
_numeric("sign", "x", "-1, 0 or 1.", lambda x: t.less(0.0, x) - t.less(x, 0.0), True)
_numeric("floor", "x", "The int at or below x.", t.floor, True)
_numeric("ceil", "x", "The int at or above x.", t.ceil, True)
_numeric("round", "x", "The nearest int; a half goes to the even one.", _round, True)
_numeric(
    "int", "x", "x without its fraction.", lambda x: t.select(t.less(x, 0.0), t.ceil(x), t.floor(x)), True
)
_numeric("float", "x", "An int or a bool as a float.", lambda x: x)
_numeric(
    "clamp", "x, low, high", "x, kept within the limits.", lambda x, a, b: t.minimum(t.maximum(x, a), b), None
)
_numeric("sqrt", "x", "The square root.", t.sqrt)
_numeric("exp", "x", "e to the power x.", lambda x: Term(op.EXP, x))
_numeric("log", "x", "The natural logarithm.", lambda x: Term(op.LOG, x))
_numeric("sin", "radians", "The sine.", lambda x: Term(op.SIN, x))
_numeric("cos", "radians", "The cosine.", lambda x: Term(op.COS, x))
_numeric("tan", "radians", "The tangent.", lambda x: Term(op.SIN, x) / Term(op.COS, x))
_numeric("tanh", "x", "The hyperbolic tangent.", lambda x: Term(op.TANH, x))
_numeric("atan2", "y, x", "The angle of (x, y), in radians.", lambda y, x: Term(op.ATAN2, y, x))
_numeric("radians", "degrees", "Degrees as radians.", lambda x: x * (math.pi / 180))
_numeric("degrees", "radians", "Radians as degrees.", lambda x: x * (180 / math.pi))


@function("lerp", "a, b, t", "The number or point that lies the share t of the way from a to b.")
def _lerp(compiler: Compiler, start: ast.expr, end: ast.expr, share: ast.expr) -> Value:
    a, b = compiler.value(start), compiler.value(end)
    return arithmetic(
        ast.Add, a, arithmetic(ast.Mult, arithmetic(ast.Sub, b, a), compiler.number(share, "lerp"))
    )


def _extreme(name: str, pick: Callable[[Term, Term], Term], worst: float) -> None:
    @function(name, "a, ...", f"The {'least' if worst > 0 else 'greatest'} of some numbers, or of a list.")
    def build(compiler: Compiler, *nodes: ast.expr) -> Value:
        if len(nodes) > 1:
            given = [compiler.number(node, name) for node in nodes]
            return scalar(number_type(*given), reduce(pick, (value.term for value in given)), *given)
        whole = compiler.items(nodes[0])
        best = reduce(pick, (t.select(i.ok, number(i, name), worst) for i in whole.items), t.const(worst))
        return Value(number_type(*whole.items), (best,), whole.ok & t.any_of(item.ok for item in whole.items))


_extreme("min", t.minimum, math.inf)
_extreme("max", t.maximum, -math.inf)


@function("len", "list", "How many items a list has, or entries a map. Entities that are gone do not count.")
def _len(compiler: Compiler, node: ast.expr) -> Value:
    whole = compiler.listed(node)
    if isinstance(whole, Value) and (whole.type.key or whole.type.item not in (None, ENTITY)):
        return scalar(INT, whole.term, whole)
    listed = compiler.as_items(whole, node)
    return scalar(INT, t.total(item.ok for item in listed.items), listed)


def _sum_of(whole: values.Items, what: str) -> Value:
    if whole.type == UNKNOWN:
        return POISON
    if whole.type.is_vector:
        axes = range(whole.type.width)
        return vector_of((t.total(t.select(i.ok, i.cells[a], 0.0) for i in whole.items) for a in axes), whole)
    parts = (t.select(item.ok, number(item, what), 0.0) for item in whole.items)
    return scalar(number_type(*whole.items), t.total(parts), whole)


@function("sum", "list", "The total of a list of numbers or vectors, such as `squad.hp`.")
def _sum(compiler: Compiler, node: ast.expr) -> Value:
    return _sum_of(compiler.items(node), "sum")


@function("mean", "list", "The average of a list of numbers or vectors. An empty list has none.")
def _mean(compiler: Compiler, node: ast.expr) -> Value:
    whole = compiler.items(node)
    count = t.total(item.ok for item in whole.items)
    return arithmetic(ast.Div, _sum_of(whole, "mean"), Value(FLOAT, (count,), t.less(0.0, count)))


@function("count", "list", "How many items are true.")
def _count(compiler: Compiler, node: ast.expr) -> Value:
    whole = compiler.items(node)
    return scalar(INT, t.total(truth(compiler.linker, item).holds for item in whole.items), whole)


@function("any", "list", "Whether some item is true.")
def _any(compiler: Compiler, node: ast.expr) -> Value:
    whole = compiler.items(node)
    return scalar(BOOL, t.any_of(truth(compiler.linker, item).holds for item in whole.items), whole)


@function("all", "list", "Whether every item is true.")
def _all(compiler: Compiler, node: ast.expr) -> Value:
    whole = compiler.items(node)
    return scalar(BOOL, t.all_of(~i.ok | truth(compiler.linker, i).term for i in whole.items), whole)


@function("vec2", "x, y", "A vector.")
@function("vec3", "x, y, z", "A vector.")
def _vector(compiler: Compiler, *nodes: ast.expr) -> Value:
    parts = [compiler.number(node, "a vector") for node in nodes]
    return vector_of((part.term for part in parts), *parts)


def _vectors(compiler: Compiler, what: str, *nodes: ast.expr) -> list[Value]:
    """An entity stands for its position."""
    given = []
    for node in nodes:
        value = compiler.value(node, compiler.settings.point)
        if value.type == ENTITY:
            value = access.field_through(compiler.linker, value, "pos", compiler.expr.place(node))
        if not (value.type.is_vector or value.type == UNKNOWN):
            raise values.ExpressionError(
                f"{what} needs a vector or an entity, not {values.article(value.type)}"
            )
        given.append(value)
    type_ = next((value.type for value in given if value.type != UNKNOWN), compiler.settings.point)
    pending = Value(UNKNOWN, (t.ZERO,) * type_.width)
    return [pending if v.type == UNKNOWN else assignable(v, type_, f"this {what}") for v in given]


def dot(a: Sequence[Term], b: Sequence[Term]) -> Term:
    return t.total(x * y for x, y in zip(a, b, strict=True))


def length(cells: Sequence[Term]) -> Term:
    return t.sqrt(dot(cells, cells))


@function("length", "v", "The length of a vector.")
def _length(compiler: Compiler, node: ast.expr) -> Value:
    (v,) = _vectors(compiler, "length", node)
    return scalar(FLOAT, length(v.cells), v)


@function("normalize", "v", "The same direction with length 1. The zero vector stays zero.")
def _normalize(compiler: Compiler, node: ast.expr) -> Value:
    (v,) = _vectors(compiler, "normalize", node)
    if v.type == UNKNOWN:
        return POISON
    size = length(v.cells)
    return vector_of((t.select(t.equal(size, 0.0), 0.0, cell / size) for cell in v.cells), v)


@function("dot", "a, b", "The dot product.")
def _dot(compiler: Compiler, *nodes: ast.expr) -> Value:
    a, b = _vectors(compiler, "dot", *nodes)
    return scalar(FLOAT, dot(a.cells, b.cells), a, b)


@function(
    "distance", "a, [b]", "The straight distance between two points or entities, or from the agent to one."
)
def _distance(compiler: Compiler, *nodes: ast.expr) -> Value:
    a, b = _vectors(compiler, "distance", *[ast.Name("pos"), *nodes][-2:])
    return scalar(FLOAT, length(arithmetic(ast.Sub, a, b).cells), a, b)


@function("random", "", "A random number from 0 up to 1.")
def _random(compiler: Compiler) -> Value:
    return scalar(FLOAT, compiler.scope.draw(compiler.reached))


@function("uniform", "low, high", "A random number from low up to high.")
def _uniform(compiler: Compiler, low: ast.expr, high: ast.expr) -> Value:
    a, b = compiler.number(low, "uniform"), compiler.number(high, "uniform")
    return scalar(FLOAT, a.term + (b.term - a.term) * compiler.scope.draw(compiler.reached), a, b)


@function("randint", "low, high", "A random int from low to high, both included.")
def _randint(compiler: Compiler, low: ast.expr, high: ast.expr) -> Value:
    a, b = (assignable(compiler.value(node, INT), INT, "randint") for node in (low, high))
    drawn = a.term + t.floor((b.term - a.term + 1) * compiler.scope.draw(compiler.reached))
    return Value(INT, (drawn,), a.ok & b.ok & t.at_most(a.term, b.term))


@function("chance", "p", "True with the probability p.")
def _chance(compiler: Compiler, node: ast.expr) -> Value:
    share = compiler.number(node, "chance")
    return scalar(BOOL, t.less(compiler.scope.draw(compiler.reached), share.term), share)


@function(
    "times_written",
    "field",
    "How often a field of the agent's own has been written, even with the same value.",
)
def _times_written(compiler: Compiler, node: ast.expr) -> Value:
    value = compiler.value(node)
    if value.type == UNKNOWN:
        return POISON
    if value.home is None:
        raise values.ExpressionError("times_written takes a whole field of the agent's own")
    return scalar(INT, t.load(compiler.linker.layout.count_writes(value.home.name)))
