import itertools
import math

import map_batches
import numpy as np
import pytest

import gumption as gp

LIMITS = [
    {"acceleration": 5},
    {"turn_rate": 90},
    {"acceleration": 5, "turn_rate": 120},
    {"acceleration": 8, "radius": 0.3, "avoid": True},
]
ROOMS = "\n".join(["#" * 11, "#....#....#", "#....#....#", "#.........#", "#....#....#", "#" * 11])


def walkers(body, map=None, node="move_to"):
    world = gp.World(map=map, tick_rate=20)
    brain = {"when": "not done", "sequence": [{node: "goal"}, {"set": {"done": True}}]}
    fields = {"goal": [0, 0], "done": False}
    world.load({"kind": "bot", "fields": fields, "body": {"speed": 4, **body}, "brain": brain})
    return world


def walk(world, bot, most=400):
    trail = [(bot.pos, bot.velocity, bot.facing)]
    while not bot.done:
        assert len(trail) < most, bot.pos
        world.step()
        trail.append((bot.pos, bot.velocity, bot.facing))
    return np.array(trail).transpose(1, 0, 2)


def lengths(vectors):
    return np.linalg.norm(vectors, axis=-1)


def test_a_body_speeds_up_and_brakes_within_its_limit_and_stops_on_the_goal():
    world = walkers({"acceleration": 4})
    positions, velocities, _ = walk(world, world.spawn("bot", goal=(10, 0)))
    assert lengths(np.diff(velocities, axis=0)).max() == pytest.approx(4 / 20)
    assert lengths(velocities).max() == pytest.approx(4)
    assert positions[:, 0].max() == positions[-1, 0] == 10
    assert len(positions) == pytest.approx((10 / 4 + 1) * 20, abs=2)


@pytest.mark.parametrize("body", LIMITS[:3])
@pytest.mark.parametrize("goal", [(0, 0.3), (-0.1, 0), (-6, 0), (1, 1), (3, -4)])
def test_a_body_with_limits_arrives_without_orbiting(body, goal):
    world = walkers(body)
    positions, _, facings = walk(world, world.spawn("bot", goal=goal), most=120)
    assert positions[-1] == pytest.approx(goal, abs=1e-5)
    assert lengths(np.diff(positions, axis=0)).sum() < 1.4 * math.hypot(*goal)
    turns = np.degrees(np.arccos(np.clip((facings[1:] * facings[:-1]).sum(axis=1), -1, 1)))
    assert turns.max() <= body.get("turn_rate", math.inf) / 20 + 1e-4


@pytest.mark.parametrize("body", LIMITS)
@pytest.mark.parametrize("mesh", [False, True])
def test_a_body_that_is_pushed_behind_a_wall_finds_its_way_again(body, mesh):
    grid = gp.Grid.from_text(ROOMS)
    world = walkers(body, gp.NavMesh.from_grid(grid) if mesh else grid)
    bot = world.spawn("bot", pos=(7.5, 1.5), goal=(9.5, 1.5))
    world.step()
    bot.pos = (3.5, 1.5)
    positions = walk(world, bot, most=160)[0]
    assert all(world.map.line_of_sight(a, b) for a, b in itertools.pairwise(positions))
    assert math.dist(bot.pos, bot.goal) < 0.5


@pytest.mark.parametrize("body", [{}, {"radius": 0.3}, *LIMITS])
@pytest.mark.parametrize("node", ["move_to", "seek"])
@pytest.mark.parametrize("mesh", [False, True])
def test_nobody_passes_through_a_wall_on_a_random_map(body, node, mesh):
    random = np.random.default_rng(len(str(body)))
    cells = random.random((12, 12)) > 0.25
    grid, floor = gp.Grid(cells), np.argwhere(cells)[:, ::-1] + 0.5
    world = walkers(
        {**body, "speed": 30 if node == "seek" else 4}, gp.NavMesh.from_grid(grid) if mesh else grid, node
    )
    starts, goals = (random.permutation(floor)[:25] for _ in range(2))
    bots = world.spawn_many("bot", 25, pos=starts, goal=goals)
    before = starts
    for _ in range(100):
        world.step()
        after = np.array(bots["pos"])
        for i in np.flatnonzero(~(map_batches.cast(world.map, before, after, 0.0) > 1)):
            # Only a body without a motor can round a corner within a tick.
            assert (node, body.keys() - {"radius"}) == ("move_to", set())
            path = world.map.find_path(before[i], after[i])
            assert path.status == "found"
            assert path.length <= 4 / 20 + 1e-9
        before = after
    assert (lengths(after - starts) > 1).sum() >= 8  # Many goals are cut off.


@pytest.mark.parametrize("radius", [0, 0.3])
def test_a_direct_order_slides_along_a_wall(radius):
    world = walkers({"radius": radius}, "...#...\n" * 9, "seek")
    bot = world.spawn("bot", pos=(1.5, 0.5), goal=(5.5, 7.5))
    world.step(200)
    assert bot.pos == pytest.approx((3 - radius, 7.5), abs=0.02)


def test_a_body_that_is_walled_in_steps_out():
    world = walkers({"acceleration": 8}, ROOMS)
    bot = world.spawn("bot", pos=(2.5, 2.5), goal=(9.5, 1.5))
    world.step()
    world.map.set_cell(bot.pos, False)
    assert walk(world, bot)[0][-1] == pytest.approx(bot.goal)


@pytest.mark.parametrize("body", LIMITS)
def test_a_link_leads_over_a_gap(body):
    islands = [[(x, 0), (x + 4, 0), (x + 4, 4), (x, 4)] for x in (0, 7)]
    world = walkers(body, gp.NavMesh.from_polygons(islands, links=[((3.5, 2), (7.5, 2))]))
    bot = world.spawn("bot", pos=(1, 1), goal=(10, 3))
    positions = walk(world, bot)[0]
    assert math.dist(bot.pos, bot.goal) < 0.5
    assert np.abs(positions[(positions[:, 0] > 4) & (positions[:, 0] < 7), 1] - 2).max() < 0.3


def test_the_game_moves_its_own_bodies_by_the_limited_velocity():
    world = walkers({**LIMITS[3], "moved_by": "game"}, ROOMS)
    bot = world.spawn("bot", pos=(1.5, 1.5), goal=(9.5, 1.5))
    world.step(2)
    assert (bot.pos, bot.velocity.length) == ((1.5, 1.5), pytest.approx(2 * 8 / 20))
    for _ in range(120):
        bot.pos += bot.velocity * (1 / 20)
        world.step()
    assert bot.done


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"avoid": True}, "avoid needs a radius"),
        ({"moved_by": "player", "turn_rate": 90}, "turn_rate does not apply to a player"),
        ({"radius": 1, "avoid": {"horizn": 1}}, "horizon"),
        ({"acceleration": 0}, "or more"),
    ],
)
def test_a_mistake_in_a_body_is_explained(body, message):
    with pytest.raises(gp.DefinitionError, match=message):
        walkers(body)
