"""Optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha, 2011).

Each neighbour and wall rules out a half-plane of velocities, and a body takes the best that is left. It reads
only the old velocities, so the order of bodies and the number of threads change nothing.
"""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from gumption.core.errors import UsageError
from gumption.movement.batch import (
    FLOOR_GAP,
    HEIGHT,
    HORIZONS,
    KIND,
    MASSES,
    NEAR_TRAFFIC,
    NEIGHBOURS,
    POSITION,
    PRESSING,
    RADII,
    RANGES,
    SCALARS,
    SETTLED,
    STEERED,
    TOP_SPEEDS,
    TOUCHING,
    UNDER_WAY,
    VECTORS,
    VELOCITY,
    WANTED,
)
from gumption.movement.contacts import has_same_goal
from gumption.movement.orca_program import clamped, solve
from gumption.movement.orca_walls import MOST_WALLS, BodyWalls, CrowdWalls, allows, wall_planes
from gumption.movement.right_of_way import PRESS_SECONDS, limit_retreat, precedence, sidestep, stands_firm
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count
from gumption.navigation.points import norm
from gumption.navigation.wall_index import Walls, indexed_walls_near
from gumption.senses.neighbours import SEARCH_NANOSECONDS, Found, neighbour_grid, search_neighbours
from gumption.senses.spatial_kernels import Indices

