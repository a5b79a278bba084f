"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011).

Each neighbour and wall rules out a half-plane of velocities, and a body takes the best that is left. It reads
only the old velocities, so the order of bodies and the number of threads change nothing.

A batch is `vectors`, of shape (3 or more, bodies, 2), and `scalars`, of shape (6 or more, bodies).
"""

from __future__ import annotations

import math

import numpy as np

from gumption.core.errors import UsageError
from gumption.movement.orca_program import clamped, solve
from gumption.movement.orca_walls import Walls, allows, wall_planes
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count
from gumption.senses.neighbours import SEARCH_NANOSECONDS, Found, neighbour_grid, search_neighbours
from gumption.senses.spatial_kernels import Indices

POSITION, VELOCITY, WANTED = range(3)
RADII, TOP_SPEEDS, HORIZONS, RANGES, NEIGHBOURS, STEERED = range(6)

BIAS = 1.0
# A full turn would carry a queue along a wall, away from its doorway, and circle a goal among idle bodies.
_SLIGHT = 0.15
_NOTICED = 0.02  # Losing a smaller share of its progress is not worth a second solution.
_LARGEST = 1e50  # Products of a few such numbers are still finite.
_NANOSECONDS = SEARCH_NANOSECONDS + 300.0
_SPAN = 128


def avoid(
    positions: Floats,
    velocities: Floats,
    wanted: Floats,
    radii: Floats,
    max_speeds: Floats,
    horizons: Floats,
    ranges: Floats,
    neighbours: Ints,
    steered: Bools,
    walls: Walls | None,
    dt: float,
    threads: int = 1,
    *,
    bias: float = BIAS,
) -> Floats:
    """Velocities near the wanted ones that meet no other body for `horizons` seconds, and enter no wall.

    A body avoids its nearest `neighbours` closer than its range. One that is not `steered` keeps its velocity,
    and the others do all the avoiding. One that is held up veers right (when y is up) by up to a right
    angle, which breaks the symmetry of a meeting head on or in a ring. A `bias` of 0 turns that off.

    A body whose position is not finite meets nothing. Any other number that is not finite counts as 0, except
    that speeds, horizons and ranges may be infinite.
    """
    size = len(positions)
    if not 0.0 < dt < math.inf:
        raise UsageError(f"Avoidance needs a time step above 0, not {dt}.")
    vectors = {"positions": positions, "velocities": velocities, "wanted": wanted}
    scalars = {"radii": radii, "max_speeds": max_speeds, "horizons": horizons, "ranges": ranges}
    scalars |= {"neighbours": np.asarray(neighbours, np.float64), "steered": np.asarray(steered, np.float64)}
    batch = _stacked(vectors, size, 2), _stacked(scalars, size)
    return safe_velocities(*batch, walls or Walls(np.empty((0, 4))), dt, bias, threads)


def _stacked(arrays: dict[str, Floats], *shape: int) -> Floats:
    for name, values in arrays.items():
        if np.shape(values) != shape:
            raise UsageError(f"Avoidance needs {name} of shape {shape}, not {np.shape(values)}.")
    return np.array(list(arrays.values()), np.float64, order="C")


@kernel("f8[:, ::1](f8[:, :, ::1], f8[:, ::1], Walls, f8, f8, i8)")
def safe_velocities(
    vectors: Floats, scalars: Floats, walls: Walls, dt: float, bias: float, threads: int
) -> Floats:
    """`avoid`, for a batch."""
    size, width = scalars.shape[1], 0
    points, limits = memory.empty((2, size), np.float64), memory.empty(size, np.int64)
    for i in range(size):
        points[0, i], points[1, i] = vectors[POSITION, i, 0], vectors[POSITION, i, 1]
        limits[i] = int(min(scalars[NEIGHBOURS, i], size)) if scalars[STEERED, i] else 0
        width = max(width, limits[i])
    frame, starts, records, order = neighbour_grid(points, scalars[RANGES])
    indices, counts = memory.empty((size, width), np.int32), memory.empty(size, np.int32)
    found, slices = memory.empty((size, 2), np.float64), slice_count(threads, size, _NANOSECONDS)
    # fmt: off
    share(
        _avoid_spans, slices, slices, slices, frame, starts, records, order, limits, indices, counts,
        vectors, scalars, walls, dt, bias, found,
    )
    # fmt: on
    safe: Floats = memory.empty((size, 2), np.float64)
    for place in range(size):
        safe[order[place], 0], safe[order[place], 1] = found[place, 0], found[place, 1]
    return safe


_NEIGHBOURS = "i4[:, ::1], i4[::1]"
_BATCH = "f8[:, :, ::1], f8[:, ::1], Walls, f8, f8, f8[:, ::1]"


@kernel(f"void(i8, i8, i8, f8[::1], u4[::1], f8[::1], u4[::1], i8[::1], {_NEIGHBOURS}, {_BATCH})")
def _avoid_spans(
    first: int,
    last: int,
    slices: int,
    frame: Floats,
    starts: Indices,
    records: Floats,
    order: Indices,
    limits: Ints,
    indices: Found,
    counts: Found,
    vectors: Floats,
    scalars: Floats,
    walls: Walls,
    dt: float,
    bias: float,
    out: Floats,
) -> None:
    """The slices take spans of `order` by turns, since a dense part of a crowd costs far more than a sparse one."""
    seen = memory.zeros(len(walls.lines), np.bool_)
    for start in range(0, len(order), _SPAN):
        if not first <= start // _SPAN % slices < last:
            continue
        stop = min(start + _SPAN, len(order))
        search_neighbours(start, stop, frame, starts, records, order, limits, indices, counts)
        _steer(start, stop, order, seen, indices, counts, vectors, scalars, walls, dt, bias, out)


@kernel(inline=True)
def _vector(vectors: Floats, i: int) -> tuple[float, float]:
    x, y = vectors[np.uint64(i), 0], vectors[np.uint64(i), 1]
    return (x, y) if abs(x) + abs(y) < _LARGEST else (0.0, 0.0)


@kernel(inline=True)
def _radius(value: float) -> float:
    return value if 0.0 < value < _LARGEST else 0.0


@kernel(inline=True)
def _limit(value: float) -> float:
    return min(value, _LARGEST) if value > 0.0 else 0.0


@kernel
def _separation_direction(me: int, other: int) -> tuple[float, float]:
    """A direction for two bodies that nothing else tells apart. Each gets the opposite of the other's."""
    turn = (me + other) * 0.6180339887498949
    t = 2.0 * (turn - int(turn)) - 1.0
    scale = (1.0 if me < other else -1.0) / (1.0 + t * t)
    return (1.0 - t * t) * scale, 2.0 * t * scale


