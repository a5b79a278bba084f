"""What a checked expression is: a type, a term for each cell, and a term that says whether it has a value."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gumption.core.layout import Cells
from gumption.core.types import BOOL, FLOAT, INT, LARGEST_INT, UNKNOWN, Type, list_of, vector
from gumption.expressions import terms as t
from gumption.expressions.terms import Term


class ExpressionError(Exception):
    """A type error, raised where the place in the file is not known."""

    def __init__(self, message: str, hint: str = "") -> None:
        self.message, self.hint = message, hint


@dataclass(frozen=True, slots=True)
class Value:
    """`ok` is 0 for the agents for whom the expression read through a missing entity.

    `home` is set if the value is one of the agent's own fields, as it stands.
    """

    type: Type
    cells: tuple[Term, ...]
    ok: Term = t.TRUE
    home: Cells | None = None

    @property
    def term(self) -> Term:
        return self.cells[0]

    @property
    def terms(self) -> list[Term]:
        return [self.ok, *self.cells]

    @property
    def holds(self) -> Term:
        """A condition without a value is false."""
        return self.ok & self.term


@dataclass(frozen=True, slots=True)
class Items:
    """The items of a list, or a field of each entity in a list. An item counts only where it is `ok`."""

    type: Type
    items: Sequence[Value]
    ok: Term = t.TRUE


POISON = Value(UNKNOWN, (t.ZERO,))


def scalar(type_: Type, cell: Term, *sources: Value | Items) -> Value:
    return Value(type_, (cell,), t.all_of(source.ok for source in sources))


def vector_of(cells: Iterable[Term], *sources: Value | Items) -> Value:
    parts = tuple(cells)
    return Value(vector(len(parts)), parts, t.all_of(source.ok for source in sources))


def stored(cells: Cells) -> Value:
    return Value(cells.type, tuple(map(t.load, range(cells.column, cells.columns.stop))), home=cells)


def blank(type_: Type, ok: Term = t.TRUE) -> Value:
    return Value(type_, (t.ZERO,) * type_.width, ok)


def choose(condition: Term, yes: Value, no: Value) -> Value:
    cells = tuple(t.select(condition, a, b) for a, b in zip(yes.cells, no.cells, strict=True))
    return Value(yes.type, cells, t.select(condition, yes.ok, no.ok))


def number(value: Value, what: str) -> Term:
    """As in Python, a bool counts as 0 or 1."""
    if not (value.type.is_number or value.type in (BOOL, UNKNOWN)):
        raise ExpressionError(f"{what} needs a number, not {article(value.type)}")
    return value.term


def number_type(*values: Value) -> Type:
    return FLOAT if any(value.type == FLOAT for value in values) else INT


def common_type(a: Type, b: Type) -> Type | None:
    """The type that can hold a value of either."""
    if a == b:
        return a
    if a.is_number and b.is_number:
        return FLOAT
    if a.item and b.item:
        item = common_type(a.item, b.item) if a.limit and b.limit else a.item if a.limit else b.item
        return item and list_of(item, max(a.limit, b.limit))
    if a.is_text and b.is_text:
        return (
            Type("one_of", tuple(dict.fromkeys(a.names + b.names))) if a.names and b.names else Type("text")
        )
    return None


def assignable(value: Value, type_: Type, what: str) -> Value:
    """The value as it would be stored in `what`."""
    given = value.type
    if UNKNOWN in (given, type_):
        return blank(type_)
    if not _fits(given, type_):
        hint = "Use int(), round() or //." if (given, type_) == (FLOAT, INT) else ""
        if given.item and type_.item and given.limit > type_.limit:
            hint = "Raise its `max`."
        if given.key and type_.key and given.limit > type_.limit:
            hint = "Raise its `max`."
        raise ExpressionError(f"{what} takes {type_}, not {article(given)}", hint)
    if type_ == INT:
        # An int holds no infinity or NaN, which is what dividing by zero gives, and no negative zero.
        return Value(INT, (value.term + 0.0,), value.ok & t.between(value.term, -LARGEST_INT, LARGEST_INT))
    return widened(value, type_)


def widened(value: Value, type_: Type) -> Value:
    """The same value in a type that can hold it."""
    return Value(type_, value.cells + (t.ZERO,) * (type_.width - len(value.cells)), value.ok)


def exportable(value: Value) -> Value:
    """The value as Python can be given it. An int that came of dividing by zero has none."""
    return assignable(value, INT, "an int") if value.type == INT else value


def _fits(given: Type, wanted: Type) -> bool:
    if given.item is not None and wanted.item is not None:
        return not given.limit or (given.limit <= wanted.limit and _fits(given.item, wanted.item))
    if given.key is not None and wanted.key is not None:
        return (
            given.limit <= wanted.limit
            and _fits(given.key, wanted.key)
            and _fits(given.element, wanted.element)
        )
    if given.names and wanted.names:
        return set(given.names) <= set(wanted.names)
    return common_type(given, wanted) == wanted


def article(type_: Type) -> str:
    return str(type_) if type_.is_text else f"{'an' if type_.name[0] in 'aeiou' else 'a'} {type_}"
