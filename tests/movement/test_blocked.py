"""Every move ends: a body gets round whatever stands in its way, or fails as `blocked` and says why."""

import math

import numpy as np
import pytest
from support import shared

import gumption as gp

BRAIN = [
    {"select": [[{"move_to": "goal"}, {"set": {"arrived": True}}], {"set": {"failed": True}}]},
    {"wait": "999s"},
]
LIMITS = [{}, {"acceleration": 10, "turn_rate": 540}]
SPEED, RADIUS = 3, 0.4


def world_of(cells, rate=20, mesh=False):
    grid = gp.Grid.from_text(cells) if isinstance(cells, str) else None if cells is None else gp.Grid(cells)
    return gp.World(tick_rate=rate, map=gp.NavMesh.from_grid(grid) if mesh else grid)


def walkers(world, starts, goals, **body):
    fields = {"goal": [0, 0], "arrived": False, "failed": False}
    body = {"speed": SPEED, "radius": RADIUS, "avoid": True, **body}
    world.load({"kind": "walker", "fields": fields, "body": body, "brain": BRAIN})
    return world.spawn_many("walker", len(starts), pos=np.array(starts, float), goal=np.array(goals, float))


def statues(world, places, radius=0.5):
    world.load({"kind": "statue", "body": {"speed": 0, "radius": radius}})
    return world.spawn_many("statue", len(places), pos=np.array(places, float))


def seconds_to_end(world, group, most):
    while world.tick < most * world.tick_rate and not np.all(np.array(group["arrived"]) | group["failed"]):
        world.step()
    return world.tick / world.tick_rate


def door(width):
    cells = np.ones((20, 30), bool)
    cells[:, 15] = False
    cells[10 : 10 + width, 15] = True
    return cells


@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("ground", ["none", "grid", "mesh"])
def test_a_walker_gets_out_of_a_pocket_of_standing_bodies(rate, limits, ground):
    world = world_of(None if ground == "none" else np.ones((24, 30), bool), rate, ground == "mesh")
    back, sides = [(15, y) for y in range(8, 17)], [(x, y) for x in range(11, 15) for y in (8, 16)]
    posts = np.array(statues(world, back + sides)["pos"])
    (walker,) = group = walkers(world, [(5, 12.2)], [(25, 12)], **limits)
    while not (walker.arrived or walker.failed) and world.tick < 20 * rate:
        world.step()
        assert np.linalg.norm(posts - walker.pos, axis=1).min() > 0.85
    assert group["arrived"].all()
    assert world.tick / rate < 1.5 * (9 + 7 + 17) / SPEED  # In, out and round.


@pytest.mark.parametrize("mesh", [False, True])
def test_a_door_that_a_standing_body_fills_is_passed_by_another(mesh):
    cells = door(1)
    cells[2, 15] = True
    world = world_of(cells, mesh=mesh)
    statues(world, [(15.5, 10.5)])
    group = walkers(world, [(10, 10.5)], [(20, 10.5)])
    assert seconds_to_end(world, group, 30) < 12
    assert group["arrived"].all()


@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize("mesh", [False, True])
@pytest.mark.parametrize("limits", LIMITS)
def test_with_no_way_a_move_fails_after_its_patience_and_names_the_obstacle(rate, mesh, limits):
    world = world_of(door(1), rate, mesh)
    (statue,) = statues(world, [(15.5, 10.5)])
    (walker,) = group = walkers(world, [(12, 10.5)], [(20, 10.5)], patience="2s", **limits)
    assert 2.5 < seconds_to_end(world, group, 10) < 4.5
    assert (walker.failed, walker.move_status) == (True, "blocked")
    assert walker.why().facts["blocked_by"] == statue


def test_a_crowd_at_a_filled_door_all_give_up():
    world = world_of(door(1))
    statues(world, [(15.5, 10.5)])
    starts = np.indices((5, 6)).reshape(2, -1).T + np.array([6.5, 7.5])
    group = walkers(world, starts, np.add(starts, (14, 0)))
    assert seconds_to_end(world, group, 60) < 30
    assert set(group["move_status"]) == {"blocked"}


