"""Runs plans a step at a time. Agents who are at the same step share it, whatever the rest of their plans."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Final

import numpy as np

from gumption.brains.htn.memory import HtnColumns
from gumption.brains.htn.network import Network, Role
from gumption.brains.htn.steps import END, OPERATOR, PAUSE, TAIL, PlanStep, likely_steps
from gumption.brains.schedule.routine import Routine, run_routine
from gumption.brains.schedule.steps import Schedule
from gumption.core.layout import FLAG
from gumption.core.rows import merged, split
from gumption.core.table import Table
from gumption.native import memory
from gumption.native.arrays import IntMatrix, Ints, IntVector, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.planning.htn_search import unpack

_OPERATOR: Final = int(Role.OPERATOR)
_EFFECT: Final = int(Role.EFFECT)
_PAUSE: Final = int(Role.PAUSE)

# A node of the trie: its parent, the previous node of the same item, and for each `then` a step's number plus 1.
_PARENT, _SAME_ITEM, _STEPS = range(3)


class LoweredStep(Struct):
    routine: Routine
    goes_on: bool


class PlanRunner(Struct):
    """The steps lowered so far, in a trie of their items. Nothing in it is part of a snapshot."""

    table: Table
    cursor: int  # A column, as is the next.
    first: int
    words: int
    bits: int
    capacity: int
    roles: IntVector
    latest: IntVector  # For each item, the last node that it leads to, or 0.
    nodes: IntMatrix
    steps: Sequence[LoweredStep]
    add: Annotated[Callable[[Ints, int], int], "i8(i8[::1], i8)"]

    def __init__(self, schedule: Schedule, network: Network, columns: HtnColumns) -> None:
        self._schedule, self._network, self._columns = schedule, network, columns
        self.table, self.cursor, self.first = schedule.table, columns.cursor, columns.first
        self.bits, _, self.words = columns.packing
        self.capacity = columns.packing.capacity
        self.roles = np.array([item.role for item in network.items], np.int64)
        self.latest, self.nodes = np.zeros(len(self.roles), np.int64), np.zeros((16, _STEPS + 4), np.int64)
        self.steps, self.add = [], lambda items, then: self._add(PlanStep(tuple(items.tolist()), then))
        self._children: dict[tuple[int, int], int] = {}

    def add_likely_steps(self) -> None:
        """Any other is added when an agent first reaches it. Selects in a row can make very many."""
        most = 16 + 4 * len(self._network.operators)
        for step in likely_steps(self._network):
            if self._add(step) == most:
                break

    def _add(self, step: PlanStep) -> int:
        node = 0
        for item in step.items:
            if (node, item) not in self._children:
                new = len(self._children) + 1
                if new == len(self.nodes):
                    self.nodes = np.concatenate([self.nodes, np.zeros_like(self.nodes)])
                self.nodes[new, :_STEPS], self.latest[item] = (node, self.latest[item]), new
                self._children[node, item] = new
            node = self._children[node, item]
        if not self.nodes[node, _STEPS + step.then]:
            routine = self._schedule.routine(partial(step.lower, self._network, self._columns))
            self.steps = [*self.steps, LoweredStep(routine=routine, goes_on=step.goes_on(self._network))]
            self.nodes[node, _STEPS + step.then] = len(self.steps)
        return int(self.nodes[node, _STEPS + step.then])


@kernel("void(PlanRunner, u4[::1])")
def run_plans(runner: PlanRunner, rows: Rows) -> None:
    while len(rows):
        numbers = memory.empty(len(rows), np.uint32)
        _find_steps(runner, rows, numbers)
        grouped, groups = _group(rows, numbers, len(runner.steps) + 1)
        rows, start = rows[:0], 0
        for group in range(len(groups)):
            number, end = groups[group, 0], groups[group, 1]
            if number:
                step = runner.steps[number - 1]
                run_routine(step.routine, grouped[start:end])
                if step.goes_on:
                    rows = merged(rows, split(runner.table.data, FLAG, 1.0, grouped[start:end])[0])
            start = end


@kernel("void(PlanRunner, u4[::1], u4[::1])")
def _find_steps(runner: PlanRunner, rows: Rows, numbers: Rows) -> None:
    """Write the number of each agent's step plus 1, or 0 if it has no plan."""
    data, roles, latest, nodes = runner.table.data, runner.roles, runner.latest, runner.nodes
    cursors, first, words, bits = data[runner.cursor], runner.first, runner.words, runner.bits
    trace = memory.empty(runner.capacity, np.int64)
    for agent in range(len(rows)):
        start, numbers[agent] = int(cursors[rows[agent]]) - 1, 0
        if start < 0:
            continue
        length = unpack(data, rows[agent], first, words, bits, trace)
        end = start = min(start, length)
        while end < length and _role(roles, trace, end) < _OPERATOR:
            end += 1
        if end < length and _role(roles, trace, end) == _OPERATOR:
            end += 1
        while end < length and _role(roles, trace, end) == _EFFECT:
            end += 1
        then = END if end == length else PAUSE if _role(roles, trace, end) == _PAUSE else TAIL
        for i in range(end, length):
            if _role(roles, trace, i) == _OPERATOR:
                then = OPERATOR
                break
        node = 0
        for i in range(start, end):
            parent, node = node, latest[np.uint64(trace[np.uint64(i)])]
            while node and nodes[np.uint64(node), _PARENT] != parent:
                node = nodes[np.uint64(node), _SAME_ITEM]
            if not node:
                break
        number = nodes[np.uint64(node), _STEPS + then] if node or start == end else 0
        if not number:
            number = runner.add(trace[start:end], then)
            nodes = runner.nodes
        numbers[agent] = number


@kernel(inline=True)
def _role(roles: Ints, trace: Ints, place: int) -> int:
    return int(roles[np.uint64(trace[np.uint64(place)])])


@kernel("(u4[::1], i8[:, ::1])(u4[::1], u4[::1], i8)")
def _group(rows: Rows, numbers: Rows, limit: int) -> tuple[Rows, Ints]:
    """The rows by their numbers, and each group's number and end.

    Groups are in the order of their first rows. The numbers depend on the past, which must not decide the order
    of the game's calls.
    """
    groups, count = memory.empty((min(len(rows), limit), 2), np.int64), 0
    if len(rows) == 1:
        groups[0, 0], groups[0, 1] = numbers[0], 1
        return rows, groups
    places = memory.zeros(limit, np.int64)
    for number in numbers:
        if places[number] == 0:
            groups[count, 0] = number
            count += 1
        places[number] += 1
    end = 0
    for group in range(count):
        size, places[groups[group, 0]] = places[groups[group, 0]], end
        end += size
        groups[group, 1] = end
    grouped = memory.empty(len(rows), np.uint32)
    for i in range(len(rows)):
        grouped[np.uint64(places[numbers[i]])] = rows[i]
        places[numbers[i]] += 1
    return grouped, groups[:count]
