"""Runs plans a step at a time. Agents who are at the same step share it, whatever the rest of their plans."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.htn.memory import HtnColumns
from gumption.brains.htn.network import Item, Network, Role
from gumption.brains.node import can_fuse
from gumption.core.layout import FLAG, STATUS
from gumption.core.status import FAILURE, RUNNING, SUCCESS
from gumption.expressions import terms as t
from gumption.expressions.program import PendingWrites
from gumption.native.arrays import NO_ROWS, Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.planning.htn_search import unpack

# What follows a step: nothing, an operator, only conditions and effects, or a pause.
END, OPERATOR, TAIL, PAUSE = range(4)

_OPERATOR: Final = int(Role.OPERATOR)
_EFFECT: Final = int(Role.EFFECT)
_PAUSE: Final = int(Role.PAUSE)
_HASH_MULTIPLIER: Final = np.uint64(0x9E3779B97F4A7C15)


class PlanStep:
    """Conditions, at most one operator, and effects. One without an operator takes no time."""

    def __init__(
        self, context: NodeContext, network: Network, memory: HtnColumns, items: Sequence[Item], then: int
    ) -> None:
        self._table, self._running = context.table, memory.running
        self._operator = next((item.operator for item in items if item.operator is not None), None)
        self._goes_on = then == TAIL or (then == OPERATOR and self._operator is None)
        holds = t.TRUE
        for item in items:
            holds &= t.substitute([item.holds], {}, holds)[0]
        self._admit = context.filter(holds)
        idle = dict.fromkeys((memory.cursor, memory.update, memory.running), t.ZERO)
        self._fail = context.program(stores={**idle, STATUS: t.const(FAILURE)})

        writes = [item.writes for item in items if item.writes is not None]
        fused = not any(one.remote or not can_fuse(one.terms) for one in writes)
        self._writers = [] if fused else [item.writer for item in items if item.writer is not None]
        look = PendingWrites()
        memory.detect_changes(look)
        self._look = context.program(stores=look.stores)
        self._accept = context.program(stores=memory.seen_now())

        frame, status = PendingWrites(), t.load(STATUS)
        done, running = t.equal(status, SUCCESS), t.equal(status, RUNNING)
        for one in writes if fused else ():
            done &= one.apply(frame, done)
        memory.ignore_effects(frame)
        alive, cursor = running if then == END else running | done, t.load(memory.cursor)
        number = 0 if self._operator is None else network.operators.index(self._operator) + 1
        frame.stores |= {
            memory.cursor: (cursor + done * len(items)) * alive,
            memory.running: running * number,
            STATUS: t.select(alive, RUNNING, done),
        }
        if then == PAUSE:
            frame.stores[memory.paused] = done
        if self._goes_on:
            frame.stores[FLAG] = done
        self._conclude = context.program(stores=frame.stores)

    def run(self, rows: Rows) -> Rows:
        """Gives the agents who go on to their next step in this tick."""
        rows, refused = self._admit.split(rows)
        if len(refused):
            if self._operator is not None and len(busy := self._table.split(self._running, 0.0, refused)[1]):
                self._operator.halt(busy)
            self._fail.run(refused)
        if not len(rows):
            return NO_ROWS
        if self._operator is None:
            self._table.fill(STATUS, SUCCESS, rows)
        else:
            self._operator.tick(rows)
        if self._writers:
            self._write(self._table.split(STATUS, SUCCESS, rows)[0])
        self._conclude.run(rows)
        return self._table.split(FLAG, 1.0, rows)[0] if self._goes_on else NO_ROWS

    def _write(self, succeeded: Rows) -> None:
        """Effects that call the game or reach other entities are made one task at a time."""
        self._look.run(rows := succeeded)
        for writer in self._writers:
            writer.run(rows)
            rows = self._table.split(STATUS, SUCCESS, rows)[0]
        self._accept.run(succeeded)


class StepCache:
    """The steps seen so far, numbered by a trie of their items. It is not part of a snapshot."""

    def __init__(self, context: NodeContext, network: Network, memory: HtnColumns) -> None:
        self._context, self._network, self._memory = context, network, memory
        self._roles = np.array([item.role for item in network.items], np.int64)
        self._places = np.array(
            [memory.cursor, memory.first, memory.packing.words, memory.packing.bits], np.int64
        )
        self._trace = np.zeros(memory.packing.capacity, np.int64)
        self._reset(256)

    def _reset(self, size: int) -> None:
        self._trie, self._edges = np.zeros((2 * size, 2), np.int64), np.zeros(size, np.int64)
        self._steps: dict[int, PlanStep] = {}

    def current(self, rows: Rows) -> Iterator[tuple[PlanStep, Rows]]:
        """The agents who have a plan, by their step."""
        table = self._context.table
        while not find_steps(
            table.data, rows, self._places, self._roles, self._trace, self._trie, self._edges
        ):
            self._reset(4 * len(self._edges))
        parts = table.partition(FLAG, int(self._edges[0]) + 1, rows)
        parts.pop(0, None)
        steps = [(self._steps.get(number) or self._step(number), alike) for number, alike in parts.items()]
        # The trie's numbers depend on the past, which must not decide the order of the game's calls.
        return iter(sorted(steps, key=lambda pair: pair[1][0]))

    def _step(self, number: int) -> PlanStep:
        symbols, node = [], number
        while node:
            node, symbol = divmod(int(self._edges[node]), len(self._roles) + 4)
            symbols.append(symbol)
        items = [self._network.items[symbol] for symbol in symbols[:0:-1]]
        step = PlanStep(self._context, self._network, self._memory, items, symbols[0] - len(self._roles))
        return self._steps.setdefault(number, step)


@kernel("b1(f8[:, ::1], u4[::1], i8[::1], i8[::1], i8[::1], i8[:, ::1], i8[::1])")
def find_steps(
    data: Floats, rows: Rows, places: Ints, roles: Ints, trace: Ints, trie: Ints, edges: Ints
) -> bool:
    """Leave each agent's step in FLAG, or 0 if it has no plan. Gives False if the trie is full.

    A step is keyed by its items and then what follows it. An edge is a node and a symbol as one number. `trie`
    is a hash table from edges to nodes, and `edges` has the edge into each node, after the count of nodes.
    """
    cursors, symbols, mask = data[places[0]], len(roles) + 4, np.uint64(len(trie) - 1)
    for row in rows:
        node, start = 0, int(cursors[row]) - 1
        if start >= 0:
            length = unpack(data, row, places[1], places[2], places[3], trace)
            end = start = min(start, length)
            while end < length and roles[trace[end]] < _OPERATOR:
                end += 1
            if end < length and roles[trace[end]] == _OPERATOR:
                end += 1
            while end < length and roles[trace[end]] == _EFFECT:
                end += 1
            then = END if end == length else PAUSE if roles[trace[end]] == _PAUSE else TAIL
            for i in range(end, length):
                if roles[trace[i]] == _OPERATOR:
                    then = OPERATOR
                    break
            for i in range(start, end + 1):
                edge = node * symbols + (trace[i] if i < end else len(roles) + then)
                place = (np.uint64(edge) * _HASH_MULTIPLIER >> np.uint64(32)) & mask
                while trie[place, 0] != edge and trie[place, 0] != 0:
                    place = (place + np.uint64(1)) & mask
                if trie[place, 0] == 0:
                    if edges[0] + 1 == len(edges):
                        return False
                    edges[0] += 1
                    trie[place, 0], trie[place, 1], edges[edges[0]] = edge, edges[0], edge
                node = trie[place, 1]
        data[FLAG, row] = node
    return True
