"""Tests whether a line or a triangle stays near the floor."""

from __future__ import annotations

import math
from typing import TypeAlias

from gumption.native.arrays import Ints
from gumption.native.kernel import kernel
from gumption.navigation.baking.spans import Table

# The first span of each column, each span's level, its roughness, and the grid's width.
Ground: TypeAlias = tuple[Table, Table, Table, int]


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
def _is_near(ground: Ground, x: int, y: int, z: float, tolerance: int) -> bool:
    """No mesh can be nearer to a step or a slope than its roughness."""
    firsts, levels, roughness, width = ground
    for span in range(firsts[y * width + x], firsts[y * width + x + 1]):
        if abs(levels[span] - z) <= max(tolerance, roughness[span]):
            return True
    return False


@kernel
def line_fits(ground: Ground, points: Ints, a: int, b: int, tolerance: int) -> bool:
    dx, dy, dz = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1], points[b, 2] - points[a, 2]
    steps = max(abs(dx), abs(dy))
    for step in range(steps):
        part = (step + 0.5) / steps
        x, y = int(points[a, 0] + dx * part), int(points[a, 1] + dy * part)
        if not _is_near(ground, x, y, points[a, 2] + dz * part, tolerance):
            return False
    return True


@kernel
def triangle_fits(ground: Ground, points: Ints, a: int, b: int, c: int, tolerance: int) -> bool:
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
