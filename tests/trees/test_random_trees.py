"""Random trees on random inputs: a batch of agents must do what a one-agent interpreter does."""

from collections import Counter, defaultdict
from functools import cache

import pytest
from tree_generator import CHAINS, START, random_inputs, random_tree
from tree_reference import Agent, scripted

import gumption as gp

SEEDS = range(150, 300)
AGENTS, TICKS = 5, 20
CONDITIONS = ("check", "when", "fail_if", "succeed_if", "skip_if", "while", "if")
FORMS = [
    *("do", "sequence", "sequence reactive", "sequence yields", "sequence memory", "sequence memory yields"),
    *("select", "select reactive", "select yields", "parallel", "parallel reactive", "parallel finish_all"),
    *("if", "if reactive", "switch", "switch reactive", "recover", "round_robin", "round_robin wrap"),
    *("try", "try catch_on_halt", "invert", "force", "repeat", "retry", "until", "timeout", "delay"),
    *("cooldown", "once", "once skip", "rate_limit", "guard"),
]
FEATURES = [
    *(f"{form} {outcome}" for form in FORMS for outcome in ("SUCCESS", "FAILURE", "RUNNING", "HALTED")),
    *("check SUCCESS", "check FAILURE", "set SUCCESS", "add SUCCESS", "wait SUCCESS", "wait HALTED"),
    *(f"{form} SKIPPED" for form in FORMS if form not in ("until", "round_robin")),
    *("wait until", "when halts", "taken over", "yielded", "memory resumes", "success out of reach"),
    *("test RUNNING", "test SKIPPED", "if changes branch", "switch changes branch", "recovered"),
    *("loop yields", "loop restarts at once", "until halts", "timed out", "cooling down", "rate limited"),
    *("fail_if", "succeed_if", "skip_if", "while halts"),
    *(f"hook {key}" for key in ("on_success", "on_failure", "on_halt", "catch")),
]


def reporting(tree):
    """A brain that leaves the tree's result in fields, since a root's own result is shown nowhere."""
    hooks = {"on_success": {"set": {"result": 1}}, "on_failure": {"set": {"result": 2}}}
    return [{"guard": tree, **hooks}, {"set": {"passed": 1}}]


RESULTS = {(1, 1): gp.SUCCESS, (2, 0): gp.FAILURE, (0, 0): gp.RUNNING, (0, 1): gp.SKIPPED}


def unfused(part):
    """The same tree with every condition put to the game, which keeps nodes from sharing a program."""
    if isinstance(part, list):
        return list(map(unfused, part))
    if not isinstance(part, dict):
        return part
    return {
        key: f"same({value})" if key in CONDITIONS and isinstance(value, str) else unfused(value)
        for key, value in part.items()
    }


def shown(result, fields, calls, events):
    own = {name: value for name, value in fields.items() if name not in ("result", "passed")}
    return {"calls": calls, "events": events, "result": result, "fields": own}


def by_reference(tree, inputs):
    """What each agent showed on each tick and then on despawning, and how often each feature had an effect."""
    seen, ticks = Counter(), []
    agents = [Agent(START | {"number": number}, seen) for number in range(len(inputs[0]))]
    for now, row in enumerate([*inputs, None]):
        ticks.append([])
        for number, agent in enumerate(agents):
            agent.now, agent.calls, agent.events = now, [], []
            if row:
                agent.fields |= row[number]
            result = agent.tick(tree) if row else agent.halt(tree)
            ticks[-1].append(shown(result, agent.fields if row else {}, agent.calls, agent.events))
    return ticks, seen


class Crowd:
    """`runs` holds the tag of each open run, going by the events alone."""

    def __init__(self, tree, count=AGENTS):
        self.world = world = gp.World(seed=1, tick_rate=1)
        self.calls, self.runs = defaultdict(list), {}
        world.load({"kind": "agent", "fields": START, "brain": reporting(tree)})
        world.function("same")(lambda me, holds: holds)

        @world.action("act")
        def act(me, tag):
            self.calls[me.id].append(("tick", tag))
            me.calls += 1
            return scripted(tag, me.number, me.calls)

        act.on_start(lambda me, tag: self.calls[me.id].append(("start", tag)))
        act.on_halt(lambda me, tag: self.calls[me.id].append(("halt", tag)))
        self.group = world.spawn_many("agent", count, number=list(range(count)))
        self.agents = list(self.group)

    def step(self, row):
        for agent, writes in zip(self.agents, row, strict=True):
            if agent.alive:
                for name, value in {**writes, "result": 0, "passed": 0}.items():
                    agent[name] = value
        events = defaultdict(list)
        for event in self.world.step():
            self.account_for(event)
            events[event.entity.id].append((event.type.removeprefix("action_"), event.data["tag"]))
        calls, self.calls = self.calls, defaultdict(list)
        return [self.show(agent, calls[agent.id], events[agent.id]) for agent in self.agents]

    def show(self, agent, calls, events):
        for call, event in (("start", "started"), ("halt", "cancelled")):
            assert [tag for what, tag in calls if what == call] == [t for what, t in events if what == event]
        if not agent.alive:
            return shown(None, {}, calls, events)
        fields = {name: agent[name] for name in START}
        return shown(RESULTS[fields["result"], fields["passed"]], fields, calls, events)

    def account_for(self, event):
        leaf = (event.entity.id, event.data["tag"])
        if event.type == "action_started":
            assert event.run not in self.runs
            assert leaf not in self.runs.values(), "started while it was running"
            self.runs[event.run] = leaf
        else:
            assert self.runs.pop(event.run, None) == leaf, "ended without a start"

    def despawn(self):
        self.group.despawn()
        return self.step([{}] * len(self.agents))


