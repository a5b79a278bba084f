"""Schemas: the values that each part of a definition accepts.

A schema reads a Doc into a checked value, reporting each mistake and going on, so that one pass finds them
all. It also describes itself as JSON Schema, so that editors and the reference cannot drift from the reader.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final

from gumption.core.arguments import int_if_whole
from gumption.core.errors import DefinitionError, Location, Problem, mistake, suggest
from gumption.documents import files
from gumption.documents.doc import Doc

BAD: Final[Any] = object()  # What `Schema.read` returns after it has reported a mistake.
REQUIRED: Final = object()

JsonSchema = dict[str, Any]
_MAX_FILES = 2000
MAX_INCLUDE_DEPTH = 50


@dataclass
class ReadContext:
    """The state of one load. `open` reads a file in any format; `translate` imports an already parsed one."""

    open: Callable[[Path, ReadContext], Doc]
    translate: Callable[[Doc, ReadContext], Doc]
    node_types: Mapping[str, Any] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    root: Doc | None = None  # The top of the innermost file that is being read.
    _including: list[Path] = field(default_factory=list)

    def report(self, at: Location, message: str, hint: str = "", code: str = "") -> Any:
        self.problems.append(Problem(at, message, hint, code))
        return BAD

    def warn(self, at: Location, message: str, hint: str = "", code: str = "") -> None:
        self.warnings.append(Problem(at, message, hint, code))

    def warn_of_unknown_keys(self, doc: Doc, known: Collection[str], lacks: str) -> None:
        """For a format whose own tool ignores them. `lacks` starts the message, as in "a goal has no key"."""
        for key, item in doc.value.items():
            if key not in known:
                self.warn(key_location(item), f'{lacks} "{key}"; it is ignored', suggest(key, known))

    def expected(self, doc: Doc, what: str, hint: str = "") -> Any:
        return self.report(doc.at, f"expected {what}, not {describe(doc)}", hint)

    def path_of(self, doc: Doc) -> Path:
        """Paths are relative to the file that names them, and either slash works on every platform."""
        written = Path(doc.value.replace("\\", "/"))
        return doc.at.source.path.parent / written if doc.at.source.path else written

    @contextmanager
    def include(self, path: Path, at: Location | None) -> Iterator[Doc]:
        """Open a file, and keep it on the stack of includes while its content is read."""
        if at is not None:
            if not files.is_file(path):
                raise mistake(at, f'there is no file "{path}"', files.why_missing(path))
            check_include(path, at, self._including)
            if len(self.files) >= _MAX_FILES:
                raise mistake(at, f"one definition may include files at most {_MAX_FILES:,} times")
        doc = self.open(path, self)
        self.files.append(path)
        self._including.append(files.identity(path))
        outer, self.root = self.root, doc
        try:
            yield doc
        finally:
            self.root = outer
            self._including.pop()

    def read_file(self, name: Doc, read: Callable[[Doc, ReadContext], Any]) -> Any:
        try:
            with self.include(self.path_of(name), name.at) as doc:
                return read(doc, self)
        except DefinitionError as error:
            self.problems += error.problems
            return BAD
        except RecursionError:  # Each file is within the limit on nesting, but together they need not be.
            hint = "Flatten it."
            return self.report(name.at, "with the files that it includes, this nests too deeply", hint)


def check_include(path: Path, at: Location, stack: list[Path]) -> None:
    """Refuse a cycle of includes, or too deep a nesting. `stack` holds the identities of the open files."""
    if (resolved := files.identity(path)) in stack:
        route = " -> ".join(file.name for file in [*stack[stack.index(resolved) :], resolved])
        raise mistake(at, f"these files include each other: {route}", "Remove one of the links.")
    if len(stack) > MAX_INCLUDE_DEPTH:
        raise mistake(at, f"includes nest deeper than {MAX_INCLUDE_DEPTH} files")


def describe(doc: Doc) -> str:
    if isinstance(doc.value, dict | list):
        return "a mapping" if isinstance(doc.value, dict) else "a list"
    if isinstance(doc.value, str):
        return f'the text "{doc.value[:60]}"'
    return "nothing" if doc.value is None else str(doc.value).lower()[:60]


def key_location(doc: Doc) -> Location:
    return doc.key_at or doc.at


class Schema:
    def read(self, doc: Doc, context: ReadContext) -> Any:
        raise NotImplementedError

    def json_schema(self) -> JsonSchema:
        raise NotImplementedError


class Anything(Schema):
    """Accepts any value and returns its Doc, for the caller to check later."""

    def read(self, doc: Doc, context: ReadContext) -> Any:
        return doc

    def json_schema(self) -> JsonSchema:
        return {}


class Text(Schema):
    def read(self, doc: Doc, context: ReadContext) -> Any:
        if isinstance(doc.value, str) and doc.value.strip():
            return doc.value
        return context.expected(doc, "a name", "Put quotes around it." if isinstance(doc.value, int) else "")

    def json_schema(self) -> JsonSchema:
        return {"type": "string", "minLength": 1}


class Flag(Schema):
    def read(self, doc: Doc, context: ReadContext) -> Any:
        return doc.value if isinstance(doc.value, bool) else context.expected(doc, "true or false")

    def json_schema(self) -> JsonSchema:
        return {"type": "boolean"}


@dataclass(frozen=True)
class Number(Schema):
    least: float = -math.inf
    most: float = math.inf
    whole: bool = False

    def read(self, doc: Doc, context: ReadContext) -> Any:
        value, what = doc.value, "a whole number" if self.whole else "a number"
        value = int_if_whole(value) if self.whole else value
        if type(value) is not int and (self.whole or type(value) is not float):
            return context.expected(doc, what)
        if not abs(value) < 1e300:
            return context.expected(doc, "a finite number")
        if self.least <= value <= self.most:
            return value if self.whole else float(value)
        limits = (
            f"of {self.least:g} or more" if self.most == math.inf else f"from {self.least:g} to {self.most:,}"
        )
        return context.expected(doc, f"{what} {limits}")

    def json_schema(self) -> JsonSchema:
        limits = {"minimum": self.least, "maximum": self.most}
        return {"type": "integer" if self.whole else "number"} | {
            name: limit for name, limit in limits.items() if math.isfinite(limit)
        }


class Choice(Schema):
    def __init__(self, *names: str) -> None:
        self.names = names

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if isinstance(doc.value, str) and doc.value in self.names:
            return doc.value
        return context.report(doc.at, f"{describe(doc)} is not a choice here", suggest(doc.value, self.names))

    def json_schema(self) -> JsonSchema:
        return {"enum": list(self.names)}


@dataclass(frozen=True)
class Located(Schema):
    """Returns the checked value in a Doc, so that a later error can give its location."""

    schema: Schema

    def read(self, doc: Doc, context: ReadContext) -> Any:
        value = self.schema.read(doc, context)
        return BAD if value is BAD else Doc(value, doc.at, doc.key_at)

    def json_schema(self) -> JsonSchema:
        return self.schema.json_schema()


@dataclass(frozen=True)
class ListOf(Schema):
    """With `or_one`, a single item is read as a list of one."""

    item: Schema
    or_one: bool = False

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if not isinstance(doc.value, list) and not self.or_one:
            return context.expected(doc, "a list", "Start each item with a dash, or put them in [ ].")
        items = (
            self.item.read(item, context) for item in (doc.value if isinstance(doc.value, list) else [doc])
        )
        return tuple(item for item in items if item is not BAD)

    def json_schema(self) -> JsonSchema:
        many = {"type": "array", "items": self.item.json_schema()}
        return {"anyOf": [many, self.item.json_schema()]} if self.or_one else many


@dataclass(frozen=True)
class MapOf(Schema):
    """A mapping whose keys are the author's own names."""

    item: Schema

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if not isinstance(doc.value, dict):
            return context.expected(doc, "a mapping")
        items = {key: self.item.read(item, context) for key, item in doc.value.items()}
        return {key: item for key, item in items.items() if item is not BAD}

    def json_schema(self) -> JsonSchema:
        return {"type": "object", "additionalProperties": self.item.json_schema()}


