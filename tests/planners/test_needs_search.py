"""The searches by discontentment against slow, obvious versions, on seeded random domains."""

import heapq
import itertools
import math
import random
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import gumption as gp
from gumption.expressions import terms as t
from gumption.planning.domain import Domain, SearchRoutine
from gumption.planning.needs_search import ALGORITHMS, KINDS, SOLUTIONS, NeedRegisters, NeedsSearch
from gumption.planning.plan import GOAL, STATUSES, STEPS
from gumption.planning.search import solve

MODES = list(itertools.product(ALGORITHMS, SOLUTIONS))
AT_LEAST = KINDS[0]


class Action(NamedTuple):
    """`below` is (variable, limit), `sets` is (variable, value), and the cost grows with the variable `toll`."""

    deltas: dict
    cost: float = 1
    below: tuple | None = None
    sets: tuple | None = None
    toll: int | None = None


class Partial(NamedTuple):
    steps: tuple
    state: tuple
    cost: float


class Result(NamedTuple):
    status: str
    steps: tuple
    cost: float
    discontentment: float
    expansions: int


@dataclass
class Problem:
    """A need is (variable, kind, target, weight)."""

    starts: list
    needs: list
    actions: list

    def discontentment(self, state):
        total = 0
        for variable, kind, target, weight in self.needs:
            gap = target - state[variable]
            total += weight * dict(zip(KINDS, (max(0, gap), max(0, -gap), abs(gap)), strict=True))[kind]
        return total

    def extensions(self, plan):
        for number, action in enumerate(self.actions):
            state = list(plan.state)
            if action.below and state[action.below[0]] >= action.below[1]:
                continue
            for variable, delta in action.deltas.items():
                state[variable] += delta
            if any(delta < 0 and state[variable] < 0 for variable, delta in action.deltas.items()):
                continue
            if action.sets:
                state[action.sets[0]] = action.sets[1]
            cost = action.cost + (0 if action.toll is None else abs(plan.state[action.toll]))
            yield Partial((*plan.steps, number), tuple(state), plan.cost + cost)

    def ranking(self, algorithm, start):
        before = self.discontentment(start)

        def rank(plan):
            after, time = self.discontentment(plan.state), max(plan.cost, 1)
            gain = before - after
            value = {"Traditional": gain, "Efficient": gain / time, "Hybrid": gain * abs(gain) / time}
            return -value[algorithm], after, plan.cost, len(plan.steps), plan.steps

        return rank

    def choose(self, algorithm, start, plans):
        before = self.discontentment(start)
        gaining = [plan for plan in plans if self.discontentment(plan.state) < before]
        if not before or not gaining:
            return "no_plan" if before else "already_satisfied", (), 0, before
        best = min(gaining, key=self.ranking(algorithm, start))
        return "found", best.steps, best.cost, self.discontentment(best.state)

    def every_plan(self, start, depth):
        level = [Partial((), start, 0)]
        for _ in range(depth):
            level = [longer for plan in level for longer in self.extensions(plan)]
            yield from level

    def beam_plans(self, algorithm, start, depth, width):
        kept = [Partial((), start, 0)]
        for _ in range(depth):
            by_state = {}
            longer = (longer for plan in kept for longer in self.extensions(plan))
            for plan in sorted(longer, key=lambda plan: (plan.cost, plan.steps)):
                by_state.setdefault(plan.state, plan)
            kept = sorted(by_state.values(), key=self.ranking(algorithm, start))[:width]
            yield from kept

    def best_first_plans(self, start, depth, max_expansions):
        queue, queued, extended = [(0, 0, 0, Partial((), start, 0))], [], set()
        while queue and len(extended) < max_expansions:
            _, _, total, plan = heapq.heappop(queue)
            if self.discontentment(plan.state) == 0 or len(plan.steps) == depth:
                break
            if (plan.state, len(plan.steps)) not in extended:
                extended.add((plan.state, len(plan.steps)))
                for longer in self.extensions(plan):
                    after = self.discontentment(longer.state)
                    queued.append(longer)
                    heapq.heappush(queue, (total + after + after, len(queued), total + after, longer))
        return queued, len(extended)

    def replay(self, start, steps):
        plan = Partial((), start, 0)
        for step in steps:
            (plan,) = (longer for longer in self.extensions(plan) if longer.steps[-1] == step)
        return plan.cost, self.discontentment(plan.state)


