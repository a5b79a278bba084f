"""A snapshot as plain data, keyed by names. Unpacking checks what it reads, and changes no world.

An `object` field comes back with its default, and a target of the game's own as None unless it is plain data.

The keys are `tick`, `seed`, `settings`, `spare_seconds`, `tables` by kind, `globals`, `events`, `draws`,
`texts`, `granted`, `edits`, `extras` and `attached`. An array is `[NumPy type, shape, bytes]`.

A table has `cells`, a float64 array of columns by rows; `columns`, their names; `labels`, for columns that
hold the number of a child or an action; `fields`, with their types; and `boxes`, the game's targets. A
field's columns are named as in `pos:vec2.0`, and a node's as in `@NODE_ID.cursor`. `@id` is negative for an
entity that is gone. A text's cell is the hash of an entry in `texts`.

A chart's active states, history, stack and settings, and each queue of signals, are stored by name, so that
they outlast edits. Such a cell is the hash of a JSON list in the table's own `texts`, which has only what
living agents hold. A signal with values is `[name, ticket]` there, and the values are in the extra `signal
values`. Format 1 differs only in keeping those lists in the state's `texts`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

import msgspec
import numpy as np

from gumption.core.codec import Values
from gumption.core.directory import slots_of
from gumption.core.drawing import DrawnShape
from gumption.core.events import EventBatch
from gumption.core.layout import ID, RUNS, Cells, Column, Layout, all_whole
from gumption.core.snapshot import StateCopy, texts_in_use
from gumption.core.state import Settings, State
from gumption.core.symbols import Symbols, symbol
from gumption.core.table import TableCopy, boxed
from gumption.core.types import LARGEST_INT, SIMPLE_TYPES, Type
from gumption.core.validation import are_of_type
from gumption.documents import plain
from gumption.documents.frames import DamageError

_Whole = Annotated[int, msgspec.Meta(ge=0, le=LARGEST_INT)]


class _Table(msgspec.Struct):
    columns: list[str]
    labels: dict[str, tuple[str, ...]]
    fields: dict[str, Type]
    cells: Any
    boxes: dict[str, list[Any]]
    texts: list[str] | None = None  # Of its packed values. In format 1 they are among the snapshot's.


class _Values(msgspec.Struct):
    type: Type
    cells: Any
    boxes: list[Any] | None


class _Batch(msgspec.Struct):
    type: str
    tick: _Whole
    name: str
    kind: str
    ids: Any
    targets: _Values | None
    columns: dict[str, _Values]
    data: dict[str, Any]
    runs: Any


class _Snapshot(msgspec.Struct):
    tick: _Whole
    seed: _Whole
    settings: Settings
    spare_seconds: float
    tables: dict[str, _Table]
    globals: _Table
    events: list[_Batch]
    draws: list[tuple[float, int, _Whole]]
    texts: list[Any]
    granted: dict[str, list[str]]
    edits: Any
    extras: dict[str, Any]
    attached: dict[str, Any]
    drawn: tuple[DrawnShape, ...] = ()


def pack_snapshot(snapshot: StateCopy, other_texts: Iterable[float] = ()) -> dict[str, Any]:
    """Attached state that is not plain data is missing from the result's "attached"."""
    texts = texts_in_use(snapshot) | {key: snapshot.period.texts[key] for key in (0.0, *other_texts)}
    attached = {}
    for name, value in snapshot.attached.items():
        with suppress(plain.NotPlainError):
            attached[name] = plain.pack_value(value)
    batches = (batch for record in snapshot.events for batch in record.batches() if len(batch.ids))
    return {
        "tick": snapshot.tick,
        "seed": snapshot.seed,
        "settings": asdict(snapshot.settings),
        "spare_seconds": float(snapshot.spare_seconds),
        "tables": {name: _pack_table(table.in_full()) for name, table in sorted(snapshot.tables.items())},
        "globals": _pack_table(snapshot.globals),
        "events": list(map(_pack_batch, batches)),
        "draws": [[float(entity), int(key), count] for (entity, key), count in snapshot.draws.items()],
        "texts": list(map(plain.pack_value, sorted(texts.values()))),
        "granted": {kind: sorted(names) for kind, names in sorted(snapshot.granted.items())},
        "edits": None if snapshot.edits is None else plain.pack_array(snapshot.edits),
        "extras": {name: plain.pack_array(values) for name, values in sorted(snapshot.extras.items())},
        "attached": attached,
        **({"drawn": snapshot.drawn} if snapshot.drawn else {}),
    }


