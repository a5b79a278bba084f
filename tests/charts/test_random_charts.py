"""Random charts on random inputs: a batch of agents must do what a one-agent interpreter does."""

from collections import Counter, defaultdict
from functools import cache

import pytest
from chart_generator import FIELDS, START, random_chart, random_inputs
from chart_reference import TICK_RATE, Agent, Chart

import gumption as gp

SEEDS = range(62, 76)
AGENTS, TICKS = 6, 36
MOVES = ("state_exited", "transition_fired", "state_entered")
FEATURES = [
    *(f"entered {kind}" for kind in ("regions", "parallel", "final", "transient")),
    *(f"fired {operation}" for operation in ("to", "push", "pop", "targetless")),
    *(f"fired {trigger}" for trigger in ("automatic", "after", "signal", "done", "result")),
    *(f"fired {what}" for what in ("any", "local", "interrupt", "debounce", "together")),
    *(f"won by {key}" for key in ("interrupt", "depth", "priority", "score", "order")),
    *(f"hook {node}" for node in ("set", "emit", "raise", "signal")),
    *(
        "GuardFalse",
        "UtilityBelowThreshold",
        "CooldownActive",
        "DebounceActive",
        "StackOverflow",
        "StackEmpty",
    ),
    *("ExitNotReady", "PendingExit", "forced", "min_time", "exit_when", "shallow history", "deep history"),
    *("chained", "step limit", "raised signal fired", "signal kept", "signal dropped", "restart"),
]


def by_reference(chart, inputs):
    """What each agent showed after each tick, and how often each feature had an effect."""
    seen, chart = Counter(), Chart(chart)
    agents = [Agent(chart, START, seen) for _ in inputs[0]]
    ticks = []
    for row in inputs:
        for agent, (writes, signals) in zip(agents, row, strict=True):
            agent.fields |= writes
            agent.mail.update(signals)
            agent.step()
        ticks.append(
            [
                {
                    "moves": agent.moves,
                    "emitted": agent.emitted,
                    "states": sorted(state.name for state in agent.active),
                    "fields": (agent.fields["n"], agent.fields["log"]),
                }
                for agent in agents
            ]
        )
    return ticks, seen


class Crowd:
    def __init__(self, chart, count=AGENTS):
        self.world = gp.World(tick_rate=TICK_RATE)
        self.world.load({"kind": "agent", "fields": FIELDS, "brain": {"chart": chart}})
        self.agents = list(self.world.spawn_many("agent", count))

    def step(self, row):
        for agent, (writes, signals) in zip(self.agents, row, strict=True):
            if agent.alive:
                for name, value in writes.items():
                    agent[name] = value
                for signal in signals:
                    agent.signal(signal)
        events = defaultdict(list)
        for event in self.world.step():
            events[event.entity.id].append((event.type, event.name))
        return [
            {
                "moves": [event for event in events[agent.id] if event[0] in MOVES],
                "emitted": [name for kind, name in events[agent.id] if kind == "emitted"],
                "states": sorted(agent.states) if agent.alive else [],
                "fields": (agent.n, agent.log) if agent.alive else None,
            }
            for agent in self.agents
        ]


def inputs_for(seed):
    return random_inputs(seed, AGENTS, TICKS)


@cache
def expected(seed):
    return by_reference(random_chart(seed), inputs_for(seed))


@cache
def polled(seed):
    crowd = Crowd(random_chart(seed))
    return [crowd.step(row) for row in inputs_for(seed)]


def assert_same(ticks, wanted):
    for tick, rows in enumerate(zip(ticks, wanted, strict=True)):
        for agent, (ours, theirs) in enumerate(zip(*rows, strict=True)):
            assert ours == theirs, f"agent {agent} on tick {tick}"


def test_the_random_charts_exercise_every_feature():
    counts = [expected(seed)[1] for seed in SEEDS]
    times = sum(counts, Counter())
    charts = Counter(feature for seen in counts for feature in +seen)
    assert [feature for feature in FEATURES if times[feature] < 10 or charts[feature] < 3] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_a_batch_does_what_the_reference_does_for_each_agent(seed):
    assert_same(polled(seed), expected(seed)[0])


@pytest.mark.parametrize("seed", SEEDS)
def test_sleeping_agents_do_what_polled_ones_do(seed):
    crowd = Crowd(random_chart(seed) | {"evaluate": "on_change"})
    assert_same([crowd.step(row) for row in inputs_for(seed)], polled(seed))


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_a_restored_world_replays_the_unbroken_run(seed):
    crowd = Crowd(random_chart(seed) | {"evaluate": "on_change" if seed % 4 < 2 else "every_tick"})
    inputs, middle = inputs_for(seed), TICKS // 2
    for row in inputs[:middle]:
        crowd.step(row)
    saved = crowd.world.snapshot()
    unbroken = [(crowd.step(row), crowd.world.checksum()) for row in inputs[middle:]]
    crowd.world.restore(saved)
    assert [(crowd.step(row), crowd.world.checksum()) for row in inputs[middle:]] == unbroken


@pytest.mark.parametrize("seed", SEEDS[1::2])
def test_entries_and_exits_balance_when_agents_are_despawned(seed):
    crowd = Crowd(random_chart(seed))
    inside = [set() for _ in crowd.agents]
    for tick, row in enumerate(inputs_for(seed)[: 3 * AGENTS + 1]):
        if tick and tick % 3 == 0:
            crowd.agents[tick // 3 - 1].despawn()
        for states, shown in zip(inside, crowd.step(row), strict=True):
            for kind, name in shown["moves"]:
                if kind != "transition_fired":
                    assert (name in states) == (kind == "state_exited")
                    states ^= {name}
            assert sorted(states) == shown["states"]
        assert [bool(states) for states in inside] == [agent.alive for agent in crowd.agents]
    assert not any(inside)


def state(*transitions, **keys):
    return {"transitions": list(transitions), **keys}


def test_a_local_self_transition_does_not_keep_a_state_that_another_region_exits():
    regions = {
        "Left": {"states": {"A": state({"to": "A", "local": True})}},
        "Right": {"states": {"B": state({"to": "Out"})}},
    }
    assert states_by_tick({"Both": {"regions": regions}, "Out": {}}, 2) == ["Out", "Out"]


def test_timers_resume_after_a_pop_that_runs_hooks():
    states = {
        "A": state({"push": "S", "cooldown": "99 ticks"}, {"to": "B", "after": "4 ticks"}),
        "B": {},
        "S": state({"pop": True}, exit={"emit": "recovered"}),
    }
    assert states_by_tick(states, 6) == list("SAAAAB")


def test_a_push_starts_its_own_debounce_again():
    states = {"A": state({"push": "S", "when": "not a", "debounce": "3 ticks"}), "S": state({"pop": True})}
    assert states_by_tick(states, 8) == list("AAASAAAS")


def test_deep_history_of_a_parallel_state_outranks_the_shallow_history_of_its_region():
    inner = {"states": {"A": state({"to": "B"}), "B": state({"to": "Out"})}}
    region = {"history": "shallow", "states": {"Inner": inner}}
    states = {"All": {"parallel": True, "history": "deep", "states": {"Region": region}}}
    assert states_by_tick(states | {"Out": state({"to": "All"})}, 3)[-1] == "All B Inner Region"


def states_by_tick(states, ticks):
    crowd = Crowd({"states": states}, count=1)
    return [" ".join(crowd.step([({}, [])])[0]["states"]) for _ in range(ticks)]
