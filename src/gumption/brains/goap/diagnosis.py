"""Finds the conditions that no plan could meet.

It is a relaxed search, in which a condition stays met once some usable action might meet it. What is out of
reach even then is out of reach for any plan.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gumption.brains.context import NodeContext
from gumption.brains.goap.goals import Clause, GoapGoal
from gumption.brains.goap.variants import Variant, Variants
from gumption.brains.probe import ASKS_THE_GAME
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native.arrays import Floats, Rows


class Diagnosis:
    """Without `ask_game`, a condition that needs a callback is reported only if no other is."""

    def __init__(
        self, context: NodeContext, variants: Variants, goals: Sequence[GoapGoal], ask_game: bool
    ) -> None:
        self._variants, self._ask_game = variants, ask_game
        self._clauses: list[Clause] = []
        self._unknown: set[int] = set()
        self._wants = [[self._add(clause) for clause in goal.clauses] for goal in goals]
        self._needs = [self._preconditions(variant) for variant in variants.all]
        stores = [variant.routine().stores for variant in variants.all]
        self._pairs, helps = [], []
        for number, clause in enumerate(self._clauses):
            read = t.columns_read([clause.holds])
            for variant, written in enumerate(stores):
                if read & written.keys():
                    self._pairs.append((number, variant))
                    helps.append(self._might_meet(clause.holds, written) | ~variants.all[variant].present)
        now = [t.TRUE if n in self._unknown else clause.holds for n, clause in enumerate(self._clauses)]
        self._program = context.program([t.TRUE, *self._without_draws(now), *helps])

    def unmet(self, rows: Rows, arguments: Floats, wanted: Sequence[Sequence[int]]) -> list[list[str]]:
        """For each agent and the goals that it wants: their conditions first, then the unmet preconditions."""
        known: dict[tuple[tuple[float, ...], tuple[int, ...]], list[str]] = {}
        answers = []
        for facts, goals in zip(self._program.run(rows, arguments)[1:].T.tolist(), wanted, strict=True):
            if (key := (tuple(facts), tuple(goals))) not in known:
                known[key] = list(
                    dict.fromkeys(text for goal in goals for text in self._unmet_texts(facts, goal))
                )
            answers.append(list(known[key]))
        return answers

    def _add(self, clause: Clause, unknown: bool = False) -> int:
        if not self._ask_game and (unknown or t.calls_game([clause.holds])):
            self._unknown.add(len(self._clauses))
        self._clauses.append(clause)
        return len(self._clauses) - 1

    def _without_draws(self, conditions: list[Term]) -> list[Term]:
        """Take conditions that draw random numbers as true: an explanation must not draw."""
        drawn = [not self._ask_game and any(c.counted for c in t.callees([each])) for each in conditions]
        return [t.TRUE if draws else each for each, draws in zip(conditions, drawn, strict=True)]

    def _preconditions(self, variant: Variant) -> list[int]:
        """The first says whether the variant has a target."""
        action = variant.action
        hidden = any(source is not None and source.calls_game for source in (action.targets, action.vicinity))
        numbers = [self._add(Clause(f"a target for {action.name}", variant.present), hidden)]
        for text, holds in [*action.clauses, (f"a valid cost for {action.name}", action.cost_ok)]:
            numbers.append(self._add(Clause(text, variant.with_target([holds])[0]), hidden))
        return numbers

    def _might_meet(self, holds: Term, stores: Mapping[int, Term]) -> Term:
        (after,) = t.substitute([holds], stores)
        moving = t.columns_read([after]) & self._variants.planned
        if t.callees([after]):
            return t.TRUE
        if not moving:
            return after
        if holds.op == op.BETWEEN and holds.args[0].op == op.LOAD and len(moving) == 1:
            old, new = holds.args[0], after.args[0]
            if new.op == op.AFFINE and new.j == 1 and new.args[0].op == op.LOAD and new.args[0].j == old.j:
                if new.k > 0:
                    return t.TRUE if holds.j > -float("inf") else t.FALSE
                return t.TRUE if new.k < 0 and holds.k < float("inf") else t.FALSE
        return t.TRUE

    def _unmet_texts(self, facts: list[float], goal: int) -> list[str]:
        count = len(self._clauses)
        now = {number for number in range(count) if facts[number]}
        achievers: list[list[int]] = [[] for _ in range(count)]
        for (number, variant), helps in zip(self._pairs, facts[count:], strict=True):
            if helps:
                achievers[number].append(variant)
        met = set(now)
        while more := {
            number
            for number in range(count)
            if number not in met and any(met.issuperset(self._needs[v]) for v in achievers[number])
        }:
            met |= more
        if unmet := self._unmet_clauses(goal, met, achievers):
            return [self._clauses[number].text for number in unmet]
        # Each condition can be met alone, but not all together, or not in so few steps.
        suspects = self._unmet_clauses(goal, now - self._unknown, achievers)
        return [
            f"{self._clauses[number].text} ({ASKS_THE_GAME})"
            if number in self._unknown
            else self._clauses[number].text
            for number in suspects
            if number in self._unknown or number in self._wants[goal]
        ]

    def _unmet_clauses(self, goal: int, met: set[int], achievers: list[list[int]]) -> list[int]:
        unmet, variants = [number for number in self._wants[goal] if number not in met], self._variants.all
        there = {variants[v].number for v, needs in enumerate(self._needs) if needs[0] in met}
        for number in unmet:  # The list grows during the loop.
            for variant in achievers[number]:
                present, *needs = self._needs[variant]
                if present not in met:
                    needs = [] if variants[variant].number in there else [present]
                unmet += [need for need in needs if need not in met and need not in unmet]
        return unmet
