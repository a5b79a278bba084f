"""Cheapest plans in a boolean domain and a numeric one; the time is for one agent's plan.

Every agent plans afresh on every tick, from a random state of its own, and takes its first step. The two sides
settle ties differently, so plans are replayed and then compared by cost.
"""

import heapq
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Inputs, Ours, agree, faster, race

State = dict[str, Any]
SAMPLE = 100  # The peer plans for these first agents, as its time for a plan does not depend on how many there are.


class Problem(NamedTuple):
    """Boolean conditions are == and effects assign. Numeric conditions are >= and effects add."""

    numeric: bool
    start: State
    goal: State
    actions: dict[str, tuple[State, State, int]]  # Preconditions, effects and cost.

    def holds(self, state: State, wanted: State) -> bool:
        if self.numeric:
            return all(state[key] >= value for key, value in wanted.items())
        return wanted.items() <= state.items()

    def apply(self, state: State, effects: State) -> State:
        return state | ({key: state[key] + d for key, d in effects.items()} if self.numeric else effects)

    def replay(self, state: State, plan: list[str]) -> int:
        valid = True
        for name in plan:
            needs, effects, _ = self.actions[name]
            valid &= self.holds(state, needs)
            state = self.apply(state, effects)
        agree(valid and self.holds(state, self.goal), True, f"the plan {plan} does not reach the goal")
        return sum(self.actions[name][2] for name in plan)


def facts(text: str) -> State:
    return {word.lstrip("!"): not word.startswith("!") for word in text.split()}


def spends(duration: int, **deltas: int) -> tuple[State, State, int]:
    return {key: -d for key, d in deltas.items() if d < 0}, deltas, duration


SOLDIER = Problem(
    numeric=False,
    start=facts("living !at_armory !gun !ammo !bomb !loaded !visible !close !cover !aimed !enemy_dead"),
    goal=facts("enemy_dead living"),
    actions={
        "goto_armory": ({}, facts("at_armory"), 2),
        "take_gun": (facts("at_armory"), facts("gun"), 1),
        "take_ammo": (facts("at_armory"), facts("ammo"), 1),
        "take_bomb": (facts("at_armory"), facts("bomb"), 3),
        "load": (facts("gun ammo"), facts("loaded !ammo"), 1),
        "scout": (facts("gun"), facts("visible !at_armory"), 2),
        "approach": (facts("visible"), facts("close !cover"), 2),
        "take_cover": (facts("visible"), facts("cover !close"), 1),
        "aim": (facts("visible loaded"), facts("aimed"), 1),
        "shoot": (facts("aimed"), facts("enemy_dead !loaded !aimed"), 1),
        "detonate": (facts("bomb close"), facts("enemy_dead !living"), 5),
        "flee": (facts("visible"), facts("!close !visible !aimed"), 1),
    },
)
SURVIVOR = Problem(
    numeric=True,
    start={"energy": 50, "health": 20, "apples": 2, "raw_meat": 0, "cooked_meat": 0},
    goal={"health": 100, "energy": 100},
    actions={
        "gather": spends(1, energy=-5, apples=5),
        "hunt": spends(20, energy=-10, raw_meat=3),
        "cook": spends(2, energy=-5, raw_meat=-1, cooked_meat=1),
        "eat_apple": spends(1, energy=5, health=5, apples=-1),
        "eat_cooked_meat": spends(1, energy=20, health=30, cooked_meat=-1),
        "rest": spends(5, energy=10),
        "wait": spends(1, energy=-1),
    },
)


def soldiers(count: int, ticks: int) -> Iterator[Inputs]:
    """Each of nine facts holds for a third of them."""
    generator, fixed = np.random.default_rng(1), facts("living !enemy_dead")
    for _ in range(ticks):
        drawn = {key: generator.random(count) < 1 / 3 for key in SOLDIER.start}
        yield drawn | {key: np.full(count, value) for key, value in fixed.items()}


def survivors(ticks: int) -> Iterator[Inputs]:
    generator = np.random.default_rng(1)
    for _ in range(ticks):
        yield {key: value + generator.integers(0, 1 + value // 2, 1) for key, value in SURVIVOR.start.items()}


def states(inputs: Inputs, count: int) -> list[State]:
    columns = (column[:count].tolist() for column in inputs.values())
    return [dict(zip(inputs, row, strict=True)) for row in zip(*columns, strict=True)]


def definition(problem: Problem) -> dict[str, Any]:
    def expression(wanted: State) -> str:
        if problem.numeric:
            return " and ".join(f"{key} >= {value}" for key, value in wanted.items())
        return " and ".join(key if value else f"not {key}" for key, value in wanted.items())

    actions = []
    for number, (name, (needs, effects, cost)) in enumerate(problem.actions.items(), 1):
        action = {"name": name, "cost": cost, "run": {"set": {"act": number}}}
        if problem.numeric:
            actions.append(action | {"deltas": effects})
        else:
            actions.append(action | {"effects": effects} | ({"when": expression(needs)} if needs else {}))
    goals = [{"name": "goal", "want": expression(problem.goal)}]
    brain = {"goap": {"goals": goals, "actions": actions, "max_depth": 64, "replan": "each_step"}}
    return {"kind": "planner", "fields": problem.start | {"act": 0}, "brain": brain}


class Planners(Ours):
    def __init__(self, problem: Problem, count: int) -> None:
        super().__init__(definition(problem), count)
        self.problem = problem

    def feed(self, inputs: Inputs) -> None:
        super().feed(inputs)
        self.inputs = inputs

    def result(self) -> list[int]:
        taken = super().result()
        self.feed(self.inputs)
        plans, names = self.crowd.plan(), list(self.problem.actions)
        agree(
            taken, [names.index(plan.steps[0]) + 1 for plan in plans], "the step taken and the plan's first"
        )
        return list(map(self.problem.replay, states(self.inputs, SAMPLE), (plan.steps for plan in plans)))


class Dijkstra:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def feed(self, inputs: Inputs) -> None:
        self.starts = states(inputs, SAMPLE)

    def tick(self) -> None:
        self.plans = list(map(self.find, self.starts))

    def find(self, start: State) -> list[str]:
        problem = self.problem
        frontier: list[tuple[int, list[str], State]] = [(0, [], start)]
        cheapest = {tuple(start.values()): 0}
        while True:
            cost, plan, state = heapq.heappop(frontier)
            if problem.holds(state, problem.goal):
                return plan
            if cost > cheapest[tuple(state.values())]:
                continue
            for name, (needs, effects, step) in problem.actions.items():
                if problem.holds(state, needs):
                    after = problem.apply(state, effects)
                    if cost + step < cheapest.get(key := tuple(after.values()), math.inf):
                        cheapest[key] = cost + step
                        heapq.heappush(frontier, (cost + step, [*plan, name], after))

    def result(self) -> list[int]:
        return list(map(self.problem.replay, self.starts, self.plans))


def run() -> Iterator[str]:
    for name, problem, count, starts in (
        ("boolean", SOLDIER, 1000, soldiers(1000, 20)),
        ("numeric", SURVIVOR, 1, survivors(20)),
    ):
        times = race({"ours": Planners(problem, count), "peer": Dijkstra(problem)}, starts)
        work = f"{name}, {count:,} agent{'s' * (count > 1)}"
        yield faster(work, times["ours"] / count, "plain Dijkstra", times["peer"] / min(count, SAMPLE), 20)
