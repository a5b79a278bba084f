"""The builders that cannot be derived: their arguments differ from a file's keys, or the engine declares them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

from gumption.build import types
from gumption.build._making import make, make_node, mark_call, mark_calls, mark_key
from gumption.build._source import call_site
from gumption.build.types import Common, Condition, Curve, Duration, Expression, Function, Node, Values
from gumption.core.errors import mistake
from gumption.documents.built import Built


def set(
    writes: Values | None = None,
    /,
    *,
    name: str | None = None,
    when: Condition | None = None,
    effects: Values | None = None,
    expects: Values | None = None,
    **fields: Expression | None,
) -> Node:
    """Writes fields, in order: `set(hp=5)`, or `set({"foe.hp": 5})` for a place that is not an identifier."""
    return _write_node("set", writes, fields, Common(name=name, when=when, effects=effects, expects=expects))


def add(
    writes: Values | None = None,
    /,
    *,
    name: str | None = None,
    when: Condition | None = None,
    effects: Values | None = None,
    expects: Values | None = None,
    **fields: Expression | None,
) -> Node:
    """Adds to fields: `add(hp=5)`, or `add({"foe.hp": 5})` for a place that is not an identifier."""
    return _write_node("add", writes, fields, Common(name=name, when=when, effects=effects, expects=expects))


def append(
    writes: Values | None = None,
    /,
    *,
    name: str | None = None,
    when: Condition | None = None,
    effects: Values | None = None,
    expects: Values | None = None,
    **fields: Expression | None,
) -> Node:
    """Puts an item at the end of each list: `append(route="pos")`, or `append({"boss.crew": "me"})`."""
    return _write_node(
        "append", writes, fields, Common(name=name, when=when, effects=effects, expects=expects)
    )


def remove(
    writes: Values | None = None,
    /,
    *,
    name: str | None = None,
    when: Condition | None = None,
    effects: Values | None = None,
    expects: Values | None = None,
    **fields: Expression | None,
) -> Node:
    """Removes a key from a map, or the first equal item from a list: `remove(bag="wood")`."""
    return _write_node(
        "remove", writes, fields, Common(name=name, when=when, effects=effects, expects=expects)
    )


def wait(
    time: Duration | Function | None = None, /, *, until: Condition | None = None, **common: Unpack[Common]
) -> Node:
    """Runs for a time, which is worked out when it starts, or `until` a condition holds."""
    if (time is None) == (until is None):
        raise mistake(call_site().at, "`wait` takes a time or else `until`")
    return make_node(
        "wait", mark_call(time) if until is None else make(Built, {}, until=mark_call(until)), common
    )


def pause(**common: Unpack[Common]) -> Node:
    """In `htn`: plan what follows only when the steps before it have run."""
    return make_node("pause", True, common)


def text(literal: str, /) -> types.Text:
    """Literal text, where a string would be read as an expression."""
    return make(types.Text, {"text": literal})


def kind(
    name: str,
    *,
    extends: str | None = None,
    fields: types.Fields | None = None,
    tags: types.Names | None = None,
    globals: types.Fields | None = None,
    attitudes: Mapping[str, Mapping[str, str]] | None = None,
    body: types.Body | None = None,
    faction: str | None = None,
    senses: types.Senses | None = None,
    influence: Mapping[str, types.Influence] | None = None,
    each_tick: Values | None = None,
    offers: Sequence[types.UtilityAction | types.GoapAction | types.Offer | str] | None = None,
    action_sets: Sequence[types.ActionSet | types.File] | None = None,
    tasks: Mapping[str, types.Tree | types.Task] | None = None,
    think_every: Mapping[Any, Duration] | None = None,
    brain: types.Tree | None = None,
    about: str | None = None,
) -> types.Kind:
    """A kind of entity, for `world.load`."""
    return make(
        types.Kind,
        {"kind": name},
        extends=extends,
        fields=fields,
        tags=tags,
        globals=globals,
        attitudes=attitudes,
        body=body,
        faction=faction,
        senses=senses,
        influence=influence,
        each_tick=mark_calls(each_tick),
        offers=offers,
        action_sets=action_sets,
        tasks=tasks,
        think_every=think_every,
        brain=brain,
        about=about,
    )


def field(
    type: Literal["float", "int", "bool", "text", "vec2", "vec3", "entity", "object", "list", "map"]
    | None = None,
    *,
    one_of: Sequence[str] | None = None,
    of: Literal["float", "int", "bool", "text", "vec2", "vec3", "entity"] | None = None,
    max: int | None = None,
    keys: Literal["text", "entity"] | list[str] | None = None,
    missing: float | None = None,
    default: Any = None,
) -> types.Field:
    """A field declaration, for when the default does not give the type."""
    return make(
        types.Field,
        {"type": type},
        one_of=one_of,
        of=of,
        max=max,
        keys=keys,
        missing=missing,
        default=default,
    )


def task(
    root: types.Tree, /, *, parameters: Values | None = None, fields: types.Fields | None = None
) -> types.Task:
    """One of a kind's `tasks` that has parameters, each with a default or None, or fields of its own."""
    made = make(types.Task, {}, parameters=mark_calls(parameters), fields=fields)
    if isinstance(root, Node):
        made.locations = replace(root.locations, parts={**root.locations.parts, **made.locations.parts})
    made.update(root if isinstance(root, Mapping) else {"sequence": root})
    return made


