"""Builders of the nodes that have no children."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from gumption.brains.tree.custom_node import CustomNode
from gumption.build._making import call, calls, key_of, make, make_node
from gumption.build._source import calling_spot
from gumption.build.types import (
    Common,
    Condition,
    Duration,
    Expression,
    File,
    Function,
    Node,
    Text,
    Tree,
    Values,
)
from gumption.core.errors import mistake
from gumption.core.registry import Action
from gumption.documents.built import Built


def check(condition: Condition, /, **common: Unpack[Common]) -> Node:
    """Succeeds if the condition holds, and fails otherwise."""
    return make_node("check", call(condition), common)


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
    """Writes fields, in order: `set(hp=5)`, or `set({"foe.hp": 5})` for a place that is no keyword."""
    return _writing("set", writes, fields, Common(name=name, when=when, effects=effects, expects=expects))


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
    """Adds to fields: `add(hp=5)`, or `add({"foe.hp": 5})` for a place that is no keyword."""
    return _writing("add", writes, fields, Common(name=name, when=when, effects=effects, expects=expects))


def wait(
    time: Duration | Function | None = None, /, *, until: Condition | None = None, **common: Unpack[Common]
) -> Node:
    """Runs for a time, which is worked out when it starts, or `until` a condition holds."""
    if (time is None) == (until is None):
        raise mistake(calling_spot().at, "`wait` takes a time or else `until`")
    return make_node("wait", call(time) if until is None else make(Built, {}, until=call(until)), common)


def do(
    action: str | Function | Action,
    /,
    *,
    target: Expression | None = None,
    with_: Values | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs the game's action of this key."""
    return make_node("do", key_of("action", action), common, target=call(target), with_=calls(with_))


def emit(
    event: str, /, *, target: Expression | None = None, with_: Values | None = None, **common: Unpack[Common]
) -> Node:
    """Gives the game an `emitted` event, with `with` as its data."""
    return make_node("emit", event, common, target=call(target), with_=calls(with_))


def noise(radius: Expression, /, **common: Unpack[Common]) -> Node:
    """Makes a noise that is heard within this radius."""
    return make_node("noise", call(radius), common)


def signal(
    signal: str,
    /,
    *,
    to: Expression | None = None,
    after: Duration | Function | None = None,
    **common: Unpack[Common],
) -> Node:
    """Sends a signal, which arrives when its agent next thinks."""
    return make_node("signal", signal, common, to=call(to), after=call(after))


def raise_(signal: str, /, **common: Unpack[Common]) -> Node:
    """Has the enclosing chart handle a signal in this tick's chain."""
    return make_node("raise", signal, common)


def use(task: File, /, *, with_: Values | None = None, **common: Unpack[Common]) -> Node:
    """Runs one of the kind's `tasks`, or the tree in another file."""
    return make_node("use", task, common, with_=calls(with_))


def node(
    key: str | type[CustomNode],
    /,
    *,
    children: Sequence[Tree] | None = None,
    with_: Values | None = None,
    **common: Unpack[Common],
) -> Node:
    """Runs the node type that the game has registered under this key."""
    return make_node("node", key_of("node", key), common, children=children, with_=calls(with_))


def written(field: str, /, **common: Unpack[Common]) -> Node:
    """Succeeds if the field was written, even with the same value, since this node last looked."""
    return make_node("written", field, common)


def text(literal: str, /) -> Text:
    """Literal text, where a string would be read as an expression."""
    return make(Text, {"text": literal})


def _writing(key: str, writes: Values | None, fields: Values, common: Common) -> Node:
    if writes is None and not fields:
        raise mistake(
            calling_spot().at,
            f"`{key}` has nothing to write",
            f'Write it like {key}(hp=5) or {key}({{"name": 5}}).',
        )
    if not isinstance(writes, Mapping | None):
        return make_node(key, writes, common)
    written = Built(calls({**(writes or {}), **fields}))
    spot = calling_spot(key)
    written.spot = replace(spot, parts={**spot.part(key).parts, **spot.parts})
    return make_node(key, written, common)
