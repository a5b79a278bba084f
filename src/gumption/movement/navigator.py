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
from gumption.navigation.mesh.navmesh import NavMesh, surface_of
from gumption.senses.linker import SpatialLinker
from gumption.senses.world_map import WorldMap


class Navigator(Struct):
    view: View
    table: Table
    world_map: WorldMap
    # Columns.
    first: int  # Of the route.
    links: int  # A bit for each leg that crosses ground where nobody can walk, or -1 if none can.
    origin: int  # The first of the point where the route began, or where a body that `is_exact` was left.
    owner: int
    pace: int
    reach: int
    partial: int
    pos: IntVector
    goal: IntVector
    motion: IntMatrix  # Position, velocity, facing and origin.
    # Settings.
    dt: float
    radius: float
    slack: float
    link_slack: float
    is_driven: bool
    is_exact: bool  # Whether the engine places it exactly along its path.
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
        map_ = self.world_map.map
        has_links = isinstance(map_, NavMesh) and len(surface_of(map_).links) > 0
        links = Column("@route.links", hashed=body.is_driven)
        self.links = linker.layout.add(links) if body.is_driven or has_links else -1
        origin = [linker.layout.add(Column(f"@route.origin.{axis}", hashed=False)) for axis in axes]
        self.origin, self.is_driven = origin[0], body.is_driven
        self.is_exact = body.integrates and not body.is_driven
        self.owner, self.pace, self.reach, self.partial = body.owner, body.pace, body.reach, body.partial
        self.pos, self.goal = np.array(body.pos, np.int64), np.array(body.goal, np.int64)
        self.motion = np.array([body.pos, body.velocity, body.facing, origin], np.int64)
        self.dt, self.radius = self.world_map.settings.dt, body.radius
        cell_size = self.world_map.cell_size
        self.slack = 0.0 if body.integrates else max(cell_size / 4, body.radius / 2, body.arrival)
        self.link_slack = 2 * max(body.radius, body.arrival)
        self.repath, self.search_limit = repath, min(search_limit or NO_LIMIT, NO_LIMIT)
