"""A sequence or select that can stop between two children: one that `yields`, or has `memory`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.tree.decorator import clear, halt_running
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING, SKIPPED, SUCCESS
from gumption.expressions import terms as t
from gumption.native.arrays import Rows


class StepwiseChain(Node):
    """`place` holds the child to tick next, from 1, and `child` the one that is running."""

    def __init__(
        self, context: NodeContext, children: Sequence[Node], go_on: float, yields: bool, memory: bool
    ) -> None:
        super().__init__(context)
        assert go_on == SUCCESS or not memory
        self.children, self._go_on, self._yields, self._memory = children, go_on, yields, memory
        self.may_run = yields or any(child.may_run for child in children)
        self.may_skip = all(child.may_skip for child in children)
        self.is_instant = not yields and all(child.is_instant for child in children)
        labels = [child.id for child in children]
        self._place = context.column("place", labels=labels)
        self._child = context.column("child", labels=labels)
        self._active = context.column("active")
        self._all_skipped = context.column("all_skipped") if self.may_skip else None

    def _going_on(self, steps: Steps, number: int, rows: RowSet) -> RowSet:
        status, more = t.load(STATUS), t.const(number < len(self.children))
        running, skipped, passed = (t.equal(status, value) for value in (RUNNING, SKIPPED, self._go_on))
        pauses = t.const(self._yields) & more & passed & ~t.equal(t.load(self._child), number)
        stays = t.TRUE if self._memory else running
        stores = {
            self._place: t.select(passed | skipped, more * (number + 1), stays * number),
            self._child: running * number,
            self._active: running | pauses,
        }
        unbroken = t.FALSE
        if self._all_skipped is not None:
            unbroken = t.TRUE if number == 1 else t.load(self._all_skipped)
            stores[self._all_skipped] = unbroken & (running | skipped & more)
        stores[STATUS] = t.select(pauses, RUNNING, t.select(skipped & ~unbroken, self._go_on, status))
        return steps.filter((passed | skipped) & ~pauses & more, rows, stores)[0]

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        batch, *resumed = steps.partition(self._place, len(self.children) + 1, rows)
        for number, child in enumerate(self.children, 1):
            steps.tick(child, batch := steps.merge(batch, resumed[number - 1]))
            batch = self._going_on(steps, number, batch)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        halt_running(steps, self._child, self.children, rows)
        forgotten = (self._active, self._all_skipped, None if self._memory else self._place)
        clear(steps, [column for column in forgotten if column is not None], rows)

    @property
    def identity(self) -> Hashable:
        return super().identity, self.may_run

    @property
    def label(self) -> str:
        return super().label + " with memory" * self._memory

    def explain_now(self, rows: Rows) -> Explanation:
        explained, row = super().explain_now(rows), self.table.data[:, rows[0]]
        explained.verdict = "running" if row[self._active] else ""
        if row[self._place]:
            explained.facts["at_child"] = int(row[self._place])
        return explained
