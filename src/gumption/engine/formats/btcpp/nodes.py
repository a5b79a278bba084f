"""The built-in nodes of BehaviorTree.CPP and Nav2, and custom nodes, translated into native nodes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from gumption.core.errors import mistake
from gumption.documents.doc import Doc
from gumption.engine.formats.btcpp.instance import NodeInstance, Port, Structure
from gumption.engine.formats.btcpp.literals import LIST_OF, NUMBERS, SCALARS, parse, type_like

NodeWriter = Callable[[NodeInstance, list[Doc]], Structure]
LEAF, ONE, MANY = (0, 0), (1, 1), (1, math.inf)

_SUFFIXES = {"Int": "int", "Double": "float", "Bool": "bool", "String": "text"}
_EMPTY: dict[str, Any] = {"int": 0, "float": 0, "bool": False, "text": {"text": ""}, "entity": None}
_EMPTY |= {"vec2": [0, 0], "vec3": [0, 0, 0]}
_NEVER = 10**9  # Seconds.


@dataclass(frozen=True)
class BuiltIn:
    """A port is its type, and then `=` and its default unless it is required.

    Beside the types of entries there are `any`, `status`, `script`, and `key` for an entry's bare name.
    `prepare` says what the node implies about its entries, before their types are resolved.
    `creates` is the port whose entry it writes.
    """

    children: tuple[int, float]
    write: NodeWriter
    ports: dict[str, str] = field(default_factory=dict)
    prepare: Callable[[NodeInstance], None] = lambda _: None
    creates: str = ""


def custom_node(node: NodeInstance, children: list[Doc]) -> Structure:
    given: Structure = {}
    for name, port in node.ports.items():
        if port.entry is None:
            if port.doc.value or port.type in (None, "text"):
                given[name] = port.expression(port.type or type_like([port.doc.value]))
            continue
        if port.direction != "out":
            given[name] = port.expression()
        if port.direction != "in":
            if f"{name}_field" in node.ports:
                message = f'the port "{name}_field" clashes with the keyword that names the field of "{name}"'
                raise mistake(port.doc.at, message, "Rename one of the ports.")
            given[f"{name}_field"] = {"text": port.entry.name}
    called: Structure = {"node": node.key, "children": children} if children else {"do": node.key}
    return called | ({"with": given} if given else {})


def only_child(_node: NodeInstance, children: list[Doc]) -> Structure:
    """The child itself, or a sequence around it if it has a name that the parent's would replace."""
    return {"sequence": children} if "name" in children[0].value else dict(children[0].value)


def _composite(key: str, **options: bool) -> BuiltIn:
    return BuiltIn(MANY, lambda _, children: {key: children, **options})


def _decorator(**keys: str) -> BuiltIn:
    return BuiltIn(ONE, lambda _, children: {**keys, "run": children[0]})


def _branch(**options: bool) -> BuiltIn:
    keys = ("if", "then", "else")
    return BuiltIn((2, 3), lambda _, children: {**dict(zip(keys, children, strict=False)), **options})


def _loop(key: str, port: str) -> BuiltIn:
    def write(node: NodeInstance, children: list[Doc]) -> Structure:
        count = node.value(port)
        if isinstance(count, int) and count < 0:
            count = "forever" if count == -1 else 0
        return {key: count, "run": children[0]}

    return BuiltIn(ONE, write, {port: "int"})


def _parallel(keys: dict[str, str], **options: bool) -> NodeWriter:
    def write(node: NodeInstance, children: list[Doc]) -> Structure:
        counts = {key: node.value(port) for key, port in keys.items()}
        for key, port in keys.items():
            if isinstance(counts[key], int) and counts[key] > len(children):
                message = f"{port} is {counts[key]}, but {node.key} has only {len(children)} to run"
                raise mistake(node.ports[port].doc.at, message)
        return {"parallel": children, **counts, **options}

    return write


def _duration(node: NodeInstance, name: str) -> Any:
    if (entry := node.ports[name].entry) is not None:
        return f"{entry.name} / 1000"
    if (milliseconds := node.constant(name)) < 0:
        raise mistake(node.ports[name].doc.at, f"{name} cannot be negative")
    return f"{milliseconds}ms"


