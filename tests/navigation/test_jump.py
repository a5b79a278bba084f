import heapq
import math
from functools import partial

import map_batches
import numpy as np
import pytest
from support import shared

import gumption as gp
from gumption.navigation.grid.jump import JumpSearch
from gumption.navigation.grid.jump_kernels import search as search_one
from gumption.navigation.statuses import FOUND, OUT_OF_BUDGET, UNREACHABLE

MAPS = """16room_000 AR0011SR Aftershock Berlin_0_256 arena bloodvenomfalls brc202d den520d maze-100-1
maze-400-4 moonglade random512-10-0""".split()  # noqa: SIM905


def layer(walkable):
    return np.pad(np.asarray(walkable, np.float64), 1)


def random_layer(random, height, width, walls):
    return layer(random.random((height, width)) >= walls)


def edit(random, costs):
    """Change scattered cells or an area, and list them, with repeats and some that stay as they were."""
    inside = np.arange(costs.size).reshape(costs.shape)[1:-1, 1:-1]
    if random.random() < 0.5:
        cells = random.choice(inside.ravel(), random.integers(1, 8))
        costs.flat[cells] = random.integers(0, 2, len(cells))
    else:
        top, left = random.integers(inside.shape)
        cells = inside[top : top + random.integers(1, 9), left : left + random.integers(1, 9)].ravel()
        costs.flat[cells] = random.random() < 0.6
    return cells


def dijkstra(costs, start):
    clear, width = (costs.ravel() > 0).tolist(), costs.shape[1]
    moves = [(dx, dy * width, math.hypot(dx, dy)) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
    lengths, queue = {}, [(0.0, start)]
    while queue:
        length, cell = heapq.heappop(queue)
        if cell not in lengths:
            lengths[cell] = length
            for across, down, step in moves:
                if clear[cell + across] and clear[cell + down] and clear[cell + across + down]:
                    heapq.heappush(queue, (length + step, cell + across + down))
    return lengths


def legal_length(costs, x, y):
    dx, dy = np.abs(np.diff(x)), np.abs(np.diff(y))
    assert (np.maximum(dx, dy) == 1).all()
    assert costs[y, x].all() and costs[y[1:], x[:-1]].all() and costs[y[:-1], x[1:]].all()
    return np.hypot(dx, dy).sum()


search = partial(map_batches.cell_searches, search_one)


def check_paths(engine, costs, start, goals, lengths):
    statuses, ends, cells, _, reported = search(engine, [start] * len(goals), goals)
    assert statuses == [FOUND] * len(goals)
    assert reported == pytest.approx(lengths, abs=1e-8)
    for goal, length, begin, end in zip(goals, lengths, [0, *ends], ends, strict=False):
        assert (cells[begin], cells[end - 1]) == (start, goal)
        y, x = np.divmod(cells[begin:end], costs.shape[1])
        assert abs(legal_length(costs, x, y) - length) < 1e-8


@pytest.mark.parametrize("seed", range(20))
def test_paths_are_as_short_as_dijkstras_after_random_edits(seed):
    random = np.random.default_rng(seed)
    costs = random_layer(random, *random.integers(6, 28, 2), walls=seed % 5 * 0.08)
    engine = JumpSearch(costs)
    for _ in range(6):
        engine.changed(edit(random, costs))
        if costs.any():
            start = int(random.choice(np.flatnonzero(costs)))
            lengths = dijkstra(costs, start)
            goals = random.permutation(list(lengths)[1:])[:80].tolist()
            check_paths(engine, costs, start, goals, [lengths[goal] for goal in goals])


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (2, 2), (17, 23), (50, 40)])
@pytest.mark.parametrize("walls", [0, 0.03, 0.3])
def test_edits_leave_the_same_table_and_answers_as_a_fresh_build(shape, walls):
    random = np.random.default_rng(1)
    costs = random_layer(random, *shape, walls)
    engine = JumpSearch(costs)
    for _ in range(40):
        engine.changed(edit(random, costs))
        fresh = JumpSearch(costs)
        assert np.array_equal(engine.jumps, fresh.jumps)
        if costs.any():
            starts, goals = random.choice(np.flatnonzero(costs), (2, 4))
            assert search(engine, starts, goals) == search(fresh, starts, goals)


