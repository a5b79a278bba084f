"""Lets whoever runs other people's definitions, such as a server, refuse those that ask for too much."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

# Takes the name of a limit and the amount that is wanted, and raises if that is too much.
ceiling: ContextVar[Callable[[str, int], None] | None] = ContextVar("ceiling", default=None)


def require_room(limit: str, wanted: int) -> None:
    if (require := ceiling.get()) is not None:
        require(limit, wanted)
