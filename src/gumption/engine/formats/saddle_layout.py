"""The records of a `.fsm.ron` file, as saddle-ai-state-machine writes them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gumption.core.errors import suggest
from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, ReadContext, Record, Schema, Text


@dataclass(frozen=True)
class _Struct(Schema):
    """A field whose name ends in `?` may be None or left out. Like saddle, this ignores unknown ones."""

    what: str
    fields: Mapping[str, Schema]

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if not isinstance(doc.value, dict):
            return context.expected(doc, f"{self.what}, as (name: value, ...)")
        known = [name.removesuffix("?") for name in self.fields]
        context.warn_of_unknown_keys(doc, known, f"{self.what} has no field")
        values: dict[str, Any] = {}
        for name, schema in zip(known, self.fields.values(), strict=True):
            item = doc.value.get(name)
            if name not in self.fields and (item is None or item.value is None):
                values[name] = None
            elif item is None:
                values[name] = context.report(doc.at, f'{self.what} needs "{name}"')
            else:
                values[name] = schema.read(item, context)
        return Record(doc, values)


@dataclass(frozen=True)
class _Id(Schema):
    """Gives a Doc. RON's `unwrap_newtypes` extension leaves the parentheses out."""

    bits: int = 16

    def read(self, doc: Doc, context: ReadContext) -> Any:
        inner = doc.value[0] if isinstance(doc.value, list) and len(doc.value) == 1 else doc
        return schemas.Located(schemas.Number(0, 2**self.bits - 1, whole=True)).read(inner, context)


@dataclass(frozen=True)
class _Enum(Schema):
    """Gives a Doc with the variant as its tag, and its content, if it has any, as its value."""

    variants: Mapping[str, Schema | None]

    def read(self, doc: Doc, context: ReadContext) -> Any:
        name = "None" if doc.value is None else doc.tag
        if name is None or name not in self.variants:
            shown = f'"{name}"' if name else schemas.describe(doc)
            return context.report(doc.at, f"{shown} is not a choice here", suggest(name, self.variants))
        schema, content = self.variants[name], doc
        if schema is None:
            if isinstance(doc.value, list | dict):
                return context.report(doc.at, f"{name} takes no value")
            return Doc(None, doc.at, tag=name)
        if not isinstance(schema, _Struct):
            if not isinstance(doc.value, list) or len(doc.value) != 1:
                return context.report(doc.at, f"{name} takes one value, as {name}(...)")
            content = doc.value[0]
        value = schema.read(content, context)
        return BAD if value is BAD else Doc(value, doc.at, tag=name)


@dataclass(frozen=True)
class _NumberTuple(Schema):
    width: int

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if not isinstance(doc.value, list) or len(doc.value) != self.width:
            return context.expected(doc, f"{self.width} numbers in parentheses")
        return schemas.ListOf(schemas.Number()).read(doc, context)


class _String(Schema):
    def read(self, doc: Doc, context: ReadContext) -> Any:
        return doc.value if isinstance(doc.value, str) else context.expected(doc, "text")


_ID, _IDS, _STRINGS, _SECONDS = _Id(), schemas.ListOf(_Id()), schemas.ListOf(_String()), schemas.Number(0)
_I32 = schemas.Number(-(2**31), 2**31 - 1, whole=True)
_COUNT = schemas.Number(0, 2**64 - 1, whole=True)
_VALUES: dict[str, Schema | None] = {
    "F32": schemas.Number(),
    "I32": _I32,
    "Bool": schemas.Flag(),
    "Entity": _COUNT,
    "Vec2": _NumberTuple(2),
    "Vec3": _NumberTuple(3),
    "String": _String(),
}

_STATE = {
    "id": _ID,
    "name": Text(),
    "kind": schemas.Choice("Atomic", "Compound", "Parallel", "Final", "Transient"),
    "parent_state?": _ID,
    "parent_region?": _ID,
    "child_regions": _IDS,
    "on_enter": _IDS,
    "on_update": _IDS,
    "on_exit": _IDS,
    "exit_guard?": _ID,
    "min_active_seconds": _SECONDS,
    "history_mode": _Enum(dict.fromkeys(("None", "Shallow", "Deep"))),
    "tags": _STRINGS,
    "always_tick": schemas.Flag(),
}
_REGION = {"id": _ID, "name": Text(), "parent_state?": _ID, "child_states": _IDS, "initial_state?": _ID}
_THRESHOLD = _Struct("a threshold", {"minimum_score_milli": _I32})
_TRANSITION = {
    "id": _ID,
    "source": _Enum({"State": _ID, "AnyState": None}),
    "operation": schemas.Choice("Replace", "Push", "Pop"),
    "target?": _ID,
    "trigger": _Enum({"Automatic": None, "Done": None, "Signal": _ID, "AfterSeconds": _COUNT}),
    "guard?": _ID,
    "actions": _IDS,
    "scorer?": _ID,
    "priority": _I32,
    "declaration_order": _COUNT,
    "mode": schemas.Choice("Immediate", "Pending", "Force"),
    "utility_policy": _Enum({"Disabled": None, "BestScore": None, "BestScoreAbove": _THRESHOLD}),
    "cooldown_seconds": _SECONDS,
    "debounce_seconds": _SECONDS,
}
_KEY = {
    "id": _ID,
    "name": Text(),
    "value_type": schemas.Choice(*_VALUES),
    "required": schemas.Flag(),
    "default_value?": _Enum(_VALUES),
}
_DEFINITION = {
    "id": _Id(64),
    "name": _String(),
    "states": schemas.ListOf(_Struct("a state", _STATE)),
    "regions": schemas.ListOf(_Struct("a region", _REGION)),
    "transitions": schemas.ListOf(_Struct("a transition", _TRANSITION)),
    "root_regions": _IDS,
    "blackboard_schema": schemas.ListOf(_Struct("a blackboard key", _KEY)),
    "debug_trace_config": _Struct("a trace config", {"capacity": _COUNT, "record_blocked": schemas.Flag()}),
    "supported_features": _STRINGS,
    "deferred_features": _STRINGS,
}
FILE = _Struct("a state machine file", {"definition": _Struct("a definition", _DEFINITION)})
