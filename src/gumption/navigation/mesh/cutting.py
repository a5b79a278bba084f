"""Splits a mesh's polygons along the sides of convex shapes, and labels the pieces inside.

A split edge is split for the polygon on its other side too, so polygons go on meeting at whole edges. Only the
polygons that a shape touches are split, and the result depends only on the mesh and the shapes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.topology import with_only
from gumption.navigation.points import copy_points

_SNAP: Final = 1e4  # A vertex this many tolerances from a line is on it, so that no slivers are made.
_VERTEX, _NEXT, _TWIN, _FACE = range(4)  # Of a half-edge.
_EDGE, _LABEL, _NEXT_PIECE = range(3)  # Of a face.
_VERTICES, _EDGES, _FACES = range(3)  # How many there are.
_PARTS = "f8[:, ::1], i8[:, ::1], i8[:, ::1], i8[::1]"


Band: TypeAlias = tuple[float, float, float, float]
ANY_HEIGHT: Band = (0.0, 0.0, -math.inf, math.inf)


class Shapes(NamedTuple):
    """Shape s is where `x * planes[k, 0] + y * planes[k, 1] <= planes[k, 2]` for k from `firsts[s]` to the next.

    `boxes` has the least x and y of each, and then the greatest. On a layered mesh a shape's row of `bands` is
    (a, b, low, high), and it reaches only the floors whose `height - a * x - b * y` is from low to high.
    """

    planes: Floats
    firsts: Ints
    boxes: Floats
    labels: Ints
    bands: Floats


def shapes_of(
    outlines: Sequence[Floats],
    labels: Sequence[int],
    margins: Sequence[float],
    bands: Sequence[Band] | Floats,
) -> Shapes:
    """Each outline is convex and counter-clockwise, or is two points. It grows by its margin."""
    firsts = np.cumsum([0, *map(len, outlines)], dtype=np.int64)
    corners = np.concatenate([np.empty((0, 2)), *outlines])
    return Shapes(
        *_planes(corners, firsts, np.array(margins, np.float64)),
        np.array(labels, np.int64),
        np.array(bands, np.float64).reshape(-1, 4),
    )


@kernel("(f8[:, ::1], i8[::1], f8[:, ::1])(f8[:, ::1], i8[::1], f8[::1])")
def _planes(corners: Floats, firsts: Ints, margins: Floats) -> tuple[Floats, Ints, Floats]:
    """A grown shape's corners are cut off by tangents, so that it is nowhere nearer than the margin."""
    planes, starts = memory.empty((4 * len(corners), 3), np.float64), memory.zeros(len(firsts), np.int64)
    boxes, count = memory.empty((len(margins), 4), np.float64), 0
    for shape in range(len(margins)):
        ring, margin = corners[firsts[shape] : firsts[shape + 1]], margins[shape]
        for axis in range(2):
            low, high = math.inf, -math.inf
            for k in range(len(ring)):
                low, high = min(low, ring[k, axis]), max(high, ring[k, axis])
            boxes[shape, axis], boxes[shape, 2 + axis] = low - 2 * margin, high + 2 * margin
        for k in range(len(ring)):
            (ax, ay), (bx, by) = _outwards(ring, k - 1), _outwards(ring, k)
            is_tip = ax * bx + ay * by < -0.99
            mx, my = (-ay, ax) if is_tip else (ax + bx, ay + by)
            for number, (x, y) in enumerate(((bx, by), (mx, my), (ax + mx, ay + my), (bx + mx, by + my))):
                if number < (1 if margin == 0 else 4 if is_tip else 2 if ax * bx + ay * by < 0.8 else 1):
                    size, reach = math.sqrt(x * x + y * y), -math.inf
                    for corner in range(len(ring)):
                        reach = max(reach, ring[corner, 0] * (x / size) + ring[corner, 1] * (y / size))
                    planes[count, 0], planes[count, 1], planes[count, 2] = x / size, y / size, reach + margin
                    count += 1
        starts[shape + 1] = count
    return planes[:count], starts, boxes


