"""A map made of convex polygons."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import starmap
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from gumption.core.arguments import is_real
from gumption.core.errors import UsageError
from gumption.core.vectors import Vec2, Vec3
from gumption.native.arrays import Bools, Floats, Ints
from gumption.navigation import queries
from gumption.navigation.base import Map, Point, checked_radius, queries_of
from gumption.navigation.cache import Cache
from gumption.navigation.editable import records_of
from gumption.navigation.edits import AREAS, LINKS, LONGEST_RECORD, OBSTACLES, Record
from gumption.navigation.grid.grid import Grid
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.link_fitting import LINK_REACH
from gumption.navigation.link_graph import lengths
from gumption.navigation.links import link_record
from gumption.navigation.map_kernels import MapQueries, weakly
from gumption.navigation.mesh.areas import Area, Piece, areas_of_grid, convex_pieces, outside_of, priced
from gumption.navigation.mesh.cutting import carved
from gumption.navigation.mesh.floors import SAME_FLOOR
from gumption.navigation.mesh.geometry import nearest_points
from gumption.navigation.mesh.obstacles import (
    ANGLE,
    BOX,
    CENTRE,
    CYLINDER,
    OPAQUE,
    SHAPE,
    SIZE,
    Obstacle,
    checked_obstacle,
    obstacle_shapes,
)
from gumption.navigation.mesh.stitching import stitched
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.surfaces import CLEAR_OR_COVER, LABELLED, RADII_KEPT, MeshSurfaces
from gumption.navigation.mesh.topology import Edge, checked_polygons, checked_vertices, connect
from gumption.navigation.queries import path_length
from gumption.navigation.terrain import FLOOR, WALL, Prices, Terrains

if TYPE_CHECKING:
    from gumption.navigation.mesh.baked import BakedMesh
    from gumption.navigation.mesh.building import GridLike

_FENCE_WIDTH = 1e-6  # As a fraction of the radius.
_THIN_WALL = 1e-4  # Half the width that a grid's thin wall gets, in cells.


class NavMesh(Map):
    """Convex `polygons`, as lists of indices into `vertices`, over which paths are shortest at any angle.

    `links` are one-way jumps from one point of the mesh to another: (start, end) or (start, end, cost).
    `terrain` describes terrains by name, and `areas` are pairs of such a name and an outline.
    """

    def __init__(
        self,
        vertices: Sequence[Point] | Floats,
        polygons: Iterable[Sequence[int]] | Ints,
        *,
        links: Iterable[Sequence[Any]] = (),
        terrain: Mapping[str, Any] | None = None,
        areas: Iterable[tuple[str, Sequence[Point]]] = (),
    ) -> None:
        self._build(vertices, polygons, ())
        self._terrains = Terrains(terrain)
        self._add_records(LINKS, self._checked_links(links))
        try:
            pairs = [(name, outline) for name, outline in areas]
        except (TypeError, ValueError):
            raise UsageError(
                f"areas must be pairs of a terrain's name and an outline, not {reprlib.repr(areas)}"
            ) from None
        self._add_records(
            AREAS, [self._area(outline, name, f"area {k}: ") for k, (name, outline) in enumerate(pairs)]
        )

    @classmethod
    def from_polygons(
        cls,
        outlines: Sequence[Sequence[Point]],
        holes: Sequence[Sequence[Point]] = (),
        *,
        radius: float = 0.0,
        links: Iterable[Sequence[Any]] = (),
        terrain: Mapping[str, Any] | None = None,
        areas: Iterable[tuple[str, Sequence[Point]]] = (),
    ) -> Self:
        """The area inside the outlines and outside the holes, less a margin of `radius` along every wall."""
        from gumption.navigation.mesh.building import mesh_from_polygons

        if not (radius := checked_radius(radius)):
            return cls(*mesh_from_polygons(outlines, holes), links=links, terrain=terrain, areas=areas)
        mesh = cls(*mesh_from_polygons(outlines, holes, radius), terrain=terrain, areas=areas)
        mesh._margin = radius
        if links := list(links) if isinstance(links, Iterable) else links:
            whole = cls.from_polygons(outlines, holes, links=links)
            for link in whole.links:
                ends = np.array([link.start, link.end])
                if (
                    queries.cast(queries_of(whole, 1), queries.nearest(mesh._queries, ends, 0.0), ends, 0.0)
                    > 1
                ).all():
                    mesh._add_records(LINKS, [records_of(whole)[LINKS][link.id]])
        return mesh

    @classmethod
    def from_grid(cls, grid: GridLike, *, radius: float = 0.0) -> Self:
        """The grid as it is now, with its named terrains, thin walls and links, but not the costs of its floor."""
        from gumption.navigation.mesh.building import mesh_from_grid

        if isinstance(grid, HexGrid):
            raise UsageError("a navigation mesh can be made from a grid of squares, but not from a HexGrid")
        if not isinstance(grid, Grid):
            mesh = cls(*mesh_from_grid(grid, checked_radius(radius)))
        else:
            half, strips = grid.cell_size / 2, []
            for a, b, _ in grid.thin_walls:
                along = np.array([a.y != b.y, a.x != b.x]) * half * (1 + 2 * _THIN_WALL)
                strips.append(
                    _strip(np.array((a + b) / 2) + np.array([-along, along]), _THIN_WALL * grid.cell_size)
                )
            parts = mesh_from_grid(grid, checked_radius(radius), grid.terrain_cells != WALL, strips)
            mesh = cls(*parts, terrain=grid.terrains)
            mesh._add_records(AREAS, [mesh._area(outline, name) for name, outline in areas_of_grid(grid)])
            mesh._set_records({(LINKS, id_): record for id_, record in records_of(grid)[LINKS].items()})
        mesh.markers, mesh._margin = getattr(grid, "markers", ()), float(radius)
        return mesh

    @staticmethod
    def bake(
        vertices: Sequence[Point] | Floats,
        triangles: Sequence[Sequence[int]] | Ints,
        *,
        radius: float = 0.4,
        height: float = 1.8,
        climb: float = 0.4,
        max_slope: float = 45.0,
        cell_size: float | None = None,
        up: Literal["y", "z"] = "y",
        terrain: Mapping[str, Any] | None = None,
    ) -> BakedMesh:
        """The floors among a level's triangles on which a body of this radius and height can stand.

        It steps up and down by `climb`, and walks slopes of up to `max_slope` degrees.
        """
        from gumption.navigation.mesh.baked import baked_mesh

        return baked_mesh(vertices, triangles, (radius, height, climb, max_slope, cell_size), up, terrain)

    @classmethod
    def _with_walls(cls, vertices: Any, polygons: Any, walls: Collection[Edge]) -> Self:
        """For files, which can close an edge that has a polygon on both sides."""
        mesh: Self = cls.__new__(cls)
        mesh._build(vertices, polygons, walls)
        return mesh

    def _build(self, vertices: Any, polygons: Any, walls: Collection[Edge]) -> None:
        self._vertices = checked_vertices(vertices)
        self._polygons = checked_polygons(polygons, len(self._vertices))
        self._whole = Surface(connect(self._vertices, self._polygons, walls))
        if not walls and (rings := stitched(self._whole)):
            self._whole = Surface(connect(self._vertices, rings))

    @property
    def vertices(self) -> Floats:
        view = self._swapped(self._vertices).view()
        view.flags.writeable = False
        return view

    @property
    def polygons(self) -> tuple[tuple[int, ...], ...]:
        return self._polygons

    @property
    def areas(self) -> list[Area]:
        """In order of id."""
        return [
            Area(id_, self._terrains.all[int(record[0])].name, tuple(self._vectors(record[1:])))
            for id_, record in sorted(self._records[AREAS].items())
            if id_
        ]

    def add_area(self, outline: Sequence[Point], terrain: str) -> int:
        """Give the mesh inside the outline this terrain. The result is an id for `remove_area`."""
        return self._add_records(AREAS, [self._area(outline, terrain)])

    def remove_area(self, id: int) -> None:
        self._record(AREAS, id, "area")
        self._set_records({(AREAS, int(id)): ()})

    @property
    def obstacles(self) -> list[Obstacle]:
        """In order of id."""
        axes = self.dimensions
        return [
            Obstacle(
                id_,
                "box" if record[SHAPE] == BOX else "cylinder",
                self._vectors(record[CENTRE : CENTRE + axes])[0],
                self._vectors(record[SIZE : SIZE + axes])[0],
                record[ANGLE] * (-1 if self._swaps_axes else 1) + 0.0,
                bool(record[OPAQUE]),
            )
            for id_, record in sorted(self._records[OBSTACLES].items())
            if id_
        ]

    def add_box(self, centre: Point, size: Point, angle: float = 0.0, opaque: bool = True) -> int:
        """An obstacle, turned by `angle` degrees about the axis that is up. The result is its id."""
        return self._add_obstacle(BOX, centre, self._checked(size, "size")[0].tolist(), angle, opaque)

    def add_cylinder(
        self, centre: Point, radius: float, height: float | None = None, opaque: bool = True
    ) -> int:
        """An upright obstacle. Without a `height` it is as tall as a body. The result is its id."""
        if height is not None and not is_real(height):
            raise UsageError(f"height must be a number, not {reprlib.repr(height)}")
        size = [2 * checked_radius(radius)] * 2 + [self._whole.headroom if height is None else height]
        return self._add_obstacle(CYLINDER, centre, size[: self.dimensions], 0.0, opaque)

    def move_obstacle(self, id: int, centre: Point, angle: float | None = None) -> None:
        record = list(self._record(OBSTACLES, id, "obstacle"))
        record[CENTRE : CENTRE + self.dimensions] = self._checked(centre, "centre")[0].tolist()
        record[ANGLE] = record[ANGLE] if angle is None else self._angle(angle)
        if tuple(record) != self._records[OBSTACLES][id]:
            self._set_records({(OBSTACLES, int(id)): checked_obstacle(tuple(record), self.dimensions)})

    def remove_obstacle(self, id: int) -> None:
        self._record(OBSTACLES, id, "obstacle")
        self._set_records({(OBSTACLES, int(id)): ()})

    def _add_obstacle(self, shape: float, centre: Point, size: list[float], angle: Any, opaque: Any) -> int:
        if not isinstance(opaque, bool | np.bool_):
            raise UsageError(f"opaque must be True or False, not {reprlib.repr(opaque)}")
        flat, middle = [0.0] * (3 - self.dimensions), self._checked(centre, "centre")[0].tolist()
        record = tuple(map(float, (shape, opaque, self._angle(angle), *middle, *flat, *size, *flat)))
        return self._add_records(OBSTACLES, [checked_obstacle(record, self.dimensions)])

    def _angle(self, angle: Any) -> float:
        """By the right-hand rule, a turn about y goes from z towards x."""
        if not is_real(angle) or not abs(angle) <= 1e9:
            raise UsageError(f"angle must be a number of degrees, not {reprlib.repr(angle)}")
        return float(-angle if self._swaps_axes else angle) + 0.0

    def _vectors(self, cells: Record) -> list[Any]:
        points = self._swapped(np.reshape(cells, (-1, self.dimensions)))
        return list(starmap(Vec2 if self.dimensions == 2 else Vec3, points.tolist()))

    def copy(self) -> Self:
        clone = super().copy()
        clone._shrunk = self._shrunk  # noqa: SLF001
        return clone

    def __repr__(self) -> str:
        return f"<NavMesh of {len(self._polygons)} polygons and {len(self.links)} links>"

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_whole": self._whole}

    def _checked_links(self, links: Any) -> list[Record]:
        form, records = "(start, end) or (start, end, cost)", []
        if not isinstance(links, Iterable):
            raise UsageError(f"links must be a list of {form}, not {links!r}")
        for index, link in enumerate(links):
            try:
                start, end, *rest = link
                points = np.array([list(start), list(end)], np.float64).reshape(2, 2)
                (cost,) = map(float, rest or [path_length(points)])
            except (TypeError, ValueError, OverflowError):
                raise UsageError(f"link {index} must be {form} with 2D points, not {link!r}") from None
            for name, point, holder in zip(
                ("start", "end"), points.tolist(), self._whole.locate(points), strict=True
            ):
                if holder[0] < 0:
                    raise UsageError(f"the {name} of link {index}, {tuple(point)}, is not on the mesh")
            if not 0 <= cost < math.inf:
                raise UsageError(f"the cost of link {index} must be a number of 0 or more, not {cost}")
            records.append(link_record(points[0], points[1], "jump", min(cost, 1e100), False, None))
        return records

    def _area(self, outline: Any, terrain: Any, where: str = "") -> Record:
        number = self._terrains.number_of(terrain, where)
        corners = (
            [self._checked(point, "corner of an area")[0] for point in outline]
            if np.iterable(outline)
            else []
        )
        most = LONGEST_RECORD // self.dimensions
        if not 3 <= len(corners) < most:
            raise UsageError(f"{where}an outline needs from 3 to {most - 1:,} corners, not {len(corners)}")
        record = (float(number), *np.concatenate(corners).tolist())
        try:
            convex_pieces(record, self._whole.headroom)
        except UsageError as error:
            raise UsageError(where + str(error).replace("outline 0", "the outline")) from None
        return record

    def _check_record(self, table: int, id_: int, record: Record) -> None:
        if table == OBSTACLES:
            checked_obstacle(record, self.dimensions)
        elif table != AREAS:
            super()._check_record(table, id_, record)
        elif len(record) % self.dimensions != 1 or record[0] not in range(len(self._terrains.all)):
            raise UsageError("these edits name a terrain that this mesh does not have")
        else:
            convex_pieces(record, self._whole.headroom)

    def _records_changed(self, tables: set[int]) -> None:
        if AREAS in tables:
            self._surfaces.clear()
        if tables & {AREAS, OBSTACLES}:
            self._obstructed.clear()
        super()._records_changed(tables)

    def _new_queries(self, prices: Prices) -> MapQueries:
        return self._surfaces_at(prices).new_queries()

    def _surfaces_at(self, prices: Prices) -> MeshSurfaces:
        return MeshSurfaces(partial(weakly(self._surface), self._terrains.relevant(prices)), self._revision)

    def _holds(self, points: Floats) -> Bools:
        near = np.empty_like(points)
        nearest_points(self._whole, points, near)
        return lengths(near, points) <= LINK_REACH * self._margin

    def _places(self) -> Floats:
        mesh = self._surface((), LABELLED).topology
        sums = (
            np.add.reduceat(mesh.vertices[mesh.corners], mesh.first[:-1])
            if len(mesh.corners)
            else np.empty((0, self.dimensions))
        )
        return sums / np.diff(mesh.first)[:, None]

    def _least_cost(self, radius: float, prices: Prices) -> float:
        return self._surface(self._terrains.relevant(prices), radius).least

    @cached_property
    def _surfaces(self) -> Cache[tuple[Prices, float], Surface]:
        return Cache(4 * RADII_KEPT)

    @cached_property
    def _shrunk(self) -> Cache[float, Surface]:
        return Cache(RADII_KEPT)

    @cached_property
    def _obstructed(self) -> Cache[tuple[Surface, float, bool], Surface]:
        return Cache(4 * RADII_KEPT)

    def _surface(self, prices: Prices, radius: float) -> Surface:
        bare = self._surfaces.get(
            (prices if radius >= 0 else (), radius), lambda: self._new_surface(prices, radius)
        )
        if len(self._records[OBSTACLES]) < 2 or radius == LABELLED:
            return bare
        # On most meshes sight and bodies of no radius have one surface.
        key = (
            bare,
            self._growth(max(radius, 0.0)),
            radius < 0 and not all(one[OPAQUE] for one in self._obstacles()),
        )
        return self._obstructed.get(key, lambda: self._with_obstacles(*key))

    def _obstacles(self, only_opaque: bool = False) -> list[Record]:
        records = sorted(self._records[OBSTACLES].items())
        return [record for id_, record in records if id_ and (record[OPAQUE] or not only_opaque)]

    def _growth(self, radius: float) -> float:
        """The margin round obstacles."""
        return radius + self._margin

    def _with_obstacles(self, bare: Surface, growth: float, only_opaque: bool) -> Surface:
        shapes = obstacle_shapes(self._obstacles(only_opaque), growth, SAME_FLOOR * bare.headroom)
        return carved(bare, shapes, bare.costs)

    def _new_surface(self, prices: Prices, radius: float) -> Surface:
        areas = [record for id_, record in sorted(self._records[AREAS].items()) if id_]
        pieces = [piece for record in areas for piece in convex_pieces(record, self._whole.headroom)]
        costs, whole = self._terrains.costs(prices), self._whole
        if len(whole.first) == 1:
            return whole
        if radius == LABELLED:
            return priced(whole, whole, pieces, np.ones(len(costs)), 0.0) if pieces else whole
        if radius < 0:
            is_clear = [
                not one.opaque or (radius == CLEAR_OR_COVER and one.cost > 0) for one in self._terrains.all
            ]
            costs, radius = np.array(is_clear, np.float64), 0.0
        elif costs[WALL]:
            box, outside = outside_of(whole)
            return priced(box, box, pieces + [Piece(piece, WALL) for piece in outside], costs, radius)
        base = self._shrunk.get(radius, lambda: self._shrink(radius)) if radius else whole
        if costs[FLOOR] == 1 and all(costs[piece.terrain] == 1 for piece in pieces):
            return base
        return priced(base, whole, pieces, costs, radius)

    def _shrink(self, radius: float) -> Surface:
        from gumption.navigation.mesh.building import mesh_from_polygons, shrunk

        whole, vertices = self._whole.topology, self._vertices
        rings = [ring.tolist() for ring in np.split(whole.corners, whole.first[1:-1])]
        if whole.fences:
            # A fence has no width, and would vanish when the polygons are merged.
            holes = [_strip(vertices[[a, b]], radius * _FENCE_WIDTH) for a, b in whole.fences]
            parts = mesh_from_polygons([vertices[ring] for ring in rings], holes, radius)
        else:
            parts = shrunk(vertices, rings, radius)
        return surface_of(NavMesh(*parts))


def surface_of(mesh: NavMesh) -> Surface:
    """The mesh as it was made, for an agent with no radius."""
    return mesh._whole  # noqa: SLF001


def labelled_surface(mesh: NavMesh) -> Surface:
    """The mesh split along its areas, with the `terrains` of its polygons."""
    return mesh._surface((), LABELLED)  # noqa: SLF001


def margin_of(mesh: NavMesh) -> float:
    return mesh._margin  # noqa: SLF001


def mesh_from_parts(
    vertices: Floats, polygons: tuple[tuple[int, ...], ...], surface: Surface, terrain: Any, margin: float
) -> NavMesh:
    """A mesh with these checked `vertices` and `polygons`, whose `surface_of` is `surface`."""
    mesh = NavMesh((), (), terrain=terrain)
    mesh._vertices, mesh._polygons, mesh._whole, mesh._margin = vertices, polygons, surface, margin  # noqa: SLF001
    return mesh


def _strip(ends: Floats, width: float) -> Floats:
    a, b = ends
    side = np.array([a[1] - b[1], b[0] - a[0]]) * (width / path_length(ends))
    return np.array([a - side, b - side, b + side, a + side])
