"""Rays against a level's triangles and obstacles. Points have their height last."""

from __future__ import annotations

import math
from typing import Any, Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, IntMatrix, Ints, IntVector, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.mesh.cutting import Shapes

_LEAF: Final = 4  # The most triangles in one.
_SEAM: Final = 1e-9  # Each triangle is this much larger, so that no ray slips between two.
# Of a node: its triangles if it is a leaf, and the node after all that is below it.
_FIRST, _COUNT, _AFTER = range(3)


class Solids(Struct):
    """A tree of boxes, in which a node's first child is the next node."""

    triangles: Matrix  # A corner and the two edges from it.
    boxes: Matrix
    nodes: IntMatrix

    def __init__(self, vertices: Floats, indices: Ints) -> None:
        self.vertices, self.indices = vertices, indices
        self.triangles, self.boxes, self.nodes = _tree(vertices, indices)

    def __reduce__(self) -> Any:
        return Solids, (self.vertices, self.indices)


class Prisms(Struct):
    """Upright obstacles, as `Shapes` whose bands are their bottoms and tops.

    One with the label 1 is cover, such as tall grass, which does not hinder a ray that starts in it.
    """

    planes: Matrix
    firsts: IntVector
    boxes: Matrix
    labels: IntVector
    bands: Matrix

    def __init__(self, shapes: Shapes) -> None:
        self.planes, self.firsts, self.boxes, self.labels, self.bands = shapes


@kernel("(f8[:, ::1], f8[:, ::1], i8[:, ::1])(const f8[:, ::1], const i8[:, ::1])")
def _tree(vertices: Floats, indices: Ints) -> tuple[Floats, Floats, Ints]:
    count = len(indices)
    order, middles = memory.empty(count, np.int64), memory.empty((count, 3), np.float64)
    for i in range(count):
        order[i] = i
        for axis in range(3):
            a, b, c = (
                vertices[indices[i, 0], axis],
                vertices[indices[i, 1], axis],
                vertices[indices[i, 2], axis],
            )
            middles[i, axis] = min(a, b, c) + max(a, b, c)
    nodes, pending = memory.empty((2 * count + 1, 3), np.int64), memory.empty((count + 1, 2), np.int64)
    pending[0, 0], pending[0, 1], size, used = 0, count, min(count, 1), 0
    while size:
        size -= 1
        low, high = pending[size, 0], pending[size, 1]
        nodes[used, _FIRST], nodes[used, _COUNT], used = (
            low,
            high - low if high - low <= _LEAF else 0,
            used + 1,
        )
        if high - low > _LEAF:
            middle = low + _halve(middles[low:high], order[low:high])
            pending[size, 0], pending[size + 1, 0], pending[size + 1, 1], size = middle, low, middle, size + 2
    triangles, boxes = memory.empty((count, 9), np.float64), memory.empty((used, 6), np.float64)
    for node in range(used - 1, -1, -1):
        first, second = nodes[node, _FIRST], node + 1 if nodes[node, _COUNT] else nodes[node + 1, _AFTER]
        nodes[node, _AFTER] = second if nodes[node, _COUNT] else nodes[second, _AFTER]
        for axis in range(3):
            least, most = math.inf, -math.inf
            for i in range(first, first + nodes[node, _COUNT]):
                corners = indices[order[i]]
                a, b, c = vertices[corners[0], axis], vertices[corners[1], axis], vertices[corners[2], axis]
                triangles[i, axis], triangles[i, 3 + axis], triangles[i, 6 + axis] = a, b - a, c - a
                pad = 4 * _SEAM * (1 + abs(a) + abs(b) + abs(c))
                least, most = min(least, min(a, b, c) - pad), max(most, max(a, b, c) + pad)
            if not nodes[node, _COUNT]:
                least = min(boxes[node + 1, axis], boxes[second, axis])
                most = max(boxes[node + 1, 3 + axis], boxes[second, 3 + axis])
            boxes[node, axis], boxes[node, 3 + axis] = least, most
    return triangles, boxes, nodes[:used]


@kernel
def _halve(middles: Floats, order: Ints) -> int:
    """Part them at the middle of their longest axis, and count the first part."""
    longest, widest, split = 0, -1.0, 0.0
    for axis in range(3):
        least, most = math.inf, -math.inf
        for i in range(len(order)):
            least, most = min(least, middles[i, axis]), max(most, middles[i, axis])
        if most - least > widest:
            longest, widest, split = axis, most - least, (least + most) / 2
    count = 0
    for i in range(len(order)):
        if middles[i, longest] < split:
            order[i], order[count] = order[count], order[i]
            for axis in range(3):
                middles[i, axis], middles[count, axis] = middles[count, axis], middles[i, axis]
            count += 1
    return count if 0 < count < len(order) else len(order) // 2


