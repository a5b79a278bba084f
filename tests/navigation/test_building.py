from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import shapely

import gumption as gp
from gumption.navigation.mesh.building import mesh_from_grid, mesh_from_polygons, shrunk


def box(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def star(rng, size):
    count = rng.integers(4, 10)
    angles = (np.arange(count) + rng.random(count) * 0.8) * 2 * np.pi / count
    spokes = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.3, 1, (count, 1))
    return rng.uniform(0, 20, 2) + spokes * size


def level(seed):
    rng = np.random.default_rng(seed)
    outlines, holes = [star(rng, 14) for _ in range(3)], [star(rng, 3) for _ in range(6)]
    floor, blocked = (shapely.union_all([shapely.Polygon(r) for r in rings]) for rings in (outlines, holes))
    return outlines, holes, floor.difference(blocked)


def covered(mesh):
    """The area that a mesh covers, once it is seen to be convex polygons that meet only at whole edges."""
    vertices, polygons = mesh
    assert vertices.shape[1:] == (2,)
    for polygon in polygons:
        sides = np.roll(vertices[polygon], -1, axis=0) - vertices[polygon]
        following = np.roll(sides, -1, axis=0)
        assert (sides[:, 0] * following[:, 1] > sides[:, 1] * following[:, 0]).all()
    shapes = [shapely.Polygon(vertices[polygon]) for polygon in polygons]
    region = shapely.union_all(shapes)
    assert sum(shape.area for shape in shapes) == pytest.approx(region.area)
    edges = Counter(edge for p in polygons for edge in zip(p, p[1:] + p[:1], strict=True))
    assert set(edges.values()) <= {1}
    walls = sum(np.linalg.norm(vertices[a] - vertices[b]) for a, b in edges if (b, a) not in edges)
    assert walls == pytest.approx(region.length)
    return region


def assert_inset(inset, region, radius):
    assert region.covers(inset)
    assert inset.distance(region.boundary) >= radius * 0.998
    assert region.buffer(-radius * 1.45).difference(inset).area < 1e-9


@pytest.mark.parametrize("seed", range(15))
def test_a_mesh_covers_the_outlines_without_the_holes(seed):
    outlines, holes, region = level(seed)
    assert covered(mesh_from_polygons(outlines, holes, 0)).symmetric_difference(region).area < 1e-9


@pytest.mark.parametrize("seed", range(15))
def test_a_radius_keeps_that_far_from_walls_and_little_further(seed):
    outlines, holes, region = level(seed)
    radius = 0.1 + seed / 10
    assert_inset(covered(mesh_from_polygons(outlines, holes, radius)), region, radius)
    assert_inset(covered(shrunk(*mesh_from_polygons(outlines, holes, 0), radius)), region, radius)


@pytest.mark.parametrize("seed", range(20))
def test_a_mesh_covers_the_walkable_cells_of_a_grid(seed):
    costs = np.random.default_rng(seed).choice([0.0, 1.0, 3.0], (11, 14), p=[0.25, 0.6, 0.15])
    grid = SimpleNamespace(costs=costs, cell_size=2.5, origin=(-3, 7), y_up=seed % 2 == 1)
    rows, columns = np.nonzero(costs)
    x, y = -3 + columns * 2.5, 7 + (10 - rows if grid.y_up else rows) * 2.5
    region = shapely.union_all(shapely.box(x, y, x + 2.5, y + 2.5))
    assert covered(mesh_from_grid(grid, 0)).equals(region)
    radius = (0.4, 1.0, 1.25)[seed % 3]
    assert_inset(covered(mesh_from_grid(grid, radius)), region, radius)


def test_rooms_that_make_a_rectangle_become_one_polygon():
    vertices, polygons = mesh_from_polygons([box(0, 0, 4, 4), box(4, 0, 9, 4)], [], 1)
    assert vertices.tolist() == [[1, 1], [1, 3], [8, 1], [8, 3]]
    assert polygons == [[0, 2, 3, 1]]


