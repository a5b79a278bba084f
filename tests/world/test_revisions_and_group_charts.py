import msgspec
import pytest

import gumption as gp
from gumption.server.limits import Limits
from gumption.server.service import Service

CHART = {"chart": {"states": {"A": {"transitions": [{"after": "0.1s", "to": "B"}]}, "B": {}}}}


def test_a_revision_follows_the_values_of_the_fields():
    world = gp.World()
    world.load({"kind": "k", "fields": {"a": 0.0, "b": 0.0}, "brain": {"set": {"b": 1}}})
    group = world.spawn_many("k", 2)
    agent, start, checksum = group[0], group[0].revision, world.checksum()
    agent.a = -0.0
    assert group.revisions.tolist() == [start, start]
    agent.a = 0.0
    assert world.checksum() == checksum
    agent.a = 1
    written = agent.revision
    world.step()
    assert len({start, written, *group.revisions.tolist()}) == 4


def test_a_field_hides_a_member():
    world = gp.World()
    world.load({"kind": "k", "fields": {"revision": 7, "revisions": 8, "chart": 9}, "brain": CHART})
    group = world.spawn_many("k", 1)
    assert (group[0].revision, group[0].revisions, group[0].chart, group["chart"][0]) == (7, 8, 9, 9)
    assert group.chart.active == [True]


def test_a_group_sets_all_its_charts_or_none():
    world = gp.World()
    world.load({"kind": "k", "brain": CHART})
    world.load({"kind": "rock"})
    group = world.spawn_many("k", 3)
    world.spawn("rock")
    world.step()
    with pytest.raises(gp.UsageError, match="rock has no chart"):
        world.entities().chart.active = False
    with pytest.raises(gp.UsageError, match="max_steps"):
        group.chart.set(active=False, max_steps=0)
    assert group.chart.active == [True] * 3
    group[1:].chart.active = False
    for _ in range(10):
        world.step()
    assert [agent.states for agent in group] == [["B"], ["A"], ["A"]]


def test_the_server_has_revisions_charts_and_saved_agents():
    service = Service(None, None, Limits())

    def call(method, **params):
        return msgspec.json.decode(msgspec.json.encode(service.call(method, params, False)))

    call("world.create")
    call("world.load", definition={"kind": "k", "fields": {"friend": {"type": "entity"}}, "brain": CHART})
    call("entities.create", kind="k", ids=["ann", "bob"])
    before = call("entities.revisions", ids=["ann", "bob"])
    call("entity.update", id="ann", fields={"friend": "bob"})
    after = call("entities.revisions", ids=["ann", "bob"])
    assert (after[0] != before[0], after[1]) == (True, before[1])
    assert call("entities.chart", ids=["ann"], active=False)["active"] == [False]
    data = call("entity.save", id="ann")["data"]
    call("entities.remove", ids=["ann", "bob"])
    call("entities.create", kind="k", ids=["cy", "bob"])
    call("entity.restore", id="ann", data=data)
    assert call("entity.get", id="ann")["friend"] == "bob"
    assert call("entities.chart", ids=["ann", "bob"])["active"] == [False, True]
