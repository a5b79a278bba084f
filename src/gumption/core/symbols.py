"""Text as numbers, so that it fits a column."""

import json
from typing import Any

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.random import key_of
from gumption.native.arrays import Floats


def symbol(text: str) -> float:
    return float(key_of(text)) if text else 0.0


class Symbols:
    """Every text that a world has seen. It only grows, since any snapshot may still refer to an entry."""

    def __init__(self) -> None:
        self.texts: dict[float, str] = {0.0: ""}
        self._values: dict[float, Any] = {0.0: ()}

    def add(self, text: str) -> float:
        key = symbol(text)
        if self.texts.setdefault(key, str(text)) != text:
            raise UsageError(f"{text!r} and {self.texts[key]!r} have the same hash; change one of them")
        return key

    def knows(self, keys: Floats) -> bool:
        return all(key in self.texts for key in np.unique(keys).tolist())

    def can_unpack(self, keys: Floats) -> bool:
        try:
            return all(type(self.unpack(key)) is tuple for key in np.unique(keys).tolist())
        except (KeyError, ValueError, RecursionError):
            return False

    def pack(self, value: tuple[Any, ...]) -> float:
        """Nested tuples of text and numbers as one cell, which is 0 for the empty tuple.

        It suits state that many agents share and that is made of names, such as a set of active states.
        """
        return self.add(json.dumps(value, separators=(",", ":"))) if value else 0.0

    def unpack(self, key: float) -> Any:
        if key not in self._values:
            self._values[key] = _frozen(json.loads(self.texts[key]))
        return self._values[key]


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
