"""Maps as a tick's kernels use them: on several threads, after edits and restores, and as copies."""

import copy
import gc
import math
import pickle
import sys
import weakref

import numpy as np
import pytest

import gumption as gp
from gumption.native import extension
from gumption.navigation import queries
from gumption.navigation.base import queries_of
from gumption.navigation.routes import routes
from gumption.navigation.statuses import NO_LIMIT

SIDE = 90


def floor():
    return np.random.default_rng(1).random((SIDE, SIDE)) > 0.15


def mesh(links=()):
    walls = [[(x, 5), (x + 2, 5), (x + 2, 70), (x, 70)] for x in range(8, 80, 9)]
    return gp.NavMesh.from_polygons([[(0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE)]], walls, links=links)


def graph():
    random = np.random.default_rng(2)
    return gp.WaypointGraph(random.uniform(0, SIDE, (200, 2)), random.integers(200, size=(220, 2)))


MAPS = {
    "uniform": lambda: gp.Grid(floor()),
    "weighted": lambda: gp.Grid(floor() * np.random.default_rng(3).uniform(1, 3, (SIDE, SIDE))),
    "mesh": mesh,
    "links": lambda: mesh([((x - 1, 30), (x + 3, 30)) for x in range(8, 80, 9)]),
    "waypoints": graph,
}
each_map = pytest.mark.parametrize("make", MAPS.values(), ids=MAPS)


@each_map
@pytest.mark.parametrize("smooth", [False, True])
def test_a_batch_on_threads_answers_as_its_queries_do_alone(make, smooth):
    level, alone = make(), make()
    shared = queries_of(level, threads=3)
    starts, goals = np.random.default_rng(4).uniform(0, SIDE, (2, 4000, 2))
    goals[:20], starts[:20] = goals[:20] / 9 + 80, starts[:20] / 9  # Too long for one thread's share of room.
    before = extension.module().shared_slices()
    shares = queries.cast(shared, starts, goals, 0.3)
    fits, moved = queries.walkable(shared, goals, 0.3), queries.nearest(shared, goals, 0.3)
    statuses, ends, points, steps, costs = routes(
        shared, starts[:60], goals[:60], 0.3, smooth, True, NO_LIMIT, math.inf
    )
    assert extension.module().shared_slices() == before + (
        9 if level.links else 12
    )  # One thread takes links.
    for i in range(0, 4000, 67):
        assert (shares[i] > 1) == (alone.raycast(starts[i], goals[i], radius=0.3) is None)
        assert fits[i] == alone.is_walkable(goals[i], radius=0.3)
        assert tuple(moved[i]) == alone.nearest_point(goals[i], radius=0.3)
    for i, found in enumerate(np.split(points, ends[:-1])):
        path = alone.find_path(starts[i], goals[i], radius=0.3, smooth=smooth, partial=True)
        assert (found.tolist(), steps[i], costs[i]) == (path.array.tolist(), path.steps, path.cost)
    assert len(statuses) == 60


@each_map
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda level: pickle.loads(pickle.dumps(level))])
def test_a_map_that_has_been_searched_can_be_copied(make, duplicate):
    level = make()
    start, goal = (level.nearest_point(point, radius=0.3) for point in ((3, 30), (85, 30)))
    path = level.find_path(start, goal, radius=0.3, partial=True)
    twin = duplicate(level)
    del level
    assert twin.find_path(start, goal, radius=0.3, partial=True).points == path.points != []


def test_a_copied_flow_field_follows_its_own_grid():
    grid = gp.Grid.from_text("...\n...")
    field = grid.flow_field((2.5, 0.5))
    twin, its_field = copy.deepcopy((grid, field))
    twin.set_area((1.5, 0.5), (1.5, 1.5), 0)
    assert (field.distance((0.5, 0.5)), its_field.distance((0.5, 0.5))) == (2, math.inf)


def test_a_dropped_grid_frees_its_arrays_without_the_collector():
    grid = gp.Grid(floor())
    grid.prepare()
    cells = weakref.ref(grid.costs.base)
    gc.disable()
    try:
        del grid
        assert cells() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("make", [lambda: gp.Grid(np.ones((SIDE, SIDE))), mesh])
def test_more_radii_than_are_kept_give_the_same_answers(make):
    level, radii = make(), [0.6 * step for step in range(1, 25)]
    expected = [make().nearest_point((0, 90), radius=radius) for radius in radii]
    for _ in range(2):
        assert [level.nearest_point((0, 90), radius=radius) for radius in radii] == expected


ASKER = {
    "kind": "asker",
    "fields": {"far": 0.0, "sees": False, "fits": False, "spot": [0, 0]},
    "brain": [
        {
            "set": {
                "far": "path_length([4.5, 0.5])",
                "sees": "line_of_sight([4.5, 0.5])",
                "fits": "walkable([2.5, 0.5])",
            }
        },
        {"find_position": "spot", "radius": 3, "considerations": [{"input": "point.x", "max": 9}]},
    ],
}


def test_a_tick_sees_edits_and_restores():
    world = gp.World(map=gp.Grid(np.ones((1, 5))))
    world.load(ASKER)
    asker = world.spawn("asker", pos=(0.5, 0.5))

    def answers():
        world.step()
        return asker.far, asker.sees, asker.fits, asker.spot.x

    assert answers() == (4, True, True, 3.5)
    snapshot = world.snapshot()
    world.map.set_cell((2.5, 0.5), 3)
    assert answers() == (4, True, True, 3.5)
    world.map.set_cell((2.5, 0.5), 0)
    assert answers() == (math.inf, False, False, 1.5)
    world.restore(snapshot)
    assert answers() == (4, True, True, 3.5)


@each_map
def test_after_prepare_a_tick_runs_none_of_the_maps_python(make):
    world, files = gp.World(map=make()), set()
    world.load(ASKER)
    asker = world.spawn("asker", pos=world.map.nearest_point((3.5, 3.5)))
    world.prepare()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        world.step(2)
    finally:
        sys.setprofile(None)
    assert asker.spot.x > asker.pos.x
    assert files
    assert not [
        file
        for file in files
        if any(part in file for part in ("navigation", "positions", "_map.py", "map_f")) and file != __file__
    ]
