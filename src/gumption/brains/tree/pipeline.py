"""`pipeline`, and `throttle`, which limits how often a pipeline's stage is run."""

from __future__ import annotations

from gumption.brains.context import NodeContext
from gumption.brains.guard import Guard
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tree.decorator import clear
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.documents.schemas import REQUIRED, Key, ListOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import ticks
from gumption.expressions.syntax import Time
from gumption.native.arrays import Rows

_FAILED, _SUCCEEDED, _RUNS = (t.equal(t.load(STATUS), status) for status in (FAILURE, SUCCESS, RUNNING))
_BUSY, _DONE = 1.0, 2.0


class Throttle(Node):
    """Any parent but a pipeline resets a child that has finished, so there it only passes ticks on."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._period = ticks(context.scope, context.spec.value)
        self.body = context.child(context.spec["run"])
        self.children = [self.body]
        self.may_run, self.may_skip = self.body.may_run or "pipeline" in context.inherited, self.body.may_skip
        self._due: int | None = None

    def hold(self) -> None:
        """Keep time from one result to the next, until the parent halts this node."""
        context = self.context
        # The tick from which the child may start, plus 1. 0 if idle.
        self._due = context.tick_column("due", finite=True)
        self._length, self._busy = context.column("period"), context.column("busy")

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        if self._due is None:
            steps.tick(self.body, rows)
            return
        due, idle = t.load(self._due), t.equal(t.load(self._due), 0.0)
        ok, fresh = t.substitute(self._period.terms, {}, idle)
        length = t.select(idle, t.select(ok, fresh, 0.0), t.load(self._length))
        stores = {
            self._due: t.select(idle & ok, t.TICK + length + 1, due),
            self._length: length,
            STATUS: t.select(idle, FAILURE, RUNNING),
        }
        admits = t.select(idle, ok, t.load(self._busy) | t.at_most(due, t.TICK + 1))
        steps.tick(self.body, rows := steps.filter(admits, rows, stores)[0])
        later = t.TICK + t.load(self._length) + 1
        steps.store({self._due: t.select(_SUCCEEDED, later, due), self._busy: _RUNS}, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        steps.halt(self.body, rows)
        if self._due is not None:
            clear(steps, (self._due, self._length, self._busy), rows)

    @property
    def label(self) -> str:
        return f"throttle {self.context.spec.value.amount.text}"

    def explain_now(self, rows: Rows) -> Explanation:
        explained, cells = super().explain_now(rows), self.table.data[:, rows[0]]
        if self._due is None:
            explained.verdict = "no limit outside a pipeline"
        elif cells[self._busy]:
            explained.verdict = "running"
        elif cells[self._due]:
            explained.verdict = "waiting"
            explained.facts["ticks_left"] = max(int(cells[self._due]) - 1 - self.context.host.state.tick, 0)
        return explained


def _unwrapped(node: Node) -> list[Node]:
    """A child, and what it stands for through `when`, `use` and `guard`, from the outside in."""
    wraps = isinstance(node, Guard) or (
        node.context.spec.type and node.context.spec.type.key in ("use", "guard")
    )
    return [node, *_unwrapped(node.children[0])] if wraps and node.children else [node]


class PipelineChild:
    """A pipeline's child. If it is a leaf that can run, `state` says whether it is busy, or done for good."""

    def __init__(self, pipeline: Pipeline, number: int, child: Node) -> None:
        self.child = child
        *wrappers, inner = _unwrapped(child)
        self._guards = [wrapper for wrapper in wrappers if isinstance(wrapper, Guard)]
        self._throttle = inner if isinstance(inner, Throttle) else None
        if self._throttle is not None:
            self._throttle.hold()
        furthest = t.load(pipeline.furthest)
        leads = _RUNS & t.at_most(furthest, number)
        not_skipped = ~t.equal(t.load(STATUS), SKIPPED)
        if number > 1:
            not_skipped |= t.load(pipeline.not_skipped)
        stores = {pipeline.furthest: t.select(leads, number, furthest), pipeline.not_skipped: not_skipped}
        if number == len(pipeline.children):
            stores[STATUS] = t.select(
                leads | _FAILED, t.load(STATUS), t.select(not_skipped, SUCCESS, SKIPPED)
            )
        self.state: int | None = None
        if inner.may_run and not inner.children:
            self.state = inner.context.column("in_pipeline", labels=("busy", "done"))
            done = _SUCCEEDED & t.less(0.0, t.load(self.state))
            stores[self.state] = t.select(_RUNS, _BUSY, t.select(done, _DONE, 0.0))
        self._goes_on, self._stores = ~leads & ~_FAILED, stores

    def lower_tick(self, steps: Steps, rows: RowSet) -> RowSet:
        """Gives those who go on to the next stage."""
        unfinished = rows
        if self.state is not None:
            done, unfinished = steps.split(self.state, _DONE, rows)
            for guard in self._guards:
                done = guard.admit(steps, done)
            steps.fill(STATUS, SUCCESS, done)
        steps.tick(self.child, unfinished)
        return steps.filter(self._goes_on, rows, self._stores)[0]

    def lower_reset(self, steps: Steps, rows: RowSet) -> None:
        if self.child.may_run:
            steps.halt(self.child, rows)
        if self._throttle is not None:  # A wrapper need not pass on a halt after a success.
            steps.halt(self._throttle, rows)
        if self.state is not None:
            steps.fill(self.state, 0.0, rows)


