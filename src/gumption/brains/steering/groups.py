"""`flock` and `formation`."""

from __future__ import annotations

import math
from functools import partial

from gumption.brains.context import NodeContext
from gumption.brains.leaves.move_to import PATH_STATUSES
from gumption.brains.spec import NodeType
from gumption.brains.steering.base import SPEED, Steering, Vector, either, minus, plus, times, unit
from gumption.brains.steering.flockmates import Flockmates, sum_neighbours
from gumption.brains.steering.walls import SHORT_OF_WALL, clear_share, open_way
from gumption.core.errors import mistake
from gumption.core.symbols import symbol
from gumption.core.types import INT
from gumption.documents.schemas import REQUIRED, Choice, Key, Number, Text
from gumption.expressions import terms as t
from gumption.expressions.compiler import typed_value
from gumption.expressions.functions import length
from gumption.expressions.operators import remainder
from gumption.expressions.syntax import Expression
from gumption.movement import route
from gumption.navigation.mesh.floors import SAME_FLOOR
from gumption.senses.map_functions import on_floor
from gumption.senses.nearby import around_agent

_RESPONSE = 0.25  # The seconds in which a force of weight 1 turns a heading by about a radian.
_LEAD = 0.5  # A follower aims at where its place will be in this many seconds.
_LOOK_AHEAD = 0.5  # The seconds ahead at which a flock turns from a wall.


class Flock(Steering):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        view, tag, count = context.host.view, context.spec.value, len(self.here)
        context.linker.need_tag(tag, context.spec.record.place("flock"))
        pace, radius = self.pace(), self.number("radius", 0.0)
        weights = self.number("separation", 1.0), self.number("alignment", 3.0), self.number("cohesion", 1.0)
        neighbourhood, query = around_agent(context.linker, radius)
        mates = Flockmates(index=neighbourhood.index(tag), axes=self.world_map.axis_numbers)
        mates.throngs = neighbourhood.throngs
        mates.velocity = view.row("velocity", self.settings.point)
        mates.floor_gap = SAME_FLOOR * self.world_map.headroom
        run = partial(sum_neighbours, mates)
        near, stacked, *sums = t.call(t.Callee(run, 2 + 3 * count), self.valid, query)
        push, velocities, offsets = (sums[start : start + count] for start in range(0, 3 * count, count))
        forces = (
            plus(push, times(self.own_bearing(), stacked)),
            times(velocities, t.select(t.less(0.0, near * pace), 1.0 / (near * pace), 0.0)),
            times(offsets, t.select(t.less(0.0, near * radius), 1.0 / (near * radius), 0.0)),
        )
        heading = self.facing
        for force, weight in zip(forces, weights, strict=True):
            heading = plus(heading, times(force, weight * (self.settings.dt / _RESPONSE)))
        heading = unit(self.flat(*heading[:2]) if self.world_map.headroom else heading, self.facing)
        if self.world_map.has_map and self.world_map.free_movement:
            arm = times(heading, pace * _LOOK_AHEAD)
            blocked = t.at_most(clear_share(self, t.TRUE, self.here, plus(self.here, arm)), 1.0)
            heading = either(blocked, unit(minus(open_way(self, blocked, arm), self.here), heading), heading)
        seen = context.column("neighbours", finite=True)
        self.facts = {"neighbours": t.load(seen)}
        goal = plus(self.here, times(heading, pace * (1 + self.settings.dt)))
        self.drive(t.TRUE, goal, pace, direct=True, passing={seen: near})


