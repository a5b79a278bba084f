import io
import json
import random
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT

import gumption as gp
from gumption.cli import main

FIXTURES = ROOT / "tests/fixtures/saves"
CAMP = FIXTURES / "camp.yaml"
DEMOS = ROOT / "src/gumption/demos"


def world_of(*definitions, **options):
    world = gp.World(**options)
    for definition in definitions:
        world.load(definition)
    return world


def saved(world):
    file = io.BytesIO()
    world.save(file)
    file.seek(0)
    return file


def guard(brain, **rest):
    return {"kind": "guard", "brain": brain, **rest}


def command(capsys, *arguments):
    code = main([*map(str, arguments), "--json"])
    return code, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(("demo", "counts"), [("stealth", {}), ("village", {"villager": 200})])
@pytest.mark.parametrize("another_kind", [False, True])
def test_a_resumed_demo_goes_on_as_an_unbroken_one(demo, counts, another_kind):
    first, second = (gp.load_scenario(DEMOS / f"{demo}.yaml", counts=counts) for _ in range(2))
    if another_kind:
        second.load({"kind": "pebble"})
    first.step(200)
    second.step(7)
    assert second.resume(saved(first)).exact
    for _ in range(30):
        assert first.step(10).counts() == second.step(10).counts()
        assert first.checksum() == second.checksum()


def test_a_run_resumes_in_a_new_process(tmp_path, capsys):
    slot = tmp_path / "slot.gump"
    assert command(capsys, "run", CAMP, "--ticks", 20, "--save", slot)[1]["saved"]["tick"] == 20
    line = [sys.executable, "-m", "gumption", "run", CAMP, "--ticks", "80", "--resume", slot, "--json"]
    resumed = json.loads(subprocess.run(line, capture_output=True, check=True).stdout)
    assert resumed["checksum"] == command(capsys, "run", CAMP, "--ticks", 100)[1]["checksum"]
    assert resumed["resumed"]["tick"] == 20


def test_the_command_refuses_what_cannot_work(tmp_path, capsys):
    assert command(capsys, "run", CAMP, "--resume", tmp_path / "none")[0] == 1
    assert command(capsys, "run", CAMP, "--resume", FIXTURES / "format-1.gump", "--seed", 1)[0] == 2
    code, result = command(capsys, "run", CAMP, "--ticks", 10**9, "--save", tmp_path / "no/slot")
    assert code == 1
    assert "there is no folder" in result["error"]


def test_a_save_of_format_1_opens_for_good():
    world = gp.load_scenario(CAMP, seed=99)
    assert world.resume(FIXTURES / "format-1.gump").exact
    ringer = world.entities("ringer")[0]
    assert (world.tick, world.seed, ringer.title, ringer.mood) == (20, 5, "Zoë", "proud")
    assert list(world.entities("watcher")[0].states) == ["dozing"]
    assert [event.tick for event in world.step(200).of("emitted", "rang")] == [60]
    assert list(world.entities("sleeper").choices) == ["sleep", "idle"]
    assert world.entities("sleeper")[0].pos.x > 5


def test_a_removed_action_is_halted_and_its_claim_and_movement_end():
    def village(offer, run):
        sleeper = guard({"utility": {"offers_within": 50, "actions": []}}, body={"speed": 3})
        bed = {"kind": "bed", "offers": [{"name": offer, "claim": 1, "run": run}]}
        world, halts = world_of(sleeper, bed), []
        world.action("yawn")(lambda me: gp.RUNNING).on_halt(lambda me: halts.append(me.id))
        return world, halts

    old, _ = village("sleep", {"parallel": [{"move_to": "target"}, {"do": "yawn"}]})
    old.spawn("bed", pos=(40, 0))
    holder = old.spawn("guard")
    old.spawn("guard", pos=(0, 5))
    old.step(30)
    new, halts = village("look", {"wait": "9s"})
    report = new.resume(saved(old))
    assert list(report.halted.values()) == [1]
    assert halts == [holder.id]
    assert [event.name for event in new.step(60).of("action_cancelled")] == ["yawn"]
    assert list(new.entities("guard").choices) == ["look", None]
    assert new.entity(holder.id).velocity == (0, 0)


