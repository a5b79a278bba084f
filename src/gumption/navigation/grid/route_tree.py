"""The smoothed routes of many agents to one goal on a grid, as a tree of corners.

A flood gives each cell's way to the goal. The cells at which those ways turn become nodes, and each node leads to
the furthest node that it can walk straight to. So a corner is smoothed once, however many agents pass it.
Points are in units of cells until the end.
"""

from __future__ import annotations

import math
from typing import Any, Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.grid.cells import DX, DY, cell_at, in_cells
from gumption.navigation.grid.components import region_of
from gumption.navigation.grid.flood import MoveTable, flood, refresh
from gumption.navigation.grid.layers import GridLayers, layer_for
from gumption.navigation.grid.rays import first_edge, first_hit
from gumption.navigation.grid.square_rays import line_cost
from gumption.navigation.map_kernels import NO_ROUTE, ROOT, TREE_PARAMETERS, TREE_RESULTS
from gumption.navigation.points import copy_points

_CELLS_AN_AGENT: Final = 16384  # A flood clears arrays of the grid's size, which few agents do not repay.
_THIN: Final = 1e-6  # The least radius, so that no line slips through a corner.
_ROUNDING: Final = 1 + 1e-9
_X, _Y, _COST, _NEXT, _CELL = range(5)  # A node's columns.
_FIXED: Final = 32  # The bits after the point of a fixed-point number.

_u: Any = np.uint64  # An unsigned index skips the test for a negative one.
_wide: Any = np.int64


@kernel("b1(MoveTable, f8, f8, f8, f8, f8)")
def _is_clear(table: MoveTable, x: float, y: float, end_x: float, end_y: float, radius: float) -> bool:
    """Several times as quick as `first_wall`, but it may refuse a line that passes close to a wall.

    A disc of over half a cell fits wherever it fits at the four centres around, so it is tested as a square of
    one cell against the layer's walls. Both ends are on open cells.
    """
    moves, (height, width) = table.moves, table.costs.shape
    steep = abs(end_y - y) > abs(end_x - x)
    u, v, end_u, end_v = (y, x, end_y, end_x) if steep else (x, y, end_x, end_y)
    along, across, lanes, places = (width, 1, height, width) if steep else (1, width, width, height)
    slope = (end_v - v) / (end_u - u) if end_u != u else 0.0
    reach = max(min(radius, 0.5) - 1e-10, _THIN)
    # How far from the line, across a lane, the centre of a cell that the disc touches can be.
    half = 0.5 * (1 + abs(slope)) + reach * (1 + abs(slope) if radius > 0.5 else math.sqrt(1 + slope * slope))
    first, last = int(min(u, end_u) - reach + 1), min(int(max(u, end_u) + reach + 1), lanes - 1)
    lowest, highest = int(min(v, end_v) - reach + 1), min(int(max(v, end_v) + reach + 1), places - 1)
    lane, sign = (first, 1) if end_u >= u else (last, -1)
    centre, one = v + (lane - 0.5 - u) * slope + 0.5, float(1 << _FIXED)
    low, high, rise = int((centre - half + 1) * one), int((centre + half) * one), int(sign * slope * one)
    base, wide = lane * along, half > 1.5
    for _ in range(last - first + 1):
        a, b = min(max(low >> _FIXED, lowest), highest), max(min(high >> _FIXED, highest), lowest)
        middle = (a + b) >> 1
        least = min(moves[_u(base + a * across)], moves[_u(base + b * across)])
        least = min(least, moves[_u(base + middle * across)])
        if least == 0 or (wide and moves[_u(base + (a + b - middle) * across)] == 0):
            return False
        low, high, base = low + rise, high + rise, base + sign * along
    return len(table.shut) == 0 or first_edge(table.shut, width, x, y, end_x, end_y, radius) > 1


@kernel(inline=True)
def _cost(table: MoveTable, x: float, y: float, end_x: float, end_y: float) -> float:
    if table.least != table.most:
        return line_cost(table.costs, x, y, end_x, end_y)
    return table.least * math.sqrt((end_x - x) * (end_x - x) + (end_y - y) * (end_y - y))


@kernel("b1(MoveTable, f8[:, ::1], i8, i8, f8)")
def _skip_to(table: MoveTable, nodes: Floats, node: int, to: int, radius: float) -> bool:
    """Lead `node` straight to another, if that is clear and no dearer than the way that it has."""
    x, y, end_x, end_y = nodes[node, _X], nodes[node, _Y], nodes[to, _X], nodes[to, _Y]
    if not _is_clear(table, x, y, end_x, end_y, radius):
        return False
    cost = _cost(table, x, y, end_x, end_y) + nodes[to, _COST]
    if cost > nodes[node, _COST] * _ROUNDING:
        return False
    nodes[node, _COST], nodes[node, _NEXT] = cost, to
    return True


@kernel("void(MoveTable, f8[:, ::1], i8, i8, f8)")
def _join(table: MoveTable, nodes: Floats, node: int, to: int, radius: float) -> None:
    """Lead `node` to another, and then past as many as it can skip."""
    leg = _cost(table, nodes[node, _X], nodes[node, _Y], nodes[to, _X], nodes[to, _Y])
    nodes[node, _COST], nodes[node, _NEXT] = leg + nodes[to, _COST], to
    while nodes[to, _NEXT] >= 0 and _skip_to(table, nodes, node, int(nodes[to, _NEXT]), radius):
        to = int(nodes[to, _NEXT])


