"""The game's own objects, whose attributes are copied into fields before a step and out of them after it.

Bindings are not state. What they copy in is an ordinary write, so histories and recordings keep it.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gumption.core.arguments import is_real
from gumption.core.codec import Values, decode_each, encode
from gumption.core.errors import FieldTypeError, UsageError
from gumption.core.handles import Handles, address_of, field_of, live_parts, members_of
from gumption.core.state import State
from gumption.core.table import Table
from gumption.core.types import FLOAT, OBJECT, Type
from gumption.engine.attributes import Attribute, Getter, Setter, getter, setter
from gumption.engine.interpolation import Interpolation
from gumption.native.arrays import Floats


class BindingOptions(NamedTuple):
    """What `bind` was given."""

    read: Mapping[str, Attribute]
    write: Mapping[str, Attribute]
    scale: float | Mapping[str, float]
    interpolate: bool
    on_gone: Callable[[Any], object] | None


class _BatchKey(NamedTuple):
    """Bindings that agree on this are copied together, a column at a time. Each field has its scale."""

    table: Table
    read: tuple[tuple[str, float], ...]
    write: tuple[tuple[str, float], ...]
    interpolate: bool


@dataclass(slots=True)
class _Binding:
    key: _BatchKey
    owner: Any
    getters: dict[str, Getter]
    setters: dict[str, Setter]
    on_gone: Callable[[Any], object] | None
    # What the object held after a field that goes both ways was last copied. Reading that back would round
    # a position to pixels, or undo a rollback, so only a change from it counts as the game's.
    seen: dict[str, list[float]] = field(default_factory=dict)


class _Batch(NamedTuple):
    key: _BatchKey
    group: Handles[Any]
    members: list[_Binding]


class _Write(NamedTuple):
    batch: _Batch
    name: str
    cells: Floats
    scale: float


class Bindings:
    def __init__(self, state: State, interpolation: Interpolation) -> None:
        self._state, self._interpolation = state, interpolation
        self._bindings: dict[float, _Binding] = {}
        self._batches: list[_Batch] | None = None
        self._gone: deque[_Binding] = deque()
        self.used = False  # Whether anything has ever been bound.

    def owner_of(self, entity: float) -> Any:
        return binding.owner if (binding := self._bindings.get(entity)) else None

    def bind(self, ids: Floats, owners: Sequence[Any], options: BindingOptions) -> None:
        keys = {part.table: _batch_key(part.table, options) for part in self._state.directory.parts(ids)}
        made = {
            entity: _binding(keys[address_of(self._state.handle(entity)).table], owner, options)
            for entity, owner in zip(ids.tolist(), owners, strict=True)
        }
        batches = self._batched(made)
        writes = list(self._gather(batches))
        for batch in batches:  # First, because a setter that refuses must leave the world as it was.
            self._set(batch, skip=options.read)
        self._apply(writes)
        self._bindings |= made
        self._batches, self.used = None, True

    def unbind(self, ids: Iterable[float]) -> None:
        for entity in ids:
            self._bindings.pop(entity, None)
        self._batches = None

    def drop_gone(self) -> None:
        """After going back in time this cannot wait for a step, since a spawn may get an undone id."""
        gone = [members_of(batch.group)[1][~batch.group.alive] for batch in self._current()]
        for entity in sorted(entity for ids in gone for entity in ids.tolist()):
            self._gone.append(self._bindings.pop(entity))
            self._batches = None

    def copy_in(self) -> None:
        self._report_gone()
        self._apply(list(self._gather(self._current())))

    def copy_out(self) -> None:
        self._report_gone()
        for batch in self._current():
            self._set(batch)

    def _report_gone(self) -> None:
        self.drop_gone()
        while self._gone:
            if (binding := self._gone.popleft()).on_gone is not None:
                binding.on_gone(binding.owner)
            if not self._gone:  # The game may have despawned others.
                self.drop_gone()

    def _current(self) -> list[_Batch]:
        if self._batches is None:
            self._batches = self._batched(self._bindings)
        return self._batches

    def _batched(self, bindings: Mapping[float, _Binding]) -> list[_Batch]:
        by_key: dict[_BatchKey, list[float]] = {}
        for entity, binding in bindings.items():
            by_key.setdefault(binding.key, []).append(entity)
        return [
            _Batch(key, self._state.group(np.array(ids)), [bindings[entity] for entity in ids])
            for key, ids in by_key.items()
        ]

    def _gather(self, batches: Iterable[_Batch]) -> Iterator[_Write]:
        for batch in batches:
            for name, scale in batch.key.read:
                yield _Write(batch, name, self._get(batch, name), scale)

    def _apply(self, writes: Iterable[_Write]) -> None:
        """Only changes are written, because a write wakes an agent and counts for nodes that watch the field."""
        for (key, group, members), name, cells, scale in writes:
            table, place = key.table, field_of(key.table, name)
            rows, values = live_parts(group)[0].rows, cells / scale
            changed = (table.data[place.columns].take(rows, axis=1) != values).any(axis=0)
            if name in members[0].setters:
                held = cells.T.tolist()
                changed &= [one.seen.get(name) != now for one, now in zip(members, held, strict=True)]
                _remember(members, name, held)
            if len(rows := rows[changed]):
                table.data[place.columns, rows] = values[:, changed]
                table.wake(rows)
                table.note_write(name, rows)

    def _get(self, batch: _Batch, name: str) -> Floats:
        table, members = batch.key.table, batch.members
        type_, values = field_of(table, name).type, [one.getters[name](one.owner) for one in members]
        if _is_scalable(type_):
            with suppress(ValueError, TypeError):  # The slow path says which object is at fault.
                column = np.array([tuple(value) for value in values] if type_.is_vector else values)
                shape = (len(values), type_.width) if type_.is_vector else (len(values),)
                if column.dtype.kind in "fiu" and column.shape == shape:
                    return column.reshape(len(values), type_.width).T.astype(np.float64)
        cells = []
        for one, value in zip(members, values, strict=True):
            try:
                cells.append(encode(self._state, type_, value, f"{table.name}.{name}"))
            except FieldTypeError as error:
                raise FieldTypeError(f"reading the bound object {one.owner!r}: {error}") from None
        return np.array(cells).T

    def _set(self, batch: _Batch, skip: Iterable[str] = ()) -> None:
        key, group, members = batch
        for name, scale in key.write:
            if name in skip:
                continue
            type_ = field_of(key.table, name).type
            blended = key.interpolate and name in ("pos", "facing")
            column = self._interpolation.read(group, name) if blended else group[name]
            if _is_scalable(type_):
                column = column * scale
            if type_.is_vector:
                values = decode_each(self._state, Values(type_, column.T))
            else:
                values = column.tolist() if isinstance(column, np.ndarray) else list(column)
            for one, value in zip(members, values, strict=True):
                one.setters[name](one.owner, value)
            if name in members[0].getters:
                _remember(members, name, self._get(batch, name).T.tolist())


def _remember(members: Sequence[_Binding], name: str, held: Sequence[list[float]]) -> None:
    for one, cells in zip(members, held, strict=True):
        one.seen[name] = cells


def _is_scalable(type_: Type) -> bool:
    return type_ == FLOAT or type_.is_vector


def _batch_key(table: Table, options: BindingOptions) -> _BatchKey:
    for direction, fields in (("read", options.read), ("write", options.write)):
        if not isinstance(fields, Mapping):
            raise UsageError(
                f'{direction} maps fields to attributes, as {{"pos": "rect.center"}}, not {fields!r}'
            )
    types = {name: field_of(table, name).type for name in (*options.read, *options.write)}
    if refused := [name for name in options.read if types[name] == OBJECT]:
        raise UsageError(f'"{refused[0]}" is an object field, which needs no copying: store the object in it')
    if options.on_gone is not None and not callable(options.on_gone):
        raise UsageError(f"on_gone must be a function of the object, not {options.on_gone!r}")
    scales = options.scale
    if isinstance(scales, Mapping):
        if refused := [name for name in scales if name not in types or not _is_scalable(types[name])]:
            raise UsageError(f'scale names "{refused[0]}", which is not a bound float or vector field')
    else:
        scales = {"pos": scales, "velocity": scales}
    for scale in scales.values():
        if not is_real(scale) or not 0 < float(scale) < math.inf:
            raise UsageError(f"a scale must be a number above 0, not {scale!r}")
    factors = {
        name: float(scales.get(name, 1) if _is_scalable(type_) else 1) for name, type_ in types.items()
    }
    read, write = (
        tuple((name, factors[name]) for name in direction) for direction in (options.read, options.write)
    )
    return _BatchKey(table, read, write, bool(options.interpolate))


def _binding(key: _BatchKey, owner: object, options: BindingOptions) -> _Binding:
    kind, fields = key.table.name, key.table.layout.fields
    getters = {
        name: getter(owner, at, fields[name].type, f"{kind}.{name}") for name, at in options.read.items()
    }
    setters = {
        name: setter(owner, at, fields[name].type, f"{kind}.{name}") for name, at in options.write.items()
    }
    return _Binding(key, owner, getters, setters, options.on_gone)
