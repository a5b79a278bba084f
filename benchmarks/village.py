"""The village demo, and the same at 10 times the entities and the same density."""

import gc
import math
import statistics
from collections.abc import Iterator
from pathlib import Path

import gumption as gp
from benchmarks import released
from benchmarks.harness import Skipped, at_most, demo, duration, on_two_threads, seconds

SETTLING_TICKS, BLOCKS, BLOCK_TICKS = 200, 9, 16
STATUS = Path("/proc/self/status")


def village(scale: int, threads: int = 1) -> gp.World:
    scenario = demo("village")
    side = 1000 * math.sqrt(scale)
    for spawn in scenario["spawn"]:
        spawn["count"] *= scale
        spawn["fields"]["pos"] = f"vec2(uniform(0, {side}), uniform(0, {side}))"
    return gp.load_scenario(scenario, threads=threads)


def peak_bytes(scale: int) -> int:
    """How far the resident memory of a new process rises from loading on. Kernels' scratch memory counts too."""

    def kilobytes(name: str) -> int:
        return int(STATUS.read_text().partition(name)[2].split()[0])

    gp.load_scenario(demo("village"), counts={"villager": 10}).step(20)
    gc.collect()
    before = kilobytes("VmRSS:")
    world = village(scale)
    for _ in range(SETTLING_TICKS):
        world.step()
    return 1024 * (kilobytes("VmHWM:") - before)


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
    if not STATUS.exists():
        raise Skipped("peak memory is read from Linux's /proc")
    few, many = (released.call(released.PRESENT, peak_bytes, scale) for scale in (1, 10))
    yield at_most(
        "peak memory of 100,000 over 10,000",
        many / few,
        11,
        detail=f"{many / 1e6:.1f} MB / {few / 1e6:.1f} MB",
    )
    yield at_most("peak memory a villager", max(few / 10_000, many / 100_000), 1000, " B")
