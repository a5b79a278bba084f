from importlib.resources import files

import numpy as np
import pytest

import gumption as gp

GUARD = {
    "kind": "guard",
    "fields": {"alert": False, "hp": 100, "luck": 0, "word": "hey"},
    "brain": [{"check": "alert"}, {"do": "shout"}, {"set": {"alert": False}}],
}


def watch(history=8, count=2, **options):
    world = gp.World(seed=3, **options)
    world.load(GUARD)
    calls = []

    @world.action("shout")
    def shout(me):
        calls.append((world.tick, world.replaying))
        me.luck = me.random()

    guards = world.spawn_many("guard", count)
    world.keep_history(history)
    return world, guards, calls


def demo(name, **options):
    return gp.load_scenario(str(files("gumption.demos") / f"{name}.yaml"), **options)


def test_history_is_a_window_on_the_latest_ticks():
    world, _, _ = watch(history=4)
    assert world.history == range(1)
    world.step(10)
    assert world.history == range(6, 11)
    world.rollback(3)
    assert (world.tick, world.history) == (7, range(6, 8))
    world.keep_history(0)
    assert not world.history


@pytest.mark.parametrize(
    ("history", "ticks", "message"),
    [(4, 5, "holds ticks 6 to 10"), (0, 1, "keep_history"), (4, -1, "0 or more"), (4, 1.5, "whole")],
)
def test_a_rollback_out_of_reach_changes_nothing(history, ticks, message):
    world, _, _ = watch(history)
    world.step(10)
    before = world.checksum()
    with pytest.raises(gp.UsageError, match=message):
        world.rollback(ticks)
    assert world.checksum() == before


def test_a_rollback_undoes_the_inputs_of_the_frame_too():
    world, guards, _ = watch()
    world.step()
    guards[0].hp = 50
    world.step()
    guards[0].hp = 20
    world.rollback(0)
    assert guards[0].hp == 50
    world.rollback(1)
    assert guards[0].hp == 100


def test_a_peer_that_mispredicted_a_spawn_agrees_with_one_that_did_not():
    (right, _, _), (wrong, guards, _) = watch(), watch()
    right.step(2), wrong.step(2)
    ghost = wrong.spawn("guard", alert=True)
    guards[0].despawn()
    wrong.step(3)
    wrong.rollback(3)
    with pytest.raises(gp.StaleEntityError):
        ghost.hp = 1
    for world in (right, wrong):
        world.step(3)
        world.spawn("guard", alert=True)
        world.step()
    assert [guard.id for guard in wrong.entities()] == [guard.id for guard in right.entities()]
    assert wrong.checksum() == right.checksum()


def test_the_game_is_called_again_and_told_that_it_is_a_replay():
    world, guards, calls = watch()
    for frame in range(4):
        if frame == 2:
            world.rollback(2)
            assert world.replaying
        guards[0].alert = True
        world.step()
    assert not world.replaying
    guards[0].alert = True
    world.step()
    assert calls == [(0, False), (1, False), (0, True), (1, True), (2, False)]


def test_the_remainder_of_advance_rolls_back():
    world, _, _ = watch(tick_rate=10)
    world.advance(0.17)
    world.advance(0.04)
    assert world.tick == 2
    world.rollback(1)
    world.advance(0.02)
    assert world.tick == 1
    world.advance(0.02)
    assert world.tick == 2


def test_a_restore_starts_the_history_afresh():
    world, _, _ = watch()
    saved = world.snapshot()
    world.step(5)
    world.restore(saved)
    assert (world.history, world.replaying) == (range(1), False)


def test_a_snapshot_of_the_games_is_never_overwritten_by_the_ring():
    world, guards, _ = watch(history=1)
    world.step(3)
    saved, before = world.snapshot(), world.checksum()
    guards["hp"] = 1
    world.step(5)
    world.restore(saved)
    assert world.checksum() == before


@pytest.mark.parametrize("name", ["village", "stealth", "crowd"])
def test_a_demo_that_is_rolled_back_all_the_time_runs_as_one_that_is_not(name):
    plain, world = demo(name), demo(name, history=8)
    for _ in range(12):
        expected = [(e.type, e.tick, e.entity.id, e.name, e.run) for e in plain.step(8)]
        world.step(8)
        world.rollback(8)
        again = world.step(8)
        assert [(e.type, e.tick, e.entity.id, e.name, e.run) for e in again] == expected
        assert not again.new
        assert not again.withdrawn
        assert world.checksum() == plain.checksum()


