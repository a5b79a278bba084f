"""Lets a plain mapping hold a function wherever a builder takes one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from gumption.build._derived import marks_by_key
from gumption.build._making import mark_call, mark_calls

_DECLARATIONS = ("fields", "globals", "default", "states", "regions", "tasks", "cases")


@cache
def _marks() -> dict[str, Callable[[Any], Any]]:
    handwritten = dict.fromkeys(("each_tick", "parameters", "effects", "expects"), mark_calls)
    return marks_by_key() | handwritten | dict.fromkeys(("wait", "when"), mark_call)


def marked(outer: str, key: str, value: Any) -> Any:
    """The value of `key`, as a builder would have stored it. `outer` is the key of the mapping that has it."""
    if (outer, key) == ("spawn", "fields"):
        return mark_calls(value)
    mark = None if outer in _DECLARATIONS else _marks().get(key)
    if mark is None or (isinstance(value, Mapping) and mark is not mark_calls):
        return value
    return mark(value)
