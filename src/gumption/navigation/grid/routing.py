"""One path on a grid: answers the queries that need no search, and smooths what a search finds."""

from __future__ import annotations

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.base import ALREADY_THERE, FOUND, PARTIAL, UNREACHABLE
from gumption.navigation.grid.cells import cell_at, in_cells, nearest_cell, put_centre
from gumption.navigation.grid.layer import ClearanceLayer
from gumption.navigation.grid.layers import GridLayers, layer_number
from gumption.navigation.grid.sight import first_wall, line_cost
from gumption.navigation.queries import ROUTE_PARAMETERS, ROUTE_RESULTS

_ROUNDING = 1 + 1e-12


@kernel(f"{ROUTE_RESULTS}(GridLayers, {ROUTE_PARAMETERS})")
def route(
    grid: GridLayers,
    starts: Floats,
    goals: Floats,
    i: int,
    radius: float,
    smooth: bool,
    partial: bool,
    budget: int,
    worker: int,
) -> tuple[int, Floats, int, float]:
    number = layer_number(grid, radius)
    layer, frame, (height, width) = grid.layers[number], grid.frame, grid.ground.shape
    labels, no_points = layer.labels, memory.empty((0, 2), np.float64)
    x, y = in_cells(frame, starts, i)
    start = cell_at(height, width, x, y)
    x, y = in_cells(frame, goals, i)
    goal = cell_at(height, width, x, y)
    status = ALREADY_THERE if start == goal else FOUND
    if not labels[start]:
        goal = 0
    elif labels[start] != labels[goal]:
        status = PARTIAL
        goal = nearest_cell(labels, height, width, x, y, np.int64(labels[start])) if partial else 0  # type: ignore[arg-type]
    if not goal:
        return UNREACHABLE, no_points, 0, 0.0
    if start == goal:
        cells, steps, cost = memory.empty(1, np.int64), 0, 0.0
        cells[0] = goal
    else:
        if layer.workers <= worker:
            grid.prepare_search(number, worker + 1)
        outcome, cells, steps, cost = layer.search(start, goal, budget, worker)
        if outcome != FOUND:
            return outcome, no_points, steps, 0.0
    if smooth:
        points, cost = _smoothed(grid, layer, radius / frame[2], starts, goals, i, status, cells)
        if status != PARTIAL:
            status = FOUND if len(points) > 1 else ALREADY_THERE
        return status, points, steps, cost
    points = memory.empty((len(cells), 2), np.float64)
    for at in range(len(cells)):
        put_centre(frame, width, cells[at], points, at)
    return status, points, steps, cost * layer.unit * frame[2]


@kernel
def _append(points: Floats, used: int, x: float, y: float) -> int:
    if points[used - 1, 0] == x and points[used - 1, 1] == y:
        return used
    points[used, 0], points[used, 1] = x, y
    return used + 1


@kernel("(f8[:, ::1], f8)(GridLayers, ClearanceLayer, f8, f8[:, ::1], f8[:, ::1], i8, i8, i8[::1])")
def _smoothed(
    grid: GridLayers,
    clearance: ClearanceLayer,
    radius: float,
    starts: Floats,
    goals: Floats,
    i: int,
    status: int,
    cells: Ints,
) -> tuple[Floats, float]:
    """Scan start, centres and goal, and keep a point only if the next cannot be reached from the last kept.

    It works in units of cells, where centres are exact. The second result is the cost.
    """
    frame, ground, layer, weighted = grid.frame, grid.ground, clearance.costs, clearance.weighted
    points, used = memory.empty((len(cells) + 2, 2), np.float64), 1
    points[0, 0], points[0, 1] = starts[i, 0], starts[i, 1]
    x, y = anchor_x, anchor_y = in_cells(frame, starts, i)
    total = leg = 0.0
    for at in range(len(cells) if status == ALREADY_THERE else 0, len(cells) + (status != PARTIAL)):
        if at < len(cells):
            row = cells[at] // ground.shape[1]
            to_x, to_y = cells[at] - row * ground.shape[1] - 0.5, row - 0.5
        else:
            to_x, to_y = in_cells(frame, goals, i)
        step = line_cost(layer, x, y, to_x, to_y) if weighted else 0.0
        direct = leg + step
        ax, ay, bx, by = x - anchor_x, y - anchor_y, to_x - x, to_y - y
        # Going straight on needs no raycast, which keeps long corridors from taking quadratic time.
        clear = ax * by == ay * bx and ax * bx + ay * by >= 0
        if not clear:
            # The line stays on open cells of the layer, so that a search can start from any part of it.
            clear = first_wall(layer, anchor_x, anchor_y, to_x, to_y, 0.0) > 1
            if clear and radius > 0:
                clear = first_wall(ground, anchor_x, anchor_y, to_x, to_y, radius) > 1
            if clear and weighted:
                direct = line_cost(layer, anchor_x, anchor_y, to_x, to_y)
                clear = direct <= (leg + step) * _ROUNDING
        if not clear:
            total += line_cost(layer, anchor_x, anchor_y, x, y)
            used = _append(points, used, frame[0] + x * frame[2], frame[1] + y * frame[2])
            anchor_x, anchor_y, direct = x, y, step
        x, y, leg = to_x, to_y, direct
    if status == PARTIAL:
        used = _append(points, used, frame[0] + x * frame[2], frame[1] + y * frame[2])
    else:
        used = _append(points, used, goals[i, 0], goals[i, 1])
    return points[:used], (total + line_cost(layer, anchor_x, anchor_y, x, y)) * frame[2]
