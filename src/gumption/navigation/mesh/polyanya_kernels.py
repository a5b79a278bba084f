"""Polyanya (Cui, Harabor and Grastien, 2017): A* over the cones of view from the start and from corners.

A node is a polygon as seen from a root between a right and a left ray. A ray of zero length sets no bound.
Rays are differences of given points, never of computed crossings, so rounding does not add up along a path.
Cones include their rays, and those with no width are dropped: what lies along such a ray is seen from the
corner that it grazes. A corner is a node too, and is expanded once, into the area that it hides.
"""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, IntMatrix, Ints, IntVector, Matrix
from gumption.native.heap import float_key, key_float, peek, pop, push
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt
from gumption.navigation.mesh.half_edges import AROUND, CORNER, DEAD_END, LAST, NEXT, POLYGON, PREVIOUS, TWIN
from gumption.navigation.statuses import FOUND, OUT_OF_BUDGET, UNREACHABLE

# Columns of `nodes`. ENTERED says that the view comes in through EDGE. A corner's node has an EDGE of -1.
RIGHT_X, RIGHT_Y, LEFT_X, LEFT_Y, ROOT, EDGE, ENTERED = range(7)
# Columns of `roots`, which has a row for each wedge and a last one for the start. A row is set when it is seen.
# `targets` has the same.
X, Y, DISTANCE, PARENT = range(4)
UNSEEN, SEEN, CLOSED = range(3)  # In `states`, for each wedge.
HOLDS_START, HOLDS_GOAL = 1, 2  # Bits in `marks`, for each polygon.
# In the heap: the estimate and the negated node, so that of equal estimates the newest comes first.
HEAP_ENTRY = 2

NEEDS_ROOM = -1
# A point this many times the rounding error from an edge is on it.
ON_EDGE = 256.0


class HalfEdgeMesh(Struct):
    edges: IntMatrix
    first: IntVector  # Each polygon's first edge.
    points: Matrix  # Where each edge begins, with the height if the vertices have one.
    error: float  # How far rounding may have moved a point.
    spare: int  # The most nodes that one step adds, or that a search begins with.
    room: WritableInt  # The most nodes that a search has needed so far.


@kernel
def _side(ax: float, ay: float, bx: float, by: float, error: float) -> int:
    """1 if direction b is left of a, -1 if right, and 0 if moving a point by `error` would line them up."""
    cross, margin = ax * by - ay * bx, error * (abs(ax) + abs(ay) + abs(bx) + abs(by))
    return int(cross > margin) - int(cross < -margin)


@kernel
def _length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel(inline=True)
def _queue(heap: Ints, size: int, estimate: float, node: int) -> int:
    return push(heap, size, (float_key(estimate), -node))


@kernel
def _write(
    nodes: Floats, node: int, rx: float, ry: float, lx: float, ly: float, root: int, edge: int, entered: float
) -> None:
    row = nodes[node]
    row[RIGHT_X], row[RIGHT_Y], row[LEFT_X], row[LEFT_Y] = rx, ry, lx, ly
    row[ROOT], row[EDGE], row[ENTERED] = root, edge, entered


