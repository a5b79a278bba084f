import logging

import pytest

import gumption as gp

ORE = {"kind": "ore", "fields": {"worth": 0, "by": {"type": "entity"}, "grade": {"one_of": ["low", "high"]}}}


def world_with(brain, **kind):
    world = gp.World(tick_rate=10)
    world.load({"kind": "miner", "fields": {"n": 0, "load": {"type": "entity"}}, "brain": brain, **kind})
    world.load(ORE)
    return world


def test_a_spawn_has_its_fields_and_is_known_to_its_spawner():
    made = {"spawn": "ore", "with": {"worth": "n * 2", "by": "me", "grade": "high"}, "into": "load"}
    world = world_with([{"add": {"n": 1}}, made])
    miners = [world.spawn("miner", n=n, pos=(n, 1)) for n in (3, 5)]
    events = world.step().of("spawned")
    assert [(e.entity, e.name, e.target) for e in events] == [(m.load, "ore", m) for m in miners]
    assert [(m.load.worth, m.load.by, m.load.grade, m.load.pos) for m in miners] == [
        (8, miners[0], "high", (3, 1)),
        (12, miners[1], "high", (5, 1)),
    ]


def test_ids_follow_the_spawners_and_not_the_nodes():
    spawn = {"spawn": "ore", "with": {"by": "me"}}
    world = world_with({"select": [{**spawn, "when": "n > 0"}, {**spawn, "into": "load"}]})
    miners = world.spawn_many("miner", 4, n=[0, 1, 0, 1])
    world.step()
    assert [ore.by for ore in world.entities("ore")] == list(miners)


def test_a_missing_value_spawns_nothing():
    world = world_with({"select": [{"spawn": "ore", "with": {"worth": "load.worth"}}, {"set": {"n": 1}}]})
    miner = world.spawn("miner")
    world.step()
    assert (miner.n, len(world.entities("ore"))) == (1, 0)


def test_two_agents_may_despawn_one_entity():
    world = world_with({"select": [{"despawn": "load"}, {"add": {"n": 1}}]})
    ore, gone = world.spawn("ore"), []
    miners = world.spawn_many("miner", 2, load=ore)
    world.bind(ore, "sprite", on_gone=gone.append)
    assert [(e.entity, e.target) for e in world.step().of("despawned")] == [(ore, miners[0])]
    assert gone == ["sprite"]
    world.step()
    assert miners["n"].tolist() == [1, 1]
    assert len(set(world.spawn_many("ore", 2).ids.tolist())) == 2


def test_despawning_halts_the_brain_whose_hook_may_spawn():
    state = {"run": [{"add": {"n": 1}}, {"despawn": "me"}], "exit": {"spawn": "ore", "with": {"worth": "n"}}}
    world = world_with({"chart": {"states": {"Alive": state}}}, body={"speed": 1})
    miner = world.spawn("miner", pos=(2, 2))
    assert [e.type for e in world.step() if e.entity == miner][-1] == "despawned"
    assert [(ore.worth, ore.pos) for ore in world.entities()] == [(1, (2, 2))]
    world.step()


def test_a_new_agent_thinks_and_moves_from_the_next_tick():
    world = world_with({"once": {"spawn": "bolt"}})
    fields = {"tag": {"type": "object", "default": []}}
    world.load({"kind": "bolt", "fields": fields, "body": {"speed": 10}, "brain": {"move_to": [9, 0]}})
    world.spawn("miner")
    world.step()
    (bolt,) = world.entities("bolt")
    assert (bolt.pos, bolt.tag) == ((0, 0), [])
    world.step()
    assert bolt.pos == (1, 0)


@pytest.mark.parametrize(("options", "most", "errors"), [({}, 100_000, 1), ({"limit": 5}, 5, 0)])
def test_a_runaway_spawner_stops_at_its_limit(caplog, options, most, errors):
    world = world_with({"spawn": "miner", **options})
    miner = world.spawn("miner")
    with caplog.at_level(logging.ERROR, "gumption"):
        world.step(19)
    assert len(world.entities("miner")) == most
    assert caplog.text.count("give it a `limit`") == errors
    assert f"at its limit of {most:,}" in str(miner.why())


@pytest.mark.parametrize(
    ("brain", "message"),
    [
        ({"spawn": "ore", "with": {"wroth": 1}}, 'ore has no field "wroth"'),
        ({"spawn": "ore", "with": {"worth": "me"}}, "ore.worth takes float"),
        ({"spawn": "ore", "into": "n"}, "own entity fields"),
        ({"spawn": "oar"}, 'there is no kind "oar"'),
        ({"despawn": "n"}, "takes entities"),
    ],
)
def test_mistakes_are_found_before_the_first_tick(brain, message):
    with pytest.raises(gp.DefinitionError, match=message):
        world_with(brain).step()


def test_a_rollback_gives_the_same_ids_again():
    made = {"spawn": "ore", "with": {"worth": "random()"}, "into": "load"}
    world = world_with([made, {"wait": "random() * 0.5"}, {"despawn": "load", "when": "random() < 0.7"}])
    miners = world.spawn_many("miner", 20)
    world.keep_history(40)
    world.step(10)

    def run():
        return [(e.type, e.entity.id) for e in world.step(20)], world.checksum()

    first = run()
    assert {type_ for type_, _ in first[0]} == {"spawned", "despawned"}
    world.rollback(20)
    assert run() == first
    assert "spawn ore" in str(miners[0].why(tick=0))


MINE = {"spawn": "ore", "with": {"by": "me"}}


@pytest.mark.parametrize(
    "brain",
    [
        {"utility": {"actions": [{"name": "mine", "when": "n < 2", "run": [MINE, {"add": {"n": 1}}]}]}},
        {"htn": {**MINE, "when": "n < 2", "effects": {"n": "n + 1"}}},
        {
            "goap": {
                "goals": [{"name": "rich", "want": "n >= 2"}],
                "actions": [{"name": "mine", "run": MINE, "effects": {"n": "n + 1"}}],
            }
        },
    ],
)
def test_any_technique_spawns_and_a_recording_plays_it(brain, tmp_path):
    world = world_with(brain)
    miner = world.spawn("miner")
    with world.record(tmp_path / "mine.rec"):
        world.step(9)
    assert [ore.by for ore in world.entities("ore")] == [miner, miner]
    assert gp.open_recording(tmp_path / "mine.rec").verify() == world.checksum()
