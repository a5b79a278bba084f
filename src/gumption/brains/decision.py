"""The answer of `decide`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Decision:
    """What an agent would choose now. It is false, and has a `reason`, if there is no action.

    `key` is the key of the action's `do` node, if that is all it runs. `request` is the caller's own.
    """

    action: str | None = None
    key: str | None = None
    target: Any = None
    score: float = 0.0
    reason: Literal["not_a_controller", "inactive", "no_actions", "no_candidate"] | None = None
    request: Any = None

    def __bool__(self) -> bool:
        return self.action is not None
