import numpy as np
import pytest
import shapely

import gumption as gp

ROOM = [(0, 0), (30, 0), (30, 20), (0, 20)]
PILLAR = [(14, 4), (16, 4), (16, 9), (14, 9)]


@pytest.mark.parametrize("seed", range(6))
def test_paths_are_those_of_a_mesh_built_with_the_boxes_as_holes(seed):
    random, level, holes = np.random.default_rng(seed), gp.NavMesh.from_polygons([ROOM], [PILLAR]), [PILLAR]
    for _ in range(12):
        centre, size, angle = random.uniform(0, (30, 20)), random.uniform(0.5, 6, 2), random.uniform(0, 360)
        level.move_obstacle(level.add_box((1, 1), size), centre, angle)
        box = shapely.affinity.rotate(shapely.box(*centre - size / 2, *centre + size / 2), angle)
        holes.append(box.exterior.coords[:-1])
    built = gp.NavMesh.from_polygons([ROOM], holes)
    for a, b in random.uniform(0, (30, 20), (60, 2, 2)):
        ours, expected = level.find_path(a, b), built.find_path(a, b)
        assert (ours.status, ours.length) == (expected.status, pytest.approx(expected.length))
        assert level.line_of_sight(a, b) == built.line_of_sight(a, b)


def test_a_body_keeps_its_radius_from_a_cylinder_that_it_can_see_over():
    level = gp.NavMesh.from_polygons([ROOM])
    level.add_cylinder((15, 10), 2, opaque=False)
    path = level.find_path((5, 10), (25, 10), radius=1)
    assert 3 <= shapely.LineString(path.array).distance(shapely.Point(15, 10)) < 3.25
    assert level.line_of_sight((5, 10), (25, 10))


def test_terrain_keeps_its_cost_round_an_obstacle():
    level = gp.NavMesh.from_polygons([ROOM], terrain={"mud": {"cost": 3}}, areas=[("mud", ROOM)])
    level.add_box((15, 10), (2, 2))
    path = level.find_path((5, 10), (25, 10))
    assert path.cost == pytest.approx(3 * path.length)
    assert path.length > 20


@pytest.mark.parametrize("body", [{}, {"radius": 0.4, "avoid": True}])
def test_a_walker_goes_round_a_moving_crate_and_all_of_it_rolls_back(body, tmp_path):
    def made():
        world = gp.World(map=gp.NavMesh.from_polygons([ROOM]), tick_rate=20)
        world.load({"kind": "walker", "body": {"speed": 4, **body}, "brain": {"move_to": [28, 10]}})
        return world

    def play(world):
        for tick in range(160):
            world.map.move_obstacle(1, (15, 10 + tick / 100))
            world.step()
            assert world.map.is_walkable(world.entities("walker")[0].pos)
        return world.checksum()

    world = made()
    walker = world.spawn("walker", pos=(2, 10))
    world.step(5)
    before = world.snapshot()
    world.map.add_box((15, 10), (2, 6))
    world.save(tmp_path / "crate.sav")
    start, ended = world.snapshot(), play(world)
    assert walker.pos == pytest.approx((28, 10), abs=0.7)
    world.restore(start)
    assert play(world) == ended
    other = made()
    other.resume(tmp_path / "crate.sav")
    assert play(other) == ended
    world.restore(before)
    assert world.map.obstacles == []
