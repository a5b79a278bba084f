"""Makes a decision for a batch of agents, and leaves it in the columns of the best candidate."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Annotated, Protocol

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.schedule.routine import Routine, run_routine
from gumption.brains.schedule.steps import RowSet, Schedule, Steps
from gumption.brains.utility.action_list import separated
from gumption.brains.utility.claim_requests import ClaimRequests, settle_requests, settle_singly
from gumption.brains.utility.compare import DROPPED, Scoring, WeightedDraw, compare_action, draw_weighted
from gumption.brains.utility.scoring import Scorer, ScoringRules
from gumption.core.errors import suggest
from gumption.core.layout import FLAG
from gumption.core.rows import split
from gumption.core.table import Table
from gumption.core.types import ENTITY
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.expressions.terms import Term
from gumption.native import memory
from gumption.native.arrays import Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

# How often the losers of claims choose again all together. Those who are left then choose one after another.
_CLAIM_ROUNDS = 4


class ChoiceObserver(Protocol):
    """Is told each time that the actions are compared, and supplies the structs that score them."""

    def scoring(self, scorer: Scorer) -> Scoring: ...
    def before(self, rows: Rows) -> None: ...
    def after(self, rows: Rows) -> None: ...


class BySets(Struct):
    """A routine for each list of action sets that has been met. `add` makes one."""

    table: Table
    column: int
    lists: Vector
    routines: Sequence[Routine]
    add: Annotated[Callable[[float], None], "void(f8)"]


@kernel("void(BySets, u4[::1])")
def run_by_sets(by_sets: BySets, rows: Rows) -> None:
    waiting = memory.empty(len(rows), np.uint32)
    while len(rows):
        sets, number = by_sets.table.data[by_sets.column, rows[0]], 0
        while number < len(by_sets.lists) and by_sets.lists[number] != sets:
            number += 1
        if number == len(by_sets.lists):
            by_sets.add(sets)
        marked = memory.mark()
        alike, others = split(by_sets.table.data, by_sets.column, sets, rows)
        run_routine(by_sets.routines[number], alike)
        memory.copy_into(waiting, others)
        rows = waiting[: len(others)]
        memory.release(marked)


class Chooser:
    def __init__(
        self, context: NodeContext, rules: ScoringRules, scorers: Sequence[Scorer], sets: int | None
    ) -> None:
        self._context, self._rules, self._scorers, self._sets = context, rules, scorers, sets
        self._table, self._best = context.table, rules.best
        self._draw = self._weighted_ranks() if rules.options["pick"] == "weighted" else None
        self._default = self._fallback()
        self._claims = None if rules.claim is None else context.host.claims

    def available(self, sets: float) -> list[Scorer]:
        """In the order that breaks ties: the agent's own actions, its sets in its order, and then offers."""
        names = [None, *separated(self._context.host.state.symbols.texts[sets])]
        held = [
            s for name in names for s in self._scorers if s.entry.action_set == name and not s.entry.offered
        ]
        return [*held, *(scorer for scorer in self._scorers if scorer.entry.offered)]

    def choose(self, rows: Rows) -> None:
        """Claims nothing."""
        self._choosing.run(rows)

    @cached_property
    def _choosing(self) -> Routine:
        return Schedule(self._context.host.view, self._table).routine(partial(self._lower_comparison, None))

    def lower(self, steps: Steps, rows: RowSet, observer: ChoiceObserver | None) -> None:
        """Choose, and claim the target."""
        best, context = self._best, self._context
        if self._claims is None:
            self._lower_comparison(observer, steps, rows)
            return
        target, capacity = t.load(best.target[0]) if best.target else t.ZERO, t.ZERO
        for scorer in self._scorers:
            if scorer.entry.record["claim"] and scorer.type == ENTITY:
                capacity = t.select(
                    t.equal(t.load(best.action), scorer.number), scorer.capacity(target), capacity
                )
        asks = t.less(0.0, capacity) & ~self._rules.holds(target)
        comparison = steps.schedule.routine(partial(self._lower_comparison, observer))
        (program := context.program([t.select(asks, target, 0.0), -t.load(best.score), capacity])).assemble()
        requests = ClaimRequests(
            claims=self._claims, holdings=context.linker.holdings, program=program, comparison=comparison
        )
        choosing = steps.variable(rows)
        with steps.loop(choosing, limit=_CLAIM_ROUNDS):
            steps.call(comparison, choosing)
            steps.do(partial(settle_requests, requests), asking := steps.filter(asks, choosing)[0])
            steps.assign(choosing, steps.split(FLAG, 0.0, asking)[0])
        steps.do(partial(settle_singly, requests), choosing)

    def _lower_comparison(self, observer: ChoiceObserver | None, steps: Steps, rows: RowSet) -> None:
        if observer is not None:
            steps.do(observer.before, rows)
        if self._sets is None:
            self._lower_actions(0.0, observer, steps, rows)
        else:
            steps.do(partial(run_by_sets, self._by_sets(self._sets, steps.schedule, observer)), rows)
        steps.store(self._default, rows)
        if self._best.boxes:
            steps.do(self._best.keep_boxes, rows)
        if observer is not None:
            steps.do(observer.after, rows)

    def _by_sets(self, column: int, schedule: Schedule, observer: ChoiceObserver | None) -> BySets:
        def add(sets: float) -> None:
            routine = schedule.routine(partial(self._lower_actions, sets, observer))
            made.routines = [*made.routines[: len(made.lists)], routine]
            made.lists = np.append(made.lists, sets)

        table = self._table
        made = BySets(table=table, column=column, lists=np.empty(0), routines=[], add=add)
        for sets in sorted({table.layout.columns[column].default, *table.data[column, table.live].tolist()}):
            add(sets)
        return made

    def _lower_actions(
        self, sets: float, observer: ChoiceObserver | None, steps: Steps, rows: RowSet
    ) -> None:
        """Consecutive actions without targets are scored by one program."""
        scorers = [scorer for scorer in self.available(sets) if not scorer.skipped]
        scoring = observer.scoring if observer else lambda scorer: scorer.scoring
        if not scorers or not scorers[0].is_plain or self._draw is not None:
            steps.store(self._best.fold([], fresh=True), rows)
        if scorers and self._draw is not None:
            self._draw.assemble()
            draw = WeightedDraw(actions=list(map(scoring, scorers)), ranking=self._draw)
            steps.do(partial(draw_weighted, draw), rows)
            return
        for number, (plain, run) in enumerate(groupby(scorers, lambda scorer: scorer.is_plain)):
            if plain:
                steps.store(self._best.fold([(s.number, s.score) for s in run], fresh=not number), rows)
            else:
                for scorer in run:
                    steps.do(partial(compare_action, scoring(scorer)), rows)

    def _weighted_ranks(self) -> Program:
        """A race of exponential clocks, which each candidate wins in proportion to its score.

        The running action keeps its place while it stays in the band. Drawing again on every tick would
        never let an agent finish anything.
        """
        action, score, *target = map(t.argument, range(2 + len(self._best.target)))
        entered = t.less(0.0, score) & t.at_most(
            t.load(self._best.score) * self._rules.options["band"], score
        )
        drawn = self._context.scope.draw(~t.equal(score, DROPPED))
        rank = score / t.maximum(-Term(op.LOG, 1 - drawn), 1e-300)
        rank = t.select(self._rules.current.is_on(action, target), math.inf, rank)
        return self._context.program([t.select(entered, rank, 0.0)])

    def _fallback(self) -> dict[int, Term]:
        if (default := self._rules.options["default"]) is None:
            return {}
        own = {
            s.entry.record["name"]: s for s in self._scorers if not (s.entry.action_set or s.entry.offered)
        }
        if default.value not in own:
            self._context.report(
                default.at, f'there is no action "{default.value}"', suggest(default.value, own)
            )
            return {}
        scorer = own[default.value]
        if scorer.entry.targets is not None:
            self._context.report(default.at, "the default action cannot have targets", "There might be none.")
        action = t.load(self._best.action)
        return {self._best.action: t.select(~action & scorer.open, scorer.number, action)}
