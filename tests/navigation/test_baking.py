"""Baked meshes, checked against the triangles that they came from. z is up."""

import math
import re

import numpy as np
import pytest

import gumption as gp
from gumption.navigation.baking.bake import Settings, bake, checked_geometry

BODY = Settings(radius=0.4, height=2.0, climb=0.4, max_slope=45.0, cell_size=0.2)


def quad(a, b, c, d):
    return np.array([[a, b, c], [a, c, d]], float)


def sheet(left, low, right, high, z=0.0, right_z=None):
    right_z = z if right_z is None else right_z
    return quad((left, low, z), (right, low, right_z), (right, high, right_z), (left, high, z))


def box(left, low, right, high, bottom, top):
    ring = [(left, low), (right, low), (right, high), (left, high)]
    sides = [
        quad((*a, bottom), (*b, bottom), (*b, top), (*a, top))
        for a, b in zip(ring, ring[1:] + ring[:1], strict=True)
    ]
    return np.concatenate(
        [sheet(left, low, right, high, top), sheet(left, low, right, high, bottom)[:, ::-1], *sides]
    )


def stairs(left, low, high, steps, run=0.3, rise=0.2):
    return np.concatenate(
        [box(left + k * run, low, left + (k + 1) * run, high, 0, (k + 1) * rise) for k in range(steps)]
    )


def terrain(heights, spacing):
    def at(x, y):
        return x * spacing, y * spacing, heights[x, y]

    cells = np.ndindex(len(heights) - 1, len(heights) - 1)
    return np.concatenate([quad(at(x, y), at(x + 1, y), at(x + 1, y + 1), at(x, y + 1)) for x, y in cells])


def placed(faces, angle, x, y):
    cos, sin = math.cos(angle), math.sin(angle)
    return faces @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + (x, y, 0)


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def heights_at(faces, point):
    """The height of each triangle over a point of the ground, or NaN."""
    offsets = faces[..., :2] - point[:2]
    weights = cross(np.roll(offsets, -1, axis=1), np.roll(offsets, -2, axis=1))
    areas = weights.sum(axis=1, keepdims=True)
    weights = weights / np.where(np.abs(areas) > 1e-9, areas, np.nan)
    return np.where((weights >= -1e-9).all(axis=1), (weights * faces[..., 2]).sum(axis=1), np.nan)


def distances_to_sides(starts, ends, point):
    lines, offsets = (ends - starts)[..., :2], point[:2] - starts[..., :2]
    parts = np.clip((lines * offsets).sum(-1) / np.maximum((lines * lines).sum(-1), 1e-18), 0, 1)
    return np.linalg.norm(offsets - lines * parts[..., None], axis=-1)


