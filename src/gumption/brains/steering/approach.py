"""`seek`, `arrive`, `chase`, `pursue`, `orbit` and `face`."""

from __future__ import annotations

import math

from gumption.brains.context import NodeContext
from gumption.brains.leaves.move_to import MOVE_TO, MoveTo
from gumption.brains.leaves.target import Target, read_target
from gumption.brains.spec import NodeType
from gumption.brains.steering.base import SPEED, Steering, either, minus, plus, times, unit
from gumption.documents.schemas import REQUIRED, Flag, Key
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.functions import dot, length
from gumption.expressions.syntax import Expression, Time
from gumption.expressions.terms import Term

_WITHIN = 0.1


def _caught(node: Steering, target: Target) -> Term:
    within = target.default_within(_WITHIN, node.body.is_ordered_by(node.owner))
    return t.at_most(node.body.distance_to(target.place), node.number("within", within))


class Seek(Steering):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        target, exists = read_target(context, self.body, self.key)
        self.valid &= exists & t.finite(length(target.place))
        goal, pace = target.place, self.pace()
        if self.key == "seek":
            self.drive(t.TRUE, goal, pace, done=_caught(self, target), direct=True, target=target)
            return
        gap, radius = self.body.distance_to(goal), self.number("slow_within", 5.0)
        pace = t.select(t.less(gap, radius), pace * gap / radius, pace)
        self.drive(t.TRUE, goal, pace, done=t.at_most(gap, self.number("within", _WITHIN)), direct=True)


class Pursue(Steering):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        pace = self.pace()
        target, ahead = self.predicted(pace)
        self.drive(t.TRUE, ahead, pace, done=_caught(self, target), direct=True, target=target)


class Orbit(Steering):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        centre, pace, radius = self.place(), self.pace(), self.number("radius", 0.0)
        self.valid &= t.finite(radius)
        # The sine of half the angle whose chord is one step, so that each step ends on the circle.
        step = pace * self.settings.dt
        half = t.select(t.less(step, radius), step / radius * 0.5, 0.5)
        sin = half * t.sqrt(1.0 - half * half) * (-2.0 if context.spec["clockwise"] else 2.0)
        outwards = unit(minus(self.here, centre), self.own_bearing())
        way = minus(
            plus(centre, times(self.turned(outwards, 1.0 - half * half * 2.0, sin), radius)), self.here
        )
        pace = t.minimum(pace, length(way) / self.settings.dt)
        # The goal lies a second ahead, or a body with limited acceleration would brake for it.
        self.drive(t.TRUE, plus(self.here, times(unit(way, outwards), pace + step)), pace, direct=True)


class Face(Steering):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        wanted, facing = unit(minus(self.place(), self.here), self.facing), self.facing
        rate = t.minimum(self.number("turn_rate", math.inf), self.body.turn_rate)
        most = t.minimum(rate * (math.pi / 180 * self.settings.dt), math.pi)
        cos, sin = Term(op.COS, most), Term(op.SIN, most)
        done = t.at_most(cos - 1e-12, dot(facing, wanted))
        left = self.turned(facing, t.ZERO, t.TRUE)
        side = unit(minus(wanted, times(facing, dot(facing, wanted))), left)
        side = either(t.less(dot(facing, wanted), -1 + 1e-12), left, side)
        now = either(done, wanted, plus(times(facing, cos), times(side, sin)))
        self.drive(
            t.FALSE, self.here, t.ZERO, done=done, lasting=dict(zip(self.body.facing, now, strict=True))
        )


_NEAR = {
    "within": Key(
        Expression(),
        "The distance that counts as having arrived. The default is 0.1, to which `seek` and `pursue` add a"
        " tick's step while the entity moves.",
    ),
    **SPEED,
}
LOOK_AHEAD = {
    "look_ahead": Key(
        Time(),
        "The furthest ahead that it predicts from the entity's `velocity`, if it has one. It looks no "
        "further than the time needed to reach it. The default is 1s.",
    )
}

SEEK = NodeType("seek", Expression(), "Heads straight for a point or an entity at full speed.", Seek, _NEAR)
ARRIVE = NodeType(
    "arrive",
    Expression(),
    "Heads straight for a point or an entity, and slows as it nears.",
    Seek,
    {
        "slow_within": Key(
            Expression(),
            "Inside this distance, the speed is in proportion to the distance. The default is 5.",
        ),
        **_NEAR,
    },
)
CHASE = NodeType(
    "chase",
    Expression(),
    "Runs after an entity, by paths. Fails if the entity is gone or out of reach.",
    MoveTo,
    MOVE_TO.options,
)
PURSUE = NodeType(
    "pursue", Expression(), "Heads straight for where an entity is going to be.", Pursue, LOOK_AHEAD | _NEAR
)
ORBIT = NodeType(
    "orbit",
    Expression(),
    "Circles a point or an entity until it is halted.",
    Orbit,
    {
        "radius": Key(Expression(), "The distance to keep.", REQUIRED),
        "clockwise": Key(
            Flag(),
            "Circle from the y axis towards the x axis. Where y grows downwards, that looks anticlockwise.",
            False,
        ),
        **SPEED,
    },
)
FACE = NodeType(
    "face",
    Expression(),
    "Turns on the spot towards a point or an entity, and succeeds when it faces it.",
    Face,
    {
        "turn_rate": Key(
            Expression(), "A rate below the body's own, in degrees a second. With neither, it turns at once."
        )
    },
)
