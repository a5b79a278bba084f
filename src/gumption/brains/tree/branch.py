"""`if` and `switch`. Both pick one branch, and run it."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.probe import fields_in, verdict_on
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeSpec, NodeType
from gumption.brains.tracing import Tracer
from gumption.brains.tree.decorator import IS_RUNNING, halt_running
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, SUCCESS
from gumption.core.types import BOOL, FLOAT, TEXT
from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import REQUIRED, JsonSchema, Key, ReadContext, RecordOf, Schema
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler, any_value, checked, condition
from gumption.expressions.operators import compare
from gumption.expressions.syntax import Expr, Expression
from gumption.expressions.terms import Term
from gumption.expressions.values import Value
from gumption.native.arrays import Rows


class Branching(Node):
    """`choice` is the number of a branch, from 1, or 0 for none. It may read the STATUS that `test` left."""

    def __init__(
        self, context: NodeContext, branches: Sequence[Node], choice: Term, test: Node | None = None
    ) -> None:
        super().__init__(context)
        self._branches, self._choice, self._test = branches, choice, test
        self.children = [test, *branches] if test else branches
        self.may_run = any(child.may_run for child in self.children)
        self.may_skip = any(child.may_skip for child in self.children)
        self.is_instant = all(child.is_instant for child in self.children) and not t.calls_game([choice])
        self._reactive = context.spec["reactive"]
        self._branch = context.column("branch", labels=[branch.id for branch in branches])
        self._active = context.column("active")
        self._chosen = context.column("chosen", scratch=True)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        branch, chosen, choice = t.load(self._branch), t.load(self._chosen), self._choice
        resumes = self.may_run and not self._reactive
        if resumes:
            choice = t.select(~branch, t.substitute([choice], {}, ~branch)[0], branch)
        steps.temporary(self._chosen)
        stores = {self._chosen: choice}
        if self._test:
            steps.tick(self._test, steps.split(self._branch, 0.0, rows)[0] if resumes else rows)
        else:
            stores[STATUS] = t.const(FAILURE)
        if self.may_run and self._reactive:
            undecided = IS_RUNNING if self._test else t.FALSE
            turned = steps.filter(t.less(0.0, branch) & ~t.equal(branch, choice) & ~undecided, rows, stores)[
                0
            ]
            halt_running(steps, self._branch, self._branches, turned)
        else:
            steps.store(stores, rows)
        parts = steps.partition(self._chosen, len(self._branches) + 1, rows)
        for child, part in zip(self._branches, parts[1:], strict=True):
            steps.tick(child, part)
        if self.may_run:
            running = t.select(~chosen, branch, chosen * IS_RUNNING)
            steps.store({self._branch: running, self._active: IS_RUNNING}, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        if self._test and self._test.may_run:
            steps.halt(self._test, rows)
        halt_running(steps, self._branch, self._branches, rows)
        steps.fill(self._active, 0.0, rows)

    @property
    def identity(self) -> Hashable:
        return super().identity, self.may_run

    @property
    def label(self) -> str:
        return super().label if self._test else f"{super().label} {self.context.spec.value.text}"

    def _explained(self, rows: Rows, names: Sequence[str]) -> Explanation:
        explained, row = super().explain_now(rows), self.table.data[:, rows[0]]
        if not self._test:
            explained.facts = fields_in(self.context, self.context.spec.value, rows)
        if branch := int(row[self._branch]):
            explained.facts["branch"] = names[branch - 1]
        explained.verdict = "running" if self.may_run and row[self._active] else ""
        return explained


class If(Branching):
    def __init__(self, context: NodeContext) -> None:
        asked = context.spec.value
        test = context.below("test").child(asked) if isinstance(asked, NodeSpec) else None
        branches = [
            context.below(key).child(context.spec[key]) for key in ("then", "else") if context.spec[key]
        ]
        if test:
            self._holds, fails = (t.equal(t.load(STATUS), status) for status in (SUCCESS, FAILURE))
        else:
            self._holds, fails = condition(context.scope, asked), t.TRUE
        otherwise = fails * 2.0 if len(branches) > 1 else t.ZERO
        super().__init__(context, branches, t.select(self._holds, 1.0, otherwise), test)

    def explain_now(self, rows: Rows) -> Explanation:
        explained = self._explained(rows, ("then", "else"))
        if not (self._test or explained.verdict):
            explained.verdict = verdict_on(self.context, self._holds, rows)
        return explained

    def inputs(self, rows: Rows) -> dict[str, object]:
        return fields_in(self.context, self.context.spec.value, rows)

    def held(self, tracer: Tracer) -> bool | None:
        resumed = tracer.visits[self].cells[self._branch] and not self._reactive
        return None if self._test or resumed else self._branches[0] in tracer.visits


class Switch(Branching):
    def __init__(self, context: NodeContext) -> None:
        cases: Sequence[tuple[Expr, NodeSpec]] = context.spec["cases"]
        value = _switched(context, [case for case, _ in cases])
        named = [(f"case {case.text}", run) for case, run in cases]
        choice = t.ZERO
        for number, (case, _) in enumerate(cases, 1):
            matches = checked(context.scope, case, partial(_equals, value, ~choice), BOOL).holds
            choice = t.select(~choice & matches, number, choice)
        if context.spec["default"]:
            named.append(("default", context.spec["default"]))
            choice = t.select(~choice, len(named), choice)
        self._names = [name for name, _ in named]
        super().__init__(context, [context.below(name).child(run) for name, run in named], choice)

    def explain_now(self, rows: Rows) -> Explanation:
        return self._explained(rows, self._names)


def _switched(context: NodeContext, cases: Sequence[Expr]) -> Value:
    """A game's function, or a signal's value, is taken to give text if the cases are text."""
    expr = context.spec.value
    is_call = expr.tree is not None and Compiler(context.scope, expr).is_untyped(expr.tree)
    textual = is_call and any(isinstance(case.constant, str) for case in cases)
    return any_value(context.scope, expr, TEXT if textual else None)


def _equals(value: Value, reached: Term, compiler: Compiler, case: ast.expr) -> Value:
    given = compiler.where(reached).value(case, FLOAT if value.type.is_number else value.type)
    return compare(compiler.linker, ast.Eq, value, given)


class _ConditionOrNode(Schema):
    """A condition, or a node."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        return (AnyNode() if isinstance(doc.value, dict | list) else Expression()).read(doc, reading)

    def json_schema(self) -> JsonSchema:
        return {"anyOf": [{"type": ["string", "boolean"]}, AnyNode().json_schema()]}


