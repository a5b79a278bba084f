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

    def __init__(self, segments: Floats) -> None:
        segments = np.asarray(segments, np.float64)
        if segments.size and (segments.ndim != 2 or segments.shape[1] != 4):
            raise UsageError(f"Walls need segments of shape (m, 4), not {segments.shape}.")
        segments = segments.reshape(-1, 4)
        sound = (np.abs(segments) < _LARGEST).all(axis=1)
        if not sound.all():
            bad = int(sound.argmin())
            raise UsageError(f"Wall segment {bad} needs finite ends, not {segments[bad].tolist()}.")
        spans = segments[:, 2:] - segments[:, :2]
        lengths = np.sqrt((spans * spans).sum(axis=1))
        kept = lengths > 0.0
        origins, spans, lengths = segments[kept, :2], spans[kept], lengths[kept]
        self.lines = np.ascontiguousarray(np.column_stack((origins, spans / lengths[:, None], lengths)))
        self.frame, self.starts, self.entries = _index(segments[kept], lengths)


def _index(segments: Floats, lengths: Floats) -> tuple[Floats, Ints, Ints]:
    """The grid's frame, each cell's first entry, and the entries, which are segment numbers."""
    count = len(segments)
    if count == 0:
        return np.array([0.0, 0.0, 1.0, 1.0, 1.0]), np.zeros(2, np.int64), np.empty(0, np.int64)
    ends = segments.reshape(-1, 2)
    corner, extent = ends.min(axis=0), np.ptp(ends, axis=0)
    scale = 2.0 * math.sqrt(count) / extent.max()
    columns, rows = (extent * scale).astype(np.int64) + 1
    # A piece is shorter than a cell, so the four corners of its box find every cell that it touches.
    pieces = (1.5 * lengths * scale).astype(np.int64) + 1
    owners = np.repeat(np.arange(count), pieces)
    numbers = np.arange(len(owners)) - (np.cumsum(pieces) - pieces)[owners]
    origins, steps = segments[owners, :2], ((segments[:, 2:] - segments[:, :2]) / pieces[:, None])[owners]
    places = [
        np.clip((origins + steps * (numbers + end)[:, None] - corner) * scale, 0, (columns - 1, rows - 1))
        for end in (0, 1)
    ]
    cells = [b[:, 1].astype(np.int64) * columns + a[:, 0].astype(np.int64) for a in places for b in places]
    pairs = np.unique(np.array(cells) * count + owners)
    starts = np.searchsorted(pairs // count, np.arange(columns * rows + 1)).astype(np.int64)
    return np.array([*corner, scale, columns, rows]), starts, pairs % count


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
            for k in range(count if is_new else 0):
                is_new &= listed[k] != wall
            if is_new:
                if count == len(lines):
                    return -1
                memory.copy_into(lines[count], known[wall])
                listed[count], count = wall, count + 1
    return count