def inputs_for(seed):
    return random_inputs(seed, AGENTS, TICKS)


@cache
def expected(seed):
    return by_reference(random_tree(seed), inputs_for(seed))


def compare(tree, inputs, wanted):
    crowd = Crowd(tree, len(inputs[0]))
    for tick, (row, theirs) in enumerate(zip([*inputs, None], wanted, strict=True)):
        for agent, ours in enumerate(crowd.step(row) if row else crowd.despawn()):
            assert ours == theirs[agent], f"agent {agent} on tick {tick} of {tree}"
    assert not crowd.runs


def test_the_random_trees_exercise_every_node():
    counts = [expected(seed)[1] for seed in SEEDS]
    times = sum(counts, Counter())
    trees = Counter(feature for seen in counts for feature in +seen)
    assert [feature for feature in FEATURES if times[feature] < 3] == []
    assert [feature for feature in FEATURES if trees[feature] < 2 and "SKIPPED" not in feature] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_a_batch_does_what_the_reference_does_for_each_agent(seed):
    compare(random_tree(seed), inputs_for(seed), expected(seed)[0])


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_conditions_that_call_the_game_change_nothing(seed):
    compare(unfused(random_tree(seed)), inputs_for(seed), expected(seed)[0])


@pytest.mark.parametrize("seed", range(20))
def test_trees_of_only_sequences_and_selects_do_what_the_reference_does(seed):
    tree, inputs = random_tree(seed, CHAINS), inputs_for(seed)
    compare(tree, inputs, by_reference(tree, inputs)[0])


@pytest.mark.parametrize("seed", range(1000, 1033))
def test_every_run_ends_once_and_replays_alike_through_despawn_and_restore(seed):
    crowd, inputs = Crowd(random_tree(seed, chance=True)), inputs_for(seed)[:14]

    def play(first, last):
        ticks = []
        for tick in range(first, last):
            if tick % 4 == 0 and tick:
                crowd.agents[tick // 4].despawn()
            ticks.append((crowd.step(inputs[tick]), crowd.world.checksum()))
            assert {owner for owner, _ in crowd.runs.values()} <= {a.id for a in crowd.agents if a.alive}
        return ticks

    play(0, 6)
    saved, runs = crowd.world.snapshot(), dict(crowd.runs)
    unbroken = play(6, len(inputs))
    crowd.world.restore(saved)
    assert not crowd.calls
    crowd.runs = runs
    assert play(6, len(inputs)) == unbroken
    for agent in crowd.agents:
        if agent.alive:
            agent.despawn()
    crowd.step(inputs[0])
    assert not crowd.runs


@pytest.mark.parametrize(
    ("keys", "shares"),
    [
        ({"random": True}, {0: 1 / 4, 1: 1 / 4, 2: 1 / 4, 3: 1 / 4}),
        ({"weights": [1, 0, "k", "-k"]}, {0: 1 / 4, 2: 3 / 4}),
    ],
)
def test_a_select_by_chance_tries_each_child_at_most_once_until_one_succeeds(keys, shares):
    crowd = Crowd({"select": [{"do": "act", "with": {"tag": tag}} for tag in range(4)], **keys}, 40)
    tried, firsts = defaultdict(list), Counter()
    for _ in range(40):
        for agent, row in enumerate(crowd.step([{"k": 3}] * 40)):
            tried[agent] += row["events"]
            if row["result"] == gp.RUNNING:
                continue
            events = tried.pop(agent)
            tags, endings = [tag for _, tag in events[::2]], [ending for ending, _ in events[1::2]]
            assert [tag for _, tag in events[1::2]] == tags
            assert len(set(tags)) == len(tags)
            assert set(endings[:-1]) <= {"failed", "skipped"}
            if endings[-1] == "succeeded":
                assert row["result"] == gp.SUCCESS
                assert set(tags) <= set(shares)
            else:
                assert row["result"] == (gp.FAILURE if "failed" in endings else gp.SKIPPED)
                assert set(tags) == set(shares)
            firsts[tags[0]] += 1
    assert {tag: count / firsts.total() for tag, count in firsts.items()} == pytest.approx(shares, abs=0.06)
