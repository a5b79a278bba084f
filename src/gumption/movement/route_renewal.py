"""Brings forward the searches of a large group that is running out of corners, so that they share one.

Its members reach their last corners on different ticks, and a few searches a tick would each be made alone.
"""

import math
from typing import Final

import numpy as np

from gumption.movement.navigator import Navigator
from gumption.movement.route import ENDING, FOLLOWING, NEXT, POINTS, SEARCHING, STATE
from gumption.native import memory
from gumption.native.arrays import Rows
from gumption.native.kernel import kernel
from gumption.navigation.shared_routes import LEAST_GROUP

_CORNERS_PASSED: Final = POINTS // 3  # A route that is newer than this is left alone.
_NEAR: Final = 0.2  # How far apart two goals may be, as a share of the trip.
_GROUPS_A_TICK: Final = 8  # Each takes a pass over the rows.


@kernel("u4[::1](Navigator, u4[::1], u4[::1])")
def with_companions(navigator: Navigator, rows: Rows, due: Rows) -> Rows:
    """Those of `rows` that are `due`, or are bound for the same place as one that has run out of corners."""
    data, route, goal, pos = navigator.table.data, navigator.first, navigator.goal, navigator.pos
    if (
        navigator.whole_map.budget < math.inf
        or not navigator.world_map.shares_searches
        or navigator.world_map.revision.links
    ):
        return due
    chosen, taken, groups = memory.empty(len(rows), np.uint32), memory.zeros(data.shape[1], np.bool_), 0
    for first in due:
        if taken[first] or data[route + NEXT, first] < POINTS or groups == _GROUPS_A_TICK:
            continue
        groups, count, trip = groups + 1, 0, 0.0
        for axis in range(len(goal)):
            offset = data[goal[axis], first] - data[pos[axis], first]
            trip += offset * offset
        for row in rows:
            apart = 0.0
            for axis in range(len(goal)):
                offset = data[goal[axis], row] - data[goal[axis], first]
                apart += offset * offset
            chosen[count] = row
            count += (
                apart <= _NEAR * _NEAR * trip
                and data[navigator.owner, row] > 0
                and data[route + STATE, row] in (FOLLOWING, SEARCHING)
                and data[route + ENDING, row] == SEARCHING
                and data[route + NEXT, row] >= _CORNERS_PASSED
            )
        for row in chosen[: count if count >= LEAST_GROUP else 0]:
            taken[row] = True
    if groups == 0:
        return due
    for row in due:
        taken[row] = True
    count = 0
    for row in rows:
        chosen[count] = row
        count += taken[row]
    return chosen[:count]  # type: ignore[no-any-return]
