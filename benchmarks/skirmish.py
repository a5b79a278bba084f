"""The skirmish demo, two armies of 1,000; a tick over one whole round, in processor time."""

import time
from collections.abc import Iterator

import numpy as np

import gumption as gp
from benchmarks.harness import at_most, demo

TICKS = 2000
LIMIT_MS = 8


def run() -> Iterator[str]:
    world = gp.load_scenario(demo("skirmish"), threads=1)
    world.prepare()
    world.visible("blue")  # From here on, each tick notes what blue has explored.
    times = []
    for _ in range(TICKS):
        start = time.process_time()
        world.step()
        times.append(time.process_time() - start)
    for what, share in ("median", 50), ("99th percentile", 99):
        yield at_most(f"2,000 soldiers, {what}", float(np.percentile(times, share)) * 1e3, LIMIT_MS, " ms")
