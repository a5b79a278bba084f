"""A sequence or select that can stop between two children: one that `yields`, or has `memory`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.tree.decorator import halt_running
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING, SKIPPED, SUCCESS
from gumption.core.table import merge
from gumption.expressions import terms as t
from gumption.expressions.program import Filter, PendingWrites
from gumption.expressions.terms import Term
from gumption.native.arrays import NO_ROWS, Rows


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
        self.fusable = not yields and all(child.fusable for child in children)
        labels = [child.id for child in children]
        self._place = context.column("place", labels=labels)
        self._child = context.column("child", labels=labels)
        self._active = context.column("active")
        self._all_skipped = context.column("all_skipped") if self.may_skip else None
        self._after = [self._going_on(number) for number in range(1, len(children) + 1)]
        forgotten = (self._child, self._active, self._all_skipped, None if memory else self._place)
        self._forget = context.program(stores={column: t.ZERO for column in forgotten if column is not None})

    def _going_on(self, number: int) -> Filter:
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
        return self.context.filter((passed | skipped) & ~pauses, stores)

    def tick_in_python(self, rows: Rows) -> None:
        if self.fusable:
            super().tick_in_python(rows)
            return
        resumed = self.table.partition(self._place, len(self.children) + 1, rows)
        batch = resumed.get(0, NO_ROWS)
        for number, (child, after) in enumerate(zip(self.children, self._after, strict=True), 1):
            if len(batch := merge(batch, resumed.get(number, NO_ROWS))):
                child.tick(batch)
                batch = after.split(batch)[0]

    def halt_in_python(self, rows: Rows) -> None:
        halt_running(self.table, self._child, self.children, rows)
        self._forget.run(rows)

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        (place,) = frame.read([t.load(self._place)], reached)
        passed, stopped = t.TRUE, t.ZERO
        for number, child in enumerate(self.children, 1):
            due = passed & t.at_most(place, number)
            failed = due & ~child.fuse(frame, reached & due)
            passed, stopped = passed & ~failed, t.select(failed, number, stopped)
        frame.write(self._place, stopped, reached)
        return passed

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
