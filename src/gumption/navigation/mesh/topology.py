"""From the user's vertices and polygons to checked arrays, with each polygon's neighbours."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from gumption.core.arguments import int_if_whole
from gumption.core.errors import UsageError
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints
from gumption.native.kernel import kernel

LARGEST = 1e15
# The sine of the largest concave angle that still counts as a straight corner with rounding error.
_DENT = 1e-9

Edge = tuple[int, int]


class PolygonError(UsageError):
    """Holds the polygon's index as an attribute, so that a file's reader can point at its line."""

    def __init__(self, polygon: int, fault: str) -> None:
        super().__init__(polygon, fault)
        self.polygon, self.fault = polygon, fault

    def __str__(self) -> str:
        return f"polygon {self.polygon} {self.fault}"


class Topology(NamedTuple):
    """Polygon p is `corners[first[p]:first[p + 1]]`, counter-clockwise.

    `neighbours[k]` lies across the edge from corner k to the next, or is -1. `fences` are the walls that have
    a polygon on both sides.
    """

    vertices: Floats
    first: Ints
    corners: Ints
    neighbours: Ints
    components: Ints
    fences: list[Edge]


def checked_vertices(vertices: Any) -> Floats:
    try:
        array = np.array(vertices, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise UsageError("the vertices must be pairs of numbers, as in [(0, 0), (4, 0), (0, 3)]") from None
    if array.shape == (0,):
        return array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise UsageError(
            f"the vertices must be pairs of numbers, but they have the shape {array.shape}"
            + ". NavMesh.bake takes 3D triangles." * (array.shape[1:] == (3,))
        )
    for index in np.flatnonzero(~(np.abs(array) <= LARGEST).all(axis=1))[:1]:
        raise UsageError(f"vertex {index} must be finite and within {LARGEST:g}, not {array[index].tolist()}")
    return array


def checked_polygons(polygons: Any, vertex_count: int) -> tuple[tuple[int, ...], ...]:
    if not isinstance(polygons, Iterable):
        raise UsageError(f"the polygons must be lists of vertex indices, not {polygons!r}")
    checked = []
    for index, polygon in enumerate(polygons):
        try:
            ring = tuple(map(operator.index, map(int_if_whole, polygon)))
        except TypeError:
            raise PolygonError(index, f"must be a list of vertex indices, not {polygon!r}") from None
        if len(ring) < 3:
            raise PolygonError(index, f"needs at least 3 vertices, not {len(ring)}")
        for vertex in ring:
            if not 0 <= vertex < vertex_count:
                raise PolygonError(index, f"names vertex {vertex}, but there are {vertex_count}, from 0")
        checked.append(ring)
    return tuple(checked)


def connect(vertices: Floats, polygons: Iterable[tuple[int, ...]], walls: Collection[Edge] = ()) -> Topology:
    """Polygons are neighbours where an edge of each has the same two ends, unless it is one of the `walls`."""
    points = [(x, y) for x, y in vertices.tolist()]
    seen: dict[tuple[float, float], int] = {}
    welded = [seen.setdefault(point, index) for index, point in enumerate(points)]
    closed = {edge for a, b in walls for edge in ((welded[a], welded[b]), (welded[b], welded[a]))}
    owners: dict[Edge, int] = {}
    first = [0]
    for index, polygon in enumerate(polygons):
        ring = _counter_clockwise(index, [welded[vertex] for vertex in polygon], points)
        for a, b in zip(ring, ring[1:] + ring[:1], strict=True):
            if owners.setdefault((a, b), index) != index:
                raise PolygonError(index, f"overlaps another along the edge from {points[a]} to {points[b]}")
        first.append(len(owners))
    corners = [a for a, _ in owners]
    neighbours = [-1 if (a, b) in closed else owners.get((b, a), -1) for a, b in owners]
    fences = sorted((a, b) for a, b in closed if a < b and (a, b) in owners and (b, a) in owners)
    firsts, across = np.array(first, np.int64), np.array(neighbours, np.int64)
    return Topology(
        vertices, firsts, np.array(corners, np.int64), across, components_of(firsts, across), fences
    )


def _counter_clockwise(index: int, ring: list[int], points: list[tuple[float, float]]) -> list[int]:
    if len(set(ring)) < len(ring):
        raise PolygonError(index, "has the same point twice")
    x0, y0 = points[ring[0]]
    places = [(points[vertex][0] - x0, points[vertex][1] - y0) for vertex in ring]
    area = 0.0
    for k, (x, y) in enumerate(places):
        area += places[k - 1][0] * y - places[k - 1][1] * x
    if area == 0:
        raise PolygonError(index, "has no area, or crosses itself")
    for k, (cx, cy) in enumerate(places):
        (ax, ay), (bx, by) = places[k - 2], places[k - 1]
        ux, uy, vx, vy = bx - ax, by - ay, cx - bx, cy - by
        turn = ux * vy - uy * vx
        if (turn < 0) != (area < 0) and turn * turn > _DENT * _DENT * (ux * ux + uy * uy) * (
            vx * vx + vy * vy
        ):
            raise PolygonError(
                index, f"is not convex at {points[ring[k - 1]]}; NavMesh.from_polygons takes any outline"
            )
    if len(ring) > 4 and _winds_twice(places):
        raise PolygonError(index, "crosses itself")
    return ring if area > 0 else ring[::-1]


def _winds_twice(places: list[tuple[float, float]]) -> bool:
    """A star turns the same way at every corner, but goes round its middle more than once."""
    middle = (min(y for _, y in places) + max(y for _, y in places)) / 2
    return sum(places[k - 1][1] < middle <= y for k, (_, y) in enumerate(places)) > 1


@kernel("i8[::1](i8[::1], i8[::1])")
def components_of(first: Ints, neighbours: Ints) -> Ints:
    labels: Ints = memory.empty(len(first) - 1, np.int64)
    stack, count = memory.empty(len(labels), np.int64), 0
    for polygon in range(len(labels)):
        labels[polygon] = -1
    for seed in range(len(labels)):
        if labels[seed] >= 0:
            continue
        labels[seed], stack[0], size = count, seed, 1
        while size:
            size -= 1
            for other in neighbours[first[stack[size]] : first[stack[size] + 1]]:
                if other >= 0 and labels[other] < 0:
                    labels[other], stack[size], size = count, other, size + 1
        count += 1
    return labels


def with_only(vertices: Floats, first: Ints, corners: Ints, neighbours: Ints, kept: Bools) -> Topology:
    """The polygons that are `kept`, with walls where the others were."""
    return Topology(vertices, *_kept_polygons(first, corners, neighbours, kept), [])


@kernel("(i8[::1], i8[::1], i8[::1], i8[::1])(i8[::1], i8[::1], i8[::1], b1[::1])")
def _kept_polygons(
    first: Ints, corners: Ints, neighbours: Ints, kept: Bools
) -> tuple[Ints, Ints, Ints, Ints]:
    numbers, count, used = memory.empty(len(first), np.int64), 0, 0
    for polygon in range(len(kept)):
        numbers[polygon], count = count if kept[polygon] else -1, count + kept[polygon]
    numbers[-1], firsts = -1, memory.zeros(count + 1, np.int64)
    ring, across = memory.empty(len(corners), np.int64), memory.empty(len(corners), np.int64)
    for polygon in range(len(kept)):
        if kept[polygon]:
            for k in range(first[polygon], first[polygon + 1]):
                ring[used], across[used], used = corners[k], numbers[neighbours[k]], used + 1
            firsts[numbers[polygon] + 1] = used
    return firsts, ring[:used], across[:used], components_of(firsts, across)


def next_corners(first: Ints) -> Ints:
    """For each place in `corners`, that of the next corner of its polygon."""
    after = np.arange(1, first[-1] + 1, dtype=np.int64)
    after[first[1:] - 1] = first[:-1]
    return after


def connect_by_index(vertices: Floats, first: Ints, corners: Ints) -> Topology:
    """For counter-clockwise polygons, which are neighbours only where they name the same two vertices."""
    after = next_corners(first)
    forwards, backwards = corners * len(vertices) + corners[after], corners[after] * len(vertices) + corners
    order = np.argsort(forwards, kind="stable")
    twins = order[np.searchsorted(forwards[order], backwards).clip(max=len(corners) - 1)]
    owners = np.repeat(np.arange(len(first) - 1), np.diff(first).astype(np.intp))
    if (np.diff(forwards[order]) == 0).any():
        raise UsageError("two polygons of the mesh overlap along an edge")
    neighbours = np.where(forwards[twins] == backwards, owners[twins], -1)
    return Topology(vertices, first, corners, neighbours, components_of(first, neighbours), [])


def edges_of(vertices: Floats, first: Ints, corners: Ints) -> Floats:
    """For each corner, its point and the next one of its polygon."""
    after = next_corners(first)
    return np.stack([vertices[corners], vertices[corners[after]]], axis=1)


@kernel("f8[:, :, ::1](f8[:, ::1], i8[::1], i8[::1], i8[::1])")
def walls_of(vertices: Floats, first: Ints, corners: Ints, neighbours: Ints) -> Floats:
    """Those of `edges_of` that have no neighbour."""
    walls: Floats = memory.empty((len(corners), 2, vertices.shape[1]), np.float64)
    count = 0
    for polygon in range(len(first) - 1):
        for k in range(first[polygon], first[polygon + 1]):
            if neighbours[k] < 0:
                after = k + 1 if k + 1 < first[polygon + 1] else first[polygon]
                for axis in range(vertices.shape[1]):
                    walls[count, 0, axis], walls[count, 1, axis] = (
                        vertices[corners[k], axis],
                        vertices[corners[after], axis],
                    )
                count += 1
    return walls[:count]


def check_convex(vertices: Floats, first: Ints, corners: Ints) -> None:
    """That each polygon turns left at its corners, once round in all, as seen from above."""
    edges = edges_of(vertices, first, corners)
    steps, before = edges[:, 1, :2] - edges[:, 0, :2], np.arange(-1, len(corners) - 1)
    before[first[:-1]] = first[1:] - 1
    (ux, uy), (vx, vy) = steps[before].T, steps.T
    turns, sizes = ux * vy - uy * vx, (ux * ux + uy * uy) * (vx * vx + vy * vy)
    is_bad = (
        (sizes == 0)
        | ((turns * turns > _DENT * _DENT * sizes) & (turns < 0))
        | ((turns == 0) & (ux * vx + uy * vy < 0))
    )
    starts = first[:-1].astype(np.intp)
    windings = np.add.reduceat((uy <= 0) & (vy > 0), starts, dtype=np.int64)
    for polygon in np.flatnonzero(np.logical_or.reduceat(is_bad, starts) | (windings != 1))[:1]:
        raise PolygonError(int(polygon), "is not convex and counter-clockwise")
