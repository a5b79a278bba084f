"""Derives builders from the declarations of nodes and records.

The tables add only what a declaration does not say: which arguments are positional, and the Python types
that a schema's class does not determine.
"""

from __future__ import annotations

import keyword
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, Unpack

from gumption.brains import public
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.vocabulary import NODE_TYPES
from gumption.build import types
from gumption.build._making import make, make_node, make_parent, mark_call, mark_calls, mark_fetcher, mark_key
from gumption.core.registry import Action
from gumption.documents import schemas
from gumption.documents.built import Built
from gumption.expressions.assignments import Assignments
from gumption.expressions.syntax import Expression, Quantity, Time
from gumption.movement.keys import BODY
from gumption.senses.definition import SENSES
from gumption.senses.influence import INFLUENCE


class ArgumentType(NamedTuple):
    annotation: str
    mark: Callable[[Any], Any] = lambda value: value  # Wraps the functions in an argument.


class RecordType(NamedTuple):
    result: type[Built]
    keys: Mapping[str, schemas.Key]
    about: str
    positional: tuple[str, ...] = ()


def _keys(schema: Any, *path: str) -> Mapping[str, schemas.Key]:
    """The keys of the record that a schema reads, or of the record at a path inside it. Empty if it reads none."""
    schema = getattr(schema, "item", schema)
    keys = getattr(getattr(schema, "record", schema), "keys", {})
    return _keys(keys[path[0]].schema, *path[1:]) if path else keys


def _python_name(key: str) -> str:
    return f"{key}_" if keyword.iskeyword(key) else key


_RECORDS = {
    "body": RecordType(types.Body, _keys(BODY), "Lets the entities move.", ("speed",)),
    "avoid": RecordType(types.Avoid, _keys(BODY, "avoid"), "How a body steers round others."),
    "senses": RecordType(types.Senses, _keys(SENSES.schema), SENSES.about),
    "sight": RecordType(types.Sight, _keys(SENSES.schema, "sight"), "Lets an entity see.", ("range",)),
    "hearing": RecordType(types.Hearing, _keys(SENSES.schema, "hearing"), "Lets an entity hear.", ("range",)),
    "memory": RecordType(types.Memory, _keys(SENSES.schema, "memory"), "How much is kept, and for how long."),
    "share": RecordType(types.Share, _keys(SENSES.schema, "share"), "Shares sightings in a squad.", ("range",)),
    "influence": RecordType(types.Influence, _keys(INFLUENCE.schema), "A source in a kind's `influence`."),
    "state": RecordType(types.State, _keys(public.STATE), "A state. Its name is its key in `states`."),
    "region": RecordType(types.Region, _keys(public.STATE, "regions"), "A region. Its name is its key in `regions`."),
    "transition": RecordType(types.Transition, _keys(public.TRANSITION), "A transition of a chart.", ("to",)),
    "action": RecordType(types.UtilityAction, _keys(public.OfferSchema.action), "A utility action.", ("name", "run")),
    "offer": RecordType(types.Offer, _keys(public.OfferSchema.of_set), "Offers an action set.", ("action_set",)),
    "consideration": RecordType(types.Consideration, _keys(public.ConsiderationSchema), "Scores an input.", ("input",)),
    "fetcher": RecordType(types.Fetcher, _keys(public.TargetsSchema.fetcher), "Lists targets.", ("fetcher",)),
    "goap_action": RecordType(types.GoapAction, _keys(public.AnyOffer.to_planners), "A GOAP action.", ("name", "run")),
    "goal": RecordType(types.Goal, _keys(public.GoapSchema, "goals"), "A condition to plan for.", ("name", "want")),
    "need": RecordType(types.Need, _keys(public.GoapSchema, "needs"), "A value to approach.", ("target", "kind")),
}  # fmt: skip
DECLARATIONS: dict[str, NodeType | RecordType] = {
    # `spawn` is an item of a scenario's list.
    **{"spawn_node" if key == "spawn" else _python_name(key): node for key, node in NODE_TYPES.items()},
    **_RECORDS,
}