@kernel
def _mark_containing(
    edges: Ints,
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
def _crossing_fraction(ax: float, ay: float, ex: float, ey: float, rx: float, ry: float) -> float:
    """How far along the edge from a, in direction e, the ray crosses it."""
    share = (ax * ry - ay * rx) / (rx * ey - ry * ex)
    return 1.0 if share > 1 else share if share > 0 else 0.0


@kernel
def _distance_via_edge(
    ax: float, ay: float, ex: float, ey: float, low: float, high: float, gx: float, gy: float
) -> float:
    """The shortest way from the origin to g that touches the part of the edge from `low` to `high`."""
    squared = ex * ex + ey * ey
    depth = (ex * (gy - ay) - ey * (gx - ax)) / squared
    if depth > 0:
        gx, gy = gx + 2 * depth * ey, gy - 2 * depth * ex
    px, py = ax + low * ex, ay + low * ey
    if px * gy - py * gx >= 0:
        px, py = ax + high * ex, ay + high * ey
        if px * gy - py * gx <= 0:
            return _length(gx, gy)
    return _length(px, py) + _length(gx - px, gy - py)


@kernel
def _wall_sides(
    edges: Ints, points: Floats, roots: Floats, corner: int, parent: int, error: float
) -> tuple[int, int]:
    """On which sides of the way from the parent the corner's first and last walls lie."""
    x, y = roots[corner, X], roots[corner, Y]
    dx, dy = x - roots[parent, X], y - roots[parent, Y]
    a, b = edges[corner, NEXT], edges[edges[corner, LAST], PREVIOUS]
    return (
        _side(dx, dy, points[a, X] - x, points[a, Y] - y, error),
        _side(dx, dy, points[b, X] - x, points[b, Y] - y, error),
    )


@kernel
def _expand_corner(
    edges: Ints, points: Floats, roots: Floats, nodes: Floats, count: int, corner: int, error: float
) -> int:
    """Add a node for each wedge that the corner hides, from the wall to the line of arrival."""
    x, y, parent = roots[corner, X], roots[corner, Y], int(roots[corner, PARENT])
    dx, dy = x - roots[parent, X], y - roots[parent, Y]
    first, last = _wall_sides(edges, points, roots, corner, parent, error)
    # With both walls in line the side is unknown, and the whole fan is taken.
    turn = 1 if last > 0 else -1 if first < 0 else 0
    if turn == 0 and (first != 0 or last != 0):
        return count
    k = edges[corner, LAST] if turn > 0 else corner
    while k >= 0:
        far = edges[k, NEXT] if turn > 0 else edges[k, PREVIOUS]
        ends = turn != 0 and _side(dx, dy, points[far, X] - x, points[far, Y] - y, error) != turn
        right, left = 1.0 if ends and turn > 0 else 0.0, 1.0 if ends and turn < 0 else 0.0
        _write(nodes, count, right * dx, right * dy, left * dx, left * dy, corner, k, 0.0)
        count += 1
        if ends:
            break
        k = edges[k if turn > 0 else far, TWIN]
        if turn > 0 and k >= 0:
            k = edges[k, NEXT]
    return count


@kernel
def _search(
    mesh: HalfEdgeMesh,
    roots: Floats,
    marks: Ints,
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
    edges, points, error, spare = mesh.edges, mesh.points, mesh.error, mesh.spare
    nodes, heap = memory.empty((room, 7), np.float64), memory.empty((room + 1) * HEAP_ENTRY, np.int64)
    states, start, near = memory.zeros(len(edges), np.uint8), len(edges), error * ON_EDGE
    best, best_root, steps = math.inf, -1, 0
    for i in range(len(holders)):
        _write(nodes, i, 0.0, 0.0, 0.0, 0.0, start, holders[i], 0.0)
        _queue(heap, i, 0.0, i)
    count = size = len(holders)
    unseen = firsts[-1]
    while size > 0 and key_float(peek(heap, HEAP_ENTRY, 0)) < best - error:
        if steps >= budget:
            return OUT_OF_BUDGET, steps, -1
        if count + spare > len(nodes):
            return NEEDS_ROOM, steps, -1
        steps += 1
        estimate, node = key_float(peek(heap, HEAP_ENTRY, 0)), nodes[-peek(heap, HEAP_ENTRY, 1)]
        size = pop(heap, size, HEAP_ENTRY)
        root, entry = int(node[ROOT]), int(node[EDGE])
        if entry < 0:
            if states[root] != CLOSED:
                states[root] = CLOSED
                before, count = count, _expand_corner(edges, points, roots, nodes, count, root, error)
                for i in range(before, count):
                    size = _queue(heap, size, estimate, i)
            continue

        x, y, distance = roots[root, X], roots[root, Y], roots[root, DISTANCE]
        rx, ry, lx, ly = node[RIGHT_X], node[RIGHT_Y], node[LEFT_X], node[LEFT_Y]
        has_right, has_left = rx != 0 or ry != 0, lx != 0 or ly != 0
        gx, gy = goal_x - x, goal_y - y
        if targets is not None:
            polygon = edges[entry, POLYGON]
            for t in range(firsts[polygon], firsts[polygon + 1]):
                tx, ty = targets[t, X] - x, targets[t, Y] - y
                if _side(rx, ry, tx, ty, error) >= 0 and _side(lx, ly, tx, ty, error) <= 0:
                    total = distance + _length(tx, ty)
                    if total < targets[t, DISTANCE]:
                        unseen -= targets[t, PARENT] < 0
                        targets[t, DISTANCE], targets[t, PARENT] = total, root
            if unseen == 0 and best == math.inf:
                best = 0.0
                for t in range(len(targets)):
                    beyond_it = _length(targets[t, X] - goal_x, targets[t, Y] - goal_y)
                    best = max(best, targets[t, DISTANCE] + beyond_it)
        elif marks[edges[entry, POLYGON]] & HOLDS_GOAL:
            total = distance + _length(gx, gy)
            if total < best and _side(rx, ry, gx, gy, error) >= 0 and _side(lx, ly, gx, gy, error) <= 0:
                best, best_root = total, root
                continue

        k = edges[entry, NEXT] if node[ENTERED] else entry
        bx, by = points[k, X] - x, points[k, Y] - y
        b_right = _side(rx, ry, bx, by, error) if has_right else 1
        b_left = _side(lx, ly, bx, by, error) if has_left else -1
        more = True
        while more:
            twin, k = edges[k, TWIN], edges[k, NEXT]
            more = k != entry
            ax, ay, a_right, a_left = bx, by, b_right, b_left
            bx, by = points[k, X] - x, points[k, Y] - y
            b_right = _side(rx, ry, bx, by, error) if has_right else 1
            b_left = _side(lx, ly, bx, by, error) if has_left else -1

            corner = edges[k, CORNER]
            if corner >= 0 and b_right >= 0 and b_left <= 0 and states[corner] != CLOSED:
                reached = distance + _length(bx, by)
                if reached > near and (states[corner] == UNSEEN or reached < roots[corner, DISTANCE]):
                    states[corner], roots[corner, DISTANCE], roots[corner, PARENT] = SEEN, reached, root
                    roots[corner, X], roots[corner, Y] = points[k, X], points[k, Y]
                    first, last = _wall_sides(edges, points, roots, corner, root, error)
                    if first * last >= 0:
                        _write(nodes, count, 0.0, 0.0, 0.0, 0.0, corner, -1, 0.0)
                        size = _queue(heap, size, reached + _length(gx - bx, gy - by), count)
                        count += 1

            if twin < 0 or b_right <= 0 or a_left >= 0:
                continue
            beyond = edges[twin, POLYGON]
            if marks[beyond] & HOLDS_START:
                continue
            if edges[twin, DEAD_END] and not marks[beyond] & HOLDS_GOAL:
                continue
            ex, ey = bx - ax, by - ay
            facing = _side(ax, ay, bx, by, error)
            if facing > 0:
                low = _crossing_fraction(ax, ay, ex, ey, rx, ry) if a_right < 0 else 0.0
                high = _crossing_fraction(ax, ay, ex, ey, lx, ly) if b_left > 0 else 1.0
                right_x, right_y = (rx, ry) if a_right < 0 else (ax, ay)
                left_x, left_y = (lx, ly) if b_left > 0 else (bx, by)
                _write(nodes, count, right_x, right_y, left_x, left_y, root, twin, 1.0)
                size = _queue(
                    heap, size, distance + _distance_via_edge(ax, ay, ex, ey, low, high, gx, gy), count
                )
            elif facing == 0 and ax * bx + ay * by < -near * (abs(ex) + abs(ey)):
                # The polygon is a sliver with the root on its far edge, which narrows nothing.
                _write(nodes, count, rx, ry, lx, ly, root, twin, 1.0)
                size = _queue(heap, size, estimate, count)
            else:
                continue
            count += 1
    return (FOUND if best_root >= 0 else UNREACHABLE), steps, best_root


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
            if _side(ax, ay, bx, by, error) != 0 or ax * bx + ay * by < 0:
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
    for bit in range(HOLDS_GOAL, 0, -1):
        polygon, px, py = (source, x, y) if bit == HOLDS_START else (target, goal_x, goal_y)
        holders = _mark_containing(
            edges, mesh.points, marks, queue, bit, mesh.first[polygon], px, py, mesh.error * ON_EDGE
        )
    roots, room = memory.empty((len(edges) + 1, 4), np.float64), mesh.room
    roots[-1, X], roots[-1, Y], roots[-1, DISTANCE], roots[-1, PARENT] = x, y, 0.0, -1.0
    while True:
        status, steps, root = _search(
            mesh, roots, marks, queue[:holders], room, goal_x, goal_y, budget, None, mesh.first
        )
        if status != NEEDS_ROOM:
            break
        mesh.room = room = 2 * room
    count, length = _trace(mesh, roots, root, start, goal, path) if status == FOUND else 0, 0.0
    for j in range(1, count):
        length += _length(path[j, 0] - path[j - 1, 0], path[j, 1] - path[j - 1, 1])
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
    firsts, places = memory.zeros(count + 1, np.int64), memory.empty(len(ends), np.int64)
    for polygon in polygons:
        if polygon >= 0:
            marks[polygon] |= HOLDS_GOAL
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
            mesh, roots, marks, queue[:holders], room, mean_x, mean_y, budget, targets, firsts
        )
        if status != NEEDS_ROOM:
            break
        mesh.room = room = 2 * room
    for i in range(len(ends)):
        if polygons[i] >= 0 and status != OUT_OF_BUDGET:
            lengths[i], places[i] = targets[places[i], DISTANCE], int(targets[places[i], PARENT])
        else:
            places[i] = -1
    return roots, places, steps
