"""`recover` and `try`: nodes that run a second child when the first has failed."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.spec import AnyNode, NodeType
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.core.table import merge
from gumption.core.types import INT
from gumption.documents.schemas import REQUIRED, Flag, Key
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.syntax import Expression
from gumption.expressions.values import scalar
from gumption.native.arrays import NO_ROWS, Rows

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

    def halt_in_python(self, rows: Rows) -> None:
        for phase, running in self.table.partition(self.phase, 3, rows).items():
            if phase:
                self.table.fill(self.phase, 0.0, running)
                self.children[phase - 1].halt(running)
                self.halted(phase, running)

    def halted(self, phase: int, rows: Rows) -> None:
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
        left = t.load(self._left)
        ok = retries.ok & t.equal(count, count)
        self._start = context.filter(ok, {self._left: t.select(ok, count, 0.0), STATUS: t.const(FAILURE)})
        recovers = _FAILED & ~t.equal(left, 0.0)
        self._after_body = context.filter(
            recovers,
            {self.phase: t.select(_RUNS, _BODY, _IDLE), self._left: t.select(_RUNS | recovers, left, 0.0)},
        )
        self._after_handler = context.filter(
            _SUCCEEDED,
            {
                self.phase: t.select(_SUCCEEDED, _BODY, t.select(_RUNS, _HANDLER, _IDLE)),
                self._left: t.select(_SUCCEEDED | _RUNS, left - _SUCCEEDED, 0.0),
                STATUS: t.select(_SUCCEEDED | _RUNS, RUNNING, FAILURE),
            },
        )

    def tick_in_python(self, rows: Rows) -> None:
        phases = self.table.partition(self.phase, 3, rows)
        trying, recovering = phases.get(_BODY, NO_ROWS), phases.get(_HANDLER, NO_ROWS)
        if _IDLE in phases:
            trying = merge(trying, self._start.split(phases[_IDLE])[0])
        for _ in range(RECOVERIES_A_TICK):
            if len(trying):
                self.body.tick(trying)
                recovering = merge(recovering, self._after_body.split(trying)[0])
            if not len(recovering):
                return
            self.handler.tick(recovering)
            trying, recovering = self._after_handler.split(recovering)[0], NO_ROWS

    def halted(self, phase: int, rows: Rows) -> None:
        self.table.fill(self._left, 0.0, rows)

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
        self._after_body = context.filter(_FAILED, {self.phase: t.select(_RUNS, _BODY, _IDLE)})
        self._after_handler = context.program(
            stores={self.phase: t.select(_RUNS, _HANDLER, _IDLE), STATUS: t.select(_RUNS, RUNNING, FAILURE)}
        )

    def tick_in_python(self, rows: Rows) -> None:
        catching, trying = self.table.split(self.phase, float(_HANDLER), rows)
        if len(trying):
            self.body.tick(trying)
            catching = merge(catching, self._after_body.split(trying)[0])
        if len(catching):
            self.handler.tick(catching)
            self._after_handler.run(catching)

    def halted(self, phase: int, rows: Rows) -> None:
        if phase == _BODY and self.context.spec["catch_on_halt"]:
            statuses = self.table.data[STATUS, rows]
            self.handler.tick(rows)
            self.handler.halt(rows)
            self.table.data[STATUS, rows] = statuses

    @property
    def label(self) -> str:
        return "try, catching halts too" if self.context.spec["catch_on_halt"] else "try"


RECOVER = NodeType(
    "recover",
    AnyNode(),
    "Runs a node, and when it fails, runs `by` and then tries again.",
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
        "catch_on_halt": Key(Flag(), "Also tick `catch` once if the sequence is halted.", False),
    },
)
