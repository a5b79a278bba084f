import math

import pytest
from senses.perception_rig import FAR, ROOM, guard_kind, history, level, pair

import gumption as gp

EARS = {"range": 4, "running_speed": 4, "running_factor": 1.5}


@pytest.mark.parametrize(
    ("gap", "speed", "heard"), [(3.9, 0, True), (4, 0, False), (5.9, 3, False), (5.9, 5, True), (6, 5, False)]
)
def test_a_runner_is_heard_from_further_away(gap, speed, heard):
    world = level(hearing=EARS)
    world.load({"kind": "runner", "faction": "thieves", "fields": {"velocity": {"type": "vec2"}}})
    guard = world.spawn("guard", pos=(0, 0), facing=(1, 0))
    runner = world.spawn("runner", pos=(-gap, 0), velocity=(0, speed))
    world.step()
    assert (guard.threat, guard.threat_visible) == (runner if heard else None, False)


@pytest.mark.parametrize(
    ("muffling", "x", "heard"), [(None, 7.4, True), (0.5, 7.4, False), (0.5, 5.4, True), (0.5, 0.1, True)]
)
def test_walls_muffle_footsteps_and_noises_only_if_asked(muffling, x, heard):
    world = level(ROOM, hearing={"range": 4} | ({} if muffling is None else {"muffling": muffling}))
    guard, thief = pair(world, (3.5, 2.5), (x, 2.5))
    world.step()
    assert (guard.threat == thief) == heard
    thief.despawn()
    world.noise((x, 2.5), 4)
    world.step()
    assert math.isfinite(guard.noise_age) == heard


def test_a_noise_is_heard_once_within_its_radius_and_then_ages():
    world = level(hearing=EARS)
    near, far = world.spawn_many("guard", 2, pos=[(9, 0), (11, 0)])
    world.noise((0, 1), 10)
    assert history(world, near, "noise_age", 3) == pytest.approx([0, 0.1, 0.2])
    assert (near.noise_pos, near.threat, far.noise_age) == ((0, 1), None, math.inf)


def test_the_deaf_hear_no_noise():
    world = level(sight={"range": 5})
    guard = world.spawn("guard")
    world.noise((1, 0), 10)
    world.step()
    assert guard.noise_age == math.inf


def test_a_noise_does_not_give_away_its_maker():
    world = level(hearing=EARS)
    guard, thief = pair(world, thief_at=FAR)
    world.noise((8, 0), 10, source=thief)
    world.step()
    assert (guard.threat, guard.noise_pos) == (None, (8, 0))


def test_others_hear_an_agents_noise_on_the_next_tick():
    world = level(hearing=EARS)
    world.load(guard_kind("crier", {"noise": 10}, hearing=EARS))
    guard, crier = world.spawn("guard"), world.spawn("crier", pos=(8, 0))
    assert history(world, guard, "noise_age", 2) == [math.inf, 0]
    assert (guard.noise_pos, crier.noise_age) == ((8, 0), math.inf)


@pytest.mark.parametrize(("pos", "radius"), [((0, 0), -1), ((0, 0), math.nan), ((math.nan, 0), 1), ((1,), 1)])
def test_a_senseless_noise_is_refused_and_changes_nothing(pos, radius):
    world = level(hearing=EARS)
    before = world.checksum()
    with pytest.raises(gp.UsageError):
        world.noise(pos, radius)
    assert world.checksum() == before


def test_damage_reveals_an_unseen_attacker():
    world = level(sight={"range": 2, "build": "5s"})
    guard, thief = pair(world, thief_at=(-30, 0))
    guard.hurt_by(thief)
    world.step()
    assert (guard.threat, guard.threat_pos, guard.threat_visible) == (thief, (-30, 0), False)
    assert (guard.awareness, guard.engaged) == (1, True)


def test_an_attacker_that_has_gone_is_no_threat():
    world = level(sight={"range": 2})
    guard, thief = pair(world, thief_at=FAR)
    guard.hurt_by(thief)
    thief.despawn()
    world.step()
    assert guard.threat is None


def test_damage_does_not_pass_to_whoever_takes_the_victims_slot():
    world = level(sight={"range": 2})
    guard, thief = pair(world, thief_at=FAR)
    guard.hurt_by(thief)
    guard.despawn()
    heir = world.spawn("guard")
    world.step()
    assert heir.threat is None


