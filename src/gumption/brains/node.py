"""The protocol that every node follows, whatever technique it belongs to."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, final

from gumption.brains.diagram import Box, Diagram, scalar_lines
from gumption.brains.roles import NodeRoles
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE
from gumption.documents.doc import Doc
from gumption.native.arrays import Rows

if TYPE_CHECKING:
    from gumption.brains.context import NodeContext
    from gumption.brains.tracing import Tracer


class Node:
    """One node of one kind's brain. Its state for each agent is in the kind's table.

    `may_run` is false for a node that always finishes in the tick that reaches it, and so never needs halting.
    One that also never skips, queues nothing and does not call the game `is_instant`. Stored columns depend on
    that: a sequence or select counts a run of instant children as one place.
    """

    may_run = True
    may_skip = False
    is_instant = False
    keeps_state: ClassVar[bool] = True  # False if the node only passes ticks and halts on.
    label_has_value: ClassVar[bool] = False  # Whether the label ends with the node's expression, as written.

    def __init__(self, context: NodeContext) -> None:
        self.context = context
        self.id = context.id
        self.table = context.table
        self.children: Sequence[Node] = ()

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        """Add the steps that tick some agents, and leave the result of each in the STATUS column."""
        raise NotImplementedError

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        """Add the steps that stop it for those of the agents for whom it runs. STATUS must stay as it is."""

    @final
    def tick(self, rows: Rows) -> None:
        self.context.brain.schedule.tick_of(self).run(rows)

    @final
    def halt(self, rows: Rows) -> None:
        self.context.brain.schedule.halt_of(self).run(rows)

    @final
    def explain(self, rows: Rows) -> Explanation:
        """For one agent: its present state, or while it is being traced, what it did."""
        tracer = self.tracer
        return self.explain_now(rows) if tracer is None else tracer.explain(self, rows)

    @property
    def tracer(self) -> Tracer | None:
        """While there is one, the node is lowered anew, and may add steps that make records of its decisions."""
        return self.context.brain.tracer

    def explain_traced(self, tracer: Tracer, rows: Rows) -> Explanation:
        """For a node that the traced agent has reached, from the records that its steps made."""
        return self.explain_now(rows)

    def explain_now(self, rows: Rows) -> Explanation:
        """The node's present state for one agent. It changes nothing and calls none of the game's functions."""
        return self.explanation(children=[child.explain(rows) for child in self.children])

    def held(self, tracer: Tracer) -> bool | None:
        """For a node with a condition, which the traced agent has reached: whether it held."""
        return None

    def failure_cause(self, rows: Rows) -> str | None:
        """What would make this node fail for one agent now, or made it fail last, if it can tell."""
        return None

    def inputs(self, rows: Rows) -> dict[str, object]:
        """The values that its condition reads, for one agent."""
        return {}

    @property
    def label(self) -> str:
        """What the node does, in a few words."""
        spec = self.context.spec
        key = spec.type.key if spec and spec.type else ""
        return f"{key} {spec.value.text}" if self.label_has_value else key

    @property
    def identity(self) -> Hashable:
        """Agents carry on in a rebuilt node only if this is the same. Otherwise the old node is halted."""
        return self.id, type(self).__name__

    def hand_over(self, successor: Node, rows: Rows) -> None:
        """Halt whatever the node that replaces this one cannot continue."""

    def needs_hand_over(self, successor: Node) -> bool:
        """Whether resuming a save under edited definitions calls `hand_over`."""
        return type(self).hand_over is not Node.hand_over

    def register(self, roles: NodeRoles) -> None:
        """Add the node to the lists through which the engine and the tools use it."""

    def written_parts(self) -> Iterator[tuple[Doc, str]]:
        """The parts of the definition that the node was built from, each with the id that owns its values."""
        yield self.context.spec.record.doc, self.id

    def draw(self, diagram: Diagram, frame: Box) -> Box:
        box = diagram.box(frame, "node", *self.diagram_lines()).marked(node=self.id)
        self.draw_children(diagram, frame, box.written_as(self.context.spec.record.doc))
        return box

    def draw_as_root(self, diagram: Diagram, frame: Box) -> None:
        self.draw(diagram, frame)

    def draw_children(self, diagram: Diagram, frame: Box, box: Box) -> None:
        for number, child in enumerate(self.children, 1):
            # Renderers may swap siblings, so their order is written on the edges.
            order = [str(number)] if len(self.children) > 1 else []
            diagram.edge(box, child.draw(diagram, frame), "child", *order)

    def diagram_lines(self) -> list[str]:
        spec = self.context.spec
        options = scalar_lines(spec.record.doc, *spec.type.options) if spec.type else []
        return [self.explanation().label, *options]

    def inline_text(self) -> str | None:
        """The node as one line in another's box, or None if it needs a box of its own."""
        return None if self.children else ", ".join(self.diagram_lines())

    def rows_for_child(self, child_id: str) -> Rows | None:
        """The agents for whom the game's code may tick or halt this child now. None if it never may."""
        return None

    def explanation(
        self, verdict: str = "", facts: dict[str, object] | None = None, children: Sequence[Explanation] = ()
    ) -> Explanation:
        name = self.context.spec and self.context.spec["name"]
        label = f"{name} ({self.label})" if name else self.label
        return Explanation(label, verdict, facts or {}, list(children), self.id)

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


class Broken(Node):
    """Stands in for a node with a mistake, so that the rest of the brain can still be checked."""

    may_run = False
    is_instant = True

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.fill(STATUS, FAILURE, rows)
