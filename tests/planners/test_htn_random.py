"""Random domains on random inputs: a batch of agents must do what a one-agent planner and executor does."""

import random
from collections import Counter
from functools import cache

import pytest
from htn_reference import MAX_DEPTH, START, Agent, random_domain, random_writes
from planners.htn_rig import Rig, htn

import gumption as gp

SEEDS = range(40)
AGENTS, TICKS = 6, 20
OUTCOMES = [gp.SUCCESS] * 5 + [gp.RUNNING] * 4 + [gp.FAILURE]


@cache
def outcome(number, tick, name):
    return random.Random(f"{number} {tick} {name}").choice(OUTCOMES)


def inputs(seed):
    """For each tick and agent: the game's writes, and whether it asks for a new plan."""
    chance = random.Random(seed)
    return [
        [(random_writes(chance, 0.15 if tick else 1), chance.random() < 0.4) for _ in range(AGENTS)]
        for tick in range(TICKS)
    ]


@cache
def by_reference(seed, backtracking, replan):
    (root, tasks, _), seen, ticks = random_domain(seed), Counter(), []
    agents = [
        Agent(
            root,
            tasks,
            backtracking == "full",
            lambda name, number=number: outcome(number, len(ticks), name),
            seen,
        )
        for number in range(AGENTS)
    ]
    for row in inputs(seed):
        shown = []
        for agent, (writes, update) in zip(agents, row, strict=True):
            changed = {name for name, value in writes.items() if value != agent.fields[name]}
            update |= replan == "on_change" and bool(changed & agent.watched)
            agent.fields = agent.fields | writes
            found = agent.plan()
            steps = [step.name for step in found[0]] if found else []
            shown.append({"plan": steps, "calls": agent.tick(update), "fields": agent.fields})
        ticks.append(shown)
    return ticks, seen


class Crowd(Rig):
    def __init__(self, seed, **options):
        root, tasks, names = random_domain(seed)
        super().__init__(htn(root, max_depth=MAX_DEPTH, **options), AGENTS, names, tasks=tasks)
        self.agents = list(self.crowd)

    def outcome(self, me, name):
        return outcome(self.agents.index(me), self.now, name)

    def play(self, row):
        for agent, (writes, update) in zip(self.agents, row, strict=True):
            for name, value in writes.items():
                agent[name] = value
            if update:
                agent.replan()
        plans, self.now = self.crowd.plan(), self.world.tick
        self.step()
        return [
            {
                "plan": plan.steps,
                "calls": self.calls[agent.id],
                "fields": {name: agent[name] for name in START},
            }
            for agent, plan in zip(self.agents, plans, strict=True)
        ]


@pytest.mark.parametrize("backtracking", ["local", "full"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_crowd_plans_and_acts_as_the_reference_does(seed, backtracking):
    replan = "on_request" if seed % 4 < 2 else "on_change"
    crowd = Crowd(seed, replan=replan, backtrack=backtracking)
    for tick, (row, expected) in enumerate(
        zip(inputs(seed), by_reference(seed, backtracking, replan)[0], strict=True)
    ):
        assert crowd.play(row) == expected, f"tick {tick} of {random_domain(seed)[:2]}"


def test_the_random_domains_reach_every_rule():
    seen = sum((by_reference(seed, "full", "on_change")[1] for seed in SEEDS), Counter())
    rules = [
        "planned",
        "replaced",
        "kept",
        "no plan",
        "condition failed",
        "halted",
        "select reopened",
        "FAILURE",
        "depth 3",
        "too deep",
    ]
    assert [rule for rule in rules if seen[rule] < 20] == []
    assert (
        sum(
            by_reference(seed, "full", "on_change")[0] != by_reference(seed, "local", "on_change")[0]
            for seed in SEEDS
        )
        >= 3
    )


@pytest.mark.parametrize("options", [{}, {"replan": "on_request"}, {"budget": 5}])
@pytest.mark.parametrize("seed", SEEDS[:4])
def test_a_restore_in_mid_plan_replays_exactly(seed, options):
    crowd, rows = Crowd(seed, **options), inputs(seed)
    for row in rows[:7]:
        crowd.play(row)
    saved = crowd.world.snapshot()
    first = [(crowd.play(row), crowd.world.checksum()) for row in rows[7:14]]
    for other in (crowd, Crowd(seed, **options)):
        other.world.restore(saved)
        assert [(other.play(row), other.world.checksum()) for row in rows[7:14]] == first
