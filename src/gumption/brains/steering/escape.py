"""`flee` and `evade`."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.spec import NodeType
from gumption.brains.steering.approach import LOOK_AHEAD
from gumption.brains.steering.base import SPEED, Steering, either, minus, plus, times, unit
from gumption.brains.steering.walls import clear_share, refuge
from gumption.documents.schemas import REQUIRED, Key
from gumption.expressions import terms as t
from gumption.expressions.syntax import Expression, Time
from gumption.movement import route

_OVERRUN = 0.25  # The seconds by which its goal lies past the safe distance, so that it crosses the line.
_HORIZON = 10.0  # The seconds of running that it plans for if no distance is safe.


class Flee(Steering):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        pace, safe, every = self.pace(), self.number("safe", 0.0), self.duration("every", 0.5)
        if self.key == "evade":
            target, threat = self.predicted(pace)
            there = target.place
        else:
            there = threat = self.place()
        gap = self.body.distance_to(there)
        done = t.less(safe, gap)
        away = unit(minus(self.here, threat), unit(minus(self.here, there), self.own_bearing()))
        left = t.select(t.less(safe, 1e100), safe - gap, pace * _HORIZON)
        run = left + pace * max(_OVERRUN, self.settings.dt) + self.body.arrival
        straight = plus(self.here, times(away, run))
        if not self.world_map.has_map:
            self.drive(t.TRUE, straight, pace, done=done, direct=True)
            return
        review = context.tick_column("review")  # When it chooses again, or 0 while it runs straight.
        kept = [context.column(f"refuge.{axis}") for axis in range(len(self.here))]
        clear = (
            t.less(1.0, clear_share(self, ~done, self.here, straight))
            if self.world_map.free_movement
            else t.FALSE
        )
        choosing = ~done & ~clear & t.at_most(t.load(review), t.TICK)
        chosen = refuge(self, choosing, there, times(away, gap + run), safe)
        goal = either(clear, straight, either(choosing, chosen, list(map(t.load, kept))))
        straightened = clear & (t.less(0.0, t.load(review)) | t.less(route.FOLLOWING, self.progress))
        next_review = t.select(choosing, t.TICK + t.maximum(every, 1.0), t.load(review))
        self.drive(
            t.less(self.body.arrival, self.body.distance_to(goal)),
            goal,
            pace,
            done=done,
            afresh=choosing | straightened,
            passing={review: t.select(clear, 0.0, next_review), **dict(zip(kept, goal, strict=True))},
        )


_OPTIONS = {
    "safe": Key(Expression(), "It succeeds when it is further away than this.", REQUIRED),
    "every": Key(Time(), "How often it chooses a refuge while a wall is in the way. The default is 500ms."),
    **SPEED,
}

FLEE = NodeType("flee", Expression(), "Runs from a point or an entity until it is safe.", Flee, _OPTIONS)
EVADE = NodeType(
    "evade",
    Expression(),
    "Runs from where an entity is going to be until it is safe.",
    Flee,
    _OPTIONS | LOOK_AHEAD,
)