# The parameter for what follows a node's key, where it is not `child`, `children`, `time` or `target`.
_VALUE_NAMES = {
    "check": "condition", "do": "action", "emit": "event", "evade": "threat", "fill_slot": "slot",
    "find_position": "field", "flee": "threat", "flock": "tag", "for_each": "items", "force": "result",
    "formation": "leader", "htn": "root", "if": "test", "node": "key", "noise": "radius", "patrol": "route",
    "raise": "signal", "repeat": "times", "retry": "times", "signal": "signal", "slot": "slot",
    "spawn": "kind", "despawn": "entity",
    "switch": "value", "until": "ending", "use": "task", "wander": "distance", "written": "field",
    "set_attitude": "attitude", "set_terrain": "terrain",
}  # fmt: skip
_POSITIONAL_OPTIONS = ("run", "then")
_CONDITIONS = {
    "condition", "exit_when", "fail_if", "skip_if", "succeed_if", "want", "when", "when_point", "while",
}  # fmt: skip
_STATES = ArgumentType("Mapping[str, State]")
_TIMES = ArgumentType("int | str | Function", mark_call)
_SPECIAL_TYPES = {
    "body.avoid": ArgumentType("bool | Avoid"),
    "chart.states": _STATES,
    "consideration.curve": ArgumentType("AnyCurve", partial(mark_key, "curve")),
    "consideration.function": ArgumentType("str | Function", partial(mark_key, "function")),
    "do.action": ArgumentType("str | Function | Action", partial(mark_key, "action")),
    "fetcher.fetcher": ArgumentType("str | Function", partial(mark_key, "fetcher")),
    "find_position.field": ArgumentType("str"),
    "for_each.into": ArgumentType("str"),
    "goap.actions": ArgumentType("Sequence[GoapAction]"),
    "htn.root": ArgumentType("Tree"),
    "if_.test": ArgumentType("Condition | Tree", lambda test: mark_call(test) if callable(test) else test),
    "node.key": ArgumentType("str | type[CustomNode]", partial(mark_key, "node")),
    "region.states": _STATES,
    "repeat.times": _TIMES,
    "retry.times": _TIMES,
    "spawn_node.into": ArgumentType("str"),
    "spawn_node.with": ArgumentType("Values", mark_calls),
    "senses.aggression": ArgumentType("str", mark_call),
    "state.final": ArgumentType('bool | Literal["success", "failure"]'),
    "state.states": _STATES,
    "switch.cases": ArgumentType("Mapping[Any, Tree]"),
    "until.ending": ArgumentType("Condition", mark_call),
    "use.task": ArgumentType("File"),
    "use.with": ArgumentType("Values", mark_calls),
    "written.field": ArgumentType("str"),
}


def _argument_type(schema: schemas.Schema, key: str) -> ArgumentType:
    match schema:
        case schemas.Located():
            return _argument_type(schema.schema, key)
        case schemas.Text():
            return ArgumentType("str")
        case schemas.Flag():
            return ArgumentType("bool")
        case schemas.Number():
            return ArgumentType("int" if schema.whole else "float")
        case schemas.Choice():
            return ArgumentType(f"Literal{list(schema.names)}".replace("'", '"'))
        case Quantity():
            return ArgumentType("float | str", mark_call)
        case Expression():
            return ArgumentType("Condition" if key in _CONDITIONS else "Expression", mark_call)
        case Time():
            return (
                ArgumentType("Duration") if schema.fixed else ArgumentType("Duration | Function", mark_call)
            )
        case AnyNode():
            return ArgumentType("Tree")
        case public.TargetsSchema():
            return ArgumentType("Expression | Fetcher", mark_fetcher)
        case Assignments() | schemas.MapOf(item=Expression()):
            return ArgumentType("Values", mark_calls)
        case schemas.MapOf():
            return ArgumentType(f"Mapping[str, {_argument_type(schema.item, key).annotation}]")
        case schemas.ListOf():
            item = _argument_type(schema.item, key)
            annotation = f"{item.annotation} | " * schema.or_one + f"Sequence[{item.annotation}]"
            return (
                ArgumentType(annotation, mark_calls) if item.mark is mark_call else ArgumentType(annotation)
            )
    results = (record.result.__name__ for record in _RECORDS.values() if record.keys is _keys(schema))
    return ArgumentType(next(results, "Any"))


def marks_by_key() -> dict[str, Callable[[Any], Any]]:
    """How the builders mark the functions in an argument, by its key in a file."""
    marks = {}
    for name, declared in DECLARATIONS.items():
        for key, one in (declared.schema if isinstance(declared, NodeType) else declared).keys.items():
            parameter = (
                _VALUE_NAMES.get(key, key) if isinstance(declared, NodeType) and key == declared.key else key
            )
            argument = _SPECIAL_TYPES.get(f"{name}.{parameter}") or _argument_type(one.schema, key)
            if argument.mark is not ArgumentType("").mark:
                marks[key] = argument.mark
    return marks


