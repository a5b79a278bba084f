"""A plan's step: conditions, at most one operator, and effects. One without an operator takes no time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from gumption.brains.htn.memory import HtnColumns
from gumption.brains.htn.network import Network, Role
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.core.layout import FLAG, STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.expressions import terms as t
from gumption.expressions.assignments import Writes
from gumption.expressions.program import PendingWrites
from gumption.expressions.terms import Term
from gumption.planning import htn_search as vm

# What follows a step: nothing, an operator, only conditions and effects, or a pause.
END, OPERATOR, TAIL, PAUSE = range(4)

_MOST_PATHS = 2000

_Place: TypeAlias = tuple[int, tuple[int, ...]]  # An instruction, and those that open calls return to.


class PlanStep(NamedTuple):
    items: tuple[int, ...]
    then: int

    def goes_on(self, network: Network) -> bool:
        """Whether the next step may follow in the same tick. FLAG then says for whom it does."""
        has_operator = any(network.items[number].operator is not None for number in self.items)
        return self.then == TAIL or (self.then == OPERATOR and not has_operator)

    def lower(self, network: Network, memory: HtnColumns, steps: Steps, rows: RowSet) -> None:
        items = [network.items[number] for number in self.items]
        operator = next((item.operator for item in items if item.operator is not None), None)
        holds = t.TRUE
        for item in items:
            holds &= t.substitute([item.holds], {}, holds)[0]
        rows, refused = steps.filter(holds, rows)
        if operator is not None:
            steps.halt(operator, steps.split(memory.running, 0.0, refused)[1])
        idle = dict.fromkeys((memory.cursor, memory.update, memory.running), t.ZERO)
        steps.store(idle | {STATUS: t.const(FAILURE)}, refused)
        if operator is None:
            steps.fill(STATUS, SUCCESS, rows)
        else:
            steps.tick(operator, rows)

        writes = [item.writes for item in items if item.writes is not None]
        if any(one.remote or t.calls_game(one.terms) for one in writes):
            # Effects that call the game or reach other entities are made one task at a time.
            writes, look = [], PendingWrites()
            memory.detect_changes(look)
            writing = succeeded = steps.split(STATUS, SUCCESS, rows)[0]
            steps.store(look.stores, succeeded)
            for item in items:
                if item.writer is not None:
                    item.writer.lower(steps, writing)
                    writing = steps.split(STATUS, SUCCESS, writing)[0]
            steps.store(memory.seen_now(), succeeded)
        number = 0 if operator is None else network.operators.index(operator) + 1
        goes_on = self.goes_on(network)
        steps.store(self._conclusion(memory, writes, number, goes_on), rows)
        if goes_on:
            steps.fill(FLAG, 0.0, refused)

    def _conclusion(
        self, memory: HtnColumns, writes: list[Writes], operator: int, goes_on: bool
    ) -> dict[int, Term]:
        frame, status = PendingWrites(), t.load(STATUS)
        done, running = t.equal(status, SUCCESS), t.equal(status, RUNNING)
        for one in writes:
            done &= one.apply(frame, done)
        memory.ignore_effects(frame)
        alive = running if self.then == END else running | done
        frame.stores |= {
            memory.cursor: (t.load(memory.cursor) + done * len(self.items)) * alive,
            memory.running: running * operator,
            STATUS: t.select(alive, RUNNING, done),
        }
        if self.then == PAUSE:
            frame.stores[memory.paused] = done
        if goes_on:
            frame.stores[FLAG] = done
        return frame.stores


def likely_steps(network: Network) -> Iterator[PlanStep]:
    """Steps that plans may have, earliest first and with repeats. A large or recursive network has others too."""
    code: list[list[int]] = network.code.tolist()
    pending: deque[tuple[_Place, tuple[int, ...]]] = deque([((0, ()), ())])
    starts: set[_Place] = set()
    for _ in range(_MOST_PATHS):
        if not pending:
            return
        place, items = pending.popleft()
        is_closed = bool(items) and network.items[items[-1]].role >= Role.OPERATOR
        for number, after in _next_items(code, place):
            role = network.items[number].role
            if not number:
                yield PlanStep(items, END)
            elif role != Role.PAUSE and (role == Role.EFFECT or not is_closed):
                if network.items[number].holds.constant != 0:
                    pending.append((after, (*items, number)))
            else:
                yield PlanStep(items, PAUSE if role == Role.PAUSE else OPERATOR)
                if role == Role.PAUSE:
                    yield PlanStep((), PAUSE)
                elif role != Role.OPERATOR:
                    yield PlanStep(items, TAIL)
                if (start := after if role == Role.PAUSE else place) not in starts:
                    starts.add(start)
                    pending.append((start, ()))


def _next_items(code: list[list[int]], place: _Place) -> Iterator[tuple[int, _Place]]:
    """Each item that a trace may have next, or 0 for its end, with the place after it. A call does not recur."""
    at, returns = place
    while True:
        opcode, _, item, jump, extra = code[at]
        if opcode == vm.LEAVE:
            at = jump
        elif opcode == vm.CALL:
            if extra in returns:
                return
            at, returns = jump, (*returns, extra)
        elif opcode == vm.RETURN and returns:
            at, returns = returns[-1], returns[:-1]
        else:
            yield item, (at + 1, returns)
            if not jump:
                return
            at = jump
