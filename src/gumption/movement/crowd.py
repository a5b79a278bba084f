"""The move phase: bodies of every kind avoid one another in one batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from gumption.expressions.view import View
from gumption.movement import motor_kernels as k
from gumption.movement import orca
from gumption.movement.body import Body
from gumption.movement.motor import Motor, MotorBatch
from gumption.movement.walls import outline
from gumption.native.arrays import Rows
from gumption.senses.world_map import WorldMap


class Crowd:
    def __init__(self, view: View, world_map: WorldMap) -> None:
        self._pool, self._world_map = view.pool, world_map
        self._walls: orca.Walls | None = None
        self._key: float | None = None

    def walls(self) -> orca.Walls | None:
        if (map_ := self._world_map.map) is not None and self._key != (key := self._world_map.key):
            segments = outline(map_)
            self._walls, self._key = orca.Walls(segments) if len(segments) else None, key
        return self._walls

    def mover(
        self, moving: Sequence[tuple[Body, Rows]], resting: Sequence[tuple[Body, Rows]]
    ) -> Callable[[], None]:
        """The move phase for these bodies, which the tick runs until the population changes."""
        return partial(self.move, moving, resting)

    def move(self, moving: Sequence[tuple[Body, Rows]], resting: Sequence[tuple[Body, Rows]] = ()) -> None:
        """Those that are `resting` take no part in this tick, but are in the way."""
        if not any(body.avoid for body, _ in moving):
            for body, rows in moving:
                body.move(rows)
            return
        batch = MotorBatch.of(
            sum(len(rows) for body, rows in (*moving, *resting) if body.radius and body.motor)
        )
        steered: list[tuple[Motor, Rows, MotorBatch]] = []
        for number, (body, rows) in enumerate((*moving, *resting)):
            moves = number < len(moving)
            if moves and body.is_player:
                body.move(rows)  # First, since this is what finds its velocity.
            if body.radius and body.motor:
                if moves and body.avoid:
                    body.motor.steer(rows, batch)
                    steered.append((body.motor, rows, batch))
                else:
                    body.motor.gather(rows, batch)
                batch = MotorBatch(batch.vectors, batch.scalars, batch.start + len(rows))
            if moves and not body.avoid and not body.is_player:
                body.move(rows)
        vectors, scalars = batch.vectors, batch.scalars
        safe = orca.avoid(
            vectors[k.POSITION],
            vectors[k.VELOCITY],
            vectors[k.WANTED],
            scalars[k.RADII],
            scalars[k.TOP_SPEEDS],
            scalars[k.HORIZONS],
            scalars[k.RANGES],
            scalars[k.NEIGHBOURS].astype(np.int64),
            scalars[k.STEERED] != 0,
            self.walls(),
            self._world_map.settings.dt,
            self._pool,
        )
        for motor, rows, part in steered:
            motor.finish(rows, part, safe)
