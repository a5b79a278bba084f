"""Handles on one entity or a group, through which Python reads and writes fields.

Each kind has its own subclass of the handle with a descriptor for every field. That is quicker than a
look-up by name, and lets a user's field win over any method that a later release adds.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar, overload

import numpy as np

from gumption.core.codec import Values, decode, decode_column, encode, encode_column
from gumption.core.directory import TableRows
from gumption.core.errors import FieldTypeError, StaleEntityError, UnknownFieldError, UsageError, suggest
from gumption.core.handle_cache import address_of_field
from gumption.core.layout import ID, Cells
from gumption.core.store import EntityStore
from gumption.core.table import Table, boxed
from gumption.core.types import FLOAT, INT, LARGEST_INT, OBJECT, Type
from gumption.native import extension
from gumption.native.arrays import Bools, Floats, Ints

if TYPE_CHECKING or extension.COMPILING:

    class _HandleBase:
        def __init__(self, entity: float, row: int) -> None: ...

        # A type checker allows the use of fields only if it sees these.
        def __getattr__(self, name: str) -> Any: ...

        def __setattr__(self, name: str, value: Any) -> None: ...

    class _FieldBase:
        def __init__(self, address: int) -> None: ...

        def __get__(self, handle: object, owner: object = None) -> Any: ...

        def __set__(self, handle: object, value: Any) -> None: ...

else:  # From `native/compiler/handles.c`.
    _HandleBase, _FieldBase = extension.module().HandleBase, extension.module().FieldBase


class Handle(_HandleBase):
    """Reading an attribute that it lacks calls `_missing`, and writing one calls `__setitem__`."""

    __slots__ = ()
    _id: float
    _row: int
    _state: ClassVar[EntityStore]
    _table: ClassVar[Table]
    _properties: ClassVar[dict[str, _Field]]
    _unnamed: ClassVar[dict[str, _Field]]  # For the fields that are no attributes, once they have been used.

    def _live_row(self) -> int:
        """Raises `StaleEntityError` if the entity is gone."""
        if self._table.cells[ID, self._row] != self._id:
            raise StaleEntityError(f"{self._table.name} {int(self._id)} no longer exists")
        return self._row

    def _live_id(self, state: EntityStore) -> float:
        if self._state is not state:
            raise UsageError(f"{self!r} belongs to another world")
        self._live_row()
        return self._id

    def _address(self) -> Address:
        return Address(self._state, self._table, self._row, self._id)

    def _property(self, name: str) -> _Field:
        try:
            return self._properties[name]
        except KeyError:
            if (found := self._properties.get(_as_declared(name))) is None:
                raise unknown_field(self._table, name) from None
            return found

    def __getitem__(self, name: str) -> Any:
        return self._property(name).__get__(self)

    def __setitem__(self, name: str, value: Any) -> None:
        self._property(name).__set__(self, value)

    def _descriptor(self, cells: Cells, what: str) -> _Field:
        if (found := self._unnamed.get(cells.name)) is None:
            found = self._unnamed[cells.name] = _Field(type(self), cells, what)
        return found

    def _missing(self, name: str) -> Any:
        raise unknown_field(self._table, name)

    __iter__: ClassVar[None] = None

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._id == self._id

    def __hash__(self) -> int:
        return hash(self._id)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def unknown_field(table: Table, name: object) -> UnknownFieldError:
    hint = suggest(name, filter(str.isidentifier, table.layout.fields), "It has")
    return UnknownFieldError(f'{table.name} has no field "{name}". {hint}'.rstrip())


def field_of(table: Table, name: str) -> Cells:
    if (cells := table.layout.fields.get(name) or table.layout.fields.get(_as_declared(name))) is None:
        raise unknown_field(table, name)
    return cells


def _as_declared(name: str) -> str:
    """Fields have the names that Python's parser would read, which folds some letters into others."""
    return unicodedata.normalize("NFKC", name) if isinstance(name, str) else name


def bind_fields(cls: type[Handle]) -> None:
    """Give a kind's handles the fields of its table's present layout."""
    table = cls._table
    for name in vars(cls).get("_properties", ()):
        delattr(cls, name)
    fields = {name: cells for name, cells in table.layout.fields.items() if name.isidentifier()}
    cls._properties = {name: _Field(cls, cells, f"{table.name}.{name}") for name, cells in fields.items()}
    cls._unnamed = {}
    for name, accessor in cls._properties.items():
        setattr(cls, name, accessor)


