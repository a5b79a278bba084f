"""The move phase: bodies of every kind avoid one another in one batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np

from gumption.expressions.view import View
from gumption.movement.batch import KIND, SCALARS, VECTORS
from gumption.movement.body import Body, move_alone
from gumption.movement.contacts import find_pairs, keep_apart, note_contacts
from gumption.movement.crossings import Crossings, cross_links
from gumption.movement.crowd_memory import measure_crowds
from gumption.movement.detours import STEPS_A_TICK, plan_detours
from gumption.movement.floors import follow_floors
from gumption.movement.grid_outline import outline
from gumption.movement.motor_kernels import gather, steer
from gumption.movement.orca import BIAS, index_bodies, safe_velocities
from gumption.movement.orca_walls import BodyWalls, CrowdWalls
from gumption.movement.progress import watch_game_moves
from gumption.movement.retreats import jammed_pairs, plan_retreats
from gumption.movement.right_of_way import favoured_side
from gumption.movement.stepping import accelerate, finish
from gumption.movement.wall_escape import leave_walls
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.grid.grid import Grid
from gumption.navigation.wall_index import Walls, indexed_walls_near
from gumption.senses.world_map import WorldMap


class Crowd(Struct):
    view: View
    dt: float
    bodies: Sequence[Body]
    layers: IntVector  # The number of each body's.
    walls: CrowdWalls
    # Only while a recording of 0.1.0 is played.
    outline_walls: Annotated[Callable[[], None], "void()"] | None
    crossings: Crossings

    def __init__(self, view: View, world_map: WorldMap) -> None:
        self.view, self._world_map, self.dt, self.bodies = view, world_map, world_map.settings.dt, []
        self.walls, self.crossings = CrowdWalls(kinds=[]), Crossings(navigators=[])
        self.outline_walls, self._outlined = None, -1.0

    def mover(self, bodies: Sequence[Body]) -> Callable[[], None]:
        """The move phase. It reads each body's `moving` and `resting` rows when it runs."""
        for body in bodies:
            body.assemble()
        names = sorted({body.layer for body in bodies})
        self.layers = np.array([names.index(body.layer) for body in bodies], np.int64)
        self.walls.kinds, self._outlined = [body.walls() for body in bodies], -1.0
        self.crossings.navigators = [body.navigator for body in bodies if body.navigator is not None]
        self.bodies = bodies
        return partial(move_bodies, self)

    def round_as_first_release(self) -> None:
        if isinstance(self._world_map.map, Grid):
            self.outline_walls = self._outline_walls

    def _outline_walls(self) -> None:
        if isinstance(grid := self._world_map.map, Grid) and self._outlined != (key := self._world_map.key):
            near = partial(indexed_walls_near, Walls(outline(grid)))
            self.walls.kinds, self._outlined = [BodyWalls(near=near, scale=1.0)] * len(self.bodies), key


@kernel("void(Crowd)")
def move_bodies(crowd: Crowd) -> None:
    bodies, layers = crowd.bodies, crowd.layers
    counts, avoids = memory.zeros(len(bodies), np.int64), memory.zeros(len(bodies), np.bool_)  # By layer.
    for number in range(len(bodies)):
        body = bodies[number]
        if body.motor is not None and body.motor.progress is not None and not body.motor.integrates:
            watch_game_moves(body.motor.progress, body.moving)
        avoids[layers[number]] |= body.avoids and len(body.moving) > 0
        if body.radius and body.motor is not None:
            counts[layers[number]] += len(body.moving) + len(body.resting)
    for layer in range(len(bodies)):
        if avoids[layer]:
            _move_together(crowd, layer, counts[layer])
    for number in range(len(bodies)):
        body = bodies[number]
        if len(body.moving) and not avoids[layers[number]]:
            move_alone(body)
        if body.navigator is not None and body.navigator.world_map.revision.was_linked:
            cross_links(crowd.crossings, body.navigator, body.moving)
        if body.floors is not None:
            follow_floors(body.floors, body.moving)
        if len(body.moving) and body.escape is not None:
            leave_walls(body.escape, body.moving)


@kernel("void(Crowd, i8, i8)")
def _move_together(crowd: Crowd, layer: int, count: int) -> None:
    """`count` is of the layer's bodies that can be in the way."""
    bodies, place = crowd.bodies, 0
    vectors = memory.empty((VECTORS, count, 2), np.float64)
    scalars = memory.empty((SCALARS, count), np.float64)
    firsts = memory.empty(len(bodies), np.int64)
    for number in range(len(bodies)):
        body, firsts[number] = bodies[number], place if crowd.layers[number] == layer else -1
        if len(body.moving) == 0 or firsts[number] < 0:
            continue
        if body.is_player:
            move_alone(body)  # First, since this is what finds its velocity.
        if body.radius and body.motor is not None:
            if body.avoids:
                steer(body.motor, body.moving, vectors, scalars, place)
                if body.navigator is not None:
                    body.navigator.world_map.prepare_walls()
            else:
                gather(body.motor, body.moving, vectors, scalars, place)
            for i in range(place, place + len(body.moving)):
                scalars[KIND, i] = number
            place += len(body.moving)
        if not body.avoids and not body.is_player:
            move_alone(body)
    for number in range(len(bodies) if place < count else 0):
        body = bodies[number]
        if body.radius and body.motor is not None and firsts[number] >= 0:
            gather(body.motor, body.resting, vectors, scalars, place)
            place += len(body.resting)
    if crowd.outline_walls is not None:
        crowd.outline_walls()
    _take_steps(crowd, vectors, scalars, firsts)


@kernel("void(Crowd, f8[:, :, ::1], f8[:, ::1], i8[::1])")
def _take_steps(crowd: Crowd, vectors: Floats, scalars: Floats, firsts: Ints) -> None:
    """For the bodies that avoid. Each kind's moving bodies begin in the batch at its one of `firsts`, or -1."""
    bodies, dt, tick = crowd.bodies, crowd.dt, crowd.view.state.tick
    side, allowance = favoured_side(tick, dt), STEPS_A_TICK
    frame, starts, records, order = index_bodies(vectors, scalars)
    safe = safe_velocities(
        frame, starts, records, order, vectors, scalars, crowd.walls, dt, BIAS, side, crowd.view.threads
    )
    for number in range(len(bodies)):
        body = bodies[number]
        if body.avoids and body.motor is not None and firsts[number] >= 0:
            accelerate(body.motor, body.moving, vectors, scalars, firsts[number], safe)
    pairs = find_pairs(frame, starts, records, order, vectors, scalars, dt)
    note_contacts(pairs, vectors, scalars)
    if len(pairs):
        keep_apart(pairs, vectors, scalars, crowd.walls, dt, side)
        measure_crowds(vectors, scalars)
    jammed = jammed_pairs(pairs, scalars, tick, dt)
    for turn in range(len(bodies)):
        number = (turn + tick) % len(bodies)  # So that no kind always has the last of the allowance.
        rows, motor = bodies[number].moving, bodies[number].motor
        if motor is not None and motor.crowd is not None and len(rows) and firsts[number] >= 0:
            finish(motor, rows, vectors, scalars, firsts[number])
            plan_retreats(motor, motor.crowd, rows, jammed, vectors, scalars, firsts[number], side)
            allowance -= plan_detours(motor, motor.crowd, rows, vectors, scalars, firsts[number], allowance)
