"""One path on a grid: answers the queries that need no search, and smooths what a search finds."""

from __future__ import annotations

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.grid.cells import centre_of, in_cells, put_centre, to_world
from gumption.navigation.grid.components import region_of
from gumption.navigation.grid.layer import ClearanceLayer
from gumption.navigation.grid.layers import GridLayers, fitted_radius, layer_number, nearest_node, node_at
from gumption.navigation.grid.rays import cost_along, first_hit
from gumption.navigation.map_kernels import ROUTE_PARAMETERS, ROUTE_RESULTS
from gumption.navigation.statuses import ALREADY_THERE, FOUND, PARTIAL, UNREACHABLE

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
    layer, no_points = grid.layers[number], memory.empty((0, 2), np.float64)
    frame, width, label = layer.frame, grid.ground.shape[1], memory.empty(1, np.int64)
    start, goal = node_at(layer, starts, i), node_at(layer, goals, i)
    label[0] = region_of(layer.components, start)
    status = ALREADY_THERE if start == goal else FOUND
    if not label[0]:
        goal = 0
    elif label[0] != region_of(layer.components, goal):
        status = PARTIAL
        goal = nearest_node(layer, goals, i, label) if partial else 0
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
        points, cost = _smoothed(grid, layer, fitted_radius(frame, radius), starts, goals, i, status, cells)
        if status != PARTIAL:
            status = FOUND if len(points) > 1 else ALREADY_THERE
        return status, points, steps, cost
    points = memory.empty((len(cells), 2), np.float64)
    for at in range(len(cells)):
        put_centre(frame, width, cells[at], points, at)
    return status, points, steps, cost * layer.unit * frame[2]


@kernel
def _append(points: Floats, used: int, point: tuple[float, float]) -> int:
    x, y = point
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
    frame, ground, layer, weighted = clearance.frame, grid.ground, clearance.costs, clearance.weighted
    shift = clearance.shift
    points, used = memory.empty((len(cells) + 2, 2), np.float64), 1
    points[0, 0], points[0, 1] = starts[i, 0], starts[i, 1]
    x, y = anchor_x, anchor_y = in_cells(frame, starts, i)
    total = leg = 0.0
    for at in range(len(cells) if status == ALREADY_THERE else 0, len(cells) + (status != PARTIAL)):
        if at < len(cells):
            to_x, to_y = centre_of(frame, ground.shape[1], cells[at])
        else:
            to_x, to_y = in_cells(frame, goals, i)
        step = _cost(grid, clearance, x, y, to_x, to_y) if weighted else 0.0
        direct = leg + step
        ax, ay, bx, by = x - anchor_x, y - anchor_y, to_x - x, to_y - y
        # Going straight on needs no raycast, which keeps long corridors from taking quadratic time.
        clear = ax * by == ay * bx and ax * bx + ay * by >= 0
        if not clear:
            # The line stays on open cells of the layer, so that a search can start from any part of it.
            clear = first_hit(frame, layer, clearance.shut, anchor_x, anchor_y, to_x, to_y, 0.0) > 1
            if clear and radius > 0:
                from_x, from_y = anchor_x + shift, anchor_y + shift
                clear = (
                    first_hit(frame, ground, grid.shut, from_x, from_y, to_x + shift, to_y + shift, radius)
                    > 1
                )
            if clear and weighted:
                direct = _cost(grid, clearance, anchor_x, anchor_y, to_x, to_y)
                clear = direct <= (leg + step) * _ROUNDING
        if not clear:
            total += _cost(grid, clearance, anchor_x, anchor_y, x, y)
            used = _append(points, used, to_world(frame, x, y))
            anchor_x, anchor_y, direct = x, y, step
        x, y, leg = to_x, to_y, direct
    if status == PARTIAL:
        used = _append(points, used, to_world(frame, x, y))
    else:
        used = _append(points, used, (goals[i, 0], goals[i, 1]))
    return points[:used], (total + _cost(grid, clearance, anchor_x, anchor_y, x, y)) * frame[2]


@kernel(inline=True)
def _cost(grid: GridLayers, layer: ClearanceLayer, x: float, y: float, end_x: float, end_y: float) -> float:
    shift = layer.shift
    return cost_along(grid.frame, grid.ground, x + shift, y + shift, end_x + shift, end_y + shift)
