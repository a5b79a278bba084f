"""Keeps bodies that the engine moves at the height of the floor, on a map with floors above floors."""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.movement.checked_points import is_checked, no_checked_points, note_checked
from gumption.movement.legs import is_handed_over, is_held, leg_is_link, next_point
from gumption.movement.navigator import Navigator
from gumption.movement.route import FOLLOWING, NEXT, ORIGIN, POS, STATE, VELOCITY
from gumption.native import memory
from gumption.native.arrays import Floats, Matrix, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.points import norm

# In headrooms. Over this distance no slope leads nearer to another floor than to its own.
_STRIDE: Final = 0.25
_MOST_STRIDES: Final = 10_000


class FloorFollower(Struct):
    navigator: Navigator
    checked: Matrix  # Points that were found at their floor's height, which no edit changes.

    def __init__(self, navigator: Navigator) -> None:
        self.navigator, self.checked = navigator, no_checked_points()


@kernel("void(FloorFollower, u4[::1])")
def follow_floors(follower: FloorFollower, rows: Rows) -> None:
    navigator, point = follower.navigator, memory.empty((1, 3), np.float64)
    data, motion = navigator.table.data, navigator.motion
    for row in rows:
        is_following = data[navigator.first + STATE, row] == FOLLOWING and data[navigator.owner, row] > 0
        if is_handed_over(navigator, data, row):
            continue
        if is_following and leg_is_link(navigator, data, row):
            if navigator.is_driven and not is_held(navigator, data, row):
                _rise_along_link(navigator, data, row)
            continue
        for axis in range(3):
            point[0, axis] = data[motion[POS, axis], row]
        data[motion[VELOCITY, 2], row] = 0.0
        if is_checked(follower.checked, row, point[0, 0], point[0, 1], point[0, 2]):
            continue
        # One that walks its path exactly is surely on a floor, however far a long step has taken it up a slope.
        before = point[0, 2]
        was_left_there = navigator.is_exact and data[motion[ORIGIN, 2], row] == before
        is_placed = was_left_there and is_following
        if is_placed:
            _retrace(navigator, data, row, point)
        navigator.world_map.ground(point, math.inf if is_placed else 0.0)
        data[motion[POS, 2], row] = point[0, 2]
        if was_left_there:
            data[motion[ORIGIN, 2], row] = point[0, 2]
        if point[0, 2] == before and not is_placed:
            note_checked(follower.checked, row, point[0, 0], point[0, 1], before)


@kernel("void(Navigator, f8[:, ::1], i8, f8[:, ::1])")
def _retrace(navigator: Navigator, data: Floats, row: int, point: Floats) -> None:
    """Bring the point's height along a long step, from where that began or last turned, up to its last stride."""
    end, x, y = next_point(navigator, data, row), point[0, 0], point[0, 1]
    walked, stride = data[navigator.pace, row] * navigator.dt, _STRIDE * navigator.world_map.headroom
    if walked > stride and data[navigator.first + NEXT, row] > 0:
        walked = min(walked, norm(x - data[end - 3, row], y - data[end - 2, row]))
    dx, dy = data[end, row] - x, data[end + 1, row] - y
    left = norm(dx, dy)
    if stride < walked < _MOST_STRIDES * stride and left > 0:
        for strides in range(int(walked / stride), 0, -1):
            point[0, 0], point[0, 1] = x - dx / left * strides * stride, y - dy / left * strides * stride
            navigator.world_map.ground(point, navigator.world_map.headroom / 2)
        point[0, 0], point[0, 1] = x, y


@kernel
def _rise_along_link(navigator: Navigator, data: Floats, row: int) -> None:
    """A motor moves as seen from above. The height keeps in step with that, and what is left is climbed at its pace."""
    end, motion, dt = next_point(navigator, data, row), navigator.motion, navigator.dt
    left = norm(data[end, row] - data[motion[POS, 0], row], data[end + 1, row] - data[motion[POS, 1], row])
    step = norm(data[motion[VELOCITY, 0], row], data[motion[VELOCITY, 1], row]) * dt
    gap, most = data[end + 2, row] - data[motion[POS, 2], row], data[navigator.pace, row] * dt
    rise = gap * step / (step + left) if left > most else gap
    rise = min(max(rise, -most), most)
    data[motion[POS, 2], row] = data[end + 2, row] if rise == gap else data[motion[POS, 2], row] + rise
    data[motion[VELOCITY, 2], row] = rise / dt
    if navigator.advanced >= 0 and rise != 0:
        data[navigator.advanced, row] = navigator.view.state.tick
