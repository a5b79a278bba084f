"""The schemas of utility actions and action sets."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gumption.brains.lod import Lod
from gumption.brains.spec import AnyNode
from gumption.brains.tasks import TASKS, Task
from gumption.brains.utility.curves import AnyCurve, Curve
from gumption.core.errors import Location
from gumption.core.types import SIMPLE_TYPES
from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, REQUIRED, Key, ReadContext, RecordOf, RecordSchema, Schema, Text
from gumption.expressions.syntax import Expr, Expression, Quantity, Time


@dataclass(frozen=True, eq=False)
class Consideration:
    """It has an `input` or a `function`."""

    input: Expr | None
    function: Doc | None
    low: float
    high: float
    curve: Curve

    @property
    def label(self) -> str:
        return str(self.input.text if self.input else self.function and self.function.value)


class ConsiderationSchema(RecordSchema):
    record = RecordOf(
        "a consideration",
        {
            "input": Key(Expression(), "The number to score."),
            "function": Key(
                schemas.Located(Text()), "Instead of `input`, a game's function of the agent and the target."
            ),
            "min": Key(
                schemas.Number(),
                "The input that counts as 0. Anything less does too. If it is above `max` they are swapped, and"
                " if equal the consideration is left out. Both get a warning.",
                0.0,
            ),
            "max": Key(schemas.Number(), "The input that counts as 1. Anything more does too.", 1.0),
            "curve": Key(AnyCurve(), "The response curve. The default is Linear."),
        },
    )

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        mistakes = len(reading.problems)
        if (record := self.record.read(doc, reading)) is BAD:
            return BAD
        if (record["input"] is None) == (record["function"] is None):
            known = len(reading.problems) > mistakes
            return (
                BAD if known else reading.report(doc.at, "a consideration needs `input` or else `function`")
            )
        low, high = record["min"], record["max"]
        if low > high:
            hint = "That does not invert the curve; use its opposite, such as AntiLinear."
            reading.warn(record.place("min"), "min is above max, so the two are swapped", hint)
        elif low == high:
            reading.warn(record.place("min"), "min equals max, so this consideration is disabled")
        curve = record["curve"] or Curve("key", doc.at, "Linear")
        return Consideration(record["input"], record["function"], min(low, high), max(low, high), curve)


class TargetsSchema(Schema):
    """Gives an Expr, or the Record of a fetcher."""

    fetcher = RecordOf(
        "a fetcher",
        {
            "fetcher": Key(
                schemas.Located(Text()), "The key of the game's function that lists the targets.", REQUIRED
            ),
            "type": Key(
                schemas.Choice(*(name for name in SIMPLE_TYPES if name != "object")), "Their type.", "entity"
            ),
        },
    )

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        return (self.fetcher if isinstance(doc.value, dict) else Expression()).read(doc, reading)

    def json_schema(self) -> schemas.JsonSchema:
        return {"anyOf": [self.fetcher.json_schema(), Expression().json_schema()]}


_LEVEL = schemas.Number(0, Lod.INACTIVE, whole=True)
_ACTION_KEYS = {
    "name": Key(Text(), "The action's name.", REQUIRED),
    "run": Key(AnyNode(), "The node to run when it wins. Without one, it succeeds at once."),
    "considerations": Key(schemas.ListOf(ConsiderationSchema()), "Their scores are multiplied.", ()),
    "priority": Key(Quantity(schemas.Number()), "Multiplies the score, and so is also its ceiling.", 1.0),
    "targets": Key(
        TargetsSchema(),
        "Each is a candidate: nearby(tag, radius, where=, limit=), an entity, a list or a fetcher.",
    ),
    "when": Key(Expression(), "A candidate for which this is false is rejected."),
    "claim": Key(Quantity(schemas.Number(1, whole=True)), "How many agents may hold the target at once."),
    "commit": Key(schemas.Flag(), "Once it has started, no other action displaces it.", False),
    "cooldown": Key(
        Time(), "How long it is barred after it ends, in whatever way. A change of target does not bar it."
    ),
    "retry_after": Key(Time(), "After it fails, how long that target is barred for that agent."),
    "outlives_target": Key(schemas.Flag(), "If its target is despawned, it runs on to its end.", False),
    "lod_min": Key(_LEVEL, "The finest level of detail at which it is considered.", int(Lod.ELEVATED)),
    "lod_max": Key(_LEVEL, "The coarsest level of detail at which it is considered.", int(Lod.MINIMAL)),
}
ACTION = RecordOf("a utility action", _ACTION_KEYS)
_FOR = Key(schemas.Located(Text()), "Offer it only to agents with this tag.")


def is_for_planners(offer: Doc) -> bool:
    return isinstance(offer.value, dict) and bool(offer.value.keys() & {"effects", "expects", "deltas"})


class OfferSchema(Schema):
    """An action, or the name of a set of them. Gives the action's Record, or one with `action_set`."""

    action = RecordOf("an offer", {**_ACTION_KEYS, "for": _FOR})
    of_set = RecordOf(
        "an offer", {"action_set": Key(schemas.Located(Text()), "The set's name.", REQUIRED), "for": _FOR}
    )

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if isinstance(doc.value, str):
            doc = Doc({"action_set": doc}, doc.at)
        named = isinstance(doc.value, dict) and "action_set" in doc.value
        return (self.of_set if named else self.action).read(doc, reading)

    def json_schema(self) -> schemas.JsonSchema:
        return {"anyOf": [Text().json_schema(), self.of_set.json_schema(), self.action.json_schema()]}


