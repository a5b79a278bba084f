"""The walls round a point of a grid, read from its cells, so that an edit has no outline to update."""

from __future__ import annotations

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.navigation.grid.cells import (
    DX,
    DY,
    ROW_HEIGHT,
    centre_at,
    clamp,
    flat,
    is_hex,
    to_local,
    to_world,
)
from gumption.navigation.grid.layers import GridLayers
from gumption.navigation.grid.rays import HALF_SIDE, HEX_X, HEX_Y


@kernel("i8(GridLayers, f8, f8, f8, f8, f8[:, ::1])")
def walls_near(grid: GridLayers, x: float, y: float, height: float, reach: float, lines: Floats) -> int:
    frame, (rows, columns) = grid.frame, grid.ground.shape
    (x, y), reach = to_local(frame, x, y), reach / frame[2]
    if not (abs(x) + abs(y) < 1e9 and reach >= 0):
        return 0
    if is_hex(frame):
        return _hex_walls(grid, x, y, reach, lines)
    left, right = int(clamp(x - reach + 1, 1.0, columns - 2.0)), int(clamp(x + reach + 1, 1.0, columns - 2.0))
    low, high = int(clamp(y - reach + 1, 1.0, rows - 2.0)), int(clamp(y + reach + 1, 1.0, rows - 2.0))
    costs, shut, count = flat(grid.ground), grid.shut, 0
    for upright in (False, True):
        # A line lies between two lanes of cells, and only the side that faces the point matters.
        step, along, way = (1, columns, 0) if upright else (columns, 1, 2)
        first_line, last_line, first, last = (left, right, low, high) if upright else (low, high, left, right)
        place = x if upright else y
        for line in range(first_line - (place - reach <= 0), last_line + (place + reach >= last_line)):
            faces_up, begin = place >= line, -1
            for at in range(first, last + 2):
                cell = line * step + at * along
                is_wall = at <= last and costs[cell + step * faces_up] > 0
                is_wall = is_wall and (
                    costs[cell + step * (not faces_up)] == 0 or (len(shut) > 0 and shut[cell] >> way & 1 == 1)
                )
                if is_wall and begin < 0:
                    begin = at
                elif begin >= 0 and not is_wall:
                    if count == len(lines):
                        return -1
                    sign, start = (1.0, begin - 1.0) if faces_up != upright else (-1.0, at - 1.0)
                    lines[count, 0], lines[count, 1] = to_world(
                        frame, line if upright else start, start if upright else line
                    )
                    lines[count, 2], lines[count, 3] = (0.0, sign) if upright else (sign, 0.0)
                    lines[count, 4], count, begin = (at - begin) * frame[2], count + 1, -1
    return count


@kernel
def _hex_walls(grid: GridLayers, x: float, y: float, reach: float, lines: Floats) -> int:
    frame, (rows, columns), costs, shut, count = (
        grid.frame,
        grid.ground.shape,
        flat(grid.ground),
        grid.shut,
        0,
    )
    reach, turn = reach + 2 * HALF_SIDE, frame[3] * frame[6] - frame[4] * frame[5]  # -1 if it is mirrored.
    for row in range(
        int(clamp((y - reach) / ROW_HEIGHT + 1, 1.0, rows)),
        int(clamp((y + reach) / ROW_HEIGHT + 1, 1.0, rows - 1.0)),
    ):
        for column in range(
            int(clamp(x - reach - row / 2 + 1, 1.0, columns)),
            int(clamp(x + reach - row / 2 + 1, 1.0, columns - 1.0)),
        ):
            cell, (centre_x, centre_y) = row * columns + column, centre_at(frame, column, row)
            for way in (0, 2, 3, 4, 6, 7):
                is_shut = len(shut) > 0 and shut[cell] >> way & 1 == 1
                if costs[cell] > 0 and (is_shut or costs[cell + DY[way] * columns + DX[way]] == 0):
                    if count == len(lines):
                        return -1
                    ux, uy = -HEX_Y[way] * turn, HEX_X[way] * turn
                    start_x, start_y = (
                        centre_x + HEX_X[way] / 2 - ux * HALF_SIDE,
                        centre_y + HEX_Y[way] / 2 - uy * HALF_SIDE,
                    )
                    lines[count, 0], lines[count, 1] = to_world(frame, start_x, start_y)
                    lines[count, 2], lines[count, 3] = (
                        frame[3] * ux + frame[5] * uy,
                        frame[4] * ux + frame[6] * uy,
                    )
                    lines[count, 4], count = 2 * HALF_SIDE * frame[2], count + 1
    return count
