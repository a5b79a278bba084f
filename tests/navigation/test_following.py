import itertools

import numpy as np
import pytest

import gumption as gp

ROOMS = """
###########
#....#....#
#....#....#
#.........#
#....#....#
#....#..###
#....#..#.#
###########
"""
DOOR, START, FAR, SEALED = (5.5, 3.5), (1.5, 1.5), (9.5, 1.5), (9.5, 6.5)


def walker(map=ROOMS, body=None, world=None, **options):
    """Its `end` becomes 1 when the move succeeds, and -1 when it fails."""
    world = world or gp.World(map=map, tick_rate=10)
    move = {"select": [[{"move_to": "goal", **options}, {"set": {"end": 1}}], {"set": {"end": -1}}]}
    fields = {"goal": [0] * world.dimensions, "end": 0}
    brain = {"when": "end == 0", "sequence": [move]}
    world.load({"kind": "bot", "fields": fields, "body": {"speed": 4, **(body or {})}, "brain": brain})
    return world


def walk(world, bot, most=400):
    trail = [bot.pos]
    while not bot.end:
        assert len(trail) < most
        world.step()
        trail.append(bot.pos)
    return trail


def test_an_agent_goes_through_the_door_and_never_into_a_wall():
    world = walker()
    bot = world.spawn("bot", pos=START, goal=FAR)
    trail = walk(world, bot)
    assert (bot.end, bot.pos, bot.move_status) == (1, FAR, "found")
    assert all(map(world.map.is_walkable, trail))
    assert max((b - a).length for a, b in itertools.pairwise(trail)) <= 0.4 + 1e-9
    assert len(trail) <= world.map.find_path(START, FAR).length / 0.4 + 3


@pytest.mark.parametrize(
    ("goal", "options", "body", "end", "status"),
    [
        (START, {}, {}, 1, "already_there"),
        ((1.7, 1.2), {}, {}, 1, "found"),
        (SEALED, {}, {}, -1, "unreachable"),
        (SEALED, {"partial": True}, {}, -1, "partial"),
        ((5.5, 1.5), {}, {}, -1, "unreachable"),
        ((5.5, 1.5), {"within": 1.2}, {}, 1, "found"),
        ((99, 99), {}, {}, -1, "unreachable"),
        ((float("nan"), 1), {}, {}, -1, "unreachable"),
        (FAR, {}, {"search_limit": 1}, -1, "out_of_budget"),
        (FAR, {}, {"radius": 0.9}, -1, "unreachable"),
    ],
)
def test_every_way_of_ending_has_its_status(goal, options, body, end, status):
    world = walker(body=body, **options)
    bot = world.spawn("bot", pos=START, goal=goal)
    walk(world, bot)
    assert (bot.end, bot.move_status) == (end, status)
    if status == "partial":
        assert (bot.pos - goal).length <= 2


def test_a_door_that_closes_ends_the_move_and_a_rollback_opens_it_again():
    world = walker()
    bot = world.spawn("bot", pos=START, goal=FAR)
    world.step(3)
    saved, open_sum = world.snapshot(), world.checksum()
    world.map.set_cell(DOOR, False)
    assert world.checksum() != open_sum
    walk(world, bot)
    assert (bot.move_status, bot.pos.x < 5) == ("unreachable", True)
    world.restore(saved)
    assert (world.checksum(), world.map.is_walkable(DOOR)) == (open_sum, True)
    walk(world, bot)
    assert bot.pos == FAR


def test_a_blocked_path_is_repaired():
    world = walker()
    bot = world.spawn("bot", pos=START, goal=FAR)
    world.step(3)
    world.map.set_cell(DOOR, False)
    world.map.set_cell((5.5, 6.5), True)
    trail = walk(world, bot)
    assert bot.pos == FAR
    assert all(map(world.map.is_walkable, trail))
    assert max(point.y for point in trail) > 6


def test_worlds_do_not_share_their_map():
    grid = gp.load_map(ROOMS)
    one, other = gp.World(map=grid), gp.World(map=grid)
    one.map.set_cell(DOOR, False)
    assert (grid.is_walkable(DOOR), other.map.is_walkable(DOOR)) == (True, True)


def test_a_path_with_more_corners_than_a_route_holds_is_walked_to_its_end():
    cells = np.ones((5, 61), bool)
    cells[:4, 1::4] = cells[1:, 3::4] = False
    world = walker(cells)
    bot = world.spawn("bot", pos=(0.5, 0.5), goal=(60.5, 0.5))
    assert all(map(world.map.is_walkable, walk(world, bot, 800)))
    assert (bot.end, bot.pos) == (1, (60.5, 0.5))


def test_a_goal_that_moves_is_caught():
    world = walker(within=0.3)
    bot = world.spawn("bot", pos=START, goal=(3.5, 5.5))
    world.step(4)
    bot.goal = FAR
    walk(world, bot)
    assert (bot.end, (bot.pos - FAR).length <= 0.3) == (1, True)


def test_a_games_own_physics_can_follow_the_wanted_velocity():
    world = walker(body={"moved_by": "game", "radius": 0.3})
    bot = world.spawn("bot", pos=START, goal=FAR)
    for _ in range(100):
        world.step()
        bot.pos += bot.velocity * 0.1
        assert world.map.is_walkable(bot.pos)
    assert bot.end == 1


