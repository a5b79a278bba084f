import math

import numpy as np
import pytest
from support import shared

import gumption as gp

STYLES = {"plain": {}, "limited": {"acceleration": 20, "turn_rate": 720}, "avoiding": {"avoid": True}}
DOOR = "....#....\n.........\n....#...."
HALL = "............\n............\n.##########.\n.#........#.\n.#........#.\n.####..####.\n............"
ISLANDS = [[(x, 0), (x + 4, 0), (x + 4, 4), (x, 4)] for x in (0, 7)]

styles = pytest.mark.parametrize("style", STYLES)
meshes = pytest.mark.parametrize("mesh", [False, True], ids=["grid", "mesh"])


def level(grid, mesh):
    grid = gp.Grid.from_text(grid) if isinstance(grid, str) else grid
    return gp.NavMesh.from_grid(grid) if mesh else grid


def world_of(map, brain, style="plain", rate=20, **body):
    world = gp.World(map=map, tick_rate=rate)
    body = {"speed": 2, "radius": 0.3, **STYLES[style], **body}
    world.load(
        {"kind": "npc", "fields": {"goal": [0, 0]}, "body": body, **({"brain": brain} if brain else {})}
    )
    return world


@styles
@meshes
@pytest.mark.parametrize("rate", [10, 60])
def test_a_body_that_is_teleported_mid_path_finds_a_new_way(style, mesh, rate):
    brain = [{"move_to": [11.5, 0.5]}, {"emit": "there"}, {"wait": "99s"}]
    world = world_of(level(HALL, mesh), brain, style, rate, speed=4)
    npc = world.spawn("npc", pos=(0.5, 0.5))
    world.step(rate // 3)
    npc.pos, start = (8.5, 3.5), world.tick
    while not len(world.step()):
        assert world.map.is_walkable(npc.pos)
        assert world.tick - start < 7 * rate


@meshes
@pytest.mark.parametrize("moved_by", ["engine", "game"])
def test_a_plain_body_turns_to_its_new_way_in_the_tick_after_a_teleport(mesh, moved_by):
    world = world_of(level(HALL, mesh), {"move_to": [11.5, 0.5]}, moved_by=moved_by)
    npc = world.spawn("npc", pos=(0.5, 0.5))
    world.step(3)
    npc.pos = (8.5, 3.5)
    world.step()
    assert npc.velocity.x < 0 < npc.velocity.y


def test_a_body_that_is_teleported_on_a_waypoint_graph_keeps_to_the_links():
    points = [(0, 0), (10, 0), (10, 10), (0, 10)]
    world = world_of(gp.WaypointGraph(points, [(0, 1), (1, 2), (2, 3)]), {"move_to": [10, 0]}, radius=0)
    npc = world.spawn("npc", pos=(0, 0))
    world.step(3)
    npc.pos = (0, 10)
    world.step(20)
    assert npc.pos == pytest.approx((2, 10))


@styles
@pytest.mark.parametrize("brain", [{"move_to": [8.5, 1.5]}, {"wait": "99s"}, {"seek": [8.5, 1.5]}, None])
@pytest.mark.parametrize(("x", "side"), [(4.2, -1), (4.7, 1)])
def test_a_door_that_shuts_on_a_body_puts_it_out_on_the_nearer_side(style, brain, x, side):
    world = world_of(DOOR, brain, style)
    npc = world.spawn("npc", pos=(x, 1.5))
    world.step()
    world.map.set_cell((4.5, 1.5), False)
    assert "stepping out of a wall" in str(npc.why())
    world.step(4)
    assert "stepping out of a wall" not in str(npc.why())
    for _ in range(40):
        assert (npc.pos.x - 4.5) * side >= 0.5
        world.step()


@styles
@meshes
@pytest.mark.parametrize(("speed", "seconds"), [(2, 0.7), (0, 2.4)])
def test_an_idle_body_leaves_a_thick_wall_straight_and_stays_put(style, mesh, speed, seconds):
    world = world_of(level("..#####..\n" * 5, mesh), None, style, speed=speed)
    npc = world.spawn("npc", pos=(3.3, 2.5), velocity=(50, 0))
    world.step(math.ceil(seconds * 20))
    assert world.map.is_walkable(npc.pos)
    world.step(40)
    assert 1.6 < npc.pos.x <= 2
    assert npc.pos.y == pytest.approx(2.5, abs=0.01)


@styles
@meshes
def test_a_body_that_the_game_moves_is_given_a_velocity_that_leads_out(style, mesh):
    world = world_of(level("..#####..\n" * 5, mesh), None, style, moved_by="game")
    npc = world.spawn("npc", pos=(6.2, 2.5))
    world.step()
    assert (npc.pos, npc.velocity) == ((6.2, 2.5), pytest.approx((2, 0)))
    for _ in range(10):
        npc.pos += npc.velocity * (1 / 20)
        world.step()
    assert world.map.is_walkable(npc.pos)


@meshes
def test_a_body_that_the_game_moves_may_cut_the_corners_of_its_path(mesh):
    world = world_of(level(HALL, mesh), {"move_to": [11.5, 0.5]}, moved_by="game", radius=0)
    npc = world.spawn("npc", pos=(8.5, 3.5))
    for _ in range(200):
        world.step()
        npc.pos += npc.velocity * (1 / 20)
    assert math.dist(npc.pos, (11.5, 0.5)) <= 0.1


def test_a_player_is_left_in_a_wall():
    world = world_of(DOOR, None, moved_by="player")
    npc = world.spawn("npc", pos=(4.3, 0.5))
    world.step(5)
    assert (npc.pos, npc.velocity) == ((4.3, 0.5), (0, 0))


@styles
def test_a_body_on_a_link_is_not_in_a_wall_until_it_is_taken_off_it(style):
    mesh = gp.NavMesh.from_polygons(ISLANDS, links=[((3.5, 2), (7.5, 2))])
    world = world_of(mesh, {"move_to": [10, 3]}, style)
    npc = world.spawn("npc", pos=(1, 1))
    while npc.pos.x < 5:
        world.step()
        assert world.tick < 100
        assert "stepping out" not in str(npc.why())
    npc.pos = (1, 3.6)
    while npc.pos.x < 9:
        world.step()
        assert world.tick < 300
        assert world.map.is_walkable(npc.pos) or abs(npc.pos.y - 2) < 0.3


@meshes
def test_a_wide_body_in_a_narrow_passage_does_not_cross_the_wall_to_find_room(mesh):
    rows = ["." * 12] * 4 + ["#" * 8 + "....", "." * 12, "#" * 8 + "....", "#" * 8 + "...."]
    world = world_of(level("\n".join(rows), mesh), {"move_to": [1.5, 1.5]}, radius=0.8)
    npc = world.spawn("npc", pos=(1.5, 5.5))
    for _ in range(240):
        world.step()
        assert world.map.is_walkable(npc.pos)
    assert npc.pos == (1.5, 1.5)


@styles
@pytest.mark.parametrize(
    ("name", "mesh", "rate"), [("arena", False, 10), ("arena", True, 60), ("den520d", False, 30)]
)
def test_doors_shoves_and_teleports_leave_nobody_in_a_wall_and_replay_alike(style, name, mesh, rate):
    grid = gp.load_map(shared(f"corpus/movingai/{name}.map"))
    floor, random, count = np.argwhere(grid.costs > 0)[:, ::-1] * 1.0, np.random.default_rng(rate), 40
    walls = np.argwhere((grid.costs == 0) & np.roll(grid.costs > 0, 2, axis=1))[:, ::-1] * 1.0
    world = world_of(level(grid, mesh), {"move_to": "goal"}, style, rate, speed=4)
    npcs = world.spawn_many("npc", count, pos=random.choice(floor, count), goal=random.choice(floor, count))

    def play():
        random, escapes = np.random.default_rng(1), 0
        for _ in range(6):
            places = np.array(npcs["pos"])
            places[:10] = random.choice(floor, 10)
            places[10:30] += random.uniform(-2, 2, (20, 2))
            places[10:15] = random.choice(walls, 5) + random.uniform(-0.4, 0.4, (5, 2))
            npcs["pos"] = places
            npcs["velocity"] = random.uniform(-8, 8, (count, 2))
            if not mesh:
                world.map.set_cells(places[30:], False)
            was_free = np.array([world.map.is_walkable(place) for place in places])
            escapes += (~was_free).sum()
            for _ in range(rate):
                world.step()
                after = np.array(npcs["pos"])
                free = np.array([world.map.is_walkable(place) for place in after])
                assert free[was_free].all()
                for a, b in zip(places[was_free], after[was_free], strict=True):
                    assert world.map.line_of_sight(a, b) or world.map.find_path(a, b).length < 2
                places, was_free = after, free
            assert was_free.all()
        assert escapes >= 10
        return world.checksum()

    start = world.snapshot()
    checksum = play()
    world.restore(start)
    assert play() == checksum
