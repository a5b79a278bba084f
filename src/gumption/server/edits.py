"""A request's changes to a world, which are all checked before any is made."""

from __future__ import annotations

import reprlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import msgspec
import numpy as np

from gumption.core.codec import encode, encode_column
from gumption.core.errors import UsageError
from gumption.core.handles import field_of, live_parts, members_of, object_column
from gumption.core.table import Table, boxed
from gumption.core.types import ENTITY, OBJECT, TEXT, Type
from gumption.engine.commands.base import Command, Id, Ids, NamedValues
from gumption.engine.commands.inputs import Despawn
from gumption.native.arrays import Floats
from gumption.server.columns import read_column, read_ids, read_value
from gumption.server.errors import REFUSED, RpcError
from gumption.server.ids import HostId, NamedGroup, checked_id, no_entity
from gumption.server.limits import Limits
from gumption.server.worlds import ServedWorld
from gumption.world.entity import Entity, Group


class Members(NamedTuple):
    """Entities of which some may be yet to be created. `group` is None if so."""

    ids: list[HostId]
    tables: list[Table]
    group: Group | None

    def type_of(self, name: str) -> Type | None:
        """None if there is no kind to ask."""
        types = {table.name: field_of(table, name).type for table in self.tables}
        if len(types) > 1 and len(set(types.values())) > 1:
            listed = ", ".join(f"{type_} in {kind}" for kind, type_ in types.items())
            raise UsageError(f'"{name}" has different types among these entities: {listed}')
        return next(iter(types.values()), None)