@dataclass(frozen=True)
class Key:
    schema: Schema
    about: str
    default: Any = None

    def json_schema(self) -> JsonSchema:
        schema = self.schema.json_schema()
        if self.default is None and schema:
            schema = _or_null(schema)
        elif isinstance(self.default, bool | int | float | str) and self.default not in (math.inf, -math.inf):
            schema = schema | {"default": self.default}
        return schema | {"description": self.about}


def _or_null(schema: JsonSchema) -> JsonSchema:
    """A key without a default may be left blank. The schema stays flat where it can, for an editor's messages."""
    if "type" in schema:
        types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        return schema if "null" in types else schema | {"type": [*types, "null"]}
    if "enum" in schema:
        return {"enum": [*schema["enum"], None]}
    if "anyOf" in schema:
        return {"anyOf": [*schema["anyOf"], {"type": "null"}]}
    return {"if": {"type": "null"}, "else": schema}


class Record:
    """The checked values of a mapping, by key. A key that was left out has its default."""

    def __init__(self, doc: Doc, values: dict[str, Any]) -> None:
        self.doc = doc
        self.at = doc.at
        self._values = values

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def has(self, key: str) -> bool:
        return isinstance(self.doc.value, dict) and key in self.doc.value

    def place(self, key: str) -> Location:
        return self.doc.value[key].at if self.has(key) else self.at


