"""Searches that a batch shares, against one search for each query."""

import math

import numpy as np
import pytest

import gumption as gp
from gumption.navigation import queries
from gumption.navigation.base import queries_of
from gumption.navigation.points import path_length
from gumption.navigation.routes import routes
from gumption.navigation.shared_routes import LEAST_GROUP, shared_routes
from gumption.navigation.statuses import FOUND, NO_LIMIT, OUT_OF_BUDGET, PARTIAL
from gumption.world.view import control_of

SIZE, COUNT = 120, 150
KINDS = ["plain", "weighted", "four", "wide", "scaled", "thin", "mesh"]


def cells(rng, blocks=45):
    floor = np.ones((SIZE, SIZE))
    for x, y, width, height in np.hstack(
        [rng.integers(0, SIZE, (blocks, 2)), rng.integers(1, 12, (blocks, 2))]
    ):
        floor[y : y + height, x : x + width] = 0
    floor[60:69, 2:11], floor[62:67, 4:9] = 0, 1  # A sealed room.
    return floor


def made(kind, rng):
    """The map, a radius, and the centres of cells with room for it."""
    floor, options = cells(rng), {}
    if kind == "weighted":
        floor *= np.kron(rng.choice([0.5, 1, 1, 3], (12, 12)), np.ones((10, 10)))
    options = {"four": {"neighbours": 4}, "scaled": {"cell_size": 16, "origin": (-70, 30)}}.get(kind, {})
    grid, radius = gp.Grid(floor, **options), {"wide": 1.2, "scaled": 8.0, "thin": 0.0}.get(kind, 0.3)
    places = np.array([grid.centre_of((x, y)) for y in range(SIZE) for x in range(SIZE)])
    places = places[queries.walkable(queries_of(grid, 1), places, radius)]
    return gp.NavMesh.from_grid(grid) if kind == "mesh" else grid, radius, places


def around(places, share, count=COUNT):
    point = places.min(axis=0) + np.ptp(places, axis=0) * share
    return places[np.argsort(np.hypot(*(places - point).T), kind="stable")[:count]]


def orders(order, places, rng):
    starts = places[rng.choice(len(places), COUNT)] if order == "scattered" else around(places, 0.12)
    goals = around(places, 0.88)
    return starts, rng.permutation(goals) if order == "formation" else np.repeat(goals[:1], COUNT, axis=0)


def both(map_, starts, goals, radius=0.3, partial=False, budget=NO_LIMIT, allowance=math.inf, threads=1):
    """The statuses, paths and steps, shared and then separate."""
    kernels = queries_of(map_, threads)
    shared = shared_routes(kernels, starts, goals, radius, partial, budget, allowance, 200)
    separate = routes(kernels, starts, goals, radius, True, partial, budget, allowance)
    return [(found[0].tolist(), np.split(found[2], found[1][:-1]), found[3]) for found in (shared, separate)]


def same(paths, others):
    return [path.tolist() for path in paths] == [path.tolist() for path in others]


def cost(map_, path):
    """By sampling the ground along each leg."""
    if not isinstance(map_, gp.Grid) or map_.costs.max() == 1:
        return path_length(path)
    samples = path[:-1] + np.diff(path, axis=0) * (np.arange(400) + 0.5)[:, None, None] / 400
    x, y = samples.astype(int).T
    return map_.costs[y, x].mean(axis=1) @ np.hypot(*np.diff(path, axis=0).T)


@pytest.mark.parametrize("order", ["together", "scattered", "formation"])
@pytest.mark.parametrize("kind", KINDS)
def test_shared_routes_are_walkable_and_about_as_cheap_as_separate_ones(kind, order):
    ratios, searches, steps = [], 0, np.zeros(2)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        map_, radius, places = made(kind, rng)
        starts, goals = orders(order, places, rng)
        starts = starts + rng.uniform(-0.19, 0.19, starts.shape) * (radius < 0.5)
        ours, theirs = both(map_, starts, goals, radius)
        assert ours[0] == theirs[0]
        searches += np.count_nonzero(ours[2])
        steps += ours[2].sum(), theirs[2].sum()
        for path, best in zip(ours[1], theirs[1], strict=True):
            assert path[:1].tolist() + path[-1:].tolist() == best[:1].tolist() + best[-1:].tolist()
            if len(path) > 1:
                assert (queries.cast(queries_of(map_, 1), path[:-1], path[1:], radius) > 1).all()
                ratios.append(cost(map_, path) / cost(map_, best))
    assert len(ratios) > 2 * COUNT
    assert np.mean(ratios) < 1.025
    assert max(ratios) < (1 + 1e-9 if kind == "mesh" and order != "formation" else 1.2)
    assert searches <= (len(ratios) / 5 if order == "formation" else 4)
    if kind in ("weighted", "four"):  # Elsewhere a step alone and a shared step are unlike amounts of work.
        assert steps[0] < steps[1] / 5


@pytest.mark.parametrize("kind", ["plain", "mesh"])
@pytest.mark.parametrize("order", ["together", "formation"])
def test_on_open_ground_everyone_goes_straight(kind, order):
    grid = gp.Grid(np.ones((SIZE, SIZE), bool))
    starts, goals = orders(order, np.argwhere(grid.costs[5:-5, 5:-5]).copy() + 5.5, np.random.default_rng(0))
    (_, paths, _), _ = both(gp.NavMesh.from_grid(grid) if kind == "mesh" else grid, starts, goals)
    assert same(paths, np.stack([starts, goals], axis=1))