@kernel(inline=True)
def _outwards(ring: Floats, k: int) -> tuple[float, float]:
    dx, dy = ring[(k + 1) % len(ring), 0] - ring[k, 0], ring[(k + 1) % len(ring), 1] - ring[k, 1]
    size = math.sqrt(dx * dx + dy * dy)
    return dy / size, -dx / size


@kernel(inline=True)
def _side(vertices: Floats, edges: Ints, edge: int, plane: Floats) -> float:
    vertex = edges[edge, _VERTEX]
    return float(vertices[vertex, 0] * plane[0] + vertices[vertex, 1] * plane[1] - plane[2])


@kernel
def _extent(vertices: Floats, edges: Ints, first: int, plane: Floats) -> tuple[float, float]:
    low, high, edge = math.inf, -math.inf, first
    while True:
        side = _side(vertices, edges, edge, plane)
        low, high, edge = min(low, side), max(high, side), edges[edge, _NEXT]
        if edge == first:
            return low, high


@kernel
def _is_in_reach(vertices: Floats, edges: Ints, first: int, box: Floats, band: Floats) -> bool:
    """Whether a face overlaps a shape's box and its band."""
    sides, edge = 0, first
    while True:
        point = vertices[edges[edge, _VERTEX]]
        height = point[2] - band[0] * point[0] - band[1] * point[1] if len(point) == 3 else band[2]
        sides |= (point[0] >= box[0]) | (point[1] >= box[1]) << 1 | (point[0] <= box[2]) << 2
        sides |= (point[1] <= box[3]) << 3 | (height >= band[2]) << 4 | (height <= band[3]) << 5
        edge = edges[edge, _NEXT]
        if edge == first or sides == 63:
            return bool(sides == 63)


@kernel(inline=True)
def _add_edge(edges: Ints, counts: Ints, vertex: int, following: int, twin: int, face: int) -> int:
    edge = counts[_EDGES]
    edges[edge, _VERTEX], edges[edge, _NEXT], edges[edge, _TWIN], edges[edge, _FACE] = (
        vertex,
        following,
        twin,
        face,
    )
    counts[_EDGES] += 1
    return int(edge)


@kernel(f"void({_PARTS}, i8, f8[::1], f8)")
def _split(
    vertices: Floats, edges: Ints, faces: Ints, counts: Ints, face: int, plane: Floats, snap: float
) -> None:
    """The face keeps the part inside the plane, and the rest becomes its next piece."""
    edge = first = faces[face, _EDGE]
    while True:
        after, twin = edges[edge, _NEXT], edges[edge, _TWIN]
        a, b = _side(vertices, edges, edge, plane), _side(vertices, edges, after, plane)
        if min(a, b) < -snap and max(a, b) > snap:
            vertex, start, end = (
                counts[_VERTICES],
                vertices[edges[edge, _VERTEX]],
                vertices[edges[after, _VERTEX]],
            )
            for axis in range(vertices.shape[1]):
                vertices[vertex, axis] = start[axis] + (end[axis] - start[axis]) * (a / (a - b))
            counts[_VERTICES] += 1
            edges[edge, _NEXT] = _add_edge(edges, counts, vertex, after, twin, face)
            if twin >= 0:
                other = _add_edge(edges, counts, vertex, edges[twin, _NEXT], edge, edges[twin, _FACE])
                edges[twin, _NEXT], edges[twin, _TWIN], edges[edge, _TWIN] = other, edges[edge, _NEXT], other
        edge = after
        if edge == first:
            break
    while _side(vertices, edges, edge, plane) >= -snap:
        edge = edges[edge, _NEXT]
    before = edge
    while _side(vertices, edges, edges[edge, _NEXT], plane) <= snap:
        before, edge = edge, edges[edge, _NEXT]
    leaves, piece = edge, counts[_FACES]
    edges[edge, _FACE] = piece
    while _side(vertices, edges, edges[edge, _NEXT], plane) > snap:
        edge = edges[edge, _NEXT]
        edges[edge, _FACE] = piece
    returns = edges[edge, _NEXT]
    edges[before, _NEXT] = _add_edge(edges, counts, edges[leaves, _VERTEX], returns, counts[_EDGES] + 1, face)
    edges[edge, _NEXT] = _add_edge(edges, counts, edges[returns, _VERTEX], leaves, counts[_EDGES] - 1, piece)
    faces[piece, _EDGE], faces[piece, _LABEL], faces[piece, _NEXT_PIECE] = (
        leaves,
        faces[face, _LABEL],
        faces[face, _NEXT_PIECE],
    )
    faces[face, _EDGE], faces[face, _NEXT_PIECE], counts[_FACES] = returns, piece, piece + 1


