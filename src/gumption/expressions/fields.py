"""Fields as they are declared."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any

from gumption.core.codec import ValueTypeError, default_cells
from gumption.core.errors import Problem
from gumption.core.layout import Cells, Layout
from gumption.core.state import State
from gumption.core.types import (
    BOOL,
    FLOAT,
    INT,
    LARGEST_INT,
    SIMPLE_TYPES,
    TEXT,
    UNKNOWN,
    Field,
    Type,
    list_of,
    map_of,
    one_of,
    vector,
)
from gumption.documents import schemas
from gumption.documents.doc import Doc, from_python
from gumption.documents.schemas import BAD, JsonSchema, Key, ReadContext, Record, RecordOf, Schema, Text

RESERVED = ("true", "false", "none", "dt", "tick", "globals")
MAX_LIST = 1024
_USUAL_LIST = 8


class _Keys(Schema):
    def read(self, doc: Doc, context: ReadContext) -> Any:
        if isinstance(doc.value, list):
            names = schemas.ListOf(Text()).read(doc, context)
            if names is BAD or BAD in names:
                return BAD
            if not names or len(set(names)) < len(names):
                return context.report(doc.at, "`keys` needs at least one name, and each only once")
            return one_of(*names)
        if doc.value in ("text", "entity"):
            return SIMPLE_TYPES[doc.value]
        return context.expected(doc, "text, entity or a list of names", "For example: keys: [wood, stone].")

    def json_schema(self) -> JsonSchema:
        return {"anyOf": [{"enum": ["text", "entity"]}, {"type": "array", "items": {"type": "string"}}]}


_LONG_FORM = RecordOf(
    "a field",
    {
        "type": Key(schemas.Choice(*SIMPLE_TYPES, "list", "map"), "The type."),
        "one_of": Key(
            schemas.ListOf(Text()),
            "The names that the field, each item of a list or each value of a map may hold.",
        ),
        "of": Key(
            schemas.Choice(*(name for name in SIMPLE_TYPES if name != "object")),
            "The type of a list's items, or of a map's values.",
        ),
        "max": Key(
            schemas.Number(1, MAX_LIST, whole=True),
            f"The most items in a list, or entries in a map. The default is {_USUAL_LIST}.",
        ),
        "keys": Key(_Keys(), "A map's keys: `text`, `entity`, or a list of the names that it may have."),
        "missing": Key(schemas.Anything(), "What a map of numbers or bools gives for a key that it lacks."),
        "default": Key(schemas.Anything(), "The value that an entity starts with."),
    },
)


class Fields(Schema):
    """A field whose declaration has a mistake is kept with an unknown type, so that its uses raise no more."""

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if not isinstance(doc.value, dict):
            if doc.value is None:
                return ()
            return context.expected(doc, "a mapping from names to defaults", "For example: {hp: 100}.")
        fields: dict[str, Field] = {}
        for key, item in doc.value.items():
            if (name := declared_name(key, item, fields, context)) is not BAD:
                declared = _declaration(item, context)
                type_, default = (UNKNOWN, None) if declared is BAD else declared
                fields[name] = Field(name, type_, default, item.at)
        return tuple(fields.values())

    def json_schema(self) -> JsonSchema:
        short = {"type": ["number", "boolean", "string", "array"]}
        long = _LONG_FORM.json_schema() | {"type": "object"}
        return {"type": ["object", "null"], "additionalProperties": {"anyOf": [short, long]}}


def declared_name(
    key: str, item: Doc, taken: Container[str], context: ReadContext, what: str = "field"
) -> Any:
    name, at = unicodedata.normalize("NFKC", key), schemas.key_location(item)  # As Python's parser reads it.
    if name in taken:
        return context.report(at, f'"{key}" is another spelling of a {what} that is already declared')
    if name in RESERVED or keyword.iskeyword(name):
        return context.report(at, f'"{key}" is a reserved name', f"Call the {what} something else.")
    if not name.isidentifier() or name.startswith("_"):
        hint = "A name has letters, digits and underscores, and starts with a letter."
        return context.report(at, f'"{key}" cannot be a {what}\'s name', hint)
    return name


def _declaration(doc: Doc, context: ReadContext) -> Any:
    if isinstance(doc.value, dict):
        reported = len(context.problems)
        record = _LONG_FORM.read(doc, context)
        return BAD if len(context.problems) > reported else _long_form(record, context)
    if (type_ := _type_like(doc.plain())) is None:
        hint = "Write a number, true or false, text, [x, y], or a mapping such as {type: entity}."
        return context.report(doc.at, "this default does not say which type the field has", hint)
    if type_ == TEXT and re.fullmatch(r"[+-]?\d+,\d+", doc.value):
        hint = "Write a number with a point and no separators, a vector as [x, y], or say {type: text}."
        context.warn(doc.at, f'"{doc.value}" is not a number, so the field holds text', hint)
    return type_, doc.plain()


def _type_like(value: Any) -> Type | None:
    if not isinstance(value, list):
        return {bool: BOOL, int: FLOAT, float: FLOAT, str: TEXT}.get(type(value))
    items = {_type_like(item) for item in value}
    if items == {FLOAT}:
        return vector(len(value)) if len(value) in (2, 3) else None
    item = items.pop() if len(items) == 1 else None
    fits = item is not None and item.item is None and len(value) <= MAX_LIST
    return list_of(item, max(len(value), _USUAL_LIST)) if item and fits else None


def _long_form(record: Record, context: ReadContext) -> Any:
    default = record["default"] and record["default"].plain()
    names, is_list = record["one_of"], record["type"] == "list"
    is_map = record["type"] == "map"
    if names is not None and (not names or len(set(names)) < len(names)):
        return context.report(record.place("one_of"), "one_of needs at least one name, and each only once")
    for key in ("of", "max"):
        if record.has(key) and not (is_list or is_map):
            return context.report(
                record.place(key), f"only a list has `{key}`, or a map", "Add `type: list`."
            )
    for key in ("keys", "missing"):
        if record.has(key) and not is_map:
            return context.report(record.place(key), f"only a map has `{key}`", "Add `type: map`.")
    if is_map and not (record["keys"] and (names or record["of"])):
        hint = "For example: {type: map, keys: text, of: int}."
        return context.report(
            record.at, "a map needs `keys` and `of`, the types of its keys and values", hint
        )
    simple = record["of"] if is_list or is_map else record["type"]
    if names and simple not in (None, "text"):
        return context.report(
            record.place("one_of"), f"a field cannot be both {simple} and one_of some names"
        )
    if not (names or simple):
        what = "a list needs `of`, the type of its items" if is_list else "a field needs `type` or `one_of`"
        return context.report(
            record.at, what, f"For example: {'{type: list, of: vec2}' if is_list else '{type: int}'}."
        )
    type_ = one_of(*names) if names else SIMPLE_TYPES[simple]
    if is_list:
        given = len(default) if isinstance(default, list) else 0
        type_ = list_of(type_, record["max"] or min(max(given, _USUAL_LIST), MAX_LIST))
    return _map(record, type_, default, context) if is_map else (type_, default)


def _map(record: Record, value: Type, default: Any, context: ReadContext) -> Any:
    keys, missing = record["keys"], 0
    if record["missing"] is not None:
        missing = record["missing"].value
        if not (allowed := {FLOAT: (int, float), INT: (int,), BOOL: (bool,)}.get(value)):
            return context.report(record.place("missing"), "only a map of numbers or bools has `missing`")
        if type(missing) not in allowed or not abs(missing) <= LARGEST_INT:
            return context.expected(record["missing"], f"a finite {value}")
    usual = len(keys.names) or max(len(default) if isinstance(default, dict) else 0, _USUAL_LIST)
    return map_of(keys, value, record["max"] or min(usual, MAX_LIST), missing + 0.0), default


def add_fields(
    state: State, layout: Layout, fields: Iterable[Field], problems: list[Problem], owner: str | None = None
) -> dict[str, Cells]:
    """Fields whose `owner` is a node's id get names in the layout that no expression can spell."""
    added = {}
    for field in fields:
        try:
            cells = default_cells(state, field.type, field.default, f'"{field.name}"')
        except ValueTypeError as error:
            assert field.at is not None
            problems.append(Problem(field.at, error.reason, error.hint))
            cells = default_cells(state, field.type, None)
        named = field if owner is None else replace(field, name=f"@{owner}.{field.name}")
        added[field.name] = layout.add_field(named, cells)
    return added


def fields_from_python(declared: object, source: str, problems: list[Problem]) -> tuple[Field, ...]:
    """Read fields that the game declares in code. Errors give `source` as their place."""
    reading = ReadContext(_no_files, _no_files, problems=problems)
    fields = Fields().read(from_python(declared, source), reading)
    return () if fields is BAD else fields


def _no_files(*_: object) -> Any:
    raise AssertionError("a declaration of fields names no file")
