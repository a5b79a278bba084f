"""Python's values to cells and back, one at a time or a column at a time. Every write is checked here."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gumption.core.arguments import is_real, is_whole
from gumption.core.entries import Entries
from gumption.core.errors import FieldTypeError, suggest
from gumption.core.store import EntityStore
from gumption.core.table import boxed
from gumption.core.types import LARGEST_INT, Type
from gumption.core.vectors import Vec2, Vec3
from gumption.native.arrays import Floats, Objects

# A negative number in an entity's cell means a value of the game's own, which is kept in an object column.
BOXED = -1.0

_ARRAY_KINDS = {"float": "fiu", "int": "iu", "bool": "b", "vec2": "fiu", "vec3": "fiu"}


class ValueTypeError(FieldTypeError):
    """Keeps the reason and the hint apart, for a definition's `Problem`."""

    def __init__(self, reason: str, hint: str) -> None:
        super().__init__(reason, hint)
        self.reason, self.hint = reason, hint

    def __str__(self) -> str:
        return f"{self.reason}. {self.hint}".rstrip()


class Values(NamedTuple):
    """A column of values of one type. `cells` has shape (type.width, n)."""

    type: Type
    cells: Floats
    boxes: Objects | None = None

    def take(self, positions: Any) -> Values:
        boxes = None if self.boxes is None else self.boxes[positions]
        return Values(self.type, self.cells[:, positions], boxes)


def unpack(types: Sequence[Type], cells: Floats) -> list[Values]:
    """Cut rows that were computed together into one column of values for each type."""
    columns, start = [], 0
    for type_ in types:
        columns.append(Values(type_, cells[start : start + type_.width]))
        start += type_.width
    return columns


def default_cells(
    state: EntityStore, type_: Type, default: Any, what: str = "the default"
) -> Sequence[float]:
    if type_.names:
        default = type_.names[0] if default is None else default
    for name in type_.all_names:
        state.symbols.add(name)
    if default is None or not type_.width:
        return [0.0] * type_.width
    state.symbols.keep(cells := encode(state, type_, default, what))
    return cells


def encode(state: EntityStore, type_: Type, value: Any, what: str) -> Sequence[float]:
    """`what` names the destination, for the error."""
    name = type_.name
    if name == "float" and _is_number(value):
        try:
            return (float(value),)
        except OverflowError:
            raise _type_error(type_, value, what, "It is too large for a float.") from None
    if name == "int" and is_whole(value):
        if abs(int(value)) > LARGEST_INT:
            raise _type_error(type_, value, what, "An int field holds at most 2**53.")
        return (float(value),)
    if name == "bool" and isinstance(value, bool | np.bool_):
        return (float(value),)
    if type_.is_text and isinstance(value, str):
        if type_.names and value not in type_.names:
            raise _type_error(type_, value, what, suggest(value, type_.names))
        return (state.symbols.add_value(value),)
    if name == "entity" and (value is None or isinstance(value, state.any_entity_class)):
        return (state.id_of(value),)
    if type_.is_vector and _is_collection(value):
        parts = list(value)
        if len(parts) == type_.width and all(map(_is_number, parts)):
            try:
                return [float(part) for part in parts]
            except OverflowError:
                raise _type_error(type_, value, what, "It is too large for a float.") from None
    if type_.item is not None and _is_collection(value):
        items = list(value)
        if len(items) > type_.limit:
            raise _type_error(type_, value, what, f"It has {len(items)} items; raise the field's `max`.")
        cells = [cell for item in items for cell in encode(state, type_.item, item, f"an item of {what}")]
        return [float(len(items)), *cells, *[0.0] * (type_.width - 1 - len(cells))]
    if type_.key is not None and isinstance(value, Mapping):
        return _encode_map(state, type_, type_.key, value, what)
    raise _type_error(type_, value, what)


def _encode_map(
    state: EntityStore, type_: Type, keys: Type, given: Mapping[Any, Any], what: str
) -> list[float]:
    if len(given) > type_.limit:
        raise _type_error(type_, given, what, f"It has {len(given)} entries; raise the field's `max`.")
    if None in given:
        raise _type_error(type_, given, what, "None cannot be a key.")
    entries = sorted(
        (
            *encode(state, keys, key, f"a key of {what}"),
            *encode(state, type_.element, value, f"{what}[{key!r}]"),
        )
        for key, value in given.items()
    )
    cells = [
        cell + 0.0 for entry in entries for cell in entry
    ]  # No -0.0, so that equal maps have equal cells.
    return [float(len(entries)), *cells, *[0.0] * (type_.width - 1 - len(cells))]


