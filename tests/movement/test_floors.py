"""Bodies and senses on a baked mesh."""

import itertools

import numpy as np
import pytest
from levels import floor_under, hills, house, house_boxes

import gumption as gp

DOWN, UP = (3, 0, 13), (3, 3, 13)
BODIES = [
    {},
    {"radius": 0.3},
    {"radius": 0.45},
    {"radius": 0.3, "acceleration": 8, "turn_rate": 360},
    {"radius": 0.3, "avoid": True},
    {"radius": 0.45, "avoid": True, "acceleration": 10},
]


def world_of(brain, body=(), level=None, rate=20, **kind):
    world = gp.World(map=level or house(), dimensions=3, tick_rate=rate)
    fields = {"goal": [0, 0, 0]}
    world.load(
        {"kind": "walker", "fields": fields, "body": {"speed": 4, **dict(body)}, "brain": brain, **kind}
    )
    return world


@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize("body", BODIES)
def test_a_body_walks_upstairs_on_the_steps(body, rate):
    world = world_of({"move_to": "goal"}, body, rate=rate)
    walker = world.spawn("walker", pos=DOWN, goal=(3, 3.9, 13))
    world.step(2)
    assert walker.move_status == "found"
    assert "(3, 3.9, 13)" in str(walker.why())
    for _ in range(20 * rate):
        world.step()
        assert walker.pos.y == pytest.approx(floor_under(house_boxes(), walker.pos), abs=0.21)
    assert walker.pos == pytest.approx(UP, abs=0.7 if body.get("avoid") else 1e-4)
    assert walker.move_status == "already_there"


@pytest.mark.parametrize("speed", [15, 25, 60])
def test_a_long_step_stays_on_a_ramp_that_has_a_floor_under_it(speed):
    yard = [(-10, 0, 0), (30, 0, 0), (30, 0, 10), (-10, 0, 10)]
    ramp = [(0, 0, 0), (10, 8, 0), (10, 8, 4), (0, 0, 4)]
    loft = [(10, 8, 0), (20, 8, 0), (20, 8, 4), (10, 8, 4)]
    level = gp.NavMesh.bake(yard + ramp + loft, [(k, k + n, k + n + 1) for k in (0, 4, 8) for n in (1, 2)])
    world = world_of({"move_to": "goal"}, {"speed": speed}, level, rate=10)
    low, high = [(-5 - k * 0.13, 0, 2) for k in range(20)], [(15 + k * 0.13, 8, 2) for k in range(20)]
    walkers = world.spawn_many("walker", 40, pos=low + high, goal=high + low)
    for _ in range(20):
        world.step()
        x, y, _ = walkers["pos"].T
        assert y == pytest.approx(np.clip(0.8 * x, 0, 8), abs=0.05)
    assert walkers["pos"] == pytest.approx(walkers["goal"])


def test_a_body_that_the_game_moves_keeps_its_own_height_and_fall():
    world = world_of({"move_to": "goal"}, {"moved_by": "game", "radius": 0.3})
    walker = world.spawn("walker", pos=DOWN, goal=UP)
    for _ in range(500):
        walker.velocity = (0, -1, 0)
        world.step()
        x, y, z = walker.pos + walker.velocity / 20
        assert walker.velocity.y == -1
        walker.pos = x, floor_under(house_boxes(), (x, y, z)), z
    assert walker.pos == pytest.approx(UP, abs=0.11)


def test_within_is_not_met_through_a_ceiling():
    world = world_of({"move_to": "goal", "within": 4})
    walker = world.spawn("walker", pos=DOWN, goal=UP)
    world.step(400)
    assert walker.pos.y == 3


def test_a_goal_against_a_wall_is_reached():
    world = world_of({"move_to": "goal"}, {"radius": 0.3})
    walker = world.spawn("walker", pos=UP, goal=(5.85, 3, 4))
    world.step(80)
    assert walker.pos == pytest.approx((5.85, 3, 4), abs=0.6)
    assert walker.move_status != "unreachable"


