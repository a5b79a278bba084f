"""Shortest paths on a uniform grid: the 200 longest queries of Moving AI's AR0011SR, one call each.

Every side moves to 8 neighbours and cuts no corner. w9-pathfinding runs plain A*, and gives a list of cells. We run
jump point search over a table that is built beforehand, and also plain A*, and our times include building `points`
unless a line says otherwise. The sides take turns in blocks of queries, and a query's time is the least of its
repeats. Every path must be legal and of its published length.
"""

import math
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import gumption as gp
from benchmarks.harness import SHARED, Disagreement, Skipped, at_most, duration, faster, seconds

CORPUS = SHARED / "corpus" / "movingai"
QUERIES, REPEATS, BLOCK = 200, 3, 50
TOLERANCE = 0.006  # Some scenarios give two decimals.

Cell = tuple[int, int]


class Query(NamedTuple):
    start: Cell
    goal: Cell
    length: float


def scenario(file: Path) -> tuple[np.ndarray, list[Query]]:
    """The land of a map and the queries on it, read without the reader whose map is being checked."""
    land = np.array([[cell in ".GS" for cell in row] for row in file.read_text().splitlines()[4:]])
    rows = [line.split() for line in file.with_suffix(".map.scen").read_text().splitlines()[1:] if line]
    queries = [Query((int(r[4]), int(r[5])), (int(r[6]), int(r[7])), float(r[8])) for r in rows]
    return land, [query for query in queries if land[query.start[::-1]] and land[query.goal[::-1]]]


def check(who: str, land: np.ndarray, query: Query, answer: Any) -> None:
    points = np.asarray(getattr(answer, "array", answer))
    if not len(points):
        raise Disagreement(f"{who} found no path for {query}")
    x, y = points.astype(int).T
    dx, dy = np.abs(np.diff(x)), np.abs(np.diff(y))
    joined = ((x[0], y[0]), (x[-1], y[-1])) == query[:2] and (np.maximum(dx, dy) == 1).all()
    if not (joined and land[y, x].all() and land[y[1:], x[:-1]].all() and land[y[:-1], x[1:]].all()):
        raise Disagreement(f"{who} gave an illegal path for {query}")
    if abs((length := np.hypot(dx, dy).sum()) - query.length) > TOLERANCE:
        raise Disagreement(f"{who} gave a length of {length:.3f} for {query}")


def w9_astar(land: np.ndarray) -> Callable[[Cell, Cell], Any]:
    try:
        from w9_pathfinding import envs, pf
    except ImportError:
        raise Skipped("w9-pathfinding is not installed") from None
    grid = envs.Grid(
        np.where(land, 1, -1).tolist(),
        diagonal_movement=envs.DiagonalMovement.only_when_no_obstacle,
        diagonal_movement_cost_multiplier=math.sqrt(2),
    )
    return pf.AStar(grid).find_path


def prepared(land: np.ndarray) -> Any:
    grid = gp.Grid(land)
    grid.prepare()
    return grid


def preprocessing(land: np.ndarray) -> str:
    prepared(land)  # Loads the kernels.
    taken = min(seconds(lambda: prepared(land)) for _ in range(REPEATS))
    tracemalloc.start()
    grid = prepared(land)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    height, width = grid.costs.shape
    detail = f"keeps {kept / 1e6:.1f} MB, peak {peak / 1e6:.1f} MB"
    return at_most(f"preprocessing {width}x{height}", taken, 1, " s", detail)


def without_jump_points(file: Path, land: np.ndarray) -> Any:
    """A grid with unequal costs is searched by A*. The dearer cell is inside a wall, so no path changes."""
    solid = ~np.lib.stride_tricks.sliding_window_view(land, (3, 3)).any(axis=(2, 3))
    y, x = np.argwhere(solid)[0] + 1
    grid = gp.load_map(file)
    grid.set_cell((x, y), 2)
    return grid


def longest(file: Path) -> Iterator[str]:
    land, queries = scenario(file)
    queries = sorted(queries, key=lambda query: query.length)[-QUERIES:]
    yield preprocessing(land)
    jumping, plain = gp.load_map(file), without_jump_points(file, land)
    sides = {
        "jump points": lambda start, goal: jumping.find_path(start, goal).points,
        "jump points, as an array": lambda start, goal: jumping.find_path(start, goal).array,
        "A*": lambda start, goal: plain.find_path(start, goal).points,
        "w9-pathfinding": w9_astar(land),
    }
    times = {name: np.full(len(queries), math.inf) for name in sides}
    for first in list(range(0, len(queries), BLOCK)) * REPEATS:
        for name, find in sides.items():
            for i, query in enumerate(queries[first : first + BLOCK], first):
                began = time.perf_counter()
                answer = find(query.start, query.goal)
                times[name][i] = min(times[name][i], time.perf_counter() - began)
                check(name, land, query, answer)
    theirs = float(times.pop("w9-pathfinding").mean())
    for name, taken in times.items():
        goal = 50 if name == "jump points" else None
        yield faster(f"{len(queries)} longest, {name}", float(taken.mean()), "w9's A*", theirs, goal)


def every_row(file: Path) -> str:
    land, queries = scenario(file)
    grid = gp.load_map(file)
    grid.prepare()
    taken = 0.0
    for query in queries:
        began = time.perf_counter()
        path = grid.find_path(query.start, query.goal)
        taken += time.perf_counter() - began
        check(f"Gumption on {file.name}", land, query, path)
    return f"{file.stem:<40} {duration(taken / len(queries)):>9}  all {len(queries):,} land rows as published"


def run() -> Iterator[str]:
    if not (CORPUS / "AR0011SR.map").exists():
        raise Skipped(f"the Moving AI maps and scenarios are not in {CORPUS}")
    yield from map(every_row, sorted(CORPUS.glob("*.map")))
    yield from longest(CORPUS / "AR0011SR.map")
