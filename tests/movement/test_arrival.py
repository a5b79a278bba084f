import math

import numpy as np
import pytest
from support import shared

import gumption as gp

STYLES = {"plain": {}, "limited": {"acceleration": 8}, "avoiding": {"avoid": True}}
THIN_WALL = "\n".join(["........#........"] * 8 + ["." * 17] * 4)

styles = pytest.mark.parametrize("style", STYLES)
meshes = pytest.mark.parametrize("mesh", [False, True], ids=["grid", "mesh"])


def level(text, mesh, cell_size=1):
    grid = gp.Grid.from_text(text, cell_size=cell_size)
    return gp.NavMesh.from_grid(grid) if mesh else grid


def load_hunter(world, node, **body):
    brain = [node, {"set": {"done": True}}, {"wait": "999s"}]
    fields = {"done": False, "goal": [0, 0]}
    world.load(
        {"kind": "hunter", "fields": fields, "body": {"speed": 4, "radius": 0.3, **body}, "brain": brain}
    )


def ticks_until_done(world, hunter, most):
    while not hunter.done:
        assert world.tick < most, hunter.why()
        world.step()
    return world.tick


def hunt(node, map=None, rate=30, prey_goal=(119, 4.5), prey_speed=3, start=(1, 4.5), **body):
    world = gp.World(map=map, tick_rate=rate)
    world.load(
        {"kind": "prey", "body": {"speed": prey_speed, "radius": 0.3}, "brain": {"seek": list(prey_goal)}}
    )
    load_hunter(world, node, **body)
    return world, world.spawn("prey", pos=(6, 4.5)), world.spawn("hunter", pos=start)


@styles
@meshes
@pytest.mark.parametrize("node", ["move_to", "chase"])
def test_within_is_not_met_through_a_wall_with_a_way_round(style, mesh, node):
    world = gp.World(map=level(THIN_WALL, mesh, 0.25), tick_rate=30)
    load_hunter(world, {node: [2.5, 0.6], "within": 1}, radius=0.1, **STYLES[style])
    hunter = world.spawn("hunter", pos=(1.6, 0.6))
    world.step()
    assert "near but behind a wall" in str(hunter.why())
    ticks_until_done(world, hunter, 150)
    assert world.map.line_of_sight(hunter.pos, (2.5, 0.6))
    assert 0.7 < math.dist(hunter.pos, (2.5, 0.6)) <= 1


@meshes
def test_a_patrol_walks_round_to_a_waypoint_behind_a_wall(mesh):
    world = gp.World(map=level(THIN_WALL, mesh, 0.25), tick_rate=30)
    load_hunter(world, {"patrol": [[2.5, 0.6], [0.2, 0.2]], "within": 1}, radius=0.1)
    hunter = world.spawn("hunter", pos=(1.6, 0.6))
    world.step()
    assert "near but behind a wall" in str(hunter.why())
    while math.dist(hunter.pos, (2.5, 0.6)) > 1 or hunter.pos.x < 2.25:
        assert world.tick < 60
        world.step()


@meshes
def test_a_goal_across_a_fence_with_no_way_round_is_reached_at_once(mesh):
    world = gp.World(map=level("...#...\n" * 3, mesh))
    load_hunter(world, {"move_to": [4.5, 1.5], "within": 2.5})
    hunter = world.spawn("hunter", pos=(2.5, 1.5))
    world.step()
    assert (hunter.done, hunter.move_status) == (True, "already_there")


@styles
@meshes
def test_a_building_is_reached_from_outside(style, mesh):
    world = gp.World(map=level("\n".join(["." * 12] + ["......###..."] * 3 + ["." * 12]), mesh), tick_rate=20)
    load_hunter(world, {"move_to": [7.4, 2.5], "within": 2.5}, **STYLES[style])
    hunter = world.spawn("hunter", pos=(0.5, 2.5))
    ticks_until_done(world, hunter, 40)
    assert 2.2 < math.dist(hunter.pos, (7.4, 2.5)) <= 2.5


@meshes
def test_a_building_is_not_reached_through_another_wall(mesh):
    world = gp.World(map=level("\n".join(["...#.###"] * 4 + ["." * 8]), mesh), tick_rate=20)
    load_hunter(world, {"move_to": [5.5, 0.5], "within": 3.5})
    hunter = world.spawn("hunter", pos=(2.5, 0.5))
    ticks_until_done(world, hunter, 60)
    assert hunter.pos.x > 4


@pytest.mark.parametrize("map", [None, "\n".join(["." * 120] * 9)], ids=["open", "grid"])
@pytest.mark.parametrize(
    ("body", "seconds"),
    [({}, 4), ({"acceleration": 8}, 5), ({"acceleration": 3}, 6.7), ({"avoid": True}, 4.1)],
)
def test_a_chase_takes_as_long_as_full_pursuit(map, body, seconds):
    world, _, hunter = hunt({"chase": "nearest(prey)", "within": 1}, map, **body)
    assert ticks_until_done(world, hunter, 300) / 30 == pytest.approx(seconds, abs=0.2)


@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize(
    "node",
    [{key: "nearest(prey)"} for key in ("chase", "seek", "pursue")]
    + [{key: "nearest(prey).pos"} for key in ("move_to", "seek")],
    ids=str,
)
def test_a_body_does_not_brake_for_a_goal_that_is_moving_away(node, rate):
    world, _, hunter = hunt({**node, "within": 0.5}, rate=rate, acceleration=3)
    speeds = []
    while not hunter.done:
        assert world.tick < 8 * rate
        speeds.append(hunter.velocity.length)
        world.step()
    assert np.diff(speeds).min() > -1e-9


