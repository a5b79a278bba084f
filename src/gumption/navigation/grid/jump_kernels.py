"""The table and the search of JPS+.

`jumps[cell, direction]` is n > 0 if the nth cell that way is a jump point, and -n if there are n moves and none
before a wall. A straight run has a jump point just past a corner, and a diagonal run where one of its two straight
parts has one.

A run that is too long gets an extra jump point, from which the search simply goes on. On a diagonal that changes no
result, and keeping those runs short bounds how far an edit spreads.
"""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native import memory
from gumption.native.arrays import Bools, Ints
from gumption.native.heap import decrease, peek, pop, push
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt
from gumption.navigation.grid.cells import DX, DY, LOWEST_BIT, ROOT_2
from gumption.navigation.statuses import FOUND, NO_ROOM, OUT_OF_BUDGET, UNREACHABLE

Jumps: TypeAlias = NDArray[np.int16]
Slots: TypeAlias = NDArray[np.uint32]

LONGEST = 32767

# Whole numbers make equal lengths compare equal. This ratio orders paths of up to 5e8 moves as sqrt(2) does.
STRAIGHT, DIAGONAL = 543339720, 768398401
NEVER = 1 << 62

# A node's columns. WAYS has a bit for each direction to follow, and a higher one for each that was followed.
NODE_COLUMNS = 6
X, Y, LENGTH, PARENT, WAYS, HEAP_POSITION = range(NODE_COLUMNS)
ENTRY = 2  # In the heap: the estimated total and the node.
GOAL, START = 0, 1


class JumpTable(Struct):
    jumps: Annotated[Jumps, "i2[:, ::1]"]
    width: int
    room: WritableInt  # The most nodes that a search has needed so far.


@kernel("i8(b1[::1], i2[:, ::1], i8, i8, i8, i8[::1], i8[::1])")
def repair(clear: Bools, jumps: Jumps, width: int, way: int, longest: int, seeds: Ints, flipped: Ints) -> int:
    """Recompute one direction at the ascending `seeds`, and back along each run for as long as it changes.

    Lists in `flipped` the cells that gained or lost a jump point, and returns their number.
    """
    across, down = DX[way], DY[way] * width
    step, side = across + down, DY[way] + DX[way] * width
    count = 0
    for i in range(len(seeds)):
        # The far end of a run comes first, so that no entry is written twice.
        cell = seeds[len(seeds) - 1 - i if step > 0 else i]
        while 0 <= cell < len(clear):
            ahead, jump = cell + step, 0
            if clear[cell] and clear[ahead] and clear[cell + across] and clear[cell + down]:
                if way & 1:
                    stops = jumps[ahead, way - 1] > 0 or jumps[ahead, (way + 1) & 7] > 0
                else:
                    stops = (
                        clear[ahead + side] > clear[cell + side] or clear[ahead - side] > clear[cell - side]
                    )
                rest = jumps[ahead, way]
                if stops:
                    jump = 1
                elif abs(rest) == longest:
                    jump = longest
                else:
                    jump = rest + 1 if rest > 0 else rest - 1
            if jump == jumps[cell, way]:
                break
            if (jump > 0) != (jumps[cell, way] > 0) and count < len(flipped):
                flipped[count] = cell
                count += 1
            jumps[cell, way] = jump
            cell -= step
    return count


@kernel(inline=True)
def _octile(dx: int, dy: int) -> int:
    dx, dy = abs(dx), abs(dy)
    return max(dx, dy) * STRAIGHT + min(dx, dy) * (DIAGONAL - STRAIGHT)


@kernel(inline=True)
def _next_directions(jumps: Jumps, cell: int, way: int) -> int:
    """The directions in which a shortest path can leave a cell that it entered by a straight move."""
    ways = 1 << way
    for turn in (1, -1):
        if jumps[cell, (way + 2 * turn) & 7] != 0 and jumps[cell, (way + 3 * turn) & 7] == 0:
            ways |= 1 << ((way + turn) & 7) | 1 << ((way + 2 * turn) & 7)
    return ways


