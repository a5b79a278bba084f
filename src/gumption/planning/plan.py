"""What a planner found."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

PlanStatus: TypeAlias = Literal["found", "already_satisfied", "no_plan", "out_of_budget", "out_of_memory"]
STATUSES: tuple[PlanStatus, ...] = get_args(PlanStatus)

# The same, as kernels report them.
FOUND, ALREADY_SATISFIED, NO_PLAN, OUT_OF_BUDGET, OUT_OF_MEMORY = range(5)

# The cells of the result of a search for a goal or by discontentment. The steps are indices into its actions.
OUTCOME, LENGTH, COST, DISCONTENTMENT, EXPANSIONS, GOAL, STEPS = range(7)


@dataclass(frozen=True, slots=True)
class Plan:
    """The result of any planner. `steps` are names, and `targets` has each step's target or None.

    `states` holds the planned fields at the start and after each step, and for a planner with needs
    `discontentments` holds the discontentment of each. When there is no plan, `unmet` names the conditions
    that nothing could meet.
    """

    status: PlanStatus
    steps: list[str] = field(default_factory=list)
    cost: float = 0.0
    discontentment: float | None = None
    goal: str | None = None
    targets: list[Any] = field(default_factory=list)
    states: list[dict[str, Any]] = field(default_factory=list)
    discontentments: list[float] = field(default_factory=list)
    unmet: list[str] = field(default_factory=list)
    expansions: int = 0
