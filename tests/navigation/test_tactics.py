"""Hexes, ranges, fields of view and the fog of war."""

import heapq
import io
import itertools
import math

import numpy as np
import pytest

import gumption as gp

LAYOUTS = [
    {"orientation": orientation, "stagger": stagger, "y_up": y_up}
    for orientation in ("pointy", "flat")
    for stagger in ("odd", "even")
    for y_up in (False, True)
]
each_layout = pytest.mark.parametrize(
    "layout", LAYOUTS, ids=lambda layout: "-".join(map(str, layout.values()))
)


def cells_of(grid):
    return list(itertools.product(range(grid.width), range(grid.height)))


def random_hexes(layout, seed=0, walls=0.2, shape=(8, 9)):
    random = np.random.default_rng(seed)
    costs = random.choice([1.0, 1.0, 3.0], shape) * (random.random(shape) > walls)
    return gp.HexGrid(costs, cell_size=2, origin=(-5, 3), **layout), random


@each_layout
def test_a_point_is_in_the_hex_with_the_nearest_centre(layout):
    grid, random = random_hexes(layout)
    around = list(itertools.product(range(-3, 13), repeat=2))
    centres = np.array([grid.centre_of(cell) for cell in around])
    for point in random.uniform((-6, 2), (12, 18), (200, 2)):
        cell = around[np.linalg.norm(centres - point, axis=1).argmin()]
        assert grid.cell_of(point) == cell
        assert grid.is_walkable(point) == (cell in cells_of(grid) and grid.costs[cell[::-1]] > 0)
    gaps = np.linalg.norm(centres - grid.centre_of((4, 4)), axis=1)
    assert np.sum(np.isclose(gaps, 2)) == 6 and np.sum(gaps < 3) == 7
    lowest = np.min([grid.centre_of(cell) for cell in cells_of(grid)], axis=0) - grid.origin
    assert sorted(lowest) == pytest.approx([1, 2 / math.sqrt(3)])


def test_the_odd_rows_of_pointy_hexes_and_columns_of_flat_ones_are_moved_along():
    pointy, flat = gp.HexGrid(np.ones((2, 2))), gp.HexGrid(np.ones((2, 2)), orientation="flat")
    assert tuple(pointy.centre_of((0, 1)) - pointy.centre_of((0, 0))) == pytest.approx((0.5, math.sqrt(0.75)))
    assert tuple(flat.centre_of((1, 0)) - flat.centre_of((0, 0))) == pytest.approx((math.sqrt(0.75), 0.5))


@each_layout
@pytest.mark.parametrize("shape", [(8, 9), (4, 70)])
def test_hex_searches_agree_with_dijkstra_through_edits(layout, shape):
    grid, random = random_hexes(layout, shape=shape, walls=0.1)
    centres, shut = {cell: grid.centre_of(cell) for cell in cells_of(grid)}, set()
    near = {a: [b for b in centres if 0 < math.dist(centres[a], centres[b]) < 2.1] for a in centres}
    for _ in range(3):
        for _ in range(10):
            a = cells_of(grid)[random.integers(len(centres))]
            grid.set_edge(centres[a], centres[b := near[a][random.integers(len(near[a]))]])
            shut |= {(a, b), (b, a)}
        grid.set_cell(centres[a], 1)
        best, heap, costs = {}, [(0.0, a)], grid.costs.T
        while heap:
            cost, cell = heapq.heappop(heap)
            if cell not in best:
                best[cell] = cost
                for b in (b for b in near[cell] if costs[b] and (cell, b) not in shut):
                    heapq.heappush(heap, (cost + costs[cell] + costs[b], b))
        found = grid.reachable(centres[a], 12)
        assert dict(zip(map(grid.cell_of, found.points), found.costs, strict=True)) == pytest.approx(
            {cell: cost for cell, cost in best.items() if cost <= 12}
        )
        assert grid.cell_of(found.points[0]) == a and sorted(found.costs) == found.costs.tolist()
        field = grid.flow_field(centres[a])
        for cell in list(centres)[::3]:
            rough, smooth = (
                grid.find_path(centres[a], centres[cell], smooth=smooth) for smooth in (False, True)
            )
            assert (rough.cost if rough else math.inf) == pytest.approx(best.get(cell, math.inf))
            assert field.distance(centres[cell]) == pytest.approx(best.get(cell, math.inf))
            assert bool(smooth) == bool(rough) and smooth.cost <= rough.cost + 1e-9
            assert all(grid.raycast(*leg) is None for leg in itertools.pairwise(smooth.points))


