"""Shortest paths on navigation meshes from games, each checked against its published length."""

import math
import statistics
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import SHARED, Disagreement, Skipped, duration, seconds
from gumption.navigation.files.polyanya import read

CORPUS = SHARED / "corpus" / "navmesh"
# The mesh, its queries, and how closely their lengths are written.
SCENARIOS = (
    ("v2/arena.mesh", "v2/arena.euclidean.tsv", 1e-4),
    ("v2/arena-merged.mesh", "v2/arena.euclidean.tsv", 1e-4),
    ("v3/scene_mp_2p_01.mesh", "v3/scene_mp_2p_01.mesh.scen", 1e-8),
)


def run() -> Iterator[str]:
    if not CORPUS.exists():
        raise Skipped("the navigation meshes are absent")
    for name, queries, tolerance in SCENARIOS:
        rows = np.loadtxt(CORPUS / queries, skiprows=1, usecols=range(-5, 0)).tolist()
        read(CORPUS / name).find_path(rows[0][:2], rows[0][2:4])  # Loads the kernels, which is not timed.
        began = time.perf_counter()
        mesh = read(CORPUS / name)
        loading = time.perf_counter() - began + seconds(mesh.prepare)
        times, worst = [], 0.0
        for line, (x, y, goal_x, goal_y, length) in enumerate(rows, 2):
            began = time.perf_counter()
            path = mesh.find_path((x, y), (goal_x, goal_y))
            times.append(time.perf_counter() - began)
            error = abs(path.length - length) if path else math.inf
            if error > tolerance:
                raise Disagreement(f"{name}, line {line} of {queries}: {path.length}, not {length}")
            worst = max(worst, error)
        yield (
            f"{name:<24} {len(rows):>5} paths within {worst:.0e}  a query: mean {duration(statistics.mean(times))},"
            f" median {duration(statistics.median(times))}, worst {duration(max(times))}"
            f"  read and prepared in {duration(loading)}"
        )