BIAS = 1.0
# A full turn would carry a queue along a wall, away from its doorway, and circle a goal among idle bodies.
_SLIGHT = 0.15
_CROWD = 5  # Neighbours.
_IN_CROWD = 0.3  # The turn from a body that comes head on.
_SAME_WAY, _HEAD_ON = 0.25, 0.5  # Squared cosines.
_FOLLOWING_HORIZON = 0.25  # Seconds. Those who go the same way in a crowd can close up.
_SETTLING_SECONDS = 1.2
_WINNERS_PART = 0.4  # Of what it would otherwise do. With none, two streams lock instead of forming lanes.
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
    angle, which breaks the symmetry of a meeting head on. In a crowd it veers less, and follows more closely. A `bias`
    of 0 turns all that off.

    A body whose position is not finite meets nothing. Any other number that is not finite counts as 0, except
    that speeds, horizons and ranges may be infinite.
    """
    size = len(positions)
    if not 0.0 < dt < math.inf:
        raise UsageError(f"Avoidance needs a time step above 0, not {dt}.")
    vectors = {"positions": positions, "velocities": velocities, "wanted": wanted}
    scalars = {"radii": radii, "max_speeds": max_speeds, "horizons": horizons, "ranges": ranges}
    scalars |= {"neighbours": np.asarray(neighbours, np.float64), "steered": np.asarray(steered, np.float64)}
    batch = np.zeros((VECTORS, size, 2)), np.zeros((SCALARS, size))
    batch[0][: len(vectors)], batch[1][: len(scalars)] = _stacked(vectors, size, 2), _stacked(scalars, size)
    batch[1][MASSES] = batch[1][UNDER_WAY] = 1.0
    own = BodyWalls(near=None if walls is None else partial(indexed_walls_near, walls), scale=1.0)
    return safe_velocities(*index_bodies(*batch), *batch, CrowdWalls(kinds=[own]), dt, bias, 1.0, threads)


def _stacked(arrays: dict[str, Floats], *shape: int) -> Floats:
    for name, values in arrays.items():
        if np.shape(values) != shape:
            raise UsageError(f"Avoidance needs {name} of shape {shape}, not {np.shape(values)}.")
    return np.array(list(arrays.values()), np.float64, order="C")


@kernel("(f8[::1], u4[::1], f8[::1], u4[::1])(f8[:, :, ::1], f8[:, ::1])")
def index_bodies(vectors: Floats, scalars: Floats) -> tuple[Floats, Indices, Floats, Indices]:
    """A `neighbour_grid` of the batch."""
    points = memory.empty((2, scalars.shape[1]), np.float64)
    for i in range(scalars.shape[1]):
        points[0, i], points[1, i] = vectors[POSITION, i, 0], vectors[POSITION, i, 1]
    return neighbour_grid(points, scalars[RANGES])


@kernel(
    "f8[:, ::1](f8[::1], u4[::1], f8[::1], u4[::1], f8[:, :, ::1], f8[:, ::1], CrowdWalls, f8, f8, f8, i8)"
)
def safe_velocities(
    frame: Floats, starts: Indices, records: Floats, order: Indices,
    vectors: Floats, scalars: Floats, walls: CrowdWalls, dt: float, bias: float, side: float, threads: int,
) -> Floats:  # fmt: skip
    """`avoid`, for a batch and its `index_bodies`. It also fills in NEAR_TRAFFIC, and TOUCHING for `find_pairs`."""
    size, width = scalars.shape[1], 0
    limits = memory.empty(size, np.int64)
    for i in range(size):
        limits[i] = int(min(scalars[NEIGHBOURS, i], size)) if scalars[STEERED, i] else 0
        width = max(width, limits[i])
    indices, counts = memory.empty((size, width), np.int32), memory.empty(size, np.int32)
    found, slices = memory.empty((size, 2), np.float64), slice_count(threads, size, _NANOSECONDS)
    # fmt: off
    share(
        _avoid_spans, slices, slices, slices, frame, starts, records, order, limits, indices, counts,
        vectors, scalars, walls, dt, bias, side, found,
    )
    # fmt: on
    safe: Floats = memory.empty((size, 2), np.float64)
    for place in range(size):
        safe[order[place], 0], safe[order[place], 1] = found[place, 0], found[place, 1]
    return safe


_NEIGHBOURS = "i4[:, ::1], i4[::1]"
_STEERING = "f8[:, :, ::1], f8[:, ::1], CrowdWalls, f8, f8, f8, f8[:, ::1]"


@kernel(f"void(i8, i8, i8, f8[::1], u4[::1], f8[::1], u4[::1], i8[::1], {_NEIGHBOURS}, {_STEERING})")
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
    walls: CrowdWalls,
    dt: float,
    bias: float,
    side: float,
    out: Floats,
) -> None:
    """The slices take spans of `order` by turns, since a dense part of a crowd costs far more than a sparse one."""
    for start in range(0, len(order), _SPAN):
        if not first <= start // _SPAN % slices < last:
            continue
        stop = min(start + _SPAN, len(order))
        search_neighbours(
            start,
            stop,
            frame,
            starts,
            records,
            order,
            limits,
            scalars[HEIGHT],
            scalars[FLOOR_GAP, 0],
            indices,
            counts,
        )
        _steer(start, stop, order, indices, counts, vectors, scalars, walls, dt, bias, side, out)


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


@kernel(inline=True)
def _part(vectors: Floats, scalars: Floats, me: int, other: int, side: float) -> float:
    """How much of the dodging falls to me: the lighter does more, and so does one that gives way."""
    if not scalars[STEERED, other]:
        return 1.0
    part: float = scalars[MASSES, other] / (scalars[MASSES, me] + scalars[MASSES, other])
    mine, theirs = scalars[PRESSING, me], scalars[PRESSING, other]
    # Even a small share of the dodging would sweep an idle body along with a stream.
    if scalars[UNDER_WAY, other] > scalars[UNDER_WAY, me] and stands_firm(scalars, me, other):
        return 0.0
    if scalars[UNDER_WAY, me] > scalars[UNDER_WAY, other] and stands_firm(scalars, other, me):
        return 1.0
    if not (mine > 0 or theirs > 0):
        return part
    if precedence(vectors, scalars, me, other, side) < 0:
        return 1.0 if theirs > 0 else part
    if not mine > 0:
        return part
    return _WINNERS_PART * part if mine <= PRESS_SECONDS and scalars[UNDER_WAY, other] else 0.0


@kernel
def _idle_velocity(
    vectors: Floats, scalars: Floats, me: int, neighbours: Found, side: float, vx: float, vy: float
) -> tuple[float, float]:
    """A sidestep for the nearest who needs one, or else (vx, vy). It notes whether traffic is near."""
    for other in neighbours:
        if scalars[UNDER_WAY, other]:
            scalars[NEAR_TRAFFIC, me] = 1.0
        if scalars[PRESSING, other] > 0 and not (
            scalars[SETTLED, me] and has_same_goal(vectors, scalars, me, int(np.uint32(other)))
        ):
            aside = sidestep(vectors, scalars, me, int(np.uint32(other)), side)
            if aside != (0.0, 0.0):
                return aside
    return vx, vy


@kernel(f"void(i8, i8, u4[::1], {_NEIGHBOURS}, {_STEERING})")
def _steer(
    start: int,
    stop: int,
    order: Indices,
    indices: Found,
    counts: Found,
    vectors: Floats,
    scalars: Floats,
    walls: CrowdWalls,
    dt: float,
    bias: float,
    side: float,
    out: Floats,
) -> None:
    positions, velocities, wanted = vectors[POSITION], vectors[VELOCITY], vectors[WANTED]
    radii, max_speeds, horizons = scalars[RADII], scalars[TOP_SPEEDS], scalars[HORIZONS]
    steered, kept_settled = scalars[STEERED], max(1.0 - dt / _SETTLING_SECONDS, 0.0)
    lines = memory.empty((MOST_WALLS, 5), np.float64)
    scratch = memory.empty((2, MOST_WALLS + indices.shape[1], 3), np.float64)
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
        pressing, under_way = scalars[PRESSING, me] > 0, scalars[UNDER_WAY, me] != 0
        if counts[place]:
            nearest = int(np.uint32(indices[place, 0]))
            if norm(positions[nearest, 0] - x, positions[nearest, 1] - y) < 3 * radius + 2 * speed * dt:
                scalars[TOUCHING, me] = 1.0
        if not under_way:
            goal_x, goal_y = _idle_velocity(
                vectors, scalars, me, indices[place][: counts[place]], side, goal_x, goal_y
            )
        in_crowd, pace = bias != 0 and (pressing or counts[place] >= _CROWD), norm(goal_x, goal_y)
        rates = (1.0 / horizon, 1.0 / dt)
        following = (max(rates[0], min(1.0 / _FOLLOWING_HORIZON, rates[1])), rates[1])
        count, held, oncoming, obstructed = 0, False, False, False
        free = clamped(goal_x, goal_y, speed) == (goal_x, goal_y)  # Rounding may have left it too fast.
        for k in range(counts[place]):
            other = int(np.uint32(indices[place, k]))
            px, py = positions[other, 0] - x, positions[other, 1] - y
            ux, uy = _vector(velocities, other)
            both, part = radius + _radius(radii[other]), _part(vectors, scalars, me, other, side)
            if both == 0.0 or part == 0.0:
                continue
            # The cosine of the angle between their headings has this sign, and is this over the root of `scale`.
            wx, wy = wanted[other, 0], wanted[other, 1]
            alike, scale = wx * goal_x + wy * goal_y, (wx * wx + wy * wy) * pace * pace
            follows = in_crowd and under_way and alike * abs(alike) > _SAME_WAY * scale
            # Two who have settled at one goal expect each other to slow down, or the crowd would drift on.
            is_idle = not under_way and not scalars[UNDER_WAY, other]
            settled = is_idle and scalars[SETTLED, me] * scalars[SETTLED, other] != 0
            kept = kept_settled if settled and has_same_goal(vectors, scalars, me, other) else 1.0
            nx, ny, room = _escape(
                px, py, kept * (vx - ux), kept * (vy - uy), both, following if follows else rates, me, other
            )
            # The one that does less of the dodging takes more of any room to spare.
            limit = kept * (nx * vx + ny * vy) + (part if room < 0 or part == 1.0 else 1.0 - part) * room
            scratch[0, count, 0], scratch[0, count, 1], scratch[0, count, 2] = nx, ny, limit
            count += 1
            free &= nx * goal_x + ny * goal_y <= limit
            if nx * goal_x + ny * goal_y > limit:
                head_on = alike * abs(alike) < -_HEAD_ON * scale and scalars[UNDER_WAY, other] != 0
                oncoming |= wx * px + wy * py < 0.0 and (head_on or not in_crowd)
                # An idle one that leaves it most of the dodging will not step aside.
                oncoming |= in_crowd and part > 0.6 and not scalars[UNDER_WAY, other]
                held, obstructed = True, obstructed or steered[other] == 0
        goal, hard, own = (goal_x, goal_y), 0, walls.kinds[int(scalars[KIND, me])]
        if free and (goal == (0.0, 0.0) or allows(own, lines, x, y, scalars[HEIGHT, me], radius, goal, dt)):
            out[place, 0], out[place, 1] = goal
            continue
        planes, spare = scratch[0], scratch[1]
        if own.near is not None:
            planes, spare = spare, planes
            hard = wall_planes(
                own, lines, (x, y, scalars[HEIGHT, me], radius, speed, horizon), goal, dt, planes
            )
            for k in range(count):
                for part in range(3):
                    planes[hard + k, part] = spare[k, part]
            count += hard
        vx, vy = solve(planes, hard, count, speed, goal_x, goal_y, spare)
        lost = 1.0 - (vx * goal_x + vy * goal_y) / (goal_x * goal_x + goal_y * goal_y)
        if held and lost > _NOTICED:
            # t is the tangent of half the turn.
            lost, oncoming = min(lost, 1.0), oncoming or obstructed
            t = bias * lost * (1.0 if oncoming and not hard else _SLIGHT)
            if in_crowd:
                # Veering would smear a queue along a wall. Asking for more speed makes it prefer a way past to waiting.
                t = bias * lost * (_IN_CROWD if oncoming else 0.0)
                haste = 1.0 + bias * lost * (-0.5 if oncoming else 1.0)
                goal_x, goal_y = goal_x * haste, goal_y * haste
            ahead, aside = (1.0 - t * t) / (1.0 + t * t), 2.0 * t / (1.0 + t * t)
            goal_x, goal_y = ahead * goal_x + aside * goal_y, ahead * goal_y - aside * goal_x
            vx, vy = solve(planes, hard, count, speed, goal_x, goal_y, spare)
        if not obstructed:
            vx, vy = limit_retreat(vectors, scalars, me, vx, vy)
        out[place, 0], out[place, 1] = (vx, vy) if abs(vx) + abs(vy) < math.inf else (0.0, 0.0)
