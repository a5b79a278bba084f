"""Which conditions nothing could meet.

It is a relaxed search, in which a condition stays met once some usable action might meet it. What is out of
reach even then is out of reach for any plan.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gumption.brains.context import NodeContext
from gumption.brains.goap.goals import Clause, Goal
from gumption.brains.goap.variants import Variant, Variants
from gumption.brains.probe import ASKS_THE_GAME
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native.arrays import Floats, Rows


class Diagnosis:
    """Without `ask_game`, a condition that takes the game to tell is blamed only if nothing else is."""

    def __init__(
        self, context: NodeContext, variants: Variants, goals: Sequence[Goal], ask_game: bool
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
        self._program = context.program([t.TRUE, *self._quietly(now), *helps])

    def unmet(self, rows: Rows, arguments: Floats, wanted: Sequence[Sequence[int]]) -> list[list[str]]:
        """For each agent and the goals that it wants: their conditions first, and then what those wait for."""
        known: dict[tuple[tuple[float, ...], tuple[int, ...]], list[str]] = {}
        answers = []
        for facts, goals in zip(self._program.run(rows, arguments)[1:].T.tolist(), wanted, strict=True):
            if (key := (tuple(facts), tuple(goals))) not in known:
                known[key] = list(dict.fromkeys(text for goal in goals for text in self._blame(facts, goal)))
            answers.append(list(known[key]))
        return answers

    def _add(self, clause: Clause, unknown: bool = False) -> int:
        if not self._ask_game and (unknown or t.calls_game([clause.holds])):
            self._unknown.add(len(self._clauses))
        self._clauses.append(clause)
        return len(self._clauses) - 1

    def _quietly(self, conditions: list[Term]) -> list[Term]:
        """An explanation draws nothing."""
        drawn = [not self._ask_game and any(c.counted for c in t.callees([each])) for each in conditions]
        return [t.TRUE if draws else each for each, draws in zip(conditions, drawn, strict=True)]

    def _preconditions(self, variant: Variant) -> list[int]:
        """The first says whether the variant is there at all."""
        action = variant.action
        hidden = any(source is not None and source.calls_game for source in (action.targets, action.vicinity))
        numbers = [self._add(Clause(f"a target for {action.name}", variant.present), hidden)]
        for text, holds in [*action.clauses, (f"a valid cost for {action.name}", action.priced)]:
            numbers.append(self._add(Clause(text, variant.aimed([holds])[0]), hidden))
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

    def _blame(self, facts: list[float], goal: int) -> list[str]:
        count = len(self._clauses)
        now = {number for number in range(count) if facts[number]}
        helpers: list[list[int]] = [[] for _ in range(count)]
        for (number, variant), helps in zip(self._pairs, facts[count:], strict=True):
            if helps:
                helpers[number].append(variant)
        met = set(now)
        while more := {
            number
            for number in range(count)
            if number not in met and any(met.issuperset(self._needs[v]) for v in helpers[number])
        }:
            met |= more
        if blamed := self._traced(goal, met, helpers):
            return [self._clauses[number].text for number in blamed]
        # Each condition can be met alone, but not all together, or not in so few steps.
        suspects = self._traced(goal, now - self._unknown, helpers)
        return [
            f"{self._clauses[number].text} ({ASKS_THE_GAME})"
            if number in self._unknown
            else self._clauses[number].text
            for number in suspects
            if number in self._unknown or number in self._wants[goal]
        ]

    def _traced(self, goal: int, met: set[int], helpers: list[list[int]]) -> list[int]:
        blamed, variants = [number for number in self._wants[goal] if number not in met], self._variants.all
        there = {variants[v].number for v, needs in enumerate(self._needs) if needs[0] in met}
        for number in blamed:  # It grows on the way.
            for variant in helpers[number]:
                present, *needs = self._needs[variant]
                if present not in met:
                    needs = [] if variants[variant].number in there else [present]
                blamed += [need for need in needs if need not in met and need not in blamed]
        return blamed
