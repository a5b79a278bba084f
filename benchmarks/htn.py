"""A troll's recursive domain of 10 operators; the time is for one agent's plan.

Every troll's plan is cleared before each tick. Gumption's time is a whole step, which also starts the plans: it
calls each first operator, records its events and makes its effects. GTPyhop only plans.
"""

import contextlib
import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.harness import Inputs, Ours, faster, race, random_inputs

STRATEGIES = ("recursive_dfs", "iterative_greedy", "iterative_dfs_backtracking")

# Each gives the writes, or None where it does not apply.
OPERATORS: dict[str, Callable[[Any], dict[str, Any] | None]] = {
    "NavigateToEnemy": lambda s: {"location": "enemy"},
    "DoTrunkSlam": lambda s: {"trunk_health": s.trunk_health - 1},
    "FindTrunk": lambda s: {"heading_for": "trunk"},
    "NavigateToTrunk": lambda s: {"location": "trunk"},
    "UprootTrunk": lambda s: {"trunk_health": 3},
    "NavToLastEnemyLoc": lambda s: {"location": "last_seen", "can_see": True},
    "RegainLOSRoar": lambda s: {"seen_recently": False} if s.can_see else None,
    "ChooseBridge": lambda s: {"heading_for": "bridge"},
    "NavigateToBridge": lambda s: {"location": "bridge"},
    "CheckBridge": lambda s: {"heading_for": "home"},
}
METHODS: dict[str, list[Callable[[Any], Any]]] = {
    "BeTrunkThumper": [
        lambda s: s.can_see and [("AttackEnemy",)],
        lambda s: s.seen_recently and [("NavToLastEnemyLoc",), ("RegainLOSRoar",)],
        lambda s: [("ChooseBridge",), ("NavigateToBridge",), ("CheckBridge",)],
    ],
    "AttackEnemy": [
        lambda s: s.trunk_health > 0 and [("NavigateToEnemy",), ("DoTrunkSlam",)],
        lambda s: [("FindTrunk",), ("NavigateToTrunk",), ("UprootTrunk",), ("AttackEnemy",)],
    ],
}


def situations(count: int, ticks: int) -> Iterator[Inputs]:
    for drawn in random_inputs(count, ticks):
        yield {
            "can_see": drawn["dist"] < 50,
            "seen_recently": drawn["noise"] > 50,
            "trunk_health": np.where(drawn["ammo"] > 50, 3, 0),
        }


class Trolls(Ours):
    def __init__(self, count: int) -> None:
        super().__init__("troll.yaml", count)
        for name in OPERATORS:
            self.world.action(name, batch=True)(lambda trolls: None)
        self.tick = self.step

    def feed(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.crowd.clear_plan()
        super().feed(inputs)

    def step(self) -> None:
        self.events = self.world.step()

    def result(self) -> list[tuple[str, list[str]]]:
        """The operator that the timed step ran, and the whole plan from the same inputs."""
        ran = {event.entity.id: event.name for event in self.events.of("action_succeeded")}
        super().feed(self.inputs)
        return [
            (ran[troll.id], plan.steps) for troll, plan in zip(self.crowd, self.crowd.plan(), strict=True)
        ]


class Gtpyhop:
    def __init__(self, strategy: str) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            import gtpyhop

            gtpyhop.set_verbose_level(0)
            self.domain = gtpyhop.Domain("troll")
        self.hop, self.strategy = gtpyhop, strategy
        gtpyhop.declare_actions(*map(self.action, OPERATORS))
        for task, methods in METHODS.items():
            gtpyhop.declare_task_methods(task, *methods)

    @staticmethod
    def action(name: str) -> Callable[[Any], Any]:
        operator = OPERATORS[name]

        def apply(state: Any) -> Any:
            if (writes := operator(state)) is None:
                return False
            vars(state).update(writes)
            return state

        apply.__name__ = name
        return apply

    def feed(self, inputs: Inputs) -> None:
        self.hop.set_current_domain(self.domain)
        self.hop.set_recursive_planning(self.strategy)
        self.states = [
            self.hop.State(
                "troll", location="home", heading_for="home", **dict(zip(inputs, row, strict=True))
            )
            for row in zip(*(column.tolist() for column in inputs.values()), strict=True)
        ]

    def tick(self) -> None:
        self.plans = [self.hop.find_plan(state, [("BeTrunkThumper",)]) for state in self.states]

    def result(self) -> list[tuple[str, list[str]]]:
        return [(plan[0][0], [step[0] for step in plan]) for plan in self.plans]


def run() -> Iterator[str]:
    trial = race({strategy: Gtpyhop(strategy) for strategy in STRATEGIES}, situations(300, 10))
    quickest = min(trial, key=trial.__getitem__)
    yield f"GTPyhop's quickest strategy is {quickest}"
    for count, ticks, goal in ((30, 200, None), (10_000, 9, 100)):
        times = race({"ours": Trolls(count), "peer": Gtpyhop(quickest)}, situations(count, ticks))
        yield faster(f"{count:,} agents", times["ours"] / count, "GTPyhop", times["peer"] / count, goal)
