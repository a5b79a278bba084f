"""Flow fields: one search shared by all agents with the same goal."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.native.arrays import Floats
from gumption.navigation.grid.cells import Labels
from gumption.navigation.grid.checks import checked_points
from gumption.navigation.grid.layer import ClearanceLayer


class FlowField:
    """The cheapest way to a goal from everywhere. After an edit of the grid it is worked out again when read.

    Each method takes one point or an array of them, and returns one result or an array to match.
    """

    def __init__(
        self,
        flow: Callable[[], tuple[ClearanceLayer, Floats, Labels]],
        version: Callable[[], int],
        goal: Floats,
    ) -> None:
        self._search, self._version, self._goal = flow, version, goal
        self._kept: tuple[int, tuple[ClearanceLayer, Floats, Labels]] | None = None
        self._flow()

    def distance(self, points: ArrayLike) -> Any:
        """The cost from each point's cell to the goal's, or infinity if there is no way."""
        rows, single = checked_points(points)
        layer, distances, _ = self._flow()
        costs = distances[layer.locate(rows)] * layer.frame[2]
        return float(costs[0]) if single else costs

    def next_point(self, points: ArrayLike) -> Floats:
        """The centre of the next cell; in the goal's cell, the goal; NaN if there is no way."""
        rows, single = checked_points(points)
        targets = self._targets(rows)
        return targets[0] if single else targets

    def direction(self, points: ArrayLike) -> Floats:
        """Unit vectors towards `next_point`, or zero at the goal and where there is no way."""
        rows, single = checked_points(points)
        offsets = self._targets(rows) - rows
        lengths = np.sqrt(offsets[:, :1] * offsets[:, :1] + offsets[:, 1:] * offsets[:, 1:])
        units: Floats = np.divide(offsets, lengths, out=np.zeros_like(offsets), where=lengths > 0)
        return units[0] if single else units

    def __getstate__(self) -> dict[str, Any]:
        """A layer holds addresses, so a copy asks its grid for one."""
        return vars(self) | {"_kept": None}

    def _flow(self) -> tuple[ClearanceLayer, Floats, Labels]:
        if self._kept is None or self._kept[0] != self._version():
            self._kept = self._version(), self._search()
        return self._kept[1]

    def _targets(self, points: Floats) -> Floats:
        layer, distances, following = self._flow()
        cells = layer.locate(points)
        targets = layer.centres(following[cells].astype(np.int64))
        targets[cells == layer.locate(self._goal)] = self._goal
        targets[np.isinf(distances[cells])] = np.nan
        return targets
