"""A scenario's map, as it is written."""

from __future__ import annotations

from typing import Any

from gumption.core.errors import DefinitionError, UsageError
from gumption.documents import files
from gumption.documents.doc import Doc
from gumption.documents.shapes import BAD, Reading, Schema, Shape, Text
from gumption.navigation.files.loading import load_map


class MapShape(Shape):
    def read(self, doc: Doc, reading: Reading) -> Any:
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

    def schema(self) -> Schema:
        written = {"type": "object", "properties": {"file": Text().schema(), "text": Text().schema()}}
        return {"anyOf": [Text().schema(), written]}
