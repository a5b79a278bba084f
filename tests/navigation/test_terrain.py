"""Named terrain, an agent's own prices, thin walls and clearance, against slow and obvious versions."""

import copy
import heapq
import io
import itertools
import math
import pickle

import numpy as np
import pytest

import gumption as gp

TERRAIN = {
    "~": {"name": "water", "cost": 0, "opaque": False},
    '"': {"name": "grass", "cost": 2, "opaque": True},
    "=": {"name": "road", "cost": 0.5},
}
RIVER = """
    ....~~..#...
    ....~~..#...
    ....~~..#.".
    ....~~....".
    ............
"""


def river(mesh=False):
    grid = gp.Grid.from_text(RIVER, terrain=TERRAIN)
    return gp.NavMesh.from_grid(grid) if mesh else grid


both = pytest.mark.parametrize("mesh", [False, True], ids=["grid", "mesh"])


@both
def test_water_is_seen_across_and_walked_round_unless_it_has_a_price(mesh):
    level, a, b = river(mesh), (2.5, 0.5), (7.5, 0.5)
    assert [level.terrain_at((x, 2.5)) for x in (0.5, 4.5, 8.5, 10.5, -3)] == [
        "floor",
        "water",
        "wall",
        "grass",
        "wall",
    ]
    assert level.line_of_sight(a, b) and level.raycast(a, b).point == (4, 0.5)
    assert level.find_path(a, b).length > 9
    assert level.find_path(a, b, costs={"water": 2}).cost == pytest.approx(7)
    assert 9 < level.find_path(a, b, costs={"water": 50}).cost < 12
    assert level.find_path(a, (11.5, 0.5), costs={"water": 1, "wall": 1}).length == pytest.approx(9)
    assert level.find_path(a, (11.5, 0.5), costs={"water": 1, "wall": 1.5}).cost == pytest.approx(9.5, 1e-3)
    assert not level.find_path(a, (13, 0.5), costs={"wall": 1})
    assert not level.is_walkable(a, costs={"floor": 0, "water": 1})


@both
def test_tall_grass_hides_what_is_in_or_behind_it_but_can_be_seen_out_of(mesh):
    level = river(mesh)
    assert not level.line_of_sight((9.5, 3.5), (11.5, 3.5))
    assert not level.line_of_sight((7.5, 3.5), (10.5, 3.5))
    assert level.line_of_sight((10.5, 3.5), (7.5, 3.5))
    assert level.line_of_sight((10.5, 3.5), (10.5, 2.5))
    assert not level.line_of_sight((10.5, 2.5), (7.5, 2.5))


@both
def test_an_archer_sees_and_hits_across_a_river(mesh):
    world = gp.World(map=river(mesh))
    world.load({"kind": "deer", "faction": "game", "fields": {"hp": 3}})
    senses = {"sight": {"range": 9}, "attitudes": {"game": "hostile"}}
    attack = {"attack": "threat", "range": 8, "on_hit": {"add": {"target.hp": -1}}}
    fields, tick = {"ground": "?"}, {"ground": "terrain(pos + vec2(2, 0))"}
    world.load({"kind": "archer", "fields": fields, "each_tick": tick, "senses": senses, "brain": attack})
    deer, archer = world.spawn("deer", pos=(7.5, 0.5)), world.spawn("archer", pos=(2.5, 0.5))
    world.step(5)
    assert deer.hp < 3 and archer.ground == "water"


