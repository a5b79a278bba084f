"""A body carries out one order at a time: go to a point at some pace.

The order names the node that gave it. A node withdraws only its own, so that halting an old branch never
cancels the movement of a new one.
"""

from __future__ import annotations

import difflib
import math
from collections.abc import Sequence

from gumption.core.errors import Problem
from gumption.core.layout import Column
from gumption.core.rows import split
from gumption.core.symbols import symbol
from gumption.core.table import Table
from gumption.core.types import Field, Type, one_of
from gumption.documents.schemas import Record
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.functions import length
from gumption.expressions.program import Program, execute
from gumption.expressions.scope import Scope
from gumption.expressions.terms import Term
from gumption.movement import route
from gumption.movement.body_spec import Avoidance
from gumption.movement.floors import FloorFollower
from gumption.movement.motor import Motor
from gumption.movement.motor_kernels import drive
from gumption.movement.navigator import Navigator
from gumption.movement.orca_walls import BodyWalls
from gumption.movement.route_kernels import navigate
from gumption.movement.wall_escape import WallEscape
from gumption.native.arrays import NO_ROWS, Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.grid.layers import NARROW_RADIUS
from gumption.navigation.links import USUAL_TYPES
from gumption.navigation.mesh.floors import SAME_FLOOR
from gumption.navigation.statuses import STATUSES
from gumption.navigation.terrain import LEAST_COST, Prices
from gumption.senses.linker import SpatialLinker

# A game's physics never lands exactly on a point, whereas the engine's last step does.
_ARRIVAL = {"engine": 1e-9, "game": 0.1, "player": 0.1}
_DRIVEN_ARRIVAL = 1e-5  # A motor stops just short of a goal that is on a wall.
_AVOIDING_ARRIVAL = 1.5  # Radii. It covers a goal in a room's corner, and one that two bodies share.
_PATIENCE_SECONDS = 8.0
_NOTICED_SECONDS = 0.25  # A body that is held up for less names no obstacle.


def body_fields(point: Type) -> list[Field]:
    facing, status = (1.0, 0.0, 0.0)[: point.width], one_of("idle", "searching", *STATUSES, "blocked")
    return [Field("velocity", point), Field("facing", point, facing), Field("move_status", status)]


