"""How a field's value is got from, and put into, one of the game's objects."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from gumption.core.errors import UsageError, suggest
from gumption.core.types import Type

Getter = Callable[[Any], Any]
Setter = Callable[[Any, Any], object]

# A dotted path, a path for each part of a vector, or a function.
Attribute = str | Sequence[str] | Callable[..., Any]


def getter(owner: object, attribute: Attribute, type_: Type, what: str) -> Getter:
    if callable(attribute):
        return attribute
    return attrgetter(*_checked_paths(owner, attribute, type_, what))


def setter(owner: object, attribute: Attribute, type_: Type, what: str) -> Setter:
    if callable(attribute):
        return attribute
    paths = _checked_paths(owner, attribute, type_, what)
    if isinstance(attribute, str):
        held: Any = type(attrgetter(attribute)(owner))
        return _path_setter(attribute, held if type_.is_vector and hasattr(held, "__len__") else None)
    setters = [_path_setter(path, None) for path in paths]

    def set_parts(target: Any, vector: Any) -> None:
        for set_part, part in zip(setters, vector, strict=True):
            set_part(target, part)

    return set_parts


@lru_cache(maxsize=256)
def _path_setter(path: str, vector_class: Any) -> Setter:
    """An attribute that holds the game's own class of vector goes on holding one."""
    parents, _, name = path.rpartition(".")
    parent = attrgetter(parents) if parents else None
    convert: Any = None if vector_class is None else lambda parts: vector_class(*parts)
    if vector_class in (tuple, list, np.ndarray):
        convert = np.array if vector_class is np.ndarray else vector_class

    def set_path(target: Any, value: Any) -> None:
        setattr(target if parent is None else parent(target), name, convert(value) if convert else value)

    return set_path


def _checked_paths(owner: object, attribute: object, type_: Type, what: str) -> list[str]:
    paths: list[Any] = list(attribute) if isinstance(attribute, list | tuple) else [attribute]
    if not all(isinstance(path, str) for path in paths):
        raise UsageError(
            f'{what} is bound to a path such as "rect.center", a path for each part of a vector, '
            f"or a function, not {attribute!r}"
        )
    if not isinstance(attribute, str) and not (type_.is_vector and len(paths) == type_.width):
        raise UsageError(f"{what} is {type_}, so it cannot be bound to the {len(paths)} parts {attribute!r}")
    for path in paths:
        reached = owner
        for name in path.split("."):
            if not hasattr(reached, name):
                hint = suggest(name, [known for known in dir(reached) if not known.startswith("_")])
                lack = f'{type(reached).__name__} has no attribute "{name}"'
                raise UsageError(f'{what} cannot be bound to "{path}": {lack}. {hint}'.rstrip())
            reached = getattr(reached, name)
    return paths
