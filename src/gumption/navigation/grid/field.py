"""Flow fields: one search shared by all agents with the same goal."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gumption.native.arrays import Floats, Ints
from gumption.navigation.grid.cells import Labels, locate
from gumption.navigation.grid.checks import checked_points
from gumption.navigation.grid.layer import ClearanceLayer


class FlowField:
    """The cheapest way to a goal from everywhere. After an edit of the grid it is worked out again when read.

    Each method takes one point or an array of them, and returns one result or an array to match.
    """

    def __init__(self, frame: Floats, layer: Callable[[], ClearanceLayer], goal: Floats) -> None:
        self._frame, self._layer, self._goal = frame, layer, goal
        self._source: tuple[ClearanceLayer, int] | None = None
        self._refresh()

    def distance(self, points: ArrayLike) -> Any:
        """The cost from each point's cell to the goal's, or infinity if there is no way."""
        rows, single = checked_points(points)
        self._refresh()
        costs = self._distances[self._cells(rows)] * self._frame[2]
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
        return vars(self) | {"_source": None}

    def _targets(self, points: Floats) -> Floats:
        self._refresh()
        cells = self._cells(points)
        rows, columns = np.divmod(self._next[cells], self._shape[1])
        targets: Floats = self._frame[:2] + (np.stack([columns, rows], axis=1) - 0.5) * self._frame[2]
        targets[cells == self._goal_cell] = self._goal
        targets[np.isinf(self._distances[cells])] = np.nan
        return targets

    def _cells(self, points: Floats) -> Ints:
        cells = np.empty(len(points), np.int64)
        locate(self._frame, self._shape[0], self._shape[1], points, cells)
        return cells

    def _refresh(self) -> None:
        layer = self._layer()
        if self._source == (layer, layer.version):
            return
        self._shape: tuple[int, ...] = layer.costs.shape
        self._goal_cell = int(self._cells(self._goal)[0])
        if layer.labels[self._goal_cell]:
            distances, following = layer.flow(self._goal_cell)
        else:
            distances, following = np.full(self._shape, np.inf), np.full(self._shape, -1, np.int32)
        self._distances: Floats = distances.ravel()
        self._next: Labels = following.ravel()
        self._source = layer, layer.version
