"""Straight lines across square cells, in units of cells: what stops them and what they cost."""

from __future__ import annotations

import math

import numpy as np

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.navigation.grid.cells import clamp

# Rounding must neither let a line through a corner nor stop a disc that just fits.
TOLERANCE = 1e-9
# A line that ends on the edge of a cell is taken to end this far inside the cell that the point belongs to.
_INSET = 1e-7


@kernel
def inset(value: float) -> float:
    whole = math.floor(value)
    return clamp(value, whole + _INSET, whole + 1 - _INSET)


@kernel
def enter_box(x: float, y: float, dx: float, dy: float, half_x: float, half_y: float) -> float:
    """The fraction of a segment at which it touches a box around (0, 0), or infinity."""
    enter, leave = 0.0, 1.0
    for start, step, half in ((x, dx, half_x), (y, dy, half_y)):
        if step != 0:
            side = half if step > 0 else -half
            enter, leave = max(enter, (-side - start) / step), min(leave, (side - start) / step)
        elif abs(start) > half:
            return math.inf
    return enter if enter <= leave else math.inf


@kernel
def _enter_rounded(x: float, y: float, dx: float, dy: float, radius: float) -> float:
    """The same for a disc that moves along the segment and the cell around (0, 0)."""
    first = min(enter_box(x, y, dx, dy, 0.5 + radius, 0.5), enter_box(x, y, dx, dy, 0.5, 0.5 + radius))
    squared = dx * dx + dy * dy
    for off_x in (x - 0.5, x + 0.5):
        for off_y in (y - 0.5, y + 0.5):
            if off_x * off_x + off_y * off_y <= radius * radius:
                return 0.0
            towards, aside = -(off_x * dx + off_y * dy), off_x * dy - off_y * dx
            room = radius * radius * squared - aside * aside
            if towards > 0 and room >= 0:
                share = max((towards - math.sqrt(room)) / squared, 0.0)
                if share <= 1:
                    first = min(first, share)
    return first


@kernel
def first_wall(costs: Floats, x: float, y: float, end_x: float, end_y: float, radius: float) -> float:
    """The fraction at which a wall stops a disc, or infinity. The line starts on the grid and ends not far off."""
    thin = radius <= 2 * TOLERANCE
    # Lanes lie across the longer axis, u, so that each has only a few cells to look at.
    steep = abs(end_y - y) > abs(end_x - x)
    u, v, end_u, end_v = (y, x, end_y, end_x) if steep else (x, y, end_x, end_y)
    lanes, across = (costs.shape[0], costs.shape[1]) if steep else (costs.shape[1], costs.shape[0])
    exact_u, exact_v, exact_du, exact_dv = u, v, end_u - u, end_v - v
    if thin:
        u, v, end_u, end_v = inset(u), inset(v), inset(end_u), inset(end_v)
    du, dv, reach = end_u - u, end_v - v, radius + 2 * TOLERANCE
    sign = 1 if du >= 0 else -1
    per_lane = 1 / du if abs(du) > TOLERANCE else 0.0
    lane = int(clamp(u - sign * reach + 1, 0.0, lanes - 1.0))
    last = int(clamp(end_u + sign * reach + 1, 0.0, lanes - 1.0))
    first = math.inf
    while (last - lane) * sign >= 0:
        enter = clamp((lane - 0.5 - sign * (0.5 + reach) - u) * per_lane, 0.0, 1.0)
        leave = clamp((lane - 0.5 + sign * (0.5 + reach) - u) * per_lane, 0.0, 1.0) if per_lane else 1.0
        if enter > first:
            break
        a, b = v + enter * dv + 1, v + leave * dv + 1
        low, high = clamp(min(a, b) - reach, 0.0, across - 1.0), clamp(max(a, b) + reach, 0.0, across - 1.0)
        for place in range(int(low), int(high) + 1):
            if (costs[lane, place] if steep else costs[place, lane]) > 0:
                continue
            mid_u, mid_v = lane - 0.5, place - 0.5
            if thin:
                share = enter_box(u - mid_u, v - mid_v, du, dv, 0.5 + TOLERANCE, 0.5 + TOLERANCE)
                if share <= 1:
                    # The margins decide whether there is a hit, but must not move the hit point.
                    exact = enter_box(exact_u - mid_u, exact_v - mid_v, exact_du, exact_dv, 0.5, 0.5)
                    share = exact if abs(exact - share) < 1e-4 else share
            else:
                share = _enter_rounded(u - mid_u, v - mid_v, du, dv, radius - TOLERANCE)
            first = min(first, share)
        lane += sign
    return first


@kernel
def line_cost(costs: Floats, x: float, y: float, end_x: float, end_y: float) -> float:
    """The length inside each cell times that cell's cost. Both ends are on the grid."""
    dx, dy = end_x - x, end_y - y
    column, row, last_column, last_row = int(x), int(y), int(end_x), int(end_y)
    total, done = 0.0, 0.0
    while column != last_column or row != last_row:
        at_x = (column + (dx > 0) - x) / dx if column != last_column else math.inf
        at_y = (row + (dy > 0) - y) / dy if row != last_row else math.inf
        total += (min(at_x, at_y) - done) * costs[row + 1, column + 1]
        done = min(at_x, at_y)
        if at_x <= at_y:
            column += 1 if dx > 0 else -1
        else:
            row += 1 if dy > 0 else -1
    total += (1 - done) * costs[row + 1, column + 1]
    return float(total) * math.sqrt(dx * dx + dy * dy)


@kernel(inline=True)
def is_in_the_open(costs: Floats, x: float, y: float, end_x: float, end_y: float, reach: float) -> bool:
    """A quick test of a short line's box, which most of a crowd's steps pass. It may refuse a clear line."""
    left, right = min(x, end_x) - reach + 1, max(x, end_x) + reach + 1
    low, high = min(y, end_y) - reach + 1, max(y, end_y) + reach + 1
    is_short = abs(end_x - x) + abs(end_y - y) + 4 * reach < 5
    if not (is_short and left >= 0 and low >= 0 and right < costs.shape[1] and high < costs.shape[0]):
        return False
    is_open = True
    for row in range(np.uint32(low), np.uint32(high + 1)):
        for column in range(np.uint32(left), np.uint32(right + 1)):
            is_open &= costs[row, column] > 0
    return is_open