@dataclass
class Builder:
    """A derived builder. The function and its entry in the stub are both made from `parameters`."""

    name: str
    about: str
    result: type[Built]
    parameters: list[str]  # As source text, with `/` and `*`.
    build: Callable[[dict[str, Any]], Built]  # Takes the arguments by parameter name.
    keys: Mapping[str, schemas.Key]

    def function(self) -> Any:
        """Compile a real function, so that Python itself checks the arguments and reports the signature."""
        names = {"Action": Action, "CustomNode": public.CustomNode, "Literal": Literal, "Unpack": Unpack}
        scope = vars(types) | names | {"__name__": __package__, "_build": self.build}
        header = f"def {self.name}({', '.join(self.parameters)}) -> {self.result.__name__}:"
        exec(compile(f"{header} return _build(locals())", f"<builder {self.name}>", "exec"), scope)
        options = [f"{_python_name(name)}: {key.about}" for name, key in self.keys.items()]
        scope[self.name].__doc__ = "\n".join([self.about, "", *options]).strip()
        return scope[self.name]


class _Options:
    """The parameters for a record's keys, or a node's options."""

    def __init__(self, builder: str, keys: Mapping[str, schemas.Key]) -> None:
        self.keys = keys
        self.types = {
            name: _SPECIAL_TYPES.get(f"{builder}.{name}") or _argument_type(key.schema, name)
            for name, key in keys.items()
        }

    def parameters(self, positional: tuple[str, ...] = (), *, variadic: str = "") -> list[str]:
        written = {
            name: f"{_python_name(name)}: {self.types[name].annotation}"
            + ("" if key.default is schemas.REQUIRED else " | None = None")
            for name, key in self.keys.items()
        }
        leading = [written.pop(name) for name in positional if name in written]
        return [*leading, f"*{variadic}", *written.values()] if written or variadic else leading

    def values(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {name: type_.mark(arguments[_python_name(name)]) for name, type_ in self.types.items()}


def derive(name: str) -> Builder:
    declared = DECLARATIONS[name]
    if isinstance(declared, RecordType):
        return _record_builder(name, declared)
    return _settings_builder(name, declared) if _keys(declared.value) else _node_builder(name, declared)


def _record_builder(name: str, record: RecordType) -> Builder:
    options = _Options(name, record.keys)

    def build(arguments: dict[str, Any]) -> Built:
        values = options.values(arguments)
        leading = {key: values.pop(key) for key in record.positional}
        return make(record.result, leading, **values)

    return Builder(
        name, record.about, record.result, options.parameters(record.positional), build, record.keys
    )


def _settings_builder(name: str, node: NodeType) -> Builder:
    """For a node whose key is followed by a record, such as `chart`. The record's keys are the keywords."""
    keys, variadic = dict(_keys(node.value)), ""
    if name == "utility":
        del keys["actions"]
        variadic = "actions: UtilityAction"
    options = _Options(name, keys)

    def build(arguments: dict[str, Any]) -> Built:
        actions = {"actions": list(arguments["actions"]) or None} if variadic else {}
        settings = make(Built, {}, **actions, **options.values(arguments))
        return make_node(node.key, settings, arguments["common"])

    parameters = [*options.parameters(variadic=variadic), "**common: Unpack[Common]"]
    return Builder(name, node.about, types.Node, parameters, build, keys)


def _node_builder(name: str, node: NodeType) -> Builder:
    options = _Options(name, node.options)
    usual = (
        "child" if isinstance(node.value, AnyNode) else "time" if isinstance(node.value, Time) else "target"
    )
    first = _VALUE_NAMES.get(node.key, usual)
    value = _SPECIAL_TYPES.get(f"{name}.{first}") or _argument_type(node.value, first)
    is_composite = value.annotation == "Sequence[Tree]"

    def build(arguments: dict[str, Any]) -> Built:
        common, values = arguments["common"], options.values(arguments)
        if is_composite:
            return make_parent(node.key, arguments["children"], common, **values)
        return make_node(node.key, value.mark(arguments[first]), common, **values)

    if is_composite:
        parameters = options.parameters(variadic="children: Tree")
    else:
        parameters = [f"{first}: {value.annotation}", "/", *options.parameters(_POSITIONAL_OPTIONS)]
    return Builder(
        name, node.about, types.Node, [*parameters, "**common: Unpack[Common]"], build, node.options
    )
