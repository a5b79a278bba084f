"""`repeat`, `retry` and `until`. None of them ticks its child more than twice in one tick."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.probe import fields_in, verdict_on
from gumption.brains.spec import NodeType
from gumption.brains.tree.decorator import RESULT, RUN, Decorator
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.core.types import LARGEST_INT
from gumption.documents.doc import Doc
from gumption.documents.schemas import JsonSchema, ReadContext, Schema
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition, quantity
from gumption.expressions.program import Filter
from gumption.expressions.syntax import Expression
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel

# The phases of a running loop. An idle one has 0, even if a skip has left it a count.
_BETWEEN_ROUNDS, _IN_A_ROUND = 1.0, 2.0


class Loop(Decorator):
    """Runs its child until it has given `go_on` so many times. A negative limit is none."""

    def __init__(self, context: NodeContext, go_on: float) -> None:
        super().__init__(context, context.spec["run"])
        self.go_on = go_on
        self._phase, self._done = context.column("phase"), context.column("done")
        phase, done = t.load(self._phase), t.load(self._done)
        self._stop = context.program(stores={self._phase: t.ZERO, self._done: done * ~phase})
        self._limit, self._limits = -1.0, 0  # A fixed limit, or else the column that holds each agent's.
        self._start: Filter | None = None
        most = None
        if context.spec.value != "forever":
            count = quantity(context.scope, context.spec.value, "a count")
            limit = t.select(t.less(count.term, 0.0), -1.0, t.minimum(t.ceil(count.term), LARGEST_INT))
            ok = count.ok & t.between(count.term, -np.inf, np.inf)
            if (most := limit.constant) and ok.constant:
                self._limit = most
            else:
                self._limits, fresh = context.column("limit"), ~phase & ~done
                ok, limit = t.substitute([ok, limit], {}, fresh)
                stores = {
                    self._limits: t.select(fresh & ok, limit, t.load(self._limits)),
                    STATUS: t.select(ok, go_on, FAILURE),
                }
                self._start = context.filter(~fresh | ok & ~t.equal(limit, 0.0), stores)
        self.may_run |= most not in (0, 1)

    def tick_in_python(self, rows: Rows) -> None:
        if self._start is not None:
            rows = self._start.split(rows)[0]
        # Only a child that had been running goes round again, so there is never a third pass.
        while len(rows):
            self.child.tick(rows)
            again = np.empty(len(rows), np.uint32)
            count = count_round(
                self.table.data, self._phase, self._done, self._limits, self._limit, self.go_on, rows, again
            )
            rows = again[:count]

    def halt_in_python(self, rows: Rows) -> None:
        super().halt_in_python(rows)
        self._stop.run(rows)

    @property
    def label(self) -> str:
        count = self.context.spec.value
        return f"{super().label} {count if count == 'forever' else count.text}"

    def explain_now(self, rows: Rows) -> Explanation:
        explained, running = super().explain_now(rows), self.cell(self._phase, rows)
        explained.verdict = "running" if running else ""
        done = self.cell(self._done, rows)
        limit = self.cell(self._limits, rows) if self._limits else int(self._limit)
        if limit > 0 and (running or done):
            explained.facts = {"successes" if self.go_on == SUCCESS else "failures": done, "limit": limit}
        return explained


@kernel("i8(f8[:, ::1], i8, i8, i8, f8, f8, u4[::1], u4[::1])")
def count_round(
    data: Floats, phase: int, done: int, limits: int, fixed: float, go_on: float, rows: Rows, again: Rows
) -> int:
    """After the child: turn its status into the loop's, and write those who start it again at once."""
    statuses, phases, counts, own_limits = data[STATUS], data[phase], data[done], data[limits]
    found = 0
    for row in rows:
        status, limit = statuses[row], own_limits[row] if limits else fixed
        passed = status == go_on
        count = counts[row] + (passed & (limit >= 0))
        more = passed & ((count < limit) | (limit < 0))
        again[found] = row
        found += more & (phases[row] == _IN_A_ROUND)
        phases[row] = _IN_A_ROUND * (status == RUNNING) + _BETWEEN_ROUNDS * more
        counts[row] = count * (more | (status == RUNNING) | (status == SKIPPED))
        statuses[row] = RUNNING if more else status
    return found


class UntilResult(Decorator):
    keeps_state = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec["run"])
        self.may_run, self.may_skip = True, False
        wanted = SUCCESS if context.spec.value == "success" else FAILURE
        self._after = context.program(stores={STATUS: t.select(~t.equal(RESULT, wanted), RUNNING, RESULT)})

    def tick_in_python(self, rows: Rows) -> None:
        self.child.tick(rows)
        self._after.run(rows)

    @property
    def label(self) -> str:
        return f"until {self.context.spec.value}"


class UntilCondition(Decorator):
    keeps_state = False
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec["run"])
        self.may_run, self.may_skip = True, False
        self.holds = condition(context.scope, context.spec.value)
        self._test = context.program(stores={STATUS: self.holds})

    def tick_in_python(self, rows: Rows) -> None:
        self._test.run(rows)
        over, going = self.table.split(STATUS, SUCCESS, rows)
        if len(over):
            self.halt(over)
        if len(going):
            self.child.tick(going)
            self.table.fill(STATUS, RUNNING, going)

    def explain_now(self, rows: Rows) -> Explanation:
        context = self.context
        verdict, facts = verdict_on(context, self.holds, rows), fields_in(context, context.spec.value, rows)
        return self.explanation(verdict, facts, [self.child.explain(rows)])


class Count(Schema):
    """`forever`, a whole number or an expression."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if doc.value == "forever":
            return doc.value
        if type(doc.value) in (int, str) or (type(doc.value) is float and doc.value.is_integer()):
            return Expression().read(doc, reading)
        return reading.expected(doc, "a whole number, an expression or `forever`", _child_hint(doc))

    def json_schema(self) -> JsonSchema:
        return {"type": ["integer", "string"]}


class Ending(Schema):
    """`success`, `failure` or a condition."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if doc.value in ("success", "failure"):
            return doc.value
        if isinstance(doc.value, str | bool):
            return Expression().read(doc, reading)
        return reading.expected(doc, "`success`, `failure` or a condition", _child_hint(doc))

    def json_schema(self) -> JsonSchema:
        return {"type": ["string", "boolean"]}


def _child_hint(doc: Doc) -> str:
    return "The child goes beside this key, under `run`." if isinstance(doc.value, dict | list) else ""


def _until(context: NodeContext) -> Node:
    return UntilResult(context) if isinstance(context.spec.value, str) else UntilCondition(context)


REPEAT = NodeType(
    "repeat",
    Count(),
    "Succeeds when its child has succeeded this many times, and fails as soon as it fails.",
    partial(Loop, go_on=SUCCESS),
    RUN,
)
RETRY = NodeType(
    "retry",
    Count(),
    "Fails when its child has failed this many times, and succeeds as soon as it succeeds.",
    partial(Loop, go_on=FAILURE),
    RUN,
)
UNTIL = NodeType(
    "until",
    Ending(),
    "Keeps running its child until it gives this result, or a condition holds.",
    _until,
    RUN,
)
