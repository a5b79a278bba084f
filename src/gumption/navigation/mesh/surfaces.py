"""A mesh as kernels see it at one set of prices, with a surface for each radius, and its queries."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt
from gumption.navigation.map_kernels import (
    ROUTE_PARAMETERS,
    ROUTE_RESULTS,
    TREE_PARAMETERS,
    TREE_RESULTS,
    MapQueries,
    Revision,
    weakly,
)
from gumption.navigation.mesh.geometry import cast_rays, locate, nearest_points
from gumption.navigation.mesh.route_tree import route_tree
from gumption.navigation.mesh.routing import find_route, nearest_in, regions_at
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.topology import walls_of
from gumption.navigation.terrain import FLOOR, WALL
from gumption.navigation.wall_index import Walls, indexed_walls_near

RADII_KEPT = 16
# In place of a radius: what is not opaque, what is that or can be walked on, and all of it with its terrains.
CLEAR, CLEAR_OR_COVER, LABELLED = -1.0, -2.0, -3.0


class _Kept(Struct):
    radius: float
    surface: Surface
    last_used: WritableInt


class MeshSurfaces(Struct):
    """Each world has its own, so that worlds on several threads can share a mesh."""

    kept: Sequence[_Kept]
    made: int  # The clock by which surfaces are `last_used`.
    revision: Revision
    kept_at: int  # The revision that they are for.
    add: Annotated[Callable[[float], None], "void(f8)"]
    walls: Walls
    walls_at: int
    outline: Annotated[Callable[[], None], "void()"]
    leeway: float  # How far off the mesh the end of a path may be.

    def __init__(self, make: Callable[[float], Surface], revision: Revision) -> None:
        self._make, self.add, self.outline = make, weakly(self._add), weakly(self._outline)
        self.kept, self.made, self.revision, self.kept_at, self.walls_at = [], 0, revision, -1, -1
        self._outlined: Surface | None = None

    def _add(self, radius: float) -> None:
        kept = sorted(self.kept, key=lambda one: one.last_used)[-RADII_KEPT - 3 :]
        self.made += 1
        new = _Kept(radius=radius, surface=self._make(radius), last_used=self.made)
        self.kept = [*(kept if self.kept_at == self.revision.number else ()), new]
        self.kept_at = self.revision.number

    def _outline(self) -> None:
        if (surface := self._make(0.0)) is not self._outlined:
            walls = walls_of(*surface.topology[:4])
            heights = walls[:, :, 2] if surface.headroom else None
            self.walls, self._outlined = (
                Walls(walls[:, :, :2].reshape(-1, 4), heights, surface.headroom),
                surface,
            )
        self.walls_at = self.revision.number

    def new_queries(self) -> MapQueries:
        return MapQueries(
            cast=functools.partial(_cast, self),
            sight=functools.partial(_sight, self),
            walkable=functools.partial(_walkable, self),
            nearest=functools.partial(_nearest, self),
            terrain=functools.partial(_terrain, self),
            route=functools.partial(_route, self),
            prepare_routes=functools.partial(_prepare_routes, self),
            regions=functools.partial(_regions, self),
            nearest_among=functools.partial(_nearest_among, self),
            walls_near=functools.partial(_walls_near, self),
            prepare_walls=functools.partial(_prepare_walls, self),
            shares_searches=True,
            route_tree=functools.partial(_route_tree, self),
            is_direct=functools.partial(_is_direct, self),
        )


@kernel
def surface_for(mesh: MeshSurfaces, radius: float) -> Surface:
    for number in range(len(mesh.kept) if mesh.kept_at == mesh.revision.number else 0):
        one = mesh.kept[number]
        if one.radius == radius:
            if one.last_used != mesh.made:  # Threads that only read keep it in their caches.
                one.last_used = mesh.made
            return one.surface
    mesh.add(radius)
    return mesh.kept[len(mesh.kept) - 1].surface


@kernel("void(MeshSurfaces, f8[:, ::1], f8[:, ::1], f8, f8[::1])")
def _cast(mesh: MeshSurfaces, starts: Floats, ends: Floats, radius: float, shares: Floats) -> None:
    cast_rays(surface_for(mesh, radius), starts, ends, shares)


@kernel("void(MeshSurfaces, f8[:, ::1], f8[:, ::1], f8[::1])")
def _sight(mesh: MeshSurfaces, starts: Floats, ends: Floats, shares: Floats) -> None:
    """Cover such as tall grass does not hinder one who stands in it."""
    clear, with_cover, holder = (
        surface_for(mesh, CLEAR),
        surface_for(mesh, CLEAR_OR_COVER),
        memory.empty((1, 1), np.int64),
    )
    cast_rays(clear, starts, ends, shares)
    for i in range(len(shares)):
        if shares[i] == 0:
            locate(clear, starts[i : i + 1], holder)
            if holder[0, 0] < 0:
                cast_rays(with_cover, starts[i : i + 1], ends[i : i + 1], shares[i : i + 1])


@kernel("void(MeshSurfaces, f8[:, ::1], f8, b1[::1])")
def _walkable(mesh: MeshSurfaces, points: Floats, radius: float, fits: Bools) -> None:
    holders = memory.empty((len(points), 1), np.int64)
    locate(surface_for(mesh, radius), points, holders)
    for i in range(len(points)):
        fits[i] = holders[i, 0] >= 0


@kernel("void(MeshSurfaces, f8[:, ::1], i8[::1])")
def _terrain(mesh: MeshSurfaces, points: Floats, numbers: Ints) -> None:
    surface, holders = surface_for(mesh, LABELLED), memory.empty((len(points), 1), np.int64)
    locate(surface, points, holders)
    for i in range(len(points)):
        numbers[i] = (
            WALL if holders[i, 0] < 0 else surface.terrains[holders[i, 0]] if len(surface.terrains) else FLOOR
        )


@kernel("void(MeshSurfaces, f8[:, ::1], f8, f8[:, ::1])")
def _nearest(mesh: MeshSurfaces, points: Floats, radius: float, moved: Floats) -> None:
    nearest_points(surface_for(mesh, radius), points, moved)


@kernel("i8[::1](MeshSurfaces, f8[:, ::1], i8, f8)")
def _regions(mesh: MeshSurfaces, points: Floats, i: int, radius: float) -> Ints:
    return regions_at(surface_for(mesh, radius), points, i)


@kernel("f8[:, ::1](MeshSurfaces, f8[:, ::1], i8, f8, i8[::1])")
def _nearest_among(mesh: MeshSurfaces, points: Floats, i: int, radius: float, labels: Ints) -> Floats:
    return nearest_in(surface_for(mesh, radius), points, i, labels)


@kernel(f"{ROUTE_RESULTS}(MeshSurfaces, {ROUTE_PARAMETERS})")
def _route(
    mesh: MeshSurfaces,
    starts: Floats,
    goals: Floats,
    i: int,
    radius: float,
    smooth: bool,
    partial: bool,
    budget: int,
    worker: int,
) -> tuple[int, Floats, int, float]:
    return find_route(surface_for(mesh, radius), starts, goals, i, partial, budget, mesh.leeway)


@kernel(f"{TREE_RESULTS}(MeshSurfaces, {TREE_PARAMETERS})")
def _route_tree(
    mesh: MeshSurfaces, starts: Floats, goal: Floats, radius: float, budget: int
) -> tuple[Floats, Ints, Floats, int]:
    return route_tree(surface_for(mesh, radius), starts, goal, budget)


@kernel("void(MeshSurfaces, f8[:, ::1], f8[:, ::1], f8, b1[::1])")
def _is_direct(mesh: MeshSurfaces, starts: Floats, ends: Floats, radius: float, direct: Bools) -> None:
    surface, shares = surface_for(mesh, radius), memory.empty(len(direct), np.float64)
    cast_rays(surface, starts, ends, shares)
    for i in range(len(direct)):
        direct[i] = shares[i] > 1 and len(surface.weights) == 0


@kernel("void(MeshSurfaces, f8, i8)")
def _prepare_routes(mesh: MeshSurfaces, radius: float, workers: int) -> None:
    surface = surface_for(mesh, radius)
    if not surface.has_engine:
        surface.build_engine()


@kernel("void(MeshSurfaces)")
def _prepare_walls(mesh: MeshSurfaces) -> None:
    if mesh.walls_at != mesh.revision.number:
        mesh.outline()


@kernel("i8(MeshSurfaces, f8, f8, f8, f8, f8[:, ::1])")
def _walls_near(mesh: MeshSurfaces, x: float, y: float, height: float, reach: float, lines: Floats) -> int:
    return indexed_walls_near(mesh.walls, x, y, height, reach, lines)
