"""`patrol` and `wander`."""

from __future__ import annotations

import ast
import math

from gumption.brains.context import NodeContext
from gumption.brains.leaves.target import is_behind_wall
from gumption.brains.spec import NodeType
from gumption.brains.steering.base import SPEED, Steering, Vector, either, plus, times
from gumption.brains.steering.walls import open_way
from gumption.core.types import ENTITY, INT, UNKNOWN, list_of
from gumption.documents.schemas import Choice, Key
from gumption.expressions import terms as t
from gumption.expressions.access import item_at, items_of
from gumption.expressions.compiler import Compiler, checked
from gumption.expressions.functions import length
from gumption.expressions.operators import remainder
from gumption.expressions.syntax import Expression, Time
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, ExpressionError, Value, article, scalar
from gumption.movement import route


def _waypoints(compiler: Compiler, tree: ast.expr) -> Value:
    """A lone point is a route of one, as a marker with one point is."""
    found, point = compiler.value(tree), compiler.settings.point
    if found.type == point:
        return Value(list_of(point, 1), (t.TRUE, *found.cells), found.ok)
    if found.type == UNKNOWN or (found.type.item and not found.type.limit):
        return POISON
    if found.type.item not in (point, ENTITY):
        raise ExpressionError(f"patrol needs a list of {point} or of entities, not {article(found.type)}")
    return found


class Patrol(Steering):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._route = whole = checked(context.scope, context.spec.value, _waypoints, UNKNOWN)
        pace, pause, within = self.pace(), self.duration("pause", 0.0), self.number("within", 0.0)
        self._count = count = whole.term
        if whole.type.item == ENTITY:
            self._count = count = t.total(item.ok for item in items_of(context.linker, whole).items)
        self.valid &= whole.ok & t.less(0.0, count)
        legs = t.maximum(count if context.spec["mode"] == "loop" else count * 2.0 - 2.0, 1.0)
        leg, until = context.column("leg", finite=True), context.tick_column("until", finite=True)
        shown = context.column("waypoint", finite=True)
        present = remainder(t.load(leg), legs)
        waypoint = self._at(present)[1]
        gap = self.body.distance_to(waypoint)
        walking = t.at_most(t.load(until), t.TICK)
        near = t.less(gap, within) | t.at_most(gap, self.body.arrival)
        asked = self.valid & walking & near & ~t.between(self.progress, route.PARTIAL, route.OUT_OF_BUDGET)
        hidden = is_behind_wall(self.body, asked, waypoint)
        there = near & ~hidden
        arrived = walking & (there | t.equal(self.progress, route.BESIDE_GOAL))
        onwards = arrived | walking & (~t.finite(gap) | t.at_most(route.PARTIAL, self.progress))
        coming = remainder(present + onwards, legs)
        (index, goal), rest = self._at(coming), t.select(arrived, t.TICK + pause, t.load(until))
        self.facts = {"waypoint": t.load(shown), "pause_ticks_left": _ticks_to(until)}
        passing = {until: rest, shown: index}
        if hidden is not t.FALSE:
            self.hidden = context.column("behind_wall", hashed=False)
            passing[self.hidden] = hidden
        self.drive(
            t.at_most(rest, t.TICK) & ~(there & t.equal(count, 1.0)),
            goal,
            pace,
            reach=within,
            afresh=onwards,
            passing=passing,
            lasting={leg: coming},
        )

    def _at(self, leg: Term) -> tuple[Term, Vector]:
        """The waypoint that a leg leads to. It is NaN if it is an entity without a position."""
        if self._route.type == UNKNOWN:
            return leg, self.here
        index = t.select(t.less(leg, self._count), leg, self._count * 2.0 - 2.0 - leg)
        item = item_at(self.context.linker, self._route, scalar(INT, index))
        if item.type == ENTITY:
            item = self.field_of(item, "pos")
        if not item.type.is_vector:
            return index, self.here
        return index, [t.select(item.ok, cell, math.nan) for cell in self.body.on_ground(item.cells)]


class Wander(Steering):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        pace, radius, every = self.pace(), self.number("wander", 0.0), self.duration("every", 1.5)
        self.valid &= t.finite(radius)
        until = context.tick_column("until", finite=True)
        kept = [context.column(f"goal.{axis}") for axis in range(len(self.here))]
        due = t.at_most(t.load(until), t.TICK)
        arm = times(self.bearing(context.scope.draw(due) * math.tau), radius)
        drawn = open_way(self, due, arm) if self.world_map.has_map else plus(self.here, arm)
        drawn = self.on_floor(due, drawn)
        goal = either(due, either(t.finite(length(drawn)), drawn, self.here), list(map(t.load, kept)))
        next_draw = t.select(due, t.TICK + t.maximum(every, 1.0), t.load(until))
        self.facts = {"ticks_left": _ticks_to(until)}
        self.drive(
            t.less(self.body.arrival, self.body.distance_to(goal)),
            goal,
            pace,
            afresh=due,
            passing={until: next_draw, **dict(zip(kept, goal, strict=True))},
        )


def _ticks_to(column: int) -> Term:
    return t.maximum(t.load(column) - t.TICK, 0.0)


PATROL = NodeType(
    "patrol",
    Expression(),
    "Walks a list of points or entities until it is halted, and later resumes where it was.",
    Patrol,
    {
        "mode": Key(Choice("loop", "back_and_forth"), "What follows the last waypoint.", "loop"),
        "pause": Key(Time(), "How long it waits at each waypoint. The default is not at all."),
        "within": Key(
            Expression(),
            "Closer than this counts as having reached a waypoint, unless a wall with a way round stands "
            "between. The default is the point itself.",
        ),
        **SPEED,
    },
)
WANDER = NodeType(
    "wander",
    Expression(),
    "Walks to one point after another, each this far away in a random direction, until it is halted.",
    Wander,
    {
        "every": Key(
            Time(), "How often it draws a direction. If it arrives sooner, it waits. The default is 1500ms."
        ),
        **SPEED,
    },
)
