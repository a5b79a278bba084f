"""`round_robin`."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import NOBODY, RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tree.decorator import clear, halt_running
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.documents.schemas import Flag, Key, ListOf
from gumption.expressions import terms as t
from gumption.native.arrays import Rows


class RoundRobin(Node):
    """`turn` holds the child whose turn it is, or 0 for the first. It outlasts a success."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        if not context.spec.value:
            raise mistake(context.spec.at, "a `round_robin` needs at least one child")
        self.children = context.children(context.spec.value)
        self.may_run = any(child.may_run for child in self.children)
        self.may_skip = context.spec["wrap"] and all(child.may_skip for child in self.children)
        self._turn = context.column("turn", labels=[child.id for child in self.children])
        self._running = context.column("running", finite=True)
        self._passed, self._failed = context.column("passed"), context.column("failed")  # Since it started.

    def _going_on(self, steps: Steps, number: int, rows: RowSet) -> RowSet:
        status, count = t.load(STATUS), len(self.children)
        runs, won = t.equal(status, RUNNING), t.equal(status, SUCCESS)
        passed = t.load(self._passed) + (~runs & ~won)
        failed = t.load(self._failed) | t.equal(status, FAILURE)
        if number == count and not self.context.spec["wrap"]:
            spent, verdict = ~runs, t.const(FAILURE)
        else:
            spent, verdict = ~runs & ~won & t.at_most(count, passed), t.select(failed, FAILURE, SKIPPED)
        over = spent | won
        stores = {
            self._turn: t.select(runs, number, t.select(spent, 0.0, number + 1 if number < count else 0)),
            self._running: runs,
            self._passed: t.select(over, 0.0, passed),
            self._failed: t.select(over, 0.0, failed),
            STATUS: t.select(spent, verdict, status),
        }
        return steps.filter(~runs & ~over, rows, stores)[0]

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        batch, *turns = steps.partition(self._turn, len(self.children) + 1, rows)
        for lap in range(2 if self.context.spec["wrap"] else 1):  # Nobody tries a child again.
            for number, child in enumerate(self.children, 1):
                steps.tick(child, batch := steps.merge(batch, NOBODY if lap else turns[number - 1]))
                batch = self._going_on(steps, number, batch)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        running = steps.split(self._running, 1.0, rows)[0]
        halt_running(steps, self._turn, self.children, running)
        clear(steps, (self._running, self._passed, self._failed), running)

    @property
    def label(self) -> str:
        return "round_robin, wrapping" if self.context.spec["wrap"] else "round_robin"

    def explain_now(self, rows: Rows) -> Explanation:
        explained, cells = super().explain_now(rows), self.table.data[:, rows[0]]
        explained.verdict = "running" if cells[self._running] else ""
        explained.facts["turn"] = max(int(cells[self._turn]), 1)
        return explained


ROUND_ROBIN = NodeType(
    "round_robin",
    ListOf(AnyNode()),
    "Tries its children in turn until one succeeds, and starts next time from the one after it."
    " Finishing the last child rewinds and fails, whatever its result. A halt of a running child"
    " also rewinds.",
    RoundRobin,
    {
        "wrap": Key(
            Flag(),
            "Go on from the last child to the first. It then fails only when every child has failed or been"
            " skipped since it started, and is skipped if all were.",
            False,
        )
    },
)
