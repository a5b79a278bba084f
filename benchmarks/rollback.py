"""Snapshots and rollback on the stealth demo, against a plain copy and against one tick."""

import statistics
from collections.abc import Iterator

import numpy as np

import gumption as gp
from benchmarks.harness import agree, at_most, duration, seconds
from benchmarks.stealth import stealth

ROUNDS = 60
DEPTH = 8


def run() -> Iterator[str]:
    yield from _snapshots(10_000)
    yield from _rollbacks(500)


def _snapshots(guards: int) -> Iterator[str]:
    world = stealth(guards)
    world.step(10)
    saved = world.snapshot()
    source, target = np.ones(saved.nbytes // 8), np.ones(saved.nbytes // 8)
    pairs = {
        "snapshot": (world.snapshot, source.copy),
        "restore": (lambda: world.restore(saved), lambda: np.copyto(target, source)),
    }
    for name, pair in pairs.items():
        ours, plain = np.median([[seconds(work) for work in pair] for _ in range(ROUNDS)], axis=0)
        detail = f"{duration(ours)}, copying {saved.nbytes / 1e6:.1f} MB {duration(plain)}"
        yield at_most(f"{name} of {guards:,} guards", ours / plain, 3, detail=detail)


def _rollbacks(guards: int) -> Iterator[str]:
    """Both worlds run the same ticks, and only one keeps a history."""
    plain, world = stealth(guards), stealth(guards)
    world.keep_history(DEPTH)

    def roll_back() -> None:
        world.rollback(DEPTH)
        for _ in range(DEPTH):
            world.step()

    def ticks(stepped: gp.World) -> float:
        return sum(seconds(stepped.step) for _ in range(DEPTH)) / DEPTH

    rounds = [(ticks(plain), ticks(world), seconds(roll_back)) for _ in range(ROUNDS)]
    agree(world.checksum(), plain.checksum(), "the world that rolled back and the one that did not")
    without, with_history, rollback = map(statistics.median, zip(*rounds, strict=True))
    for what, tick in (("history on", with_history), ("history off", without)):
        detail = f"{duration(rollback)}, a tick with {what} {duration(tick)}"
        yield at_most(f"{DEPTH}-tick rollback of {guards} guards", rollback / tick, 10, detail=detail)
