"""What all kinds of map must do alike."""

import numpy as np
import pytest
from levels import joined

import gumption as gp

MAPS = {
    "grid": lambda: gp.Grid(np.ones((8, 8))),
    "hexes": lambda: gp.HexGrid(np.ones((9, 9))),
    "waypoints": lambda: gp.WaypointGraph([(2, 2), (5, 5)], [(0, 1)]),
    "mesh": lambda: gp.NavMesh([(0, 0), (8, 0), (8, 8), (0, 8)], [(0, 1, 2, 3)]),
    "baked": lambda: gp.NavMesh.bake(*joined(((0, -1, 0), (8, 0, 8)))),
}


def at(level, x, y):
    return (x, 0, y) if level.dimensions == 3 else (x, y)


@pytest.mark.parametrize("kind", MAPS)
def test_from_far_outside_only_the_start_is_reachable(kind):
    level = MAPS[kind]()
    found = level.reachable(at(level, 99, 90), 3)
    assert (found.points.tolist(), found.costs.tolist()) == ([list(at(level, 99, 90))], [0])


@pytest.mark.parametrize("kind", MAPS)
def test_a_float32_is_taken_without_a_warning(kind):
    level = MAPS[kind]()
    start = at(level, 2, 2)
    assert level.reachable(start, np.float32(5)).costs.tolist() == level.reachable(start, 5).costs.tolist()
    level.add_link(start, at(level, 5, 5), cost=np.float32(0.5))
    assert level.links[0].cost == 0.5
    if kind in ("grid", "hexes"):
        assert np.array_equal(level.field_of_view(start, np.float32(2)), level.field_of_view(start, 2))


@pytest.mark.parametrize("kind", MAPS)
def test_a_ray_needs_a_number_for_its_radius(kind):
    level = MAPS[kind]()
    with pytest.raises(gp.UsageError, match="radius must be a number of 0 or more, not None"):
        level.raycast(at(level, 2, 2), at(level, 5, 5), radius=None)


@pytest.mark.parametrize("kind", ["mesh", "baked"])
@pytest.mark.parametrize("height", [0, -1, float("nan"), 10**400], ids=["zero", "negative", "nan", "huge"])
def test_a_cylinder_needs_a_height_above_0(kind, height):
    level = MAPS[kind]()
    with pytest.raises(gp.UsageError, match="height must be a number above 0"):
        level.add_cylinder(at(level, 2, 2), 1, height)
    assert level.obstacles == []


@pytest.mark.parametrize("flag", [1, None, np.ones(2)], ids=["number", "none", "array"])
def test_a_flag_is_true_or_false(flag):
    grid, mesh = MAPS["grid"](), MAPS["mesh"]()
    for name, call in (
        ("blocked", lambda: grid.set_edge((0.5, 0.5), (1.5, 0.5), flag)),
        ("opaque", lambda: grid.set_edge((0.5, 0.5), (1.5, 0.5), opaque=flag)),
        ("opaque", lambda: mesh.add_box((2, 2), (1, 1), opaque=flag)),
        ("both_ways", lambda: mesh.add_link((2, 2), (5, 5), both_ways=flag)),
    ):
        with pytest.raises(gp.UsageError, match=f"{name} must be True or False"):
            call()
    assert (grid.thin_walls, mesh.obstacles, mesh.links) == ([], [], [])


def test_a_graph_prints_its_size():
    assert repr(MAPS["waypoints"]()) == "<WaypointGraph of 2 waypoints>"
