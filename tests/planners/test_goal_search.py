"""The search for the cheapest plan, against trying every sequence of actions."""

import math
import operator
import random
from typing import NamedTuple

import numpy as np
import pytest

import gumption as gp
from gumption.expressions import terms as t
from gumption.planning.domain import Domain, SearchRoutine
from gumption.planning.goal_search import goal_searches
from gumption.planning.plan import GOAL, STATUSES, STEPS
from gumption.planning.search import solve

NOTHING = {}
COMPARISONS = {
    "==": (operator.eq, t.equal),
    "!=": (operator.ne, lambda a, b: ~t.equal(a, b)),
    "<": (operator.lt, t.less),
    ">=": (operator.ge, lambda a, b: t.at_most(b, a)),
    "true": (lambda a, _: a != 0, lambda a, _: a),
}


class Action(NamedTuple):
    """`when` holds (field, comparison, number). A cost is a number or a field."""

    when: tuple = ()
    sets: dict = NOTHING
    adds: dict = NOTHING
    cost: float | str = 1


class Limits(NamedTuple):
    max_depth: int
    max_expansions: int | None = None
    max_nodes: int = 2_000_000


class Found(NamedTuple):
    status: str
    steps: list
    cost: float
    expansions: int


def holds(conditions, state):
    return all(COMPARISONS[how][0](state[name], number) for name, how, number in conditions)


def apply(action, state):
    """The next state and the cost, or None."""
    cost = state[action.cost] if isinstance(action.cost, str) else action.cost
    after = state | action.sets | {name: state[name] + delta for name, delta in action.adds.items()}
    spent = (name for name, delta in action.adds.items() if delta < 0)
    if holds(action.when, state) and cost >= 0 and all(after[name] >= 0 for name in spent):
        return after, cost
    return None


def exhaustive(actions, goal, state, depth):
    def plans(state, cost, steps):
        if holds(goal, state):
            yield cost, len(steps), steps
        elif len(steps) < depth:
            for index, action in enumerate(actions):
                if outcome := apply(action, state):
                    yield from plans(outcome[0], cost + outcome[1], [*steps, index])

    cost, length, steps = min(plans(state, 0, []), default=(0, None, []))
    return "no_plan" if length is None else "found" if length else "already_satisfied", steps, cost


def plan(actions, goal, states, limits, disguised=lambda: False, budget=math.inf):
    """A disguised field is read in a way that no table can hold, which leaves its routine to the interpreter."""
    world = gp.World()
    world.load({"kind": "bot", "fields": dict.fromkeys(states[0], 0), "brain": {"wait": "1s"}})
    world.spawn_many("bot", len(states), **{name: [state[name] for state in states] for name in states[0]})
    kind = world._simulation.definitions.kinds["bot"]
    columns = {name: kind.linker.layout.fields[name].column for name in states[0]}

    def read(name):
        value = t.load(columns[name])
        return t.maximum(value, value) if disguised() else value

    def routine(action):
        sums = {name: read(name) + delta for name, delta in action.adds.items()}
        tests = [COMPARISONS[how][1](read(name), number) for name, how, number in action.when]
        tests += [t.at_most(0, sums[name]) for name, delta in action.adds.items() if delta < 0]
        stores = {name: t.const(value) for name, value in action.sets.items()} | sums
        cost = read(action.cost) if isinstance(action.cost, str) else t.const(action.cost)
        return SearchRoutine(t.all_of(tests), cost, {columns[name]: value for name, value in stores.items()})

    domain = Domain(world._simulation.view, kind.table, [*map(routine, [*actions, Action(goal, cost=0)])])
    (search,) = goal_searches(domain, domain.starts[:-1], domain.starts[-1:], *limits)
    results = np.zeros((len(states), STEPS + limits.max_depth))
    world._simulation.refresh_view()
    done, _ = solve(search, kind.table.live, np.empty((0, 0)), budget, results)
    steps = results[:, STEPS:].astype(int).tolist()
    return [
        Found(STATUSES[int(status)], row[: int(length)], cost, expansions)
        for row, (status, length, cost, _, expansions) in zip(
            steps, results[:done, :GOAL].tolist(), strict=False
        )
    ]


def random_problem(rng):
    flags, numbers = rng.choice([("abcd", ""), ("ab", "xy"), ("a", "x"), ("", "xy")])

    def conditions(count):
        names = rng.choices(2 * (flags + numbers) + "g", k=count)
        return [
            (name, rng.choice([*COMPARISONS, ">=", ">="]), rng.randint(1, 5 if name in numbers else 2))
            for name in names
        ]

    def action():
        written = rng.sample(flags + numbers, rng.randint(1, 2))
        adds = {name: rng.choice([-2, -1, 1, 1, 2, 3]) for name in written if name in numbers}
        sets = {name: rng.randint(0, 2) for name in written if name in flags or rng.random() < 0.15}
        cost = rng.choice([0, 0, 0.5, 1, 1, 1, 2, 5, "g", rng.choice(flags + numbers)])
        return Action(
            conditions(rng.randint(0, 2)), sets, {n: d for n, d in adds.items() if n not in sets}, cost
        )

    states = [{name: rng.randint(0, 2) for name in flags + numbers} | {"g": g} for g in (-1, 0, 1, 2, 3)]
    return [action() for _ in range(rng.randint(3, 6))], conditions(rng.randint(1, 3)), states


