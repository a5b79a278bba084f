"""`slot` and `pause`, the two tasks that exist only inside `htn`, and `fill_slot`."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.leaves.use import Subtree
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.core.errors import mistake, suggest
from gumption.core.layout import STATUS
from gumption.documents.schemas import REQUIRED, Flag, Key, ListOf, Located, Text
from gumption.expressions import terms as t


class FillSlot(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._slots = context.linker.slots
        held, task = (
            self._slots.column(context.spec.value),
            context.host.state.symbols.add(context.spec["task"].value),
        )
        empty = ~t.load(held)
        self._stores = {held: t.select(empty, task, t.load(held)), STATUS: empty}
        context.linker.last_checks.append(self._check)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.store(self._stores, rows)

    @property
    def label(self) -> str:
        return f"fill {self.context.spec.value} with {self.context.spec['task'].value}"

    def _check(self) -> None:
        slot, task = self.context.spec.value, self.context.spec["task"]
        if task.value not in (fitting := self._slots.tasks[slot]) and not self.context.scope.any_field:
            message = f'{self.table.name} has no slot "{slot}" that takes "{task.value}"'
            self.context.report(task.at, message, suggest(task.value, fitting, "It takes"))


def lent_tasks(context: NodeContext, slot: str) -> list[Subtree]:
    """The tasks that other kinds have for this slot: those of theirs that are named like it."""
    lenders = context.linker.ask(
        ("slot", slot), lambda known: [kind for _, kind in sorted(known.kinds.items()) if slot in kind.tasks]
    )
    others = (kind for kind in lenders if kind.name != context.table.name and kind.record["brain"] is None)
    return [Subtree(kind.name, kind.at, kind.tasks[slot], kind.tasks) for kind in others]


def _misplaced(context: NodeContext) -> Node:
    assert context.spec.type is not None
    hint = "Only plain `select`, `sequence` and `use` may stand between it and the `htn` node."
    raise mistake(context.spec.at, f"`{context.spec.type.key}` is only for the tasks of an `htn` node", hint)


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
            ListOf(Located(Text())), "The tasks that may fill it. The default is all that need no parameter."
        )
    },
)
FILL_SLOT = NodeType(
    "fill_slot",
    Text(),
    "Puts a task in the agent's slot of this name. It fails if the slot is already filled.",
    FillSlot,
    {"task": Key(Located(Text()), "One of the agent's tasks, or a kind that lends one.", REQUIRED)},
)
