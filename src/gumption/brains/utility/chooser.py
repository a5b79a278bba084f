"""Makes a decision for a batch of agents, and leaves it in the columns of the best candidate."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.utility.action_list import separated
from gumption.brains.utility.candidates import Candidates
from gumption.brains.utility.scoring import Scorer, ScoringRules
from gumption.core.errors import suggest
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows

# How often the loser of a claim may try for another before it settles for an action without one.
CLAIM_ROUNDS = 4


class Chooser:
    def __init__(
        self, context: NodeContext, rules: ScoringRules, scorers: Sequence[Scorer], sets: int | None
    ) -> None:
        self._context, self._rules, self._scorers, self._sets = context, rules, scorers, sets
        self._table, self._best = context.table, rules.best
        self._plans: dict[float, list[Program | Scorer]] = {}
        self._draw = self._weighted_ranks() if rules.options["pick"] == "weighted" else None
        self._default = self._fallback()
        self._claims = None
        if rules.claim is not None:
            self._claims = context.host.claims
            action = t.load(self._best.action)
            target = t.load(self._best.target[0]) if self._best.target else t.ZERO
            capacity = t.total(
                t.equal(action, s.number) * s.entry.record["claim"]
                for s in scorers
                if s.entry.record["claim"]
            )
            self._asking = context.filter(t.less(0.0, capacity) & ~t.equal(target, t.load(rules.claim)))
            self._request = context.program([target, t.load(self._best.score), capacity])

    def available(self, sets: float) -> list[Scorer]:
        """In the order that breaks ties: the agent's own actions, its sets in its order, and then offers."""
        names = [None, *separated(self._context.host.state.symbols.texts[sets])]
        held = [
            s for name in names for s in self._scorers if s.entry.action_set == name and not s.entry.offered
        ]
        return [*held, *(scorer for scorer in self._scorers if scorer.entry.offered)]

    def choose(self, rows: Rows) -> None:
        """Claims nothing."""
        if self._rules.barred is not None:
            self._table.fill(self._rules.barred, 0.0, rows)
        self._compare_all(rows)

    def choose_and_claim(self, rows: Rows) -> None:
        self.choose(rows)
        if self._claims is None:
            return
        for attempt in range(1, CLAIM_ROUNDS + 1):
            if not len(rows := self._asking.split(rows)[0]):
                return
            if not len(rows := rows[~self._claims.settle(*self._request.run(rows))]):
                return
            if attempt == CLAIM_ROUNDS:
                assert self._rules.barred is not None
                self._table.fill(self._rules.barred, 1.0, rows)
            self._compare_all(rows)

    def _compare_all(self, everyone: Rows) -> None:
        for sets, rows in self._by_sets(everyone):
            seen: list[Candidates] = []
            for step in self._plans.get(sets) or self._plan(sets):
                if isinstance(step, Program):
                    step.run(rows)
                    continue
                for candidates in step.candidates(rows):
                    self._best.compare(candidates)
                    seen.append(candidates)
            if self._draw is not None:
                self._pick_weighted(self._draw, rows, seen)
        if self._default is not None:
            self._default.run(everyone)

    def _by_sets(self, rows: Rows) -> Iterator[tuple[float, Rows]]:
        if self._sets is None:
            yield 0.0, rows
            return
        while len(rows):
            sets = self._table.cells[self._sets, int(rows[0])]
            alike, rows = self._table.split(self._sets, sets, rows)
            yield sets, alike

    def _plan(self, sets: float) -> list[Program | Scorer]:
        """Consecutive actions without targets are scored by one program."""
        steps: list[Program | Scorer] = []
        scorers = (scorer for scorer in self.available(sets) if not scorer.skipped)
        for plain, run in groupby(scorers, lambda scorer: scorer.is_plain and self._draw is None):
            if plain:
                scores = [(scorer.number, scorer.score) for scorer in run]
                steps.append(self._context.program(stores=self._best.fold(scores, fresh=not steps)))
            else:
                steps += run
        if not steps or isinstance(steps[0], Scorer):
            steps.insert(0, self._context.program(stores=self._best.fold([], fresh=True)))
        self._plans[sets] = steps
        return steps

    def _weighted_ranks(self) -> Program:
        """A race of exponential clocks, which each candidate wins in proportion to its score.

        The running action keeps its place while it stays in the band. Drawing again on every tick would
        never let an agent finish anything.
        """
        action, score, *target = map(t.argument, range(2 + len(self._best.target)))
        entered = t.less(0.0, score) & t.at_most(
            t.load(self._best.score) * self._rules.options["band"], score
        )
        rank = score / t.maximum(-Term(op.LOG, 1 - self._context.scope.draw()), 1e-300)
        rank = t.select(self._rules.current.is_on(action, target), math.inf, rank)
        return self._context.program([t.select(entered, rank, 0.0)])

    def _pick_weighted(self, ranking: Program, rows: Rows, seen: list[Candidates]) -> None:
        ranks = []
        for candidates in seen:
            given = np.zeros((2 + len(self._best.target), len(candidates.rows)))
            given[0], given[1] = candidates.action, candidates.scores
            given[2 : 2 + len(candidates.targets.cells)] = candidates.targets.cells
            ranks.append(ranking.run(candidates.rows, given)[0])
        self._table.fill(self._best.threshold, 0.0, rows)
        for candidates, rank in zip(seen, ranks, strict=True):
            self._best.compare(candidates, rank)

    def _fallback(self) -> Program | None:
        if (default := self._rules.options["default"]) is None:
            return None
        own = {
            s.entry.record["name"]: s for s in self._scorers if not (s.entry.action_set or s.entry.offered)
        }
        if default.value not in own:
            self._context.report(
                default.at, f'there is no action "{default.value}"', suggest(default.value, own)
            )
            return None
        scorer = own[default.value]
        if scorer.entry.targets is not None:
            self._context.report(default.at, "the default action cannot have targets", "There might be none.")
        action = t.load(self._best.action)
        return self._context.program(
            stores={self._best.action: t.select(~action & scorer.open, scorer.number, action)}
        )