def unpack_snapshot(data: Any, state: State) -> StateCopy:
    """Raises `DamageError`. Whether the snapshot fits the world is for `Simulation.restore` to say."""
    packed, symbols = plain.shaped(data, _Snapshot), Symbols()
    for text in map(plain.unpack_value, packed.texts):
        _require(isinstance(text, str), "a text is malformed")
        symbols.texts[symbol(text)] = text
    _require(math.isfinite(packed.spare_seconds), "its clock is not a number")
    tables = {name: _unpack_table(name, table, symbols) for name, table in packed.tables.items()}
    globals_ = _unpack_table("globals", packed.globals, symbols)
    _require(globals_.data[ID].tolist() == [1], "the globals are not one row")
    _check_ids(tables)
    _require(all(mark.is_valid() for mark in packed.drawn), "a debug shape is malformed")
    return StateCopy(
        tick=packed.tick,
        seed=packed.seed,
        settings=packed.settings,
        spare_seconds=packed.spare_seconds,
        tables=tables,
        globals=globals_,
        events=tuple(_unpack_batch(batch, tables, symbols, state) for batch in packed.events),
        draws={(entity, key): count for entity, key, count in packed.draws},
        symbols=symbols,
        period=symbols.period,
        granted={kind: frozenset(names) for kind, names in packed.granted.items()},
        edits=None if packed.edits is None else plain.unpack_floats(packed.edits, None, 2),
        extras={name: plain.unpack_floats(values, None, None) for name, values in packed.extras.items()},
        attached={name: plain.unpack_value(value) for name, value in packed.attached.items()},
        drawn=packed.drawn,
    )


def _pack_table(table: TableCopy) -> dict[str, Any]:
    columns, packed = enumerate(table.layout.columns), table.layout.packed
    kept = {index: column for index, column in columns if not column.scratch and not column.packed}
    live, texts = np.flatnonzero(table.data[ID] > 0).astype(np.uint32), dict[float, str]()
    keys = np.zeros((len(packed), table.data.shape[1]))
    for cells, value in zip(keys, packed.values(), strict=True):
        cells[live] = value.keys(table.data, live, texts)
    return {
        "columns": [*(column.name for column in kept.values()), *packed],
        "labels": {column.name: list(column.labels) for column in kept.values() if column.labels is not None},
        "fields": {name: _pack_type(cells.type) for name, cells in table.layout.fields.items()},
        "cells": plain.pack_array(np.concatenate([table.data[list(kept)], keys])),
        "texts": sorted(texts.values()),
        "boxes": {
            name: list(map(plain.or_none, values))
            for name, values in table.objects.items()
            if name not in table.layout.fields
        },
    }


def _unpack_table(name: str, packed: _Table, symbols: Symbols) -> TableCopy:
    cells, layout = plain.unpack_floats(packed.cells, len(packed.columns), None), Layout()
    _require(packed.columns[:2] == ["@id", "@runs"], f'"{name}" has no ids')
    layout.texts = symbols.texts if packed.texts is None else {symbol(text): text for text in packed.texts}
    for column in packed.columns[2:]:
        _require(column not in layout.index, f'"{name}" has the column "{column}" twice')
        layout.add(Column(column, labels=packed.labels.get(column)))
    data = np.zeros((len(layout.columns), cells.shape[1]))
    data[[layout.index[column] for column in packed.columns]] = cells
    _require(all_whole(data[RUNS], 0, LARGEST_INT), f'"{name}" has a count of runs that is not possible')
    for index, described in enumerate(layout.columns):
        if described.labels is not None:
            fits = all_whole(data[index], 0, len(described.labels))
            _require(fits, f'"{name}" has a value without a label in "{described.name}"')
    live = data[ID] > 0
    for field, type_ in packed.fields.items():
        _check_type(type_)
        stem = f"{field}:{type_.stem}"
        first = layout.index.get(f"{stem}.0", 0)
        found = layout.columns[first : first + type_.width]
        whole = len(found) == type_.width and all(c.name == f"{stem}.{n}" for n, c in enumerate(found))
        _require(whole, f"{name}.{field} lacks a column")
        place = layout.fields[field] = Cells(field, type_, first)
        _require(are_of_type(type_, data[place.columns][:, live], symbols), f"{name}.{field} is not {type_}")
    boxes = {key: boxed(list(map(plain.unpack_value, values))) for key, values in packed.boxes.items()}
    _require(all(len(values) == len(live) for values in boxes.values()), f'"{name}" has malformed targets')
    return TableCopy(layout, data, boxes)


