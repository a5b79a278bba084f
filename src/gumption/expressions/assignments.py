"""Writes by expression: to the agent's own fields at once, and to other entities and globals at commit."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from gumption.core.errors import DefinitionError, mistake, suggest
from gumption.core.types import ENTITY, FLOAT, UNKNOWN, Type
from gumption.documents.doc import Doc
from gumption.documents.schemas import JsonSchema, ReadContext, Schema, key_location
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, checked
from gumption.expressions.operators import arithmetic
from gumption.expressions.program import PendingWrites
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expr, Expression, parse
from gumption.expressions.terms import Term
from gumption.expressions.values import ExpressionError, Items, Value, article, assignable


class Assignment(NamedTuple):
    place: Expr
    value: Expr


class Assignments(Schema):
    """A mapping from places to expressions."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if not isinstance(doc.value, dict):
            return reading.expected(doc, "a mapping from fields to values", "Write it like {hp: hp - 1}.")
        return tuple(
            Assignment(parse(key, key_location(item), reading), Expression().read(item, reading))
            for key, item in doc.value.items()
        )

    def json_schema(self) -> JsonSchema:
        return {"type": "object", "additionalProperties": Expression().json_schema()}


class RemoteWrite(NamedTuple):
    """Cells for `field` from its cell `offset` on. `entity` is None for a global, and 0 where nobody is meant."""

    field: str
    offset: int
    entity: Term | None
    cells: tuple[Term, ...]


@dataclass
class Writes:
    """`own` is by column, and reads the row as it was before any of them. None applies unless all are `ok`."""

    own: dict[int, Term] = field(default_factory=dict)
    remote: list[RemoteWrite] = field(default_factory=list)
    ok: Term = t.TRUE

    @property
    def terms(self) -> list[Term]:
        remote = [term for write in self.remote for term in (write.entity or t.ZERO, *write.cells)]
        return [self.ok, *self.own.values(), *remote]

    def apply(self, frame: PendingWrites, reached: Term) -> Term:
        """Make the agent's own writes in `frame`, and say where they could be made."""
        ok, *values = frame.read([self.ok, *self.own.values()], reached)
        for column, value in zip(self.own, values, strict=True):
            frame.write(column, value, reached & ok)
        return ok


class _Place(NamedTuple):
    field: str
    type: Type
    offset: int = 0
    own: Value | None = None
    holders: Value | Items | None = None  # With neither `own` nor `holders`, it is a global.


def compile_writes(scope: Scope, assignments: Sequence[Assignment], add: bool = False) -> Writes:
    """Each expression sees the writes to the agent's own fields that stand before it."""
    writes = Writes()
    for place_expr, expr in assignments:
        if place_expr.tree is None:
            continue
        try:
            place = _place(Compiler(scope, place_expr), place_expr.tree)
            if add and not (place.type.is_number or place.type.is_vector or place.type == UNKNOWN):
                raise ExpressionError(f"only numbers and vectors add up, and this is {article(place.type)}")
        except ExpressionError as error:
            scope.linker.problems += mistake(place_expr.at, error.message, error.hint).problems
            place = _Place("", UNKNOWN)
        except RecursionError:
            scope.linker.problems += mistake(place_expr.at, "the expression nests too deeply").problems
            place = _Place("", UNKNOWN)
        except DefinitionError as error:
            scope.linker.problems += error.problems
            place = _Place("", UNKNOWN)
        _assign(scope, writes, place, f'"{place_expr.text}"', expr, add)
    return writes


def _assign(scope: Scope, writes: Writes, place: _Place, what: str, expr: Expr, add: bool) -> None:
    def make(compiler: Compiler, tree: ast.expr) -> Value:
        value = assignable(compiler.value(tree, place.type), place.type, what)
        if add and place.own is not None:
            return assignable(arithmetic(ast.Add, place.own, value), place.type, what)
        return value

    value = checked(scope, expr, make, place.type)
    if place.type == UNKNOWN:
        return
    holders = place.holders
    entities = [] if holders is None else holders.items if isinstance(holders, Items) else [holders]
    ids = [t.select(entity.ok, entity.term, 0.0) for entity in entities]
    usable = value.ok & (holders.ok if holders else t.TRUE)
    ok, *rest = t.substitute([usable, *ids, *value.cells], writes.own, writes.ok)
    ids, cells = rest[: len(ids)], tuple(rest[len(ids) :])
    writes.ok &= ok
    if place.own is not None:
        writes.own.update((int(home.j), cell) for home, cell in zip(place.own.cells, cells, strict=True))
        if (counter := scope.linker.layout.counters.get(place.field)) is not None:
            writes.own[counter] = t.load(counter) + 1
    else:
        writes.remote += [RemoteWrite(place.field, place.offset, id_, cells) for id_ in ids or [None]]  # type: ignore[list-item]


def _place(compiler: Compiler, node: ast.expr) -> _Place:
    linker = compiler.linker
    if isinstance(node, ast.Attribute) and compiler.is_given(node.value, "me"):
        # This is the way to a field that a node's own name, such as `target`, hides.
        return _place(Compiler(replace(compiler.scope, names={}), compiler.expr), ast.Name(node.attr))
    if isinstance(node, ast.Name):
        if (value := compiler.lookup(node.id)) is None:
            names = (name for name in linker.layout.fields if name.isidentifier())
            raise ExpressionError(f'there is no field "{node.id}"', suggest(node.id, names, "The fields are"))
        if value.home is None and value.type != UNKNOWN:
            raise ExpressionError(f'"{node.id}" cannot be written here')
        return _Place(value.home.name if value.home else node.id, value.type, own=value)
    if not isinstance(node, ast.Attribute):
        raise ExpressionError(
            "this is not something that can be written", "Name a field, as in hp, pos.x or target.hp."
        )
    if compiler.is_given(node.value, "globals"):
        return _Place(node.attr, access.global_cells(linker, node.attr, compiler.expr.place(node)).type)
    base = compiler.any(node.value, ENTITY)
    if base.type.is_vector:
        whole, part = _place(compiler, node.value), access.axis(base.type, node.attr)
        own = whole.own and Value(FLOAT, (whole.own.cells[part],))
        return whole._replace(type=FLOAT, offset=part, own=own)
    if base.type.item and base.type.item.is_vector:
        raise ExpressionError("a part of a list cannot be written", "Write the whole list.")
    found = access.attribute(linker, base, node.attr, compiler.expr.place(node))
    if found.type == UNKNOWN:
        return _Place("", UNKNOWN)
    if isinstance(found, Items):
        # Every member that has the field is written, and the write succeeds even if none has.
        pairs = zip(access.items_of(linker, base).items, found.items, strict=False)
        members = [Value(ENTITY, member.cells, has.ok) for member, has in pairs]
        return _Place(node.attr, found.type, holders=Items(ENTITY, members, found.ok))
    assert isinstance(base, Value)
    return _Place(node.attr, found.type, holders=Value(ENTITY, base.cells, found.ok))
