"""The base class of decorators, and helpers for any node with children."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.spec import AnyNode, NodeSpec
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING, Status
from gumption.core.table import Table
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

    def halt_in_python(self, rows: Rows) -> None:
        if self.child.may_run:
            self.child.halt(rows)

    def cell(self, column: int, rows: Rows) -> int:
        """What a column holds for the one agent that is being explained."""
        return int(self.table.data[column, rows[0]])


def halt_running(table: Table, column: int, children: Sequence[Node], rows: Rows) -> None:
    """Halt the child whose number, from 1, is in `column`, and clear the column."""
    for number, running in table.partition(column, len(children) + 1, rows).items():
        if number:
            children[number - 1].halt(running)
            table.fill(column, 0.0, running)


def in_words(status: float) -> str:
    return Status(int(status)).name.lower()
