"""Turns a goal and its actions into the tables that the search runs from.

Most conditions test one column against a range, and most effects set or add a constant. Those need no
interpreter. A column that is only ever set is replaced by its *facts*, one bit for each range it is tested
against, and the other columns that matter are kept as *values*. Any other routine is left to the interpreter.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term, conjuncts
from gumption.native.arrays import IntMatrix, IntVector, Matrix, Vector
from gumption.native.structs import Struct
from gumption.planning.domain import Domain

_MOST_FACTS = 63
# Bounds beyond this only guard against overflow, and no plan takes a step just to stay within them.
_HUGE = 2.0**52
_INFINITY_RANK = 0x7FF0 << 48


class GoalTables(Struct):
    """See `goal_kernels` for the columns. The goal is the last rule, and the facts are the first tests."""

    rules: IntMatrix
    costs: Vector
    tests: Matrix
    effects: Matrix
    state_registers: IntVector
    facts: int


class _Test(NamedTuple):
    register: int
    least: float
    most: float
    inside: bool = True

    def passes(self, value: float) -> bool:
        return (self.least <= value <= self.most) == self.inside


@dataclass(eq=False)
class _Rule:
    """A routine as tests and effects on registers. If it is `interpreted`, it also `reads` untested registers."""

    index: int
    start: int
    interpreted: bool = False
    cost: float = 0.0
    cost_register: int = -1
    gates: list[_Test] = field(default_factory=list)
    tests: list[_Test] = field(default_factory=list)
    sets: dict[int, float] = field(default_factory=dict)
    adds: dict[int, float] = field(default_factory=dict)
    writes: set[int] = field(default_factory=set)
    reads: set[int] = field(default_factory=set)


def tabulate(domain: Domain, actions: Sequence[int], goal: int) -> GoalTables:
    rules = _relevant(
        [_rule(domain, index, start) for index, start in enumerate(actions)], _rule(domain, -1, goal)
    )
    tested = [test for rule in rules for test in rule.tests]
    live = {test.register for test in tested}.union(*(rule.reads for rule in rules))
    values = live & {
        register
        for rule in rules
        for register in (rule.reads | rule.writes if rule.interpreted else rule.adds)
    }
    bits: dict[_Test, int] = {}
    for register in sorted(live - values):
        ranges = dict.fromkeys(test._replace(inside=True) for test in tested if test.register == register)
        if len(bits) + len(ranges) > _MOST_FACTS:
            values.add(register)
        else:
            bits |= {fact: 1 << number for number, fact in enumerate(ranges, len(bits))}
    slots = {register: slot for slot, register in enumerate(sorted(values))}

    tests, effects, rows = list(bits), list[tuple[float, ...]](), []
    for rule in rules:
        true = false = changed = made = 0
        first_gate, first_effect = len(tests), len(effects)
        tests += rule.gates
        first_test = len(tests)
        for test in rule.tests:
            if test.register in slots:
                tests.append(test._replace(register=slots[test.register]))
            elif test.inside:
                true |= bits[test]
            else:
                false |= bits[test._replace(inside=True)]
        for fact, bit in bits.items():
            if fact.register in rule.sets:
                changed |= bit
                made |= bit * fact.passes(rule.sets[fact.register])
        if not rule.interpreted:
            for adds, numbers in enumerate((rule.sets, rule.adds)):
                effects += [(slots[at], adds, number) for at, number in numbers.items() if at in slots]
        spans = (first_gate, first_test, len(tests), first_effect, len(effects))
        start = rule.start if rule.interpreted else -1
        rows.append((true, false, ~changed, made, *spans, start, rule.cost_register, rule.index))
    return GoalTables(
        rules=np.array(rows, np.int64),
        costs=np.array([rule.cost for rule in rules], np.float64),
        tests=np.array(tests, np.float64).reshape(-1, 4),
        effects=np.array(effects, np.float64).reshape(-1, 3),
        state_registers=np.array(list(slots), np.int64),
        facts=len(bits),
    )


def _rule(domain: Domain, index: int, start: int) -> _Rule:
    routine, rule = domain.routine_at(start), _Rule(index, start)
    state_registers = {column: register for register, column in enumerate(domain.columns)}
    opaque: list[Term] = []
    for part in conjuncts(routine.condition):
        if part.op == op.CONST:
            rule.cost = rule.cost if part.j else math.nan
        elif (test := _test(domain, part)) is None:
            opaque.append(part)
        else:
            (rule.tests if test.register < domain.width else rule.gates).append(test)
    if routine.value.op == op.CONST:
        rule.cost += routine.value.j
    elif domain.is_planned(routine.value) or (register := domain.register_of(routine.value)) is None:
        opaque.append(routine.value)
    else:
        rule.cost_register = register
    for column, stored in routine.stores.items():
        base, offset = _shifted(stored)
        rule.writes.add(state_registers[column])
        if stored.op == op.CONST:
            rule.sets[state_registers[column]] = stored.j
        elif base.op == op.LOAD and base.j == column:
            rule.adds[state_registers[column]] = offset
        else:
            opaque.append(stored)
    if opaque:
        rule.interpreted = True
        rule.reads = {
            state_registers[column]
            for column in t.columns_read([routine.condition, *opaque]) & state_registers.keys()
        }
    return rule


def _shifted(term: Term) -> tuple[Term, float]:
    """The term as another plus a constant. Two additions round twice, so they are not merged."""
    offset = 0.0
    while term.op == op.AFFINE and term.j == 1 and math.isfinite(term.k) and not (offset and term.k):
        term, offset = term.args[0], offset + term.k
    return term, offset


def _test(domain: Domain, term: Term) -> _Test | None:
    if (register := domain.register_of(term)) is not None:
        return _Test(register, 0.0, 0.0, inside=False)
    if term.op != op.BETWEEN:
        return None
    if term.args[0].op == op.BETWEEN and term.j == term.k == 0:
        inner = _test(domain, term.args[0])
        return None if inner is None else inner._replace(inside=not inner.inside)
    base, offset = _shifted(term.args[0])
    if (register := domain.register_of(base)) is None or math.isnan(term.j) or math.isnan(term.k):
        return None
    if not offset:
        return _Test(register, term.j, term.k)
    return _Test(register, _least(offset, term.j), -_least(-offset, -term.k))


def _least(offset: float, bound: float) -> float:
    """The least x for which x + offset >= bound. Subtracting would be wrong where the sum is rounded."""

    def number(rank: int) -> float:
        rank -= _INFINITY_RANK
        return math.copysign(struct.unpack("d", struct.pack("q", abs(rank)))[0], rank)

    low, high = 0, 2 * _INFINITY_RANK
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if number(middle) + offset >= bound else (middle + 1, high)
    return number(low)


def _relevant(actions: list[_Rule], goal: _Rule) -> list[_Rule]:
    """The actions that can help the goal or an action that does, in their order, and then the goal.

    Leaving all others out of a plan gives one that is still valid, shorter and no more costly.
    """
    computed = {register for rule in actions for register in rule.writes - rule.sets.keys()}
    kept, fresh = {goal}, [goal]
    tests: dict[int, set[_Test]] = {}
    read: set[int] = set()

    def helps(rule: _Rule, register: int) -> bool:
        wanted = tests.get(register, set())
        if register in read:
            return True
        if register not in computed:
            return any(test.passes(rule.sets[register]) for test in wanted)
        if (delta := rule.adds.get(register)) is None:
            return bool(wanted)
        return any(
            not test.inside or (test.least > -_HUGE if delta > 0 else test.most < _HUGE) for test in wanted
        )

    while fresh:
        for rule in fresh:
            read |= rule.reads
            for test in rule.tests:
                tests.setdefault(test.register, set()).add(test)
        fresh = [rule for rule in actions if rule not in kept and any(helps(rule, r) for r in rule.writes)]
        kept.update(fresh)
    return [rule for rule in (*actions, goal) if rule in kept]
