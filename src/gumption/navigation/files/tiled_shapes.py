"""Which cells a drawn shape covers."""

from __future__ import annotations

import itertools

import numpy as np

from gumption.native.arrays import Floats, Ints

Bounds = tuple[int, int, int, int]  # Left, top, right and bottom in cells. The last two are excluded.
BOX: Floats = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
NO_CELLS: Ints = np.empty((0, 2), np.int64)
NO_EDGES: Ints = np.empty((0, 2, 2), np.int64)
SLACK = 1e-6
ON_EDGE = 1e-3  # In cells. Tiled writes six digits.


def covered(points: Floats, closed: bool, bounds: Bounds) -> Ints:
    """The (column, row) of each cell that a polygon overlaps or a polyline crosses, however slightly."""
    if not closed:
        # A line along the edge between two cells must block one of them.
        points = points + 2 * SLACK
    low = np.floor(np.clip(points.min(axis=0), bounds[:2], bounds[2:])).astype(np.int64)
    high = np.ceil(np.clip(points.max(axis=0), bounds[:2], bounds[2:])).astype(np.int64)
    xs, ys = np.arange(low[0], high[0]) + 0.5, np.arange(low[1], high[1]) + 0.5
    crossed = np.zeros((len(ys), len(xs)), bool)
    crossings = np.zeros((len(ys), len(xs) + 1), bool)
    corners, half = points.tolist(), 0.5 - SLACK
    for (ax, ay), (bx, by) in itertools.pairwise(corners + (corners[:1] if closed else corners[-1:])):
        dx, dy = bx - ax, by - ay
        columns = slice(*np.searchsorted(xs, [min(ax, bx) - half, max(ax, bx) + half]))
        rows = slice(*np.searchsorted(ys, [min(ay, by) - half, max(ay, by) + half]))
        side = dx * (ys[rows, None] - ay) - dy * (xs[columns] - ax)
        crossed[rows, columns] |= abs(side) <= half * (abs(dx) + abs(dy))
        if closed and len(spanned := np.flatnonzero((ay <= ys) != (by <= ys))):
            crossings[spanned, np.searchsorted(xs, ax + (ys[spanned] - ay) / dy * dx)] ^= True
    inside = np.logical_xor.accumulate(crossings, axis=1)[:, :-1]
    cells: Ints = np.argwhere(crossed | inside)[:, ::-1] + low
    return cells
