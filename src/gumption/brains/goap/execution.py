"""A plan's three passes in a tick: review the plan, start its step, and apply the step's result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gumption.brains.context import NodeContext
from gumption.brains.goap.actions import PlannerAction
from gumption.brains.goap.goals import UNWANTED, GoapGoal
from gumption.brains.goap.memory import STEP_FAILED, WAITING, GoapColumns
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.core.layout import ID, STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.planning.plan import ALREADY_SATISFIED


class Execution:
    def __init__(
        self,
        context: NodeContext,
        memory: GoapColumns,
        actions: Sequence[PlannerAction],
        goals: Sequence[GoapGoal],
    ) -> None:
        self._context, self._memory, self._goals = context, memory, goals
        self._actions = list(enumerate(actions, 1))
        self._action, self._length, self._cursor = map(t.load, (memory.action, memory.length, memory.cursor))
        self._replan = context.spec.value["replan"]
        watched = self._watched() if self._replan == "on_change" else []
        self._seen = {context.column(f"seen{number}"): term for number, term in enumerate(watched)}
        self._dropped = context.column("dropped", scratch=True)

    def lower_review(self, steps: Steps, rows: RowSet) -> RowSet:
        """Gives the agents that must search."""
        searching, stores = self._review(is_running=False)
        if t.callees([searching, *stores.values()]):  # A call is made for all the agents in one batch.
            return steps.filter(searching, rows, stores)[0]
        between_steps, running = steps.split(self._memory.action, 0.0, rows)
        first = steps.filter(searching, between_steps, stores)[0]
        searching, stores = self._review(is_running=True)
        return steps.merge(first, steps.filter(searching, running, stores)[0])

    def _watched(self) -> list[Term]:
        """The inputs whose change causes a replan: not the agent's position, time, draws or callbacks."""
        wants = [goal.want for goal in self._goals]
        read = {
            number: [action.routine.condition, action.routine.value, *action.routine.stores.values()]
            for number, action in self._actions
        }
        everything = [*wants, *(term for terms in read.values() for term in terms)]
        pos, target = self._context.linker.layout.fields["pos"].columns, set(self._memory.target)
        columns = t.columns_read(everything) - {ID, *range(pos.start, pos.stop)} - target
        shared = {found.j for found in t.walk(everything) if found.op == op.UNIFORM}
        watched = [t.load(column) for column in sorted(columns)]
        watched += (Term(op.UNIFORM, j=j) for j in sorted(shared) if j >= op.FIRST_GLOBAL_UNIFORM)
        for number, terms in [(0, wants), *read.items()]:
            for found in _external_reads(terms):
                if t.columns_read([found]) & target:
                    running = t.equal(self._action, number)
                    found = t.select(running, t.substitute([found], {}, running)[0], 0.0)
                watched.append(found)
        return watched

    def _review(self, is_running: bool) -> tuple[Term, dict[int, Term]]:
        """For agents that are known to be running a step, it leaves out the test of every action's precondition."""
        memory, action = self._memory, self._action
        ranks, pursued = [goal.rank for goal in self._goals], t.const(UNWANTED)
        for number, rank in enumerate(ranks, 1):
            pursued = t.select(t.equal(t.load(memory.goal), number), rank, pursued)
        dropped = t.equal(pursued, UNWANTED) | t.any_of(
            t.equal(action, number) & ~each.target_exists for number, each in self._actions if each.targets
        )
        changed = t.any_of(t.differs(t.load(column), now) for column, now in self._seen.items())
        valid = t.less(self._cursor, t.minimum(self._length, memory.depth)) & ~dropped & ~changed
        coming, *target = memory.step_at_cursor()
        ready = t.less(0.0, action)
        for number, each in () if is_running else self._actions:
            is_next = valid & t.equal(coming, number) & ~action
            ready |= is_next & each.with_target([each.applies], target, is_next)[0]
        valid &= ready
        to_beat = t.select(valid, pursued, UNWANTED)
        searching = t.any_of(t.less(to_beat, rank) for rank in ranks)
        stores = {
            column: t.select(t.less(to_beat, rank), rank, UNWANTED)
            for column, rank in zip(memory.ranks, ranks, strict=True)
        }
        stores[memory.length], stores[self._dropped] = t.select(valid, self._length, 0.0), dropped
        stores[memory.outcome] = t.select(
            valid, t.load(memory.outcome), t.select(searching, WAITING, ALREADY_SATISFIED)
        )
        return searching, stores

    def start(self) -> tuple[Term, dict[int, Term]]:
        """Whether an operator must be halted first, and the writes that start a step."""
        memory, action = self._memory, self._action
        planned, outcome = t.less(0.0, self._length), t.load(memory.outcome)
        columns, step = [memory.action, *memory.target], memory.step_at_cursor()
        same = t.all_of(t.equal(t.load(column), cell) for column, cell in zip(columns, step, strict=True))
        waiting = t.equal(outcome, WAITING)
        displaced = t.less(0.0, action) & ~t.select(planned, same, waiting & ~t.load(self._dropped))
        starts = planned & ~action
        stores = {
            column: t.select(starts, cell, t.load(column)) for column, cell in zip(columns, step, strict=True)
        }
        # This is the result of an action without `run`, and of an agent without an action.
        done = t.less(0.0, stores[memory.action]) | t.equal(outcome, ALREADY_SATISFIED)
        stores[STATUS] = t.select(done, SUCCESS, t.select(waiting, RUNNING, FAILURE))
        return displaced, stores

    def lower_finish(self, steps: Steps, rows: RowSet) -> None:
        ended = t.less(0.0, self._action) & ~t.equal(t.load(STATUS), RUNNING)
        steps.store(self._end_step(ended), steps.filter(ended, rows)[0])
        # This comes after the agent's own effects, which must not count as a change on the next tick.
        steps.store(self._seen, rows)

    def _end_step(self, ended: Term) -> dict[int, Term]:
        memory, status = self._memory, t.load(STATUS)
        stores: dict[int, Term] = {}
        succeeded = t.equal(status, SUCCESS)
        for number, action in self._actions:
            writes, reached = action.writes, t.equal(self._action, number) & t.equal(status, SUCCESS)
            ok, *values = t.substitute([writes.ok, *writes.own.values()], {}, reached)
            succeeded &= ~(reached & ~ok)
            for column, value in zip(writes.own, values, strict=True):
                stores[column] = t.select(reached & ok, value, stores.get(column) or t.load(column))
        failed, last = ended & ~succeeded, t.equal(self._cursor + 1, self._length)
        over = ended if self._replan == "each_step" else failed | (ended & last)
        stores |= {column: t.select(ended, 0.0, t.load(column)) for column in (memory.action, *memory.target)}
        stores[memory.length] = t.select(over, 0.0, self._length)
        stores[memory.cursor] = self._cursor + ended
        stores[memory.outcome] = t.select(failed, STEP_FAILED, t.load(memory.outcome))
        stores[STATUS] = t.select(failed, FAILURE, t.select(ended & ~last, RUNNING, status))
        return stores


def _external_reads(terms: Iterable[Term]) -> list[Term]:
    """Other entities' fields, and queries."""
    return [
        found
        for found in t.walk(terms)
        if found.op in (op.PEEK, op.RESULT)
        and not any(callee.game or callee.counted for callee in t.callees([found]))
    ]
