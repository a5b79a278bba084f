"""Text as numbers, so that it fits a column."""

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

    def add(self, text: str) -> float:
        key = symbol(text)
        if self.texts.setdefault(key, str(text)) != text:
            raise UsageError(f"{text!r} and {self.texts[key]!r} have the same hash; change one of them")
        return key

    def knows(self, keys: Floats) -> bool:
        return all(key in self.texts for key in np.unique(keys).tolist())
