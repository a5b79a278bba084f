import itertools
import random

import numpy as np
import pytest

import gumption as gp
from gumption.demos import scenarios

GUARD = {"kind": "guard", "fields": {"hp": 0, "mood": "calm"}, "brain": {"do": "act"}}
CASTS = {
    "village": {"villager": 100},
    "colony": {"colonist": 20, "miner": 5, "mason": 5, "stone": 100, "food": 100},
    "skirmish": {"blue_infantry": 24, "red_infantry": 24, "blue_cavalry": 8, "red_cavalry": 8},
}


def camp(act, guard=GUARD, **options):
    world = gp.World(seed=1, **{"sync_test": 3} | options)
    world.load(guard)
    world.action("act")(act)
    return world, world.spawn_many("guard", 3)


def honest(me):
    me.hp += me.random()


def desync(world, ticks=10):
    with pytest.raises(gp.DesyncError) as caught:
        world.step(ticks)
    return caught.value


@pytest.mark.parametrize("name", scenarios())
def test_every_demo_passes_and_goes_as_it_does_untested(name):
    tested, plain = (gp.load_scenario(scenarios()[name], counts=CASTS.get(name), sync_test=n) for n in (3, 0))
    for _ in range(6):
        assert tested.step(50).counts() == plain.step(50).counts()
        assert tested.checksum() == plain.checksum()


def test_it_names_the_tick_column_and_entity_where_random_was_used():
    def act(me):
        if world.tick >= 4 and me != guards[0]:
            me.hp = random.random()

    world, guards = camp(act)
    error = desync(world)
    assert (error.tick, error.kind, error.column, error.entity) == (4, "guard", "hp", guards[1].id)
    assert "tick 4" in str(error)
    assert f'"hp" of guard {guards[1].id}' in str(error)
    assert (world.tick, guards[1].hp) == (5, error.first)
    assert error.first != error.second


def test_it_catches_a_global():
    calls = itertools.count()

    def act(me):
        me.mood = "angry" if next(calls) >= 3 else "sad"

    error = desync(camp(act)[0])
    assert (error.tick, error.column, error.first, error.second) == (0, "mood", "sad", "angry")


def test_it_catches_a_result_that_varies():
    calls = itertools.count()
    error = desync(camp(lambda me: gp.RUNNING if next(calls) < 3 else gp.SUCCESS)[0])
    assert error.column.endswith(".run")


def test_it_catches_a_spawn_that_happens_once():
    pending = ["guard"]

    def act(me):
        while pending:
            world.spawn(pending.pop())

    world, _ = camp(act)
    error = desync(world)
    assert (error.column, error.entity, error.second) == ("@id", world.entities()[3].id, "not spawned")


@pytest.mark.parametrize(("depth", "caught"), [(2, False), (3, True)])
def test_it_goes_back_as_far_as_it_was_asked_to(depth, caught):
    latest = [0]

    def act(me):
        latest[0] = max(latest[0], world.tick)
        me.hp = float(latest[0] - world.tick >= 2)

    world, _ = camp(act, sync_test=depth)
    if caught:
        assert (desync(world).tick, world.tick) == (0, 3)
    else:
        world.step(10)


def test_the_games_inputs_are_given_again_and_events_come_once():
    def play(depth):
        world, guards = camp(honest, sync_test=depth, globals={"alarm": 0})
        seen = []
        for tick in range(12):
            guards[0].hp, world.globals.alarm = tick, tick
            if tick % 3 == 0:
                world.spawn("guard", mood="new")
            if tick % 5 == 4:
                world.entities()[-1].despawn()
            events = world.advance(0.025) if tick % 2 else world.step(only=guards)
            seen.append(([(e.type, e.tick, e.entity.id, e.run) for e in events], world.checksum()))
        return seen

    assert play(4) == play(0)


def test_it_carries_on_over_a_restore_and_a_load():
    world, _ = camp(honest)
    world.step(2)
    saved = world.snapshot()
    world.step(4)
    world.restore(saved)
    world.step(2)
    world.load({"kind": "tent"})
    world.step(2)
    world.action("act")(lambda me: setattr(me, "hp", random.random()))
    assert desync(world).tick == 6


