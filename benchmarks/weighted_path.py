"""Cheapest paths over terrain on a 512x512 game map; the time is for one query, with the map loaded.

The map is AR0011SR in seeded 8x8 patches that cost 1, 2, 3 or 5, and the queries are spread evenly over its
scenario. No side cuts corners. We charge a step's length times the mean of its two cells. tcod is given a cost
array for each direction, so it solves the same problem. w9-pathfinding can only charge the cell entered: with 4
neighbours that has the same cheapest paths, and with 8 it differs on diagonals between patches. Every path is
checked to be legal and, under its own side's rule, to cost what a Dijkstra search finds.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import gumption as gp
from benchmarks.harness import SHARED, Skipped, agree, faster, seconds

MAP = SHARED / "corpus/movingai/AR0011SR.map"
QUERIES, REPEATS = 40, 3
STRAIGHT, DIAGONAL = 5741, 8119  # tcod's costs are integers. This is the square root of 2 to 8 digits.
WAYS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1))

Cell = tuple[int, int]
Find = Callable[[Cell, Cell], Any]


def workload() -> tuple[np.ndarray, list[tuple[Cell, Cell]]]:
    """Costs by [x, y], where a wall is 0, and the queries."""
    if not MAP.exists():
        raise Skipped(f"{MAP} is missing")
    floor = np.array([[c in ".GS" for c in row] for row in MAP.read_text().splitlines()[4:]]).T
    patches = np.random.default_rng(1).choice([1, 2, 3, 5], (64, 64), p=[0.5, 0.25, 0.15, 0.1])
    lines = MAP.with_suffix(".map.scen").read_text().splitlines()[1:]
    rows = sorted((line.split() for line in lines if line), key=lambda row: -float(row[8]))
    chosen = rows[:: len(rows) // QUERIES][:QUERIES]
    queries = [((int(row[4]), int(row[5])), (int(row[6]), int(row[7]))) for row in chosen]
    return patches.repeat(8, 0).repeat(8, 1) * floor, queries


def tcod_search(costs: np.ndarray, neighbours: int, mean: bool = True, heuristic: bool = True) -> Find:
    from tcod.path import CustomGraph, Pathfinder

    def moved(dx: int, dy: int) -> np.ndarray:
        return np.pad(costs, 1)[1 + dx :, 1 + dy :][: costs.shape[0], : costs.shape[1]]

    graph = CustomGraph(costs.shape)
    for dx, dy in WAYS[:neighbours]:
        # It reads `cost` at the cell entered. Twice the mean is a whole number.
        doubled = costs + (moved(-dx, -dy) if mean else costs)
        clear = (costs > 0) & (moved(-dx, 0) > 0) & (moved(0, -dy) > 0)
        cost = np.ascontiguousarray(doubled * clear, np.int8)
        graph.add_edge((dx, dy), DIAGONAL if dx and dy else STRAIGHT, cost=cost)
    if heuristic:
        graph.set_heuristic(
            cardinal=2 * STRAIGHT, diagonal=2 * (DIAGONAL if neighbours == 8 else 2 * STRAIGHT)
        )

    def find(start: Cell, goal: Cell) -> Any:
        finder = Pathfinder(graph)
        finder.add_root(start)
        return finder.path_to(goal)

    return find


def w9_search(costs: np.ndarray, neighbours: int, algorithm: str) -> Find:
    from w9_pathfinding import envs, pf

    rule = envs.DiagonalMovement.only_when_no_obstacle if neighbours == 8 else envs.DiagonalMovement.never
    weights = np.where(costs > 0, costs, -1).T.tolist()
    grid = envs.Grid(weights, diagonal_movement=rule, diagonal_movement_cost_multiplier=math.sqrt(2))
    return getattr(pf, algorithm)(grid).find_path


def cost_of(path: Any, query: tuple[Cell, Cell], costs: np.ndarray, neighbours: int, mean: bool) -> float:
    """Infinite if the path is not legal."""
    x, y = np.asarray(path.array if isinstance(path, gp.Path) else path).reshape(-1, 2).astype(int).T
    dx, dy = np.diff(x), np.diff(y)
    if not len(x) or ((x[0], y[0]), (x[-1], y[-1])) != query:
        return math.inf
    joined = set(zip(dx.tolist(), dy.tolist(), strict=True)) <= set(WAYS[:neighbours])
    if not (joined and costs[x, y].all() and costs[x[1:], y[:-1]].all() and costs[x[:-1], y[1:]].all()):
        return math.inf
    along = costs[x, y]
    return float((np.hypot(dx, dy) * ((along[1:] + along[:-1]) / 2 if mean else along[1:])).sum())


def compare(costs: np.ndarray, queries: list[tuple[Cell, Cell]], neighbours: int) -> Iterator[str]:
    grid = gp.Grid(costs.T.astype(float), neighbours=neighbours, origin=(-0.5, -0.5))
    sides = {  # Each with whether it charges the mean.
        "ours": (partial(grid.find_path, smooth=False), True),
        "tcod": (tcod_search(costs, neighbours), True),
        "w9 AStar": (w9_search(costs, neighbours, "AStar"), False),
        "w9 BiAStar": (w9_search(costs, neighbours, "BiAStar"), False),
    }
    dijkstra = {mean: tcod_search(costs, neighbours, mean, heuristic=False) for mean in (True, False)}
    times = dict.fromkeys(sides, 0.0)
    for query in queries:
        price = partial(cost_of, query=query, costs=costs, neighbours=neighbours)
        cheapest = {mean: price(find(*query), mean=mean) for mean, find in dijkstra.items()}
        for name, (find, mean) in sides.items():
            error = abs(price(find(*query), mean=mean) - cheapest[mean])
            agree(error < 1e-4, True, f"the path from {name} for {query} is not a cheapest one")
            times[name] += min(seconds(partial(find, *query)) for _ in range(REPEATS)) / len(queries)
    ours = times.pop("ours")
    for name, taken in times.items():
        yield faster(f"{neighbours} neighbours", ours, name, taken, 2)


def run() -> Iterator[str]:
    costs, queries = workload()
    for neighbours in (8, 4):
        yield from compare(costs, queries, neighbours)
