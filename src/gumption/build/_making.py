"""Makes a builder's mapping: omits None, records the call's location, and wraps functions in `CallableRef`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from gumption.build._source import call_site
from gumption.build.types import Common, Fetcher, Node
from gumption.core.registry import Role
from gumption.documents.built import Built, CallableRef, LocationTree

Part = TypeVar("Part", bound=Built)


def make(part: type[Part], leading: Mapping[str, Any], /, **options: Any) -> Part:
    """`leading` has the positional arguments by key. An option such as `for_` loses its underscore."""
    given = {**leading, **{key.removesuffix("_"): value for key, value in options.items()}}
    made = part({key: value for key, value in given.items() if value is not None})
    made.locations = call_site(*leading)
    return made


def make_node(key: str, value: Any, common: Common, /, **options: Any) -> Node:
    shared: dict[str, Any] = dict(common)
    for name, mark in (("when", mark_call), ("effects", mark_calls), ("expects", mark_calls)):
        shared[name] = mark(shared.get(name))
    made = make(Node, {key: value}, **options, **shared)
    made.setdefault(key, None)
    return made


def make_parent(key: str, children: tuple[Any, ...], common: Common, /, **options: Any) -> Node:
    made = make_node(key, list(children), common, **options)
    locations = call_site(*map(str, range(len(children))))
    listed = LocationTree(locations.at, {index: locations.part(str(index)) for index in range(len(children))})
    made.locations = LocationTree(locations.at, {**made.locations.parts, key: listed})
    return made


def mark_call(value: Any) -> Any:
    """Mark a function that is given as an expression, so that loading turns it into a call."""
    if isinstance(value, list):
        return [mark_call(item) for item in value]
    return CallableRef("function", value, called=True) if callable(value) else value


def mark_calls(values: Any) -> Any:
    if isinstance(values, Mapping):
        return {key: mark_call(value) for key, value in values.items()}
    return mark_call(list(values)) if isinstance(values, list | tuple) else values


def mark_key(role: Role, value: Any) -> Any:
    """Mark a function that is given in place of its registered key."""
    return CallableRef(role, value) if callable(value) else value


def mark_fetcher(value: Any) -> Any:
    return make(Fetcher, {}, fetcher=mark_key("fetcher", value)) if callable(value) else value
