"""Kernels that find the polygon under a point, the nearest point, and the first wall along a ray."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.mesh.buckets import BucketedMesh, bucket_at, holds, on_edge
from gumption.navigation.mesh.floors import floor_near, height_in, is_at
from gumption.navigation.mesh.topology import LARGEST


@kernel("void(BucketedMesh, f8[:, ::1], i8[:, ::1])")
def locate(mesh: BucketedMesh, points: Floats, found: Ints) -> None:
    """Fill each row of `found` with the lowest polygons that hold its point, and then -1."""
    vertices, first, corners, frame = mesh.vertices, mesh.first, mesh.corners, mesh.frame
    offsets, members = mesh.offsets, mesh.members
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        bucket, count, floor = bucket_at(frame, x, y), 0, 0.0
        if mesh.headroom:
            polygon, floor = floor_near(mesh, x, y, points[i, 2], 0.0)
            if polygon < 0:
                bucket = -1
            elif found.shape[1] == 1:
                found[i, 0], count, bucket = polygon, 1, -1
        if bucket >= 0:
            for m in range(offsets[bucket], offsets[bucket + 1]):
                if count < found.shape[1] and holds(vertices, first, corners, members[m], x, y, frame[5]):
                    found[i, count] = members[m]
                    count += is_at(mesh, members[m], x, y, floor)
        for rest in range(count, found.shape[1]):
            found[i, rest] = -1


@kernel("i8[::1](BucketedMesh, f8[:, ::1], i8)")
def sides_at(mesh: BucketedMesh, points: Floats, i: int) -> Ints:
    """The lowest polygon on each side of any wall that point i is on: none if it is off the mesh.

    There are several on a fence, or where two obstacles touch.
    """
    bucket = bucket_at(mesh.frame, points[i, 0], points[i, 1])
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
    """The nearest point of the `allowed` components, or NaN, for points off them. Ties go to the lowest corner."""
    vertices, first, corners, frame = mesh.vertices, mesh.first, mesh.corners, mesh.frame
    neighbours, components, offsets, members = mesh.neighbours, mesh.components, mesh.offsets, mesh.members
    size, columns, rows = frame[2], int(frame[3]), int(frame[4])
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        height = points[i, 2] if mesh.headroom else 0.0
        for axis in range(found.shape[1]):
            found[i, axis] = math.nan
        if not (abs(x) < math.inf and abs(y) < math.inf and abs(height) < math.inf):
            continue
        x, y = min(max(x, -LARGEST), LARGEST), min(max(y, -LARGEST), LARGEST)
        height = min(max(height, -LARGEST), LARGEST)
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
                        if (
                            mesh.headroom
                            and ring == 0
                            and holds(vertices, first, corners, polygon, x, y, frame[5])
                        ):
                            floor = height_in(mesh, polygon, x, y)
                            if (height - floor) * (height - floor) < best:
                                best, best_corner = (height - floor) * (height - floor), -1
                                found[i, 0], found[i, 1], found[i, 2] = x, y, floor
                        for k in range(first[polygon], first[polygon + 1]):
                            if neighbours[k] >= 0:
                                continue
                            after = k + 1 if k + 1 < first[polygon + 1] else first[polygon]
                            squared, px, py, share = on_edge(vertices, corners[k], corners[after], x, y)
                            floor = 0.0
                            if mesh.headroom:
                                floor = vertices[corners[k], 2]
                                floor += (vertices[corners[after], 2] - floor) * share
                                squared += (height - floor) * (height - floor)
                            if squared < best or (squared == best and k < best_corner):
                                best, best_corner = squared, k
                                found[i, -1] = floor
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
            for axis in range(points.shape[1]):
                found[i, axis] = points[i, axis]


@kernel("void(BucketedMesh, f8[:, ::1], f8[:, ::1], f8[::1])")
def cast_rays(mesh: BucketedMesh, starts: Floats, ends: Floats, shares: Floats) -> None:
    """Flood across every open edge that the segment touches, and record the furthest fraction reached.

    Unlike a walk from polygon to polygon, this needs no special case for a ray through a vertex or along an
    edge, and cannot pass where two obstacles touch.

    On a layered mesh the ray keeps to the floor, and is stopped at its very end if that is on another one. With an
    end whose height is NaN it may end on any, and starts on the nearest however far that is.
    """
    vertices, first, corners, frame = mesh.vertices, mesh.first, mesh.corners, mesh.frame
    neighbours, offsets, members, tolerance = mesh.neighbours, mesh.offsets, mesh.members, frame[5]
    queued, queue = memory.zeros(len(first), np.bool_), memory.empty(len(first), np.int64)
    for i in range(len(starts)):
        x, y = starts[i, 0], starts[i, 1]
        dx, dy = ends[i, 0] - x, ends[i, 1] - y
        shares[i] = 0.0
        bucket = bucket_at(frame, x, y)
        if bucket < 0 or not (abs(dx) < math.inf and abs(dy) < math.inf):
            continue
        done = count = 0
        floor, misses = 0.0, False
        if mesh.headroom:
            floor = floor_near(mesh, x, y, starts[i, 2], math.inf if math.isnan(ends[i, 2]) else 0.0)[1]
        for m in range(offsets[bucket], offsets[bucket + 1]):
            if holds(vertices, first, corners, members[m], x, y, tolerance) and is_at(
                mesh, members[m], x, y, floor
            ):
                queued[members[m]], queue[count] = True, members[m]
                count += 1
        scale = max(abs(dx), abs(dy))  # So that a long ray does not overflow.
        dx, dy = dx / scale, dy / scale
        norm = math.sqrt(dx * dx + dy * dy)
        dx, dy, length, reach = dx / norm, dy / norm, norm * scale, 0.0
        while done < count:
            polygon = queue[done]
            done += 1
            if holds(vertices, first, corners, polygon, ends[i, 0], ends[i, 1], tolerance):
                reach = math.inf
                if mesh.headroom:
                    other, floor = floor_near(mesh, ends[i, 0], ends[i, 1], ends[i, 2], 0.0)
                    misses = (
                        other >= 0
                        and other != polygon
                        and not is_at(mesh, polygon, ends[i, 0], ends[i, 1], floor)
                    )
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
            shares[i] = 1.0 if misses else reach / length if reach < length else math.inf