def _timeout(node: NodeInstance, children: list[Doc]) -> Structure:
    if (limit := _duration(node, "msec")) == "0ms":
        return only_child(node, children)
    if (entry := node.ports["msec"].entry) is not None:
        limit += f" if {entry.name} > 0 else {_NEVER}"
    return {"timeout": limit, "run": children[0]}


def _rate(node: NodeInstance, children: list[Doc]) -> Structure:
    if (entry := node.ports["hz"].entry) is not None:
        return {"throttle": f"1 / {entry.name} if {entry.name} > 0 else {_NEVER}", "run": children[0]}
    if (rate := node.constant("hz")) <= 0:
        raise mistake(node.ports["hz"].doc.at, "hz must be above 0")
    return {"throttle": 1 / rate, "run": children[0]}


def _gate(test: Any, child: Doc, otherwise: str) -> Structure:
    if otherwise == "running":  # An `else` that ran would be the chosen branch for ever.
        return {"if": {"until": "success", "run": test}, "then": child}
    return {"if": test, "then": child, "else": {"force": otherwise}}


def _precondition(node: NodeInstance, children: list[Doc]) -> Structure:
    return _gate(node.scripts["if"].node(test=True), children[0], node.constant("else"))


def _written(node: NodeInstance, _children: list[Doc]) -> Structure:
    return {"written": node.entry("entry").name}


def _if_written(otherwise: str) -> BuiltIn:
    return BuiltIn(ONE, lambda node, c: _gate(_written(node, c), c[0], otherwise), {"entry": "key"})


def _link_port_types(node: NodeInstance) -> None:
    """The other ports are assigned to, or compared with, the first."""
    first, *others = node.ports.values()
    for other in others:
        if first.entry and other.entry:
            node.blackboard.entries.same_type.append((first.entry, other.entry))
        elif entry := first.entry or other.entry:
            entry.texts.append((other if first.entry else first).doc.value)


def _prepare_switch(node: NodeInstance) -> None:
    _link_port_types(node)
    if (entry := node.ports["variable"].entry) is not None:
        entry.compared = True
    for port in node.ports.values():
        if port.entry is not None:
            port.entry.is_switched = True


def _while_set(port: Port) -> Any:
    """The entry, without a value while it is unset. An index out of range is what has no value."""
    entry = port.entry
    assert entry is not None
    has_start = entry.declared or entry.initial is not None
    if entry.type not in SCALARS or (has_start and entry.unset_mark is None):
        return port.expression()
    count, mark = f"times_written({entry.name})", entry.unset_mark.name if entry.unset_mark else "0"
    empty = {"text": "''", "bool": "false"}.get(entry.type, "0")
    is_set = f"{entry.name} != {empty} or {count} > {mark}" + f" or {mark} == 0" * has_start
    return Doc(f"[{entry.name}][0 if {is_set} else 1]", port.doc.at)


def _switch(node: NodeInstance, children: list[Doc]) -> Structure:
    """A case that is left out, or that no value of the variable's type equals, is never taken."""
    types = [port.entry.type for port in node.ports.values() if port.entry]
    type_ = types[0] if types else type_like(port.doc.value for port in node.ports.values())
    type_ = "float" if type_ in NUMBERS else type_
    variable, listed, matches_empty = node.ports["variable"], [], False
    for number, child in enumerate(children[:-1], 1):
        if (case := node.ports.get(f"case_{number}")) is None:
            continue
        if case.entry is not None:
            matches_empty = True
            listed.append({"is": _while_set(case), "run": child})
        elif (value := parse(case.doc.value, type_ or "text")) is not None:
            matches_empty |= not value
            listed.append({"is": case.expression(type_), "run": child})
        elif case.doc.value:
            message = (
                f"this case is never taken, since the variable is a {'number' if type_ == 'float' else type_}"
            )
            node.context.warn(case.doc.at, message, "For an enum's constant, write its number.")
    value = _while_set(variable) if variable.entry and matches_empty else variable.expression(type_)
    return {"switch": value, "cases": listed, "default": children[-1], "reactive": True}


