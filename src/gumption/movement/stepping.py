"""A motor's second half: the velocity that a body's acceleration allows, and the step that the walls do."""

import math

import numpy as np

from gumption.movement.batch import (
    BODIES,
    END,
    HEIGHT,
    LOST,
    MOVED_ASIDE,
    ON_LINK,
    POSITION,
    PROBE,
    STEERED,
    STEP,
    VELOCITY,
    WANTED,
)
from gumption.movement.crowd_memory import JAMMED, remember
from gumption.movement.motor import EXACT, NANOSECONDS_A_BODY, Motor
from gumption.movement.progress import note_gain
from gumption.movement.route import DIRECT, STALE, STATE
from gumption.movement.walls import SKIN, slide
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.threads import share, slice_count
from gumption.navigation.points import norm


@kernel(inline=True)
def _limited(motor: Motor, vectors: Floats, i: int, vx: float, vy: float) -> tuple[float, float]:
    """The velocity nearest to this one that the body can reach in a tick."""
    dx, dy = vx - vectors[VELOCITY, i, 0], vy - vectors[VELOCITY, i, 1]
    allowed = motor.acceleration * motor.dt / norm(dx, dy)
    if allowed < 1:
        return vectors[VELOCITY, i, 0] + dx * allowed, vectors[VELOCITY, i, 1] + dy * allowed
    return vx, vy


@kernel(f"void(Motor, {BODIES}, f8[:, ::1])")
def accelerate(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int, safe: Floats) -> None:
    """Write the velocities, which go towards the `safe` ones for steered bodies, and enter them as the steps."""
    data = motor.table.data
    for k in range(len(rows)):
        row, i = rows[k], first + k
        vx, vy = vectors[WANTED, i, 0], vectors[WANTED, i, 1]
        if scalars[STEERED, i]:
            squared = vx * vx + vy * vy
            lost = 1 - (safe[i, 0] * vx + safe[i, 1] * vy) / squared if squared > 0 else 0.0
            scalars[LOST, i] = min(lost, 1.0) if lost > EXACT else 0.0
            scalars[MOVED_ASIDE, i] = vx != safe[i, 0] or vy != safe[i, 1]
            vx, vy = safe[i, 0], safe[i, 1]
        vx, vy = _limited(motor, vectors, i, vx, vy)
        data[motor.vx, row], data[motor.vy, row] = vectors[STEP, i, 0], vectors[STEP, i, 1] = vx, vy