def test_bodies_on_other_floors_are_not_in_the_way():
    def walk(crowded):
        world = world_of({"move_to": "goal"}, {"radius": 0.3, "avoid": True})
        walker = world.spawn("walker", pos=(1, 0, 6), goal=(11, 0, 6))
        for x, z in itertools.product((7, 8, 9, 10, 11), (5, 6, 7)) if crowded else ():
            world.spawn("walker", pos=(x, 3, z), goal=(x, 3, z))
        world.step(45)
        assert all(other.pos == other.goal for other in world.entities("walker") if other != walker)
        return walker.pos

    assert walk(True) == walk(False)


@pytest.mark.parametrize("threads", [1, 2])
def test_crowds_pass_on_the_stairs(threads):
    world = gp.World(map=house(), dimensions=3, tick_rate=20, threads=threads, sync_test=0)
    body = {"speed": 3, "radius": 0.3, "avoid": True}
    world.load({"kind": "walker", "fields": {"goal": [0, 0, 0]}, "body": body, "brain": {"move_to": "goal"}})
    places = [(x, y, z) for y in (0, 3) for x in (1, 2.5, 4) for z in (8, 10, 12, 14)]
    walkers = world.spawn_many("walker", 24, pos=places, goal=places[::-1])
    for _ in range(120):
        world.step(10)
        gaps = np.linalg.norm(walkers["pos"][:, None] - walkers["pos"], axis=2) + np.eye(24)
        assert gaps.min() > 0.5
    assert np.linalg.norm(walkers["pos"] - walkers["goal"], axis=1).max() < 0.8


def test_a_walker_goes_round_standing_bodies_upstairs():
    world = world_of({"move_to": "goal"}, {"radius": 0.3, "avoid": True})
    world.load({"kind": "post", "body": {"speed": 0, "radius": 0.5}})
    world.spawn_many("post", 5, pos=[(1.2 + 0.8 * k, 3, 7) for k in range(-1, 4)])
    world.spawn_many("post", 9, pos=[(0.8 * k, 0, 7) for k in range(9)])
    walker = world.spawn("walker", pos=(1, 3, 3), goal=(1, 3, 12))
    world.step(240)
    assert walker.pos == pytest.approx((1, 3, 12), abs=0.5)


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize(("start", "end"), [((11, 3, 13), (14, 0, 13)), ((11, 0, 13), (11, 3, 13))])
def test_a_body_crosses_a_drop_and_a_ladder(body, start, end):
    level = house()
    level.add_link(start, end, "ladder")
    goal = (20, 0, 13) if start[1] else (8, 3, 13)
    world = world_of({"move_to": "goal"}, body, level)
    walker, heights = world.spawn("walker", pos=(8, start[1], 13), goal=goal), []
    for _ in range(110):
        world.step()
        heights.append(walker.pos.y)
    assert walker.pos == pytest.approx(goal, abs=0.7)
    assert np.abs(np.diff(heights)).max() < 0.7


def test_a_body_in_the_air_or_in_a_crate_comes_to_the_floor():
    world = world_of({"wait": "9s"}, {"radius": 0.3})
    falling, boxed = world.spawn("walker", pos=(20, 6, 10)), world.spawn("walker", pos=UP)
    world.map.add_box((3.2, 3.5, 13), (1, 1, 1))
    world.step(60)
    assert falling.pos == (20, 0, 10)
    assert boxed.pos == pytest.approx((2.4, 3, 13), abs=0.01)


@pytest.mark.parametrize(
    "brain",
    [
        {"wander": 6},
        {"flee": "goal", "safe": 14},
        {"orbit": "goal", "radius": 6},
        {"seek": [35, 0, 30]},
        {"flock": "walker", "radius": 3},
        {"patrol": [[10, 0.6, 10], [30, -0.04, 30]]},
        {"sequence": [{"find_position": "goal", "min_radius": 7, "radius": 9}, {"move_to": "goal"}]},
    ],
)
def test_steering_follows_rolling_ground(brain):
    vertices, triangles, height = hills()
    world = world_of(brain, {"radius": 0.4}, gp.NavMesh.bake(vertices, triangles))
    start = [(x, height(x, 20), 20) for x in (19, 20, 21)]
    walkers, walked = world.spawn_many("walker", 3, pos=start, goal=(18, height(18, 18), 18)), 0
    for _ in range(100):
        before = walkers["pos"].copy()
        world.step()
        x, y, z = walkers["pos"].T
        assert y == pytest.approx(height(x, z), abs=0.05)
        walked += np.linalg.norm(walkers["pos"] - before, axis=1)
    assert walked.min() > 6