def _as_game_action(node: NodeInstance, port: str) -> Structure:
    message = f'"{node.entry(port).name}" holds an object of the game\'s, so {node.key} is left to the game'
    node.context.warn(node.at, message, "Register it as an action, or declare the field's type.")
    ports = {
        name: given._replace(direction="out" if name == port else "in") for name, given in node.ports.items()
    }
    return custom_node(replace(node, ports=ports), [])


def _set(node: NodeInstance, _children: list[Doc]) -> Structure:
    entry, value = node.entry("output_key"), node.ports["value"]
    if "object" in (entry.type, value.entry and value.entry.type):
        return _as_game_action(node, "output_key")
    return {"set": {entry.name: value._replace(type=entry.type).expression()}}


def _unset(node: NodeInstance, _children: list[Doc]) -> Structure:
    entry = node.entry("key")
    if entry not in node.blackboard.own.values():
        return {"force": "success"}
    if entry.type == "object":
        return _as_game_action(node, "key")
    emptied = {"set": {entry.name: _EMPTY.get(entry.type or "", [])}}
    if entry.unset_mark is None:
        return emptied
    return {"sequence": [emptied, {"set": {entry.unset_mark.name: f"times_written({entry.name})"}}]}


def _prepare_unset(node: NodeInstance) -> None:
    entry = node.entry("key")
    entry.is_unset |= entry in node.blackboard.own.values()


def _for_each(node: NodeInstance, children: list[Doc]) -> Structure:
    return {
        "for_each": node.value("queue"),
        "into": node.entry("value").name,
        "consume": node.ports["queue"].entry is not None,
        "if_empty": node.constant("if_empty"),
        "run": children[0],
    }


def _blackboard_check(node: NodeInstance, children: list[Doc]) -> Structure:
    sides = [
        port.entry.name if port.entry else repr(node.constant(name))
        for name, port in node.ports.items()
        if name != "return_on_mismatch"
    ]
    otherwise = {"force": node.constant("return_on_mismatch")}
    return {"if": {"check": " == ".join(sides)}, "then": children[0], "else": otherwise, "reactive": True}


def _add_index_entry(node: NodeInstance) -> None:
    entry = node.blackboard.entries.add("sequence_star_place", node.at)
    entry.uses.append(("int", node.at))
    node.ports["place"] = Port(Doc("", node.at), "int", entry)


def _sequence_star(node: NodeInstance, children: list[Doc]) -> Structure:
    """A native `memory` sequence keeps its index after a halt and SequenceStar does not, so a field holds it."""
    place = node.entry("place").name
    steps = [
        {"guard": child, "skip_if": f"{place} > {index}", "on_success": {"set": {place: index + 1}}}
        for index, child in enumerate(children)
    ]
    rewind = {"set": {place: 0}}
    return {"guard": {"sequence": steps}, "on_success": rewind, "on_halt": rewind}


def _round_robin(wrap: str) -> BuiltIn:
    ports = {"wrap_around": f"bool={wrap}"}
    return BuiltIn(MANY, lambda node, c: {"round_robin": c, "wrap": node.constant("wrap_around")}, ports)