@kernel(f"void(Motor, {BODIES})")
def finish(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Take the steps, and note what came of them."""
    world_map = motor.world_map
    slices = slice_count(world_map.threads, len(rows), NANOSECONDS_A_BODY)
    if slices > 1 and motor.integrates and world_map.has_map:
        world_map.prepare_radius(motor.clearance)
        world_map.prepare_radius(0.0)
    share(_finish_slice, slices, len(rows), motor, rows, vectors, scalars, first)


@kernel(f"void(i8, i8, Motor, {BODIES})")
def _finish_slice(
    start: int, stop: int, motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int
) -> None:
    rows, first = rows[start:stop], first + start
    _end_steps(motor, rows, vectors, scalars, first)
    if motor.integrates:
        _advance(motor, rows, vectors, scalars, first)
    _note_steps(motor, rows, vectors, scalars, first)
    if motor.crowd is not None:
        remember(motor.crowd, rows, vectors, scalars, first)


@kernel(f"void(Motor, {BODIES})")
def _end_steps(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Enter where the steps end. A contact changes a step at once, and the velocity as fast as it can follow."""
    data, dt = motor.table.data, motor.dt
    for k in range(len(rows)):
        row, i = rows[k], first + k
        vx, vy = vectors[STEP, i, 0], vectors[STEP, i, 1]
        dx, dy = data[motor.vx, row] - vx, data[motor.vy, row] - vy
        if dx != 0 or dy != 0:
            wx, wy = vectors[WANTED, i, 0], vectors[WANTED, i, 1]
            if dx * wx + dy * wy > 0:
                scalars[LOST, i] = min(scalars[LOST, i] + (dx * wx + dy * wy) / (wx * wx + wy * wy), 1.0)
            scalars[MOVED_ASIDE, i] = 1.0
            data[motor.vx, row], data[motor.vy, row] = _limited(motor, vectors, i, vx, vy)
        x, y = vectors[POSITION, i, 0] + vx * dt, vectors[POSITION, i, 1] + vy * dt
        speed = norm(vx, vy)
        if speed > 0 and norm(vectors[END, i, 0] - x, vectors[END, i, 1] - y) <= EXACT:
            x, y = vectors[END, i, 0], vectors[END, i, 1]
        skin = SKIN / speed if speed > 0 else 0.0
        vectors[END, i, 0], vectors[END, i, 1] = x, y
        vectors[PROBE, i, 0], vectors[PROBE, i, 1] = x + vx * skin, y + vy * skin


@kernel(f"void(Motor, {BODIES})")
def _advance(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Take the steps. One that a wall stops slides along it."""
    data, world_map, last = motor.table.data, motor.world_map, first + len(rows)
    shares, blocked, count = memory.empty(0, np.float64), memory.empty(len(rows), np.uint32), 0
    starts, ends = (
        memory.empty((len(rows), motor.axes), np.float64),
        memory.empty((len(rows), motor.axes), np.float64),
    )
    if motor.axes == 3:
        for k in range(len(rows)):
            starts[k, 2] = ends[k, 2] = scalars[HEIGHT, first + k]
            for axis in range(2):
                starts[k, axis], ends[k, axis] = (
                    vectors[POSITION, first + k, axis],
                    vectors[PROBE, first + k, axis],
                )
        shares = world_map.cast(starts, ends, motor.clearance)
    elif world_map.has_map and world_map.free_movement:
        shares = world_map.cast(vectors[POSITION][first:last], vectors[PROBE][first:last], motor.clearance)
    for k in range(len(rows)):
        row, i = rows[k], first + k
        if len(shares) == 0 or shares[k] > 1 or scalars[ON_LINK, i]:
            data[motor.x, row], data[motor.y, row] = vectors[END, i, 0], vectors[END, i, 1]
        elif vectors[STEP, i, 0] != 0 or vectors[STEP, i, 1] != 0:
            starts[count, -1] = ends[count, -1] = scalars[HEIGHT, i]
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


@kernel(f"void(Motor, {BODIES})")
def _note_steps(motor: Motor, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Enter each STEP as it was taken, and note the progress that it made."""
    data, dt, route = motor.table.data, motor.dt, motor.route
    for k in range(len(rows)):
        row, i = rows[k], first + k
        vx, vy = data[motor.vx, row], data[motor.vy, row]
        if motor.integrates:
            vx = (data[motor.x, row] - vectors[POSITION, i, 0]) / dt
            vy = (data[motor.y, row] - vectors[POSITION, i, 1]) / dt
        vx, vy = (vx, vy) if norm(vx, vy) < math.inf else (0.0, 0.0)
        vectors[STEP, i, 0], vectors[STEP, i, 1] = vx, vy
        wx, wy = vectors[WANTED, i, 0], vectors[WANTED, i, 1]
        wanted = norm(wx, wy)
        if not (wanted > 0 and data[motor.pace, row] > 0) or (
            route >= 0 and data[route + STATE, row] == DIRECT
        ):
            continue
        if motor.progress is not None and motor.integrates:
            # One that is speeding up or turning back as hard as it can is not held up.
            before = (vectors[VELOCITY, i, 0] * wx + vectors[VELOCITY, i, 1] * wy) / wanted
            speed = (vx * wx + vy * wy) / wanted
            if (
                scalars[LOST, i] > 0
                or speed >= 0.5 * wanted
                or not speed - before >= 0.1 * motor.acceleration * dt
            ):
                note_gain(motor.progress, data, row, speed * dt, wanted * dt)
        if motor.crowd is not None and route >= 0 and data[motor.crowd.hindered, row] > JAMMED:
            data[route + STALE, row] = 1.0
