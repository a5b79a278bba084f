"""The active states of a kind's charts, as the rest of the package sees them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from gumption.native.arrays import Bools, Rows


class ChartActivity(Protocol):
    """One chart's active states. Agents with equal values in `columns` are in the same states."""

    depth: int
    columns: range
    state_names: list[str]
    names_and_tags: set[str]

    def states(self, rows: Rows) -> list[str]:
        """One agent's active states, outermost first."""

    def innermost(self, rows: Rows) -> Iterator[tuple[str, Rows]]:
        """The agents grouped by innermost state. Parallel states are joined by " + "."""

    def masks(self, name: str) -> list[tuple[int, int]]:
        """Each column that has bits for states of this name or tag, with those bits."""

    def in_state(self, name: str, rows: Rows) -> Bools: ...


class Charts:
    """All the charts of one kind, outermost first."""

    def __init__(self) -> None:
        self.members: list[ChartActivity] = []

    def add(self, chart: ChartActivity) -> None:
        self.members.append(chart)
        self.members.sort(key=lambda one: one.depth)

    @property
    def names(self) -> set[str]:
        """Of states and state tags."""
        return {name for chart in self.members for name in chart.names_and_tags}

    def states(self, rows: Rows) -> list[str]:
        """Of one agent."""
        return [name for chart in self.members for name in chart.states(rows)]

    def in_state(self, name: str, rows: Rows) -> Bools:
        found = np.zeros(len(rows), bool)
        for chart in self.members:
            found |= chart.in_state(name, rows)
        return found
