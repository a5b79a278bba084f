"""Builds terms for the fusing pass, so that the bookkeeping of statuses and branches folds away.

Equal terms are one object here. Every rule keeps every bit of the result.
"""

from __future__ import annotations

import math

from gumption.expressions import opcodes as op
from gumption.expressions.terms import Term

UNSET = Term(op.CONST)  # Stands for a cell that nothing depends on, so any value will do in its place.
_COMPARISONS = (op.BETWEEN, op.LESS, op.LESS_EQUAL, op.EQUAL)
_LONGEST_REGROUPED = 48


class Simplifier:
    """A *condition* is a term that is known to be exactly 0 or 1."""

    def __init__(self) -> None:
        self._made: dict[tuple[object, ...], Term] = {}
        self._conjunctions: dict[tuple[Term, Term], Term] = {}
        self._lengths: dict[Term, int] = {}  # Of each conjunction.
        self.false, self.true = self.const(0.0), self.const(1.0)
        self._conditions = {self.false, self.true}

    def make(self, opcode: int, *args: Term, j: float = 0.0, k: float = 0.0) -> Term:
        key = (opcode, args, j, k, math.copysign(1, j), math.copysign(1, k))
        if (found := self._made.get(key)) is None:
            found = self._made[key] = Term(opcode, *args, j=j, k=k)
            if opcode in _COMPARISONS:
                self._conditions.add(found)
        return found

    def const(self, value: float) -> Term:
        return self.make(op.CONST, j=value)

    def rebuilt(self, old: Term, args: list[Term]) -> Term:
        """The same operation on other arguments."""
        if old.op == op.BETWEEN:
            return self.between(args[0], old.j, old.k)
        if old.op == op.SELECT:
            return self.select(self.truth(args[0]), args[1], args[2])
        if old.op == op.SELECT_CONST:
            return self.select(self.truth(args[0]), self.const(old.j), args[1])
        if old.op in (op.MULTIPLY, op.MAX) and self._conditions.issuperset(args):
            return self.both(*args) if old.op == op.MULTIPLY else self.select(args[0], self.true, args[1])
        if old.op == op.AFFINE and args[0].op == op.CONST:
            return self.const(args[0].j * old.j + old.k)
        return self.make(old.op, *args, j=old.j, k=old.k)

    def truth(self, value: Term) -> Term:
        return value if value in self._conditions else self.negated(self.between(value, 0.0, 0.0))

    def between(self, value: Term, least: float, most: float) -> Term:
        if value.op == op.CONST:
            return self.true if least <= value.j <= most else self.false
        if value in self._conditions:
            if (on := least <= 1 <= most) == (least <= 0 <= most):
                return self.true if on else self.false
            return value if on else self.negated(value)
        if value.op == op.SELECT and self._has_known_cases(value, 2):
            condition, yes, no = value.args
            return self.select(condition, self.between(yes, least, most), self.between(no, least, most))
        return self.make(op.BETWEEN, value, j=least, k=most)

    def negated(self, condition: Term) -> Term:
        if condition.op == op.CONST:
            return self.false if condition.j else self.true
        return condition.args[0] if self._is_negation(condition) else self.make(op.BETWEEN, condition)

    def both(self, first: Term, second: Term) -> Term:
        """Conjunctions are grouped from the left, so that nested branches share the part that they have in common."""
        second = self.given(second, first)
        if first.op == op.CONST or second.op == op.CONST:
            return self.false if self.false in (first, second) else second if first is self.true else first
        if (found := self._conjunctions.get((first, second))) is None:
            if 1 < self._lengths.get(second, 1) <= _LONGEST_REGROUPED:
                found = self.both(self.both(first, second.args[0]), second.args[1])
            else:
                found = self.make(op.MULTIPLY, first, second)
                self._lengths[found] = self._lengths.get(first, 1) + self._lengths.get(second, 1)
                self._conditions.add(found)
            self._conjunctions[first, second] = found
        return found

    def select(self, condition: Term, yes: Term, no: Term) -> Term:
        if condition.op == op.CONST:
            return yes if condition.j else no
        if self._is_negation(condition):
            condition, yes, no = condition.args[0], no, yes
        if yes is no or no is UNSET or yes is UNSET:
            return no if yes is UNSET else yes
        yes, no = self._assuming(yes, condition, True), self._assuming(no, condition, False)
        if yes is no:
            return yes
        if not (yes in self._conditions and no in self._conditions):
            return self.make(op.SELECT, condition, yes, no)
        if no is self.false:
            return self.both(condition, yes)
        if yes is self.false:
            return self.both(self.negated(condition), no)
        self._conditions.add(made := self.make(op.SELECT, condition, yes, no))
        return made

    def given(self, value: Term, condition: Term) -> Term:
        """The value, for the agents for whom the condition holds."""
        if condition.op == op.CONST:
            return value
        if self._is_negation(condition):
            return self._assuming(value, condition.args[0], False)
        return self._assuming(value, condition, True)

    def _assuming(self, value: Term, condition: Term, holds: bool) -> Term:
        if value is condition:
            return self.true if holds else self.false
        if value.args and value.args[0] is condition:
            if value.op == op.SELECT:
                return value.args[1 if holds else 2]
            if value in self._lengths:
                return value.args[1] if holds else self.false
            if self._is_negation(value):
                return self.false if holds else self.true
        return value

    def _is_negation(self, term: Term) -> bool:
        return term.op == op.BETWEEN and term.j == term.k == 0 and term.args[0] in self._conditions

    def _has_known_cases(self, value: Term, depth: int) -> bool:
        if value.op == op.CONST or value in self._conditions:
            return True
        cases = value.args[1:]
        return value.op == op.SELECT and depth > 0 and all(self._has_known_cases(c, depth - 1) for c in cases)