def _check_ids(tables: dict[str, TableCopy]) -> None:
    """The directory, and the kernels behind it, trust that each slot belongs to one row."""
    slots = [np.empty(0, np.int64)]
    for name, table in tables.items():
        _require(all_whole(ids := np.abs(table.data[ID]), 1, LARGEST_INT), f'"{name}" has a malformed id')
        slots.append(slots_of(ids))
        _require(bool((np.diff(slots[-1]) > 0).all()), f'the ids of "{name}" are out of order')
    every = np.sort(np.concatenate(slots))
    _require(np.array_equal(every, np.arange(1, len(every) + 1)), "its ids have gaps or doubles")


def _pack_type(type_: Type) -> dict[str, Any]:
    if type_.key is not None:
        parts = {"key": _pack_type(type_.key), "value": _pack_type(type_.element)}
        return {"name": type_.name, **parts, "limit": type_.limit, "missing": type_.missing}
    if type_.item is not None:
        return {"name": type_.name, "item": _pack_type(type_.item), "limit": type_.limit}
    return {"name": type_.name} | ({"names": list(type_.names)} if type_.names else {})


def _check_type(type_: Type) -> None:
    singles = [type_.element, *filter(None, [type_.key])]
    known = all(
        not (one.is_collection or one.key) and one.name in (*SIMPLE_TYPES, "one_of") for one in singles
    )
    known &= (type_.name == "map") == bool(type_.key) == bool(type_.value)
    known &= type_.key is None or type_.key.is_text or type_.key.name == "entity"
    _require(known and type_.limit >= 0 and (type_.name == "list") == bool(type_.item), "a type is unknown")


def _pack_batch(batch: EventBatch) -> dict[str, Any]:
    data = batch.data or {}
    return {
        "type": batch.type,
        "tick": batch.tick,
        "name": batch.name,
        "kind": batch.table.name,
        "ids": plain.pack_array(batch.ids),
        "targets": None if batch.targets is None else _pack_values(batch.targets),
        "columns": {key: _pack_values(value) for key, value in data.items() if isinstance(value, Values)},
        "data": {key: plain.or_none(value) for key, value in data.items()},
        "runs": None if batch.runs is None else plain.pack_array(batch.runs),
    }


def _unpack_batch(packed: _Batch, tables: dict[str, TableCopy], symbols: Symbols, state: State) -> EventBatch:
    ids = plain.unpack_floats(packed.ids, None)
    _require(packed.kind in tables and all_whole(ids, 1, LARGEST_INT), "an event is of no entity")
    slots = slots_of(np.abs(tables[packed.kind].data[ID]))
    _require(bool(np.isin(slots_of(ids), slots).all()), "an event is of no entity")
    rows = np.searchsorted(slots, slots_of(ids)).astype(np.uint32)
    targets = None if packed.targets is None else _unpack_values(packed.targets, len(ids), symbols)
    data = {key: plain.unpack_value(value) for key, value in packed.data.items()}
    data |= {key: _unpack_values(values, len(ids), symbols) for key, values in packed.columns.items()}
    runs = None if packed.runs is None else plain.unpack_floats(packed.runs, len(ids))
    _require(runs is None or all_whole(runs, 0, math.inf), "an event's run is malformed")
    table = state.table_for(packed.kind)
    return EventBatch(packed.type, packed.tick, packed.name, table, rows, ids, targets, data, runs)


def _pack_values(values: Values) -> dict[str, Any]:
    boxes = None if values.boxes is None else list(map(plain.or_none, values.boxes))
    cells = plain.pack_array(np.asarray(values.cells, np.float64))
    return {"type": _pack_type(values.type), "cells": cells, "boxes": boxes}


def _unpack_values(packed: _Values, count: int, symbols: Symbols) -> Values:
    _check_type(packed.type)
    cells = plain.unpack_floats(packed.cells, None, count)
    fits = len(cells) >= packed.type.width and are_of_type(packed.type, cells, symbols)
    _require(fits and (packed.boxes is None or len(packed.boxes) == count), "an event's data is malformed")
    boxes = None if packed.boxes is None else boxed(list(map(plain.unpack_value, packed.boxes)))
    return Values(packed.type, cells, boxes)


def _require(true: bool, fault: str) -> None:
    if not true:
        raise DamageError(fault)
