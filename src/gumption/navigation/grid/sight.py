"""What can be seen on a grid, which is alike for all agents."""

from __future__ import annotations

import math
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.grid.cells import (
    ROW_HEIGHT,
    Masks,
    cell_at,
    centre_of,
    flat,
    in_cells,
    is_hex,
    locate,
    to_world,
)
from gumption.navigation.grid.rays import cast_rays, first_edge, first_hex
from gumption.navigation.terrain import FLOOR, WALL

Marks: TypeAlias = NDArray[np.uint8]
_HALVINGS: Final = 24


class GridSight(Struct):
    frame: Vector
    ground: Matrix  # At the usual prices.
    terrains: Masks  # Each cell's number, which is 0 for plain floor and walls.
    clear: Matrix  # 0 where a cell is opaque. It is `ground` for as long as those are the impassable cells.
    screens: Masks  # The opaque edges.
    has_cover: bool  # Whether some terrain is opaque and can be walked on.


@kernel("void(GridSight, f8[:, ::1], i8[::1])")
def terrain_numbers(sight: GridSight, points: Floats, numbers: Ints) -> None:
    ground, cells = flat(sight.ground), locate(sight.frame, len(sight.ground), sight.ground.shape[1], points)
    for i in range(len(points)):
        named = sight.terrains[cells[i]]
        numbers[i] = named if named else FLOOR if ground[cells[i]] > 0 else WALL


@kernel("void(GridSight, f8[:, ::1], f8[:, ::1], f8[::1])")
def cast_sight(sight: GridSight, starts: Floats, ends: Floats, shares: Floats) -> None:
    cast_rays(sight.frame, sight.clear, sight.screens, starts, ends, 0.0, shares)
    for i in range(len(shares) if sight.has_cover else 0):
        if shares[i] <= 1:
            shares[i] = max(shares[i], _from_cover(sight, starts[i : i + 1], ends[i : i + 1]))


@kernel("f8(GridSight, f8[:, ::1], f8[:, ::1])")
def _from_cover(sight: GridSight, start: Floats, end: Floats) -> float:
    """Cover such as tall grass hides nothing in a neighbouring cell, and an agent sees out of its own cell."""
    frame, (height, width), shares = sight.frame, sight.ground.shape, memory.empty(2, np.float64)
    (x, y), (end_x, end_y) = in_cells(frame, start, 0), in_cells(frame, end, 0)
    cell, other = cell_at(frame, height, width, x, y), cell_at(frame, height, width, end_x, end_y)
    (ax, ay), (bx, by) = centre_of(frame, width, cell), centre_of(frame, width, other)
    if other and (ax - bx) * (ax - bx) + (ay - by) * (ay - by) < 2.5:
        cast_rays(frame, sight.ground, sight.screens, start, end, 0.0, shares[:1])
        return float(shares[0])
    if flat(sight.clear)[cell] > 0 or flat(sight.ground)[cell] == 0:
        return 0.0
    inside, outside = 0.0, min(2 / max(abs(end_x - x), abs(end_y - y)), 1.0)
    for _ in range(_HALVINGS):
        part = (inside + outside) / 2
        if cell_at(frame, height, width, x + (end_x - x) * part, y + (end_y - y) * part) == cell:
            inside = part
        else:
            outside = part
    edge, outside = memory.empty((1, 2), np.float64), outside * (1 + 1e-4)
    edge[0, 0], edge[0, 1] = to_world(frame, x + (end_x - x) * outside, y + (end_y - y) * outside)
    cast_rays(frame, sight.clear, sight.screens, edge, end, 0.0, shares[:1])
    is_screened = len(sight.screens) > 0 and sight.screens[cell] != 0
    if is_screened:
        cast_rays(frame, sight.ground, sight.screens, start, edge, 0.0, shares[1:])
    return 0.0 if is_screened and shares[1] <= 1 else outside + (1 - outside) * float(shares[0])


