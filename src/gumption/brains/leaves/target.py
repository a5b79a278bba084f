"""The point or entity that a node walks to: where to aim for it, and when it has been reached."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence
from functools import partial

from gumption.brains.context import NodeContext
from gumption.core.errors import mistake
from gumption.core.types import ENTITY
from gumption.expressions import terms as t
from gumption.expressions.access import field_through
from gumption.expressions.compiler import Compiler, checked
from gumption.expressions.functions import dot, length
from gumption.expressions.terms import Term
from gumption.expressions.values import ExpressionError, Value, assignable
from gumption.movement import route
from gumption.movement.body import Body
from gumption.movement.goal_queries import behind_wall, clear_lead
from gumption.native.arrays import Floats

BEHIND_WALL = "running, near but behind a wall"

_LONGEST_LEAD = 1.0  # Seconds.
# A goal that changes more seldom than this many seconds, or faster than this many paces, is a new goal.
_LONGEST_INTERVAL, _FASTEST = 0.5, 2.0


def is_behind_wall(body: Body, near: Term, goal: Sequence[Term]) -> Term:
    """Whether a goal that is `near` has a wall before it, with a way round. Only those near it are asked."""
    if body.escape is None:
        return t.FALSE
    apart = near & t.less(0.0, body.distance_to(goal))
    return _ask(body, behind_wall, 1, apart, [*map(t.load, body.pos), *goal])[0]


def was_carried_off(body: Body) -> Term:
    """Whether the game has put a body that walks exactly well away from where its route left it."""
    if (navigator := body.navigator) is None or not navigator.is_exact:
        return t.FALSE
    left_at = [t.load(navigator.origin + axis) for axis in range(len(body.pos))]
    return t.less(navigator.link_slack, body.distance_to(left_at))


def _ask(
    body: Body, query: Callable[..., Floats], width: int, reached: Term, given: list[Term]
) -> list[Term]:
    return t.call(t.Callee(partial(query, body.navigator), width), reached, given)


class Target:
    """`velocity` is None unless it is an entity, and zero for an entity that has none."""

    def __init__(
        self, context: NodeContext, body: Body, place: Sequence[Term], velocity: Sequence[Term] | None
    ) -> None:
        self._context, self._body, self.place, self.velocity = context, body, place, velocity
        self._offset = [cell - t.load(column) for cell, column in zip(place, body.pos, strict=True)]
        self._dt = context.host.world_map.settings.dt
        self._speed = t.ZERO if velocity is None else length(velocity)

    def default_within(self, at_rest: float, mine: Term) -> Term:
        """Two that move cannot meet more exactly than to a step, and avoidance keeps their centres apart."""
        body, speed = self._body, self._speed
        if body.receding >= 0:
            speed = t.maximum(speed, t.load(body.receding) * mine)
        elif self.velocity is None:
            return t.const(at_rest)
        own = length(list(map(t.load, body.velocity)))
        step = t.select(t.less(speed, own) & t.finite(own), own, speed) * self._dt
        least = max(at_rest, 2 * body.arrival if body.avoids else 0.0)
        return t.select(t.less(0.0, speed), step + least, at_rest)

    def lead(self, wanted: Term, pace: Term) -> Sequence[Term]:
        """Where the body can meet it, if it keeps its course."""
        body = self._body
        if self.velocity is None or not self._context.host.world_map.free_movement:
            return self.place
        squared, away = dot(self._offset, self._offset), dot(self._offset, self.velocity)
        root = t.sqrt(away * away + (pace * pace - self._speed * self._speed) * squared)
        seconds = t.select(t.less(away, root), squared / (root - away), t.sqrt(squared) / pace)
        seconds = t.clamp(seconds, self._dt, max(_LONGEST_LEAD, self._dt))
        ahead = [cell + part * seconds for cell, part in zip(self.place, self.velocity, strict=True)]
        leads = wanted & t.less(0.0, self._speed) & t.finite(length(ahead))
        if body.escape is not None:
            ahead = _ask(body, clear_lead, len(ahead), leads, [*self.place, *ahead])
        return [t.select(leads, a, b) for a, b in zip(ahead, self.place, strict=True)]

    def has_left(self, reach: Term) -> Term:
        """Whether it is an entity that is no longer where the body's route was made to."""
        body = self._body
        if self.velocity is None:
            return t.FALSE
        searched = body.goal
        if body.navigator is not None:
            searched = [body.navigator.first + route.GOAL + axis for axis in range(len(body.goal))]
        moved = length([cell - t.load(column) for cell, column in zip(self.place, searched, strict=True)])
        return t.less(reach + body.radius, moved)

    def watch(self, mine: Term, pace: Term) -> tuple[Term, dict[int, Term]]:
        """The speed at which it is moving away, for a body that brakes, and the stores that measure it.

        A goal that senses or a slow brain update moves in steps, so a speed holds until the next is due.
        """
        body, column = self._body, partial(self._context.column, hashed=False)
        if body.receding < 0 or all(cell.constant is not None for cell in self.place):
            return t.ZERO, {}
        seen = [column(f"seen.{axis}") for axis in range(len(self.place))]
        seen_at, interval = self._context.tick_column("seen_at", hashed=False), column("seen_interval")
        shift = [cell - t.load(old) for cell, old in zip(self.place, seen, strict=True)]
        ticks = t.TICK - t.load(seen_at)
        seconds, moved = ticks * self._dt, ~mine | t.less(0.0, length(shift))
        speed = dot(shift, self._offset) / (length(self._offset) * seconds)
        steady = t.at_most(seconds, max(_LONGEST_INTERVAL, self._dt))
        steady &= t.at_most(length(shift), pace * seconds * _FASTEST) & t.between(speed, 0.0, 1e100)
        held = t.select(t.less(ticks, t.load(interval)), t.load(body.receding), 0.0)
        stores = {
            old: t.select(t.finite(cell), cell, 0.0) for old, cell in zip(seen, self.place, strict=True)
        }
        stores[seen_at] = t.select(moved, t.TICK, t.load(seen_at))
        stores[interval] = t.select(moved, ticks, t.load(interval))
        return t.select(moved, t.select(mine & steady, speed, 0.0), held), stores


def read_target(context: NodeContext, body: Body, what: str) -> tuple[Target, Term]:
    """The point or entity after the node's key, and whether it has a value."""
    point_type, linker, velocity = context.host.world_map.settings.point, context.linker, None

    def read(compiler: Compiler, tree: ast.expr) -> Value:
        nonlocal velocity
        found, at = compiler.value(tree, point_type), compiler.expr.place(tree)
        if found.type != ENTITY:
            try:
                return assignable(found, point_type, what)
            except ExpressionError as error:
                raise mistake(at, error.message, error.hint) from None
        velocity = [t.ZERO] * len(body.pos)
        # A kind that uses the name for something else does not stop others from walking.
        types = linker.ask(("field", "velocity"), lambda known: known.types_of("velocity"))
        if {type_ for _, type_ in types} == {point_type}:
            given = field_through(linker, found, "velocity", at)
            cells = body.on_ground(given.cells)
            usable = given.ok & t.less(length(cells), math.inf)
            velocity = [t.select(usable, cell, 0.0) for cell in cells]
        return field_through(linker, found, "pos", at)

    place = checked(context.scope, context.spec.value, read, point_type)
    return Target(context, body, body.on_ground(place.cells), velocity), place.ok
