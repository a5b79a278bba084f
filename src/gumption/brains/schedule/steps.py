"""What a node writes its tick and its halt with. Each call adds a step; nothing runs yet."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NewType, Protocol

from gumption.brains.schedule import routine as r
from gumption.brains.schedule.fusing import fuse
from gumption.brains.schedule.packing import pack
from gumption.brains.schedule.routine import Action, Routine
from gumption.brains.schedule.step import Computation, Listing, Step, StepType
from gumption.brains.schedule.waiting import waits_until, without_waiting
from gumption.core.collector import collector_paused
from gumption.core.event_log import EventFormat
from gumption.core.layout import STATUS
from gumption.core.table import Table
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.expressions.terms import Term
from gumption.expressions.view import View
from gumption.native.arrays import Rows

# Some agents, in entity order, that are known only when the routine runs. A step does nothing for none.
RowSet = NewType("RowSet", int)
NOBODY = RowSet(r.NOBODY)

_MOST_INLINED = 12  # Steps.


class Lowerable(Protocol):
    """What a schedule needs of a node."""

    @property
    def may_run(self) -> bool: ...

    def lower_tick(self, steps: Steps, rows: RowSet) -> None: ...
    def lower_halt(self, steps: Steps, rows: RowSet) -> None: ...


class Observer(Protocol):
    """Is told of each tick of a node. A schedule without one has no such steps, and so pays nothing."""

    def enter(self, node: Lowerable, rows: Rows) -> None: ...
    def leave(self, node: Lowerable, rows: Rows) -> None: ...


class Schedule:
    """The routines of one kind's brain. Each is lowered by `finish`, or else at its first run.

    Lowering lists a routine's steps, inlines the short routines that it calls, and packs the result. Unless there
    is an observer, it also keeps waiting agents out of subtrees (`waiting.py`) and fuses steps (`fusing.py`).
    """

    def __init__(self, view: View, table: Table, observer: Observer | None = None) -> None:
        self.view, self.table, self.observer = view, table, observer
        self._ticks: dict[Lowerable, Routine] = {}
        self._halts: dict[Lowerable, Routine] = {}
        self._unlisted: dict[Routine, Callable[[Steps, RowSet], None]] = {}
        self._listings: dict[Routine, Listing] = {}
        self._waiting: list[Routine] = []

    def tick_of(self, node: Lowerable, wanted: bool = True) -> Routine:
        """`finish` leaves out a routine that is not `wanted`, if all its callers have inlined it."""
        if node not in self._ticks:
            self._ticks[node] = self._new(partial(self._lower_tick, node))
        return self._want(self._ticks[node]) if wanted else self._ticks[node]

    def halt_of(self, node: Lowerable, wanted: bool = True) -> Routine:
        if node not in self._halts:
            self._halts[node] = self._new(node.lower_halt)
        return self._want(self._halts[node]) if wanted else self._halts[node]

    def routine(self, lower: Callable[[Steps, RowSet], None]) -> Routine:
        """A subroutine, for steps that are reached from several places or from a node's own kernel."""
        return self._want(self._new(lower))

    @collector_paused()
    def finish(self) -> None:
        """Lower every routine that has been asked for, and those that they call."""
        while self._waiting:
            self._pack(self._waiting.pop())

    def _new(self, lower: Callable[[Steps, RowSet], None]) -> Routine:
        made = Routine(view=self.view, table=self.table)
        made.first_run, self._unlisted[made] = partial(self._pack, made), lower
        return made

    def _want(self, routine: Routine) -> Routine:
        if routine.first_run is not None:
            self._waiting.append(routine)
        return routine

    def _lower_tick(self, node: Lowerable, steps: Steps, rows: RowSet) -> None:
        steps.listing.unset.add(STATUS)
        if (observer := self.observer) is None:
            node.lower_tick(steps, rows)
            return
        steps.do(lambda rows: observer.enter(node, rows), rows)
        node.lower_tick(steps, rows)
        steps.do(lambda rows: observer.leave(node, rows), rows)

    @collector_paused()
    def _pack(self, first: Routine) -> None:
        self._list(first)
        pending = [first]
        while pending:
            if (routine := pending.pop()).first_run is not None:
                pack(listing := self._listings[routine], routine)
                routine.first_run = None
                routine.divisible = listing.is_rowwise and len(listing.steps) > 1
                # A worker thread cannot stop to have a routine lowered.
                (pending if listing.is_rowwise else self._waiting).extend(
                    callee for callee in routine.routines if callee in self._listings
                )

    def _list(self, first: Routine) -> None:
        """Callees before their callers. A brain can nest deeper than Python can recurse."""
        pending = [first]
        written: dict[Routine, Listing] = {}
        while pending:
            routine = pending[-1]
            if routine in written:
                self._listings[pending.pop()] = self._optimised(written.pop(routine))
                del self._unlisted[routine]
            elif routine not in self._unlisted:
                pending.pop()
            else:
                self._unlisted[routine](steps := Steps(self), RowSet(r.GIVEN))
                written[routine] = steps.listing
                targets = (step.target for step in steps.listing.steps)
                pending += [one for one in targets if isinstance(one, Routine) and one not in written]

    def _optimised(self, listing: Listing) -> Listing:
        steps, listing.steps, listing.is_rowwise = listing.steps, [], True
        callees = [
            self._listings.get(one.target) if isinstance(one.target, Routine) else None for one in steps
        ]
        if self.observer is None:
            resumed = [
                callee or Listing() for step, callee in zip(steps, callees, strict=True) if step.resumes
            ]
            listing.waits_until = waits_until(listing, resumed)
        for step, callee in zip(steps, callees, strict=True):
            listing.is_rowwise &= callee.is_rowwise if callee else step.is_fusable
            if callee and not (step.resumes and listing.waits_until):
                step.rows = without_waiting(callee, step.rows, listing)
            if callee and len(callee.steps) <= _MOST_INLINED and _is_straight(callee):
                _inline(callee, step.rows, listing)
            else:
                listing.steps.append(step)
        if self.observer is None:
            fuse(listing)
        return listing


