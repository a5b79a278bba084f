"""Walkable areas to convex polygons: unite, cut holes, shrink, triangulate and merge.

Every result is vertices of shape (n, 2) and counter-clockwise polygons that meet at whole edges. Both are
empty if no room is left.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.hosting import importing
from gumption.native.arrays import Bools, Floats
from gumption.navigation.base import checked_radius

with importing("Shapely", "making a mesh from outlines or a grid, shrinking a flat one, or adding an area"):
    import shapely

Polygons: TypeAlias = list[list[int]]
Mesh: TypeAlias = tuple[Floats, Polygons]
Region: TypeAlias = Any  # A Shapely polygon, or several.

_FARTHEST = 1e15  # Floats further out are too coarse to outline anything.
_ROUNDING = 1e-12


class GridLike(Protocol):
    """The attributes of a grid that building a mesh needs."""

    @property
    def costs(self) -> Floats: ...
    @property
    def cell_size(self) -> float: ...
    @property
    def origin(self) -> Any: ...
    @property
    def y_up(self) -> bool: ...


def mesh_from_polygons(outlines: Iterable[Any], holes: Iterable[Any] = (), radius: float = 0.0) -> Mesh:
    """Whatever is in some outline and in no hole, and is at least `radius` from the edge of that."""
    radius = checked_radius(radius)
    floors, obstacles = _shapes(outlines, "outline"), _shapes(holes, "hole")
    if not floors:
        raise UsageError("a navigation mesh needs at least one outline")
    return _mesh(_inset(shapely.union_all(floors).difference(shapely.union_all(obstacles)), radius))


def mesh_from_grid(
    grid: GridLike, radius: float = 0.0, cells: Bools | None = None, holes: Iterable[Any] = ()
) -> Mesh:
    """These of the grid's cells, by default the walkable ones, in the game's units and less the holes."""
    radius = checked_radius(radius)
    walkable = (grid.costs > 0 if cells is None else cells)[:: -1 if grid.y_up else 1]
    changes = np.diff(np.pad(walkable, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    rows, firsts = np.nonzero(changes > 0)
    ends = np.nonzero(changes < 0)[1]
    # United in whole cells, where the arithmetic is exact.
    region = _straightened(shapely.union_all(shapely.box(firsts, rows, ends, rows + 1)))
    origin = np.array(list(grid.origin), np.float64)
    region = shapely.transform(region, lambda xy: origin + xy * grid.cell_size)
    if cut_out := _shapes(holes, "hole"):
        region = region.difference(shapely.union_all(cut_out))
    return _mesh(_inset(region, radius))


@np.errstate(divide="ignore", invalid="ignore")  # GEOS divides by the squares of edges, which may round to 0.
def shrunk(vertices: Floats, polygons: Iterable[Sequence[int]], radius: float) -> Mesh:
    """The part of a mesh that is at least `radius` from every edge that two polygons do not share."""
    radius = checked_radius(radius)
    rings = [list(polygon) for polygon in polygons]
    if radius == 0 or not rings:
        return vertices, rings
    region = shapely.union_all([shapely.Polygon(vertices[ring]) for ring in rings])
    inset = _inset(region, radius)

    # A wall of no thickness, with floor on both sides, is lost in the union.
    uses = Counter((min(edge), max(edge)) for ring in rings for edge in _edges(ring))
    walls = vertices[np.array([edge for edge, count in uses.items() if count == 1], np.int64).reshape(-1, 2)]
    border = region.boundary
    shapely.prepare(border)
    middles = shapely.points((walls[:, 0] + walls[:, 1]) / 2)
    thin = walls[~shapely.dwithin(border, middles, _ROUNDING * np.abs(vertices).max())]
    if len(thin):
        margins = shapely.buffer(shapely.linestrings(thin), radius, cap_style="square")
        inset = inset.difference(shapely.union_all(margins))
    return _mesh(inset)


def _shapes(rings: Iterable[Any], what: str) -> list[Region]:
    if isinstance(rings, str) or not isinstance(rings, Iterable):
        raise UsageError(f"the {what}s must be a list of lists of (x, y) points, not {rings!r}")
    return [_shape(ring, f"{what} {index}") for index, ring in enumerate(rings)]


def _shape(ring: Any, name: str) -> Region:
    try:
        points = np.array([list(point) for point in ring], np.float64)
    except (TypeError, ValueError, OverflowError):
        points = None
    if points is None or (len(points) and points.shape[1:] != (2,)):
        raise UsageError(
            f"{name} must be a list of (x, y) points; a single one is written [[(0, 0), (4, 0), (0, 3)]]"
        )
    if len(bad := np.argwhere(~(np.abs(points) <= _FARTHEST))):
        point = tuple(points[bad[0, 0]].tolist())
        raise UsageError(
            f"point {bad[0, 0]} of {name} must be finite and within {_FARTHEST:g} of 0, not {point}"
        )
    if (distinct := len(set(map(tuple, points.tolist())))) < 3:
        raise UsageError(f"{name} needs at least 3 different points, and has {distinct}")
    shape = shapely.Polygon(points)
    if shape.convex_hull.area == 0:
        raise UsageError(f"{name} has no area: its points are on one line")
    if not shape.is_valid:
        place = shapely.is_valid_reason(shape).partition("[")[2].rstrip("]").replace(" ", ", ")
        raise UsageError(f"{name} crosses or touches itself at ({place}); list its points in order around it")
    return shape


def _inset(region: Region, radius: float) -> Region:
    if radius == 0 or region.is_empty:
        return region
    left, bottom, right, top = region.bounds
    if 2 * radius >= min(right - left, top - bottom):
        return shapely.Polygon()
    # A round join is made of chords, which come nearer than the radius. This one is a tangent.
    return _straightened(region).buffer(-radius, join_style="mitre", mitre_limit=1.0)


def _straightened(region: Region) -> Region:
    """In a standard order, and without vertices in the middle of straight edges, except where rings touch."""
    parts = [
        [list(map(tuple, shapely.get_coordinates(ring)[:-1].tolist())) for ring in shapely.get_rings(part)]
        for part in shapely.get_parts(region)
        if part.area > 0
    ]
    uses = Counter(point for rings in parts for ring in rings for point in ring)

    def corners(ring: list[tuple[float, ...]]) -> list[tuple[float, ...]]:
        triples = zip(ring[-1:] + ring[:-1], ring, ring[1:] + ring[:1], strict=True)
        kept = [b for a, b, c in triples if uses[b] > 1 or _turn(a, b, c) != 0]
        return kept if len(kept) >= 3 else ring

    shapes = [shapely.Polygon(corners(shell), [corners(hole) for hole in holes]) for shell, *holes in parts]
    return shapely.MultiPolygon(shapes).normalize()


def _mesh(region: Region) -> Mesh:
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(_straightened(region)))
    if not len(triangles):
        return np.empty((0, 2)), []
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3].reshape(-1, 2) + 0.0  # No -0.0.
    vertices, indices = np.unique(corners, axis=0, return_inverse=True)
    points = vertices.tolist()
    wound = [
        [a, b, c] if _turn(points[a], points[b], points[c]) >= 0 else [a, c, b]
        for a, b, c in indices.reshape(-1, 3).tolist()
    ]
    return np.ascontiguousarray(vertices), _merged(points, wound)


def _merged(points: list[list[float]], triangles: Polygons) -> Polygons:
    """Hertel and Mehlhorn's method: remove each inner edge, longest first, if both its ends stay convex."""
    after: dict[tuple[int, int], int] = {}  # The vertex that follows a directed edge around its polygon.
    before: dict[tuple[int, int], int] = {}
    for a, b, c in triangles:
        after[a, b], after[b, c], after[c, a] = c, a, b
        before[a, b], before[b, c], before[c, a] = c, a, b

    def longest_first(edge: tuple[int, int]) -> tuple[float, tuple[int, int]]:
        (ax, ay), (bx, by) = points[edge[0]], points[edge[1]]
        return -((bx - ax) * (bx - ax) + (by - ay) * (by - ay)), edge

    for a, b in sorted(((a, b) for a, b in after if a < b and (b, a) in after), key=longest_first):
        joins = (before[a, b], a, after[b, a]), (before[b, a], b, after[a, b])
        if all(_convex(points[p], points[q], points[r]) for p, q, r in joins):
            del after[a, b], after[b, a]
            for p, q, r in joins:
                after[p, q], before[q, r] = r, p

    polygons = []
    for a, b in sorted(after):
        polygon = []
        while (a, b) in after:
            polygon.append(a)
            a, b = b, after.pop((a, b))
        if polygon:
            polygons.append(polygon)
    return polygons


def _edges(ring: list[int]) -> Iterable[tuple[int, int]]:
    return zip(ring, ring[1:] + ring[:1], strict=True)


def _turn(a: Sequence[float], b: Sequence[float], c: Sequence[float]) -> float:
    return (b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0])


def _convex(a: Sequence[float], b: Sequence[float], c: Sequence[float]) -> bool:
    """By a margin, so that a search which rounds differently agrees."""
    ahead = (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1])
    return _turn(a, b, c) > 1e-9 * abs(ahead)
