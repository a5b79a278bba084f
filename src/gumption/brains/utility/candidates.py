"""The columns of a utility node: what each agent is doing, and the best candidate so far of a decision."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gumption.brains.context import NodeContext
from gumption.brains.utility.targets import BoxList
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows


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
        self._box = [context.column("best.box", scratch=True)] if boxes else []
        self.columns = [self.threshold, self.action, self.score, *self.target, *self._box]
        self._table, self.first_wins, self.box_list = context.table, first_wins, BoxList()

    def fold(self, scores: Sequence[tuple[int, Term]], fresh: bool) -> dict[int, Term]:
        """Stores that compare actions without targets. If `fresh`, the best so far is cleared first."""
        threshold, action, score, *target = (t.ZERO if fresh else t.load(column) for column in self.columns)
        changed = t.FALSE
        for number, candidate in scores:
            wins = t.less(threshold, candidate)
            action, score = t.select(wins, number, action), t.select(wins, candidate, score)
            threshold = t.select(wins, math.inf, threshold) if self.first_wins else score
            changed |= wins
        target = [cell if fresh else t.select(changed, 0.0, cell) for cell in target]
        return dict(zip(self.columns, [threshold, action, score, *target], strict=True))

    def keep_boxes(self, rows: Rows) -> None:
        """After a decision, move the game's own values that won from the list to the object column."""
        assert self.boxes is not None
        self._table.objects[self.boxes][rows] = self.box_list.take(self._table.data[self._box[0]].take(rows))
        self.box_list.values = [None]

    @contextmanager
    def set_aside(self, rows: Rows) -> Iterator[None]:
        """For a decision that one of the game's functions asks for while another is under way."""
        listed, self.box_list.values = self.box_list.values, [None]
        waiting = self._table.objects[self.boxes][rows] if self.boxes else None
        try:
            yield
        finally:
            self.box_list.values = listed
            if self.boxes:
                self._table.objects[self.boxes][rows] = waiting
