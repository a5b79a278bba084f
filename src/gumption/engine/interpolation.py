"""Values between the last two ticks, for drawing. Nothing here is state: no brain, snapshot or save sees it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import numpy as np

from gumption.core.errors import FieldTypeError
from gumption.core.handles import Handles, field_of, live_parts
from gumption.core.layout import ID
from gumption.core.state import State
from gumption.core.table import Table
from gumption.core.types import FLOAT, Type
from gumption.native import memory
from gumption.native.arrays import Floats, IntVector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

_BEFORE, _AFTER = range(2)


class Samples(Struct):
    """One kind's ids and blended columns, on both sides of a tick."""

    table: Table
    columns: IntVector
    cells: Annotated[Floats, "f8[:, :, ::1]"]
    sizes: IntVector  # How many rows each side holds.

    def __init__(self, table: Table) -> None:
        self.table, self.layout_version, self.sizes = table, table.layout_version, np.zeros(2, np.int64)
        blended = [cells for cells in table.layout.fields.values() if _blends(cells.type)]
        self.listed = [ID, *(cells.column + part for cells in blended for part in range(cells.type.width))]
        self.columns, self.cells = np.array(self.listed, np.int64), np.empty((2, len(self.listed), 0))

    def make_room(self) -> None:
        if (missing := self.table.size - self.cells.shape[2]) > 0:
            self.cells = np.pad(self.cells, ((0, 0), (0, 0), (0, missing + self.table.size // 4)))


class Interpolation(Struct):
    """It keeps the values on both sides of the last tick that `advance` ran.

    A value is blended only while it is still what that tick left, so a teleport, a rollback, a load or a
    spawn shows at once, and none of them has to tell this class.
    """

    kinds: Sequence[Samples]

    def __init__(self, state: State) -> None:
        self._state, self.kinds = state, []
        self.tick = -1  # The tick count after the last tick of an `advance`.
        self._samples: dict[Table, Samples] = {}
        self._population, self._has_both = -1, False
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
            self.tick, self._has_both = self._state.tick + ticks, False
        self._coming_remainder = remainder
        try:
            yield
        finally:
            self._coming_remainder = None

    def sample_before(self) -> None:
        self._has_both = False
        self._sample(_BEFORE)

    def sample_after(self) -> None:
        self._sample(_AFTER)
        self._has_both = True

    def _sample(self, side: int) -> None:
        if self._population != self._state.population:
            for table in self._state.tables.values():
                if table not in self._samples or self._samples[table].layout_version != table.layout_version:
                    self._samples[table] = Samples(table)
                self._samples[table].make_room()
            if self.kinds != (kinds := list(self._samples.values())):
                self.kinds = kinds
            self._population = self._state.population
        _sample(self, side)

    def read(self, group: Handles[Any], name: str) -> Floats:
        present: Floats = group[name]
        for table, rows, positions in live_parts(group):
            field = field_of(table, name)
            if not _blends(field.type):
                raise FieldTypeError(
                    f'"{name}" is {field.type}, and only floats and vectors are interpolated'
                )
            samples = self._samples.get(table) if self._has_both and self.tick == self._state.tick else None
            if samples is None or samples.layout_version != table.layout_version:
                continue
            known, first = rows < samples.sizes[_BEFORE], samples.listed.index(field.column)
            places, rows = np.arange(len(group))[positions][known], rows[known]
            start, end = samples.cells[:, first : first + field.type.width][:, :, rows]
            untouched = (end == table.data[field.columns].take(rows, axis=1)).all(axis=0)
            finite = (np.isfinite(start) & np.isfinite(end)).all(axis=0)
            steady = untouched & finite & (samples.cells[_BEFORE, 0].take(rows) == table.ids(rows))
            start, end = start[:, steady], end[:, steady]
            blended = start + (end - start) * self.alpha
            present[places[steady]] = blended.T if field.type.is_vector else blended[0]
        return present


@kernel("void(Interpolation, i8)")
def _sample(interpolation: Interpolation, side: int) -> None:
    for number in range(len(interpolation.kinds)):
        samples = interpolation.kinds[number]
        data, size = samples.table.data, min(samples.table.size, samples.cells.shape[2])
        samples.sizes[side] = size
        for place in range(len(samples.columns)):
            memory.copy_into(samples.cells[side, place], data[samples.columns[place]][:size])


def _blends(type_: Type) -> bool:
    return type_ == FLOAT or type_.is_vector
