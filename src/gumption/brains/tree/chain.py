"""`sequence` and `select`. Both try their children in order, and differ in which result lets them go on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import groupby, takewhile

from gumption.brains.context import NodeContext
from gumption.brains.guard import Guard
from gumption.brains.leaves.check import Check
from gumption.brains.node import Node
from gumption.brains.schedule.steps import NOBODY, RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tracing import Tracer
from gumption.brains.tree.decorator import IS_RUNNING, RESULT, halt_running
from gumption.brains.tree.shuffled import ShuffledSelect
from gumption.brains.tree.stepwise import StepwiseChain
from gumption.core.errors import mistake
from gumption.core.explanation import NOT_REACHED, Explanation
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, SKIPPED, SUCCESS
from gumption.documents.schemas import Flag, Key, ListOf
from gumption.expressions import terms as t
from gumption.expressions.syntax import Expression
from gumption.expressions.terms import Term
from gumption.native.arrays import Rows

_MAX_JUMPS = 64  # Each has a term for every later place.
_MOST_IN_A_GROUP = 32  # Too many children to fuse are tried in groups, each of which can be.


class InstantChain(Node):
    """Its children are all instant, so it has no place to remember."""

    may_run = False
    is_instant = True

    def __init__(self, context: NodeContext, children: Sequence[Node], go_on: float) -> None:
        super().__init__(context)
        self.children, self.go_on = children, go_on

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        if self.children:
            _tick_in_turn(steps, self.children, self.go_on, rows)
        else:
            steps.fill(STATUS, self.go_on, rows)


def _tick_in_turn(steps: Steps, children: Sequence[Node], go_on: float, rows: RowSet) -> None:
    size = 1 if len(children) <= _MOST_IN_A_GROUP else _MOST_IN_A_GROUP
    for start in range(0, len(children), size):
        if start:
            rows = steps.split(STATUS, go_on, rows)[0]
        if size == 1:
            steps.tick(children[start], rows)
        else:
            _tick_in_turn(steps, children[start : start + size], go_on, rows)


class Chain(Node):
    """`cursor` holds the running place, from 1. A place is a child, or several instant ones in a row."""

    def __init__(self, context: NodeContext, children: Sequence[Node], go_on: float) -> None:
        super().__init__(context)
        self.children, self.go_on = children, go_on
        self.places: list[list[Node]] = []
        for instant, run in groupby(children, lambda child: child.is_instant):
            alike = list(run)
            self.places += [alike] if instant else [[child] for child in alike]
        self.may_run = any(child.may_run for child in children)
        labels = [first.id if first.may_run else f"#{n}" for n, (first, *_) in enumerate(self.places)]
        self.cursor = context.column("cursor", labels=labels)
        self.may_skip = all(child.may_skip for child in children)
        if self.may_skip:
            self.all_skipped = context.column("all_skipped")

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        if self.may_run:
            halt_running(steps, self.cursor, [p[0] if p[0].may_run else None for p in self.places], rows)

    def going_on(self, steps: Steps, number: int, rows: RowSet, stores: dict[int, Term]) -> RowSet:
        """Those who go on from a place. A skip does, and stays a skip only if all before it were skipped too."""
        goes_on = t.equal(RESULT, self.go_on)
        if self.places[number - 1][0].may_skip:
            skipped, unbroken = t.equal(RESULT, SKIPPED), t.FALSE
            if self.may_skip:
                unbroken = t.TRUE if number == 1 else t.load(self.all_skipped)
                stores = stores | {self.all_skipped: unbroken & (skipped | IS_RUNNING)}
            stores = stores | {STATUS: t.select(skipped & ~unbroken, self.go_on, RESULT)}
            goes_on |= skipped
        return steps.filter(goes_on if number < len(self.places) else t.FALSE, rows, stores)[0]

    def explain_now(self, rows: Rows) -> Explanation:
        explained = super().explain_now(rows)
        explained.verdict = "running" if self.table.data[self.cursor, rows[0]] else ""
        if cursor := int(self.table.data[self.cursor, rows[0]]):
            for child, part in zip(self.children, explained.children, strict=True):
                part.active |= [child] == self.places[cursor - 1]
            for part in takewhile(lambda part: part.verdict == NOT_REACHED, explained.children):
                part.verdict = "succeeded earlier" if self.go_on == SUCCESS else "failed earlier"
                part.result = "succeeded" if self.go_on == SUCCESS else "failed"
        return explained


class ResumingChain(Chain):
    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        resumed = steps.partition(self.cursor, len(self.places) + 1, rows) if self.may_run else [rows]
        batch = resumed[0]
        for number, place in enumerate(self.places, 1):
            stores = {}
            if place[0].may_run:
                batch = steps.merge(batch, resumed[number])
                stores[self.cursor] = t.select(IS_RUNNING, number, 0.0)
                steps.resume(place[0], batch)
            else:
                _tick_in_turn(steps, place, self.go_on, batch)
            batch = self.going_on(steps, number, batch, stores)


class ReactiveChain(Chain):
    """Starts from the first child on every tick, and halts a running child that it no longer reaches.

    In a select, a child's `when` is tested before the child is ticked. So when such a child takes over,
    the old one can clean up before the new one starts. A child that can never run takes over only by succeeding.

    A select also jumps over children whose entry conditions are false, and halts a running one among them as it
    does so. `next` holds where an agent lands, and then where it is running.
    """

    def __init__(self, context: NodeContext, children: Sequence[Node], go_on: float) -> None:
        super().__init__(context, children, go_on)
        self._next = context.column("next", scratch=True)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        first, *others = (number for number, place in enumerate(self.places, 1) if place[0].may_run)
        # If only one place can run, the status says where an agent is.
        cursor, next_ = (
            t.load(self.cursor),
            t.load(self._next) if others else t.select(IS_RUNNING, first, 0.0),
        )
        steps.temporary(self._next)
        selects = self.go_on == FAILURE
        entries = [_entry_condition(p[0]) if selects and len(p) == 1 else t.TRUE for p in self.places]
        # Nearly everybody lands by the first jump. Those who jump again are `ahead` until their place comes.
        batch, ahead = rows, NOBODY
        landed: list[RowSet] = []
        for number, place in enumerate(self.places, 1):
            if number <= _MAX_JUMPS and entries[number - 1].constant != 1:
                self._jump(steps, number, entries, batch)
                if landed:
                    ahead = steps.merge(ahead, batch)
                else:
                    landed = steps.partition(self._next, len(self.places) + 1, batch)
                batch = NOBODY
            arrived, ahead = steps.split(self._next, number, ahead)
            batch = steps.merge(steps.merge(batch, arrived), landed[number] if landed else NOBODY)
            if selects and number < len(self.places) and isinstance(place[0], Guard) and place[0].may_run:
                self._take_over(steps, place[0], number, batch)
            else:
                _tick_in_turn(steps, place, self.go_on, batch)
            running = t.select(IS_RUNNING, number, 0.0) if place[0].may_run else t.ZERO
            batch = self.going_on(steps, number, batch, {self._next: running} if others else {})
        steps.halt(self, moved := steps.filter(t.equal(cursor, next_), rows)[1])
        steps.store({self.cursor: next_}, moved)

    def _jump(self, steps: Steps, first: int, entries: Sequence[Term], rows: RowSet) -> None:
        """Find the first place from here that can be entered, and halt those who are running one before it."""
        if (tracer := self.tracer) is not None:
            steps.do(partial(self._note_jump, tracer, first, entries), rows)
        landing, cursor = t.ZERO, t.load(self.cursor)
        for number in range(len(entries), first - 1, -1):
            landing = t.select(entries[number - 1], number, landing)
        stores = {self._next: landing, STATUS: t.const(FAILURE)}
        if self.may_skip:
            stores[self.all_skipped] = t.load(self.all_skipped) * t.equal(landing, first)
        shut_out = t.at_most(first, cursor) & (t.less(cursor, landing) | ~landing)
        steps.halt(self, steps.filter(shut_out, rows, stores)[0])

    def _note_jump(self, tracer: Tracer, first: int, entries: Sequence[Term], rows: Rows) -> None:
        for index in range(first - 1, len(entries)) if tracer.is_among(rows) else ():
            if self.context.program([entries[index]]).run(tracer.rows).item():
                break
            tracer.arrive(node := self.places[index][0])
            while node.children and not isinstance(node, Guard):
                tracer.arrive(node := node.children[0])

    def _take_over(self, steps: Steps, child: Node, number: int, rows: RowSet) -> None:
        while isinstance(child, Guard):  # A `use` and the task that it names may each have a `when`.
            rows, child = child.admit(steps, rows), child.body
        steps.halt(self, steps.filter(t.less(number, t.load(self.cursor)), rows)[0])
        steps.tick(child, rows)


def _entry_condition(node: Node) -> Term:
    """A node's `when`, or the `check` that it opens with, unless that makes calls.

    Where it is false, a tick would do nothing but halt the node and fail.
    """
    if isinstance(node, Guard | Check):
        return t.TRUE if t.callees([node.holds]) else node.holds
    if not (isinstance(node, InstantChain | Chain) and node.go_on == SUCCESS and node.children):
        return t.TRUE
    first = _entry_condition(node.children[0])
    return first | t.less(1.0, t.load(node.cursor)) if isinstance(node, ResumingChain) else first


def _chain(key: str, go_on: float, about: str, **own: Key) -> NodeType:
    options = {
        "reactive": Key(
            Flag(), "Start from the first child on every tick, instead of resuming the running one.", False
        ),
        "yields": Key(
            Flag(),
            "Wait for the next tick after a child that started and finished in one. A skipped child does"
            " not count.",
            False,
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
        if all(child.is_instant for child in children):
            return InstantChain(context, children, go_on)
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
    weights=Key(
        ListOf(Expression()), "A random order, with a weight for each child. 0 or less leaves it out."
    ),
)