@pytest.mark.parametrize("interpreted", [0, 0.2, 1])
def test_plans_are_those_of_exhaustive_search_and_replay_to_their_cost(interpreted):
    lengths = set()
    for seed in range(150):
        rng = random.Random(seed)
        actions, goal, states = random_problem(rng)
        depth = rng.randint(1, 5)
        plans = plan(actions, goal, states, Limits(depth), lambda rng=rng: rng.random() < interpreted)
        for state, found in zip(states, plans, strict=True):
            assert found[:3] == exhaustive(actions, goal, state, depth), seed
            total = 0
            for step in found.steps:
                state, cost = apply(actions[step], state)
                total += cost
            assert (holds(goal, state), total) == (found.status != "no_plan", found.cost), seed
            lengths.add(len(found.steps))
    assert lengths >= {0, 1, 2, 3, 4}


@pytest.mark.parametrize(("depth", "steps", "cost"), [(4, [0, 0, 0, 2], 4), (3, [1, 2], 10), (1, [], 0)])
def test_a_dearer_way_to_a_state_is_taken_when_the_cheap_one_is_too_long(depth, steps, cost):
    actions = [Action(adds={"x": 1}), Action(adds={"x": 3}, cost=9), Action([("x", "==", 3)], {"won": 1})]
    (found,) = plan(actions, [("won", "==", 1)], [{"x": 0, "won": 0}], Limits(depth))
    assert (found.steps, found.cost) == (steps, cost)


def test_free_actions_neither_pad_a_plan_nor_loop():
    actions = [Action(sets={"x": 1}, cost=0), Action(sets={"x": 0}, cost=0), Action(adds={"x": 1}, cost=0)]
    (found,) = plan(actions, [("x", "==", 3)], [{"x": 0}], Limits(50))
    assert found[:3] == ("found", [0, 2, 2], 0)


def test_a_sum_is_tested_as_it_is_rounded():
    actions = [Action(adds={"x": -0.1}, sets={"won": 1})]
    states = [{"x": x, "won": 0} for x in (0.1, math.nextafter(0.1, 0), math.inf)]
    plans = plan(actions, [("won", "==", 1)], states, Limits(3))
    assert [found.status for found in plans] == ["found", "no_plan", "found"]


def test_there_may_be_more_facts_than_bits_in_a_word():
    actions = [Action([(f"f{i}", "==", 1)], {f"f{i + 1}": 1}) for i in range(80)]
    state = {f"f{i}": int(i == 0) for i in range(81)}
    (found,) = plan(actions, [("f80", "==", 1)], [state], Limits(80))
    assert found.steps == list(range(80))


GRID = [Action(adds={"x": 1}), Action(adds={"y": 1})]
CORNER = [("x", "==", 40), ("y", "==", 40)]
ORIGIN = {"x": 0, "y": 0}


@pytest.mark.parametrize(
    ("limits", "status"),
    [
        ((80,), "found"),
        ((79,), "no_plan"),
        ((80, 100), "out_of_budget"),
        ((80, None, 1), "out_of_memory"),
        ((80, None, 2000), "out_of_memory"),
    ],
)
def test_each_limit_has_its_own_result_and_leaves_the_next_agent_unharmed(limits, status):
    far, near, there = plan(GRID, CORNER, [ORIGIN, {"x": 39, "y": 40}, {"x": 40, "y": 40}], Limits(*limits))
    assert far.status == status
    assert there == ("already_satisfied", [], 0, 0)
    assert near.steps == [0] or limits[-1] == 1


def test_max_expansions_is_exact():
    (free,) = plan(GRID, CORNER, [ORIGIN], Limits(80))
    assert plan(GRID, CORNER, [ORIGIN], Limits(80, free.expansions)) == [free]
    fewer = free.expansions - 1
    assert plan(GRID, CORNER, [ORIGIN], Limits(80, fewer)) == [("out_of_budget", [], 0, fewer)]


@pytest.mark.parametrize("interpreted", [False, True])
def test_growing_the_scratch_memory_changes_no_result(interpreted):
    first, second = plan(GRID, CORNER, [ORIGIN] * 2, Limits(80), lambda: interpreted)
    assert first == second
    assert first.steps == [0] * 40 + [1] * 40


def test_a_budget_stops_the_crowd_between_agents():
    (one,) = plan(GRID, CORNER, [ORIGIN] * 4, Limits(80), budget=1)
    assert one.status == "found"
    assert plan(GRID, CORNER, [ORIGIN] * 4, Limits(80), budget=one.expansions + 1) == [one, one]


def test_a_game_function_may_price_a_step_by_the_planned_state():
    world = gp.World()
    world.function("toll")(lambda me, x: 50 if x == 2 else 1)
    actions = [
        {"name": "step", "deltas": {"x": 1}, "cost": "toll(x)", "run": {"wait": "1s"}},
        {"name": "leap", "deltas": {"x": 2}, "cost": "2 + toll(x)", "run": {"wait": "1s"}},
    ]
    brain = {"goap": {"goals": [{"name": "arrive", "want": "x == 4"}], "actions": actions}}
    world.load({"kind": "bot", "fields": {"x": 0}, "brain": brain})
    found = world.spawn("bot").plan()
    assert (found.steps, found.cost) == (["step", "leap", "step"], 5)
