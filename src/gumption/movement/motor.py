"""Moves bodies that cannot simply be placed along their paths: they have limits, avoid others or meet walls."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.core.layout import Column
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.movement import motor_kernels as k
from gumption.movement import walls
from gumption.movement.body_spec import BodySpec
from gumption.movement.navigator import Navigator
from gumption.native.arrays import Floats, Rows
from gumption.senses.linker import SpatialLinker

_NO_WALLS: Floats = np.empty(0)
_NANOSECONDS_A_BODY = 80


class MotorBatch(NamedTuple):
    """The motor kernels' arrays for the bodies of one or more kinds. One kind's rows begin at `start`."""

    vectors: Floats
    scalars: Floats
    start: int = 0

    @classmethod
    def of(cls, count: int) -> MotorBatch:
        return cls(np.empty((k.VECTORS, count, 2)), np.empty((k.SCALARS, count)))


class Motor:
    def __init__(self, linker: SpatialLinker, body: BodySpec, navigator: Navigator | None) -> None:
        self._body, self._table, self._state = body, linker.table, linker.view.state
        world_map, avoid = linker.world_map, body.avoid
        self._navigator = navigator if body.is_driven else None
        self._map, self._dt, self._pool = world_map.queries, world_map.settings.dt, world_map.pool
        speed, jam, self._top_speed = -1, [-1] * 3, None
        if avoid:
            speed = linker.layout.add(Column("@body.speed", scratch=True))
            self._top_speed = Program(linker.view, linker.table, stores={speed: t.minimum(body.speed, 1e100)})
            jam = [linker.layout.add(Column(f"@body.{name}")) for name in ("hindered", "yielding", "crowded")]
        self.crowded = jam[-1]
        route = (navigator.first, navigator.links) if navigator else (-1, -1)
        points = (*body.pos, *body.velocity, *body.facing, *body.goal)
        self._at = np.array([*points, body.pace, speed, body.reach, *route, *jam], np.int64)
        horizon, range_, neighbours = avoid or (0.0, 0.0, 0)
        slack = max(
            (self._map.cell_size if self._map else 0) / 4, body.radius * (4 if avoid else 0.5), body.arrival
        )
        sight = (horizon, -1.0 if range_ is None else range_, neighbours)
        limits = (body.acceleration, body.turn_rate * math.pi / 180)
        self._spec = np.array([self._dt, body.radius, *sight, *limits, slack, body.arrival])
        # Avoidance keeps a body's edge from the walls, and a crowd may squeeze it a little.
        self._clearance = 0.0 if avoid else body.radius
        # A ray of no width would steer it into corners. A mesh would have to be shrunk anew for this radius.
        self._sight_radius = 0.75 * body.radius if self._map and self._map.cell_size else 0.0

    def drive(self, rows: Rows) -> None:
        """A whole tick of movement, for bodies without avoidance."""
        batch = MotorBatch.of(len(rows))
        self.steer(rows, batch)
        self.finish(rows, batch, batch.vectors[k.WANTED])

    def gather(self, rows: Rows, batch: MotorBatch) -> None:
        k.gather(self._table.data, rows, self._at, self._spec, *batch)

    def steer(self, rows: Rows, batch: MotorBatch) -> None:
        if (navigator := self._navigator) is not None:
            navigator.plan(rows)
        if self._top_speed is not None:
            self._top_speed.run(rows)
        data, map_, tick, (vectors, scalars, first) = self._table.data, self._map, self._state.tick, batch

        def work(_: int, start: int, stop: int) -> None:
            kind = (data, rows[start:stop], self._at, self._spec)
            if navigator is not None and map_ is not None:
                rays, checks = np.empty((2, 2 * (stop - start), 2)), np.empty(2 * (stop - start), np.int64)
                if count := k.list_sight_checks(*kind, tick, rays, checks):
                    shares = map_.cast(rays[0, :count], rays[1, :count], self._sight_radius)
                    k.apply_sight_checks(data, navigator.first, tick, checks, shares)
            k.steer(*kind, vectors, scalars, first + start)

        self._pool.share(work, len(rows), _NANOSECONDS_A_BODY)

    def finish(self, rows: Rows, batch: MotorBatch, safe: Floats) -> None:
        data, map_, tick, (vectors, scalars, first) = self._table.data, self._map, self._state.tick, batch

        def work(_: int, start: int, stop: int) -> None:
            part, place = rows[start:stop], first + start
            k.accelerate(data, part, self._at, self._spec, vectors, scalars, place, safe, tick)
            if not self._body.integrates:
                return
            mine, shares = vectors[:, place : first + stop], _NO_WALLS
            if map_ is not None and map_.free_movement:
                shares = map_.cast(mine[k.POSITION], mine[k.PROBE], self._clearance)
            blocked = np.empty(len(part), np.int64)
            count = k.advance(data, part, self._at, vectors, scalars, place, shares, blocked)
            if count and map_ is not None:
                blocked = blocked[:count]
                starts = mine[k.POSITION].take(blocked, axis=0)
                ends = walls.slide(map_, starts, mine[k.END].take(blocked, axis=0), self._clearance)
                data[self._at[: k.FX, None], part[blocked]] = np.hstack([ends, (ends - starts) / self._dt]).T

        self._pool.share(work, len(rows), _NANOSECONDS_A_BODY)
