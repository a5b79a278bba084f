"""A planner's conditions, effects and costs, made ready to run on a copy of an agent's fields.

The columns that some routine stores are the *planned state*. Whatever does not depend on them is *given*: it is
worked out once for each agent before the search, by the expression kernel. That includes the game's functions.
A call whose arguments do depend on the planned state is not made within the search. The search notes which
calls it lacks and is run again once they have been made, until it lacks none. That is slow, and exact.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gumption.core.table import Table
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.program import Program, evaluate
from gumption.expressions.terms import Callee, Term, conjuncts
from gumption.expressions.view import View
from gumption.native.arrays import Ints, IntVector, Matrix
from gumption.native.structs import Struct
from gumption.planning import interpreter as vm


@dataclass(frozen=True, eq=False)
class SearchRoutine:
    """All three parts read the state as it was before the routine."""

    condition: Term = t.TRUE
    value: Term = t.ZERO
    stores: Mapping[int, Term] = field(default_factory=dict)


class Domain(Struct):
    """An agent's registers are the planned state, the given values, scratch, a memo, and last a routine's value."""

    program: Program  # Gives the registers before `first_scratch`.
    ops: Annotated[NDArray[np.int32], "i4[:, ::1]"]
    numbers: Matrix
    width: int  # Of the planned state.
    first_scratch: int
    memo: int
    size: int
    calls: Sequence[Program]  # Those whose results the memo holds.
    entry_size: int
    value_writes: IntVector  # The instructions that write the last register.
    calls_game: bool

    def __init__(
        self,
        view: View,
        table: Table,
        routines: Sequence[SearchRoutine],
        given: Sequence[Term] = (),
        has_values: bool = True,
    ) -> None:
        """Without `has_values`, routines do not write the last register."""
        self._view, self._table, self._has_values = view, table, has_values
        self._wrapped: list[Program] = []
        self.columns = sorted({column for routine in routines for column in routine.stores})
        self.width = len(self.columns)
        self._state_registers = {column: register for register, column in enumerate(self.columns)}
        self._planned: set[Term] = set()
        self._rewritten: dict[Term, Term] = {}
        self._given: dict[Term, int] = {}
        self._calls: list[tuple[Callee, int]] = []
        self.routines = [self._separated(routine) for routine in routines]
        for term in self._rewrite(given):
            if term not in self._planned:
                self._add_given(term)
        for routine in self.routines:
            self._add_given_leaves([*conjuncts(routine.condition), routine.value, *routine.stores.values()])
        self._code: list[tuple[float, ...]] = []
        self.first_scratch = self.size = self.width + len(self._given)
        self.starts: Ints = np.array([self._encode(routine) for routine in self.routines], np.int64)
        self.memo, self.size = self.size, self.size + 3
        code = np.array(self._code, np.float64).reshape(-1, 7)
        code[code[:, 0] == vm.MEMO_CALL, 6] = self.memo
        self.ops, self.numbers = code[:, :5].astype(np.int32, order="C"), code[:, 5:].copy()
        self.value_writes = np.flatnonzero(self.ops[:, 1] < 0)
        self.ops[self.value_writes, 1] = self.size - 1
        self._by_start = dict(zip(self.starts.tolist(), self.routines, strict=True))
        self.program = Program(view, table, [*map(t.load, self.columns), *self._given])
        self.calls = [
            Program(view, table, t.call(callee, t.TRUE, list(map(t.argument, range(count - 1)))))
            for callee, count in self._calls
        ]
        self.entry_size = max((vm.ENTRY_HEAD + count + c.width for c, count in self._calls), default=0)
        self.slow_calls = [callee.game for callee, _ in self._calls]
        self.calls_game = t.calls_game(self._given) or any(self.slow_calls)

    def assemble(self) -> None:
        for program in (self.program, *self.calls, *self._wrapped):
            program.assemble()

    def routine_at(self, start: int) -> SearchRoutine:
        return self._by_start[int(start)]

    def is_planned(self, term: Term) -> bool:
        """Whether a term of one of the routines depends on the planned state."""
        return self._rewritten.get(term, term) in self._planned

    def register_of(self, term: Term) -> int | None:
        if term.op == op.LOAD and term.j in self._state_registers:
            return self._state_registers[int(term.j)]
        return self._given.get(self._rewritten.get(term, term))

    def _separated(self, routine: SearchRoutine) -> SearchRoutine:
        condition, value, *stores = self._rewrite(
            [routine.condition, routine.value, *routine.stores.values()]
        )
        return SearchRoutine(condition, value, dict(zip(routine.stores, stores, strict=True)))

    def _rewrite(self, roots: Sequence[Term]) -> list[Term]:
        """Note which terms are planned, and leave only planned ones that the interpreter can run."""
        done, planned = self._rewritten, self._planned
        for old in t.walk(roots):
            if old in done:
                continue
            args = [done[arg] for arg in old.args]
            if old.op == op.CALL and not planned.intersection(args[1:]):
                # Whether a plan would reach the call is not known yet, so it is made in any case.
                args[0] = t.all_of(part for part in conjuncts(args[0]) if part not in planned)
            new = old if args == list(old.args) else Term(old.op, *args, j=old.j, k=old.k, callee=old.callee)
            if old.op == op.LOAD_AT and (
                args[0] in planned or t.columns_read([old]) & self._state_registers.keys()
            ):
                new = t.ZERO
                for offset in range(int(old.k)):
                    new = t.select(t.equal(args[0], offset), t.load(int(old.j) + offset), new)
                (new,) = self._rewrite([new])
            elif planned.intersection(args) or (old.op == op.LOAD and old.j in self._state_registers):
                if new.op not in (*vm.INTERPRETED, op.LOAD, op.CALL, op.RESULT):
                    new = self._as_call(new)
                    planned.update(new.args)
                planned.add(new)
            done[old] = done[new] = new
        return [done[root] for root in roots]

    def _as_call(self, term: Term) -> Term:
        """Wrap an operation that the interpreter lacks, such as reading through a planned entity, as a call."""
        alone = Term(term.op, *map(t.argument, range(len(term.args))), j=term.j, k=term.k)
        self._wrapped.append(program := Program(self._view, self._table, [alone]))
        return t.call(Callee(partial(evaluate, program), 1), t.TRUE, term.args)[0]

    def _add_given(self, term: Term) -> None:
        self._given.setdefault(term, self.width + len(self._given))

    def _add_given_leaves(self, roots: Sequence[Term]) -> None:
        below = (arg for term in t.walk(roots) if term in self._planned for arg in term.args)
        for term in (*roots, *below):
            if term not in self._planned and term.op != op.CONST:
                self._add_given(term)

    def _encode(self, routine: SearchRoutine) -> int:
        start, places, free = len(self._code), dict[Term, int](), self.first_scratch

        def emit(opcode: int, out: int = 0, *sources: int, j: float = 0.0, k: float = 0.0) -> None:
            self._code.append((opcode, out, *[*sources, 0, 0, 0][:3], j, k))

        def fresh(count: int = 1) -> int:
            nonlocal free
            free += count
            self.size = max(self.size, free)
            return free - count

        def place(root: Term) -> int:
            pending = [root]
            while pending:
                if (term := pending[-1]) in places:
                    pending.pop()
                elif (register := self.register_of(term)) is not None:
                    places[term] = register
                elif missing := [arg for arg in term.args if arg not in places]:
                    pending += reversed(missing)
                elif term.op == op.RESULT:
                    places[term] = places[term.args[0]] + int(term.j)
                elif term.callee is not None:
                    first, places[term] = fresh(len(term.args)), fresh(term.callee.width)
                    for offset, arg in enumerate(term.args):
                        emit(vm.COPY, first + offset, places[arg])
                    if (call := (term.callee, len(term.args))) not in self._calls:
                        self._calls.append(call)
                    emit(
                        vm.MEMO_CALL,
                        places[term],
                        first,
                        len(term.args),
                        term.callee.width,
                        j=self._calls.index(call),
                    )
                else:
                    places[term] = fresh()
                    emit(term.op, places[term], *(places[arg] for arg in term.args), j=term.j, k=term.k)
            return places[root]

        for part in conjuncts(routine.condition):
            if part.op == op.BETWEEN and part in self._planned:
                emit(vm.REQUIRE_BETWEEN, 0, place(part.args[0]), j=part.j, k=part.k)
            else:
                emit(vm.REQUIRE, 0, place(part))
        writes = ({-1: routine.value} if self._has_values else {}) | {
            self._state_registers[column]: term for column, term in routine.stores.items()
        }
        sources = {register: place(term) for register, term in writes.items() if term.op != op.CONST}
        for register, source in sources.items():
            if source in writes and source != register:  # Copy it before another store overwrites it.
                sources[register] = fresh()
                emit(vm.COPY, sources[register], source)
        for register, term in writes.items():
            if register in sources:
                emit(vm.COPY, register, sources[register])
            else:
                emit(op.CONST, register, j=term.j)
        emit(vm.END)
        return start
