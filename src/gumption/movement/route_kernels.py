"""A navigator's kernels: which routes need work, what to search for, and how the paths are stored.

`at` holds a kind's columns. `pairs` holds a start for each row, and after those a goal for each.
"""

import math
from typing import Final

from gumption.core.layout import ID
from gumption.movement.route import (
    AT_GOAL,
    BESIDE_GOAL,
    CHECKED,
    COUNT,
    ENDING,
    FOLLOWING,
    GOAL,
    NEXT,
    OUT_OF_BUDGET,
    PARTIAL,
    POINTS,
    QUEUED,
    SEARCHING,
    STALE,
    STATE,
    UNREACHABLE,
)
from gumption.native.arrays import Bools, Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.navigation import base

# Places in `at`. From POSITION on come a column of the position and one of the order's goal, for each axis.
ROUTE, OWNER, REACH, POSITION = range(4)
LISTS: Final = 3

_KIND = "f8[:, ::1], u4[::1], i8[::1]"


@kernel(inline=True)
def _axes(at: Ints) -> int:
    return (len(at) - POSITION) // 2


@kernel(inline=True)
def _next_point(data: Floats, row: int, at: Ints) -> int:
    """Its first column."""
    number = min(max(int(data[at[ROUTE] + NEXT, row]), 0), POINTS - 1)
    return int(at[ROUTE]) + GOAL + _axes(at) * (number + 1)


@kernel(f"UniTuple(i8, 3)({_KIND}, f8, i8, i8, u4[:, ::1])")
def classify(
    data: Floats, rows: Rows, at: Ints, key: float, tick: int, repath: int, lists: Rows
) -> tuple[int, int, int]:
    """List and count the routes made for another map, those whose last leg's goal has moved, and those due."""
    route, unchecked, moved_goals, due = at[ROUTE], 0, 0, 0
    for row in rows:
        if not data[at[OWNER], row] > 0:
            continue
        state = data[route + STATE, row]
        # One that is at the point it searched for, and is still ordered on, has been moved or outrun.
        search = state in (SEARCHING, AT_GOAL)
        if state == FOLLOWING:
            moved = False
            for axis in range(_axes(at)):
                moved |= data[at[POSITION + 2 * axis + 1], row] != data[route + GOAL + axis, row]
            if data[route + CHECKED, row] != key:
                lists[0, unchecked] = row
                unchecked += 1
            last = data[route + NEXT, row] + 1 == data[route + COUNT, row]
            if moved and last and data[route + ENDING, row] == AT_GOAL:
                lists[1, moved_goals] = row
                moved_goals += 1
            search = data[route + QUEUED, row] > 0
            if moved or data[route + STALE, row] != 0:
                search |= (tick + int(data[ID, row])) % repath == 0
        if search:
            lists[2, due] = row
            due += 1
    return unchecked, moved_goals, due


@kernel(f"void({_KIND}, f8[:, ::1])")
def read_pairs(data: Floats, rows: Rows, at: Ints, pairs: Floats) -> None:
    for i in range(len(rows)):
        for axis in range(_axes(at)):
            pairs[i, axis] = data[at[POSITION + 2 * axis], rows[i]]
            pairs[len(rows) + i, axis] = data[at[POSITION + 2 * axis + 1], rows[i]]


@kernel(f"void({_KIND}, f8[::1])")
def retarget(data: Floats, rows: Rows, at: Ints, shares: Floats) -> None:
    """On the last leg, a goal that has moved and is still in the clear needs no search."""
    for i in range(len(rows)):
        if shares[i] > 1:
            row = rows[i]
            for axis in range(_axes(at)):
                goal = data[at[POSITION + 2 * axis + 1], row]
                data[at[ROUTE] + GOAL + axis, row] = data[_next_point(data, row, at) + axis, row] = goal


@kernel(f"void({_KIND}, f8[:, ::1], f8[:, ::1], b1[::1], b1, f8)")
def fit_endpoints(
    data: Floats,
    rows: Rows,
    at: Ints,
    pairs: Floats,
    fitted: Floats,
    walkable: Bools,
    free_movement: bool,
    leeway: float,
) -> None:
    """Change `fitted`, the nearest places with room for the body, into the pairs to search between."""
    for i in range(len(rows)):
        row, goal, squared = rows[i], len(rows) + i, 0.0
        # On a link, or between two waypoints, the only way on is to its end.
        bound = data[at[ROUTE] + STATE, row] == FOLLOWING and not (free_movement and walkable[i])
        for axis in range(_axes(at)):
            if bound:
                fitted[i, axis] = data[_next_point(data, row, at) + axis, row]
            offset = fitted[goal, axis] - pairs[goal, axis]
            squared += offset * offset
        shift = math.sqrt(squared)
        # A goal that only the body's size keeps it from counts as reached from the nearest place that fits.
        if not ((walkable[goal] and shift <= leeway) or shift <= data[at[REACH], row]):
            for axis in range(_axes(at)):
                fitted[goal, axis] = pairs[goal, axis]


@kernel(f"void({_KIND}, f8[:, ::1], f8[:, ::1], i8[::1], i8[::1], f8[:, ::1], f8)")
def store_paths(
    data: Floats,
    rows: Rows,
    at: Ints,
    pairs: Floats,
    fitted: Floats,
    statuses: Ints,
    ends: Ints,
    points: Floats,
    key: float,
) -> None:
    """Store the paths that were found, which under a budget are those of the first rows only."""
    route, axes = at[ROUTE], _axes(at)
    first = route + GOAL + axes
    for i in range(len(statuses)):
        row, goal, status = rows[i], len(rows) + i, statuses[i]
        begin, at_start, ending = ends[i - 1] if i else 0, True, AT_GOAL
        for axis in range(axes):
            at_start &= fitted[i, axis] == pairs[i, axis]
            data[route + GOAL + axis, row] = pairs[goal, axis]
            if abs(fitted[goal, axis] - pairs[goal, axis]) > 0:
                ending = BESIDE_GOAL
        if at_start and ends[i] - begin > 1:
            begin += 1
        count = ends[i] - begin
        if count > POINTS:
            count, ending = POINTS, SEARCHING
        elif status == base.PARTIAL:
            ending = PARTIAL
        for number in range(POINTS):
            for axis in range(axes):
                data[first + number * axes + axis, row] = (
                    points[begin + number, axis] if number < count else 0.0
                )
        state = FOLLOWING if count else ending
        if status == base.UNREACHABLE:
            state = UNREACHABLE
        elif status == base.OUT_OF_BUDGET:
            state = OUT_OF_BUDGET
        elif status == base.ALREADY_THERE:  # A start and a goal in one cell may still be a step apart.
            state, count = FOLLOWING, 1
            for axis in range(axes):
                data[first + axis, row] = fitted[goal, axis]
        data[route + STATE, row], data[route + COUNT, row], data[route + ENDING, row] = state, count, ending
        data[route + NEXT, row] = data[route + STALE, row] = data[route + QUEUED, row] = 0.0
        data[route + CHECKED, row] = key
