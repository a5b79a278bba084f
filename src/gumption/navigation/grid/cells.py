"""Conversions between points and cells, square or hexagonal.

Kernels see costs inside a border of walls, and name a cell by its flat index there. Cell 0 is in the border, so it
stands for "outside". They work in *local* coordinates, whose unit is the distance between neighbouring centres.

A square grid's frame is (origin x, origin y, cell size), and its rows are in the order of rising y. A hex grid's
goes on with a matrix that turns or mirrors it so that its rows lie along x. Each row is stored half a cell further
along than the last, which gives every cell the same six steps to its neighbours.
"""

from __future__ import annotations

import math
from typing import Annotated, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.map_kernels import is_among

Labels: TypeAlias = NDArray[np.int32]
Masks: TypeAlias = Annotated[NDArray[np.uint8], "u1[::1]"]  # A bit for each direction, for each cell.
NO_MASKS: Masks = np.empty(0, np.uint8)

# Directions count from east towards rising y, so the even ones are straight.
DX = np.array([1, 1, 0, -1, -1, -1, 0, 1])
DY = np.array([0, 1, 1, 1, 0, -1, -1, -1])
FOUR_WAYS, EIGHT_WAYS, HEX_WAYS = 0x55, 0xFF, 0xDD
LOWEST_BIT = np.array([(bits & -bits).bit_length() - 1 for bits in range(256)], np.int8)  # Of a mask.
ROOT_2: Final = math.sqrt(2)
ROW_HEIGHT: Final = math.sqrt(3) / 2  # Of hexes.

# A point further away than this many cells is moved closer, so that squared distances still tell cells apart.
_FAR = 1e6


@kernel(inline=True)
def is_hex(frame: Floats) -> bool:
    return len(frame) > 3


@kernel(inline=True)
def to_local(frame: Floats, x: float, y: float) -> tuple[float, float]:
    x, y = (x - frame[0]) / frame[2], (y - frame[1]) / frame[2]
    if is_hex(frame):
        return frame[3] * x + frame[4] * y, frame[5] * x + frame[6] * y
    return x, y


@kernel(inline=True)
def to_world(frame: Floats, x: float, y: float) -> tuple[float, float]:
    if is_hex(frame):
        x, y = frame[3] * x + frame[5] * y, frame[4] * x + frame[6] * y
    return frame[0] + x * frame[2], frame[1] + y * frame[2]


@kernel(inline=True)
def in_cells(frame: Floats, points: Floats, i: int) -> tuple[float, float]:
    return to_local(frame, points[i, 0], points[i, 1])


@kernel("(i8, i8)(f8, f8)")
def hex_at(x: float, y: float) -> tuple[int, int]:
    """The column and row in which it is stored. Its centre is the nearest, and is in one of two rows."""
    row = np.floor(y / ROW_HEIGHT)
    column, above = np.floor(x - row / 2 + 0.5), np.floor(x - row / 2)
    ax, ay = x - column - row / 2, y - row * ROW_HEIGHT
    bx, by = x - above - row / 2 - 0.5, ay - ROW_HEIGHT
    if ax * ax + ay * ay < bx * bx + by * by:
        return int(column), int(row)
    return int(above), int(row) + 1


@kernel(inline=True)
def cell_at(frame: Floats, height: int, width: int, x: float, y: float) -> int:
    if is_hex(frame):
        column, row = hex_at(x, y) if abs(x) + abs(y) < _FAR else (0, 0)
        return row * width + column if 0 < column < width - 1 and 0 < row < height - 1 else 0
    if 0 <= x < width - 2 and 0 <= y < height - 2:
        return (int(y) + 1) * width + int(x) + 1
    return 0


@kernel(inline=True)
def centre_at(frame: Floats, column: int, row: int) -> tuple[float, float]:
    return (column + row / 2, row * ROW_HEIGHT) if is_hex(frame) else (column - 0.5, row - 0.5)


@kernel(inline=True)
def centre_of(frame: Floats, width: int, cell: int) -> tuple[float, float]:
    row = cell // width
    return centre_at(frame, cell - row * width, row)


@kernel(inline=True)
def put_centre(frame: Floats, width: int, cell: int, points: Floats, i: int) -> None:
    x, y = centre_of(frame, width, cell)
    points[i, 0], points[i, 1] = to_world(frame, x, y)


@kernel(inline=True)
def flat(costs: Floats) -> Floats:
    return memory.array_at(memory.address_of(costs), costs.size, np.float64)  # type: ignore[no-any-return]


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@kernel("i8(f8[::1], i4[::1], i4[::1], i8, f8, f8, i8[::1])")
def nearest_cell(
    frame: Floats, pieces: Labels, roots: Labels, width: int, x: float, y: float, labels: Ints
) -> int:
    """The cell of those regions (with no labels, of any) whose centre is nearest, or 0. The lowest wins a tie."""
    if not (math.isfinite(x) and math.isfinite(y)):
        return 0
    height, shrink = len(pieces) // width, _FAR / clamp(abs(x) + abs(y), _FAR, 1e308)
    x, y, hexes = x * shrink, y * shrink, is_hex(frame)
    across, down = (x - y / ROW_HEIGHT / 2, y / ROW_HEIGHT) if hexes else (x + 0.5, y + 0.5)
    inner_x, inner_y = clamp(across, 1.0, width - 2.0), clamp(down, 1.0, height - 2.0)
    gap = (across - inner_x) * (across - inner_x) + (down - inner_y) * (down - inner_y)
    middle_column, middle_row = int(inner_x + 0.5), int(inner_y + 0.5)
    best, least = 0, math.inf
    for ring in range(height + width):
        # The skew of stored hexes at most doubles a squared distance.
        if ring and gap + (ring - 0.5) * (ring - 0.5) > least * (1 + hexes):
            break
        for row in range(max(middle_row - ring, 1), min(middle_row + ring + 1, height - 1)):
            first, last, stride = middle_column - ring, middle_column + ring, 2 * ring
            if abs(row - middle_row) == ring:
                first, last, stride = max(first, 1), min(last, width - 2), 1
            column = first
            while column <= last:
                cell = row * width + column
                if 0 < column < width and pieces[cell]:
                    dx, dy = column - across, row - down
                    squared = dx * dx + dy * dy + (dx * dy if hexes else 0.0)
                    is_nearer = squared < least or (squared == least and cell < best)
                    if is_nearer and (len(labels) == 0 or is_among(roots[pieces[cell]], labels)):
                        best, least = cell, squared
                column += stride
    return best


@kernel("i8[::1](f8[::1], i8, i8, f8[:, ::1])")
def locate(frame: Floats, height: int, width: int, points: Floats) -> Ints:
    cells: Ints = memory.empty(len(points), np.int64)
    for i in range(len(points)):
        x, y = in_cells(frame, points, i)
        cells[i] = cell_at(frame, height, width, x, y)
    return cells


@kernel("f8[:, ::1](f8[::1], i8, i8[::1])")
def centres(frame: Floats, width: int, cells: Ints) -> Floats:
    points: Floats = memory.empty((len(cells), 2), np.float64)
    for i in range(len(cells)):
        put_centre(frame, width, cells[i], points, i)
    return points
