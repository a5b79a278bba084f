"""A mesh as kernels see it, with a router for each radius, and its queries."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt
from gumption.navigation.mesh.geometry import cast_rays, locate, nearest_points
from gumption.navigation.mesh.link_search import find_route
from gumption.navigation.mesh.route_tree import route_tree
from gumption.navigation.mesh.routing import Router
from gumption.navigation.queries import (
    ROUTE_PARAMETERS,
    ROUTE_RESULTS,
    TREE_PARAMETERS,
    TREE_RESULTS,
    MapQueries,
    Revision,
    weakly,
)

RADII_KEPT = 16


class RadiusRouter(Struct):
    radius: float
    router: Router
    last_used: WritableInt


class MeshRouters(Struct):
    """Each world has its own, so that worlds on several threads can share a mesh."""

    routers: Sequence[RadiusRouter]
    routers_made: int  # The clock by which routers are `last_used`.
    add_router: Annotated[Callable[[float], None], "void(f8)"]

    def __init__(self, router_for: Callable[[float], Router]) -> None:
        self._router_for, self.add_router = router_for, weakly(self._add_router)
        self.routers, self.routers_made = [], 0
        self._add_router(0.0)

    def _add_router(self, radius: float) -> None:
        kept = sorted(self.routers, key=lambda one: one.last_used)[-RADII_KEPT:]
        self.routers_made += 1
        self.routers = [
            *kept,
            RadiusRouter(radius=radius, router=self._router_for(radius), last_used=self.routers_made),
        ]

    def new_queries(self) -> MapQueries:
        return MapQueries(
            revision=Revision(number=0),
            cast=functools.partial(_cast, self),
            walkable=functools.partial(_walkable, self),
            nearest=functools.partial(_nearest, self),
            route=functools.partial(_route, self),
            prepare_routes=functools.partial(_prepare_routes, self),
            shares_searches=not self._router_for(0.0).links,
            route_tree=functools.partial(_route_tree, self),
            is_direct=functools.partial(_is_direct, self),
        )


@kernel
def _router(mesh: MeshRouters, radius: float) -> Router:
    for number in range(len(mesh.routers)):
        one = mesh.routers[number]
        if one.radius == radius:
            if one.last_used != mesh.routers_made:  # Threads that only read keep it in their caches.
                one.last_used = mesh.routers_made
            return one.router
    mesh.add_router(radius)
    return mesh.routers[len(mesh.routers) - 1].router


@kernel("void(MeshRouters, f8[:, ::1], f8[:, ::1], f8, f8[::1])")
def _cast(mesh: MeshRouters, starts: Floats, ends: Floats, radius: float, shares: Floats) -> None:
    cast_rays(_router(mesh, radius).surface, starts, ends, shares)


@kernel("void(MeshRouters, f8[:, ::1], f8, b1[::1])")
def _walkable(mesh: MeshRouters, points: Floats, radius: float, fits: Bools) -> None:
    holders = memory.empty((len(points), 1), np.int64)
    locate(_router(mesh, radius).surface, points, holders)
    for i in range(len(points)):
        fits[i] = holders[i, 0] >= 0


@kernel("void(MeshRouters, f8[:, ::1], f8, f8[:, ::1])")
def _nearest(mesh: MeshRouters, points: Floats, radius: float, moved: Floats) -> None:
    nearest_points(_router(mesh, radius).surface, points, moved)


@kernel(f"{ROUTE_RESULTS}(MeshRouters, {ROUTE_PARAMETERS})")
def _route(
    mesh: MeshRouters,
    starts: Floats,
    goals: Floats,
    i: int,
    radius: float,
    smooth: bool,
    partial: bool,
    budget: int,
    worker: int,
) -> tuple[int, Floats, int, float]:
    return find_route(_router(mesh, radius), starts, goals, i, partial, budget)


@kernel(f"{TREE_RESULTS}(MeshRouters, {TREE_PARAMETERS})")
def _route_tree(
    mesh: MeshRouters, starts: Floats, goal: Floats, radius: float, budget: int
) -> tuple[Floats, Ints, Floats, int]:
    return route_tree(_router(mesh, radius), starts, goal, budget)


@kernel("void(MeshRouters, f8[:, ::1], f8[:, ::1], f8, b1[::1])")
def _is_direct(mesh: MeshRouters, starts: Floats, ends: Floats, radius: float, direct: Bools) -> None:
    shares = memory.empty(len(direct), np.float64)
    _cast(mesh, starts, ends, radius, shares)
    for i in range(len(direct)):
        direct[i] = shares[i] > 1


@kernel("void(MeshRouters, f8, i8)")
def _prepare_routes(mesh: MeshRouters, radius: float, workers: int) -> None:
    surface = _router(mesh, radius).surface
    if not surface.has_engine:
        surface.build_engine()