@both
@pytest.mark.parametrize("limits", [{}, {"avoid": True, "acceleration": 20}])
def test_walkers_swimmers_and_flyers_take_their_own_ways(mesh, limits):
    world, visited = gp.World(map=river(mesh), tick_rate=20), {}
    for kind, costs in (
        ("walker", {}),
        ("swimmer", {"water": 1.5}),
        ("flyer", {"water": 1, "wall": 1, "grass": 1}),
    ):
        body = {"speed": 3, "radius": 0.3, "costs": costs, "layer": kind, **limits}
        world.load({"kind": kind, "body": body, "brain": {"move_to": [11.5, 0.5]}})
        visited[world.spawn(kind, pos=(1.5, 0.5))] = set()
    for _ in range(200):
        world.step()
        for agent, seen in visited.items():
            seen.add(world.map.terrain_at(agent.pos))
    assert [seen - {"grass"} for seen in visited.values()] == [
        {"floor"},
        {"floor", "water"},
        {"floor", "water", "wall"},
    ]
    assert all(math.dist(agent.pos, (11.5, 0.5)) < 0.5 for agent in visited)


@pytest.mark.parametrize(("layer", "swerves"), [("ground", True), ("air", False)])
def test_bodies_avoid_only_those_on_their_layer(layer, swerves):
    world = gp.World(tick_rate=20)
    for kind, own, goal in ("a", "ground", [8, 0]), ("b", layer, [0, 0]):
        body = {"speed": 2, "radius": 0.5, "avoid": True, "layer": own}
        world.load({"kind": kind, "body": body, "brain": {"move_to": goal}})
    a, _ = world.spawn("a"), world.spawn("b", pos=(8, 0))
    assert (max((world.step(), abs(a.pos.y))[1] for _ in range(80)) > 0.2) == swerves


def dijkstra(costs, shut, start):
    """`shut` has pairs of cells."""
    padded, best, heap = np.pad(costs, (0, 1)), {}, [(0.0, *start)]
    while heap and costs[start[::-1]]:
        cost, x, y = heapq.heappop(heap)
        if (x, y) in best:
            continue
        best[x, y] = cost
        for u, v in itertools.product((x - 1, x, x + 1), (y - 1, y, y + 1)):
            edges = {frozenset([a, b]) for a in ((x, y), (u, v)) for b in ((u, y), (x, v))}
            if (u, v) not in best and padded[v, u] and padded[y, u] and padded[v, x] and not edges & shut:
                heapq.heappush(
                    heap, (cost + math.hypot(u - x, v - y) * (padded[v, u] + padded[y, x]) / 2, u, v)
                )
    return best


def random_edge(random, width, height):
    a = int(random.integers(width - 1)), int(random.integers(height - 1))
    return a, (a[0] + 1, a[1]) if random.random() < 0.5 else (a[0], a[1] + 1)


def crosses(a, b, wall):
    axis = int(wall.a.x == wall.b.x)
    middle = (wall.a + wall.b) / 2
    if (a[axis] < middle[axis]) == (b[axis] < middle[axis]):
        return False
    share = (middle[axis] - a[axis]) / (b[axis] - a[axis])
    return abs(a[1 - axis] + (b[1 - axis] - a[1 - axis]) * share - middle[1 - axis]) <= 0.5


