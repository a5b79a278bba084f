"""goap-ai's configurations, which plan by discontentment."""

from __future__ import annotations

from typing import Any

from gumption.documents import schemas
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import BAD, REQUIRED, Key, ReadContext, RecordOf
from gumption.engine.formats.goap_variables import Amount, Variables, empty_kind


class _LenientRecord(RecordOf):
    """goap-ai ignores a key that it does not know, so here that is a warning and no error."""

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if isinstance(doc.value, dict):
            context.warn_of_unknown_keys(doc, self.keys, f"{self.what} has no key")
            doc = Doc({key: item for key, item in doc.value.items() if key in self.keys}, doc.at)
        return super().read(doc, context)


class _OptionalMap(schemas.MapOf):
    """A key with nothing after it has no entries."""

    def read(self, doc: Doc, context: ReadContext) -> Any:
        return {} if doc.value is None else super().read(doc, context)


_SETTINGS = {
    "max_depth": Key(
        schemas.Located(schemas.Number(0, whole=True)), "The greatest number of steps in a plan."
    ),
    "algorithm": Key(
        schemas.Located(schemas.Choice("Traditional", "Efficient", "Hybrid")),
        "Traditional, Efficient or Hybrid.",
    ),
    "solution": Key(schemas.Located(schemas.Choice("Fast", "Best")), "Fast or Best."),
}
_GOAL = _LenientRecord(
    "a goal",
    {
        "target": Key(Amount(), "The value to reach.", REQUIRED),
        "kind": Key(
            schemas.Located(schemas.Choice("GreaterThanOrEqualTo", "LessThanOrEqualTo", "EqualTo")),
            "GreaterThanOrEqualTo, LessThanOrEqualTo or EqualTo.",
            REQUIRED,
        ),
        "weight": Key(Amount(0), "The discontentment for each unit that the target is missed by.", REQUIRED),
    },
)
_ACTION = _LenientRecord(
    "an action",
    {
        "duration": Key(Amount(0), "How long it takes.", REQUIRED),
        "deltas": Key(_OptionalMap(Amount()), "What it adds to each variable.", REQUIRED),
    },
)
_CONFIGURATION = _LenientRecord(
    "a goap-ai configuration",
    {
        **_SETTINGS,
        "plan": Key(_LenientRecord("`plan`", _SETTINGS), "Another place for the settings."),
        "state": Key(_OptionalMap(Amount()), "The variables' values at the start.", REQUIRED),
        "goals": Key(
            _OptionalMap(schemas.Located(_GOAL)), "For some variables: a target, kind and weight.", REQUIRED
        ),
        "actions": Key(_OptionalMap(schemas.Located(_ACTION)), "By name: a duration and deltas.", REQUIRED),
        **schemas.FILE_KEYS,
    },
)


def translate(doc: Doc, context: ReadContext) -> Doc:
    reported = len(context.problems)
    record = _CONFIGURATION.read(doc, context)
    settings = _settings(doc, context)
    if record is BAD or len(context.problems) > reported:
        return empty_kind(doc)
    variables = Variables(record["state"], context)
    for name, goal in record["goals"].items():
        variables.add_use(name, goal.value["target"])
    for action in record["actions"].values():
        for name, delta in action.value["deltas"].items():
            variables.add_use(name, delta)
    fields = variables.field_names()
    needs = {
        fields[name]: wrap({key: goal.value[key] for key in _GOAL.keys}, goal.at)
        for name, goal in record["goals"].items()
    }
    if not needs and fields:  # goap-ai allows no goals at all, and a planner must have a need.
        needs[next(iter(fields.values()))] = wrap({"target": 0, "kind": "EqualTo", "weight": 0}, doc.at)
    actions = [
        wrap(
            {
                "name": Doc(name, schemas.key_location(action)),
                "cost": action.value["duration"],
                "deltas": {fields[variable]: delta for variable, delta in action.value["deltas"].items()},
            },
            action.at,
        )
        for name, action in record["actions"].items()
    ]
    planner = {
        **settings,
        "needs": wrap(needs, record.place("goals")),
        "actions": wrap(actions, record.place("actions")),
    }
    return variables.kind(doc, "goap-ai", planner)


def _settings(doc: Doc, context: ReadContext) -> dict[str, Doc]:
    nested = doc.value["plan"].value if "plan" in doc.value else None
    places = [doc.value, nested if isinstance(nested, dict) else {}]
    settings = {}
    for name, key in _SETTINGS.items():
        given = [place[name] for place in places if name in place and place[name].value is not None]
        if not given:
            context.report(doc.at, f'a goap-ai configuration needs "{name}"', key.about)
            continue
        if given[0].plain() != given[-1].plain():
            context.report(given[-1].at, f'"{name}" has another value outside `plan`', "Keep one of them.")
        settings[name] = given[0]
    return settings