@kernel("void(GridSight, i8[::1], f8, u1[::1])")
def mark_seen(sight: GridSight, cells: Ints, radius: float, marks: Marks) -> None:
    """Mark with 1 each cell whose centre is within the radius, in cells, of one of these and in sight of it."""
    height, width = sight.clear.shape
    radius = min(radius, float(height + width)) + 1e-9
    reach = int(radius)
    limits, stack = memory.empty(reach + 2, np.int64), memory.empty((4 * reach + 8, 5), np.int64)
    for depth in range(reach + 1):
        limits[depth] = int(math.sqrt(radius * radius - depth * depth))
    for cell in cells:
        if not cell:
            continue
        marks[cell] = 1
        if is_hex(sight.frame):
            _mark_hexes(sight, cell, radius, marks)
            continue
        row, column, is_screened = cell // width, cell % width, False
        for near in range(max(row - reach, 0), min(row + reach + 1, height) if len(sight.screens) else 0):
            for bits in sight.screens[
                near * width + max(column - reach, 0) : near * width + min(column + reach + 1, width)
            ]:
                is_screened |= bits != 0
        for quarter in range(4):
            forward, sideways = (width, 1) if quarter < 2 else (1, width)
            place, places = (column, width) if quarter < 2 else (row, height)
            step = forward if quarter & 1 else -forward
            _mark_quarter(
                sight,
                marks,
                cell,
                step,
                sideways,
                -place,
                places - 1 - place,
                limits[: reach + 1],
                stack,
                is_screened,
            )


@kernel(inline=True)
def _mark_quarter(
    sight: GridSight, marks: Marks, origin: int, forward: int, sideways: int, least: int, most: int,
    limits: Ints, stack: Ints, is_screened: bool,
) -> None:  # fmt: skip
    """Symmetric shadowcasting, as Albert Ford describes it. A row is scanned between two slopes, held as fractions."""
    clear, size = flat(sight.clear), 0
    depth, low, low_run, high, high_run = 1, -1, 1, 1, 1
    while True:
        was_open = False
        if depth < len(limits):
            first = max(int(np.floor((2 * depth * low + low_run) / (2 * low_run))), -limits[depth], least)
            last = min(int(np.ceil((2 * depth * high - high_run) / (2 * high_run))), limits[depth], most)
            for column in range(first, last + 1):
                cell = np.uint64(origin + depth * forward + column * sideways)
                is_open = clear[cell] > 0
                is_seen = not is_open or (
                    column * low_run >= depth * low and column * high_run <= depth * high
                )
                if is_seen and not (is_screened and _is_behind_edge(sight, origin, int(np.uint32(cell)))):
                    marks[cell] = 1
                if is_open != was_open and column > first:
                    if is_open:
                        low, low_run = 2 * column - 1, 2 * depth
                    elif size < len(stack):
                        stack[size, 0], stack[size, 1], stack[size, 2] = depth + 1, low, low_run
                        stack[size, 3], stack[size, 4], size = 2 * column - 1, 2 * depth, size + 1
                was_open = is_open
        if was_open:
            depth += 1
        elif size:
            size -= 1
            depth, low, low_run = stack[size, 0], stack[size, 1], stack[size, 2]
            high, high_run = stack[size, 3], stack[size, 4]
        else:
            return


@kernel("b1(GridSight, i8, i8)")
def _is_behind_edge(sight: GridSight, a: int, b: int) -> bool:
    """The line always runs from the lower cell, so that rounding is alike both ways."""
    width = sight.clear.shape[1]
    (x, y), (end_x, end_y) = (
        centre_of(sight.frame, width, min(a, b)),
        centre_of(sight.frame, width, max(a, b)),
    )
    return first_edge(sight.screens, width, x, y, end_x, end_y, 0.0) <= 1


@kernel("void(GridSight, i8, f8, u1[::1])")
def _mark_hexes(sight: GridSight, origin: int, radius: float, marks: Marks) -> None:
    """A line that runs along the edges of hexes is clear if it is so a little to either side."""
    (height, width), reach = sight.clear.shape, int(radius / ROW_HEIGHT)
    for row in range(max(origin // width - reach, 1), min(origin // width + reach + 1, height - 1)):
        for column in range(max(origin % width - reach, 1), min(origin % width + reach + 1, width - 1)):
            a, b = min(origin, row * width + column), max(origin, row * width + column)
            (x, y), (end_x, end_y) = centre_of(sight.frame, width, a), centre_of(sight.frame, width, b)
            dx, dy = end_x - x, end_y - y
            length = math.sqrt(dx * dx + dy * dy)
            for side in (1e-5 / length, -1e-5 / length):
                if length <= radius and not marks[row * width + column]:
                    ox, oy = dy * side, -dx * side
                    share = first_hex(
                        sight.clear, sight.screens, x + ox, y + oy, end_x + ox, end_y + oy, 0.0, a, b
                    )
                    marks[row * width + column] = share > 1