@dataclass(frozen=True, eq=False)
class ActionSet:
    name: str
    actions: tuple[schemas.Record, ...]
    tasks: dict[str, Task]
    at: Location


class ActionSetSchema(RecordSchema):
    record = RecordOf(
        "an action set",
        {
            "action_set": Key(Text(), "The set's name.", REQUIRED),
            "actions": Key(schemas.ListOf(ACTION), "Its actions, in the order that breaks ties.", REQUIRED),
            "tasks": TASKS,
            **schemas.FILE_KEYS,
        },
    )

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if (record := self.record.read(doc, reading)) is BAD:
            return BAD
        if "\n" in (record["action_set"] or ""):
            return reading.report(record.place("action_set"), "an action set's name must be one line")
        return ActionSet(record["action_set"], record["actions"], record["tasks"], record.place("action_set"))


UTILITY_KEYS = RecordOf(
    "`utility`",
    {
        "actions": Key(schemas.ListOf(ACTION), "The agent's own actions, in the order that breaks ties.", ()),
        "sets": Key(schemas.ListOf(schemas.Located(Text())), "The action sets that an agent starts with."),
        "offers_within": Key(Expression(), "Objects this near add the actions that they offer."),
        "every": Key(
            Time(fixed=True), "How often a busy agent reconsiders, staggered. The default is every tick."
        ),
        "momentum": Key(
            schemas.Number(0), "Multiplies the score of the running action on its present target.", 1.0
        ),
        "margin": Key(schemas.Number(0), "Is added to that score, so a rival must be this much better.", 0.0),
        "min_score": Key(
            schemas.Number(0), "A candidate that scores less, after momentum and margin, is rejected.", 0.0
        ),
        "pick": Key(
            schemas.Choice("best", "first", "weighted"),
            "The highest score, the first candidate that is not rejected, or a draw weighted by score.",
            "best",
        ),
        "band": Key(
            schemas.Number(0, 1),
            "With `weighted`: the share of the best score that a candidate needs. The running action stays"
            " while it has that.",
            0.0,
        ),
        "default": Key(
            schemas.Located(Text()),
            "The one of `actions` to take when no candidate is left. It has no targets, and only its"
            " cooldown and level of detail can bar it. Give it `priority: 0` to keep it from competing.",
        ),
        "compensation": Key(
            schemas.Choice("product", "each", "none"),
            "Whether the product, each factor or nothing is raised to make up for the number of factors.",
            "product",
        ),
    },
)
