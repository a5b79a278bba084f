"""The kernels that work out what a faction sees, and add it to what it has explored."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gumption.core.layout import ID
from gumption.core.table import Table
from gumption.expressions.program import Program, outputs_of
from gumption.native import memory
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct
from gumption.navigation.grid.cells import locate
from gumption.navigation.grid.field_of_view import Marks, mark_seen
from gumption.navigation.grid.sight import GridSight
from gumption.senses.buffer import Buffer, copy_rows, in_use, resized

_CELL, _RADIUS = range(2)


class SightedKind(Struct):
    """`faction`, `across` and `down` are columns. `ranges` gives each one's sight, unless that is always `sight`."""

    table: Table
    faction: int
    across: int
    down: int
    sight: float
    ranges: Program | None


class Lookers(Struct):
    kinds: Sequence[SightedKind]
    cell_size: float


@kernel
def _standpoints(lookers: Lookers, sight: GridSight, faction: float) -> Floats:
    """The cell of each of the faction's entities, and how many cells far it sees."""
    (height, width), room, total = sight.clear.shape, 0, 0
    for number in range(len(lookers.kinds)):
        room += lookers.kinds[number].table.size
    found: Floats = memory.empty((room, 2), np.float64)
    rows, points = memory.empty(room, np.uint32), memory.empty((room, 2), np.float64)
    for number in range(len(lookers.kinds)):
        kind, count = lookers.kinds[number], 0
        data = kind.table.data
        for row in range(kind.table.size):
            if data[ID, row] > 0.0 and data[kind.faction, row] == faction:
                rows[count], found[total + count, _RADIUS] = row, kind.sight
                points[total + count, 0], points[total + count, 1] = (
                    data[kind.across, row],
                    data[kind.down, row],
                )
                count += 1
        if kind.ranges is not None:
            ranges = outputs_of(kind.ranges, rows[:count])
            for i in range(count):
                found[total + i, _RADIUS] = ranges[0, i]
        total += count
    cells = locate(sight.frame, height, width, points[:total])
    for i in range(total):
        found[i, _CELL] = cells[i]
        found[i, _RADIUS] = min(found[i, _RADIUS] / lookers.cell_size, float(height + width))
    return found[:total]


@kernel("void(Lookers, GridSight, f8, Buffer, b1, u1[::1])")
def update_seen(
    lookers: Lookers, sight: GridSight, faction: float, latest: Buffer, stale: bool, seen: Marks
) -> None:
    """Unless it is `stale`, `seen` is left alone while the standpoints are the `latest` ones."""
    now, before = _standpoints(lookers, sight, faction), in_use(latest)
    differs = stale or len(now) != len(before)
    for i in range(0 if differs else len(now)):
        differs |= now[i, _CELL] != before[i, _CELL] or now[i, _RADIUS] != before[i, _RADIUS]
    if not differs:
        return
    copy_rows(resized(latest, len(now)), now)
    # Squared distances between cells are whole, so radii with the same whole square see the same cells.
    squares = memory.empty(len(now), np.float64)
    for i in range(len(now)):
        squares[i] = np.floor(now[i, _RADIUS] * now[i, _RADIUS] + 1e-9)
    for cell in range(len(seen)):
        seen[cell] = 0
    order, taken = sorted_order(squares), memory.zeros(len(seen), np.bool_)
    cells, count = memory.empty(len(now), np.int64), 0
    for place in range(len(now) - 1, -1, -1):  # Of several in a cell, only the one that sees farthest counts.
        i = order[place]
        cell = int(now[i, _CELL])
        if not taken[cell]:
            taken[cell], cells[count] = True, cell
            count += 1
        if count and (place == 0 or squares[order[place - 1]] != squares[i]):
            mark_seen(sight, cells[:count], now[i, _RADIUS], seen)
            count = 0


@kernel("b1(u1[::1], u1[::1])")
def explore(seen: Marks, explored: Marks) -> bool:
    """Gives whether any cell is new."""
    new = np.uint8(0)
    for cell in range(len(seen)):
        new = np.uint8(new | (seen[cell] & ~explored[cell]))
        explored[cell] |= seen[cell]
    return bool(new != 0)
