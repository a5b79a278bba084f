"""saddle-ai-state-machine's `.fsm.ron`, as a kind whose brain is a chart."""

from __future__ import annotations

import keyword
import re
from collections.abc import Sequence
from typing import Any

from gumption.documents.doc import Doc, wrap
from gumption.documents.schemas import ReadContext, Record
from gumption.engine.formats.saddle_layout import FILE
from gumption.engine.formats.saddle_links import MachineGraph
from gumption.expressions.fields import RESERVED

_TAKEN = (*RESERVED, "pos", "lod", "pawn")
_TYPES = {
    "F32": "float",
    "I32": "int",
    "Bool": "bool",
    "Entity": "entity",
    "Vec2": "vec2",
    "Vec3": "vec3",
    "String": "text",
}


def translate(doc: Doc, context: ReadContext) -> Doc:
    reported = len(context.problems)
    file = FILE.read(doc, context)
    if len(context.problems) > reported:
        # With records missing, every id after them would be reported too.
        return wrap({"kind": "unreadable machine"}, doc.at)
    definition = file["definition"]
    machine = MachineGraph(definition, context)
    kind: dict[str, Any] = {}
    if context.root is not None and context.root.at.source is doc.at.source:  # It has no file of its own.
        kind["kind"] = _placed(definition, "name")
    if fields := _fields(definition["blackboard_schema"], machine, context):
        kind["fields"] = fields
    chart = _SaddleTranslator(machine, definition["transitions"]).chart()
    if machine.regions_of[None]:
        kind["brain"] = wrap({"chart": chart}, definition.at)
    return wrap(kind, doc.at)


def _placed(record: Record, key: str) -> Doc:
    return wrap(record[key], record.place(key))


def _fields(keys: Sequence[Record], machine: MachineGraph, context: ReadContext) -> dict[str, Doc]:
    fields: dict[str, Doc] = {}
    for key in keys:
        field, default, at = {"type": _TYPES[key["value_type"]]}, key["default_value"], key.place("name")
        if default is not None and default.tag != key["value_type"]:
            message = f'"{key["name"]}" is {key["value_type"]}, but its default is {default.tag}'
            context.report(default.at, message, code="blackboard_default_type_mismatch")
        elif default is not None and default.tag == "Entity":
            context.warn(default.at, f'a Bevy entity means nothing here, so "{key["name"]}" starts as none')
        elif default is not None:
            field["default"] = default.value
        if machine.names[key] != key["name"]:  # A duplicate, which has been reported.
            continue
        if (name := _field_name(key["name"])) in fields:
            message = f'two blackboard keys would both be the field "{name}"'
            context.report(at, message, "Rename one of them.", "duplicate_blackboard_key_name")
        elif name != key["name"]:
            context.warn(at, f'the blackboard key "{key["name"]}" becomes the field "{name}"')
        fields[name] = wrap(field, at)
    return fields


def _field_name(key: str) -> str:
    name = re.sub(r"\W", "_", key)
    return name if name[0].isalpha() and not keyword.iskeyword(name) and name not in _TAKEN else f"key_{name}"


def _actions(ids: Sequence[Doc]) -> Any:
    nodes = [wrap({"do": f"action_{id_.value}"}, id_.at) for id_ in ids]
    return nodes[0] if len(nodes) == 1 else nodes


def _call(role: str, id_: Doc | None) -> Doc | None:
    return id_ and Doc(f"{role}_{id_.value}()", id_.at)


def _seconds(record: Record, key: str) -> Doc | None:
    return _placed(record, key) if record[key] else None


def _without_defaults(parts: dict[str, Any]) -> dict[str, Any]:
    """Leaves the defaults out. A Doc is always kept, even if it holds 0."""
    return {key: part for key, part in parts.items() if part}


class _SaddleTranslator:
    """Mistakes that a native chart can make too are carried over, for its checks to report."""

    def __init__(self, machine: MachineGraph, transitions: Sequence[Record]) -> None:
        self.machine = machine
        self.outgoing: dict[Record | None, list[Doc]] = {}
        for transition in transitions:
            reference = transition["source"].value
            source = machine.state(reference, "invalid_transition_source")
            translated = self.transition(transition)
            if source or reference is None:
                self.outgoing.setdefault(source, []).append(translated)

    def chart(self) -> dict[str, Any]:
        return {
            "finishes": False,
            **_without_defaults({"any": self.outgoing.get(None), "regions": self.regions(None)}),
        }

    def regions(self, owner: Record | None) -> dict[str, Doc]:
        machine, regions = self.machine, {}
        for region in machine.regions_of[owner]:
            first = machine.initial_of.get(region)
            states = {machine.names[state]: self.state(state) for state in machine.states_of[region]}
            parts = {**_without_defaults({"initial": first and machine.names[first]}), "states": states}
            regions[machine.names[region]] = wrap(parts, region.place("name"))
        return regions

    def state(self, state: Record) -> Doc:
        history, regions = state["history_mode"], self.regions(state)
        parts = {
            "final": state["kind"] == "Final" and not regions,
            "transient": state["kind"] == "Transient" and not regions,
            "history": history.tag != "None" and Doc(history.tag.lower(), history.at),
            "tags": [tag for tag in dict.fromkeys(state["tags"]) if tag.strip()],
            "enter": _actions(state["on_enter"]),
            "run": _actions(state["on_update"]),
            "exit": _actions(state["on_exit"]),
            "min_time": _seconds(state, "min_active_seconds"),
            "exit_when": _call("guard", state["exit_guard"]),
            "transitions": self.outgoing.get(state),
            "regions": regions,
        }
        return wrap(_without_defaults(parts), state.place("name"))

    def transition(self, transition: Record) -> Doc:
        machine, operation = self.machine, transition["operation"]
        target = machine.state(transition["target"], "invalid_transition_target")
        if transition["target"] is None and operation != "Pop":
            machine.context.report(
                transition.place("target"), f"a {operation} needs a target", code="missing_target"
            )
        if target not in machine.reachable:
            target = None
        name = target and Doc(machine.names[target], transition.place("target"))
        parts = {
            "name": f"transition_{transition['id'].value}",
            "pop": operation == "Pop",
            "push" if operation == "Push" else "to": name,
            **_trigger(transition["trigger"]),
            "when": _call("guard", transition["guard"]),
            **_score(transition),
            "priority": transition["priority"] and _placed(transition, "priority"),
            "order": _placed(transition, "declaration_order"),
            "cooldown": _seconds(transition, "cooldown_seconds"),
            "debounce": _seconds(transition, "debounce_seconds"),
            "mode": transition["mode"] != "Immediate" and transition["mode"].lower(),
            "local": bool(name) and operation == "Replace" and transition["source"].tag == "State",
            "run": _actions(transition["actions"]),
        }
        return wrap(_without_defaults(parts), transition.place("id"))


def _trigger(trigger: Doc) -> dict[str, Doc]:
    if trigger.tag == "Signal":
        return {"signal": Doc(f"signal_{trigger.value.value}", trigger.at)}
    if trigger.tag == "AfterSeconds":  # In spite of its name, it holds milliseconds.
        return {"after": Doc(f"{trigger.value}ms", trigger.at)}
    return {"done": Doc(True, trigger.at)} if trigger.tag == "Done" else {}


def _score(transition: Record) -> dict[str, Doc | None]:
    policy, score = transition["utility_policy"], _call("scorer", transition["scorer"])
    if policy.tag == "Disabled":
        return {"score": score}
    least = policy.value["minimum_score_milli"] / 1000 if policy.value else 0
    return {"score": score or Doc(0, policy.at), "min_score": Doc(least, policy.at)}