def test_a_run_may_be_longer_than_a_table_entry_holds():
    costs = layer(np.ones((2, 70_000)))
    width = costs.shape[1]
    engine = JumpSearch(costs)
    start, goals = width + 1, [width + 1 + moves for moves in (32_767, 32_768, 69_999)]
    check_paths(engine, costs, start, goals, [32_767, 32_768, 69_999])
    costs[1, 69_000] = 0
    engine.changed(np.array([width + 69_000]))
    assert np.array_equal(engine.jumps, JumpSearch(costs).jumps)
    check_paths(engine, costs, start, goals[2:], [69_997 + 2 * math.sqrt(2)])


@pytest.fixture(scope="module")
def cluttered():
    """A map, a start and the farthest goals, whose searches outgrow the first scratch arrays."""
    costs = random_layer(np.random.default_rng(3), 150, 150, 0.25)
    costs[1:12, 1:12] = 1  # So that the start is not walled in.
    start = costs.shape[1] + 1
    lengths = dijkstra(costs, start)
    goals = list(lengths)[-20:]
    return costs, start, goals, [lengths[goal] for goal in goals]


def routes(costs, starts, goals, allowance=math.inf):
    """On a new grid, whose points are the cells' columns and rows."""
    grid = gp.Grid(costs[1:-1, 1:-1], origin=(0.5, 0.5))
    ends = (
        np.array([divmod(cell, costs.shape[1])[::-1] for cell in cells], float) for cells in (starts, goals)
    )
    return map_batches.routes(grid, *ends, smooth=False, allowance=allowance)


def test_a_batch_answers_as_its_queries_do_alone(cluttered):
    costs, start, goals, lengths = cluttered
    engine = JumpSearch(costs)
    whole = routes(costs, [start] * len(goals), goals)
    assert max(whole.steps) > 1024 and len(whole.points) > 2048
    _, _, cells, steps, _ = search(engine, [start] * len(goals), goals)
    assert (whole.points @ (1, costs.shape[1])).tolist() == cells
    assert whole.steps.tolist() == steps
    check_paths(engine, costs, start, goals, lengths)


def test_a_search_stops_at_its_budget(cluttered):
    costs, start, goals, _ = cluttered
    engine = JumpSearch(costs)
    whole = search(engine, [start], goals[:1])
    (needed,) = whole[3]
    assert search(engine, [start], goals[:1], needed) == whole
    for budget in (0, 1, needed - 1):
        assert search(engine, [start], goals[:1], budget)[:4] == [[OUT_OF_BUDGET], [0], [], [budget]]


def test_a_batch_stops_between_queries_once_its_allowance_is_spent(cluttered):
    costs, start, goals, _ = cluttered
    starts = [start] * len(goals)
    steps = search(JumpSearch(costs), starts, goals)[3]
    for allowance, done in ((0, 1), (steps[0], 1), (steps[0] + 1, 2), (sum(steps[:15]), 15)):
        assert routes(costs, starts, goals, allowance).steps.tolist() == steps[:done]


def test_walls_and_cells_outside_are_unreachable():
    engine = JumpSearch(layer([[1, 0], [0, 1]]))
    statuses, _, cells, _, _ = search(engine, [5, 5, 0, -1, 5], [10, 6, 5, 5, 16])
    assert (statuses, cells) == ([UNREACHABLE] * 5, [])


@pytest.mark.parametrize("name", MAPS)
def test_moving_ai_scenarios_give_their_published_lengths(name):
    file = shared(f"corpus/movingai/{name}.map")
    land = np.array([[cell in ".GS" for cell in row] for row in file.read_text().splitlines()[4:]])
    rows = [line.split() for line in file.with_suffix(".map.scen").read_text().splitlines()[1:] if line]
    queries = [(*map(int, row[4:8]), float(row[8])) for row in rows]
    queries = [query for query in queries if land[query[1], query[0]] and land[query[3], query[2]]]
    assert len(queries) > 100
    grid = gp.load_map(file)
    for x0, y0, x1, y1, published in queries[:: len(queries) // 40]:
        path = grid.find_path((x0, y0), (x1, y1))
        assert path.array[[0, -1]].tolist() == [[x0, y0], [x1, y1]]
        assert legal_length(land, *path.array.astype(int).T) == pytest.approx(published, abs=0.006)
        assert path.length == pytest.approx(published, abs=0.006)