class Compiled:
    """A problem as routines, with an agent for each start."""

    def __init__(self, problem):
        self.problem, world = problem, gp.World()
        names = [f"v{i}" for i in range(len(problem.starts[0]))]
        world.load({"kind": "bot", "fields": dict.fromkeys(names, 0.0), "brain": {"check": "true"}})
        values = np.array(problem.starts, float).T
        world.spawn_many("bot", len(problem.starts), **dict(zip(names, values, strict=True)))
        kind = world._simulation.definitions.kinds["bot"]
        self.rows, table = kind.table.live, kind.table
        variables = [t.load(kind.layout.fields[name].column) for name in names]
        needs = [(variables[v], kind, t.const(target), t.const(w)) for v, kind, target, w in problem.needs]
        given = [term for variable, _, target, weight in needs for term in (variable, target, weight)]
        routines = [self.routine(action, variables) for action in problem.actions]
        self.domain = Domain(world._simulation.view, table, routines, given)
        where = self.domain.register_of
        self.needs = [NeedRegisters(where(v), kind, where(target), where(w)) for v, kind, target, w in needs]

    @staticmethod
    def routine(action, variables):
        stores = {variable: variables[variable] + delta for variable, delta in action.deltas.items()}
        tests = [t.at_most(0, stores[variable]) for variable, delta in action.deltas.items() if delta < 0]
        if action.below:
            tests.append(t.less(variables[action.below[0]], action.below[1]))
        if action.sets:
            stores[action.sets[0]] = t.const(action.sets[1])
        toll = t.ZERO if action.toll is None else t.absolute(variables[action.toll])
        by_column = {int(variables[variable].j): value for variable, value in stores.items()}
        return SearchRoutine(t.all_of(tests), toll + action.cost, by_column)

    def searcher(self, algorithm, solution, depth, **limits):
        return NeedsSearch(self.domain, self.domain.starts, self.needs, algorithm, solution, depth, **limits)

    def solve(self, algorithm, solution, depth, budget=math.inf, **limits):
        return self.run(self.searcher(algorithm, solution, depth, **limits), depth, budget)

    def run(self, searcher, depth, budget=math.inf):
        results = np.zeros((len(self.rows), STEPS + depth))
        done, spent = solve(searcher, self.rows, np.empty((0, 0)), budget, results)
        steps = results[:, STEPS:].astype(int).tolist()
        found = [
            Result(STATUSES[int(status)], tuple(own[: int(length)]), *rest)
            for own, (status, length, *rest) in zip(steps, results[:done, :GOAL].tolist(), strict=False)
        ]
        for start, result in zip(self.problem.starts, found, strict=False):
            assert self.problem.replay(start, result.steps) == (result.cost, result.discontentment)
        assert spent == sum(result.expansions for result in found)
        return found


def random_problem(seed):
    """Few, small numbers, so that ties and equal states are common."""
    r = random.Random(seed)
    variables = range(r.randint(1, 4))

    def sometimes(value):
        return value if r.random() < 0.2 else None

    def action():
        changed = r.sample(variables, r.randint(1, len(variables)))
        return Action(
            {variable: r.choice([-2, -1, -1, 0.5, 1, 1, 2, 3]) for variable in changed},
            r.choice([0, 0.25, 1, 1, 1, 2, 5]),
            sometimes((r.choice(variables), r.randint(1, 6))),
            sometimes((r.choice(variables), r.randint(0, 4))),
            sometimes(r.choice(variables)),
        )

    return Problem(
        [tuple(r.randint(-1, 5) for _ in variables) for _ in range(3)],
        [
            (variable, r.choice(KINDS), r.randint(0, 8), r.choice([0, 0.5, 1, 1, 3]))
            for variable in r.sample(variables, r.randint(1, len(variables)))
        ],
        [action() for _ in range(r.randint(2, 5))],
    )


@pytest.fixture(scope="module")
def cases():
    return [Compiled(random_problem(seed)) for seed in range(100)]


def counters(starts=((0, 0, 0),), target=100):
    """Three counters to raise, so that states multiply and none is ruled out."""
    actions = [Action({variable: 1}) for variable in range(3)]
    return Compiled(
        Problem(list(starts), [(variable, AT_LEAST, target, 1) for variable in range(3)], actions)
    )


def test_best_gives_the_top_ranked_of_all_plans(cases):
    statuses = set()
    for number, case in enumerate(cases):
        depth, problem = (0, 1, 3, 4, 4, 5)[number % 6], case.problem
        plans = [list(problem.every_plan(start, depth)) for start in problem.starts]
        for algorithm in ALGORITHMS:
            found = case.solve(algorithm, "Best", depth)
            for start, every, result in zip(problem.starts, plans, found, strict=True):
                assert result[:4] == problem.choose(algorithm, start, every), (number, algorithm)
                statuses.add(result.status)
    assert statuses == {"found", "no_plan", "already_satisfied"}


@pytest.mark.parametrize("algorithm", ["Efficient", "Hybrid"])
@pytest.mark.parametrize("width", [1, 2, 5])
def test_a_beam_keeps_the_top_plans_of_each_round(cases, algorithm, width):
    for case in cases:
        problem, found = case.problem, case.solve(algorithm, "Fast", 6, beam_width=width)
        for start, result in zip(problem.starts, found, strict=True):
            assert result[:4] == problem.choose(
                algorithm, start, problem.beam_plans(algorithm, start, 6, width)
            )


