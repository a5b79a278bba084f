import itertools
import math

import map_batches
import numpy as np
import pytest
import shapely
from support import shared

import gumption as gp
from gumption.navigation.files.polyanya import read

SQUARE = [(0, 0), (4, 0), (4, 4), (0, 4)]
V2 = "mesh\n2\n4 2\n0 0 2 0 -1\n2 0 3 0 1 -1\n2 2 2 1 -1\n0 2 3 -1 1 0\n3 0 1 3 -1 -1 1\n3 1 2 3 0 -1 -1\n"
# Four squares of side 4, with a fence from (4, 0) to (4, 4).
FENCED = """mesh 3 9 4
0 0  4 0  8 0  0 4  4 4  8 4  0 8  4 8  8 8  // vertices
1 4  1 2 5 4  0 0 -2 3
1 4  2 3 6 5  -1 0 0 4
1 4  4 5 8 7  0 1 4 0
1 4  5 6 9 8  3 2 0 0
"""


def boxes(*bounds, links=()):
    vertices = [p for a, b, c, d in bounds for p in ((a, b), (c, b), (c, d), (a, d))]
    return gp.NavMesh(vertices, np.arange(len(vertices)).reshape(-1, 4), links=links)


def islands(*links):
    return boxes((0, 0, 4, 4), (6, 0, 10, 4), (12, 0, 16, 4), links=links)


def from_text(tmp_path, text):
    (tmp_path / "level.mesh").write_text(text)
    return read(tmp_path / "level.mesh")


def rubble(rng, links=()):
    holes = [
        [(x, y), (x + 2, y + rng.random()), (x + rng.random(), y + 2)] for x, y in rng.uniform(1, 17, (25, 2))
    ]
    mesh = gp.NavMesh.from_polygons([[(0, 0), (20, 0), (20, 20), (0, 20)]], holes, links=links)
    return mesh, shapely.union_all([shapely.Polygon(mesh.vertices[list(p)]) for p in mesh.polygons])


@pytest.mark.parametrize("name", ["arena", "arena-merged"])
def test_arena_paths_have_their_published_lengths(name):
    mesh = read(shared(f"corpus/navmesh/v2/{name}.mesh"))
    rows = np.loadtxt(shared("corpus/navmesh/v2/arena.euclidean.tsv"), skiprows=1)
    assert [mesh.find_path(r[:2], r[2:4]).length for r in rows] == pytest.approx(rows[:, 4], abs=1e-4)


def test_iron_harvest_paths_have_their_published_lengths_and_cross_no_wall():
    file = shared("corpus/navmesh/v3/scene_mp_2p_01.mesh")
    mesh = read(file)
    for row in np.loadtxt(f"{file}.scen", skiprows=1, usecols=range(4, 9))[::10]:
        path = mesh.find_path(row[:2], row[2:4])
        assert path.length == pytest.approx(row[4], abs=1e-6)
        assert all(mesh.line_of_sight(a, b) for a, b in itertools.pairwise(path.points))


@pytest.mark.parametrize("seed", range(4))
def test_location_nearest_and_rays_agree_with_plain_geometry(seed):
    rng = np.random.default_rng(seed)
    mesh, region = rubble(rng)
    for a, b in rng.uniform(-4, 24, (200, 2, 2)):
        start, nearest = shapely.Point(a), mesh.nearest_point(a)
        assert mesh.is_walkable(a) == region.covers(start)
        assert mesh.is_walkable(nearest)
        assert math.dist(a, nearest) == pytest.approx(region.distance(start), abs=1e-9)
        blocked, hit = shapely.LineString([a, b]).difference(region), mesh.raycast(a, b)
        assert (hit is None) == blocked.is_empty
        assert hit is None or hit.distance == pytest.approx(blocked.distance(start), abs=1e-9)


def test_polygons_may_wind_either_way():
    mesh = gp.NavMesh(SQUARE, [[0, 1, 2], [3, 2, 0]])
    assert mesh.find_path((3, 1), (1, 3)).points == [(3, 1), (1, 3)]


def test_a_corridor_joins_the_middle_of_a_rooms_side():
    mesh = boxes((0, 0, 4, 6), (4, 2, 10, 4), (10, 3, 14, 9))
    assert mesh.find_path((3, 0), (13, 8)).points == [(3, 0), (4, 2), (10, 4), (13, 8)]
    assert mesh.find_path((1, 1), (8, 3), radius=0.5)


