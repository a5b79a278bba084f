"""The cheapest plan that reaches a goal."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gumption.native.arrays import Floats, IntMatrix, IntVector, Matrix, Vector
from gumption.native.heap import new_heap
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.planning import goal_kernels as g
from gumption.planning import plan
from gumption.planning.domain import Domain
from gumption.planning.goal_tables import GoalTables, tabulate
from gumption.planning.search import Search

_FIRST_ROOM = 1024
_MOST_NODES = 2**31 - 2  # Buckets hold 32-bit node numbers.


class NodeStore(Struct):
    """Room for the nodes of one search at a time, which the goals of a planner share."""

    nodes: IntMatrix
    values: Matrix
    heap: IntVector
    buckets: Annotated[NDArray[np.int32], "i4[::1]"]
    room: int
    max_nodes: int
    reserve: Annotated[Callable[[int], None], "void(i8)"]

    def __init__(self, width: int, max_nodes: int) -> None:
        self._width, self.max_nodes, self.reserve = width, max_nodes, self._reserve
        self._reserve(_FIRST_ROOM)

    def _reserve(self, room: int) -> None:
        room = max(1, min(room, self.max_nodes))
        rows = room + 1  # One more, in which a successor is tried out.
        self.nodes, self.values, self.heap, self.buckets, self.room = (
            np.empty((rows, g.NODE_WIDTH), np.int64),
            np.empty((rows, self._width + 1)),
            new_heap(room, g.HEAP_ENTRY),
            np.full(2 << (room - 1).bit_length(), -1, np.int32),
            room,
        )


class GoalSearch(Search):
    """Within `max_depth` steps: the lowest total cost, then the fewest steps, then the earliest actions."""

    tables: GoalTables
    store: NodeStore
    costs: Vector  # Of each rule, for the agent that is being planned for.
    max_depth: int
    max_expansions: float


def goal_searches(
    domain: Domain,
    actions: Sequence[int],
    goals: Sequence[int],
    max_depth: int,
    max_expansions: float | None = None,
    max_nodes: int | None = 2_000_000,
) -> list[GoalSearch]:
    """One for each goal. `actions` and `goals` are starts of routines."""
    tables = [tabulate(domain, actions, goal) for goal in goals]
    width = max(len(one.state_registers) for one in tables)
    store = NodeStore(width, _MOST_NODES if max_nodes is None else int(min(max_nodes, _MOST_NODES)))
    limit = math.inf if max_expansions is None else float(max_expansions)
    searches = [
        GoalSearch(domain=domain, tables=one, store=store, max_depth=int(max_depth), max_expansions=limit)
        for one in tables
    ]
    for search in searches:
        search.costs, search.run = np.empty_like(search.tables.costs), partial(plan_goal, search)
    return searches


@kernel("f8(GoalSearch, i8, f8[::1], f8[::1])")
def plan_goal(search: GoalSearch, _row: int, registers: Floats, result: Floats) -> float:
    tables, store, ops, numbers = search.tables, search.store, search.domain.ops, search.domain.numbers
    rules, tests, state_registers = tables.rules, tables.tests, tables.state_registers
    goal, width, facts = len(rules) - 1, len(state_registers), np.int64(0)
    for fact in range(tables.facts):
        facts |= np.int64(g.passes(tests, fact, registers[np.uint32(tests[fact, 0])])) << fact
    # NaN marks a rule that this agent can never use. An interpreted cost counts as 0 until it is known.
    costs, fixed_costs = search.costs, tables.costs
    for rule in range(len(rules)):
        cost = fixed_costs[rule] + (registers[rules[rule, g.COST]] if rules[rule, g.COST] >= 0 else 0.0)
        for gate in range(rules[rule, g.GATES], rules[rule, g.TESTS]):
            if not g.passes(tests, gate, registers[np.uint32(tests[gate, 0])]):
                cost = math.nan
        costs[rule] = cost if cost >= 0 or (rule == goal and cost < 0) else math.nan
    while True:
        nodes, values = store.nodes, store.values
        nodes[0, g.FACTS], nodes[0, g.DEPTH], nodes[0, g.SAME_STATE], nodes[0, g.DOMINATED] = facts, 0, -1, 0
        nodes[0, g.PARENT] = nodes[0, g.RULE] = 0
        for slot in range(width):
            values[0, slot] = registers[state_registers[slot]]
        values[0, width] = 0.0

        status, length, cost, expansions = g.TOO_DEEP, 0, 0.0, 0
        # False, but not the literal, for which Numba would compile the search again.
        keep_shorter = width < 0
        if math.isnan(costs[goal]):
            status = plan.NO_PLAN
        elif g.allows(rules, goal, tests, facts, values, 0) and (  # type: ignore[arg-type]
            rules[goal, g.ROUTINE] < 0
            or g.interpret(ops, numbers, rules[goal, g.ROUTINE], registers, state_registers, values[0])
        ):
            status = plan.ALREADY_SATISFIED
        while status == g.TOO_DEEP:
            status, length, cost, used = g.cheapest_plan(
                ops, numbers, rules, costs, tests, tables.effects, state_registers, registers,
                nodes, values, store.heap, store.buckets,
                search.max_depth, search.max_expansions - expansions, min(store.room, store.max_nodes),
                keep_shorter, result[plan.STEPS :],
            )  # fmt: skip
            expansions, keep_shorter = expansions + used, True
        if status != plan.OUT_OF_MEMORY or store.room >= store.max_nodes:
            result[plan.OUTCOME], result[plan.LENGTH], result[plan.COST] = status, length, cost
            result[plan.DISCONTENTMENT], result[plan.EXPANSIONS] = 0.0, expansions
            return float(expansions)
        # The agent starts again, so that no result depends on how much memory was already reserved.
        for slot in range(width):
            registers[state_registers[slot]] = values[0, slot]
        store.reserve(4 * store.room)
