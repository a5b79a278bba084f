"""Kernels that find the polygon under a point, the nearest point, and the first wall along a ray.

They share their first arguments: the mesh, and a grid of square buckets in which bucket b lists the polygons
`members[offsets[b]:offsets[b + 1]]` in ascending order. `frame` is the grid's (left, bottom, bucket size,
columns, rows) and then the tolerance: a point that near to a polygon is on it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.mesh.topology import LARGEST, Topology

_MESH = "f8[:, ::1], i8[::1], i8[::1], i8[::1], f8[::1], i8[::1], i8[::1]"
_TOLERANCE = 1e-13  # As a fraction of the largest coordinate.
_BUCKETS_PER_POLYGON = 32  # Long thin polygons would otherwise take memory by the square of their number.


class BucketedMesh(NamedTuple):
    vertices: Floats
    first: Ints
    corners: Ints
    neighbours: Ints
    frame: Floats
    offsets: Ints
    members: Ints


def bucketed(mesh: Topology) -> BucketedMesh:
    count = len(mesh.first) - 1
    if not count:
        return BucketedMesh(
            *mesh[:4], np.array([0.0, 0, 1, 1, 1, 0]), np.zeros(2, np.int64), np.empty(0, np.int64)
        )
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
    return BucketedMesh(*mesh[:4], frame, offsets, owners[np.argsort(buckets, kind="stable")])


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


@kernel(f"void({_MESH}, f8[:, ::1], i8[:, ::1])")
def locate(
    vertices: Floats,
    first: Ints,
    corners: Ints,
    neighbours: Ints,
    frame: Floats,
    offsets: Ints,
    members: Ints,
    points: Floats,
    found: Ints,
) -> None:
    """Fill each row of `found` with the lowest polygons that hold its point, and then -1."""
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


@kernel(f"void({_MESH}, i8[::1], b1[::1], f8[:, ::1], f8[:, ::1])")
def nearest_edge_points(
    vertices: Floats,
    first: Ints,
    corners: Ints,
    neighbours: Ints,
    frame: Floats,
    offsets: Ints,
    members: Ints,
    components: Ints,
    allowed: Bools,
    points: Floats,
    found: Floats,
) -> None:
    """The nearest point on a wall of the `allowed` components, or NaN. Ties go to the lowest corner."""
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


@kernel(f"void({_MESH}, i8[::1], i8[::1], f8[:, ::1], f8[:, ::1], f8[::1])")
def cast_rays(
    vertices: Floats,
    first: Ints,
    corners: Ints,
    neighbours: Ints,
    frame: Floats,
    offsets: Ints,
    members: Ints,
    stamps: Ints,
    stack: Ints,
    starts: Floats,
    ends: Floats,
    shares: Floats,
) -> None:
    """Flood across every open edge that the segment touches, and record the furthest fraction reached.

    Unlike a walk from polygon to polygon, this needs no special case for a ray through a vertex or along an
    edge, and cannot pass where two obstacles touch. The last of `stamps` is the generation.
    """
    tolerance = frame[5]
    for i in range(len(starts)):
        x, y = starts[i, 0], starts[i, 1]
        dx, dy = ends[i, 0] - x, ends[i, 1] - y
        shares[i] = 0.0
        bucket = _bucket(frame, x, y)
        if bucket < 0 or not (abs(dx) < math.inf and abs(dy) < math.inf):
            continue
        stamps[-1] += 1
        stamp, count = stamps[-1], 0
        for m in range(offsets[bucket], offsets[bucket + 1]):
            if _holds(vertices, first, corners, members[m], x, y, tolerance):
                stamps[members[m]], stack[count] = stamp, members[m]
                count += 1
        scale = max(abs(dx), abs(dy))  # So that a long ray does not overflow.
        dx, dy = dx / scale, dy / scale
        norm = math.sqrt(dx * dx + dy * dy)
        dx, dy, length, reach = dx / norm, dy / norm, norm * scale, 0.0
        while count:
            count -= 1
            polygon = stack[count]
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
                if touched and other >= 0 and stamps[other] != stamp:
                    stamps[other], stack[count] = stamp, other
                    count += 1
        if reach > 0:
            # A segment that is a single point has a `length` of NaN.
            shares[i] = reach / length if reach < length else math.inf