@kernel(f"b1({_PARTS}, i8, f8[:, ::1], f8[::1], f8[::1], i8, f8)")
def _cut_pieces(
    vertices: Floats,
    edges: Ints,
    faces: Ints,
    counts: Ints,
    face: int,
    planes: Floats,
    box: Floats,
    band: Floats,
    label: int,
    snap: float,
) -> bool:
    """Cut all that is left of one of the mesh's polygons. False if there is too little room."""
    while face >= 0:
        following, is_inside = faces[face, _NEXT_PIECE], faces[face, _LABEL] != label
        is_inside = is_inside and _is_in_reach(vertices, edges, faces[face, _EDGE], box, band)
        for k in range(len(planes)):
            is_inside = is_inside and _extent(vertices, edges, faces[face, _EDGE], planes[k])[0] < -snap
        for k in range(len(planes) if is_inside else 0):
            low, high = _extent(vertices, edges, faces[face, _EDGE], planes[k])
            is_inside = is_inside and low < -snap
            if is_inside and high > snap:
                if counts[_FACES] == len(faces):
                    return False
                _split(vertices, edges, faces, counts, face, planes[k], snap)
        if is_inside and _is_in_reach(vertices, edges, faces[face, _EDGE], box, band):
            faces[face, _LABEL] = label
        face = following
    return True


@kernel(
    "(f8[:, ::1], i8[::1], i8[::1], i8[::1], i8[::1])"
    "(Surface, f8[:, ::1], i8[::1], f8[:, ::1], i8[::1], f8[:, ::1])"
)
def cut(
    mesh: Surface, planes: Floats, firsts: Ints, boxes: Floats, labels: Ints, bands: Floats
) -> tuple[Floats, Ints, Ints, Ints, Ints]:
    """The vertices, first, corners and neighbours of a `Topology`, and each polygon's label, at first its terrain.

    The last five arguments are `Shapes`, of which a later one covers an earlier.
    """
    polygons, frame, room, has_room = len(mesh.first) - 1, mesh.frame, 2 * len(planes) + 16, False
    while not has_room:
        room, has_room = 4 * room, True
        vertices = memory.empty((len(mesh.vertices) + 2 * room, mesh.vertices.shape[1]), np.float64)
        edges, faces = (
            memory.empty((len(mesh.corners) + 6 * room, 4), np.int64),
            memory.empty((polygons + room, 3), np.int64),
        )
        counts, cut_by = memory.empty(3, np.int64), memory.zeros(polygons, np.int64)
        _load(mesh, vertices, edges, faces, counts)
        for shape in range(len(labels)):
            left, right = _bucket_span(frame, boxes[shape, 0], boxes[shape, 2], 0)
            low, high = _bucket_span(frame, boxes[shape, 1], boxes[shape, 3], 1)
            sides = planes[firsts[shape] : firsts[shape + 1]]
            for row in range(low * int(frame[3]), high * int(frame[3]), int(frame[3])):
                for polygon in mesh.members[mesh.offsets[row + left] : mesh.offsets[row + right]]:
                    if has_room and cut_by[polygon] <= shape:
                        cut_by[polygon] = shape + 1
                        has_room = _cut_pieces(
                            vertices,
                            edges,
                            faces,
                            counts,
                            polygon,
                            sides,
                            boxes[shape],
                            bands[shape],
                            labels[shape],
                            _SNAP * frame[5],
                        )
    first, found, used = memory.zeros(counts[_FACES] + 1, np.int64), memory.empty(counts[_FACES], np.int64), 0
    corners, neighbours = memory.empty(counts[_EDGES], np.int64), memory.empty(counts[_EDGES], np.int64)
    for face in range(len(found)):
        edge = faces[face, _EDGE]
        while used == first[face] or edge != faces[face, _EDGE]:
            twin = edges[edge, _TWIN]
            corners[used], neighbours[used] = edges[edge, _VERTEX], edges[twin, _FACE] if twin >= 0 else -1
            used, edge = used + 1, edges[edge, _NEXT]
        first[face + 1], found[face] = used, faces[face, _LABEL]
    return vertices[: counts[_VERTICES]], first, corners, neighbours, found