@pytest.mark.parametrize("algorithm", ["Efficient", "Hybrid"])
def test_an_unlimited_beam_gives_the_best_plan(cases, algorithm):
    for case in cases:
        beam, best = case.solve(algorithm, "Fast", 9, beam_width=math.inf), case.solve(algorithm, "Best", 9)
        assert [result[:4] for result in beam] == [result[:4] for result in best]


@pytest.mark.parametrize("max_expansions", [3, 10_000])
def test_best_first_gives_the_top_ranked_plan_that_it_queued(cases, max_expansions):
    for case in cases:
        problem, found = case.problem, case.solve("Traditional", "Fast", 6, max_expansions=max_expansions)
        for start, result in zip(problem.starts, found, strict=True):
            queued, expansions = problem.best_first_plans(start, 6, max_expansions)
            status, *plan = problem.choose("Traditional", start, queued)
            assert [*result[1:]] == [*plan, expansions]
            assert result.status == status or (result.status, expansions) == ("out_of_budget", max_expansions)


def test_best_stays_exact_when_a_weight_is_negative():
    problem = Problem([(0, 0)], [(0, AT_LEAST, 1, 1), (1, KINDS[1], 0, -1)], [Action({0: 1}), Action({1: 1})])
    assert Compiled(problem).solve("Traditional", "Best", 3)[0][:4] == ("found", (0, 1, 1), 3, -2)


def test_best_ends_when_no_new_state_is_left():
    problem = Problem([(0,)], [(0, AT_LEAST, 9, 1)], [Action({0: 1}, below=(0, 3)), Action({0: -1})])
    assert Compiled(problem).solve("Traditional", "Best", 1000) == [("found", (0, 0, 0), 3, 6, 4)]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_best_gives_no_steps_when_it_is_one_expansion_short(algorithm):
    case = counters()
    (whole,) = case.solve(algorithm, "Best", 5)
    assert case.solve(algorithm, "Best", 5, max_expansions=whole.expansions) == [whole]
    short = whole.expansions - 1
    assert case.solve(algorithm, "Best", 5, max_expansions=short) == [("out_of_budget", (), 0, 300, short)]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_fast_gives_its_best_plan_so_far_when_out_of_expansions(algorithm):
    assert counters().solve(algorithm, "Fast", 5, max_expansions=1) == [("found", (0,), 1, 299, 1)]
    detour = Compiled(Problem([(0, 0)], [(0, AT_LEAST, 1, 1)], [Action({1: 1}), Action({0: 1, 1: -1})]))
    assert detour.solve(algorithm, "Fast", 5, max_expansions=1) == [("out_of_budget", (), 0, 1, 1)]


def test_only_best_first_limits_its_expansions_by_default():
    case = counters()
    assert case.solve("Traditional", "Fast", 90)[0].expansions == 10_000
    assert case.solve("Traditional", "Best", 45)[0][::4] == ("found", math.comb(47, 3))


@pytest.mark.parametrize(("algorithm", "solution"), MODES)
def test_a_search_stops_at_the_memory_limit_and_the_next_agent_is_served(algorithm, solution):
    full, easy = counters([(0, 0, 0), (100, 100, 99)]).solve(algorithm, solution, 30, max_nodes=50)
    assert full[:4] == ("out_of_memory", (), 0, 300)
    assert easy[:4] == ("found", (2,), 1, 0)


def test_the_memory_limit_counts_stored_states():
    case, states = counters(), math.comb(22, 3)
    assert case.solve("Traditional", "Best", 20, max_nodes=states)[0].status == "found"
    assert case.solve("Traditional", "Best", 20, max_nodes=states - 1)[0].status == "out_of_memory"


@pytest.mark.parametrize(("algorithm", "solution"), MODES)
def test_results_do_not_depend_on_earlier_searches(algorithm, solution):
    case = counters([(99, 100, 99), (0, 0, 0), (0, 0, 0)])
    searcher = case.searcher(algorithm, solution, 25)
    first = case.run(searcher, 25)
    assert first[1] == first[2]
    assert case.run(searcher, 25) == first


def test_a_budget_stops_between_agents_and_always_serves_one():
    case = counters([(0, 0, 0)] * 5)
    each = case.solve("Traditional", "Best", 3)[0].expansions
    served = [len(case.solve("Traditional", "Best", 3, budget)) for budget in (0, each, each + 1, 99 * each)]
    assert served == [1, 1, 2, 5]


@pytest.mark.parametrize(("algorithm", "solution"), MODES)
def test_a_state_that_is_not_a_number_is_never_chosen(algorithm, solution):
    actions = [Action({}, sets=(0, math.nan)), Action({0: 2})]
    (result,) = Compiled(Problem([(0,)], [(0, AT_LEAST, 2, 1)], actions)).solve(algorithm, solution, 4)
    assert result[:4] == ("found", (1,), 1, 0)
