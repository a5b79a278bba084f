"""What a kind's routes are found and followed with. The kernels are in `route_kernels.py`."""

from __future__ import annotations

import numpy as np

from gumption.core.layout import Column
from gumption.core.table import Table
from gumption.expressions.view import View
from gumption.movement import route
from gumption.movement.body_spec import BodySpec
from gumption.native.arrays import IntMatrix, IntVector
from gumption.native.structs import Struct
from gumption.navigation.base import NO_LIMIT
from gumption.senses.linker import SpatialLinker
from gumption.senses.world_map import WorldMap


class Navigator(Struct):
    view: View
    table: Table
    world_map: WorldMap
    # Columns.
    first: int  # Of the route.
    links: int  # A bit for each leg that crosses ground where nobody can walk. Only a motor needs it.
    owner: int
    pace: int
    reach: int
    partial: int
    pos: IntVector
    goal: IntVector
    motion: IntMatrix  # Position, velocity and facing.
    # Settings.
    dt: float
    radius: float
    slack: float
    repath: int
    search_limit: int

    def __init__(self, linker: SpatialLinker, body: BodySpec, repath: int, search_limit: int | None) -> None:
        self.view, self.table, self.world_map = linker.view, linker.table, linker.world_map
        axes = range(len(body.pos))
        names = [
            *route.PARTS,
            *(f"{point}.{axis}" for point in ("goal", *range(route.POINTS)) for axis in axes),
        ]
        self.first = min(linker.layout.add(Column(f"@route.{name}")) for name in names)
        self.links = linker.layout.add(Column("@route.links")) if body.is_driven else -1
        self.owner, self.pace, self.reach, self.partial = body.owner, body.pace, body.reach, body.partial
        self.pos, self.goal = np.array(body.pos, np.int64), np.array(body.goal, np.int64)
        self.motion = np.array([body.pos, body.velocity, body.facing], np.int64)
        self.dt, self.radius = self.world_map.settings.dt, body.radius
        cell_size = self.world_map.cell_size
        self.slack = 0.0 if body.integrates else max(cell_size / 4, body.radius / 2, body.arrival)
        self.repath, self.search_limit = repath, min(search_limit or NO_LIMIT, NO_LIMIT)
