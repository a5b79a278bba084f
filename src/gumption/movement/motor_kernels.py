"""A motor's first half: what a body wants to do, within its limits.

They share the batch that `batch.py` describes. One kind's bodies begin at `first`.
"""

import math
from typing import Final

import numpy as np

from gumption.core.layout import ID
from gumption.expressions.program import execute
from gumption.movement.batch import (
    BODIES,
    END,
    FLOOR_GAP,
    GOAL_HEIGHT,
    GOAL_POINT,
    HEIGHT,
    HORIZONS,
    IDS,
    MASSES,
    NEIGHBOURS,
    ON_LINK,
    POSITION,
    RADII,
    RANGES,
    SCALARS,
    STEERED,
    STEP,
    TOP_SPEEDS,
    UNDER_WAY,
    VECTORS,
    VELOCITY,
    WANTED,
)
from gumption.movement.crowd_memory import CrowdMemory, recall
from gumption.movement.legs import is_held
from gumption.movement.motor import EXACT, NANOSECONDS_A_BODY, Motor
from gumption.movement.retreats import steer_retreats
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
    STATE,
    next_leg,
)
from gumption.movement.route_kernels import plan_routes
from gumption.movement.stepping import accelerate, finish
from gumption.movement.walls import SKIN
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count
from gumption.navigation.points import norm

_LOOK_EVERY: Final = 8  # Ticks.
_LEAST_HORIZON: Final = 0.25  # Seconds.
_PRESSING_HORIZON: Final = 0.15
# How wide of a corner a body in a crowd aims: a share of its distance, and in radii.
_WIDE, _WIDEST = 0.15, 10.0


@kernel("void(Motor, u4[::1])")
def drive(motor: Motor, rows: Rows) -> None:
    """A whole tick of movement, for bodies without avoidance."""
    vectors = memory.empty((VECTORS, len(rows), 2), np.float64)
    scalars = memory.empty((SCALARS, len(rows)), np.float64)
    steer(motor, rows, vectors, scalars, 0)
    accelerate(motor, rows, vectors, scalars, 0, vectors[WANTED])
    finish(motor, rows, vectors, scalars, 0)


