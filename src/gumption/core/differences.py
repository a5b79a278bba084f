"""Where two snapshots differ. They have a difference exactly when their checksums are unequal."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from gumption.core.handles import Handle, Handles
from gumption.core.layout import ID, Cells
from gumption.core.snapshot import StateCopy
from gumption.core.state import UNHASHED
from gumption.core.symbols import symbol
from gumption.core.table import TableCopy
from gumption.core.types import Type
from gumption.native.arrays import Bools, Floats

_COMPARED_WHOLE = (
    str,
    bytes,
    int,
    range,
    set,
    frozenset,
    type,
    FunctionType,
    BuiltinFunctionType,
    Handle,
    Handles,
)
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80


@dataclass(frozen=True, slots=True)
class Difference:
    """The first value in which two states of a world differ.

    `column` is a field's name, or else starts with `@`. What belongs to no kind or entity has None there.
    """

    kind: str | None
    column: str
    entity: int | None
    first: Any
    second: Any

    @property
    def place(self) -> str:
        owner = self.kind if self.entity is None else f"{self.kind} {self.entity}"
        return f'"{self.column}" of {owner or "the world"}'

    @property
    def shown(self) -> tuple[str, str]:
        return _BRIEF.repr(self.first), _BRIEF.repr(self.second)

    def __str__(self) -> str:
        return "{} is {} in the first and {} in the second".format(self.place, *self.shown)

    def as_data(self) -> dict[str, Any]:
        """The values are text, since JSON has no way to write some of them."""
        first, second = self.shown
        place = {"kind": self.kind, "column": self.column, "entity": self.entity}
        return place | {"first": first, "second": second}


def first_difference(first: StateCopy, second: StateCopy) -> Difference | None:
    """Which entities exist comes first, then fields, then the engine's columns; each by name and entity order."""
    return next(_differences(first, second), None)


def _differences(first: StateCopy, second: StateCopy) -> Iterator[Difference]:
    if first.tick != second.tick:
        yield Difference(None, "@tick", None, first.tick, second.tick)
    if first.seed != second.seed:
        yield Difference(None, "@seed", None, first.seed, second.seed)
    kinds = sorted(first.tables.keys() | second.tables.keys())
    for name in kinds:
        yield from _population(name, first.tables.get(name), second.tables.get(name))
    tables: list[tuple[str | None, TableCopy, TableCopy]] = [(None, first.globals, second.globals)]
    tables += [
        (kind, first.tables[kind].in_full(), second.tables[kind].in_full())
        for kind in kinds
        if kind in first.tables and kind in second.tables
    ]
    found = [(kind, one, other, _unequal_columns(one, other)) for kind, one, other in tables]
    for engines in (False, True):
        for kind, one, other, columns in found:
            for name, row in columns:
                if name.startswith("@") == engines:
                    yield Difference(
                        kind or "globals",
                        _field_name(name, one, other),
                        None if kind is None else int(one.data[ID, row]),
                        _value(one, name, row, first.period.texts),
                        _value(other, name, row, second.period.texts),
                    )
    yield from _arrays("@map", *(np.empty(0) if s.edits is None else s.edits for s in (first, second)))
    for name in sorted(first.extras.keys() | second.extras.keys()):
        if not name.startswith(UNHASHED):
            yield from _arrays(f"@{name}", first.extras.get(name), second.extras.get(name))


def _population(kind: str, one: TableCopy | None, other: TableCopy | None) -> Iterator[Difference]:
    ids = [np.empty(0) if table is None else table.columns([ID])[0] for table in (one, other)]
    if np.array_equal(ids[0], ids[1]):
        return
    both = np.zeros((2, max(map(len, ids))))
    both[0, : len(ids[0])], both[1, : len(ids[1])] = ids
    for first, second in both[:, both[0] != both[1]][:, :1].T.astype(np.int64).tolist():
        entity = max(first, second) if max(first, second) > 0 else -min(first, second)
        yield Difference(kind, "@id", entity, _describe_id(first), _describe_id(second))


def _describe_id(entity: int) -> str:
    return f"{abs(entity)}, {'alive' if entity > 0 else 'gone'}" if entity else "not spawned"


def _unequal_columns(one: TableCopy, other: TableCopy) -> list[tuple[str, int]]:
    """Each with the first living row in which it differs. The tables hold the same entities."""
    names = one.layout.index.keys() | other.layout.index.keys()
    if one.layout is other.layout:
        suspects = (one.data.view(np.int64) != other.data.view(np.int64)).any(axis=1)
        names = {one.layout.columns[index].name for index in np.flatnonzero(suspects).tolist()}
    names |= one.layout.packed.keys() | other.layout.packed.keys()
    names = set(names) - {c.name for table in (one, other) for c in table.layout.columns if not c.hashed}
    live = one.data[ID] > 0
    unequal = ((name, _unequal(_cells(one, name), _cells(other, name)) & live) for name in sorted(names))
    return [(name, int(rows.argmax())) for name, rows in unequal if rows.any()]


