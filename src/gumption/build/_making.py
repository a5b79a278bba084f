"""What all builders do: leave out what was not given, note the caller's line, and mark the functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

from gumption.build._source import calling_spot
from gumption.build.types import Common, Fetcher, Node
from gumption.core.registry import Role
from gumption.documents.built import Built, Code, Spot

Part = TypeVar("Part", bound=Built)


def make(part: type[Part], leading: Mapping[str, Any], /, **options: Any) -> Part:
    """`leading` has the positional arguments. A keyword of Python's loses its trailing underscore."""
    given = {**leading, **{key.removesuffix("_"): value for key, value in options.items()}}
    made = part({key: value for key, value in given.items() if value is not None})
    made.spot = calling_spot(*leading)
    return made


def make_node(key: str, value: Any, common: Common, /, **options: Any) -> Node:
    shared: dict[str, Any] = dict(common)
    for name, mark in (("when", call), ("effects", calls), ("expects", calls)):
        shared[name] = mark(shared.get(name))
    made = make(Node, {key: value}, **options, **shared)
    made.setdefault(key, None)
    return made


def make_parent(key: str, children: tuple[Any, ...], common: Common, /, **options: Any) -> Node:
    made = make_node(key, list(children), common, **options)
    spot = calling_spot(*map(str, range(len(children))))
    listed = Spot(spot.at, {index: spot.part(str(index)) for index in range(len(children))})
    made.spot = Spot(spot.at, {**made.spot.parts, key: listed})
    return made


def call(value: Any) -> Any:
    """Where an expression is wanted, a function stands for a call to it."""
    if isinstance(value, list):
        return [call(item) for item in value]
    return Code("function", value, called=True) if callable(value) else value


def calls(values: Any) -> Any:
    if isinstance(values, Mapping):
        return {key: call(value) for key, value in values.items()}
    return call(list(values)) if isinstance(values, list | tuple) else values


def key_of(role: Role, value: Any) -> Any:
    return Code(role, value) if callable(value) else value


def targets_of(value: Any) -> Any:
    return make(Fetcher, {}, fetcher=key_of("fetcher", value)) if callable(value) else value
