"""Everything about a world that changes. Snapshots and checksums read this and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

import numpy as np

from gumption.core.attached import Attachment
from gumption.core.codec import Values
from gumption.core.directory import Directory, TableRows, next_slot_of
from gumption.core.drawing import Drawing
from gumption.core.edits import drop_gone_keys
from gumption.core.errors import UsageError
from gumption.core.event_log import EventLog
from gumption.core.events import EventBatch, EventRecord, EventType
from gumption.core.handle_cache import HandleCaches
from gumption.core.handles import Handle, Handles, bind_fields, live_id
from gumption.core.journal import Journal, JournalSwitch
from gumption.core.layout import ID, Layout
from gumption.core.migration import migrate
from gumption.core.random import draw_one
from gumption.core.symbols import KeptPeriod, Symbols
from gumption.core.table import SLOTS, Table, add_rows, remove_rows
from gumption.core.types import LARGEST_INT, Type, vector
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableBool, WritableInt


@dataclass(frozen=True, slots=True)
class Settings:
    tick_rate: float = 60
    dimensions: int = 2
    up: str = "y"

    @property
    def dt(self) -> float:
        return 1 / self.tick_rate

    @property
    def point(self) -> Type:
        return vector(self.dimensions)

    @property
    def ground(self) -> tuple[int, int]:
        """The axes of the plane in which agents steer."""
        return (0, 2) if self.dimensions == 3 and self.up == "y" else (0, 1)


class EditableMap(Protocol):
    """What snapshots need of a map. Its edits are state, and the rest of it is definition."""

    @property
    def edits(self) -> Callable[[], Floats]: ...

    @property
    def revert(self) -> Callable[[Floats], None]: ...


UNHASHED = "~"  # Begins the name of an extra that checksums leave out.


class ExtraStore(Protocol):
    """Holds some of a state's `extras`, in a form that kernels can change."""

    def save(self) -> dict[str, Floats]: ...

    def load(self, extras: dict[str, Floats]) -> None:
        """Replace what it holds with a copy of those that it could have saved, and remove them from `extras`."""


