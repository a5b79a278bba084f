import itertools
import math

import map_batches
import numpy as np
import pytest

import gumption as gp

RADIUS = 0.3


def crowd(map=None, kinds=("bot",), threads=1, **body):
    world = gp.World(map=map, tick_rate=20, threads=threads)
    brain = {"when": "not done", "sequence": [{"move_to": "goal"}, {"set": {"done": True}}]}
    body = {"speed": 3, "radius": RADIUS, "avoid": True, **body}
    for kind in kinds:
        world.load({"kind": kind, "fields": {"goal": [0, 0], "done": False}, "body": body, "brain": brain})
    return world


def closest(points):
    points = np.array(points)
    return np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(len(points), 1)].min()


def doorway(width, each=12, seed=0, mesh=False, **options):
    cells = np.ones((11, 21), bool)
    cells[:, 10] = False
    cells[5 : 5 + width, 10] = True
    world = crowd(gp.NavMesh.from_grid(gp.Grid(cells)) if mesh else gp.Grid(cells), **options)
    random, room = np.random.default_rng(seed), np.argwhere(np.ones((7, 9))) + 1.5
    west, east, to_west, to_east = (np.add(random.permutation(room)[:each], (x, 0)) for x in (0, 12, 0, 12))
    return world, world.spawn_many(
        "bot", 2 * each, pos=np.vstack([west, east]), goal=np.vstack([to_east, to_west])
    )


@pytest.mark.parametrize("body", [{}, {"acceleration": 10, "turn_rate": 360}])
def test_two_equal_agents_swap_places_along_one_line(body):
    def swap():
        world = crowd(kinds=("a", "b"), **body)
        a = world.spawn("a", pos=(-5, 0), goal=(5, 0))
        b = world.spawn("b", pos=(5, 0), goal=(-5, 0), facing=(-1, 0))
        for _ in range(100):
            world.step()
            assert math.dist(a.pos, b.pos) >= 2 * RADIUS - 1e-6
        assert a.done
        assert b.done
        return world.checksum()

    assert swap() == swap()


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("options", [{}, {"mesh": True}, {"acceleration": 12, "turn_rate": 540}])
def test_a_crowd_passes_a_doorway_both_ways(width, options):
    world, bots = doorway(width, **options)
    for _ in range(1000):
        before = bots["pos"].copy()
        world.step()
        assert (map_batches.cast(world.map, before, bots["pos"].copy(), 0.0) > 1).all()
        assert closest(bots["pos"]) > RADIUS
        if np.all(bots["done"]):
            break
    assert np.all(bots["done"])


def test_an_idle_body_gives_way_steps_back_and_keeps_its_facing():
    world = crowd()
    idler = world.spawn("bot", pos=(3, 0.1), done=True, facing=(0, 1))
    walker = world.spawn("bot", goal=(6, 0), velocity=(3, 0))
    aside = max((world.step(), idler.pos.y)[1] for _ in range(80))
    assert walker.done
    assert aside > 0.15
    assert math.dist(idler.pos, (3, 0.1)) < 0.01
    assert (idler.facing, idler.velocity) == ((0, 1), (0, 0))


def test_a_body_beyond_the_goal_causes_no_detour():
    world = crowd(avoid={"horizon": "2s"})
    world.spawn("bot", pos=(7, 0), done=True)
    walker = world.spawn("bot", goal=(6, 0))
    world.step(45)
    assert walker.done


def test_a_game_that_moves_the_crowd_itself_gets_it_through_a_doorway():
    world, bots = doorway(2, each=6, moved_by="game")
    for _ in range(600):
        before = bots["pos"].copy()
        world.step()
        assert (bots["pos"] == before).all()
        bots["pos"] = after = before + bots["velocity"] / 20
        assert (map_batches.cast(world.map, before, after, 0.0) > 1).all()
        assert closest(after) > RADIUS
    assert np.all(bots["done"])