@pytest.mark.parametrize("layout", LAYOUTS[::3])
def test_a_ray_among_hexes_stops_where_it_first_enters_a_wall(layout):
    grid, random = random_hexes(layout, walls=0.1)
    for a, b in random.uniform((-4, 4), (10, 16), (60, 2, 2)):
        hit = grid.raycast(a, b)
        end = b if hit is None else np.array(hit.point)
        assert (hit and hit.distance == 0) or all(
            grid.is_walkable(a + (end - a) * share) for share in np.linspace(0, 0.999, 60)
        )
        assert hit is None or not grid.is_walkable(end + (b - a) * 1e-6)
        nearest = grid.nearest_point(a * 3)
        floor = [grid.centre_of(cell) for cell in cells_of(grid) if grid.costs[cell[::-1]]]
        assert nearest == tuple(a * 3) or tuple(nearest) == pytest.approx(
            min(floor, key=lambda p: math.dist(p, a * 3))
        )


@pytest.mark.parametrize("layout", LAYOUTS[::3])
@pytest.mark.parametrize("body", [{}, {"radius": 0.8}, {"radius": 0.8, "avoid": True, "acceleration": 30}])
def test_a_body_walks_through_a_maze_of_hexes(layout, body):
    grid, _ = random_hexes(layout, seed=2, walls=0.3)
    start = grid.nearest_point(grid.centre_of((4, 4)))
    goal = grid.reachable(start, math.inf).points[-1]
    world = gp.World(map=grid, tick_rate=20)
    world.load(
        {
            "kind": "npc",
            "fields": {"goal": [0, 0]},
            "body": {"speed": 5, **body},
            "brain": {"move_to": "goal"},
        }
    )
    npc = world.spawn("npc", pos=start, goal=goal)
    for _ in range(200):
        world.step()
        assert grid.is_walkable(npc.pos)
    assert math.dist(npc.pos, goal) < 1.3 < math.dist(start, goal)


def test_a_hex_world_is_recorded_with_its_edits(tmp_path):
    world = gp.World(
        map=gp.HexGrid.from_text(
            "..~..\n.....\n..~..", orientation="flat", terrain={"~": {"name": "bog", "cost": 4}}
        )
    )
    world.load({"kind": "npc", "body": {"speed": 5}, "brain": {"move_to": list(world.map.centre_of((4, 0)))}})
    world.spawn("npc", pos=world.map.centre_of((0, 0)))
    with world.record(tmp_path / "run.rec"):
        world.step(5)
        world.map.set_area(world.map.centre_of((2, 0)), world.map.centre_of((2, 1)), False)
        world.step(80)
    assert world.map.costs[:, 2].tolist() == [0, 0, 4]
    assert gp.open_recording(tmp_path / "run.rec").verify() == world.checksum()


@pytest.mark.parametrize(
    "options", [{"orientation": "round"}, {"stagger": 1}, {"cell_size": 0}, {"origin": 3}]
)
def test_a_bad_layout_is_named(options):
    with pytest.raises(gp.UsageError, match=next(iter(options))):
        gp.HexGrid([[1]], **options)


