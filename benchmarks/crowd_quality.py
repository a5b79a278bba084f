"""How soon crowds arrive, how far they overlap and how many get stuck; less is better.

Every side gets the same walls, starts, goals, radius, speed and tick rate, and the same acceleration except for
RVO2, which has no limit. The same code works out every side's figures from its positions alone. The peers have no
rule for sharing a goal, so at the rally point their agents keep heading for it. To look at one run:

    figures, trace = play("gap_both_ways", "RVO2", seed=1)
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.crowd_scenes import SCENES, Figures, measure, scene
from benchmarks.crowd_sides import SIDES
from benchmarks.harness import Skipped

SEEDS = range(5)
# A figure's label and decimal places. Sides are compared as printed, so rounding noise decides no goal.
ROWS = {
    "mean_arrival": ("mean arrival, s", 1),
    "last_arrival": ("last arrival, s", 1),
    "deepest_overlap": ("deepest overlap, %", 0),
    "mean_overlap": ("mean overlap, %", 2),
    "stuck": ("agents stuck", 1),
    "final_speed": ("speed at the end", 2),
}


def play(name: str, side: str = "Gumption", seed: int = 0, **settings: Any) -> tuple[Figures, np.ndarray]:
    """One run's figures and its trace, indexed `[tick, agent, axis]`. `settings` go to the side's function."""
    chosen = scene(name, seed)
    trace = SIDES[side](chosen, **settings)
    return measure(chosen, trace), trace


def average(name: str, side: str = "Gumption", **settings: Any) -> Figures:
    """Each figure's mean over the seeds."""
    return Figures(*np.mean([play(name, side, seed, **settings)[0] for seed in SEEDS], axis=0).tolist())


def rows(name: str, ours: Figures, peers: dict[str, Figures]) -> Iterator[str]:
    for figure, (label, places) in ROWS.items():
        if figure == "final_speed" and name != "rally_point":
            continue
        value = round(getattr(ours, figure), places)
        line = f"{name.replace('_', ' ') + ': ' + label:<40} {value:9.{places}f}"
        for peer, figures in peers.items():
            limit = round(getattr(figures, figure), places)
            line += f"  {peer} {limit:6.{places}f}: {'met' if value <= limit else 'MISSED':<6}"
        yield line.rstrip()


def run() -> Iterator[str]:
    available = [side for side in SIDES if side != "Gumption"]
    for name in SCENES:
        peers = {}
        for peer in tuple(available):
            try:
                peers[peer] = average(name, peer)
            except Skipped as reason:
                available.remove(peer)
                yield f"{peer} skipped: {reason}"
        yield from rows(name, average(name), peers)
