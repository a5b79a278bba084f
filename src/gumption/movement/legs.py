"""Whether a body is still on the leg of its route, and whether it is in a wall."""

import math

import numpy as np

from gumption.movement.navigator import Navigator
from gumption.movement.route import FOLLOWING, GOAL, HANDED_TO, HELD, LEGS, NEXT, ON, STATE, next_leg
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel

_LINK_WIDTH = 0.25  # The share of a link's length by which a body may be beside it.


@kernel(inline=True)
def next_point(navigator: Navigator, data: Floats, row: int) -> int:
    """Its first column."""
    return navigator.first + GOAL + len(navigator.pos) * (next_leg(data, navigator.first, row) + 1)


@kernel(inline=True)
def leg_is_link(navigator: Navigator, data: Floats, row: int) -> bool:
    return (int(data[navigator.links, row]) >> next_leg(data, navigator.first, row)) & 1 == 1


@kernel(inline=True)
def is_on_link(navigator: Navigator, data: Floats, row: int) -> bool:
    """Whether it has entered the link that its leg is."""
    return int(data[navigator.crossing + LEGS, row]) >> ON == int(data[navigator.first + NEXT, row]) + 1


@kernel(inline=True)
def is_held(navigator: Navigator, data: Floats, row: int) -> bool:
    """Whether it is waiting to enter a link."""
    return int(data[navigator.crossing + LEGS, row]) >> HELD + next_leg(data, navigator.first, row) & 1 == 1


@kernel(inline=True)
def is_handed_over(navigator: Navigator, data: Floats, row: int) -> bool:
    return navigator.handler >= 0 and data[navigator.handler + HANDED_TO, row] != 0


@kernel
def is_near_leg(navigator: Navigator, data: Floats, row: int, is_link: bool) -> bool:
    """Within `slack` of it. A link is wider, since nothing but the link holds a body that is on one."""
    axes, end = len(navigator.pos), next_point(navigator, data, row)
    begin = end - axes if next_leg(data, navigator.first, row) else navigator.origin
    towards = squared = missed = 0.0
    headroom = navigator.world_map.headroom
    if headroom and not is_link:  # The floor between two corners need not be even.
        axes, height, a, b = 2, data[navigator.pos[2], row], data[begin + 2, row], data[end + 2, row]
        if not min(a, b) - headroom < height < max(a, b) + headroom:
            return False
    for axis in range(axes):
        step = data[end + axis, row] - data[begin + axis, row]
        towards += (data[navigator.pos[axis], row] - data[begin + axis, row]) * step
        squared += step * step
    along = min(towards / squared, 1.0) if towards > 0 else 0.0
    for axis in range(axes):
        nearest = data[begin + axis, row] + (data[end + axis, row] - data[begin + axis, row]) * along
        offset = data[navigator.pos[axis], row] - nearest
        missed += offset * offset
    width = navigator.slack
    if is_link:
        width = max(width, navigator.link_slack, _LINK_WIDTH * math.sqrt(squared))
    return missed <= width * width


@kernel(inline=True)
def has_strayed(navigator: Navigator, data: Floats, row: int) -> bool:
    """For a body that follows a route. A motor looks out for walls itself, except on a link."""
    if navigator.is_exact:
        moved = False
        for axis in range(len(navigator.pos)):
            moved |= data[navigator.pos[axis], row] != data[navigator.origin + axis, row]
        return moved
    is_link = leg_is_link(navigator, data, row)
    return (is_link or not navigator.is_driven) and not is_near_leg(navigator, data, row, is_link)


@kernel("f8[:, ::1](Navigator, u4[::1])")
def positions(navigator: Navigator, rows: Rows) -> Floats:
    data = navigator.table.data
    points: Floats = memory.empty((len(rows), len(navigator.pos)), np.float64)
    for axis in range(len(navigator.pos)):
        cells = data[navigator.pos[axis]]
        for i in range(len(rows)):
            points[i, axis] = cells[rows[i]]
    return points


@kernel
def _is_excused(navigator: Navigator, data: Floats, row: int) -> bool:
    """Whether it is off the floor because its route is: on a link, or cutting a corner within its `slack`."""
    if is_handed_over(navigator, data, row):
        return True
    if data[navigator.first + STATE, row] != FOLLOWING:
        return False
    if leg_is_link(navigator, data, row):
        return is_near_leg(navigator, data, row, True)
    cuts_corners = not navigator.is_driven and not navigator.is_exact and data[navigator.pace, row] > 0
    return cuts_corners and is_near_leg(navigator, data, row, False)


@kernel("u4[::1](Navigator, u4[::1])")
def in_walls(navigator: Navigator, rows: Rows) -> Rows:
    """Those whose centres are off the floor, and who have a floor to step to, in the same order."""
    walled: Rows = memory.empty(len(rows), np.uint32)
    world_map, count = navigator.world_map, 0
    if not world_map.free_movement:
        return walled[:0]
    data, points = navigator.table.data, positions(navigator, rows)
    walkable = world_map.walkable(points, 0.0)
    for i in range(len(rows)):
        if not walkable[i] and not _is_excused(navigator, data, rows[i]):
            marked = memory.mark()
            walled[count] = rows[i]
            count += math.isfinite(world_map.nearest(points[i : i + 1], 0.0)[0, 0])
            memory.release(marked)
    return walled[:count]
