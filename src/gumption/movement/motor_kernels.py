"""A motor's kernels: what a body wants to do, and what its limits leave of that.

They share the batch that `orca.py` describes, with more rows of their own. One kind's bodies begin at `first`.
"""

import math
from typing import Final

import numpy as np

from gumption.core.layout import ID
from gumption.expressions.program import execute
from gumption.movement.motor import Motor
from gumption.movement.orca import (
    HORIZONS,
    NEIGHBOURS,
    POSITION,
    RADII,
    RANGES,
    STEERED,
    TOP_SPEEDS,
    VELOCITY,
    WANTED,
)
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
from gumption.movement.route_kernels import plan_routes
from gumption.movement.walls import SKIN, slide
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count

END, PROBE, VECTORS = range(WANTED + 1, WANTED + 4)
ON_LINK, SCALARS = range(STEERED + 1, STEERED + 3)

_EXACT: Final = 1e-9
_LOOK_EVERY: Final = 8  # Ticks.
_PATIENCE: Final = 1.0  # The seconds over which being hindered is averaged.
_LEAST_HORIZON: Final = 0.25  # Seconds.
_JAMMED: Final = 0.75
_YIELD_SECONDS: Final = 1.0
_RIGHT_OF_WAY_SECONDS: Final = 10.0
_NANOSECONDS_A_BODY: Final = 50.0

_BODIES = "Motor, u4[::1], f8[:, :, ::1], f8[:, ::1], i8"


@kernel("void(Motor, u4[::1])")
def drive(motor: Motor, rows: Rows) -> None:
    """A whole tick of movement, for bodies without avoidance."""
    vectors = memory.empty((VECTORS, len(rows), 2), np.float64)
    scalars = memory.empty((SCALARS, len(rows)), np.float64)
    steer(motor, rows, vectors, scalars, 0)
    finish(motor, rows, vectors, scalars, 0, vectors[WANTED])


