"""Dijkstra's algorithm outwards from a goal, for a search that many agents share.

It always moves to 8 neighbours. That joins the same cells as 4 do, and smoothed paths run at any angle on both.
Where the costs round a cell are equal, it goes on only in the directions that jump point search would.
"""

from __future__ import annotations

import math
from typing import Annotated, Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableBool
from gumption.navigation.grid.cells import DX, DY, LOWEST_BIT, NO_MASKS, Masks

Moves: TypeAlias = NDArray[np.uint16]
Reached: TypeAlias = NDArray[np.int32]

_VARIED: Final = 256  # A bit of `moves`: some neighbour has another cost, or a thin wall.
# Distances are whole numbers, so that equal ones tie. A bucket is as wide as the cheapest step, so the cells
# in it cannot improve on each other and need no order.
_SHIFT, _STRAIGHT, _DIAGONAL = 10, 128, 181
_BUCKETS: Final = 2048
# The dearest step and the longest run add up to less than a turn of the ring of buckets.
_WIDEST_RATIO: Final = 1000.0  # Of two costs.
_LONGEST_RUN: Final = 512 << _SHIFT
_NEVER: Final = (1 << 31) - 1
_LAST_BUCKET: Final = (_NEVER >> _SHIFT) - 2 * _BUCKETS

_u: Any = np.uint64  # An unsigned index skips the test for a negative one.
_wide: Any = np.int64


def _onward(way: int, moves: int) -> int:
    turns = [-1, 0, 1] if way & 1 else [0]
    for side in () if way & 1 else (1, -1):
        if moves >> (way + 2 * side) % 8 & 1 and not moves >> (way + 3 * side) % 8 & 1:
            turns += [side, 2 * side]
    return moves & (255 if moves & _VARIED else sum(1 << (way + turn) % 8 for turn in turns))


_ONWARD = np.array([_onward(way, moves) for moves in range(512) for way in range(8)], np.uint8)


class MoveTable(Struct):
    """`moves` has a bit for each step that can be taken from a cell. It is filled when it is first needed."""

    costs: Matrix
    shut: Masks  # Empty if no edge is.
    moves: Annotated[Moves, "u2[::1]"]
    stale: WritableBool
    least: float
    most: float

    def __init__(self, costs: Floats) -> None:
        self.costs, self.shut, self.moves, self.stale = costs, NO_MASKS, np.zeros(costs.size, np.uint16), True

    def changed(self, cells: Ints) -> None:
        self.stale = self.stale or 64 * len(cells) > self.costs.size
        if not self.stale:
            _fill_around(self, cells)


@kernel("void(MoveTable)")
def refresh(table: MoveTable) -> None:
    if table.stale:
        _fill(table, 1, len(table.costs) - 1, 1, table.costs.shape[1] - 1)
        table.stale = False


@kernel("void(MoveTable, i8[::1])")
def _fill_around(table: MoveTable, cells: Ints) -> None:
    height, width = table.costs.shape
    for cell in cells:
        y, x = cell // width, cell % width
        _fill(table, max(y - 1, 1), min(y + 2, height - 1), max(x - 1, 1), min(x + 2, width - 1))


@kernel("void(MoveTable, i8, i8, i8, i8)")
def _fill(table: MoveTable, top: int, bottom: int, first: int, last: int) -> None:
    costs, shut, width = table.costs, table.shut, table.costs.shape[1]
    for y in range(top, bottom):
        above, row, below, moves = costs[y - 1], costs[y], costs[y + 1], table.moves[y * width + 1 :]
        for x in range(first - 1, last - 1):
            left, middle, right = _u(x), _u(x + 1), _u(x + 2)
            here, bits, varied = row[middle], 0, False
            around = (
                row[right], below[right], below[middle], below[left],
                row[left], above[left], above[middle], above[right],
            )  # fmt: skip
            for way in range(8):
                bits |= (around[way] > 0) << way
                varied |= (around[way] > 0) & (around[way] != here)
            bits &= 0x55 | (bits << 1 & (bits >> 1 | bits << 7))
            moves[left] = (bits | _VARIED * varied) * (here > 0)
        for cell in range(y * width + first, y * width + last if len(shut) else 0):
            for way in range(8 if table.moves[cell] else 0):
                if shut[cell + DY[way] * width + DX[way]]:
                    table.moves[cell] = table.moves[cell] & ~_wide(shut[cell]) | _VARIED