@pytest.mark.parametrize("mesh", [False, True])
def test_degenerate_places_give_finite_and_repeatable_results(mesh):
    def run():
        grid = gp.Grid.from_text("..#.\n.#..\n....")
        world = crowd(gp.NavMesh.from_grid(grid) if mesh else grid, acceleration=10, turn_rate=360)
        # Where two walls touch, in a wall, on one, in a corner, off the map and far away.
        places = [(2, 1), (1.5, 1.5), (1, 1.5), (0, 0), (-3, 1), (1e300, 0), (3.5, 2.5)]
        starts, goals = zip(*itertools.product(places, places), strict=True)
        bots = world.spawn_many("bot", len(starts), pos=starts, goal=goals, facing=(0, 0))
        world.step(40)
        assert all(np.isfinite(bots[name]).all() for name in ("pos", "velocity", "facing"))
        return world.checksum()

    assert run() == run()


def test_all_who_share_a_goal_arrive():
    world = crowd()
    bots = world.spawn_many(
        "bot", 8, pos=[(4 * math.cos(i * math.pi / 4), 4 * math.sin(i * math.pi / 4)) for i in range(8)]
    )
    world.step(400)
    assert np.all(bots["done"])


@pytest.mark.parametrize("goal", [(0.01, 0.01), (3, 3)])
def test_a_goal_in_a_corner_or_under_another_body_is_reached(goal):
    world = crowd(gp.Grid(np.ones((8, 8), bool)))
    world.load({"kind": "post", "body": {"moved_by": "player", "radius": RADIUS}})
    world.spawn("post", pos=(3, 3))
    bot = world.spawn("bot", pos=(6, 1), goal=goal)
    world.step(200)
    assert bot.done
    assert math.dist(bot.pos, goal) <= 3 * RADIUS


@pytest.mark.parametrize("written", [False, True])
def test_a_player_is_avoided_and_never_steered(written):
    world = crowd()
    world.load({"kind": "hero", "body": {"moved_by": "player", "radius": 0.5}})
    hero, bot = world.spawn("hero", pos=(5, 0)), world.spawn("bot", pos=(-3, 0), goal=(8, 0))
    for tick in range(120):
        hero.pos = here = (5 - tick / 10, 0)
        if written:
            hero.velocity = (-2.1, 0)
        world.step()
        assert hero.pos == here
        assert math.dist(here, bot.pos) > 0.75
    assert hero.velocity == pytest.approx((-2.1 if written else -2, 0))
    assert bot.done


def test_a_body_that_is_left_out_of_a_step_is_still_in_the_way():
    world = crowd()
    other, bot = world.spawn("bot", pos=(3, 0)), world.spawn("bot", goal=(6, 0))
    for _ in range(100):
        world.step(only=bot)
        assert math.dist(bot.pos, (3, 0)) >= 2 * RADIUS - 1e-6
    assert (bot.done, other.pos) == (True, (3, 0))


def test_a_new_wall_is_avoided():
    world = crowd(gp.Grid(np.ones((5, 5), bool)))
    bot = world.spawn("bot", pos=(2.9, 2.5), done=True)
    world.step()
    world.map.set_area((3, 0), (3, 4), False)
    world.spawn("bot", pos=(2.6, 2.5), done=True)
    world.step(20)
    assert bot.pos.x < 2.9 + 1e-9


def test_coincident_agents_part_the_same_way_every_time():
    def part():
        world = crowd()
        bots = world.spawn_many("bot", 6, pos=(1, 1), done=True)
        world.spawn("bot", pos=(math.nan, math.inf))
        world.step(60)
        return np.array(bots["pos"])

    assert closest(part()) > 1.9 * RADIUS
    assert (part() == part()).all()


def test_threads_change_nothing():
    def run(threads):
        world, random = crowd(threads=threads, acceleration=10), np.random.default_rng(1)
        world.spawn_many("bot", 3000, pos=random.random((3000, 2)) * 80, goal=random.random((3000, 2)) * 80)
        world.step(10)
        return world.checksum()

    assert run(1) == run(2)


def test_a_restored_crowd_replays_exactly_across_an_edit():
    def replay():
        world.step(30)
        world.map.set_cell((10.5, 5.5), False)
        world.step(60)
        return world.checksum()

    world, _ = doorway(2, acceleration=10, turn_rate=360)
    world.step(40)
    snapshot = world.snapshot()
    first = replay()
    world.restore(snapshot)
    assert replay() == first
