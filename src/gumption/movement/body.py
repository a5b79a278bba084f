"""A body carries out one order at a time: go to a point at some pace.

The order names the node that gave it. A node withdraws only its own, so that halting an old branch never
cancels the movement of a new one.
"""

from __future__ import annotations

from collections.abc import Sequence

from gumption.core.arrays import Rows
from gumption.core.clock import ticks_in
from gumption.core.layout import Column
from gumption.core.types import Field, Type, one_of
from gumption.documents.shapes import REQUIRED, Choice, Key, Number, Record, RecordOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.functions import length
from gumption.expressions.program import Program
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expression, Time
from gumption.expressions.terms import Term
from gumption.movement import route
from gumption.movement.navigator import Navigator
from gumption.movement.terrain import Terrain
from gumption.navigation.base import STATUSES

BODY = RecordOf(
    "a body",
    {
        "speed": Key(Expression(), "The top speed, in units a second.", REQUIRED),
        "moved_by": Key(
            Choice("engine", "game"),
            "With `game`, the engine only writes the wanted `velocity`, and the game's physics writes `pos`.",
            "engine",
        ),
        "radius": Key(Number(0), "How far its paths keep from walls.", 0.0),
        "repath": Key(
            Time(fixed=True), "How often it searches again for a goal that moves. The default is 30 ticks."
        ),
        "search_limit": Key(
            Number(1, whole=True), "The most steps of one search, past which the move fails."
        ),
    },
)

# A game's physics never lands exactly on a point, whereas the engine's last step does.
_ARRIVAL = {"engine": 1e-9, "game": 0.1}


def body_fields(point: Type) -> list[Field]:
    facing, status = (1.0, 0.0, 0.0)[: point.width], one_of("idle", "searching", *STATUSES)
    return [Field("velocity", point), Field("facing", point, facing), Field("move_status", status)]


class Body:
    def __init__(self, scope: Scope, record: Record) -> None:
        linker = scope.linker
        layout, self._settings = linker.layout, linker.view.state.settings
        self.owner = layout.add(Column("@body.owner"))
        self.pace = layout.add(Column("@body.pace"))
        terrain = linker.view.service(Terrain)
        self._axes = terrain.axes
        self.goal = [layout.add(Column(f"@body.goal.{axis}")) for axis in range(len(self._axes))]
        self.arrival, self.integrates = _ARRIVAL[record["moved_by"]], record["moved_by"] == "engine"
        self.radius: float = record["radius"]
        self.status = layout.fields["move_status"].column
        self.pos, self.velocity, self.facing = (
            [layout.fields[name].column + axis for axis in self._axes]
            for name in ("pos", "velocity", "facing")
        )
        linker.drifting.update(self.pos, self.velocity, self.facing)
        speed = quantity(scope, record["speed"], "a speed")
        self.speed = t.select(speed.ok & t.less(0.0, speed.term), speed.term, 0.0)
        self._step = Program(linker.view, linker.table, stores=self._stepping(self.integrates))
        self.navigator = None
        if terrain.map is not None:
            self.reach, self.partial = layout.add(Column("@body.reach")), layout.add(Column("@body.partial"))
            every = record["repath"]
            repath = (
                ticks_in(every.amount.constant, 1 if every.in_ticks else self._settings.tick_rate)
                if every
                else 30
            )
            self.navigator = Navigator(linker, self, terrain.map, max(repath, 1), record["search_limit"])

    def on_ground(self, point: Sequence[Term]) -> list[Term]:
        return [point[axis] for axis in self._axes]

    def distance_to(self, goal: Sequence[Term]) -> Term:
        return length([aim - t.load(column) for aim, column in zip(goal, self.pos, strict=True)])

    def is_ordered_by(self, owner: float) -> Term:
        return t.equal(t.load(self.owner), owner)

    def progress(self, owner: float) -> Term:
        """The state of the route of this owner's order. Without a map, the way is always open."""
        if self.navigator is None:
            return t.const(route.FOLLOWING)
        return t.select(
            self.is_ordered_by(owner), t.load(self.navigator.first + route.STATE), route.SEARCHING
        )

    def order(
        self,
        owner: float,
        wanted: Term,
        goal: Sequence[Term],
        pace: Term,
        reach: Term = t.ZERO,
        partial: bool = False,
        direct: bool = False,
    ) -> dict[int, Term]:
        """Stores that give the order where it is `wanted`, and withdraw this owner's order elsewhere.

        A `direct` order searches for no path: the body heads straight for the goal and slides along walls.
        """
        mine = self.is_ordered_by(owner)
        given = {self.owner: t.const(owner), self.pace: pace, **dict(zip(self.goal, goal, strict=True))}
        if self.navigator is not None:
            kept = (self.navigator.first + part for part in (route.STATE, route.QUEUED))
            given |= {
                self.reach: reach,
                self.partial: t.const(partial),
                **{c: t.load(c) * mine for c in kept},
            }
            if direct:
                given[self.navigator.first + route.STATE] = t.const(route.DIRECT)
        return {
            column: t.select(wanted, value, t.select(mine, 0.0, t.load(column)))
            for column, value in given.items()
        }

    def move(self, rows: Rows) -> None:
        if self.navigator is None:
            self._step.run(rows)
        else:
            self.navigator.move(rows)

    def _stepping(self, integrate: bool) -> dict[int, Term]:
        goal, dt = list(map(t.load, self.goal)), self._settings.dt
        gap, pace = self.distance_to(goal), t.load(self.pace)
        moving = t.less(0.0, pace) & t.less(0.0, gap) & t.finite(gap)
        lands = t.at_most(gap, pace * dt)
        speed = t.select(lands, gap / dt, pace)
        stores = {}
        for aim, pos, velocity, facing in zip(goal, self.pos, self.velocity, self.facing, strict=True):
            heading = (aim - t.load(pos)) / gap
            stores[velocity] = t.select(~moving, 0.0, heading * speed)
            stores[facing] = t.select(moving, heading, t.load(facing))
            if integrate:
                stores[pos] = t.select(
                    moving, t.select(lands, aim, t.load(pos) + stores[velocity] * dt), t.load(pos)
                )
        return stores
