"""Writes by expression: to the agent's own fields at once, and to other entities and globals at commit."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from gumption.core.edits import ADD, APPEND, REMOVE, SET
from gumption.core.errors import DefinitionError, mistake, suggest
from gumption.core.types import ENTITY, FLOAT, INT, UNKNOWN, Type
from gumption.documents.doc import Doc
from gumption.documents.schemas import JsonSchema, ReadContext, Schema, key_location
from gumption.expressions import access, maps
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, checked, typed_value
from gumption.expressions.edits import edited
from gumption.expressions.operators import arithmetic
from gumption.expressions.program import PendingWrites
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expr, Expression, parse
from gumption.expressions.terms import Term
from gumption.expressions.values import ExpressionError, Items, Value, article, assignable, blank, choose


class Assignment(NamedTuple):
    place: Expr
    value: Expr


class Assignments(Schema):
    """A mapping from places to expressions."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if not isinstance(doc.value, dict):
            return reading.expected(doc, "a mapping from fields to values", "Write it like {hp: hp - 1}.")
        return tuple(
            Assignment(parse(key, key_location(item), reading), _value(item, reading))
            for key, item in doc.value.items()
        )

    def json_schema(self) -> JsonSchema:
        entries = {"type": "object", "additionalProperties": Expression().json_schema()}
        return {"type": "object", "additionalProperties": {"anyOf": [Expression().json_schema(), entries]}}


def _value(doc: Doc, reading: ReadContext) -> Expr:
    """A mapping other than `{text: ...}` gives the entries of a map."""
    if not isinstance(doc.value, dict) or (
        list(doc.value) == ["text"] and isinstance(doc.value["text"].value, str)
    ):
        return Expression().read(doc, reading)
    entries = {key: Expression().read(item, reading) for key, item in doc.value.items()}
    text = "{" + ", ".join(f"{key}: {item.text}" for key, item in entries.items()) + "}"
    tree = ast.Dict([], [])
    for key, item in entries.items():
        if item.tree is None:
            return Expr(None, text, doc.at)
        for node in ast.walk(item.tree):
            vars(node).setdefault("source", item)
        tree.keys.append(name := ast.Constant(key))
        tree.values.append(item.tree)
        vars(name)["place"] = key_location(doc.value[key])
    vars(tree)["place"] = doc.at
    return Expr(tree, text, doc.at)


class RemoteWrite(NamedTuple):
    """Cells for `field` from its cell `offset` on. `entity` is None for a global, and 0 where nobody is meant."""

    field: str
    offset: int
    entity: Term | None
    cells: tuple[Term, ...]
    edits: Type | None = None  # The list or map, if `cells` are an operation, a key and a value for it.


@dataclass
class Writes:
    """`own` is by column, and reads the row as it was before any of them. None applies unless all are `ok`."""

    own: dict[int, Term] = field(default_factory=dict)
    remote: list[RemoteWrite] = field(default_factory=list)
    ok: Term = t.TRUE
    needs: list[tuple[str, Term]] = field(
        default_factory=list
    )  # What edits add to `ok`, with words for each failure.
    sums: list[tuple[str, Term, Term]] = field(
        default_factory=list
    )  # Own items that are added to: before, after.
    foreseen: list[RemoteWrite] = field(
        default_factory=list
    )  # Others' lists and maps as these writes leave them.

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


class _Edit(NamedTuple):
    """`whole` is the list or map as the agent sees it, and `key` is None where the assignment's value gives it."""

    text: str
    whole: Value
    key: Value | None


class _Place(NamedTuple):
    field: str
    type: Type
    offset: int = 0
    own: Value | None = None
    holders: Value | Items | None = None  # With neither `own` nor `holders`, it is a global.
    edit: _Edit | None = None


def compile_writes(scope: Scope, assignments: Sequence[Assignment], operation: int = SET) -> Writes:
    """Each expression sees the writes to the agent's own fields that stand before it."""
    writes = Writes()
    for place_expr, expr in assignments:
        if place_expr.tree is None:
            continue
        try:
            compiler, tree = Compiler(scope, place_expr), place_expr.tree
            if operation in (APPEND, REMOVE):
                place = _collection(compiler, tree, operation)
            else:
                place = _item(compiler, tree) if isinstance(tree, ast.Subscript) else _place(compiler, tree)
            if operation == ADD and not (
                place.type.is_number or place.type.is_vector or place.type == UNKNOWN
            ):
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
        if place.edit is None:
            _assign(scope, writes, place, f'"{place_expr.text}"', expr, operation == ADD)
        else:
            _edit(scope, writes, place, place.edit, place_expr.text, expr, operation)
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
        _write_own(scope, writes, place.field, place.own, cells)
    else:
        remote = [RemoteWrite(place.field, place.offset, id_, cells) for id_ in ids or [None]]  # type: ignore[list-item]
        writes.remote += remote
        writes.foreseen += remote if place.type.is_collection else []


