"""`slot` and `pause`, the two tasks that exist only inside `htn`."""

from __future__ import annotations

from gumption.brains.node import Node
from gumption.brains.site import Site
from gumption.brains.spec import NodeType
from gumption.core.errors import mistake
from gumption.core.layout import Column
from gumption.documents.shapes import Flag, Key, ListOf, Placed, Text
from gumption.expressions.scope import Linker


class Slots:
    """A kind's slots, by name: the column with the symbol of each agent's task, and the tasks that fit."""

    def __init__(self, linker: Linker) -> None:
        self._layout = linker.layout
        self.columns: dict[str, int] = {}
        self.tasks: dict[str, set[str]] = {}

    def column(self, name: str) -> int:
        if name not in self.columns:
            self.columns[name], self.tasks[name] = self._layout.add(Column(f"@slot:{name}")), set()
        return self.columns[name]


def _misplaced(site: Site) -> Node:
    assert site.spec.type is not None
    hint = "Only plain `select`, `sequence` and `use` may stand between it and the `htn` node."
    raise mistake(site.spec.at, f"`{site.spec.type.key}` is only for the tasks of an `htn` node", hint)


PAUSE = NodeType(
    "pause", Flag(), "In `htn`: plan what follows only when the steps before it have run.", _misplaced
)
SLOT = NodeType(
    "slot",
    Text(),
    "In `htn`: the task that the game has put in the agent's slot of this name. An empty slot fails.",
    _misplaced,
    {
        "tasks": Key(
            ListOf(Placed(Text())), "The tasks that may fill it. The default is all that need no parameter."
        )
    },
)
