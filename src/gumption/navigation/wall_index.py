"""Wall segments in a grid of buckets, for finding those near a point."""

from __future__ import annotations

import math

import numpy as np

from gumption.core.errors import UsageError
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

_LARGEST = 1e100


class Walls(Struct):
    """Segments (x1, y1, x2, y2), each solid from its walkable side, on which (y1 - y2, x2 - x1) points.

    That is the left when y is up. A segment of no length is dropped. Several threads may use one at once.
    """

    lines: Matrix  # Each one's start, direction and length.
    frame: Vector
    starts: IntVector
    entries: IntVector
    heights: Matrix  # Of both ends of each, on a map that has a `headroom` between its floors.
    headroom: float

    def __init__(self, segments: Floats, heights: Floats | None = None, headroom: float = 0.0) -> None:
        segments = np.asarray(segments, np.float64)
        if segments.size and (segments.ndim != 2 or segments.shape[1] != 4):
            raise UsageError(f"Walls need segments of shape (m, 4), not {segments.shape}.")
        segments = np.ascontiguousarray(segments.reshape(-1, 4))
        if not np.abs(segments).max(initial=0.0) < _LARGEST:
            bad = int((np.abs(segments) < _LARGEST).all(axis=1).argmin())
            raise UsageError(f"Wall segment {bad} needs finite ends, not {segments[bad].tolist()}.")
        self.lines, self.frame, self.starts, self.entries = _index(segments)
        if heights is not None:
            self.heights, self.headroom = np.ascontiguousarray(heights), headroom


@kernel("(f8[:, ::1], f8[::1], i8[::1], i8[::1])(const f8[:, ::1])")
def _index(segments: Floats) -> tuple[Floats, Floats, Ints, Ints]:
    """The lines, the grid's frame, each cell's first entry, and the entries, which are segment numbers."""
    lines, frame, count = memory.empty((len(segments), 5), np.float64), memory.zeros(5, np.float64), 0
    left, top, right, bottom = math.inf, math.inf, -math.inf, -math.inf
    for k in range(len(segments)):
        x, y, end_x, end_y = segments[k, 0], segments[k, 1], segments[k, 2], segments[k, 3]
        length = math.sqrt((end_x - x) * (end_x - x) + (end_y - y) * (end_y - y))
        lines[k, 0], lines[k, 1], lines[k, 4] = x, y, length
        lines[k, 2], lines[k, 3] = (end_x - x) / length, (end_y - y) / length
        if length > 0:
            left, top, count = min(left, x, end_x), min(top, y, end_y), count + 1
            right, bottom = max(right, x, end_x), max(bottom, y, end_y)
    if count == 0:
        frame[2] = frame[3] = frame[4] = 1.0
        return lines, frame, memory.zeros(2, np.int64), memory.empty(0, np.int64)
    scale = 2.0 * math.sqrt(count) / max(right - left, bottom - top)
    columns, rows = int((right - left) * scale) + 1, int((bottom - top) * scale) + 1
    frame[0], frame[1], frame[2], frame[3], frame[4] = left, top, scale, columns, rows
    starts, entries = memory.zeros(columns * rows + 1, np.int64), memory.empty(0, np.int64)
    for fills in range(2):
        latest = memory.zeros(columns * rows, np.int64)
        for k in range(len(segments) - 1, -1, -1):
            # A piece is shorter than a cell, so the four corners of its box find every cell that it touches.
            x, y, pieces = segments[k, 0], segments[k, 1], int(1.5 * lines[k, 4] * scale) + 1
            dx, dy = (segments[k, 2] - x) / pieces, (segments[k, 3] - y) / pieces
            for corner in range(4 * pieces if lines[k, 4] > 0 else 0):
                column = _cell((x + dx * ((corner >> 2) + (corner & 1)) - left) * scale, frame[3])
                cell = (
                    _cell((y + dy * ((corner >> 2) + (corner >> 1 & 1)) - top) * scale, frame[4]) * columns
                    + column
                )
                if latest[cell] != k + 1:
                    latest[cell], starts[cell] = k + 1, starts[cell] + 1 - 2 * fills
                    if fills:
                        entries[starts[cell]] = k
        if not fills:
            for cell in range(columns * rows):
                starts[cell + 1] += starts[cell]
            entries = memory.empty(starts[-1], np.int64)
    return lines, frame, starts, entries


@kernel(inline=True)
def _cell(place: float, cells: float) -> int:
    return int(min(place, cells - 1.0)) if place > 0.0 else 0


@kernel(inline=True)
def _square(frame: Floats, x: float, y: float, reach: float) -> tuple[int, int, int, int]:
    """The cells in reach: where their first row starts and ends, the step to the next, and how many rows."""
    left, top, scale, columns, rows = frame[0], frame[1], frame[2], frame[3], frame[4]
    first, last = _cell((x - reach - left) * scale, columns), _cell((x + reach - left) * scale, columns)
    low, high = _cell((y - reach - top) * scale, rows), _cell((y + reach - top) * scale, rows)
    return low * int(columns) + first, low * int(columns) + last + 1, int(columns), high + 1 - low


@kernel("i8(Walls, f8, f8, f8, f8, f8[:, ::1])")
def indexed_walls_near(walls: Walls, x: float, y: float, height: float, reach: float, lines: Floats) -> int:
    """`MapQueries.walls_near`."""
    first, last, step, rows = _square(walls.frame, x, y, reach)
    known, listed, count = walls.lines, memory.empty(len(lines), np.int64), 0
    for row in range(rows):
        for wall in walls.entries[walls.starts[first + row * step] : walls.starts[last + row * step]]:
            is_new = (
                abs((y - known[wall, 1]) * known[wall, 2] - (x - known[wall, 0]) * known[wall, 3]) <= reach
            )
            if is_new and walls.headroom:
                along = (x - known[wall, 0]) * known[wall, 2] + (y - known[wall, 1]) * known[wall, 3]
                low, high = walls.heights[wall, 0], walls.heights[wall, 1]
                floor = low + (high - low) * min(max(along / known[wall, 4], 0.0), 1.0)
                is_new = abs(height - floor) < 0.7 * walls.headroom
            for k in range(count if is_new else 0):
                is_new &= listed[k] != wall
            if is_new:
                if count == len(lines):
                    return -1
                memory.copy_into(lines[count], known[wall])
                listed[count], count = wall, count + 1
    return count
