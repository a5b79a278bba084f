"""A body carries out one order at a time: go to a point at some pace.

The order names the node that gave it. A node withdraws only its own, so that halting an old branch never
cancels the movement of a new one.
"""

from __future__ import annotations

from collections.abc import Sequence

from gumption.core.arrays import Rows
from gumption.core.layout import Column
from gumption.core.types import Field, Type
from gumption.documents.shapes import REQUIRED, Choice, Key, Record, RecordOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.functions import length
from gumption.expressions.program import Program
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expression
from gumption.expressions.terms import Term

BODY = RecordOf(
    "a body",
    {
        "speed": Key(Expression(), "The top speed, in units a second.", REQUIRED),
        "moved_by": Key(
            Choice("engine", "game"),
            "With `game`, the engine only writes the wanted `velocity`, and the game's physics writes `pos`.",
            "engine",
        ),
    },
)

# A game's physics never lands exactly on a point, whereas the engine's last step does.
_ARRIVAL = {"engine": 1e-9, "game": 0.1}


def body_fields(point: Type) -> list[Field]:
    return [Field("velocity", point), Field("facing", point, (1.0, 0.0, 0.0)[: point.width])]


class Body:
    def __init__(self, scope: Scope, record: Record) -> None:
        linker = scope.linker
        layout, self._settings = linker.layout, linker.view.state.settings
        self.owner = layout.add(Column("@body.owner"))
        self.pace = layout.add(Column("@body.pace"))
        self.goal = [layout.add(Column(f"@body.goal.{axis}")) for axis in range(2)]
        self.arrival = _ARRIVAL[record["moved_by"]]
        self._pos, self._velocity, self._facing = (
            [layout.fields[name].column + axis for axis in self._settings.ground]
            for name in ("pos", "velocity", "facing")
        )
        linker.drifting.update(self._pos, self._velocity, self._facing)
        speed = quantity(scope, record["speed"], "a speed")
        self.speed = t.select(speed.ok & t.less(0.0, speed.term), speed.term, 0.0)
        self._step = Program(linker.view, linker.table, stores=self._stepping(record["moved_by"] == "engine"))

    def on_ground(self, point: Sequence[Term]) -> list[Term]:
        return [point[axis] for axis in self._settings.ground]

    def distance_to(self, goal: Sequence[Term]) -> Term:
        return length([aim - t.load(column) for aim, column in zip(goal, self._pos, strict=True)])

    def order(self, owner: float, wanted: Term, goal: Sequence[Term], pace: Term) -> dict[int, Term]:
        """Stores that give the order where it is `wanted`, and withdraw this owner's order elsewhere."""
        mine = t.equal(t.load(self.owner), owner)
        given = {self.owner: t.const(owner), self.pace: pace, **dict(zip(self.goal, goal, strict=True))}
        return {
            column: t.select(wanted, value, t.select(mine, 0.0, t.load(column)))
            for column, value in given.items()
        }

    def move(self, rows: Rows) -> None:
        self._step.run(rows)

    def _stepping(self, integrate: bool) -> dict[int, Term]:
        goal, dt = list(map(t.load, self.goal)), self._settings.dt
        gap, pace = self.distance_to(goal), t.load(self.pace)
        moving = t.less(0.0, pace) & t.less(0.0, gap) & t.finite(gap)
        lands = t.at_most(gap, pace * dt)
        speed = t.select(lands, gap / dt, pace)
        stores = {}
        for aim, pos, velocity, facing in zip(goal, self._pos, self._velocity, self._facing, strict=True):
            heading = (aim - t.load(pos)) / gap
            stores[velocity] = t.select(~moving, 0.0, heading * speed)
            stores[facing] = t.select(moving, heading, t.load(facing))
            if integrate:
                stores[pos] = t.select(
                    moving, t.select(lands, aim, t.load(pos) + stores[velocity] * dt), t.load(pos)
                )
        return stores
