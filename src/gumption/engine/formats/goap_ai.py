"""goap-ai's configurations, which plan by discontentment."""

from __future__ import annotations

from typing import Any

from gumption.core.errors import suggest
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import (
    BAD,
    FILE_KEYS,
    REQUIRED,
    Choice,
    Key,
    MapOf,
    Number,
    Placed,
    ReadContext,
    RecordOf,
    key_place,
)
from gumption.engine.formats.goap_variables import Amount, Variables, empty_kind


class _Tolerant(RecordOf):
    """goap-ai ignores a key that it does not know, so here that is a warning and no error."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if isinstance(doc.value, dict):
            for key, item in doc.value.items():
                if key not in self.keys:
                    message = f'{self.what} has no key "{key}"; it is ignored'
                    reading.warn(key_place(item), message, suggest(key, self.keys))
            doc = Doc({key: item for key, item in doc.value.items() if key in self.keys}, doc.at)
        return super().read(doc, reading)


class _Entries(MapOf):
    """A key with nothing after it has no entries."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        return {} if doc.value is None else super().read(doc, reading)


_SETTINGS = {
    "max_depth": Key(Placed(Number(0, whole=True)), "The greatest number of steps in a plan."),
    "algorithm": Key(
        Placed(Choice("Traditional", "Efficient", "Hybrid")), "Traditional, Efficient or Hybrid."
    ),
    "solution": Key(Placed(Choice("Fast", "Best")), "Fast or Best."),
}
_GOAL = _Tolerant(
    "a goal",
    {
        "target": Key(Amount(), "The value to reach.", REQUIRED),
        "kind": Key(
            Placed(Choice("GreaterThanOrEqualTo", "LessThanOrEqualTo", "EqualTo")),
            "GreaterThanOrEqualTo, LessThanOrEqualTo or EqualTo.",
            REQUIRED,
        ),
        "weight": Key(Amount(0), "The discontentment for each unit that the target is missed by.", REQUIRED),
    },
)
_ACTION = _Tolerant(
    "an action",
    {
        "duration": Key(Amount(0), "How long it takes.", REQUIRED),
        "deltas": Key(_Entries(Amount()), "What it adds to each variable.", REQUIRED),
    },
)
_CONFIGURATION = _Tolerant(
    "a goap-ai configuration",
    {
        **_SETTINGS,
        "plan": Key(_Tolerant("`plan`", _SETTINGS), "Another place for the settings."),
        "state": Key(_Entries(Amount()), "The variables' values at the start.", REQUIRED),
        "goals": Key(_Entries(Placed(_GOAL)), "For some variables: a target, kind and weight.", REQUIRED),
        "actions": Key(_Entries(Placed(_ACTION)), "By name: a duration and deltas.", REQUIRED),
        **FILE_KEYS,
    },
)


def translate(doc: Doc, reading: ReadContext) -> Doc:
    reported = len(reading.problems)
    record = _CONFIGURATION.read(doc, reading)
    settings = _settings(doc, reading)
    if record is BAD or len(reading.problems) > reported:
        return empty_kind(doc)
    variables = Variables(record["state"], reading)
    for name, goal in record["goals"].items():
        variables.note(name, goal.value["target"])
    for action in record["actions"].values():
        for name, delta in action.value["deltas"].items():
            variables.note(name, delta)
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
                "name": Doc(name, key_place(action)),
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


def _settings(doc: Doc, reading: ReadContext) -> dict[str, Doc]:
    nested = doc.value["plan"].value if "plan" in doc.value else None
    places = [doc.value, nested if isinstance(nested, dict) else {}]
    settings = {}
    for name, key in _SETTINGS.items():
        given = [place[name] for place in places if name in place and place[name].value is not None]
        if not given:
            reading.report(doc.at, f'a goap-ai configuration needs "{name}"', key.about)
            continue
        if given[0].plain() != given[-1].plain():
            reading.report(given[-1].at, f'"{name}" has another value outside `plan`', "Keep one of them.")
        settings[name] = given[0]
    return settings
