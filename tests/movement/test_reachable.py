"""`reachable` against what `move_to` then does."""

import numpy as np
import pytest

import gumption as gp


def level(form, rng):
    if form == "roads":
        pairs = rng.integers(0, 14, (16, 2)).tolist()
        return gp.WaypointGraph(rng.random((14, 2)) * 12, pairs[:5], one_way=pairs[5:])
    cells = rng.random((12, 12)) > 0.2
    cells[:, 5:7] = cells[6, 7:] = False
    cells[2, 2] = cells[2, 9] = True
    if form == "hexes":
        return gp.HexGrid(cells)
    return gp.NavMesh.from_grid(gp.Grid(cells)) if form == "mesh" else gp.Grid(cells)


def verdicts(map_, body, within, starts, goals, **options):
    world = gp.World(map=map_, tick_rate=10, **options)
    walk = {"move_to": "goal"} | ({"within": within} if within else {})
    brain = [
        {"set": {"said": f"reachable(goal, {within})" if within else "reachable(goal)"}},
        {"select": [[walk, {"set": {"arrived": True}}], {"wait": "99s"}]},
        {"wait": "99s"},
    ]
    fields = {"goal": [0] * len(goals[0]), "said": False, "arrived": False}
    world.load({"kind": "walker", "fields": fields, "body": {"speed": 10, **body}, "brain": brain})
    walkers = world.spawn_many("walker", len(starts), pos=starts, goal=goals)
    world.step(120)
    return list(walkers["said"]), list(walkers["arrived"])


@pytest.mark.parametrize("form", ["squares", "hexes", "mesh", "roads"])
@pytest.mark.parametrize(("radius", "within"), [(0, 0), (0.3, 1.2), (0.6, 0), (0, 0.7)])
@pytest.mark.parametrize("linked", [False, True])
def test_it_agrees_with_move_to(form, radius, within, linked):
    rng = np.random.default_rng(int(10 * within) + linked)
    map_ = level(form, rng)
    if linked:
        map_.add_link(map_.nearest_point((2.5, 2.5)), map_.nearest_point((9.5, 2.5)))
    starts, goals = rng.random((2, 150, 2)) * 12
    said, arrived = verdicts(map_, {"radius": radius}, within, starts, goals)
    for start, promised, got_there in zip(starts, said, arrived, strict=True):
        # One that steps out of a wall may happen to pass near its goal.
        assert promised == got_there or (within and got_there and not map_.is_walkable(start))
    assert 0 < sum(said) < len(said)


def test_it_tells_floors_apart():
    yard, loft = [(0, 0, 0), (9, 0, 0), (9, 0, 9), (0, 0, 9)], [(0, 3, 0), (6, 3, 0), (6, 3, 9), (0, 3, 9)]
    mesh = gp.NavMesh.bake(yard + loft, [(k, k + n, k + n + 1) for k in (0, 4) for n in (1, 2)])
    goals = [(2, 3, 4), (8.9, 0, 4), (20, 0, 4)]
    said, arrived = verdicts(mesh, {"radius": 0.4}, 0, [(2, 0, 4)] * 3, goals, dimensions=3)
    assert said == arrived == [False, True, False]


def test_nearest_skips_what_is_walled_in_until_the_wall_opens():
    world = gp.World(map=gp.Grid.from_text(".#......"))
    world.load({"kind": "ore"})
    brain = {"set": {"job": "nearest(ore, where=reachable(it))"}}
    world.load({"kind": "miner", "fields": {"job": {"type": "entity"}}, "brain": brain})
    near, far = world.spawn_many("ore", 2, pos=[(0.5, 0.5), (7.5, 0.5)])
    me = world.spawn("miner", pos=(2.5, 0.5))
    world.step()
    assert me.job == far
    world.map.set_cell((1, 0), 1)
    world.step()
    assert me.job == near
