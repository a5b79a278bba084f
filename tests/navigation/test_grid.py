import heapq
import itertools
import math

import map_batches
import numpy as np
import pytest

import gumption as gp
from gumption.navigation.statuses import STATUSES

RADII = (0, 0.4, 0.75, 1.0, 1.45, 1.6)


def random_costs(rng, shape, weighted, walls):
    costs = rng.choice([1.0, 1.0, 0.5, 4.0] if weighted else [2.0], shape)
    return costs * (rng.random(shape) >= walls)


def gap_to_walls(costs, points):
    """The distance from each point to the nearest wall or edge."""
    walls = np.argwhere(np.pad(costs, 1) == 0)[:, ::-1] - 0.5
    gaps = np.maximum(np.abs(np.asarray(points)[:, None] - walls) - 0.5, 0)
    return np.sqrt((gaps**2).sum(axis=2)).min(axis=1)


def centres(costs):
    return np.argwhere(np.ones_like(costs))[:, ::-1] + 0.5


def nodes(costs, radius):
    """A disc that spans an even number of cells is tried at their corners."""
    return centres(costs) + (0.5 if math.ceil(2 * radius) % 2 == 0 and radius else 0)


def eroded(costs, radius):
    fits = (gap_to_walls(costs, nodes(costs, radius)) >= radius).reshape(costs.shape)
    if nodes(costs, radius)[0, 0] == 0.5:
        return costs * fits
    more = np.pad(costs, (0, 1))
    return (more[:-1, :-1] + more[:-1, 1:] + more[1:, :-1] + more[1:, 1:]) / 4 * fits


def dijkstra(costs, start, neighbours):
    padded, best, heap = np.pad(costs, (0, 1)), {}, [(0.0, *start)]
    while heap and costs[start[1], start[0]]:
        cost, x, y = heapq.heappop(heap)
        if (x, y) in best:
            continue
        best[x, y] = cost
        for u, v in itertools.product((x - 1, x, x + 1), (y - 1, y, y + 1)):
            allowed = (neighbours == 8 or u == x or v == y) and (u, v) not in best
            if allowed and padded[v, u] and padded[y, u] and padded[v, x]:
                step = math.hypot(u - x, v - y) * (padded[v, u] + padded[y, x]) / 2
                heapq.heappush(heap, (cost + step, u, v))
    return best


def assert_same_routes(a, b):
    for left, right in zip(a, b, strict=True):
        np.testing.assert_array_equal(left, right)


