"""A million villagers, and 100,000 ticks of stealth; in processor time and resident memory."""

import ctypes
import gc
import statistics
import sys
import time
from collections.abc import Iterator

import psutil

import gumption as gp
from benchmarks.harness import at_most, duration
from benchmarks.stealth import stealth
from benchmarks.village import village

PARTS = 10


def resident() -> float:
    """In megabytes."""
    gc.collect()
    # glibc keeps freed memory for reuse, and how much swings by tens of megabytes from tick to tick.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
    return psutil.Process().memory_info().rss / 1e6


def endure(name: str, world: gp.World, ticks: int) -> Iterator[str]:
    """The first fifth is for settling. The events show that the world has not come to rest."""
    sizes, times, events = [], [], []

    for _ in range(PARTS):
        start = time.process_time()
        events.append(sum(len(world.step()) for _ in range(ticks // PARTS)))
        times.append((time.process_time() - start) / (ticks // PARTS))
        sizes.append(resident())
    settled = PARTS // 5
    early, late = (
        statistics.median(times[settled : 2 * settled + 1]),
        statistics.median(times[-settled - 1 :]),
    )
    yield f"{f'{name}, a tick':<40} {duration(early)} early, {duration(late)} late"
    yield f"{f'{name}, events':<40} {sum(events):,}, of which {events[-1]:,} in the last tenth"
    first, most = sizes[settled - 1], max(sizes[settled:])
    detail = f"{first:.1f} MB to {most:.1f} MB"
    yield at_most(f"{name}, growth", 100 * (most / first - 1), 2, "%", detail)


def run() -> Iterator[str]:
    yield from endure("100,000 ticks of 100 guards", stealth(100), 100_000)
    yield from endure("a million villagers", village(100), 500)
