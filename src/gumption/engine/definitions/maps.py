"""A scenario's map, as it is written."""

from __future__ import annotations

from typing import Any

from gumption.core.errors import DefinitionError, UsageError
from gumption.documents import files, schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, JsonSchema, Key, ReadContext, RecordOf, Schema, Text
from gumption.navigation.files.loading import load_map

# Only for editors: each format checks the options that it takes.
_WRITTEN = RecordOf(
    "a map",
    {
        "file": Key(Text(), "The map's path."),
        "text": Key(Text(), "Instead of `file`: ASCII art, with a character for each cell."),
        "walls": Key(schemas.Anything(), "The characters, values, layers or properties that block."),
        "costs": Key(
            schemas.MapOf(schemas.Number()), "What it costs to cross each of them. Anything else costs 1."
        ),
        "neighbours": Key(schemas.Number(4, 8, whole=True), "8, or 4 for no diagonal steps."),
        "cell_size": Key(schemas.Number(0), "The side of a cell, in the world's units."),
        "origin": Key(schemas.ListOf(schemas.Number()), "Where the map's corner is."),
        "y_up": Key(schemas.Flag(), "Whether y grows towards the first row."),
        "level": Key(schemas.Anything(), "The name or number of a level in an LDtk project."),
    },
)


class MapSchema(Schema):
    def read(self, doc: Doc, reading: ReadContext) -> Any:
        given = dict(doc.value) if isinstance(doc.value, dict) else {"file": doc}
        sources = [key for key in ("file", "text") if key in given]
        if len(sources) != 1:
            return reading.report(doc.at, "a map needs `file` or else `text`")
        source = given.pop(sources[0])
        if Text().read(source, reading) is BAD:
            return BAD
        # A line break is what tells `load_map` a picture from a path.
        content = reading.path_of(source) if sources == ["file"] else source.value.rstrip("\n") + "\n"
        try:
            with files.capturing():  # A map is state, and so is not kept among the definitions.
                return load_map(content, **{key: value.plain() for key, value in given.items()})
        except DefinitionError as error:
            reading.problems += error.problems
            return BAD
        except UsageError as error:
            return reading.report(doc.at, str(error))

    def json_schema(self) -> JsonSchema:
        written = _WRITTEN.json_schema() | {
            "type": "object",
            "oneOf": [{"required": ["file"]}, {"required": ["text"]}],
        }
        return {"anyOf": [Text().json_schema(), written]}
