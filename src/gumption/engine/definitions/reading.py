"""Kinds and scenarios as they are written, and the reading of any definition."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from gumption.brains.lod import Lod
from gumption.brains.public import ActionSet, ActionSetSchema, AnyOffer
from gumption.brains.spec import AnyNode
from gumption.brains.tasks import TASKS, Task
from gumption.brains.vocabulary import NODE_TYPES
from gumption.core.errors import Location, Problem, UsageError, suggest
from gumption.core.table import SLOTS
from gumption.core.types import ENTITY, INT, UNKNOWN, Field, Type
from gumption.documents import schemas
from gumption.documents.doc import Doc, from_python
from gumption.documents.schemas import BAD, InlineOrFile, Key, ListOf, Located, Number, ReadContext, Text
from gumption.engine.definitions.maps import MapSchema
from gumption.engine.definitions.overrides import in_part
from gumption.engine.formats.importers import open_definition, translate
from gumption.expressions.assignments import Assignments
from gumption.expressions.fields import Fields
from gumption.expressions.syntax import Time
from gumption.movement.body import body_fields
from gumption.movement.keys import BODY
from gumption.senses.attitudes import StatedAttitude, StatedAttitudes
from gumption.senses.definition import FACTION, SENSES
from gumption.senses.influence import INFLUENCE

Definition: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


# In the order in which they are built and run.
SENSORS = [FACTION, SENSES, INFLUENCE]
# An heir may give these in part, so they are checked once they are merged with its parent's. None names a file.
MERGED_KEYS = ("fields", "body", *(sensor.key for sensor in SENSORS), "each_tick", "think_every")


@dataclass(frozen=True, eq=False)
class KindDefinition:
    """As it is read, an heir lacks its `MERGED_KEYS`. `completed` has what it becomes with each parent.

    Only a completed one has `ancestors`, nearest first, and the `problems` and `warnings` of the merged keys.
    """

    name: str
    record: schemas.Record
    at: Location
    ancestors: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    completed: WeakKeyDictionary[KindDefinition, KindDefinition] = dataclasses.field(
        default_factory=WeakKeyDictionary, repr=False
    )

    @property
    def parent(self) -> str | None:
        return self.record["extends"]  # type: ignore[no-any-return]

    @property
    def offers(self) -> tuple[schemas.Record, ...]:
        return self.record["offers"]  # type: ignore[no-any-return]

    @property
    def tasks(self) -> dict[str, Task]:
        return self.record["tasks"]  # type: ignore[no-any-return]

    @property
    def tags(self) -> frozenset[str]:
        return frozenset((self.name, *self.record["tags"]))

    def fields(self, point: Type, problems: list[Problem] | None = None) -> list[Field]:
        """The engine's own come first. A kind may give them other defaults, and make `pawn` a list."""
        built_in = [Field("pos", point), *(body_fields(point) if self.record["body"] else ())]
        if self.record["brain"] is not None:
            built_in += [Field("lod", INT, int(Lod.NORMAL)), Field("pawn", ENTITY)]
        for sensor in SENSORS:
            if (value := self.record[sensor.key]) is not None:
                built_in += sensor.fields(value, point)
        fields = {field.name: field for field in built_in}
        for field in self.record["fields"]:
            fixed = fields.get(field.name, field).type
            if fixed == INT and field.type.is_number:
                field = Field(field.name, INT, field.default, field.at)
            if field.type in (fixed, UNKNOWN) or field.type.item == fixed == ENTITY:
                fields[field.name] = field
            elif problems is not None:
                message = f'"{field.name}" is built in, with the type {fixed}, and cannot be {field.type}'
                hint = "Is the world meant to have other `dimensions`?" if field.type.is_vector else ""
                problems.append(Problem(field.at, message, hint))
        return list(fields.values())