def test_a_functions_exception_is_raised_once():
    def act(me):
        if world.tick == 1:
            raise KeyError("lost")

    world, _ = camp(act)
    with pytest.raises(gp.CallbackError) as caught:
        world.step(5)
    assert (caught.value.count, world.tick) == (3, 2)
    world.step(5)


def test_a_trace_is_not_written_twice():
    states = {name: {"transitions": [{"to": other, "after": "1 ticks"}]} for name, other in ("ab", "ba")}

    def trace(depth):
        world, guards = camp(honest, GUARD | {"brain": {"chart": {"states": states}}}, sync_test=depth)
        world.trace("guard")
        world.step(6)
        return guards[0].trace

    assert trace(3) == trace(0) != []


def test_replaying_tells_the_game_which_calls_are_repeats():
    first_times = []

    def act(me):
        if not world.replaying and me == guards[0]:
            first_times.append(world.tick)

    world, guards = camp(act)
    world.step(5)
    assert first_times == [0, 1, 2, 3, 4]


def test_it_works_beside_history_and_a_recording(tmp_path):
    def play(depth):
        world, guards = camp(honest, sync_test=depth, history=8)
        with world.record(tmp_path / f"{depth}.replay"):
            world.step(6)
            world.rollback(3)
            guards[0].hp = 50
            events = [(event.tick, event.status) for event in world.step(5)]
        return events, world.checksum(), world.at(5).checksum()

    assert play(3) == play(0)
    gp.open_recording(tmp_path / "3.replay").verify()


def test_history_has_the_tick_that_failed():
    world, _ = camp(lambda me: setattr(me, "hp", random.random()), history=4)
    desync(world)
    assert world.at(1).checksum() == world.checksum()


def test_attached_state_makes_a_global_safe_and_may_change_between_steps():
    game = {"dice": random.Random(1), "wind": np.array([0.0, np.nan])}

    def act(me):
        me.hp += game["dice"].random() + game["wind"][0]

    def play(depth):
        game["dice"].seed(1)
        world, _ = camp(act, sync_test=depth)
        world.attach_state("game", lambda: game, game.update)
        for tick in range(8):
            game["wind"][0] = tick
            world.step()
        return world.checksum(), game["dice"].random()

    assert play(3) == play(0)


def test_attached_state_is_compared_too():
    class Purse:
        coins = 0.0

    game = {"purses": [Purse()]}
    world, _ = camp(lambda me: setattr(game["purses"][0], "coins", random.random()))
    world.attach_state("game", lambda: game, game.update)
    error = desync(world)
    assert (error.kind, error.column, error.entity) == (None, "game['purses'][0].coins", None)
    assert game["purses"][0].coins == error.first


@pytest.mark.parametrize("depth", [-1, 1.5, True, "3"])
def test_the_depth_is_a_count(depth):
    with pytest.raises(gp.UsageError, match="sync_test"):
        gp.World(sync_test=depth)


def test_an_action_may_grant_a_set_and_a_halt_hook_may_use_attached_state():
    brain = {"utility": {"actions": [{"name": "arm", "priority": 0.1, "run": {"do": "act"}}]}}

    def play(depth):
        world, guards = camp(lambda me: me.grant("sword"), GUARD | {"brain": brain}, sync_test=depth)
        world.load({"action_set": "sword", "actions": [{"name": "slash", "run": {"do": "slash"}}]})
        game = {"bounty": 0}
        world.attach_state("game", lambda: game, game.update)
        slash = world.action("slash")(lambda me: gp.RUNNING)
        slash.on_halt(lambda me: setattr(me, "hp", game["bounty"]))
        for tick in range(9):
            game["bounty"] = tick
            if tick == 5:
                guards[0].withdraw("sword")
            game["bounty"] = -1
            world.step()
        return guards["hp"].tolist(), world.checksum()

    assert play(3) == play(0)
    assert play(3)[0] == [5, 0, 0]
