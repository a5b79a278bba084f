"""Where a disc fits on a grid.

It is tried at one *node* for each cell. That is the cell's centre, unless the disc spans an even number of square
cells: then it is the cell's far corner, which is where such a disc passes a gap that it only just fits.

A *footprint* has a row (down, first, last) for each row of cells that the disc overlaps, relative to the node's cell.
"""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.grid.cells import DX, DY, ROW_HEIGHT, Masks
from gumption.navigation.grid.rays import HALF_SIDE
from gumption.navigation.grid.square_rays import TOLERANCE

_CALL_COST = 2000  # The overhead of one call to `erode`, as the number of cells that take as long.


@kernel("i8[:, ::1](f8, b1)")
def footprint_of(radius: float, hexes: bool) -> Ints:
    """Among hexes it is whole rings."""
    reach = max(radius - TOLERANCE, 0.25)
    span = math.ceil(2 * reach)
    if hexes and span > 1:
        span = 2 * math.ceil((reach + 2 * HALF_SIDE) / ROW_HEIGHT) - 1
    rows: Ints = memory.empty((span, 3), np.int64)
    at_corner = 1 - span % 2
    for row in range(span):
        down = row - (span - 1) // 2
        gap = float(max(-down, down - 1)) if at_corner else max(abs(down) - 0.5, 0.0)
        if hexes:
            first, last = -(span // 2) - min(down, 0), span // 2 - max(down, 0)
        else:
            last = math.ceil(math.sqrt(reach * reach - gap * gap) - 0.5 * (1 - at_corner))
            first = at_corner - last
        rows[row, 0], rows[row, 1], rows[row, 2] = down, first, last
    return rows


def erode_around(ground: Floats, shut: Masks, footprint: Ints, costs: Floats, cells: Ints) -> Ints:
    """Update `costs` after an edit of these cells, and give those of its own that changed."""
    width, reach = costs.shape[1], len(footprint) // 2
    rows, columns = np.divmod(cells, width)
    top, bottom, left, right = int(rows.min()), int(rows.max()), int(columns.min()), int(columns.max())
    windows = [(top, bottom, left, right)]
    if len(cells) * ((2 * reach + 1) ** 2 + _CALL_COST) < (bottom - top) * (right - left):
        windows = [(y, y, x, x) for y, x in zip(rows.tolist(), columns.tolist(), strict=True)]
    changed = []
    for top, bottom, left, right in windows:
        top, left = max(top - reach, 0), max(left - reach, 0)
        old = costs[top : bottom + reach + 1, left : right + reach + 1]
        erode(ground, shut, footprint, top, left, new := np.empty(old.shape))
        rows, columns = np.nonzero(old != new)
        changed.append((rows + top) * width + columns + left)
        old[:] = new
    return np.concatenate(changed)


@kernel("void(f8[:, ::1], u1[::1], i8[:, ::1], i8, i8, f8[:, ::1])")
def erode(ground: Floats, shut: Masks, footprint: Ints, top: int, left: int, window: Floats) -> None:
    """A node costs the mean of the cells that it touches. A thin wall stops it if both its cells are overlapped."""
    (height, width), (rows, columns) = ground.shape, window.shape
    for y in range(rows):
        here, below = ground[top + y], ground[min(top + y + 1, height - 1)]
        for x in range(left, left + columns):
            after = min(x + 1, width - 1)
            window[y, x - left] = (
                here[x] if len(footprint) & 1 else ((here[x] + here[after]) + (below[x] + below[after])) / 4
            )
        for k in range(len(footprint)):
            row, first, last, clear_from = top + y + footprint[k, 0], footprint[k, 1], footprint[k, 2], 0
            if not 0 <= row < height:
                continue
            for x in range(max(first, -left), min(columns + last, width - left)):
                if ground[row, left + x] == 0:
                    for covered in range(max(x - last, clear_from), min(x - first + 1, columns)):
                        window[y, covered] = 0.0
                    clear_from = max(x - first + 1, 0)
                bits = shut[row * width + left + x] if len(shut) else 0
                for way in range(4 if bits else 0):
                    if bits >> way & 1 and k + DY[way] < len(footprint):
                        other, to = footprint[k + DY[way]], x + DX[way]
                        for covered in range(
                            max(x - last, to - other[2], 0), min(x - first, to - other[1], columns - 1) + 1
                        ):
                            window[y, covered] = 0.0
