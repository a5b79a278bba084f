"""What the planner nodes share: asking for a plan, and taking turns under a budget."""

from __future__ import annotations

import math

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.roles import NodeRoles, Planning
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.core.errors import Problem
from gumption.core.rows import fill_rows
from gumption.core.table import Table
from gumption.documents.schemas import Key, Number
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableFloat
from gumption.planning.domain import Domain
from gumption.planning.search import Search, solve

BUDGET_KEYS = {
    "budget": Key(
        Number(1, whole=True),
        "The expansions a tick that all the kind's agents share. A search that has begun is always finished.",
    )
}


class Planner(Node, Planning):
    def register(self, roles: NodeRoles) -> None:
        roles.planners.append(self)

    def request_update(self, rows: Rows) -> None:
        """A planner that cannot rank a new plan against the running one starts afresh."""
        self.halt(rows)

    def leave_slot(self, rows: Rows, slot: str) -> None:
        """Drop the plans that use the task that was in this slot."""


class Queue(Struct):
    """Those who have waited longest plan first, and at least one does on every tick, so nobody starves."""

    table: Table
    view: View
    budget: float
    since: int  # The column of the tick at which an agent began to wait, plus 1. It is -1 without a budget.
    spent: WritableFloat
    stamp: WritableFloat  # The view's, when `spent` was last reset.

    def __init__(self, context: NodeContext, budget: int | None) -> None:
        self.table, self.view, self.stamp = context.table, context.host.view, -1.0
        self.budget = math.inf if budget is None else float(budget)
        self.since = -1 if budget is None else context.tick_column("queued")

    @property
    def has_budget(self) -> bool:
        return self.since >= 0

    def lower_leave(self, steps: Steps, rows: RowSet) -> None:
        if self.has_budget:
            steps.fill(self.since, 0.0, rows)


@kernel("u4[::1](Queue, u4[::1])")
def join_queue(queue: Queue, rows: Rows) -> Rows:
    """Gives the agents in the order in which they are to plan."""
    if queue.since < 0:
        return rows
    since, keys = queue.table.data[queue.since], memory.empty(len(rows), np.float64)
    for i in range(len(rows)):
        if since[rows[i]] == 0:
            since[rows[i]] = queue.view.state.tick + 1.0
        keys[i] = since[rows[i]]
    ordered = sorted_order(keys)
    for i in range(len(rows)):
        ordered[i] = rows[ordered[i]]
    return ordered


@kernel(inline=True)
def budget_left(queue: Queue) -> float:
    if queue.stamp != queue.view.stamp:
        queue.spent, queue.stamp = 0.0, queue.view.stamp
    return queue.budget - queue.spent


@kernel("i8(Queue, Search, u4[::1], f8[:, ::1], f8[:, ::1])")
def serve(queue: Queue, search: Search, ordered: Rows, arguments: Floats, results: Floats) -> int:
    """Gives how many of the agents, from the first, were planned for. They leave the queue."""
    left = budget_left(queue)
    if left <= 0:
        return 0
    done, spent = solve(search, ordered, arguments, left, results)
    budget_left(queue)
    queue.spent += spent
    if queue.since >= 0:
        fill_rows(queue.table.data, queue.since, 0.0, ordered[:done])
    return done


@kernel("u4[::1](u4[::1])")
def entity_order(rows: Rows) -> Rows:
    """The positions that sort the rows."""
    keys = memory.empty(len(rows), np.float64)
    memory.copy_into(keys, rows)
    return sorted_order(keys)


def warn_if_slow(context: NodeContext, domain: Domain) -> None:
    for name in dict.fromkeys(domain.slow_calls):
        what = (
            f'the function "{name}"'
            if name
            else "a query, a trigonometric function or another entity's field"
        )
        message = f"{what} is given values that a plan changes, so this planner takes its slow path"
        hint = "The plans are still right. To make them quick, work the value out in a field beforehand."
        context.linker.warnings.append(Problem(context.spec.at, message, hint, "slow_planning"))
