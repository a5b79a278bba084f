"""`move_to`."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.leaves.on_link import LinkHandlers
from gumption.brains.leaves.target import (
    BEHIND_WALL,
    is_behind_wall,
    read_target,
    was_carried_off,
)
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING
from gumption.core.symbols import symbol
from gumption.core.types import FLOAT
from gumption.documents.schemas import Flag, Key, MapOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.syntax import Expression
from gumption.expressions.values import scalar
from gumption.movement import route
from gumption.movement.body import Body
from gumption.native.arrays import Rows

_ON_THE_POINT = 1e-5  # No wall fits in so short a distance.
PATH_STATUSES = {
    route.SEARCHING: "searching",
    route.PARTIAL: "partial",
    route.UNREACHABLE: "unreachable",
    route.OUT_OF_BUDGET: "out_of_budget",
    route.BLOCKED: "blocked",
}


def body_of(context: NodeContext) -> Body:
    if (body := context.brain.body) is None:
        message = f"{context.table.name} cannot move, as it has no body"
        raise mistake(context.spec.at, message, "Add `body: {speed: 3}`.")
    return body


class MoveTo(Node):
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        spec, scope = context.spec, context.scope
        body = body_of(context)
        target, exists = read_target(context, body, super().label)
        self._body, self._owner = body, symbol(self.id)
        progress, mine = body.progress(self._owner), body.is_ordered_by(self._owner)
        within = (
            quantity(scope, spec["within"], "within")
            if spec["within"]
            else scalar(FLOAT, target.default_within(body.arrival, mine))
        )
        speed = quantity(scope, spec["speed"], "speed") if spec["speed"] else scalar(FLOAT, body.speed)
        gap, pace = body.distance_to(target.place), t.minimum(body.speed, speed.term)
        valid = exists & within.ok & speed.ok & t.finite(gap)
        reach = t.maximum(within.term, 0.0)
        near = valid & t.at_most(gap, reach)
        failed = t.between(progress, route.PARTIAL, route.OUT_OF_BUDGET)
        on_the_point = reach.constant is not None and reach.constant <= _ON_THE_POINT
        hidden = t.FALSE if on_the_point else is_behind_wall(body, near & ~failed, target.place)
        beside = t.equal(progress, route.BESIDE_GOAL)
        outdated = beside & (target.has_left(reach) | was_carried_off(body))
        there = near & ~hidden | valid & beside & ~outdated
        if body.crowd is not None:
            there |= valid & ~near & body.crowd.has_settled(target.place, gap, reach)
        going = valid & ~there & t.less(progress, route.PARTIAL)
        goal, (receding, watched) = target.lead(going, pace), target.watch(mine, pace)
        order = (
            body.order(
                self._owner, going, goal, pace, reach, spec["partial"], receding=receding, afresh=outdated
            )
            | watched
        )
        self._hidden = None
        if hidden is not t.FALSE:
            self._hidden = context.column("behind_wall", hashed=False)
            order[self._hidden] = hidden & going
        reported = t.select(valid, symbol("found"), symbol("unreachable"))
        for state, name in PATH_STATUSES.items():
            reported = t.select(valid & t.equal(progress, state), symbol(name), reported)
        reported = t.select(there, t.select(mine, symbol("found"), symbol("already_there")), reported)
        status = t.select(going, RUNNING, there)
        self._handlers = LinkHandlers(context, body, self._owner) if spec["on_link"] else None
        if self._handlers is not None:
            self.children, order = list(self._handlers.nodes.values()), order | self._handlers.claim
        self._go = {**order, body.status: reported, STATUS: status}
        idle = {body.status: t.select(mine, symbol("idle"), t.load(body.status))}
        self._stop = body.order(self._owner, t.FALSE, target.place, t.ZERO) | idle

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.store(self._go, rows if self._handlers is None else self._handlers.lower_tick(steps, rows))

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        if self._handlers is not None:
            self._handlers.lower_halt(steps, rows)
        steps.store(self._stop, rows)

    def failure_cause(self, rows: Rows) -> str | None:
        status = self.context.host.state.symbols.texts[self.table.data[self._body.status, rows[0]]]
        has_failed = status in ("unreachable", "partial", "out_of_budget", "blocked")
        return f"`{self.label}` ends with the move_status {status}" if has_failed else None

    def explain_now(self, rows: Rows) -> Explanation:
        body, cells = self._body, self.table.data[:, rows[0]]
        status = self.context.host.state.symbols.texts[cells[body.status]]
        if self._handlers is not None and (running := self._handlers.running(cells)):
            return self.explanation(f"running, on a {running[0]} link", children=[running[1].explain(rows)])
        if cells[body.owner] != self._owner:
            return self.explanation()
        gap = self.context.program([body.distance_to(list(map(t.load, body.goal)))]).run(rows)
        return self.explanation(
            BEHIND_WALL if self._hidden is not None and cells[self._hidden] else "running",
            {
                "goal": body.goal_of(cells),
                "distance": gap.item(),
                **({"path": status} if body.navigator else {}),
                **self._link_facts(rows),
            },
        )

    def _link_facts(self, rows: Rows) -> dict[str, object]:
        if (navigator := self._body.navigator) is None:
            return {}
        cells = self.table.data[:, rows[0]]
        if cells[navigator.crossing + route.LINK]:
            return {
                "on_link": self.context.host.state.symbols.texts.get(
                    cells[navigator.crossing + route.LINK_TYPE]
                )
            }
        leg = min(max(int(cells[navigator.first + route.NEXT]), 0), route.POINTS)
        is_held = int(cells[navigator.crossing + route.LEGS]) >> route.HELD + leg & 1
        return (
            {"waiting_for": "a link"}
            if is_held and cells[navigator.first + route.STATE] == route.FOLLOWING
            else {}
        )


MOVE_TO = NodeType(
    "move_to",
    Expression(),
    "Walks to a point or an entity, following it if it moves. Fails if the entity is gone or out of reach.",
    MoveTo,
    {
        "within": Key(
            Expression(),
            "The distance that counts as having arrived. The default is 0, or 0.1 with `moved_by: game`, or 1.5"
            " radii with `avoid`, and a step more for a moving entity. A chaser that avoids needs one for prey "
            "of twice its width or more.",
        ),
        "speed": Key(Expression(), "A speed below the body's own, in units a second."),
        "on_link": Key(
            MapOf(AnyNode()),
            "By type of link, a node that takes the body across. It sees `link_start` and `link_end`.",
        ),
        "partial": Key(
            Flag(), "If the goal is out of reach, walk as near as possible before failing.", False
        ),
    },
)
