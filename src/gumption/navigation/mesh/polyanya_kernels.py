"""Polyanya (Cui, Harabor and Grastien, 2017): A* over the cones of view from the start and from corners.

A node is a cone (`cones.py`) or a corner. A corner is expanded once, into the area that it hides. Doors to
zones that are not on the way (`zones.py`) count as walls. A step is one look into one polygon.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.heap import float_key, key_float, peek, pop, push
from gumption.native.kernel import kernel
from gumption.navigation.mesh.cones import (
    DISTANCE,
    EDGE,
    LEFT_X,
    LEFT_Y,
    PARENT,
    RIGHT_X,
    RIGHT_Y,
    ROOT,
    X,
    Y,
    estimate_cone,
    expand_corner,
    hidden_side,
    is_beaten,
    side,
    write_cone,
)
from gumption.navigation.mesh.half_edges import (
    AROUND,
    CORNER,
    FAN,
    NEXT,
    POLYGON,
    TWIN,
    Edges,
    HalfEdgeMesh,
    fixed_width,
)
from gumption.navigation.mesh.zones import open_way
from gumption.navigation.points import norm
from gumption.navigation.statuses import FOUND, NO_ROOM, OUT_OF_BUDGET, UNREACHABLE

HOLDS_START, HOLDS_GOAL = 1, 2  # Bits in `marks`, for each polygon.
_CORNER_NODE = -1  # As a node's ROOT. Its EDGE is then the corner.
# In the heap: the estimate and the negated node, so that of equal estimates the newest comes first.
HEAP_ENTRY = 2

# A point this many times the rounding error from an edge is on it.
ON_EDGE = 256.0
# A way must be shorter by this many times the rounding error to rule out another.
SHORTER = 2.0**18

_u: Any = np.uint64  # An unsigned index skips the test for a negative one.


@kernel(inline=True)
def _queue(heap: Ints, size: int, estimate: float, node: int) -> int:
    return push(heap, size, (float_key(estimate), -node))


@kernel
def _mark_containing(
    edges: Edges,
    points: Floats,
    marks: Ints,
    queue: Ints,
    bit: int,
    edge: int,
    x: float,
    y: float,
    near: float,
) -> int:
    """Mark the polygons that hold the point, from that of `edge` on. Queue an edge of each, and count them."""
    marks[edges[edge, POLYGON]] |= bit
    queue[0] = edge
    done, count = 0, 1
    while done < count:
        k = begin = queue[done]
        done += 1
        while True:
            after, other = edges[k, NEXT], -1
            px, py = x - points[k, X], y - points[k, Y]
            ex, ey = points[after, X] - points[k, X], points[after, Y] - points[k, Y]
            at_vertex = abs(px) + abs(py) <= near
            if at_vertex:
                other = edges[k, AROUND]
            elif (
                ex * py - ey * px <= near * (abs(ex) + abs(ey))
                and 0 <= ex * px + ey * py <= ex * ex + ey * ey
            ):
                other = edges[k, TWIN]
            while other >= 0 and other != k:
                if not marks[edges[other, POLYGON]] & bit:
                    marks[edges[other, POLYGON]] |= bit
                    queue[count] = other
                    count += 1
                other = edges[other, AROUND] if at_vertex else -1
            k = after
            if k == begin:
                break
    return count


@kernel
def _search(
    mesh: HalfEdgeMesh,
    roots: Floats,
    marks: Ints,
    is_open: Bools,
    holders: Ints,
    room: int,
    goal_x: float,
    goal_y: float,
    budget: int,
    targets: Floats | None,
    firsts: Ints,
) -> tuple[int, int, int]:
    """The status, the steps, and the root that sees the goal.

    With `targets` the goal only steers the search, which ends once it has the shortest way to each of them.
    Those in polygon p are `targets[firsts[p]:firsts[p + 1]]`.
    """
    edges, points, zones = fixed_width(mesh.edges), mesh.points, mesh.zones
    error, spare = mesh.error, mesh.spare
    nodes, heap = memory.empty((room, 8), np.float64), memory.empty((room + 1) * HEAP_ENTRY, np.int64)
    successors = memory.empty(spare, np.int64)
    start, near, slack = len(edges), error * ON_EDGE, error * SHORTER
    # For each fan: the length of the shortest way to it so far, and whether its corner is done.
    shortest, is_expanded = memory.empty(mesh.fan_count, np.float64), memory.zeros(mesh.fan_count, np.bool_)
    for fan in range(len(shortest)):
        shortest[fan] = math.inf
    best, best_root, steps, unseen = math.inf, -1, 0, firsts[-1]
    for i in range(len(holders)):
        write_cone(nodes, i, 0.0, 0.0, 0.0, 0.0, start, ~holders[i])
    # The nodes from `due` to `due_end` come before the heap's.
    due, due_end, count, size = 0, len(holders), len(holders), 0
    while True:
        if count + spare > room:
            return NO_ROOM, steps, -1
        if due == due_end:
            if size == 0 or key_float(peek(heap, HEAP_ENTRY, 0)) >= best - error:
                return (FOUND if best_root >= 0 else UNREACHABLE), steps, best_root
            due = -peek(heap, HEAP_ENTRY, 1)
            due_end, size = due + 1, pop(heap, size, HEAP_ENTRY)
            if nodes[_u(due), ROOT] == _CORNER_NODE:
                corner, due = int(nodes[_u(due), EDGE]), count
                if not is_expanded[_u(edges[_u(corner), FAN])]:
                    is_expanded[_u(edges[_u(corner), FAN])] = True
                    count = expand_corner(edges, points, zones, is_open, roots, nodes, count, corner, error)
                due_end = count
                continue
        node, due = nodes[_u(due)], due + 1
        root, entry = int(node[ROOT]), int(node[EDGE])
        if entry < 0:
            k = entry = ~entry
        else:
            k = edges[_u(entry), NEXT]
            if is_beaten(edges, shortest, node, entry):
                continue
        if steps >= budget:
            return OUT_OF_BUDGET, steps, -1
        steps += 1

        x, y, distance = roots[_u(root), X], roots[_u(root), Y], roots[_u(root), DISTANCE]
        rx, ry, lx, ly = node[RIGHT_X], node[RIGHT_Y], node[LEFT_X], node[LEFT_Y]
        has_right, has_left = rx != 0 or ry != 0, lx != 0 or ly != 0
        gx, gy, polygon = goal_x - x, goal_y - y, edges[_u(entry), POLYGON]
        if targets is not None:
            for t in range(firsts[polygon], firsts[polygon + 1]):
                tx, ty = targets[t, X] - x, targets[t, Y] - y
                if side(rx, ry, tx, ty, error) >= 0 and side(lx, ly, tx, ty, error) <= 0:
                    total = distance + norm(tx, ty)
                    if total < targets[t, DISTANCE]:
                        unseen -= targets[t, PARENT] < 0
                        targets[t, DISTANCE], targets[t, PARENT] = total, root
            if unseen == 0 and best == math.inf:
                best = 0.0
                for t in range(len(targets)):
                    beyond_it = norm(targets[t, X] - goal_x, targets[t, Y] - goal_y)
                    best = max(best, targets[t, DISTANCE] + beyond_it)
        elif marks[_u(polygon)] & HOLDS_GOAL:
            total = distance + norm(gx, gy)
            if total < best and side(rx, ry, gx, gy, error) >= 0 and side(lx, ly, gx, gy, error) <= 0:
                best, best_root = total, root
                continue

        bx, by = points[_u(k), X] - x, points[_u(k), Y] - y
        b_right = side(rx, ry, bx, by, error) if has_right else 1
        b_left = side(lx, ly, bx, by, error) if has_left else -1
        more, found = True, 0
        while more:
            twin, k = edges[_u(k), TWIN], edges[_u(k), NEXT]
            more = k != entry
            ax, ay, a_right, a_left = bx, by, b_right, b_left
            bx, by = points[_u(k), X] - x, points[_u(k), Y] - y
            b_right = side(rx, ry, bx, by, error) if has_right else 1
            b_left = side(lx, ly, bx, by, error) if has_left else -1

            if (b_right >= 0) & (b_left <= 0):
                reached, at, corner = distance + norm(bx, by), _u(edges[_u(k), FAN]), edges[_u(k), CORNER]
                is_nearer, shortest[at] = reached < shortest[at], min(reached, shortest[at])
                if is_nearer & (corner >= 0) & (reached > near) & (not is_expanded[at]):
                    seen = roots[_u(corner)]
                    seen[X], seen[Y] = points[_u(k), X], points[_u(k), Y]
                    seen[DISTANCE], seen[PARENT] = reached, root
                    if hidden_side(edges, points, zones, is_open, corner, bx, by, error)[1] >= 0:
                        nodes[_u(count), ROOT], nodes[_u(count), EDGE] = _CORNER_NODE, corner
                        size, count = _queue(heap, size, reached + norm(gx - bx, gy - by), count), count + 1

            if (twin < 0) | (b_right <= 0) | (a_left >= 0):
                continue
            beyond = _u(edges[_u(twin), POLYGON])
            if marks[beyond] & HOLDS_START or not is_open[_u(zones[beyond])]:
                continue
            facing = side(ax, ay, bx, by, error)
            if facing > 0:
                right_x, right_y = (rx, ry) if a_right < 0 else (ax, ay)
                left_x, left_y = (lx, ly) if b_left > 0 else (bx, by)
                write_cone(nodes, count, right_x, right_y, left_x, left_y, root, twin)
            elif facing == 0 and ax * bx + ay * by < -near * (abs(bx - ax) + abs(by - ay)):
                # The polygon is a sliver with the root on its far edge, which narrows nothing.
                write_cone(nodes, count, rx, ry, lx, ly, root, twin)
            else:
                continue
            successors[_u(found)], found, count = count, found + 1, count + 1

        # A lone successor is followed at once, since an estimate costs more than the steps that it would save.
        if found == 1 and due == due_end:
            due, due_end = successors[0], successors[0] + 1
            continue
        held, least = -1, math.inf
        for place in range(found):
            other = successors[place]
            further = distance + estimate_cone(
                edges, points, shortest, nodes[_u(other)], x, y, distance - slack, gx, gy, error
            )
            if further <= least:
                held, least, other, further = other, further, held, least
            if further < best:
                size = _queue(heap, size, further, other)
        if least < best - error:
            if due == due_end and (size == 0 or least <= key_float(peek(heap, HEAP_ENTRY, 0))):
                due, due_end = held, held + 1
            else:
                size = _queue(heap, size, least, held)


@kernel
def _trace(mesh: HalfEdgeMesh, roots: Floats, root: int, start: Floats, goal: Floats, path: Floats) -> int:
    """Write the path, less the corners that it only grazes, and count its points."""
    point, end, error = goal, 0, mesh.error
    while True:
        for axis in range(path.shape[1]):
            path[end, axis] = point[axis] if axis < len(point) else 0.0
        end += 1
        if root < 0:
            break
        x, y = point[X], point[Y]
        while roots[root, PARENT] >= 0:
            parent = int(roots[root, PARENT])
            ax, ay = roots[root, X] - roots[parent, X], roots[root, Y] - roots[parent, Y]
            bx, by = x - roots[root, X], y - roots[root, Y]
            if side(ax, ay, bx, by, error) != 0 or ax * bx + ay * by < 0:
                break
            root = parent
        point = start if roots[root, PARENT] < 0 else mesh.points[root]
        root = int(roots[root, PARENT])
    for i in range(end // 2):
        for axis in range(path.shape[1]):
            path[i, axis], path[end - 1 - i, axis] = path[end - 1 - i, axis], path[i, axis]
    return end


@kernel("(i8, i8, i8, f8)(HalfEdgeMesh, f8[::1], f8[::1], i8, i8, i8, f8[:, ::1])")
def search(
    mesh: HalfEdgeMesh, start: Floats, goal: Floats, source: int, target: int, budget: int, path: Floats
) -> tuple[int, int, int, float]:
    """The status, how many points it wrote to `path`, the steps and the length.

    `source` and `target` are polygons that hold the start and the goal. On an edge or a vertex, any of them will
    do. `path` has room for two points more than the mesh has edges. A third column gets the heights, which the
    length leaves out.
    """
    edges, polygons, (x, y), (goal_x, goal_y) = (
        mesh.edges,
        len(mesh.first) - 1,
        (start[0], start[1]),
        (goal[0], goal[1]),
    )
    if not (
        0 <= source < polygons
        and 0 <= target < polygons
        and abs(x) + abs(y) + abs(goal_x) + abs(goal_y) < math.inf
    ):
        return UNREACHABLE, 0, 0, 0.0
    marks, queue, holders = memory.zeros(polygons, np.uint8), memory.empty(polygons, np.int64), 0
    is_open, top = memory.zeros(len(mesh.zone_parents), np.bool_), -1
    for bit in range(HOLDS_GOAL, 0, -1):
        polygon, px, py = (source, x, y) if bit == HOLDS_START else (target, goal_x, goal_y)
        holders = _mark_containing(
            edges, mesh.points, marks, queue, bit, mesh.first[polygon], px, py, mesh.error * ON_EDGE
        )
        for i in range(holders):
            top = open_way(mesh.zone_parents, is_open, top, mesh.zones[edges[queue[i], POLYGON]])
    roots, room = memory.empty((len(edges) + 1, 4), np.float64), mesh.room
    roots[-1, X], roots[-1, Y], roots[-1, DISTANCE], roots[-1, PARENT] = x, y, 0.0, -1.0
    while True:
        status, steps, root = _search(
            mesh, roots, marks, is_open, queue[:holders], room, goal_x, goal_y, budget, None, mesh.first
        )
        if status != NO_ROOM:
            break
        mesh.room = room = 2 * room
    count, length = _trace(mesh, roots, root, start, goal, path) if status == FOUND else 0, 0.0
    for j in range(1, count):
        length += norm(path[j, 0] - path[j - 1, 0], path[j, 1] - path[j - 1, 1])
    return status, count, steps, length


@kernel("(f8[:, ::1], i8[::1], i8)(HalfEdgeMesh, f8[::1], i8, f8[:, ::1], i8[::1], f8[::1], i8)")
def search_many(
    mesh: HalfEdgeMesh, start: Floats, source: int, ends: Floats, polygons: Ints, lengths: Floats, budget: int
) -> tuple[Floats, Ints, int]:
    """The roots, the root that sees each end or -1, and the steps. It writes the `lengths` of those it finds.

    `polygons` has one that holds each end, or -1 for an end to leave out.
    """
    edges, count, x, y = mesh.edges, len(mesh.first) - 1, start[0], start[1]
    marks, queue = memory.zeros(count, np.uint8), memory.empty(count, np.int64)
    holders = _mark_containing(
        edges, mesh.points, marks, queue, HOLDS_START, mesh.first[source], x, y, mesh.error * ON_EDGE
    )
    is_open, top = memory.zeros(len(mesh.zone_parents), np.bool_), -1
    for i in range(holders):
        top = open_way(mesh.zone_parents, is_open, top, mesh.zones[edges[queue[i], POLYGON]])
    firsts, places = memory.zeros(count + 1, np.int64), memory.empty(len(ends), np.int64)
    for polygon in polygons:
        if polygon >= 0:
            top = open_way(mesh.zone_parents, is_open, top, mesh.zones[polygon])
            firsts[polygon] += 1
    for polygon in range(count):
        firsts[polygon + 1] += firsts[polygon]
    targets, mean_x, mean_y = memory.empty((firsts[-1], 4), np.float64), 0.0, 0.0
    for i in range(len(ends)):
        if polygons[i] >= 0:
            places[i] = firsts[polygons[i]] = firsts[polygons[i]] - 1
            targets[places[i], X], targets[places[i], Y] = ends[i, 0], ends[i, 1]
            mean_x, mean_y = mean_x + ends[i, 0] / len(targets), mean_y + ends[i, 1] / len(targets)
    roots, room = memory.empty((len(edges) + 1, 4), np.float64), mesh.room
    roots[-1, X], roots[-1, Y], roots[-1, DISTANCE], roots[-1, PARENT] = x, y, 0.0, -1.0
    while True:
        for t in range(len(targets)):
            targets[t, DISTANCE], targets[t, PARENT] = math.inf, -1.0
        status, steps, _ = _search(
            mesh, roots, marks, is_open, queue[:holders], room, mean_x, mean_y, budget, targets, firsts
        )
        if status != NO_ROOM:
            break
        mesh.room = room = 2 * room
    for i in range(len(ends)):
        if polygons[i] >= 0 and status != OUT_OF_BUDGET:
            lengths[i], places[i] = targets[places[i], DISTANCE], int(targets[places[i], PARENT])
        else:
            places[i] = -1
    return roots, places, steps
