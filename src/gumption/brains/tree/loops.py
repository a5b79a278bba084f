"""`repeat`, `retry` and `until`. None of them ticks its child more than twice in one tick."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.probe import fields_in, verdict_on
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.tree.decorator import IS_RUNNING, RESULT, RUN, Decorator
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.core.types import LARGEST_INT
from gumption.documents.doc import Doc
from gumption.documents.schemas import JsonSchema, ReadContext, Schema
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition, quantity
from gumption.expressions.syntax import Expression
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows

# The phases of a running loop. An idle one has 0, even if a skip has left it a count.
_BETWEEN_ROUNDS, _IN_A_ROUND = 1.0, 2.0


class Loop(Decorator):
    """Runs its child until it has given `go_on` so many times. A negative limit is none."""

    def __init__(self, context: NodeContext, go_on: float) -> None:
        super().__init__(context, context.spec["run"])
        self.go_on = go_on
        self._phase, self._done = context.column("phase", finite=True), context.column("done", finite=True)
        phase, done = t.load(self._phase), t.load(self._done)
        self._limit, self._limits = -1.0, 0  # A fixed limit, or else the column that holds each agent's.
        self._starts = t.TRUE
        self._start: dict[int, Term] = {}
        most = None
        if context.spec.value != "forever":
            count = quantity(context.scope, context.spec.value, "a count")
            limit = t.select(t.less(count.term, 0.0), -1.0, t.minimum(t.ceil(count.term), LARGEST_INT))
            ok = count.ok & t.between(count.term, -np.inf, np.inf)
            if (most := limit.constant) and ok.constant:
                self._limit = most
            else:
                self._limits, fresh = context.column("limit"), ~phase & ~done
                context.linker.layout.restrict(self._limits, least=-1)
                ok, limit = t.substitute([ok, limit], {}, fresh)
                self._start = {
                    self._limits: t.select(fresh & ok, limit, t.load(self._limits)),
                    STATUS: t.select(ok, go_on, FAILURE),
                }
                self._starts = ~fresh | ok & ~t.equal(limit, 0.0)
        self.may_run |= most not in (0, 1)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        limit = t.load(self._limits) if self._limits else t.const(self._limit)
        passed, endless = t.equal(RESULT, self.go_on), t.less(limit, 0.0)
        count = t.load(self._done) + (passed & ~endless)
        more = passed & (t.less(count, limit) | endless)
        stores = {
            self._phase: t.select(IS_RUNNING, _IN_A_ROUND, t.select(more, _BETWEEN_ROUNDS, 0.0)),
            self._done: t.select(more | IS_RUNNING | t.equal(RESULT, SKIPPED), count, 0.0),
            STATUS: t.select(more, RUNNING, RESULT),
        }
        steps.tick(self.child, rows := steps.filter(self._starts, rows, self._start)[0])
        # Only a child that had been running goes round again, so there is never a third pass.
        again = steps.filter(more & t.equal(t.load(self._phase), _IN_A_ROUND), rows, stores)[0]
        steps.tick(self.child, again)
        steps.store(stores, again)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        super().lower_halt(steps, rows)
        steps.store({self._phase: t.ZERO, self._done: t.load(self._done) * ~t.load(self._phase)}, rows)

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


class UntilResult(Decorator):
    keeps_state = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec["run"])
        self.may_run, self.may_skip = True, False

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        wanted = SUCCESS if self.context.spec.value == "success" else FAILURE
        steps.tick(self.child, rows)
        steps.store({STATUS: t.select(t.equal(RESULT, wanted), wanted, RUNNING)}, rows)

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

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        over, going = steps.filter(self.holds, rows, {STATUS: t.const(SUCCESS)})
        steps.halt(self, over)
        steps.tick(self.child, going)
        steps.fill(STATUS, RUNNING, going)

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
    "Succeeds when its child has succeeded this many times, and fails as soon as it fails. 0"
    " succeeds without ticking the child, and a negative count never ends. A skip keeps the count.",
    partial(Loop, go_on=SUCCESS),
    RUN,
)
RETRY = NodeType(
    "retry",
    Count(),
    "Fails when its child has failed this many times, and succeeds as soon as it succeeds. 0 fails"
    " without ticking the child, and a negative count has no limit. A skip keeps the count.",
    partial(Loop, go_on=FAILURE),
    RUN,
)
UNTIL = NodeType(
    "until",
    Ending(),
    "Keeps running its child until it gives this result, or a condition holds. A child that ends"
    " otherwise or is skipped starts again on the next tick. A condition is tested first on every"
    " tick, and halts the child and succeeds when it holds.",
    _until,
    RUN,
)
