"""The `on_link` of `move_to`: nodes that take a body across links, while its order waits."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import NOBODY, RowSet, Steps
from gumption.core.errors import mistake
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING
from gumption.core.symbols import symbol
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.movement import route
from gumption.movement.body import Body
from gumption.native.arrays import Floats

MOST_TYPES = 32  # That one kind handles.


class LinkHandlers:
    def __init__(self, context: NodeContext, body: Body, owner: float) -> None:
        self._navigator, self._body, self._owner = body.navigator, body, owner
        specs, navigator, point = (
            context.spec["on_link"],
            body.navigator,
            context.host.world_map.settings.point,
        )
        self.claim: dict[int, Term] = {}  # Stores that say which types this node handles.
        self.is_handed = t.FALSE
        first = context.linker.layout.fields["pos"].column
        start = end = here = [t.load(first + axis) for axis in range(point.width)]
        if navigator is not None:
            if len({*navigator.handled_types.tolist(), *map(symbol, specs)}) > MOST_TYPES:
                raise mistake(
                    context.spec.record.place("on_link"), f"a kind handles at most {MOST_TYPES} types of link"
                )
            handled, axes = sum(map(navigator.handle, specs)), body.world_map.axes
            self.claim = {
                navigator.handler + route.HANDLER: t.const(owner),
                navigator.handler + route.HANDLED: t.const(handled),
            }
            self.is_handed = t.equal(t.load(navigator.handler + route.HANDED_TO), owner)
            start, end = (
                [
                    t.load(column + axes.index(axis)) if axis in axes else cell
                    for axis, cell in enumerate(here)
                ]
                for column in (navigator.handler + route.ENDS, navigator.handler + route.ENDS + len(axes))
            )
        self._start, self._end = body.on_ground(start), body.on_ground(end)
        names = {"link_start": Value(point, tuple(start)), "link_end": Value(point, tuple(end))}
        inside = context.given(
            {name: value for name, value in names.items() if name not in context.linker.layout.fields}
        )
        self.nodes = {type_: inside.below(f"on_link.{type_}").child(spec) for type_, spec in specs.items()}

    def lower_tick(self, steps: Steps, rows: RowSet) -> RowSet:
        """Tick those who are on a link. Gives all who walk on, and leaves a result for the others."""
        if (navigator := self._navigator) is None:
            return rows
        handed, walking = steps.filter(self.is_handed, rows)
        across = NOBODY
        for type_, node in self.nodes.items():
            chosen, handed = steps.split(navigator.crossing + route.LINK_TYPE, symbol(type_), handed)
            steps.tick(node, chosen)
            failed, others = steps.split(STATUS, FAILURE, chosen)
            steps.store(self._release() | {self._body.status: t.const(symbol("blocked"))}, failed)
            across = steps.merge(across, steps.split(STATUS, RUNNING, others)[1])
        across = steps.merge(across, handed)  # Those whose node a reload has removed.
        steps.store(self._release() | self._rest_of_link(), across)
        return steps.merge(walking, across)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        handed = steps.filter(self.is_handed, rows)[0]
        for node in self.nodes.values():
            steps.halt(node, handed)
        steps.store(self._release() | {self._body.status: t.const(symbol("idle"))}, handed)

    def running(self, cells: Floats) -> tuple[str, Node] | None:
        """The type of link and its node, if the agent with this row of cells has been handed over."""
        if (navigator := self._navigator) is None or cells[
            navigator.handler + route.HANDED_TO
        ] != self._owner:
            return None
        found = cells[navigator.crossing + route.LINK_TYPE]
        return next((pair for pair in self.nodes.items() if symbol(pair[0]) == found), None)

    def _release(self) -> dict[int, Term]:
        return {} if self._navigator is None else {self._navigator.handler + route.HANDED_TO: t.ZERO}

    def _rest_of_link(self) -> dict[int, Term]:
        """A route of one leg, since a node such as one that opens a door leaves the body where it was."""
        navigator = self._navigator
        assert navigator is not None
        first, axes = navigator.first, len(self._end)
        parts = {
            route.STATE: route.FOLLOWING,
            route.COUNT: 1.0,
            route.NEXT: 0.0,
            route.ENDING: route.SEARCHING,
        }
        return {
            **{first + part: t.const(value) for part, value in parts.items()},
            **{first + route.GOAL + axes + axis: cell for axis, cell in enumerate(self._end)},
            **{navigator.origin + axis: cell for axis, cell in enumerate(self._start)},
            navigator.links: t.TRUE,
            navigator.crossing + route.LEGS: t.const(1 << route.ON),
            navigator.owner: t.const(self._owner),
        }
