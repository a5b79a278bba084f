"""`emit`: an event for the game."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.leaves.arguments import ARGUMENT_KEYS, Arguments
from gumption.brains.node import Node
from gumption.brains.spec import NodeType
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, SUCCESS
from gumption.documents.schemas import Text
from gumption.native.arrays import Rows


class Emit(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._name: str = context.spec.value
        self._state = context.host.state
        self._arguments = Arguments(context)

    def tick_in_python(self, rows: Rows) -> None:
        given = self._arguments.evaluate(rows)
        if given.ok is not None:
            self.table.fill(STATUS, FAILURE, rows)
            rows, given = rows[given.ok], given.take(given.ok)
        self.table.fill(STATUS, SUCCESS, rows)
        self._state.emit("emitted", self._name, self.table, rows, given.target, given.keywords)

    @property
    def label(self) -> str:
        return f"emit {self._name}"


EMIT = NodeType(
    "emit", Text(), "Gives the game an `emitted` event, with `with` as its data.", Emit, ARGUMENT_KEYS
)