def _decode_map(state: EntityStore, type_: Type, keys: Type, cells: Sequence[float]) -> Entries:
    stride = type_.stride
    pairs = [
        (key, decode(state, type_.element, cells[start + 1 : start + stride]))
        for start in range(1, 1 + int(cells[0]) * stride, stride)
        if (key := decode(state, keys, cells[start : start + 1])) is not None
    ]
    entries = Entries(sorted(pairs, key=lambda pair: pair[0]) if keys.is_text else pairs)
    entries.by_entity = not keys.is_text
    return entries


def encode_column(state: EntityStore, type_: Type, values: Any, count: int, what: str) -> Floats:
    """One value for each of `count` entities, or one for them all. The shape is (width, count or 1)."""
    if isinstance(values, np.ndarray) and values.dtype.kind in _ARRAY_KINDS.get(type_.name, ""):
        shape = (count, type_.width) if type_.is_vector else (count,)
        if values.shape == shape:
            if type_.name == "int" and count and max(-int(values.min()), int(values.max())) > LARGEST_INT:
                raise _type_error(type_, values, what, "An int field holds at most 2**53.")
            return values.reshape(count, type_.width).T.astype(np.float64, order="C", copy=False)
    if isinstance(values, np.ndarray) and not values.ndim:
        values = values.item()
    if _is_collection(values) and not isinstance(values, np.ndarray):
        values = list(values)
    if not _is_column(type_, values, count):
        return np.array(encode(state, type_, values, what)).reshape(type_.width, 1)
    if len(values) != count:
        raise FieldTypeError(
            f"{what} needs one value, or one for each of {count} entities, not {len(values)}"
        )
    cells = np.array([encode(state, type_, value, what) for value in values])
    return np.ascontiguousarray(cells.reshape(count, type_.width).T)


def decode(state: EntityStore, type_: Type, cells: Sequence[float]) -> Any:
    """An entity that is gone reads as None, and is left out of a list and of a map's keys."""
    name = type_.name
    if name == "float":
        return cells[0]
    if name == "int":
        return int(cells[0])
    if name == "bool":
        return cells[0] != 0
    if name == "entity":
        return state.entity(cells[0])
    if type_.key is not None:
        return _decode_map(state, type_, type_.key, cells)
    if type_.item is None:
        return state.symbols.texts[cells[0]] if type_.is_text else tuple.__new__(_vector_class(type_), cells)
    if type_.item.name == "entity":
        ids = np.array(cells[1 : 1 + int(cells[0])])
        return state.group(ids[state.directory.alive(ids)])
    width = type_.item.width
    starts = range(1, 1 + int(cells[0]) * width, width)
    return [decode(state, type_.item, cells[start : start + width]) for start in starts]


def decode_each(state: EntityStore, values: Values) -> list[Any]:
    decoded = [decode(state, values.type, cells) for cells in values.cells.T.tolist()]
    if values.boxes is not None:
        for position in np.flatnonzero(values.cells[0] <= BOXED).tolist():
            decoded[position] = values.boxes[position]
    return decoded


def decode_column(state: EntityStore, values: Values) -> Any:
    """A fresh array with an entry an entity, or a group if the values are entities."""
    type_, cells, boxes = values
    if type_.is_vector:
        return cells.T.copy()
    if type_.name in _ARRAY_KINDS:
        return cells[0].astype({"float": np.float64, "int": np.int64, "bool": np.bool_}[type_.name])
    if type_.name == "entity" and (boxes is None or not (cells[0] <= BOXED).any()):
        return state.group(np.where(state.directory.alive(cells[0]), cells[0], 0.0))
    return boxed(decode_each(state, values))


def _vector_class(type_: Type) -> type[tuple[float, ...]]:
    return Vec2 if type_.name == "vec2" else Vec3


def _is_number(value: Any) -> bool:
    return type(value) is float or is_real(value)


def _is_collection(value: Any) -> bool:
    """Ordered things only: a set's order would change with the hash seed."""
    if isinstance(value, str | bytes | Mapping | set | frozenset):
        return False
    return value.ndim > 0 if isinstance(value, np.ndarray) else isinstance(value, Iterable)


def _is_column(type_: Type, values: Any, count: int) -> bool:
    """Whether `values` nests one level deeper than a single value of the type does."""
    if not _is_collection(values):
        return False
    if not type_.is_vector and type_.item is None:
        return True
    if not len(values):
        return not count
    first = values[0]
    if type_.item is not None and type_.item.is_vector and _is_collection(first):
        return not len(first) or _is_collection(first[0])
    return _is_collection(first)


def _type_error(type_: Type, value: Any, what: str, hint: str = "") -> FieldTypeError:
    value = dict(value) if isinstance(value, Entries) else value
    found = f"{type(value).__name__} {reprlib.repr(value)}"
    return ValueTypeError(f"{what} takes {type_}, not the {found}", hint)
