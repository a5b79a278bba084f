"""One path on a mesh, without links."""

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.mesh.floors import is_beside
from gumption.navigation.mesh.geometry import nearest_edge_points, nearest_points, sides_at
from gumption.navigation.mesh.polyanya_kernels import search
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.weighted import weighted_search
from gumption.navigation.points import copy_points, path_length
from gumption.navigation.statuses import ALREADY_THERE, FOUND, OUT_OF_BUDGET, PARTIAL, UNREACHABLE


@kernel("(i8, f8[:, ::1], i8, f8)(Surface, f8[:, ::1], f8[:, ::1], i8, b1, i8, f8)")
def find_route(
    surface: Surface, starts: Floats, goals: Floats, i: int, partial: bool, budget: int, leeway: float
) -> tuple[int, Floats, int, float]:
    """An end that is off the surface is moved onto it, if that is no further than `leeway` along its floor."""
    start, sources = _placed(surface, starts, i, leeway)
    goal, targets = _placed(surface, goals, i, leeway)
    spare, is_reachable = memory.empty((len(surface.corners) + 2, len(start)), np.float64), False
    for source in sources:
        for target in targets:
            is_reachable |= surface.components[source] == surface.components[target]
    if not is_reachable:
        if not (partial and len(sources)):
            return UNREACHABLE, spare[:0], 0, 0.0
        regions = memory.empty(len(sources), np.int64)
        for k in range(len(sources)):
            regions[k] = surface.components[sources[k]]
        nearest = nearest_in(surface, goals, i, regions)
        goal, targets = nearest[0], sides_at(surface, nearest, 0)
    status, points, steps, cost = _walk(surface, start, sources, goal, targets, budget, spare)
    return PARTIAL if not is_reachable and status in (FOUND, ALREADY_THERE) else status, points, steps, cost


@kernel("(f8[::1], i8[::1])(Surface, f8[:, ::1], i8, f8)")
def _placed(surface: Surface, points: Floats, i: int, leeway: float) -> tuple[Floats, Ints]:
    sides = sides_at(surface, points, i)
    if len(sides) == 0 and leeway > 0:
        near = memory.empty((1, 3), np.float64)
        nearest_points(surface, points[i : i + 1], near)
        if is_beside(points[i], near[0], leeway, surface.headroom):
            return near[0], sides_at(surface, near, 0)
    return points[i], sides


@kernel("i8[::1](Surface, f8[:, ::1], i8)")
def regions_at(surface: Surface, points: Floats, i: int) -> Ints:
    sides = sides_at(surface, points, i)
    for k in range(len(sides)):
        sides[k] = surface.components[sides[k]]
    return sides


@kernel("f8[:, ::1](Surface, f8[:, ::1], i8, i8[::1])")
def nearest_in(surface: Surface, points: Floats, i: int, regions: Ints) -> Floats:
    """For a point that is in none of the regions."""
    allowed = memory.zeros(surface.component_count, np.bool_)
    for region in regions:
        allowed[region] = True
    found: Floats = memory.empty((1, points.shape[1]), np.float64)
    nearest_edge_points(surface, allowed, points[i : i + 1], found)
    return found


@kernel("(i8, f8[:, ::1], i8, f8)(Surface, f8[::1], i8[::1], f8[::1], i8[::1], i8, f8[:, ::1])")
def _walk(
    surface: Surface, start: Floats, sources: Ints, goal: Floats, targets: Ints, budget: int, spare: Floats
) -> tuple[int, Floats, int, float]:
    """The status, points, steps and cost of the cheapest path.

    Each end comes with its polygons. `spare` is overwritten, and has two rows more than the mesh has corners.
    """
    is_above = surface.headroom > 0 and len(sources) > 0 and len(targets) > 0 and sources[0] != targets[0]
    if len(sources) and start[0] == goal[0] and start[1] == goal[1] and not is_above:
        points = memory.empty((1, len(start)), np.float64)
        memory.copy_into(points[0], start)
        return ALREADY_THERE, points, 0, 0.0
    if not surface.has_engine:
        surface.build_engine()
    best, points, steps, least = int(UNREACHABLE), spare[:0], 0, 0.0
    for source in sources:
        for target in targets:
            if surface.components[source] != surface.components[target]:
                continue
            if len(surface.weights):
                status, count, taken, length = weighted_search(
                    surface, start, goal, source, target, budget - steps, spare
                )
            else:
                status, count, taken, length = search(
                    surface.engine, start, goal, source, target, budget - steps, spare
                )
                length *= surface.least
            steps += taken
            if status == OUT_OF_BUDGET:
                return OUT_OF_BUDGET, spare[:0], steps, 0.0
            if status == FOUND and (best != FOUND or length < least):
                best, points, least = FOUND, memory.empty((count, len(start)), np.float64), length
                copy_points(points, 0, spare[:count])
    if surface.headroom and best == FOUND:  # The search measures it as seen from above.
        flat = 0.0
        for k in range(1, len(points)):
            x, y = points[k, 0] - points[k - 1, 0], points[k, 1] - points[k - 1, 1]
            flat += math.sqrt(x * x + y * y)
        least *= path_length(points) / flat if flat > 0 else 1.0
    return best, points, steps, least