def _write_own(scope: Scope, writes: Writes, name: str, own: Value, cells: Sequence[Term]) -> None:
    writes.own.update((int(home.j), cell) for home, cell in zip(own.cells, cells, strict=True))
    if (counter := scope.linker.layout.counters.get(name)) is not None:
        writes.own[counter] = t.load(counter) + 1


def _edit(
    scope: Scope, writes: Writes, place: _Place, edit: _Edit, text: str, expr: Expr, operation: int
) -> None:
    """An edit to another's list or map is tried on what the agent sees of it, and made at the commit."""
    type_ = edit.whole.type
    if type_.key is not None and edit.key is None:
        key = checked(scope, expr, lambda compiler, tree: maps.key_for(compiler, type_, tree), type_.key)
        value = blank(place.type)
    else:
        what = f'"{text}"' if edit.key else f'an item of "{text}"'
        key, value = edit.key or blank(INT), typed_value(scope, expr, place.type, what)
    holder = place.holders.term if isinstance(place.holders, Value) else t.TRUE
    given = [edit.whole.ok & key.ok & value.ok, holder, key.term, *value.cells, *edit.whole.cells]
    ok, holder, at, *rest = t.substitute(given, writes.own, writes.ok)
    cells, whole = tuple(rest[: place.type.width]), Value(type_, tuple(rest[place.type.width :]))
    entity = holder if place.holders else None
    for earlier in writes.foreseen if place.own is None else ():
        if earlier.field == place.field and (earlier.entity is None) == (entity is None):
            whole = choose(t.equal(earlier.entity or t.TRUE, holder), Value(type_, earlier.cells), whole)
    made = edited(scope.linker, whole, operation, Value(key.type, (at,)), cells)
    writes.ok &= ok
    writes.needs += [(f"{edit.text} {words}", ~writes.ok | holds) for words, holds in made.needs.items()]
    writes.ok &= t.all_of(made.needs.values())
    if place.own is not None:
        _write_own(scope, writes, place.field, place.own, made.cells)
        if operation == ADD and place.type.is_number:
            writes.sums.append((text, made.old[0], made.old[0] + cells[0]))
    else:
        writes.remote.append(RemoteWrite(place.field, 0, entity, (t.const(operation), at, *cells), type_))
        writes.foreseen.append(RemoteWrite(place.field, 0, entity, made.cells))


def _collection(compiler: Compiler, node: ast.expr, operation: int) -> _Place:
    """A list or map that is to be edited. The place has the type of its items or values."""
    place = _place(compiler, node)
    if place.type == UNKNOWN:
        return place
    if not place.type.is_collection:
        hint = "Write a part of a vector as pos.x." if place.type.is_vector else ""
        raise ExpressionError(f"expected a list or a map, not {article(place.type)}", hint)
    if operation == APPEND and place.type.key is not None:
        raise ExpressionError(
            "only a list can be appended to", "Write to a map with `set` or `add`, as bag[wood]."
        )
    if isinstance(node, ast.Attribute) and isinstance(place.holders, Value):
        # Through the holder that was found, so that a call in the way to it is made once.
        whole = access.field_through(compiler.linker, place.holders, node.attr, compiler.expr.place(node))
    else:
        whole = place.own or compiler.value(node)
    return place._replace(type=place.type.element, edit=_Edit(ast.unparse(node), whole, None))


def _item(compiler: Compiler, node: ast.Subscript) -> _Place:
    place = _collection(compiler, node.value, SET)
    if place.edit is None:
        return place
    if (type_ := place.edit.whole.type).key is not None:
        key = maps.key_for(compiler, type_, node.slice)
    else:
        key = assignable(compiler.value(node.slice, INT), INT, "an index")
    return place._replace(edit=place.edit._replace(key=key))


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
    if base.type.is_vector and isinstance(node.value, ast.Subscript):
        raise ExpressionError("a part of an item cannot be written", "Write the whole item.")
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
