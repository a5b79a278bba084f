"""Text as numbers, so that it fits a column."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.random import key_of
from gumption.native.arrays import Floats

_SPARE_TEXTS = 256
_CELLS_A_TEXT = 1024  # A sweep reads every cell, so a larger world waits for more texts.


def symbol(text: str) -> float:
    return float(key_of(text)) if text else 0.0


def found_in(arrays: Iterable[Floats], keys: Iterable[float]) -> set[float]:
    """Those of the keys that some cell holds, with either sign. Columns do not say whether they hold texts."""
    wanted, found = np.sort(np.fromiter(filter(None, keys), np.float64)), set[float]()
    for array in arrays if len(wanted) else ():
        cells = np.abs(array[(array >= wanted[0]) | (array <= -wanted[0])])
        places = np.minimum(np.searchsorted(wanted, cells), len(wanted) - 1)
        found.update(np.unique(cells[wanted[places] == cells]).tolist())
    return found


class Period:
    """The texts that a world knew between two sweeps. Whatever keeps cells from then keeps this too."""

    __slots__ = ("__weakref__", "texts")

    def __init__(self, texts: Mapping[float, str]) -> None:
        self.texts = texts


class KeptPeriod(NamedTuple):
    """Stands among records of events, which are decoded only when they are read."""

    tick: int
    period: Period

    def batches(self) -> Iterator[Any]:
        return iter(())


class _Texts(dict[float, str]):
    """A text that has been swept can be looked up while something keeps its period."""

    earlier: list[weakref.ref[Period]]

    def __missing__(self, key: float) -> str:
        for reference in reversed(self.earlier):
            if (period := reference()) is not None and key in period.texts:
                return period.texts[key]
        raise KeyError(key)


class Symbols:
    """A world's texts. Those of definitions are `lasting`, and the others go once no cell holds them."""

    def __init__(self) -> None:
        self.texts = _Texts({0.0: ""})  # Never replaced, since the C runtime has its address.
        self.texts.earlier = []
        self.lasting = {0.0}
        self.given: dict[float, str] = {}  # Since the last step ended.
        self.period = Period(self.texts)
        self._survivors = 0

    def add(self, text: str) -> float:
        """For good."""
        self.lasting.add(key := self.add_value(text))
        return key

    def add_value(self, text: str) -> float:
        """For as long as a cell of the state holds it."""
        key = symbol(text)
        if (known := self.texts.setdefault(key, str(text))) != text:
            raise UsageError(f"{text!r} and {known!r} have the same hash; change one of them")
        self.given[key] = known
        return key

    def keep(self, cells: Iterable[float]) -> None:
        """Make any texts among the cells lasting."""
        self.lasting.update(self.texts.keys() & cells)

    def adopt(self, period: Period) -> None:
        if period is not self.period:
            self.texts.update(period.texts)

    def knows(self, keys: Floats) -> bool:
        return all(key in self.texts for key in np.unique(keys).tolist())

    def needs_sweep(self, cells: int = 0) -> bool:
        room = 2 * self._survivors + _SPARE_TEXTS + cells // _CELLS_A_TEXT
        return len(self.texts) - len(self.lasting) > room

    def sweep(self, arrays: Iterable[Floats]) -> None:
        """Begin a new period, with only the lasting texts and those in the arrays."""
        used = found_in(arrays, self.texts.keys() - self.lasting)
        self.period.texts = before = dict(self.texts)
        self.texts.earlier = [*(one for one in self.texts.earlier if one()), weakref.ref(self.period)]
        self.period, self._survivors = Period(self.texts), len(used)
        # One at a time, so that an interrupt loses no text that is in use.
        for key in before.keys() - used - self.lasting:
            del self.texts[key]
        if len(before) > 8 * len(self.texts):  # A dict gives up its room only when it is cleared.
            kept = dict(self.texts)
            try:
                self.texts.clear()
            finally:
                self.texts.update(kept)
