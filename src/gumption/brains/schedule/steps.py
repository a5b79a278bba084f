"""What a node writes its tick and its halt with. Each call adds a step; nothing runs yet."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NewType, Protocol, TypeVar

import numpy as np

from gumption.brains.schedule import routine as r
from gumption.brains.schedule.routine import Action, Routine
from gumption.core.event_log import EventFormat
from gumption.core.table import Table
from gumption.expressions.program import Filter, Program
from gumption.expressions.terms import Term
from gumption.expressions.view import View
from gumption.native.arrays import Rows

# Some agents, in entity order, that are known only when the routine runs. A step does nothing for none.
RowSet = NewType("RowSet", int)
NOBODY = RowSet(r.NOBODY)

Item = TypeVar("Item")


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
    """The routines of one kind's brain. Each is lowered by `finish`, or else at its first run."""

    def __init__(self, view: View, table: Table, observer: Observer | None = None) -> None:
        self.view, self.table, self.observer = view, table, observer
        self._ticks: dict[Lowerable, Routine] = {}
        self._halts: dict[Lowerable, Routine] = {}
        self._waiting: list[Routine] = []

    def tick_of(self, node: Lowerable) -> Routine:
        def lower(steps: Steps, rows: RowSet) -> None:
            if (observer := self.observer) is None:
                node.lower_tick(steps, rows)
                return
            steps.do(lambda rows: observer.enter(node, rows), rows)
            node.lower_tick(steps, rows)
            steps.do(lambda rows: observer.leave(node, rows), rows)

        return self._ticks.get(node) or self._ticks.setdefault(node, self.routine(lower))

    def halt_of(self, node: Lowerable) -> Routine:
        return self._halts.get(node) or self._halts.setdefault(node, self.routine(node.lower_halt))

    def routine(self, lower: Callable[[Steps, RowSet], None]) -> Routine:
        """A subroutine, for steps that are reached from several places or from a node's own kernel."""

        def first_run() -> None:
            steps = Steps(self)
            lower(steps, RowSet(r.GIVEN))
            steps.write_to(made)

        self._waiting.append(made := Routine(table=self.table, first_run=first_run))
        return made

    def finish(self) -> None:
        """Lower every routine that has been asked for, and those that they call."""
        while self._waiting:
            if (first_run := self._waiting.pop().first_run) is not None:
                first_run()


class Steps:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self._steps: list[list[int]] = []
        self._sets = r.NOBODY + 1
        self._numbers: list[float] = []
        self._programs: list[Program] = []
        self._routines: list[Routine] = []
        self._actions: list[Action] = []

    def tick(self, node: Lowerable, rows: RowSet) -> None:
        """Afterwards STATUS holds each agent's result."""
        if rows != NOBODY:
            self.call(self.schedule.tick_of(node), rows)

    def halt(self, node: Lowerable, rows: RowSet) -> None:
        if rows != NOBODY:
            self.call(self.schedule.halt_of(node), rows)

    def call(self, routine: Routine, rows: RowSet) -> None:
        self._add(r.CALL, rows, _appended(self._routines, routine))

    def do(self, function: Callable[[Rows], object], rows: RowSet) -> None:
        """Call a `partial(kernel, struct)` with the rows. Or a Python function, which costs a microsecond."""
        self._add(r.DO, rows, _appended(self._actions, Action(run=function)))

    def store(self, stores: Mapping[int, Term], rows: RowSet) -> None:
        """Write columns. Every term reads the row as it was before."""
        if stores and rows != NOBODY:
            self._add(
                r.RUN, rows, self._program(Program(self.schedule.view, self.schedule.table, (), stores))
            )

    def emit(self, format_: EventFormat, cells: Sequence[Term], rows: RowSet) -> None:
        """Record events, whose cells the format reads."""
        view, table = self.schedule.view, self.schedule.table
        (program := Program(view, table, cells)).assemble()
        emitter = r.Emitter(program=program, number=view.state.event_log.number_of(table, format_))
        self.do(partial(r.emit_events, emitter), rows)

    def fill(self, column: int, value: float, rows: RowSet) -> None:
        self._add(r.FILL, rows, column, _appended(self._numbers, value))

    def filter(
        self, holds: Term, rows: RowSet, stores: Mapping[int, Term] | None = None
    ) -> tuple[RowSet, RowSet]:
        """Those for whom it holds, and the others. The stores are made for all, and the condition does not see them."""
        if holds.constant is not None or rows == NOBODY:
            self.store(stores or {}, rows)
            return (rows, NOBODY) if holds.constant else (NOBODY, rows)
        program = self._program(Filter(self.schedule.view, self.schedule.table, holds, stores))
        chosen, others = self._new_sets(2)
        self._add(r.FILTER, rows, program, 0, chosen)
        return chosen, others

    def split(self, column: int, value: float, rows: RowSet) -> tuple[RowSet, RowSet]:
        """Those whose cell holds the value, and the others."""
        chosen, others = self._new_sets(2)
        self._add(r.SPLIT, rows, column, _appended(self._numbers, value), chosen)
        return chosen, others

    def partition(self, column: int, values: int, rows: RowSet) -> list[RowSet]:
        """A set for each whole number below `values` that the cell may hold."""
        parts = self._new_sets(values)
        self._add(r.PARTITION, rows, column, values, parts[0])
        return parts

    def merge(self, first: RowSet, second: RowSet) -> RowSet:
        """Of two sets with no agent in common."""
        if NOBODY in (first, second):
            return first if second == NOBODY else second
        (both,) = self._new_sets(1)
        self._add(r.MERGE, first, second, 0, both)
        return both

    @contextmanager
    def unless_empty(self, rows: RowSet) -> Iterator[None]:
        """Jump over the block's steps if the set is empty. The sets that they make are then empty too."""
        step = self._add(r.SKIP, rows, 0, self._sets)
        yield
        step[2], step[4] = len(self._steps), self._sets

    def variable(self, rows: RowSet) -> RowSet:
        """A set that `assign` can change, for a loop."""
        (variable,) = self._new_sets(1)
        self.assign(variable, rows)
        return variable

    def assign(self, variable: RowSet, rows: RowSet) -> None:
        self._add(r.MERGE, rows, NOBODY, 0, variable)

    @contextmanager
    def loop(self, variable: RowSet, other: RowSet = NOBODY, limit: int = -1) -> Iterator[None]:
        """Run the block, and again while either variable holds anybody, up to `limit` times in all."""
        (counter,) = self._new_sets(1)
        self._add(r.LIMIT, NOBODY, limit, 0, counter)
        start = len(self._steps)
        yield
        self._add(r.REPEAT, variable, start, other, counter)

    def write_to(self, routine: Routine) -> None:
        routine.steps, routine.sets = np.array(self._steps, np.int64).reshape(-1, 5), self._sets
        routine.numbers = np.array(self._numbers, np.float64)
        routine.programs, routine.routines, routine.actions = self._programs, self._routines, self._actions
        routine.first_run = None

    def _program(self, program: Program) -> int:
        program.assemble()
        return _appended(self._programs, program)

    def _new_sets(self, count: int) -> list[RowSet]:
        self._sets += count
        return list(map(RowSet, range(self._sets - count, self._sets)))

    def _add(self, opcode: int, rows: RowSet, a: int = 0, b: int = 0, c: int = 0) -> list[int]:
        self._steps.append(step := [opcode, rows, a, b, c])
        return step


def _appended(items: list[Item], item: Item) -> int:
    items.append(item)
    return len(items) - 1