@pytest.mark.parametrize("seed", range(12))
def test_paths_are_cheapest_and_as_on_a_fresh_grid_after_edits_and_reverts(seed):
    rng = np.random.default_rng(seed)
    neighbours, weighted, walls = (8, 8, 4)[seed % 3], seed % 2, (0.03, 0.35)[seed // 6]
    costs = random_costs(rng, (11, 14), weighted, walls)
    grid, saved = gp.Grid(costs, neighbours=neighbours), []
    for _ in range(10):
        saved.append((grid._edits(), costs.copy()))
        if rng.random() < 0.3:
            edits, costs = saved[rng.integers(len(saved))]
            costs = costs.copy()
            grid._revert(edits)
        else:
            points = rng.random((rng.integers(1, 7), 2)) * (14, 11)
            values = rng.choice([0, 0, 2, 2, 2, 2, 2, 3], len(points))
            grid.set_cells(points, values)
            for (x, y), value in zip(points.astype(int), values, strict=True):
                costs[y, x] = value
        np.testing.assert_array_equal(grid.costs, costs)
        fresh = gp.Grid(costs, neighbours=neighbours)
        for radius in RADII:
            goals, fit = nodes(costs, radius).copy(), eroded(costs, radius)
            np.testing.assert_array_equal(map_batches.walkable(grid, goals, radius), fit.ravel() > 0)
            start = goals[rng.integers(len(goals))]
            starts = np.tile(start, (len(goals), 1))
            best = dijkstra(fit, (start - 0.25).astype(int).tolist(), neighbours)
            expected = np.array([best.get((int(x), int(y)), np.inf) for x, y in goals - 0.25])
            found = map_batches.routes(grid, starts, goals, radius, smooth=False)
            lost = found.statuses == STATUSES.index("unreachable")
            for goal in goals[~lost & np.isinf(expected)]:  # It has squeezed between two corners.
                legs = itertools.pairwise(grid.find_path(start, goal, radius=radius).points)
                assert radius > 1 and all(grid.raycast(a, b, radius=radius) is None for a, b in legs)
            expected = np.where(~lost & np.isinf(expected), found.costs, expected)
            np.testing.assert_allclose(np.where(lost, np.inf, found.costs), expected)
            np.testing.assert_allclose(grid.flow_field(start, radius).distance(goals), expected)
            assert not found.steps[lost].any()
            assert_same_routes(
                map_batches.routes(grid, starts, goals, radius, partial=True),
                map_batches.routes(fresh, starts, goals, radius, partial=True),
            )


@pytest.mark.parametrize("seed", range(4))
def test_far_apart_edits_of_a_large_grid_keep_it_as_a_fresh_one(seed):
    rng = np.random.default_rng(seed)
    grid = gp.Grid(random_costs(rng, (120, 150), False, (0.04, 0.4)[seed % 2]))
    starts, goals = rng.random((2, 200, 2)) * (150, 120)
    for count in (0, 2, 3, 50, 3000, 2):
        grid.set_cells(rng.random((count, 2)) * (150, 120), rng.choice([0, 2], count))
        fresh = gp.Grid(grid.costs)
        for radius in (0.0, 0.8):
            assert_same_routes(
                map_batches.routes(grid, starts, goals, radius),
                map_batches.routes(fresh, starts, goals, radius),
            )
        points = centres(grid.costs).copy()
        np.testing.assert_array_equal(
            map_batches.walkable(grid, points, 0.8), map_batches.walkable(fresh, points, 0.8)
        )


@pytest.mark.parametrize("seed", range(4))
def test_a_partial_path_and_nearest_point_end_at_the_closest_centre(seed):
    rng = np.random.default_rng(seed)
    costs = random_costs(rng, (12, 9), False, 0.45)
    grid, floor = gp.Grid(costs), centres(costs)[costs.ravel() > 0]
    for goal in rng.uniform(-8, 20, (60, 2)):
        start = floor[rng.integers(len(floor))]
        reached = np.array(list(dijkstra(costs, start.astype(int).tolist(), 8))) + 0.5
        path = grid.find_path(start, goal, partial=True)
        if not grid.find_path(start, goal):
            assert path.status == "partial"
            assert path.points[-1] == tuple(min(reached, key=lambda p: math.dist(p, goal)))
        nearest = goal if grid.is_walkable(goal) else min(floor, key=lambda p: math.dist(p, goal))
        assert grid.nearest_point(goal) == tuple(nearest)


@pytest.mark.parametrize("radius", RADII)
def test_a_cast_stops_at_the_first_touch(radius):
    rng = np.random.default_rng(1)
    costs = random_costs(rng, (12, 15), False, 0.03 if radius > 1 else 0.1)
    starts, ends = rng.random((150, 2)) * (15, 12), rng.uniform(-1, 15, (150, 2))
    ends[:20, 0], ends[20:40, 1], ends[40:45] = starts[:20, 0], starts[20:40, 1], starts[40:45]
    shares = map_batches.cast(gp.Grid(costs), starts, ends, radius)
    assert np.isinf(shares).any() and ((shares > 0) & (shares <= 1)).any()
    for start, end, share in zip(starts, ends, shares, strict=True):
        gaps = gap_to_walls(costs, start + np.linspace(0, min(share, 1), 200)[:, None] * (end - start))
        assert share == 0 or (gaps[:-1] > max(radius - 1e-8, 0)).all()
        assert share > 1 or gaps[-1] <= radius + 1e-8


def test_sight_between_centres_needs_every_touched_cell():
    costs = random_costs(np.random.default_rng(2), (7, 8), False, 0.2)
    grid, walls = gp.Grid(costs), centres(costs)[costs.ravel() == 0]
    for a, b in itertools.product(centres(costs), repeat=2):
        (dx, dy), (x, y) = b - a, (walls - a).T
        beside = ((walls >= np.minimum(a, b)) & (walls <= np.maximum(a, b))).all(axis=1)
        touched = beside & (np.abs(dx * y - dy * x) <= (abs(dx) + abs(dy)) / 2)
        assert grid.line_of_sight(a, b) == (not touched.any())


def test_a_point_on_an_edge_belongs_to_its_cell_and_cannot_slip_through_a_corner():
    grid = gp.Grid.from_text(".###\n#...")
    assert grid.line_of_sight((1, 1), (3, 1))
    assert not grid.line_of_sight((1, 1), (0.5, 0.5))
    assert grid.raycast((3.5, 1.5), (0.5, 1.5)) == ((1, 1.5), 2.5)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("radius", RADII[:4])
def test_smoothed_paths_are_clear_and_never_dearer(weighted, radius):
    rng = np.random.default_rng(3)
    costs = random_costs(rng, (14, 14), weighted, 0.08)
    grid, floor, shorter = gp.Grid(costs), nodes(costs, radius)[eroded(costs, radius).ravel() > 0], 0
    for start, goal in rng.choice(floor, (40, 2)):
        rough, path = (grid.find_path(start, goal, radius=radius, smooth=smooth) for smooth in (False, True))
        assert path.status == rough.status
        if path.status != "found":
            continue
        assert (path.points[0], path.points[-1]) == (tuple(start), tuple(goal))
        assert len(set(path.points)) == len(path.points)
        # Between corners, an unsmoothed path costs the mean of the cells on both sides.
        assert path.cost <= rough.cost + 1e-9 or (weighted and radius > 0.5)
        shorter += path.cost < rough.cost - 1e-9
        total = 0
        for a, b in itertools.pairwise(path.array):
            assert grid.raycast(a, b, radius=radius) is None
            x, y = (a + (np.arange(2000)[:, None] + 0.5) / 2000 * (b - a)).astype(int).T
            total += costs[y, x].mean() * math.dist(a, b)
        assert path.cost == pytest.approx(total, rel=0.01)
    assert shorter


def test_every_way_that_a_search_can_end_has_its_own_status():
    grid = gp.Grid.from_text("...#.\n.#.#.\n...#.")
    start = (0.2, 0.3)
    assert grid.find_path(start, start).status == "already_there"
    assert grid.find_path(start, (0.7, 0.7)).points == [start, (0.7, 0.7)]
    assert grid.find_path(start, (0.7, 0.7), smooth=False).status == "already_there"
    assert grid.find_path(start, (2.5, 2.5), budget=0).status == "out_of_budget"
    lost = grid.find_path(start, (4.5, 0.5))
    assert (lost.status, lost.steps, lost.points) == ("unreachable", 0, [])
    near = grid.find_path(start, (4.5, 0.5), partial=True)
    assert (near.status, near.points) == ("partial", [start, (2.5, 0.5)])
    assert grid.find_path((1.5, 1.5), start, partial=True).status == "unreachable"


@pytest.mark.parametrize("neighbours", [4, 8])
def test_a_short_search_takes_the_same_steps_on_any_size_of_grid(neighbours):
    grids = [gp.Grid(np.ones((size, size), bool), neighbours=neighbours) for size in (64, 1024)]
    first, *others = [grid.find_path((30, 30), (35, 32), smooth=False) for grid in grids * 2]
    assert 0 < first.steps < 40
    assert all((path.steps, path.points) == (first.steps, first.points) for path in others)


@pytest.mark.parametrize("smooth", [False, True])
def test_a_path_through_a_doorway_does_not_cut_its_corners(smooth):
    grid = gp.Grid.from_text("...\n#.#\n...")
    path = grid.find_path((0.5, 0.5), (2.5, 2.5), smooth=smooth)
    assert all(grid.line_of_sight(a, b) for a, b in itertools.pairwise(path.points))
    assert grid.find_path((0.5, 0.5), (2.5, 2.5), smooth=smooth, radius=0.5).length == 4


def test_a_batch_stops_once_its_allowance_is_spent():
    grid = gp.Grid.from_text(".....#.", neighbours=4)
    starts, goals = np.full((5, 2), 0.5), np.array([[x + 0.5, 0.5] for x in (6, 4, 0, 3, 6)])
    whole = map_batches.routes(grid, starts, goals)
    for allowance, done in ((0, 1), (1, 2), (whole.steps[1] + 1, 4), (1000, 5)):
        part = map_batches.routes(grid, starts, goals, allowance=allowance)
        assert_same_routes(part, map_batches.routes(grid, starts[:done], goals[:done]))


def test_points_are_in_the_games_units_with_y_either_way():
    art = """
        .~#
        ...
    """
    grid = gp.Grid.from_text(art, costs={"~": 3}, cell_size=16, origin=(100, -32), y_up=True)
    assert grid.costs.tolist() == [[1, 3, 0], [1, 1, 1]]
    assert (grid.cell_of((147, -1)), grid.centre_of((2, 0))) == ((2, 0), (140, -8))
    assert not grid.is_walkable((147, -1)) and grid.is_walkable((147, -17), radius=8)
    assert grid.find_path((108, -8), (124, -8)).cost == 32
    assert grid.raycast((108, -8), (200, -8), radius=2).distance == pytest.approx(22)
    grid.set_area((120, -20), (-1e300, -1e300), False)
    assert grid.costs.tolist() == [[1, 3, 0], [0, 0, 1]]


def test_a_copy_is_edited_alone_and_edits_say_only_what_differs():
    grid = gp.Grid.from_text("...")
    untouched = grid._edits()
    grid.set_cell((1, 0), False)
    twin = grid.copy()
    grid.set_cell((1, 0), True)
    assert (len(grid._edits()), len(twin._edits())) == (0, 1)
    assert grid.find_path((0, 0), (2, 0)) and not twin.find_path((0, 0), (2, 0))
    twin._revert(untouched)
    assert twin.find_path((0, 0), (2, 0))


def test_a_flow_field_leads_to_its_goal_and_follows_edits():
    grid = gp.Grid.from_text("...\n.#.\n...", cell_size=2)
    field = grid.flow_field((5.5, 0.5))
    assert field.distance((1, 1)) == 4
    assert field.direction([(1, 1), (3, 3), (5.5, 0.5)]).tolist() == [[1, 0], [0, 0], [0, 0]]
    assert field.next_point((5, 1)).tolist() == [5.5, 0.5]
    grid.set_cell((3, 1), False)
    assert (field.distance((1, 1)), field.next_point((1, 1)).tolist()) == (12, [1, 3])
    grid.set_cell((5, 1), False)
    assert np.isnan(field.next_point([(1, 1), (5, 1)])).all()


@pytest.mark.parametrize("radius", [0.0, 0.3, 0.9, 1e300])
def test_points_outside_or_not_finite_are_simply_not_walkable(radius):
    grid = gp.Grid(np.ones((4, 4), bool))
    values = [np.nan, np.inf, -np.inf, 1.7e308, -1.7e308, 1e19, -1e-300, 4.0]
    odd = np.array([*itertools.product(values, [*values, 1.5]), *itertools.product([1.5], values)])
    inside, finite = np.full_like(odd, 1.5), np.isfinite(odd).all(axis=1) & (radius < 1)
    assert not map_batches.walkable(grid, odd, radius).any()
    np.testing.assert_array_equal(
        map_batches.walkable(grid, map_batches.nearest(grid, odd, radius), radius), finite
    )
    assert (
        not map_batches.cast(grid, odd, inside, radius).any()
        and (map_batches.cast(grid, inside, odd, radius) <= 1).all()
    )
    assert not map_batches.routes(grid, odd, inside, radius, partial=True).ends.any()
    statuses = map_batches.routes(grid, inside, odd, radius, partial=True).statuses
    assert [STATUSES[s] for s in statuses] == ["partial" if ok else "unreachable" for ok in finite]
    assert np.isinf(grid.flow_field((1.5, 1.5), radius).distance(odd)).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gp.Grid([[1, 1], [1]]), "row 1 of the grid has 1 cells"),
        (lambda: gp.Grid.from_text("..\n..\n."), "row 2"),
        (lambda: gp.Grid([[1, np.nan]]), "row 0, column 1 is nan"),
        (lambda: gp.Grid([[1], [-2]]), "row 1, column 0 is -2"),
        (lambda: gp.Grid([]), "2D array"),
        (lambda: gp.Grid([["a"]]), "numbers or bools"),
        (lambda: gp.Grid("..#"), "from_text"),
        (lambda: gp.Grid(np.broadcast_to(True, (10_000, 10_000))), "too large"),
        (lambda: gp.Grid([[1]], neighbours=6), "4 or 8"),
        (lambda: gp.Grid([[1]], cell_size=0), "cell_size"),
        (lambda: gp.Grid([[1]], origin=(0, np.inf)), "origin"),
    ],
)
def test_a_bad_grid_is_refused_with_the_reason(make, message):
    with pytest.raises(gp.UsageError, match=message):
        make()


@pytest.mark.parametrize(
    ("points", "costs"), [([(0, 0), (2, 0)], 0), ([(0, 0), (1, 0)], [0, -1]), ([(0, 0)], [0, 0])]
)
def test_a_bad_edit_changes_nothing(points, costs):
    grid = gp.Grid([[1, 1]])
    with pytest.raises(gp.UsageError):
        grid.set_cells(points, costs)
    assert grid.costs.tolist() == [[1, 1]]
