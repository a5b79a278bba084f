"""The walkable area of a mesh for one agent radius: point location, raycasts and paths without links."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gumption.native.arrays import Bools, Floats, Ints
from gumption.navigation.base import ALREADY_THERE, FOUND, OUT_OF_BUDGET, UNREACHABLE
from gumption.navigation.mesh.geometry import bucketed, cast_rays, locate, nearest_edge_points
from gumption.navigation.mesh.polyanya import Polyanya
from gumption.navigation.mesh.topology import Topology

NO_POINTS: Floats = np.empty((0, 2))


class MeshPoint(NamedTuple):
    """A point, with one polygon for each side of a wall that it is on: none if it is off the mesh.

    There are several on a fence, or where two obstacles touch. `components` has the component of each.
    """

    point: tuple[float, float]
    polygons: tuple[int, ...]
    components: tuple[int, ...]


class MeshPath(NamedTuple):
    status: int
    points: Floats = NO_POINTS
    steps: int = 0
    cost: float = 0.0


class Surface:
    def __init__(self, topology: Topology) -> None:
        self.topology = topology
        self.components = topology.components
        self.component_count = int(self.components.max(initial=-1)) + 1
        self._mesh = bucketed(topology)
        self.tolerance = float(self._mesh.frame[5])
        self._fullest_bucket = int(np.diff(self._mesh.offsets).max())
        self._stamps = np.zeros(len(self.components) + 1, np.int64)
        self._stack = np.empty(len(self.components), np.int64)

    @cached_property
    def engine(self) -> Polyanya:
        return Polyanya(*self.topology[:4])

    def locate(self, points: Floats, most: int = 1) -> Ints:
        """For each point a row of the lowest polygons that hold it, filled up with -1."""
        found = np.empty((len(points), most), np.int64)
        locate(*self._mesh, points, found)
        return found

    def place(self, point: Floats) -> MeshPoint:
        row = self.locate(np.array([point]), self._fullest_bucket + 1)[0].tolist()
        left = row[: row.index(-1)]
        first, neighbours = self.topology.first, self.topology.neighbours
        sides = []
        while left:
            fan = [left.pop(0)]
            sides.append(fan[0])
            while fan and left:
                polygon = fan.pop()
                across = neighbours[first[polygon] : first[polygon + 1]].tolist()
                fan += [other for other in left if other in across]
                left = [other for other in left if other not in across]
        x, y = point.tolist()
        return MeshPoint((x, y), tuple(sides), tuple(int(self.components[side]) for side in sides))

    def nearest(self, points: Floats) -> Floats:
        found = points.copy()
        outside = self.locate(points)[:, 0] < 0
        if outside.any():
            found[outside] = self.nearest_on_walls(points[outside], np.ones(self.component_count, np.bool_))
        return found

    def nearest_on_walls(self, points: Floats, allowed: Bools) -> Floats:
        found = np.empty_like(points)
        nearest_edge_points(*self._mesh, self.components, allowed, points, found)
        return found

    def cast(self, starts: Floats, ends: Floats) -> Floats:
        shares = np.empty(len(starts))
        cast_rays(*self._mesh, self._stamps, self._stack, starts, ends, shares)
        return shares

    def walk(self, start: MeshPoint, goal: MeshPoint, budget: int) -> MeshPath:
        """The shortest path that uses no off-mesh link."""
        if start.polygons and start.point == goal.point:
            return MeshPath(ALREADY_THERE, np.array([start.point]))
        best, steps = MeshPath(UNREACHABLE), 0
        for source, component in zip(start.polygons, start.components, strict=True):
            for target, other in zip(goal.polygons, goal.components, strict=True):
                if component != other:
                    continue
                ends, polygons = np.array([start.point, goal.point]), np.array([source, target], np.int64)
                found = self.engine.search(
                    ends[:1], ends[1:], polygons[:1], polygons[1:], budget - steps, math.inf
                )
                status, cost = int(found.statuses[0]), float(found.costs[0])
                steps += int(found.steps[0])
                if status == OUT_OF_BUDGET:
                    return MeshPath(OUT_OF_BUDGET, steps=steps)
                if status == FOUND and (best.status != FOUND or cost < best.cost):
                    best = MeshPath(FOUND, found.points, 0, cost)
        return best._replace(steps=steps)
