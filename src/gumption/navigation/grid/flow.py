"""The cheapest way from every cell to one goal, which is what a flow field follows."""

from __future__ import annotations

import math

import numpy as np

from gumption.native.arrays import Floats
from gumption.navigation.grid.astar import CellIndices, explore
from gumption.navigation.grid.cells import EIGHT_WAYS, HEX_WAYS, NO_MASKS, Masks
from gumption.navigation.grid.layer import ClearanceLayer
from gumption.navigation.grid.spread import Lattice, spread
from gumption.navigation.statuses import NO_LIMIT, NO_ROOM


def distances_to(
    costs: Floats, diagonal: bool, goal_cell: int, shut: Masks = NO_MASKS
) -> tuple[Floats, CellIndices]:
    """Each cell's cost to the goal and the cell to go to next: infinity and -1 if there is no way.

    The goal's next cell is itself. A step costs the same both ways, so the search spreads out from the goal.
    """
    parents, touched = np.full(costs.size, -1, np.int32), np.empty(costs.size + 1, np.int32)
    flat, stride, most, room = costs.reshape(-1), costs.shape[1], float(costs.max()), 16 * sum(costs.shape)
    while True:
        spent = np.full(costs.size, math.inf)
        status, steps, _ = explore(
            flat, shut, stride, diagonal, 0.0, most, goal_cell, -1, NO_LIMIT, spent, parents, touched, room
        )
        if status != NO_ROOM:
            break
        room *= 4
    if steps:
        parents[goal_cell] = goal_cell
    return np.abs(spent).reshape(costs.shape), parents.reshape(costs.shape)


def flow_to(layer: ClearanceLayer, backwards: Lattice, goal_cell: int) -> tuple[Floats, CellIndices]:
    """`distances_to` as flat arrays, for any layer. `backwards` is its lattice with the links turned round."""
    is_open = layer.costs.ravel()[goal_cell] > 0
    if is_open and backwards.ways != HEX_WAYS and not len(vars(backwards).get("link_starts", ())):
        distances, following = distances_to(layer.costs, backwards.ways == EIGHT_WAYS, goal_cell, layer.shut)
        return distances.ravel(), following.ravel()
    distances, following = np.full(layer.costs.size, math.inf), np.full(layer.costs.size, -1, np.int32)
    if is_open:
        _, rows, costs, _ = spread(backwards, goal_cell, -1, math.inf, NO_LIMIT)
        distances[rows[:, 0]], following[rows[:, 0]] = costs, rows[np.maximum(rows[:, 1], 0), 0]
    return distances, following