class Pipeline(Node):
    """`furthest` holds the last child that has been running, and `not_skipped` whether any was not skipped."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        if not context.spec.value:
            raise mistake(context.spec.at, "a `pipeline` needs at least one child")
        self.children = context.given(pipeline=True).children(context.spec.value)
        self.may_run = any(child.may_run for child in self.children)
        self.may_skip = all(child.may_skip for child in self.children)
        self.furthest = context.column("furthest", labels=[child.id for child in self.children])
        self.not_skipped = context.column("heard", scratch=True)
        self._stages = [PipelineChild(self, number, child) for number, child in enumerate(self.children, 1)]

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        steps.temporary(self.not_skipped)
        batch = rows
        for stage in self._stages:
            batch = stage.lower_tick(steps, batch)
        self._reset(steps, steps.split(STATUS, RUNNING, rows)[1])

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        self._reset(steps, steps.split(self.furthest, 0.0, rows)[1])

    def hand_over(self, successor: Node, rows: Rows) -> None:
        """Without its furthest child, the successor would count as idle while earlier ones run."""
        kept = {child.id for child in successor.children}
        for number, running in self.table.partition(self.furthest, len(self.children) + 1, rows).items():
            if number and self.children[number - 1].id not in kept:
                self.halt(running)

    def _reset(self, steps: Steps, rows: RowSet) -> None:
        for stage in self._stages:
            stage.lower_reset(steps, rows)
        steps.fill(self.furthest, 0.0, rows)

    def explain_now(self, rows: Rows) -> Explanation:
        explained, cells = super().explain_now(rows), self.table.data[:, rows[0]]
        if cells[self.furthest]:
            explained.verdict, explained.facts["furthest"] = "running", int(cells[self.furthest])
        for stage, child in zip(self._stages, explained.children, strict=True):
            if stage.state is not None and cells[stage.state] == _DONE:
                child.verdict, child.result = "has succeeded", "succeeded"
        return explained


PIPELINE = NodeType(
    "pipeline",
    ListOf(AnyNode()),
    "A sequence that keeps ticking its earlier children while a later one runs. Any failure fails"
    " it. A leaf that succeeded after running for more than one tick keeps that result, and only its"
    " `when` is still tested. Any other child that has finished starts again on the next tick.",
    Pipeline,
)
THROTTLE = NodeType(
    "throttle",
    Time(),
    "In a running `pipeline`, waits this long after each success before it runs its child again. It"
    " is running meanwhile. Only `use`, `when` and `guard` may stand between it and the pipeline.",
    Throttle,
    {"run": Key(AnyNode(), "The child.", REQUIRED)},
)
