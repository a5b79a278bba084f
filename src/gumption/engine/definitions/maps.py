"""A scenario's map, as it is written."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePath
from typing import Any

from gumption.core.errors import DefinitionError, UsageError
from gumption.documents import files, schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, JsonSchema, Key, ReadContext, RecordOf, Schema, Text
from gumption.navigation.files.loading import LEVEL_FORMATS, load_map

_POINT = schemas.ListOf(schemas.Number())
_TERRAIN = RecordOf(
    "a terrain",
    {
        "name": Key(Text(), "What bodies' `costs` and expressions call it. The default is its key."),
        "cost": Key(schemas.Number(0), "What it costs to cross. The default is 1, and 0 is impassable."),
        "opaque": Key(schemas.Flag(), "Whether it blocks sight."),
    },
)
_PLATFORMER = RecordOf(
    "a platformer",
    {
        "jump_height": Key(schemas.Number(0), "How high a jump goes.", schemas.REQUIRED),
        "jump_reach": Key(schemas.Number(0), "How far a jump goes.", schemas.REQUIRED),
    },
)
_JUMPS = RecordOf(
    "jumps",
    {
        "drop": Key(schemas.Number(0), "How far down a jump goes."),
        "reach": Key(schemas.Number(0), "How far across a jump goes."),
        "rise": Key(schemas.Number(0), "How far up a jump across may end."),
        "spacing": Key(schemas.Number(0), "How far apart the links are. The default is the agents' height."),
    },
)
_LINK = RecordOf(
    "a link",
    {
        "start": Key(_POINT, "Where it is entered.", schemas.REQUIRED),
        "end": Key(_POINT, "Where it leads.", schemas.REQUIRED),
        "type": Key(Text(), "What bodies' `costs` and `on_link` call it.", "jump"),
        "cost": Key(schemas.Number(0), "What it costs to take. The default is its length."),
        "both_ways": Key(schemas.Flag(), "Whether it also leads back.", False),
        "capacity": Key(schemas.Number(1, whole=True), "How many agents it takes at once."),
    },
)


class _TerrainOrName(schemas.Anything):
    def json_schema(self) -> JsonSchema:
        return {"anyOf": [Text().json_schema(), _TERRAIN.json_schema()]}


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
        "terrain": Key(schemas.MapOf(_TerrainOrName()), "The terrain that each of them stands for."),
        "hexes": Key(schemas.Choice("pointy", "flat"), "Makes the cells of art or an array hexagons."),
        "stagger": Key(
            schemas.Choice("odd", "even"), "Which rows or columns of hexes are moved by half a cell."
        ),
        "platformer": Key(_PLATFORMER, "Treats the grid as seen from the side, and links its platforms."),
        "links": Key(schemas.ListOf(_LINK), "Ways that are not walked, such as jumps and teleports."),
        "neighbours": Key(schemas.Number(4, 8, whole=True), "8, or 4 for no diagonal steps."),
        "cell_size": Key(schemas.Number(0), "The side of a cell, in the world's units."),
        "origin": Key(schemas.ListOf(schemas.Number()), "Where the map's corner is."),
        "y_up": Key(schemas.Flag(), "Whether y grows towards the first row."),
        "radius": Key(schemas.Number(0), "For a 3D level: the agents' radius."),
        "height": Key(schemas.Number(0), "For a 3D level: the headroom that agents need."),
        "climb": Key(schemas.Number(0), "For a 3D level: the highest step that agents take."),
        "max_slope": Key(schemas.Number(0, 90), "For a 3D level: the steepest floor, in degrees."),
        "up": Key(
            schemas.Choice("y", "z"),
            "For a 3D level: the axis that points up. The default is the scenario's.",
        ),
        "jumps": Key(_JUMPS, "For a 3D level: adds links that jump down from ledges and across gaps."),
        "level": Key(schemas.Anything(), "The name or number of a level in an LDtk project."),
    },
)


def with_up_in_map(scenario: Doc, up: object = None) -> Doc:
    """The scenario, with its `up` or this one as the default for a map that is baked as it is read."""
    keys = scenario.value
    if up is None and "up" in keys:
        up = keys["up"].value
    if up != "z" or (written := keys.get("map")) is None:
        return scenario
    given = written.value if isinstance(written.value, dict) else {"file": written}
    file = given["file"].value if "file" in given else None
    if not isinstance(file, str) or PurePath(file).suffix.lower() not in LEVEL_FORMATS:
        return scenario
    if "up" in given and given["up"].value is not None:
        return scenario
    return replace(
        scenario, value=keys | {"map": replace(written, value=given | {"up": Doc(up, written.at)})}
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
