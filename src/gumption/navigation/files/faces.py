"""Cuts a face of a 3D model into triangles. The face may be concave."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

Flat = tuple[float, float]
Triangle = tuple[int, int, int]


def flattened(corners: Sequence[Sequence[float]]) -> list[Flat]:
    """The face as seen along the axis that it faces most, so that it runs anticlockwise."""
    normal, first = [0.0, 0.0, 0.0], corners[0]
    for a, b in pairwise(corners[1:]):
        for axis, u, v in (0, 1, 2), (1, 2, 0), (2, 0, 1):
            normal[axis] += (a[u] - first[u]) * (b[v] - first[v]) - (a[v] - first[v]) * (b[u] - first[u])
    axis = max(range(3), key=lambda axis: abs(normal[axis]))
    u, v = (axis + 1) % 3, (axis + 2) % 3
    if normal[axis] < 0:
        u, v = v, u
    return [(corner[u], corner[v]) for corner in corners]


def is_convex(points: Sequence[Flat]) -> bool:
    return all(_turn(points[i - 2], points[i - 1], points[i]) >= 0 for i in range(len(points)))


def fan(ring: Sequence[int]) -> list[Triangle]:
    return [(ring[0], ring[i - 1], ring[i]) for i in range(2, len(ring))]


def ears(points: Sequence[Flat]) -> list[Triangle]:
    """By index. What is left of a face that crosses itself becomes a fan."""
    ring, triangles = list(range(len(points))), []
    place = misses = 0
    while len(ring) > 3 and misses < len(ring):
        place %= len(ring)
        corner = ring[place - 1], ring[place], ring[(place + 1) % len(ring)]
        a, b, c = (points[index] for index in corner)
        turn = _turn(a, b, c)
        if turn == 0 or (turn > 0 and not any(_is_within(points[index], a, b, c) for index in ring)):
            triangles += [corner] if turn else []
            del ring[place]
            misses = 0
        else:
            place, misses = place + 1, misses + 1
    return triangles + fan(ring)


def _turn(a: Flat, b: Flat, c: Flat) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _is_within(point: Flat, a: Flat, b: Flat, c: Flat) -> bool:
    # A face with a hole visits some points twice.
    return (
        _turn(a, b, point) >= 0 and _turn(b, c, point) >= 0 and _turn(c, a, point) >= 0
    ) and point not in (a, b, c)