def test_what_still_exists_carries_on_and_fields_are_reported():
    delay = [{"wait": "60 ticks", "name": "delay"}, {"emit": "rang"}, {"wait": "99s"}]
    fields = {"hp": 1, "gone": 1, "rank": 1, "mood": {"one_of": ["a", "b"]}, "side": {"one_of": ["l", "r"]}}
    old = world_of(guard(delay, fields=fields), globals={"alarm": 0})
    old.spawn("guard", hp=7, rank=3, mood="b", side="r")
    old.step(20)
    fields = {"hp": 1, "new": 4, "rank": "low", "mood": {"one_of": ["a"]}, "side": {"one_of": ["r", "m"]}}
    new = world_of(guard([{"wait": "5s", "name": "first"}, *delay], fields=fields))
    report, me = new.resume(saved(old)), new.entities()[0]
    assert (me.hp, me.new, me.rank, me.mood, me.side) == (7, 4, "low", "a", "r")
    assert sorted(report.defaulted) == ["guard.mood", "guard.new", "guard.rank"]
    assert (report.dropped, report.halted) == (["globals.alarm", "guard.gone"], {})
    assert [event.tick for event in new.step(100).of("emitted")] == [60]


def test_a_removed_state_restarts_only_those_in_it():
    def chart(second):
        states = {"calm": {"transitions": [{"to": second, "when": "angry"}]}, second: {}}
        return world_of(guard({"chart": {"initial": "calm", "states": states}}, fields={"angry": False}))

    old, new = chart("fight"), chart("shout")
    old.spawn_many("guard", 3, angry=[True, False, False])
    old.step(3)
    assert list(new.resume(saved(old)).halted.values()) == [1]
    new.step(3)
    assert [list(me.states) for me in new.entities()] == [["shout"], ["calm"], ["calm"]]


def test_a_plan_survives_an_edit_elsewhere():
    step = {"name": "chop", "deltas": {"wood": 1}, "run": {"wait": "5 ticks"}}
    cutter = guard(
        {"goap": {"goals": [{"name": "stock", "want": "wood >= 4"}], "actions": [step]}}, fields={"wood": 0}
    )
    old, new = world_of(cutter), world_of(cutter, {"kind": "tree"})
    old.spawn("guard")
    old.step(8)
    assert new.resume(saved(old)).exact
    assert new.checksum() == old.checksum()


def test_a_removed_kind_goes_and_the_world_can_be_saved_again():
    seeker = guard({"set": {"near": "nearest(guard, 9)"}}, fields={"near": {"type": "entity"}})
    old = world_of(seeker, {"kind": "rat", "body": {"speed": 1}, "brain": {"move_to": [9, 9]}})
    ids = [old.spawn(kind).id for kind in ("rat", "guard", "rat")]
    old.step(2)
    new, third = world_of(seeker), world_of(seeker)
    assert new.resume(saved(old)).removed == {"rat": 2}
    assert (new.kinds, [me.id for me in new.entities()]) == (["guard"], [ids[1]])
    assert new.spawn("guard").id not in ids
    assert third.resume(saved(new)).exact
    new.step(2), third.step(2)
    assert third.checksum() == new.checksum()
    assert third.entity(ids[1]).near is not None


def test_granted_sets_are_kept_or_withdrawn():
    chooser = guard({"utility": {"actions": [{"name": "idle", "priority": 0.1, "run": {"wait": "1s"}}]}})
    sword = {"action_set": "sword", "actions": [{"name": "slash", "run": {"wait": "9s"}}]}
    old = world_of(chooser, sword)
    old.spawn("guard").grant("sword")
    old.step(2)
    same, bare = world_of(chooser, sword), world_of(chooser)
    assert same.resume(saved(old)).exact
    assert same.checksum() == old.checksum()
    assert bare.resume(saved(old)).dropped == ['action set "sword"']
    bare.step()
    assert (list(bare.entities()[0].action_sets), list(bare.entities().choices)) == ([], ["idle"])


