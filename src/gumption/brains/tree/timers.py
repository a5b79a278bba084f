"""`timeout`, `delay`, `cooldown` and `rate_limit`.

Each remembers the tick on which its time is up, so time passes whether or not the node is visited.
"""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.tree.decorator import IS_RUNNING, RESULT, RUN, Decorator, in_words
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.syntax import Time
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows

_UNSET = -1.0


class Timer(Decorator):
    """`fixed` is the time in ticks if that is the same for everyone."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec["run"])
        self._state = context.host.state
        self.end = context.tick_column("end", _UNSET, finite=True)
        self.time = ticks(context.scope, context.spec.value)
        self.fixed = self.time.term.constant if self.time.ok.constant else None

    def start(self, steps: Steps, idle: Term, column: int, value: Term, rows: RowSet) -> RowSet:
        """Store a value of the time for those who are idle. Those for whom it has none fail, and are left out."""
        ok, value = t.substitute([self.time.ok, value], {}, idle)
        stores = {column: t.select(idle & ok, value, t.load(column)), STATUS: t.const(FAILURE)}
        return steps.filter(~idle | ok, rows, stores)[0]

    def ticks_left(self, rows: Rows) -> int:
        return max(self.cell(self.end, rows) - self._state.tick, 0)

    @property
    def label(self) -> str:
        return f"{super().label} {self.context.spec.value.amount.text}"


class Countdown(Timer):
    """A timer that is set while the node runs, for at least `least` ticks."""

    least = 0.0

    def count_down(self, steps: Steps, status: float, rows: RowSet) -> tuple[RowSet, RowSet]:
        """Those whose time is up, and the others. All get `status`."""
        end, later = t.load(self.end), t.TICK + t.maximum(self.time.term, self.least)
        rows = self.start(steps, t.equal(end, _UNSET), self.end, later, rows)
        return steps.filter(t.at_most(end, t.TICK), rows, {STATUS: t.const(status)})

    def run_child(self, steps: Steps, rows: RowSet) -> None:
        steps.resume(self.child, rows)
        steps.store({self.end: t.select(~IS_RUNNING, _UNSET, t.load(self.end))}, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        super().lower_halt(steps, rows)
        steps.fill(self.end, _UNSET, rows)

    def explain_now(self, rows: Rows) -> Explanation:
        explained = super().explain_now(rows)
        if self.cell(self.end, rows) != _UNSET:
            explained.verdict, explained.facts = "running", {"ticks_left": self.ticks_left(rows)}
        return explained


class Timeout(Countdown):
    least = 1.0  # The child always has its first tick.

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.deadline(t.load(self.end))
        late, in_time = self.count_down(steps, FAILURE, rows)
        steps.halt(self, late)
        self.run_child(steps, in_time)


class Delay(Countdown):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.may_run |= self.fixed != 0

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        self.run_child(steps, self.count_down(steps, RUNNING, rows)[0])


class Cooldown(Timer):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._running = context.column("running", finite=True)
        self._length = context.column("length") if self.fixed is None else None
        self._ready = t.TICK + (self.time.term if self._length is None else t.load(self._length))

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        running, end = t.load(self._running), t.load(self.end)
        rows = steps.filter(t.at_most(end, t.TICK), rows, {STATUS: t.const(FAILURE)})[0]
        if self._length is not None:
            rows = self.start(steps, ~running, self._length, self.time.term, rows)
        steps.tick(self.child, rows)
        spent = t.equal(RESULT, SUCCESS) | running & ~IS_RUNNING
        steps.store({self.end: t.select(spent, self._ready, end), self._running: IS_RUNNING}, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        super().lower_halt(steps, rows)
        end = t.select(t.load(self._running), self._ready, t.load(self.end))
        steps.store({self.end: end, self._running: t.FALSE}, rows)

    def explain_now(self, rows: Rows) -> Explanation:
        explained = super().explain_now(rows)
        if left := self.ticks_left(rows):
            explained.verdict, explained.facts = "cooling down", {"ticks_left": left}
        else:
            explained.verdict = "running" if self.cell(self._running, rows) else "ready"
        return explained


class RateLimit(Timer):
    """`last` is the child's last result other than running, and failure until it has given one."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._running, self._last = context.column("running", finite=True), context.column("last", FAILURE)
        context.linker.layout.restrict(self._last, most=SKIPPED)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        running, last, end = t.load(self._running), t.load(self._last), t.load(self.end)
        due = ~running & t.at_most(end, t.TICK)
        ok, length = t.substitute([self.time.ok, self.time.term], {}, due)
        stores = {self.end: t.select(due & ok, t.TICK + length, end), STATUS: t.select(due, FAILURE, last)}
        steps.tick(self.child, rows := steps.filter(running | due & ok, rows, stores)[0])
        steps.store({self._running: IS_RUNNING, self._last: t.select(IS_RUNNING, last, RESULT)}, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        super().lower_halt(steps, rows)
        steps.fill(self._running, 0.0, rows)

    def explain_now(self, rows: Rows) -> Explanation:
        explained = super().explain_now(rows)
        if self.cell(self._running, rows):
            explained.verdict = "running"
        elif left := self.ticks_left(rows):
            explained.verdict = "holding"
            explained.facts = {"result": in_words(self.cell(self._last, rows)), "ticks_left": left}
        else:
            explained.verdict = "ready"
        return explained


TIMEOUT = NodeType(
    "timeout",
    Time(),
    "Halts its child and fails if the child is still running after this time. With 3 ticks from"
    " tick 10, the child is halted on 13. It always has its first tick.",
    Timeout,
    RUN,
)
DELAY = NodeType(
    "delay",
    Time(),
    "Waits for this time and then runs its child. With 0 the child starts at once.",
    Delay,
    RUN,
)
COOLDOWN = NodeType(
    "cooldown",
    Time(),
    "Fails for this time after its child has succeeded, been halted, or failed or been skipped"
    " after running. The time passes whether or not the node is visited.",
    Cooldown,
    RUN,
)
RATE_LIMIT = NodeType(
    "rate_limit",
    Time(),
    "Starts its child at most once in this time, and in between gives the child's last result. A"
    " running child is ticked as usual. A halt keeps the time and the last result, which is failure"
    " until there is one.",
    RateLimit,
    RUN,
)
