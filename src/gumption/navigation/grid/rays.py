"""Straight lines across a grid of either shape, in local coordinates: what stops them and what they cost.

`shut` has a bit for each of a cell's edges that a thin wall stands on, and is empty if there are none.
"""

from __future__ import annotations

import math
from typing import Final

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.navigation.grid.cells import (
    DX,
    DY,
    HEX_WAYS,
    ROW_HEIGHT,
    Masks,
    cell_at,
    clamp,
    hex_at,
    in_cells,
    is_hex,
)
from gumption.navigation.grid.square_rays import (
    TOLERANCE,
    enter_box,
    first_wall,
    inset,
    is_in_the_open,
    line_cost,
)

HALF_SIDE: Final = 0.5 / math.sqrt(3)  # Of a hex.
# The unit vector to the neighbouring hex in each direction.
HEX_X, HEX_Y = DX + DY / 2, DY * ROW_HEIGHT
_LINE = "f8, f8, f8, f8"


@kernel(inline=True)
def first_hit(
    frame: Floats, costs: Floats, shut: Masks, x: float, y: float, end_x: float, end_y: float, radius: float
) -> float:
    """The fraction at which a wall stops a disc, or infinity. The line starts on the grid and ends not far off."""
    if is_hex(frame):
        return first_hex(costs, shut, x, y, end_x, end_y, radius, -1, -1)
    share = first_wall(costs, x, y, end_x, end_y, radius)
    return min(share, first_edge(shut, costs.shape[1], x, y, end_x, end_y, radius)) if len(shut) else share


@kernel(inline=True)
def cost_along(frame: Floats, costs: Floats, x: float, y: float, end_x: float, end_y: float) -> float:
    """The length inside each cell times that cell's cost. The line is clear."""
    return _hex_cost(costs, x, y, end_x, end_y) if is_hex(frame) else line_cost(costs, x, y, end_x, end_y)


@kernel("f8(f8, f8, f8, f8, f8, f8)")
def _enter_edge(x: float, y: float, dx: float, dy: float, half: float, radius: float) -> float:
    """The fraction of a segment at which a disc on it touches the edge from (0, -half) to (0, half), or infinity."""
    if radius <= 2 * TOLERANCE:
        return enter_box(x, y, dx, dy, TOLERANCE, half + TOLERANCE)
    radius, squared = radius - TOLERANCE, dx * dx + dy * dy
    first = enter_box(x, y, dx, dy, radius, half)
    for off in (y - half, y + half):
        if x * x + off * off <= radius * radius:
            return 0.0
        towards, aside = -(x * dx + off * dy), x * dy - off * dx
        room = radius * radius * squared - aside * aside
        if towards > 0 and room >= 0 and towards - math.sqrt(room) <= squared:
            first = min(first, max((towards - math.sqrt(room)) / squared, 0.0))
    return first


@kernel(inline=True)
def _in_band(x: float, y: float, dx: float, dy: float, low: float, high: float) -> tuple[float, float, float]:
    """The fraction at which a segment enters a band of y, and its least and greatest x in there."""
    enter, leave = 0.0, 1.0
    if dy != 0:
        a, b = clamp((low - y) / dy, 0.0, 1.0), clamp((high - y) / dy, 0.0, 1.0)
        enter, leave = min(a, b), max(a, b)
    return enter, x + min(enter * dx, leave * dx), x + max(enter * dx, leave * dx)


@kernel(f"f8(u1[::1], i8, {_LINE}, f8)")
def first_edge(
    shut: Masks, width: int, x: float, y: float, end_x: float, end_y: float, radius: float
) -> float:
    """`first_hit` for the thin walls of square cells alone."""
    if radius <= 2 * TOLERANCE:
        x, y, end_x, end_y = inset(x), inset(y), inset(end_x), inset(end_y)
    dx, dy, reach, top = end_x - x, end_y - y, radius + 2 * TOLERANCE, len(shut) // width - 1.0
    sign, first = 1 if dy >= 0 else -1, math.inf
    row, last = int(clamp(y - sign * reach + 1, 0.0, top)), int(clamp(end_y + sign * reach + 1, 0.0, top))
    while (last - row) * sign >= 0:
        enter, left, right = _in_band(x, y, dx, dy, row - 1 - reach, row + reach)
        if enter > first:
            break
        for column in range(
            int(max(left - reach + 1, 0.0)), int(clamp(right + reach + 2, 0.0, float(width)))
        ):
            bits = shut[row * width + column]
            if bits & 1:
                first = min(first, _enter_edge(x - column, y - row + 0.5, dx, dy, 0.5, radius))
            if bits & 4:
                first = min(first, _enter_edge(y - row, x - column + 0.5, dy, dx, 0.5, radius))
        row += sign
    return first


