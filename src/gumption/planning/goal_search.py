"""The cheapest plan that reaches a goal."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from gumption.native.arrays import Floats, Ints
from gumption.native.heap import new_heap
from gumption.planning.domain import Domain
from gumption.planning.goal_kernels import HEAP_ENTRY, NODE_WIDTH, plan_goals
from gumption.planning.goal_tables import GoalTables, tabulate

_FIRST_ROOM = 1024
_MOST_NODES = 2**31 - 2  # Buckets hold 32-bit node numbers.


class GoalSearch:
    """Within `max_depth` steps: the lowest total cost, then the fewest steps, then the earliest actions."""

    def __init__(
        self, max_depth: int, max_expansions: float | None = None, max_nodes: int | None = 2_000_000
    ) -> None:
        self.max_depth = int(max_depth)
        self.max_expansions = math.inf if max_expansions is None else float(max_expansions)
        self.max_nodes = _MOST_NODES if max_nodes is None else int(min(max_nodes, _MOST_NODES))
        self._tables: dict[tuple[Domain, int, bytes], GoalTables] = {}
        self._reserve(_FIRST_ROOM, 0)

    def search(
        self,
        domain: Domain,
        actions: Ints,
        goal: int,
        registers: Floats,
        budget: float,
        steps: NDArray[np.int32],
        results: Floats,
    ) -> tuple[int, float]:
        """Plan for one agent after another until `budget` expansions are spent. Give both counts.

        `actions` and `goal` are starts of routines. An agent's row of `steps` gets indices into `actions`, and
        its row of `results` the status, the plan's length, its cost, 0 and the expansions.
        """
        if min(len(steps), len(results)) < len(registers) or steps.shape[1] < self.max_depth:
            raise ValueError("steps and results need a row for each agent, and steps max_depth columns")
        if (tables := self._tables.get(key := (domain, int(goal), actions.tobytes()))) is None:
            tables = self._tables[key] = tabulate(domain, actions.tolist(), int(goal))
        if len(tables.state_registers) > self._width:
            self._reserve(self._room, len(tables.state_registers))
        done, spent, costs = 0, 0.0, np.empty_like(tables.costs)
        while True:
            count, used, needs_memory = plan_goals(
                domain.ops, domain.numbers, *tables, costs, self._nodes, self._values, self._heap, self._buckets,
                self.max_depth, self.max_expansions, self.max_nodes,
                registers[done:], budget - spent, steps[done:], results[done:],
            )  # fmt: skip
            done, spent = done + count, spent + used
            if not needs_memory:
                return done, spent
            # That agent starts again, so that no result depends on how much memory was already reserved.
            self._reserve(4 * self._room, self._width)

    def _reserve(self, room: int, width: int) -> None:
        self._room, self._width = max(1, min(room, self.max_nodes)), width
        rows = self._room + 1  # One more, in which a successor is tried out.
        self._nodes = np.empty((rows, NODE_WIDTH), np.int64)
        self._values = np.empty((rows, width + 1))
        self._heap = new_heap(self._room, HEAP_ENTRY)
        self._buckets = np.full(2 << (self._room - 1).bit_length(), -1, np.int32)