class _Periods(schemas.Schema):
    """From levels of detail to durations."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if (periods := schemas.MapOf(Time(fixed=True)).read(doc, reading)) is BAD:
            return BAD
        levels = {level.name.lower(): int(level) for level in Lod} | {str(n): n for n in range(Lod.INACTIVE)}
        keys: dict[int, str] = {}
        for key in periods:
            at = schemas.key_location(doc.value[key])
            if key not in levels:
                hint = suggest(key, (level.name.lower() for level in Lod), "Give 0 to 254, or one of")
                reading.report(at, f'"{key}" is not a level of detail', hint)
            elif (first := keys.setdefault(levels[key], key)) != key:
                reading.report(at, f'"{key}" and "{first}" are the same level of detail', "Keep one of them.")
        return {level: periods[key] for level, key in sorted(keys.items())}

    def json_schema(self) -> schemas.JsonSchema:
        return schemas.MapOf(Time()).json_schema()


_ACTION_SETS = Key(
    ListOf(InlineOrFile(ActionSetSchema())), "Action sets to store: paths, or the sets themselves.", ()
)
_GLOBALS = Key(Fields(), "Fields of the world as a whole.", ())
_ATTITUDES = Key(StatedAttitudes(), "Between the world's factions, as in `{red: {blue: hostile}}`.", ())


class KindSchema(schemas.RecordSchema):
    record = schemas.RecordOf(
        "a kind",
        {
            "kind": Key(Text(), "The kind's name. In a file of its own, the default is the file's name."),
            "extends": Key(Text(), "The kind that it inherits from."),
            "fields": Key(Fields(), "What each entity knows, with defaults.", ()),
            "tags": Key(
                ListOf(Text(), or_one=True), "Names for finding these entities, beside the kind's own.", ()
            ),
            "globals": _GLOBALS,
            "attitudes": _ATTITUDES,
            "body": Key(BODY, "Lets the entities move."),
            **{sensor.key: Key(sensor.schema, sensor.about) for sensor in SENSORS},
            "each_tick": Key(
                Assignments(), "Writes to the entity's own fields at the start of every tick.", ()
            ),
            "offers": Key(ListOf(AnyOffer()), "Actions, or action sets, for agents nearby.", ()),
            "action_sets": _ACTION_SETS,
            "tasks": TASKS,
            "think_every": Key(_Periods(), "How often an agent thinks, from each level of detail on.", {}),
            "brain": Key(AnyNode(), "The root node."),
            **schemas.FILE_KEYS,
        },
    )

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if not isinstance(doc.value, dict):
            return reading.expected(
                doc, "a mapping for a kind", "It has keys such as kind, fields and brain."
            )
        is_heir = "extends" in doc.value and doc.value["extends"].value is not None
        record = self._read_heir(doc, reading) if is_heir else self.record.read(doc, reading)
        path = doc.at.source.path
        name = record["kind"] or (path.name.split(".")[0] if path and doc is reading.root else None)
        if not name:
            return BAD if record.has("kind") else reading.report(doc.at, 'a kind needs "kind", its name')
        return KindDefinition(name, record, record.place("kind"))

    def _read_heir(self, doc: Doc, reading: ReadContext) -> schemas.Record:
        removed = [key for key in ("offers", "tasks") if key in doc.value and doc.value[key].value is None]
        own = {key: item for key, item in doc.value.items() if key not in (*MERGED_KEYS, *removed)}
        if "tasks" in own and isinstance(tasks := own["tasks"].value, dict):
            kept = {name: task for name, task in tasks.items() if task.value is not None}
            own["tasks"] = replace(own["tasks"], value=kept)
        record = self.record.read(replace(doc, value=own), reading)
        return schemas.Record(doc, {key: record[key] for key in self.record.keys})

    def json_schema(self) -> schemas.JsonSchema:
        whole = self.record.json_schema()
        strict = {key: whole["properties"][key] for key in (*MERGED_KEYS, "tasks", "offers")}
        return whole | {
            "properties": whole["properties"] | {key: in_part(one) for key, one in strict.items()},
            "if": {"required": ["extends"]},
            "else": {"properties": strict},
        }


class _Properties(schemas.Schema):
    """From fields to the names of properties. A list names fields whose properties are called the same."""

    names, pairs = ListOf(Located(Text())), schemas.MapOf(Located(Text()))

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if not isinstance(doc.value, list):
            return self.pairs.read(doc, reading)
        names = self.names.read(doc, reading)
        return BAD if names is BAD else {name.value: name for name in names}

    def json_schema(self) -> schemas.JsonSchema:
        return {"anyOf": [self.names.json_schema(), self.pairs.json_schema()]}


_SPAWN = schemas.RecordOf(
    "a spawn",
    {
        "kind": Key(Located(Text()), "What to spawn.", schemas.REQUIRED),
        "count": Key(Number(0, SLOTS - 1, whole=True), "How many.", 1),
        "at": Key(Located(Text()), "The name or type of the map's markers. `count` are spawned at each."),
        "properties": Key(
            _Properties(),
            "Fields to fill from the marker's properties: their names, or `{field: property}`.",
            {},
        ),
        "fields": Key(Assignments(), "Writes for each one, in order. `index` counts them from 0.", ()),
    },
)

SCENARIO = schemas.RecordOf(
    "a scenario",
    {
        "scenario": Key(Text(), "The scenario's name."),
        "seed": Key(Number(whole=True), "The seed of every random draw.", 0),
        "tick_rate": Key(Number(0.001, 1_000_000), "Ticks a second.", 60),
        "dimensions": Key(Number(2, 3, whole=True), "Whether positions are 2D or 3D.", 2),
        "up": Key(schemas.Choice("y", "z"), "In 3D, the axis that points up.", "y"),
        "map": Key(
            MapSchema(), "A map's path, or a mapping with `file` or `text` and the options of `load_map`."
        ),
        "path_budget": Key(Number(1, whole=True), "The steps of path search that a tick may take."),
        "globals": _GLOBALS,
        "attitudes": _ATTITUDES,
        "kinds": Key(ListOf(InlineOrFile(KindSchema())), "Paths, or the kinds themselves.", ()),
        "action_sets": _ACTION_SETS,
        "spawn": Key(ListOf(_SPAWN), "The first entities.", ()),
        **schemas.FILE_KEYS,
    },
)


@dataclass(frozen=True)
class Bundle:
    """Definitions that enter a world together, or not at all."""

    kinds: tuple[KindDefinition, ...] = ()
    action_sets: tuple[ActionSet, ...] = ()
    globals: tuple[Field, ...] = ()
    attitudes: tuple[StatedAttitude, ...] = ()

    @staticmethod
    def of(kinds: tuple[KindDefinition, ...], outer: schemas.Record | None = None) -> Bundle:
        records = [*([outer] if outer else []), *(kind.record for kind in kinds)]
        sets = tuple(stored for record in records for stored in record["action_sets"])
        shared = tuple(one for record in records for one in record["globals"])
        return Bundle(kinds, sets, shared, tuple(one for record in records for one in record["attitudes"]))


def new_reading() -> ReadContext:
    return ReadContext(open_definition, translate, NODE_TYPES)


@contextmanager
def opened(source: Definition | Doc, reading: ReadContext) -> Iterator[Doc]:
    if isinstance(source, Doc):  # The reader may add keys at the top.
        yield Doc(dict(source.value), source.at)
    elif isinstance(source, Mapping):
        yield translate(from_python(source), reading)
    elif isinstance(source, str | os.PathLike):
        with reading.include(Path(source), None) as doc:
            yield doc
    else:
        raise UsageError(f"a definition is a path or a dict, not a {type(source).__name__}")


def category(doc: Doc) -> str | None:
    """`scenario`, `action set`, `kind` or `subtree`, or None if the file looks like none of them."""
    if isinstance(doc.value, list):
        return "subtree" if all(map(category, doc.value)) and doc.value else None
    keys = doc.value.keys() if isinstance(doc.value, dict) else set()
    if keys & {"kind", "brain", "extends"}:
        return "kind"
    if keys & {"scenario", "kinds", "spawn"}:
        return "scenario"
    if "action_set" in keys:
        return "action set"
    if keys & NODE_TYPES.keys():
        return "subtree"
    return "kind" if keys & {"fields", "offers", "body", "each_tick", "tags"} else None


def read_bundle(doc: Doc, reading: ReadContext) -> Bundle:
    """A kind or an action set."""
    found = category(doc)
    if found == "action set":
        stored = ActionSetSchema().read(doc, reading)
        return Bundle(action_sets=() if stored is BAD else (stored,))
    if found == "kind":
        kind = KindSchema().read(doc, reading)
        return Bundle.of(() if kind is BAD else (kind,))
    if found == "scenario":
        reading.report(doc.at, "this is a scenario, which makes a world of its own", "Use load_scenario().")
    elif found == "subtree":
        reading.report(
            doc.at, "this is a subtree, not a kind", "Put it under `brain`, or name it with `use`."
        )
    else:
        hint = "It should start with `kind`, `scenario` or `action_set`."
        reading.report(doc.at, "this is not a definition", hint)
    return Bundle()
