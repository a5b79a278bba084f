"""Tests whether a line or a triangle stays near the floor."""

from __future__ import annotations

import math
from typing import Final, TypeAlias

import numpy as np

from gumption.native.arrays import Ints
from gumption.native.kernel import kernel
from gumption.navigation.baking.spans import HEIGHT, Int32s

_SLACK: Final = HEIGHT // 64

# The first span of each column, the lowest and highest corner of each span, and the grid's width.
FloorHeights: TypeAlias = tuple[Int32s, Int32s, Int32s, int]


@kernel(inline=True)
def turn(points: Ints, a: int, b: int, c: int) -> int:
    """Twice the ground area of a triangle, which is negative if it is clockwise."""
    return int(
        (points[b, 0] - points[a, 0]) * (points[c, 1] - points[a, 1])
        - (points[b, 1] - points[a, 1]) * (points[c, 0] - points[a, 0])
    )


@kernel(inline=True)
def squared_length(points: Ints, a: int, b: int) -> int:
    x, y = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    return int(x * x + y * y)


@kernel(inline=True)
def gradient(points: Ints, a: int, b: int, c: int) -> tuple[float, float]:
    area, up_b, up_c = turn(points, a, b, c), points[b, 2] - points[a, 2], points[c, 2] - points[a, 2]
    return (
        (up_b * (points[c, 1] - points[a, 1]) - up_c * (points[b, 1] - points[a, 1])) / area,
        (up_c * (points[b, 0] - points[a, 0]) - up_b * (points[c, 0] - points[a, 0])) / area,
    )


@kernel(inline=True)
def _is_near(ground: FloorHeights, x: int, y: int, z: float, tolerance: int) -> bool:
    """Whether z is near all of a span's corners, or between them, which is the best to be had at a high step."""
    firsts, lows, highs, width = ground
    column, level = np.uint64(y * width + x), int(z + 0.5)
    span, end = np.uint64(firsts[column]), np.uint64(firsts[column + np.uint64(1)])
    while span < end:
        low, high = lows[span], highs[span]
        if min(low - _SLACK, high - tolerance) <= level <= max(high + _SLACK, low + tolerance):
            return True
        span += np.uint64(1)
    return False


@kernel
def line_fits(ground: FloorHeights, points: Ints, a: int, b: int, tolerance: int) -> bool:
    dx, dy, dz = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1], points[b, 2] - points[a, 2]
    steps = max(abs(dx), abs(dy))
    x, y, z = points[a, 0], points[a, 1], points[a, 2]
    east, north, up = dx / steps, dy / steps, dz / steps
    for step in range(steps):
        along = step + 0.5
        if not _is_near(ground, int(x + east * along), int(y + north * along), z + up * along, tolerance):
            return False
    return True


@kernel
def triangle_fits(ground: FloorHeights, points: Ints, a: int, b: int, c: int, tolerance: int) -> bool:
    """Tests the centres of the cells inside. A thin triangle may have none, so its sides need `line_fits`."""
    east, north = gradient(points, a, b, c)
    for y in range(
        min(points[a, 1], points[b, 1], points[c, 1]), max(points[a, 1], points[b, 1], points[c, 1])
    ):
        left, right = math.inf, -math.inf
        for p, q in ((a, b), (b, c), (c, a)):
            if (points[p, 1] <= y) != (points[q, 1] <= y):
                part = (y + 0.5 - points[p, 1]) / (points[q, 1] - points[p, 1])
                crossing = points[p, 0] + (points[q, 0] - points[p, 0]) * part
                left, right = min(left, crossing), max(right, crossing)
        start = points[a, 2] + north * (y + 0.5 - points[a, 1]) + east * (0.5 - points[a, 0])
        for x in range(int(left + 0.5), int(right + 0.5)):
            if not _is_near(ground, x, y, start + east * x, tolerance):
                return False
    return True
