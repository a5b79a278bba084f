"""The cheapest way from every cell to one goal, which is what a flow field follows."""

from __future__ import annotations

import math

import numpy as np

from gumption.native.arrays import Floats
from gumption.navigation.base import NO_LIMIT
from gumption.navigation.grid.astar import NO_ROOM, AStarScratch, CellIndices, explore


def distances_to(costs: Floats, diagonal: bool, goal_cell: int) -> tuple[Floats, CellIndices]:
    """Each cell's cost to the goal and the cell to go to next: infinity and -1 if there is no way.

    The goal's next cell is itself. A step costs the same both ways, so the search spreads out from the goal.
    """
    scratch = AStarScratch(costs.size)
    scratch.reserve(16 * sum(costs.shape))
    flat, stride, most = costs.reshape(-1), costs.shape[1], float(costs.max())
    while True:
        status, steps, _ = explore(
            flat, stride, diagonal, 0.0, most, goal_cell, -1, NO_LIMIT, *scratch.arrays
        )
        if status != NO_ROOM:
            break
        scratch.spent.fill(math.inf)
        scratch.reserve(4 * scratch.entries)
    if steps:
        scratch.parents[goal_cell] = goal_cell
    return np.abs(scratch.spent).reshape(costs.shape), scratch.parents.reshape(costs.shape)
