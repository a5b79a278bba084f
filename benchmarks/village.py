"""The village demo, and the same at 10 times the entities and the same density."""

import gc
import math
import statistics
import tracemalloc
from collections.abc import Iterator
from importlib.resources import files

import gumption as gp
from benchmarks.harness import at_most, duration, on_two_threads, seconds
from gumption.documents.read import read_document

SETTLING_TICKS, BLOCKS, BLOCK_TICKS = 200, 9, 16


def village(scale: int, threads: int = 1) -> gp.World:
    scenario = read_document(str(files("gumption.demos") / "village.yaml")).plain()
    side = 1000 * math.sqrt(scale)
    for spawn in scenario["spawn"]:
        spawn["count"] *= scale
        spawn["fields"]["pos"] = f"vec2(uniform(0, {side}), uniform(0, {side}))"
    return gp.load_scenario(scenario, threads=threads)


def peak_bytes(scale: int) -> int:
    """Everything that Python and NumPy allocate from loading on, at its highest."""
    gc.collect()
    tracemalloc.start()
    world = village(scale)
    for _ in range(SETTLING_TICKS):
        world.step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def run() -> Iterator[str]:
    worlds = {"small": village(1), "large": village(10)}
    times = {name: [] for name in worlds}
    for world in worlds.values():
        world.step(SETTLING_TICKS)
    for _ in range(BLOCKS):
        for name, world in worlds.items():
            times[name].append(seconds(lambda world=world: world.step(BLOCK_TICKS)) / BLOCK_TICKS)
    small, large = (statistics.median(taken) for taken in times.values())
    yield at_most(
        "a tick of 100,000 over 10,000", large / small, 13, detail=f"{duration(large)} / {duration(small)}"
    )
    for scale in (1, 10):
        pair = [village(scale, threads) for threads in (1, 2)]
        for world in pair:
            world.step(SETTLING_TICKS)
        yield on_two_threads(f"{10_000 * scale:,} villagers", *pair, 2 * BLOCKS * BLOCK_TICKS)
    few, many = peak_bytes(1), peak_bytes(10)
    yield at_most(
        "peak memory of 100,000 over 10,000",
        many / few,
        11,
        detail=f"{many / 1e6:.1f} MB / {few / 1e6:.1f} MB",
    )
    yield at_most("peak memory a villager", max(few / 10_000, many / 100_000), 1000, " B")
