"""`World(line_of_sight=)`."""

import threading

import numpy as np
import pytest

import gumption as gp

GUARD = {
    "kind": "guard",
    "faction": "guards",
    "fields": {"clear": False},
    "senses": {"attitudes": {"thieves": "hostile"}, "sight": {"range": 20}},
    "brain": {"set": {"clear": "line_of_sight(vec2(9, 1))"}},
}
THIEF = {"kind": "thief", "faction": "thieves", "fields": {"hp": 10, "pos": [0, 0]}}
both_forms = pytest.mark.parametrize("batch", [False, True])


class Wall:
    """It stands at x = 5 while it is shut."""

    def __init__(self):
        self.is_shut, self.lines, self.threads = True, [], set()

    def __call__(self, start, end):
        start, end = np.asarray(start), np.asarray(end)
        self.lines += zip(np.atleast_2d(start).tolist(), np.atleast_2d(end).tolist(), strict=True)
        self.threads.add(threading.get_ident())
        return ((start[..., 0] < 5) == (end[..., 0] < 5)) | (not self.is_shut)


def scene(function, batch=False, guard=GUARD, **options):
    world = gp.World(line_of_sight=function, batch_line_of_sight=batch, **options)
    world.load(THIEF)
    world.load(guard)
    return world, world.spawn("guard", pos=(1, 1)), world.spawn("thief", pos=(8, 1))


@both_forms
@pytest.mark.parametrize("level", [None, "..........\n" * 3, "...#......\n" * 3])
def test_it_replaces_the_map(batch, level):
    world, guard, thief = scene(wall := Wall(), batch, map=level)
    world.step()
    assert guard.threat is None and not guard.clear
    assert wall.lines == [([1, 1], [8, 1]), ([1, 1], [9, 1])]
    wall.is_shut = False
    world.step()
    assert guard.threat == thief and guard.clear


def test_it_muffles_hearing_and_is_not_asked_if_walls_do_not():
    for muffling, is_heard in (0.5, False), (0, True):
        senses = {"attitudes": {"thieves": "hostile"}, "hearing": {"range": 10, "muffling": muffling}}
        world, guard, _ = scene(wall := Wall(), guard=GUARD | {"senses": senses, "brain": {"wait": 1}})
        world.step()
        assert (guard.threat is not None, not wall.lines) == (is_heard, is_heard)


@both_forms
def test_it_stops_attacks(batch):
    brain = {"attack": "victim", "range": 10, "on_hit": {"add": {"target.hp": -1}}}
    kind = {"kind": "guard", "fields": {"victim": {"type": "entity"}, "pos": [0, 0]}, "brain": brain}
    world, guard, thief = scene(wall := Wall(), batch, kind)
    guard.victim = thief
    world.step(5)
    calls = len(wall.lines)
    guard.why()
    assert thief.hp == 10 and len(wall.lines) == calls
    wall.is_shut = False
    world.step(5)
    assert thief.hp < 10


def test_a_flat_map_in_a_3d_world_still_gives_whole_positions():
    seen = []
    world = gp.World(dimensions=3, map="....\n....", line_of_sight=lambda *ends: seen.append(ends))
    world.load(GUARD | {"brain": {"check": "line_of_sight(vec3(1, 7, 1))"}})
    world.load({"kind": "thief", "faction": "thieves"})
    world.spawn("guard", pos=(1, 2, 1))
    world.spawn("thief", pos=(3, 4, 1))
    world.step()
    assert seen == [((1, 2, 1), (3, 4, 1)), ((1, 2, 1), (1, 7, 1))]
    assert type(seen[0][0]) is gp.Vec3


def test_a_crowd_calls_it_on_one_thread():
    world, _, _ = scene(wall := Wall(), True, threads=4)
    places = np.random.default_rng(1).uniform(0, 10, (20_000, 2))
    guards = world.spawn_many("guard", len(places), pos=places)
    world.step()
    assert wall.threads == {threading.get_ident()}
    assert np.array_equal(guards["threat_visible"], places[:, 0] >= 5)
    assert np.array_equal(guards["clear"], places[:, 0] >= 5)


@both_forms
def test_the_past_and_recordings_need_no_game(batch, tmp_path):
    world, guard, _ = scene(wall := Wall(), batch, history=10)
    with world.record(tmp_path / "run.rec"):
        world.step(3)
        wall.is_shut = False
        world.step(3)
    calls = len(wall.lines)
    guard.why()
    assert "line_of_sight()" in str(guard.why(tick=4))
    past = world.at(1)
    past.step(5)
    assert past.checksum() == world.checksum()
    recording = gp.open_recording(tmp_path / "run.rec")
    assert recording.verify() == world.checksum()
    assert [recording.world_at(tick).entity(guard.id).threat_visible for tick in (3, 4)] == [False, True]
    assert len(wall.lines) == calls


