"""`wait`."""

from __future__ import annotations

from gumption.brains.node import Node
from gumption.brains.site import Site
from gumption.brains.spec import NodeType
from gumption.core.arrays import Rows
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.syntax import Time


class Wait(Node):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._end = site.column("end")  # The tick on which it succeeds, or 0 if it is not running.
        idle = t.equal(t.load(self._end), 0.0)
        ok, length = t.substitute(ticks(site.scope, site.spec.value).terms, {}, idle)
        end = t.select(idle, t.TICK + length, t.load(self._end))
        broken = idle & ~ok
        waiting = t.less(t.TICK, end) & ~broken
        status = t.select(waiting, RUNNING, t.select(broken, FAILURE, SUCCESS))
        self._program = site.program(stores={self._end: t.select(~waiting, 0.0, end), STATUS: status})

    def tick(self, rows: Rows) -> None:
        self._program.run(rows)

    def halt(self, rows: Rows) -> None:
        self.table.fill(self._end, 0.0, rows)

    @property
    def label(self) -> str:
        return f"wait {self.site.spec.value.amount.text}"

    def explain(self, rows: Rows) -> Explanation:
        if not (end := int(self.table.data[self._end, rows[0]])):
            return self.explanation()
        return self.explanation("running", {"ticks_left": max(end - self.site.host.state.tick, 0)})


WAIT = NodeType(
    "wait", Time(), "Runs for a time and then succeeds. The time is worked out when it starts.", Wait
)