class Body(Struct):
    """One that `is_driven` has limits or avoids, and moves by its motor. Any other walks its path exactly."""

    table: Table
    step: Program  # Moves it where there is no map. For a player, it finds the velocity.
    navigator: Navigator | None
    motor: Motor | None
    escape: WallEscape | None  # None where there are no walls.
    floors: FloorFollower | None
    radius: float
    is_player: bool
    is_driven: bool
    avoids: bool
    goes_direct: bool  # Whether any of its orders may want no path.
    moving: Rows  # In the present tick.
    resting: Rows  # Those who take no part in it, but are in the way.

    def __init__(self, scope: Scope[SpatialLinker], record: Record) -> None:
        linker = self._linker = scope.linker
        layout, self._settings = linker.layout, linker.view.state.settings
        self.owner = layout.add(Column("@body.owner"))
        self.pace = layout.add(Column("@body.pace"))
        # From here on, the kind's nodes and expressions see the map at its own prices.
        self.whole_map, self.layer = linker.world_map, record["layer"]
        world_map = self.world_map = linker.world_map = self.whole_map.priced(self._prices(record))
        self._axes = world_map.axes
        self._is_on_ground = len(self._axes) == 2 or world_map.headroom > 0
        self.goal = [layout.add(Column(f"@body.goal.{axis}")) for axis in range(len(self._axes))]
        self.arrival, self.integrates = _ARRIVAL[record["moved_by"]], record["moved_by"] == "engine"
        self.radius, self.mass = record["radius"], record["mass"]
        self.is_player = record["moved_by"] == "player"
        self.acceleration: float = record["acceleration"] or math.inf
        self.turn_rate: float = record["turn_rate"] or math.inf
        self.is_driven = self._may_be_driven(record)
        self.avoid = self._avoidance(record["avoid"]) if self.is_driven and record["avoid"] else None
        if self.is_driven:
            self.arrival = max(
                self.arrival, _AVOIDING_ARRIVAL * self.radius if self.avoid else _DRIVEN_ARRIVAL
            )
        self.status = layout.fields["move_status"].column
        self.pos, self.velocity, self.facing = (
            [layout.fields[name].column + axis for axis in self._axes]
            for name in ("pos", "velocity", "facing")
        )
        linker.engine_written.update(self.pos, self.velocity, self.facing)
        self.speed = t.ZERO
        if record["speed"] is not None:
            speed = quantity(scope, record["speed"], "a speed")
            self.speed = t.select(speed.ok & t.less(0.0, speed.term), speed.term, 0.0)
        stores = (
            self._inferred_velocity_stores()
            if self.is_player
            else self._straight_step_stores(self.integrates)
        )
        self.step = Program(linker.view, linker.table, stores=stores)
        self.table, self.moving, self.resting = linker.table, NO_ROWS, NO_ROWS
        self.navigator, self.goes_direct, self.avoids = None, False, self.avoid is not None
        navigates = world_map.map is not None and not self.is_player
        self.reach = layout.add(Column("@body.reach")) if navigates or self.avoid else -1
        if navigates:
            self.partial = layout.add(Column("@body.partial"))
            repath = record["repath"].fixed_ticks(self._settings.tick_rate) if record["repath"] else 30
            self.navigator = Navigator(linker, self, max(repath, 1), record["search_limit"])
        self.escape = None
        if self.navigator is not None and world_map.free_movement:
            self.escape = WallEscape(linker, self, self.navigator)
        self.floors = None
        if self.navigator is not None and world_map.headroom and self.integrates:
            self.floors = FloorFollower(self.navigator)
        brakes = self.is_driven and self.acceleration < math.inf
        self.receding = layout.add(Column("@body.receding", hashed=False)) if brakes else -1
        rate, given = self._settings.tick_rate, record["patience"]
        patience = max(given.fixed_ticks(rate) if given else math.ceil(_PATIENCE_SECONDS * rate), 1)
        self.motor = Motor(linker, self, self.navigator, patience) if self._is_on_ground else None
        self.crowd = self.motor.crowd if self.motor else None

    def _may_be_driven(self, record: Record) -> bool:
        if not (keys := [key for key in ("acceleration", "turn_rate", "avoid") if record[key]]):
            return False
        if self.is_player:
            fault, hint = "does not apply to a player, which is never steered", "Use `moved_by: game`."
        elif not self._is_on_ground:
            fault, hint = "does not work on a 3D waypoint graph", "Use a 2D graph, a grid or a mesh."
        elif record["avoid"] and not self.radius:
            keys, fault, hint = ["avoid"], "needs a radius", "Add one to the body, such as `radius: 0.4`."
        else:
            return True
        self._linker.problems.append(Problem(record.doc.value[keys[0]].at, f"{keys[0]} {fault}", hint))
        return False

    def _prices(self, record: Record) -> Prices:
        """A name that this map lacks may be for another, or for links to come. One that is nearly right is a slip."""
        level, costs = self._linker.world_map.map, record["costs"] or {}
        known = (
            []
            if level is None or not costs
            else [*level.terrains, *USUAL_TYPES, *(link.type for link in level.links)]
        )
        for name, cost in costs.items():
            at = record.doc.value["costs"].value[name].at
            if name not in known and (alike := difflib.get_close_matches(name.casefold(), known, 1, 0.78)):
                message = f'the map has no terrain or type of link "{name}"'
                self._linker.problems.append(Problem(at, message, f'Did you mean "{alike[0]}"?'))
            elif name == "wall" and cost and self._linker.world_map.headroom:
                hint = "Bodies keep to its floors. Move a flyer with `moved_by: player`."
                self._linker.problems.append(Problem(at, "on a baked mesh, walls cannot have a price", hint))
                return ()
            elif 0 < cost < LEAST_COST:
                self._linker.problems.append(Problem(at, f"a cost must be 0, or at least {LEAST_COST:g}"))
        return tuple(sorted(costs.items()))

    def walls(self) -> BodyWalls:
        world_map = self.world_map
        if not (world_map.has_map and self.avoids):
            return BodyWalls(near=None, scale=1.0)
        narrows = world_map.is_hex and self.radius <= world_map.cell_size / 2
        scale = min(NARROW_RADIUS * world_map.cell_size / self.radius, 1.0) if narrows else 1.0
        if world_map.headroom:
            scale = max(1 - world_map.margin / self.radius, 0.0)
        return BodyWalls(near=world_map.kernels.walls_near, scale=scale)

    def _avoidance(self, record: Record) -> Avoidance:
        time, dt = record["horizon"], self._settings.dt
        horizon = time.amount.constant * (dt if time.in_ticks else 1.0) if time else 1.0
        return Avoidance(max(horizon, dt), record["range"], record["neighbours"])

    def on_ground(self, point: Sequence[Term]) -> list[Term]:
        return [point[axis] for axis in self._axes]

    def distance_to(self, goal: Sequence[Term]) -> Term:
        """Height counts only between floors, since a goal need not have the floor's exact height."""
        offsets = [aim - t.load(column) for aim, column in zip(goal, self.pos, strict=True)]
        if gap := SAME_FLOOR * self.world_map.headroom:
            offsets[2] = t.select(t.between(offsets[2], -gap, gap), 0.0, offsets[2])
        return length(offsets)

    def goal_of(self, cells: Floats) -> tuple[float, ...]:
        """That of the agent with this row of cells, with its axes in the world's order."""
        return tuple(cells[column].item() for _, column in sorted(zip(self._axes, self.goal, strict=True)))

    def is_ordered_by(self, owner: float) -> Term:
        return t.equal(t.load(self.owner), owner)

    def progress(self, owner: float) -> Term:
        """The state of the route of this owner's order. Without a map, the way is always open."""
        state, mine = t.const(route.FOLLOWING), self.is_ordered_by(owner)
        if self.navigator is not None:
            state = t.select(mine, t.load(self.navigator.first + route.STATE), route.SEARCHING)
        if self.motor is not None and self.motor.progress is not None:
            state = t.select(mine & self.motor.progress.is_blocked(), route.BLOCKED, state)
        if self.crowd is not None:
            state = t.select(mine & t.less(0.0, t.load(self.crowd.crowded)), route.BESIDE_GOAL, state)
        return state

    def order(
        self,
        owner: float,
        wanted: Term,
        goal: Sequence[Term],
        pace: Term,
        reach: Term = t.ZERO,
        partial: bool = False,
        direct: bool = False,
        receding: Term = t.ZERO,
        afresh: Term = t.FALSE,
    ) -> dict[int, Term]:
        """Stores that give the order where it is `wanted`, and withdraw this owner's order elsewhere.

        A `direct` order searches for no path: the body heads straight for the goal and slides along walls.
        `receding` is the speed at which the goal is moving away. `afresh` makes it a new order from the same owner.
        """
        mine = self.is_ordered_by(owner)
        given = {self.owner: t.const(owner), self.pace: pace, **dict(zip(self.goal, goal, strict=True))}
        if self.reach >= 0:
            given[self.reach] = reach
        if self.receding >= 0:
            given[self.receding] = receding
        carries_on = mine & ~afresh
        for column in self.motor.order_columns if self.motor else ():
            given[column] = t.select(carries_on, t.load(column), 0.0)
        if self.navigator is not None:
            state, queued = (self.navigator.first + part for part in (route.STATE, route.QUEUED))
            given |= {
                self.partial: t.const(partial),
                state: t.const(route.DIRECT)
                if direct
                else t.maximum(t.load(state), route.SEARCHING) * carries_on,
                queued: t.load(queued) * mine,
            }
            self.goes_direct |= direct
        return {
            column: t.select(wanted, value, t.select(mine, 0.0, t.load(column)))
            for column, value in given.items()
        }

    def obstacle(self, cells: Floats) -> object:
        """What is in the way of the agent with this row of cells, or None if it is not held up."""
        progress = self.motor.progress if self.motor else None
        if progress is None:
            return None
        is_stalled = cells[progress.stalled] * self._settings.dt >= _NOTICED_SECONDS
        if not is_stalled and cells[self.status] != symbol("blocked"):
            return None
        if self.crowd is not None and (blocker := cells[self.crowd.blocker].item()) > 0:
            return self._linker.view.state.handle(blocker) or "a body that has since gone"
        return "a wall" if self.integrates else "something in the game's physics"

    def assemble(self) -> None:
        if not self.is_driven:
            self.step.assemble()
        if self.escape is not None:
            self.escape.find_speed.assemble()
        if self.motor is not None and self.motor.top_speed is not None:
            self.motor.top_speed.assemble()

    def _inferred_velocity_stores(self) -> dict[int, Term]:
        """A player's velocity comes from how it has moved, unless the game has put another in its place."""
        add, axes = self._linker.layout.add, range(len(self._axes))
        seen = add(Column("@body.seen"))
        last, inferred = (
            [add(Column(f"@body.{name}.{axis}")) for axis in axes] for name in ("last", "inferred")
        )
        ours = t.all_of(t.equal(t.load(a), t.load(b)) for a, b in zip(self.velocity, inferred, strict=True))
        stores = {seen: t.TRUE}
        for axis in axes:
            pos, velocity = t.load(self.pos[axis]), self.velocity[axis]
            speed = (pos - t.load(last[axis])) / self._settings.dt
            speed = t.select(t.less(0.0, t.load(seen)) & t.finite(speed), speed, 0.0)
            stores[last[axis]] = pos
            stores[velocity] = t.select(ours, speed, t.load(velocity))
            stores[inferred[axis]] = t.select(ours, speed, 0.0)
        return stores

    def _straight_step_stores(self, integrate: bool) -> dict[int, Term]:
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


@kernel("void(Body)")
def move_alone(body: Body) -> None:
    """Move without avoiding other bodies."""
    direct = body.moving
    if body.navigator is not None and not body.is_driven:
        direct, routed = direct[:0], direct
        if body.goes_direct:
            direct, routed = split(body.table.data, body.navigator.first + route.STATE, route.DIRECT, routed)
        navigate(body.navigator, routed)
    if len(direct) == 0:
        return
    if body.motor is not None and (body.is_driven or body.navigator is not None):
        drive(body.motor, direct)
    else:
        execute(body.step, direct)
