"""Runs terms for a batch of agents."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gumption.core.layout import FLAG, STATUS
from gumption.core.table import Table
from gumption.expressions import opcodes as op
from gumption.expressions.assembler import Bytecode, assemble
from gumption.expressions.machine import run_program
from gumption.expressions.terms import TRUE, ZERO, Callee, Term, const, load, select, substitute, walk
from gumption.expressions.view import View
from gumption.native.arrays import NO_ROWS, Floats, Rows

_NO_BUFFER: Floats = np.empty((0, 0))
# For one agent. Gaps between rows cost more once the columns outgrow a core's own cache.
_NANOSECONDS_AN_INSTRUCTION, _WITH_GAPS, _ROWS_IN_CACHE = 0.3, 1.2, 16_384


class _Stage(NamedTuple):
    """One call: `code` writes who reaches it and its arguments to the buffer, and its results go below."""

    code: Bytecode
    callee: Callee
    reached: int | None
    arguments: slice
    results: slice


class Program:
    """Computes `outputs` and writes `stores`, which are by column. All of them read the row as it was before.

    It is assembled at its first run, because most are only ever run as part of a larger one.
    """

    def __init__(
        self, view: View, table: Table, outputs: Sequence[Term] = (), stores: Mapping[int, Term] | None = None
    ) -> None:
        self._view = view
        self._table = table
        self._outputs = list(outputs)
        self._stores = dict(stores or {})
        self._code: Bytecode | None = None

    def run(self, rows: Rows, arguments: Floats | None = None) -> Floats:
        """Gives an array of shape (outputs, len(rows)). A row may be repeated if nothing is stored."""
        code = self._code or self._assemble()
        if not self._height:
            view, data, count = self._view, self._table.data, len(rows)
            if count < self._least_to_share:  # The commonest call of all, which `_execute` would slow.
                run_program(
                    code[0], data, rows, view.data, view.uniforms, _NO_BUFFER, view.registers[0], 0, count
                )
            else:
                self._execute(code, rows, _NO_BUFFER)
            return _NO_BUFFER
        buffer = np.empty((self._height, len(rows)))
        if self._arguments:
            assert arguments is not None
            buffer[: self._arguments] = arguments[: self._arguments]
        for stage in self._stages:
            self._call(stage, rows, buffer)
        self._execute(code, rows, buffer)
        return buffer[self._first_output :]

    def _call(self, stage: _Stage, rows: Rows, buffer: Floats) -> None:
        if len(stage.code.instructions):
            self._execute(stage.code, rows, buffer)
        if stage.reached is None or len(positions := buffer[stage.reached].nonzero()[0]) == len(rows):
            if len(rows):
                buffer[stage.results] = stage.callee.run(rows, buffer[stage.arguments])
            return
        buffer[stage.results] = 0.0
        if len(positions):
            arguments = buffer[stage.arguments].take(positions, axis=1)
            buffer[stage.results, positions] = stage.callee.run(rows[positions], arguments)

    def _execute(self, code: Bytecode, rows: Rows, buffer: Floats) -> None:
        view, count = self._view, len(rows)
        if count < self._least_to_share:
            run_program(
                code[0], self._table.data, rows, view.data, view.uniforms, buffer, view.registers[0], 0, count
            )
            return

        def work(thread: int, start: int, stop: int) -> None:
            registers = view.registers[thread]
            run_program(
                code[0], self._table.data, rows, view.data, view.uniforms, buffer, registers, start, stop
            )

        each = _WITH_GAPS if self._table.size > max(count, _ROWS_IN_CACHE) else _NANOSECONDS_AN_INSTRUCTION
        view.pool.share(work, count, len(code[0]) * each)

    def _assemble(self) -> Bytecode:
        terms = list(walk([*self._outputs, *self._stores.values()]))
        self._arguments = height = max((int(t.j) + 1 for t in terms if t.op == op.INPUT), default=0)
        self._stages: list[_Stage] = []
        results: dict[Term, int] = {}
        for call in terms:
            if call.callee is not None:
                always = call.args[0].constant == 1
                needed = call.args[always:]
                code = assemble(dict(enumerate(needed, height)), {}, results)
                end = results[call] = height + len(needed)
                arguments, given = slice(height + (not always), end), slice(end, end + call.callee.width)
                self._stages.append(_Stage(code, call.callee, None if always else height, arguments, given))
                height = given.stop
        self._first_output, self._height = height, height + len(self._outputs)
        self._code = assemble(dict(enumerate(self._outputs, height)), self._stores, results)
        self._view.reserve_registers(max([self._code.registers, *(s.code.registers for s in self._stages)]))
        self._least_to_share = 2048 if self._view.pool.threads > 1 else 1 << 62
        return self._code


class Filter:
    """Splits a batch into the agents for whom a condition holds, and the others."""

    def __init__(
        self, view: View, table: Table, condition: Term, stores: Mapping[int, Term] | None = None
    ) -> None:
        self._table = table
        self._constant = None if stores else condition.constant
        self._program = Program(view, table, stores={**(stores or {}), FLAG: condition})

    def split(self, rows: Rows) -> tuple[Rows, Rows]:
        if self._constant is not None:
            return (rows, NO_ROWS) if self._constant else (NO_ROWS, rows)
        self._program.run(rows)
        return self._table.split(FLAG, 1.0, rows)


class PendingWrites:
    """An agent's row while several steps are being composed into one program."""

    def __init__(self) -> None:
        self.stores: dict[int, Term] = {}

    def read(self, terms: Sequence[Term], reached: Term) -> list[Term]:
        """The terms as they are after the writes so far."""
        return substitute(terms, self.stores, reached)

    def apply(self, stores: Mapping[int, Term], reached: Term) -> Term:
        """Make a program's stores for those who have `reached` it, and give the status that it would report."""
        values = dict(zip(stores, self.read(list(stores.values()), reached), strict=True))
        status = values.pop(STATUS, ZERO)
        for column, value in values.items():
            self.write(column, value, reached)
        return status

    def write(self, column: int, value: Term, where: Term) -> None:
        self.stores[column] = select(where, value, self.stores.get(column) or load(column))

    def first_of(self, options: Sequence[Callable[[PendingWrites, Term], Term]], reached: Term) -> Term:
        """Try each option for those whom the earlier ones failed, and give whether any succeeded.

        A column that every option writes just when it succeeds needs no account of who has got how far.
        """
        before, failed = dict(self.stores), TRUE
        chains: dict[int, list[tuple[Term, Term]]] = {}
        for number, option in enumerate(options):
            trying, earlier = reached & failed, dict(self.stores)
            status = option(self, trying)
            failed &= ~status
            for column in list(chains if number else self.stores):
                old = earlier.get(column) or load(column)
                if (value := _written(self.stores[column], trying & status, old)) is None:
                    chains.pop(column, None)
                else:
                    chains.setdefault(column, []).append((status, value))
        for column, cases in chains.items():
            value = old = before.get(column) or load(column)
            for status, written in reversed(cases):
                value = select(status, written, value)
            self.stores[column] = select(reached, value, old)
        return ~failed


def _written(store: Term, where: Term, old: Term) -> Term | None:
    """The value, if the store is `select(where, value, old)`."""
    if (
        store.op in (op.SELECT, op.SELECT_CONST)
        and _equivalent(store.args[0], where)
        and _equivalent(store.args[-1], old)
    ):
        return store.args[1] if store.op == op.SELECT else const(store.j)
    return None


def _equivalent(a: Term, b: Term) -> bool:
    return a is b or (a.op in (op.LOAD, op.MULTIPLY) and (a.op, a.args, a.j) == (b.op, b.args, b.j))
