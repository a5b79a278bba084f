"""The walkable area of a mesh for one agent radius: point location, raycasts and paths without links."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.base import ALREADY_THERE, FOUND, OUT_OF_BUDGET, UNREACHABLE
from gumption.navigation.mesh.geometry import BucketedMesh, cast_rays, locate, nearest_points, sides_at
from gumption.navigation.mesh.polyanya import Polyanya
from gumption.navigation.mesh.polyanya_kernels import search
from gumption.navigation.mesh.topology import Topology
from gumption.navigation.queries import copy_points, weakly


class MeshPoint(NamedTuple):
    """A point, with its polygons as `sides_at` gives them."""

    point: tuple[float, float]
    polygons: tuple[int, ...]


class Surface(BucketedMesh):
    engine: Polyanya
    has_engine: bool
    build_engine: Annotated[Callable[[], None], "void()"]

    def __init__(self, topology: Topology) -> None:
        super().__init__(topology)
        self.topology, self.tolerance = topology, float(self.frame[5])
        self.has_engine, self.build_engine = False, weakly(self._build_engine)

    def __reduce__(self) -> Any:
        return Surface, (self.topology,)

    def _build_engine(self) -> None:
        engine = Polyanya(*self.topology[:4])
        if not self.has_engine:  # A world on another thread may be searching with its own by now.
            self.engine, self.has_engine = engine, True

    def locate(self, points: Floats, most: int = 1) -> Ints:
        """For each point a row of the lowest polygons that hold it, filled up with -1."""
        found = np.empty((len(points), most), np.int64)
        locate(self, points, found)
        return found

    def place(self, point: Floats) -> MeshPoint:
        x, y = point.tolist()
        return MeshPoint((x, y), tuple(sides_at(self, np.array([point]), 0).tolist()))

    def nearest(self, points: Floats) -> Floats:
        found = np.empty_like(points)
        nearest_points(self, points, found)
        return found

    def cast(self, starts: Floats, ends: Floats) -> Floats:
        shares = np.empty(len(starts))
        cast_rays(self, starts, ends, shares)
        return shares


@kernel("(i8, f8[:, ::1], i8, f8)(Surface, f8[::1], i8[::1], f8[::1], i8[::1], i8, f8[:, ::1])")
def walk(
    surface: Surface, start: Floats, sources: Ints, goal: Floats, targets: Ints, budget: int, spare: Floats
) -> tuple[int, Floats, int, float]:
    """The status, points, steps and length of the shortest path that uses no off-mesh link.

    Each end comes with its polygons. `spare` is overwritten, and has two rows more than the mesh has corners.
    """
    if len(sources) and start[0] == goal[0] and start[1] == goal[1]:
        points = memory.empty((1, 2), np.float64)
        memory.copy_into(points[0], start)
        return ALREADY_THERE, points, 0, 0.0
    if not surface.has_engine:
        surface.build_engine()
    best, points, steps, least = int(UNREACHABLE), spare[:0], 0, 0.0
    for source in sources:
        for target in targets:
            if surface.components[source] != surface.components[target]:
                continue
            status, count, taken, length = search(
                surface.engine, start, goal, source, target, budget - steps, spare
            )
            steps += taken
            if status == OUT_OF_BUDGET:
                return OUT_OF_BUDGET, spare[:0], steps, 0.0
            if status == FOUND and (best != FOUND or length < least):
                best, points, least = FOUND, memory.empty((count, 2), np.float64), length
                copy_points(points, 0, spare[:count])
    return best, points, steps, least
