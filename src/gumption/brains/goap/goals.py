"""A planner's goals and needs, compiled to terms."""

from __future__ import annotations

import ast
import math
from dataclasses import dataclass
from typing import NamedTuple

from gumption.brains.context import NodeContext
from gumption.brains.goap.definition import SIGNS
from gumption.core.types import BOOL, FLOAT
from gumption.documents.schemas import Record, key_location
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, checked, condition, quantity
from gumption.expressions.syntax import Expr
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, Value, scalar

UNWANTED = -math.inf


class Clause(NamedTuple):
    """One of the conditions that `and` joins."""

    text: str
    holds: Term


class NeedTerms(NamedTuple):
    record: Record
    value: Term
    target: Term
    weight: Term


@dataclass(frozen=True, eq=False)
class GoapGoal:
    """`rank` is its priority while it is unmet and its `when` holds, and UNWANTED otherwise."""

    name: str | None
    clauses: list[Clause]
    want: Term
    rank: Term


def clauses_of(context: NodeContext, expr: Expr | None) -> list[Clause]:
    clauses: list[Clause] = []

    def add(compiler: Compiler, tree: ast.expr) -> Value:
        if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And):
            for part in tree.values:
                add(compiler, part)
        else:
            holds = compiler.where(t.all_of(clause.holds for clause in clauses)).truth(tree).holds
            clauses.append(Clause(ast.unparse(tree), holds))
        return POISON

    if expr is not None:
        checked(context.scope, expr, add, BOOL)
    return clauses


def amount(context: NodeContext, expr: Expr | None, what: str) -> Value:
    """A number that is 1 unless it is given, and has no value unless it is finite and 0 or more."""
    if expr is None:
        return scalar(FLOAT, t.TRUE)
    value = quantity(context.scope, expr, what)
    valid = t.between(value.term, 0.0, math.nextafter(math.inf, 0.0))
    if valid.constant == 0:
        context.report(expr.at, f"{what} must be a finite number of 0 or more")
    return Value(FLOAT, value.cells, value.ok & valid)


def goal_from(context: NodeContext, record: Record) -> GoapGoal:
    clauses = clauses_of(context, record["want"])
    want = t.all_of(clause.holds for clause in clauses)
    active = t.TRUE if record["when"] is None else condition(context.scope, record["when"])
    unmet = active & ~t.substitute([want], {}, active)[0]
    ok, priority = t.TRUE, t.ZERO
    if record["priority"] is not None:
        ok, priority = t.substitute(
            quantity(context.scope, record["priority"], "a priority").terms, {}, unmet
        )
    rank = t.select(unmet & ok & t.less(UNWANTED, priority), priority, UNWANTED)
    return GoapGoal(record["name"], clauses, want, rank)


def needs_from(context: NodeContext, records: dict[str, Record]) -> tuple[list[NeedTerms], GoapGoal]:
    """The needs, and the goal of meeting all of them."""
    needs, clauses, met = [], [], t.TRUE
    for name, record in records.items():
        field = quantity(context.scope, Expr(ast.Name(name), name, key_location(record.doc)), "a need")
        target = quantity(context.scope, record["target"], "a need's target")
        weight = amount(context, record["weight"], "a weight")
        counts = target.ok & t.finite(target.term) & weight.ok
        need = NeedTerms(
            record, field.term, t.select(counts, target.term, 0.0), t.select(counts, weight.term, 0.0)
        )
        sign = SIGNS[record["kind"]]
        holds = {
            ">=": t.at_most(need.target, need.value),
            "<=": t.at_most(need.value, need.target),
            "==": t.equal(need.value, need.target),
        }[sign] | ~need.weight
        needs.append(need)
        clauses.append(Clause(f"{name} {sign} {record['target'].text}", holds))
        met &= holds
    return needs, GoapGoal(None, clauses, met, t.select(met, UNWANTED, 0.0))
