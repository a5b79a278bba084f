"""The colony demo, and ten times its people, items and workplaces on the same map; a tick, in processor time."""

import statistics
import time
from collections import Counter
from collections.abc import Iterator

import gumption as gp
from benchmarks.harness import Disagreement, at_most, demo, duration

TICKS, BLOCK = 1200, 50
LIMIT_MS, LIMIT_GROWTH = 1.5, 15
UNSCALED = ("clock", "camp", "site")
WORK = ("stocked", "mined", "built", "ate", "slept", "chatted", "raid")


def colony(scale: int) -> gp.World:
    scenario = demo("colony")
    counts = {one["kind"]: scale * one["count"] for one in scenario["spawn"] if one["kind"] not in UNSCALED}
    world = gp.load_scenario(scenario, counts=counts, threads=1)
    world.prepare()
    return world


def run() -> Iterator[str]:
    worlds = colony(1), colony(10)
    times: list[list[float]] = [[], []]
    done = [Counter[str](), Counter[str]()]
    for _ in range(TICKS // BLOCK):
        for world, taken, counted in zip(worlds, times, done, strict=True):
            for _ in range(BLOCK):
                start = time.process_time()
                events = world.step()
                taken.append(time.process_time() - start)
                counted.update(event.name for event in events.of("emitted"))
    if not all(counted[work] for counted in done for work in WORK):
        raise Disagreement(f"the colonies did not do all their work: {done}")
    for what, average in ("mean", statistics.mean), ("median", statistics.median):
        small, large = map(average, times)
        loads = [f"{counted['stocked']:,} loads hauled" for counted in done]
        yield at_most(f"200 colonists, 5,000 items, {what}", small * 1e3, LIMIT_MS, " ms", loads[0])
        yield at_most(
            f"Ten times both, {what}", large / small, LIMIT_GROWTH, "x", f"{duration(large)}, {loads[1]}"
        )