VERSION_4: dict[str, BuiltIn] = {
    "Sequence": _composite("sequence"),
    "Fallback": _composite("select"),
    "AsyncSequence": _composite("sequence", yields=True),
    "AsyncFallback": _composite("select", yields=True),
    "SequenceWithMemory": _composite("sequence", memory=True, yields=True),
    "ReactiveSequence": _composite("sequence", reactive=True),
    "ReactiveFallback": _composite("select", reactive=True),
    "Parallel": BuiltIn(
        MANY,
        _parallel({"successes": "success_count", "failures": "failure_count"}),
        {"success_count": "int=-1", "failure_count": "int=1"},
    ),
    "ParallelAll": BuiltIn(
        MANY, _parallel({"failures": "max_failures"}, finish_all=True), {"max_failures": "int=1"}
    ),
    "IfThenElse": _branch(),
    "WhileDoElse": _branch(reactive=True),
    **{
        f"Switch{count}": BuiltIn(
            (count + 1, count + 1),
            _switch,
            {"variable": "any", **{f"case_{n + 1}": "any" for n in range(count)}},
            _prepare_switch,
        )
        for count in range(2, 7)
    },
    "TryCatch": BuiltIn(
        (2, math.inf),
        lambda node, c: {"try": c[:-1], "catch": c[-1], "catch_on_halt": node.constant("catch_on_halt")},
        {"catch_on_halt": "bool=false"},
    ),
    "Inverter": BuiltIn(ONE, lambda _, c: {"invert": c[0]}),
    "ForceSuccess": _decorator(force="success"),
    "ForceFailure": _decorator(force="failure"),
    "Repeat": _loop("repeat", "num_cycles"),
    "RetryUntilSuccessful": _loop("retry", "num_attempts"),
    "KeepRunningUntilFailure": _decorator(until="failure"),
    "Delay": BuiltIn(
        ONE, lambda node, c: {"delay": _duration(node, "delay_msec"), "run": c[0]}, {"delay_msec": "int"}
    ),
    "Timeout": BuiltIn(ONE, _timeout, {"msec": "int"}),
    "RunOnce": BuiltIn(
        ONE, lambda node, c: {"once": c[0], "skip": node.constant("then_skip")}, {"then_skip": "bool=true"}
    ),
    "Precondition": BuiltIn(ONE, _precondition, {"if": "script", "else": "status=FAILURE"}),
    **{
        f"Loop{suffix}": BuiltIn(
            ONE,
            _for_each,
            {"queue": LIST_OF + item, "value": item, "if_empty": "status=SUCCESS"},
            creates="value",
        )
        for suffix, item in _SUFFIXES.items()
    },
    "SkipUnlessUpdated": _if_written("skipped"),
    "WaitValueUpdate": _if_written("running"),
    "AlwaysSuccess": BuiltIn(LEAF, lambda *_: {"force": "success"}),
    "AlwaysFailure": BuiltIn(LEAF, lambda *_: {"force": "failure"}),
    "Script": BuiltIn(LEAF, lambda node, _: node.scripts["code"].node().value, {"code": "script"}),
    "ScriptCondition": BuiltIn(
        LEAF, lambda node, _: node.scripts["code"].node(test=True).value, {"code": "script"}
    ),
    "SetBlackboard": BuiltIn(
        LEAF, _set, {"output_key": "key", "value": "any"}, _link_port_types, "output_key"
    ),
    "UnsetBlackboard": BuiltIn(LEAF, _unset, {"key": "key"}, _prepare_unset),
    "Sleep": BuiltIn(LEAF, lambda node, _: {"wait": _duration(node, "msec")}, {"msec": "int"}),
    "WasEntryUpdated": BuiltIn(LEAF, _written, {"entry": "key"}),
    "RecoveryNode": BuiltIn(
        (2, 2),
        lambda node, c: {"recover": c[0], "by": c[1], "retries": node.value("number_of_retries")},
        {"number_of_retries": "int=1"},
    ),
    "PipelineSequence": _composite("pipeline"),
    "RoundRobin": _round_robin("false"),
    "RateController": BuiltIn(ONE, _rate, {"hz": "float=10"}),
}

VERSION_3: dict[str, BuiltIn] = VERSION_4 | {
    "SequenceStar": BuiltIn(MANY, _sequence_star, prepare=_add_index_entry),
    "RetryUntilSuccesful": VERSION_4["RetryUntilSuccessful"],
    "Parallel": BuiltIn(
        MANY,
        _parallel({"successes": "success_threshold", "failures": "failure_threshold"}),
        {"success_threshold": "int", "failure_threshold": "int=1"},
    ),
    **{
        f"BlackboardCheck{suffix}": BuiltIn(
            ONE,
            _blackboard_check,
            {"value_A": type_, "value_B": type_, "return_on_mismatch": "status=FAILURE"},
        )
        for suffix, type_ in _SUFFIXES.items()
    },
    # The releases of Nav2 that use version 3 always wrap around.
    "RoundRobin": _round_robin("true"),
}
