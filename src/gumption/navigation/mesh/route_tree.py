"""The shortest routes of many agents to one goal on a mesh, from one Polyanya search that begins at the goal."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.map_kernels import NO_ROUTE, ROOT, TREE_RESULTS
from gumption.navigation.mesh.cones import DISTANCE, PARENT
from gumption.navigation.mesh.geometry import sides_at
from gumption.navigation.mesh.polyanya_kernels import search_many
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.points import copy_points


@kernel(f"{TREE_RESULTS}(Surface, f8[:, ::1], f8[:, ::1], i8)")
def route_tree(
    surface: Surface, starts: Floats, goal: Floats, budget: int
) -> tuple[Floats, Ints, Floats, int]:
    """Those who stand on a fence, and all on ground of unequal costs, are left to their own searches."""
    root, steps = len(starts), 0
    room = root + 1 + len(surface.corners)
    points, onward = memory.empty((room, 2), np.float64), memory.empty(room, np.int64)
    costs, polygons = memory.empty(room, np.float64), memory.empty(root, np.int64)
    copy_points(points, 0, starts)
    copy_points(points, root, goal)
    onward[root], costs[root], used, members = ROOT, 0.0, root + 1, 0
    sources = sides_at(surface, goal, 0)
    for i in range(root):
        onward[i], costs[i], polygons[i] = NO_ROUTE, math.inf, -1
        if len(sources) == 1 and len(surface.weights) == 0:
            sides = sides_at(surface, starts, i)
            apart = starts[i, 0] != goal[0, 0] or starts[i, 1] != goal[0, 1]
            if apart and len(sides) == 1 and surface.components[sides[0]] == surface.components[sources[0]]:
                polygons[i], members = sides[0], members + 1
    if members:
        if not surface.has_engine:
            surface.build_engine()
        roots, seen_from, steps = search_many(
            surface.engine, goal[0], sources[0], starts, polygons, costs, budget
        )
        nodes = memory.zeros(len(roots), np.int64)
        nodes[-1] = root
        for i in range(root):
            node, corner = i, seen_from[i]
            while corner >= 0 and not nodes[corner]:
                points[used, 0], points[used, 1] = roots[corner, 0], roots[corner, 1]
                onward[node] = nodes[corner] = used
                costs[used] = roots[corner, DISTANCE]
                node, corner, used = used, int(roots[corner, PARENT]), used + 1
            if corner >= 0:
                onward[node] = nodes[corner]
    return points[:used], onward[:used], costs[:used], steps
