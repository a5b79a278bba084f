"""Joins polygons that share only a part of an edge, as a corridor does with the side of a room."""

from __future__ import annotations

import itertools

import numpy as np

from gumption.native.arrays import Floats
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.topology import next_corners


def stitched(surface: Surface) -> list[tuple[int, ...]] | None:
    """The polygons with a straight corner at each T-junction, or None if there is no such junction."""
    mesh = surface.topology
    after = next_corners(mesh.first)
    walls = np.flatnonzero(mesh.neighbours < 0)
    tails, heads = mesh.corners[walls], mesh.corners[after[walls]]
    ends, far_ends = np.concatenate([tails, heads]), np.concatenate([heads, tails])
    holders = surface.locate(mesh.vertices[ends], 8)
    rings = [mesh.corners[low:high].tolist() for low, high in itertools.pairwise(mesh.first.tolist())]
    added: dict[int, set[tuple[float, int]]] = {}
    for end, far_end, row in zip(ends.tolist(), far_ends.tolist(), holders.tolist(), strict=True):
        for polygon in row:
            if polygon < 0 or end in rings[polygon]:
                continue
            for k in range(mesh.first[polygon], mesh.first[polygon + 1]):
                points = mesh.vertices[[mesh.corners[k], mesh.corners[after[k]], end, far_end]]
                if mesh.neighbours[k] < 0 and 0 < (share := _fraction_along(points, surface.tolerance)) < 1:
                    added.setdefault(k, set()).add((share, end))
    if not added:
        return None
    return [
        tuple(
            vertex
            for k, corner in enumerate(ring, start)
            for _, vertex in [(0.0, corner), *sorted(added.get(k, ()))]
        )
        for ring, start in zip(rings, mesh.first.tolist(), strict=False)
    ]


def _fraction_along(points: Floats, tolerance: float) -> float:
    """How far the third point is from the first to the second, or 0 unless all four are in line."""
    (dx, dy), (x, y), (far_x, far_y) = (points[1:] - points[0]).tolist()
    if max(abs(dx * y - dy * x), abs(dx * far_y - dy * far_x)) > tolerance * (abs(dx) + abs(dy)):
        return 0.0
    return float((dx * x + dy * y) / (dx * dx + dy * dy))
