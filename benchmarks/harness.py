"""Inputs, timing and reporting that the workloads share.

Both sides get the same new inputs before every tick, untimed, so nothing is won by skipping agents that
did not change. They take turns, so that a noisy spell on the machine hits both. A time is the median.
"""

import gc
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from ruamel.yaml import YAML

import gumption as gp

DEFINITIONS = Path(__file__).parent / "definitions"
SHARED = Path(__file__).resolve().parents[2] / "shared"
FIELDS = ("hp", "dist", "ammo", "noise")

Inputs = dict[str, np.ndarray]


class Disagreement(Exception):
    """Two sides did not do the same work."""


class Skipped(Exception):
    """The workload needs something that this machine lacks."""


@dataclass(slots=True)
class Agent:
    """What a peer library's callbacks read and write."""

    hp: float = 0.0
    dist: float = 0.0
    ammo: float = 0.0
    noise: float = 0.0
    act: int = 0


class Side(Protocol):
    def feed(self, inputs: Inputs) -> None: ...
    def tick(self) -> object: ...
    def result(self) -> Any: ...


class Ours:
    """A world with one crowd. The timed call is a whole `world.step()`."""

    def __init__(self, definition: Any, count: int, output: str = "act", **options: Any) -> None:
        self.world = gp.World(**options)
        named = DEFINITIONS / definition if isinstance(definition, str) else definition
        self.crowd = self.world.spawn_many(self.world.load(named), count)
        self.tick = self.world.step
        self._output = output

    def feed(self, inputs: Inputs) -> None:
        for name, column in inputs.items():
            self.crowd[name] = column

    def result(self) -> Any:
        return self.crowd[self._output].tolist()


class Peer:
    """Python objects, one an agent. A subclass adds `tick`."""

    def __init__(self, count: int) -> None:
        self.crowd = [Agent() for _ in range(count)]

    def feed(self, inputs: Inputs) -> None:
        for name, column in inputs.items():
            for agent, value in zip(self.crowd, column.tolist(), strict=True):
                setattr(agent, name, value)

    def result(self) -> Any:
        return [agent.act for agent in self.crowd]


def demo(name: str) -> dict[str, Any]:
    """A packaged scenario, as plain data."""
    return YAML(typ="safe").load((files("gumption.demos") / f"{name}.yaml").read_text("utf-8"))


def random_inputs(count: int, ticks: int) -> Iterable[Inputs]:
    generator = np.random.default_rng(1)
    return ({name: generator.uniform(0, 100, count) for name in FIELDS} for _ in range(ticks))


def race(
    sides: dict[str, Side], inputs: Iterable[Inputs], block: int = 5, warm_up: int = 2
) -> dict[str, float]:
    """Each side's seconds a tick. Sides take turns in blocks of ticks, and must agree after every tick."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    frames = list(inputs)
    gc.collect()
    for start in range(0, len(frames), block):
        results = {}
        for name, side in sides.items():
            results[name] = []
            for frame in frames[start : start + block]:
                side.feed(frame)
                times[name].append(seconds(side.tick))
                results[name].append(side.result())
        first, *others = results
        for name in others:
            agree(
                results[first], results[name], f"{first} and {name} on ticks {start} to {start + block - 1}"
            )
    return {name: statistics.median(taken[warm_up:]) for name, taken in times.items()}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def agree(ours: Any, theirs: Any, what: str) -> None:
    if ours != theirs:
        raise Disagreement(what)


def duration(taken: float) -> str:
    unit, scale = next((u for u in (("s", 1), ("ms", 1e-3), ("us", 1e-6)) if taken >= u[1]), ("ns", 1e-9))
    return f"{taken / scale:.3g} {unit}" if taken / scale < 999.5 else f"{taken / scale:.0f} {unit}"


def faster(work: str, ours: float, peer: str, theirs: float, goal: float | None = None) -> str:
    """A line for a speed-up, which should be at least `goal`."""
    ratio = theirs / ours
    verdict = "" if goal is None else f"  goal {goal:g}x: {'met' if ratio >= goal else 'MISSED'}"
    return f"{work:<40} {duration(ours):>9}  {peer:<16} {duration(theirs):>9}  {ratio:7.1f}x{verdict}"


def on_two_threads(work: str, alone: gp.World, shared: gp.World, ticks: int, block: int = 16) -> str:
    """A line for two equal worlds that take turns. A block is timed whole, since agents think in turns too."""
    times = [
        [seconds(lambda w=w: w.step(block)) / block for w in (alone, shared)] for _ in range(ticks // block)
    ]
    agree(alone.checksum(), shared.checksum(), f"one thread and two for {work}")
    one, two = map(statistics.median, zip(*times, strict=True))
    return faster(f"{work} on two threads", two, "one thread", one, 1.6)


def at_most(work: str, value: float, limit: float, unit: str = "x", detail: str = "") -> str:
    """A line for a cost, which should be at most `limit`."""
    verdict = "met" if value <= limit else "MISSED"
    return f"{work:<40} {detail:<37}  {value:7.3g}{unit}  limit {limit:g}{unit}: {verdict}"