@kernel(inline=True)
def _place(nodes: Floats, node: int, cell: int, width: int) -> None:
    row = cell // width
    nodes[node, _X], nodes[node, _Y], nodes[node, _CELL] = cell - row * width - 0.5, row - 0.5, cell


@kernel(f"{TREE_RESULTS}(GridLayers, {TREE_PARAMETERS})")
def route_tree(
    grid: GridLayers, starts: Floats, goal: Floats, radius: float, budget: int
) -> tuple[Floats, Ints, Floats, int]:
    layer, (height, width), root = layer_for(grid, radius), grid.ground.shape, len(starts)
    frame, table, components, shift = layer.frame, layer.move_table, layer.components, layer.shift
    radius /= frame[2]
    nodes, cells = memory.empty((16 * root + 2, 5), np.float64), memory.empty(root, np.int64)
    x, y = in_cells(frame, goal, 0)
    last = cell_at(frame, height, width, x, y)
    label = region_of(components, last)
    nodes[root, _X], nodes[root, _Y], nodes[root, _COST], nodes[root, _NEXT] = x, y, 0.0, ROOT
    members, used, steps = 0, root + 1, 0
    for i in range(root):
        x, y = in_cells(frame, starts, i)
        nodes[i, _X], nodes[i, _Y], nodes[i, _COST], nodes[i, _NEXT] = x, y, math.inf, NO_ROUTE
        cell = cell_at(frame, height, width, x, y)
        cells[i] = cell if cell != last and label != 0 and region_of(components, cell) == label else 0
        members += cells[i] != 0
    if members * _CELLS_AN_AGENT >= height * width:
        refresh(table)
        reached, steps = flood(table, last, cells, budget)
        # A slot counts only if its node points back, so the slots may start with any values.
        slots = memory.empty(height * width, np.uint32)
        _place(nodes, used, last, width)
        _join(table, nodes, used, root, radius)
        slots[last], used = used, used + 1
        for i in range(root):
            cell, first = cells[i], used
            if not cell:
                continue
            while True:
                if used + 3 > len(nodes):
                    earlier, nodes = nodes[:used], memory.empty((4 * used, 5), np.float64)
                    copy_points(nodes, 0, earlier)
                way = reached[cell] & 7
                back = DY[way] * width + DX[way]
                while cell != last and reached[_u(cell)] & 7 == way:
                    cell -= back
                to = _wide(slots[cell])
                if root < to < first and nodes[to, _CELL] == cell:
                    break
                _place(nodes, used, cell, width)
                slots[cell], used = used, used + 1
            for node in range(used - 1, first - 1, -1):
                _join(table, nodes, node, to, radius)
                to = node
            _join(table, nodes, i, to, radius)
            if nodes[i, _NEXT] == root or _skip_to(table, nodes, i, root, radius) or nodes[i, _NEXT] != to:
                continue
            x, y = nodes[i, _X], nodes[i, _Y]
            if _is_clear(table, x, y, nodes[to, _X], nodes[to, _Y], radius):
                continue
            # The agent is off the line between the centres. It joins that at the next cell, or else at its own.
            way = reached[cells[i]] & 7
            _place(nodes, used, cells[i] - DY[way] * width - DX[way], width)
            end_x, end_y = nodes[used, _X], nodes[used, _Y]
            thin = first_hit(frame, layer.costs, layer.shut, x, y, end_x, end_y, 0.0)
            wide = first_hit(
                frame, grid.ground, grid.shut, x + shift, y + shift, end_x + shift, end_y + shift, radius
            )
            if min(thin, wide) <= 1:
                _place(nodes, used, cells[i], width)
            nodes[used, _CELL] = 0
            _join(table, nodes, used, to, radius)
            nodes[i, _NEXT] = used
            nodes[i, _COST] = _cost(table, x, y, nodes[used, _X], nodes[used, _Y]) + nodes[used, _COST]
            used += 1
    points, onward = memory.empty((used, 2), np.float64), memory.empty(used, np.int64)
    costs = memory.empty(used, np.float64)
    for node in range(used):
        onward[node], costs[node] = int(nodes[node, _NEXT]), nodes[node, _COST] * frame[2]
        for axis in range(2):
            points[node, axis] = frame[axis] + nodes[node, axis] * frame[2]
    copy_points(points, 0, starts)
    copy_points(points, root, goal)
    return points, onward, costs, steps


@kernel("void(GridLayers, f8[:, ::1], f8[:, ::1], f8, b1[::1])")
def is_direct(grid: GridLayers, starts: Floats, ends: Floats, radius: float, direct: Bools) -> None:
    layer = layer_for(grid, radius)
    table, frame, (height, width) = layer.move_table, layer.frame, grid.ground.shape
    refresh(table)
    for i in range(len(direct)):
        (x, y), (end_x, end_y) = in_cells(frame, starts, i), in_cells(frame, ends, i)
        least = table.least * math.sqrt((end_x - x) * (end_x - x) + (end_y - y) * (end_y - y))
        direct[i] = (
            table.moves[cell_at(frame, height, width, x, y)] != 0
            and table.moves[cell_at(frame, height, width, end_x, end_y)] != 0
            and _is_clear(table, x, y, end_x, end_y, radius / frame[2])
            and _cost(table, x, y, end_x, end_y) <= least * _ROUNDING
        )