def scenario(
    name: str | None = None,
    *,
    seed: int | None = None,
    tick_rate: float | None = None,
    dimensions: int | None = None,
    up: Literal["y", "z"] | None = None,
    map: types.File | Mapping[str, Any] | None = None,
    path_budget: int | None = None,
    globals: types.Fields | None = None,
    attitudes: Mapping[str, Mapping[str, str]] | None = None,
    kinds: Sequence[types.Kind | types.File] | None = None,
    action_sets: Sequence[types.ActionSet | types.File] | None = None,
    spawn: Sequence[types.Spawn] | None = None,
    about: str | None = None,
) -> types.Scenario:
    """A world and its initial entities, for `load_scenario`."""
    return make(
        types.Scenario,
        {"scenario": name},
        seed=seed,
        tick_rate=tick_rate,
        dimensions=dimensions,
        up=up,
        map=map,
        path_budget=path_budget,
        globals=globals,
        attitudes=attitudes,
        kinds=kinds,
        action_sets=action_sets,
        spawn=spawn,
        about=about,
    )


def spawn(
    kind: str,
    count: int | None = None,
    *,
    at: str | None = None,
    properties: Mapping[str, str] | list[str] | None = None,
    fields: Values | None = None,
) -> types.Spawn:
    """Entities of one kind that a scenario starts with."""
    return make(
        types.Spawn, {"kind": kind, "count": count}, at=at, properties=properties, fields=mark_calls(fields)
    )


def action_set(
    name: str,
    /,
    *actions: types.UtilityAction,
    tasks: Mapping[str, types.Tree | types.Task] | None = None,
    about: str | None = None,
) -> types.ActionSet:
    """Utility actions under one name, which agents can be granted and objects can offer."""
    return make(types.ActionSet, {"action_set": name}, actions=list(actions), tasks=tasks, about=about)


def curve(
    type: Literal["Linear", "Polynomial", "Logistic", "Logit", "Normal", "Sine"],
    *,
    m: float | None = None,
    k: float | None = None,
    c: float | None = None,
    b: float | None = None,
) -> Curve:
    """A parametric curve, with slope `m`, exponent `k`, and shifts `c` and `b`."""
    return make(Curve, {"type": type}, m=m, k=k, c=c, b=b)


def inverse(curve: types.AnyCurve, /) -> Curve:
    """The curve 1 - f(t)."""
    return make(Curve, {"inverse": mark_key("curve", curve)})


def mirror(curve: types.AnyCurve, /) -> Curve:
    """The curve f, rising to the middle of the range and falling back."""
    return make(Curve, {"mirror": mark_key("curve", curve)})


def soft_leak(curve: types.AnyCurve, /, gain: float) -> Curve:
    """The curve g + (1 - g) f(t)."""
    return make(Curve, {"soft_leak": mark_key("curve", curve)}, gain=gain)


def hard_leak(curve: types.AnyCurve, /, gain: float) -> Curve:
    """The curve g + f(t), kept within 0 and 1."""
    return make(Curve, {"hard_leak": mark_key("curve", curve)}, gain=gain)


def average(*curves: types.AnyCurve) -> Curve:
    """The mean of some curves."""
    return make(Curve, {}, average=[mark_key("curve", one) for one in curves])


def _write_node(key: str, writes: Values | None, fields: Values, common: Common) -> Node:
    if writes is None and not fields:
        raise mistake(
            call_site().at,
            f"`{key}` has nothing to write",
            f'Write it like {key}(hp=5) or {key}({{"name": 5}}).',
        )
    if not isinstance(writes, Mapping | None):
        return make_node(key, writes, common)
    written = Built(mark_calls({**(writes or {}), **fields}))
    locations = call_site(key)
    written.locations = replace(locations, parts={**locations.part(key).parts, **locations.parts})
    return make_node(key, written, common)
