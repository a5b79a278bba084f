"""Searches for an agent's plan, trying its goals from the highest down."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.goap.goals import UNWANTED, GoapGoal, NeedTerms
from gumption.brains.goap.variants import Variants
from gumption.brains.planning import warn_if_slow
from gumption.core.errors import mistake
from gumption.core.limits import require_room
from gumption.native import memory
from gumption.native.arrays import Floats, IntVector, Vector
from gumption.native.kernel import kernel
from gumption.planning import needs_search
from gumption.planning.domain import Domain, SearchRoutine
from gumption.planning.goal_search import goal_searches
from gumption.planning.interpreter import call_interpreter
from gumption.planning.plan import ALREADY_SATISFIED, EXPANSIONS, GOAL, LENGTH, OUTCOME, STEPS
from gumption.planning.search import Search


class Solver(Search):
    """A result's steps are numbers of variants. From `first_rank` on, the caller gives it the rank of each goal.

    A result that goes on beyond `first_state` gets the planned and given values at the start and after each step.
    """

    searches: Sequence[Search]  # One for each goal, once it has been assembled.
    starts: IntVector
    first_rank: int
    first_state: int
    start: Vector  # The planned state of the agent that is being planned for, and its goals' ranks.
    ranks: Vector

    def __init__(
        self, context: NodeContext, variants: Variants, goals: Sequence[GoapGoal], needs: Sequence[NeedTerms]
    ) -> None:
        self._options = options = context.spec.value
        self.depth: int = (8 if needs else 32) if options["max_depth"] is None else options["max_depth"]
        routines = [variant.routine() for variant in variants.all]
        routines += [] if needs else [SearchRoutine(goal.want) for goal in goals]
        given = [term for need in needs for term in (need.value, need.target, need.weight)]
        self.domain = domain = Domain(context.host.view, context.table, routines, given)
        self.starts, self.searches = domain.starts[: len(variants.all)], []
        self.first_rank, self.first_state = STEPS + self.depth, STEPS + self.depth + len(goals)
        self.needs = [self._registers_of(need) for need in needs]
        self.start, self.ranks = np.empty(domain.width), np.empty(len(goals))
        self.run = partial(plan_by_priority, self)
        require_room("search_nodes", max(options["max_nodes"] or 0, options["beam_width"] if needs else 0))
        require_room("search_expansions", options["max_expansions"] or 0)
        warn_if_slow(context, domain)

    def assemble(self) -> None:
        if self.searches:
            return
        domain, options, actions = self.domain, self._options, self.starts.tolist()
        domain.assemble()
        limits = {key: options[key] for key in ("max_expansions", "max_nodes") if options[key] is not None}
        if self.needs:
            limits |= {key: options[key] for key in ("algorithm", "solution", "beam_width")}
            self.searches = [
                needs_search.NeedsSearch(domain, actions, self.needs, max_depth=self.depth, **limits)
            ]
        else:
            goals = domain.starts[len(actions) :].tolist()
            self.searches = goal_searches(domain, actions, goals, self.depth, **limits)

    def _registers_of(self, need: NeedTerms) -> needs_search.NeedRegisters:
        value, target, weight = map(self.domain.register_of, (need.value, need.target, need.weight))
        if value is None or target is None or weight is None:
            raise mistake(need.record.at, "a need cannot be worked out from fields that the plan changes")
        return needs_search.NeedRegisters(value, need.record["kind"], target, weight)


@kernel("f8(Solver, i8, f8[::1], f8[::1])")
def plan_by_priority(solver: Solver, row: int, registers: Floats, result: Floats) -> float:
    """The agent must want a goal. With no plan, the goal is the highest, and the status is the worst of any search."""
    domain, start, ranks = solver.domain, solver.start, solver.ranks
    is_replayed = len(result) > solver.first_state
    if len(ranks) == 1 and not is_replayed:
        result[GOAL] = 0.0
        return solver.searches[0].run(row, registers, result)
    memory.copy_into(start, registers[: domain.width])
    memory.copy_into(ranks, result[solver.first_rank : solver.first_state])
    goal, status, spent = _highest(ranks), float(ALREADY_SATISFIED), 0.0
    result[GOAL] = goal
    while True:
        spent += solver.searches[goal].run(row, registers, result)
        memory.copy_into(registers, start)
        if result[LENGTH]:
            result[GOAL] = goal
            break
        status = max(status, result[OUTCOME])
        result[OUTCOME], ranks[goal] = status, UNWANTED
        goal = _highest(ranks)
        if ranks[goal] == UNWANTED:
            break
    result[EXPANSIONS] = spent
    # The plan is replayed here, while the registers still hold the results of the game's functions.
    for step in range(int(result[LENGTH]) + 1 if is_replayed else 0):
        if step:
            call_interpreter(
                domain.ops, domain.numbers, solver.starts[int(result[STEPS + step - 1])], registers
            )
        state = result[solver.first_state + step * domain.first_scratch :]
        memory.copy_into(state, registers[: domain.first_scratch])
    return spent


@kernel(inline=True)
def _highest(ranks: Floats) -> int:
    """Ties go to the earliest."""
    best = 0
    for goal in range(1, len(ranks)):
        if ranks[goal] > ranks[best]:
            best = goal
    return best
