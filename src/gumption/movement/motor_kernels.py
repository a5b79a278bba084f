"""A motor's kernels: what a body wants to do, and what its limits leave of that.

They share a batch: `vectors` of shape (VECTORS, bodies, 2) and `scalars` of shape (SCALARS, bodies), in which
one kind's rows begin at `start`. `at` has the kind's columns, and `spec` its numbers.
"""

import math
from typing import Final

from gumption.core.layout import ID
from gumption.movement.route import (
    AT_GOAL,
    COUNT,
    DIRECT,
    ENDING,
    FOLLOWING,
    GOAL,
    NEXT,
    POINTS,
    QUEUED,
    SEARCHING,
    STALE,
    STATE,
)
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.native.maths import cos, sin

VECTORS: Final = 5
POSITION, VELOCITY, WANTED, END, PROBE = range(VECTORS)
SCALARS: Final = 7
RADII, TOP_SPEEDS, HORIZONS, RANGES, NEIGHBOURS, STEERED, ON_LINK = range(SCALARS)

# Places in `at`. A column that the kind lacks is -1.
X, Y, VX, VY, FX, FY, GX, GY, PACE, SPEED, REACH, ROUTE, LINKS, HINDERED, YIELDING, CROWDED = range(16)
# Places in `spec`. ACCELERATION and TURN, which is in radians a second, are infinite without a limit.
DT, RADIUS, HORIZON, RANGE, MOST_NEIGHBOURS, ACCELERATION, TURN, SLACK, ARRIVAL = range(9)

# A step is tested this far past its end, because a body exactly on a fence could leave by either side.
SKIN: Final = 1e-6
_EXACT: Final = 1e-9
_LOOK_EVERY: Final = 8  # Ticks.
_PATIENCE: Final = 1.0  # The seconds over which being hindered is averaged.
_LEAST_HORIZON: Final = 0.25  # Seconds.
_JAMMED: Final = 0.75
_YIELD_SECONDS: Final = 1.0
_RIGHT_OF_WAY_SECONDS: Final = 10.0

_KIND = "f8[:, ::1], u4[::1], i8[::1], f8[::1]"
_BATCH = "f8[:, :, ::1], f8[:, ::1], i8"


@kernel(inline=True)
def _norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel(inline=True)
def _next(data: Floats, row: int, at: Ints) -> int:
    return min(max(int(data[at[ROUTE] + NEXT, row]), 0), POINTS - 1)


@kernel(inline=True)
def _point(data: Floats, row: int, at: Ints, number: int) -> tuple[float, float]:
    column = at[ROUTE] + GOAL + 2 * (min(number, POINTS - 1) + 1)
    return data[column, row], data[column + 1, row]


@kernel(inline=True)
def _is_link(data: Floats, row: int, at: Ints, number: int) -> bool:
    """Whether the leg that ends at this point is one."""
    return (int(data[at[LINKS], row]) >> number) & 1 == 1


@kernel(f"i8({_KIND}, i8, f8[:, :, ::1], i8[::1])")
def list_sight_checks(
    data: Floats, rows: Rows, at: Ints, spec: Floats, tick: int, rays: Floats, checks: Ints
) -> int:
    """Advance past the route points that are reached, and list the rays that decide about the others.

    A check is twice the row, plus 1 if its ray is to the point after the next.
    """
    route, count = at[ROUTE], 0
    for row in rows:
        if data[route + STATE, row] != FOLLOWING:
            continue
        number, x, y = _next(data, row, at), data[at[X], row], data[at[Y], row]
        px, py = _point(data, row, at, number)
        gap, ending = _norm(px - x, py - y), data[route + ENDING, row]
        last, on_link = number + 1 >= data[route + COUNT, row], _is_link(data, row, at, number)
        strict = last or on_link or _is_link(data, row, at, number + 1)
        near = spec[ARRIVAL] if strict else 10 * SKIN
        if last and ending == AT_GOAL:
            near = _EXACT  # The node says how near is near enough.
        elif last and ending == SEARCHING and not on_link:
            near = max(near, spec[SLACK])
        if gap <= near:
            data[route + NEXT, row] = number + 1
            if last:
                data[route + STATE, row] = ending
            continue
        close = not strict and gap <= max(spec[SLACK], 2 * data[at[PACE], row] * spec[DT])
        for further in range(2):
            if close if further else not on_link and (tick + int(data[ID, row])) % _LOOK_EVERY == 0:
                rays[0, count, 0], rays[0, count, 1] = x, y
                rays[1, count, 0], rays[1, count, 1] = _point(data, row, at, number + further)
                checks[count] = 2 * row + further
                count += 1
    return count


@kernel("void(f8[:, ::1], i8, i8, i8[::1], f8[::1])")
def apply_sight_checks(data: Floats, route: int, tick: int, checks: Ints, shares: Floats) -> None:
    """Skip a near point once the next is in sight. Search again if the current point is out of sight."""
    for i in range(len(shares)):
        row = checks[i] >> 1
        if checks[i] & 1:
            data[route + NEXT, row] += shares[i] > 1
        elif shares[i] <= 1 and data[route + QUEUED, row] == 0:
            data[route + QUEUED, row] = tick + 1


