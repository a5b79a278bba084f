"""Searches for a batch of agents, trying each agent's goals from its highest down."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.goap.goals import UNWANTED, GoapGoal, NeedTerms
from gumption.brains.goap.variants import Variants
from gumption.brains.planning import warn_if_slow
from gumption.core.errors import mistake
from gumption.core.limits import require_room
from gumption.native.arrays import Floats, Ints
from gumption.planning import needs_search
from gumption.planning.domain import Domain, Routine
from gumption.planning.goal_search import GoalSearch
from gumption.planning.plan import ALREADY_SATISFIED

# The columns of a search's results.
OUTCOME, LENGTH, COST, DISCONTENTMENT, EXPANSIONS = range(5)


class SearchResults:
    """A batch's plans. `ranks` has a row for each goal, and `steps` are numbers of variants."""

    def __init__(self, ranks: Floats, arguments: Floats, depth: int) -> None:
        count = ranks.shape[1]
        self.ranks, self.arguments = ranks, arguments
        self.steps = np.empty((count, depth), np.int32)
        self.results = np.zeros((count, 5))
        self.goals: Ints = np.zeros(count, np.int64)


class Solver:
    def __init__(
        self, context: NodeContext, variants: Variants, goals: Sequence[GoapGoal], needs: Sequence[NeedTerms]
    ) -> None:
        options, count = context.spec.value, len(variants.all)
        self.depth: int = (8 if needs else 32) if options["max_depth"] is None else options["max_depth"]
        routines = [variant.routine() for variant in variants.all]
        routines += [] if needs else [Routine(goal.want) for goal in goals]
        given = [term for need in needs for term in (need.value, need.target, need.weight)]
        self.domain = domain = Domain(context.host.view, context.table, routines, given)
        self.starts, self._goals = domain.starts[:count], domain.starts[count:].tolist()
        self.needs = [self._registers_of(need) for need in needs]
        self._search: GoalSearch | needs_search.NeedsSearch
        limits = {key: options[key] for key in ("max_expansions", "max_nodes") if options[key] is not None}
        require_room("search_nodes", max(limits.get("max_nodes", 0), options["beam_width"] if needs else 0))
        require_room("search_expansions", limits.get("max_expansions", 0))
        if needs:
            mode = {key: options[key] for key in ("algorithm", "solution", "beam_width")}
            self._search = needs_search.NeedsSearch(max_depth=self.depth, **mode, **limits)
        else:
            self._search = GoalSearch(max_depth=self.depth, **limits)
        warn_if_slow(context, domain)

    def _registers_of(self, need: NeedTerms) -> needs_search.NeedRegisters:
        value, target, weight = map(self.domain.register_of, (need.value, need.target, need.weight))
        if value is None or target is None or weight is None:
            raise mistake(need.record.at, "a need cannot be worked out from fields that the plan changes")
        return needs_search.NeedRegisters(value, need.record["kind"], target, weight)

    def search(self, found: SearchResults, registers: Floats, first: int, budget: float) -> tuple[int, float]:
        """Every one of the agents must have a goal that it wants."""
        if len(self._goals) <= 1:
            part = np.s_[first : first + len(registers)]
            return self._towards(0, registers, budget, found.steps[part], found.results[part])
        if budget == math.inf:
            return len(registers), self._by_priority(found, registers, first)
        done, spent = 0, 0.0
        while done < len(registers) and (not done or spent < budget):
            spent += self._by_priority(found, registers[done : done + 1], first + done)
            done += 1
        return done, spent

    def _towards(
        self, goal: int, registers: Floats, budget: float, steps: np.ndarray, results: Floats
    ) -> tuple[int, float]:
        if isinstance(self._search, GoalSearch):
            aim = self._goals[goal]
            return self._search.search(self.domain, self.starts, aim, registers, budget, steps, results)
        return self._search.search(self.domain, self.starts, self.needs, registers, budget, steps, results)

    def _by_priority(self, found: SearchResults, registers: Floats, first: int) -> float:
        """Without any plan, the goal is the highest, and the status is that of any search that gave up."""
        part, width = np.s_[first : first + len(registers)], self.domain.width
        ranks, start = found.ranks[:, part].copy(), registers[:, :width].copy()
        steps, results, goals = found.steps[part], found.results[part], found.goals[part]
        results[:], goals[:] = (ALREADY_SATISFIED, 0, 0, 0, 0), ranks.argmax(axis=0)
        pending, best, spent = np.arange(len(registers)), goals.copy(), 0.0
        while len(pending):
            for goal in np.flatnonzero(np.bincount(best)).tolist():
                who = pending[best == goal]
                # The slow path reads missing values from the array that it passed in, so that one is not copied.
                theirs = registers if len(who) == len(registers) else registers.take(who, axis=0)
                theirs[:, :width] = start[who]
                tried, outcome = np.empty((len(who), self.depth), np.int32), np.zeros((len(who), 5))
                spent += self._towards(goal, theirs, math.inf, tried, outcome)[1]
                earlier, failed = results[who], outcome[:, LENGTH] == 0
                outcome[:, EXPANSIONS] += earlier[:, EXPANSIONS]
                outcome[failed, OUTCOME] = np.maximum(outcome[failed, OUTCOME], earlier[failed, OUTCOME])
                steps[who], results[who] = tried, outcome
                goals[who[~failed]], ranks[goal, who] = goal, UNWANTED
            pending = pending[results[pending, LENGTH] == 0]
            pending = pending[ranks[:, pending].max(axis=0) > UNWANTED]
            best = ranks[:, pending].argmax(axis=0)
        return spent
