"""Every steering node and every sort of body at once, on each sort of map."""

import sys
from pathlib import Path

import numpy as np
import pytest

import gumption as gp

PACKAGE = Path(gp.__file__).parent
SIDE = 32
NODES = [
    {"move_to": "goal", "partial": True},
    {"chase": "foe"},
    {"seek": "goal"},
    {"evade": "foe", "safe": 9},
    {"wander": 3, "every": "300ms"},
    {"flock": "bot", "radius": 2},
    {"formation": "foe", "slot": 1},
]
BODIES = [{}, {"acceleration": 8, "turn_rate": 300}, {"avoid": True}, {"moved_by": "game"}]
CELLS = np.random.default_rng(1).random((SIDE, SIDE)) > 0.15
POINTS = np.random.default_rng(1).random((30, 2)) * SIDE
MAPS = {
    "none": lambda: None,
    "grid": lambda: gp.Grid(CELLS),
    "mesh": lambda: gp.NavMesh.from_grid(gp.Grid(CELLS)),
    "waypoints": lambda: gp.WaypointGraph(POINTS, [(i, i // 2) for i in range(1, 30)]),
}


def mixed(map_name, each, threads=1):
    world, random = gp.World(tick_rate=10, map=MAPS[map_name](), threads=threads), np.random.default_rng(2)
    fields = {"goal": [0, 0], "foe": {"type": "entity"}, "job": {"type": "int"}}
    brain = {"select": [{**node, "when": f"job == {job}"} for job, node in enumerate(NODES)]}
    for number, body in enumerate(BODIES):
        kind = {"kind": f"bot{number}", "tags": ["bot"], "fields": fields, "brain": brain}
        name = world.load(kind | {"body": {"speed": 3, "radius": 0.3, **body}})
        starts, goals = random.random((2, each, 2)) * SIDE
        bots = world.spawn_many(name, each, pos=starts, goal=goals, job=np.arange(each) % len(NODES))
        bots["foe"] = list(bots)[::-1]
    return world


@pytest.mark.parametrize("map_name", MAPS)
def test_threads_change_nothing(map_name):
    worlds = [mixed(map_name, 1200, threads) for threads in (1, 3)]
    for world in worlds:
        world.step(4)
    assert worlds[0].checksum() == worlds[1].checksum()


@pytest.mark.parametrize("map_name", MAPS)
def test_steering_and_moving_run_no_python(map_name):
    world, folders = mixed(map_name, 14), set()
    world.prepare()
    before = world.entities("bot2")["pos"].tolist()
    sys.setprofile(lambda frame, *_: folders.add(Path(frame.f_code.co_filename).parent))
    try:
        world.step(20)
    finally:
        sys.setprofile(None)
    assert world.entities("bot2")["pos"].tolist() != before
    assert PACKAGE / "engine" in folders
    assert not folders & {PACKAGE / name for name in ("movement", "brains/steering", "navigation")}