@pytest.mark.parametrize("kind", ["plain", "mesh"])
@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("goal", [(6.5, 64.5), (2.5, 60.5), (-40, 3), (math.nan, 1), (1e308, -1e308), None])
def test_statuses_and_ends_are_those_of_separate_searches(kind, partial, goal):
    rng = np.random.default_rng(1)
    map_, _, places = made(kind, rng)
    starts, goals = orders("scattered", places, rng)
    goals[:] = goal or goals[0]
    starts[1:6] = (6.5, 64.5), (2.5, 60.5), (math.inf, 0), goals[0], goals[0] + 0.1
    ours, theirs = both(map_, starts, goals, partial=partial)
    assert ours[0] == theirs[0]
    assert same([path[-1:] for path in ours[1]], [path[-1:] for path in theirs[1]])
    if ours[0].count(PARTIAL) > LEAST_GROUP and abs(goal[0]) < 1e9:
        assert np.count_nonzero(ours[2]) <= 3


@pytest.mark.parametrize("kind", ["plain", "weighted", "mesh"])
def test_too_few_to_share_get_exactly_their_own_routes(kind):
    rng = np.random.default_rng(2)
    map_, _, places = made(kind, rng)
    starts, goals = orders("together", places, rng)
    goals[LEAST_GROUP - 1 :] = around(places, (0.9, 0.1), COUNT - LEAST_GROUP + 1)
    ours, theirs = both(map_, starts[:40], goals[:40])
    assert same(ours[1], theirs[1])
    assert ours[2].tolist() == theirs[2].tolist()


def test_an_army_takes_a_link():
    rooms = [[(x, 0), (x + 20, 0), (x + 20, 20), (x, 20)] for x in (0, 30)]
    mesh = gp.NavMesh.from_polygons(rooms, links=[((19, 10), (31, 10))])
    ours, theirs = both(mesh, np.random.default_rng(0).uniform(1, 9, (50, 2)), np.full((50, 2), (45.0, 3.0)))
    assert set(ours[0]) == {FOUND}
    assert same(ours[1], theirs[1])


def test_costs_too_far_apart_for_a_flood_are_searched_separately():
    rng = np.random.default_rng(0)
    grid, _, places = made("plain", rng)
    grid.set_cell(places[len(places) // 2], 1e9)
    ours, theirs = both(grid, *orders("together", places, rng))
    assert FOUND in ours[0]
    assert same(ours[1], theirs[1])


@pytest.mark.parametrize("kind", ["plain", "mesh"])
def test_no_search_goes_past_the_limit(kind):
    rng = np.random.default_rng(3)
    map_, _, places = made(kind, rng)
    ours, theirs = both(map_, *orders("scattered", places, rng), budget=10)
    assert {FOUND, OUT_OF_BUDGET} <= set(ours[0])
    assert all(status == FOUND for status, own in zip(ours[0], theirs[0], strict=True) if own == FOUND)
    assert ours[2][1:].max() <= 10
    assert ours[2][0] <= 20


def test_an_allowance_ends_the_batch_after_a_shared_search():
    rng = np.random.default_rng(0)
    grid, _, places = made("plain", rng)
    starts, goals = orders("together", places, rng)
    goals[100:] = around(places, (0.9, 0.1))[0]
    assert both(grid, starts, goals, allowance=1.0)[0][0] == [FOUND] * 100
    assert same(both(grid, starts, goals, allowance=1e9)[0][1], both(grid, starts, goals)[0][1])


def test_routes_depend_on_neither_threads_nor_earlier_edits():
    rng = np.random.default_rng(0)
    grid, radius, places = made("wide", rng)
    starts, goals = orders("formation", places, rng)
    before = both(grid, starts, goals, radius)[0][1]
    grid.set_area((20, 70), (110, 71), 0)
    after = both(grid, starts, goals, radius)[0][1]
    assert not same(before, after)
    assert same(after, both(gp.Grid(grid.costs), starts, goals, radius, threads=3)[0][1])


def test_an_army_walks_more_corners_than_it_remembers_and_replays():
    floor = np.ones((30, 90), bool)
    for turn, x in enumerate(range(12, 84, 4)):
        floor[:, x] = False
        floor[(3, 24)[turn % 2] :][:3, x] = True
    world = gp.World(map=gp.Grid(floor), tick_rate=10)
    body = {"speed": 8, "radius": 0.3}
    world.load({"kind": "bot", "fields": {"goal": [88.5, 15.5]}, "body": body, "brain": {"move_to": "goal"}})
    army = world.spawn_many("bot", 60)
    army["pos"] = np.argwhere(np.ones((6, 10))) + 2.5
    start = world.snapshot()
    for _ in range(600):
        world.step()
        assert queries.walkable(queries_of(world.map, 1), np.array(army["pos"], order="C"), 0.0).all()
    assert np.allclose(army["pos"], (88.5, 15.5))
    checksum = world.checksum()
    world.restore(start)
    world.step(600)
    assert world.checksum() == checksum


def test_an_army_that_runs_out_of_corners_searches_again_together():
    floor = np.random.default_rng(0).random((60, 400)) > 0.1
    floor[20:40, :25] = floor[28:32, 395:] = True
    world = gp.World(map=gp.Grid(floor), tick_rate=10)
    world.load(
        {"kind": "bot", "fields": {"goal": [398, 30]}, "body": {"speed": 4}, "brain": {"move_to": "goal"}}
    )
    army = world.spawn_many("bot", 400)
    army["pos"] = np.argwhere(np.ones((20, 20))) + np.array([2.5, 20.5])
    world_map, searches = control_of(world).simulation.world_map, []
    search = world_map.shared_routes

    def counted(*arguments):
        found = search(*arguments)
        searches.append(np.count_nonzero(found[3]))
        return found

    world_map.shared_routes = counted
    world.step(1200)
    assert np.allclose(army["pos"], (398, 30))
    assert 3 <= sum(searches) <= 60
