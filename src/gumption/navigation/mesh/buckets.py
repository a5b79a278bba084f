"""A mesh's polygons in a grid of buckets, and the tests of a point against one polygon."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.mesh.topology import Topology

_TOLERANCE = 1e-13  # As a fraction of the largest coordinate.
_BUCKETS_PER_POLYGON = 32  # Long thin polygons would otherwise take memory by the square of their number.


class BucketedMesh(Struct):
    """A mesh, and square buckets of which b lists the polygons `members[offsets[b]:offsets[b + 1]]`, ascending.

    `frame` is the buckets' (left, bottom, size, columns, rows) and then the tolerance: a point that near to a
    polygon is on it. A *layered* mesh has a `headroom`, which is the least gap between two floors, and its
    vertices and points have their height as a third number.
    """

    vertices: Matrix
    first: IntVector
    corners: IntVector
    neighbours: IntVector
    components: IntVector
    component_count: int
    headroom: float
    frame: Vector
    offsets: IntVector
    members: IntVector

    def __init__(self, mesh: Topology, headroom: float = 0.0) -> None:
        self.vertices, self.first, self.corners, self.neighbours, self.components = mesh[:5]
        self.component_count, self.headroom = int(self.components.max(initial=-1)) + 1, headroom
        self.frame, self.offsets, self.members = _buckets(*mesh[:3])


@kernel(inline=True)
def _span(boxes: Floats, frame: Floats, polygon: int, axis: int) -> tuple[int, int]:
    low, high = boxes[polygon, axis] - frame[axis], boxes[polygon, 2 + axis] - frame[axis]
    return int(low / frame[2]), int(high / frame[2]) + 1


@kernel("(f8[::1], i8[::1], i8[::1])(f8[:, ::1], i8[::1], i8[::1])")
def _buckets(vertices: Floats, first: Ints, corners: Ints) -> tuple[Floats, Ints, Ints]:
    count, frame = len(first) - 1, memory.zeros(6, np.float64)
    frame[2] = frame[3] = frame[4] = 1.0
    if not count:
        return frame, memory.zeros(2, np.int64), memory.empty(0, np.int64)
    boxes, extent, largest = memory.empty((count, 4), np.float64), memory.empty(2, np.float64), 0.0
    for vertex in corners:
        largest = max(largest, abs(vertices[vertex, 0]), abs(vertices[vertex, 1]))
    frame[5] = largest * _TOLERANCE
    for axis in range(2):
        least, most = math.inf, -math.inf
        for polygon in range(count):
            low, high = math.inf, -math.inf
            for k in range(first[polygon], first[polygon + 1]):
                low, high = min(low, vertices[corners[k], axis]), max(high, vertices[corners[k], axis])
            boxes[polygon, axis], boxes[polygon, 2 + axis] = low - 2 * frame[5], high + 2 * frame[5]
            least, most = min(least, boxes[polygon, axis]), max(most, boxes[polygon, 2 + axis])
        frame[axis], extent[axis] = least, most - least
    frame[2] = max(math.sqrt(extent[0] * extent[1] / count), max(extent[0], extent[1]) / count) / 2
    total = _BUCKETS_PER_POLYGON * count + 1
    while total > _BUCKETS_PER_POLYGON * count:
        frame[2], total = 2 * frame[2], 0
        for polygon in range(count):
            (left, right), (low, high) = _span(boxes, frame, polygon, 0), _span(boxes, frame, polygon, 1)
            total += (right - left) * (high - low)
    columns, rows = int(extent[0] / frame[2]) + 1, int(extent[1] / frame[2]) + 1
    frame[3], frame[4] = columns, rows
    offsets, members = memory.zeros(columns * rows + 1, np.int64), memory.empty(total, np.int64)
    for fills in range(2):
        for polygon in range(count - 1, -1, -1):
            (left, right), (bottom, top) = _span(boxes, frame, polygon, 0), _span(boxes, frame, polygon, 1)
            for row in range(bottom, top):
                for bucket in range(row * columns + left, row * columns + right):
                    offsets[bucket] += 1 - 2 * fills
                    if fills:
                        members[offsets[bucket]] = polygon
        for bucket in range(0 if fills else columns * rows):
            offsets[bucket + 1] += offsets[bucket]
    return frame, offsets, members


@kernel
def bucket_at(frame: Floats, x: float, y: float) -> int:
    column, row = (x - frame[0]) / frame[2], (y - frame[1]) / frame[2]
    if 0 <= column < frame[3] and 0 <= row < frame[4]:
        return int(row) * int(frame[3]) + int(column)
    return -1


@kernel
def on_edge(vertices: Floats, a: int, b: int, x: float, y: float) -> tuple[float, float, float, float]:
    """The squared distance to an edge, its nearest point, and that point's share of the way from a to b."""
    px, py = vertices[a, 0], vertices[a, 1]
    dx, dy = vertices[b, 0] - px, vertices[b, 1] - py
    share = ((x - px) * dx + (y - py) * dy) / (dx * dx + dy * dy)
    if share >= 1:
        px, py, share = vertices[b, 0], vertices[b, 1], 1.0
    elif share > 0:
        px, py = px + dx * share, py + dy * share
    return (x - px) * (x - px) + (y - py) * (y - py), px, py, share if share > 0 else 0.0


@kernel
def holds(
    vertices: Floats, first: Ints, corners: Ints, polygon: int, x: float, y: float, tolerance: float
) -> bool:
    """Seen from above."""
    inside = True
    a = corners[first[polygon + 1] - 1]
    for k in range(first[polygon], first[polygon + 1]):
        b = corners[k]
        dx, dy = vertices[b, 0] - vertices[a, 0], vertices[b, 1] - vertices[a, 1]
        side = dx * (y - vertices[a, 1]) - dy * (x - vertices[a, 0])
        if not side >= 0:
            if -side > tolerance * (abs(dx) + abs(dy)):
                return False
            inside = False
        a = b
    if inside:
        return True
    # Of two edges in line, rounding may put a point inside the one that it is on and outside the other.
    for k in range(first[polygon], first[polygon + 1]):
        if on_edge(vertices, a, corners[k], x, y)[0] <= tolerance * tolerance:
            return True
        a = corners[k]
    return False
