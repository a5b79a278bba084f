"""Wall segments in a grid, and the half-planes that keep a body out of them."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Bools, Floats, Ints, IntVector, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

Grid: TypeAlias = tuple[Floats, Floats, Ints, Ints]

_TOUCHING = 1e-9
_LARGEST = 1e100
# Walls do not move, so a long look at them would only keep a crowd from using a corridor's width.
_LONGEST_HORIZON = 0.5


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
    return uy, -ux, distance


@kernel
def allows(grid: Grid, x: float, y: float, radius: float, wanted: tuple[float, float], dt: float) -> bool:
    """True only if no plane of `wall_planes` would rule out the wanted velocity. It looks one step far."""
    lines, frame, starts, entries = grid
    reach = 1.01 * (radius + (abs(wanted[0]) + abs(wanted[1])) * dt) + _TOUCHING
    first, last, step, rows = _square(frame, x, y, reach)
    for row in range(rows):
        for entry in range(starts[first + row * step], starts[last + row * step]):
            nx, ny, distance = _towards(lines, entries[entry], x, y, reach)
            if distance >= 0.0 and not nx * wanted[0] + ny * wanted[1] <= max(distance - radius, 0.0) / dt:
                return False
    return True


@kernel
def wall_planes(
    grid: Grid,
    seen: Bools,
    body: tuple[float, float, float, float, float],
    wanted: tuple[float, float],
    dt: float,
    planes: Floats,
) -> int:
    """Write a half-plane for each wall in reach, and count them. `seen` is all false, before and after.

    Each faces the wall's nearest point and allows standing still. A body may close in as fast as it wants to,
    short of entering the wall this tick, so it can reach a goal beside one. A dodge must keep the horizon.
    """
    lines, frame, starts, entries = grid
    x, y, radius, speed, horizon = body
    horizon = max(min(horizon, _LONGEST_HORIZON), dt)
    reach = radius + speed * horizon
    first, last, step, rows = _square(frame, x, y, reach)
    count = 0
    for row in range(rows):
        for entry in range(starts[first + row * step], starts[last + row * step]):
            wall = entries[entry]
            if seen[wall]:
                continue
            seen[wall] = True
            nx, ny, distance = _towards(lines, wall, x, y, reach)
            if distance < 0.0:
                continue
            gap = max(distance - radius, 0.0)
            planes[count, 0], planes[count, 1] = nx, ny
            planes[count, 2] = max(gap / horizon, min(nx * wanted[0] + ny * wanted[1], gap / dt))
            count += 1
    for row in range(rows):
        for entry in range(starts[first + row * step], starts[last + row * step]):
            seen[entries[entry]] = False
    return count
