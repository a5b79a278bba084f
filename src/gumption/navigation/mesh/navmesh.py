"""A map made of convex polygons."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.navigation.base import Map, Point, checked_radius, path_length
from gumption.navigation.mesh.routers import RADII_KEPT, MeshRouters
from gumption.navigation.mesh.routing import Router, checked_links, fitted_links
from gumption.navigation.mesh.stitching import stitched
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.topology import Edge, checked_polygons, checked_vertices, connect
from gumption.navigation.queries import MapQueries, weakly

if TYPE_CHECKING:
    from gumption.navigation.mesh.building import GridLike

_FENCE_WIDTH = 1e-6  # As a fraction of the radius.


class NavMesh(Map):
    """Convex `polygons`, as lists of indices into `vertices`, over which paths are shortest at any angle.

    `links` are one-way jumps from one point of the mesh to another: (start, end) or (start, end, cost).
    """

    def __init__(
        self,
        vertices: Sequence[Point] | Floats,
        polygons: Iterable[Sequence[int]] | Ints,
        *,
        links: Iterable[Sequence[Any]] = (),
    ) -> None:
        self._build(vertices, polygons, links, ())

    @classmethod
    def from_polygons(
        cls,
        outlines: Sequence[Sequence[Point]],
        holes: Sequence[Sequence[Point]] = (),
        *,
        radius: float = 0.0,
        links: Iterable[Sequence[Any]] = (),
    ) -> Self:
        """The area inside the outlines and outside the holes, less a margin of `radius` along every wall."""
        from gumption.navigation.mesh.building import mesh_from_polygons

        radius = checked_radius(radius)
        if not radius or not (links := list(links) if isinstance(links, Iterable) else links):
            return cls(*mesh_from_polygons(outlines, holes, radius), links=links)
        mesh = cls(*mesh_from_polygons(outlines, holes, radius))
        whole, shrunk = surface_of(cls.from_polygons(outlines, holes, links=links)), mesh._whole.surface
        mesh._whole = Router(shrunk, fitted_links(whole.links, whole.surface, shrunk, radius))
        return mesh

    @classmethod
    def from_grid(cls, grid: GridLike, *, radius: float = 0.0) -> Self:
        """The grid's walkable cells as they are now, without their costs."""
        from gumption.navigation.mesh.building import mesh_from_grid

        mesh = cls(*mesh_from_grid(grid, checked_radius(radius)))
        mesh.markers = getattr(grid, "markers", ())
        return mesh

    @classmethod
    def _with_walls(cls, vertices: Any, polygons: Any, walls: Collection[Edge]) -> Self:
        """For files, which can close an edge that has a polygon on both sides."""
        mesh: Self = cls.__new__(cls)
        mesh._build(vertices, polygons, (), walls)
        return mesh

    def _build(self, vertices: Any, polygons: Any, links: Any, walls: Collection[Edge]) -> None:
        self._vertices = checked_vertices(vertices)
        self._polygons = checked_polygons(polygons, len(self._vertices))
        surface = Surface(connect(self._vertices, self._polygons, walls))
        if not walls and (rings := stitched(surface)):
            surface = Surface(connect(self._vertices, rings))
        self._whole = Router(surface, checked_links(links, surface))
        self._shrunk: dict[float, Router] = {}

    @property
    def vertices(self) -> Floats:
        view = self._vertices.view()
        view.flags.writeable = False
        return view

    @property
    def polygons(self) -> tuple[tuple[int, ...], ...]:
        return self._polygons

    def __repr__(self) -> str:
        return f"<NavMesh of {len(self._polygons)} polygons and {len(self._whole.links)} links>"

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_whole": self._whole}

    def _new_queries(self) -> MapQueries:
        return MeshRouters(weakly(self._router)).new_queries()

    def _router(self, radius: float) -> Router:
        if not radius or not self._polygons:
            return self._whole
        router = self._shrunk.pop(radius, None) or self._shrink(radius)
        self._shrunk[radius] = router
        if len(self._shrunk) > RADII_KEPT:
            del self._shrunk[next(iter(self._shrunk))]
        return router

    def _shrink(self, radius: float) -> Router:
        from gumption.navigation.mesh.building import mesh_from_polygons, shrunk

        whole, vertices = self._whole.surface, self._vertices
        rings = [ring.tolist() for ring in np.split(whole.topology.corners, whole.topology.first[1:-1])]
        if whole.topology.fences:
            # A fence has no width, and would vanish when the polygons are merged.
            holes = [_strip(vertices[[a, b]], radius * _FENCE_WIDTH) for a, b in whole.topology.fences]
            parts = mesh_from_polygons([vertices[ring] for ring in rings], holes, radius)
        else:
            parts = shrunk(vertices, rings, radius)
        surface = surface_of(NavMesh(*parts)).surface
        return Router(surface, fitted_links(self._whole.links, whole, surface, radius))


def surface_of(mesh: NavMesh) -> Router:
    """The mesh's `surface` and off-mesh `links`, for an agent with no radius."""
    return mesh._whole  # noqa: SLF001


def mesh_from_parts(vertices: Floats, polygons: tuple[tuple[int, ...], ...], router: Router) -> NavMesh:
    """A mesh with these checked `vertices` and `polygons`, whose `surface_of` is `router`."""
    mesh = NavMesh((), ())
    mesh._vertices, mesh._polygons, mesh._whole = vertices, polygons, router  # noqa: SLF001
    return mesh


def _strip(ends: Floats, width: float) -> Floats:
    a, b = ends
    side = np.array([a[1] - b[1], b[0] - a[0]]) * (width / path_length(ends))
    return np.array([a - side, b - side, b + side, a + side])
