"""Copies of a table's rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gumption.core.layout import ID, RUNS, Layout
from gumption.native.arrays import Floats, Ints, Objects, Rows


class TableCopy:
    __slots__ = ("cells", "layout", "values")

    def __init__(self, layout: Layout, data: Floats, objects: dict[str, Objects]) -> None:
        self.layout, self.cells, self.values = layout, data, objects

    @property
    def data(self) -> Floats:
        return self.cells

    @property
    def objects(self) -> dict[str, Objects]:
        return self.values

    @property
    def size(self) -> int:
        return int(self.cells.shape[1])

    @property
    def nbytes(self) -> int:
        return self.cells.nbytes

    def columns(self, columns: Sequence[int]) -> Floats:
        return self.cells[list(columns)]

    def in_full(self) -> TableCopy:
        """A copy whose `data` and `objects` cost nothing to read."""
        return self


class DeltaRuns(NamedTuple):
    """Whole numbers, as stretches in which each differs from the one before by the same step."""

    steps: Ints
    lengths: Rows

    @classmethod
    def of(cls, cells: Floats) -> DeltaRuns:
        steps = cells.astype(np.int64)
        steps[1:] -= cells[:-1].astype(np.int64)
        starts = np.flatnonzero(np.concatenate([[True], steps[1:] != steps[:-1]]))
        return cls(steps[starts], np.diff(starts, append=len(steps)).astype(np.uint32))

    def cells(self) -> Floats:
        return np.repeat(self.steps, self.lengths.astype(np.intp)).cumsum().astype(np.float64)


class SparseCopy(TableCopy):
    """Of a table in which most rows are free. Of those it has only what outlives an entity: its id and its runs.

    `cells` and `values` are the `live` rows'. `data` and `objects` are made whenever they are read.
    """

    __slots__ = ("_size", "free", "live")

    def __init__(self, rows: TableCopy, live: Rows, size: int, free: dict[int, DeltaRuns]) -> None:
        super().__init__(rows.layout, rows.cells, rows.values)
        self.live, self._size, self.free = live, size, free

    @property
    def data(self) -> Floats:
        return self.columns(range(len(self.cells)))

    @property
    def objects(self) -> dict[str, Objects]:
        objects = {name: np.empty(self._size, object) for name in self.values}
        for name, values in self.values.items():
            objects[name][self.live] = values
        return objects

    @property
    def size(self) -> int:
        return self._size

    @property
    def nbytes(self) -> int:
        free = sum(array.nbytes for steps in self.free.values() for array in steps)
        return self.cells.nbytes + self.live.nbytes + free

    def columns(self, columns: Sequence[int]) -> Floats:
        data = np.zeros((len(columns), self._size))
        for cells, column in zip(data, columns, strict=True):
            if column in self.free:
                cells[:] = self.free[column].cells()
            cells[self.live] = self.cells[column]
        return data

    def in_full(self) -> TableCopy:
        return TableCopy(self.layout, self.data, self.objects)


def ids_and_runs(data: Floats) -> dict[int, DeltaRuns]:
    return {column: DeltaRuns.of(data[column]) for column in (ID, RUNS)}