@kernel(f"f8(f8[:, ::1], u1[::1], {_LINE}, f8, i8, i8)")
def first_hex(
    costs: Floats, shut: Masks, x: float, y: float, end_x: float, end_y: float, radius: float, a: int, b: int
) -> float:
    """`first_hit` among hexes. The cells `a` and `b` count as open."""
    (height, width), dx, dy = costs.shape, end_x - x, end_y - y
    column, row = hex_at(x, y)
    if not (0 <= row < height and 0 <= column < width) or (
        costs[row, column] == 0 and row * width + column not in (a, b)
    ):
        return 0.0
    sign, first, reach = 1 if dy >= 0 else -1, math.inf, radius + 2 * HALF_SIDE + 2 * TOLERANCE
    row = int(clamp((y - sign * reach) / ROW_HEIGHT + 0.5, 0.0, height - 1.0))
    last = int(clamp((end_y + sign * reach) / ROW_HEIGHT + 0.5, 0.0, height - 1.0))
    while (last - row) * sign >= 0:
        enter, left, right = _in_band(x, y, dx, dy, row * ROW_HEIGHT - reach, row * ROW_HEIGHT + reach)
        if enter > first:
            break
        left, right = left - row / 2 - reach + 1, right - row / 2 + reach + 1
        for column in range(int(clamp(left, 0.0, float(width))), int(clamp(right, 0.0, float(width)))):
            cell = row * width + column
            bits = (
                HEX_WAYS if costs[row, column] == 0 and cell not in (a, b) else shut[cell] if len(shut) else 0
            )
            px, py = x - column - row / 2, y - row * ROW_HEIGHT
            for way in range(8 if bits else 0):
                if (bits & HEX_WAYS) >> way & 1:
                    ux, uy = HEX_X[way], HEX_Y[way]
                    out, along = px * ux + py * uy - 0.5, py * ux - px * uy
                    first = min(
                        first,
                        _enter_edge(out, along, dx * ux + dy * uy, dy * ux - dx * uy, HALF_SIDE, radius),
                    )
        row += sign
    return first


@kernel(f"f8(f8[:, ::1], {_LINE})")
def _hex_cost(costs: Floats, x: float, y: float, end_x: float, end_y: float) -> float:
    (column, row), dx, dy, total, done = hex_at(x, y), end_x - x, end_y - y, 0.0, 0.0
    while done < 1 and 0 <= row < costs.shape[0] and 0 <= column < costs.shape[1]:
        leaves, exit_, px, py = 1.0, 0, x - column - row / 2, y - row * ROW_HEIGHT
        for way in (0, 2, 3, 4, 6, 7):
            towards = dx * HEX_X[way] + dy * HEX_Y[way]
            if towards > TOLERANCE and (0.5 - px * HEX_X[way] - py * HEX_Y[way]) / towards < leaves:
                leaves, exit_ = (0.5 - px * HEX_X[way] - py * HEX_Y[way]) / towards, way
        total, done = total + max(leaves - done, 0.0) * costs[row, column], max(leaves, done)
        column, row = column + DX[exit_], row + DY[exit_]
    return total * math.sqrt(dx * dx + dy * dy)


@kernel("void(f8[::1], f8[:, ::1], u1[::1], f8[:, ::1], f8[:, ::1], f8, f8[::1])")
def cast_rays(
    frame: Floats, costs: Floats, shut: Masks, starts: Floats, ends: Floats, radius: float, shares: Floats
) -> None:
    """The points are the game's, and the radius is in cells."""
    (height, width), is_plain = costs.shape, not is_hex(frame) and len(shut) == 0
    for i in range(len(shares)):
        x, y = in_cells(frame, starts, i)
        end_x, end_y = in_cells(frame, ends, i)
        shares[i] = 0.0
        cell = cell_at(frame, height, width, x, y)
        if cell and is_plain and is_in_the_open(costs, x, y, end_x, end_y, radius + 1e-6):
            shares[i] = math.inf
        elif cell and math.isfinite(end_x) and math.isfinite(end_y):
            span, part = max(abs(end_x - x), abs(end_y - y)), 1.0
            if span > height + width:
                part = (height + width) / span
                end_x, end_y = x + (end_x - x) * part, y + (end_y - y) * part
            shares[i] = first_hit(frame, costs, shut, x, y, end_x, end_y, radius) * part
