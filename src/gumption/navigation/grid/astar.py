"""A* on a grid with any costs.

The open list is a ring of buckets by estimated total. Only the lowest bucket is kept as a heap, so most cells
join in constant time and the heap stays tiny. Cells still leave in exact order: the least estimated total, then
the nearest to the goal, then the lowest index. The width of a bucket changes only the speed.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Matrix, Vector
from gumption.native.heap import float_key, peek, pop, push
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt
from gumption.navigation.grid.cells import LOWEST_BIT, NO_MASKS, ROOT_2, Masks
from gumption.navigation.statuses import FOUND, NO_ROOM, OUT_OF_BUDGET, UNREACHABLE

CellIndices: TypeAlias = NDArray[np.int32]

_BUCKETS = 1024
_ENTRY = 2  # The estimated total, and a tag: the distance to the goal above the cell's index.
_LOW_32 = (1 << 32) - 1
# The straight steps come first.
_ACROSS = np.array([1, -1, 0, 0, 1, -1, 1, -1], np.int64)
_DOWN = np.array([0, 0, 1, -1, 1, 1, -1, -1], np.int64)
# A cell's shut directions, in this order of steps.
_SHUT_WAYS = np.array(
    [sum((bits >> to & 1) << way for way, to in enumerate((0, 4, 2, 6, 1, 3, 7, 5))) for bits in range(256)],
    np.int64,
)
_HALF_LENGTH = np.array([0.5] * 4 + [ROOT_2 / 2] * 4)

_u: Any = np.uint64  # An unsigned index skips the test for a negative one.


class CostRange:
    """The least and greatest cost of the open cells, which an edit updates by its own rows."""

    def __init__(self, costs: Floats) -> None:
        self._costs, (self._row_least, self._row_most) = costs, np.empty((2, len(costs)))
        self._update(slice(None))

    def changed(self, cells: Ints) -> None:
        self._update(np.unique(cells // self._costs.shape[1]))

    def _update(self, rows: Ints | slice) -> None:
        costs = self._costs[rows]
        self._row_least[rows] = costs.min(axis=1, where=costs > 0, initial=math.inf)
        self._row_most[rows] = costs.max(axis=1)
        self.least, self.most = float(self._row_least.min()), float(self._row_most.max())


class AStar(Struct):
    """Cheapest paths on a layer: costs with a border of walls, where a wall is 0. A step is a cell expanded."""

    cells: Vector
    shut: Masks
    stride: int
    diagonal: bool
    least: float
    most: float
    spent: Matrix  # A row for each worker. A search resets the cells that it touched, so they start infinite.
    room: WritableInt  # The longest open list that a search has needed so far.

    def __init__(self, costs: Floats, diagonal: bool) -> None:
        self.cells, self.shut, self.stride = costs.reshape(-1), NO_MASKS, costs.shape[1]
        self.diagonal, self.room = bool(diagonal), 1024
        self.spent, self._range = np.full((1, costs.size), math.inf), CostRange(costs)
        self.least, self.most = self._range.least, self._range.most

    def add_workers(self, workers: int) -> None:
        if workers > len(self.spent):
            self.spent = np.full((workers, len(self.cells)), math.inf)

    def changed(self, cells: Ints) -> None:
        """Update after these cells were edited in place."""
        self._range.changed(cells)
        self.least, self.most = self._range.least, self._range.most


@kernel("UniTuple(i8, 3)(f8[::1], u1[::1], i8, b1, f8, f8, i8, i8, i8, f8[::1], i4[::1], i4[::1], i8)")
def explore(
    costs: Floats,
    shut: Masks,
    stride: int,
    diagonal: bool,
    least: float,
    most: float,
    start: int,
    goal: int,
    budget: int,
    spent: Floats,
    parents: CellIndices,
    touched: CellIndices,
    room: int,
) -> tuple[int, int, int]:
    """The status, the steps and how many cells were touched. With `least` at 0 it is Dijkstra's algorithm.

    An expanded cell's `spent` is negated, so that nothing improves on it. `pool` holds the entries of the
    higher buckets, chained by `links`, which ends with the buckets' heads.
    """
    if not (stride < start < len(costs) - stride - 1 and costs[start] > 0):
        return UNREACHABLE, 0, 0
    heap, pool = memory.empty(_ENTRY * (room + 1), np.int64), memory.empty(_ENTRY * room, np.int64)
    links = memory.empty(room + _BUCKETS, np.int32)
    heads = links[room:]
    for bucket in range(_BUCKETS):
        heads[bucket] = -1
    # One step raises the estimated total by less than a turn of the ring.
    per_cost = min(_BUCKETS / 1.5 / (least + most), 1e300)
    shorter_side = ROOT_2 - 1 if diagonal else 1.0
    goal_y, goal_x = goal // stride, goal % stride
    spent[start], parents[start], touched[0] = 0.0, -1, start
    size, count, steps, waiting, used, free = push(heap, 0, (0, start)), 1, 0, 0, 0, -1
    across, down = abs(start % stride - goal_x), abs(start // stride - goal_y)
    lowest = int(min(least * (max(across, down) + shorter_side * min(across, down)), 1e300) * per_cost)

    while size or waiting:
        if size == 0:
            lowest += 1
            while heads[_u(lowest & (_BUCKETS - 1))] < 0:
                lowest += 1
            entry = heads[_u(lowest & (_BUCKETS - 1))]
            heads[_u(lowest & (_BUCKETS - 1))] = -1
            while entry >= 0:
                tag = pool[_u(_ENTRY * entry + 1)]
                if spent[_u(tag & _LOW_32)] >= 0:
                    size = push(heap, size, (pool[_u(_ENTRY * entry)], tag))
                following = links[_u(entry)]
                links[_u(entry)], free = free, entry
                entry = following
                waiting -= 1
            continue

        cell = peek(heap, _ENTRY, 1) & _LOW_32
        size = pop(heap, size, _ENTRY)
        so_far = spent[_u(cell)]
        if so_far < 0:
            continue
        if cell == goal:
            return FOUND, steps, count
        if steps >= budget:
            return OUT_OF_BUDGET, steps, count
        if size + waiting + 8 >= room:
            return NO_ROOM, steps, count
        steps += 1
        spent[_u(cell)] = -so_far

        # Which neighbours improve is unpredictable, so they are gathered as bits, with no branch.
        here, clear, better = costs[_u(cell)], 0, 0
        for way in range(4):
            near = _u(cell + _ACROSS[way] + _DOWN[way] * stride)
            clear |= (costs[near] > 0) << way
            better |= (so_far + (here + costs[near]) * _HALF_LENGTH[way] < spent[near]) << way
        if diagonal:
            for way in range(4, 8):
                near = _u(cell + _ACROSS[way] + _DOWN[way] * stride)
                sides = (clear >> (way & 1)) & (clear >> (way >> 1))
                clear |= (sides & (costs[near] > 0)) << way
                better |= (so_far + (here + costs[near]) * _HALF_LENGTH[way] < spent[near]) << way
        better &= clear & ~int(_SHUT_WAYS[shut[_u(cell)]]) if len(shut) else clear
        y = np.int64(np.uint32(cell) // np.uint32(stride))
        off_x, off_y = cell - y * stride - goal_x, y - goal_y

        while better:
            turn = _u(LOWEST_BIT[_u(better)])
            better &= better - 1
            neighbour = cell + _ACROSS[turn] + _DOWN[turn] * stride
            near = _u(neighbour)
            total = so_far + (here + costs[near]) * _HALF_LENGTH[turn]
            touched[_u(count)] = neighbour
            count += spent[near] == math.inf
            spent[near], parents[near] = total, cell
            across, down = abs(off_x + _ACROSS[turn]), abs(off_y + _DOWN[turn])
            left = max(across, down) + shorter_side * min(across, down)
            # Rounding off the last 10 bits lets equal totals tie, whatever order they were added up in.
            key = min(total + least * left, 1e300)
            split = key * 1025.0
            key = split - (split - key)
            tag = (across + down) << 32 | neighbour
            bucket = int(key * per_cost)
            if bucket <= lowest:
                size = push(heap, size, (float_key(key), tag))
            else:
                if free < 0:
                    links[_u(used)], free = -1, used
                    used += 1
                slot, head = _u(free), _u(bucket & (_BUCKETS - 1))
                pool[_u(_ENTRY * free)], pool[_u(_ENTRY * free + 1)] = float_key(key), tag
                unused = links[slot]
                links[slot], heads[head] = heads[head], free
                free = unused
                waiting += 1
    return UNREACHABLE, steps, count


@kernel("(i8, i8[::1], i8, f8)(AStar, i8, i8, i8, i8)")
def search(engine: AStar, start: int, goal: int, budget: int, worker: int) -> tuple[int, Ints, int, float]:
    """The status, the path's cells, the steps and the cost."""
    costs, spent, room = engine.cells, engine.spent[worker], engine.room
    parents, touched = memory.empty(len(costs), np.int32), memory.empty(len(costs) + 1, np.int32)
    while True:
        status, steps, count = explore(
            costs, engine.shut, engine.stride, engine.diagonal, engine.least, engine.most, start, goal, budget,
            spent, parents, touched, room,
        )  # fmt: skip
        cost = spent[goal] if status == FOUND else 0.0
        for k in range(count):
            spent[_u(touched[k])] = math.inf
        if status != NO_ROOM:
            break
        engine.room = room = 4 * room
    length, cell = 0, goal if status == FOUND else -1
    while cell >= 0:
        length, cell = length + 1, parents[cell]
    cells = memory.empty(length, np.int64)
    for k in range(length):
        cells[length - 1 - k], goal = goal, parents[goal]
    return status, cells, steps, cost