def test_unread_events_locals_and_external_runs_are_kept():
    def made():
        world = world_of(guard({"parallel": [{"do": "dance", "with": {"beat": 3}}, {"do": "count"}]}))
        world.external_action("dance")

        @world.action("count", locals={"n": 0})
        def count(me):
            me.locals.n += 1
            return gp.RUNNING

        return world

    old, new = made(), made()
    old.spawn_many("guard", 2)
    run = old.step(3).of("action_started", "dance")[1].run
    old.entities()[0].despawn()
    assert new.resume(saved(old)).exact
    assert new.finish(run)
    assert old.finish(run)
    then, now = ([(e.type, e.entity.id, e.name, e.data, e.run) for e in w.step()] for w in (old, new))
    assert then == now
    assert "action_cancelled" in now[0]
    assert old.checksum() == new.checksum()


@pytest.mark.parametrize(("target", "plain"), [(("door", 3), True), (object(), False)])
def test_a_target_of_the_games_own_is_kept_if_plain_and_else_its_action_is_halted(target, plain):
    def made():
        action = {"name": "use", "targets": {"fetcher": "things"}, "run": {"do": "use"}}
        world, seen = world_of(guard({"utility": {"every": "9s", "actions": [action]}})), []
        world.fetcher("things")(lambda me: [target])
        world.action("use")(lambda me, aim: seen.append(aim) or gp.RUNNING)
        return world, seen

    (old, _), (new, seen) = made(), made()
    old.spawn("guard")
    old.step(2)
    report = new.resume(saved(old))
    assert (not report.halted, not report.left_out) == (plain, plain)
    new.step()
    assert seen == [target]


def test_plain_attached_state_is_kept_and_the_rest_is_named():
    def made(box):
        world = world_of({"kind": "prop", "fields": {"sprite": {"type": "object"}}})
        for name in box:
            world.attach_state(name, lambda n=name: box[n], lambda value, n=name: box.update({n: value}))
        return world

    plain = {"dice": random.Random(1).getstate(), (1, 2): {2**100, gp.Vec2(1, 2)}, 3: [b"x", None]}
    old = made({"plain": plain, "array": np.eye(2, dtype=np.int16), "odd": random.Random()})
    old.spawn("prop", sprite=object())
    assert old.save(io.BytesIO()).left_out == ['attached state "odd"', "prop.sprite"]
    new = made(box := {"plain": 0, "array": 0, "odd": 0})
    assert not new.resume(saved(old)).exact
    assert (box["plain"], box["odd"], new.entities()[0].sprite) == (plain, 0, None)
    assert (box["array"].dtype, box["array"].tolist()) == (np.int16, [[1, 0], [0, 1]])


def test_map_edits_are_kept_and_need_a_grid_of_their_size():
    def made(width):
        return gp.World(map=gp.Grid(np.ones((3, width))))

    old, new = made(5), made(5)
    for y in range(3):
        old.map.set_cell((2, y), np.inf)
    new.resume(saved(old))
    assert not new.map.find_path((0, 0), (4, 0))
    with pytest.raises(gp.SaveError, match="grid of 5 by 3"):
        made(6).resume(saved(old))
    with pytest.raises(gp.SaveError, match="with a map"):
        gp.World().resume(saved(old))


def test_a_halt_hook_may_grant_a_set_during_a_resume():
    def made(name):
        action = {"name": name, "priority": 0.1, "run": {"do": "work"}}
        sword = {"action_set": "sword", "actions": [{"name": "slash", "run": {"wait": "9s"}}]}
        world = world_of(guard({"utility": {"actions": [action]}}), sword)
        world.action("work")(lambda me: gp.RUNNING).on_halt(lambda me: me.grant("sword"))
        return world

    old, new = made("dig"), made("saw")
    old.spawn("guard")
    old.step()
    new.resume(saved(old))
    new.step()
    assert list(new.entities().choices) == ["slash"]