@kernel(inline=True)
def _overrun(data: Floats, row: int, at: Ints, hx: float, hy: float, stopping: float) -> float:
    """How much of its `stopping` distance a body may still need at its next point. Corners leave less."""
    first = _next(data, row, at)
    x, y = _point(data, row, at, first)
    room, gone = stopping, 0.0
    for number in range(first + 1, min(int(data[at[ROUTE] + COUNT, row]), POINTS)):
        if gone >= room or _is_link(data, row, at, number - 1) or _is_link(data, row, at, number):
            break
        px, py = _point(data, row, at, number)
        leg = _norm(px - x, py - y)
        if leg > 0:
            lx, ly = (px - x) / leg, (py - y) / leg
            straight = max(hx * lx + hy * ly, 0.0)
            room = min(room, gone + stopping * straight * straight)
            x, y, hx, hy = px, py, lx, ly
            gone += leg
    return min(room, gone)


@kernel
def _braking_speed(distance: float, acceleration: float, dt: float) -> float:
    """The greatest from which whole ticks of braking end within the distance."""
    ticks = (math.sqrt(1 + 8 * distance / (acceleration * dt * dt)) - 1) / 2
    if not ticks < 1e15:
        return math.inf
    ticks = float(int(ticks))
    return distance / ((ticks + 1) * dt) + ticks * acceleration * dt / 2


@kernel(f"void({_KIND}, {_BATCH})")
def gather(
    data: Floats, rows: Rows, at: Ints, spec: Floats, vectors: Floats, scalars: Floats, start: int
) -> None:
    """Enter bodies in the batch as they are, to be avoided but not steered."""
    for k in range(len(rows)):
        row, i = rows[k], start + k
        vx, vy = data[at[VX], row], data[at[VY], row]
        if not _norm(vx, vy) < math.inf:
            vx = vy = 0.0
        vectors[POSITION, i, 0], vectors[POSITION, i, 1] = data[at[X], row], data[at[Y], row]
        vectors[VELOCITY, i, 0], vectors[VELOCITY, i, 1] = vx, vy
        vectors[WANTED, i, 0] = vectors[WANTED, i, 1] = 0.0
        scalars[RADII, i], scalars[HORIZONS, i] = spec[RADIUS], spec[HORIZON]
        scalars[NEIGHBOURS, i] = spec[MOST_NEIGHBOURS]
        scalars[TOP_SPEEDS, i] = scalars[RANGES, i] = scalars[STEERED, i] = scalars[ON_LINK, i] = 0.0


@kernel(f"void({_KIND}, {_BATCH})")
def steer(
    data: Floats, rows: Rows, at: Ints, spec: Floats, vectors: Floats, scalars: Floats, start: int
) -> None:
    """Gather bodies, turn them towards their aims, and enter the velocities that they want."""
    gather(data, rows, at, spec, vectors, scalars, start)
    dt, route, acceleration, avoids = spec[DT], at[ROUTE], spec[ACCELERATION], at[HINDERED] >= 0
    turn = min(spec[TURN] * dt, math.pi)
    turn_cos, turn_sin = cos(turn), sin(turn)
    for k in range(len(rows)):
        row, i = rows[k], start + k
        x, y, pace = data[at[X], row], data[at[Y], row], data[at[PACE], row]
        state, ax, ay = DIRECT if route < 0 else data[route + STATE, row], x, y
        if state == DIRECT:
            ax, ay = data[at[GX], row], data[at[GY], row]
        elif state == FOLLOWING:
            ax, ay = _point(data, row, at, _next(data, row, at))
            scalars[ON_LINK, i] = _is_link(data, row, at, _next(data, row, at))
        vectors[END, i, 0], vectors[END, i, 1] = ax, ay
        if avoids:
            top = scalars[TOP_SPEEDS, i] = data[at[SPEED], row]
            scalars[RANGES, i] = spec[RANGE] if spec[RANGE] >= 0 else top * spec[HORIZON] + 2 * spec[RADIUS]
            scalars[STEERED, i] = scalars[ON_LINK, i] == 0 and _norm(x, y) < math.inf
        gap = _norm(ax - x, ay - y)
        if not (pace > 0 and 0 < gap < math.inf):
            continue
        if avoids:
            # It will have stopped before it meets anybody beyond its goal, and would otherwise circle them.
            seconds = _norm(data[at[GX], row] - x, data[at[GY], row] - y) / pace
            scalars[HORIZONS, i] = min(spec[HORIZON], max(seconds, _LEAST_HORIZON))
        hx, hy, speed = (ax - x) / gap, (ay - y) / gap, min(pace, gap / dt)
        if acceleration < math.inf:
            stopping = pace * (pace / acceleration + dt) / 2
            room = _overrun(data, row, at, hx, hy, stopping) if state == FOLLOWING and gap < stopping else 0.0
            speed = min(speed, _braking_speed(gap + room, acceleration, dt))
        fx, fy = data[at[FX], row], data[at[FY], row]
        size = _norm(fx, fy)
        if turn < math.pi and 0 < size < math.inf:
            fx, fy = fx / size, fy / size
            if fx * hx + fy * hy < turn_cos:
                side = turn_sin if fx * hy - fy * hx >= 0 else -turn_sin
                fx, fy = fx * turn_cos - fy * side, fy * turn_cos + fx * side
                # Slowly enough that the aim stays well outside its turning circle, or it would orbit.
                tight = spec[TURN] * gap / (4 * abs(fx * hy - fy * hx) + _EXACT)
                speed, hx, hy = min(speed * max(fx * hx + fy * hy, 0.0), tight), fx, fy
        data[at[FX], row], data[at[FY], row] = hx, hy
        if avoids and data[at[YIELDING], row] > 0:
            hx, hy = 0.6 * hy - 0.8 * hx, -0.6 * hx - 0.8 * hy  # Back and to the right.
        vectors[WANTED, i, 0], vectors[WANTED, i, 1] = hx * speed, hy * speed


