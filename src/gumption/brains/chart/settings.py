"""The settings that agents of a chart have: its own, and each distinct set of overrides."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from gumption.brains.chart.bits import as_words, words_for
from gumption.brains.chart.model import ChartModel, Transition
from gumption.core.layout import Layout
from gumption.core.table import Table
from gumption.native import memory
from gumption.native.arrays import Floats, Matrix, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

ACTIVE, ON_CHANGE, MAX_STEPS, MAX_STACK = range(4)
REGIONS: Final = 4  # The set of states that get a default entry from a parallel parent.


class Settings(Struct):
    """An agent's cell in `column` is its row of `values`. A row ends with the `min_scores`, or NaNs."""

    column: int
    values: Matrix
    overridden: bool  # Whether any agent has ever had an override.

    def __init__(self, model: ChartModel, ranked: Sequence[Transition], layout: Layout, name: str) -> None:
        self._model, self._ranked, self._words = model, ranked, words_for(len(model.states))
        self._overrides: list[tuple[Any, ...]] = []
        self._numbers: dict[tuple[Any, ...], int] = {}
        self.first_min_score = REGIONS + self._words
        self.values = np.zeros((1, self.first_min_score + len(ranked)))
        self.number_of(())
        self.column = layout.add_packed(
            name, 1, lambda cells: self._overrides[cells[0]], lambda value: [self.number_of(value)]
        )

    def overrides(self, table: Table, row: int) -> dict[str, Any]:
        return dict(self._overrides[int(table.cells[self.column, row])])

    def of(self, table: Table, row: int) -> dict[str, Any]:
        return self._defaults() | self.overrides(table, row)

    def number_of(self, overrides: tuple[Any, ...]) -> int:
        """`overrides` is pairs of a name and a value, sorted."""
        if overrides not in self._numbers:
            values, number = self._as_row(self._defaults() | dict(overrides)), len(self._overrides)
            if number == len(self.values):
                self.values = np.concatenate([self.values, self.values])
            self.values[number], self._numbers[overrides], self.overridden = values, number, number > 0
            self._overrides.append(overrides)
        return self._numbers[overrides]

    def _defaults(self) -> dict[str, Any]:
        options = {name: self._model.options[name] for name in ("evaluate", "max_steps", "max_stack")}
        return {"active": True, "enabled_regions": (), "min_scores": (), **options}

    def _as_row(self, given: dict[str, Any]) -> list[float]:
        if not 1 <= given["max_steps"] <= 10_000:
            raise ValueError("max_steps is out of range")
        regions, least = given["enabled_regions"], dict(given["min_scores"])
        enabled = (n for n, s in enumerate(self._model.states.values()) if not regions or s.name in regions)
        return [
            bool(given["active"]),
            given["evaluate"] == "on_change",
            int(given["max_steps"]),
            min(int(given["max_stack"]), self._model.options["max_stack"]),
            *as_words(enabled, self._words),
            *(float(least.get(transition.name, np.nan)) for transition in self._ranked),
        ]


@kernel
def setting(settings: Settings, data: Floats, row: Any, place: int) -> float:
    return settings.values[np.uint64(np.int64(data[settings.column, row])), place]  # type: ignore[no-any-return]


class SettingReader(Struct):
    settings: Settings
    table: Table
    place: int


@kernel("f8[:, ::1](SettingReader, u4[::1], f8[:, ::1])")
def read_setting(reader: SettingReader, rows: Rows, _: Floats) -> Floats:
    found: Floats = memory.empty((1, len(rows)), np.float64)
    for i in range(len(rows)):
        found[0, i] = setting(reader.settings, reader.table.data, rows[i], reader.place)
    return found
