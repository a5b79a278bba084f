"""The places to stand in a level that is seen from the side, and the jumps, drops and ladders between them.

Row 0 is at the top. A *platform* is a run of cells side by side in which an agent can stand.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native.arrays import Bools, Floats
from gumption.native.kernel import kernel
from gumption.navigation.terrain import AIR, LADDER

MOST_JUMPED = 64  # Cells.
_ARCS = (0.25, 0.5, 1.0)  # The heights that are tried, as shares of what a jump has to spare.
_HALF_WIDTH = 0.2  # Of the jumper, and the room for its head, so that an arc does not graze a corner.

Cell: TypeAlias = tuple[int, int]  # A column and a row.


def platforms(
    terrains: NDArray[np.uint8],
    costs: Floats,
    ladders: Iterable[tuple[Cell, Cell]],
    height: float,
    reach: float,
) -> tuple[Bools, Bools, list[tuple[Cell, Cell, str]]]:
    """The cells that become floor, those that become air, and the links. `ladders` are those from an earlier call."""
    rungs = terrains == LADDER
    is_open = (costs > 0) | rungs | (terrains == AIR)
    for (column, top), (_, bottom) in ladders:
        rungs[max(min(top, bottom) + 1, 0) : max(top, bottom) + 1, column] = True
    rungs &= is_open
    ground_below, rung_below = (np.pad(cells[1:], ((0, 1), (0, 0))) for cells in (~is_open, rungs))
    stands = is_open & (ground_below | (rung_below & ~rungs))
    beside = np.pad(stands, ((0, 0), (1, 1)))
    stands |= rungs & (beside[:, :-2] | beside[:, 2:])  # Where a ladder passes a ledge.
    stands[:-1] &= ~(stands[1:] & ~rungs[1:])
    links = [*_ladders(stands, rung_below), *_drops(is_open, stands)]
    dropped = {(start, end) for start, end, _ in links}
    links += [
        (start, end, "jump")
        for start, end in _jumps(is_open, stands, height, reach)
        if (start, end) not in dropped
    ]
    return stands & ((terrains == AIR) | (terrains == LADDER)), is_open & ~stands, links


def _ladders(stands: Bools, rung_below: Bools) -> Iterator[tuple[Cell, Cell, str]]:
    for row, column in np.argwhere(stands & rung_below).tolist():
        bottom = row + 1
        while rung_below[bottom, column] and not stands[bottom, column]:
            bottom += 1
        if stands[bottom, column]:
            yield (column, row), (column, bottom), "ladder"


def _ends(stands: Bools) -> Iterator[tuple[int, int, int]]:
    """The column and row of each end of a platform, and the direction that leads off it."""
    beside = np.pad(stands, ((0, 0), (1, 1)))
    for side, other in (-1, beside[:, :-2]), (1, beside[:, 2:]):
        yield from ((column, row, side) for row, column in np.argwhere(stands & ~other).tolist())


def _drops(is_open: Bools, stands: Bools) -> Iterator[tuple[Cell, Cell, str]]:
    for column, row, side in _ends(stands):
        if 0 <= column + side < stands.shape[1] and is_open[row, column + side]:
            for below in np.flatnonzero(stands[row:, column + side])[:1].tolist():
                yield (column, row), (column + side, row + below), "drop"


def _jumps(is_open: Bools, stands: Bools, height: float, reach: float) -> list[tuple[Cell, Cell]]:
    """From each end of a platform to each other platform, and back: the shortest that has a clear arc."""
    platform = np.cumsum(stands & ~np.pad(stands, ((0, 0), (1, 0)))[:, :-1]).reshape(stands.shape)
    far, deep, found = int(reach + 1e-9), int(height + reach + 1e-9), {}
    for column, row, side in _ends(stands):
        top, left = max(row - deep, 0), max(column + 1 if side > 0 else column - far, 0)
        near = np.argwhere(
            stands[top : row + deep + 1, left : column + far + 1 if side > 0 else column]
        ).tolist()
        joined = set()
        for x, y in sorted(((left + x, top + y) for y, x in near), key=lambda cell: abs(cell[0] - column)):
            for outwards, (a, b) in enumerate((((column, row), (x, y)), ((x, y), (column, row)))):
                key = platform[y, x], outwards
                if key not in joined and _has_arc(is_open, *a, *b, height):
                    joined.add(key)
                    found[a, b] = True
    return list(found)


@kernel("b1(b1[:, ::1], i8, i8, i8, i8, f8)")
def _has_arc(is_open: Bools, column: int, row: int, to_column: int, to_row: int, height: float) -> bool:
    """Whether a parabola from centre to centre passes only open cells, and rises by no more than `height`."""
    rise, (rows, columns) = float(row - to_row), is_open.shape
    if rise > height + 1e-9 or height == 0:
        return False
    for share in _ARCS:
        peak = max(rise, 0.0) + (height - max(rise, 0.0)) * share
        up, down = math.sqrt(peak), math.sqrt(max(peak - rise, 0.0))
        samples, is_clear = 8 * (abs(to_column - column) + int(2 * peak - rise) + 1), True
        for sample in range(samples):
            time = (up + down) * sample / samples - up
            x, y = column + 0.5 + (to_column - column) * sample / samples, row + 0.5 - peak + time * time
            for edge in (x - _HALF_WIDTH, x + _HALF_WIDTH):
                across = min(max(int(edge), 0), columns - 1)
                is_clear &= y < 0 or is_open[min(int(y), rows - 1), across]
                is_clear &= y < _HALF_WIDTH or is_open[min(int(y - _HALF_WIDTH), rows - 1), across]
        if is_clear:
            return True
    return False
