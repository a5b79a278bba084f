"""Few agents and many kinds, with no game code, beside 0.1.0; the time is for a whole tick."""

import statistics
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML

import gumption as gp
from benchmarks import chart, goap, htn
from benchmarks.beside_release import ROUNDS, Race, Trial, scene
from benchmarks.harness import (
    DEFINITIONS,
    Inputs,
    Ours,
    at_most,
    demo,
    duration,
    random_inputs,
    seconds,
)

BLOCK = 50
TICKS = (1 + ROUNDS) * BLOCK


def guard_scenario(kinds: int, each: int) -> dict[str, Any]:
    """The stealth demo, with its guards' kind copied."""
    scenario = demo("stealth")
    guard, *others = scenario["kinds"]
    posts = [spawn for spawn in scenario["spawn"] if spawn["kind"] == "guard"]
    scenario["kinds"] = others + [guard | {"kind": f"guard{i}", "tags": ["guard"]} for i in range(kinds)]
    scenario["spawn"] = [spawn for spawn in scenario["spawn"] if spawn["kind"] != "guard"]
    scenario["spawn"] += [posts[i % len(posts)] | {"kind": f"guard{i // each}"} for i in range(kinds * each)]
    return scenario


def guards(kinds: int, each: int) -> Trial:
    return scene(gp.load_scenario(guard_scenario(kinds, each)))


def definition(technique: str) -> dict[str, Any]:
    if technique == "goap":
        return goap.definition(goap.SOLDIER)
    text = (DEFINITIONS / f"{technique.replace('htn', 'troll')}.yaml").read_text()
    for number, name in enumerate(htn.OPERATORS):  # Each of the troll's operators is a write, not a call.
        text = text.replace(f"do: {name}", f"set: {{act: {number}}}")
    read = YAML(typ="safe").load(text)
    return read | {"fields": {"act": 0} | read["fields"]}


def inputs(technique: str, count: int) -> Iterator[Inputs]:
    if technique == "goap":  # Their plans have six steps.
        starts = goap.soldiers(count, TICKS)
        return (start if tick % 8 == 0 else {} for tick, start in enumerate(starts))
    make = {"chart": chart.wandering, "htn": htn.situations}.get(technique, random_inputs)
    return iter(make(count, TICKS))


def one_brain(technique: str, count: int) -> Trial:
    side = (chart.Charts if technique == "chart" else Ours)(definition(technique), count)
    return Trial(side, inputs(technique, count))


class Mixed:
    """Kinds of one to three agents, whose brains use each technique in turn."""

    def __init__(self, kinds: int) -> None:
        world, self.groups = gp.World(), []
        for number in range(kinds):
            technique = ("tree", "chart", "utility", "htn", "goap")[number % 5]
            kind = world.load(definition(technique) | {"kind": f"kind{number}"})
            frames = list(inputs(technique, count := 1 + number % 3))
            self.groups.append((world.spawn_many(kind, count), iter(frames)))
        self.tick = world.step

    def feed(self, _: Inputs) -> None:
        for group, frames in self.groups:
            for name, column in next(frames).items():
                group[name] = column

    def result(self) -> Any:
        return [(agent.act, agent.states) for group, _ in self.groups for agent in group]


def mixed(kinds: int) -> Trial:
    return Trial(Mixed(kinds))


def first_tick(work: str, scenario: dict[str, Any]) -> str:
    """Everybody plans on the first tick, so it is also run again after a restore, to show what is set-up."""
    pairs = []
    for _ in range(5):
        world = gp.load_scenario(scenario)
        world.prepare()
        start = world.snapshot()
        first, again = seconds(world.step), []
        following = statistics.median(seconds(world.step) for _ in range(20))
        for _ in range(5):
            world.restore(start)
            world.prepare()
            again.append(seconds(world.step))
        pairs.append((first, following, statistics.median(again)))
    first, following, again = map(statistics.median, zip(*pairs, strict=True))
    detail = f"{duration(first)}, then {duration(following)}; run again {duration(again)}"
    return at_most(f"first tick of {work}", first / following, 3, detail=detail)


def run() -> Iterator[str]:
    with Race() as race:
        yield race.line("the stealth demo, 5 guards", 5, 150, guards, 1, 5)
        yield race.line("30 kinds of 2 guards", 10, BLOCK, guards, 30, 2)
        yield race.line("30 kinds of five techniques", 10, BLOCK, mixed, 30)
        for technique in ("chart", "htn", "utility"):
            for count in (1, 10):
                yield race.line(f"{technique}, agents: {count}", 8, BLOCK, one_brain, technique, count)
    brain = {"select": [{"when": "hp < 30", "wait": 1}, {"wander": 3}]}
    kinds = [
        {"kind": f"k{i}", "fields": {"hp": 100}, "body": {"speed": 2}, "brain": brain} for i in range(100)
    ]
    spawn = [{"kind": kind["kind"], "count": 2} for kind in kinds]
    yield first_tick("100 kinds of wanderers", {"scenario": "wanderers", "kinds": kinds, "spawn": spawn})
    yield first_tick("30 kinds of guards", guard_scenario(30, 2))
