"""A mesh's areas and obstacles, and the surfaces that they leave for each body."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import starmap
from typing import Any, Self

import numpy as np

from gumption.core.arguments import is_real
from gumption.core.errors import UsageError
from gumption.core.vectors import Vec2, Vec3
from gumption.native.arrays import Bools, Floats
from gumption.navigation.base import Map, Point, checked_radius
from gumption.navigation.cache import Cache
from gumption.navigation.edits import AREAS, LONGEST_RECORD, OBSTACLES, Record
from gumption.navigation.link_fitting import LINK_REACH
from gumption.navigation.map_kernels import MapQueries, weakly
from gumption.navigation.mesh.areas import Area, Piece, convex_pieces, outside_of, priced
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
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.surfaces import CLEAR_OR_COVER, LABELLED, RADII_KEPT, MeshSurfaces
from gumption.navigation.points import lengths
from gumption.navigation.terrain import FLOOR, WALL, Prices, checked_flag


class EditableMesh(Map):
    """The part of a `NavMesh` that changes in play."""

    _whole: Surface  # The mesh as it was made.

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
        if height is not None and not (is_real(height) and 0 < height <= 1e9):
            raise UsageError(f"height must be a number above 0 and up to 1e9, not {reprlib.repr(height)}")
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
        opaque = checked_flag(opaque, "opaque")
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
            np.add.reduceat(mesh.vertices[mesh.corners], mesh.first[:-1].astype(np.intp))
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
        """What is left of the whole mesh for a body of this radius."""
        raise NotImplementedError