@kernel(inline=True)
def _bucket_span(frame: Floats, low: float, high: float, axis: int) -> tuple[int, int]:
    most = frame[3 + axis]
    return int(min(max((low - frame[axis]) / frame[2], 0.0), most)), int(
        min(max((high - frame[axis]) / frame[2] + 1, 0.0), most)
    )


@kernel
def _load(mesh: Surface, vertices: Floats, edges: Ints, faces: Ints, counts: Ints) -> None:
    first, corners, neighbours = mesh.first, mesh.corners, mesh.neighbours
    copy_points(vertices, 0, mesh.vertices)
    counts[_VERTICES], counts[_EDGES], counts[_FACES] = len(mesh.vertices), len(corners), len(first) - 1
    for face in range(len(first) - 1):
        faces[face, _EDGE], faces[face, _NEXT_PIECE] = first[face], -1
        faces[face, _LABEL] = mesh.terrains[face] if len(mesh.terrains) else 0
        for k in range(first[face], first[face + 1]):
            after, other = k + 1 if k + 1 < first[face + 1] else first[face], neighbours[k]
            edges[k, _VERTEX], edges[k, _NEXT], edges[k, _TWIN], edges[k, _FACE] = corners[k], after, -1, face
            for twin in range(first[other], first[other + 1] if other >= 0 else 0):
                if corners[twin] == corners[after] and neighbours[twin] == face:
                    edges[k, _TWIN] = twin


REMOVED: Final = -1  # A label.


def carved(surface: Surface, shapes: Shapes, costs: Floats | None) -> Surface:
    """With the shapes' labels as terrains, less the pieces that are REMOVED or that cost 0."""
    vertices, first, corners, neighbours, found = cut(surface, *shapes)
    kept = found != REMOVED if costs is None else (found != REMOVED) & (costs[found] > 0)
    topology = with_only(vertices, first, corners, neighbours, kept)
    return Surface(topology, found[kept], costs, surface.headroom)


def margins_along(
    edges: Floats, headroom: float, margin: float
) -> tuple[list[Floats], list[int], list[float], list[Band]]:
    """The arguments of `shapes_of` that remove what is near these edges, on their floors."""
    bands = [ANY_HEIGHT] * len(edges)
    if headroom:
        start, step = edges[:, 0], edges[:, 1] - edges[:, 0]
        rate = step[:, 2] / (step[:, 0] * step[:, 0] + step[:, 1] * step[:, 1])
        # A short edge may be a step's riser.
        rate *= step[:, 0] * step[:, 0] + step[:, 1] * step[:, 1] > margin * margin
        a, b = step[:, 0] * rate, step[:, 1] * rate
        level = start[:, 2] - a * start[:, 0] - b * start[:, 1]
        bands = np.column_stack([a, b, level - headroom / 2, level + headroom / 2]).tolist()
    return list(edges[:, :, :2]), [REMOVED] * len(edges), [margin] * len(edges), bands
