"""A mesh as a table of half-edges, with the corners at which a shortest path can turn.

Half-edge k runs from `corners[k]` to the next vertex of its polygon, and also stands for the wedge of that
polygon at `corners[k]`. A fan is a run of wedges around a vertex from one wall to the next. Where two
obstacles touch, the vertex has two fans, and no path leads from one into the other.
"""

from __future__ import annotations

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel

# The columns. TWIN is -1 at a wall. AROUND links all the wedges of a vertex in a ring. In a fan wider than
# half a turn, CORNER is its most clockwise wedge and LAST its most counter-clockwise; in others they are -1.
NEXT, PREVIOUS, TWIN, POLYGON, AROUND, CORNER, LAST, DEAD_END = range(8)
COLUMNS = 8


@kernel("(f8, i8, i8)(f8[:, ::1], i8[::1], i8[::1], i8[::1], i8[:, ::1], f8[:, ::1])")
def fill_half_edges(
    vertices: Floats, first: Ints, corners: Ints, neighbours: Ints, edges: Ints, points: Floats
) -> tuple[float, int, int]:
    """Fill `edges` and `points`. Return the largest x or y, the most sides, and the most wedges at a vertex."""
    largest, sides = 0.0, 0
    for polygon in range(len(first) - 1):
        begin, end = first[polygon], first[polygon + 1]
        sides = max(sides, end - begin)
        for k in range(begin, end):
            edges[k, NEXT] = k + 1 if k + 1 < end else begin
            edges[k, PREVIOUS] = k - 1 if k > begin else end - 1
            edges[k, POLYGON], edges[k, TWIN], edges[k, CORNER], edges[k, LAST] = polygon, -1, -1, -1
            for axis in range(points.shape[1]):
                points[k, axis] = vertices[corners[k], axis]
            largest = max(largest, abs(points[k, 0]), abs(points[k, 1]))
    _pair_twins(edges, first, corners, neighbours)
    for polygon in range(len(first) - 1):
        ways = 0
        for k in range(first[polygon], first[polygon + 1]):
            ways += edges[k, TWIN] >= 0
        for k in range(first[polygon], first[polygon + 1]):
            edges[k, DEAD_END] = ways == 1
    _mark_corners(edges, points)
    return largest, sides, _link_rings(edges, corners, len(vertices))


@kernel
def _pair_twins(edges: Ints, first: Ints, corners: Ints, neighbours: Ints) -> None:
    """No edge gets two twins, or a walk around a vertex might never end."""
    for k in range(len(edges)):
        polygon, other = edges[k, POLYGON], neighbours[k]
        if other < 0 or edges[k, TWIN] >= 0:
            continue
        # The pair is found from the polygon with more sides, which keeps the time linear.
        if first[other + 1] - first[other] > first[polygon + 1] - first[polygon]:
            continue
        tail, head = corners[k], corners[edges[k, NEXT]]
        for twin in range(first[other], first[other + 1]):
            is_reverse = corners[twin] == head and corners[edges[twin, NEXT]] == tail
            if is_reverse and neighbours[twin] == polygon and edges[twin, TWIN] < 0 and twin != k:
                edges[k, TWIN], edges[twin, TWIN] = twin, k
                break


@kernel
def _link_rings(edges: Ints, corners: Ints, vertex_count: int) -> int:
    """Link each vertex's wedges in ascending order, and return the size of the largest ring."""
    latest, sizes, most = memory.empty(vertex_count, np.int64), memory.zeros(vertex_count, np.int64), 0
    for k in range(len(edges)):
        vertex = corners[k]
        edges[k, AROUND] = k
        if sizes[vertex]:
            edges[k, AROUND], edges[latest[vertex], AROUND] = edges[latest[vertex], AROUND], k
        latest[vertex] = k
        sizes[vertex] += 1
        most = max(most, sizes[vertex])
    return most


@kernel
def _mark_corners(edges: Ints, points: Floats) -> None:
    """Walk each fan counter-clockwise from the wall that it begins at."""
    for fan in range(len(edges)):
        if edges[fan, TWIN] >= 0:
            continue
        x, y = points[fan, 0], points[fan, 1]
        wall_x, wall_y = points[edges[fan, NEXT], 0] - x, points[edges[fan, NEXT], 1] - y
        wedge, last, is_reflex = fan, fan, False
        while wedge >= 0:
            incoming = edges[wedge, PREVIOUS]
            side_x, side_y = points[incoming, 0] - x, points[incoming, 1] - y
            cross = wall_x * side_y - wall_y * side_x
            # The tip of a wall with no thickness has a fan of a whole turn.
            is_reflex |= cross < 0 or (cross == 0 and wall_x * side_x + wall_y * side_y > 0 and wedge != fan)
            last, wedge = wedge, edges[incoming, TWIN]
        wedge = fan if is_reflex else -1
        while wedge >= 0:
            edges[wedge, CORNER], edges[wedge, LAST] = fan, last
            wedge = edges[edges[wedge, PREVIOUS], TWIN]
