"""Kinds that are loaded one at a time, and brains that are far too large."""

import gc

import pytest

import gumption as gp
from gumption.brains.context import NodeContext

AGENT = {
    "kind": "villager",
    "fields": {"used": 0},
    "brain": {"utility": {"offers_within": 20, "actions": [{"name": "idle", "priority": 0.01}]}},
}


def thing(number, run=None):
    offer = {"name": "use", "priority": 1 + number, "run": run or {"set": {"used": number}}}
    return {"kind": f"thing{number}", "offers": [offer]}


def loaded(*kinds):
    world = gp.World()
    for kind in kinds:
        world.load(kind)
    return world


@pytest.fixture
def built(monkeypatch):
    specs, child = [], NodeContext.child
    monkeypatch.setattr(NodeContext, "child", lambda self, spec: specs.append(spec) or child(self, spec))
    return specs


def test_each_offer_is_built_a_few_times_whatever_the_order(built):
    things, checksums = [thing(number) for number in range(30)], set()
    for kinds in [AGENT, *things], [*things, AGENT]:
        built.clear()
        world = loaded(*kinds)
        villager = world.spawn("villager")
        world.spawn("thing7")
        world.step(2)
        assert villager.used == 7
        assert len(built) < 4 * len(things)
        checksums.add(world.checksum())
    assert len(checksums) == 1


def test_a_mistake_in_an_offer_refuses_its_own_load_and_keeps_the_earlier_ones():
    world = loaded(AGENT, thing(1), thing(2))
    with pytest.raises(gp.DefinitionError, match="thirst"):
        world.load(thing(3, {"set": {"thirst": 0}}))
    villager = world.spawn("villager")
    world.spawn("thing2")
    world.step()
    assert villager.used == 2


def test_a_load_that_spoils_an_earlier_offer_is_refused():
    well = thing(1, {"set": {"used": "target.depth"}}) | {"fields": {"depth": 3}}
    world = loaded(AGENT, well)
    with pytest.raises(gp.DefinitionError, match="depth"):
        world.load(thing(2) | {"fields": {"depth": "deep"}})


def test_a_fork_has_the_offers_that_were_just_loaded():
    world = loaded(AGENT, thing(1), thing(2)).fork()
    villager = world.spawn("villager")
    world.spawn("thing2")
    world.step()
    assert villager.used == 2


def test_offers_that_pass_the_limit_on_nodes_together_are_refused(monkeypatch):
    for module in "brains.context", "engine.definitions.offers":
        monkeypatch.setattr(f"gumption.{module}.MAX_NODES", 50)
    run = [{"wait": 1}] * 20
    world = loaded(AGENT, thing(1, run), thing(2, run))
    with pytest.raises(gp.DefinitionError, match="at most 50 nodes"):
        world.load(thing(3, run))


RECURSIVE = {"t": {"parameters": {"p": 1}, "select": [{"wait": 1}, [{"use": "t"}, {"use": "t"}]]}}


def test_a_recursive_task_is_refused_before_it_is_built(built):
    with pytest.raises(gp.DefinitionError, match=r"(?s)20,000 nodes.*max_depth"):
        loaded({"kind": "k", "tasks": RECURSIVE, "brain": {"htn": {"use": "t"}}})
    assert not built


@pytest.mark.parametrize(
    "brain", [{"htn": {"use": "t"}, "max_depth": 3}, {"htn": {"use": "t", "max_depth": 3}}]
)
def test_it_loads_with_a_smaller_depth(brain):
    loaded({"kind": "k", "tasks": RECURSIVE, "brain": brain})


@pytest.mark.parametrize("enabled", [True, False])
def test_loading_leaves_the_collector_as_it_was(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        with pytest.raises(gp.DefinitionError):
            loaded(AGENT, {"kind": "k", "brain": {"check": "nothing"}})
        assert gc.isenabled() == enabled
    finally:
        gc.enable()