def _cells(table: TableCopy, name: str) -> Floats:
    if name in table.layout.packed:
        return table.layout.packed[name].keys(table.data, np.arange(table.data.shape[1], dtype=np.uint32), {})
    index = table.layout.index.get(name)
    if index is None or (column := table.layout.columns[index]).scratch or column.packed:
        return np.zeros(table.data.shape[1])
    cells: Floats = table.data[index]
    if column.labels is not None:
        cells = np.array([0.0, *map(symbol, column.labels)])[cells.astype(np.intp)]
    return cells


def _unequal(one: Floats, other: Floats) -> Bools:
    """By their bits, so 0 is not -0, except that all NaNs are equal."""
    unequal: Bools = (one.view(np.int64) != other.view(np.int64)) & ((one == one) | (other == other))
    return unequal


def _value(table: TableCopy, name: str, row: int, texts: Mapping[float, str]) -> Any:
    """A whole field as plain values, or one of the engine's cells."""
    if name in table.layout.packed:
        own: dict[float, str] = {}
        (key,) = table.layout.packed[name].keys(table.data, np.array([row], np.uint32), own).tolist()
        return own[key] if key else key
    if (index := table.layout.index.get(name)) is None:
        return None
    cell = float(table.data[index, row])
    if (labels := table.layout.columns[index].labels) is not None:
        return labels[int(cell) - 1] if cell else None
    if (cells := _field(table, name)) is not None:
        return _plain(cells.type, table.data[cells.columns, row].tolist(), texts)
    return texts.get(cell, cell) if cell else cell


def _field(table: TableCopy, column: str) -> Cells | None:
    index = table.layout.index.get(column, -1)
    fields = table.layout.fields.values()
    return next((cells for cells in fields if 0 <= index - cells.column < cells.type.width), None)


def _field_name(column: str, one: TableCopy, other: TableCopy) -> str:
    cells = _field(one, column) or _field(other, column)
    return column if cells is None else cells.name


def _plain(type_: Type, cells: list[float], texts: Mapping[float, str]) -> Any:
    if type_.key is not None:
        entries = (
            cells[at : at + type_.stride] for at in range(1, 1 + int(cells[0]) * type_.stride, type_.stride)
        )
        return {_plain(type_.key, entry, texts): _plain(type_.element, entry[1:], texts) for entry in entries}
    if (item := type_.item) is not None:
        starts = range(1, 1 + int(cells[0]) * item.width, item.width)
        return [_plain(item, cells[start : start + item.width], texts) for start in starts]
    if type_.is_vector:
        return tuple(cells)
    if type_.is_text:
        return texts.get(cells[0], cells[0])
    if type_.name == "entity":
        return int(cells[0]) or None
    return {"int": int, "bool": bool}.get(type_.name, float)(cells[0])


def _arrays(name: str, one: Floats | None, other: Floats | None) -> Iterator[Difference]:
    if one is None or other is None or one.size != other.size:
        sizes = (None if values is None else f"{values.size} numbers" for values in (one, other))
        yield Difference(None, name, None, *sizes)
        return
    one, other = (np.asarray(values, np.float64).ravel() for values in (one, other))
    for index in np.flatnonzero(_unequal(one, other))[:1].tolist():
        yield Difference(None, name, None, float(one[index]), float(other[index]))


def attached_difference(first: Mapping[str, Any], second: Mapping[str, Any]) -> Difference | None:
    for name in sorted(first.keys() & second.keys()):
        for path, one, other in _value_differences(name, first[name], second[name], {}):
            return Difference(None, path, None, one, other)
    return None


def _value_differences(
    path: str, one: Any, other: Any, seen: dict[object, object]
) -> Iterator[tuple[str, Any, Any]]:
    """Copies are compared by what they hold, since `==` is identity for most classes and ambiguous for arrays."""
    if one is other or (id(one), id(other)) in seen:
        return
    seen[id(one), id(other)] = one, other  # Kept alive, so that their ids are not used again.
    if type(one) is not type(other) or isinstance(one, _COMPARED_WHOLE):
        if type(one) is not type(other) or one != other:
            yield path, one, other
    elif isinstance(one, float | complex | np.generic):
        if one != other and (one == one or other == other):
            yield path, one, other
    elif isinstance(one, np.ndarray):
        if one.dtype == object or not np.array_equal(one, other):
            yield from _value_differences(path, one.tolist(), other.tolist(), seen)
    elif isinstance(one, Mapping | list | tuple) and len(one) != len(other):
        yield path, one, other
    elif isinstance(one, Mapping) and one.keys() == other.keys():
        for key in one:
            yield from _value_differences(f"{path}[{key!r}]", one[key], other[key], seen)
    elif isinstance(one, list | tuple):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from _value_differences(f"{path}[{index}]", pair[0], pair[1], seen)
    elif next(_value_differences(path, _contents(one), _contents(other), seen), None):
        for name in sorted(getattr(one, "__dict__", {}).keys() & getattr(other, "__dict__", {}).keys()):
            yield from _value_differences(
                f"{path}.{name}", vars(one)[name], vars(other)[name], {(id(one), id(other)): one}
            )
        yield path, one, other


def _contents(value: Any) -> list[Any]:
    """What `deepcopy` would rebuild it from."""
    try:
        parts = value.__reduce_ex__(4)
    except TypeError:
        return [repr(value)]
    return [list(part) if isinstance(part, Iterator) else part for part in parts[1:]]
