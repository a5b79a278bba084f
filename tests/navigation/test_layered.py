import pickle

import numpy as np
import pytest
from levels import hills, house, house_boxes, joined

import gumption as gp

DOWN, UP = (3, 0, 13), (3, 3, 13)


def square(x, y, z, half):
    return [
        (x - half, y, z - half),
        (x + half, y, z - half),
        (x + half, y, z + half),
        (x - half, y, z + half),
    ]


def test_the_way_to_the_room_above_is_by_the_stairs_and_the_door():
    path = house().find_path(DOWN, UP)
    assert path.status == "found"
    assert (path.points[0], path.points[-1]) == (DOWN, UP)
    assert path.array[:, 0].max() > 18
    assert path.cost == pytest.approx(path.length)
    assert any(abs(x - 6) < 0.6 and y == 3 and 9.2 < z < 10.8 for x, y, z in path.points)


def test_either_axis_may_be_up():
    swapped = house("z").find_path((3, 13, 0), (3, 13, 3))
    assert swapped.array[:, [0, 2, 1]].tolist() == house().find_path(DOWN, UP).array.tolist()
    with pytest.raises(gp.UsageError, match='baked with up="z"'):
        gp.World(map=house("z"), dimensions=3)


def test_a_point_is_on_the_floor_below_it():
    level = house()
    assert level.nearest_point((3, 0.9, 13)) == DOWN
    assert level.nearest_point((3, 3.9, 13)) == UP
    assert level.nearest_point((3, 30, 13)) == UP
    assert level.nearest_point((15.25, 1.9, 1.5)) == (15.25, pytest.approx(1.8), 1.5)
    assert not level.is_walkable((20, 5, 10))
    assert level.find_path(DOWN, (20, 5, 10)).status == "unreachable"
    assert level.find_path(UP, (20, 5, 10), partial=True).status == "partial"


def test_a_goal_against_a_wall_is_reached_on_its_own_floor():
    path = house().find_path(UP, (5.85, 3, 4))
    assert path
    assert set(path.array[:, 1]) == {3}


def test_a_wider_body_does_not_fit_the_door_and_the_floor_below_is_not_narrowed():
    level = house()
    assert level.find_path((9, 3, 10), UP, radius=0.3)
    assert level.find_path((9, 3, 10), UP, radius=0.5)
    assert not level.find_path((9, 3, 10), UP, radius=0.9)
    assert len(level.find_path((20, 0, 13), DOWN, radius=0.9).points) == 2


def test_terrain_is_on_one_floor():
    level = house()
    level.add_area(square(6, 3, 10, 1.5), "water")
    assert [level.terrain_at((5, y, 10)) for y in (0, 3)] == ["floor", "water"]
    assert level.areas[0].outline[0] == (4.5, 3, 8.5)
    assert not level.find_path(DOWN, UP)
    wet = level.find_path(DOWN, UP, costs={"water": 3})
    assert wet.cost > wet.length + 4
    assert all(level.is_walkable(point, costs={"water": 3}) for point in wet.points)
    assert len(level.find_path((1, 0, 10), (11, 0, 10), radius=0.5).points) == 2


def test_tall_grass_hides_what_is_beyond_it_on_its_floor():
    level = house()
    level.add_area(square(9, 0, 10, 1), "grass")
    assert not level.line_of_sight((7, 1.5, 10), (11, 1.5, 10))
    assert level.line_of_sight((9, 1.5, 10), (11, 1.5, 10))
    assert level.line_of_sight((7, 4.5, 10), (11, 4.5, 10))


def test_rays_agree_with_testing_every_box():
    level, random = house(), np.random.default_rng(1)
    crate = (19, 0, 8), (21, 1, 12)
    level.add_box((20, 0.5, 10), (2, 1, 4))
    lows, highs = np.array([*house_boxes(), crate]).transpose(1, 0, 2)
    blocked = 0
    for a, b in random.uniform((-1, -1, -1), (25, 7, 17), (600, 2, 3)):
        if ((lows < a) & (a < highs)).all(axis=1).any():
            continue
        times = np.sort([(lows - a) / (b - a), (highs - a) / (b - a)], axis=0)
        enters, leaves = times[0].max(axis=1), times[1].min(axis=1)
        first = enters[(enters <= leaves) & (enters >= 0)].min(initial=2)
        hit, blocked = level.raycast(a, b), blocked + (first <= 1)
        assert level.line_of_sight(a, b) == (hit is None) == (first > 1)
        if hit:
            assert hit.point == pytest.approx(tuple(a + (b - a) * first), abs=0.05)
    assert 150 < blocked < 450


