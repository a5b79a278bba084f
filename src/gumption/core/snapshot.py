"""Copies of a world's state, and its checksum."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xxhash

from gumption.core.attached import read_attached, write_attached
from gumption.core.codec import Values
from gumption.core.drawing import Drawing, DrawnShape
from gumption.core.errors import UsageError
from gumption.core.events import EventRecord
from gumption.core.layout import ID
from gumption.core.migration import migrate
from gumption.core.state import UNHASHED, Settings, State
from gumption.core.symbols import Period, Symbols, found_in, symbol
from gumption.core.table import Table, TableCopy
from gumption.native.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class StateCopy:
    """Everything that a snapshot holds."""

    tick: int
    seed: int
    settings: Settings
    spare_seconds: float
    tables: dict[str, TableCopy]
    globals: TableCopy
    events: tuple[EventRecord, ...]
    draws: dict[tuple[float, int], int]
    symbols: Symbols
    period: Period  # It has the texts of the cells, and of the tick record that starts here.
    granted: Mapping[str, frozenset[str]]  # By kind, the action sets that its layout has columns for.
    edits: Floats | None
    extras: dict[str, Floats]
    attached: dict[str, Any] = field(default_factory=dict)  # The game's own state, by name.
    drawn: tuple[DrawnShape, ...] = ()
    catalog: Any = None  # The definitions then in force. Only the same world can rebuild them.


class Snapshot:
    """A world between two ticks. It never changes, so it can be restored any number of times."""

    __slots__ = ("_copy",)

    def __init__(self, copy: StateCopy) -> None:
        self._copy = copy

    @property
    def tick(self) -> int:
        return self._copy.tick

    @property
    def nbytes(self) -> int:
        return sum(saved.nbytes for saved in (*self._copy.tables.values(), self._copy.globals))

    def __repr__(self) -> str:
        return f"<Snapshot of tick {self.tick}>"


def contents(snapshot: Snapshot) -> StateCopy:
    if not isinstance(snapshot, Snapshot):
        raise UsageError(f"restore takes what snapshot() returned, not a {type(snapshot).__name__}")
    return snapshot._copy  # noqa: SLF001


def take_snapshot(
    state: State, granted: Mapping[str, frozenset[str]], spare: StateCopy | None = None
) -> StateCopy:
    """`spare` is a snapshot that is no longer wanted, whose buffers are filled again."""
    buffers = {} if spare is None else spare.tables
    return StateCopy(
        state.tick,
        state.seed,
        state.settings,
        state.spare_seconds,
        {name: table.copy(buffers.get(name)) for name, table in state.tables.items() if table.size},
        state.globals.copy(),
        tuple(state.events),
        dict(state.draws),
        state.symbols,
        state.symbols.period,
        granted,
        None if state.map is None else state.map.edits(),
        state.extras,
        read_attached(state.attached),
        state.drawing.at(state.tick),
    )


def texts_in_use(snapshot: StateCopy) -> dict[float, str]:
    texts = snapshot.period.texts
    return {key: texts[key] for key in found_in(_arrays(snapshot), texts)}


def _arrays(snapshot: StateCopy) -> Iterator[Floats]:
    for table in (snapshot.globals, *snapshot.tables.values()):
        live = table.cells[ID] > 0
        yield from (cells[live] for cells in table.cells)
    yield from snapshot.extras.values()
    if snapshot.edits is not None:
        yield snapshot.edits
    for batch in (batch for record in snapshot.events for batch in record.batches()):
        columns = batch.targets, *(batch.data or {}).values()
        yield from (np.asarray(values.cells) for values in columns if isinstance(values, Values))


def require_fit(state: State, snapshot: StateCopy) -> None:
    if snapshot.settings != state.settings:
        raise UsageError(f"the snapshot is of a world with {snapshot.settings}, not {state.settings}")
    if (snapshot.edits is None) != (state.map is None):
        raise UsageError("only one of the snapshot and the world has a map")
    unknown = sorted(snapshot.tables.keys() - state.tables.keys())
    if missing := [name for name in unknown if (snapshot.tables[name].data[ID] > 0).any()]:
        raise UsageError(f"the snapshot has kinds that this world has not loaded: {', '.join(missing)}")


def restore_snapshot(state: State, snapshot: StateCopy) -> None:
    """Definitions are not state: rows that were copied under older ones are carried over by name."""
    write_attached(state.attached, snapshot.attached)  # First, since it alone can fail.
    if state.map is not None and snapshot.edits is not None:
        state.map.revert(snapshot.edits)
    if snapshot.symbols is not state.symbols:
        state.symbols.adopt(snapshot.period)
    elif snapshot.period is not state.symbols.period:
        # Not all of them, or a game that rolls back on every frame would never be rid of any.
        state.symbols.texts.update(texts_in_use(snapshot))
    for name, saved in snapshot.tables.items():
        if name not in state.tables:  # The kind was removed, but its rows still reserve their slots.
            state.install(state.table_for(name), saved.layout)
    for name, table in state.tables.items():
        if name in snapshot.tables:
            table.load(migrate(snapshot.tables[name], table.layout))
        elif table.size:
            nothing = {key: values[:0] for key, values in table.objects.items()}
            table.load(TableCopy(table.layout, table.data[:, :0], nothing))
    state.globals.load(migrate(snapshot.globals, state.globals.layout))
    state.tick, state.seed, state.spare_seconds = snapshot.tick, snapshot.seed, snapshot.spare_seconds
    state.events = list(snapshot.events)
    state.draws = dict(snapshot.draws)
    state.extras = snapshot.extras
    state.drawing = Drawing(snapshot.drawn)
    state.directory.forget()
    state.population += 1
    state.arrangement += 1


def checksum(state: State) -> str:
    digest = xxhash.xxh3_64(struct.pack("<qq", state.tick, state.seed))
    if state.map is not None:
        digest.update(state.map.edits().astype("<f8").tobytes())
    for name, values in sorted(state.extras.items()):
        if name.startswith(UNHASHED):
            continue
        digest.update(struct.pack("<d", symbol(name)))
        digest.update(np.where(values != values, np.nan, values).astype("<f8").tobytes())
    for table in (state.globals, *(state.tables[name] for name in sorted(state.tables))):
        if table.size:
            _hash_table(digest, table)
    return digest.hexdigest()


def _hash_table(digest: xxhash.xxh3_64, table: Table) -> None:
    """Columns of zeros are left out, so that a branch which no agent has reached changes nothing."""
    digest.update(struct.pack("<d", symbol(table.name)))
    layout, is_used = table.layout, table.data.view(np.int64)[:, : table.size].any(axis=1)
    for name in sorted([*(layout.columns[index].name for index in np.flatnonzero(is_used)), *layout.packed]):
        if (index := layout.index.get(name)) is None:
            cells, labels = layout.packed[name].keys(table.data, table.live, {}), None
        elif (column := layout.columns[index]).scratch or column.packed or not column.hashed:
            continue
        else:
            # The ids of removed entities count too: they decide which ids the next entities get.
            cells = table.data[ID, : table.size] if index == ID else table.data[index].take(table.live)
            labels = column.labels
        if not cells.view(np.int64).any():
            continue
        if labels is not None:
            cells = np.array([0.0, *map(symbol, labels)])[cells.astype(np.intp)]
        digest.update(struct.pack("<d", symbol(name)))
        digest.update(np.where(cells != cells, np.nan, cells).astype("<f8", copy=False).data)
