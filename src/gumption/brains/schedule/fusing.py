"""The pass that turns neighbouring steps into one program. It knows nothing of nodes.

Within a fused program a set is a condition, and a store for that set is a select between the new value and the
old. So every agent pays a little for every branch, and nobody pays for sorting agents into sets.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gumption.brains.schedule.routine import GIVEN, NOBODY
from gumption.brains.schedule.simplifier import UNSET, Simplifier
from gumption.brains.schedule.step import Computation, Listing, Step, StepType
from gumption.expressions import opcodes as op
from gumption.expressions.terms import Term

# These two keep the pass linear in the size of the brain.
_MOST_STEPS, _MOST_COST = 128, 600.0
_STEP_COST = 6.0  # Of sorting agents into sets and reaching their scattered rows, in instructions.


def fuse(listing: Listing) -> None:
    steps, fused = listing.steps, []
    last_use = {used: place for place, step in enumerate(steps) for used in (step.rows, step.other)}
    start = branchless_until = 0
    while start < len(steps):
        stop = _end_of_run(steps, start, last_use, branches=start >= branchless_until)
        run, is_whole = steps[start:stop], stop - start == len(steps) and steps[0].rows == GIVEN
        if len(run) == 1 and not (is_whole and run[0].is_fusable):
            fused += run
        else:
            keeps_sets = not _is_unused(run[-1], stop - 1, last_use)
            unset = listing.unset | listing.temporary if start == 0 else ()
            one = _as_one(run, keeps_sets, unset, listing.temporary if is_whole else ())
            assert one.computation is not None
            if start >= branchless_until and one.computation.cost > _cost_apart(run):
                branchless_until = stop
                continue
            fused += [one] if one.made or one.computation.stores else []
        start = stop
    listing.steps = fused


def _is_unused(step: Step, place: int, last_use: dict[int, int]) -> bool:
    return all(last_use.get(made, 0) <= place for made in step.made)


def _end_of_run(steps: Sequence[Step], start: int, last_use: dict[int, int], branches: bool) -> int:
    """The longest run that works within its first set, and of whose sets only a last split of that is used later."""
    root, stop, needed_until, cost = steps[start].rows, start + 1, 0, 0.0
    within = {root, NOBODY}
    for place in range(start, min(start + _MOST_STEPS, len(steps))):
        step = steps[place]
        cost += step.computation.cost if step.computation else 0.0
        if not (step.is_fusable and step.rows in within and step.other in within) or cost > _MOST_COST:
            break
        if needed_until <= place and step.computation and step.rows == root:
            stop = place + 1
        if step.made and not branches:
            break
        within.update(step.made)
        needed_until = max([needed_until, *(last_use.get(made, 0) for made in step.made)])
        if needed_until <= place:
            stop = place + 1
    return stop


def _cost_apart(run: Sequence[Step]) -> float:
    """For one agent, if agents spread evenly. Without a partition they may well all meet every condition."""
    if not any(step.type is StepType.PARTITION for step in run):
        return math.inf
    shares, cost = {run[0].rows: 1.0, NOBODY: 0.0}, 0.0
    for step in run:
        share = min(shares[step.rows] + shares[step.other], 1.0)
        cost += share * (_STEP_COST + (step.computation.cost if step.computation else 0.0))
        shares |= dict.fromkeys(step.made, share / max(len(step.made), 1))
    return cost


def _as_one(run: Sequence[Step], keeps_sets: bool, unset: Collection[int], dropped: Collection[int]) -> Step:
    row = _Row(root := run[0].rows, unset)
    for step in run:
        row.apply(step)
    stores = {column: value for column, value in row.stores() if column not in dropped}
    if not keeps_sets:
        return Step(StepType.COMPUTE, root, computation=Computation(stores))
    made = run[-1].made
    return Step(StepType.COMPUTE, root, made, computation=Computation(stores, row.subsets[made[0]].holds))


class _Subset(NamedTuple):
    """Those of the `parent` for whom a condition holds. The condition means nothing for anybody else."""

    parent: int
    holds: Term


class _Row:
    """An agent's row as terms. It is inside one set at a time, and has the writes for that and each set around it."""

    def __init__(self, root: int, unset: Collection[int]) -> None:
        self._terms = Simplifier()
        self._root = root
        self.subsets = {NOBODY: _Subset(root, self._terms.false)}
        self._inside = [root]
        self._writes: list[dict[int, Term]] = [dict.fromkeys(unset, UNSET)]

    def apply(self, step: Step) -> None:
        terms = self._terms
        if step.type is StepType.MERGE:
            self.subsets[step.made[0]] = self._union(step.rows, step.other)
            return
        self._enter(step.rows)
        if (computation := step.computation) is None:
            cell, last = self._read(step.number), len(step.made) - 1
            cases = [terms.between(cell, value, value) for value in range(last)]
            cases.append(terms.negated(terms.between(cell, 0.0, last - 1.0)))
        else:
            new, cases = self._evaluated(computation), []
            self._writes[-1].update((column, new[value]) for column, value in computation.stores.items())
            if computation.holds is not None:
                cases = [holds := terms.truth(new[computation.holds]), terms.negated(holds)]
        for made, holds in zip(step.made, cases, strict=True):
            self.subsets[made] = _Subset(step.rows, holds)

    def stores(self) -> Iterator[tuple[int, Term]]:
        self._enter(self._root)
        for column, value in self._writes[0].items():
            if value is not UNSET and (value.op, value.j) != (op.LOAD, column):
                yield column, value

    def _evaluated(self, computation: Computation) -> dict[Term, Term]:
        terms = self._terms
        new: dict[Term, Term] = {}
        for old in computation.terms:
            args = [new[arg] for arg in old.args]
            value = self._read(int(old.j)) if old.op == op.LOAD else terms.rebuilt(old, args)
            if old.op == op.LOAD_AT:
                written = sorted({c for writes in self._writes for c in writes if old.j <= c < old.j + old.k})
                for column in written:
                    is_it = terms.between(args[0], column - old.j, column - old.j)
                    value = terms.select(is_it, self._read(column), value)
            new[old] = value
        return new

    def _read(self, column: int) -> Term:
        for depth in reversed(range(len(self._inside))):
            if (value := self._writes[depth].get(column)) is not None:
                for inner in self._inside[depth + 1 :]:
                    value = self._terms.given(value, self.subsets[inner].holds)
                return value
        return self._terms.make(op.LOAD, j=column)

    def _path(self, number: int) -> list[int]:
        path = [number]
        while path[-1] != self._root:
            path.append(self.subsets[path[-1]].parent)
        return path[::-1]

    def _enter(self, number: int) -> None:
        path = self._path(number)
        while self._inside != path[: len(self._inside)]:
            self._leave()
        self._writes += [{} for _ in path[len(self._inside) :]]
        self._inside = path

    def _leave(self) -> None:
        terms, holds = self._terms, self.subsets[self._inside.pop()].holds
        for column, new in self._writes.pop().items():
            old, where, value = self._read(column), holds, new
            if new is terms.given(old, holds):
                continue
            # One select for a write however deep it lies, under a condition that its neighbours share.
            if new.op == op.SELECT and new.args[2] is old:
                where, value = terms.both(holds, new.args[0]), new.args[1]
            elif new.op == op.SELECT and new.args[1] is old:
                where, value = terms.both(holds, terms.negated(new.args[0])), new.args[2]
            self._writes[-1][column] = terms.select(where, value, old)

    def _union(self, first: int, second: int) -> _Subset:
        terms, paths = self._terms, (self._path(first), self._path(second))
        shared = sum(a == b for a, b in zip(*paths, strict=False))
        sides = []
        for path in paths:
            holds = terms.true
            for inner in path[shared:]:
                holds = terms.both(holds, self.subsets[inner].holds)
            sides.append(holds)
        return _Subset(paths[0][shared - 1], terms.select(sides[0], terms.true, sides[1]))
