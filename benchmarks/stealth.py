"""The stealth demo at 60 Hz, tiled so that the density stays the same; a tick over one whole heist."""

import math
from collections.abc import Iterator

import numpy as np

import gumption as gp
from benchmarks.harness import at_most, demo, duration, on_two_threads, seconds

TICKS = 1800


def scenario_and_map(guards: int) -> tuple[dict, np.ndarray]:
    scenario = demo("stealth")
    level = np.array([[cell != "#" for cell in line] for line in scenario.pop("map")["text"].split()])
    tiles = guards // sum(spawn["kind"] == "guard" for spawn in scenario["spawn"])
    across, (height, width) = math.ceil(math.sqrt(tiles)), level.shape

    def shifted(value: object) -> object:
        if not isinstance(value, list):
            return value
        if isinstance(value[0], list):
            return list(map(shifted, value))
        return f"vec2({value[0]} + index % {across} * {width}, {value[1]} + index // {across} * {height})"

    for spawn in scenario["spawn"]:
        spawn["count"] = tiles
        spawn["fields"] = {name: shifted(value) for name, value in spawn["fields"].items()}
    return scenario, np.tile(level, (math.ceil(tiles / across), across))


def stealth(guards: int, threads: int = 1) -> gp.World:
    scenario, cells = scenario_and_map(guards)
    return gp.load_scenario(scenario, map=cells, tick_rate=60, threads=threads)


def run() -> Iterator[str]:
    for guards, median_limit, worst_limit in ((30, None, None), (500, 1, 3), (10_000, 16.7, None)):
        world = stealth(guards)
        world.prepare()
        median, worst = np.percentile([seconds(world.step) for _ in range(TICKS)], [50, 99])
        for what, taken, limit in (("median", median, median_limit), ("99th percentile", worst, worst_limit)):
            work = f"{guards:,} guards, {what}"
            yield at_most(work, taken * 1e3, limit, " ms") if limit else f"{work:<40} {duration(taken):>9}"
    yield on_two_threads("10,000 guards", stealth(10_000), stealth(10_000, threads=2), TICKS)
