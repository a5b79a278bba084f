"""Sequence and select, against a reference that ticks one agent."""

import random

import pytest

import gumption as gp
from gumption import FAILURE, RUNNING, SKIPPED, SUCCESS

FLAGS = ("a", "b", "c")
AGENTS, TICKS = 6, 25


def random_tree(rng, depth=3):
    if depth and (depth == 3 or rng.random() < 0.5):
        children = [random_tree(rng, depth - 1) for _ in range(rng.randint(depth == 3, 4))]
        node = {rng.choice(["sequence", "select"]): children, "reactive": rng.random() < 0.5}
    else:
        check, add = {"check": rng.choice(FLAGS)}, {"add": {"n": rng.randint(1, 99)}}
        flip = {"set": {rng.choice(FLAGS): f"not {rng.choice(FLAGS)}"}}
        wait, do = {"wait": f"{rng.randint(0, 3)} ticks"}, {"do": "act", "with": {"tag": rng.getrandbits(30)}}
        node = rng.choice([check, check, add, flip, wait, do, do])
    return node | {"when": rng.choice(FLAGS)} if rng.random() < 0.3 else node


def unfused(node):
    """The same tree with every condition put to the game, which keeps nodes from sharing a program."""
    changed = {key: f"same({node[key]})" for key in ("check", "when") if key in node}
    return (
        node | changed | {key: list(map(unfused, node[key])) for key in ("sequence", "select") if key in node}
    )


def result_of(tag, agent, tick):
    return (RUNNING, RUNNING, SUCCESS, FAILURE, SKIPPED)[(tag * (tick + 3) + agent * 7) % 101 % 5]


def children_of(node):
    return node.get("sequence", node.get("select", []))


def may_run(node):
    return "wait" in node or "do" in node or any(map(may_run, children_of(node)))


class Reference:
    """`running` has an entry for each running node: a wait's last tick, or a composite's running child."""

    def __init__(self, number):
        self.number, self.now = number, 0
        self.fields, self.running, self.log = {"n": 0}, {}, []

    def tick(self, node):
        if "when" in node and not self.fields[node["when"]]:
            self.halt(node)
            return FAILURE
        key = next(iter(node))
        return getattr(self, key)(node, node[key])

    def halt(self, node):
        if self.running.pop(id(node), None) is not None:
            if "do" in node:
                self.log.append(("halt", node["with"]["tag"]))
            for child in children_of(node):
                self.halt(child)

    def settle(self, node, status, memory=True):
        self.running.pop(id(node), None)
        if status == RUNNING:
            self.running[id(node)] = memory
        return status

    def check(self, node, flag):
        return SUCCESS if self.fields[flag] else FAILURE

    def add(self, node, amounts):
        self.fields["n"] += amounts["n"]
        return SUCCESS

    def set(self, node, writes):
        self.fields |= {flag: not self.fields[text.removeprefix("not ")] for flag, text in writes.items()}
        return SUCCESS

    def wait(self, node, text):
        end = self.running.get(id(node), self.now + int(text.split()[0]))
        return self.settle(node, RUNNING if self.now < end else SUCCESS, end)

    def do(self, node, key):
        tag = node["with"]["tag"]
        self.log += [("tick", tag)] if id(node) in self.running else [("start", tag), ("tick", tag)]
        return self.settle(node, result_of(tag, self.number, self.now))

    def select(self, node, children):
        return self.sequence(node, children, FAILURE)

    def sequence(self, node, children, go_on=SUCCESS):
        old = self.running.get(id(node), 0)
        for index in range(0 if node["reactive"] else old, len(children)):
            child = children[index]
            if go_on == FAILURE and index < old and self.fields.get(child.get("when")) and may_run(child):
                self.halt(children[old])
            if (status := self.tick(child)) not in (go_on, SKIPPED):
                if index != old:
                    self.halt(children[old])
                return self.settle(node, status, index)
        return self.settle(node, go_on)


@pytest.mark.parametrize("form", [dict, unfused])
def test_random_trees_behave_as_the_reference_does(form):
    for seed in range(120):
        rng = random.Random(seed)
        compare(random_tree(rng), form, rng, seed)


def compare(tree, form, rng, seed):
    world, logs = gp.World(), [[] for _ in range(AGENTS)]
    fields = {"n": 0, "number": {"type": "int"}, **dict.fromkeys(FLAGS, False)}
    world.load({"kind": "bot", "fields": fields, "brain": form(tree)})
    world.function("same")(lambda me, flag: flag)

    @world.action("act")
    def act(me, tag):
        logs[me.number].append(("tick", tag))
        return result_of(int(tag), me.number, world.tick)

    act.on_start(lambda me, tag: logs[me.number].append(("start", tag)))
    act.on_halt(lambda me, tag: logs[me.number].append(("halt", tag)))
    crowd = world.spawn_many("bot", AGENTS, number=list(range(AGENTS)))
    references = [Reference(number) for number in range(AGENTS)]
    for now in range(TICKS):
        for bot, reference in zip(crowd, references, strict=True):
            for flag in rng.sample(FLAGS, 1 if now else 3):
                bot[flag] = reference.fields[flag] = rng.random() < 0.6
            reference.now = now
            reference.tick(tree)
        world.step()
        for name in ("n", *FLAGS):
            assert crowd[name].tolist() == [r.fields[name] for r in references], (seed, now, name)
    crowd.despawn()
    for reference in references:
        reference.halt(tree)
    assert logs == [reference.log for reference in references], seed


@pytest.mark.parametrize(
    "first",
    [
        {"when": "on", "check": "n > 0"},
        {"when": "same(on)", "check": "n > 0"},
        {"when": "on", "use": "guarded"},
    ],
)
def test_a_branch_that_cannot_start_leaves_the_running_one_alone(make, first):
    brain = {"reactive": True, "select": [first, [{"wait": "3 ticks"}, {"emit": "done"}]]}
    world, _ = make(brain, tasks={"guarded": {"when": "n > 0", "wait": 1}})
    world.function("same")(lambda me, flag: flag)
    assert [event.tick for event in world.step(4)] == [3]


def test_the_old_branch_cleans_up_before_a_guarded_one_starts(make):
    world, bot = make({"reactive": True, "select": [{"when": "n > 0", "do": "chase"}, {"do": "patrol"}]})
    world.external_action("chase")
    world.external_action("patrol")
    world.step()
    bot.n = 1
    assert [(e.type, e.name) for e in world.step()] == [
        ("action_cancelled", "patrol"),
        ("action_started", "chase"),
    ]
