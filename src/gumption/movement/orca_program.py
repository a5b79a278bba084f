"""The linear programs of ORCA: the velocity nearest to a wanted one, within half-planes and a top speed.

A half-plane is a row (nx, ny, limit) with a unit normal. It allows the velocities v with n . v <= limit.
"""

from __future__ import annotations

import math

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel

_PARALLEL = 1e-9


@kernel(inline=True)
def clamped(x: float, y: float, speed: float) -> tuple[float, float]:
    square = x * x + y * y
    if square <= speed * speed:
        return x, y
    scale = speed / math.sqrt(square)
    return x * scale, y * scale


@kernel
def _optimise(
    planes: Floats, count: int, speed: float, goal_x: float, goal_y: float, furthest: bool
) -> tuple[float, float, int]:
    """The allowed velocity nearest to the goal, or `furthest` along it, and how many planes it satisfies.

    Planes are added one at a time. When one cuts off the best so far, the new best lies on its edge.
    """
    x, y = (goal_x * speed, goal_y * speed) if furthest else clamped(goal_x, goal_y, speed)
    for i in range(count):
        nx, ny, limit = planes[i, 0], planes[i, 1], planes[i, 2]
        if nx * x + ny * y <= limit:
            continue
        chord = speed * speed - limit * limit
        if chord < 0.0:
            return x, y, i
        # The edge is limit * n + t * (-ny, nx), for t from low to high.
        high = math.sqrt(chord)
        low = -high
        for j in range(i):
            slope = planes[j, 1] * nx - planes[j, 0] * ny
            room = planes[j, 2] - limit * (planes[j, 0] * nx + planes[j, 1] * ny)
            crossing = room / slope
            high = min(high, crossing if slope > _PARALLEL else math.inf)
            low = max(low, crossing if slope < -_PARALLEL else -math.inf)
            if abs(slope) <= _PARALLEL and room < -_PARALLEL:
                return x, y, i
        if low > high + _PARALLEL:
            return x, y, i
        along = goal_y * nx - goal_x * ny
        if furthest and abs(along) > _PARALLEL:
            along *= math.inf
        along = max(low, min(along, high))
        x, y = limit * nx - along * ny, limit * ny + along * nx
    return x, y, count


@kernel("(f8, f8)(f8[:, ::1], i8, i8, f8, f8, f8, f8[:, ::1])")
def solve(
    planes: Floats, hard: int, count: int, speed: float, goal_x: float, goal_y: float, spare: Floats
) -> tuple[float, float]:
    """The allowed velocity nearest to the goal or, if there is none, the one whose worst excess is least.

    The first `hard` planes allow standing still, and are never exceeded. `spare` is as large as `planes`.
    """
    x, y, satisfied = _optimise(planes, count, speed, goal_x, goal_y, False)
    if satisfied == count:
        return x, y
    if satisfied < hard:  # Only by rounding.
        return 0.0, 0.0
    for j in range(hard):
        spare[j, 0], spare[j, 1], spare[j, 2] = planes[j, 0], planes[j, 1], planes[j, 2]
    worst = 0.0
    for i in range(satisfied, count):
        nx, ny, limit = planes[i, 0], planes[i, 1], planes[i, 2]
        if nx * x + ny * y - limit <= worst:
            continue
        # Plane i is now the worst: exceed it least among the velocities that exceed no earlier one by more.
        size = hard
        for j in range(hard, i):
            dx, dy = planes[j, 0] - nx, planes[j, 1] - ny
            length = math.sqrt(dx * dx + dy * dy)
            if length > _PARALLEL:
                scale = 1.0 / length
                spare[size, 0], spare[size, 1] = dx * scale, dy * scale
                spare[size, 2] = (planes[j, 2] - limit) * scale
                size += 1
        new_x, new_y, met = _optimise(spare, size, speed, -nx, -ny, True)
        if met == size:
            x, y = new_x, new_y
        worst = nx * x + ny * y - limit
    return x, y