class Baked:
    def __init__(self, *parts, **changes):
        self.faces, self.settings = np.concatenate(parts), BODY._replace(**changes)
        geometry = checked_geometry(self.faces.reshape(-1, 3), np.arange(3 * len(self.faces)).reshape(-1, 3))
        self.points, corners, starts = bake(*geometry, self.settings)
        self.rings = [ring.tolist() for ring in np.split(corners, starts[1:-1])]
        self.owners = {
            (a, b): p
            for p, ring in enumerate(self.rings)
            for a, b in zip(ring, ring[1:] + ring[:1], strict=True)
        }
        assert len(self.owners) == len(corners)
        pairs = np.array([(p, self.owners.get((b, a), p)) for (a, b), p in self.owners.items()])
        islands = np.arange(len(self.rings))
        while (islands[pairs[:, 0]] != islands[pairs[:, 1]]).any():
            np.minimum.at(islands, pairs[:, 0], islands[pairs[:, 1]])
            islands = islands[islands]
        labels, islands = np.unique(islands, return_inverse=True)
        self.island_count = len(labels)
        fans = [
            (ring[0], ring[k - 1], ring[k], p)
            for p, ring in enumerate(self.rings)
            for k in range(2, len(ring))
        ]
        self.fans, self.islands = self.points[np.array(fans)[:, :3]], islands[np.array(fans)[:, 3]]

    def under(self, *point):
        return np.flatnonzero(
            np.abs(heights_at(self.fans, np.array(point)) - point[2]) < self.settings.height / 2
        )

    def holds(self, *point):
        return len(self.under(*point)) > 0

    def joins(self, start, goal):
        return self.islands[self.under(*start)[0]] == self.islands[self.under(*goal)[0]]

    def check_shape(self):
        for ring in self.rings:
            corners = self.points[ring]
            sides = np.roll(corners, -1, axis=0) - corners
            assert len(set(ring)) == len(ring)
            assert cross(sides[:, None], corners - corners[:, None]).min() > -1e-9
            assert cross(corners - corners[0], sides).sum() > 1e-6
        walls = self.points[[edge for edge in self.owners if edge[::-1] not in self.owners]]
        for point in self.points:
            touched = walls[distances_to_sides(walls[:, 0], walls[:, 1], point) < 1e-9]
            for start, end in touched:
                part = math.dist(start[:2], point[:2]) / math.dist(start[:2], end[:2])
                assert part in (0, 1) or abs(start[2] + (end[2] - start[2]) * part - point[2]) > 1

    def check_places(self, generator):
        """Points of every polygon, in random triangulations, are on a floor with room for the body."""
        radius, height, climb, _, cell = self.settings
        ends = np.roll(self.faces, -1, axis=1)
        is_upright = np.abs(cross(ends[:, 0] - self.faces[:, 0], ends[:, 1] - self.faces[:, 1])) < 1e-9
        bottoms, tops = self.faces[..., 2].min(axis=1), self.faces[..., 2].max(axis=1)
        for ring in self.rings * 4:
            point = generator.dirichlet([0.5] * 3) @ self.points[generator.choice(ring, 3, replace=False)]
            heights = heights_at(self.faces, point)
            floor = heights[heights < point[2] + height / 2].max()
            assert abs(floor - point[2]) <= 0.3 * height, point
            assert not ((heights > floor + climb) & (heights < floor + 0.99 * height)).any(), point
            is_in_the_way = is_upright & (tops > floor + 0.7 * height) & (bottoms < floor + height / 2)
            gaps = distances_to_sides(self.faces[is_in_the_way], ends[is_in_the_way], point)
            assert gaps.min(initial=math.inf) >= max(radius - 2 * cell, cell / 4), point
            assert len(set(self.islands[self.under(*point)])) == 1


def random_things(generator):
    for _ in range(12):
        wide, deep, top = generator.uniform((0.1, 1, 0.1), (5, 6, 4))
        steps = int(generator.integers(4, 16))
        thing = [
            box(0, 0, wide, deep, -2, top),
            box(0, 0, 2 * wide, deep, top, top + 0.2),
            sheet(0, 0, 2 + wide, deep, 0, top),
            np.concatenate(
                [stairs(0, 0, deep, steps), box(0.3 * steps, 0, 9, deep, 0.2 * steps - 0.2, 0.2 * steps)]
            ),
        ][generator.integers(4)]
        angle = generator.choice([0, math.pi / 4, generator.uniform(0, math.tau)])
        yield placed(thing, angle, *generator.uniform(3, 27, 2))


@pytest.mark.parametrize("seed", range(24))
def test_a_random_level_gives_a_sound_mesh_that_covers_its_open_ground(seed):
    generator = np.random.default_rng(seed)
    ground = terrain(generator.uniform(0, 1.4 * (seed % 2), (11, 11)), 3)
    things = list(random_things(generator))
    radius, cell = generator.uniform((0.1, 0.12), (0.7, 0.3))
    mesh = Baked(ground, *things, radius=radius, cell_size=cell)
    mesh.check_shape()
    mesh.check_places(generator)
    others, margin, tried = np.concatenate(things), radius + 5 * cell, 0
    for point in generator.uniform(margin, 30 - margin, (200, 2)):
        gap = distances_to_sides(others, np.roll(others, -1, axis=1), point).min()
        if gap > margin + 4 * cell and np.isnan(heights_at(others, point)).all():
            tried += 1
            assert mesh.holds(*point, np.nanmax(heights_at(ground, point))), point
    assert tried


