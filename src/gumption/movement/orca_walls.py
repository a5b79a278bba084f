"""The half-planes that keep a body out of the walls."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Final

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.map_kernels import WALLS_NEAR

MOST_WALLS: Final = 256  # That one body heeds. If more are in reach, it looks less far.
_TOUCHING = 1e-9
# Walls do not move, so a long look at them would only keep a crowd from using a corridor's width.
_LONGEST_HORIZON = 0.5


class BodyWalls(Struct):
    """The walls of one kind of body."""

    near: Annotated[Callable[..., int], WALLS_NEAR] | None
    scale: float  # The share of its radius that it keeps from them.


class CrowdWalls(Struct):
    """A body's KIND in the batch is its place in `kinds`."""

    kinds: Sequence[BodyWalls]


@kernel(inline=True)
def _near(walls: BodyWalls, x: float, y: float, height: float, reach: float, lines: Floats) -> int:
    if walls.near is not None:
        for _ in range(64):
            count = walls.near(x, y, height, reach, lines)
            if count >= 0:
                return count
            reach = min(reach, 1e9) / 2
    return 0


@kernel(inline=True)
def _towards(lines: Floats, wall: int, x: float, y: float, reach: float) -> tuple[float, float, float]:
    """The direction and distance to a wall's nearest point. One behind it, or out of reach, is at -1."""
    dx, dy, ux, uy = x - lines[wall, 0], y - lines[wall, 1], lines[wall, 2], lines[wall, 3]
    side, along = dy * ux - dx * uy, dx * ux + dy * uy
    beyond = along - max(0.0, min(along, lines[wall, 4]))
    distance = math.sqrt(side * side + beyond * beyond)
    if side < -_TOUCHING or not distance < reach:
        return 0.0, 0.0, -1.0
    if distance > _TOUCHING:
        return (side * uy - beyond * ux) / distance, -(side * ux + beyond * uy) / distance, distance
    # On a wall's very end, its plane would stop a body from going round the corner.
    return uy, -ux, distance if _TOUCHING < along < lines[wall, 4] - _TOUCHING else -1.0


@kernel
def allows(
    walls: BodyWalls,
    lines: Floats,
    x: float,
    y: float,
    height: float,
    radius: float,
    wanted: tuple[float, float],
    dt: float,
) -> bool:
    """True only if no plane of `wall_planes` would rule out the wanted velocity. It looks one step far."""
    radius *= walls.scale
    reach = 1.01 * (radius + (abs(wanted[0]) + abs(wanted[1])) * dt) + _TOUCHING
    for wall in range(_near(walls, x, y, height, reach, lines)):
        nx, ny, distance = _towards(lines, wall, x, y, reach)
        if distance >= 0.0 and not nx * wanted[0] + ny * wanted[1] <= max(distance - radius, 0.0) / dt:
            return False
    return True


@kernel
def wall_planes(
    walls: BodyWalls,
    lines: Floats,
    body: tuple[float, float, float, float, float, float],
    wanted: tuple[float, float],
    dt: float,
    planes: Floats,
) -> int:
    """Write a half-plane for each wall in reach, and count them. `lines` is spare, with MOST_WALLS rows of 5.

    Each faces the wall's nearest point and allows standing still. A body may close in as fast as it wants to,
    short of entering the wall this tick, so it can reach a goal beside one. A dodge must keep the horizon.
    """
    x, y, height, radius, speed, horizon = body
    radius, horizon = radius * walls.scale, max(min(horizon, _LONGEST_HORIZON), dt)
    reach, count = radius + speed * horizon, 0
    for wall in range(_near(walls, x, y, height, reach, lines)):
        nx, ny, distance = _towards(lines, wall, x, y, reach)
        if distance >= 0.0:
            gap = max(distance - radius, 0.0)
            planes[count, 0], planes[count, 1] = nx, ny
            planes[count, 2] = max(gap / horizon, min(nx * wanted[0] + ny * wanted[1], gap / dt))
            count += 1
    return count
