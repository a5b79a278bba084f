"""The keys of `body`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import REQUIRED, JsonSchema, Key, ReadContext, Record, RecordOf
from gumption.expressions.syntax import Expression, Time


class _Avoid(RecordOf):
    """`true` stands for every default."""

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if doc.value is True:
            return Record(doc, {name: key.default for name, key in self.keys.items()})
        return None if doc.value is False else super().read(doc, context)

    def json_schema(self) -> JsonSchema:
        return {"anyOf": [{"type": "boolean"}, super().json_schema()]}


class _Body(RecordOf):
    """A player needs no speed."""

    def read(self, doc: Doc, context: ReadContext) -> Any:
        mover = doc.value.get("moved_by") if isinstance(doc.value, dict) else None
        if mover is None or mover.value != "player":
            return super().read(doc, context)
        keys = {**self.keys, "speed": replace(self.keys["speed"], default=None)}
        return RecordOf(self.what, keys).read(doc, context)

    def json_schema(self) -> JsonSchema:
        player = {"properties": {"moved_by": {"const": "player"}}, "required": ["moved_by"]}
        return super().json_schema() | {"required": [], "if": player, "else": {"required": ["speed"]}}


_AVOID = _Avoid(
    "avoidance",
    {
        "horizon": Key(Time(fixed=True), "How far ahead it foresees collisions. The default is 1s."),
        "range": Key(
            schemas.Number(0),
            "How far away it notices bodies. By default, a horizon's walk plus its own width.",
        ),
        "neighbours": Key(
            schemas.Number(1, 64, whole=True), "How many of the nearest bodies it avoids, up to 64.", 10
        ),
    },
)

BODY = _Body(
    "a body",
    {
        "speed": Key(Expression(), "The top speed, in units a second.", REQUIRED),
        "moved_by": Key(
            schemas.Choice("engine", "game", "player"),
            "With `game`, the engine only writes the wanted `velocity`, and the game's physics writes `pos`. "
            "A `player` is never steered, and others avoid it.",
            "engine",
        ),
        "radius": Key(schemas.Number(0), "How far it keeps from walls, and others from it.", 0.0),
        "acceleration": Key(schemas.Number(1e-9), "The most that its velocity changes in a second."),
        "turn_rate": Key(schemas.Number(1e-9), "The most that it turns, in degrees a second."),
        "avoid": Key(_AVOID, "Whether it steers round other bodies. It needs a `radius`."),
        "mass": Key(schemas.Number(1e-9, 1e9), "Of two bodies that avoid, the lighter gives way.", 1.0),
        "patience": Key(
            Time(fixed=True),
            "How long it may get nowhere before a move fails as `blocked`. The default is 8s.",
        ),
        "costs": Key(
            schemas.MapOf(schemas.Number(0, 1e30)),
            "Its own prices for terrains and types of link, by name. 0 forbids one. A flyer gives `wall` one "
            "too. A name that the map lacks is ignored, unless it looks misspelt.",
        ),
        "layer": Key(schemas.Text(), "It avoids only the bodies on its own layer.", "ground"),
        "repath": Key(
            Time(fixed=True),
            "How often it searches again for a goal that moves, staggered. The default is 30 ticks.",
        ),
        "search_limit": Key(
            schemas.Number(1, whole=True), "The most steps of one search, past which the move fails."
        ),
    },
)