class _Field(_FieldBase):
    """C reads and writes the common types in place. It calls `read` and `write` for the rest, and for errors."""

    def __init__(self, handle_class: type[Handle], cells: Cells, what: str) -> None:
        state, table = handle_class._state, handle_class._table  # noqa: SLF001
        self._handle_class, self._state, self._table, self._cells = handle_class, state, table, cells
        self._what, self._is_object = what, cells.type == OBJECT
        columns = cells.column, table.wake_column, table.layout.counters.get(cells.name, -1)
        place = id(handle_class), address_of_field(table, "data"), *columns, table.on_write is not None
        self._words = np.array([*place, *state.handle_caches.codec(cells.type)], np.int64)
        super().__init__(extension.module().address_of(self._words))

    def read(self, handle: Handle) -> Any:
        cells, row = self._cells, live_row(handle)
        if self._is_object:
            return self._table.objects[cells.name][row]
        value = decode(self._state, cells.type, self._table.data[cells.columns, row].tolist())
        if cells.type.key is not None:
            value.home = partial(self._reread, handle), partial(self._rewrite, handle)
        return value

    def _present(self, handle: Handle) -> _Field:
        """This field's descriptor, which a reload may have replaced."""
        return descriptor_of(handle, field_of(self._table, self._cells.name), self._what)

    def _reread(self, handle: Handle) -> Any:
        return self._present(handle).read(handle)

    def _rewrite(self, handle: Handle, value: Any) -> None:
        self._present(handle).write(handle, value)

    def write(self, handle: Handle, value: Any) -> None:
        table, (name, type_, first), row = self._table, self._cells, live_row(handle)
        if self._is_object:
            table.objects[name][row] = value
        else:
            for column, cell in enumerate(encode(self._state, type_, value, self._what), first):
                table.cells[column, row] = cell
        table.wake(row)
        table.note_write(name, row)

    def report(self, handle: Handle) -> None:
        """Tell the journal of a write that C has made."""
        if (on_write := self._table.on_write) is not None:
            on_write(self._table, self._cells.name, handle._row)  # noqa: SLF001


One = TypeVar("One", bound=Handle)


