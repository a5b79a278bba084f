"""The scenes of the crowd-quality benchmark, and the figures that it works out from a trace.

A trace is an array of positions indexed `[tick, agent, axis]`, whose first row is the starts.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

RADIUS, SPEED, ACCELERATION, TICK_RATE = 0.4, 3.0, 12.0, 20
# A body fits between two that stand on their goals, and no two starts overlap.
SPACING, JITTER = 1.75, 0.4
LAST_SECONDS = 5
SCENES = ("gap_one_way", "gap_both_ways", "crossing", "corridor_swap", "rally_point")

Box = tuple[int, int, int, int]  # The least x and y, then the greatest.


@dataclass(frozen=True)
class Scene:
    size: tuple[int, int]
    walls: list[Box]  # Everything outside `size` is wall too.
    starts: np.ndarray
    goals: np.ndarray
    seconds: int  # The time limit.
    within: float  # The distance from its goal at which an agent counts as arrived.

    @property
    def ticks(self) -> int:
        return self.seconds * TICK_RATE

    def floor(self) -> np.ndarray:
        """Which unit cells are floor, indexed `[y, x]`."""
        cells = np.ones(self.size[::-1], bool)
        for left, top, right, bottom in self.walls:
            cells[top:bottom, left:right] = False
        return cells


class Figures(NamedTuple):
    mean_arrival: float  # Seconds until first `within` of the goal; the time limit for one that never is.
    last_arrival: float
    deepest_overlap: float  # A percentage of the two radii.
    mean_overlap: float  # Each agent's deepest overlap on each tick, averaged over agents and ticks.
    stuck: float  # How many are not `within` of their goals at the time limit.
    final_speed: float  # The mean over the last seconds.


def block(x: float, y: float, columns: int, rows: int) -> np.ndarray:
    """Places in rows and columns, centred on a point."""
    places = np.indices((columns, rows)).reshape(2, -1).T * SPACING
    return places - places.mean(axis=0) + (x, y)


def scene(name: str, seed: int = 0) -> Scene:
    """Each block of agents goes to a block of the same shape, except at the rally point."""
    gap = [(24, 0, 26, 10), (24, 14, 26, 24)]
    walls, within = [], 1.0
    match name:
        case "gap_one_way":
            size, walls, seconds = (50, 24), gap, 50
            starts, goals = [block(11, 12, 10, 10)], [block(39, 12, 10, 10)]
        case "gap_both_ways":
            size, walls, seconds = (50, 24), gap, 70
            starts = [block(12, 12, 5, 8), block(38, 12, 5, 8)]
            goals = starts[::-1]
        case "crossing":
            size, seconds = (50, 50), 35
            starts = [block(9, 25, 8, 8), block(25, 9, 8, 8)]
            goals = [block(41, 25, 8, 8), block(25, 41, 8, 8)]
        case "corridor_swap":
            size, seconds = (50, 7), 45
            starts = [block(10, 3.5, 8, 4), block(40, 3.5, 8, 4)]
            goals = starts[::-1]
        case "rally_point":
            size, seconds = (50, 30), 30
            starts, goals = [block(11, 15, 10, 10)], [np.full((100, 2), (36.0, 15.0))]
            within = RADIUS * (3 * 100) ** 0.5  # The bodies cover a third of a disc of this radius.
        case _:
            raise ValueError(f"unknown scene {name!r}; the scenes are {', '.join(SCENES)}")
    places = np.concatenate(starts)
    places += np.random.default_rng(seed).uniform(-JITTER, JITTER, places.shape)
    return Scene(size, walls, places, np.concatenate(goals), seconds, within)


def overlaps(trace: np.ndarray) -> np.ndarray:
    """Each agent's deepest overlap on each tick, as a share of the two radii."""
    # With the tick as a third axis, one query finds the pairs of every tick.
    ticks = np.repeat(np.arange(len(trace)), trace.shape[1]) * 4 * RADIUS
    points = np.column_stack((trace.reshape(-1, 2), ticks))
    tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
    pairs = tree.query_pairs(2 * RADIUS, output_type="ndarray")
    depths = 1 - np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1) / (2 * RADIUS)
    deepest = np.zeros(len(points))
    np.maximum.at(deepest, pairs, depths[:, None])
    return deepest.reshape(trace.shape[:2])


def measure(scene: Scene, trace: np.ndarray) -> Figures:
    there = np.linalg.norm(trace - scene.goals, axis=2) <= scene.within
    arrival = np.where(there.any(axis=0), there.argmax(axis=0) / TICK_RATE, scene.seconds)
    overlap = overlaps(trace) * 100
    steps = np.linalg.norm(np.diff(trace[-LAST_SECONDS * TICK_RATE - 1 :], axis=0), axis=2)
    stuck, speed = np.count_nonzero(~there[-1]), steps.mean() * TICK_RATE
    return Figures(*map(float, (arrival.mean(), arrival.max(), overlap.max(), overlap.mean(), stuck, speed)))