def _is_straight(listing: Listing) -> bool:
    """Whether all its steps do nothing when it is given nobody."""
    return not any(step.type in (StepType.ASSIGN, StepType.SKIP, StepType.LOOP) for step in listing.steps)


def _inline(callee: Listing, rows: int, listing: Listing) -> None:
    sets = {r.GIVEN: rows, r.NOBODY: r.NOBODY}
    for step in callee.steps:
        made = listing.new_sets(len(step.made))
        sets.update(zip(step.made, made, strict=True))
        listing.steps.append(
            Step(
                step.type,
                sets[step.rows],
                made,
                sets[step.other],
                step.number,
                step.computation,
                step.target,
                step.resumes,
            )
        )


class Steps:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.listing = schedule, Listing()

    def tick(self, node: Lowerable, rows: RowSet) -> None:
        """Afterwards STATUS holds each agent's result."""
        if rows != NOBODY:
            self.call(self.schedule.tick_of(node, wanted=False), rows)

    def resume(self, node: Lowerable, rows: RowSet) -> None:
        """`tick`, with a promise about the agents for whom the node is running.

        They reach it, and if it goes on running, this routine changes nothing else and reports RUNNING.
        """
        self._add(Step(StepType.CALL, rows, target=self.schedule.tick_of(node, wanted=False), resumes=True))

    def deadline(self, tick: Term) -> None:
        """The tick on which this node next acts of its own accord, or at most 0 while it is not running.

        Until then it only reports RUNNING, or if it has a `resume`, keeps that promise.
        """
        self.listing.deadline = tick

    def halt(self, node: Lowerable, rows: RowSet) -> None:
        if rows != NOBODY:
            self.call(self.schedule.halt_of(node, wanted=False), rows)

    def call(self, routine: Routine, rows: RowSet) -> None:
        self._add(Step(StepType.CALL, rows, target=routine))

    def do(self, function: Callable[[Rows], object], rows: RowSet) -> None:
        """Call a `partial(kernel, struct)` with the rows. Or a Python function, which costs a microsecond."""
        self._add(Step(StepType.ACT, rows, target=Action(run=function)))

    def store(self, stores: Mapping[int, Term], rows: RowSet) -> None:
        """Write columns. Every term reads the row as it was before."""
        if stores:
            self._add(Step(StepType.COMPUTE, rows, computation=Computation(dict(stores))))

    def temporary(self, *columns: int) -> None:
        """Say that only this routine reads these columns, after writing them. Fused, it need not store them."""
        self.listing.temporary.update(columns)

    def emit(self, format_: EventFormat, cells: Sequence[Term], rows: RowSet) -> None:
        """Record events, whose cells the format reads."""
        view, table = self.schedule.view, self.schedule.table
        (program := Program(view, table, cells)).assemble()
        emitter = r.Emitter(program=program, number=view.state.event_log.number_of(table, format_))
        self.do(partial(r.emit_events, emitter), rows)

    def fill(self, column: int, value: float, rows: RowSet) -> None:
        self.store({column: t.const(value)}, rows)

    def filter(
        self, holds: Term, rows: RowSet, stores: Mapping[int, Term] | None = None
    ) -> tuple[RowSet, RowSet]:
        """Those for whom it holds, and the others. The stores are made for all, and the condition does not see them."""
        if holds.constant is not None or rows == NOBODY:
            self.store(stores or {}, rows)
            return (rows, NOBODY) if holds.constant else (NOBODY, rows)
        chosen, others = made = self.listing.new_sets(2)
        self._add(Step(StepType.COMPUTE, rows, made, computation=Computation(dict(stores or {}), holds)))
        return RowSet(chosen), RowSet(others)

    def split(self, column: int, value: float, rows: RowSet) -> tuple[RowSet, RowSet]:
        """Those whose cell holds the value, and the others."""
        return self.filter(t.equal(t.load(column), value), rows)

    def partition(self, column: int, values: int, rows: RowSet) -> list[RowSet]:
        """A set for each whole number below `values` that the cell may hold."""
        if rows == NOBODY:
            return [NOBODY] * values
        self._add(Step(StepType.PARTITION, rows, made := self.listing.new_sets(values), number=column))
        return list(map(RowSet, made))

    def merge(self, first: RowSet, second: RowSet) -> RowSet:
        """Of two sets with no agent in common."""
        if NOBODY in (first, second):
            return first if second == NOBODY else second
        self._add(Step(StepType.MERGE, first, made := self.listing.new_sets(1), second))
        return RowSet(made[0])

    @contextmanager
    def unless_empty(self, rows: RowSet) -> Iterator[None]:
        """Jump over the block's steps if the set is empty. The sets that they make are then empty too.

        Steps that work only on a set and its subsets are skipped without this, and can then be fused.
        """
        self.listing.steps.append(Step(StepType.SKIP, rows))
        yield
        self.listing.steps.append(Step(StepType.END, NOBODY))

    def variable(self, rows: RowSet) -> RowSet:
        """A set that `assign` can change, for a loop."""
        made = self.listing.new_sets(1)
        self.listing.steps.append(Step(StepType.ASSIGN, rows, made, made[0]))
        return RowSet(made[0])

    def assign(self, variable: RowSet, rows: RowSet) -> None:
        self.listing.steps.append(Step(StepType.ASSIGN, rows, other=variable))

    @contextmanager
    def loop(self, variable: RowSet, limit: int = -1) -> Iterator[None]:
        """Run the block, and again while the variable holds anybody, up to `limit` times in all."""
        self.listing.steps.append(Step(StepType.LOOP, NOBODY, self.listing.new_sets(1), number=limit))
        yield
        self.listing.steps.append(Step(StepType.REPEAT, variable))

    def _add(self, step: Step) -> None:
        if step.rows != NOBODY:
            self.listing.steps.append(step)