class Handles(Generic[One]):
    """Entities in an order. One that was read from a field or passed as targets may also hold None."""

    __slots__ = ("_ids", "_parts", "_state")

    def __init__(self, state: EntityStore, ids: Floats, parts: list[TableRows] | None = None) -> None:
        self._state = state
        self._ids = ids
        self._parts = parts

    @property
    def ids(self) -> Ints:
        return self._ids.astype(np.int64)

    @property
    def alive(self) -> Bools:
        """Which members still exist. `group[group.alive]` drops the others."""
        return self._state.directory.alive(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[One]:
        return map(self._state.handle, self._ids.tolist())

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __contains__(self, entity: object) -> bool:
        if not isinstance(entity, Handle):
            return False
        address = address_of(entity)
        return address.state is self._state and address.id in self._ids

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Handles):
            return other._state is self._state and np.array_equal(other._ids, self._ids)
        return isinstance(other, list | tuple) and list(self) == list(other)

    @overload
    def __getitem__(self, key: str) -> Any: ...
    @overload
    def __getitem__(self, key: int) -> One: ...
    @overload
    def __getitem__(self, key: slice | list[int] | Ints | Bools) -> Self: ...
    def __getitem__(self, key: Any) -> Any:
        """A field's values as a new array, one member, or the members that a slice, mask or list picks."""
        if isinstance(key, str):
            return self._read(key)
        if isinstance(key, int | np.integer):
            return self._state.handle(float(self._ids[key]))
        if (ids := self._ids[key]).ndim != 1:
            raise UsageError(f"a group is indexed by a name, number, slice, mask or flat list, not {key!r}")
        return type(self)(self._state, ids)

    def __setitem__(self, name: str, values: Any) -> None:
        """Write one value to every member, or a value to each."""
        if found := self._field(name):
            field = found[0][1]
            if field.type == OBJECT:
                column = object_column(values, len(self))
                for (table, rows, positions), _ in found:
                    table.objects[name][rows] = column[positions]
                    table.note_write(name, rows)
                return
            cells = self._encode(field, values)
            for (table, rows, positions), place in found:
                # NumPy scatters along one axis several times faster than along one of two.
                own, indices = cells if len(found) == 1 else cells[:, positions], rows.astype(np.intp)
                for offset in range(len(own)):
                    table.data[place.column + offset][indices] = own[offset]
                table.wake(rows)
                table.note_write(name, rows)

    def add(self, name: str, amounts: Any) -> None:
        """Add to a field. Unlike `+=`, this counts every mention of an entity that is a member twice."""
        if found := self._field(name):
            field = found[0][1]
            if not (field.type.is_number or field.type.is_vector):
                raise FieldTypeError(f'"{name}" is {field.type}, and only numbers and vectors add up')
            cells = self._encode(field, amounts)
            for (table, rows, positions), place in found:
                table.wake(rows)
                table.note_write(name, rows)
                for offset, part in enumerate(cells):
                    np.add.at(table.data[place.column + offset], rows, part[positions])
                if field.type == INT:  # It stops at its limit, as it does in a brain's `add`.
                    sums = table.data[place.column]
                    sums[rows] = sums[rows].clip(-LARGEST_INT, LARGEST_INT)

    def _encode(self, field: Cells, values: Any) -> Floats:
        cells = encode_column(self._state, field.type, values, len(self), f'the field "{field.name}"')
        return cells if cells.shape[1] == len(self) else np.broadcast_to(cells, (field.type.width, len(self)))

    def _read(self, name: str) -> Any:
        found = self._field(name)
        type_ = found[0][1].type if found else self._type_in_any_kind(name)
        if type_ == OBJECT:
            objects = np.empty(len(self), object)
            for (table, rows, positions), _ in found:
                objects[positions] = table.objects[name][rows]
            return objects
        if len(found) == 1:
            (table, rows, _), place = found[0]
            return decode_column(self._state, Values(type_, table.data[place.columns].take(rows, axis=1)))
        cells = np.empty((type_.width, len(self)))
        for (table, rows, positions), place in found:
            cells[:, positions] = table.data[place.columns].take(rows, axis=1)
        return decode_column(self._state, Values(type_, cells))

    def _type_in_any_kind(self, name: str) -> Type:
        """An empty group has no kind, yet `group["pos"][:, 0]` must work on it too."""
        layouts = (table.layout for _, table in sorted(self._state.tables.items()))
        return next((layout.fields[name].type for layout in layouts if name in layout.fields), FLOAT)

    def _field(self, name: str) -> list[tuple[TableRows, Cells]]:
        found = [(part, field_of(part.table, name)) for part in self._live_parts()]
        if len(found) > 1 and len({cells.type for _, cells in found}) > 1:
            types = ", ".join(f"{cells.type} in {part.table.name}" for part, cells in found)
            raise UsageError(f'"{name}" has different types in this group: {types}')
        return found

    def _live_parts(self) -> list[TableRows]:
        if self._parts is None or not self._all_alive(self._parts):
            self._parts = list(self._state.directory.parts(self._ids))
            if not self._all_alive(self._parts):
                position = int(np.argmin(self.alive))
                fate = "no longer exists" if self._ids[position] else "is None"
                raise StaleEntityError(f"member {position} of the group {fate}; use group[group.alive]")
        return self._parts

    def _all_alive(self, parts: list[TableRows]) -> bool:
        if len(parts) == 1:
            return parts[0].table.ids(parts[0].rows).tobytes() == self._ids.tobytes()
        found = sum(np.count_nonzero(table.ids(rows) == self._ids[at]) for table, rows, at in parts)
        return found == len(self)


def object_column(values: Any, count: int) -> Any:
    """A list or array of the right length gives a value to each entity; anything else goes to them all."""
    if isinstance(values, list) or (isinstance(values, np.ndarray) and values.ndim):
        if len(values) != count:
            raise FieldTypeError(f"an object field needs a value for each of {count} entities")
        return boxed(list(values))
    return np.repeat(boxed([values]), count)


class Address(NamedTuple):
    """Where a handle points. The entity may be gone."""

    state: EntityStore
    table: Table
    row: int
    id: float


# A handle's attributes are the user's fields, so the engine uses these functions in place of methods.
live_id = Handle._live_id  # noqa: SLF001
live_row = Handle._live_row  # noqa: SLF001
descriptor_of = Handle._descriptor  # noqa: SLF001


def address_of(handle: Handle) -> Address:
    return handle._address()  # noqa: SLF001


def table_of(handle: Handle) -> Table:
    return handle._table  # noqa: SLF001


def members_of(group: Handles[Any]) -> tuple[EntityStore, Floats]:
    """Its world's state and its ids, whether or not the members exist."""
    return group._state, group._ids  # noqa: SLF001


def live_parts(group: Handles[Any]) -> list[TableRows]:
    """Raises `StaleEntityError` if a member is gone."""
    return group._live_parts()  # noqa: SLF001
