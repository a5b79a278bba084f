"""The move phase: bodies of every kind avoid one another in one batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np

from gumption.expressions.view import View
from gumption.movement.batch import SCALARS, VECTORS
from gumption.movement.body import Body, move_alone
from gumption.movement.contacts import exchange_news, find_pairs, keep_apart
from gumption.movement.crowd_memory import measure_crowds
from gumption.movement.detours import STEPS_A_TICK, plan_detours
from gumption.movement.motor_kernels import gather, steer
from gumption.movement.orca import BIAS, index_bodies, safe_velocities
from gumption.movement.orca_walls import Walls
from gumption.movement.progress import watch_game_moves
from gumption.movement.retreats import jammed_pairs, plan_retreats
from gumption.movement.right_of_way import favoured_side
from gumption.movement.stepping import accelerate, finish
from gumption.movement.wall_escape import leave_walls
from gumption.movement.walls import outline
from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.senses.world_map import WorldMap


class Crowd(Struct):
    view: View
    world_map: WorldMap
    dt: float
    bodies: Sequence[Body]
    walls: Walls
    walls_key: float  # The map's key when they were outlined.
    update_walls: Annotated[Callable[[], None], "void()"]

    def __init__(self, view: View, world_map: WorldMap) -> None:
        self.view, self.world_map, self.dt, self.bodies = view, world_map, world_map.settings.dt, []
        self.walls, self.walls_key, self.update_walls = Walls(np.empty((0, 4))), -1.0, self._update_walls

    def mover(self, bodies: Sequence[Body]) -> Callable[[], None]:
        """The move phase. It reads each body's `moving` and `resting` rows when it runs."""
        for body in bodies:
            body.assemble()
        self.bodies = bodies
        return partial(move_bodies, self)

    def _update_walls(self) -> None:
        if (map_ := self.world_map.map) is not None and self.walls_key != (key := self.world_map.key):
            self.walls, self.walls_key = Walls(outline(map_)), key


@kernel("void(Crowd)")
def move_bodies(crowd: Crowd) -> None:
    bodies, count, avoids = crowd.bodies, 0, False
    for number in range(len(bodies)):
        body = bodies[number]
        if body.motor is not None and body.motor.progress is not None and not body.motor.integrates:
            watch_game_moves(body.motor.progress, body.moving)
        avoids |= body.avoids and len(body.moving) > 0
        if body.radius and body.motor is not None:
            count += len(body.moving) + len(body.resting)
    if avoids:
        _move_together(crowd, count)
    for number in range(len(bodies)):
        body = bodies[number]
        if len(body.moving) and not avoids:
            move_alone(body)
        if len(body.moving) and body.escape is not None:
            leave_walls(body.escape, body.moving)


@kernel("void(Crowd, i8)")
def _move_together(crowd: Crowd, count: int) -> None:
    """`count` is of the bodies that can be in the way."""
    bodies, world_map, place = crowd.bodies, crowd.world_map, 0
    vectors = memory.empty((VECTORS, count, 2), np.float64)
    scalars = memory.empty((SCALARS, count), np.float64)
    firsts = memory.empty(len(bodies), np.int64)
    for number in range(len(bodies)):
        body, firsts[number] = bodies[number], place
        if len(body.moving) == 0:
            continue
        if body.is_player:
            move_alone(body)  # First, since this is what finds its velocity.
        if body.radius and body.motor is not None:
            if body.avoids:
                steer(body.motor, body.moving, vectors, scalars, place)
            else:
                gather(body.motor, body.moving, vectors, scalars, place)
            place += len(body.moving)
        if not body.avoids and not body.is_player:
            move_alone(body)
    for number in range(len(bodies) if place < count else 0):
        body = bodies[number]
        if body.radius and body.motor is not None:
            gather(body.motor, body.resting, vectors, scalars, place)
            place += len(body.resting)
    if world_map.has_map and world_map.edit_key() != crowd.walls_key:
        crowd.update_walls()
    _take_steps(crowd, vectors, scalars, firsts)


@kernel("void(Crowd, f8[:, :, ::1], f8[:, ::1], i8[::1])")
def _take_steps(crowd: Crowd, vectors: Floats, scalars: Floats, firsts: Ints) -> None:
    """For the bodies that avoid. Each kind's moving bodies begin in the batch at its one of `firsts`."""
    bodies, dt, tick = crowd.bodies, crowd.dt, crowd.view.state.tick
    side, allowance = favoured_side(tick, dt), STEPS_A_TICK
    frame, starts, records, order = index_bodies(vectors, scalars)
    safe = safe_velocities(
        frame, starts, records, order, vectors, scalars, crowd.walls, dt, BIAS, side, crowd.view.threads
    )
    for number in range(len(bodies)):
        body = bodies[number]
        if body.avoids and body.motor is not None:
            accelerate(body.motor, body.moving, vectors, scalars, firsts[number], safe)
    pairs = find_pairs(frame, starts, records, order, vectors, scalars, dt)
    exchange_news(pairs, vectors, scalars)
    if len(pairs):
        keep_apart(pairs, vectors, scalars, crowd.walls, dt, side)
        measure_crowds(vectors, scalars)
    jammed = jammed_pairs(pairs, scalars, tick, dt)
    for turn in range(len(bodies)):
        number = (turn + tick) % len(bodies)  # So that no kind always has the last of the allowance.
        rows, motor = bodies[number].moving, bodies[number].motor
        if motor is not None and motor.crowd is not None and len(rows):
            finish(motor, rows, vectors, scalars, firsts[number])
            plan_retreats(motor, motor.crowd, rows, jammed, vectors, scalars, firsts[number], side)
            allowance -= plan_detours(motor, motor.crowd, rows, vectors, scalars, firsts[number], allowance)
