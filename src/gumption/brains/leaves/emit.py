"""`emit`: an event for the game."""

from __future__ import annotations

from gumption.brains.leaves.arguments import ARGUMENT_KEYS, Arguments
from gumption.brains.node import Node
from gumption.brains.site import Site
from gumption.brains.spec import NodeType
from gumption.core.arrays import Rows
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, SUCCESS
from gumption.documents.shapes import Text


class Emit(Node):
    may_run = False

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._name: str = site.spec.value
        self._state = site.host.state
        self._arguments = Arguments(site)

    def tick(self, rows: Rows) -> None:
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