def test_a_plain_floor_is_one_polygon_that_keeps_the_radius_from_its_edges():
    mesh = Baked(sheet(0, 0, 50, 30, 7.0), cell_size=None)
    assert [len(ring) for ring in mesh.rings] == [4]
    assert mesh.points.min(axis=0) == pytest.approx((0.5, 0.5, 7), abs=0.1)
    assert mesh.points.max(axis=0) == pytest.approx((49.5, 29.5, 7), abs=0.1)


@pytest.mark.parametrize("angle", [0, 0.3, math.pi / 4])
def test_a_round_pillar_and_slanting_walls_leave_few_corners(angle):
    pillar = [placed(box(-1, -0.2, 1, 0.2, 0, 3), turn, 0, 0) for turn in np.arange(8) * math.pi / 8]
    assert len(Baked(placed(sheet(-10, -10, 10, 10), angle, 0, 0), *pillar).points) <= 24


@pytest.mark.parametrize(("rise", "is_joined"), [(0.2, True), (0.4, True), (0.42, False)])
def test_stairs_join_two_floors_if_each_step_can_be_climbed(rise, is_joined):
    upper = box(8, 2, 16, 6, 10 * rise - 0.1, 10 * rise)
    mesh = Baked(sheet(0, 0, 20, 12), stairs(3, 2, 6, 10, 0.5, rise), upper)
    assert mesh.joins((1.5, 4, 0), (13, 4, 10 * rise)) == is_joined


@pytest.mark.parametrize(("degrees", "is_joined"), [(20, True), (45, True), (47, False)])
def test_a_ramp_needs_no_climb_but_must_not_be_too_steep(degrees, is_joined):
    top = 4 * math.tan(math.radians(degrees))
    mesh = Baked(sheet(0, 0, 5, 5), sheet(5, 0, 9, 5, 0, top), sheet(9, 0, 14, 5, top), climb=0)
    assert mesh.joins((2, 2, 0), (12, 2, top)) == is_joined


def test_spiral_stairs_pass_over_themselves():
    treads = [
        placed(box(0.5, -0.45, 4, 0.45, 0.15 * k - 0.1, 0.15 * k), k * math.tau / 30, 0, 0) for k in range(91)
    ]
    mesh = Baked(*treads, box(-0.6, -0.6, 0.6, 0.6, 0, 16))
    mesh.check_shape()
    mesh.check_places(np.random.default_rng(0))
    assert mesh.island_count == 1
    assert mesh.joins((-2.4, 0.1, 2.25), (-2.4, 0.1, 11.25))


@pytest.mark.parametrize(("headroom", "is_open"), [(2.0, True), (1.98, False)])
def test_a_body_passes_under_a_bridge_that_is_high_enough(headroom, is_open):
    mesh = Baked(sheet(0, 0, 20, 8), box(8, -1, 12, 9, headroom, 2.5))
    assert mesh.joins((2, 4, 0), (18, 4, 0)) == is_open
    assert not mesh.joins((2, 4, 0), (10, 4, 2.5))


@pytest.mark.parametrize(("width", "is_open"), [(1.15, True), (0.75, False)])
def test_a_door_must_be_wider_than_the_body(width, is_open):
    wall = box(9, -1, 9.05, 3, 0, 3), box(9, 3 + width, 9.05, 9, 0, 3)
    assert Baked(sheet(0, 0, 20, 8), *wall, cell_size=None).joins((2, 4, 0), (18, 4, 0)) == is_open


@pytest.mark.parametrize("order", [1, -1])
def test_there_is_no_floor_inside_a_solid_but_there_is_in_a_closed_room(order):
    solid, room = box(2, 2, 8, 8, 0, 4), box(12, 2, 18, 8, 0, 4)[:, ::-1]
    mesh = Baked(np.concatenate([sheet(0, 0, 30, 20), solid, room, sheet(22, 2, 28, 8, 4)])[:, ::order])
    assert [mesh.holds(x, 5, 0) for x in (5, 15, 25)] == [False, True, True]
    assert mesh.holds(5, 5, 4)


def test_tiny_islands_are_dropped_unless_there_is_nothing_else():
    assert Baked(sheet(0, 0, 10, 10), sheet(12, 0, 14, 2), sheet(16, 0, 20, 4)).island_count == 2
    assert Baked(sheet(12, 0, 14, 2)).holds(13, 1, 0)


