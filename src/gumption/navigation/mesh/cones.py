"""Cones of view: a polygon as seen from a root, which is the start or a corner, between a right and a left ray.

A ray of zero length sets no bound. Rays are differences of given points, never of computed crossings, so
rounding does not add up along a path. Cones include their rays, and those with no width are dropped: what lies
along such a ray is seen from the corner that it grazes. A cone is *beaten* if all that it sees of its edge is
nearer by way of one of the edge's ends (Xin and Wang, 2009).
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.mesh.half_edges import FAN, LAST, NEXT, POLYGON, PREVIOUS, TWIN, Edges
from gumption.navigation.points import norm

# Columns of `nodes`. The view comes in through EDGE, and is of no use once the way to that edge's right or left
# end is shorter than its limit. An EDGE of ~k is a view from inside the polygon of k.
RIGHT_X, RIGHT_Y, LEFT_X, LEFT_Y, ROOT, EDGE, RIGHT_LIMIT, LEFT_LIMIT = range(8)
# Columns of `roots`, which has a row for each wedge and a last one for the start. A row is set when it is seen.
# `targets` has the same.
X, Y, DISTANCE, PARENT = range(4)

_u: Any = np.uint64  # An unsigned index skips the test for a negative one.


@kernel(inline=True)
def side(ax: float, ay: float, bx: float, by: float, error: float) -> int:
    """1 if direction b is left of a, -1 if right, and 0 if moving a point by `error` would line them up."""
    cross, margin = ax * by - ay * bx, error * (abs(ax) + abs(ay) + abs(bx) + abs(by))
    return int(cross > margin) - int(cross < -margin)


@kernel(inline=True)
def _crossing_fraction(ax: float, ay: float, ex: float, ey: float, rx: float, ry: float) -> float:
    """How far along the edge from a, in direction e, the ray crosses it."""
    share = (ax * ry - ay * rx) / (rx * ey - ry * ex)
    return 1.0 if share > 1 else share if share > 0 else 0.0


@kernel(inline=True)
def _distance_via_edge(
    px: float,
    py: float,
    qx: float,
    qy: float,
    to_p: float,
    to_q: float,
    ex: float,
    ey: float,
    gx: float,
    gy: float,
) -> float:
    """The shortest way to g that touches an edge, of direction e, between p on the right and q on the left."""
    depth = min(ey * (gx - px) - ex * (gy - py), 0.0) * 2 / (ex * ex + ey * ey)
    gx, gy = gx - depth * ey, gy + depth * ex
    is_right, is_left = px * gy - py * gx < 0, qx * gy - qy * gx > 0
    x = px if is_right else qx if is_left else 0.0
    y = py if is_right else qy if is_left else 0.0
    return (to_p if is_right else to_q if is_left else 0.0) + norm(gx - x, gy - y)


@kernel(inline=True)
def write_cone(
    nodes: Floats, node: int, rx: float, ry: float, lx: float, ly: float, root: int, edge: int
) -> None:
    row = nodes[_u(node)]
    row[RIGHT_X], row[RIGHT_Y], row[LEFT_X], row[LEFT_Y] = rx, ry, lx, ly
    row[ROOT], row[EDGE], row[RIGHT_LIMIT], row[LEFT_LIMIT] = root, edge, 0.0, 0.0


@kernel(inline=True)
def hidden_side(
    edges: Edges, points: Floats, zones: Ints, is_open: Bools, corner: int, dx: float, dy: float, error: float
) -> tuple[int, int]:
    """The side on which a corner hides something from one who arrives in direction d, and the wedge at that wall.

    The wedge is -1 if it hides nothing. With both walls in line the side is 0, and the whole fan counts.
    """
    first, last = corner, edges[_u(corner), LAST]
    while not is_open[_u(zones[_u(edges[_u(first), POLYGON])])]:
        first = edges[_u(edges[_u(first), PREVIOUS]), TWIN]
    while not is_open[_u(zones[_u(edges[_u(last), POLYGON])])]:
        last = edges[_u(edges[_u(last), TWIN]), NEXT]
    x, y = points[_u(corner), X], points[_u(corner), Y]
    a, b = _u(edges[_u(first), NEXT]), _u(edges[_u(last), PREVIOUS])
    first_side = side(dx, dy, points[a, X] - x, points[a, Y] - y, error)
    last_side = side(dx, dy, points[b, X] - x, points[b, Y] - y, error)
    if last_side > 0:
        return 1, last if first_side >= 0 else -1
    return -int(first_side < 0), first if first_side < 0 or first_side == last_side else -1


@kernel(inline=True)
def expand_corner(
    edges: Edges,
    points: Floats,
    zones: Ints,
    is_open: Bools,
    roots: Floats,
    nodes: Floats,
    count: int,
    corner: int,
    error: float,
) -> int:
    """Add a node for each wedge that the corner hides, from the wall to the line of arrival."""
    x, y, parent = roots[corner, X], roots[corner, Y], int(roots[corner, PARENT])
    dx, dy = x - roots[parent, X], y - roots[parent, Y]
    turn, k = hidden_side(edges, points, zones, is_open, corner, dx, dy, error)
    while k >= 0 and is_open[_u(zones[_u(edges[_u(k), POLYGON])])]:
        far = edges[_u(k), NEXT] if turn > 0 else edges[_u(k), PREVIOUS]
        ends = turn != 0 and side(dx, dy, points[_u(far), X] - x, points[_u(far), Y] - y, error) != turn
        right, left = 1.0 if ends and turn > 0 else 0.0, 1.0 if ends and turn < 0 else 0.0
        write_cone(nodes, count, right * dx, right * dy, left * dx, left * dy, corner, ~k)
        count += 1
        if ends:
            break
        k = edges[_u(k if turn > 0 else far), TWIN]
        if turn > 0 and k >= 0:
            k = edges[_u(k), NEXT]
    return count


@kernel(inline=True)
def estimate_cone(
    edges: Edges,
    points: Floats,
    shortest: Floats,
    node: Floats,
    x: float,
    y: float,
    spent: float,
    gx: float,
    gy: float,
    error: float,
) -> float:
    """Set the node's limits. Return the least way to g from its root at (x, y), or infinity if it is of no use."""
    left = _u(int(node[EDGE]))
    right = _u(edges[left, NEXT])
    ax, ay, bx, by = points[right, X] - x, points[right, Y] - y, points[left, X] - x, points[left, Y] - y
    if side(ax, ay, bx, by, error) == 0:
        return norm(gx, gy)
    rx, ry, lx, ly, ex, ey = node[RIGHT_X], node[RIGHT_Y], node[LEFT_X], node[LEFT_Y], bx - ax, by - ay
    low = _crossing_fraction(ax, ay, ex, ey, rx, ry)
    high = 1.0 if (lx == bx) & (ly == by) else _crossing_fraction(ax, ay, ex, ey, lx, ly)
    px, py, qx, qy = ax + low * ex, ay + low * ey, ax + high * ex, ay + high * ey
    to_p, to_q, width = norm(px, py), norm(qx, qy), norm(ex, ey)
    node[RIGHT_LIMIT], node[LEFT_LIMIT] = spent + to_q - high * width, spent + to_p - (1 - low) * width
    if is_beaten(edges, shortest, node, left):
        return math.inf
    return _distance_via_edge(px, py, qx, qy, to_p, to_q, ex, ey, gx, gy)


@kernel(inline=True)
def is_beaten(edges: Edges, shortest: Floats, node: Floats, edge: int) -> bool:
    right, left = _u(edges[_u(edges[_u(edge), NEXT]), FAN]), _u(edges[_u(edge), FAN])
    return bool((shortest[right] < node[RIGHT_LIMIT]) | (shortest[left] < node[LEFT_LIMIT]))
