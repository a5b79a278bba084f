"""Crowds get where they are going and come to rest, and the lighter gives way."""

import math

import numpy as np
import pytest

import gumption as gp

ONCE = [{"move_to": "goal"}, {"set": {"done": True}}, {"wait": "999s"}]
ALWAYS = {"move_to": "goal"}
LIMITS = [{}, {"acceleration": 10, "turn_rate": 540}]


def add(world, kind, starts, goals, brain=ONCE, **body):
    body = {"speed": 3, "radius": 0.4, "avoid": True, **body}
    world.load({"kind": kind, "fields": {"goal": [0, 0], "done": False}, "body": body, "brain": brain})
    return world.spawn_many(kind, len(starts), pos=np.array(starts, float), goal=np.array(goals, float))


def block(x, y, columns, rows, pitch=1.0):
    places = np.indices((columns, rows)).reshape(2, -1).T * pitch
    return places - places.mean(axis=0) + (x, y)


def distances(points, to):
    return np.linalg.norm(np.asarray(points) - to, axis=-1)


def least_gap(units):
    points = np.array(units["pos"])
    return distances(points[:, None], points)[np.triu_indices(len(points), 1)].min()


def assert_at_rest(world, units):
    before = np.array(units["pos"])
    for _ in range(round(2 * world.tick_rate)):
        world.step()
        assert distances(units["pos"], before).max() < 0.01


