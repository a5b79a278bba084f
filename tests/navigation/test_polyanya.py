"""Shortest paths on meshes, against published lengths and against a visibility graph in whole numbers."""

import heapq
import itertools
import math
import random
from collections import defaultdict

import map_batches
import numpy as np
import pytest
from support import shared

import gumption as gp
from gumption.navigation.files.loading import load_map
from gumption.navigation.mesh.polyanya import Polyanya
from gumption.navigation.mesh.polyanya_kernels import search as search_one
from gumption.navigation.mesh.polyanya_kernels import search_many
from gumption.navigation.statuses import FOUND, NO_LIMIT, OUT_OF_BUDGET, UNREACHABLE


def cross(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def on_segment(a, b, p):
    return cross(a, b, p) == 0 and min(a, b) <= p <= max(a, b)


def sides(polygon):
    return list(zip(polygon, polygon[1:] + polygon[:1], strict=True))


def square(x, y, size=1):
    return [(x, y), (x + size, y), (x + size, y + size), (x, y + size)]


def search(engine, starts, goals, sources, targets, budget):
    paths, results = np.empty((len(starts), len(engine.edges) + 2, 2)), []
    for *query, path in zip(starts.copy(), goals.copy(), sources, targets, paths, strict=True):
        results.append(search_one(engine, *query, budget, path))
    statuses, counts, steps, costs = map(np.array, zip(*results, strict=True))
    points = np.concatenate([path[:count] for path, count in zip(paths, counts, strict=True)])
    return map_batches.Routes(statuses, np.cumsum(counts), points, steps, costs)


class Level:
    """Polygons as lists of points. A fence is a wall with no thickness between two of them."""

    def __init__(self, polygons, fences=()):
        self.polygons, self.fences = polygons, set(fences) | {(b, a) for a, b in fences}
        self.owner = {side: p for p, polygon in enumerate(polygons) for side in sides(polygon)}
        self.across = {
            (a, b): -1 if (a, b) in self.fences else self.owner.get((b, a), -1) for a, b in self.owner
        }
        self.vertices = sorted({a for a, _ in self.owner})

    def engine(self, move=np.asarray):
        index = {vertex: i for i, vertex in enumerate(self.vertices)}
        return Polyanya(
            move(np.array(self.vertices, float)),
            np.cumsum([0, *map(len, self.polygons)]),
            np.array([index[a] for a, _ in self.across]),
            np.array(list(self.across.values())),
        )

    def holders(self, point):
        return [p for p, each in enumerate(self.polygons) if all(cross(*s, point) >= 0 for s in sides(each))]

    def search(self, pairs, engine=None, budget=NO_LIMIT, move=np.asarray, pick=min):
        ends = list(zip(*pairs, strict=True))
        points = [move(np.array(each, float)) for each in ends]
        polygons = [np.array([pick(self.holders(point)) for point in each]) for each in ends]
        return search(engine or self.engine(move), *points, *polygons, budget)


class VisibilityGraph:
    """A node is a point with a set of polygons that are joined around it."""

    def __init__(self, level, extra):
        self.level, self.links = level, defaultdict(list)
        points = sorted({*level.vertices, *extra})
        self.holders = {point: level.holders(point) for point in points}
        walls = [side for side, other in level.across.items() if other < 0]
        for u, w in itertools.combinations(points, 2):
            if any(on_segment(u, w, p) for p in points if u < p < w):
                continue
            if any(cross(u, w, a) * cross(u, w, b) < 0 > cross(a, b, u) * cross(a, b, w) for a, b in walls):
                continue
            for hand in (1, -1):
                a, b = self.node(u, w, hand), self.node(w, u, -hand)
                if a and b:
                    self.links[a].append(b)
                    self.links[b].append(a)

    def node(self, point, towards, hand):
        """The one that a walker is in who sets off a hair to that hand of the line."""
        aside = (point[0] - hand * (towards[1] - point[1]), point[1] + hand * (towards[0] - point[0]))
        for p in self.holders[point]:
            touched = [s for s in sides(self.level.polygons[p]) if cross(*s, point) == 0]
            if all((cross(*s, towards), cross(*s, aside)) > (0, 0) for s in touched):
                return point, self.fan(point, p)
        return None

    def fan(self, point, polygon):
        joined = [polygon]
        for p in joined:
            for side in sides(self.level.polygons[p]):
                if on_segment(*side, point) and self.level.across[side] not in (-1, *joined):
                    joined.append(self.level.across[side])
        return min(joined)

    def distance(self, start, goal):
        queue, done = sorted((0.0, (start, self.fan(start, p))) for p in self.holders[start]), set()
        while queue:
            distance, node = heapq.heappop(queue)
            if node[0] == goal:
                return distance
            if node not in done:
                done.add(node)
                for other in self.links[node]:
                    heapq.heappush(queue, (distance + math.dist(node[0], other[0]), other))
        return math.inf


def random_level(rng, size=6):
    """Triangles on a lattice, less some, and merged here and there: full of touching walls and points in line."""
    jitter, gaps = rng.choice([0, 0, 1]), rng.uniform(0.05, 0.3)
    at = {
        (x, y): (8 * x + rng.randint(-jitter, jitter), 8 * y + rng.randint(-jitter, jitter))
        for x, y in itertools.product(range(size + 1), repeat=2)
    }
    polygons = []
    for x, y in itertools.product(range(size), repeat=2):
        a, b, c, d = (at[corner] for corner in square(x, y))
        halves = rng.choice([([a, b, c], [a, c, d]), ([a, b, d], [b, c, d])])
        polygons += [half for half in halves if rng.random() > gaps]
    for _ in range(rng.choice([0, 30, 200])):
        one = rng.choice(polygons)
        a, b = rng.choice(sides(one))
        for other in [each for each in polygons if (b, a) in sides(each)]:
            i, j = one.index(b), other.index(a)
            both = (one[i:] + one[:i])[:-1] + (other[j:] + other[:j])[:-1]
            if len(set(both)) == len(both) and all(cross(*s, p) >= 0 for s in sides(both) for p in both):
                polygons = [each for each in polygons if each not in (one, other)] + [both]
    return Level(polygons, [rng.choice(sides(rng.choice(polygons))) for _ in range(rng.choice([0, 8]))])


def turned(points):
    """Rounding leaves the points that were in line nearly so."""
    return np.ascontiguousarray(points @ np.array([[0.6, 0.8], [-0.8, 0.6]]) + (1000.1, -333.3))


@pytest.mark.parametrize("seed", range(20))
def test_paths_are_as_short_as_those_of_a_visibility_graph(seed):
    rng = random.Random(seed)
    level = random_level(rng)
    spots = [(step * rng.randint(0, 48 // step), step * rng.randint(0, 48 // step)) for step in [1, 4] * 7]
    spots = [p for p in spots if level.holders(p) and not any(on_segment(*s, p) for s in level.fences)]
    spots += rng.sample(level.vertices, 5)
    graph, pairs = VisibilityGraph(level, spots), list(itertools.product(spots, repeat=2))
    expected = np.array([graph.distance(*pair) for pair in pairs])
    for move in (np.asarray, turned):
        found = level.search(pairs, move=move, pick=rng.choice)
        assert found.statuses.tolist() == np.where(expected < math.inf, FOUND, UNREACHABLE).tolist()
        assert np.where(found.statuses == FOUND, found.costs, math.inf) == pytest.approx(expected, abs=1e-9)
        for pair, path, cost in zip(pairs, np.split(found.points, found.ends[:-1]), found.costs, strict=True):
            if len(path):
                assert path[[0, -1]].tolist() == move(np.array(pair, float)).tolist()
                assert math.isclose(sum(map(math.dist, path, path[1:])), cost)


@pytest.mark.parametrize("seed", range(10))
def test_one_search_for_many_ends_gives_the_lengths_of_separate_searches(seed):
    rng = random.Random(seed)
    level = random_level(rng)
    engine, walls = level.engine(turned), [side for side, other in level.across.items() if other < 0]
    spots = [p for p in itertools.product(range(0, 49, 2), repeat=2) if level.holders(p)]
    spots = [p for p in spots if sum(on_segment(*wall, p) for wall in walls) <= 1 + (p in level.vertices)]
    for count in (2, 3, 30):
        ends = rng.sample(spots, count)
        points, polygons = turned(np.array(ends, float)), [rng.choice(level.holders(p)) for p in ends]
        lengths, apart = np.empty(count), level.search([(ends[0], p) for p in ends], engine, move=turned)
        search_many(engine, points[0], polygons[0], points, np.array(polygons), lengths, NO_LIMIT)
        assert lengths == pytest.approx(np.where(apart.statuses == FOUND, apart.costs, math.inf), abs=1e-9)


@pytest.mark.parametrize(
    ("mesh", "queries", "every", "tolerance"),
    [
        ("v2/arena.mesh", "v2/arena.euclidean.tsv", 1, 1e-4),
        ("v2/arena-merged.mesh", "v2/arena.euclidean.tsv", 1, 1e-4),
        ("v3/scene_mp_2p_01.mesh", "v3/scene_mp_2p_01.mesh.scen", 5, 1e-8),
    ],
)
def test_game_maps_give_their_published_lengths(mesh, queries, every, tolerance):
    level = load_map(shared(f"corpus/navmesh/{mesh}"))
    rows = np.loadtxt(shared(f"corpus/navmesh/{queries}"), skiprows=1, usecols=range(-5, 0))[::every]
    lengths = [level.find_path(row[:2], row[2:4]).length for row in rows]
    assert lengths == pytest.approx(rows[:, 4], abs=tolerance)


def test_a_path_goes_round_obstacles_that_touch():
    cells = set(itertools.product(range(4), repeat=2)) - {(1, 1), (2, 2), (3, 2)}
    found = Level([square(*cell) for cell in sorted(cells)]).search([((2.5, 1.5), (1.5, 2.5))])
    assert found.points.tolist() == [[2.5, 1.5], [2, 1], [1, 1], [1, 2], [1.5, 2.5]]


def test_a_path_lists_only_the_corners_where_it_turns():
    level = Level([square(x, 0) for x in range(5)] + [square(1, 1), square(3, 1)])
    found = level.search([((0, 1), (5, 1)), ((0, 0), (3, 1)), ((1, 1), (3, 2))])
    assert found.ends.tolist() == [2, 4, 7]
    assert found.points[4:].tolist() == [[1, 1], [3, 1], [3, 2]]


def test_a_polygon_with_no_area_can_be_crossed():
    below = [[(0, -2), (2, -2), (2, 0), (0, 0)], [(2, -2), (4, -2), (4, 0), (2, 0)]]
    level = Level([[(0, 0), (4, 0), (4, 2), (0, 2)], *below, [(0, 0), (2, 0), (4, 0)]], [((2, -2), (2, 0))])
    found = level.search([((1, -1), (2.5, 1)), ((1, -1), (2, 0)), ((1.5, -1), (4, 1)), ((1, -1), (3, -1))])
    assert found.costs == pytest.approx([2.5, math.sqrt(2), math.sqrt(1.25) + math.sqrt(5), math.sqrt(8)])


def winding_level(turns):
    rows = [square(x, 2 * y) for y in range(turns) for x in range(3)]
    return Level(rows + [square(2 * (y % 2), 2 * y + 1) for y in range(turns - 1)])


def test_a_long_path_is_the_same_whatever_was_asked_before():
    level, far = winding_level(60), ((1.5, 0.5), (1.5, 118.5))
    engine = level.engine()
    engine.room = engine.spare
    first = level.search([far], engine)
    assert engine.room > engine.spare
    again = level.search([far[::-1], far], engine)
    assert len(first.points) == 120
    assert again.points[120:].tolist() == first.points.tolist()
    assert again.steps[1] == first.steps[0]


def test_the_budget_limits_a_search_and_the_allowance_a_batch():
    level, far = winding_level(4), ((1.5, 0.5), (1.5, 6.5))
    steps = int(level.search([far]).steps[0])
    assert level.search([far], budget=steps).statuses.tolist() == [FOUND]
    short = level.search([far], budget=steps - 1)
    assert (short.statuses[0], short.steps[0], len(short.points)) == (OUT_OF_BUDGET, steps - 1, 0)
    mesh = gp.NavMesh(level.vertices, [list(map(level.vertices.index, each)) for each in level.polygons])
    ends = [np.array([end] * 3) for end in far]
    steps = mesh.find_path(*far).steps
    done = [
        len(map_batches.routes(mesh, *ends, allowance=each).statuses)
        for each in (0, steps, steps + 1, math.inf)
    ]
    assert done == [1, 1, 2, 3]


def test_points_in_no_polygon_are_unreachable():
    starts, zeros = np.array([[0.5, 0.5], [0.5, 0.5], [math.nan, 0], [math.inf, 0]]), np.zeros(4, np.int64)
    engine = winding_level(2).engine()
    found = search(engine, starts, np.ones((4, 2)), np.array([-1, 99, 0, 0]), zeros, NO_LIMIT)
    assert found.statuses.tolist() == [UNREACHABLE] * 4


def test_a_path_to_the_floor_above_has_the_heights_of_its_corners():
    ring = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    vertices = np.array([(size * x, size * y, i) for i, (x, y) in enumerate(ring * 2) for size in (1.0, 3.0)])
    corners = np.array([2 * p + k for p in range(5) for k in (0, 1, 3, 2)])
    neighbours = np.array([q if q < 5 else -1 for p in range(5) for q in (p - 1, -1, p + 1, -1)])
    engine, path = Polyanya(vertices, np.arange(6) * 4, corners, neighbours), np.empty((22, 3))
    start, goal = np.array([0, -2, 0.5]), np.array([0, -2, 4.5])
    status, count, _, length = search_one(engine, start, goal, 0, 4, NO_LIMIT, path)
    assert (status, length) == (FOUND, pytest.approx(6 + 2 * math.sqrt(2)))
    assert path[:count].tolist() == [
        [0, -2, 0.5],
        [1, -1, 1],
        [1, 1, 2],
        [-1, 1, 3],
        [-1, -1, 4],
        [0, -2, 4.5],
    ]


def ramp(rng):
    """Three turns round a well. A cell is its four corners, and a corner's height is its angle in turns."""
    cells = []
    for turn, x, y in itertools.product(range(3), range(-4, 4), range(-4, 4)):
        if max(abs(x + 0.5), abs(y + 0.5)) > 1:
            middle = turn + math.atan2(y + 0.5, x + 0.5) / math.tau
            angles = [(a, b, math.atan2(b, a) / math.tau) for a, b in square(x, y)]
            cells.append([(a, b, round(angle + round(middle - angle), 6)) for a, b, angle in angles])
    return [cell for cell in cells if rng.random() > 0.1]


def bridge(rng):
    """A yard, and a deck over it that comes down to its left and right sides."""
    yard = [
        [(a, b, 0) for a, b in square(x, y)]
        for x in range(9)
        for y in range(-3, 6)
        if 0 < x < 8 or y in (-3, 5)
    ]
    yard += [[(a, b, 0) for a, b in square(x, y)] for x in (-1, 9) for y in range(-3, 6)]
    deck = [[(a, b, min(a, 9 - a, 2)) for a, b in square(x, y)] for x in range(9) for y in range(3)]
    return [cell for cell in yard + deck if rng.random() > 0.1]


class Floors:
    """Cells that join where they share two corners, and the shortest ways by walking every straight line."""

    def __init__(self, cells):
        self.cells = cells
        owner = {side: c for c, cell in enumerate(cells) for side in sides(cell)}
        self.across = [[owner.get((b, a), -1) for a, b in sides(cell)] for cell in cells]

    def engine(self, move):
        vertices = sorted({corner for cell in self.cells for corner in cell})
        corners = np.array([vertices.index(corner) for cell in self.cells for corner in cell])
        return Polyanya(move(vertices), np.arange(len(self.cells) + 1) * 4, corners, np.ravel(self.across))

    def reached(self, cell, a, b):
        """The cells that hold b, of those that a walk from a in this cell can end in."""
        found = [cell]
        for c in found:
            for (u, w), other in zip(sides(self.cells[c]), self.across[c], strict=True):
                meets = all(
                    min(a[i], b[i]) <= max(u[i], w[i]) and min(u[i], w[i]) <= max(a[i], b[i]) for i in (0, 1)
                )
                if other >= 0 and other not in found and meets and cross(a, b, u) * cross(a, b, w) <= 0:
                    found.append(other)
        return [c for c in found if all(cross(*side, b) >= 0 for side in sides(self.cells[c]))]

    def distances(self, cell, start, ends):
        walls = [
            side
            for c, row in enumerate(self.across)
            for side, other in zip(sides(self.cells[c]), row, strict=True)
            if other < 0
        ]
        spots, queue, done = (
            {a[:2] for a, _ in walls} | {end[:2] for end in ends},
            [(0.0, cell, start[:2])],
            {},
        )
        while queue:
            distance, c, a = heapq.heappop(queue)
            if (c, a) not in done:
                done.update({(same, a): distance for same in self.reached(c, a, a)})
                for b in spots:
                    for other in self.reached(c, a, b):
                        heapq.heappush(queue, (distance + math.dist(a, b), other, b))
        return done


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("make", [ramp, bridge])
def test_paths_over_floors_that_overlap_are_the_shortest(make, seed):
    rng = random.Random(seed)
    level = Floors(make(rng))
    spots = [(x + 0.5, y + 0.25, z + 0.01) for (x, y, z), *_ in level.cells]
    source = rng.choice([c for c, spot in enumerate(spots) if sum(s[:2] == spot[:2] for s in spots) > 1])
    known = level.distances(source, spots[source], spots)
    expected = [known.get((c, spot[:2]), math.inf) for c, spot in enumerate(spots)]
    assert sum(map(math.isfinite, expected)) > 20
    for flat in (np.asarray, turned):

        def move(points, flat=flat):
            return np.column_stack([flat(np.array(points, float)[:, :2]), np.array(points)[:, 2]])

        engine, ends, lengths = level.engine(move), move(spots), np.empty(len(spots))
        search_many(engine, ends[source], source, ends, np.arange(len(ends)), lengths, NO_LIMIT)
        assert lengths == pytest.approx(expected, abs=1e-9)
        path, corners = np.empty((len(engine.edges) + 2, 3)), engine.points.tolist()
        for target, end in enumerate(ends):
            status, count, _, length = search_one(engine, ends[source], end, source, target, NO_LIMIT, path)
            assert (length if status == FOUND else math.inf) == pytest.approx(expected[target], abs=1e-9)
            if count:
                assert path[[0, count - 1]].tolist() == ends[[source, target]].tolist()
                assert all(point in corners for point in path[1 : count - 1].tolist())


def test_a_search_does_not_enter_a_side_room_with_one_door():
    hall = [square(x, 0) for x in range(9)] + [square(8, y) for y in range(1, 9)]
    room = [square(1, 1)] + [square(x, y) for x in range(7) for y in range(2, 9)]
    ends = [((0.5, 0.5), (8.5, 8.5))]
    assert Level(hall + room).search(ends).steps == Level(hall).search(ends).steps
