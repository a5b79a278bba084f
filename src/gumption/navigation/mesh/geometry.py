"""Kernels that find the polygon under a point, the nearest point, and the first wall along a ray."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints, IntVector, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.mesh.topology import LARGEST, Topology

_TOLERANCE = 1e-13  # As a fraction of the largest coordinate.
_BUCKETS_PER_POLYGON = 32  # Long thin polygons would otherwise take memory by the square of their number.


class BucketedMesh(Struct):
    """A mesh, and square buckets of which b lists the polygons `members[offsets[b]:offsets[b + 1]]`, ascending.

    `frame` is the buckets' (left, bottom, size, columns, rows) and then the tolerance: a point that near to a
    polygon is on it.
    """

    vertices: Matrix
    first: IntVector
    corners: IntVector
    neighbours: IntVector
    components: IntVector
    component_count: int
    frame: Vector
    offsets: IntVector
    members: IntVector

    def __init__(self, mesh: Topology) -> None:
        self.vertices, self.first, self.corners, self.neighbours, self.components = mesh[:5]
        self.component_count = int(self.components.max(initial=-1)) + 1
        self.frame, self.offsets, self.members = _buckets(mesh)


def _buckets(mesh: Topology) -> tuple[Floats, Ints, Ints]:
    count = len(mesh.first) - 1
    if not count:
        return np.array([0.0, 0, 1, 1, 1, 0]), np.zeros(2, np.int64), np.empty(0, np.int64)
    points = mesh.vertices[mesh.corners]
    tolerance = float(np.abs(points).max()) * _TOLERANCE
    lows = np.minimum.reduceat(points, mesh.first[:-1]) - 2 * tolerance
    highs = np.maximum.reduceat(points, mesh.first[:-1]) + 2 * tolerance
    origin = lows.min(axis=0)
    width, height = (highs.max(axis=0) - origin).tolist()
    size = max(math.sqrt(width * height / count), max(width, height) / count)
    while True:
        low, high = ((lows - origin) / size).astype(np.int64), ((highs - origin) / size).astype(np.int64)
        spans = high - low + 1
        areas = spans[:, 0] * spans[:, 1]
        if areas.sum() <= _BUCKETS_PER_POLYGON * count:
            break
        size *= 2
    columns, rows = (high.max(axis=0) + 1).tolist()
    owners = np.repeat(np.arange(count, dtype=np.int64), areas)
    up, along = np.divmod(np.arange(len(owners)) - (np.cumsum(areas) - areas)[owners], spans[owners, 0])
    buckets = (low[owners, 1] + up) * columns + low[owners, 0] + along
    offsets = np.zeros(columns * rows + 1, np.int64)
    offsets[1:] = np.cumsum(np.bincount(buckets, minlength=columns * rows))
    frame = np.array([*origin, size, columns, rows, tolerance])
    return frame, offsets, owners[np.argsort(buckets, kind="stable")]


@kernel
def _bucket(frame: Floats, x: float, y: float) -> int:
    column, row = (x - frame[0]) / frame[2], (y - frame[1]) / frame[2]
    if 0 <= column < frame[3] and 0 <= row < frame[4]:
        return int(row) * int(frame[3]) + int(column)
    return -1


@kernel
def _on_edge(vertices: Floats, a: int, b: int, x: float, y: float) -> tuple[float, float, float]:
    """The squared distance to an edge, and its nearest point."""
    px, py = vertices[a, 0], vertices[a, 1]
    dx, dy = vertices[b, 0] - px, vertices[b, 1] - py
    share = ((x - px) * dx + (y - py) * dy) / (dx * dx + dy * dy)
    if share >= 1:
        px, py = vertices[b, 0], vertices[b, 1]
    elif share > 0:
        px, py = px + dx * share, py + dy * share
    return (x - px) * (x - px) + (y - py) * (y - py), px, py


@kernel
def _holds(
    vertices: Floats, first: Ints, corners: Ints, polygon: int, x: float, y: float, tolerance: float
) -> bool:
    inside = True
    a = corners[first[polygon + 1] - 1]
    for k in range(first[polygon], first[polygon + 1]):
        b = corners[k]
        dx, dy = vertices[b, 0] - vertices[a, 0], vertices[b, 1] - vertices[a, 1]
        side = dx * (y - vertices[a, 1]) - dy * (x - vertices[a, 0])
        if not side >= 0:
            if -side > tolerance * (abs(dx) + abs(dy)):
                return False
            if _on_edge(vertices, a, b, x, y)[0] <= tolerance * tolerance:
                return True
            inside = False
        a = b
    return inside


@kernel("void(BucketedMesh, f8[:, ::1], i8[:, ::1])")
def locate(mesh: BucketedMesh, points: Floats, found: Ints) -> None:
    """Fill each row of `found` with the lowest polygons that hold its point, and then -1."""
    vertices, first, corners, frame = mesh.vertices, mesh.first, mesh.corners, mesh.frame
    offsets, members = mesh.offsets, mesh.members
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        bucket, count = _bucket(frame, x, y), 0
        if bucket >= 0:
            for m in range(offsets[bucket], offsets[bucket + 1]):
                if count < found.shape[1] and _holds(vertices, first, corners, members[m], x, y, frame[5]):
                    found[i, count] = members[m]
                    count += 1
        for rest in range(count, found.shape[1]):
            found[i, rest] = -1


@kernel("i8[::1](BucketedMesh, f8[:, ::1], i8)")
def sides_at(mesh: BucketedMesh, points: Floats, i: int) -> Ints:
    """The lowest polygon on each side of any wall that point i is on: none if it is off the mesh.

    There are several on a fence, or where two obstacles touch.
    """
    bucket = _bucket(mesh.frame, points[i, 0], points[i, 1])
    most = mesh.offsets[bucket + 1] - mesh.offsets[bucket] if bucket >= 0 else 0
    found, fan = memory.empty((1, most), np.int64), memory.empty(most, np.int64)
    locate(mesh, points[i : i + 1], found)
    left, sides, count = found[0], memory.empty(most, np.int64), 0
    for lowest in range(most):
        if left[lowest] < 0:
            continue
        sides[count] = fan[0] = left[lowest]
        count, size = count + 1, 1
        while size:
            size -= 1
            polygon = fan[size]
            for k in range(mesh.first[polygon], mesh.first[polygon + 1]):
                for other in range(lowest + 1, most):
                    if left[other] >= 0 and left[other] == mesh.neighbours[k]:
                        fan[size], left[other] = left[other], -1
                        size += 1
    return sides[:count]  # type: ignore[no-any-return]


@kernel("void(BucketedMesh, b1[::1], f8[:, ::1], f8[:, ::1])")
def nearest_edge_points(mesh: BucketedMesh, allowed: Bools, points: Floats, found: Floats) -> None:
    """The nearest point on a wall of the `allowed` components, or NaN. Ties go to the lowest corner."""
    vertices, first, corners, frame = mesh.vertices, mesh.first, mesh.corners, mesh.frame
    neighbours, components, offsets, members = mesh.neighbours, mesh.components, mesh.offsets, mesh.members
    size, columns, rows = frame[2], int(frame[3]), int(frame[4])
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        found[i, 0] = found[i, 1] = math.nan
        if not (abs(x) < math.inf and abs(y) < math.inf):
            continue
        x, y = min(max(x, -LARGEST), LARGEST), min(max(y, -LARGEST), LARGEST)
        column = int(min(max((x - frame[0]) / size, 0.0), columns - 1.0))
        row = int(min(max((y - frame[1]) / size, 0.0), rows - 1.0))
        best, best_corner = math.inf, -1
        for ring in range(max(columns, rows)):
            for r in range(max(row - ring, 0), min(row + ring + 1, rows)):
                for c in range(column - ring, column + ring + 1, 1 if abs(r - row) == ring else 2 * ring):
                    if not 0 <= c < columns:
                        continue
                    for m in range(offsets[r * columns + c], offsets[r * columns + c + 1]):
                        polygon = members[m]
                        if not allowed[components[polygon]]:
                            continue
                        for k in range(first[polygon], first[polygon + 1]):
                            if neighbours[k] >= 0:
                                continue
                            after = k + 1 if k + 1 < first[polygon + 1] else first[polygon]
                            squared, px, py = _on_edge(vertices, corners[k], corners[after], x, y)
                            if squared < best or (squared == best and k < best_corner):
                                best, best_corner = squared, k
                                found[i, 0], found[i, 1] = px, py
            if best < (ring * size) * (ring * size):
                break


@kernel("void(BucketedMesh, f8[:, ::1], f8[:, ::1])")
def nearest_points(mesh: BucketedMesh, points: Floats, found: Floats) -> None:
    holders, allowed = memory.empty((len(points), 1), np.int64), memory.empty(mesh.component_count, np.bool_)
    for component in range(len(allowed)):
        allowed[component] = True
    locate(mesh, points, holders)
    for i in range(len(points)):
        if holders[i, 0] < 0:
            nearest_edge_points(mesh, allowed, points[i : i + 1], found[i : i + 1])
        else:
            found[i, 0], found[i, 1] = points[i, 0], points[i, 1]


@kernel("void(BucketedMesh, f8[:, ::1], f8[:, ::1], f8[::1])")
def cast_rays(mesh: BucketedMesh, starts: Floats, ends: Floats, shares: Floats) -> None:
    """Flood across every open edge that the segment touches, and record the furthest fraction reached.

    Unlike a walk from polygon to polygon, this needs no special case for a ray through a vertex or along an
    edge, and cannot pass where two obstacles touch.
    """
    vertices, first, corners, frame = mesh.vertices, mesh.first, mesh.corners, mesh.frame
    neighbours, offsets, members, tolerance = mesh.neighbours, mesh.offsets, mesh.members, frame[5]
    queued, queue = memory.zeros(len(first), np.bool_), memory.empty(len(first), np.int64)
    for i in range(len(starts)):
        x, y = starts[i, 0], starts[i, 1]
        dx, dy = ends[i, 0] - x, ends[i, 1] - y
        shares[i] = 0.0
        bucket = _bucket(frame, x, y)
        if bucket < 0 or not (abs(dx) < math.inf and abs(dy) < math.inf):
            continue
        done = count = 0
        for m in range(offsets[bucket], offsets[bucket + 1]):
            if _holds(vertices, first, corners, members[m], x, y, tolerance):
                queued[members[m]], queue[count] = True, members[m]
                count += 1
        scale = max(abs(dx), abs(dy))  # So that a long ray does not overflow.
        dx, dy = dx / scale, dy / scale
        norm = math.sqrt(dx * dx + dy * dy)
        dx, dy, length, reach = dx / norm, dy / norm, norm * scale, 0.0
        while done < count:
            polygon = queue[done]
            done += 1
            if _holds(vertices, first, corners, polygon, ends[i, 0], ends[i, 1], tolerance):
                reach = math.inf
                break
            for k in range(first[polygon], first[polygon + 1]):
                a, b = corners[k], corners[k + 1 if k + 1 < first[polygon + 1] else first[polygon]]
                ax, ay, bx, by = (
                    vertices[a, 0] - x,
                    vertices[a, 1] - y,
                    vertices[b, 0] - x,
                    vertices[b, 1] - y,
                )
                side_a, side_b = dx * ay - dy * ax, dx * by - dy * bx
                along_a, along_b = dx * ax + dy * ay, dx * bx + dy * by
                if abs(side_a) <= tolerance:
                    if abs(side_b) > tolerance:
                        along_b = along_a
                elif abs(side_b) <= tolerance:
                    along_a = along_b
                elif (side_a < 0) != (side_b < 0):
                    along_a = along_b = along_a + (along_b - along_a) * side_a / (side_a - side_b)
                else:
                    continue
                reach = max(reach, along_a, along_b)
                touched = max(along_a, along_b) >= -tolerance and min(along_a, along_b) <= length + tolerance
                other = neighbours[k]
                if touched and other >= 0 and not queued[other]:
                    queued[other], queue[count] = True, other
                    count += 1
        for place in range(count):
            queued[queue[place]] = False
        if reach > 0:
            # A segment that is a single point has a `length` of NaN.
            shares[i] = reach / length if reach < length else math.inf
