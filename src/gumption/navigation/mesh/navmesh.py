"""A map made of convex polygons."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Floats, Ints
from gumption.navigation import queries
from gumption.navigation.base import Point, checked_radius, queries_of
from gumption.navigation.editable import records_of
from gumption.navigation.edits import AREAS, LINKS, Record
from gumption.navigation.grid.grid import Grid
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.links import link_record
from gumption.navigation.mesh.areas import areas_of_grid
from gumption.navigation.mesh.editable_mesh import EditableMesh
from gumption.navigation.mesh.stitching import stitched
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.surfaces import LABELLED
from gumption.navigation.mesh.topology import Edge, checked_polygons, checked_vertices, connect
from gumption.navigation.points import path_length
from gumption.navigation.terrain import WALL, Terrains

if TYPE_CHECKING:
    from gumption.navigation.mesh.baked import BakedMesh
    from gumption.navigation.mesh.building import GridLike

_FENCE_WIDTH = 1e-6  # As a fraction of the radius.
_THIN_WALL = 1e-4  # Half the width that a grid's thin wall gets, in cells.


class NavMesh(EditableMesh):
    """Convex `polygons`, as lists of indices into `vertices`, over which paths are shortest at any angle.

    `links` are one-way jumps from one point of the mesh to another: (start, end) or (start, end, cost).
    `terrain` describes terrains by name, and `areas` are pairs of such a name and an outline.

    Polygons may be wound either way, and are joined wherever they share an edge or a part of one. They must not
    overlap, which is noticed only if they also have an edge in common. `from_polygons` takes shapes that do.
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

        The mesh stops a radius short of walls and ledges, less up to two cells, and islands of under 64 cells are
        dropped. An end of a path that is between the mesh and a wall is moved onto the mesh. Duplicate triangles
        and those with no area do no harm. One that is not finite is refused by its number, and a level that is
        too large with the `cell_size` that would do.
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
