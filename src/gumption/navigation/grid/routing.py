"""Batches of grid paths: skips the queries that need no search, then merges and smooths the results."""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.base import ALREADY_THERE, FOUND, PARTIAL, UNREACHABLE, Query, Routes
from gumption.navigation.grid.cells import Labels, cell_at, in_cells, nearest_cell, put_centre
from gumption.navigation.grid.layer import ClearanceLayer
from gumption.navigation.grid.sight import first_wall, line_cost

# The rows of a batch's table: the last two have a column for each search, the others for each query.
_STATUS, _END, _STEPS, _ONLY_CELL, _FROM, _TO = range(6)
_NONE: Ints = np.empty(0, np.int64)
_NO_SEARCHES: tuple[Ints, Ints, Ints, Ints, Floats] = (_NONE, _NONE, _NONE, _NONE, np.empty(0))
_ROUNDING = 1 + 1e-12


def find_routes(
    frame: Floats,
    ground: Floats,
    layer: ClearanceLayer,
    starts: Floats,
    goals: Floats,
    query: Query,
    allowance: float,
) -> Routes:
    radius, smooth, partial, budget = query
    count = len(starts) if allowance > 0 else min(len(starts), 1)
    height, width = ground.shape
    table, costs = np.empty((6, count), np.int64), np.empty(count)
    searches = _classify_queries(frame, height, width, layer.components.labels, starts, goals, partial, table)
    found, unit = _NO_SEARCHES, 1.0
    if searches:
        engine, unit = layer.engine()
        found = engine.search(table[_FROM, :searches], table[_TO, :searches], budget, allowance)
    points = np.empty((len(found[2]) + count - searches, 2))
    done, used = _merge_results(frame, width, smooth, unit, allowance, *found, table, points, costs)
    if smooth:
        centres, points = points, np.empty((used + 2 * done, 2))
        radius /= frame[2]
        used = _smooth(
            frame, ground, layer.costs, radius, layer.weighted, starts, goals, table, centres, points, costs[:done]
        )  # fmt: skip
        points = points[:used].copy()
    return Routes(
        table[_STATUS, :done], table[_END, :done], points[:used], table[_STEPS, :done], costs[:done]
    )


@kernel("i8(f8[::1], i8, i8, i4[::1], f8[:, ::1], f8[:, ::1], b1, i8[:, ::1])")
def _classify_queries(
    frame: Floats,
    height: int,
    width: int,
    labels: Labels,
    starts: Floats,
    goals: Floats,
    partial: bool,
    table: Ints,
) -> int:
    """Answer the queries that need no search, list the others and return their number."""
    searches = 0
    for i in range(table.shape[1]):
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
        table[_STATUS, i] = status if goal else UNREACHABLE
        table[_ONLY_CELL, i] = goal if start == goal else 0
        if goal and start != goal:
            table[_FROM, searches], table[_TO, searches] = start, goal
            searches += 1
    return searches


@kernel(
    "UniTuple(i8, 2)(f8[::1], i8, b1, f8, f8, i8[::1], i8[::1], i8[::1], i8[::1], f8[::1],"
    " i8[:, ::1], f8[:, ::1], f8[::1])"
)
def _merge_results(
    frame: Floats,
    width: int,
    smooth: bool,
    unit: float,
    allowance: float,
    statuses: Ints,
    ends: Ints,
    cells: Ints,
    steps: Ints,
    found_costs: Floats,
    table: Ints,
    points: Floats,
    costs: Floats,
) -> tuple[int, int]:
    """Merge the searches' results with the rest, and count the queries and the points.

    Points that are yet to be smoothed are left in units of cells, where centres are exact.
    """
    search = used = spent = 0
    for i in range(len(costs)):
        table[_STEPS, i], costs[i] = 0, 0.0
        first = last = 0
        if not table[_ONLY_CELL, i] and table[_STATUS, i] != UNREACHABLE:
            if search == len(statuses):
                return i, used
            table[_STEPS, i] = steps[search]
            if statuses[search] == FOUND:
                first, last = ends[search - 1] if search else 0, ends[search]
                costs[i] = found_costs[search] * unit * frame[2]
            else:
                table[_STATUS, i] = statuses[search]
            search += 1
        for at in range(first, last + (table[_ONLY_CELL, i] > 0)):
            cell = cells[at] if last else table[_ONLY_CELL, i]
            if smooth:
                points[used, 0], points[used, 1] = cell % width - 0.5, cell // width - 0.5
            else:
                put_centre(frame, width, cell, points, used)
            used += 1
        table[_END, i] = used
        spent += table[_STEPS, i]
        if spent >= allowance:
            return i + 1, used
    return len(costs), used


@kernel
def _append(points: Floats, first: int, used: int, x: float, y: float) -> int:
    if used > first and points[used - 1, 0] == x and points[used - 1, 1] == y:
        return used
    points[used, 0], points[used, 1] = x, y
    return used + 1


@kernel(
    "i8(f8[::1], f8[:, ::1], f8[:, ::1], f8, b1, f8[:, ::1], f8[:, ::1], i8[:, ::1], f8[:, ::1], f8[:, ::1], f8[::1])"
)
def _smooth(
    frame: Floats,
    ground: Floats,
    layer: Floats,
    radius: float,
    weighted: bool,
    starts: Floats,
    goals: Floats,
    table: Ints,
    centres: Floats,
    points: Floats,
    costs: Floats,
) -> int:
    """Scan start, centres and goal, and keep a point only if the next cannot be reached from the last kept."""
    used = last = 0
    for i in range(len(costs)):
        first, last, begin = last, table[_END, i], used
        if first < last:
            status = table[_STATUS, i]
            used = _append(points, begin, used, starts[i, 0], starts[i, 1])
            x, y = anchor_x, anchor_y = in_cells(frame, starts, i)
            total = leg = 0.0
            if status == ALREADY_THERE:
                first = last
            for at in range(first, last + (status != PARTIAL)):
                to_x, to_y = (centres[at, 0], centres[at, 1]) if at < last else in_cells(frame, goals, i)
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
                    used = _append(points, begin, used, frame[0] + x * frame[2], frame[1] + y * frame[2])
                    anchor_x, anchor_y, direct = x, y, step
                x, y, leg = to_x, to_y, direct
            costs[i] = (total + line_cost(layer, anchor_x, anchor_y, x, y)) * frame[2]
            if status == PARTIAL:
                used = _append(points, begin, used, frame[0] + x * frame[2], frame[1] + y * frame[2])
            else:
                used = _append(points, begin, used, goals[i, 0], goals[i, 1])
                table[_STATUS, i] = FOUND if used - begin > 1 else ALREADY_THERE
        table[_END, i] = used
    return used
