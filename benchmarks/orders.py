"""The whole tick in which 1,000 agents are ordered across a 512x512 map, with shared and with separate searches.

An army stands together or is scattered over the map, and has one goal or a place each in a formation. The other side
is only the 1,000 separate searches, without the rest of a tick. Our time is the least of its repeats, on one thread.
Each line ends with how much longer the shared routes are than the separate ones, on average and at worst.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import gumption as gp
from benchmarks.harness import SHARED, Disagreement, Skipped, at_most, duration, seconds
from gumption.navigation import queries
from gumption.navigation.base import queries_of
from gumption.navigation.points import path_length
from gumption.navigation.routes import routes
from gumption.navigation.shared_routes import shared_routes
from gumption.navigation.statuses import NO_LIMIT

CORPUS = SHARED / "corpus" / "movingai"
MAPS = ("Aftershock", "AR0011SR", "bloodvenomfalls", "moonglade", "16room_000", "random512-10-0")
AGENTS, REPEATS, RADIUS, LIMIT_MS = 1000, 7, 0.4, 5


def orders(grid: Any, radius: float) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    places = np.argwhere(grid.costs > 0)[:, ::-1].astype(float, order="C")
    places = places[queries.walkable(queries_of(grid, 1), places, radius)]
    places = places[np.isfinite(grid.flow_field(places[len(places) // 2]).distance(places))]
    army, formation = (
        places[np.argsort(np.hypot(*(places - middle).T), kind="stable")[:AGENTS]] for middle in (90, 420)
    )
    goal = np.repeat(formation[:1], AGENTS, axis=0)
    yield "together", army, goal
    yield "scattered", np.random.default_rng(1).choice(places, AGENTS), goal
    yield "formation", army, formation


def first_tick(map_: Any, radius: float, starts: np.ndarray, goals: np.ndarray) -> float:
    world = gp.World(map=map_, threads=1)
    body = {"speed": 4, "radius": radius}
    world.load({"kind": "unit", "fields": {"goal": [0, 0]}, "body": body, "brain": {"move_to": "goal"}})
    army = world.spawn_many("unit", AGENTS)
    army["pos"], army["goal"] = starts, goals
    world.prepare()
    before, times = world.snapshot(), []
    for _ in range(REPEATS):
        world.restore(before)
        times.append(seconds(world.step))
    if (army["pos"] != starts).any(axis=1).mean() < 0.9:
        raise Disagreement("the army did not set off in the tick that was timed")
    return min(times)


def line(work: str, map_: Any, radius: float, starts: np.ndarray, goals: np.ndarray) -> str:
    map_.prepare(radius)
    kernels, found = queries_of(map_, 1), []
    arguments = kernels, starts, goals, radius
    apart = seconds(lambda: found.append(routes(*arguments, True, False, NO_LIMIT, math.inf)))
    found.append(shared_routes(*arguments, False, NO_LIMIT, math.inf, 500))
    if (found[0][0] != found[1][0]).any():
        raise Disagreement(f"{work}: the statuses differ")
    own, shared = (np.array([path_length(p) for p in np.split(one[2], one[1][:-1])]) for one in found)
    longer = shared[own > 0] / own[own > 0] - 1
    taken = first_tick(map_, radius, starts, goals) * 1e3
    verdict = at_most(work, taken, LIMIT_MS, " ms", f"separate searches {duration(apart)}")
    return f"{verdict}  {longer.mean():+.1%}, {longer.max():+.1%}"


def run() -> Iterator[str]:
    if not all((CORPUS / f"{name}.map").exists() for name in MAPS):
        raise Skipped(f"the Moving AI maps are not in {CORPUS}")
    cases = [(name, gp.load_map(CORPUS / f"{name}.map"), RADIUS) for name in MAPS]
    name, grid, _ = cases[1]
    terrain = np.kron(np.random.default_rng(1).choice([1, 1, 2, 4], (32, 32)), np.ones((16, 16)))
    cases += [
        (f"{name}, weighted", gp.Grid(grid.costs * terrain, origin=grid.origin), RADIUS),
        (f"{name}, 4 neighbours", gp.Grid(grid.costs, neighbours=4, origin=grid.origin), RADIUS),
        (f"{name}, radius 1.2", grid, 1.2),
    ]
    for work, map_, radius in cases:
        for order, starts, goals in orders(map_, radius):
            yield line(f"{work}, {order}", map_, radius, starts, goals)
    mesh = gp.NavMesh.from_grid(grid)
    for order, starts, goals in orders(grid, RADIUS):
        yield line(f"{name}, mesh, {order}", mesh, RADIUS, starts, goals)
