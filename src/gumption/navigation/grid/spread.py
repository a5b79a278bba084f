"""A search from one cell of a grid of either shape, which can take links. It gives every cell that it has reached.

It is the search of hex grids, and serves ranges and flow fields. Square grids have quicker ones for a single path.
"""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Vector
from gumption.native.heap import float_key, peek, pop, push
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.grid.cells import DX, DY, HEX_WAYS, ROOT_2, Masks
from gumption.navigation.map_kernels import place_in
from gumption.navigation.statuses import FOUND, OUT_OF_BUDGET, UNREACHABLE

_CELL, _PARENT, _DONE = range(3)


class Lattice(Struct):
    """The links are between cells, in order of `link_starts`. Costs are in cells."""

    costs: Vector
    shut: Masks
    stride: int
    ways: int
    least: float
    link_starts: IntVector
    link_ends: IntVector
    link_costs: Vector


@kernel("(i8, i8[:, ::1], f8[::1], i8)(Lattice, i8, i8, f8, i8)")
def spread(
    lattice: Lattice, start: int, goal: int, most: float, budget: int
) -> tuple[int, Ints, Floats, int]:
    """The status, rows of a cell and its parent's row, their costs, and the steps. A found goal's row is last.

    It goes no further than `most`. The goal is -1 for none, and otherwise the cells are hexes.
    """
    costs, stride, hexes = lattice.costs, lattice.stride, lattice.ways == HEX_WAYS
    # A slot counts only if its row points back, so the slots may start with any values.
    slots, rows = memory.empty(len(costs), np.uint32), memory.empty((256, 3), np.int64)
    spent, heap = memory.empty(256, np.float64), memory.empty(3 * 256, np.int64)
    rows[0, _CELL], rows[0, _PARENT], rows[0, _DONE], spent[0], slots[start] = start, -1, 0, 0.0, 0
    size, count, steps = push(heap, 0, (0, 0, 0)) if costs[start] > 0 else 0, 1, 0
    while size:
        row = peek(heap, 3, 2)
        size, cell = pop(heap, size, 3), rows[row, _CELL]
        if rows[row, _DONE]:
            continue
        first = link = place_in(lattice.link_starts, cell)
        while 0 <= link < len(lattice.link_starts) and lattice.link_starts[link] == cell:
            link += 1
        if max(count, size) + link - first + 10 > len(spent):
            room = 2 * (len(spent) + link - first + 10)
            rows, spent, heap = _grown(rows[:count], spent[:count], heap, room)
        if cell == goal:
            rows[count, _CELL], rows[count, _PARENT], spent[count] = cell, rows[row, _PARENT], spent[row]
            return FOUND, rows[: count + 1], spent[: count + 1], steps
        if steps >= budget:
            return OUT_OF_BUDGET, rows[:0], spent[:0], steps
        rows[row, _DONE], steps = 1, steps + 1
        ways = lattice.ways & ~np.int64(lattice.shut[cell])
        for way in range(8 + link - first):
            if way >= 8:
                near, step = lattice.link_ends[first + way - 8], lattice.link_costs[first + way - 8]
            else:
                near = cell + DY[way] * stride + DX[way]
                is_diagonal = way & 1 and not hexes
                if not ways >> way & 1 or (
                    is_diagonal and not (costs[cell + DX[way]] > 0 and costs[near - DX[way]] > 0)
                ):
                    continue
                step = (costs[cell] + costs[near]) / 2 * (ROOT_2 if is_diagonal else 1.0)
            total, to = spent[row] + step, np.int64(slots[near])
            if costs[near] == 0 or total > most:
                continue
            if not (to < count and rows[to, _CELL] == near):
                to, slots[near], rows[count, _CELL], rows[count, _DONE] = np.int64(count), count, near, 0
                count += 1
            elif rows[to, _DONE] or total >= spent[to]:
                continue
            rows[to, _PARENT], spent[to], left = row, total, 0
            if goal >= 0:
                across, down = near % stride - goal % stride, near // stride - goal // stride
                left = max(abs(across), abs(down), abs(across + down))
            size = push(heap, size, (float_key(total + lattice.least * left), left, to))  # type: ignore[arg-type]
    return UNREACHABLE, rows[:count], spent[:count], steps


@kernel
def _grown(rows: Ints, spent: Floats, heap: Ints, room: int) -> tuple[Ints, Floats, Ints]:
    more, longer, larger = (
        memory.empty((room, 3), np.int64),
        memory.empty(room, np.float64),
        memory.empty(3 * room, np.int64),
    )
    for row in range(len(rows)):
        memory.copy_into(more[row], rows[row])
    memory.copy_into(longer, spent)
    memory.copy_into(larger, heap)
    return more, longer, larger


@kernel("(i8, i8[::1], i8, f8)(Lattice, i8, i8, i8, i8)")
def search_hexes(
    lattice: Lattice, start: int, goal: int, budget: int, worker: int
) -> tuple[int, Ints, int, float]:
    """The status, the path's cells, the steps and the cost."""
    status, rows, spent, steps = spread(lattice, start, goal, math.inf, budget)
    length, row = 0, len(rows) - 1 if status == FOUND else -1
    while row >= 0:
        length, row = length + 1, rows[row, _PARENT]
    cells, row = memory.empty(length, np.int64), len(rows) - 1
    for k in range(length):
        cells[length - 1 - k], row = rows[row, _CELL], rows[row, _PARENT]
    return status, cells, steps, spent[len(spent) - 1] if length else 0.0
