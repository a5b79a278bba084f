"""`invert`, `force` and `once`: the decorators that change only a result."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tree.decorator import IS_FINISHED, RESULT, Decorator, in_words
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING, SKIPPED, Status
from gumption.documents.schemas import Choice, Flag, Key
from gumption.expressions import terms as t
from gumption.native.arrays import Rows


class Invert(Decorator):
    keeps_state = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec.value)
        self.is_instant = self.child.is_instant

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.resume(self.child, rows)
        steps.store({STATUS: t.select(IS_FINISHED, ~RESULT, RESULT)}, rows)


class Force(Decorator):
    keeps_state = False

    def __init__(self, context: NodeContext, status: float) -> None:
        super().__init__(context, context.spec["run"])
        self.status = status
        self.may_skip |= status == SKIPPED
        self.is_instant = self.child.is_instant and status != SKIPPED

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.resume(self.child, rows)
        steps.store({STATUS: t.select(IS_FINISHED, self.status, RESULT)}, rows)

    @property
    def label(self) -> str:
        return f"force {in_words(self.status)}"


class Always(Node):
    """`force` without a child."""

    keeps_state = False

    def __init__(self, context: NodeContext, status: float) -> None:
        super().__init__(context)
        self.status = status
        self.may_run, self.may_skip, self.is_instant = status == RUNNING, status == SKIPPED, status < RUNNING

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.fill(STATUS, self.status, rows)

    @property
    def label(self) -> str:
        return f"force {in_words(self.status)}"


class Once(Decorator):
    """`result` is 0 until the child has finished, and then its status plus 1."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec.value)
        skip = context.spec["skip"]
        self.may_skip |= skip
        self.is_instant = self.child.is_instant and not skip
        self._result = context.column("result")
        context.linker.layout.restrict(self._result, most=len(Status))

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        fresh, done = steps.split(self._result, 0.0, rows)
        steps.tick(self.child, fresh)
        steps.store({self._result: IS_FINISHED * (RESULT + 1.0)}, fresh)
        recalled = t.const(SKIPPED) if self.context.spec["skip"] else t.load(self._result) - 1.0
        steps.store({STATUS: recalled}, done)

    def explain_now(self, rows: Rows) -> Explanation:
        explained = super().explain_now(rows)
        if result := self.cell(self._result, rows):
            explained.verdict, explained.facts = "done", {"result": in_words(result - 1)}
        return explained


def _force(context: NodeContext) -> Node:
    status = float(Status[context.spec.value.upper()])
    if context.spec["run"] is None:
        return Always(context, status)
    if status == RUNNING:
        raise mistake(
            context.spec.record.place("force"),
            "a child's result cannot be forced to `running`",
            "To start the child again and again, write `until: false`.",
        )
    return Force(context, status)


INVERT = NodeType("invert", AnyNode(), "Exchanges its child's success and failure.", Invert)
FORCE = NodeType(
    "force",
    Choice("success", "failure", "skipped", "running"),
    "Gives this result when its child finishes, or at once if it has no child.",
    _force,
    {"run": Key(AnyNode(), "The child.")},
)
ONCE = NodeType(
    "once",
    AnyNode(),
    "Runs its child until it has finished once, and gives that result from then on. A halt or a"
    " skip is not finishing, and nothing clears the result.",
    Once,
    {"skip": Key(Flag(), "Be skipped from then on, instead of giving the result again.", False)},
)