def test_forks_scenarios_and_rollbacks_keep_it():
    wall = Wall()
    spawns = [{"kind": "guard"}, {"kind": "thief", "fields": {"pos": [8, 1]}}]
    world = gp.load_scenario({"kinds": [THIEF, GUARD], "spawn": spawns}, line_of_sight=wall, history=5)
    world.step(2)
    world.rollback(1)
    for one in world.fork(), world:
        one.step()
        assert not one.entities("guard")[0].threat_visible


def test_the_sync_test_finds_one_that_answers_differently():
    scene(Wall(), sync_test=2)[0].step(5)
    answers = iter([False, False] + [True] * 100)
    with pytest.raises(gp.DesyncError):
        scene(lambda start, end: next(answers), sync_test=2)[0].step(5)


@both_forms
def test_an_exception_is_raised_after_the_tick(batch):
    world, guard, _ = scene(lambda start, end: 1 / 0, batch)
    with pytest.raises(
        gp.CallbackError, match='"line_of_sight" raised ZeroDivisionError for guard'
    ) as caught:
        world.step()
    assert (world.tick, guard.threat, caught.value.count) == (1, None, 2)


@pytest.mark.parametrize("answer", [None, [True, True], ["yes"]])
def test_a_batch_must_give_a_bool_for_each_line(answer):
    with pytest.raises(gp.CallbackError, match="a bool for each of the 1 lines"):
        scene(lambda starts, ends: answer, True)[0].step()


def test_it_may_spawn():
    world, guard, thief = scene(lambda start, end: len(world.spawn_many("guard", 5_000)))
    world.step()
    assert guard.threat == thief and guard.clear


def test_a_chart_that_waits_for_changes_notices_it():
    states = {"Hidden": {"transitions": [{"to": "Open", "when": "line_of_sight(vec2(9, 1))"}]}}
    states["Open"] = {"run": {"set": {"clear": True}}}
    brain = {"chart": {"states": states, "evaluate": "on_change"}}
    kind = {"kind": "guard", "fields": {"clear": False, "pos": [0, 0]}, "brain": brain}
    world, guard, _ = scene(wall := Wall(), guard=kind)
    world.step(3)
    assert not guard.clear
    wall.is_shut = False
    world.step(3)
    assert guard.clear


def test_a_position_query_uses_it():
    brain = {"find_position": "spot", "radius": 8, "when_point": "line_of_sight(vec2(9, 1), point)"}
    brain["considerations"] = [{"input": "distance(pos, point)", "max": 8, "curve": "AntiLinear"}]
    world, guard, _ = scene(Wall(), guard=GUARD | {"fields": {"spot": [0, 0]}, "brain": brain}, history=3)
    world.step(2)
    guard.why(tick=1)
    assert 5 <= guard.spot.x < 8


def test_it_must_be_a_function():
    for options in {"line_of_sight": True}, {"batch_line_of_sight": True}:
        with pytest.raises(gp.UsageError, match="line_of_sight must be a function"):
            gp.World(**options)


@pytest.mark.parametrize("up", ["y", "z"])
def test_on_a_3d_level_it_gets_points_at_eye_height(up):
    def point(x, height):
        return (x, height, 1) if up == "y" else (x, 1, height)

    floor = np.array([(0, 0, 0), (10, 0, 0), (10, 0, 10), (0, 0, 10)])[
        :, [0, 1, 2] if up == "y" else [0, 2, 1]
    ]
    level = gp.NavMesh.bake(floor, [(0, 1, 2), (0, 2, 3)], height=2, up=up)
    world = gp.World(dimensions=3, up=up, map=level, line_of_sight=(wall := Wall()))
    world.load(GUARD | {"brain": {"check": f"line_of_sight(vec3{point(8, 0)})"}})
    world.load({"kind": "thief", "faction": "thieves"})
    world.spawn("guard", pos=point(1, 0))
    world.spawn("thief", pos=point(8, 0))
    world.step()
    eyes = wall.lines[0][0]["xyz".index(up)]
    assert 1 < eyes <= 2 and wall.lines == [(list(point(1, eyes)), list(point(8, eyes)))] * 2