@kernel
def _explore(
    jumps: Jumps, width: int, slots: Slots, nodes: Ints, heap: Ints, start: int, goal: int, budget: int
) -> tuple[int, int]:
    """A* over the jump points of straight runs. Those of diagonal runs are passed through and never queued."""
    goal_x, goal_y = goal % width, goal // width
    nodes[GOAL, X], nodes[GOAL, Y], nodes[GOAL, LENGTH] = goal_x, goal_y, NEVER
    nodes[START, X], nodes[START, Y], nodes[START, LENGTH] = start % width, start // width, 0
    nodes[START, WAYS], slots[start], positions = 255, START, nodes[:, HEAP_POSITION]
    count, size, steps = 2, push(heap, 0, (0, START), positions), 0
    while size > 0 and peek(heap, ENTRY, 0) < nodes[GOAL, LENGTH]:
        if steps >= budget:
            return OUT_OF_BUDGET, steps
        steps += 1
        node = peek(heap, ENTRY, 1)
        size = pop(heap, size, ENTRY, positions)
        ways = nodes[node, WAYS] & 255
        nodes[node, WAYS] = (nodes[node, WAYS] & ~255) | ways << 8
        while ways:
            way = LOWEST_BIT[ways]
            ways &= ways - 1
            x, y, length = nodes[node, X], nodes[node, Y], nodes[node, LENGTH]
            dx, dy, slant = DX[way], DY[way], way & 1
            level = min((goal_x - x) * dx, (goal_y - y) * dy)  # Diagonal moves to the goal's row or column.
            while True:
                if slant:
                    hop = jumps[y * width + x, way]
                    moves = level if 0 < level <= abs(hop) else hop
                    if moves <= 0:
                        break
                    x, y, length, level = (
                        x + dx * moves,
                        y + dy * moves,
                        length + moves * DIAGONAL,
                        level - moves,
                    )
                for part in range(slant + 1):
                    run = (way - slant + 2 * part) & 7
                    jump, run_x, run_y = jumps[y * width + x, run], DX[run], DY[run]
                    if (goal_x - x) * run_y == (goal_y - y) * run_x:
                        left = (goal_x - x) * run_x + (goal_y - y) * run_y
                        if 0 <= left <= abs(jump) and length + left * STRAIGHT < nodes[GOAL, LENGTH]:
                            nodes[GOAL, LENGTH], nodes[GOAL, PARENT] = length + left * STRAIGHT, node
                    if jump <= 0:
                        continue
                    to_x, to_y, total = x + run_x * jump, y + run_y * jump, length + jump * STRAIGHT
                    cell = to_y * width + to_x
                    # A slot counts only if its node points back, so the slots may start with any values.
                    to: Any = np.int64(slots[cell])
                    if not (START <= to < count and nodes[to, X] == to_x and nodes[to, Y] == to_y):
                        if count == len(nodes):
                            return NO_ROOM, steps
                        to = slots[cell] = count
                        nodes[to, X], nodes[to, Y], nodes[to, LENGTH], positions[to] = to_x, to_y, NEVER, 0
                        count += 1
                    if total > nodes[to, LENGTH]:
                        continue
                    onward = _next_directions(jumps, cell, run)
                    if total < nodes[to, LENGTH]:
                        nodes[to, LENGTH], nodes[to, PARENT], nodes[to, WAYS] = total, node, onward
                    else:
                        # The first parent stays, but an equally short way in may open other ways out.
                        onward &= ~(nodes[to, WAYS] | nodes[to, WAYS] >> 8)
                        if not onward:
                            continue
                        nodes[to, WAYS] |= onward
                    entry = (total + _octile(goal_x - to_x, goal_y - to_y), to)
                    if positions[to]:
                        decrease(heap, entry, positions)
                    else:
                        size = push(heap, size, entry, positions)
                if not slant:
                    break
    return (FOUND if nodes[GOAL, LENGTH] < NEVER else UNREACHABLE), steps


@kernel
def _trace(nodes: Ints, width: int) -> tuple[Ints, float]:
    """The path's cells and its length."""
    moves, diagonals, node = 0, 0, int(GOAL)
    while node != START:
        parent = nodes[node, PARENT]
        dx, dy = abs(nodes[node, X] - nodes[parent, X]), abs(nodes[node, Y] - nodes[parent, Y])
        moves, diagonals, node = moves + max(dx, dy), diagonals + min(dx, dy), parent
    cells, at, node = memory.empty(moves + 1, np.int64), moves, int(GOAL)
    cell = cells[at] = nodes[GOAL, Y] * width + nodes[GOAL, X]
    while node != START:
        parent = nodes[node, PARENT]
        dx, dy = nodes[node, X] - nodes[parent, X], nodes[node, Y] - nodes[parent, Y]
        across, down = (1 if dx > 0 else -1), (width if dy > 0 else -width)
        dx, dy = abs(dx), abs(dy)
        # Each leg goes diagonally first, and this walks it backwards.
        for i in range(max(dx, dy)):
            cell -= across + down if i >= abs(dx - dy) else across if dx > dy else down
            at -= 1
            cells[at] = cell
        node = parent
    return cells, moves - diagonals + diagonals * ROOT_2


@kernel("(i8, i8[::1], i8, f8)(JumpTable, i8, i8, i8, i8)")
def search(table: JumpTable, start: int, goal: int, budget: int, worker: int) -> tuple[int, Ints, int, float]:
    """The status, the path's cells, the steps and the length."""
    jumps, room, status, steps = table.jumps, table.room, int(UNREACHABLE), 0
    slots = memory.empty(len(jumps), np.uint32)
    while 0 <= start < len(jumps) and 0 <= goal < len(jumps):
        nodes, heap = memory.empty((room, NODE_COLUMNS), np.int64), memory.empty((room + 1) * ENTRY, np.int64)
        status, steps = _explore(jumps, table.width, slots, nodes, heap, start, goal, budget)
        if status == FOUND:
            cells, length = _trace(nodes, table.width)
            return status, cells, steps, length
        if status != NO_ROOM:
            break
        table.room = room = 4 * room
    return status, memory.empty(0, np.int64), steps, 0.0
