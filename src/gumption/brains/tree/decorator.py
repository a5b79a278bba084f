"""The base class of decorators, and helpers for any node with children."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeSpec
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING, Status
from gumption.documents.schemas import REQUIRED, Key
from gumption.expressions import terms as t
from gumption.native.arrays import Rows

RUN = {"run": Key(AnyNode(), "The child.", REQUIRED)}

RESULT = t.load(STATUS)
IS_RUNNING = t.equal(RESULT, RUNNING)
IS_FINISHED = t.less(RESULT, RUNNING)


class Decorator(Node):
    def __init__(self, context: NodeContext, child: NodeSpec) -> None:
        super().__init__(context)
        self.child = context.child(child)
        self.children = [self.child]
        self.may_run, self.may_skip = self.child.may_run, self.child.may_skip

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        if self.child.may_run:
            steps.halt(self.child, rows)

    def cell(self, column: int, rows: Rows) -> int:
        """What a column holds for the one agent that is being explained."""
        return int(self.table.data[column, rows[0]])


def halt_running(steps: Steps, column: int, children: Sequence[Node | None], rows: RowSet) -> None:
    """Halt the child whose number, from 1, is in `column`, and clear the column. None is one that never runs."""
    running = steps.split(column, 0.0, rows)[1]
    numbered = [(number, child) for number, child in enumerate(children, 1) if child is not None]
    if len(numbered) == 1:
        steps.halt(numbered[0][1], running)
    elif numbered:
        parts = steps.partition(column, len(children) + 1, running)
        for number, child in numbered:
            steps.halt(child, parts[number])
    steps.fill(column, 0.0, running)


def clear(steps: Steps, columns: Iterable[int], rows: RowSet) -> None:
    steps.store(dict.fromkeys(columns, t.ZERO), rows)


def tick_once(steps: Steps, node: Node, rows: RowSet, kept: int) -> None:
    """Tick a node and halt it, with STATUS kept meanwhile in the scratch column `kept`."""
    steps.temporary(kept)
    steps.store({kept: RESULT}, rows)
    steps.tick(node, rows)
    if node.may_run:
        steps.halt(node, rows)
    steps.store({STATUS: t.load(kept)}, rows)


def in_words(status: float) -> str:
    return Status(int(status)).name.lower()