@dataclass(frozen=True)
class RecordOf(Schema):
    """A mapping with fixed keys. `what` names it in errors, with its article."""

    what: str
    keys: Mapping[str, Key]

    def read(self, doc: Doc, context: ReadContext) -> Any:
        given = {} if doc.value is None else doc.value
        if not isinstance(given, dict):
            hint = f"Its keys are: {', '.join(self.keys)}."
            return context.expected(doc, f"a mapping for {self.what}", hint)
        unknown = [key for key in given if key not in self.keys]
        for key in unknown:
            context.report(
                key_location(given[key]), f'{self.what} has no key "{key}"', suggest(key, self.keys)
            )
        values = {}
        for name, key in self.keys.items():
            if name in given and (
                given[name].value is not None or key.default is not None or _takes_none(key)
            ):
                value = key.schema.read(given[name], context)
            elif key.default is not REQUIRED:
                value = key.default
            elif any(f'"{name}"' in suggest(typo, [name]) for typo in unknown):
                value = BAD
            else:
                value = context.report(doc.at, f'{self.what} needs "{name}"', key.about)
            values[name] = key.default if value is BAD else value
        return BAD if any(value is REQUIRED for value in values.values()) else Record(doc, values)

    def json_schema(self) -> JsonSchema:
        properties = {name: key.json_schema() for name, key in self.keys.items()}
        required = [name for name, key in self.keys.items() if key.default is REQUIRED]
        return {
            "type": "object" if required else ["object", "null"],
            "properties": properties,
            "required": required,
            "additionalProperties": False,
        }


class RecordSchema(Schema):
    """Its `read` checks or converts what `record` has read."""

    record: RecordOf

    def json_schema(self) -> JsonSchema:
        return self.record.json_schema()


def _takes_none(key: Key) -> bool:
    """`body:` with nothing after it is a body with every default, not a missing one."""
    return isinstance(key.schema, RecordOf)


class InlineOrFile(Schema):
    """A definition that is written in place, or else the path of a file that holds it."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if isinstance(doc.value, str):
            return context.read_file(doc, self.schema.read)
        return self.schema.read(context.translate(doc, context), context)

    def json_schema(self) -> JsonSchema:
        return {"anyOf": [Text().json_schema(), self.schema.json_schema()]}


class _Format(Schema):
    def read(self, doc: Doc, context: ReadContext) -> Any:
        if type(number := int_if_whole(doc.value)) is int and number > 1:
            return context.report(doc.at, f"this file has format {number}", "It needs a newer Gumption.")
        return 1 if type(number) is int and number == 1 else context.expected(doc, "the format 1")

    def json_schema(self) -> JsonSchema:
        return {"const": 1}


FILE_KEYS = {
    "format": Key(_Format(), "The version of the file's structure.", 1),
    "about": Key(Anything(), "A note for people."),
    "$schema": Key(Anything(), "For editors."),
}
