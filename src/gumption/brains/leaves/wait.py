"""`wait`."""

from __future__ import annotations

from typing import Any

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.probe import fields_in, verdict_on
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.core.types import LARGEST_INT
from gumption.documents.doc import Doc
from gumption.documents.schemas import BAD, REQUIRED, JsonSchema, Key, ReadContext, RecordOf, Schema
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition, ticks
from gumption.expressions.syntax import Duration, Expression, Time
from gumption.native.arrays import Rows


class Wait(Node):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._end = context.tick_column("end")  # The tick on which it succeeds, or 0 if it is not running.
        context.linker.layout.restrict(self._end, most=2 * LARGEST_INT)
        idle = t.equal(t.load(self._end), 0.0)
        ok, length = t.substitute(ticks(context.scope, context.spec.value).terms, {}, idle)
        end = t.select(idle, t.TICK + length, t.load(self._end))
        broken = idle & ~ok
        waiting = t.less(t.TICK, end) & ~broken
        status = t.select(waiting, RUNNING, t.select(broken, FAILURE, SUCCESS))
        self._stores = {self._end: t.select(~waiting, 0.0, end), STATUS: status}

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.deadline(t.load(self._end))
        steps.store(self._stores, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        steps.fill(self._end, 0.0, rows)

    @property
    def label(self) -> str:
        return f"wait {self.context.spec.value.amount.text}"

    def explain_now(self, rows: Rows) -> Explanation:
        if not (end := int(self.table.data[self._end, rows[0]])):
            return self.explanation()
        return self.explanation("running", {"ticks_left": max(end - self.context.host.state.tick, 0)})


class WaitUntil(Node):
    keeps_state = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self.holds = condition(context.scope, context.spec.value)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.store({STATUS: t.select(self.holds, SUCCESS, RUNNING)}, rows)

    @property
    def label(self) -> str:
        return f"wait until {self.context.spec.value.text}"

    def explain_now(self, rows: Rows) -> Explanation:
        context = self.context
        return self.explanation(
            verdict_on(context, self.holds, rows), fields_in(context, context.spec.value, rows)
        )


class TimeOrCondition(Schema):
    _until = RecordOf("a `wait`", {"until": Key(Expression(), "The condition that ends the wait.", REQUIRED)})

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if not isinstance(doc.value, dict):
            return Time().read(doc, reading)
        record = self._until.read(doc, reading)
        return BAD if record is BAD else record["until"]

    def json_schema(self) -> JsonSchema:
        return {"anyOf": [Time().json_schema(), self._until.json_schema()]}


WAIT = NodeType(
    "wait",
    TimeOrCondition(),
    "Runs for a time, which is worked out when it starts, or `until` a condition holds. Then it"
    " succeeds. A time of 0 or less succeeds at once.",
    lambda context: Wait(context) if isinstance(context.spec.value, Duration) else WaitUntil(context),
)
