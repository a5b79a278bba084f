"""The other workloads beside 0.1.0, which none should be slower than; the time is for a whole tick or batch."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import gumption as gp
from benchmarks import big_tree, chart, goap, htn, path, weighted_path
from benchmarks.beside_release import ROUNDS, Race, Repeated, Trial, scene
from benchmarks.harness import SHARED, Ours, demo, random_inputs
from benchmarks.stealth import stealth
from benchmarks.village import SETTLING_TICKS, village

TICKS = (1 + ROUNDS) * 30


def from_file(name: str, count: int) -> Trial:
    return Trial(Ours(f"{name}.yaml", count), random_inputs(count, TICKS))


def large_tree(count: int, python_leaves: bool) -> Trial:
    return Trial(big_tree.ours(count, python_leaves), big_tree.drifting_inputs(count, TICKS))


def charts(count: int) -> Trial:
    return Trial(chart.Charts("chart.yaml", count), chart.wandering(count, TICKS))


def settled_charts(evaluate: str, count: int) -> Trial:
    return Trial(chart.quiet(evaluate, count))


def trolls(count: int) -> Trial:
    return Trial(htn.Trolls(count), htn.situations(count, TICKS))


def soldiers(count: int) -> Trial:
    return Trial(goap.Planners(goap.SOLDIER, count), goap.soldiers(count, TICKS))


def survivors() -> Trial:
    return Trial(goap.Planners(goap.SURVIVOR, 1), goap.survivors(TICKS))


def needs() -> Trial:
    world = gp.World()
    agent = world.spawn(world.load(SHARED / "corpus/goap/survivor.yaml"))
    return Trial(Repeated(lambda: agent.plan().steps))


def guards(count: int) -> Trial:
    return scene(stealth(count), 100)


def villagers(scale: int) -> Trial:
    return scene(village(scale), SETTLING_TICKS)


def crowd(count: int) -> Trial:
    return scene(gp.load_scenario(demo("crowd"), counts={"from_west": count, "from_east": count}), 20)


def rollbacks(count: int) -> Trial:
    (world := stealth(count)).keep_history(8)
    world.step(100)
    return Trial(Repeated(lambda: (world.rollback(8), world.step(9))), compared=False)


def snapshots(count: int) -> Trial:
    (world := stealth(count)).step(10)
    return Trial(Repeated(lambda: world.restore(world.snapshot())))


def paths(map_: Any, queries: list[Any], **options: Any) -> Trial:
    return Trial(Repeated(lambda: [map_.find_path(*query[:2], **options).length for query in queries]))


def grid_paths() -> Trial:
    queries = sorted(path.scenario(weighted_path.MAP)[1], key=lambda query: query.length)
    return paths(gp.load_map(weighted_path.MAP), queries[-50:])


def weighted_paths() -> Trial:
    costs, queries = weighted_path.workload()
    return paths(gp.Grid(costs.T.astype(float), origin=(-0.5, -0.5)), queries[::4], smooth=False)


def mesh_paths() -> Trial:
    file = SHARED / "corpus/navmesh/v3/scene_mp_2p_01.mesh"
    rows = np.loadtxt(f"{file}.scen", skiprows=1, usecols=range(-5, -1))[::50]
    return paths(gp.load_map(file), rows.reshape(-1, 2, 2).tolist())


# What it is, the ticks in a block, the workload and its arguments.
TICKED = [
    *(
        (f"{name}, {n:,} agents", 30, from_file, name, n)
        for name in ("utility", "tree")
        for n in (30, 10_000)
    ),
    *(
        (f"100-node tree, {n:,} agents", 5 if n > 1000 else 30, large_tree, n, False)
        for n in (30, 1000, 100_000)
    ),
    ("the same with Python leaves, 1,000", 10, large_tree, 1000, True),
    *((f"chart, {n:,} agents", 30, charts, n) for n in (30, 10_000)),
    *(
        (f"100,000 settled charts, {way}", 10, settled_charts, way, 100_000)
        for way in ("every_tick", "on_change")
    ),
    *((f"HTN, {n:,} agents", 3, trolls, n) for n in (30, 10_000)),
    ("GOAP, boolean, 1,000 agents", 3, soldiers, 1000),
    ("GOAP, numeric", 10, survivors),
    *((f"{n:,} guards", 16, guards, n) for n in (30, 500, 10_000)),
    *((f"{10_000 * scale:,} villagers", 16, villagers, scale) for scale in (1, 10)),
    ("10,000 agents who avoid each other", 3, crowd, 5000),
    ("8-tick rollback of 500 guards", 5, rollbacks, 500),
    ("snapshot and restore of 10,000 guards", 5, snapshots, 10_000),
]
FROM_THE_CORPUS = [
    ("goap-ai's survivor", 3, needs),
    ("50 long paths", 3, grid_paths),
    ("10 weighted paths", 2, weighted_paths),
    ("40 paths on a mesh", 2, mesh_paths),
]


def run() -> Iterator[str]:
    with Race() as race:
        for work, block, workload, *arguments in TICKED + (FROM_THE_CORPUS if SHARED.exists() else []):
            yield race.line(work, 1, block, workload, *arguments)
    if not SHARED.exists():
        yield f"skipped: paths and goap-ai's survivor, as {SHARED} is absent"
