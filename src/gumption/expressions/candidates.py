"""Expressions about `it`, which are worked out for pairs of an agent and a candidate entity.

What is the same for all of an agent's candidates is computed once, outside, and passed in as an argument of the
query's call. So fused steps, planners and charts see every field that a query reads.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gumption.core.layout import ID
from gumption.core.types import ENTITY
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.program import Program, evaluate
from gumption.expressions.scope import AnyLinker, Linker
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

_PAIRS_AT_A_TIME = 2048
_DRAWS = 2.0**52


def about(compiler: Compiler[AnyLinker], candidate: Value, reached: Term) -> Compiler[AnyLinker]:
    """A compiler for which `it` is the candidate, unless the user has a field or a name called that."""
    scope = compiler.scope
    if scope.names.get("it") is scope.names.get("@it") and "it" not in scope.linker.layout.fields:
        scope = scope.with_names(**{"it": candidate, "@it": candidate})
    return Compiler(scope, compiler.expr, reached)


class PairProgram(Struct):
    """The program takes the candidate, and then the `inputs`, which are rows of the call's arguments."""

    program: Program
    inputs: IntVector
    width: int


class Candidates:
    """Divides terms into those that vary with the candidate, and `arguments`, which follow the given ones."""

    def __init__(self, linker: Linker, reached: Term, arguments: Sequence[Term]) -> None:
        self._linker, self._reached, self.arguments = linker, reached, list(arguments)
        self.value = Value(ENTITY, (t.argument(0),))
        self.varying = {self.value.term}
        self._done: dict[Term, Term] = {}
        self._rows: dict[object, int] = {}

    def rename(self, other: Term) -> None:
        """Let another term stand for the candidate too."""
        self._done[other] = self.value.term

    def divided(self, roots: Sequence[Term]) -> list[Term]:
        """Equal terms, with each part that depends on the candidate noted in `varying`."""
        for old in t.walk(roots):
            if old not in self._done:
                self._done[old] = self._rewritten(old, [self._done[arg] for arg in old.args])
        return [self._done[root] for root in roots]

    def _rewritten(self, old: Term, args: list[Term]) -> Term:
        varying, candidate = self.varying, self.value.term
        if old.op == op.EQUAL and args[0] is candidate and (args[1].op, args[1].j) == (op.LOAD, ID):
            return t.FALSE  # No query finds the agent itself.
        if old.op == op.SELECT and args[0].constant is not None:
            return t.select(*args)
        if old.callee is not None and not old.callee.game and varying.isdisjoint(args[1:]):
            fixed = (part for part in t.conjuncts(args[0]) if part not in varying)
            args[0] = self._reached & t.all_of(fixed)
        new = old if args == list(old.args) else Term(old.op, *args, j=old.j, k=old.k, callee=old.callee)
        if old.op == op.DRAW:
            # One draw seeds a number for each candidate, which so does not depend on how many were tested.
            seed = t.floor(new * _DRAWS)
            if not varying.isdisjoint(args):
                varying.update([new, *seed.args, seed])
            varying.add(new := Term(op.DRAW, candidate, seed, j=old.j))
        elif old.op == op.LOAD_AT and args[0] in varying:
            new = t.ZERO
            for offset in range(int(old.k)):
                is_there = t.equal(args[0], offset)
                varying.update([is_there, new := t.select(is_there, t.load(int(old.j) + offset), new)])
        elif not varying.isdisjoint(args):
            varying.add(new)
        return new

    def program(self, roots: Sequence[Term]) -> PairProgram:
        """For terms that have been `divided`."""
        inputs: dict[int, Term] = {}
        inner = {self.value.term: self.value.term}

        def inside(term: Term) -> Term:
            if term in inner or term.op == op.CONST:
                return inner.get(term, term)
            key = (term.op, term.j) if term.op in (op.LOAD, op.UNIFORM) else term
            if key not in self._rows:
                self._rows[key] = len(self.arguments)
                self.arguments.append(term)
            return inputs.setdefault(self._rows[key], t.argument(1 + len(inputs)))

        for old in t.walk(roots):
            if old not in inner and (old in self.varying or any(arg in inner for arg in old.args)):
                inner[old] = Term(old.op, *map(inside, old.args), j=old.j, k=old.k, callee=old.callee)
        program = Program(self._linker.view, self._linker.table, list(map(inside, roots)))
        program.assemble()
        return PairProgram(program=program, inputs=np.array(list(inputs), np.int64), width=len(roots))


@kernel("f8[:, ::1](PairProgram, u4[::1], f8[:, ::1], i8[::1], f8[::1])")
def judge(test: PairProgram, rows: Rows, arguments: Floats, askers: Ints, ids: Floats) -> Floats:
    """A column of outputs for each of `ids`. Its asker is a place in `rows` and a column of `arguments`."""
    results: Floats = memory.empty((test.width, len(ids)), np.float64)
    for first in range(0, len(ids), _PAIRS_AT_A_TIME):
        marked, count = memory.mark(), min(_PAIRS_AT_A_TIME, len(ids) - first)
        agents, given = (
            memory.empty(count, np.uint32),
            memory.empty((1 + len(test.inputs), count), np.float64),
        )
        some = askers[first : first + count]
        memory.copy_into(given[0], ids[first : first + count])
        for i in range(count):
            agents[i] = rows[np.uint64(some[i])]
        for number in range(len(test.inputs)):
            source, destination = arguments[test.inputs[number]], given[1 + number]
            for i in range(count):
                destination[i] = source[np.uint64(some[i])]
        found = evaluate(test.program, agents, given)
        for part in range(len(results)):
            memory.copy_into(results[part][first:], found[part])
        memory.release(marked)
    return results
