"""The base class of steering nodes, which gives the body an order that ends with the node."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from gumption.brains.context import NodeContext
from gumption.brains.leaves.move_to import body_of
from gumption.brains.leaves.target import BEHIND_WALL, Target
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.core.explanation import Explanation
from gumption.core.layout import ID, STATUS
from gumption.core.status import RUNNING
from gumption.core.symbols import symbol
from gumption.core.types import ENTITY, UNKNOWN
from gumption.documents.schemas import Key
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.access import field_through
from gumption.expressions.compiler import checked, point, quantity, ticks, typed_value
from gumption.expressions.functions import length
from gumption.expressions.syntax import Expression
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.native.arrays import Rows
from gumption.senses.map_functions import on_floor

Vector: TypeAlias = Sequence[Term]

SPEED = {"speed": Key(Expression(), "A speed below the body's own, in units a second.")}

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def plus(a: Vector, b: Vector) -> Vector:
    return [x + y for x, y in zip(a, b, strict=True)]


def minus(a: Vector, b: Vector) -> Vector:
    return [x - y for x, y in zip(a, b, strict=True)]


def times(a: Vector, factor: t.Operand) -> Vector:
    return [x * factor for x in a]


def either(condition: Term, yes: Vector, no: Vector) -> Vector:
    return [t.select(condition, x, y) for x, y in zip(yes, no, strict=True)]


def unit(a: Vector, otherwise: Vector) -> Vector:
    size = length(a)
    return either(t.less(0.0, size) & t.finite(size), [x / size for x in a], otherwise)


class Steering(Node):
    """A subclass reads its keys, each of which narrows `valid`, and then calls `drive` once.

    Vectors have the axes that the body moves along.
    """

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        body = body_of(context)
        self.body, self.owner = body, symbol(self.id)
        world_map = self.world_map = body.world_map
        self.settings = world_map.settings
        self.plane = [world_map.axes.index(axis) for axis in self.settings.ground]
        self.here: Vector = list(map(t.load, body.pos))
        self.east = self.flat(t.TRUE, t.ZERO)
        self.facing = unit(list(map(t.load, body.facing)), self.east)
        self.valid = t.finite(length(self.here))
        self.progress = body.progress(self.owner)
        self.facts: dict[str, Term] = {}  # For `explain`, so they may read only the agent's row.
        self.hidden: int | None = None  # The column that says that its goal is near but behind a wall.

    def number(self, key: str, default: t.Operand) -> Term:
        """A negative one counts as 0."""
        if (expr := self.context.spec[key]) is None:
            return t.term(default)
        value = quantity(self.context.scope, expr, key)
        self.valid &= value.ok & t.between(value.term, -math.inf, math.inf)
        return t.maximum(value.term, 0.0)

    def pace(self) -> Term:
        # A body may have an infinite speed, and a direction times that would be NaN.
        return t.minimum(t.minimum(self.body.speed, self.number("speed", math.inf)), 1e100)

    def duration(self, key: str, seconds: float) -> Term:
        """In ticks."""
        if (given := self.context.spec[key]) is None:
            return t.const(math.ceil(seconds * self.settings.tick_rate))
        value = ticks(self.context.scope, given)
        self.valid &= value.ok
        return value.term

    def place(self) -> Vector:
        """The point or entity after the node's key."""
        value = point(self.context.scope, self.context.spec.value, self.key)
        cells = self.body.on_ground(value.cells)
        self.valid &= value.ok & t.finite(length(cells))
        return cells

    def entity(self, field: str, otherwise: Vector) -> tuple[Vector, Vector]:
        """The position of the entity after the node's key, and a vector field that it need not have."""
        who = typed_value(self.context.scope, self.context.spec.value, ENTITY, self.key)
        pos, other = self.field_of(who, "pos"), self.field_of(who, field)
        if not (pos.type.is_vector and other.type.is_vector):
            return self.here, otherwise
        there, extra = self.body.on_ground(pos.cells), self.body.on_ground(other.cells)
        self.valid &= pos.ok & t.finite(length(there))
        return there, either(other.ok & t.finite(length(extra)), extra, otherwise)

    def field_of(self, who: Value, name: str) -> Value:
        context, expr = self.context, self.context.spec.value
        return checked(
            context.scope, expr, lambda *_: field_through(context.linker, who, name, expr.at), UNKNOWN
        )

    def predicted(self, pace: Term) -> tuple[Target, Vector]:
        """The entity, and where it will be by the time that the agent could get there."""
        there, velocity = self.entity("velocity", [t.ZERO] * len(self.here))
        limit, gap = self.duration("look_ahead", 1.0) * self.settings.dt, self.body.distance_to(there)
        ahead = plus(there, times(velocity, t.select(t.less(gap, limit * pace), gap / pace, limit)))
        return Target(self.context, self.body, there, velocity), ahead

    def on_floor(self, reached: Term, point: Vector) -> Vector:
        """For one that was placed by an offset along the ground, which may slope."""
        return on_floor(self.world_map, reached, point, length(minus(point[:2], self.here[:2])))

    def flat(self, x: Term, y: Term) -> Vector:
        cells = dict(zip(self.plane, (x, y), strict=True))
        return [cells.get(axis, t.ZERO) for axis in range(len(self.here))]

    def turned(self, a: Vector, cos: Term, sin: Term) -> Vector:
        """From the ground's first axis towards its second."""
        x, y = (a[axis] for axis in self.plane)
        return self.flat(x * cos - y * sin, x * sin + y * cos)

    def bearing(self, radians: Term) -> Vector:
        return self.flat(Term(op.COS, radians), Term(op.SIN, radians))

    def own_bearing(self) -> Vector:
        """A direction for when geometry gives none. It differs by entity, so that a stack of them scatters."""
        return self.bearing(Term(op.REMAINDER, t.load(ID), t.const(4096)) * _GOLDEN_ANGLE)

    def drive(
        self,
        going: Term,
        goal: Vector,
        pace: Term,
        *,
        done: Term = t.FALSE,
        direct: bool = False,
        reach: t.Operand = math.inf,
        afresh: Term = t.FALSE,
        target: Target | None = None,
        passing: Mapping[int, Term] | None = None,
        lasting: Mapping[int, Term] | None = None,
    ) -> None:
        """Fail unless `valid`, succeed when `done`, and otherwise run, moving where `going`.

        `afresh` drops the path to an earlier goal. `passing` columns are 0 whenever the node is not running,
        and `lasting` ones outlive it. The body does not brake for a `target` that is moving away.
        """
        body, running = self.body, self.valid & ~done
        going &= running & t.finite(length(goal))
        # On a waypoint graph, a straight line would leave the links.
        direct = direct and self.world_map.free_movement
        receding, watched = target.watch(body.is_ordered_by(self.owner), pace) if target else (t.ZERO, {})
        stores = body.order(
            self.owner, going, goal, pace, t.term(reach), direct=direct, receding=receding, afresh=afresh
        )
        stores |= watched
        self._running = self.context.column("running", finite=True)
        passing = {**(passing or {}), self._running: t.TRUE}
        stores |= {column: t.select(running, value, 0.0) for column, value in passing.items()}
        stores |= {c: t.select(self.valid, value, t.load(c)) for c, value in (lasting or {}).items()}
        self._go = {**stores, STATUS: t.select(running, RUNNING, self.valid)}
        withdrawal = body.order(self.owner, t.FALSE, goal, t.ZERO)
        self._stop = withdrawal | dict.fromkeys(passing, t.ZERO)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.store(self._go, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        steps.store(self._stop, rows)

    @property
    def key(self) -> str:
        return super().label

    @property
    def label(self) -> str:
        value = self.context.spec.value
        return f"{self.key} {getattr(value, 'text', value)}"

    def explain_now(self, rows: Rows) -> Explanation:
        cells = self.table.data[:, rows[0]]
        if not cells[self._running]:
            return self.explanation()
        counts = self.context.program(list(self.facts.values())).run(rows)
        facts: dict[str, object] = {name: int(n[0]) for name, n in zip(self.facts, counts, strict=True)}
        if cells[self.body.owner] == self.owner:
            facts |= {"goal": self.body.goal_of(cells), "speed": float(cells[self.body.pace])}
        return self.explanation(
            BEHIND_WALL if self.hidden is not None and cells[self.hidden] else "running", facts
        )