def test_a_goal_that_moves_in_steps_is_not_braked_for_between_them():
    world = gp.World(tick_rate=30)
    load_hunter(world, {"move_to": "goal", "within": 1}, acceleration=3)
    hunter = world.spawn("hunter", pos=(1, 0))
    while not hunter.done:
        assert world.tick < 7 * 30
        hunter.goal = (6 + world.tick // 5 * 0.5, 0)
        world.step()


def test_a_body_brakes_again_once_its_goal_has_stopped():
    world, prey, hunter = hunt({"chase": "nearest(prey)"}, prey_goal=(9, 4.5), acceleration=4)
    while not hunter.done:
        assert world.tick < 150
        world.step()
        assert hunter.pos.x <= prey.pos.x


@pytest.mark.parametrize("body", [*STYLES.values(), {"acceleration": 8, "avoid": True}], ids=str)
@pytest.mark.parametrize("node", ["chase", "seek", "pursue"])
@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize(("prey_speed", "start"), [(3, (1, 4.5)), (0.5, (9, 0)), (2, (14, 8))])
def test_slower_prey_is_caught_with_the_default_within(body, node, rate, prey_speed, start):
    world, prey, hunter = hunt({node: "nearest(prey)"}, rate=rate, prey_speed=prey_speed, start=start, **body)
    ticks_until_done(world, hunter, 10 * rate)
    assert math.dist(prey.pos, hunter.pos) < (0.9 if "avoid" in body else 0.1) + 8 / rate


def test_a_chaser_leads_an_entity_but_not_a_point():
    ticks = {}
    for goal in ("nearest(prey)", "nearest(prey).pos"):
        world, _, hunter = hunt({"chase": goal, "within": 0.3}, start=(6, 2))
        ticks[goal] = ticks_until_done(world, hunter, 90)
    assert ticks["nearest(prey)"] == pytest.approx(30 * 2.5 / math.sqrt(4**2 - 3**2), abs=4)
    assert ticks["nearest(prey).pos"] > ticks["nearest(prey)"] + 4


@meshes
def test_the_point_ahead_of_a_target_is_kept_out_of_walls(mesh):
    world, _, hunter = hunt({"chase": "nearest(prey)", "within": 0.5}, level(".......#....\n" * 9, mesh))
    while not hunter.done:
        assert world.tick < 60
        world.step()
        assert hunter.move_status in ("searching", "found")


@styles
@pytest.mark.parametrize(
    ("name", "mesh", "rate"), [("arena", False, 60), ("arena", True, 10), ("16room_000", False, 20)]
)
def test_everyone_arrives_in_sight_of_the_goal_on_a_game_map_and_replays_alike(style, name, mesh, rate):
    grid = gp.load_map(shared(f"corpus/movingai/{name}.map"))
    floor, random = np.argwhere(grid.costs > 0)[:, ::-1] * 1.0, np.random.default_rng(rate)
    starts = random.choice(floor, 3000)
    pairs = [
        (a, b)
        for a, b in zip(starts, starts + random.integers(-4, 5, starts.shape), strict=True)
        if math.dist(a, b) < 5 and grid.is_walkable(b) and not grid.line_of_sight(a, b)
    ]
    pairs = np.array([pair for pair in pairs[:20] if 0 < grid.find_path(*pair).length < 30][:10])
    assert len(pairs) >= 5
    world = gp.World(map=gp.NavMesh.from_grid(grid) if mesh else grid, tick_rate=rate)
    load_hunter(world, {"move_to": "goal", "within": 5}, **STYLES[style])
    hunters = world.spawn_many("hunter", len(pairs), pos=pairs[:, 0], goal=pairs[:, 1])
    world.step()
    start, waiting = world.snapshot(), list(hunters)
    for _ in range(12 * rate):
        places = [hunter.pos for hunter in waiting]
        world.step()
        assert all(world.map.line_of_sight(a, b.goal) for a, b in zip(places, waiting, strict=True) if b.done)
        waiting = [hunter for hunter in waiting if not hunter.done]
    assert not waiting
    checksum = world.checksum()
    world.restore(start)
    world.step(12 * rate)
    assert world.checksum() == checksum


@styles
@meshes
@pytest.mark.parametrize("seed", range(3))
def test_prey_that_roams_a_game_map_is_caught(style, mesh, seed):
    grid = gp.load_map(shared("corpus/movingai/arena.map"))
    places = np.random.default_rng(seed).choice(np.argwhere(grid.costs > 0)[:, ::-1] * 1.0, 6).tolist()
    world = gp.World(map=gp.NavMesh.from_grid(grid) if mesh else grid, tick_rate=10 + 25 * seed)
    world.load({"kind": "prey", "body": {"speed": 2.5, "radius": 0.3}, "brain": {"patrol": places[2:]}})
    load_hunter(world, {"chase": "nearest(prey)"}, **STYLES[style])
    prey, hunter = world.spawn("prey", pos=places[0]), world.spawn("hunter", pos=places[1])
    ticks_until_done(world, hunter, 30 * (10 + 25 * seed))
    assert math.dist(prey.pos, hunter.pos) < 1.7


def test_a_body_that_is_teleported_from_beside_its_goal_has_not_arrived():
    world = gp.World(map=gp.NavMesh.from_polygons([[(0, 0), (9, 0), (9, 9), (0, 9)]]), tick_rate=20)
    load_hunter(world, {"move_to": [0.1, 4]})
    hunter = world.spawn("hunter", pos=(0.4, 4))
    world.step()
    assert hunter.pos == pytest.approx((0.3, 4), abs=0.01)
    hunter.pos = (8, 4)
    ticks_until_done(world, hunter, 60)
    assert hunter.pos == pytest.approx((0.3, 4), abs=0.01)