class Edits:
    """Each method checks a change against the world as the earlier ones will leave it. `apply` makes them."""

    def __init__(self, served: ServedWorld, limits: Limits) -> None:
        self._served, self._limits = served, limits
        self._world, self._simulation, self._ids = served.world, served.simulation, served.ids
        self._state = served.simulation.state
        self._created: dict[HostId, Table] = {}
        self._removed: set[HostId] = set()
        self._spawns: list[Callable[[], object]] = []
        self._changes: list[Callable[[], object]] = []

    def apply(self) -> None:
        # They refer back to this object, and would keep their columns until the next garbage collection.
        changes, self._spawns, self._changes = (*self._spawns, *self._changes), [], []
        for change in changes:
            change()

    def expect(self, kind: str, given: Any) -> Members:
        """Announce new entities. All are announced before any is created, so that they can name each other."""
        table, ids = self._simulation.definitions.kind(kind).table, read_ids(given)
        self._limits.require("entities", sum(self._served.counts.values()) + len(self._created) + len(ids))
        if any(isinstance(id_, int) and id_ < 0 for id_ in ids):
            raise UsageError("a new entity's id cannot be negative, as those are the engine's own")
        if len(set(ids)) < len(ids) or not self._created.keys().isdisjoint(ids):
            twice = Counter([*self._created, *ids]).most_common(1)[0][0]
            raise UsageError(f"the id {reprlib.repr(twice)} is given to two new entities")
        if (alive := self._ids.lookup(ids).alive).any():
            taken = ids[int(np.argmax(alive))]
            raise RpcError(REFUSED, f"there is already an entity {reprlib.repr(taken)}", {"id": taken})
        self._created |= dict.fromkeys(ids, table)
        return Members(ids, [table], None)

    def create(self, members: Members, columns: Mapping[str, Any], single: bool = False) -> None:
        values = dict(self._checked(members, columns, single))

        def spawn() -> None:
            known = {name: column for name, column in values.items() if not callable(column)}
            group = self._world.spawn_many(members.tables[0].name, len(members.ids), **known)
            self._ids.bind(members.ids, group)

        self._spawns.append(spawn)
        if links := {name: column for name, column in values.items() if callable(column)}:
            self._changes.append(partial(self._write, members, links))

    def members(self, given: Any, kind: str | None = None) -> Members:
        if (given is None) == (kind is None):
            raise UsageError("give either `ids` or `kind`")
        if kind is not None:
            table, found = self._simulation.definitions.kind(kind).table, self._ids.of_kind(kind)
            created = [id_ for id_, own in self._created.items() if own is table]
            if not created and not self._removed:
                return Members(found.ids, [table], found.group)
            return Members([id_ for id_ in (*found.ids, *created) if id_ not in self._removed], [table], None)
        if not self._created and not self._removed:
            found = self._resolve(given)
            return Members(found.ids, _tables(found.group), found.group)
        ids = read_ids(given)
        if not self._removed.isdisjoint(ids):
            raise no_entity(next(id_ for id_ in ids if id_ in self._removed), ", as this frame removes it")
        old = self._ids.resolve([id_ for id_ in ids if id_ not in self._created]).group
        tables = (self._created[id_] for id_ in ids if id_ in self._created)
        return Members(ids, list(dict.fromkeys([*_tables(old), *tables])), None)

    def group(self, members: Members) -> Group:
        """For use while or after the changes are made."""
        return self._ids.lookup(members.ids) if members.group is None else members.group

    def update(self, members: Members, columns: Mapping[str, Any], single: bool = False) -> None:
        self._changes.append(partial(self._write, members, dict(self._checked(members, columns, single))))

    def remove(self, ids: Any) -> None:
        members = self.members(ids)
        self._removed.update(members.ids)
        self._changes.append(lambda: Despawn(self._living(members)).perform(self._simulation))

    def add(self, command: type[Command], params: Any) -> None:
        self._changes.append(self.prepare(command, params))

    def prepare(self, command: type[Command], params: Any) -> Callable[[], Any]:
        """Check a command now. The result performs it, by which time the entities that it names exist."""
        values = {name: getattr(params, name) for name in command.__struct_fields__}
        (groups, singles, mappings), named = _id_fields(command), list[Any]()
        unresolved = {name: _with_entities(values[name], named.append) for name in mappings}
        command(**values | dict.fromkeys(groups + singles) | unresolved).arguments(self._state)
        if named:
            self.members(named)
        many = {name: self.members(values[name]) for name in groups}
        one = {name: self.members([values[name]]).ids[0] for name in singles if values[name] is not None}

        def perform() -> Any:
            values.update({name: self._living(members) for name, members in many.items()})
            values.update({name: self._entity(id_) for name, id_ in one.items()})
            values.update({name: _with_entities(values[name], self._entity) for name in mappings})
            return command(**values).perform(self._simulation)

        return perform

    def set_globals(self, fields: Mapping[str, Any]) -> None:
        for name, column in self._checked(Members([0], [self._state.globals], None), fields, True):
            self._changes.append(partial(self._write_global, name, column))

    def _resolve(self, given: Any) -> NamedGroup:
        def find() -> NamedGroup:
            return self._ids.resolve(read_ids(given))

        if isinstance(given, dict) and isinstance(given.get("data"), bytes):
            return self._ids.cached((given["data"], str(given.get("dtype")), str(given.get("shape"))), find)
        try:
            key = msgspec.msgpack.encode(given)  # Unlike a tuple, it tells true from 1.
        except (TypeError, OverflowError, UnicodeError):
            return find()
        return self._ids.cached(key, find)

    def _checked(self, members: Members, given: Mapping[str, Any], single: bool) -> Iterable[tuple[str, Any]]:
        """A column that names new entities comes as a function, to be called once they exist."""
        for name, value in given.items():
            if (type_ := members.type_of(name)) is not None:
                what = f"{members.tables[0].name}.{name}"
                yield name, self._column(type_, value, len(members.ids), what, single)

    def _column(self, type_: Type, value: Any, count: int, what: str, single: bool) -> Any:
        def read(entity: Callable[[HostId], Any]) -> Any:
            if single:
                return [read_value(type_, value, entity)]
            return read_column(type_, value, count, what, entity)

        if type_ == OBJECT:
            return boxed([value]) if single else object_column(value, count)
        named: list[HostId] = []
        checked = type_
        if type_.key == ENTITY:
            # The entities may not exist yet, so a map is checked with a name in the place of each.
            checked = replace(type_, key=TEXT, value=TEXT if type_.value == ENTITY else type_.value)

        def note(id_: HostId) -> str | None:
            named.append(id_)
            return None if checked is type_ else repr(id_)

        column = read(note)
        if single:
            encode(self._state, checked, column[0], what)
        else:
            encode_column(self._state, checked, column, count, what)
        if not named:
            return column
        self.members(named)
        later = partial(read, self._entity)
        return later() if self._created.keys().isdisjoint(named) else later

    def _entity(self, id_: HostId) -> Entity | None:
        return self._state.entity(float(self._ids.lookup([id_]).ids[0]))  # type: ignore[no-any-return]

    def _living(self, members: Members) -> Floats:
        """The engine's ids, without those that a plugin's hook has removed since the check."""
        group = self.group(members)
        return members_of(group)[1][group.alive]

    def _write(self, members: Members, columns: Mapping[str, Any]) -> None:
        group = self.group(members)
        for name, column in columns.items():
            group[name] = column() if callable(column) else column

    def _write_global(self, name: str, column: Any) -> None:
        self._world.globals[name] = (column() if callable(column) else column)[0]


@cache
def _id_fields(command: type[Command]) -> list[list[str]]:
    """The names of its `Ids` fields, of its `Id` fields and of its `NamedValues` fields."""
    fields = msgspec.structs.fields(command)
    return [[field.name for field in fields if field.type == type_] for type_ in (Ids, Id, NamedValues)]


def _with_entities(values: Mapping[str, Any], entity: Callable[[HostId], Any]) -> dict[str, Any]:
    return {
        key: entity(checked_id(value["entity"]))
        if isinstance(value, dict) and value.keys() == {"entity"}
        else value
        for key, value in values.items()
    }


def _tables(group: Group) -> list[Table]:
    return [part.table for part in live_parts(group)]
