"""Parts of a definition that Python code built: mappings that remember the line that made them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gumption.core.errors import Location
from gumption.core.registry import Role


@dataclass(frozen=True)
class Spot:
    """Where a value is written, and those of its keys or items that are written in place."""

    at: Location
    parts: Mapping[str | int, Spot] = field(default_factory=dict)
    key_at: Location | None = None

    def part(self, key: str | int) -> Spot:
        return self.parts.get(key) or Spot(self.at)


@dataclass(frozen=True)
class Code:
    """A function, or a node's class, in place of its key. One that is `called` stands for an expression."""

    role: Role
    function: Callable[..., Any]
    called: bool = False


class Built(dict[str, Any]):
    """The mapping that a file would hold."""

    spot: Spot
