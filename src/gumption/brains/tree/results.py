"""`invert`, `force` and `once`: the decorators that change only a result."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tree.decorator import IS_FINISHED, RESULT, Decorator, in_words
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING, SKIPPED, Status
from gumption.documents.schemas import Choice, Flag, Key
from gumption.expressions import terms as t
from gumption.expressions.program import PendingWrites, Program
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows


class ResultMapper(Decorator):
    """`_after` changes the status that the child left."""

    keeps_state = False
    _after: Program

    def tick_in_python(self, rows: Rows) -> None:
        if self.fusable:
            super().tick_in_python(rows)
        else:
            self.child.tick(rows)
            self._after.run(rows)

    @property
    def quiet_until(self) -> Term:
        return self.child.quiet_until


class Invert(ResultMapper):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec.value)
        self.fusable = self.child.fusable
        self._after = context.program(stores={STATUS: t.select(IS_FINISHED, ~RESULT, RESULT)})

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        status = self.child.fuse(frame, reached)
        return ~status if self.fusable else t.select(t.equal(status, RUNNING), RUNNING, ~status)

    @property
    def pure(self) -> bool:
        return self.child.pure


class Force(ResultMapper):
    def __init__(self, context: NodeContext, status: float) -> None:
        super().__init__(context, context.spec["run"])
        self.status = status
        self.may_skip |= status == SKIPPED
        self.fusable = self.child.fusable and status != SKIPPED
        self._after = context.program(stores={STATUS: t.select(IS_FINISHED, status, RESULT)})

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        status = self.child.fuse(frame, reached)
        return (
            t.const(self.status) if self.fusable else t.select(t.equal(status, RUNNING), RUNNING, self.status)
        )

    @property
    def pure(self) -> bool:
        return self.child.pure and self.status != SKIPPED

    @property
    def label(self) -> str:
        return f"force {in_words(self.status)}"


class Always(Node):
    """`force` without a child."""

    keeps_state = False

    def __init__(self, context: NodeContext, status: float) -> None:
        super().__init__(context)
        self.status = status
        self.may_run, self.may_skip, self.fusable = status == RUNNING, status == SKIPPED, status < RUNNING

    def tick_in_python(self, rows: Rows) -> None:
        self.table.fill(STATUS, self.status, rows)

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        return t.const(self.status)

    @property
    def label(self) -> str:
        return f"force {in_words(self.status)}"


class Once(Decorator):
    """`result` is 0 until the child has finished, and then its status plus 1."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec.value)
        skip = context.spec["skip"]
        self.may_skip |= skip
        self.fusable = self.child.fusable and not skip
        self._result = context.column("result")
        self._remember = context.program(stores={self._result: IS_FINISHED * (RESULT + 1.0)})
        self._recall = context.program(
            stores={STATUS: t.const(SKIPPED) if skip else t.load(self._result) - 1.0}
        )

    def tick_in_python(self, rows: Rows) -> None:
        if self.fusable:
            super().tick_in_python(rows)
            return
        fresh, done = self.table.split(self._result, 0.0, rows)
        if len(fresh):
            self.child.tick(fresh)
            self._remember.run(fresh)
        if len(done):
            self._recall.run(done)

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        result = t.load(self._result)
        status = t.select(result, result - 1.0, self.child.fuse(frame, reached & ~result))
        frame.write(self._result, status + 1.0, reached)
        return status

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
    "Runs its child until it has finished once, and gives that result from then on.",
    Once,
    {"skip": Key(Flag(), "Be skipped from then on, instead of giving the result again.", False)},
)
