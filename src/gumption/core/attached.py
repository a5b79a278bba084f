"""The game's own state, attached to a world so that snapshots include it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import BuiltinFunctionType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from gumption.core.differences import Difference
from gumption.core.errors import UsageError
from gumption.core.handles import Handle, Handles

_COMPARED_WHOLE = (
    str,
    bytes,
    int,
    range,
    set,
    frozenset,
    type,
    FunctionType,
    BuiltinFunctionType,
    Handle,
    Handles,
)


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


def attached_difference(first: Mapping[str, Any], second: Mapping[str, Any]) -> Difference | None:
    for name in sorted(first.keys() & second.keys()):
        for path, one, other in _differences(name, first[name], second[name], {}):
            return Difference(None, path, None, one, other)
    return None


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


def _differences(
    path: str, one: Any, other: Any, seen: dict[object, object]
) -> Iterator[tuple[str, Any, Any]]:
    """Copies are compared by what they hold, since `==` is identity for most classes and ambiguous for arrays."""
    if one is other or (id(one), id(other)) in seen:
        return
    seen[id(one), id(other)] = one, other  # Kept alive, so that their ids are not used again.
    if type(one) is not type(other) or isinstance(one, _COMPARED_WHOLE):
        if type(one) is not type(other) or one != other:
            yield path, one, other
    elif isinstance(one, float | complex | np.generic):
        if one != other and (one == one or other == other):
            yield path, one, other
    elif isinstance(one, np.ndarray):
        if one.dtype == object or not np.array_equal(one, other):
            yield from _differences(path, one.tolist(), other.tolist(), seen)
    elif isinstance(one, Mapping | list | tuple) and len(one) != len(other):
        yield path, one, other
    elif isinstance(one, Mapping) and one.keys() == other.keys():
        for key in one:
            yield from _differences(f"{path}[{key!r}]", one[key], other[key], seen)
    elif isinstance(one, list | tuple):
        for index, pair in enumerate(zip(one, other, strict=True)):
            yield from _differences(f"{path}[{index}]", pair[0], pair[1], seen)
    elif next(_differences(path, _contents(one), _contents(other), seen), None):
        for name in sorted(getattr(one, "__dict__", {}).keys() & getattr(other, "__dict__", {}).keys()):
            yield from _differences(
                f"{path}.{name}", vars(one)[name], vars(other)[name], {(id(one), id(other)): one}
            )
        yield path, one, other


def _contents(value: Any) -> list[Any]:
    """What `deepcopy` would rebuild it from."""
    try:
        parts = value.__reduce_ex__(4)
    except TypeError:
        return [repr(value)]
    return [list(part) if isinstance(part, Iterator) else part for part in parts[1:]]