class _Cases(Schema):
    """Gives pairs of a value and a node."""

    _listed = schemas.ListOf(
        RecordOf(
            "a case",
            {
                "is": Key(Expression(), "The value that picks this case.", REQUIRED),
                "run": Key(AnyNode(), "The node to run.", REQUIRED),
            },
        )
    )

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if isinstance(doc.value, list):
            return [(case["is"], case["run"]) for case in self._listed.read(doc, reading)]
        if not isinstance(doc.value, dict):
            return reading.expected(doc, "a mapping from values to nodes, or a list of {is, run}")
        return [
            (Expression().read(Doc(key, schemas.key_location(run)), reading), AnyNode().read(run, reading))
            for key, run in doc.value.items()
        ]

    def json_schema(self) -> JsonSchema:
        return {"anyOf": [schemas.MapOf(AnyNode()).json_schema(), self._listed.json_schema()]}


_REACTIVE = Key(schemas.Flag(), "Choose on every tick, and halt a branch that is no longer chosen.", False)

IF = NodeType(
    "if",
    _ConditionOrNode(),
    "Runs `then` if a condition holds or a node succeeds, and otherwise `else`. While the node in a"
    " reactive `if` is running, the branches are left alone. If it is skipped, so is the `if`.",
    If,
    {
        "then": Key(AnyNode(), "The node to run if the test passes.", REQUIRED),
        "else": Key(AnyNode(), "The node to run if it does not. Without one, the `if` fails."),
        "reactive": _REACTIVE,
    },
)
SWITCH = NodeType(
    "switch",
    Expression(),
    "Runs the first of its `cases` that equals the value.",
    Switch,
    {
        "cases": Key(_Cases(), "A mapping from values to nodes, or a list of {is, run}.", REQUIRED),
        "default": Key(AnyNode(), "The node to run if no case matches. Without one, the `switch` fails."),
        "reactive": _REACTIVE,
    },
)
