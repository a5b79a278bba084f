"""Values between the last two ticks, for drawing. Nothing here is state: no brain, snapshot or save sees it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gumption.core.errors import FieldTypeError
from gumption.core.handles import Handles, field_of, live_parts
from gumption.core.layout import ID, Layout
from gumption.core.state import State
from gumption.core.table import Table
from gumption.core.types import FLOAT, Type
from gumption.native.arrays import Floats

# By kind: its layout, and by field its cells. The ids are under "".
_Sample = dict[str, tuple[Layout, dict[str, Floats]]]


class Interpolation:
    """It keeps the values on both sides of the last tick that `advance` ran.

    A value is blended only while it is still what that tick left, so a teleport, a rollback, a load or a
    spawn shows at once, and none of them has to tell this class.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self.tick = -1  # The tick count after the last tick of an `advance`.
        self._before: _Sample = {}
        self._after: _Sample = {}
        self._coming_remainder: float | None = None

    @property
    def alpha(self) -> float:
        state, coming = self._state, self._coming_remainder
        seconds = state.spare_seconds if coming is None else coming
        return min(max(seconds * state.settings.tick_rate, 0.0), 1.0)

    @contextmanager
    def frame(self, ticks: int, remainder: float) -> Iterator[None]:
        """Wraps the step of an `advance`, whose remainder reaches the state only afterwards."""
        if ticks:
            self.tick, self._after = self._state.tick + ticks, {}
        self._coming_remainder = remainder
        try:
            yield
        finally:
            self._coming_remainder = None

    @contextmanager
    def last_tick(self) -> Iterator[None]:
        self._before, self._after = self._sample(), {}
        yield
        self._after = self._sample()

    def read(self, group: Handles[Any], name: str) -> Floats:
        present: Floats = group[name]
        for table, rows, positions in live_parts(group):
            field = field_of(table, name)
            if not _blends(field.type):
                raise FieldTypeError(
                    f'"{name}" is {field.type}, and only floats and vectors are interpolated'
                )
            if (samples := self._samples_of(table)) is None:
                continue
            before, after = samples
            known = rows < before[""].shape[1]
            places, rows = np.arange(len(group))[positions][known], rows[known]
            start, end = before[name].take(rows, axis=1), after[name].take(rows, axis=1)
            untouched = (end == table.data[field.columns].take(rows, axis=1)).all(axis=0)
            finite = (np.isfinite(start) & np.isfinite(end)).all(axis=0)
            steady = untouched & finite & (before[""][0].take(rows) == table.ids(rows))
            start, end = start[:, steady], end[:, steady]
            blended = start + (end - start) * self.alpha
            present[places[steady]] = blended.T if field.type.is_vector else blended[0]
        return present

    def _samples_of(self, table: Table) -> tuple[dict[str, Floats], dict[str, Floats]] | None:
        before, after = self._before.get(table.name), self._after.get(table.name)
        if self.tick != self._state.tick or before is None or after is None:
            return None
        return (before[1], after[1]) if before[0] is after[0] is table.layout else None

    def _sample(self) -> _Sample:
        sample: _Sample = {}
        for kind, table in self._state.tables.items():
            layout = table.layout
            wanted = {name: cells.columns for name, cells in layout.fields.items() if _blends(cells.type)}
            wanted[""] = slice(ID, ID + 1)
            sample[kind] = layout, {name: table.data[at, : table.size].copy() for name, at in wanted.items()}
        return sample


def _blends(type_: Type) -> bool:
    return type_ == FLOAT or type_.is_vector
