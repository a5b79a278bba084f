"""Conversions between points and cells.

Kernels see costs inside a border of walls, with rows in the order of rising y, and name a cell by its flat
index there. Cell 0 is in the border, so it stands for "outside". A frame is (origin x, origin y, cell size).
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel

Labels: TypeAlias = NDArray[np.int32]

# A point further away than this many cells is moved closer, so that squared distances still tell cells apart.
_FAR = 1e6


@kernel
def in_cells(frame: Floats, points: Floats, i: int) -> tuple[float, float]:
    return (points[i, 0] - frame[0]) / frame[2], (points[i, 1] - frame[1]) / frame[2]


@kernel
def cell_at(height: int, width: int, x: float, y: float) -> int:
    if 0 <= x < width - 2 and 0 <= y < height - 2:
        return (int(y) + 1) * width + int(x) + 1
    return 0


@kernel
def put_centre(frame: Floats, width: int, cell: int, points: Floats, i: int) -> None:
    row = cell // width
    points[i, 0] = frame[0] + (cell - row * width - 0.5) * frame[2]
    points[i, 1] = frame[1] + (row - 0.5) * frame[2]


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@kernel
def nearest_cell(labels: Labels, height: int, width: int, x: float, y: float, label: int) -> int:
    """The cell of a component (with label 0, of any) whose centre is nearest, or 0. The lowest wins a tie."""
    if not (math.isfinite(x) and math.isfinite(y)):
        return 0
    shrink = _FAR / clamp(abs(x) + abs(y), _FAR, 1e308)
    x, y = x * shrink + 0.5, y * shrink + 0.5
    inner_x, inner_y = clamp(x, 1.0, width - 2.0), clamp(y, 1.0, height - 2.0)
    gap = (x - inner_x) * (x - inner_x) + (y - inner_y) * (y - inner_y)
    middle_column, middle_row = int(inner_x + 0.5), int(inner_y + 0.5)
    best, least = 0, math.inf
    for ring in range(height + width):
        if ring and gap + (ring - 0.5) * (ring - 0.5) > least:
            break
        for row in range(max(middle_row - ring, 1), min(middle_row + ring + 1, height - 1)):
            first, last, stride = middle_column - ring, middle_column + ring, 2 * ring
            if abs(row - middle_row) == ring:
                first, last, stride = max(first, 1), min(last, width - 2), 1
            column = first
            while column <= last:
                cell = row * width + column
                if 0 < column < width and labels[cell] and (label == 0 or labels[cell] == label):
                    squared = (column - x) * (column - x) + (row - y) * (row - y)
                    if squared < least or (squared == least and cell < best):
                        best, least = cell, squared
                column += stride
    return best


@kernel("void(f8[::1], i8, i8, f8[:, ::1], i8[::1])")
def locate(frame: Floats, height: int, width: int, points: Floats, cells: Ints) -> None:
    for i in range(len(points)):
        x, y = in_cells(frame, points, i)
        cells[i] = cell_at(height, width, x, y)
