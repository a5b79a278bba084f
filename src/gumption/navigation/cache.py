"""What a map has worked out, and can work out again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Cache(Generic[_Key, _Value]):
    """Keeps the values that were used last. A copy of a map leaves its caches behind."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[_Key, _Value] = {}

    def get(self, key: _Key, make: Callable[[], _Value]) -> _Value:
        found = self._values.pop(key, None)
        value = self._values[key] = make() if found is None else found
        if len(self._values) > self._size:
            self._values.pop(next(iter(self._values)), None)
        return value

    def clear(self) -> None:
        self._values.clear()
