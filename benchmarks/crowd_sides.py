"""The sides of the crowd-quality benchmark. Each plays a scene to its time limit and returns the trace."""

import ctypes
from typing import Any

import numpy as np
from scipy.sparse.csgraph import shortest_path

import gumption as gp
from benchmarks.crowd_scenes import ACCELERATION, RADIUS, SPEED, TICK_RATE, Scene
from benchmarks.harness import Skipped
from benchmarks.recast import driver


def gumption(scene: Scene, **body: Any) -> np.ndarray:
    """Keyword arguments replace keys of the `body`."""
    world = gp.World(tick_rate=TICK_RATE, map=gp.Grid(scene.floor()), threads=1)
    body = {"speed": SPEED, "radius": RADIUS, "acceleration": ACCELERATION, "avoid": True, **body}
    world.load({"kind": "walker", "fields": {"goal": [0, 0]}, "body": body, "brain": {"move_to": "goal"}})
    crowd = world.spawn_many("walker", len(scene.starts), pos=scene.starts, goal=scene.goals)
    trace = [scene.starts]
    for _ in range(scene.ticks):
        world.step()
        trace.append(np.array(crowd["pos"]))
    return np.array(trace)


class Roadmap:
    """Global guidance for RVO2, which has none: the next point on the shortest way round the walls."""

    def __init__(self, scene: Scene) -> None:
        boxes = np.array(scene.walls, float).reshape(-1, 4)
        outwards = np.array([-1, -1, 1, 1]) * RADIUS
        # A body that touches a corner is 0.707 radii from it on each axis, and must still see out.
        self._boxes = boxes + 0.7 * outwards
        corners = (boxes + 1.5 * outwards)[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
        corners = corners[((corners > 0) & (corners < scene.size)).all(axis=1)]
        count = len(scene.goals)
        self._targets = np.concatenate((scene.goals[:, None], np.tile(corners, (count, 1, 1))), axis=1)
        self._remaining = np.zeros(self._targets.shape[:2])
        if len(corners):
            between = shortest_path(self._distances(corners[:, None], corners))
            last_leg = self._distances(scene.goals[:, None], corners)
            self._remaining[:, 1:] = (last_leg[:, None] + between).min(axis=2)

    def _distances(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The lengths of straight lines, or infinity for one through a wall."""
        line = b - a
        lengths = np.linalg.norm(line, axis=-1)
        line[line == 0] = 1e-12
        for box in self._boxes:
            near, far = (box[:2] - a) / line, (box[2:] - a) / line
            enters, leaves = np.minimum(near, far).max(axis=-1), np.maximum(near, far).min(axis=-1)
            lengths[np.maximum(enters, 0) < np.minimum(leaves, 1)] = np.inf
        return lengths

    def velocities(self, points: np.ndarray) -> np.ndarray:
        """Full speed along the way, less what it takes to stop at the goal with the others' acceleration."""
        lengths = self._distances(points[:, None], self._targets) + self._remaining
        ahead = self._targets[np.arange(len(points)), lengths.argmin(axis=1)] - points
        left = lengths.min(axis=1)
        speeds = np.minimum(SPEED, np.minimum(np.sqrt(2 * ACCELERATION * left), left * TICK_RATE))
        return ahead * (speeds / np.maximum(np.linalg.norm(ahead, axis=1), 1e-9))[:, None]


def rvo2(scene: Scene, horizon: float = 1.0, wall_horizon: float = 1.0) -> np.ndarray:
    """RVO2 has no limit on acceleration. The horizons did best overall of those tried, from 0.25 to 2 s."""
    try:
        from pyrvo import RVOSimulator
    except ImportError:
        raise Skipped("pyrvo is not installed") from None
    sight = 2 * (SPEED * horizon + RADIUS)
    peer = RVOSimulator(1 / TICK_RATE, sight, 10, horizon, wall_horizon, RADIUS, SPEED)
    width, height = scene.size
    peer.add_obstacle([(0, 0), (0, height), (width, height), (width, 0)])  # Clockwise keeps agents inside.
    for left, top, right, bottom in scene.walls:
        peer.add_obstacle([(left, top), (right, top), (right, bottom), (left, bottom)])
    peer.process_obstacles()
    agents = [peer.add_agent(start) for start in scene.starts.tolist()]
    roadmap, generator, trace = Roadmap(scene), np.random.default_rng(0), [scene.starts]
    for _ in range(scene.ticks):
        # Without a little noise, agents that meet exactly head on never pass.
        wanted = roadmap.velocities(trace[-1]) + generator.uniform(-1e-4, 1e-4, scene.starts.shape)
        for agent, velocity in enumerate(wanted.tolist()):
            peer.set_agent_pref_velocity(agent, velocity)
        peer.do_step()
        trace.append(np.array([peer.get_agent_position(agent).to_tuple() for agent in agents]))
    return np.array(trace)


def detour(scene: Scene, sight: float = 4 * RADIUS, separation: float = 1.0) -> np.ndarray:
    """`sight` did best overall of 3 to 12 radii. With a long one, bodies in a dense crowd overlap fully."""
    trace = np.zeros((scene.ticks + 1, *scene.starts.shape))
    trace[0] = scene.starts
    floor, goals = scene.floor(), np.ascontiguousarray(scene.goals, float)
    play = driver("crowd_detour").play
    play.restype = ctypes.c_char_p
    settings = map(ctypes.c_float, (RADIUS, SPEED, ACCELERATION, sight, separation, 1 / TICK_RATE))
    if error := play(
        floor.ctypes, *scene.size, len(goals), goals.ctypes, scene.ticks, trace.ctypes, *settings
    ):
        raise RuntimeError(f"DetourCrowd: {error.decode()}")
    return trace


SIDES = {"Gumption": gumption, "RVO2": rvo2, "DetourCrowd": detour}
