"""The schemas of the `goap` node and of the actions that objects offer to it."""

from __future__ import annotations

from typing import Any

from gumption.brains.planning import BUDGET_KEYS
from gumption.brains.spec import AnyNode
from gumption.brains.utility.definition import OfferSchema, TargetsSchema, is_for_planners
from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, REQUIRED, Choice, Key, ListOf, Number, RecordOf, key_location
from gumption.expressions.assignments import Assignments
from gumption.expressions.syntax import Expression

SIGNS = {"GreaterThanOrEqualTo": ">=", "LessThanOrEqualTo": "<=", "EqualTo": "=="}
_WITH_NEEDS = ("algorithm", "solution", "beam_width")

_ACTION_KEYS = {
    "name": Key(schemas.Text(), "The action's name.", REQUIRED),
    "when": Key(Expression(), "The precondition. It is tested in the search, and again before the step."),
    "effects": Key(Assignments(), "Fields that are set when the step succeeds.", ()),
    "expects": Key(Assignments(), "Fields that the plan counts on being set, but that it never writes.", ()),
    "deltas": Key(Assignments(), "Added after the effects. None may take a field below 0.", ()),
    "cost": Key(
        Expression(),
        "0 or more. With `needs` it is the duration. The default is 1. While it is negative or has no"
        " value, the action is left out.",
    ),
    "targets": Key(TargetsSchema(), "The candidates: nearby(tag, radius), an entity, a list or a fetcher."),
    "walk": Key(schemas.Flag(), "Whether the plan counts on walking to the target, and pays for it.", True),
    "run": Key(AnyNode(), "The node that carries the step out. Without one, it succeeds at once."),
}
_GOAL = RecordOf(
    "a goal",
    {
        "name": Key(schemas.Text(), "The goal's name.", REQUIRED),
        "want": Key(Expression(), "The condition to bring about.", REQUIRED),
        "priority": Key(Expression(), "The highest goes first, and then the earliest. The default is 0."),
        "when": Key(Expression(), "While this is false, the goal is ignored."),
    },
)
_NEED = RecordOf(
    "a need",
    {
        "target": Key(Expression(), "The value that is wanted.", REQUIRED),
        "kind": Key(Choice(*SIGNS), "On which side of the target the need is met.", REQUIRED),
        "weight": Key(Expression(), "The discontentment for each unit short. The default is 1."),
    },
)


class GoapSchema(schemas.RecordSchema):
    record = RecordOf(
        "`goap`",
        {
            "goals": Key(ListOf(_GOAL), "Conditions to bring about at the least cost."),
            "needs": Key(schemas.MapOf(_NEED), "Instead of `goals`: by field, targets to come close to."),
            "actions": Key(
                ListOf(RecordOf("a planner's action", _ACTION_KEYS)), "In the order that breaks ties.", ()
            ),
            "offers_within": Key(Expression(), "Objects this near add the actions that they offer."),
            "max_targets": Key(
                Number(1, 64, whole=True),
                "How many targets of an action are tried. Those that `when` rules out whatever the plan does"
                " are not counted, unless it takes a query or the game's function to tell.",
                4,
            ),
            "replan": Key(
                Choice("on_change", "on_failure", "each_step"), "When a plan is made afresh.", "on_change"
            ),
            "algorithm": Key(
                Choice("Traditional", "Efficient", "Hybrid"), "With `needs`: how plans rank.", "Traditional"
            ),
            "solution": Key(Choice("Fast", "Best"), "With `needs`: how thorough the search is.", "Fast"),
            "beam_width": Key(
                Number(1, 10**7, whole=True),
                "With `needs`: the plans that `Efficient` and `Hybrid` keep at each depth when `Fast`.",
                64,
            ),
            "max_depth": Key(
                Number(0, 256, whole=True),
                "The most steps, up to 256. The default is 32 with goals and 8 with needs.",
            ),
            "max_expansions": Key(
                Number(1, 10**15, whole=True),
                "The most states that one search extends. Only `Traditional` with `Fast` has a default, of"
                " 10,000.",
            ),
            "max_nodes": Key(
                Number(1, 10**9, whole=True), "The most states that one search stores.", 2_000_000
            ),
            **BUDGET_KEYS,
        },
    )

    def read(self, doc: Doc, reading: schemas.ReadContext) -> Any:
        mistakes = len(reading.problems)
        if (record := self.record.read(doc, reading)) is BAD:
            return BAD
        if record["goals"] and record["needs"]:
            return reading.report(key_location(doc.value["needs"]), "`goap` has `goals` or `needs`, not both")
        if not (record["goals"] or record["needs"]):
            if len(reading.problems) == mistakes:
                hint = "For example: goals: [{name: win, want: foe_down}]."
                reading.report(doc.at, "`goap` needs at least one of `goals`, or else of `needs`", hint)
            return BAD
        for key in _WITH_NEEDS:
            if record["goals"] and record.has(key):
                hint = "With `goals`, the plan is always the cheapest."
                reading.report(key_location(doc.value[key]), f"`{key}` goes only with `needs`", hint)
        for key in ("goals", "actions"):
            names = set()
            for item in record[key] or ():
                if item["name"] in names:
                    reading.report(item.place("name"), f'two {key} are called "{item["name"]}"')
                names.add(item["name"])
        return record


class AnyOffer(OfferSchema):
    """An offer to planners, or else one to `utility` nodes."""

    to_planners = RecordOf("an offer to planners", {**_ACTION_KEYS, "for": OfferSchema.action.keys["for"]})

    def read(self, doc: Doc, reading: schemas.ReadContext) -> Any:
        return self.to_planners.read(doc, reading) if is_for_planners(doc) else super().read(doc, reading)

    def json_schema(self) -> schemas.JsonSchema:
        return {"anyOf": [*super().json_schema()["anyOf"], self.to_planners.json_schema()]}
