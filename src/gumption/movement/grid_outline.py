"""A grid's walls as release 0.1.0 listed them, for playing its recordings.

Avoidance rounds differently if the same walls are cut or ordered in another way, and checksums would show that.
"""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats
from gumption.navigation.grid.grid import Grid


def outline(grid: Grid) -> Floats:
    """Rows of (x1, y1, x2, y2), with the walkable side on the left."""
    floor = np.pad(grid.costs[:: -1 if grid.y_up else 1] > 0, 1).astype(np.int8)
    parts = []
    for upright, cells in enumerate((floor, floor.T)):
        for side in (1, -1):
            runs = np.diff((np.diff(cells, axis=0) == side).astype(np.int8), axis=1)
            (line, begin), end = np.nonzero(runs == 1), np.nonzero(runs == -1)[1]
            if (side == 1) == upright:
                begin, end = end, begin
            parts.append(np.column_stack([line, begin, line, end] if upright else [begin, line, end, line]))
    segments: Floats = np.concatenate(parts) * grid.cell_size + np.tile(tuple(grid.origin), 2)
    return segments