@kernel(inline=True)
def _escape(
    px: float, py: float, vx: float, vy: float, radius: float, rates: tuple[float, float], me: int, other: int
) -> tuple[float, float, float]:
    """The inward normal of the velocity obstacle's edge nearest to v, and how far outside of that edge v is.

    The other body is at p, and v is the velocity relative to it. `rates` are 1 / horizon and 1 / dt.
    """
    square = px * px + py * py
    leg = square - radius * radius
    # Bodies that overlap already must part within the tick.
    rate = rates[0] if leg > 0.0 else rates[1]
    wx, wy = px * rate - vx, py * rate - vy
    ahead, offset = wx * px + wy * py, wx * wx + wy * wy
    if leg <= 0.0 or (ahead > 0.0 and ahead * ahead > radius * radius * offset):
        length = math.sqrt(offset)
        if length < 1e-12:
            nx, ny = _separation_direction(me, other)
            return nx, ny, -radius * rate
        return wx / length, wy / length, length - radius * rate
    leg = math.sqrt(leg)
    leg = leg if px * vy - py * vx > 0.0 else -leg
    nx, ny = (px * radius + py * leg) / square, (py * radius - px * leg) / square
    return nx, ny, -(nx * vx + ny * vy)


@kernel(f"void(i8, i8, u4[::1], b1[::1], {_NEIGHBOURS}, {_BATCH})")
def _steer(
    start: int,
    stop: int,
    order: Indices,
    seen: Bools,
    indices: Found,
    counts: Found,
    vectors: Floats,
    scalars: Floats,
    walls: Walls,
    dt: float,
    bias: float,
    out: Floats,
) -> None:
    positions, velocities, wanted = vectors[POSITION], vectors[VELOCITY], vectors[WANTED]
    radii, max_speeds, horizons = scalars[RADII], scalars[TOP_SPEEDS], scalars[HORIZONS]
    steered, lines = scalars[STEERED], walls.lines
    grid = (lines, walls.frame, walls.starts, walls.entries)
    scratch = memory.empty((2, len(lines) + indices.shape[1], 3), np.float64)
    for place in range(np.uint32(start), np.uint32(stop)):
        me = int(order[place])
        vx, vy = _vector(velocities, me)
        if not steered[me]:
            out[place, 0], out[place, 1] = vx, vy
            continue
        x, y, radius, speed = positions[me, 0], positions[me, 1], _radius(radii[me]), _limit(max_speeds[me])
        horizon = max(_limit(horizons[me]), dt)
        goal_x, goal_y = _vector(wanted, me)
        goal_x, goal_y = clamped(goal_x, goal_y, speed)
        count, held, oncoming, rates = 0, False, False, (1.0 / horizon, 1.0 / dt)
        free = clamped(goal_x, goal_y, speed) == (goal_x, goal_y)  # Rounding may have left it too fast.
        for k in range(counts[place]):
            other = int(np.uint32(indices[place, k]))
            px, py = positions[other, 0] - x, positions[other, 1] - y
            ux, uy = _vector(velocities, other)
            both = radius + _radius(radii[other])
            if both == 0.0:
                continue
            nx, ny, room = _escape(px, py, vx - ux, vy - uy, both, rates, me, other)
            limit = nx * vx + ny * vy + (0.5 * room if steered[other] else room)
            scratch[0, count, 0], scratch[0, count, 1], scratch[0, count, 2] = nx, ny, limit
            count += 1
            free &= nx * goal_x + ny * goal_y <= limit
            if nx * goal_x + ny * goal_y > limit:
                wx, wy = _vector(wanted, other)
                held, oncoming = True, oncoming or steered[other] == 0 or wx * px + wy * py < 0.0
        goal, hard = (goal_x, goal_y), 0
        if free and (len(lines) == 0 or goal == (0.0, 0.0) or allows(grid, x, y, radius, goal, dt)):
            out[place, 0], out[place, 1] = goal
            continue
        planes, spare = scratch[0], scratch[1]
        if len(lines):
            planes, spare = spare, planes
            hard = wall_planes(grid, seen, (x, y, radius, speed, horizon), goal, dt, planes)
            for k in range(count):
                for part in range(3):
                    planes[hard + k, part] = spare[k, part]
            count += hard
        vx, vy = solve(planes, hard, count, speed, goal_x, goal_y, spare)
        lost = 1.0 - (vx * goal_x + vy * goal_y) / (goal_x * goal_x + goal_y * goal_y)
        if held and lost > _NOTICED:
            # t is the tangent of half the turn.
            t = bias * min(lost, 1.0) * (1.0 if oncoming and not hard else _SLIGHT)
            ahead, aside = (1.0 - t * t) / (1.0 + t * t), 2.0 * t / (1.0 + t * t)
            goal_x, goal_y = ahead * goal_x + aside * goal_y, ahead * goal_y - aside * goal_x
            vx, vy = solve(planes, hard, count, speed, goal_x, goal_y, spare)
        out[place, 0], out[place, 1] = (vx, vy) if abs(vx) + abs(vy) < math.inf else (0.0, 0.0)
