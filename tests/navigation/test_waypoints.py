import heapq
import math
from itertools import pairwise

import map_batches
import numpy as np
import pytest

import gumption as gp
from gumption.navigation.statuses import STATUSES


def line(count):
    return gp.WaypointGraph([(x, 0) for x in range(count)], list(pairwise(range(count))))


def random_graph(seed):
    """A graph, and the price of the cheapest link from each waypoint to each other."""
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 50, (40, 2 + seed % 2))
    links, one_way, prices = [], [], {}
    for a, b in rng.integers(0, 40, (70, 2)).tolist():
        cost, both = math.dist(points[a], points[b]), rng.random() < 0.5
        if priced := rng.random() < 0.4:
            cost *= rng.choice([(0, 0.1, 0.6, 1.5)[seed // 2 % 4], 3])
        (links if both else one_way).append((a, b, cost) if priced else (a, b))
        for pair in [(a, b), (b, a)] if both else [(a, b)]:
            prices[pair] = min(cost, prices.get(pair, math.inf))
    return gp.WaypointGraph(points, links, one_way=one_way), prices


def dijkstra(prices, source):
    settled, frontier = {}, [(0.0, source)]
    while frontier:
        cost, here = heapq.heappop(frontier)
        if here not in settled:
            settled[here] = cost
            for (a, b), price in prices.items():
                if a == here:
                    heapq.heappush(frontier, (cost + price, b))
    return settled


@pytest.mark.parametrize("seed", range(24))
def test_paths_are_as_cheap_as_dijkstra_finds(seed):
    graph, prices = random_graph(seed)
    points = graph.points
    for source in range(0, 40, 8):
        costs = dijkstra(prices, source)
        for target in range(40):
            path = graph.find_path(points[source], points[target], partial=True)
            last = min(costs, key=lambda waypoint: math.dist(points[waypoint], points[target]))
            visited = [graph.nearest_waypoint(point) for point in path.array]
            assert (visited[0], visited[-1]) == (source, last)
            assert path.cost == pytest.approx(costs[last])
            assert path.cost == pytest.approx(sum(prices[pair] for pair in pairwise(visited)))
            assert (path.status == "partial") == (target not in costs)
            whole = graph.find_path(points[source], points[target])
            assert whole.status == (path.status if target in costs else "unreachable")


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("count", [1, 8, 9, 500])
def test_the_nearest_waypoint_is_the_first_of_the_equally_near(dimensions, count):
    rng = np.random.default_rng(count)
    points = rng.integers(0, 12, (count, dimensions))
    graph = gp.WaypointGraph(points, [])
    for place in rng.integers(-4, 28, (200, dimensions)) / 2:
        assert graph.nearest_waypoint(place) == ((points - place) ** 2).sum(axis=1).argmin()


def test_a_path_runs_from_the_start_through_waypoints_to_the_goal():
    path = line(3).find_path((0, 1), (2, -2))
    assert path.array.tolist() == [[0, 1], [0, 0], [1, 0], [2, 0], [2, -2]]
    assert (path.status, path.length, path.cost) == ("found", 5, 5)
    assert line(3).find_path((0, 1), (0, -1)).array.tolist() == [[0, 1], [0, 0], [0, -1]]


def test_a_cheap_link_is_taken_though_it_starts_the_wrong_way():
    graph = gp.WaypointGraph([(0, 0), (10, 0), (-3, 0)], [(0, 1), (0, 2)], one_way=[(2, 1, 1)])
    path = graph.find_path((0, 0), (10, 0))
    assert (path.cost, path.length) == (4, 16)
    assert graph.find_path((10, 0), (0, 0)).cost == 10


def test_an_empty_graph_leads_nowhere():
    graph = gp.WaypointGraph([], [])
    assert graph.nearest_waypoint((0, 0)) is None
    assert graph.find_path((0, 0), (1, 1), partial=True).status == "unreachable"
    assert graph.find_path((1, 1), (1, 1)).status == "already_there"
    assert gp.WaypointGraph(np.empty((0, 3)), []).dimensions == 3


def test_a_budget_limits_the_waypoints_expanded():
    graph = line(10)
    assert graph.find_path((0, 0), (9, 0), budget=9).status == "found"
    path = graph.find_path((0, 0), (9, 0), budget=8)
    assert (path.status, path.steps, path.points) == ("out_of_budget", 8, [])


def test_another_island_is_unreachable_without_a_search():
    path = gp.WaypointGraph([(0, 0), (1, 0), (5, 0)], [(0, 1)]).find_path((0, 0), (5, 0))
    assert (path.status, path.steps) == ("unreachable", 0)


def test_a_batch_gives_what_single_searches_do_until_its_allowance_is_spent():
    graph, _ = random_graph(4)
    starts, goals = np.random.default_rng(0).uniform(0, 50, (2, 60, 2))
    found = map_batches.routes(graph, starts, goals)
    for i, points in enumerate(np.split(found.points, found.ends[:-1])):
        path = graph.find_path(starts[i], goals[i])
        assert path.array.tolist() == points.tolist()
        assert (path.status, path.cost) == (STATUSES[found.statuses[i]], found.costs[i])
    assert len(map_batches.routes(graph, starts, goals, allowance=0).statuses) == 1
    steps = map_batches.routes(graph, starts, goals, allowance=300).steps
    assert steps[:-1].sum() < 300 <= steps.sum()
    assert map_batches.routes(graph, starts[:0], goals[:0]).points.shape == (0, 2)


def test_every_finite_point_is_walkable_and_no_other():
    graph, places = line(20), np.array([[np.nan, 0], [0, np.inf], [1e308, -1e308]])
    assert map_batches.walkable(graph, places, 1).tolist() == [False, False, True]
    statuses = map_batches.routes(graph, places, np.zeros((3, 2)), partial=True).statuses
    assert [STATUSES[status] for status in statuses] == ["unreachable", "unreachable", "found"]
    assert graph.nearest_point((7, 7)) == gp.Vec2(7, 7)
    assert graph.raycast((-5, -5), (5, 5), radius=3) is None


@pytest.mark.parametrize(
    ("points", "links", "message"),
    [
        (None, [], "points must be a list"),
        ([(0, 0), (1, math.nan)], [], r"points\[1\] must be 2 or 3 finite numbers"),
        ([(0, 0), (1, 1, 1)], [], r"points\[1\] has 3 coordinates"),
        ([(0, 0), (1, 1)], [(0, 1), (0, 2)], r"links\[1\] names waypoint 2, but the waypoints are 0 to 1"),
        ([(0, 0), (1, 1)], [(-1, 0)], "names waypoint -1"),
        ([(0, 0), (1, 1)], [(0.5, 0)], "names waypoint 0.5"),
        ([(0, 0), (1, 1)], [(0, 1, -1)], r"the cost of links\[0\]"),
        ([(0, 0), (1, 1)], [(0, 1, math.nan)], r"the cost of links\[0\]"),
        ([(0, 0), (1, 1)], [(0, "1")], r"\(a, b\) or \(a, b, cost\)"),
        ([(0, 0), (1, 1)], (0, 1), r"links\[0\] must be a list"),
        ([], [(0, 0)], "there are no waypoints"),
    ],
)
def test_a_mistake_says_where_and_why(points, links, message):
    with pytest.raises(gp.UsageError, match=message):
        gp.WaypointGraph(points, links)
