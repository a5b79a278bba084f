"""Which floor of a layered mesh a point is on."""

from __future__ import annotations

import math
from typing import Final

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.navigation.mesh.buckets import BucketedMesh, bucket_at, holds

# In headrooms: how far a point may be below a polygon and above it, and still be on it. A polygon is itself up to a
# quarter away from the real floor.
BELOW: Final = 0.4
ABOVE: Final = 0.7
SAME_FLOOR: Final = 0.97  # Two things that are less than this apart in height are on one floor.


@kernel("f8(BucketedMesh, i8, f8, f8)")
def height_in(mesh: BucketedMesh, polygon: int, x: float, y: float) -> float:
    """That of the polygon's fan of triangles at a point in it."""
    vertices, corners, first = mesh.vertices, mesh.corners, mesh.first[polygon]
    apex = vertices[corners[first]]
    px, py, height, best = x - apex[0], y - apex[1], apex[2], -math.inf
    for k in range(first + 1, mesh.first[polygon + 1] - 1):
        a, b = vertices[corners[k]], vertices[corners[k + 1]]
        ax, ay, bx, by = a[0] - apex[0], a[1] - apex[1], b[0] - apex[0], b[1] - apex[1]
        area = ax * by - ay * bx
        if area > 1e-9 * abs(ax * bx + ay * by):
            of_a, of_b = (px * by - py * bx) / area, (ax * py - ay * px) / area
            inside = min(of_a, of_b, 1 - of_a - of_b)
            if inside > best:
                height, best = apex[2] + of_a * (a[2] - apex[2]) + of_b * (b[2] - apex[2]), inside
            if inside >= 0:
                break
    return float(height)


@kernel("(i8, f8)(BucketedMesh, f8, f8, f8, f8)")
def floor_near(mesh: BucketedMesh, x: float, y: float, height: float, reach: float) -> tuple[int, float]:
    """The polygon that a point is on and its height there, or else the nearest in `reach` straight up or down.

    With none, they are -1 and NaN.
    """
    bucket, best, found, least = bucket_at(mesh.frame, x, y), -1, math.nan, math.inf
    for m in range(mesh.offsets[bucket], mesh.offsets[bucket + 1] if bucket >= 0 else 0):
        polygon = mesh.members[m]
        if holds(mesh.vertices, mesh.first, mesh.corners, polygon, x, y, mesh.frame[5]):
            floor = height_in(mesh, polygon, x, y)
            gap = abs(height - floor)
            is_on = -BELOW * mesh.headroom <= height - floor <= ABOVE * mesh.headroom
            rank = gap if is_on else gap + mesh.headroom
            if (is_on or gap <= reach) and rank < least:
                best, found, least = polygon, floor, rank
    return best, found


@kernel(inline=True)
def is_at(mesh: BucketedMesh, polygon: int, x: float, y: float, floor: float) -> bool:
    """For a polygon that holds the point: whether it is of the floor that has this height there."""
    return mesh.headroom == 0 or abs(height_in(mesh, polygon, x, y) - floor) < mesh.headroom / 2


@kernel(inline=True)
def is_beside(a: Floats, b: Floats, reach: float, headroom: float) -> bool:
    """Whether two points are on one floor, and within reach as seen from above."""
    x, y = a[0] - b[0], a[1] - b[1]
    return bool(x * x + y * y <= reach * reach and abs(a[2] - b[2]) < SAME_FLOOR * headroom)
