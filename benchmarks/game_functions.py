"""Brains that call the game's Python functions."""

import statistics
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

import numpy as np

import gumption as gp
from benchmarks.harness import FIELDS, Agent, Ours, Peer, at_most, duration, race, random_inputs, seconds

READ = {name: (lambda me, get=attrgetter(name): get(me)) for name in FIELDS}
CURVES = {"Linear": lambda t: t, "AntiLinear": lambda t: 1 - t, "Square": lambda t: t * t}
ACTIONS = [
    [(FIELDS[(a + c) % 4], list(CURVES)[(a // 4 + a + 2 * c) % 3]) for c in range(3)] for a in range(8)
]


class Considerations(Ours):
    """8 actions of 3 considerations, each of which is a function of one agent."""

    def __init__(self, count: int) -> None:
        actions = [
            {
                "name": f"a{number}",
                "considerations": [{"function": f"read_{f}", "max": 100, "curve": c} for f, c in row],
            }
            for number, row in enumerate(ACTIONS)
        ]
        brain = {"utility": {"compensation": "none", "actions": actions}}
        super().__init__({"kind": "npc", "fields": dict.fromkeys(FIELDS, 0), "brain": brain}, count)
        for name, read in READ.items():
            self.world.function(f"read_{name}")(lambda me, *, read=read: read(me))

    def result(self) -> list[str]:
        return list(self.crowd.choices)


class ByHand(Peer):
    """The loop that a game would write, over plain objects and the same functions."""

    def tick(self) -> None:
        self.chosen = list(map(self.choose, self.crowd))

    @staticmethod
    def choose(agent: Agent) -> int:
        best, winner = 0.0, -1
        for number, considerations in enumerate(ACTIONS):
            score = 1.0
            for field, curve in considerations:
                score *= CURVES[curve](min(max(READ[field](agent) / 100, 0.0), 1.0))
            if score > best:
                best, winner = score, number
        return winner

    def result(self) -> list[str]:
        return [f"a{number}" for number in self.chosen]


def workers(count: int, targets: Any, register: Callable[[gp.World], object], jobs: int) -> gp.World:
    world = gp.World()
    work = {"name": "work", "targets": targets, "considerations": [{"input": "like(target)"}]}
    register(world)
    world.spawn_many(world.load({"kind": "job"}), jobs)
    world.spawn_many(world.load({"kind": "worker", "brain": {"utility": {"actions": [work]}}}), count)
    world.step(2)
    return world


def python_calls(world: gp.World) -> Counter[str]:
    """The Python functions that one tick enters, by name."""
    calls: Counter[str] = Counter()
    sys.setprofile(lambda frame, event, _: calls.update([frame.f_code.co_name] * (event == "call")))
    world.step()
    sys.setprofile(None)
    return calls


def batch_calls() -> Iterator[str]:
    def like(agents: gp.Group, targets: gp.Group) -> np.ndarray:
        return np.full(len(agents), 0.5)

    def register(world: gp.World) -> None:
        world.function("like", batch=True)(like)
        world.fetcher("jobs", batch=True)(lambda agents: [world.entities("job")] * len(agents))

    world = workers(1, "nearby(job, 9)", register, 200)
    detail = f"a tick takes {duration(statistics.median(seconds(world.step) for _ in range(99)))}"
    yield at_most("a batch function over 200 targets", python_calls(world)["like"], 1, " calls", detail)
    few, many = (workers(count, {"fetcher": "jobs"}, register, 4) for count in (100, 10_000))
    extra = python_calls(many).total() - python_calls(few).total()
    detail = f"a tick takes {duration(statistics.median(seconds(many.step) for _ in range(9)))}"
    yield at_most("a batch fetcher for 10,000, over 100", extra, 0, " more Python calls", detail)


def run() -> Iterator[str]:
    for count, ticks, limit in ((1, 400, 5), (5, 400, 2), (1000, 20, 1)):
        times = race({"ours": Considerations(count), "hand": ByHand(count)}, random_inputs(count, ticks))
        detail = f"{duration(times['ours'])}, by hand {duration(times['hand'])}"
        yield at_most(
            f"24 Python considerations for {count:,}", times["ours"] / times["hand"], limit, detail=detail
        )
    yield from batch_calls()