@pytest.mark.parametrize("seed", range(6))
def test_searches_agree_with_dijkstra_through_edits_of_terrain_and_edges_and_rollbacks(seed):
    random, (width, height) = np.random.default_rng(seed), (70, 7) if seed % 2 else (8, 68)
    names = ["floor", "wall", "water", "grass", "road"][: 5 if seed > 1 else 2]
    world = gp.World(map=gp.Grid.from_text(("." * width + "\n") * height, terrain=TERRAIN))
    grid, cells, shut, saved = world.map, np.full((height, width), "floor"), set(), []
    for _ in range(8):
        saved.append((world.snapshot(), world.checksum(), cells.copy(), set(shut)))
        if random.random() < 0.25:
            snapshot, checksum, cells, shut = copy.copy(saved[random.integers(len(saved))])
            world.restore(snapshot)
            cells, shut = cells.copy(), set(shut)
            assert world.checksum() == checksum
        for _ in range(12):
            (a, b), blocked, name = (
                random_edge(random, width, height),
                random.random() < 0.8,
                random.choice(names),
            )
            grid.set_edge(grid.centre_of(a), grid.centre_of(b), blocked)
            (shut.add if blocked else shut.discard)(frozenset([a, b]))
            a = random_edge(random, width, height)[1]
            grid.set_cell(grid.centre_of(a), str(name))
            cells[a[::-1]] = name
        for prices in {}, {"water": 3, "road": 0}:
            table = {name: terrain.cost for name, terrain in grid.terrains.items()} | prices
            start = random_edge(random, width, height)[0]
            best = dijkstra(np.vectorize(table.get, [float])(cells), shut, start)
            found = grid.reachable(grid.centre_of(start), math.inf, costs=prices)
            assert dict(zip(map(grid.cell_of, found.points), found.costs, strict=True)) == pytest.approx(
                best or {start: 0}
            )
            field, walls = grid.flow_field(grid.centre_of(start), costs=prices), grid.thin_walls
            for goal in (random_edge(random, width, height)[1] for _ in range(10)):
                ends, cost = (grid.centre_of(start), grid.centre_of(goal)), best.get(goal, math.inf)
                rough, smooth = (
                    grid.find_path(*ends, smooth=smooth, costs=prices) for smooth in (False, True)
                )
                assert (rough.cost if rough else math.inf) == pytest.approx(cost) == field.distance(ends[1])
                assert smooth.cost <= cost + 1e-9
                assert not any(
                    crosses(a, b, wall) for a, b in itertools.pairwise(smooth.points) for wall in walls
                )


