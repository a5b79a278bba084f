"""The kind keys `faction` and `senses`."""

from __future__ import annotations

import math

from gumption.core.types import BOOL, ENTITY, FLOAT, TEXT, Field, Type
from gumption.documents.schemas import REQUIRED, Choice, Key, ListOf, MapOf, Number, Record, RecordOf, Text
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Quantity, Time
from gumption.senses.acuity import Aggression
from gumption.senses.linker import SpatialLinker
from gumption.senses.perception import DEFAULT_SLOTS, Perception
from gumption.senses.sensor_type import SensorType
from gumption.senses.slots import ATTITUDES

_TIME, _ATTITUDE = Time(fixed=True), Choice(*reversed(ATTITUDES))

_SIGHT = {
    "range": Key(
        Quantity(Number(0)),
        "How far it sees, including the edge. A target at zero distance is seen.",
        REQUIRED,
    ),
    "cone": Key(Quantity(Number(0, 360)), "The whole angle of view about `facing`, in degrees.", 360.0),
    "build": Key(_TIME, "How long awareness takes to become full. The default is at once."),
    "fade": Key(_TIME, "How long full awareness takes to drain. By default it stays."),
}
_HEARING = {
    "range": Key(
        Quantity(Number(0)), "An entity that is closer than this is heard. At 0, only noises are.", 0.0
    ),
    "running_speed": Key(Number(0), "An entity that is at least this fast is running."),
    "running_factor": Key(Number(0, 1000), "Multiplies the range for an entity that is running.", 1.5),
    "muffling": Key(Number(0, 1), "The share of a sound's reach that is lost behind a wall.", 0.0),
}
_MEMORY = {
    "forget": Key(_TIME, "How long it remembers an entity that it no longer perceives. The default is 3s."),
    "slots": Key(Number(1, 32, whole=True), "How many entities it remembers, up to 32.", DEFAULT_SLOTS),
}
_SHARE = {
    "range": Key(Number(0), "How far its sightings reach. The default is any distance.", math.inf),
    "delay": Key(_TIME, "How long they take to arrive, which is at least a tick."),
}
_SENSES = {
    "attitudes": Key(MapOf(_ATTITUDE), "By faction. These come before its faction's attitudes.", {}),
    "notices": Key(ListOf(_ATTITUDE, or_one=True), "The attitudes that it perceives.", ("hostile",)),
    "sight": Key(RecordOf("sight", _SIGHT), "Lets it see."),
    "eye_height": Key(
        Number(), "On a baked mesh, how far above `pos` it sees and hears from. The default is the map's."
    ),
    "hearing": Key(RecordOf("hearing", _HEARING), "Lets it hear noises, and entities that are close."),
    "memory": Key(RecordOf("memory", _MEMORY), "How much it remembers, and for how long."),
    "share": Key(RecordOf("share", _SHARE), "Passes its sightings to the members of its `squad`."),
    "aggression": Key(Aggression(), "When it is `engaged`: passive, defensive or aggressive.", "aggressive"),
    "threat_margin": Key(Number(0), "How much nearer a like foe must be to take the place of `threat`.", 0.0),
    "every": Key(
        _TIME,
        "How often it looks. Agents take turns. The default is every tick. Noises, damage and reports never"
        " wait.",
    ),
}


def _build(scope: Scope[SpatialLinker], record: Record) -> Perception:
    scope.linker.perception = Perception(scope, record, scope.linker.world_map, scope.linker.surroundings)
    scope.linker.perception.throngs = scope.linker.neighbourhood.throngs
    scope.linker.perception.compile(scope, record)
    return scope.linker.perception


def _fields(_: Record, point: Type) -> list[Field]:
    return [
        Field("facing", point, (1.0, 0.0, 0.0)[: point.width]),
        Field("squad", ENTITY),
        Field("threat", ENTITY),
        Field("threat_pos", point),
        Field("threat_visible", BOOL),
        Field("threat_age", FLOAT, math.inf),
        Field("awareness", FLOAT),
        Field("engaged", BOOL),
        Field("noise_pos", point),
        Field("noise_age", FLOAT, math.inf),
    ]


FACTION = SensorType(
    "faction",
    Text(),
    "The side that the entities are on, which lets others perceive them.",
    lambda name, _: [Field("faction", TEXT, name)],
)
SENSES = SensorType(
    "senses", RecordOf("senses", _SENSES), "Lets the entities see, hear and remember.", _fields, _build
)