@kernel(inline=True)
def _note_hindrance(data: Floats, row: int, at: Ints, spec: Floats, tick: int, lost: float) -> None:
    """`lost` is the share of its wanted progress that avoidance took."""
    dt, hindered = spec[DT], data[at[HINDERED], row]
    gap = _norm(data[at[GX], row] - data[at[X], row], data[at[GY], row] - data[at[Y], row])
    content = data[at[REACH], row] >= spec[ARRIVAL] and gap <= 2 * spec[ARRIVAL]
    data[at[CROWDED], row] = content and lost > _JAMMED
    if data[at[YIELDING], row] > 0:
        data[at[YIELDING], row] = max(data[at[YIELDING], row] - dt, 0.0)
        return
    hindered += (lost - hindered) * min(dt / _PATIENCE, 1.0)
    if hindered > _JAMMED:
        if at[ROUTE] >= 0:
            data[at[ROUTE] + STALE, row] = 1.0
        # In a jam, all who face one way back off together. The clock says which way, so that both get a turn.
        way = data[at[FX], row] * 0.8 + data[at[FY], row] * 0.6
        if (way < 0) == (int(tick * dt / _RIGHT_OF_WAY_SECONDS) % 2 == 0):
            data[at[YIELDING], row], hindered = _YIELD_SECONDS, 0.5
    data[at[HINDERED], row] = hindered if lost > 0 or hindered > 0.01 else 0.0


@kernel(f"void({_KIND}, {_BATCH}, f8[:, ::1], i8)")
def accelerate(
    data: Floats,
    rows: Rows,
    at: Ints,
    spec: Floats,
    vectors: Floats,
    scalars: Floats,
    start: int,
    safe: Floats,
    tick: int,
) -> None:
    """Write the velocities, which are the `safe` ones for steered bodies, and enter where the steps end."""
    dt = spec[DT]
    for k in range(len(rows)):
        row, i = rows[k], start + k
        vx, vy = vectors[WANTED, i, 0], vectors[WANTED, i, 1]
        if scalars[STEERED, i]:
            squared = vx * vx + vy * vy
            lost = 1 - (safe[i, 0] * vx + safe[i, 1] * vy) / squared if squared > 0 else 0.0
            _note_hindrance(data, row, at, spec, tick, min(lost, 1.0) if lost > _EXACT else 0.0)
            vx, vy = safe[i, 0], safe[i, 1]
        dx, dy = vx - vectors[VELOCITY, i, 0], vy - vectors[VELOCITY, i, 1]
        share = spec[ACCELERATION] * dt / _norm(dx, dy)
        if share < 1:
            vx, vy = vectors[VELOCITY, i, 0] + dx * share, vectors[VELOCITY, i, 1] + dy * share
        data[at[VX], row], data[at[VY], row] = vx, vy
        x, y = vectors[POSITION, i, 0] + vx * dt, vectors[POSITION, i, 1] + vy * dt
        speed = _norm(vx, vy)
        if speed > 0 and _norm(vectors[END, i, 0] - x, vectors[END, i, 1] - y) <= _EXACT:
            x, y = vectors[END, i, 0], vectors[END, i, 1]
        skin = SKIN / speed if speed > 0 else 0.0
        vectors[END, i, 0], vectors[END, i, 1] = x, y
        vectors[PROBE, i, 0], vectors[PROBE, i, 1] = x + vx * skin, y + vy * skin


@kernel("i8(f8[:, ::1], u4[::1], i8[::1], f8[:, :, ::1], f8[:, ::1], i8, f8[::1], i8[::1])")
def advance(
    data: Floats,
    rows: Rows,
    at: Ints,
    vectors: Floats,
    scalars: Floats,
    start: int,
    shares: Floats,
    blocked: Ints,
) -> int:
    """Take the steps that no wall stops, which without `shares` is all. List and count the others."""
    count = 0
    for k in range(len(rows)):
        row, i = rows[k], start + k
        if len(shares) == 0 or shares[k] > 1 or scalars[ON_LINK, i]:
            data[at[X], row], data[at[Y], row] = vectors[END, i, 0], vectors[END, i, 1]
        elif data[at[VX], row] != 0 or data[at[VY], row] != 0:
            blocked[count] = k
            count += 1
    return count