def test_nothing_passes_where_two_obstacles_touch_but_either_side_is_open_from_there():
    mesh = boxes((0, 0, 4, 4), (4, 4, 8, 8))
    path = mesh.find_path((1, 1), (7, 7))
    assert (path.status, path.steps, path.points) == ("unreachable", 0, [])
    assert mesh.raycast((1, 1), (7, 7)).point == pytest.approx((4, 4))
    assert mesh.find_path((4, 4), (7, 8)).length == mesh.find_path((1, 0), (4, 4)).length == 5


def test_statuses():
    mesh = islands()
    assert mesh.find_path((1, 1), (1, 1)).status == "already_there"
    assert mesh.find_path((5, 1), (1, 1), partial=True).status == "unreachable"
    assert mesh.find_path((1, 1), (5, 1)).status == "unreachable"
    for goal in [(5.9, 3), (8, 3)]:
        path = mesh.find_path((1, 1), goal, partial=True)
        assert (path.status, path.points) == ("partial", [(1, 1), (4, 3)])


def test_points_that_are_not_finite_and_empty_meshes_are_not_walkable():
    odd = np.array([(math.nan, 1), (1, math.inf), (-1e308, 1e308)])
    fine = np.ones((3, 2))
    for mesh in (islands(), gp.NavMesh([], [])):
        assert not map_batches.walkable(mesh, odd, 0).any()
        assert np.isnan(map_batches.nearest(mesh, odd, 0)[:2]).all()
        assert (map_batches.cast(mesh, fine, odd, 0) < 1e-300).all()
        assert [map_batches.routes(mesh, a, b).ends[-1] for a, b in ((odd, fine), (fine, odd))] == [0, 0]
    assert islands().nearest_point((1, 1), radius=3) is None


def test_links_chain_go_one_way_and_extend_partial_paths():
    mesh = islands(((4, 2), (6, 2)), ((10, 2), (12, 2), 7))
    path = mesh.find_path((1, 2), (15, 2))
    assert path.points == [(x, 2) for x in (1, 4, 6, 10, 12, 15)]
    assert (path.length, path.cost) == (14, 19)
    assert mesh.find_path((15, 2), (1, 2)).status == "unreachable"
    assert mesh.find_path((1, 2), (20, 1), partial=True).points[-1] == (16, 1)