def test_points_on_a_floor_see_along_it_and_not_through_it():
    level = house()
    assert level.line_of_sight((1, 0, 8), (23, 0, 8))
    assert not level.line_of_sight(DOWN, UP)
    assert level.raycast((3, 9, 13), (3, -9, 13)) == (pytest.approx(UP), pytest.approx(6))
    assert level.raycast(UP, (9, 3, 13), radius=0.3).point.x == pytest.approx(5.5, abs=0.2)


def test_a_crate_blocks_only_its_own_floor_and_can_be_moved():
    level = house()
    crate = level.add_box((6, 3.5, 10), (1, 1, 2))
    assert not level.find_path(DOWN, UP)
    assert level.is_walkable((6, 0, 10))
    level.move_obstacle(crate, (6, 0.5, 10), 30)
    assert level.find_path(DOWN, UP)
    assert not level.is_walkable((6, 0, 10))
    assert level.obstacles == [(crate, "box", (6, 0.5, 10), (1, 1, 2), 30, True)]
    level.remove_obstacle(crate)
    assert level.is_walkable((6, 0, 10))


def test_a_box_turns_by_the_right_hand_rule():
    level = house()
    level.add_box((18, 0.5, 10), (8, 1, 0.2), 45)
    assert not level.is_walkable((20, 0, 8))
    assert level.is_walkable((20, 0, 12))


def test_jump_links_lead_down_and_across():
    boxes = ((0, -1, 0), (30, 0, 12)), ((2, 0, 2), (10, 3, 10)), ((12, 0, 2), (20, 3, 10))
    level = gp.NavMesh.bake(*joined(*boxes), radius=0.3)
    west, east, yard = (6, 3, 6), (16, 3, 6), (26, 0, 6)
    assert not level.add_jump_links(drop=2, reach=1)
    assert not level.find_path(west, east)
    assert level.add_jump_links(drop=3.5, reach=2.2) == [link.id for link in level.links]
    assert [link.type for link in level.find_path(west, east).links] == ["jump"]
    assert [link.type for link in level.find_path(east, yard).links] == ["drop"]
    assert not level.find_path(yard, east)
    assert not level.find_path(west, east, costs={"jump": 0})
    for link in level.links:
        assert (link.start.y, link.end.y) == (3, 0 if link.type == "drop" else 3)


def test_no_jump_goes_through_a_wall():
    level = house()
    level.add_jump_links(reach=2)
    assert not [
        link for link in level.links if link.start.y == 3 and (link.start.x - 6) * (link.end.x - 6) < 0
    ]


def test_the_floor_of_rolling_ground_is_exact():
    vertices, triangles, _ = hills()
    level = gp.NavMesh.bake(vertices, triangles)
    for x, y, z in vertices[(np.abs(vertices[:, ::2] - 20) < 18).all(axis=1)][::7]:
        assert level.nearest_point((x, y + 0.3, z)) == pytest.approx((x, y, z))


def test_it_can_be_pickled_with_its_obstacles():
    level = house()
    level.add_cylinder((9, 3.9, 6), 1)
    assert pickle.loads(pickle.dumps(level)).find_path(DOWN, UP).points == level.find_path(DOWN, UP).points


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda level: level.add_box((1, 1), (1, 1, 1)), "centre must be 3 finite numbers"),
        (lambda level: level.add_box(UP, (1, 0, 1)), "size must be above 0"),
        (lambda level: level.add_box(UP, (1, 1, 1), "a"), "angle must be"),
        (lambda level: level.add_cylinder(UP, 1, float("nan")), "finite|must be a number"),
        (lambda level: level.move_obstacle(4, UP), "no obstacle with the id 4"),
        (lambda level: level.add_link(UP, (20, 9, 9)), r"end of the link, \(20.0, 9.0, 9.0\)"),
        (lambda level: level.add_jump_links(drop=2, spacing=0), "give at least"),
        (lambda level: level.find_path(DOWN, UP, costs={"wall": 1}), "walls cannot have a price"),
    ],
)
def test_bad_calls_change_nothing(call, message):
    level = house()
    with pytest.raises(gp.UsageError, match=message):
        call(level)
    assert level.obstacles == level.links == []
