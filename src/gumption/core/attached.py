"""The game's own state, attached to a world so that snapshots include it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from gumption.core.errors import UsageError


class Attachment(NamedTuple):
    get: Callable[[], Any]
    set: Callable[[Any], object]


def read_attached(attached: Mapping[str, Attachment]) -> dict[str, Any]:
    """Deep copies, so that later changes by the game do not reach a snapshot."""
    values = {}
    for name, attachment in attached.items():
        with _as_usage_error(name, "copied"):
            values[name] = copy.deepcopy(attachment.get())
    return values


def write_attached(attached: Mapping[str, Attachment], values: Mapping[str, Any]) -> None:
    """Set every attachment that has a value. If one fails, all are put back."""
    if not (due := {name: attachment for name, attachment in attached.items() if name in values}):
        return
    before = read_attached(due)
    with ExitStack() as undo:
        for name, attachment in due.items():
            undo.callback(_set_value, name, attachment, before[name])
            _set_value(name, attachment, copy.deepcopy(values[name]))
        undo.pop_all()


def _set_value(name: str, attachment: Attachment, value: Any) -> None:
    with _as_usage_error(name, "set"):
        attachment.set(value)


@contextmanager
def _as_usage_error(name: str, done: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f'the attached state "{name}" could not be {done}: {cause}') from error
