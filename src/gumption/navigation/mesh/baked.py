"""A navigation mesh with floors above floors, which is baked from a level's triangles."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from gumption.core.arguments import is_real
from gumption.core.errors import UsageError
from gumption.native.arrays import Bools, Floats, Ints
from gumption.navigation import queries
from gumption.navigation.baking.bake import Settings, bake, checked_geometry, chosen_cell_size
from gumption.navigation.base import Hit, Point, checked_radius
from gumption.navigation.edits import AREAS, LINKS
from gumption.navigation.links import link_record
from gumption.navigation.map_kernels import MapQueries, weakly
from gumption.navigation.mesh.areas import convex_pieces
from gumption.navigation.mesh.cutting import Shapes, carved, margins_along, shapes_of
from gumption.navigation.mesh.geometry import nearest_points
from gumption.navigation.mesh.jump_links import Jumps, jumps_from
from gumption.navigation.mesh.layered_queries import LevelQueries, cast_through, lifted
from gumption.navigation.mesh.navmesh import NavMesh
from gumption.navigation.mesh.obstacles import obstacle_shapes
from gumption.navigation.mesh.solids import Prisms, Solids, settle
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.topology import connect_by_index, walls_of
from gumption.navigation.points import lengths
from gumption.navigation.terrain import Prices, Terrains

_EYES = 0.9  # As a share of the height.


class BakedMesh(NavMesh):
    """What `NavMesh.bake` gives. It has room for a body of `radius` and `height`, and its points are 3D."""

    dimensions = 3
    up: Literal["y", "z"]
    radius: float
    height: float
    climb: float

    def __init__(self, *_: Any, **__: Any) -> None:
        raise UsageError("a BakedMesh is made by NavMesh.bake(vertices, triangles)")

    @property
    def polygons(self) -> tuple[tuple[int, ...], ...]:
        corners = self._whole.corners.tolist()
        return tuple(tuple(corners[start:end]) for start, end in pairwise(self._whole.first.tolist()))

    @property
    def eye_height(self) -> float:
        """How far above its position an entity sees from, and is seen at."""
        return _EYES * self.height

    def raycast(
        self, start: Point, end: Point, *, radius: float = 0.0, costs: Mapping[str, float] | None = None
    ) -> Hit | None:
        """The first of the level's triangles and obstacles on the way, or None if the way is clear.

        With a `radius` or `costs` it is the walk of such a body along the floor that is stopped.
        """
        a, b = self._checked(start, "start"), self._checked(end, "end")
        if checked_radius(radius) or costs is not None:
            if (hit := super().raycast(start, end, radius=radius, costs=costs)) is None:
                return None
            point = self._checked(hit.point, "point")
            queries.ground(self._queries, point, hit.distance)
            return self._hit(a, point)
        cast_through(self._everything_solid, a, b, share := np.empty(1))
        return None if share[0] > 1 else self._hit(a, lifted(a + (b - a) * share[0], self.height))

    def add_jump_links(
        self, *, drop: float = 0.0, reach: float = 0.0, rise: float = 0.0, spacing: float | None = None
    ) -> list[int]:
        """Link ledges to floors up to `drop` below, and across gaps of up to `reach` to floors up to `rise` above.

        The links have the types `drop` and `jump`, and are about `spacing` apart. The result is their ids.

        `spacing` is by default the body's height. A link is left out if a wall or a railing is in its way, or if
        it saves little walking.
        """
        spacing = self.height if spacing is None else spacing
        for name, value in {"drop": drop, "reach": reach, "rise": rise, "spacing": spacing}.items():
            if not is_real(value) or not 0 <= value <= 1e6:
                raise UsageError(f"{name} must be a number from 0 to 1e6, not {reprlib.repr(value)}")
        jumps = Jumps(float(drop), float(reach), float(rise), float(spacing), self.climb, self._leeway)
        level, surface = self._everything_solid, self._surface((), 0.0)
        found = jumps_from(self._queries, level, walls_of(*surface.topology[:4]), jumps)
        records = [link_record(start, end, type_, None, False, None) for start, end, type_ in found]
        last = self._add_records(LINKS, records)
        return list(range(last - len(records) + 1, last + 1))

    def __repr__(self) -> str:
        return f"<NavMesh of {len(self._whole.first) - 1} polygons in 3D and {len(self.links)} links>"

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_solids": self._solids}

    _solids: Solids
    _leeway: float  # The most that the mesh stops short of a wall by.

    def _new_queries(self, prices: Prices) -> MapQueries:
        if dict(prices).get("wall"):
            raise UsageError("on a baked mesh, walls cannot have a price: bodies keep to its floors")
        surfaces = self._surfaces_at(prices)
        surfaces.leeway = self._leeway
        return self._level(True).fill_in(surfaces.new_queries())

    @cached_property
    def _everything_solid(self) -> LevelQueries:
        return self._level(False)

    def _level(self, for_sight: bool) -> LevelQueries:
        return LevelQueries(
            self._whole, self._solids, self._revision, partial(weakly(self._prisms), for_sight)
        )

    def _prisms(self, for_sight: bool) -> Prisms:
        """Opaque terrain is as tall as a body."""
        shapes = obstacle_shapes(self._obstacles(for_sight), 0.0, 0.0)
        pieces = [
            piece
            for id_, record in sorted(self._records[AREAS].items())
            if for_sight and id_ and self._terrains.all[int(record[0])].opaque
            for piece in convex_pieces(record, self.height)
        ]
        bands = (
            np.reshape([piece.band for piece in pieces], (-1, 4)) + np.array([0, 0, 0.5, 0.5]) * self.height
        )
        labels = [self._terrains.all[piece.terrain].cost > 0 for piece in pieces]
        cover = shapes_of([piece.outline for piece in pieces], labels, [0.0] * len(pieces), bands)
        cover = cover._replace(firsts=cover.firsts[1:] + shapes.firsts[-1])
        both: list[Any] = list(map(np.concatenate, zip(shapes, cover, strict=True)))
        return Prisms(Shapes(*both))

    def _holds(self, points: Floats) -> Bools:
        nearest_points(self._whole, points, near := np.empty_like(points))
        reach = max(self._leeway, 2 * self.radius)
        return (lengths(near[:, :2], points[:, :2]) <= reach) & (
            np.abs(near - points)[:, 2] < self.height / 2
        )

    def _growth(self, radius: float) -> float:
        return max(radius, self.radius)

    def _shrink(self, radius: float) -> Surface:
        if radius <= self.radius:
            return self._whole
        margins = margins_along(walls_of(*self._whole.topology[:4]), self.height, radius - self.radius)
        return carved(self._whole, shapes_of(*margins), None)


def baked_mesh(vertices: Any, triangles: Any, numbers: tuple[Any, ...], up: Any, terrain: Any) -> BakedMesh:
    """`numbers` are those of `Settings`."""
    if not isinstance(up, str) or up not in ("y", "z"):
        raise UsageError(f'up must be "y" or "z", not {reprlib.repr(up)}')
    Terrains(terrain)  # A slip there should not wait for the bake.
    vertices, triangles = checked_geometry(vertices, triangles)
    vertices = np.ascontiguousarray(vertices[:, [0, 2, 1]]) if up == "y" else vertices.copy()
    points, corners, first = bake(vertices, triangles, settings := Settings(*numbers))
    solids, points = Solids(vertices, triangles.copy()), np.array(points)
    settle(solids, points, float(settings.height))
    cell = chosen_cell_size(settings)
    radius, height, climb = map(float, settings[:3])
    sizes = radius, height, climb, 1.5 * radius + 3 * cell
    return from_parts(BakedParts("y" if up == "y" else "z", *sizes, points, first, corners, solids), terrain)


class BakedParts(NamedTuple):
    """All that a file needs to hold. Points have their height last."""

    up: Literal["y", "z"]
    radius: float
    height: float
    climb: float
    leeway: float
    vertices: Floats
    first: Ints
    corners: Ints
    solids: Solids


def from_parts(parts: BakedParts, terrain: Any) -> BakedMesh:
    mesh = BakedMesh.__new__(BakedMesh)
    mesh.up, mesh.radius, mesh.height, mesh.climb = parts[:4]
    vars(mesh).update(
        _vertices=parts.vertices,
        _whole=Surface(connect_by_index(parts.vertices, parts.first, parts.corners), headroom=parts.height),
        _solids=parts.solids,
        _leeway=parts.leeway,
        _margin=max(parts.radius, parts.leeway / 2),
        _swaps_axes=parts.up == "y",
        _terrains=Terrains(terrain),
    )
    return mesh


def parts_of(mesh: BakedMesh) -> BakedParts:
    own = vars(mesh)
    sizes = mesh.radius, mesh.height, mesh.climb, own["_leeway"]
    return BakedParts(
        mesh.up, *sizes, own["_vertices"], own["_whole"].first, own["_whole"].corners, own["_solids"]
    )
