import random

import pytest
from senses.perception_rig import FAR, ROOM, history, level, pair


def test_a_guard_goes_to_where_it_last_saw_the_thief_learns_nothing_newer_and_forgets_on_time():
    brain = {"move_to": "threat_pos", "when": "threat"}
    world = level(ROOM, brain, sight={"range": 9}, memory={"forget": "2s"})
    guard, thief = pair(world, (0.5, 2.5), (3.5, 2.5))
    assert [(e.entity, e.target) for e in world.step().of("perceived")] == [(guard, thief)]
    for tick in range(1, 20):
        thief.pos = (5.5 + tick / 10, 2.5)
        assert not world.step().of("forgot")
        assert (guard.threat, guard.threat_pos, guard.threat_visible) == (thief, (3.5, 2.5), False)
        assert guard.threat_age == pytest.approx(tick / 10)
    assert guard.pos == (3.5, 2.5)
    assert [(e.entity, e.target) for e in world.step().of("forgot")] == [(guard, thief)]
    assert (guard.threat, guard.awareness, guard.engaged, len(guard.memories)) == (None, 0, False, 0)


def test_a_glimpse_restarts_the_time_to_forget():
    world = level(sight={"range": 9}, memory={"forget": "3 ticks"})
    guard, thief = pair(world)
    for _ in range(2):
        thief.pos = (1, 1)
        world.step()
        thief.pos = FAR
        assert history(world, guard, "threat", 2) == [thief, thief]
    assert history(world, guard, "threat", 1) == [None]


def test_whoever_takes_a_despawned_threats_slot_is_not_remembered():
    world = level(sight={"range": 9})
    guard, thief = pair(world)
    world.step()
    thief.despawn()
    world.spawn("thief", pos=FAR)
    world.step()
    assert (guard.threat, guard.engaged) == (None, False)


def test_the_threat_is_the_hostile_it_is_most_aware_of():
    world = level(sight={"range": 9, "build": "1s", "fade": "1s"})
    guard, first = pair(world)
    world.step(5)
    second = world.spawn("thief", pos=(3.5, 0.5))
    assert history(world, guard, "threat", 1) == [first]
    first.pos = FAR
    world.step(4)
    assert guard.threat == second


def test_a_full_memory_does_not_churn():
    world = level(sight={"range": 9, "build": "500ms"}, memory={"slots": 2})
    guard = world.spawn("guard")
    world.spawn_many("thief", 6, pos=[(6 - i, 1) for i in range(6)])
    world.step()
    assert not world.step(5)
    assert (len(guard.memories), guard.engaged) == (2, True)


def test_friends_do_not_crowd_a_hostile_out_of_memory():
    world = level(sight={"range": 9}, memory={"slots": 2}, notices=["hostile", "friendly"])
    guards = world.spawn_many("guard", 5, pos=(0, 0))
    world.step()
    thief = world.spawn("thief", pos=(8, 0))
    world.step()
    assert list(guards["threat"]) == [thief] * 5


def test_expressions_read_the_memory_and_not_the_truth():
    flags = {"seen": "sees(foe)", "known": "remembers(foe)", "enemy": "is_hostile(foe)"}
    fields = dict.fromkeys(flags, False) | {"foe": {"type": "entity"}, "at": {"type": "vec2"}, "level": 0.0}
    brain = [{"set": flags}, {"set": {"at": "last_pos(foe)", "level": "awareness_of(foe)"}}]
    world = level(None, brain, fields, sight={"range": 9, "fade": "1s"})
    guard, thief = pair(world, thief_at=FAR)
    guard.foe = thief
    told = []
    for place in (FAR, (2, 2), FAR):
        thief.pos = place
        world.step()
        told.append((guard.seen, guard.known, guard.enemy, guard.at, round(guard.level, 6)))
    assert told == [
        (False, False, True, (0, 0), 0),
        (True, True, True, (2, 2), 1),
        (False, True, True, (2, 2), 0.9),
    ]


def test_utility_can_choose_among_the_remembered():
    action = {"targets": "remembered()", "run": {"set": {"foe": "target"}}}
    world = level(
        None,
        {"utility": {"actions": [{"name": "pick", **action}]}},
        {"foe": {"type": "entity"}},
        sight={"range": 9},
    )
    world.spawn("thief", pos=FAR)
    guard, thief = pair(world)
    world.step()
    assert guard.foe == thief


def test_senses_need_neither_brain_nor_body():
    world = level()
    senses = {"attitudes": {"thieves": "hostile"}, "sight": {"range": 5}}
    world.load({"kind": "camera", "senses": senses})
    camera, thief = world.spawn("camera"), world.spawn("thief", pos=(-3, 0))
    world.step()
    assert (camera.threat, camera.engaged) == (thief, True)
    assert "thief" in str(camera.why())


def squad(delay, places, forget="9s"):
    world = level(sight={"range": 3}, share={"range": 20, "delay": delay}, memory={"forget": forget})
    guards = world.spawn_many("guard", len(places), pos=places, squad=world.spawn("team"))
    return world, world.spawn("thief", pos=(-2, 0)), *guards