class Formation(Steering):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        pace, (leader, facing) = self.pace(), self.entity("facing", self.east)
        cos, sin = (unit(self.flat(*(facing[a] for a in self.plane)), self.east)[a] for a in self.plane)
        offset = self.turned(self._offset(), cos, sin)
        self.valid &= t.finite(length(offset))
        velocity = self.entity("velocity", [t.ZERO] * len(self.here))[1]
        lead = max(_LEAD, self.settings.dt)
        offset = plus(offset, times(velocity, lead))
        goal = plus(leader, offset)
        if self.world_map.has_map:
            # The nearest free point to a place inside a wall may lie on the wall's far side.
            clear = clear_share(self, t.TRUE, leader, goal)
            goal = either(t.less(1.0, clear), goal, plus(leader, times(offset, clear * SHORT_OF_WALL)))
        goal = on_floor(self.world_map, self.valid, goal, length(offset))
        gap = self.body.distance_to(goal)
        # It matches a moving leader's pace. Dashing and stopping by turns would upset avoidance.
        pace = t.select(t.less(0.0, length(velocity)), t.minimum(pace, gap / lead), pace)
        going = t.less(self.body.arrival, gap)
        # One that is blocked keeps its order, and so says `blocked` until it gets on again.
        self.drive(going, goal, pace, afresh=t.between(self.progress, route.BESIDE_GOAL, route.OUT_OF_BUDGET))
        self._report_status(going)

    def _report_status(self, going: t.Term) -> None:
        body, found = self.body, t.const(symbol("found"))
        reported = found
        for state, name in PATH_STATUSES.items():
            reported = t.select(going & t.equal(self.progress, state), symbol(name), reported)
        self._go[body.status] = t.select(self.valid, reported, symbol("unreachable"))
        # One that is in its place has no order, and another node may have reported since.
        status = t.load(body.status)
        in_place = t.less(0.0, t.load(self._running)) & body.is_ordered_by(0.0) & t.equal(status, found)
        self._stop[body.status] = t.select(body.is_ordered_by(self.owner) | in_place, symbol("idle"), status)

    def _offset(self) -> Vector:
        """For a leader who faces along the ground's first axis."""
        spec, scope = self.context.spec, self.context.scope
        if (spec["offset"] is None) == (spec["slot"] is None):
            raise mistake(spec.at, "formation needs either `slot` or `offset`", "Give one of them.")
        if spec["offset"] is not None:
            if unused := [key for key in ("shape", "spacing", "slots") if spec[key] is not None]:
                message = f'"{unused[0]}" means nothing beside `offset`'
                raise mistake(spec.record.place(unused[0]), message, "Remove it, or give a `slot`.")
            given = typed_value(scope, spec["offset"], self.settings.point, "offset")
            self.valid &= given.ok
            return self.body.on_ground(given.cells)
        given, spacing = typed_value(scope, spec["slot"], INT, "slot"), self.number("spacing", 1.0)
        slot, shape = given.term, spec["shape"] or "wedge"
        self.valid &= given.ok & t.at_most(0.0, slot)
        if shape == "column":
            return self.flat(-(slot + 1.0) * spacing, t.ZERO)
        if shape == "circle":
            slots = spec["slots"] or 6
            outwards = self.bearing(remainder(slot, t.const(slots)) * (math.tau / slots))
            return times(outwards, (t.floor(slot / slots) + 1.0) * spacing)
        rank = (t.floor(slot / 2) + 1.0) * spacing
        side = rank * (1.0 - remainder(slot, t.const(2)) * 2.0)
        return self.flat(-rank if shape == "wedge" else t.ZERO, side)


FLOCK = NodeType(
    "flock",
    Text(),
    "Moves with the others nearby that have this tag or kind, until it is halted.",
    Flock,
    {
        "radius": Key(
            Expression(),
            "How far away another counts as a neighbour. Of more than about 1,000, it heeds a sample.",
            REQUIRED,
        ),
        "separation": Key(
            Expression(),
            "The weight of keeping apart. The default is 1. Only `avoid` keeps bodies from touching.",
        ),
        "alignment": Key(Expression(), "The weight of going the same way. The default is 3."),
        "cohesion": Key(Expression(), "The weight of heading for their centre. The default is 1."),
        **SPEED,
    },
)
FORMATION = NodeType(
    "formation",
    Expression(),
    "Keeps a place beside a leader, which turns as the leader does. Fails if the leader is gone.",
    Formation,
    {
        "slot": Key(Expression(), "Its place in the shape, counted from 0. The leader takes none."),
        "shape": Key(Choice("line", "column", "wedge", "circle"), "The default is `wedge`."),
        "spacing": Key(Expression(), "The distance between ranks, files or rings. The default is 1."),
        "slots": Key(Number(1, whole=True), "How many places each ring of a circle has. The default is 6."),
        "offset": Key(Expression(), "Instead of a slot: its place when the leader faces along x."),
        **SPEED,
    },
)