def wall_with_gap(width, mesh=False):
    cells = np.ones((30, 50), bool)
    cells[:, 24:26] = False
    cells[15 - width // 2 : 15 + width // 2, 24:26] = True
    return gp.NavMesh.from_grid(gp.Grid(cells)) if mesh else gp.Grid(cells)


@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("brain", [ONCE, ALWAYS], ids=["once", "always"])
@pytest.mark.parametrize("has_map", [False, True])
def test_a_crowd_sent_to_one_point_packs_round_it_and_rests(rate, limits, brain, has_map):
    world = gp.World(tick_rate=rate, map=gp.Grid(np.ones((30, 50), bool)) if has_map else None)
    units = add(world, "unit", block(8, 15, 10, 6), [(30, 15)] * 60, brain, **limits)
    world.step(18 * rate)
    assert set(units["move_status"]) == {"found" if brain is ONCE else "already_there"}
    assert distances(units["pos"], (30, 15)).max() < 0.4 * math.sqrt(60 / 0.25)
    assert least_gap(units) > 0.78
    assert_at_rest(world, units)


def test_a_crowd_closes_up_when_those_in_the_middle_leave():
    world = gp.World(tick_rate=20)
    units = add(world, "unit", block(0, 0, 8, 5), [(15, 0)] * 40, ALWAYS)
    world.step(300)
    outermost = max(units, key=lambda unit: math.dist(unit.pos, (15, 0)))
    assert math.dist(outermost.pos, (15, 0)) > 2
    for unit in list(units):
        if unit != outermost:
            unit.despawn()
    world.step(60)
    assert math.dist(outermost.pos, (15, 0)) <= 0.6


def test_an_idle_crowd_that_had_another_goal_is_no_reason_to_stop_short():
    world = gp.World(tick_rate=20)
    add(world, "idler", places := block(15, 0, 9, 9, 0.9), places)
    (runner,) = add(world, "runner", [(0, 0.2)], [(15, 0)])
    world.step(300)
    assert runner.done
    assert math.dist(runner.pos, (15, 0)) <= 3 * 0.4


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize("mesh", [False, True])
@pytest.mark.parametrize("limits", LIMITS)
def test_an_army_of_two_sizes_passes_a_gap_and_rests_in_its_places(rate, mesh, limits):
    world = gp.World(tick_rate=rate, map=wall_with_gap(4, mesh))
    for kind, starts, body in (
        ("tank", block(19, 15, 2, 8, 2.2), {"radius": 0.9, "speed": 2.5}),
        ("infantry", block(11, 15, 8, 18), {"radius": 0.3}),
    ):
        add(world, kind, starts, np.add(starts, (26, 0)), ALWAYS, **body, **limits)
    army = world.entities()
    for _ in range(55 * rate):
        world.step()
        assert "blocked" not in army["move_status"] or world.tick % rate
    assert set(army["move_status"]) == {"already_there"}
    assert distances(world.entities("infantry")["pos"], world.entities("infantry")["goal"]).max() < 0.5
    assert_at_rest(world, army)


def test_a_queue_uses_the_width_of_a_gap_and_is_not_swept_along_the_wall():
    world = gp.World(tick_rate=20, map=wall_with_gap(4))
    starts = block(14, 15, 12, 12)
    units, beside = add(world, "unit", starts, np.add(starts, (22, 0))), []
    for _ in range(160):
        world.step()
        x, y = np.array(units["pos"]).T
        beside.extend(y[(x > 22) & (x < 24)] - 15)
    assert abs(np.mean(beside)) < 1
    assert np.abs(beside).max() < 8


@pytest.mark.parametrize("limits", LIMITS)
def test_a_settled_block_lets_another_through_and_steps_back(limits):
    world = gp.World(tick_rate=30, map=gp.Grid(np.ones((5, 30), bool)))
    places = block(15, 2.5, 4, 5)
    settled = add(world, "settled", places, places, **limits)
    (runner,) = add(world, "runner", [(2, 2.4)], [(28, 2.5)], **limits)
    furthest = max((world.step(), distances(settled["pos"], places).max())[1] for _ in range(450))
    assert runner.done
    assert furthest > 0.2
    assert distances(settled["pos"], places).max() < 0.1
    assert_at_rest(world, settled)


def test_an_idle_body_that_the_game_moves_stays_where_it_is_put():
    world = gp.World(tick_rate=20)
    (idler,) = add(world, "idler", [(3, 0.1)], [(3, 0.1)])
    add(world, "runner", [(0, 0)], [(9, 0)])
    world.step(20)
    idler.pos = (3, 20)
    world.step(60)
    assert math.dist(idler.pos, (3, 20)) < 1


@pytest.mark.parametrize("count", [8, 16, 40])
def test_a_ring_swaps_sides(count):
    world, turns = gp.World(tick_rate=20), np.arange(count) * math.tau / count
    starts = 8 * np.column_stack([np.cos(turns), np.sin(turns)])
    units = add(world, "unit", starts, -starts)
    for _ in range(300):
        world.step()
        assert least_gap(units) > 0.72
    assert np.all(units["done"])


def seconds_for_a_tank(mass, infantry_goes):
    world = gp.World(tick_rate=20, map=gp.Grid(np.ones((8, 70), bool)))
    (tank,) = add(world, "tank", [(10, 4)], [(40, 4)], radius=0.9, mass=mass)
    starts = block(25, 4, 16, 8, 0.9)
    add(world, "infantry", starts, np.add(starts, (infantry_goes, 0)), ALWAYS, radius=0.3)
    while not tank.done and world.tick < 1200:
        world.step()
    return world.tick / 20


@pytest.mark.parametrize("infantry_goes", [0, -17])
def test_a_heavy_body_is_hardly_slowed_by_light_ones(infantry_goes):
    assert seconds_for_a_tank(20, infantry_goes) < 12  # It takes 9.6 alone.
    assert seconds_for_a_tank(20, infantry_goes) < seconds_for_a_tank(0.05, infantry_goes)


def test_the_lighter_of_two_that_meet_does_most_of_the_dodging():
    world = gp.World(tick_rate=20)
    (heavy,), (light,) = (
        add(world, "heavy", [(0, 0)], [(12, 0)], mass=10),
        add(world, "light", [(12, 0)], [(0, 0)]),
    )
    swerves = np.abs([(world.step(), heavy.pos.y, light.pos.y)[1:] for _ in range(100)]).max(axis=0)
    assert heavy.done
    assert light.done
    assert swerves[1] > 3 * swerves[0]


def test_a_heavy_idle_body_holds_its_place_in_a_stream():
    world = gp.World(tick_rate=20)
    (tank,) = add(world, "tank", [(15, 0)], [(15, 0)], radius=0.9, mass=20)
    starts = block(5, 0, 8, 8)
    units = add(world, "infantry", starts, np.add(starts, (20, 0)), radius=0.3)
    assert max((world.step(), math.dist(tank.pos, (15, 0)))[1] for _ in range(300)) < 0.5
    assert np.all(units["done"])


def test_a_dense_crowd_replays_exactly_and_threads_change_nothing():
    def crowd(threads):
        world = gp.World(tick_rate=10, map=wall_with_gap(4), threads=threads)
        add(world, "unit", block(12, 15, 50, 60, 0.45), [(40, 15)] * 3000, ALWAYS, radius=0.2)
        world.step(40)
        return world

    one, two = crowd(1), crowd(2)
    snapshot = one.snapshot()
    for world in one, two:
        world.step(15)
    assert one.checksum() == two.checksum()
    one.restore(snapshot)
    one.step(15)
    assert one.checksum() == two.checksum()


@pytest.mark.parametrize("shape", ["block", "wedge", "circle"])
def test_an_army_comes_to_rest_in_a_formation(shape):
    world = gp.World(tick_rate=20, map=wall_with_gap(6))
    units = add(world, "unit", starts := block(10, 15, 10, 10), starts, ALWAYS)
    units["goal"] = units.formation((38, 15), shape)
    world.step(700)
    assert set(units["move_status"]) == {"already_there"}
    assert np.percentile(distances(units["pos"], units["goal"]), 90) < 0.6
    assert_at_rest(world, units)