@pytest.mark.parametrize("make", [gp.Grid, gp.HexGrid])
@pytest.mark.parametrize("seed", range(4))
def test_a_field_of_view_is_symmetric_and_has_all_that_is_in_line_of_sight(make, seed):
    random = np.random.default_rng(seed)
    grid = make(random.random((9, 11)) > 0.2, y_up=seed % 2, cell_size=3)
    for x, y in random.integers(8, size=(8 * (seed > 1), 2)).tolist():
        grid.set_edge(grid.centre_of((x, y)), grid.centre_of((x + 1, y)))
    floor = [cell for cell in cells_of(grid) if grid.costs[cell[::-1]]]
    views, hidden = {cell: grid.field_of_view(grid.centre_of(cell), 18.5).T for cell in floor}, 0
    for a, b in itertools.combinations_with_replacement(floor, 2):
        ends = grid.centre_of(a), grid.centre_of(b)
        assert views[a][b] == views[b][a]
        assert views[a][b] <= (math.dist(*ends) <= 18.5)
        assert views[a][b] >= (math.dist(*ends) <= 18.5 and grid.line_of_sight(*ends))
        hidden += math.dist(*ends) <= 18.5 and not views[a][b]
    assert hidden > 100


def test_a_field_of_view_is_stopped_where_the_line_crosses_the_middle_of_a_wall():
    cells = np.random.default_rng(5).random((15, 15)) > 0.15
    view = gp.Grid(cells).field_of_view((7.5, 7.5), math.inf)
    for y, x in np.argwhere(cells) - 7:
        depth = max(abs(x), abs(y))
        steps = [(7 + y * k / depth, 7 + x * k / depth) for k in range(1, depth)]
        sides = [all(cells[round(v + off), round(u + off)] for v, u in steps) for off in (-1e-9, 1e-9)]
        assert view[y + 7, x + 7] == any(sides), (x, y)


def test_walls_fences_and_water_in_a_field_of_view():
    grid = gp.Grid.from_text("..~..#..", terrain={"~": {"name": "water", "cost": 0}})
    assert grid.field_of_view((0.5, 0.5), 99)[0].tolist() == [True] * 6 + [False] * 2
    grid.set_edge((3.5, 0.5), (4.5, 0.5), opaque=False)
    assert grid.field_of_view((0.5, 0.5), 99).sum() == 6
    grid.set_edge((3.5, 0.5), (4.5, 0.5))
    assert grid.field_of_view((0.5, 0.5), 99).sum() == 4


def scouts(make=gp.Grid):
    cells = np.ones((5, 30), bool)
    cells[:4, 15] = False
    world = gp.World(map=make(cells), tick_rate=10)
    kind = {"kind": "scout", "faction": "blue", "senses": {"sight": {"range": 3}}, "body": {"speed": 5}}
    world.load(kind | {"brain": {"move_to": [13.5, 1.5]}})
    world.load({"kind": "spy", "faction": "red", "senses": {"sight": {"range": 2}}})
    return world


@pytest.mark.parametrize("make", [gp.Grid, gp.HexGrid])
def test_the_fog_shows_what_is_seen_and_explored_and_rolls_back_and_is_saved(make):
    world, unwatched, file = scouts(make), scouts(make), io.BytesIO()
    scout, _ = (
        [one.spawn("scout", pos=(1.5, 1.5)), one.spawn("spy", pos=(25.5, 1.5))][0]
        for one in (world, unwatched)
    )
    first, start = world.visible("blue"), world.snapshot()
    explored = world.map.field_of_view(scout.pos, 3)
    assert (first == 2 * explored).all()
    for _ in range(40):
        world.step()
        explored = explored | world.map.field_of_view(scout.pos, 3)
    fog = world.visible("blue")
    assert (fog == explored.astype(int) + world.map.field_of_view(scout.pos, 3)).all()
    assert fog[1, [1, 13, 15, 16, 25]].tolist() == [1, 2, 2, 0, 0] and world.visible("red")[1, 25] == 2
    unwatched.step(40)
    assert unwatched.checksum() == world.checksum()
    world.save(file)
    resumed = scouts(make)
    resumed.resume(io.BytesIO(file.getvalue()))
    assert (resumed.visible("blue") == fog).all()
    world.map.set_cell(world.map.centre_of((15, 1)), True)
    world.step()
    scout.despawn()
    assert world.visible("blue")[1, 16] == 1
    world.restore(start)
    assert (world.visible("blue") == first).all()


def test_the_fog_needs_a_grid_and_a_faction():
    with pytest.raises(gp.UsageError, match='Did you mean "blue"'):
        scouts().visible("bleu")
    with pytest.raises(gp.UsageError, match="Grid"):
        gp.World().visible("blue")
