"""Methods that create, write, read and remove entities, singly or as columns."""

from itertools import compress
from typing import Annotated, Any, TypedDict

from gumption.core.errors import StaleEntityError
from gumption.core.handles import address_of, live_parts
from gumption.engine.commands.base import Id, Ids, about
from gumption.server.edits import Edits, Members
from gumption.server.ids import checked_id
from gumption.server.method import Call, Columns, Fields, InWorld, Params, method
from gumption.world.entity import Entity, Group

Kind = Annotated[str, about("The name of a kind.")]
WholeKind = Annotated[str | None, about("In place of `ids`: all of a kind, in the order that reads give.")]


class OneEntity(InWorld, kw_only=True):
    id: Id


class SomeEntities(InWorld, kw_only=True):
    ids: Ids


class NewEntity(OneEntity, kw_only=True):
    kind: Kind
    fields: Fields = {}


class EntityValues(OneEntity, kw_only=True):
    fields: Fields


class EntityNames(OneEntity, kw_only=True):
    fields: Annotated[list[str] | None, about("Which to read. By default, all.")] = None


class Creation(Params, kw_only=True):
    """The parameters of `entities.create`."""

    kind: Kind
    ids: Ids
    columns: Columns = {}


class Update(Params, kw_only=True):
    """The parameters of `entities.update`."""

    ids: Ids = None
    kind: WholeKind = None
    columns: Columns


class Read(Params, kw_only=True):
    """The parameters of `entities.get`."""

    ids: Ids = None
    kind: WholeKind = None
    columns: Annotated[list[str], about("The fields to read.")] = []


class Table(TypedDict):
    ids: list[int | str]
    columns: dict[str, Any]


def entity_of(call: Call, params: OneEntity) -> Entity:
    return call.served.ids.resolve([checked_id(params.id)]).group[0]


def group_of(call: Call, ids: Any) -> Group:
    edits = call.edits()
    return edits.group(edits.members(ids))


def check_read(edits: Edits, read: Read) -> Members:
    members = edits.members(read.ids, read.kind)
    for name in read.columns:
        members.type_of(name)
    return members


def table_of(call: Call, edits: Edits, members: Members, read: Read) -> Table:
    """Those that a step has removed since the check are left out."""
    if read.kind is not None:
        ids, group = call.served.ids.of_kind(read.kind)
    else:
        ids, group = members.ids, edits.group(members)
        try:
            live_parts(group)  # Cached, so it is quicker than `alive`.
        except StaleEntityError:
            ids, group = list(compress(ids, group.alive)), group[group.alive]
    writer = call.writer
    return {"ids": ids, "columns": {name: writer.column(group[name]) for name in read.columns}}


@method("entity.create", bool)
def create_one(call: Call, params: NewEntity) -> bool:
    """Spawn an entity under an id that no living entity has."""
    edits = call.edits()
    edits.create(edits.expect(params.kind, [params.id]), params.fields, single=True)
    edits.apply()
    return True


@method("entity.update", bool)
def update_one(call: Call, params: EntityValues) -> bool:
    """Write some of an entity's fields. The others keep their values."""
    edits = call.edits()
    edits.update(edits.members([params.id]), params.fields, single=True)
    edits.apply()
    return True


@method("entity.get", dict[str, Any])
def get_one(call: Call, params: EntityNames) -> Any:
    """An entity's fields, by name."""
    entity = entity_of(call, params)
    declared = filter(str.isidentifier, address_of(entity).table.layout.fields)
    names = declared if params.fields is None else params.fields
    return call.writer.value({name: entity[name] for name in names})


@method("entity.remove", bool)
def remove_one(call: Call, params: OneEntity) -> bool:
    """Halt an entity's brain and remove it. Its id is free at once, and its last events still carry it."""
    Entity.despawn(entity_of(call, params))  # A field named `despawn` would hide the method.
    return True


@method("entities.create", bool, in_world=True)
def create(call: Call, params: Creation) -> bool:
    """Spawn an entity for each id."""
    edits = call.edits()
    edits.create(edits.expect(params.kind, params.ids), params.columns)
    edits.apply()
    return True


@method("entities.update", bool, in_world=True)
def update(call: Call, params: Update) -> bool:
    """Write columns."""
    edits = call.edits()
    edits.update(edits.members(params.ids, params.kind), params.columns)
    edits.apply()
    return True


@method("entities.get", Table, in_world=True)
def get(call: Call, params: Read) -> Table:
    """Read columns. In a binary answer, those of numbers, vectors and bools are raw."""
    edits = call.edits()
    return table_of(call, edits, check_read(edits, params), params)
