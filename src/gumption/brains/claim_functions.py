"""The functions that read claims: `claimed`, `claims`, `claimant` and `reserved`."""

from __future__ import annotations

import ast

from gumption.brains.claims import Claims
from gumption.brains.linker import BrainLinker
from gumption.core.layout import ID
from gumption.core.types import BOOL, ENTITY, FLOAT, INT
from gumption.expressions import access
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.terms import Term
from gumption.expressions.values import Value, assignable, scalar


class _ClaimsOn:
    def __init__(self, compiler: Compiler[BrainLinker], node: ast.expr, what: str) -> None:
        self.entity = assignable(compiler.value(node, ENTITY), ENTITY, what)
        self.claims: Claims = compiler.linker.host.claims
        self.claims.are_read, self._exists = True, access.exists(compiler.linker, self.entity.term)

    def read(self, row: int) -> Term:
        return t.select(self._exists, t.peek(row, self.entity.term), 0.0)


@function("claimed", "entity", "Whether another agent has claimed or reserved it, or a part of it.")
def _claimed(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    on = _ClaimsOn(compiler, node, "claimed")
    mine = t.equal(on.read(on.claims.firsts), t.load(ID))
    return scalar(BOOL, t.less(mine, on.read(on.claims.counts)), on.entity)


@function("claims", "entity", "How many agents hold it, this one included.")
def _claims(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    on = _ClaimsOn(compiler, node, "claims")
    return scalar(INT, on.read(on.claims.counts), on.entity)


@function("claimant", "entity", "One of the agents that hold it, or none.")
def _claimant(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    on = _ClaimsOn(compiler, node, "claimant")
    return scalar(ENTITY, on.read(on.claims.firsts), on.entity)


@function("reserved", "entity, field", "How much of that field of it all agents have reserved.")
def _reserved(compiler: Compiler[BrainLinker], node: ast.expr, word: ast.expr) -> Value:
    on, name = _ClaimsOn(compiler, node, "reserved"), compiler.word(word, "a field")
    type_ = access.shared_type(compiler.linker, name, compiler.expr.place(word))
    return scalar(INT if type_ == INT else FLOAT, on.read(on.claims.totals_of(name)), on.entity)
