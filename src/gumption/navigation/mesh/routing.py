"""One path on a mesh, without links."""

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.mesh.geometry import nearest_edge_points, sides_at
from gumption.navigation.mesh.polyanya_kernels import search
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.weighted import weighted_search
from gumption.navigation.queries import copy_points
from gumption.navigation.statuses import ALREADY_THERE, FOUND, OUT_OF_BUDGET, PARTIAL, UNREACHABLE


@kernel("(i8, f8[:, ::1], i8, f8)(Surface, f8[:, ::1], f8[:, ::1], i8, b1, i8)")
def find_route(
    surface: Surface, starts: Floats, goals: Floats, i: int, partial: bool, budget: int
) -> tuple[int, Floats, int, float]:
    start, goal, sources, targets = (
        starts[i],
        goals[i],
        sides_at(surface, starts, i),
        sides_at(surface, goals, i),
    )
    spare, is_reachable = memory.empty((len(surface.corners) + 2, 2), np.float64), False
    for source in sources:
        for target in targets:
            is_reachable |= surface.components[source] == surface.components[target]
    if not is_reachable:
        if not (partial and len(sources)):
            return UNREACHABLE, spare[:0], 0, 0.0
        nearest = nearest_in(surface, goals, i, regions_at(surface, starts, i))
        goal, targets = nearest[0], sides_at(surface, nearest, 0)
    status, points, steps, cost = _walk(surface, start, sources, goal, targets, budget, spare)
    return PARTIAL if not is_reachable and status in (FOUND, ALREADY_THERE) else status, points, steps, cost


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
    found: Floats = memory.empty((1, 2), np.float64)
    nearest_edge_points(surface, allowed, points[i : i + 1], found)
    return found


@kernel("(i8, f8[:, ::1], i8, f8)(Surface, f8[::1], i8[::1], f8[::1], i8[::1], i8, f8[:, ::1])")
def _walk(
    surface: Surface, start: Floats, sources: Ints, goal: Floats, targets: Ints, budget: int, spare: Floats
) -> tuple[int, Floats, int, float]:
    """The status, points, steps and cost of the cheapest path.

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
                best, points, least = FOUND, memory.empty((count, 2), np.float64), length
                copy_points(points, 0, spare[:count])
    return best, points, steps, least