def test_degenerate_duplicate_and_inside_out_triangles_change_nothing():
    level = np.concatenate([sheet(0, 0, 20, 12), stairs(3, 2, 6, 10), box(6, 2, 16, 6, 1.8, 2)])
    degenerate = np.array([[(9, 9, 1)] * 3, [(2, 9, 1), (4, 9, 1), (8, 9, 1)]], float)
    plain, messy = Baked(level), Baked(level[:, ::-1], degenerate, level[::2])
    assert (plain.points.tolist(), plain.rings) == (messy.points.tolist(), messy.rings)


def test_a_level_far_from_the_origin_gives_the_same_mesh():
    level = np.concatenate([sheet(0, 0, 20, 12), box(6.125, 2.125, 9.125, 6.125, 0, 3)])
    assert Baked(level + 2**26).points - 2**26 == pytest.approx(Baked(level).points, abs=1e-6)


CORNERS = [(0, 0, 0), (9, 0, 0), (0, 9, 0)]


@pytest.mark.parametrize(
    ("vertices", "triangles", "message"),
    [
        (
            [*CORNERS, (1, math.nan, 0)],
            [(0, 1, 2), (1, 2, 3)],
            "vertex 3, of triangle 1, has the coordinate nan",
        ),
        ([*CORNERS, (1, 1, -math.inf)], [(0, 1, 2)], "vertex 3 has the coordinate -inf"),
        (
            CORNERS,
            [(0, 1, 2), (0, 1, 3)],
            "triangle 1 names vertex 3, but the vertices are numbered from 0 to 2",
        ),
        (CORNERS, [(0, 1, -1)], "triangle 0 names vertex -1"),
        (CORNERS, [(0, 1, 1.5)], "triangle 0 names vertex 1.5"),
        (CORNERS, [0, 1, 2], "triangles must be rows of three vertex indices, not an array of shape (3,)"),
        (CORNERS, [(0, 1, 2), (0, 1)], "the rows differ in length"),
        (CORNERS, [], "the level has no triangles"),
        ([(0, 0), (1, 0), (0, 1)], [(0, 1, 2)], "vertices must be rows of three numbers, not an array"),
        ([("0", "0", "0")], [(0, 0, 0)], "some are not numbers"),
    ],
)
def test_bad_geometry_is_refused_by_name(vertices, triangles, message):
    with pytest.raises(gp.UsageError, match=re.escape(message)):
        checked_geometry(vertices, triangles)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, value) for name in Settings._fields for value in (-1, math.nan, math.inf, "1")),
        *[("height", 0), ("height", None), ("climb", 2), ("max_slope", 90), ("cell_size", 0)],
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(gp.UsageError, match=f"^{name} must be"):
        Baked(sheet(0, 0, 9, 9), **{name: value})


@pytest.mark.parametrize(
    ("level", "message"),
    [
        (sheet(0, 0, 9, 9, 0, 20), "no walkable floor: every triangle has no area or is steeper"),
        (np.zeros((1, 3, 3)), "no walkable floor: every triangle has no area"),
        (sheet(0, 0, 0.7, 9), "no walkable floor: no floor .* is wide enough for a radius of 0.4"),
        (sheet(0, 0, 9, 9, 0, 1e8), "the level is 1e.08 high"),
    ],
)
def test_a_level_that_cannot_be_walked_is_refused(level, message):
    with pytest.raises(gp.UsageError, match=message):
        Baked(level)


@pytest.mark.parametrize(
    ("level", "reason"),
    [
        (np.concatenate([sheet(0, 0, 90, 90), sheet(9000, 9000, 9001, 9001)]), "columns"),
        (np.concatenate([sheet(0, 0, 100, 100)] * 200), "cells"),
    ],
)
def test_too_large_a_bake_is_refused_with_a_cell_size_that_does(level, reason):
    with pytest.raises(gp.UsageError, match=f"{reason}, and a bake takes at most") as refusal:
        Baked(level)
    cell = float(re.search(r"cell_size=(\S+) would do", str(refusal.value))[1])
    assert Baked(level, cell_size=cell).holds(40, 50, 0)
    with pytest.raises(gp.UsageError, match="would do"):
        Baked(level, cell_size=0.9 * cell)
