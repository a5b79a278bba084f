"""`guard`: conditions before a node, and hooks after it."""

from __future__ import annotations

from collections.abc import Callable

from gumption.brains.context import NodeContext
from gumption.brains.node import Node, can_fuse
from gumption.brains.probe import fields_in, verdict_on
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tracing import Tracer
from gumption.brains.tree.decorator import IS_RUNNING, RESULT, Decorator
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.documents.schemas import Key
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition
from gumption.expressions.program import PendingWrites
from gumption.expressions.syntax import Expression
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows

_CONDITIONS = {"fail_if": FAILURE, "succeed_if": SUCCESS, "skip_if": SKIPPED, "while": SKIPPED}
_ENDINGS = {"on_success": SUCCESS, "on_failure": FAILURE}


class Guarded(Decorator):
    def __init__(self, context: NodeContext) -> None:
        super().__init__(context, context.spec.value)
        spec = context.spec
        self.conditions = {key: condition(context.scope, spec[key]) for key in _CONDITIONS if spec[key]}
        self.hooks = {key: context.below(key).child(spec[key]) for key in (*_ENDINGS, "on_halt") if spec[key]}
        self.children = [self.child, *self.hooks.values()]
        self.may_skip |= "skip_if" in self.conditions or "while" in self.conditions
        endings = [(status, self.hooks[key]) for key, status in _ENDINGS.items() if key in self.hooks]
        self._fused_hooks = [(status, hook) for status, hook in endings if hook.fusable]
        self._other_hooks = [(status, hook) for status, hook in endings if not hook.fusable]
        self.fusable = (
            self.child.fusable
            and not self.may_skip
            and not self._other_hooks
            and can_fuse(list(self.conditions.values()))
        )
        self._running = context.column("running") if self.may_run else None
        self._halts = self.may_run and "while" in self.conditions
        idle = t.TRUE if self._running is None else ~t.load(self._running)
        self._before = context.program(stores={STATUS: self._test(PendingWrites(), t.TRUE, idle)})
        frame = PendingWrites()
        self._fuse_hooks(frame, t.TRUE, RESULT)
        if self._running is not None:
            frame.write(self._running, IS_RUNNING, t.TRUE)
        self._after = context.program(stores=frame.stores) if frame.stores else None

    def tick_in_python(self, rows: Rows) -> None:
        if self.fusable:
            super().tick_in_python(rows)
            return
        admitted = rows
        if self.conditions:
            self._before.run(rows)
            admitted, refused = self.table.split(STATUS, RUNNING, rows)
            if self._halts and len(refused):
                self.halt(refused)
        if len(admitted):
            self.child.tick(admitted)
        if self._after is not None:
            self._after.run(rows)
        for status, hook in self._other_hooks:
            if len(ended := self.table.split(STATUS, status, rows)[0]):
                _tick_once(hook, ended)
                self.table.fill(STATUS, status, ended)

    def halt_in_python(self, rows: Rows) -> None:
        if self._running is None or not len(rows := self.table.split(self._running, 1.0, rows)[0]):
            return
        self.table.fill(self._running, 0.0, rows)
        self.child.halt(rows)
        if (hook := self.hooks.get("on_halt")) is not None:
            statuses = self.table.data[STATUS].take(rows)
            _tick_once(hook, rows)
            self.table.data[STATUS].put(rows, statuses)

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        verdict = self._test(frame, reached, t.TRUE)
        admitted = t.equal(verdict, RUNNING)
        status = t.select(admitted, self.child.fuse(frame, reached & admitted), verdict)
        self._fuse_hooks(frame, reached, status)
        return status

    def _test(self, frame: PendingWrites, reached: Term, idle: Term) -> Term:
        """The status that replaces the child's tick, or running if none does."""
        verdict = t.const(RUNNING)
        for key, holds in self.conditions.items():
            asked = reached if key == "while" else reached & idle
            applies = asked & frame.read([~holds if key == "while" else holds], asked)[0]
            verdict, reached = t.select(applies, _CONDITIONS[key], verdict), reached & ~applies
        return verdict

    def _fuse_hooks(self, frame: PendingWrites, reached: Term, status: Term) -> None:
        for wanted, hook in self._fused_hooks:
            hook.fuse(frame, reached & t.equal(status, wanted))

    def explain_now(self, rows: Rows) -> Explanation:
        context = self.context
        tests = [
            Explanation(
                f"{key} {context.spec[key].text}",
                verdict_on(context, holds, rows),
                fields_in(context, context.spec[key], rows),
                node=self.id,
            )
            for key, holds in self.conditions.items()
        ]
        hooks = [
            Explanation(key, children=[hook.explain(rows)], node=self.id) for key, hook in self.hooks.items()
        ]
        running = self._running is not None and self.cell(self._running, rows)
        return self.explanation(
            "running" if running else "", None, [*tests, self.child.explain(rows), *hooks]
        )

    def trace(self, tracer: Tracer) -> None:
        def explain(explain: Callable[[Rows], Explanation], rows: Rows) -> Explanation:
            part, count = explain(rows), len(self.conditions)
            with tracer.on_arrival(self):
                part.children[:count] = explain(rows).children[:count]
            for test in part.children[:count]:
                test.verdict = test.verdict.removesuffix(" now")
                stops = test.verdict == ("false" if test.label.startswith("while ") else "true")
                test.decisive = stops and self.child not in tracer.visits
            return part

        def after(run: Callable[[Rows], object], rows: Rows) -> object:
            for status, hook in self._fused_hooks if tracer.is_among(rows) else ():
                if self.table.data[STATUS, tracer.rows[0]] == status:
                    tracer.foresee(hook)
            return run(rows)

        tracer.tap(self, "explain_now", explain)
        if self._after is not None:
            tracer.tap(self._after, "run", after)


def _tick_once(hook: Node, rows: Rows) -> None:
    hook.tick(rows)
    if hook.may_run:
        hook.halt(rows)


GUARD = NodeType(
    "guard",
    AnyNode(),
    "Runs its child, with conditions before it and hooks after it.",
    Guarded,
    {
        "fail_if": Key(Expression(), "If this holds, the child does not start and the node fails."),
        "succeed_if": Key(Expression(), "If this holds, the child does not start and the node succeeds."),
        "skip_if": Key(Expression(), "If this holds, the child does not start and the node is skipped."),
        "while": Key(Expression(), "Tested on every tick. False halts the child, and the node is skipped."),
        "on_success": Key(AnyNode(), "Ticked once when the node succeeds."),
        "on_failure": Key(AnyNode(), "Ticked once when the node fails."),
        "on_halt": Key(AnyNode(), "Ticked once after the running child has been halted."),
    },
)
