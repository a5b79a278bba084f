import json
import re

import numpy as np
import pytest
from support import ROOT

import gumption as gp
from gumption.world.checking import check_file

WORK = [{"do": "work", "with": {"n": n}} for n in (0, 1)]


def make(node_class, count=1, **keys):
    """The agents' `work` never ends, and the log has its halts."""
    world, log = gp.World(tick_rate=10), []
    fields = {"on": True, "a": 0, "b": 0, "foe": {"type": "entity"}}
    world.load(
        {"kind": "bot", "fields": fields, "brain": {"node": "mine", "when": "on", "children": WORK, **keys}}
    )
    world.action("work")(lambda me, n: gp.RUNNING).on_halt(lambda me, n: log.append((me.id, n)))
    bots = world.spawn_many("bot", count)
    if node_class:
        world.node("mine")(node_class)
    return world, bots, log


class Both(gp.CustomNode):
    def tick(self, agents, **_):
        for child in reversed(self.children):
            child.tick(agents)
        if (agents["a"] < 0).any():
            raise ValueError("oops")
        return np.where(agents["a"] > 0, gp.SUCCESS, gp.RUNNING)

    def halt(self, agents):
        agents.add("b", 1)


def test_the_manuals_example_takes_turns_and_rolls_back():
    children = [{"add": {"a": 1}}, [{"wait": "1 tick"}, {"add": {"b": 1}}]]
    world, bots, _ = make(None, 2, node="take_turns", children=children)
    section = (ROOT / "docs/trees.md").read_text().split("## Your own nodes")[1]
    exec(re.search(r"```python\n(.*?)```", section, re.S)[1], {"world": world, "gp": gp, "np": np})
    bots[1].on = False
    world.step()
    bots[1].on = True
    saved = world.snapshot()
    assert "turn = 1" in str(bots[0].why())
    checksums = []
    for _ in range(2):
        world.restore(saved)
        world.step(3)
        assert (bots["a"].tolist(), bots["b"].tolist()) == ([2, 1], [1, 1])
        checksums.append(world.checksum())
    assert checksums[0] == checksums[1]


def test_its_fields_count_in_the_checksum():
    def checksum(value):
        class Keep(gp.CustomNode):
            fields = {"x": 0}  # noqa: RUF012

            def tick(self, agents):
                self.write(agents, "x", value)

        world, _, _ = make(Keep)
        world.step()
        return world.checksum()

    assert checksum(1) == checksum(1) != checksum(2)


def test_finishing_halts_the_running_children_but_not_the_node():
    world, bots, log = make(Both, 2)
    bots[1].a = 1
    world.step()
    assert log == [(bots[1].id, 0), (bots[1].id, 1)]
    assert bots["b"].tolist() == [0, 0]


def test_only_running_agents_are_halted_and_only_once():
    world, bots, log = make(Both, 2)
    bots[1].on = False
    world.step()
    bots["on"] = False
    world.step(2)
    assert (bots["b"].tolist(), log) == ([1, 0], [(bots[0].id, 0), (bots[0].id, 1)])


@pytest.mark.parametrize("how", ["despawn", "replace", "lose a value"])
def test_a_running_node_is_halted_however_it_ends(how):
    world, (bot,), log = make(Both, **{"with": {"x": "foe.a"}})
    bot.foe = bot
    world.step()
    if how == "despawn":
        bot.despawn()
    elif how == "replace":
        world.node("mine")(type("Other", (Both,), {}))
    else:
        bot.foe = None
    world.step()
    assert log == [(bot.id, 0), (bot.id, 1)]


def test_an_exception_halts_the_children_and_is_raised_after_the_tick():
    world, (bot,), log = make(Both)
    bot.a = -1
    with pytest.raises(gp.CallbackError, match='node "mine" raised ValueError') as caught:
        world.step()
    assert (caught.value.entity, world.tick, log) == (bot.id, 1, [(bot.id, 0), (bot.id, 1)])


def test_statuses_follow_the_groups_order_and_a_repeated_member_is_ticked_once():
    seen = []

    class Shuffle(gp.CustomNode):
        def tick(self, agents):
            seen.extend(self.children[0].tick(agents[[2, 0, 2]]))

    world, bots, _ = make(Shuffle, 3, children=[[{"add": {"b": 1}}, {"check": "a > 0"}]])
    bots[2].a = 1
    world.step()
    assert (seen, bots["b"].tolist()) == ([gp.SUCCESS, gp.FAILURE, gp.SUCCESS], [1, 0, 1])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda self, agents, everyone: self.children[0].tick(everyone), "only agents that its parent"),
        (lambda self, agents, everyone: self.children[0].tick(agents[0]), "expected a group"),
        (lambda self, agents, everyone: self.read(agents, "x"), 'has no field "x"'),
        (lambda self, agents, everyone: "done", "returns SUCCESS"),
    ],
)
def test_misuse_is_explained(body, message):
    class Bad(gp.CustomNode):
        def tick(self, agents):
            return body(self, agents, bots)

    world, bots, _ = make(Bad, 2)
    bots[1].on = False
    with pytest.raises(gp.CallbackError, match=message):
        world.step()


def test_a_halt_cannot_start_children():
    world, bots, _ = make(type("Bad", (Both,), {"halt": lambda self, agents: self.children[0].tick(agents)}))
    world.step()
    bots["on"] = False
    with pytest.raises(gp.CallbackError, match="cannot tick its children"):
        world.step()


def test_bad_classes_are_refused():
    register = gp.World().node("mine")
    with pytest.raises(gp.UsageError, match="subclass of CustomNode"):
        register(dict)
    with pytest.raises(gp.UsageError, match="needs a method tick"):
        register(gp.CustomNode)
    with pytest.raises(gp.DefinitionError, match=r"Bad\.fields"):
        register(type("Bad", (Both,), {"fields": {"x": {"type": "nope"}}}))


def test_a_class_can_refuse_its_children():
    class One(Both):
        def __init__(self):
            if len(self.children) != 1:
                raise ValueError("it takes one child")

    with pytest.raises(gp.DefinitionError, match="it takes one child"):
        make(One)[0].step()


def test_an_unregistered_key_is_listed_and_refused_at_the_first_step(tmp_path):
    with pytest.raises(gp.DefinitionError, match='the node "mine" is not registered'):
        make(None)[0].step()
    path = tmp_path / "tree.json"
    path.write_text(json.dumps({"node": "mine", "children": WORK}))
    report = check_file(path)
    assert (report.problems, [need[:2] for need in report.needs]) == (
        [],
        [("action", "work"), ("node", "mine")],
    )