def test_rays_are_stopped_by_just_the_edges_that_they_cross():
    random, grid = np.random.default_rng(0), gp.Grid(np.ones((9, 9)))
    for _ in range(25):
        grid.set_edge(*map(grid.centre_of, random_edge(random, 9, 9)), opaque=random.random() < 0.5)
    walls = grid.thin_walls
    for a, b in random.uniform(0, 9, (400, 2, 2)):
        assert (grid.raycast(a, b) is not None) == any(crosses(a, b, wall) for wall in walls)
        assert grid.line_of_sight(a, b) != any(wall.opaque and crosses(a, b, wall) for wall in walls)


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("limits", [{}, {"radius": 0.3, "avoid": True}, {"radius": 0.7, "acceleration": 9}])
def test_bodies_go_round_a_fence_and_never_through_it(count, limits):
    grid = gp.Grid(np.ones((14, 24)))
    for y in range(11):
        grid.set_edge((11.5, y + 0.5), (12.5, y + 0.5))
    world = gp.World(map=grid, tick_rate=20)
    world.load(
        {
            "kind": "cow",
            "fields": {"goal": [0, 0]},
            "body": {"speed": 4, **limits},
            "brain": {"move_to": "goal"},
        }
    )
    cows = world.spawn_many(
        "cow", count, pos=[(2.5 + i % 6, 1.5 + i // 6) for i in range(count)], goal=[(18, 4)] * count
    )
    for _ in range(400):
        before = np.array(cows["pos"])
        world.step()
        crossed = (before[:, 0] < 12) != (cows["pos"][:, 0] < 12)
        assert (cows["pos"][crossed, 1] > 10.9).all()
    assert (cows["pos"][:, 0] > 13).all()


@pytest.mark.parametrize("gap", range(1, 7))
@pytest.mark.parametrize("thin", [False, True])
def test_a_body_passes_a_straight_gap_if_and_only_if_it_fits(gap, thin):
    grid = gp.Grid(np.ones((20, 21)), cell_size=2)
    for y in set(range(20)) - set(range(7, 7 + gap)):
        grid.set_edge((19, 2 * y), (21, 2 * y)) if thin else grid.set_cell((21, 2 * y), False)
    for width in (0.6, 1, 1.1, 1.5, 2, 2.01, 2.9, 3, 3.5, 4, 4.4, 5, 6, 6.1):
        path = grid.find_path((9, 9), (33, 31), radius=width)
        assert bool(path) == (width <= gap), width
        assert all(grid.raycast(a, b, radius=width) is None for a, b in itertools.pairwise(path.points))


@pytest.mark.parametrize(("across", "down"), [(1, 1), (2, 1), (1, 2), (2, 2), (3, 2), (3, 3)])
def test_a_body_passes_between_two_corners_if_and_only_if_it_fits(across, down):
    cells = np.ones((24, 24), bool)
    cells[:10, :10] = cells[10 + down :, 10 + across :] = False
    grid, fits = gp.Grid(cells), math.hypot(across, down) / 2
    for start, goal in itertools.permutations([(4, 18), (18, 4)]):
        path = grid.find_path(start, goal, radius=fits - 0.005)
        assert path and not path.links and not grid.find_path(start, goal, radius=fits + 0.005)
        assert all(
            grid.raycast(a, b, radius=fits - 0.005) is None for a, b in itertools.pairwise(path.points)
        )


def test_paths_across_a_mesh_bend_at_a_change_of_cost_as_light_does():
    mesh = gp.NavMesh.from_polygons([[(0, 0), (10, 0), (10, 10), (0, 10)]], terrain={"mud": {"cost": 3}})
    area = mesh.add_area([(0, 5), (10, 5), (10, 10), (0, 10)], "mud")
    best = min(math.dist((1, 1), (x, 5)) + 3 * math.dist((x, 5), (9, 9)) for x in np.linspace(0, 10, 10001))
    assert mesh.find_path((1, 1), (9, 9)).cost == pytest.approx(best, rel=1e-6)
    mesh.remove_area(area)
    assert mesh.find_path((1, 1), (9, 9)).cost == pytest.approx(8 * math.sqrt(2))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("radius", [0, 0.3])
def test_a_mesh_with_areas_is_about_as_cheap_as_its_grid_and_charges_what_it_crosses(seed, radius):
    random = np.random.default_rng(seed)
    art = "\n".join(
        map(
            "".join,
            random.choice(list('.#~"='), (6, 6), p=[0.5, 0.1, 0.1, 0.2, 0.1]).repeat(2, 0).repeat(2, 1),
        )
    )
    grid = gp.Grid.from_text(art, terrain=TERRAIN)
    mesh, floor = gp.NavMesh.from_grid(grid), np.argwhere(grid.costs > 0)[:, ::-1] + 0.5
    for start, goal in random.choice(floor, (25, 2)):
        path, by_grid = mesh.find_path(start, goal, radius=radius), grid.find_path(start, goal, radius=radius)
        assert path.status == by_grid.status and path.cost <= 1.06 * by_grid.cost
        total = 0
        for a, b in itertools.pairwise(path.array):
            assert not radius or grid.raycast(a, b, radius=0.99 * radius) is None
            samples, side = a + (np.arange(400)[:, None] + 0.5) / 400 * (b - a), (b - a)[::-1] * (1e-5, -1e-5)
            sides = [
                np.pad(grid.costs, 1)[tuple((samples + way * side + 1).astype(int).T[::-1])]
                for way in (1, -1)
            ]
            total += np.where(sides, sides, math.inf).min(axis=0).mean() * math.dist(a, b)
        assert path.cost == pytest.approx(total, rel=0.02)


@both
def test_edits_are_saved_recorded_and_copied(mesh, tmp_path):
    def make():
        world = gp.World(map=river(mesh))
        world.load(
            {"kind": "npc", "body": {"speed": 6, "costs": {"grass": 9}}, "brain": {"move_to": [11.5, 0.5]}}
        )
        return world

    world, file = make(), io.BytesIO()
    world.spawn("npc", pos=(1.5, 0.5))
    with world.record(tmp_path / "run.rec"):
        world.step(3)
        if mesh:
            world.map.add_area([(4, 0), (6, 0), (6, 1), (4, 1)], "road")
        else:
            world.map.set_area((4, 0), (5, 0), "road")
            world.map.set_edge((6.5, 0.5), (7.5, 0.5), opaque=False)
        world.map.add_link((7.5, 1.5), (9.5, 1.5), "tünnel", both_ways=True)
        world.step(40)
        world.save(file)
        world.step(90)
    assert gp.open_recording(tmp_path / "run.rec").verify() == world.checksum()
    resumed = make()
    resumed.resume(io.BytesIO(file.getvalue()))
    resumed.step(90)
    assert resumed.checksum() == world.checksum()
    for other in (
        resumed.map,
        world.fork().map,
        pickle.loads(pickle.dumps(world.map)),
        copy.deepcopy(world.map),
    ):
        assert other.terrain_at((4.5, 0.5)) == "road" and other.links == world.map.links
        assert (
            other.find_path((1.5, 0.5), (11.5, 0.5)).points
            == world.map.find_path((1.5, 0.5), (11.5, 0.5)).points
        )


def test_numbers_of_an_array_can_name_terrains():
    grid = gp.Grid([[1, 7, 0, 3]], terrain={7: {"name": "window", "cost": 0}, "ice": {"cost": 0.5}})
    grid.set_cells([(0.5, 0.5)], ["ice"])
    assert [grid.terrain_at((x + 0.5, 0.5)) for x in range(4)] == ["ice", "window", "wall", "floor"]
    assert grid.costs.tolist() == [[0.5, 0, 0, 3]]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: gp.Grid.from_text("~", terrain=["~"]), "must be a mapping"),
        (lambda: gp.Grid.from_text("~", terrain={"~": {"cost": 2}}), "needs a name"),
        (lambda: gp.Grid.from_text("~", terrain={"~": {"name": "a", "cost": -1}}), "cost of terrain '~'"),
        (
            lambda: gp.Grid.from_text("~", terrain={"~": {"name": "a", "cost": math.nan}}),
            "cost of terrain '~'",
        ),
        (
            lambda: gp.Grid.from_text("~", terrain={"~": {"name": "a", "opaqe": True}}),
            'Did you mean "opaque"',
        ),
        (lambda: gp.Grid.from_text("~", terrain={"~": {"name": "a", "opaque": "no"}}), "True or False"),
        (lambda: gp.Grid.from_text("~", terrain={"~~": {"name": "a"}}), "one character"),
        (lambda: gp.Grid.from_text("~", terrain={"~": {"name": "wall", "cost": 2}}), "built in"),
        (
            lambda: gp.Grid.from_text("~", terrain={"~": {"name": "a"}, "-": {"name": "a", "cost": 2}}),
            "twice",
        ),
        (lambda: river().set_cell((1, 1), "lava"), "no terrain 'lava'"),
        (lambda: river().find_path((1, 1), (2, 2), costs={"watr": 1}), 'Did you mean "water"'),
        (lambda: river().find_path((1, 1), (2, 2), costs={"water": -1}), 'cost of "water"'),
        (lambda: river().set_edge((1, 1), (2, 2)), "share none"),
        (lambda: river().set_edge((0, 1), (-0.5, 1)), "outside the grid"),
        (lambda: river(True).add_area([(0, 0), (1, 1)], "water"), "3 to"),
        (lambda: river(True).add_area([(0, 0), (1, 1), (1, 0), (0, 1)], "water"), "crosses"),
        (lambda: river(True).remove_area(99), "no area"),
        (lambda: gp.World(map=gp.Map()), "subclassing gp.Map is not supported"),
    ],
)
def test_mistakes_are_named(call, words):
    with pytest.raises(gp.UsageError, match=words):
        call()


def test_a_slip_in_a_bodys_costs_is_reported_and_a_name_for_another_map_is_not():
    world = gp.World(map=river())
    world.load({"kind": "imp", "body": {"speed": 1, "costs": {"lava": 1}}})
    with pytest.raises(gp.DefinitionError, match='Did you mean "water"'):
        world.load({"kind": "duck", "body": {"speed": 1, "costs": {"watr": 1}}})