@pytest.mark.parametrize(
    ("aggression", "gap", "engaged"),
    [("aggressive", 9.9, True), ("defensive", 5.1, False), ("defensive", 4.9, True), ("passive", 0.5, False)],
)
def test_aggression_says_when_a_seen_threat_is_fought_and_damage_provokes_all(aggression, gap, engaged):
    world = level(sight={"range": 10}, aggression=aggression)
    guard, thief = pair(world, (0, 0), (gap, 0))
    world.step(2)
    assert (guard.threat, guard.engaged) == (thief, engaged)
    guard.hurt_by(thief)
    assert history(world, guard, "engaged", 3) == [True] * 3


def test_a_passive_agent_calms_down_when_it_forgets():
    world = level(sight={"range": 10}, aggression="passive", memory={"forget": "3 ticks"})
    guard, thief = pair(world, thief_at=FAR)
    guard.hurt_by(thief)
    world.step(6)
    thief.pos = (1, 1)
    world.step()
    assert (guard.threat, guard.engaged) == (thief, False)


@pytest.mark.parametrize(
    "notices", [["hostile"], ["neutral"], ["friendly"], ["hostile", "neutral", "friendly"]]
)
def test_attitudes_say_who_is_noticed_and_only_a_hostile_is_a_threat(notices):
    world = level(sight={"range": 9}, notices=notices)
    world.load({"kind": "cat", "faction": "animals"})
    guard, thief = pair(world)
    others = {"hostile": thief, "neutral": world.spawn("cat"), "friendly": world.spawn("guard")}
    noticed = {event.target for event in world.step().of("perceived") if event.entity == guard}
    assert noticed == {others[attitude] for attitude in notices}
    assert guard.threat == (thief if "hostile" in notices else None)


def test_a_disguise_is_a_change_of_faction():
    world = level(sight={"range": 9})
    guard, thief = pair(world)
    thief.faction = "guards"
    assert history(world, guard, "threat", 1) == [None]
    thief.faction = "thieves"
    assert history(world, guard, "threat", 1) == [thief]


def test_the_nearest_of_several_noises_counts():
    world = level(hearing=EARS)
    guard = world.spawn("guard")
    for x in (5, 2, 7):
        world.noise((x, 0), 10)
    world.step()
    assert guard.noise_pos == (2, 0)


@pytest.mark.parametrize(("faction", "fought"), [("animals", True), ("guards", False)])
def test_damage_makes_an_enemy_of_a_neutral_but_not_of_a_friend(faction, fought):
    world = level(sight={"range": 9}, memory={"forget": "3 ticks"})
    world.load({"kind": "other", "faction": faction})
    guard, other = world.spawn("guard"), world.spawn("other", pos=(1, 0))
    guard.hurt_by(other)
    assert history(world, guard, "engaged", 6) == [fought] * 6


def test_noises_and_damage_do_not_wait_for_a_turn_to_look():
    world = level(hearing=EARS, every="4 ticks")
    guards, thief = world.spawn_many("guard", 4), world.spawn("thief", pos=FAR)
    world.noise((1, 0), 5)
    for guard in guards:
        guard.hurt_by(thief)
    world.step()
    assert (guards["noise_age"].tolist(), list(guards["threat"])) == ([0] * 4, [thief] * 4)


@pytest.mark.parametrize("hurt_kind", [0, 1])
def test_a_provoker_is_seen_only_by_the_kind_that_it_hurt_though_both_have_the_same_senses(hurt_kind):
    world = level(sight={"range": 9})
    world.load(guard_kind("sentry", sight={"range": 9}))
    world.load({"kind": "boar"})
    watchers, boar = [world.spawn("guard"), world.spawn("sentry")], world.spawn("boar", pos=(3, 0))
    watchers[hurt_kind].hurt_by(boar)
    world.step(2)
    assert [one.threat_visible for one in watchers] == [number == hurt_kind for number in range(2)]


def test_every_noise_of_a_long_stream_is_heard_on_its_own_tick():
    world = level(hearing=EARS)
    guard = world.spawn("guard")
    for tick in range(1, 120):
        for far in range(tick % 50):
            world.noise((tick, 1 + far), 1000)
        world.noise((tick, 0), 1000)
        world.step()
        assert (guard.noise_pos, guard.noise_age) == ((tick, 0), 0)
