"""`guard`: conditions before a node, and hooks after it."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.probe import fields_in, verdict_on
from gumption.brains.schedule.steps import NOBODY, RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tracing import Tracer
from gumption.brains.tree.decorator import IS_RUNNING, Decorator, tick_once
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.documents.schemas import Key
from gumption.expressions import terms as t
from gumption.expressions.compiler import condition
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
        self._endings = [(status, self.hooks[key]) for key, status in _ENDINGS.items() if key in self.hooks]
        self.is_instant = (
            self.child.is_instant
            and not self.may_skip
            and all(hook.is_instant for _, hook in self._endings)
            and not t.calls_game(self.conditions.values())
        )
        self._running = context.column("running", finite=True) if self.may_run else None
        if "on_halt" in self.hooks:
            self._kept = context.column("status", scratch=True)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        admitted, refused = rows, NOBODY
        if self.conditions:
            steps.store({STATUS: self._verdict()}, rows)
            admitted, refused = steps.split(STATUS, RUNNING, rows)
        if self.may_run and "while" in self.conditions:
            steps.halt(self, refused)
        steps.tick(self.child, admitted)
        if self._running is not None:
            steps.store({self._running: IS_RUNNING}, rows)
        # A hook that calls the game finds the instant one's writes made, for all agents.
        for status, hook in sorted(self._endings, key=lambda ending: not ending[1].is_instant):
            steps.tick(hook, ended := steps.split(STATUS, status, rows)[0])
            if hook.may_run:
                steps.halt(hook, ended)
            steps.fill(STATUS, status, ended)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        if self._running is None:
            return
        steps.fill(self._running, 0.0, running := steps.split(self._running, 1.0, rows)[0])
        steps.halt(self.child, running)
        if "on_halt" in self.hooks:
            tick_once(steps, self.hooks["on_halt"], running, self._kept)

    def _verdict(self) -> Term:
        """The status that replaces the child's tick, or running if none does."""
        verdict, reached = t.const(RUNNING), t.TRUE
        idle = t.TRUE if self._running is None else ~t.load(self._running)
        for key, holds in self.conditions.items():
            asked = reached if key == "while" else reached & idle
            applies = asked & t.substitute([~holds if key == "while" else holds], {}, asked)[0]
            verdict, reached = t.select(applies, _CONDITIONS[key], verdict), reached & ~applies
        return verdict

    def _tests(self, rows: Rows) -> list[Explanation]:
        context = self.context
        return [
            Explanation(
                f"{key} {context.spec[key].text}",
                verdict_on(context, holds, rows),
                fields_in(context, context.spec[key], rows),
                node=self.id,
            )
            for key, holds in self.conditions.items()
        ]

    def explain_now(self, rows: Rows) -> Explanation:
        hooks = [
            Explanation(key, children=[hook.explain(rows)], node=self.id) for key, hook in self.hooks.items()
        ]
        running = self._running is not None and self.cell(self._running, rows)
        return self.explanation(
            "running" if running else "", None, [*self._tests(rows), self.child.explain(rows), *hooks]
        )

    def explain_traced(self, tracer: Tracer, rows: Rows) -> Explanation:
        part, count = self.explain_now(rows), len(self.conditions)
        with tracer.on_arrival(self):
            part.children[:count] = self._tests(rows)
        for test in part.children[:count]:
            test.verdict = test.verdict.removesuffix(" now")
            stops = test.verdict == ("false" if test.label.startswith("while ") else "true")
            test.decisive = stops and self.child not in tracer.visits
        return part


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
        "on_success": Key(AnyNode(), "Ticked once when the node succeeds, also by `succeed_if`."),
        "on_failure": Key(AnyNode(), "Ticked once when the node fails, also by `fail_if`."),
        "on_halt": Key(
            AnyNode(), "Ticked once after a parent, `while` or a despawn has halted the running child."
        ),
    },
)
