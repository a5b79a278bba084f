"""Reading through a value: another entity's field, a vector's part, a list's items, a global."""

from __future__ import annotations

from gumption.core.errors import Location, suggest
from gumption.core.layout import ID, Cells
from gumption.core.registry import Requirement
from gumption.core.types import ENTITY, FLOAT, OBJECT, UNKNOWN, Type
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions import values
from gumption.expressions.scope import Linker
from gumption.expressions.terms import Term
from gumption.expressions.values import ExpressionError, Items, Value


def exists(linker: Linker, entity: Term) -> Term:
    return _listed(linker.view.alive_row, entity)


def _listed(row: int, entity: Term) -> Term:
    return t.equal(t.peek(row, entity), entity) & t.less(0.0, entity)


def living(linker: Linker, entity: Term) -> Term:
    """The id, or 0 once the entity is gone."""
    return entity if entity.op == op.CONST else t.select(exists(linker, entity), entity, 0.0)


def readable(name: str, type_: Type) -> None:
    if type_ == OBJECT:
        raise ExpressionError(
            f'"{name}" holds an object of the game\'s', f"Only Python can use it, as me.{name}."
        )


def shared_type(linker: Linker, name: str, at: Location) -> Type:
    """The type of a field that is reached through an entity, on which all kinds must agree."""
    found = linker.ask(("field", name), lambda known: known.types_of(name))
    if not found:
        linker.requirements.append(Requirement("field", name, at))
        return UNKNOWN
    if len({type_ for _, type_ in found}) > 1:
        types = "; ".join(f"{type_} in {kind}" for kind, type_ in found)
        hint = (
            "A field that another entity reads needs one type in every kind. Rename one, or make them agree."
        )
        raise ExpressionError(f'"{name}" has different types: {types}', hint)
    readable(name, found[0][1])
    return found[0][1]  # type: ignore[no-any-return]


def field_through(linker: Linker, entity: Value, name: str, at: Location) -> Value:
    if (type_ := shared_type(linker, name, at)) == UNKNOWN:
        return values.POISON
    row = linker.view.row(name, type_)
    cells = tuple(t.peek(row + 1 + part, entity.term) for part in range(type_.width))
    seen = Value(type_, cells, _listed(row, entity.term))
    if name in linker.layout.fields:
        # An agent sees its own writes at once, by whatever route it reads them.
        seen = values.choose(
            t.equal(entity.term, t.load(ID)), values.stored(linker.layout.fields[name]), seen
        )
    return Value(type_, seen.cells, entity.ok & seen.ok)


def global_cells(linker: Linker, name: str, at: Location) -> Cells:
    cells: Cells | None = linker.ask(("global", name), lambda known: known.globals.fields.get(name))
    if cells is None:
        if linker.allow_unresolved("global", name, linker.definitions.globals.fields, at):
            return Cells(name, UNKNOWN, 0)
        hint = suggest(name, linker.definitions.globals.fields, "The globals are")
        raise ExpressionError(f'there is no global "{name}"', hint or "Declare it under `globals`.")
    readable(name, cells.type)
    return cells


def global_value(linker: Linker, name: str, at: Location) -> Value:
    cells = global_cells(linker, name, at)
    first = op.FIRST_GLOBAL_UNIFORM + cells.column
    return Value(cells.type, tuple(Term(op.UNIFORM, j=first + part) for part in range(cells.type.width)))


def axis(type_: Type, name: str) -> int:
    if name not in (axes := list("xyz"[: type_.width])):
        raise ExpressionError(f'{values.article(type_)} has no "{name}"', suggest(name, axes, "It has"))
    return axes.index(name)


def attribute(linker: Linker, base: Value | Items, name: str, at: Location) -> Value | Items:
    if base.type == UNKNOWN:
        return values.POISON
    if isinstance(base, Items) or base.type.item is not None:
        whole = items_of(linker, base)
        parts = [
            attribute(linker, item, name, at) for item in whole.items or [values.blank(whole.type, t.FALSE)]
        ]
        if not all(isinstance(part, Value) and not part.type.is_collection for part in parts):
            raise ExpressionError("a list of lists is not possible")
        return values.POISON if parts[0].type == UNKNOWN else Items(parts[0].type, parts, whole.ok)  # type: ignore[arg-type]
    if base.type.is_vector:
        return values.scalar(FLOAT, base.cells[axis(base.type, name)], base)
    if base.type != ENTITY:
        hint = f"Write [{name}] for an entry." if base.type.key else "Only entities and vectors have parts."
        raise ExpressionError(f'{values.article(base.type)} has no "{name}"', hint)
    return field_through(linker, base, name, at)


def items_of(linker: Linker, whole: Value | Items) -> Items:
    """A list of entities skips those that are gone."""
    if isinstance(whole, Items):
        return whole
    if (item := whole.type.item) is None:
        hint = "Use its keys() or its values(), as in sum(values(bag))." if whole.type.key else ""
        raise ExpressionError(f"expected a list, not {values.article(whole.type)}", hint)
    items = []
    for index in range(whole.type.limit):
        cells = whole.cells[1 + index * item.width : 1 + (index + 1) * item.width]
        present = exists(linker, cells[0]) if item == ENTITY else t.less(index, whole.term)
        items.append(Value(item, cells, present))
    return Items(item, items, whole.ok)


def item_at(linker: Linker, whole: Value | Items, index: Value) -> Value:
    """A negative index counts from the end. One that is out of range has no value."""
    if isinstance(whole, Value) and whole.home and (item := whole.type.item) and item != ENTITY:
        position = t.select(t.less(index.term, 0.0), index.term + whole.term, index.term)
        span = (whole.type.limit - 1) * item.width + 1
        first = whole.home.column + 1
        cells = tuple(Term(op.LOAD_AT, position * item.width, j=first + i, k=span) for i in range(item.width))
        return Value(item, cells, index.ok & t.at_most(0.0, position) & t.less(position, whole.term))
    listed = items_of(linker, whole)
    length = t.total(item.ok for item in listed.items)
    position = t.select(t.less(index.term, 0.0), index.term + length, index.term)
    found, before = values.blank(listed.type, t.FALSE), t.ZERO
    for candidate in listed.items:
        found = values.choose(candidate.ok & t.equal(before, position), candidate, found)
        before += candidate.ok
    return Value(found.type, found.cells, found.ok & listed.ok & index.ok)
