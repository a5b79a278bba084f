"""A parsed file: plain values with source locations."""

from __future__ import annotations

import numbers
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gumption.core.errors import Location, Source, mistake

MAX_DEPTH = 200

_PLAIN = frozenset((str, int, float, bool))


@dataclass(frozen=True, slots=True, eq=False)
class Doc:
    """`value` is None, a bool, int, float or str, a list of Docs, or a dict from text to Docs.

    `key_at` is the location of the key when this is a mapping's value. `tag` is the name that RON puts
    before a record or variant.
    """

    value: Any
    at: Location
    key_at: Location | None = None
    tag: str | None = None

    def plain(self) -> Any:
        """The same structure without positions."""
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        return self.value


def from_python(value: Any, name: str = "<definition>") -> Doc:
    """Copy a structure that a program built. Errors point at the keys that lead to a value."""
    return wrap(value, Location(Source(name)))


def wrap(value: Any, at: Location, depth: int = 0) -> Doc:
    """Give a structure the position `at`. Docs inside it keep their own, so imported values point at their source."""
    if isinstance(value, Doc):
        return value
    if depth > MAX_DEPTH:
        raise mistake(at, f"the definition nests deeper than {MAX_DEPTH} levels", "Does it contain itself?")

    if type(value) in _PLAIN:
        return Doc(value, at)

    def inner(item: Any, step: str) -> Doc:
        place = at if at.line else Location(at.source, trail=(at.trail + step).lstrip("."))
        return wrap(item, place, depth + 1)

    if isinstance(value, dict | Mapping):
        return Doc({str(key): inner(item, f".{key}") for key, item in value.items()}, at)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return Doc([inner(item, f"[{index}]") for index, item in enumerate(value)], at)
    if isinstance(value, os.PathLike):
        return Doc(os.fspath(value), at)
    if value is None or isinstance(value, bool | str):
        return Doc(value, at)
    if isinstance(value, numbers.Real):
        return Doc(int(value) if isinstance(value, numbers.Integral) else float(value), at)
    if _is_vector(value):
        return wrap(list(value), at, depth)
    hint = "Use dicts, lists, text, numbers, booleans and None. Register a function and name it by its key."
    raise mistake(at, f"a definition cannot hold a {type(value).__name__}", hint)


def _is_vector(value: Any) -> bool:
    """Whether this is another library's vector, such as pygame's."""
    return isinstance(value, Collection) and hasattr(value, "x") and len(value) in (2, 3)