def test_a_formation_upstairs_stays_upstairs():
    world = world_of({"move_to": "goal"}, {"radius": 0.3, "avoid": True})
    army = world.spawn_many("walker", 30, pos=[(14 + k % 6, 0, 8 + k // 6) for k in range(30)])
    for shape in "block", "line", "circle", "keep":
        places = army.formation((10, 3, 12), shape)
        assert set(places[:, 1]) == {3}, shape
        assert all(world.map.is_walkable(place) for place in places)


def test_a_formation_on_a_hill_lies_on_the_ground():
    vertices, triangles, height = hills()
    world = world_of({"move_to": "goal"}, {"radius": 0.4}, gp.NavMesh.bake(vertices, triangles))
    army = world.spawn_many("walker", 100, pos=(5, height(5, 5), 5))
    x, y, z = army.formation((20, height(20, 20), 20)).T
    assert y == pytest.approx(height(x, z), abs=0.05)
    assert max(np.ptp(x), np.ptp(z)) < 17


def watcher(at, target, **senses):
    world = gp.World(map=house(), dimensions=3)
    senses = {"attitudes": {"thief": "hostile"}, "sight": {"range": 30}} | senses
    brain = {"set": {"clear": "line_of_sight(nearest(thief, 30))"}}
    world.load({"kind": "thief", "faction": "thief"})
    world.load({"kind": "guard", "fields": {"clear": False}, "senses": senses, "brain": brain})
    world.map.add_box((18, 0.5, 10), (1, 1, 4))
    world.spawn("thief", pos=target)
    guard = world.spawn("guard", pos=at)
    world.step(2)
    assert guard.clear == guard.threat_visible
    return guard


def test_sight_is_from_the_eyes_and_stopped_by_ceilings():
    assert not watcher(DOWN, UP).threat_visible
    assert watcher((20, 0, 13), (11, 3, 13)).threat_visible
    assert watcher((19, 0, 10), (15, 0, 10)).threat_visible
    assert not watcher((19, 0, 10), (15, 0, 10), eye_height=0.2).threat_visible


def test_a_ceiling_muffles_sound():
    assert watcher(DOWN, UP, hearing={"range": 5}).threat is not None
    assert watcher(DOWN, UP, hearing={"range": 5, "muffling": 0.5}).threat is None


def test_nobody_strikes_through_a_ceiling():
    world = gp.World(map=house(), dimensions=3)
    world.load({"kind": "thief", "fields": {"hp": 9}})
    world.load(
        {
            "kind": "guard",
            "brain": {"attack": "nearest(thief, 9)", "range": 4, "on_hit": {"add": {"target.hp": -1}}},
        }
    )
    thief = world.spawn("thief", pos=UP)
    world.spawn("guard", pos=DOWN)
    world.step(60)
    assert thief.hp == 9
    thief.pos = (4, 0, 13)
    world.step(60)
    assert thief.hp < 9


def test_influence_and_its_trail_stay_on_their_floor():
    world = gp.World(map=house(), dimensions=3)
    world.load({"kind": "fire", "influence": {"heat": {"radius": 5, "trail": "9s"}}})
    world.load({"kind": "probe", "fields": {"heat": 0.0}, "brain": {"set": {"heat": "influence(heat)"}}})
    fire, probes = world.spawn("fire", pos=UP), world.spawn_many("probe", 2, pos=[DOWN, UP])
    world.step(2)
    assert probes["heat"].tolist() == [0, 1]
    fire.pos = (20, 0, 8)
    world.restore(world.snapshot())
    world.step(2)
    assert probes["heat"].tolist() == [0, pytest.approx(1, abs=0.01)]
    assert [world.influence("heat", bounds=(2, 12, 4, 14), height=y).values.any() for y in (0, 3)] == [
        False,
        True,
    ]


def test_a_recording_holds_the_level_and_its_edits(tmp_path):
    world = world_of({"move_to": "goal"}, {"radius": 0.3, "avoid": True})
    world.spawn("walker", pos=DOWN, goal=UP)
    with world.record(tmp_path / "house.rec"):
        world.step(20)
        world.map.add_cylinder((12, 0.9, 8), 1)
        world.step(200)
    assert gp.open_recording(tmp_path / "house.rec").verify() == world.checksum()
