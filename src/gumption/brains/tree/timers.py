"""`timeout`, `delay`, `cooldown` and `rate_limit`.

Each remembers the tick on which its time is up, so time passes whether or not the node is visited.
"""

from __future__ import annotations

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.spec import NodeType
from gumption.brains.tree.decorator import IS_RUNNING, RESULT, RUN, Decorator, in_words
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.program import Filter, PendingWrites
from gumption.expressions.syntax import Time
from gumption.expressions.terms import Term
from gumption.native.arrays import NO_ROWS, Floats, Rows
from gumption.native.kernel import kernel

_UNSET = -1.0


class Timer(Decorator):
    """`fixed` is the time in ticks if that is the same for everyone. Such a time needs no program to start."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec["run"])
        self._state = context.host.state
        self.end = context.column("end", _UNSET)
        self.time = ticks(context.scope, context.spec.value)
        self.fixed = self.time.term.constant if self.time.ok.constant else None

    def starter(self, idle: Term, column: int, value: Term) -> Filter | None:
        """Works out a time that is not fixed, and rejects the agents for which it has no value."""
        if self.fixed is not None:
            return None
        ok, value = t.substitute([self.time.ok, value], {}, idle)
        stores = {column: t.select(idle & ok, value, t.load(column)), STATUS: t.const(FAILURE)}
        return self.context.filter(~idle | ok, stores)

    def split(self, rows: Rows, status: float, end: float = _UNSET) -> tuple[Rows, Rows]:
        """Those whose time is up, and the others. All get `status`, and an unset timer is set to `end`."""
        total = len(rows)
        out = np.empty(2 * total, np.uint32)
        count = split_due(self.table.data, self.end, end, self._state.tick, status, rows, out)
        if count == total:
            return rows, NO_ROWS
        return (out[:count], out[total : 2 * total - count]) if count else (NO_ROWS, rows)

    def ticks_left(self, rows: Rows) -> int:
        return max(self.cell(self.end, rows) - self._state.tick, 0)

    @property
    def label(self) -> str:
        return f"{super().label} {self.context.spec.value.amount.text}"


@kernel("i8(f8[:, ::1], i8, f8, f8, f8, u4[::1], u4[::1])")
def split_due(
    data: Floats, column: int, end: float, tick: float, status: float, rows: Rows, out: Rows
) -> int:
    """Write the rows that are due from out[0], and the others from out[len(rows)]. Count the first."""
    ends, statuses = data[column], data[STATUS]
    due, other = 0, len(rows)
    for row in rows:
        own = end if ends[row] == _UNSET else ends[row]
        ends[row], statuses[row] = own, status
        out[due] = row
        out[other] = row
        due += own <= tick
        other += own > tick
    return due


class Countdown(Timer):
    """A timer that is set while the node runs, for at least `least` ticks."""

    least = 0.0

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        end = t.load(self.end)
        self._length = max(self.fixed or 0.0, self.least)
        self._start = self.starter(
            t.equal(end, _UNSET), self.end, t.TICK + t.maximum(self.time.term, self.least)
        )
        self._after = context.program(stores={self.end: t.select(~IS_RUNNING, _UNSET, end)})

    def count_down(self, rows: Rows, status: float) -> tuple[Rows, Rows]:
        if self._start is not None:
            rows = self._start.split(rows)[0]
        return self.split(rows, status, self._state.tick + self._length)

    def run_child(self, rows: Rows) -> None:
        if len(rows):
            self.child.tick(rows)
            self._after.run(rows)

    def halt_in_python(self, rows: Rows) -> None:
        super().halt_in_python(rows)
        self.table.fill(self.end, _UNSET, rows)

    def explain_now(self, rows: Rows) -> Explanation:
        explained = super().explain_now(rows)
        if self.cell(self.end, rows) != _UNSET:
            explained.verdict, explained.facts = "running", {"ticks_left": self.ticks_left(rows)}
        return explained


class Timeout(Countdown):
    least = 1.0  # The child always has its first tick.

    def tick_in_python(self, rows: Rows) -> None:
        late, in_time = self.count_down(rows, FAILURE)
        if len(late):
            self.halt(late)
        self.run_child(in_time)

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        end = t.select(t.equal(t.load(self.end), _UNSET), t.TICK + self._length, t.load(self.end))
        late = t.at_most(end, t.TICK)
        status = t.select(late, FAILURE, self.child.fuse(frame, reached & ~late))
        super().fuse_halt(frame, reached & late)
        frame.write(self.end, t.select(~t.equal(status, RUNNING), _UNSET, end), reached)
        return status

    def fuse_halt(self, frame: PendingWrites, where: Term) -> None:
        super().fuse_halt(frame, where)
        frame.write(self.end, t.const(_UNSET), where)

    @property
    def quiet_until(self) -> Term:
        return t.minimum(self.child.quiet_until, t.load(self.end))

    @property
    def pure(self) -> bool:
        return self.fixed is not None and self.child.pure


class Delay(Countdown):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.may_run |= self.fixed != 0

    def tick_in_python(self, rows: Rows) -> None:
        self.run_child(self.count_down(rows, RUNNING)[0])


class Cooldown(Timer):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._running = context.column("running")
        running, end, length = t.load(self._running), t.load(self.end), self.time.term
        self._start = None
        if self.fixed is None:
            column = context.column("length")
            self._start, length = self.starter(~running, column, length), t.load(column)
        spent, ready = t.equal(RESULT, SUCCESS) | running & ~IS_RUNNING, t.TICK + length
        self._after = context.program(
            stores={self.end: t.select(spent, ready, end), self._running: IS_RUNNING}
        )
        self._stop = context.program(stores={self.end: t.select(running, ready, end), self._running: t.FALSE})

    def tick_in_python(self, rows: Rows) -> None:
        rows = self.split(rows, FAILURE)[0]
        if self._start is not None and len(rows):
            rows = self._start.split(rows)[0]
        if len(rows):
            self.child.tick(rows)
            self._after.run(rows)

    def halt_in_python(self, rows: Rows) -> None:
        super().halt_in_python(rows)
        self._stop.run(rows)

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
        self._running, self._last = context.column("running"), context.column("last", FAILURE)
        running, last, end = t.load(self._running), t.load(self._last), t.load(self.end)
        due = ~running & t.at_most(end, t.TICK)
        ok, length = t.substitute([self.time.ok, self.time.term], {}, due)
        stores = {self.end: t.select(due & ok, t.TICK + length, end), STATUS: t.select(due, FAILURE, last)}
        self._admit = context.filter(running | due & ok, stores)
        self._after = context.program(
            stores={self._running: IS_RUNNING, self._last: t.select(IS_RUNNING, last, RESULT)}
        )

    def tick_in_python(self, rows: Rows) -> None:
        if len(rows := self._admit.split(rows)[0]):
            self.child.tick(rows)
            self._after.run(rows)

    def halt_in_python(self, rows: Rows) -> None:
        super().halt_in_python(rows)
        self.table.fill(self._running, 0.0, rows)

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
    "Halts its child and fails if the child is still running after this time.",
    Timeout,
    RUN,
)
DELAY = NodeType("delay", Time(), "Waits for this time and then runs its child.", Delay, RUN)
COOLDOWN = NodeType(
    "cooldown",
    Time(),
    "Fails for this time after its child has succeeded, failed after running, or been halted.",
    Cooldown,
    RUN,
)
RATE_LIMIT = NodeType(
    "rate_limit",
    Time(),
    "Starts its child at most once in this time, and in between gives the child's last result.",
    RateLimit,
    RUN,
)
