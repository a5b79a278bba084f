"""Cheapest plans in a boolean domain and a numeric one; the time is for one agent's plan.

Every agent plans afresh on every tick and takes its first step. The two sides settle ties differently, so plans
are replayed and then compared by length and cost.
"""

import heapq
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Inputs, Ours, agree, faster, race

State = dict[str, Any]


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

    def replay(self, plan: list[str]) -> tuple[int, int]:
        state, valid = self.start, True
        for name in plan:
            needs, effects, _ = self.actions[name]
            valid &= self.holds(state, needs)
            state = self.apply(state, effects)
        agree(valid and self.holds(state, self.goal), True, f"the plan {plan} does not reach the goal")
        return len(plan), sum(self.actions[name][2] for name in plan)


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

    def result(self) -> set[tuple[int, int]]:
        taken = super().result()
        self.feed(self.inputs)
        plans, names = self.crowd.plan(), list(self.problem.actions)
        agree(
            taken, [names.index(plan.steps[0]) + 1 for plan in plans], "the step taken and the plan's first"
        )
        return {self.problem.replay(list(steps)) for steps in {tuple(plan.steps) for plan in plans}}


class Dijkstra:
    def __init__(self, problem: Problem, count: int) -> None:
        self.problem, self.count = problem, count

    def feed(self, inputs: Inputs) -> None:
        pass

    def tick(self) -> None:
        self.plans = [self.find() for _ in range(self.count)]

    def find(self) -> list[str]:
        problem = self.problem
        frontier: list[tuple[int, list[str], State]] = [(0, [], problem.start)]
        cheapest = {tuple(problem.start.values()): 0}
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

    def result(self) -> set[tuple[int, int]]:
        return set(map(self.problem.replay, self.plans))


def run() -> Iterator[str]:
    # The peer's time for a plan does not depend on the size of the crowd, so a sample of it is enough.
    for name, problem, count, sample in (("boolean", SOLDIER, 1000, 100), ("numeric", SURVIVOR, 1, 1)):
        start = {key: np.full(count, value) for key, value in (problem.start | {"act": 0}).items()}
        times = race({"ours": Planners(problem, count), "peer": Dijkstra(problem, sample)}, [start] * 20)
        work = f"{name}, {count:,} agent{'s' * (count > 1)}"
        yield faster(work, times["ours"] / count, "plain Dijkstra", times["peer"] / sample, 20)
