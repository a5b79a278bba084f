import math

import numpy as np
import pytest

import gumption as gp

ENTITY, SQUAD = {"type": "entity"}, {"type": "list", "of": "entity"}


def world_with(brain, fields, **options):
    world = gp.World(**options)
    world.load({"kind": "a", "fields": fields, "brain": brain})
    return world


def test_others_are_seen_as_they_were_and_own_writes_at_once():
    brain = [{"add": {"hp": 1}}, {"set": {"seen": "foe.hp", "own": "hp"}}]
    world = world_with(brain, {"hp": 0, "seen": 0, "own": 0, "foe": ENTITY})
    crowd = world.spawn_many("a", 3, hp=[10, 20, 30])
    crowd["foe"] = [crowd[1], crowd[0], crowd[2]]
    world.step()
    assert list(crowd["seen"]) == [20, 10, 31]
    assert list(crowd["own"]) == [11, 21, 31]


def test_remote_writes_commit_in_entity_order_across_kinds_and_nodes():
    world = gp.World(globals={"last": 0, "total": 0})
    world.load({"kind": "box", "fields": {"hp": 0}})
    for kind, verb in (("setter", "set"), ("adder", "add")):
        brain = [
            {verb: {"box.hp": "k", "globals.last": "k"}},
            {"add": {"globals.total": "k + globals.total"}},
        ]
        world.load({"kind": kind, "fields": {"k": 0, "box": ENTITY}, "brain": brain})
    box = world.spawn("box")
    for kind, k in (("adder", 1), ("setter", 10), ("adder", 100), ("setter", 1000), ("adder", 10000)):
        world.spawn(kind, k=k, box=box)
    world.step()
    assert (box.hp, world.globals.last, world.globals.total) == (11000, 11000, 11111)


def test_a_write_through_a_list_reaches_each_living_member_that_has_the_field():
    world = world_with({"add": {"squad.hp": 5, "squad.pos.y": 1}}, {"squad": SQUAD})
    world.load({"kind": "b", "fields": {"hp": 1}})
    world.load({"kind": "rock", "fields": {}})
    first, gone, rock = world.spawn("b"), world.spawn("b"), world.spawn("rock")
    for _ in range(2):
        world.spawn("a", squad=[first, gone, rock])
    gone.despawn()
    heir = world.spawn("b")
    world.step()
    assert (first.hp, first.pos, rock.pos, heir.hp, heir.pos) == (11, (0, 2), (0, 2), 1, (0, 0))


def test_a_set_that_fails_writes_nothing():
    brain = {"set": {"hp": 1, "globals.alarm": True, "foe.hp": 0}}
    world = world_with(brain, {"hp": 5, "foe": ENTITY}, globals={"alarm": False})
    me = world.spawn("a")
    world.step()
    assert (me.hp, world.globals.alarm) == (5, False)


def test_a_write_goes_to_the_entity_that_an_earlier_write_chose():
    world = world_with({"set": {"foe": "nearest(b)", "foe.hp": 3}}, {"foe": ENTITY})
    world.load({"kind": "b", "fields": {"hp": 1}})
    world.spawn("a")
    other = world.spawn("b")
    world.step()
    assert other.hp == 3


HUNTER = {
    "kind": "hunter",
    "fields": {"foe": ENTITY, "squad": SQUAD, "aim": [0, 0, 0], "middle": [0, 0, 0]},
    "brain": [
        {"check": "foe.mood == calm and wet in foe.seasons and foe.mood in [calm]"},
        {"set": {"aim": "normalize(foe.home)", "middle": "mean(squad.home)"}},
        {"set": {"foe.mood": "angry", "foe.seasons": "[dry, wet]", "foe.home": "lair() if foe else aim"}},
    ],
}
PREY = {
    "kind": "prey",
    "fields": {
        "home": [0, 0, 2],
        "mood": {"one_of": ["calm", "angry"]},
        "seasons": {"type": "list", "one_of": ["dry", "wet"], "default": ["wet"]},
    },
}


