"""Very many agents within one range."""

import numpy as np
import pytest

import gumption as gp


def spread(count, side, seed=0):
    return np.random.default_rng(seed).uniform(0, side, (count, 2))


def watchers(world, **sight):
    senses = {"attitudes": {"foe": "hostile", "folk": "neutral"}, "sight": {"range": 20, **sight}}
    world.load(
        {"kind": "watcher", "faction": "watch", "senses": senses | {"notices": ["hostile", "neutral"]}}
    )
    for faction in ("foe", "folk"):
        world.load({"kind": faction, "faction": faction, "fields": {"pos": [0.0, 0.0]}})


def remembered(agent):
    return {memory.entity.id for memory in agent.memories}


@pytest.mark.parametrize("cone", [60, 200, 360])
@pytest.mark.parametrize("foes", [3, 1500])
def test_in_a_throng_an_agent_remembers_the_nearest_hostiles_and_then_others(cone, foes):
    world = gp.World()
    watchers(world, cone=cone)
    places = {"foe": spread(foes, 4, 1), "folk": spread(3000, 4, 2)}
    ids = {kind: [one.id for one in world.spawn_many(kind, len(at), pos=at)] for kind, at in places.items()}
    agents = world.spawn_many("watcher", 30, pos=spread(30, 4, 3), facing=(1, 0))
    world.step()
    for agent in agents:
        ranked = []
        for kind, at in places.items():
            offsets = at - tuple(agent.pos)
            gaps = np.hypot(*offsets.T)
            seen = np.flatnonzero(offsets[:, 0] / gaps >= np.cos(np.radians(cone / 2)))
            ranked += [ids[kind][i] for i in seen[np.argsort(gaps[seen])]]
        assert remembered(agent) == set(ranked[:4])


def test_a_throng_behind_a_wall_does_not_hide_one_who_is_farther_off():
    cells = np.ones((12, 12), bool)
    cells[:, 3] = False
    world = gp.World(map=cells)
    watchers(world, cone=360)
    world.spawn_many("foe", 1000, pos=np.add(spread(1000, 1), (4.1, 1)))
    far, agent = world.spawn("foe", pos=(1.5, 10.5)), world.spawn("watcher", pos=(2.5, 1.5))
    world.step()
    assert remembered(agent) == {far.id}


def test_on_one_spot_an_agent_keeps_those_that_it_knows():
    world = gp.World()
    watchers(world)
    agent = world.spawn("watcher")
    world.spawn_many("foe", 1000, pos=(50, 0))
    known = world.spawn_many("foe", 4)
    world.step()
    for foe in world.entities("foe"):
        foe.pos = (0, 0)
    assert not world.step(3).of("forgot")
    assert remembered(agent) == {one.id for one in known}


def flock(count, side, threads=1):
    world = gp.World(threads=threads)
    world.load({"kind": "bird", "body": {"speed": 1}, "brain": {"flock": "bird", "radius": 10}})
    return world, world.spawn_many("bird", count, pos=spread(count, side))


@pytest.mark.parametrize("side", [0, 1])
def test_a_throng_of_birds_spreads_out_alike_on_any_number_of_threads(side):
    (world, birds), (other, _) = flock(3000, side), flock(3000, side, threads=2)
    before = birds["pos"].std(axis=0)
    world.step(10)
    other.step(5)
    other.restore(other.snapshot())
    other.step(5)
    assert world.checksum() == other.checksum()
    assert (birds["pos"].std(axis=0) > before + 0.05).all()


def test_targets_on_one_spot_are_the_first_1024_and_those_elsewhere_all_count():
    world = gp.World()
    world.load({"kind": "thing", "fields": {"pos": [0.0, 0.0], "worth": 0.0}})
    action = {"name": "take", "targets": "nearby(thing, 5)", "considerations": [{"input": "target.worth"}]}
    action["run"] = {"set": {"taken": "target"}}
    fields = {"pos": [0.0, 0.0], "taken": {"type": "entity"}}
    agent = world.spawn(
        world.load({"kind": "k", "fields": fields, "brain": {"utility": {"actions": [action]}}})
    )
    things = list(world.spawn_many("thing", 2000, worth=np.linspace(0.1, 0.9, 2000)))
    world.step(2)
    assert agent.taken == things[1023]
    things[1500].pos = (1, 0)
    world.step(2)
    assert agent.taken == things[1500]
