"""A chart of 8 states, three deep; the time is for one agent's tick."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from ruamel.yaml import YAML

import gumption as gp
from benchmarks.harness import (
    DEFINITIONS,
    Inputs,
    Ours,
    Peer,
    at_most,
    duration,
    faster,
    race,
    random_inputs,
    seconds,
)

LEAVES = ("Idle", "Patrol", "Chase", "Attack", "Flee")
CHILDREN = {
    "Root": ("Alive", "Flee"),
    "Alive": ("Calm", "Combat"),
    "Calm": ("Idle", "Patrol"),
    "Combat": ("Chase", "Attack"),
}
TRANSITIONS = [
    ("Idle", "Patrol", "a.noise > 80.0"),
    ("Patrol", "Idle", "a.noise < 20.0"),
    ("Chase", "Attack", "a.dist < 10.0 and a.ammo > 5.0"),
    ("Attack", "Chase", "a.dist >= 10.0"),
    ("Calm", "Combat", "a.dist < 30.0"),
    ("Combat", "Calm", "a.dist >= 40.0"),
    ("Alive", "Flee", "a.hp < 15.0"),
    ("Flee", "Alive", "a.hp >= 30.0"),
]


class Charts(Ours):
    def result(self) -> Any:
        return [self.world.entities(state=leaf).ids.tolist() for leaf in LEAVES]


class Sismic(Peer):
    def __init__(self, crowd: gp.Group) -> None:
        from sismic.interpreter import Interpreter
        from sismic.model import BasicState, CompoundState, Statechart, Transition

        super().__init__(len(crowd))
        self.ids = crowd.ids.tolist()
        chart = Statechart("watchman")
        chart.add_state(CompoundState("Root", initial="Alive"), None)
        for parent, children in CHILDREN.items():
            for name in children:
                state = BasicState(name) if name in LEAVES else CompoundState(name, initial=CHILDREN[name][0])
                chart.add_state(state, parent)
        for source, target, guard in TRANSITIONS:
            chart.add_transition(Transition(source, target, guard=guard))
        self.runs = [Interpreter(chart, initial_context={"a": a}, ignore_contract=True) for a in self.crowd]
        self.tick()  # Its first step only enters the initial states, where ours may also take a transition.

    def tick(self) -> None:
        for run in self.runs:
            run.execute_once()

    def result(self) -> Any:
        active = [(id, run.configuration) for id, run in zip(self.ids, self.runs, strict=True)]
        return [[id for id, states in active if leaf in states] for leaf in LEAVES]


def wandering(count: int, ticks: int) -> Iterator[Inputs]:
    """`dist` moves 3 a tick and bounces between 0 and 100, so a few agents change state on every tick."""
    (start,) = random_inputs(count, 1)
    speed = np.where(np.arange(count) % 2, -3.0, 3.0)
    for tick in range(ticks):
        yield {**start, "dist": 100 - np.abs((start["dist"] + tick * speed) % 200 - 100)}


def quiet(evaluate: str, count: int) -> Charts:
    """A crowd that has settled, and whose fields no longer change."""
    definition = YAML(typ="safe").load(DEFINITIONS / "chart.yaml")
    definition["brain"]["chart"]["evaluate"] = evaluate
    side = Charts(definition, count)
    side.feed(*random_inputs(count, 1))
    side.world.step(5)
    return side


def regions(count: int, agents: int) -> str:
    """Each region goes round three states at random times."""

    def region(number: int) -> dict:
        names = [f"S{number}_{place}" for place in range(3)]
        onward = ([{"to": name, "after": "uniform(0.1, 1)"}] for name in names[1:] + names[:1])
        return {"states": {name: {"transitions": next(onward)} for name in names}}

    together = {"chart": {"regions": {f"R{number}": region(number) for number in range(count)}}}
    apart = {"parallel": [{"chart": region(number)} for number in range(count)]}
    sides = [Ours({"kind": "agent", "brain": brain}, agents) for brain in (together, apart)]
    blocks = [[seconds(partial(side.tick, 20)) / 20 for side in sides] for _ in range(23)]
    one, many = np.median(blocks[3:], axis=0)
    detail = f"{duration(one)}, as {count} charts {duration(many)}"
    return at_most(f"{count} regions, agents: {agents:,}", one / many, 1.5, detail=detail)


def run() -> Iterator[str]:
    for count, ticks, goal in ((30, 400, 10), (10_000, 20, 500)):
        ours = Charts("chart.yaml", count)
        times = race({"ours": ours, "peer": Sismic(ours.crowd)}, wandering(count, ticks), warm_up=5)
        yield faster(f"{count:,} agents", times["ours"] / count, "sismic", times["peer"] / count, goal)
    times = race({mode: quiet(mode, 100_000) for mode in ("on_change", "every_tick")}, [{}] * 40)
    asleep, polled = times["on_change"], times["every_tick"]
    detail = f"{duration(asleep)} over {duration(polled)} a tick"
    yield at_most("100,000 sleeping over polled", asleep / polled, 0.1, detail=detail)
    for count in (8, 12):
        yield from (regions(count, agents) for agents in (1, 200, 10_000))