def test_a_hole_may_touch_or_cross_the_outline():
    holes = [[(5, 0), (6, 2), (4, 2)], box(8, 8, 12, 12)]
    assert covered(mesh_from_polygons([box(0, 0, 10, 10)], holes, 0)).area == 94


def test_order_winding_and_a_closing_point_do_not_matter():
    outlines, holes = [box(0, 0, 9, 9), box(7, 2, 20, 6)], [box(2, 2, 4, 4), box(12, 3, 13, 4)]
    vertices, polygons = mesh_from_polygons(outlines, holes, 0.25)
    turned = ([[*ring[::-1], ring[-1]] for ring in rings[::-1]] for rings in (outlines, holes))
    same_vertices, same_polygons = mesh_from_polygons(*turned, 0.25)
    assert (vertices.tobytes(), polygons) == (same_vertices.tobytes(), same_polygons)


def test_shrinking_keeps_a_wall_of_no_thickness():
    vertices = np.array(box(0, 0, 4, 4) + box(4, 0, 8, 4), float)
    inset = covered(shrunk(vertices, [[0, 1, 2, 3], [4, 5, 6, 7]], 1))
    assert inset.equals(shapely.box(1, 1, 3, 3) | shapely.box(5, 1, 7, 3))


def test_no_room_gives_an_empty_mesh():
    room = [box(0, 0, 4, 4)]
    walls = SimpleNamespace(costs=np.zeros((3, 3)), cell_size=1.0, origin=(0, 0), y_up=False)
    for vertices, polygons in (
        mesh_from_polygons(room, [], 2),
        mesh_from_polygons(room, [], 1e308),
        mesh_from_polygons(room, room, 1),
        mesh_from_grid(walls, 0),
        shrunk(np.empty((0, 2)), [], 1),
    ):
        assert (vertices.shape, polygons) == ((0, 2), [])


@pytest.mark.parametrize(
    ("outlines", "holes", "radius", "message"),
    [
        ([], [], 0, "at least one outline"),
        (None, [], 0, "the outlines must be a list"),
        (box(0, 0, 1, 1), [], 0, "outline 0 must be a list of .* a single one is written"),
        ([[(0, 0, 0), (1, 0, 0), (0, 1, 0)]], [], 0, r"outline 0 must be a list of \(x, y\)"),
        ([[]], [], 0, "outline 0 needs at least 3"),
        ([[(0, 0), (1, 1), (0, 0)]], [], 0, "3 different points, and has 2"),
        ([[(0, 0), (1, 1), (2, 2)]], [], 0, "outline 0 has no area"),
        ([[(0, 0), (1, np.nan), (2, 0)]], [], 0, "point 1 of outline 0 must be finite"),
        ([box(0, 0, 9, 9)], [[(0, 0), (2, 2), (2, 0), (0, 2)]], 0, r"hole 0 crosses .* at \(1, 1\)"),
        ([box(0, 0, 9, 9)], [], -1, "radius must be"),
    ],
)
def test_a_mistake_says_where_and_why(outlines, holes, radius, message):
    with pytest.raises(gp.UsageError, match=message):
        mesh_from_polygons(outlines, holes, radius)


def test_a_path_over_a_mesh_from_a_grid_keeps_its_radius_from_walls():
    mesh = gp.NavMesh.from_grid(gp.Grid(np.array([[1, 1, 1], [1, 0, 1], [1, 0, 1]], bool)))
    assert mesh.find_path((0.5, 2.5), (2.5, 2.5)).length == pytest.approx(1 + 2 * np.hypot(0.5, 1.5))
    path = mesh.find_path((0.5, 2.5), (2.5, 2.5), radius=0.25)
    assert shapely.LineString(path.array).distance(shapely.box(1, 1, 2, 3)) == pytest.approx(0.25)
