"""`sequence` and `select`. Both try their children in order, and differ in which result lets them go on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import groupby, takewhile

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.guard import Guard
from gumption.brains.node import Node
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tracing import Tracer
from gumption.brains.tree.decorator import halt_running
from gumption.brains.tree.inlined import Inlined
from gumption.brains.tree.shuffled import ShuffledSelect
from gumption.brains.tree.stepwise import StepwiseChain
from gumption.core.errors import mistake
from gumption.core.explanation import NOT_REACHED, Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.core.table import merge
from gumption.documents.schemas import Flag, Key, ListOf
from gumption.expressions import terms as t
from gumption.expressions.program import Filter, PendingWrites
from gumption.expressions.syntax import Expression
from gumption.expressions.terms import Term
from gumption.native.arrays import NO_ROWS, Floats, Rows
from gumption.native.kernel import kernel

_MAX_JUMPS = 64  # Each has a term for every later step.


class FusedChain(Node):
    """Children that all finish at once, as one program."""

    may_run = False
    fusable = True

    def __init__(self, context: NodeContext, children: Sequence[Node], go_on: float) -> None:
        super().__init__(context)
        self.children, self._go_on = children, go_on

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        if self._go_on != SUCCESS:
            return frame.first_of([child.fuse for child in self.children], reached)
        passed = t.TRUE
        for child in self.children:
            passed &= child.fuse(frame, reached & passed)
        return passed

    @property
    def gate(self) -> Term:
        return self.children[0].gate if self.children and self._go_on == SUCCESS else t.TRUE


class Chain(Node):
    """`cursor` holds the running step, from 1. A step is a child, or several fusable ones in a row."""

    def __init__(self, context: NodeContext, children: Sequence[Node], go_on: float) -> None:
        super().__init__(context)
        self.children, self.go_on = children, go_on
        self.steps: list[Node] = []
        for fusable, run in groupby(children, lambda child: child.fusable):
            alike = list(run)
            self.steps += [FusedChain(context, alike, go_on)] if fusable and len(alike) > 1 else alike
        self.may_run = any(child.may_run for child in children)
        labels = [step.id if step.may_run else f"#{number}" for number, step in enumerate(self.steps)]
        self.cursor = context.column("cursor", labels=labels)
        self.may_skip = all(child.may_skip for child in children)
        if self.may_skip:
            self.all_skipped = context.column("all_skipped")
        self._pure = not self.may_skip and all(child.pure for child in children)
        self._inlined = Inlined(self) if self._pure else None

    def tick_in_python(self, rows: Rows) -> None:
        if self._inlined is None:
            self.tick_steps(rows)
        else:
            self._inlined.tick(rows, self.tick_steps)

    def tick_steps(self, rows: Rows) -> None:
        """Tick each step with the agents that reach it."""
        raise NotImplementedError

    def fuse_steps(self, frame: PendingWrites, reached: Term, resumes: bool) -> Term:
        cursor = t.load(self.cursor)
        passed, running, stopped_at = reached & ~cursor if resumes else reached, t.FALSE, t.ZERO
        for number, step in enumerate(self.steps, 1):
            was_here = reached & t.equal(cursor, number) if step.may_run else t.FALSE
            here = passed | was_here if resumes else passed
            status = step.fuse(frame, here)
            passed = here & t.equal(status, self.go_on)
            if step.may_run:
                stays = here & t.equal(status, RUNNING)
                running, stopped_at = running | stays, t.select(stays, number, stopped_at)
                if not resumes:
                    step.fuse_halt(frame, was_here & ~here)
        frame.write(self.cursor, stopped_at, reached)
        return t.select(running, RUNNING, passed if self.go_on == SUCCESS else ~passed)

    def fuse_halt(self, frame: PendingWrites, where: Term) -> None:
        super().fuse_halt(frame, where)
        frame.write(self.cursor, t.ZERO, where)

    @property
    def pure(self) -> bool:
        return self._pure

    def halt_in_python(self, rows: Rows) -> None:
        if self._inlined is not None and self._inlined.is_small:
            self._inlined.halt(rows)
            return
        halt_running(self.table, self.cursor, self.steps, rows)

    def going_on(self, rows: Rows, cursor: int, number: int) -> Rows:
        out = np.empty(len(rows), np.uint32)
        if self.may_skip:
            return out[
                : settle_skips(self.table.data, cursor, self.all_skipped, number, self.go_on, rows, out)
            ]
        return out[: settle(self.table.data, cursor, number, self.go_on, rows, out)]

    def explain_now(self, rows: Rows) -> Explanation:
        explained = super().explain_now(rows)
        explained.verdict = "running" if self.table.data[self.cursor, rows[0]] else ""
        if cursor := int(self.table.data[self.cursor, rows[0]]):
            for child, part in zip(self.children, explained.children, strict=True):
                part.active |= child is self.steps[cursor - 1]
            for part in takewhile(lambda part: part.verdict == NOT_REACHED, explained.children):
                part.verdict = "succeeded earlier" if self.go_on == SUCCESS else "failed earlier"
        return explained

    def trace(self, tracer: Tracer) -> None:
        for step in self.steps:
            if step not in self.children:
                tracer.watch(step)


class ResumingChain(Chain):
    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        return self.fuse_steps(frame, reached, resumes=True)

    @property
    def quiet_until(self) -> Term:
        return reduce(t.maximum, (step.quiet_until for step in self.steps if step.may_run), t.ZERO)

    @property
    def gate(self) -> Term:
        return self.steps[0].gate | t.less(1.0, t.load(self.cursor)) if self.go_on == SUCCESS else t.TRUE

    def tick_steps(self, rows: Rows) -> None:
        resumed = self.table.partition(self.cursor, len(self.steps) + 1, rows) if self.may_run else {0: rows}
        batch = resumed.get(0, NO_ROWS)
        for number, step in enumerate(self.steps, 1):
            if number in resumed:
                batch = merge(batch, resumed[number])
            if len(batch):
                step.tick(batch)
                batch = self.going_on(batch, self.cursor, number)


class ReactiveChain(Chain):
    """Starts from the first child on every tick, and halts a running child that it no longer reaches.

    In a select, a child's `when` is tested before the child is ticked. So when such a child takes over,
    the old one can clean up before the new one starts. A child that can never run takes over only by succeeding.
    """

    def __init__(self, context: NodeContext, children: Sequence[Node], go_on: float) -> None:
        super().__init__(context, children, go_on)
        self._next = context.column("next", scratch=True)
        cursor, next_ = t.load(self.cursor), t.load(self._next)
        self._dropped = context.filter(t.less(0.0, cursor) & ~t.equal(cursor, next_))
        self._advance = context.program(stores={self.cursor: next_})
        self._jumps = {
            n: jump for n in range(1, min(len(self.steps), _MAX_JUMPS) + 1) if (jump := self._jumping(n))
        }
        self._outranked = {
            number: context.filter(t.less(number, cursor))
            for number, step in enumerate(self.steps[:-1], 1)
            if go_on == FAILURE and isinstance(step, Guard) and step.may_run
        }

    def fuse(self, frame: PendingWrites, reached: Term) -> Term:
        return self.fuse_steps(frame, reached, resumes=False)

    @property
    def quiet_until(self) -> Term:
        return t.ZERO if self._lead_in() is None else self.steps[-1].quiet_until

    @property
    def quiet_while(self) -> Term:
        return (self._lead_in() or t.TRUE) & super().quiet_while

    def _lead_in(self) -> Term | None:
        """Whether the last step is reached, if the others are nothing but tests."""
        if not all(step.fusable for step in self.steps[:-1]):
            return None
        frame = PendingWrites()
        passed = t.all_of(t.equal(step.fuse(frame, t.TRUE), self.go_on) for step in self.steps[:-1])
        return None if frame.stores or t.callees([passed]) else passed

    @property
    def gate(self) -> Term:
        return self.steps[0].gate if self.go_on == SUCCESS else t.TRUE

    def tick_steps(self, rows: Rows) -> None:
        waiting: dict[int, Rows] = {}
        batch = rows
        for number, step in enumerate(self.steps, 1):
            if len(batch) and number in self._jumps:
                self._jump(number, batch, waiting)
                batch = NO_ROWS
            if not len(batch := merge(batch, waiting.pop(number, NO_ROWS))):
                continue
            if number in self._outranked:
                self._take_over(step, number, batch)
            else:
                step.tick(batch)
            batch = self.going_on(batch, self._next, number)
        if len(dropped := self._dropped.split(rows)[0]):
            self.halt(dropped)
        self._advance.run(rows)

    def _jumping(self, first: int) -> Filter | None:
        """Finds the first step from here whose gate is open, and selects agents running a skipped one."""
        gates = [step.gate for step in self.steps[first - 1 :]]
        if self.go_on == SUCCESS or gates[0].constant == 1:
            return None
        landing, cursor = t.ZERO, t.load(self.cursor)
        for number, gate in reversed(list(enumerate(gates, first))):
            landing = t.select(gate, number, landing)
        stores = {self._next: landing, STATUS: t.const(FAILURE)}
        if self.may_skip:
            stores[self.all_skipped] = t.load(self.all_skipped) * t.equal(landing, first)
        return self.context.filter(t.at_most(first, cursor) & (t.less(cursor, landing) | ~landing), stores)

    def _jump(self, first: int, rows: Rows, waiting: dict[int, Rows]) -> None:
        """One pass takes the place of ticking every step that would fail at its gate."""
        if len(shut_out := self._jumps[first].split(rows)[0]):
            self.halt(shut_out)
        for number, batch in self.table.partition(self._next, len(self.steps) + 1, rows).items():
            waiting[number] = merge(waiting.get(number, NO_ROWS), batch)

    def trace(self, tracer: Tracer) -> None:
        def jump(jump: Callable[..., None], first: int, rows: Rows, waiting: dict[int, Rows]) -> None:
            for step in self.steps[first - 1 :] if tracer.is_among(rows) else ():
                with tracer.aside():
                    if self.context.program([step.gate]).run(tracer.rows).item():
                        break
                tracer.arrive(step)
                while step.children and not isinstance(step, Guard):  # The gate is its first condition.
                    tracer.arrive(step := step.children[0])
            jump(first, rows, waiting)

        super().trace(tracer)
        tracer.tap(self, "_jump", jump)

    def _take_over(self, step: Node, number: int, rows: Rows) -> None:
        while isinstance(step, Guard):  # A `use` and the task that it names may each have a `when`.
            if not len(rows := step.admit(rows)):
                return
            step = step.body
        if len(outranked := self._outranked[number].split(rows)[0]):
            self.halt(outranked)
        step.tick(rows)


@kernel("i8(f8[:, ::1], i8, f8, f8, u4[::1], u4[::1])")
def settle(data: Floats, cursor: int, number: float, go_on: float, rows: Rows, out: Rows) -> int:
    """After step `number`: note who is running it, and write those who go on to `out`. A skip goes on."""
    statuses, cursors = data[STATUS], data[cursor]
    count = 0
    for row in rows:
        status = go_on if statuses[row] == SKIPPED else statuses[row]
        statuses[row] = status
        cursors[row] = number * (status == RUNNING)
        out[count] = row
        count += status == go_on
    return count


@kernel("i8(f8[:, ::1], i8, i8, f8, f8, u4[::1], u4[::1])")
def settle_skips(
    data: Floats, cursor: int, all_skipped: int, number: float, go_on: float, rows: Rows, out: Rows
) -> int:
    """`settle`, where a skip stays a skip if all the earlier steps were skipped too."""
    statuses, cursors, skips = data[STATUS], data[cursor], data[all_skipped]
    count = 0
    for row in rows:
        status = statuses[row]
        unbroken = (number == 1) | (skips[row] != 0)
        skipped, running = status == SKIPPED, status == RUNNING
        statuses[row] = go_on if skipped & (not unbroken) else status
        skips[row] = unbroken & (skipped | running)
        cursors[row] = number * running
        out[count] = row
        count += skipped | (status == go_on)
    return count


def _chain(key: str, go_on: float, about: str, **own: Key) -> NodeType:
    options = {
        "reactive": Key(
            Flag(), "Start from the first child on every tick, instead of resuming the running one.", False
        ),
        "yields": Key(
            Flag(), "Wait for the next tick after a child that started and finished in one.", False
        ),
        **own,
    }

    def build(context: NodeContext) -> Node:
        children = context.children(context.spec.value)
        chosen = [option for option in options if context.spec[option] not in (None, False)]
        if "reactive" in chosen and len(chosen) > 1:
            message = f"a {key} cannot have both `reactive` and `{chosen[1]}`"
            hint = "A reactive node starts from its first child on every tick."
            raise mistake(context.spec.record.place(chosen[1]), message, hint)
        several = len(children) > 1
        yields, memory = several and "yields" in chosen, several and "memory" in chosen
        if "weights" in chosen or (several and "random" in chosen):
            return ShuffledSelect(context, children, yields)
        if yields or memory:
            return StepwiseChain(context, children, go_on, yields, memory)
        if all(child.fusable for child in children):
            return FusedChain(context, children, go_on)
        reactive = "reactive" in chosen and any(child.may_run for child in children)
        return (ReactiveChain if reactive else ResumingChain)(context, children, go_on)

    return NodeType(key, ListOf(AnyNode()), about, build, options)


SEQUENCE = _chain(
    "sequence",
    SUCCESS,
    "Runs its children in order until one fails. A bare list is a sequence.",
    memory=Key(Flag(), "Keep the place after a failure and after a halt.", False),
)
SELECT = _chain(
    "select",
    FAILURE,
    "Tries its children in order until one succeeds.",
    random=Key(Flag(), "Try the children in a random order.", False),
    weights=Key(ListOf(Expression()), "A random order, with a weight for each child. 0 leaves it out."),
)
