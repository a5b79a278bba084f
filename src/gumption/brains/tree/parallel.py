"""`parallel`: several children at once, and counts that say when that is over."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import NamedTuple

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tree.decorator import clear
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.core.types import INT
from gumption.documents.schemas import Flag, Key, ListOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import typed_value
from gumption.expressions.syntax import Expression
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows

_DEFAULTS = {"successes": -1, "failures": 1}
_UNFINISHED, _SUCCEEDED, _FAILED = 0.0, 1.0, 2.0


class Tally(NamedTuple):
    """How many children have ended in each way. Skips count for the present tick only."""

    succeeded: Term
    failed: Term
    skipped: Term


class Parallel(Node):
    """Each child's result has a column, from which the tally is made afresh on every tick.

    So the tally stays right when a changed definition adds or removes children.
    """

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        spec = context.spec
        self.children = children = context.children(spec.value)
        self._finish_all, self._reactive = spec["finish_all"], spec["reactive"]
        if not children:
            raise mistake(spec.at, "a parallel needs at least one child")
        if self._finish_all and spec["successes"] is not None:
            message = "a parallel cannot have both `finish_all` and `successes`"
            raise mistake(spec.record.place("successes"), message, "Only `failures` decides its result.")
        self._ok = t.TRUE
        self._counts = {key: self._count(key) for key in _DEFAULTS}
        skips_succeed = (self._counts["successes"].constant or 0) < 0
        self.may_run = any(child.may_run or (child.may_skip and not skips_succeed) for child in children)
        self.may_skip = all(child.may_skip for child in children) and (self._finish_all or not skips_succeed)
        self.is_instant = all(child.is_instant for child in children)
        self.is_instant &= not t.calls_game([self._ok, *self._counts.values()])
        self._active = context.column("active")
        self._noted = {key: context.column(key) for key, n in self._counts.items() if n.constant is None}
        remembered = () if self._reactive or not self.may_run else children
        self._results = [context.column(f"result{child.id.removeprefix(self.id)}") for child in remembered]
        self._tally = [context.column(name, scratch=True) for name in Tally._fields]
        # An instant parallel leaves its stored columns at 0.
        self._in_force = self._noted
        if self.is_instant:
            self._in_force = {key: context.column(f"{key}_now", scratch=True) for key in self._noted}

    def _count(self, key: str) -> Term:
        expr, most = self.context.spec[key], len(self.children)
        if expr is None:
            return t.const(_DEFAULTS[key])
        count = typed_value(self.context.scope, expr, INT, f"`{key}`")
        if (count.term.constant or 0) > most:
            message = f"`{key}` is {count.term.constant:g}, which is more than the number of children, {most}"
            raise mistake(expr.at, message, "Write -1 for all of them.")
        self._ok &= count.ok & t.at_most(count.term, most)
        return count.term

    def _verdict(self, tally: Tally, successes: Term, failures: Term, last: bool) -> Term:
        """The status after a child, which is RUNNING while nothing is decided."""
        size = len(self.children)
        enough, too_many = (
            t.select(t.less(n, 0.0), t.maximum(n + (size + 1), 0.0), n) for n in (successes, failures)
        )
        lost, all_skipped = t.at_most(too_many, tally.failed), t.const(last) & t.equal(tally.skipped, size)
        if self._finish_all:
            over = t.const(last) & t.equal(t.total(tally), size)
            return t.select(all_skipped, SKIPPED, t.select(over, ~lost, RUNNING))
        won = t.at_most(enough, tally.succeeded + tally.skipped * t.less(successes, 0.0))
        # As in BehaviorTree.CPP, a count of no failures is met only while there are none.
        lost &= t.less(0.0, too_many) | ~tally.failed
        lost |= t.less(size - tally.failed, enough)
        return t.select(won, SUCCESS, t.select(lost, FAILURE, t.select(all_skipped, SKIPPED, RUNNING)))

    def _begin(self, steps: Steps, rows: RowSet) -> RowSet:
        """Every agent except those that are starting with an invalid count."""
        idle = t.TRUE if self.is_instant else ~t.load(self._active)
        ok, *counts = t.substitute([self._ok, *(self._counts[key] for key in self._noted)], {}, idle)
        stores = {STATUS: t.const(FAILURE)} | ({} if self.is_instant else {self._active: t.TRUE})
        for column, count in zip(self._in_force.values(), counts, strict=True):
            stores[column] = t.select(idle & ok, count, t.load(column))
        ended = (t.total(t.equal(t.load(c), end) for c in self._results) for end in (_SUCCEEDED, _FAILED))
        stores.update(zip(self._tally, (*ended, t.ZERO), strict=True))
        return steps.filter(~idle | ok, rows, stores)[0]

    def _undecided(self, steps: Steps, index: int, rows: RowSet) -> RowSet:
        ticked = ~t.load(self._results[index]) if self._results else t.TRUE
        gains = Tally(*(ticked & t.equal(t.load(STATUS), end) for end in (SUCCESS, FAILURE, SKIPPED)))
        tally = Tally(*(t.load(column) + gain for column, gain in zip(self._tally, gains, strict=True)))
        successes, failures = (
            t.load(self._in_force[key]) if key in self._noted else count
            for key, count in self._counts.items()
        )
        status = self._verdict(tally, successes, failures, index == len(self.children) - 1)
        stores = dict(zip(self._tally, tally, strict=True)) | {STATUS: status}
        if self._results:
            column = self._results[index]
            stores[column] = t.select(
                gains.succeeded, _SUCCEEDED, t.select(gains.failed, _FAILED, t.load(column))
            )
        return steps.filter(t.equal(status, RUNNING), rows, stores)[0]

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.temporary(*self._tally, *(self._in_force.values() if self.is_instant else ()))
        batch = self._begin(steps, rows)
        for index, child in enumerate(self.children):
            steps.tick(
                child, steps.split(self._results[index], _UNFINISHED, batch)[0] if self._results else batch
            )
            batch = self._undecided(steps, index, batch)
        if not self.is_instant:
            self._end(steps, steps.split(STATUS, RUNNING, rows)[1])

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        self._end(steps, steps.split(self._active, 1.0, rows)[0])

    def _end(self, steps: Steps, rows: RowSet) -> None:
        for child in self.children:
            if child.may_run:
                steps.halt(child, rows)
        clear(steps, [self._active, *self._results], rows)

    @property
    def identity(self) -> Hashable:
        return super().identity, tuple(self._noted), self.may_run

    def explain_now(self, rows: Rows) -> Explanation:
        explained, row = super().explain_now(rows), self.table.data[:, rows[0]]
        if row[self._active]:
            explained.verdict = "running"
            explained.facts = {
                key: int(n) if math.isfinite(n := row[column].item()) else n
                for key, column in self._noted.items()
            }
            for name, end in (("succeeded", _SUCCEEDED), ("failed", _FAILED)):
                if ended := [number for number, column in enumerate(self._results, 1) if row[column] == end]:
                    explained.facts[f"children_{name}"] = ended
        return explained


PARALLEL = NodeType(
    "parallel",
    ListOf(AnyNode()),
    "Runs its children side by side, until enough have succeeded or failed. A skipped child is"
    " ticked again on the next tick. It counts as a success only while `successes` is negative, and"
    " otherwise the node is skipped if every child was.",
    Parallel,
    {
        "successes": Key(
            Expression(),
            "How many children must succeed. -1, the default, is all of them. A negative count k means n +"
            " k + 1 of n children. A count above n is a mistake, or fails if it comes from a field.",
        ),
        "failures": Key(Expression(), "How many failed children make it fail. The default is 1."),
        "reactive": Key(Flag(), "Tick finished children again, and count only this tick's results.", False),
        "finish_all": Key(
            Flag(),
            "Let every child finish before deciding. It then fails if at least `failures` failed.",
            False,
        ),
    },
)
