"""What a kind's routes are found and followed with. The kernels are in `route_kernels.py`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gumption.core.codec import Values
from gumption.core.events import EventBatch, EventType
from gumption.core.layout import Column
from gumption.core.symbols import Symbols
from gumption.core.table import Table
from gumption.core.types import INT
from gumption.expressions.view import View
from gumption.movement import route
from gumption.movement.body_spec import BodySpec
from gumption.native.arrays import Floats, IntMatrix, IntVector, Rows, Vector
from gumption.native.structs import Struct
from gumption.navigation.statuses import NO_LIMIT
from gumption.senses.linker import SpatialLinker
from gumption.senses.world_map import WorldMap


class Navigator(Struct):
    view: View
    table: Table
    world_map: WorldMap
    whole_map: WorldMap  # It holds the budget.
    # Columns.
    first: int  # Of the route.
    links: int  # A bit for each leg that crosses ground where nobody can walk, or is a link.
    crossing: int  # The first of those that `crossings.py` describes.
    handler: int  # Likewise, or -1 for a kind with no `on_link`.
    handled_types: Vector  # The symbols of the types of link that its nodes handle.
    advanced: int  # That of its `Progress`, or -1.
    origin: int  # The first of the point where the route began, or where a body that `is_exact` was left.
    owner: int
    pace: int
    reach: int
    partial: int
    pos: IntVector
    goal: IntVector
    motion: IntMatrix  # The rows POS, VELOCITY, FACING and ORIGIN.
    # The event log's numbers.
    entered: int
    left: int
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
        self.links = linker.layout.add(Column("@route.links", hashed=body.is_driven))
        self.crossing = min(
            linker.layout.add(Column(f"@route.{name}", hashed=False)) for name in route.CROSSING
        )
        linker.layout.restrict(self.links, self.crossing + route.LEGS, self.crossing + route.LINK)
        self._layout, self.handler, self.advanced, self.whole_map = linker.layout, -1, -1, body.whole_map
        self.handled_types, log = np.empty(0), self.view.state.event_log
        self.entered, self.left = (
            log.number_of(self.table, LinkEvent(type_, self.view.state.symbols))
            for type_ in ("link_entered", "link_left")
        )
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

    def handle(self, type_: str) -> int:
        """Let nodes take over at links of this type. Gives its bit in the HANDLED column."""
        if self.handler < 0:
            names = [
                *route.HANDLING,
                *(f"{end}.{axis}" for end in ("start", "end") for axis in range(len(self.pos))),
            ]
            self.handler = min(self._layout.add(Column(f"@link.{name}")) for name in names)
        if (key := self.view.state.symbols.add(type_)) not in self.handled_types:
            self.handled_types = np.append(self.handled_types, key)
        return 1 << int(self.handled_types.tolist().index(key))


class LinkEvent(NamedTuple):
    """Its name is the link's type. The cells are the link's id and the symbol of that type."""

    type: EventType
    symbols: Symbols

    def batches(
        self, tick: int, table: Table, rows: Rows, ids: Floats, cells: Floats
    ) -> Iterator[EventBatch]:
        name = self.symbols.texts.get(cells[1, 0], "link")
        yield EventBatch(self.type, tick, name, table, rows, ids, None, {"link": Values(INT, cells[:1])})