def test_a_walker_goes_on_when_the_obstacle_leaves_in_time():
    world = world_of(door(1))
    (statue,) = statues(world, [(15.5, 10.5)])
    (walker,) = walkers(world, [(12, 10.5)], [(20, 10.5)])
    world.step(100)
    assert walker.why().facts["blocked_by"] == statue
    statue.despawn()
    world.step(60)
    assert walker.arrived
    assert "blocked_by" not in walker.why().facts


def test_a_body_that_the_games_physics_holds_still_is_blocked():
    world = world_of(None)
    (walker,) = group = walkers(world, [(0, 0)], [(9, 0)], moved_by="game", avoid=False, patience="1s")
    assert 1 <= seconds_to_end(world, group, 5) < 1.3
    assert walker.move_status == "blocked"
    assert walker.why().facts["blocked_by"] == "something in the game's physics"


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize("limits", LIMITS)
def test_nobody_in_a_long_queue_that_advances_runs_out_of_patience(rate, limits):
    world = world_of(door(1), rate)
    starts = np.indices((9, 12)).reshape(2, -1).T * (1, 1.5) + (3.5, 1.5)
    group = walkers(world, starts, starts * (1.3, 1) + (13.5, 0), **limits)
    assert 24 < seconds_to_end(world, group, 120) < 120
    assert group["arrived"].all()


BEND = """
    ......#########
    ............###
    ......#####.###
    ###########.###
    #######........
    #######........
    #######........
"""


@pytest.mark.parametrize("rate", [10, 60])
@pytest.mark.parametrize("mesh", [False, True])
@pytest.mark.parametrize("other_goal", [(2.5, 1.5), (9.5, 1.5)], ids=["oncoming", "idle"])
def test_one_backs_out_of_a_bent_passage_that_is_too_narrow_for_two(rate, mesh, other_goal):
    world = world_of(BEND, rate, mesh)
    group = walkers(world, [(2.5, 1.5), (10.5, 1.5)], [(9.5, 5.5), other_goal])
    seconds_to_end(world, group, 25)
    assert group["arrived"].all()


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize(
    ("name", "mesh", "rate"), [("arena", False, 60), ("arena", True, 10), ("den520d", False, 20)]
)
def test_moves_end_among_doors_shoves_and_standing_bodies_and_replay_alike(name, mesh, rate, limits):
    cells = gp.load_map(shared(f"corpus/movingai/{name}.map")).costs > 0
    random, floor = np.random.default_rng(rate), np.argwhere(cells)[:, ::-1] + 0.5
    places = random.permutation(floor)
    world, posts = world_of(cells, rate, mesh), places[120 : 120 + len(floor) // 25]
    statues(world, posts)
    group = walkers(world, places[:60], places[60:120], speed=6, **limits)
    world.step(rate)
    start, shoved = world.snapshot(), places[-10:]

    def play():
        group["pos"] = np.vstack([shoved, group["pos"][10:]])
        if not mesh:
            world.map.set_cells(places[-50:-10], False)
        return seconds_to_end(world, group, 150), world.checksum()

    outcome = play()
    # Where the statues are walls, a path is a way that the body fits.
    walled = gp.Grid(cells)
    walled.set_cells(np.vstack([posts, places[-50:-10]]), False)
    ways = [walled.find_path(*pair) for pair in zip([*shoved, *places[10:60]], places[60:120], strict=True)]
    assert all(walker.arrived or (walker.failed and not way) for walker, way in zip(group, ways, strict=True))
    assert outcome[0] < 10 + 1.6 * max(way.length for way in ways) / 6
    world.restore(start)
    assert play() == outcome


def test_patience_and_mass_are_checked():
    for body, words in ({"mass": 0}, "mass"), ({"patience": "soon"}, "soon"):
        with pytest.raises(gp.DefinitionError, match=words):
            walkers(world_of(None), [(0, 0)], [(math.pi, 0)], **body)
