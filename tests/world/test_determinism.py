import inspect
import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import shared

import gumption as gp
from gumption.core.hosting import IN_BROWSER
from gumption.native import extension

ROAMER = {
    "kind": "roamer",
    "fields": {"hp": 50, "goal": [0, 0], "note": "", "foe": {"type": "entity"}},
    "globals": {"laps": 0},
    "body": {"speed": 30},
    "brain": [
        {"set": {"goal": "vec2(uniform(0, 2), uniform(0, 2))"}},
        {"move_to": "goal"},
        {"wait": "uniform(0, 0.05)"},
        {"add": {"globals.laps": 1, "hp": "uniform(0, 1)"}},
        {"emit": "lap"},
        {"add": {"foe.hp": -1}},
    ],
}
SMALL = {"villager": 1500, "table": 300, "bed": 300}


def village(**options):
    return gp.load_scenario(shared("examples/village.yaml"), **{"counts": SMALL} | options)


def roamers():
    world = gp.World(seed=3)
    world.load(ROAMER)
    world.load({"kind": "rock", "fields": {"hp": 1, "note": ""}})
    return world


def told(events):
    return [(event.type, event.tick, event.entity.id, event.name) for event in events]


def run_python(code, **environment):
    command = [sys.executable, "-c", code, str(shared("examples/village.yaml"))]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_tree_example_acts_as_its_rules_say():
    world = gp.World()
    kind = world.load(shared("examples/tree.yaml"))
    hp, dist, ammo, noise = np.random.default_rng(1).uniform(0, 100, (4, 3000))
    crowd = world.spawn_many(kind, 3000, hp=hp, dist=dist, ammo=ammo, noise=noise)
    world.step()
    rules = [hp < 15, (dist < 10) & (ammo > 5), (dist < 30) & (ammo <= 5), dist < 30, noise > 80]
    assert crowd["act"].tolist() == np.select(rules, [1, 2, 3, 4, 5], 6).tolist()


def test_the_utility_example_chooses_alone_as_it_does_in_a_crowd():
    world = gp.World()
    kind = world.load(shared("examples/utility.yaml"))
    inputs = dict(
        zip(("hp", "dist", "ammo", "noise"), np.random.default_rng(1).uniform(0, 100, (4, 2000)), strict=True)
    )
    crowd = world.spawn_many(kind, 2000, **inputs)
    world.step()
    acts = crowd["act"]
    assert set(acts) == set(range(8))
    crowd.despawn()
    for index in range(0, 2000, 41):
        alone = world.spawn(kind, **{name: values[index] for name, values in inputs.items()})
        world.step()
        assert alone.act == acts[index]
        alone.despawn()


@pytest.mark.parametrize("index", [0, 700, 1299])
def test_an_agent_alone_draws_and_moves_as_it_does_in_a_crowd(index):
    lives = []
    for alone in (True, False):
        world = roamers()
        crowd = world.spawn_many("roamer", 1300)
        if alone:
            crowd[np.arange(1300) != index].despawn()
        world.step(40)
        lives.append((crowd[index].pos, crowd[index].hp))
    assert lives[0] == lives[1]
    assert lives[0][1] > 50


@pytest.mark.skipif(IN_BROWSER, reason="a browser has no threads")
def test_the_whole_village_has_one_checksum_on_one_and_two_threads():
    before = extension.module().shared_slices()
    one, two = (village(counts=None, threads=threads) for threads in (1, 2))
    for _ in range(12):
        assert one.step(10).counts() == two.step(10).counts()
        assert one.checksum() == two.checksum()
    assert extension.module().shared_slices() > before
    assert one.globals.meals > 0
    assert village(seed=2).checksum() != village().checksum()


def test_the_hash_seed_changes_nothing():
    code = f"""
import sys, gumption as gp

world = gp.load_scenario(sys.argv[1], counts={SMALL})
world.step(151)
print(world.checksum())
"""
    world = village()
    world.step(151)
    assert {run_python(code, PYTHONHASHSEED=seed).strip() for seed in ("1", "2")} == {world.checksum()}


