"""Moves bodies that cannot simply be placed along their paths: they have limits, avoid others or meet walls."""

from __future__ import annotations

import math

from gumption.core.layout import Column
from gumption.core.table import Table
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.expressions.view import View
from gumption.movement.body_spec import BodySpec
from gumption.movement.crowd_memory import CrowdMemory
from gumption.movement.navigator import Navigator
from gumption.movement.progress import Progress
from gumption.native.maths import cos_and_sin
from gumption.native.structs import Struct
from gumption.navigation.grid.grid import Grid
from gumption.navigation.mesh.floors import SAME_FLOOR
from gumption.senses.linker import SpatialLinker
from gumption.senses.world_map import WorldMap

EXACT = 1e-9  # A difference that is only rounding.
NANOSECONDS_A_BODY = 50.0  # For each of the two halves of its work.


class Motor(Struct):
    """The kernels are in `motor_kernels.py` and `stepping.py`."""

    view: View
    table: Table
    world_map: WorldMap
    navigator: Navigator | None  # None if the motor takes only direct orders.
    top_speed: Program | None  # Writes `speed`, for a body that avoids.
    progress: Progress | None  # None for a body that nothing can hold up.
    crowd: CrowdMemory | None  # For a body that avoids.
    integrates: bool
    # Columns. One that the kind lacks is -1.
    x: int
    y: int
    vx: int
    vy: int
    fx: int
    fy: int
    gx: int
    gy: int
    height: int
    goal_height: int
    pace: int
    speed: int
    reach: int
    receding: int
    route: int
    links: int
    # Settings. `acceleration` and `turn_rate`, which is in radians a second, are infinite without a limit.
    axes: int  # It moves along the first two. A third is the height of the floor.
    floor_gap: float
    dt: float
    radius: float
    mass: float
    horizon: float
    range: float  # Or -1 for a horizon's walk.
    neighbours: float
    acceleration: float
    turn_rate: float
    turn_cos: float  # Of one tick's turn.
    turn_sin: float
    slack: float
    arrival: float
    clearance: float
    sight_radius: float
    origin_x: float  # Of a grid.
    origin_y: float

    def __init__(
        self, linker: SpatialLinker, body: BodySpec, navigator: Navigator | None, patience: int
    ) -> None:
        self.view, self.table, self.world_map = linker.view, linker.table, linker.world_map
        add, avoid, cell_size = linker.layout.add, body.avoid, self.world_map.cell_size
        self.navigator, self.integrates = navigator if body.is_driven else None, body.integrates
        self.x, self.y, self.vx, self.vy = *body.pos[:2], *body.velocity[:2]
        self.fx, self.fy, self.gx, self.gy = *body.facing[:2], *body.goal[:2]
        self.axes, self.floor_gap = len(body.pos), SAME_FLOOR * self.world_map.headroom
        self.height, self.goal_height = (body.pos[2], body.goal[2]) if self.axes == 3 else (-1, -1)
        self.pace, self.reach = body.pace, body.reach
        self.receding = body.receding
        self.route, self.links = (navigator.first, navigator.links) if navigator else (-1, -1)
        self.speed, self.top_speed, self.progress, self.crowd, self.mass = -1, None, None, None, body.mass
        self.order_columns: list[int] = []  # The columns that a new order clears.
        if body.is_driven or not (body.integrates or body.is_player):
            self.progress = Progress(linker, body, self.route, patience)
            self.order_columns.append(self.progress.stalled)
            if navigator is not None:
                navigator.advanced = self.progress.advanced
        if avoid and self.progress is not None:
            self.speed = add(Column("@body.speed", scratch=True))
            self.top_speed = Program(self.view, self.table, stores={self.speed: t.minimum(body.speed, 1e100)})
            self.crowd = CrowdMemory(linker, body, self.progress)
            self.order_columns += [self.crowd.crowded, self.crowd.vias, self.progress.sealed]
            if isinstance(grid := self.world_map.map, Grid):
                self.origin_x, self.origin_y = grid.origin
            self.horizon, self.neighbours = avoid.horizon, avoid.neighbours
            self.range = -1.0 if avoid.range is None else avoid.range
        self.dt, self.radius, self.arrival = self.world_map.settings.dt, body.radius, body.arrival
        self.acceleration, self.turn_rate = body.acceleration, body.turn_rate * math.pi / 180
        self.turn_cos, self.turn_sin = cos_and_sin(min(self.turn_rate * self.dt, math.pi))
        self.slack = max(cell_size / 4, body.radius * (4 if avoid else 0.5), body.arrival)
        # Avoidance keeps a body's edge from the walls, and a crowd may squeeze it a little.
        self.clearance = 0.0 if avoid else body.radius
        # A ray of no width would steer it into corners. A mesh would have to be shrunk anew for this radius.
        self.sight_radius = 0.75 * body.radius if cell_size else 0.0