def test_a_budget_spreads_searches_over_ticks_and_everyone_arrives():
    world = walker(world=gp.World(map=ROOMS, tick_rate=10, path_budget=1))
    crowd = world.spawn_many("bot", 10, pos=START, goal=FAR)
    world.step(4)
    assert (crowd["pos"] != START).any(axis=1).tolist() == [True] * 4 + [False] * 6
    assert crowd[9].move_status == "searching"
    world.step(60)
    assert (crowd["end"] == 1).all()


def test_an_agent_walks_the_same_alone_in_a_crowd_and_after_a_restore():
    generator = np.random.default_rng(2)
    cells = generator.random((30, 30)) > 0.2
    spots = np.argwhere(cells)[:, ::-1] + generator.uniform(0.1, 0.9, 2)
    starts, goals = generator.choice(spots, (2, 200))
    alone, crowded = walker(cells), walker(cells)
    one = alone.spawn("bot", pos=starts[0], goal=goals[0])
    crowd = crowded.spawn_many("bot", 200, pos=starts, goal=goals)

    def play(world):
        for tick in range(40):
            if tick % 7 == 3:
                world.map.set_cell(spots[tick * 11], tick % 2 == 0)
            world.step()
            yield world.checksum()

    saved = crowded.snapshot()
    first = list(play(crowded))
    list(play(alone))
    assert one.pos == crowd[0].pos
    crowded.restore(saved)
    assert list(play(crowded)) == first


def test_agents_follow_a_mesh_and_its_links():
    rooms = [[(0, 0), (10, 0), (10, 10), (0, 10)], [(20, 0), (30, 0), (30, 10), (20, 10)]]
    mesh = gp.NavMesh.from_polygons(rooms, [[(3, 2), (5, 2), (5, 9), (3, 9)]], links=[((9, 5), (21, 5))])
    world = walker(mesh)
    bot = world.spawn("bot", pos=(1, 6), goal=(28, 8))
    trail = walk(world, bot)
    assert bot.pos == (28, 8)
    assert not any(3.01 < p.x < 4.99 and 2.01 < p.y < 8.99 for p in trail)


def test_agents_follow_a_waypoint_graph_in_three_dimensions():
    graph = gp.WaypointGraph([(0, 0, 0), (0, 5, 10), (10, 5, 10), (10, 0, 0)], [(0, 1), (1, 2), (2, 3)])
    world = walker(world=gp.World(map=graph, dimensions=3, tick_rate=10))
    bot = world.spawn("bot", pos=(0, 0, 0), goal=(10, 0, 0))
    for _ in range(30):
        world.step()
        bot.goal += (0.01, 0, 0)
    assert max(point.y for point in walk(world, bot)) == 5
    assert (bot.end, bot.pos) == (1, bot.goal)


def test_expressions_can_ask_the_map():
    world = gp.World(map=ROOMS)
    writes = {"open": "walkable(goal)", "seen": "line_of_sight(goal)", "far": "path_length(goal)"}
    world.load(
        {
            "kind": "bot",
            "fields": {"goal": [0, 0], "open": False, "seen": False, "far": 0},
            "each_tick": writes,
        }
    )
    crowd = world.spawn_many("bot", 4, pos=START, goal=[(4.5, 1.5), FAR, SEALED, (0, 0)])
    world.step()
    assert crowd["open"].tolist() == [True, True, True, False]
    assert crowd["seen"].tolist() == [True, False, False, False]
    assert crowd["far"].tolist() == [3, world.map.find_path(START, FAR).length, np.inf, np.inf]


def test_a_scenario_spawns_at_markers_and_reads_routes_from_them():
    grid = gp.load_map(ROOMS)
    grid.markers = [
        gp.Marker("a", "post", (START,)),
        gp.Marker("b", "post", (FAR,)),
        gp.Marker("round", "", (START, DOOR)),
    ]
    kind = {"kind": "bot", "fields": {"route": {"type": "list", "of": "vec2"}}}
    spawn = {"kind": "bot", "at": "post", "fields": {"route": "marker(round)"}}
    crowd = gp.load_scenario({"kinds": [kind], "spawn": [spawn]}, map=grid).entities("bot")
    assert [(bot.pos, bot.route) for bot in crowd] == [(START, [START, DOOR]), (FAR, [START, DOOR])]
    with pytest.raises(gp.DefinitionError, match='Did you mean "post"'):
        gp.load_scenario({"kinds": [kind], "spawn": [spawn | {"at": "pots"}]}, map=grid)


def test_a_scenario_holds_its_map_or_names_a_file(tmp_path):
    (tmp_path / "rooms.txt").write_text(ROOMS)
    (tmp_path / "level.yaml").write_text("scenario: level\nmap: {file: rooms.txt, cell_size: 2}")
    assert gp.load_scenario(tmp_path / "level.yaml").map.is_walkable((11, 7))
    assert not gp.load_scenario({"scenario": "level", "map": {"text": ROOMS}}).map.is_walkable((5.5, 1.5))
    with pytest.raises(gp.DefinitionError, match="nowhere"):
        gp.load_scenario({"scenario": "level", "map": "nowhere.map"})
