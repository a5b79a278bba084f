"""The functions that read an agent's memory, and attitudes."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from gumption.core.types import BOOL, ENTITY, FLOAT, TEXT, UNKNOWN, one_of
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, ExpressionError, Items, Value, article, assignable, scalar
from gumption.senses import slots as s
from gumption.senses.attitudes import attitudes_between
from gumption.senses.linker import SpatialLinker
from gumption.senses.perception import Perception


def _senses(compiler: Compiler[SpatialLinker], what: str) -> Perception | None:
    """None while checking a part that any kind may use."""
    found = compiler.linker.perception
    if found is None and not compiler.scope.any_field:
        raise ExpressionError(f"{what} needs senses", "Give the kind a `senses` key.")
    return found


def _memory_of(
    compiler: Compiler[SpatialLinker], what: str, node: ast.expr, parts: Sequence[int]
) -> tuple[Value, list[Term]]:
    """The entity, and these parts of the memory of it, which are 0 if there is none."""
    senses = _senses(compiler, what)
    given = compiler.value(node, ENTITY)
    entity, found = assignable(given, ENTITY, what), [t.ZERO] * len(parts)
    for slot in senses.slots if senses and given.type != UNKNOWN else ():
        match = t.equal(t.load(slot + s.WHO), entity.term)
        found = [t.select(match, t.load(slot + part), old) for part, old in zip(parts, found, strict=True)]
    return entity, found


@function("sees", "e", "Whether the agent's latest look saw the entity.")
def _sees(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    entity, (sensed,) = _memory_of(compiler, "sees", node, [s.SENSED])
    return scalar(BOOL, t.equal(sensed, s.SIGHT), entity)


@function("remembers", "e", "Whether the entity is in the agent's memory.")
def _remembers(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    entity, (who,) = _memory_of(compiler, "remembers", node, [s.WHO])
    return scalar(BOOL, t.less(0.0, who), entity)


@function("last_pos", "e", "Where the entity was last perceived. It has no value if that is not remembered.")
def _last_pos(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    point = compiler.settings.point
    entity, (who, *cells) = _memory_of(compiler, "last_pos", node, [s.WHO, *range(s.AT, s.AT + point.width)])
    return Value(point, tuple(cells), entity.ok & t.less(0.0, who))


@function("awareness_of", "e", "How aware the agent is of the entity, from 0 to 1.")
def _awareness_of(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    entity, (awareness,) = _memory_of(compiler, "awareness_of", node, [s.AWARENESS])
    return scalar(FLOAT, awareness, entity)


@function(
    "is_hostile", "e", "Whether the entity is of a hostile faction, or is remembered for hurting the agent."
)
def _is_hostile(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    entity, (hostile,) = _memory_of(compiler, "is_hostile", node, [s.PROVOKED])
    senses, linker = _senses(compiler, "is_hostile"), compiler.linker
    faction = t.peek(linker.view.row("faction", TEXT) + 1, entity.term)
    own = linker.layout.fields.get("faction")
    attitude = _between(compiler, t.load(own.column) if own and own.type.is_text else t.ZERO, faction)
    for name, listed in senses.attitudes.tolist() if senses else ():
        attitude = t.select(t.equal(faction, name), listed, attitude)
    return scalar(BOOL, (hostile | t.equal(attitude, s.HOSTILE)) & access.exists(linker, entity.term), entity)


def _between(compiler: Compiler[SpatialLinker], of: Term, towards: Term) -> Term:
    callee = t.Callee(partial(attitudes_between, compiler.linker.surroundings.attitudes), 1)
    return t.call(callee, compiler.reached, (of, towards))[0]


def faction_of(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    """A faction, or an entity's, which has no value if the entity lacks one."""
    given = compiler.value(node, TEXT)
    if given.type == ENTITY:
        row = compiler.linker.view.row("faction", TEXT)
        has_one = t.less(0.0, given.term) & t.equal(t.peek(row, given.term), given.term)
        return Value(TEXT, (t.peek(row + 1, given.term),), given.ok & has_one)
    if not given.type.is_text and given.type != UNKNOWN:
        raise ExpressionError(f"expected a faction or an entity, not {article(given.type)}")
    return assignable(given, TEXT, "a faction")


@function(
    "attitude", "of, towards", "`hostile`, `neutral` or `friendly`, between factions or those of entities."
)
def _attitude(compiler: Compiler[SpatialLinker], first: ast.expr, second: ast.expr) -> Value:
    of, towards = faction_of(compiler, first), faction_of(compiler, second)
    attitude, name = _between(compiler, of.term, towards.term), t.ZERO
    for number, text in enumerate(s.ATTITUDES):
        name = t.select(t.equal(attitude, number), compiler.linker.view.state.symbols.add(text), name)
    return scalar(one_of(*s.ATTITUDES), name, of, towards)


@function("remembered", "", "The entities in the agent's memory, as a list or as `targets`.")
def _remembered(compiler: Compiler[SpatialLinker]) -> Value | Items:
    if (senses := _senses(compiler, "remembered")) is None:
        return POISON
    ids = [t.load(slot + s.WHO) for slot in senses.slots]
    return Items(ENTITY, [Value(ENTITY, (who,), access.exists(compiler.linker, who)) for who in ids])
