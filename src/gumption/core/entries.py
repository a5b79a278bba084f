"""A map field's value in Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self


class Entries(dict[Any, Any]):
    """A map's contents when it was read. If it has a `home`, a change to it is made to the field as well."""

    by_entity = False
    home: tuple[Callable[[], Entries], Callable[[Any], None]] | None = None  # Reads and writes the field.

    def _change(self, method: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        if self.home is None:
            return method(self, *arguments, **named)
        read, write = self.home
        changed = dict(read())  # The field may have been written since this was read.
        result = method(changed, *arguments, **named)
        write(changed)
        dict.clear(self)
        dict.update(self, read())
        return result

    def __setitem__(self, key: Any, value: Any) -> None:
        self._change(dict.__setitem__, key, value)

    def __delitem__(self, key: Any) -> None:
        self._change(dict.__delitem__, key)

    def __ior__(self, other: Any) -> Self:  # type: ignore[misc]
        self.update(other)
        return self

    def clear(self) -> None:
        self._change(dict.clear)

    def pop(self, *arguments: Any) -> Any:
        return self._change(dict.pop, *arguments)

    def popitem(self) -> Any:
        return self._change(dict.popitem)

    def setdefault(self, *arguments: Any) -> Any:
        return self._change(dict.setdefault, *arguments)

    def update(self, /, *arguments: Any, **named: Any) -> None:
        self._change(lambda entries: dict.update(entries, *arguments, **named))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain dict."""
        return dict, (dict(self),)
