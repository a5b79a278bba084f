"""A select that tries its children in a random order."""

from __future__ import annotations

from collections.abc import Sequence

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.tree.decorator import halt_running
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED
from gumption.expressions import terms as t
from gumption.expressions.compiler import quantity
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows

_MAX_WEIGHT = 1e300  # So that the weights always have a finite sum.


class ShuffledSelect(Node):
    """Notes the weights when it starts, and draws each next child from those that are still untried.

    That gives every order the same odds as one shuffle would, and usually costs a single draw.
    """

    def __init__(self, context: NodeContext, children: Sequence[Node], yields: bool) -> None:
        super().__init__(context)
        self.children = children
        self._weighted = context.spec["weights"] is not None
        self.may_run = yields or any(child.may_run for child in children)
        # Weights can leave out all the children that never skip.
        self.may_skip = (any if self._weighted else all)(child.may_skip for child in children)
        self._drawn = context.column("drawn", labels=[child.id for child in children])
        self._untried = [context.column(f"weight{child.id.removeprefix(self.id)}") for child in children]
        self._all_skipped = context.column("all_skipped")
        self._resumed = context.column("resumed")
        drawn, stores = self._draw(self._weights(), t.TRUE)
        stores |= {self._drawn: drawn, self._all_skipped: t.TRUE, self._resumed: t.FALSE}
        self._starts, self._start = t.less(0.0, drawn), stores | {STATUS: t.const(FAILURE)}
        self._goes_on, self._after = self._going_on(yields)

    def _weights(self) -> list[Term]:
        spec, count = self.context.spec, len(self.children)
        if not self._weighted:
            return [t.TRUE] * count
        if len(spec["weights"]) != count:
            message = f"`weights` needs one weight for each child: {count}, not {len(spec['weights'])}"
            raise mistake(spec.record.place("weights"), message)
        values = [quantity(self.context.scope, weight, "a weight") for weight in spec["weights"]]
        return [t.select(~(w.ok & t.less(0.0, w.term)), 0.0, t.minimum(w.term, _MAX_WEIGHT)) for w in values]

    def _draw(self, weights: Sequence[Term], reached: Term) -> tuple[Term, dict[int, Term]]:
        """The child that is drawn, or 0 if none is left, and the weights without it."""
        mark = self.context.scope.draw(reached) * t.total(weights)
        drawn = before = t.ZERO
        for number, weight in enumerate(weights, 1):
            drawn = t.select(t.less(0.0, weight) & t.at_most(before, mark), number, drawn)
            before += weight
        drawn *= reached
        left = (t.select(t.equal(drawn, number), 0.0, weight) for number, weight in enumerate(weights, 1))
        return drawn, dict(zip(self._untried, left, strict=True))

    def _going_on(self, yields: bool) -> tuple[Term, dict[int, Term]]:
        status = t.load(STATUS)
        running, skipped, failed = (t.equal(status, value) for value in (RUNNING, SKIPPED, FAILURE))
        drawn, stores = self._draw([t.load(column) for column in self._untried], failed | skipped)
        more, all_skipped = t.less(0.0, drawn), t.load(self._all_skipped) & ~failed
        pauses = t.const(yields) & more & failed & ~t.load(self._resumed)
        stores |= {
            self._drawn: t.select(running, t.load(self._drawn), drawn),
            self._all_skipped: all_skipped,
            self._resumed: running,
            STATUS: t.select(pauses, RUNNING, t.select(skipped & ~all_skipped, FAILURE, status)),
        }
        return more & ~pauses, stores

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        idle, busy = steps.split(self._drawn, 0.0, rows)
        batch = steps.variable(steps.merge(steps.filter(self._starts, idle, self._start)[0], busy))
        with steps.loop(batch):
            parts = steps.partition(self._drawn, len(self.children) + 1, batch)
            for child, part in zip(self.children, parts[1:], strict=True):
                steps.tick(child, part)
            steps.assign(batch, steps.filter(self._goes_on, batch, self._after)[0])

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        halt_running(steps, self._drawn, self.children, rows)

    @property
    def label(self) -> str:
        return "select by weight" if self._weighted else "select at random"

    def explain_now(self, rows: Rows) -> Explanation:
        explained, row = super().explain_now(rows), self.table.data[:, rows[0]]
        if row[self._drawn]:
            untried = [number for number, column in enumerate(self._untried, 1) if row[column]]
            explained.verdict = "running"
            explained.facts = {"at_child": int(row[self._drawn]), "untried": untried}
        return explained
