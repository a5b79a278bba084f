"""What the planner nodes share: asking for a plan, and taking turns under a budget."""

from __future__ import annotations

import math

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.roles import NodeRoles, Planning
from gumption.core.errors import Problem
from gumption.documents.schemas import Key, Number
from gumption.native.arrays import Floats, Rows
from gumption.planning.domain import Domain, Search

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


class Queue:
    """Those who have waited longest plan first, and at least one does on every tick, so nobody starves."""

    def __init__(self, context: NodeContext, budget: int | None) -> None:
        self._table, self._view = context.table, context.host.view
        self._budget = math.inf if budget is None else float(budget)
        self._since = None if budget is None else context.column("queued")  # The tick plus 1, or 0.
        self._spent, self._stamp = 0.0, -1.0

    def order(self, rows: Rows) -> Rows:
        if self._since is None:
            return rows
        self._table.fill(
            self._since, self._view.state.tick + 1.0, self._table.split(self._since, 0.0, rows)[0]
        )
        return rows[np.argsort(self._table.data[self._since, rows], kind="stable")]

    def left(self) -> float:
        if self._stamp != self._view.stamp:
            self._spent, self._stamp = 0.0, self._view.stamp
        return self._budget - self._spent

    def served(self, ordered: Rows, done: int, spent: float) -> None:
        self.left()
        self._spent += spent
        self.forget(ordered[:done])

    def forget(self, rows: Rows) -> None:
        if self._since is not None:
            self._table.fill(self._since, 0.0, rows)

    def solve(self, domain: Domain, ordered: Rows, search: Search, arguments: Floats | None = None) -> int:
        """How many of the agents, from the first, were planned for."""
        if (left := self.left()) <= 0:
            return 0
        done = domain.solve(ordered, search, left, arguments)
        self.served(ordered, done, domain.spent)
        return done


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