@kernel("(i4[::1], i8)(MoveTable, i8, i8[::1], i8)")
def flood(table: MoveTable, goal: int, starts: Ints, budget: int) -> tuple[Reached, int]:
    """For each cell, 8 times its distance plus the direction by which it was entered. Then the steps.

    A step is a cell taken from the queue. The search stops once it has the cheapest way to all the `starts` that
    are not 0. If it stops sooner, it sets the others to 0.
    """
    moves, width, least = table.moves, table.costs.shape[1], table.least
    count, weighted, per_cost = len(moves), table.most != least, 0.5 / least
    costs = memory.array_at(memory.address_of(table.costs), count, np.float64)
    reached, offsets = memory.empty(count, np.int32), memory.empty(8, np.int64)
    # Each bucket is a chain of entries, which are a cell and the next entry.
    entries, heads = memory.empty((count + 16, 2), np.int32), memory.empty(_BUCKETS, np.int32)
    for cell in range(count):
        reached[_u(cell)] = _NEVER
    for bucket in range(_BUCKETS):
        heads[bucket] = -1
    for way in range(8):
        offsets[way] = DY[way] * width + DX[way]
    reached[goal], entries[0, 0], entries[0, 1], heads[0] = 0, goal, -1, 0
    used, free, waiting, steps, bucket, settled = 1, -1, 1, 0, 0, 0
    going = table.most <= _WIDEST_RATIO * least and 0 < per_cost < math.inf
    while going and waiting and bucket < _LAST_BUCKET:
        while settled < len(starts) and (not starts[settled] or reached[starts[settled]] >> _SHIFT < bucket):
            settled += 1
        if settled == len(starts):
            break
        entry = _wide(heads[_u(bucket & (_BUCKETS - 1))])
        heads[_u(bucket & (_BUCKETS - 1))] = -1
        while entry >= 0:
            cell, following = _wide(entries[_u(entry), 0]), _wide(entries[_u(entry), 1])
            entries[_u(entry), 1], free, entry = free, entry, following
            waiting -= 1
            so_far, here = _wide(reached[_u(cell)]), _wide(moves[_u(cell)])
            if so_far >> _SHIFT != bucket:
                continue
            if steps >= budget or used > count:
                going = False
                break
            onward = _wide(_ONWARD[_u(here * 8 + (so_far & 7))]) if steps else here & 255
            steps += 1
            while onward:
                way = _wide(LOWEST_BIT[_u(onward)])
                onward &= onward - 1
                offset, step = offsets[_u(way)], _STRAIGHT + (way & 1) * (_DIAGONAL - _STRAIGHT)
                near = cell + offset
                if weighted:
                    step = int(step * (costs[_u(cell)] * per_cost + costs[_u(near)] * per_cost) + 0.5)
                total, beyond = (so_far & ~7) + 8 * step + way, 0
                # Cells from which the only way is straight on are passed through, and never queued.
                while total | 7 < reached[_u(near)]:
                    reached[_u(near)] = total
                    beyond = _wide(_ONWARD[_u(_wide(moves[_u(near)]) * 8 + way)])
                    if beyond != 1 << way or total - so_far > _LONGEST_RUN:
                        break
                    near, total, beyond = near + offset, total + 8 * step, 0
                if beyond:
                    slot, head = free, _u(total >> _SHIFT & (_BUCKETS - 1))
                    if slot < 0:
                        slot, used = used, used + 1
                    else:
                        free = _wide(entries[_u(slot), 1])
                    entries[_u(slot), 0], entries[_u(slot), 1], heads[head] = near, heads[head], slot
                    waiting += 1
        bucket += going
    # With an empty queue every distance is final.
    final = _LAST_BUCKET if going and not waiting else bucket
    for i in range(settled, len(starts)):
        if reached[starts[i]] >> _SHIFT >= final:
            starts[i] = 0
    return reached, steps
