import pytest

import gumption as gp

UNIT = {
    "kind": "unit",
    "faction": "red",
    "fields": {"hates": False, "war": False, "declares": False},
    "senses": {"sight": {"range": 10}},
    "brain": [
        {"set": {"hates": "is_hostile(nearest(unit, 50))", "war": "attitude(me, 'blue') == hostile"}},
        {"when": "declares", "set_attitude": "hostile", "towards": "nearest(unit, 50)"},
    ],
}
WAR = {"red": {"blue": "hostile"}}


def sides(attitudes=None, kind=UNIT):
    world = gp.load_scenario({"tick_rate": 10, "kinds": [kind], "attitudes": attitudes or {}})
    return world, world.spawn("unit"), world.spawn("unit", faction="blue", pos=(3, 0))


def test_one_kind_fights_on_two_sides():
    world, red, blue = sides(WAR)
    world.spawn_many("unit", 30, faction="green", pos=(1, 0))
    world.step()
    assert (red.threat, blue.threat, red.war, blue.war) == (blue, red, True, False)
    assert [world.attitude("blue", other) for other in ("red", "blue", "green")] == [
        "hostile",
        "friendly",
        "neutral",
    ]


def test_an_attitude_may_hold_one_way():
    world, red, blue = sides(WAR | {"blue": {"red": "neutral"}})
    world.step()
    assert (red.threat, blue.threat, red.hates, blue.hates) == (blue, None, True, False)
    world.set_attitude("blue", "red", "hostile", mutual=False)
    world.set_attitude("red", "blue", "friendly", mutual=False)
    world.step()
    assert (red.threat, blue.threat, red.hates, blue.hates) == (None, red, False, True)


def test_a_kinds_own_attitudes_come_first():
    world, red, blue = sides(WAR, UNIT | {"senses": UNIT["senses"] | {"attitudes": {"blue": "neutral"}}})
    world.step()
    assert (red.threat, red.hates, blue.threat) == (None, False, red)


def test_a_truce_reaches_memories_and_forgives_blows():
    world, red, blue = sides(WAR)
    red.hurt_by(blue)
    world.step()
    blue.pos = (40, 0)
    red.hurt_by(blue)
    world.set_attitude("red", "blue", "neutral")
    world.step()
    assert (red.threat, red.hates, red.memories[0].attitude) == (None, False, "neutral")
    red.hurt_by(blue)
    world.step(2)
    assert red.threat == blue


def test_a_brain_sets_an_attitude_at_the_commit():
    world, red, blue = sides()
    red.declares = True
    world.step()
    assert (world.attitude("blue", "red"), blue.hates, blue.threat) == ("hostile", False, None)
    world.step()
    assert (blue.hates, blue.threat) == (True, red)


def test_attitudes_roll_back_and_are_saved_and_recorded(tmp_path):
    world, red, _ = sides()
    peace, before = world.snapshot(), world.checksum()
    with world.record(tmp_path / "war.rec"):
        world.step()
        world.set_attitude("red", "blue", "hostile")
        world.step(2)
    assert gp.open_recording(tmp_path / "war.rec").world_at(3).checksum() == world.checksum()
    world.save(tmp_path / "war.save")
    other = sides()[0]
    other.resume(tmp_path / "war.save")
    assert other.attitude("blue", "red") == "hostile" and other.checksum() == world.checksum()
    world.restore(peace)
    assert world.checksum() == before
    world.step()
    assert (world.attitude("red", "blue"), red.threat) == ("neutral", None)


def test_a_kinds_file_states_attitudes_and_a_reload_changes_them():
    world, red, blue = sides(kind=UNIT | {"attitudes": WAR})
    world.step()
    assert red.threat == blue
    world.reload(UNIT | {"attitudes": {"red": {"blue": "friendly"}}})
    world.step()
    assert red.threat is None


def test_mistakes():
    world = sides(WAR)[0]
    with pytest.raises(gp.UsageError, match='Did you mean "hostile"'):
        world.set_attitude("red", "blue", "hostle")
    with pytest.raises(gp.UsageError, match="a faction is a name"):
        world.set_attitude("", "blue", "hostile")
    with pytest.raises(gp.DefinitionError, match='"red" is neutral to "blue" here, and hostile at'):
        world.load({"kind": "envoy", "attitudes": {"red": {"blue": "neutral"}}})
    with pytest.raises(gp.DefinitionError, match="go under `senses`"):
        world.load({"kind": "envoy", "attitudes": {"blue": "neutral"}})
    assert world.attitude("red", "blue") == "hostile"


def test_kinds_with_the_same_senses_each_notice_their_own_enemies():
    sides = ("red", "blue", "green")
    kinds = [{"kind": side, "faction": side, "senses": {"sight": {"range": 9}}} for side in sides]
    world = gp.load_scenario({"kinds": kinds, "attitudes": {"red": {"blue": "hostile"}}})
    red, blue, green = map(world.spawn, sides)
    world.step()
    assert (red.threat, blue.threat, green.threat) == (blue, red, None)
