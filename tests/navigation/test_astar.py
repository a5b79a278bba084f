import heapq
import math
from functools import partial
from itertools import pairwise

import map_batches
import numpy as np
import pytest

import gumption as gp
from gumption.navigation.grid.astar import AStar
from gumption.navigation.grid.astar import search as search_one
from gumption.navigation.grid.flow import distances_to
from gumption.navigation.statuses import FOUND, OUT_OF_BUDGET, UNREACHABLE

TERRAINS = {
    "uniform": lambda random, shape: np.ones(shape),
    "few": lambda random, shape: random.choice([1.0, 2.0, 5.0], shape),
    "cheap": lambda random, shape: random.uniform(0.01, 0.5, shape),
    "extreme": lambda random, shape: 10 ** random.uniform(-9, 9, shape),
    "tiny": lambda random, shape: random.uniform(1, 3, shape) * 1e-305,
    "huge": lambda random, shape: random.uniform(1, 3, shape) * 1e250,
}


def random_layer(random, terrain, shape=(17, 23)):
    return np.pad(TERRAINS[terrain](random, shape) * (random.random(shape) > 0.2), 1)


def moves(layer, diagonal, cell):
    y, x = divmod(cell, layer.shape[1])
    return {
        cell + dy * layer.shape[1] + dx: math.hypot(dx, dy) * (layer[y, x] + layer[y + dy, x + dx]) / 2
        for dy in (-1, 0, 1)
        for dx in (-1, 0, 1)
        if (dx or dy) and (diagonal or not (dx and dy))
        if layer[y + dy, x + dx] and layer[y + dy, x] and layer[y, x + dx]
    }


def dijkstra(layer, diagonal, start):
    done, frontier = {}, [(0.0, start)]
    while frontier:
        cost, cell = heapq.heappop(frontier)
        if cell not in done:
            done[cell] = cost
            for near, step in moves(layer, diagonal, cell).items():
                heapq.heappush(frontier, (cost + step, near))
    return done


search = partial(map_batches.cell_searches, search_one)


def close(value):
    return pytest.approx(value, rel=1e-11, abs=0)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("terrain", TERRAINS)
def test_paths_are_legal_and_cheapest(terrain, diagonal):
    random = np.random.default_rng(1)
    for _ in range(4):
        layer = random_layer(random, terrain)
        start = int(random.choice(np.flatnonzero(layer)))
        cheapest = dijkstra(layer, diagonal, start)
        goals = list(cheapest)[1:]
        statuses, ends, cells, _, costs = search(AStar(layer, diagonal), [start] * len(goals), goals)
        assert statuses == [FOUND] * len(goals)
        assert costs == close([cheapest[goal] for goal in goals])
        for goal, (begin, end) in list(zip(goals, pairwise([0, *ends]), strict=True))[::7]:
            path = cells[begin:end]
            assert (path[0], path[-1]) == (start, goal)
            assert sum(moves(layer, diagonal, a)[b] for a, b in pairwise(path)) == close(cheapest[goal])


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("terrain", TERRAINS)
def test_a_flow_field_leads_every_cell_the_cheapest_way(terrain, diagonal):
    random = np.random.default_rng(2)
    for _ in range(4):
        layer = random_layer(random, terrain)
        goal = int(random.choice(np.flatnonzero(layer)))
        cheapest = dijkstra(layer, diagonal, goal)
        distance, following = (array.ravel().tolist() for array in distances_to(layer, diagonal, goal))
        assert distance == close([cheapest.get(cell, math.inf) for cell in range(layer.size)])
        assert following[goal] == goal
        for cell, near in enumerate(following):
            if cell not in cheapest:
                assert near == -1
            elif cell != goal:
                assert distance[near] + moves(layer, diagonal, cell)[near] == close(distance[cell])


@pytest.mark.parametrize("goal", [-1, 0, 4, 99])
def test_nothing_flows_to_a_wall_or_to_outside(goal):
    distance, following = distances_to(np.pad(np.ones((2, 2)), 1), True, goal)
    assert np.isinf(distance).all()
    assert (following == -1).all()


def test_a_search_with_a_very_long_open_list_is_still_cheapest():
    layer = np.pad(np.random.default_rng(3).choice([1.0, 1000.0], (110, 110), p=[0.7, 0.3]), 1)
    start = 55 * 112 + 55
    cheapest = dijkstra(layer, True, start)
    goal = max(cheapest, key=cheapest.get)
    assert search(AStar(layer, True), [start], [goal])[4] == close([cheapest[goal]])
    assert distances_to(layer, True, start)[0].ravel()[list(cheapest)].tolist() == close([*cheapest.values()])


def test_an_edited_map_is_searched_exactly_as_a_new_one():
    random = np.random.default_rng(4)
    layer = random_layer(random, "few")
    engine, floor = AStar(layer, True), np.flatnonzero(layer)
    cells = random.choice(floor, 30)
    for cost in (0.1, 0.0, 1e6, 0.5, 2.0):
        layer.flat[cells] = cost
        engine.changed(cells)
        queries = random.choice(np.setdiff1d(floor, cells), (2, 20), replace=False)
        assert search(engine, *queries) == search(AStar(layer.copy(), True), *queries)


@pytest.mark.parametrize("diagonal", [False, True])
def test_on_open_ground_only_the_path_is_expanded(diagonal):
    layer = np.pad(np.full((60, 60), 3.0), 1)
    _, _, cells, steps, _ = search(AStar(layer, diagonal), [63], [25 * 62 + 60])
    assert steps == [len(cells) - 1]


def test_a_budget_of_exactly_the_steps_needed_is_enough():
    engine = AStar(np.pad(np.random.default_rng(5).uniform(1, 4, (8, 8)), 1), True)
    whole = search(engine, [11], [88])
    (steps,) = whole[3]
    assert search(engine, [11], [88], steps - 1) == [[OUT_OF_BUDGET], [0], [], [steps - 1], [0.0]]
    assert search(engine, [11], [88], steps) == whole


@pytest.mark.parametrize(("allowance", "done"), [(0, 1), (7, 1), (8, 2), (1400, 200), (math.inf, 300)])
def test_a_batch_stops_once_its_allowance_is_spent(allowance, done):
    grid = gp.Grid(np.ones((1, 8)), neighbours=4, origin=(-0.5, -0.5))
    found = map_batches.routes(
        grid, np.zeros((300, 2)), np.full((300, 2), (7.0, 0.0)), smooth=False, allowance=allowance
    )
    assert found.steps.tolist() == [7] * done
    assert found.points[:, 0].tolist() == list(range(8)) * done


def test_no_path_slips_between_diagonal_walls():
    assert search(AStar(np.pad(np.eye(2), 1), True), [5], [10])[0] == [UNREACHABLE]


def test_an_empty_batch_gives_nothing():
    found = map_batches.routes(gp.Grid([[0]]), np.empty((0, 2)), np.empty((0, 2)))
    assert [part.tolist() for part in found] == [[]] * 5
