"""A mesh as a table of half-edges, with the corners at which a shortest path can turn.

Half-edge k runs from `corners[k]` to the next vertex of its polygon, and also stands for the wedge of that
polygon at `corners[k]`. A fan is a run of wedges around a vertex from one wall to the next. Where two
obstacles touch, the vertex has two fans, and no path leads from one into the other.
"""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats, Ints

# The columns. TWIN is -1 at a wall. AROUND links all the wedges of a vertex in a ring. In a fan wider than
# half a turn, CORNER is its most clockwise wedge and LAST its most counter-clockwise; in others they are -1.
NEXT, PREVIOUS, TWIN, POLYGON, AROUND, CORNER, LAST, DEAD_END = range(8)


def half_edges(vertices: Floats, first: Ints, corners: Ints, neighbours: Ints) -> Ints:
    count = len(corners)
    edges = np.full((count, 8), -1, np.int64)
    if not count:
        return edges
    own = np.arange(count)
    polygon = np.repeat(np.arange(len(first) - 1), np.diff(first))
    edges[:, POLYGON] = polygon
    edges[:, NEXT] = np.where(own + 1 == first[polygon + 1], first[polygon], own + 1)
    edges[edges[:, NEXT], PREVIOUS] = own
    edges[:, TWIN] = _twins(corners, corners[edges[:, NEXT]], polygon, neighbours)
    edges[:, DEAD_END] = np.bincount(polygon, edges[:, TWIN] >= 0)[polygon] == 1

    order = np.argsort(corners, kind="stable")
    ranked = corners[order]
    ends_ring = own + 1 == np.searchsorted(ranked, ranked, "right")
    edges[order, AROUND] = order[np.where(ends_ring, np.searchsorted(ranked, ranked), own + 1)]
    _mark_corners(edges, vertices[corners])
    return edges


def _twins(tails: Ints, heads: Ints, polygon: Ints, neighbours: Ints) -> Ints:
    order = np.lexsort(
        (
            np.minimum(polygon, neighbours),
            np.maximum(polygon, neighbours),
            np.minimum(tails, heads),
            np.maximum(tails, heads),
        )
    )
    a, b = order[:-1], order[1:]
    paired = (tails[a] == heads[b]) & (heads[a] == tails[b])
    paired &= (neighbours[a] == polygon[b]) & (neighbours[b] == polygon[a])
    # No edge may have two twins, or a walk around a vertex might never end.
    paired[1:] &= ~paired[:-1]
    twins = np.full(len(tails), -1, np.int64)
    twins[a[paired]], twins[b[paired]] = b[paired], a[paired]
    return twins


def _mark_corners(edges: Ints, points: Floats) -> None:
    """Walk all fans at once, counter-clockwise from the wall that each begins at."""
    fans = wedges = np.flatnonzero(edges[:, TWIN] < 0)
    fan_of, last = np.full(len(edges), -1), np.full(len(edges), -1)
    reflex = np.zeros(len(edges), np.bool_)
    while len(fans):
        fan_of[wedges], last[fans] = fans, wedges
        incoming = edges[wedges, PREVIOUS]
        wall, side = points[edges[fans, NEXT]] - points[fans], points[incoming] - points[fans]
        cross = wall[:, 0] * side[:, 1] - wall[:, 1] * side[:, 0]
        # The tip of a wall with no thickness has a fan of a whole turn.
        whole = (cross == 0) & (wall[:, 0] * side[:, 0] + wall[:, 1] * side[:, 1] > 0) & (wedges != fans)
        reflex[fans] |= (cross < 0) | whole
        wedges = edges[incoming, TWIN]
        fans, wedges = fans[wedges >= 0], wedges[wedges >= 0]
    turning = (fan_of >= 0) & reflex[fan_of]
    edges[turning, CORNER] = fan_of[turning]
    edges[turning, LAST] = last[fan_of[turning]]