@pytest.mark.parametrize("name", ["village", "stealth", "crowd"])
def test_the_past_and_a_fork_of_a_demo_go_as_the_world_does(name):
    world = demo(name, history=20)
    world.step(40)
    fork, sums = world.fork(), {}
    for _ in range(20):
        world.step()
        sums[world.tick] = world.checksum()
    fork.step(20)
    assert fork.checksum() == sums[60]
    for tick in (55, 41, 60, 47):
        assert world.at(tick).checksum() == sums[tick]
    past = world.at(47)
    past.step(13)
    assert past.checksum() == sums[60]


def test_the_past_plays_without_the_game_and_leaves_the_present_alone():
    world, guards, calls = watch()
    world.step()
    guards[1].alert, guards[1].word = True, "halt"
    world.step(2)
    present = world.checksum()
    past = world.at(1)
    assert past.entity(guards[1].id).luck == 0
    past.entity(guards[1].id).hp = 1
    assert [event.type for event in past.step(2)] == ["action_started", "action_succeeded"]
    assert past.entity(guards[1].id).word == "halt"
    assert past.checksum() == world.checksum() == present
    assert len(calls) == 1
    with pytest.raises(gp.UsageError, match="holds ticks 0 to 3"):
        past.step()


def test_the_past_has_the_definitions_and_functions_of_its_time():
    world, guards, calls = watch()
    guards[0].alert = True
    world.step(2)
    world.load({"kind": "cat", "brain": {"do": "nap"}})
    world.action("nap")(lambda me: gp.RUNNING).on_halt(calls.append)
    world.spawn("cat")
    world.step(2)
    assert world.at(4).kinds == ["guard", "cat"]
    past = world.at(0)
    assert past.kinds == ["guard"]
    past.step(4)
    assert past.checksum() == world.checksum()
    assert len(calls) == 1


def test_the_past_of_a_traced_chart_plays():
    world = gp.World(history=4)
    states = {
        "calm": {"transitions": [{"to": "angry", "when": "smells()"}, {"to": "calm", "when": "tires()"}]},
        "angry": {"transitions": [{"to": "calm", "when": "tires()"}]},
    }
    world.load({"kind": "dog", "brain": {"chart": {"initial": "calm", "states": states}}})
    world.function("smells")(lambda me: world.tick == 2)
    world.function("tires")(lambda me: False)
    world.spawn("dog")
    world.step()
    world.trace("dog")
    world.step(3)
    past = world.at(0)
    past.step(4)
    assert past.checksum() == world.checksum()


def test_a_fork_shares_nothing_that_changes():
    world, guards, _ = watch(map=np.ones((4, 4), bool))
    world.map.set_cell((1, 1), False)
    world.step()
    before, fork = world.checksum(), world.fork()
    assert (fork.checksum(), fork.history) == (before, range(0))
    fork.map.set_cell((2, 2), False)
    fork.entity(guards[0].id).alert = True
    fork.load({"kind": "cat"})
    fork.step()
    assert fork.entity(guards[0].id).luck > 0
    assert (world.checksum(), world.kinds) == (before, ["guard"])


def test_map_edits_roll_back():
    world, _, _ = watch(map=np.ones((4, 4), bool))
    world.step()
    before = world.checksum()
    world.map.set_cell((1, 1), False)
    world.step()
    past = world.at(1)
    past.step()
    assert past.checksum() == world.checksum()
    world.rollback(1)
    assert world.checksum() == before


def test_a_rollback_across_a_halt_frees_the_claim_again_for_the_same_guard():
    world, halted = gp.World(), []
    take = {"name": "take", "when": "not hurt", "targets": "nearby(gun, 9)", "claim": 1}
    actions = [{**take, "run": {"do": "take"}}, {"name": "idle", "priority": 0.1}]
    world.load({"kind": "gun"})
    world.load({"kind": "guard", "fields": {"hurt": False}, "brain": {"utility": {"actions": actions}}})
    world.action("take")(lambda me: gp.RUNNING).on_halt(lambda me: halted.append((me, world.replaying)))
    world.spawn("gun")
    guards = world.spawn_many("guard", 3)
    world.keep_history(8)
    world.step(2)
    for _ in range(2):
        world.rollback(world.tick - 2)
        world.step(3)
        assert guards.choices == ["take", "idle", "idle"]
        guards[0].hurt = True
        world.step(5)
        assert guards.choices == ["idle", "take", "idle"]
    assert halted == [(guards[0], False), (guards[0], True)]


