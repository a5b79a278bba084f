"""Definitions built in Python: mappings with the source location of the call that made them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gumption.core.errors import Location
from gumption.core.registry import Role


@dataclass(frozen=True)
class LocationTree:
    """The location of a value, and of each of its keys or items that is written as a literal."""

    at: Location
    parts: Mapping[str | int, LocationTree] = field(default_factory=dict)
    key_at: Location | None = None

    def part(self, key: str | int) -> LocationTree:
        return self.parts.get(key) or LocationTree(self.at)


@dataclass(frozen=True)
class CallableRef:
    """A function or node class given instead of its registry key. With `called`, it becomes a call expression."""

    role: Role
    function: Callable[..., Any]
    called: bool = False


class Built(dict[str, Any]):
    """A builder's result: the same mapping as in a file, with its location."""

    locations: LocationTree
