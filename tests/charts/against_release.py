"""Plays random charts that call the game, draw numbers and are overridden, and notes all that can be seen.

With release 0.1.0 and `tests` on the path, running this file writes release-0.1.0.json.
"""

import hashlib
import json
import random
from pathlib import Path

from chart_generator import FIELDS, random_chart, random_inputs

import gumption as gp

EXPECTED = Path(__file__).with_name("release-0.1.0.json")
SEEDS, AGENTS, TICKS = range(32), 9, 30


def varied(seed):
    draw, chart = random.Random(seed), random_chart(seed)

    def vary(part):
        for item in list(part.values()) if isinstance(part, dict) else part if isinstance(part, list) else ():
            vary(item)
        if not isinstance(part, dict):
            return
        for key in "when", "exit_when":
            if key in part and draw.random() < 0.4:
                part[key] = f"({part[key]}) and {'allows()' if seed % 2 else 'uniform(0, 1) < 0.8'}"
        if "score" in part and seed % 2 and draw.random() < 0.4:
            part["score"] += " + bonus()"
        if "after" in part and draw.random() < 0.3:
            part["after"] = "uniform(0, 0.4)"

    vary(chart)
    for key, value in (
        ("evaluate", "on_change"),
        ("signals", "queued"),
        ("chain", "all"),
        ("scope", "parent"),
        ("hysteresis", 0.2),
    ):
        if draw.random() < 0.3:
            chart[key] = value
    return chart


def play(seed):
    """For each tick: the checksum, the calls to the game, the events, the states and the traces."""
    world, calls, draw = gp.World(seed=seed, tick_rate=10), [], random.Random(seed)

    @world.function("allows", batch=True)
    def allows(agents):
        calls.append(["allows", agents.ids.tolist()])
        return agents["n"] != 3

    @world.function("bonus", batch=True)
    def bonus(agents):
        calls.append(["bonus", agents.ids.tolist()])
        return agents["delay"] / 8

    chart = {"chart": varied(seed)}
    brain = chart if seed % 3 else {**chart, "when": "delay != 5 or a"}
    world.load({"kind": "agent", "fields": FIELDS, "brain": brain})
    agents = list(world.spawn_many("agent", AGENTS))
    if seed % 4 < 2:
        world.trace(agents[0])
    for row in random_inputs(seed, AGENTS, TICKS):
        for agent, (writes, signals) in zip(agents, row, strict=True):
            for name, value in writes.items():
                agent[name] = value
            for signal in signals:
                agent.signal(signal)
        overrides = [
            ("active", False),
            ("active", True),
            ("max_steps", 1),
            ("max_stack", 1),
            ("evaluate", "on_change"),
        ]
        setattr(draw.choice(agents[-3:]).chart, *draw.choice(overrides))
        events = [[event.entity.id, event.type, event.name, dict(event.data)] for event in world.step()]
        states = [[agent.states, agent.chart.stack, agent.chart.waiting] for agent in agents]
        if world.tick % 5 == 0:
            agents[1].why()  # It may say more in a later release, but asking must change nothing.
        yield [world.checksum(), calls.copy(), events, states, agents[0].trace]
        calls.clear()


def digest(seed):
    return hashlib.sha256(json.dumps(list(play(seed))).encode()).hexdigest()[:16]


if __name__ == "__main__":
    if gp.__version__ != "0.1.0":
        raise SystemExit(f"This needs release 0.1.0, not {gp.__version__}.")
    EXPECTED.write_text(json.dumps([digest(seed) for seed in SEEDS], indent=1) + "\n")