def test_a_wide_agent_keeps_clear_of_walls_and_still_takes_a_link_at_a_ledge():
    link = ((4, 2), (6, 2), 1)
    outlines = [SQUARE, [(x + 6, y) for x, y in SQUARE]]
    built = gp.NavMesh.from_polygons(outlines, radius=0.5, links=[link])
    for path in (islands(link).find_path((1, 2), (9, 2), radius=0.5), built.find_path((1, 2), (9, 2))):
        assert {(4, 2), (6, 2)} <= set(path.points)
        assert path.cost == pytest.approx(7)
    assert islands().raycast((2, 2), (9, 2), radius=0.5).distance == pytest.approx(1.5, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_routes_over_links_are_the_cheapest_and_do_not_depend_on_earlier_ones(seed):
    rng = np.random.default_rng(seed)
    plain, _ = rubble(np.random.default_rng(seed))
    points = [p for p in rng.uniform(0, 20, (60, 2)) if plain.is_walkable(p)][:18]
    links = [(points[i], points[i + 1], rng.uniform(0, 6)) for i in range(0, 12, 2)]
    mesh, _ = rubble(np.random.default_rng(seed), links)
    table = np.array(
        [[p.length if (p := plain.find_path(a, b)) else math.inf for b in points] for a in points]
    )
    for i, link in enumerate(links):
        table[2 * i, 2 * i + 1] = min(table[2 * i, 2 * i + 1], link[2])
    for k in range(len(points)):
        table = np.minimum(table, table[:, k, None] + table[k])
    for i, j in itertools.permutations(range(12, 18), 2):
        path = mesh.find_path(points[i], points[j])
        assert (path.cost if path else math.inf) == pytest.approx(table[i, j])
        assert mesh.find_path(points[i], points[j]).steps == path.steps
        if path.steps > 1:
            assert mesh.find_path(points[i], points[j], budget=path.steps // 2).status == "out_of_budget"


def test_a_batch_stops_when_its_allowance_is_spent(tmp_path):
    mesh = from_text(tmp_path, FENCED)
    starts, goals = np.array([(1.0, 1), (1, 2), (2, 2)]), np.array([(7.0, 1), (-5, 0), (2, 2)])
    assert map_batches.routes(mesh, starts, goals).ends.tolist() == [3, 3, 4]
    assert map_batches.routes(mesh, starts, goals, allowance=1).ends.tolist() == [3]


@pytest.mark.parametrize(
    ("vertices", "polygons", "links", "message"),
    [
        ([(0, 0, 0)], [], (), "pairs of numbers"),
        ([(0, math.nan)], [], (), "vertex 0 must be finite"),
        (SQUARE, [[0, 1]], (), "polygon 0 needs at least 3"),
        (SQUARE, [[0, 1, -1]], (), "names vertex -1"),
        (SQUARE, [[0, 1, 2.5]], (), "list of vertex indices"),
        (SQUARE, [[0, 1, 1]], (), "same point twice"),
        (SQUARE, [[0, 2, 1, 3]], (), "crosses itself"),
        ([(0, 3), (2, -3), (-3, 1), (3, 1), (-2, -3)], [range(5)], (), "crosses itself"),
        ([*SQUARE, (2, 1)], [[0, 1, 2, 4, 3]], (), r"not convex at \(2.0, 1.0\)"),
        (SQUARE, [[0, 1, 2], [0, 1, 3]], (), "polygon 1 overlaps"),
        (SQUARE, [range(4)], [((1, 1), (9, 9))], "end of link 0.*not on the mesh"),
        (SQUARE, [range(4)], [((1, 1), (2, 2), -1)], "cost of link 0"),
        (SQUARE, [range(4)], [(1, 2)], "link 0 must be"),
    ],
)
def test_bad_meshes_are_refused(vertices, polygons, links, message):
    with pytest.raises(gp.UsageError, match=message):
        gp.NavMesh(vertices, polygons, links=links)


def test_an_uncrossable_edge_stops_paths_rays_and_wide_agents(tmp_path):
    mesh = from_text(tmp_path, FENCED)
    assert mesh.find_path((1, 1), (7, 1)).points == [(1, 1), (4, 4), (7, 1)]
    assert mesh.raycast((1, 1), (7, 1)).point == (4, 1)
    assert mesh.find_path((4, 1), (7, 1)).length == mesh.find_path((4, 1), (1, 1)).length == 3
    assert mesh.find_path((1, 1), (7, 1), radius=0.5).array[:, 1].max() >= 4.49


def test_a_file_cut_short_anywhere_is_refused(tmp_path):
    words = V2.split()
    for count in range(1, len(words)):
        with pytest.raises(gp.DefinitionError, match="the file ends before"):
            from_text(tmp_path, " ".join(words[:count]))
    assert from_text(tmp_path, " ".join(words)).polygons == ((0, 1, 3), (1, 2, 3))


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("mesh", "map", 1, "must begin"),
        ("\n2\n", "\n1\n", 2, "the version"),
        ("2 0 3", "nan 0 3", 5, "the x of vertex 1"),
        ("3 1 2 3", "3 1 2 4", 9, "from 0 to 3"),
        ("3 0 -1 -1", "3 -1 -1 -1", 8, "does not lead back"),
        ("2 2 2", "1 1 2", 9, "polygon 1 has no area"),
        ("3 0 -1 -1\n", "3 0 -1 -1\n3", 10, "there is more"),
    ],
)
def test_an_inconsistent_file_is_refused_at_its_line(tmp_path, old, new, line, message):
    with pytest.raises(gp.DefinitionError, match=message) as caught:
        from_text(tmp_path, V2.replace(old, new))
    assert caught.value.problems[0].line == line


def test_a_wall_of_several_edges_in_line_is_walkable_all_along():
    start, along = np.array([17.384783173, -48.574608357]), np.array([-0.4, 0.7])
    wall = [start + along * k for k in (0, 1, 4, 7.3)]
    mesh = gp.NavMesh([*wall, (25, -40)], [range(5)])
    assert all(mesh.is_walkable(start + along * k) for k in np.linspace(0, 7.3, 500))
