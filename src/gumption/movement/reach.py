"""Whether a route would be found, judged by connected regions. Its ends are fitted as in `route_kernels.py`."""

from __future__ import annotations

import numpy as np

from gumption.movement.body import Body
from gumption.movement.legs import is_on_link, next_point
from gumption.movement.navigator import Navigator
from gumption.movement.route import FOLLOWING, STATE
from gumption.movement.route_kernels import stands_for_goal
from gumption.movement.wall_escape import nearest_exits
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.link_graph import ENTRY, EXIT
from gumption.navigation.link_search import have_common_label, is_any_reached, regions_reached
from gumption.navigation.map_kernels import MapQueries, link_graph
from gumption.navigation.points import starts_and_ends
from gumption.navigation.waypoint_kernels import LinkedPoints, nearest_waypoint
from gumption.navigation.waypoints import WaypointGraph, one_way_roads
from gumption.senses.world_map import WorldMap


class Reach(Struct):
    world_map: WorldMap
    radius: float
    navigator: Navigator | None
    roads: LinkedPoints | None  # A waypoint graph with one-way roads, which may not lead all over a region.

    def __init__(self, world_map: WorldMap, body: Body | None) -> None:
        self.world_map, self.radius = world_map, body.radius if body else 0.0
        self.navigator = body.navigator if body else None
        self.roads = one_way_roads(world_map.map) if isinstance(world_map.map, WaypointGraph) else None


@kernel("f8[:, ::1](Reach, u4[::1], f8[:, ::1])")
def are_reachable(reach: Reach, rows: Rows, given: Floats) -> Floats:
    """Given a position, a goal and the distance that counts as arriving."""
    (starts, goals), first = starts_and_ends(given), 0
    results: Floats = memory.zeros((1, len(rows)), np.float64)
    goals = _fitted_goals(reach, goals, given[len(given) - 1])
    while first < len(rows):  # An agent's questions come together, and share the work on their start.
        marked, last = memory.mark(), first + 1
        while last < len(rows) and rows[last] == rows[first] and _is_same(starts, first, starts, last):
            last += 1
        start = _fitted_start(reach, np.int64(rows[first]), starts[first : first + 1])  # type: ignore[arg-type]
        if len(start) and reach.roads is not None:
            _mark_by_roads(reach.world_map.kernels, reach.roads, start, goals[first:last], results[0][first:])
        elif len(start):
            _mark_connected(
                reach.world_map.kernels, reach.radius, start, goals[first:last], results[0][first:]
            )
        memory.release(marked)
        first = last
    return results


@kernel
def _is_same(a: Floats, i: int, b: Floats, j: int) -> bool:
    same = True
    for axis in range(a.shape[1]):
        same &= a[i, axis] == b[j, axis]
    return same


@kernel("f8[:, ::1](Reach, f8[:, ::1], f8[::1])")
def _fitted_goals(reach: Reach, goals: Floats, within: Floats) -> Floats:
    world_map = reach.world_map
    fitted, walkable = world_map.nearest(goals, reach.radius), world_map.walkable(goals, 0.0)
    for i in range(len(goals)):
        if not stands_for_goal(world_map, reach.radius, fitted, goals, i, walkable[i], within[i]):
            memory.copy_into(fitted[i], goals[i])
    return fitted


@kernel("f8[:, ::1](Reach, i8, f8[:, ::1])")
def _fitted_start(reach: Reach, row: int, here: Floats) -> Floats:
    """One point, or none for a body that cannot get to the nearest place with room for it."""
    world_map, navigator = reach.world_map, reach.navigator
    if navigator is not None:
        data, end = navigator.table.data, memory.empty(here.shape, np.float64)
        is_bound = data[navigator.first + STATE, row] == FOLLOWING and is_on_link(navigator, data, row)
        for axis in range(here.shape[1]):
            is_bound &= here[0, axis] == data[navigator.pos[axis], row]  # A planner may ask from elsewhere.
            end[0, axis] = data[next_point(navigator, data, row) + axis, row]
        if is_bound:
            here = end
        elif not world_map.walkable(here, 0.0)[0]:
            here = nearest_exits(navigator, here)
    floor = world_map.nearest(here, 0.0)
    roomy = world_map.nearest(floor, reach.radius)
    if not _is_same(floor, 0, roomy, 0):
        leads = memory.zeros(1, np.float64)
        _mark_connected(world_map.kernels, 0.0, floor, roomy, leads)
        if not leads[0]:
            return roomy[:0]
    return roomy


@kernel("void(MapQueries, f8, f8[:, ::1], f8[:, ::1], f8[::1])")
def _mark_connected(queries: MapQueries, radius: float, start: Floats, goals: Floats, marks: Floats) -> None:
    sources, missing = queries.regions(start, 0, radius), False
    for i in range(len(goals)):
        targets = queries.regions(goals, i, radius)
        marks[i] = have_common_label(sources, targets)
        missing |= len(targets) > 0 and marks[i] == 0
    squeezes = radius > queries.squeezes_above
    if missing and len(sources) and (queries.revision.links or squeezes):
        graph = link_graph(queries, radius, squeezes)
        reached = regions_reached(graph, sources, len(graph.costs))
        for i in range(len(goals)):
            if marks[i] == 0:
                marks[i] = is_any_reached(graph, reached, queries.regions(goals, i, radius))


@kernel("void(MapQueries, LinkedPoints, f8[:, ::1], f8[:, ::1], f8[::1])")
def _mark_by_roads(
    queries: MapQueries, roads: LinkedPoints, start: Floats, goals: Floats, marks: Floats
) -> None:
    """Floods the graph once for all the goals."""
    source = nearest_waypoint(roads, start, 0)
    if source < 0:
        return
    reached: Bools = memory.zeros(len(roads.points), np.bool_)
    links, stack, size = memory.empty((0, 2), np.int64), memory.empty(len(reached), np.int64), 1
    if queries.revision.links:
        graph = link_graph(queries, 0.0, False)
        links = memory.empty((graph.link_count, 2), np.int64)
        for way in range(len(links)):
            links[way, 0] = nearest_waypoint(roads, graph.points[way], ENTRY)
            links[way, 1] = nearest_waypoint(roads, graph.points[way], EXIT)
    stack[0], reached[source] = source, True
    while size:
        size -= 1
        here = stack[size]
        for there in roads.targets[roads.firsts[here] : roads.firsts[here + 1]]:
            if not reached[there]:
                reached[there], stack[size], size = True, there, size + 1
        for way in range(0 if size else len(links)):
            if (
                min(links[way, 0], links[way, 1]) >= 0
                and reached[links[way, 0]]
                and not reached[links[way, 1]]
            ):
                reached[links[way, 1]], stack[size], size = True, links[way, 1], size + 1
    for i in range(len(goals)):
        target = nearest_waypoint(roads, goals, i)
        marks[i] = target >= 0 and reached[target]