def test_the_village_replays_from_a_snapshot_in_its_own_world_and_in_another():
    world = village()
    world.step(70)
    saved = world.snapshot()
    unbroken = [(told(world.step(20)), world.checksum()) for _ in range(5)]
    for again in (world, world, village(seed=9, counts={"villager": 3})):
        again.restore(saved)
        assert again.tick == 70
        assert [(told(again.step(20)), again.checksum()) for _ in range(5)] == unbroken


def test_rolling_back_over_a_spawn_and_a_despawn():
    world = roamers()
    old = world.spawn("roamer", hp=7)
    saved = world.snapshot()
    young = world.spawn_many("roamer", 100)
    last = young[-1]
    old.despawn()
    world.restore(saved)
    assert (old.hp, last.alive, young.alive.any(), world.entities()) == (7, False, False, [old])
    world.spawn_many("rock", 100)
    with pytest.raises(gp.StaleEntityError):
        last.hp = 0


def test_a_snapshot_that_does_not_fit_is_refused():
    world = roamers()
    world.spawn("rock")
    for other, reason in ((gp.World(), "rock"), (gp.World(tick_rate=30), "tick_rate")):
        before = other.checksum()
        with pytest.raises(gp.UsageError, match=reason):
            other.restore(world.snapshot())
        assert other.checksum() == before


def test_granted_action_sets_go_with_a_snapshot_to_another_world():
    def camp(*sets):
        world = gp.World()
        world.load({"kind": "a", "fields": {"n": 0}, "brain": {"utility": {"sets": []}}})
        for stored in sets:
            world.load(stored)
        return world

    chores = {"action_set": "chores", "actions": [{"name": "dig", "run": [{"wait": 0.1}, {"add": {"n": 1}}]}]}
    world, other, bare = camp(chores), camp(chores), camp()
    world.spawn("a").grant("chores")
    world.step(3)
    other.restore(world.snapshot())
    with pytest.raises(gp.UsageError, match="chores"):
        bare.restore(world.snapshot())
    for each in (world, other):
        each.step(20)
    assert other.checksum() == world.checksum()
    assert other.entities()[0].n > 0


def test_restoring_after_an_interrupted_tick_forgets_the_work_that_it_had_queued():
    world = gp.World(globals={"n": 0})
    world.load({"kind": "a", "brain": [{"add": {"globals.n": 1}}, {"do": "act"}]})
    first, _ = world.spawn_many("a", 2)
    saved = world.snapshot()

    @world.action("act")
    def act(me, target):
        if interrupting and me == first:
            me.despawn()
            raise ValueError
        if interrupting:
            raise KeyboardInterrupt

    interrupting = True
    with pytest.raises(KeyboardInterrupt):
        world.step()
    interrupting = False
    world.restore(saved)
    world.step()
    assert (world.globals.n, first.alive) == (2, True)


ORDERS = st.lists(
    st.tuples(
        st.sampled_from(["roamer", "rock", "despawn", "write", "foe", "step", "save", "restore"]),
        st.integers(0, 11),
    ),
    min_size=8,
    max_size=30,
)


def obey(world, verb, number):
    everyone = world.entities()
    if verb in world.kinds:
        world.spawn_many(verb, number)
    elif verb == "step":
        return told(world.step(number))
    elif verb == "foe" and len(everyone):
        world.entities("roamer")["foe"] = everyone[number % len(everyone)]
    elif verb == "despawn":
        everyone[number::3].despawn()
    elif verb == "write":
        everyone[number::2]["note"] = f"note {number}"
    return None


@settings(max_examples=40)
@given(ORDERS)
def test_a_run_with_rollbacks_equals_the_run_without_the_undone_parts(orders):
    world, kept = roamers(), []
    saves = [(world.snapshot(), [])]
    for verb, number in [("roamer", 4), *orders, ("step", 5)]:
        if verb == "save":
            saves.append((world.snapshot(), list(kept)))
        elif verb == "restore":
            saved, until_then = saves[number % len(saves)]
            world.restore(saved)
            kept = list(until_then)
        else:
            kept.append((verb, number, obey(world, verb, number), world.checksum()))
    unbroken, other = roamers(), roamers()
    for verb, number, events, checksum in kept:
        assert (obey(unbroken, verb, number), unbroken.checksum()) == (events, checksum)
    other.restore(world.snapshot())
    assert other.checksum() == world.checksum()
    assert list(other.entities()["note"]) == list(unbroken.entities()["note"])