@pytest.mark.parametrize("kinds", [(HUNTER, PREY), (PREY, HUNTER)])
def test_kinds_load_in_either_order(kinds):
    world = gp.World()
    for kind in kinds:
        world.load(kind)
    world.function("lair")(lambda me: (1, 2, 3))
    prey = world.spawn("prey")
    hunter = world.spawn("hunter", foe=prey, squad=[prey])
    world.step()
    assert (hunter.aim, hunter.middle) == ((0, 0, 1), (0, 0, 2))
    assert (prey.mood, prey.seasons, prey.home) == ("angry", ["dry", "wet"], (1, 2, 3))


@pytest.mark.parametrize("dimensions", [2, 3])
def test_nearby_and_nearest_agree_with_brute_force(dimensions):
    rng, world = np.random.default_rng(1), gp.World(dimensions=dimensions)
    brain = {
        "set": {"count": "nearby(thing, reach)", "close": "nearest(thing, reach)", "any": "nearest(thing)"}
    }
    fields = {"reach": 0, "count": {"type": "int"}, "close": ENTITY, "any": ENTITY}
    world.load({"kind": "a", "tags": ["thing"], "fields": fields, "brain": brain})
    world.load({"kind": "b", "tags": ["thing"]})
    for _ in range(3):
        world.spawn_many("b", 20)
        world.spawn_many("a", 40, reach=rng.integers(0, 5, 40))
        for gone in list(world.entities())[::7]:
            gone.despawn()
        everyone = world.entities(tag="thing")
        everyone["pos"] = rng.integers(-8, 8, (len(everyone), dimensions))  # Whole numbers make ties.
        world.step()
        places = [(one, one.pos) for one in everyone]
        for me in world.entities("a"):
            here = me.pos
            gaps = [
                (sum((p - q) ** 2 for p, q in zip(here, at, strict=True)), one)
                for one, at in places
                if one != me
            ]
            gap, closest = min(gaps, key=lambda pair: pair[0])
            assert me.count == sum(math.sqrt(gap) <= me.reach for gap, _ in gaps)
            assert (me.any, me.close) == (closest, closest if gap <= me.reach**2 else None)


DRAWS = [{"set": {"a": "random()", "b": "random()"}}, {"set": {"c": "random()", "die": "randint(1, 6)"}}]


def drawing(count, seed=1):
    world = world_with(DRAWS, dict.fromkeys(["a", "b", "c", "die"], 0), seed=seed)
    return world, world.spawn_many("a", count)


def test_an_agent_draws_the_same_alone_and_in_a_crowd():
    (alone, one), (crowded, many), (reseeded, other) = drawing(1), drawing(600), drawing(1, seed=2)
    for world in (alone, crowded, reseeded):
        world.step(2)
    assert one[0].a == many[0].a != other[0].a


def test_draws_differ_by_agent_place_node_and_tick():
    world, crowd = drawing(600)
    drawn = []
    for _ in range(2):
        world.step()
        drawn += [*crowd["a"], *crowd["b"], *crowd["c"]]
    assert len(set(drawn)) == 3600
    assert np.mean(drawn) == pytest.approx(0.5, abs=0.02)
    assert set(crowd["die"]) == {1, 2, 3, 4, 5, 6}


def test_a_place_that_is_reached_again_in_a_tick_draws_again():
    action = {
        "name": "look",
        "targets": "nearby(b, 1)",
        "considerations": [{"input": "note(random())"}],
        "run": {"check": True},
    }
    world, drawn = world_with({"utility": {"actions": [action]}}, {}), []
    world.function("note")(lambda me, number: drawn.append(number) or 0.5)
    world.load({"kind": "b"})
    world.spawn("a")
    world.spawn_many("b", 5)
    world.step()
    assert len(set(drawn)) == len(drawn) == 5


def test_draws_repeat_after_a_restore_even_in_another_world():
    (world, crowd), (other, _) = drawing(5), drawing(0)
    world.step(3)
    saved = world.snapshot()
    world.step()
    expected = list(crowd["a"])
    for again in (world, other):
        again.restore(saved)
        again.step()
        assert list(again.entities("a")["a"]) == expected