@kernel(f"void(Motor, {BODIES})")
def steer(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Gather bodies, turn them towards their aims, and enter the velocities that they want."""
    if motor.navigator is not None:
        plan_routes(motor.navigator, rows)
    if motor.top_speed is not None:
        execute(motor.top_speed, rows)
    slices = slice_count(motor.world_map.threads, len(rows), NANOSECONDS_A_BODY)
    if slices > 1 and motor.navigator is not None:
        motor.world_map.prepare_radius(motor.sight_radius)
    share(_steer_slice, slices, len(rows), motor, rows, vectors, scalars, first)


@kernel(f"void(i8, i8, Motor, {BODIES})")
def _steer_slice(
    start: int, stop: int, motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int
) -> None:
    if motor.navigator is not None:
        _pass_points(motor, rows[start:stop])
    gather(motor, rows[start:stop], vectors, scalars, first + start)
    if motor.crowd is not None:
        _pass_vias(motor, motor.crowd, rows[start:stop])
    _aim(motor, rows[start:stop], vectors, scalars, first + start)
    if motor.crowd is not None:
        recall(motor.crowd, rows[start:stop], vectors, scalars, first + start)
        steer_retreats(motor.crowd, rows[start:stop], vectors, scalars, first + start)


@kernel(inline=True)
def _point(data: Floats, row: int, motor: Motor, number: int) -> tuple[float, float]:
    column = motor.route + GOAL + motor.axes * (min(number, POINTS - 1) + 1)
    return data[column, row], data[column + 1, row]


@kernel(inline=True)
def _height_of(data: Floats, row: int, motor: Motor, number: int) -> float:
    """That of a point, on a map with floors."""
    return float(data[motor.route + GOAL + 3 * (min(number, POINTS - 1) + 1) + 2, row])


@kernel(inline=True)
def _is_link(data: Floats, row: int, motor: Motor, number: int) -> bool:
    """Whether the leg that ends at this point is one."""
    return (int(data[motor.links, row]) >> number) & 1 == 1


@kernel(inline=True)
def _is_held(data: Floats, row: int, motor: Motor) -> bool:
    return motor.navigator is not None and is_held(motor.navigator, data, row)


@kernel("void(Motor, u4[::1])")
def _pass_points(motor: Motor, rows: Rows) -> None:
    """Advance past the route points that are reached, and past a near one once the next is in sight.

    Now and then a body also looks at its current point, and searches again if that is out of sight.
    """
    data, route, tick, count = motor.table.data, motor.route, motor.view.state.tick, 0
    rays = memory.empty((2, 2 * len(rows), motor.axes), np.float64)
    checks = memory.empty(2 * len(rows), np.int64)  # Twice the row, plus 1 for a ray to the point after.
    for row in rows:
        if data[route + STATE, row] != FOLLOWING or _is_held(data, row, motor):
            continue
        number, x, y = next_leg(data, motor.route, row), data[motor.x, row], data[motor.y, row]
        px, py = _point(data, row, motor, number)
        gap, ending = norm(px - x, py - y), data[route + ENDING, row]
        last, on_link = number + 1 >= data[route + COUNT, row], _is_link(data, row, motor, number)
        if on_link and motor.axes == 3:
            gap = norm(gap, _height_of(data, row, motor, number) - data[motor.height, row])
        strict = last or on_link or _is_link(data, row, motor, number + 1)
        near = motor.arrival if strict else 10 * SKIN
        if last and ending == AT_GOAL:
            near = EXACT  # The node says how near is near enough.
        elif last and ending == SEARCHING and not on_link:
            near = max(near, motor.slack)
        if gap <= near:
            data[route + NEXT, row] = number + 1
            if last:
                data[route + STATE, row] = ending
            continue
        close = not strict and gap <= max(motor.slack, 2 * data[motor.pace, row] * motor.dt)
        # A crowd can carry it past a point.
        if motor.crowd is not None and data[motor.crowd.pressing, row] > 0:
            close |= not strict and (tick + int(data[ID, row])) % (_LOOK_EVERY // 2) == 0
        for further in range(2):
            if close if further else not on_link and (tick + int(data[ID, row])) % _LOOK_EVERY == 0:
                rays[0, count, 0], rays[0, count, 1] = x, y
                rays[1, count, 0], rays[1, count, 1] = _point(data, row, motor, number + further)
                if motor.axes == 3:
                    rays[0, count, 2] = data[motor.height, row]
                    rays[1, count, 2] = _height_of(data, row, motor, number + further)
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


@kernel("void(Motor, CrowdMemory, u4[::1])")
def _pass_vias(motor: Motor, crowd: CrowdMemory, rows: Rows) -> None:
    """Advance past the corners of detours. After the last, a body looks again at once."""
    data = motor.table.data
    for row in rows:
        left = int(data[crowd.vias, row])
        if left == 0:
            continue
        via = crowd.vias + 2 * left - 1
        dx, dy = data[via, row] - data[motor.x, row], data[via + 1, row] - data[motor.y, row]
        if left == 1:
            if norm(dx, dy) <= motor.arrival:
                data[crowd.retraces, row] = 0.0
            continue
        is_past = (
            dx * (data[via - 2, row] - data[via, row]) + dy * (data[via - 1, row] - data[via + 1, row]) < 0
        )
        near = max(motor.slack if is_past else motor.radius, data[motor.pace, row] * motor.dt)
        data[crowd.vias, row] -= norm(dx, dy) <= near


@kernel("(f8, f8)(Motor, i8)")
def _wide_of_corner(motor: Motor, row: int) -> tuple[float, float]:
    """Where a body in a crowd aims. If all aimed at the corner itself, they would round it in single file."""
    data, world_map = motor.table.data, motor.world_map
    number = next_leg(data, motor.route, row)
    x, y = _point(data, row, motor, number)
    is_last = number + 1 >= data[motor.route + COUNT, row]
    if is_last or not world_map.free_movement or (int(data[motor.links, row]) >> number) & 3:
        return x, y
    dx, dy = x - data[motor.x, row], y - data[motor.y, row]
    after_x, after_y = _point(data, row, motor, number + 1)
    wide = min(_WIDE, _WIDEST * motor.radius / norm(dx, dy))
    wide = wide if dx * (after_y - y) > dy * (after_x - x) else -wide
    ray = memory.empty((2, motor.axes), np.float64)
    if motor.axes == 3:
        ray[0, 2] = ray[1, 2] = _height_of(data, row, motor, number)
    ray[0, 0], ray[0, 1], ray[1, 0], ray[1, 1] = x, y, x + 2 * wide * dy, y - 2 * wide * dx
    wide *= min(world_map.cast(ray[:1], ray[1:], motor.sight_radius)[0], 1.0)  # At most half way across.
    return x + wide * dy, y - wide * dx


@kernel(inline=True)
def _overrun(data: Floats, row: int, motor: Motor, hx: float, hy: float, stopping: float) -> float:
    """How much of its `stopping` distance a body may still need at its next point. Corners leave less."""
    first = next_leg(data, motor.route, row)
    x, y = _point(data, row, motor, first)
    room, gone = stopping, 0.0
    for number in range(first + 1, min(int(data[motor.route + COUNT, row]), POINTS)):
        if gone >= room or _is_link(data, row, motor, number - 1) or _is_link(data, row, motor, number):
            break
        px, py = _point(data, row, motor, number)
        leg = norm(px - x, py - y)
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


@kernel(f"void(Motor, {BODIES})")
def gather(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Enter bodies in the batch as they are, to be avoided but not steered."""
    data = motor.table.data
    for k in range(len(rows)):
        row, i = rows[k], first + k
        vx, vy = data[motor.vx, row], data[motor.vy, row]
        if not norm(vx, vy) < math.inf:
            vx = vy = 0.0
        vectors[POSITION, i, 0], vectors[POSITION, i, 1] = data[motor.x, row], data[motor.y, row]
        vectors[VELOCITY, i, 0], vectors[VELOCITY, i, 1] = vx, vy
        vectors[STEP, i, 0], vectors[STEP, i, 1] = vx, vy
        vectors[WANTED, i, 0] = vectors[WANTED, i, 1] = 0.0
        vectors[GOAL_POINT, i, 0] = vectors[GOAL_POINT, i, 1] = 0.0
        scalars[IDS, i] = data[ID, row]
    settings = (
        (RADII, motor.radius),
        (HORIZONS, motor.horizon),
        (NEIGHBOURS, motor.neighbours),
        (MASSES, motor.mass),
        (FLOOR_GAP, motor.floor_gap),
    )
    for number in range(SCALARS):
        value, cells = 0.0, scalars[number][first : first + len(rows)]
        for setting, given in settings:
            value = given if setting == number else value
        for k in range(len(cells) if number != IDS else 0):
            cells[k] = value
    for k in range(len(rows) if motor.axes == 3 else 0):
        row = rows[k]
        scalars[HEIGHT, first + k] = data[motor.height, row]
        scalars[GOAL_HEIGHT, first + k] = data[
            motor.goal_height if data[motor.pace, row] > 0 else motor.height, row
        ]


@kernel(f"void(Motor, {BODIES})")
def _aim(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    data, dt, route, acceleration = motor.table.data, motor.dt, motor.route, motor.acceleration
    avoids, turn, turn_cos, turn_sin = (
        motor.crowd is not None,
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
        elif state == FOLLOWING and not _is_held(data, row, motor):
            ax, ay = _point(data, row, motor, next_leg(data, motor.route, row))
            scalars[ON_LINK, i] = _is_link(data, row, motor, next_leg(data, motor.route, row))
        detours = False
        if motor.crowd is not None and data[motor.crowd.vias, row] > 0 and not scalars[ON_LINK, i]:
            via = motor.crowd.vias + 2 * int(data[motor.crowd.vias, row]) - 1
            if state in (DIRECT, FOLLOWING):
                ax, ay, detours = data[via, row], data[via + 1, row], True
        if (
            motor.crowd is not None
            and data[motor.crowd.pressing, row] > 0
            and state == FOLLOWING
            and not detours
        ):
            ax, ay = _wide_of_corner(motor, row)
        vectors[END, i, 0], vectors[END, i, 1] = ax, ay
        if avoids:
            top = scalars[TOP_SPEEDS, i] = data[motor.speed, row]
            scalars[RANGES, i] = motor.range if motor.range >= 0 else top * motor.horizon + 2 * motor.radius
            scalars[STEERED, i] = scalars[ON_LINK, i] == 0 and norm(x, y) < math.inf and top > 0
        gap = norm(ax - x, ay - y)
        if not (pace > 0 and 0 < gap < math.inf):
            continue
        scalars[UNDER_WAY, i] = 1.0
        if motor.crowd is not None:
            # It will have stopped before it meets anybody beyond its goal, and would otherwise circle them.
            seconds = norm(data[motor.gx, row] - x, data[motor.gy, row] - y) / pace
            scalars[HORIZONS, i] = min(motor.horizon, max(seconds, _LEAST_HORIZON))
            if data[motor.crowd.pressing, row] > 0:
                scalars[HORIZONS, i] = min(scalars[HORIZONS, i], _PRESSING_HORIZON)
        hx, hy, speed = (ax - x) / gap, (ay - y) / gap, min(pace, gap / dt)
        if acceleration < math.inf:
            stopping = pace * (pace / acceleration + dt) / 2
            room = (
                _overrun(data, row, motor, hx, hy, stopping) if state == FOLLOWING and gap < stopping else 0.0
            )
            if detours:
                room = stopping / 2
            if motor.receding >= 0 and ax == data[motor.gx, row] and ay == data[motor.gy, row]:
                # A goal that moves away at a quarter of the pace or more is not braked for at all.
                receding = data[motor.receding, row]
                if receding > 0:
                    speed, room = min(pace, gap / dt + receding), room + stopping * 4 * receding / pace
            speed = min(speed, _braking_speed(gap + room, acceleration, dt))
        fx, fy = data[motor.fx, row], data[motor.fy, row]
        size = norm(fx, fy)
        if turn < math.pi and 0 < size < math.inf:
            fx, fy = fx / size, fy / size
            if fx * hx + fy * hy < turn_cos:
                side = turn_sin if fx * hy - fy * hx >= 0 else -turn_sin
                fx, fy = fx * turn_cos - fy * side, fy * turn_cos + fx * side
                # Slowly enough that the aim stays well outside its turning circle, or it would orbit.
                tight = motor.turn_rate * gap / (4 * abs(fx * hy - fy * hx) + EXACT)
                speed, hx, hy = min(speed * max(fx * hx + fy * hy, 0.0), tight), fx, fy
        data[motor.fx, row], data[motor.fy, row] = hx, hy
        vectors[WANTED, i, 0], vectors[WANTED, i, 1] = hx * speed, hy * speed
