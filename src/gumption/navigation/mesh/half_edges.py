"""A mesh as a table of half-edges, with the corners at which a shortest path can turn.

Half-edge k runs from `corners[k]` to the next vertex of its polygon, and also stands for the wedge of that
polygon at `corners[k]`. A fan is a run of wedges around a vertex from one wall to the next, or all the way
round. Where two obstacles touch, the vertex has two fans, and no path leads from one into the other.
"""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt

# The columns. TWIN is -1 at a wall. AROUND links all the wedges of a vertex in a ring. FAN numbers the fans.
# In a fan wider than half a turn, CORNER is its most clockwise wedge and LAST its most counter-clockwise; in
# others they are -1.
NEXT, PREVIOUS, TWIN, POLYGON, AROUND, FAN, CORNER, LAST = range(8)
COLUMNS = 8
_FEW_SIDES = 12
Edges: TypeAlias = Annotated[NDArray[np.int32], "i4[:, ::1]"]

_u: Any = np.uint64  # An unsigned index skips the test for a negative one.


class HalfEdgeMesh(Struct):
    edges: Edges
    first: IntVector  # Each polygon's first edge.
    points: Matrix  # Where each edge begins, with the height if the vertices have one.
    fan_count: int
    zones: IntVector  # Each polygon's. See `zones.py`.
    zone_parents: IntVector
    error: float  # How far rounding may have moved a point.
    spare: int  # The most nodes that one step adds, or that a search begins with.
    room: WritableInt  # The most nodes that a search has needed so far.


@kernel(inline=True)
def fixed_width(edges: Edges) -> Edges:
    """The same table with a width that the compiler knows, which saves a multiplication for each row."""
    table: Edges = memory.array_at(memory.address_of(edges), (len(edges), COLUMNS), np.int32)
    return table


@kernel("(f8, i8, i8, i8)(f8[:, ::1], i8[::1], i8[::1], i8[::1], i4[:, ::1], f8[:, ::1])")
def fill_half_edges(
    vertices: Floats, first: Ints, corners: Ints, neighbours: Ints, table: Edges, points: Floats
) -> tuple[float, int, int, int]:
    """Fill `table` and `points`.

    Return the largest x or y, the most sides of a polygon, the most wedges at a vertex, and the number of fans.
    """
    edges, largest, sides, wedges = fixed_width(table), 0.0, 0, 0
    lowest, sizes = memory.empty(len(vertices), np.int32), memory.zeros(len(vertices), np.int32)
    for k in range(len(edges) - 1, -1, -1):
        lowest[_u(corners[_u(k)])] = k
    latest = memory.empty(len(vertices), np.int32)
    memory.copy_into(latest, lowest)
    for polygon in range(len(first) - 1):
        begin, end = first[polygon], first[polygon + 1]
        sides = max(sides, end - begin)
        for k in range(begin, end):
            edge, vertex = edges[_u(k)], _u(corners[_u(k)])
            edge[NEXT], edge[PREVIOUS], edge[POLYGON] = k + 1, k - 1, polygon
            edge[TWIN] = edge[FAN] = -1
            edges[_u(latest[vertex]), AROUND] = k
            edge[AROUND], latest[vertex] = lowest[vertex], k
            sizes[vertex] += 1
            x, y = vertices[vertex, 0], vertices[vertex, 1]
            points[_u(k), 0], points[_u(k), 1] = x, y
            if points.shape[1] > 2:
                points[_u(k), 2] = vertices[vertex, 2]
            largest, wedges = max(largest, max(abs(x), abs(y))), max(wedges, sizes[vertex])
        edges[end - 1, NEXT], edges[begin, PREVIOUS] = begin, end - 1
    _pair_twins(edges, first, corners, neighbours)
    return largest, sides, wedges, _number_fans(edges, points)


@kernel(inline=True)
def _pair_twins(edges: Edges, first: Ints, corners: Ints, neighbours: Ints) -> None:
    """No edge gets two twins, or a walk around a vertex might never end."""
    for k in range(len(edges)):
        polygon, other = edges[k, POLYGON], neighbours[k]
        if other < 0 or edges[k, TWIN] >= 0:
            continue
        begin, end = first[_u(other)], first[_u(other + 1)]
        # The pair is found from the polygon with more sides, which keeps the time linear.
        if end - begin > _FEW_SIDES and end - begin > first[polygon + 1] - first[polygon]:
            continue
        tail, head, twin = corners[k], corners[_u(edges[k, NEXT])], -1
        for place in range(begin, end):
            twin = place if corners[_u(place)] == head else twin
        if twin < 0 or corners[_u(edges[_u(twin), NEXT])] != tail:
            continue
        if neighbours[_u(twin)] == polygon and edges[_u(twin), TWIN] < 0:
            edges[k, TWIN], edges[_u(twin), TWIN] = twin, k


@kernel(inline=True)
def _number_fans(edges: Edges, points: Floats) -> int:
    """Walk each fan counter-clockwise, from its wall if it has one. Mark the corners, and count the fans."""
    count, ends = 0, memory.empty((len(edges), 2), np.int32)
    for k in range(len(edges)):
        if edges[k, TWIN] >= 0:
            continue
        x, y, after = points[k, 0], points[k, 1], _u(edges[k, NEXT])
        wall_x, wall_y = points[after, 0] - x, points[after, 1] - y
        wedge, last, is_reflex = k, k, False
        while wedge >= 0:
            edges[_u(wedge), FAN], incoming = count, _u(edges[_u(wedge), PREVIOUS])
            side_x, side_y = points[incoming, 0] - x, points[incoming, 1] - y
            cross = wall_x * side_y - wall_y * side_x
            # The tip of a wall with no thickness has a fan of a whole turn.
            is_reflex |= cross < 0 or (cross == 0 and wall_x * side_x + wall_y * side_y > 0 and wedge != k)
            last, wedge = wedge, edges[incoming, TWIN]
        ends[count, 0], ends[count, 1] = (k, last) if is_reflex else (-1, -1)
        count += 1
    for k in range(len(edges)):
        if edges[k, FAN] < 0:
            wedge = k
            while edges[_u(wedge), FAN] < 0:
                edges[_u(wedge), FAN], wedge = count, edges[_u(edges[_u(wedge), PREVIOUS]), TWIN]
            ends[count, 0] = ends[count, 1] = -1
            count += 1
        edges[k, CORNER], edges[k, LAST] = ends[_u(edges[k, FAN]), 0], ends[_u(edges[k, FAN]), 1]
    return count
