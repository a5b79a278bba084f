"""`recover` and `try`: nodes that run a second child when the first has failed."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import NOBODY, RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tree.decorator import tick_once
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.core.types import INT
from gumption.documents.schemas import REQUIRED, Flag, Key
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.syntax import Expression
from gumption.expressions.values import scalar
from gumption.native.arrays import Rows

RECOVERIES_A_TICK = 100
_IDLE, _BODY, _HANDLER = range(3)
_FAILED, _SUCCEEDED, _RUNS = (t.equal(t.load(STATUS), status) for status in (FAILURE, SUCCESS, RUNNING))


class WithHandler(Node):
    """`phase` holds the child that is running."""

    handling: str

    def __init__(self, context: NodeContext, handler_key: str) -> None:
        super().__init__(context)
        self.children = self.body, self.handler = (
            context.child(context.spec.value),
            context.child(context.spec[handler_key]),
        )
        self.may_run, self.may_skip = self.body.may_run or self.handler.may_run, self.body.may_skip
        self.phase = context.column("phase", labels=[child.id for child in self.children])

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        parts = steps.partition(self.phase, 3, rows)
        for phase in (_BODY, _HANDLER):
            steps.fill(self.phase, 0.0, parts[phase])
            steps.halt(self.children[phase - 1], parts[phase])
            self.halted(steps, phase, parts[phase])

    def halted(self, steps: Steps, phase: int, rows: RowSet) -> None:
        """These agents were running the child of this phase."""

    def explain_now(self, rows: Rows) -> Explanation:
        explained = super().explain_now(rows)
        explained.verdict = ("", "running", self.handling)[int(self.table.data[self.phase, rows[0]])]
        return explained


class Recover(WithHandler):
    handling = "recovering"

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, "by")
        given = context.spec["retries"]
        retries = quantity(context.scope, given, "`retries`") if given else scalar(INT, t.const(1))
        count = t.floor(retries.term)
        self.may_run |= count.constant is None or not 0 <= count.constant < RECOVERIES_A_TICK
        self._left = context.column("left")  # Negative for no limit.
        self._count, self._ok = count, retries.ok & t.equal(count, count)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        left = t.load(self._left)
        recovers = _FAILED & ~t.equal(left, 0.0)
        start = {self._left: t.select(self._ok, self._count, 0.0), STATUS: t.const(FAILURE)}
        after_body = {
            self.phase: t.select(_RUNS, _BODY, _IDLE),
            self._left: t.select(_RUNS | recovers, left, 0.0),
        }
        after_handler = {
            self.phase: t.select(_SUCCEEDED, _BODY, t.select(_RUNS, _HANDLER, _IDLE)),
            self._left: t.select(_SUCCEEDED | _RUNS, left - _SUCCEEDED, 0.0),
            STATUS: t.select(_SUCCEEDED | _RUNS, RUNNING, FAILURE),
        }
        idle, in_body, in_handler = steps.partition(self.phase, 3, rows)
        trying = steps.variable(steps.merge(in_body, steps.filter(self._ok, idle, start)[0]))
        resuming = steps.variable(in_handler)
        with steps.loop(trying, limit=RECOVERIES_A_TICK):
            steps.tick(self.body, trying)
            recovering = steps.merge(resuming, steps.filter(recovers, trying, after_body)[0])
            steps.tick(self.handler, recovering)
            steps.assign(trying, steps.filter(_SUCCEEDED, recovering, after_handler)[0])
            steps.assign(resuming, NOBODY)

    def halted(self, steps: Steps, phase: int, rows: RowSet) -> None:
        steps.fill(self._left, 0.0, rows)

    @property
    def label(self) -> str:
        given = self.context.spec["retries"]
        return f"recover, retries {given.text if given else 1}"

    def explain_now(self, rows: Rows) -> Explanation:
        explained, left = super().explain_now(rows), float(self.table.data[self._left, rows[0]])
        if explained.verdict:
            explained.facts["retries_left"] = int(left) if 0 <= left < float("inf") else "no limit"
        return explained


class Try(WithHandler):
    handling = "catching"

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, "catch")
        if context.spec["catch_on_halt"]:
            self._kept = context.column("status", scratch=True)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        catching, trying = steps.split(self.phase, _HANDLER, rows)
        steps.tick(self.body, trying)
        failed = steps.filter(_FAILED, trying, {self.phase: t.select(_RUNS, _BODY, _IDLE)})[0]
        steps.tick(self.handler, catching := steps.merge(catching, failed))
        stores = {self.phase: t.select(_RUNS, _HANDLER, _IDLE), STATUS: t.select(_RUNS, RUNNING, FAILURE)}
        steps.store(stores, catching)

    def halted(self, steps: Steps, phase: int, rows: RowSet) -> None:
        if phase == _BODY and self.context.spec["catch_on_halt"]:
            tick_once(steps, self.handler, rows, self._kept)

    @property
    def label(self) -> str:
        return "try, catching halts too" if self.context.spec["catch_on_halt"] else "try"


RECOVER = NodeType(
    "recover",
    AnyNode(),
    "Runs a node, and when it fails, runs `by` and then tries again. Both happen in the same tick,"
    " up to 100 times, after which it goes on in the next.",
    Recover,
    {
        "by": Key(AnyNode(), "The recovery. If it does not succeed, the node fails.", REQUIRED),
        "retries": Key(Expression(), "The most recoveries: 1 by default, and no limit if negative."),
    },
)
TRY = NodeType(
    "try",
    AnyNode(),
    "Runs a sequence. If that fails, it runs `catch` to its end and then fails.",
    Try,
    {
        "catch": Key(AnyNode(), "What cleans up after a failure.", REQUIRED),
        "catch_on_halt": Key(
            Flag(), "Also tick `catch` once if the sequence is halted, and then halt it.", False
        ),
    },
)
