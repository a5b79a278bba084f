"""A body that is jammed in a passage too narrow for two walks out of it, ahead of the one that has the right of way.

Pushing clears a straight passage, but round a bend it only presses bodies into the corner.
"""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.movement.batch import (
    ADVANCED,
    BATCH,
    BODIES,
    GOAL_HEIGHT,
    GOAL_POINT,
    HEIGHT,
    POSITION,
    PRESSING,
    RETREAT_POINT,
    STEERED,
    TOP_SPEEDS,
    UNDER_WAY,
    VELOCITY,
    WANTED,
)
from gumption.movement.boundary import meets_wall
from gumption.movement.crowd_memory import CrowdMemory
from gumption.movement.detours import path_to
from gumption.movement.motor import Motor
from gumption.movement.right_of_way import PRESS_SECONDS, RETREATING, precedence
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.navigation.points import norm

_JAMMED_SECONDS: Final = 1.5
_RETREAT_SECONDS: Final = 0.7  # After it was last in a narrow place.
_AIM_SECONDS: Final = 0.2
_NARROW: Final = 4.0  # In radii, to each side.


@kernel(f"void(CrowdMemory, {BODIES})")
def steer_retreats(crowd: CrowdMemory, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    data, retreat = crowd.table.data, crowd.retreat
    for k in range(len(rows)):
        row, i = rows[k], first + k
        if not (data[retreat, row] > 0 and scalars[STEERED, i]):
            continue
        dx, dy = (
            data[retreat + 3, row] - vectors[POSITION, i, 0],
            data[retreat + 4, row] - vectors[POSITION, i, 1],
        )
        gap = norm(dx, dy)
        if 0 < gap < math.inf:
            speed = min(scalars[TOP_SPEEDS, i], gap / crowd.dt)
            vectors[WANTED, i, 0], vectors[WANTED, i, 1] = dx / gap * speed, dy / gap * speed
            vectors[RETREAT_POINT, i, 0] = data[retreat + 1, row]
            vectors[RETREAT_POINT, i, 1] = data[retreat + 2, row]
            if crowd.retreat_height >= 0:
                scalars[GOAL_HEIGHT, i] = data[crowd.retreat_height, row]
            scalars[UNDER_WAY, i], scalars[PRESSING, i] = 1.0, RETREATING


@kernel
def _is_hemmed_in(motor: Motor, vectors: Floats, scalars: Floats, i: int) -> bool:
    """Whether there are near walls on two opposite sides."""
    x, y, far = vectors[POSITION, i, 0], vectors[POSITION, i, 1], _NARROW * motor.radius
    for dx, dy in ((far, 0.0), (0.0, far), (0.7 * far, 0.7 * far), (0.7 * far, -0.7 * far)):
        if meets_wall(motor.world_map, 0.0, scalars[HEIGHT, i], x, y, x + dx, y + dy) and meets_wall(
            motor.world_map, 0.0, scalars[HEIGHT, i], x, y, x - dx, y - dy
        ):
            return True
    return False


@kernel(inline=True)
def _heads_for(vectors: Floats, a: int, b: int) -> bool:
    px, py = (
        vectors[POSITION, b, 0] - vectors[POSITION, a, 0],
        vectors[POSITION, b, 1] - vectors[POSITION, a, 1],
    )
    return bool(vectors[WANTED, a, 0] * px + vectors[WANTED, a, 1] * py > 0)


@kernel("i8[:, ::1](i8[:, ::1], f8[:, ::1], i8, f8)")
def jammed_pairs(pairs: Ints, scalars: Floats, tick: int, dt: float) -> Ints:
    """Those in which one body has long got nowhere, or is retreating. That one comes second."""
    chosen: Ints = memory.empty((2 * len(pairs), 2), np.int64)
    count = 0
    for k in range(2 * len(pairs)):
        me, other = pairs[k >> 1, k & 1], pairs[k >> 1, 1 - (k & 1)]
        pressing = scalars[PRESSING, other]
        if pressing > PRESS_SECONDS and (
            pressing == RETREATING or (tick - scalars[ADVANCED, other]) * dt >= _JAMMED_SECONDS
        ):
            chosen[count, 0], chosen[count, 1], count = me, other, count + 1
    return chosen[:count]


@kernel(f"void(Motor, CrowdMemory, u4[::1], i8[:, ::1], {BATCH}, i8, f8)")
def plan_retreats(
    motor: Motor,
    crowd: CrowdMemory,
    rows: Rows,
    pairs: Ints,
    vectors: Floats,
    scalars: Floats,
    first: int,
    side: float,
) -> None:
    """Begin, aim and end them. A body retreats along the path to the goal of the one that it gives way to."""
    data, dt, retreat, tick = motor.table.data, motor.dt, crowd.retreat, motor.view.state.tick
    begins = memory.zeros(len(rows), np.bool_)
    for k in range(len(pairs)):
        me, other = pairs[k, 0], pairs[k, 1]
        if not first <= me < first + len(rows):
            continue
        row, is_passed_on = rows[me - first], scalars[PRESSING, other] == RETREATING
        if data[retreat, row] > 0 or not scalars[STEERED, me] or not _heads_for(vectors, other, me):
            continue
        if scalars[UNDER_WAY, me] and not _heads_for(vectors, me, other):
            continue
        if precedence(vectors, scalars, other, me, side) > 0 and _is_hemmed_in(motor, vectors, scalars, me):
            goal = vectors[RETREAT_POINT if is_passed_on else GOAL_POINT, other]
            if scalars[UNDER_WAY, me] and _leads_the_same_way(
                motor, row, goal[0], goal[1], scalars[GOAL_HEIGHT, other], scalars[GOAL_HEIGHT, me]
            ):
                continue
            data[retreat, row], begins[me - first] = _RETREAT_SECONDS, True
            data[retreat + 1, row], data[retreat + 2, row] = goal[0], goal[1]
            if crowd.retreat_height >= 0:
                data[crowd.retreat_height, row] = scalars[GOAL_HEIGHT, other]
    for k in range(len(rows)):
        row, i = rows[k], first + k
        if not data[retreat, row] > 0:
            continue
        data[retreat, row] = min(data[retreat, row], _RETREAT_SECONDS) - dt
        speed = norm(vectors[VELOCITY, i, 0], vectors[VELOCITY, i, 1])
        if speed > 0.3 * scalars[TOP_SPEEDS, i] and not begins[k]:
            data[crowd.progress.advanced, row] = tick
            if _is_hemmed_in(motor, vectors, scalars, i):
                data[retreat, row] = _RETREAT_SECONDS
        gap = norm(data[retreat + 3, row] - data[motor.x, row], data[retreat + 4, row] - data[motor.y, row])
        if begins[k] or gap < motor.radius or (tick + k) % max(int(_AIM_SECONDS / dt), 1) == 0:
            height = data[crowd.retreat_height, row] if crowd.retreat_height >= 0 else 0.0
            x, y = _first_corner(motor, row, data[retreat + 1, row], data[retreat + 2, row], height)
            data[retreat + 3, row], data[retreat + 4, row] = x, y
            if x != x:
                data[retreat, row] = 0.0


@kernel("(f8, f8)(Motor, i8, f8, f8, f8)")
def _first_corner(motor: Motor, row: int, goal_x: float, goal_y: float, height: float) -> tuple[float, float]:
    """Of the body's path to a point, not counting any that it stands on. It is NaN if there is none."""
    data, marked, x, y = motor.table.data, memory.mark(), math.nan, math.nan
    path = path_to(motor, row, goal_x, goal_y, height)
    for k in range(len(path) - 1, 0, -1):
        if norm(path[k, 0] - data[motor.x, row], path[k, 1] - data[motor.y, row]) >= motor.radius:
            x, y = path[k, 0], path[k, 1]
    memory.release(marked)
    return x, y


@kernel
def _leads_the_same_way(
    motor: Motor, row: int, goal_x: float, goal_y: float, height: float, own_height: float
) -> bool:
    """Whether the path to a point sets out as that to the body's own goal does."""
    data = motor.table.data
    x, y = data[motor.x, row], data[motor.y, row]
    ax, ay = _first_corner(motor, row, goal_x, goal_y, height)
    bx, by = _first_corner(motor, row, data[motor.gx, row], data[motor.gy, row], own_height)
    return not (ax - x) * (bx - x) + (ay - y) * (by - y) < 0.7 * norm(ax - x, ay - y) * norm(bx - x, by - y)