def interrupt_at_call(number):
    """A profile function. Python takes a Ctrl-C when a function starts, or when one in C returns."""
    calls = itertools.count()

    def hook(frame, event, _):
        # Python ignores an exception in a generator that it is closing, and in other tests' finalizers.
        code = frame.f_code
        is_ours = code.co_filename.startswith(gp.__path__[0]) and not code.co_flags & inspect.CO_GENERATOR
        if is_ours and event in ("call", "c_return") and next(calls) == number:
            raise KeyboardInterrupt

    return hook


def test_an_interrupt_anywhere_in_a_tick_that_grows_its_arrays_is_undone_by_a_restore():
    def crowded():
        world = gp.World()
        brain = [{"emit": "met", "target": "nearest(bot)"}, {"add": {"nearest(bot).n": 1}}, {"noise": 1}]
        world.load({"kind": "bot", "fields": {"n": 0}, "brain": brain})
        world.spawn("bot")
        world.step()
        world.spawn_many("bot", 100, pos=np.arange(200.0).reshape(100, 2))
        return world

    def next_tick(world):
        return [(event.entity.id, event.target.id) for event in world.step()], world.checksum()

    expected = next_tick(crowded())
    for number in itertools.count():
        world = crowded()
        snapshot = world.snapshot()
        try:
            sys.setprofile(interrupt_at_call(number))
            world.step()
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.setprofile(None)
        world.restore(snapshot)
        assert next_tick(world) == expected
    assert number > 50


def test_an_interrupt_while_an_action_is_being_lowered_is_undone_by_a_restore():
    for number in itertools.count(0, 7):
        world, called = gp.World(), []
        world.action("wave")(called.append)
        world.load({"kind": "bot", "brain": {"do": "wave"}})
        bot, snapshot = world.spawn("bot"), world.snapshot()
        try:
            sys.setprofile(interrupt_at_call(number))
            world.step()
            break
        except KeyboardInterrupt:
            called.clear()
        finally:
            sys.setprofile(None)
        world.restore(snapshot)
        world.step()
        assert called == [bot]
    assert number > 500


def test_a_body_whose_despawn_was_interrupted_moves_again_after_a_restore():
    world = gp.World()
    brain = {"parallel": [{"move_to": [99, 0]}, {"do": "quit"}]}
    world.load({"kind": "bot", "fields": {"quits": False}, "body": {"speed": 60}, "brain": brain})

    @world.action("quit")
    def quit_(me):
        if me.quits:
            me.despawn()
            raise KeyboardInterrupt
        return gp.RUNNING

    bot = world.spawn("bot")
    snapshot = world.snapshot()
    bot.quits = True
    with pytest.raises(KeyboardInterrupt):
        world.step()
    world.restore(snapshot)
    world.step(5)
    assert bot.pos.x == pytest.approx(5)


def test_a_despawn_while_bodies_move_does_not_outlast_its_tick():
    world = gp.World()
    body = {"speed": "pace()", "radius": 0.5, "avoid": True}
    world.load({"kind": "bot", "fields": {"quits": False}, "body": body})
    world.function("pace")(lambda me: me.despawn() if me.quits else 1.0)
    bot = world.spawn("bot")
    snapshot = world.snapshot()
    bot.quits = True
    world.step()
    assert not bot.alive
    world.restore(snapshot)
    world.step()
    assert bot.alive


def test_a_turn_avoids_a_body_that_was_spawned_during_it():
    def walked(spawned_in_turn):
        world = gp.World()
        body, brain = {"speed": 5, "radius": 0.5, "avoid": True}, [{"do": "build"}, {"move_to": [9, 0]}]
        world.load({"kind": "bot", "body": body, "brain": brain})
        world.load({"kind": "crate", "body": {"speed": 0, "radius": 0.5}})
        world.action("build")(lambda me: not spawned_in_turn or bool(world.spawn("crate", pos=(1.1, 0))))
        bot = world.spawn("bot")
        if not spawned_in_turn:
            world.spawn("crate", pos=(1.1, 0))
        world.step(only=bot)
        return bot.pos

    assert walked(True) == walked(False) != pytest.approx((5 / 60, 0))
