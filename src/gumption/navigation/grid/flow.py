"""The cheapest way from every cell to one goal, which is what a flow field follows."""

from __future__ import annotations

import math

import numpy as np

from gumption.native.arrays import Floats
from gumption.navigation.base import NO_LIMIT
from gumption.navigation.grid.astar import NO_ROOM, CellIndices, explore


def distances_to(costs: Floats, diagonal: bool, goal_cell: int) -> tuple[Floats, CellIndices]:
    """Each cell's cost to the goal and the cell to go to next: infinity and -1 if there is no way.

    The goal's next cell is itself. A step costs the same both ways, so the search spreads out from the goal.
    """
    parents, touched = np.full(costs.size, -1, np.int32), np.empty(costs.size + 1, np.int32)
    flat, stride, most, room = costs.reshape(-1), costs.shape[1], float(costs.max()), 16 * sum(costs.shape)
    while True:
        spent = np.full(costs.size, math.inf)
        status, steps, _ = explore(
            flat, stride, diagonal, 0.0, most, goal_cell, -1, NO_LIMIT, spent, parents, touched, room
        )
        if status != NO_ROOM:
            break
        room *= 4
    if steps:
        parents[goal_cell] = goal_cell
    return np.abs(spent).reshape(costs.shape), parents.reshape(costs.shape)
