"""Stand-alone classic GOAP files: a state, a goal, and actions with preconditions and effects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gumption.core.errors import Location, suggest
from gumption.documents import schemas
from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import BAD, REQUIRED, Key, ReadContext, RecordOf, Schema
from gumption.engine.formats.goap_variables import Amount, Variables, empty_kind

_OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


class _Condition(NamedTuple):
    variable: str
    operator: str
    value: Doc


class _Value(Schema):
    def read(self, doc: Doc, context: ReadContext) -> Any:
        if isinstance(doc.value, bool | str):
            return doc
        if isinstance(doc.value, int | float):
            return Amount().read(doc, context)
        return context.expected(doc, "true, false, a number or text")


class _Conditions(Schema):
    def read(self, doc: Doc, context: ReadContext) -> Any:
        if not isinstance(doc.value, dict):
            hint = "Write them like {armed: true, ammo: {ge: 1}}."
            return context.expected(doc, "a mapping of conditions", hint)
        conditions = []
        for name, item in doc.value.items():
            tests = item.value if isinstance(item.value, dict) else {"eq": item}
            if not tests:
                context.report(item.at, "this condition compares nothing", "Write it like {ge: 1}.")
            for operator, written in tests.items():
                if operator not in _OPERATORS:
                    hint = suggest(operator, _OPERATORS)
                    context.report(
                        schemas.key_location(written), f'there is no comparison "{operator}"', hint
                    )
                elif operator not in ("eq", "ne") and isinstance(written.value, bool | str):
                    context.report(
                        written.at, f"`{operator}` compares numbers, not {schemas.describe(written)}"
                    )
                elif (value := _Value().read(written, context)) is not BAD:
                    conditions.append(_Condition(name, operator, value))
        return conditions


_ACTION = RecordOf(
    "an action",
    {
        "preconditions": Key(_Conditions(), "What must hold before it."),
        "effects": Key(schemas.MapOf(_Value()), "The values that it sets."),
        "deltas": Key(schemas.MapOf(Amount()), "What it adds, after the effects."),
        "cost": Key(Amount(0), "What it costs. The default is 1."),
    },
)
_FILE = RecordOf(
    "a classic GOAP file",
    {
        "max_depth": Key(
            schemas.Located(schemas.Number(0, whole=True)), "The greatest number of steps in a plan."
        ),
        "state": Key(schemas.MapOf(_Value()), "The variables' values at the start."),
        "goal": Key(_Conditions(), "The conditions that must all hold at the end.", REQUIRED),
        "actions": Key(
            schemas.MapOf(schemas.Located(_ACTION)),
            "By name: preconditions, effects, deltas and cost.",
            REQUIRED,
        ),
        **schemas.FILE_KEYS,
    },
)


def translate(doc: Doc, context: ReadContext) -> Doc:
    reported = len(context.problems)
    if (record := _FILE.read(doc, context)) is BAD:
        return empty_kind(doc)
    variables = Variables(record["state"] or {}, context)
    for name, _, value in record["goal"]:
        variables.add_use(name, value)
    for action in record["actions"].values():
        for name, _, value in action.value["preconditions"] or ():
            variables.add_use(name, value)
        for key in ("effects", "deltas"):
            for name, value in (action.value[key] or {}).items():
                variables.add_use(name, value)
    if len(context.problems) > reported:
        return empty_kind(doc)
    fields = variables.field_names()
    actions = [_action(name, action, fields) for name, action in record["actions"].items()]
    planner = {
        **({"max_depth": record["max_depth"]} if record["max_depth"] else {}),
        "goals": [{"name": "goal", "want": _expression(record["goal"], fields, record.place("goal"))}],
        "actions": wrap(actions, record.place("actions")),
    }
    return variables.kind(doc, "classic GOAP", planner)


def _action(name: str, doc: Doc, fields: Mapping[str, str]) -> Doc:
    record = doc.value
    action: dict[str, Any] = {"name": Doc(name, schemas.key_location(doc)), "cost": record["cost"] or 1}
    if record["preconditions"]:
        action["when"] = _expression(record["preconditions"], fields, record.place("preconditions"))
    for key in ("effects", "deltas"):
        if record[key]:
            action[key] = {
                fields[variable]: wrap({"text": value}, value.at) if isinstance(value.value, str) else value
                for variable, value in record[key].items()
            }
    return wrap(action, doc.at)


def _expression(conditions: Sequence[_Condition], fields: Mapping[str, str], at: Location) -> Doc:
    tests = []
    for variable, operator, doc in conditions:
        if isinstance(doc.value, bool):
            tests.append(("" if doc.value == (operator == "eq") else "not ") + fields[variable])
        else:
            tests.append(f"{fields[variable]} {_OPERATORS[operator]} {doc.value!r}")
    return Doc(" and ".join(tests) or True, at)