@pytest.mark.parametrize("delay", [1, 5])
def test_a_sighting_reaches_the_squad_after_the_delay_as_it_was(delay):
    world, thief, _, mate = squad(f"{delay} ticks", [(0, 0), (15, 0)])
    assert history(world, mate, "threat", 1) == [None]
    thief.pos = FAR
    assert history(world, mate, "threat", delay) == [None] * (delay - 1) + [thief]
    assert (mate.threat_pos, mate.threat_visible) == ((-2, 0), False)


def test_a_sighting_reaches_only_the_same_squad_within_range_and_is_not_relayed():
    world, thief, _, mate, distant = squad("2 ticks", [(0, 0), (19, 0), (21, 0)])
    loner = world.spawn("guard", pos=(5, 0))
    stranger = world.spawn("guard", pos=(5, 0), squad=world.spawn("team"))
    world.step(12)
    assert [guard.threat for guard in (mate, distant, loner, stranger)] == [thief, None, None, None]


def test_those_without_a_squad_share_nothing():
    world, _, watcher, mate = squad(0, [(0, 0), (15, 0)])
    watcher.squad = mate.squad = None
    assert history(world, mate, "threat", 4) == [None] * 4


def test_a_squad_does_not_keep_a_rumour_alive():
    world, thief, *guards = squad("2 ticks", [(0, 0), (10, 0), (15, 0)], forget="1s")
    world.step(5)
    assert [guard.threat for guard in guards] == [thief] * 3
    thief.pos = FAR
    world.step(13)
    assert [guard.threat for guard in guards] == [None] * 3


def test_old_news_does_not_replace_what_was_seen_since():
    world, thief, _, mate = squad("5 ticks", [(0, 0), (15, 0)])
    world.step()
    thief.pos = (16, 0)
    world.step()
    thief.pos = FAR
    assert history(world, mate, "threat_pos", 8) == [(16, 0)] * 8


def test_a_squads_fields_are_shared_by_its_members_only():
    world = level(None, {"set": {"squad.alarm": True}, "when": "engaged"}, sight={"range": 3})
    teams = world.spawn_many("team", 2)
    world.spawn_many("guard", 2, pos=[(0, 0), (50, 0)], squad=teams)
    world.spawn("thief", pos=(1, 0))
    world.step()
    assert teams["alarm"].tolist() == [True, False]


BUSY = {
    "sight": {"range": 5, "cone": 140, "build": "300ms", "fade": "1s"},
    "hearing": {"range": 1.5, "muffling": 0.5},
    "memory": {"forget": "600ms", "slots": 2},
}
FIELDS = ("threat_pos", "threat_visible", "threat_age", "awareness", "engaged", "noise_pos", "noise_age")


def somewhere(rng):
    return rng.uniform(0, 10), rng.uniform(0, 5)


def stir(world, guard, thieves, rng):
    thieves[rng.randrange(len(thieves))].pos = somewhere(rng)
    if rng.random() < 0.3:
        world.noise(somewhere(rng), 4, source=rng.choice([None, thieves[0]]))
    if rng.random() < 0.1:
        guard.hurt_by(thieves[1])


@pytest.mark.parametrize("every", [1, 3])
def test_restoring_replays_exactly_with_noises_damage_and_reports_under_way(every):
    rng = random.Random(1)
    world = level(ROOM, **BUSY, share={"range": 6, "delay": "400ms"}, every=f"{every} ticks")
    guards = world.spawn_many("guard", 6, pos=[somewhere(rng) for _ in range(6)], squad=world.spawn("team"))
    thieves = world.spawn_many("thief", 4)

    def play(seed):
        rng, told = random.Random(seed), []
        for _ in range(30):
            told.append((list(world.step()), world.checksum()))
            stir(world, guards[0], thieves, rng)
        return told

    play(2)
    world.noise((2, 2), 9)
    guards[1].hurt_by(thieves[2])
    snapshot = world.snapshot()
    first = play(3)
    assert {event.type for events, _ in first for event in events} == {"perceived", "forgot"}
    world.restore(snapshot)
    assert play(3) == first


@pytest.mark.parametrize(("crowd", "threads"), [(40, 1), (2500, 2)])
def test_a_guard_perceives_the_same_alone_and_in_a_crowd(crowd, threads):
    def run(others):
        rng = random.Random(5)
        world = level(ROOM, options={"threads": threads}, **BUSY)
        thieves, guard = world.spawn_many("thief", 4), world.spawn("guard", pos=(2.5, 2.5), facing=(1, 0))
        for place in map(somewhere, [random.Random(6)] * others):
            world.spawn("guard", pos=place)
        told = []
        for _ in range(40):
            stir(world, guard, thieves, rng)
            world.step()
            told.append([guard.threat and guard.threat.id, *(guard[field] for field in FIELDS)])
        return told

    alone = run(0)
    assert len({row[0] for row in alone}) > 2
    assert run(crowd) == alone