@kernel(inline=True)
def _clipped(
    enters: float, leaves: float, low: float, high: float, start: float, rate: float
) -> tuple[float, float]:
    a, b = (low - start) * rate, (high - start) * rate
    return max(enters, min(a, b)), min(leaves, max(a, b))


@kernel("f8(Solids, f8, f8, f8, f8, f8, f8)")
def first_hit(solids: Solids, x: float, y: float, z: float, dx: float, dy: float, dz: float) -> float:
    """The share of the step at which it meets a triangle from either side, or infinity."""
    boxes, nodes, triangles, best, node = solids.boxes, solids.nodes, solids.triangles, math.inf, 0
    rx, ry, rz = 1 / dx if dx else 1e300, 1 / dy if dy else 1e300, 1 / dz if dz else 1e300
    while node < len(nodes):
        enters, leaves = _clipped(0.0, min(best, 1.0), boxes[node, 0], boxes[node, 3], x, rx)
        enters, leaves = _clipped(enters, leaves, boxes[node, 1], boxes[node, 4], y, ry)
        enters, leaves = _clipped(enters, leaves, boxes[node, 2], boxes[node, 5], z, rz)
        if not enters <= leaves:
            node = nodes[node, _AFTER]
            continue
        for i in range(nodes[node, _FIRST], nodes[node, _FIRST] + nodes[node, _COUNT]):
            row = triangles[i]
            ux, uy, uz, vx, vy, vz = row[3], row[4], row[5], row[6], row[7], row[8]
            px, py, pz = dy * vz - dz * vy, dz * vx - dx * vz, dx * vy - dy * vx
            ox, oy, oz, volume = x - row[0], y - row[1], z - row[2], ux * px + uy * py + uz * pz
            u = (ox * px + oy * py + oz * pz) / volume
            if -_SEAM <= u <= 1 + _SEAM:
                qx, qy, qz = oy * uz - oz * uy, oz * ux - ox * uz, ox * uy - oy * ux
                v, share = (dx * qx + dy * qy + dz * qz) / volume, (vx * qx + vy * qy + vz * qz) / volume
                if v >= -_SEAM and u + v <= 1 + _SEAM and 0 <= share <= 1 and share < best:
                    best = share
        node += 1
    return best


@kernel("f8(Prisms, f8, f8, f8, f8, f8, f8)")
def first_prism(prisms: Prisms, x: float, y: float, z: float, dx: float, dy: float, dz: float) -> float:
    """As `first_hit`."""
    boxes, planes, best, cover, in_cover = prisms.boxes, prisms.planes, math.inf, math.inf, False
    left, right, low, high = min(x, x + dx), max(x, x + dx), min(y, y + dy), max(y, y + dy)
    for shape in range(len(boxes)):
        if (
            left > boxes[shape, 2]
            or right < boxes[shape, 0]
            or low > boxes[shape, 3]
            or high < boxes[shape, 1]
        ):
            continue
        enters, leaves = _clipped(
            0.0, 1.0, prisms.bands[shape, 2], prisms.bands[shape, 3], z, 1 / dz if dz else 1e300
        )
        for k in range(prisms.firsts[shape], prisms.firsts[shape + 1]):
            room, closing = (
                planes[k, 2] - x * planes[k, 0] - y * planes[k, 1],
                dx * planes[k, 0] + dy * planes[k, 1],
            )
            if closing > 0:
                leaves = min(leaves, room / closing)
            elif closing < 0:
                enters = max(enters, room / closing)
            elif room < 0:
                leaves = -1.0
        if enters <= leaves:
            in_cover |= prisms.labels[shape] == 1 and enters == 0
            if prisms.labels[shape] == 1:
                cover = min(cover, enters)
            else:
                best = min(best, enters)
    return best if in_cover else min(best, cover)


@kernel(inline=True)
def exact_height(solids: Solids, x: float, y: float, floor: float, headroom: float) -> float:
    """That of the level's own triangles, for a point whose polygon is at the height `floor`."""
    share = first_hit(solids, x, y, floor + headroom / 2, 0.0, 0.0, -headroom)
    # Rounding would leave a level floor a little uneven.
    return (
        floor if share > 1 else float(np.floor((floor + headroom / 2 - share * headroom) * 1e9 + 0.5)) / 1e9
    )


@kernel("void(Solids, f8[:, ::1], f8)")
def settle(solids: Solids, points: Floats, headroom: float) -> None:
    """Give points that are near the floor its exact height, unless that is far enough off to be a step's."""
    for i in range(len(points)):
        height = exact_height(solids, points[i, 0], points[i, 1], points[i, 2], headroom)
        if abs(height - points[i, 2]) < headroom / 4:
            points[i, 2] = height