def test_the_past_plays_grants_and_what_functions_spawned_and_removed():
    world = gp.World(history=12)
    world.load({"kind": "egg"})
    world.load({"action_set": "laying", "actions": [{"name": "lay", "run": {"do": "lay"}}]})
    world.load({"kind": "hen", "brain": {"utility": {"actions": [{"name": "idle", "priority": 0.1}]}}})

    @world.action("lay")
    def lay(me):
        world.spawn("egg", pos=(me.random(), 0))
        if len(eggs := world.entities("egg")) > 2:
            eggs[0].despawn()

    hen, sums = world.spawn("hen"), []
    for tick in range(10):
        if tick == 3:
            hen.grant("laying")
        world.step()
        sums.append(world.checksum())
    assert len(world.entities("egg")) == 2
    world.at(10)
    past = world.at(0)
    for expected in sums:
        past.step()
        assert past.checksum() == expected
    assert world.checksum() == sums[-1]


def test_attached_state_rolls_back_beside_the_sync_test_and_is_kept_from_other_worlds():
    world, guards, _ = watch(history=0, sync_test=2)
    score = {"shouts": 0}
    world.attach_state("score", score.copy, score.update)
    world.action("shout")(lambda me: score.update(shouts=score["shouts"] + 1))
    world.keep_history(8)
    for _ in range(4):
        guards[0].alert = True
        assert len(world.step().new) == 2
    world.at(1).fork()
    assert score == {"shouts": 4}
    world.rollback(3)
    assert score == {"shouts": 1}


def test_resuming_a_save_starts_the_history_afresh(tmp_path):
    world, _, _ = watch()
    world.step(3)
    world.save(tmp_path / "slot.gump")
    world.resume(tmp_path / "slot.gump")
    assert world.history == range(3, 4)


def test_a_rollback_keeps_a_reload_and_the_past_does_not():
    world, halted = gp.World(history=8), []
    dog = {"kind": "dog", "fields": {"bones": 0}, "body": {"speed": 6}}
    world.load({**dog, "brain": {"parallel": [{"move_to": "vec2(50, 0)"}, {"do": "bark"}]}})
    world.action("bark")(lambda me: gp.RUNNING).on_halt(halted.append)
    rex = world.spawn("dog")
    world.step(3)
    world.reload({**dog, "brain": {"add": {"bones": 1}}})
    world.step(2)
    world.at(5)
    past = world.at(1)
    past.step(4)
    assert (past.checksum(), halted) == (world.checksum(), [rex])
    world.rollback(3)
    world.step(5)
    assert (rex.bones, halted) == (5, [rex, rex])
    world.step(120)
    assert rex.velocity == (0, 0)


def test_restoring_a_snapshot_from_before_a_reload_ends_a_removed_walk():
    world = gp.World()
    world.load({"kind": "guard", "body": {"speed": 1}, "brain": {"move_to": [100, 0]}})
    guard = world.spawn("guard")
    world.step(60)
    snapshot = world.snapshot()
    world.reload({"kind": "guard", "body": {"speed": 1}, "brain": {"wait": "9s"}})
    world.restore(snapshot)
    world.step(60)
    assert guard.pos.x == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("how", ["restore", "rollback"])
def test_going_back_across_a_reload_leaves_the_unedited_kinds_running(how):
    world = gp.World(history=8)
    world.load({"kind": "dog", "brain": [{"wait": "4 ticks"}, {"emit": "barked"}]})
    world.load({"kind": "guard", "brain": {"wait": "9s"}})
    world.spawn("dog"), world.spawn("guard")
    world.step(2)
    snapshot = world.snapshot()
    world.step()
    world.reload({"kind": "guard", "brain": {"emit": "waved"}})
    world.step()
    world.restore(snapshot) if how == "restore" else world.rollback(2)
    events = [(event.tick, event.name) for event in world.step(3)]
    assert sorted(events) == [(2, "waved"), (3, "waved"), (4, "barked"), (4, "waved")]


def test_the_past_can_be_played_across_a_hook_that_was_added_in_play():
    world = gp.World(history=8)
    world.load({"kind": "guard", "fields": {"starts": 0}, "brain": {"do": "wave"}})
    wave = world.action("wave")(lambda me: None)
    guard = world.spawn("guard")
    world.step(2)
    wave.on_start(lambda me: setattr(me, "starts", me.starts + 1))
    world.step(2)
    past = world.at(1)
    past.step(3)
    assert past.entity(guard.id).starts == 2