class State(Struct):
    tick: WritableInt
    seed: int
    globals: Table
    directory: Directory
    event_log: EventLog
    ticking: WritableBool
    population: WritableInt
    refuse: Annotated[Callable[[int], None], "void(i8)"]
    arrangement: int  # Changes whenever tables, their tags or layouts, or the owners of slots may have.

    def __init__(
        self,
        settings: Settings,
        seed: int,
        entity_class: type[Handle],
        group_class: type[Handles[Any]],
        globals_class: type[Handle],
    ) -> None:
        self.settings = settings
        self.seed = seed % LARGEST_INT
        self.map: EditableMap | None = None
        self.tick = 0
        self.spare_seconds = 0.0
        self.tables: dict[str, Table] = {}
        self.globals = Table("globals", Layout())
        add_rows(self.globals, 1, 1)
        self.extra_stores: list[ExtraStore] = []
        self._unknown_extras: dict[str, Floats] = {}  # Kept so that a save which has any can be refused.
        self.event_log = EventLog()
        self.collected_events: list[EventRecord] = []
        self.draws: dict[tuple[float, int], int] = {}  # By entity and node: Python's draws in this tick.

        self.attached: dict[str, Attachment] = {}  # In snapshots, but not in checksums.
        self.drawing = Drawing()  # Likewise.
        self.journal_switch = JournalSwitch()
        self.journal = Journal()
        self.symbols = Symbols()
        self.directory = Directory()
        # `any_entity_class` matches every world's handles. The other two become this world's subclasses.
        self.any_entity_class = self.entity_class = entity_class
        self.group_class = group_class
        self.handle_classes: dict[str, type[Handle]] = {}
        self.handle_caches = HandleCaches(self.directory, self.symbols)
        self.globals_class = self.bound_class(globals_class, self.globals)
        self.bind_globals()
        self.ticking, self.refuse = False, _refuse
        self.population = 0  # Changes whenever the set of entities may have, for caches to compare.
        self.arrangement = 0

    @property
    def journal(self) -> Journal:
        return self._journal

    @journal.setter
    def journal(self, journal: Journal) -> None:
        self._journal, self.journal_switch.in_use = journal, type(journal) is not Journal

    @property
    def events(self) -> list[EventRecord]:
        """Those that the game has not been given yet, with all that kernels have recorded so far."""
        if self.event_log.used:
            self.collected_events.append(self.event_log.take(self.tick))
        return self.collected_events

    @events.setter
    def events(self, events: list[EventRecord]) -> None:
        self.collected_events, self.event_log.used = events, 0

    @property
    def extras(self) -> dict[str, Floats]:
        """A copy of the state that belongs to no entity, such as noises."""
        extras = dict(self._unknown_extras)
        for store in self.extra_stores:
            extras |= store.save()
        return extras

    @extras.setter
    def extras(self, extras: Mapping[str, Floats]) -> None:
        self._unknown_extras = dict(extras)
        for store in self.extra_stores:
            store.load(self._unknown_extras)

    def free_texts(self) -> None:
        """Call it only while no cell is waiting to be written, as when a tick has ended."""
        if not self.symbols.needs_sweep():
            return
        if self.symbols.needs_sweep(sum(table.living * len(table.data) for table in self.tables.values())):
            if self.events:
                self.events.append(KeptPeriod(self.tick - 1, self.symbols.period))
            self.symbols.sweep(self._arrays())

    def _arrays(self) -> Iterator[Floats]:
        for table in (self.globals, *self.tables.values()):
            yield from (cells.take(table.live) for cells in table.data)
        yield from self.extras.values()
        if self.map is not None:
            yield self.map.edits()

    def table_for(self, kind: str) -> Table:
        """A new kind's table joins the world only when it is installed."""
        return self.tables.get(kind) or Table(kind, Layout())

    def install(self, table: Table, layout: Layout) -> None:
        """Add a table, or move its rows to a new layout."""
        table.replace(migrate(table.copy(), layout))
        if table.name not in self.tables:
            self.tables[table.name] = table
            table.on_write = self.globals.on_write
            self.directory.add(table)
            self.handle_classes[table.name] = self.bound_class(self.entity_class, table)
            self.handle_caches.add(table, self.handle_classes[table.name])
        bind_fields(self.handle_classes[table.name])
        self.population += 1
        self.arrangement += 1

    def keep_journal(self, journal: Journal | None) -> None:
        """Without a journal, handles skip the call that reports each write."""
        self.journal = journal or Journal()
        for table in (self.globals, *self.tables.values()):
            table.on_write = None if journal is None else lambda *write: self.journal.note_write(*write)
        for handle_class in (self.globals_class, *self.handle_classes.values()):
            bind_fields(handle_class)

    def bind_globals(self) -> None:
        bind_fields(self.globals_class)

    def bound_class(self, base: type[Handle], table: Table) -> Any:
        return type(base.__name__, (base,), {"__slots__": (), "_state": self, "_table": table})

    def spawn(self, table: Table, count: int) -> Rows:
        if count >= SLOTS:
            _refuse(count)
        return add_entities(self, self.directory.tables.index(table), count)

    def remove(self, table: Table, rows: Rows) -> None:
        remove_entities(self, table, rows)

    def handle(self, entity: float) -> Any:
        """A handle, even on an entity that is gone."""
        place = self.directory.place(entity)
        return place and self.handle_classes[place[0].name](entity, place[1])

    def entity(self, entity: float) -> Any:
        """A handle, or None if the entity is gone."""
        place = self.directory.place(entity)
        if place is None or place[0].cells[ID, place[1]] != entity:
            return None
        return self.handle_classes[place[0].name](entity, place[1])

    def handles(self, table: Table, rows: Rows) -> list[Any]:
        return list(map(self.handle_classes[table.name], table.ids(rows).tolist(), rows.tolist()))

    def group(self, ids: Floats) -> Any:
        return self.group_class(self, ids)

    def group_of(self, table: Table, rows: Rows) -> Any:
        return self.group_class(self, table.ids(rows), [TableRows(table, rows, np.s_[:])])

    def id_of(self, entity: Handle | None) -> float:
        return 0.0 if entity is None else live_id(entity, self)

    def emit(
        self,
        type_: EventType,
        name: str,
        table: Table,
        rows: Rows,
        targets: Values | None = None,
        data: Mapping[str, Any] | None = None,
        runs: Floats | None = None,
    ) -> None:
        self.events.append(
            EventBatch(type_, self.tick, name, table, rows, table.ids(rows), targets, data, runs)
        )

    def draw(self, entity: float, node_key: int) -> float:
        ordinal = self.draws.get((entity, node_key), 0)
        self.draws[entity, node_key] = ordinal + 1
        return draw_one(self.seed, int(entity), self.tick, node_key, ordinal)


def _refuse(count: int) -> None:
    raise UsageError(f"a world holds at most {SLOTS - 1:,} entities, so {count:,} more do not fit")


@kernel("u4[::1](State, i8, i8)")
def add_entities(state: State, number: int, count: int) -> Rows:
    """`number` is the table's in the directory."""
    directory = state.directory
    table, slot = directory.tables[number], next_slot_of(directory)
    if slot + count - table.free > SLOTS:
        state.refuse(count)
    state.population += 1
    start = table.size
    rows = add_rows(table, count, slot)
    if slot + table.size - start > directory.places.shape[1]:
        directory.refresh()
    else:
        for i in range(table.size - start):
            directory.places[0, slot + i], directory.places[1, slot + i] = number, start + i
    return rows


@kernel("void(State, Table, u4[::1])")
def remove_entities(state: State, table: Table, rows: Rows) -> None:
    state.population += 1
    remove_rows(table, rows)
    tables = state.directory.tables
    for number in range(-1, len(tables)):
        holder = state.globals if number < 0 else tables[number]
        maps = holder.entity_maps
        for i in range(len(maps)):
            drop_gone_keys(state.directory, holder, maps[i, 0], maps[i, 1], maps[i, 2])