@kernel(f"void({_BODIES})")
def steer(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Gather bodies, turn them towards their aims, and enter the velocities that they want."""
    if motor.navigator is not None:
        plan_routes(motor.navigator, rows)
    if motor.top_speed is not None:
        execute(motor.top_speed, rows)
    slices = slice_count(motor.world_map.threads, len(rows), _NANOSECONDS_A_BODY)
    if slices > 1 and motor.navigator is not None:
        motor.world_map.prepare_radius(motor.sight_radius)
    share(_steer_slice, slices, len(rows), motor, rows, vectors, scalars, first)


@kernel(f"void({_BODIES}, f8[:, ::1])")
def finish(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int, safe: Floats) -> None:
    """Write the velocities, which are the `safe` ones for steered bodies, and take the steps."""
    world_map = motor.world_map
    slices = slice_count(world_map.threads, len(rows), _NANOSECONDS_A_BODY)
    if slices > 1 and motor.integrates and world_map.has_map:
        world_map.prepare_radius(motor.clearance)
        world_map.prepare_radius(0.0)
    share(_finish_slice, slices, len(rows), motor, rows, vectors, scalars, first, safe)


@kernel(f"void(i8, i8, {_BODIES})")
def _steer_slice(
    start: int, stop: int, motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int
) -> None:
    if motor.navigator is not None:
        _pass_points(motor, rows[start:stop])
    gather(motor, rows[start:stop], vectors, scalars, first + start)
    _aim(motor, rows[start:stop], vectors, scalars, first + start)


@kernel(f"void(i8, i8, {_BODIES}, f8[:, ::1])")
def _finish_slice(
    start: int,
    stop: int,
    motor: Motor,
    rows: Rows,
    vectors: Floats,
    scalars: Floats,
    first: int,
    safe: Floats,
) -> None:
    _accelerate(motor, rows[start:stop], vectors, scalars, first + start, safe)
    if motor.integrates:
        _advance(motor, rows[start:stop], vectors, scalars, first + start)


@kernel(inline=True)
def _norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel(inline=True)
def _next(data: Floats, row: int, motor: Motor) -> int:
    return min(max(int(data[motor.route + NEXT, row]), 0), POINTS - 1)


@kernel(inline=True)
def _point(data: Floats, row: int, motor: Motor, number: int) -> tuple[float, float]:
    column = motor.route + GOAL + 2 * (min(number, POINTS - 1) + 1)
    return data[column, row], data[column + 1, row]


@kernel(inline=True)
def _is_link(data: Floats, row: int, motor: Motor, number: int) -> bool:
    """Whether the leg that ends at this point is one."""
    return (int(data[motor.links, row]) >> number) & 1 == 1


@kernel("void(Motor, u4[::1])")
def _pass_points(motor: Motor, rows: Rows) -> None:
    """Advance past the route points that are reached, and past a near one once the next is in sight.

    Now and then a body also looks at its current point, and searches again if that is out of sight.
    """
    data, route, tick, count = motor.table.data, motor.route, motor.view.state.tick, 0
    rays = memory.empty((2, 2 * len(rows), 2), np.float64)
    checks = memory.empty(2 * len(rows), np.int64)  # Twice the row, plus 1 for a ray to the point after.
    for row in rows:
        if data[route + STATE, row] != FOLLOWING:
            continue
        number, x, y = _next(data, row, motor), data[motor.x, row], data[motor.y, row]
        px, py = _point(data, row, motor, number)
        gap, ending = _norm(px - x, py - y), data[route + ENDING, row]
        last, on_link = number + 1 >= data[route + COUNT, row], _is_link(data, row, motor, number)
        strict = last or on_link or _is_link(data, row, motor, number + 1)
        near = motor.arrival if strict else 10 * SKIN
        if last and ending == AT_GOAL:
            near = _EXACT  # The node says how near is near enough.
        elif last and ending == SEARCHING and not on_link:
            near = max(near, motor.slack)
        if gap <= near:
            data[route + NEXT, row] = number + 1
            if last:
                data[route + STATE, row] = ending
            continue
        close = not strict and gap <= max(motor.slack, 2 * data[motor.pace, row] * motor.dt)
        for further in range(2):
            if close if further else not on_link and (tick + int(data[ID, row])) % _LOOK_EVERY == 0:
                rays[0, count, 0], rays[0, count, 1] = x, y
                rays[1, count, 0], rays[1, count, 1] = _point(data, row, motor, number + further)
                checks[count] = 2 * row + further
                count += 1
    if count == 0:
        return
    shares = motor.world_map.cast(rays[0][:count], rays[1][:count], motor.sight_radius)
    for i in range(count):
        row = checks[i] >> 1
        if checks[i] & 1:
            data[route + NEXT, row] += shares[i] > 1
        elif shares[i] <= 1 and data[route + QUEUED, row] == 0:
            data[route + QUEUED, row] = tick + 1


@kernel(inline=True)
def _overrun(data: Floats, row: int, motor: Motor, hx: float, hy: float, stopping: float) -> float:
    """How much of its `stopping` distance a body may still need at its next point. Corners leave less."""
    first = _next(data, row, motor)
    x, y = _point(data, row, motor, first)
    room, gone = stopping, 0.0
    for number in range(first + 1, min(int(data[motor.route + COUNT, row]), POINTS)):
        if gone >= room or _is_link(data, row, motor, number - 1) or _is_link(data, row, motor, number):
            break
        px, py = _point(data, row, motor, number)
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


@kernel(f"void({_BODIES})")
def gather(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Enter bodies in the batch as they are, to be avoided but not steered."""
    data = motor.table.data
    for k in range(len(rows)):
        row, i = rows[k], first + k
        vx, vy = data[motor.vx, row], data[motor.vy, row]
        if not _norm(vx, vy) < math.inf:
            vx = vy = 0.0
        vectors[POSITION, i, 0], vectors[POSITION, i, 1] = data[motor.x, row], data[motor.y, row]
        vectors[VELOCITY, i, 0], vectors[VELOCITY, i, 1] = vx, vy
        vectors[WANTED, i, 0] = vectors[WANTED, i, 1] = 0.0
        scalars[RADII, i], scalars[HORIZONS, i] = motor.radius, motor.horizon
        scalars[NEIGHBOURS, i] = motor.neighbours
        scalars[TOP_SPEEDS, i] = scalars[RANGES, i] = scalars[STEERED, i] = scalars[ON_LINK, i] = 0.0


@kernel(f"void({_BODIES})")
def _aim(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    data, dt, route, acceleration = motor.table.data, motor.dt, motor.route, motor.acceleration
    avoids, turn, turn_cos, turn_sin = (
        motor.hindered >= 0,
        motor.turn_rate * dt,
        motor.turn_cos,
        motor.turn_sin,
    )
    for k in range(len(rows)):
        row, i = rows[k], first + k
        x, y, pace = data[motor.x, row], data[motor.y, row], data[motor.pace, row]
        state, ax, ay = DIRECT if route < 0 else data[route + STATE, row], x, y
        if state == DIRECT:
            ax, ay = data[motor.gx, row], data[motor.gy, row]
        elif state == FOLLOWING:
            ax, ay = _point(data, row, motor, _next(data, row, motor))
            scalars[ON_LINK, i] = _is_link(data, row, motor, _next(data, row, motor))
        vectors[END, i, 0], vectors[END, i, 1] = ax, ay
        if avoids:
            top = scalars[TOP_SPEEDS, i] = data[motor.speed, row]
            scalars[RANGES, i] = motor.range if motor.range >= 0 else top * motor.horizon + 2 * motor.radius
            scalars[STEERED, i] = scalars[ON_LINK, i] == 0 and _norm(x, y) < math.inf
        gap = _norm(ax - x, ay - y)
        if not (pace > 0 and 0 < gap < math.inf):
            continue
        if avoids:
            # It will have stopped before it meets anybody beyond its goal, and would otherwise circle them.
            seconds = _norm(data[motor.gx, row] - x, data[motor.gy, row] - y) / pace
            scalars[HORIZONS, i] = min(motor.horizon, max(seconds, _LEAST_HORIZON))
        hx, hy, speed = (ax - x) / gap, (ay - y) / gap, min(pace, gap / dt)
        if acceleration < math.inf:
            stopping = pace * (pace / acceleration + dt) / 2
            room = (
                _overrun(data, row, motor, hx, hy, stopping) if state == FOLLOWING and gap < stopping else 0.0
            )
            if motor.receding >= 0 and ax == data[motor.gx, row] and ay == data[motor.gy, row]:
                # A goal that moves away at a quarter of the pace or more is not braked for at all.
                receding = data[motor.receding, row]
                if receding > 0:
                    speed, room = min(pace, gap / dt + receding), room + stopping * 4 * receding / pace
            speed = min(speed, _braking_speed(gap + room, acceleration, dt))
        fx, fy = data[motor.fx, row], data[motor.fy, row]
        size = _norm(fx, fy)
        if turn < math.pi and 0 < size < math.inf:
            fx, fy = fx / size, fy / size
            if fx * hx + fy * hy < turn_cos:
                side = turn_sin if fx * hy - fy * hx >= 0 else -turn_sin
                fx, fy = fx * turn_cos - fy * side, fy * turn_cos + fx * side
                # Slowly enough that the aim stays well outside its turning circle, or it would orbit.
                tight = motor.turn_rate * gap / (4 * abs(fx * hy - fy * hx) + _EXACT)
                speed, hx, hy = min(speed * max(fx * hx + fy * hy, 0.0), tight), fx, fy
        data[motor.fx, row], data[motor.fy, row] = hx, hy
        if avoids and data[motor.yielding, row] > 0:
            hx, hy = 0.6 * hy - 0.8 * hx, -0.6 * hx - 0.8 * hy  # Back and to the right.
        vectors[WANTED, i, 0], vectors[WANTED, i, 1] = hx * speed, hy * speed


@kernel(inline=True)
def _note_hindrance(data: Floats, row: int, motor: Motor, tick: int, lost: float) -> None:
    """`lost` is the share of its wanted progress that avoidance took."""
    dt, hindered = motor.dt, data[motor.hindered, row]
    gap = _norm(data[motor.gx, row] - data[motor.x, row], data[motor.gy, row] - data[motor.y, row])
    content = data[motor.reach, row] >= motor.arrival and gap <= 2 * motor.arrival
    data[motor.crowded, row] = content and lost > _JAMMED
    if data[motor.yielding, row] > 0:
        data[motor.yielding, row] = max(data[motor.yielding, row] - dt, 0.0)
        return
    hindered += (lost - hindered) * min(dt / _PATIENCE, 1.0)
    if hindered > _JAMMED:
        if motor.route >= 0:
            data[motor.route + STALE, row] = 1.0
        # In a jam, all who face one way back off together. The clock says which way, so that both get a turn.
        way = data[motor.fx, row] * 0.8 + data[motor.fy, row] * 0.6
        if (way < 0) == (int(tick * dt / _RIGHT_OF_WAY_SECONDS) % 2 == 0):
            data[motor.yielding, row], hindered = _YIELD_SECONDS, 0.5
    data[motor.hindered, row] = hindered if lost > 0 or hindered > 0.01 else 0.0


@kernel(f"void({_BODIES}, f8[:, ::1])")
def _accelerate(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int, safe: Floats) -> None:
    """Write the velocities, and enter where the steps end."""
    data, dt, tick = motor.table.data, motor.dt, motor.view.state.tick
    for k in range(len(rows)):
        row, i = rows[k], first + k
        vx, vy = vectors[WANTED, i, 0], vectors[WANTED, i, 1]
        if scalars[STEERED, i]:
            squared = vx * vx + vy * vy
            lost = 1 - (safe[i, 0] * vx + safe[i, 1] * vy) / squared if squared > 0 else 0.0
            _note_hindrance(data, row, motor, tick, min(lost, 1.0) if lost > _EXACT else 0.0)
            vx, vy = safe[i, 0], safe[i, 1]
        dx, dy = vx - vectors[VELOCITY, i, 0], vy - vectors[VELOCITY, i, 1]
        allowed = motor.acceleration * dt / _norm(dx, dy)
        if allowed < 1:
            vx, vy = vectors[VELOCITY, i, 0] + dx * allowed, vectors[VELOCITY, i, 1] + dy * allowed
        data[motor.vx, row], data[motor.vy, row] = vx, vy
        x, y = vectors[POSITION, i, 0] + vx * dt, vectors[POSITION, i, 1] + vy * dt
        speed = _norm(vx, vy)
        if speed > 0 and _norm(vectors[END, i, 0] - x, vectors[END, i, 1] - y) <= _EXACT:
            x, y = vectors[END, i, 0], vectors[END, i, 1]
        skin = SKIN / speed if speed > 0 else 0.0
        vectors[END, i, 0], vectors[END, i, 1] = x, y
        vectors[PROBE, i, 0], vectors[PROBE, i, 1] = x + vx * skin, y + vy * skin


@kernel(f"void({_BODIES})")
def _advance(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Take the steps. One that a wall stops slides along it."""
    data, world_map, last = motor.table.data, motor.world_map, first + len(rows)
    shares, blocked, count = memory.empty(0, np.float64), memory.empty(len(rows), np.uint32), 0
    starts, ends = memory.empty((len(rows), 2), np.float64), memory.empty((len(rows), 2), np.float64)
    if world_map.has_map and world_map.free_movement:
        shares = world_map.cast(vectors[POSITION][first:last], vectors[PROBE][first:last], motor.clearance)
    for k in range(len(rows)):
        row, i = rows[k], first + k
        if len(shares) == 0 or shares[k] > 1 or scalars[ON_LINK, i]:
            data[motor.x, row], data[motor.y, row] = vectors[END, i, 0], vectors[END, i, 1]
        elif data[motor.vx, row] != 0 or data[motor.vy, row] != 0:
            for axis in range(2):
                starts[count, axis], ends[count, axis] = vectors[POSITION, i, axis], vectors[END, i, axis]
            blocked[count] = row
            count += 1
    if count:
        slid = slide(world_map, starts[:count], ends[:count], motor.clearance)
        for k in range(count):
            row, x, y = blocked[k], slid[k, 0], slid[k, 1]
            data[motor.x, row], data[motor.vx, row] = x, (x - starts[k, 0]) / motor.dt
            data[motor.y, row], data[motor.vy, row] = y, (y - starts[k, 1]) / motor.dt
