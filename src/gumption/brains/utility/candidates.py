"""The columns of a utility node: what each agent is doing, and the best candidate so far of a decision."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gumption.brains.context import NodeContext
from gumption.core.codec import Values
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native.arrays import Bools, Floats, Rows
from gumption.native.kernel import kernel

_NANOSECONDS_A_CANDIDATE = 8


class Candidates(NamedTuple):
    """Of one action. Rows ascend, each appears once for each target, and a score of 0 is a rejection."""

    action: int
    rows: Rows
    scores: Floats
    targets: Values


class ActionChoice:
    """An action (its number from 1, or 0 for none), its score and its target, in consecutive columns."""

    def __init__(
        self, context: NodeContext, prefix: str, labels: Sequence[str] | None, width: int, boxes: bool
    ) -> None:
        scratch = labels is None
        self.action = context.column(f"{prefix}action", scratch=scratch, labels=labels)
        self.score = context.column(f"{prefix}score", scratch=scratch)
        self.target = [context.column(f"{prefix}target.{part}", scratch=scratch) for part in range(width)]
        self.boxes = f"@{context.id}.{prefix}target" if boxes else None
        if self.boxes:
            context.linker.layout.objects[self.boxes] = None

    def is_on(self, action: t.Operand, target: Sequence[Term]) -> Term:
        same = (t.equal(t.load(column), cell) for column, cell in zip(self.target, target, strict=False))
        return t.equal(t.load(self.action), action) & t.all_of(same)


class BestCandidates(ActionChoice):
    """The best candidate so far. A new one must exceed `threshold`, so ties go to the first."""

    def __init__(self, context: NodeContext, width: int, boxes: bool, first_wins: bool) -> None:
        self.threshold = context.column("best.bar", scratch=True)
        super().__init__(context, "best.", None, width, boxes)
        self._table, self._first_wins, self._pool = context.table, first_wins, context.host.view.pool

    def fold(self, scores: Sequence[tuple[int, Term]], fresh: bool) -> dict[int, Term]:
        """Stores that compare actions without targets. If `fresh`, the best so far is cleared first."""
        columns = [self.threshold, self.action, self.score, *self.target]
        threshold, action, score, *target = (t.ZERO if fresh else t.load(column) for column in columns)
        changed = t.FALSE
        for number, candidate in scores:
            wins = t.less(threshold, candidate)
            action, score = t.select(wins, number, action), t.select(wins, candidate, score)
            threshold = t.select(wins, math.inf, threshold) if self._first_wins else score
            changed |= wins
        target = [cell if fresh else t.select(changed, 0.0, cell) for cell in target]
        return dict(zip(columns, [threshold, action, score, *target], strict=True))

    def compare(self, candidates: Candidates, ranks: Floats | None = None) -> None:
        """Keep each candidate that beats the threshold. If given, `ranks` are compared instead of scores."""
        action, rows, scores, targets = candidates
        led = np.empty(len(rows), bool)
        ranks = scores if ranks is None else ranks
        best = (self._table.data, self.threshold, len(self.target), action, self._first_wins)
        if (threads := self._pool.slices(len(rows), _NANOSECONDS_A_CANDIDATE)) == 1:
            keep_best(*best, rows, ranks, scores, targets.cells, led)
        else:

            def work(_: int, start: int, stop: int) -> None:
                # All of an agent's candidates go to one thread.
                part = slice(*(rows.searchsorted(rows[i]) if i < len(rows) else i for i in (start, stop)))
                keep_best(*best, rows[part], ranks[part], scores[part], targets.cells[:, part], led[part])

            self._pool.run(work, len(rows), threads)
        if self.boxes and targets.boxes is not None:
            self._table.objects[self.boxes][rows[led]] = targets.boxes[led]


@kernel("void(f8[:, ::1], i8, i8, f8, b1, u4[::1], f8[::1], f8[::1], f8[:, :], b1[::1])")
def keep_best(
    data: Floats,
    threshold: int,
    width: int,
    action: float,
    first_wins: bool,
    rows: Rows,
    ranks: Floats,
    scores: Floats,
    targets: Floats,
    led: Bools,
) -> None:
    """Update the best candidate, whose columns start at `threshold`. `led` marks each that became best."""
    for i in range(len(rows)):
        row = rows[i]
        led[i] = ranks[i] > data[threshold, row]
        if led[i]:
            data[threshold, row] = math.inf if first_wins else ranks[i]
            data[threshold + 1, row] = action
            data[threshold + 2, row] = scores[i]
            for part in range(width):
                data[threshold + 3 + part, row] = targets[part, i] if part < len(targets) else 0.0
