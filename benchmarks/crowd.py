"""10,000 agents find their 10 nearest neighbours, and avoid them.

Every tick starts from new positions and velocities, the same for both sides. Positions are multiples of 1/64,
so that pyrvo's single precision sees the same crowd.
"""

import statistics
from collections.abc import Callable, Iterator

import numpy as np

import gumption as gp
from benchmarks.harness import Disagreement, agree, faster, seconds
from gumption.movement.orca import avoid
from gumption.senses.neighbours import nearest_neighbours

AGENTS, SIDE, TICKS = 10_000, 500, 30
NEAREST, RANGE, RADIUS, SPEED, HORIZON, DT = 10, 10.0, 0.5, 2.0, 2.0, 0.1
WALKER = {
    "kind": "walker",
    "fields": {"destination": [0, 0]},
    "body": {
        "speed": SPEED,
        "radius": RADIUS,
        "avoid": {"horizon": f"{HORIZON:g}s", "range": RANGE, "neighbours": NEAREST},
    },
    "brain": {"move_to": "destination"},
}


def frames() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    generator = np.random.default_rng(1)
    start, velocity = generator.integers(0, SIDE * 64, (AGENTS, 2)), generator.integers(-64, 65, (AGENTS, 2))
    return (((start + tick * velocity) % (SIDE * 64) / 64, velocity / 64) for tick in range(TICKS))


def timed(times: list[float], work: Callable[..., object], *arguments: object) -> object:
    results = []
    times.append(seconds(lambda: results.append(work(*arguments))))
    return results[0]


def neighbours() -> str:
    from scipy.spatial import cKDTree

    def query(points: np.ndarray) -> np.ndarray:
        tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
        return tree.query(points, NEAREST + 1, distance_upper_bound=RANGE)[0]

    ours, theirs = [], []
    for tick, (points, _) in enumerate(frames()):
        indices, _ = timed(ours, nearest_neighbours, points, RANGE, NEAREST)
        expected = timed(theirs, query, points)[:, 1:]  # The first is the agent itself.
        found = np.where(indices >= 0, np.linalg.norm(points[indices] - points[:, None], axis=2), np.inf)
        agree(found.tobytes(), expected.tobytes(), f"the neighbours' distances on tick {tick}")
    return faster("neighbours", statistics.median(ours), "SciPy cKDTree", statistics.median(theirs), 3)


def avoidance() -> Iterator[str]:
    from pyrvo import RVOSimulator

    first, _ = next(frames())
    # The two halves walk through each other, towards goals that they never reach.
    goals = first + np.where(first[:, :1] < SIDE / 2, 1, -1) * (2 * SIDE, 0)
    worlds = [gp.World(tick_rate=1 / DT, threads=threads) for threads in (1, 2)]
    crowds = [world.spawn_many(world.load(WALKER), AGENTS) for world in worlds]
    for world, crowd in zip(worlds, crowds, strict=True):
        crowd["pos"], crowd["destination"] = first, goals
        world.step()
    # A walker that is held up for long presses on, and pyrvo's do not, so each tick starts from here.
    walking = worlds[0].snapshot()
    peer = RVOSimulator(DT, RANGE, NEAREST, HORIZON, HORIZON, RADIUS, SPEED)
    for point in first.tolist():
        peer.add_agent(point)
    settings = [np.full(AGENTS, value) for value in (RADIUS, SPEED, HORIZON, RANGE, NEAREST, True)]
    times: list[list[float]] = [[], [], []]
    for tick, (points, velocities) in enumerate(frames()):
        wanted = (goals - points) * SPEED / np.linalg.norm(goals - points, axis=1, keepdims=True)
        for i, (point, velocity, wish) in enumerate(np.stack((points, velocities, wanted), axis=1).tolist()):
            peer.set_agent_position(i, point)
            peer.set_agent_velocity(i, velocity)
            peer.set_agent_pref_velocity(i, wish)
        timed(times[2], peer.do_step)
        for world, crowd, taken in zip(worlds, crowds, times, strict=False):
            world.restore(walking)
            crowd["pos"], crowd["velocity"] = points, velocities
            timed(taken, world.step)
        agree(worlds[0].checksum(), worlds[1].checksum(), f"one thread and two on tick {tick}")
        # pyrvo has no sideways bias, so it is compared with the solver without one, and that with the world.
        problem = (points, velocities, wanted, *settings, None, DT)
        theirs = np.array([peer.get_agent_velocity(i).to_tuple() for i in range(AGENTS)])
        alike(avoid(*problem, bias=0.0), theirs, f"pyrvo on tick {tick}")
        # The world goes on to correct the steps of those who can touch.
        apart = nearest_neighbours(points, 2 * (RADIUS + SPEED * DT), 1)[0][:, 0] < 0
        alike(avoid(*problem)[apart], np.asarray(crowds[0]["velocity"])[apart], f"the world on tick {tick}")
    one, two, pyrvo = map(statistics.median, times)
    yield faster("a step with avoidance", one, "pyrvo", pyrvo, 2)
    yield faster("the same on two threads", two, "one thread", one, 1.6)


def alike(ours: np.ndarray, theirs: np.ndarray, what: str) -> None:
    """A few may differ: an exact tie can go either way, and so can a near one in single precision."""
    different = np.count_nonzero(~(np.abs(ours - theirs).max(axis=1) < 1e-3))
    if different > AGENTS // 500:
        raise Disagreement(f"{different} velocities of the solver and {what}")


def run() -> Iterator[str]:
    yield neighbours()
    yield from avoidance()
