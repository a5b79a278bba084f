"""Terrain on a mesh, and the surface that it leaves to an agent."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gumption.core.vectors import Vec2, Vec3
from gumption.native.arrays import Floats
from gumption.navigation.edits import Record
from gumption.navigation.grid.grid import Grid
from gumption.navigation.mesh.cutting import ANY_HEIGHT, Band, carved, cut, margins_along, shapes_of
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.topology import connect, edges_of
from gumption.navigation.terrain import WALL


class Area(NamedTuple):
    """A part of a mesh that has a named terrain. A later one covers an earlier."""

    id: int
    terrain: str
    outline: tuple[Vec2, ...] | tuple[Vec3, ...]


class Piece(NamedTuple):
    outline: Floats
    terrain: int
    band: Band = ANY_HEIGHT


@lru_cache(1 << 12)
def convex_pieces(record: Record, headroom: float) -> list[Piece]:
    """An area's record is the number of its terrain, and then the coordinates of each corner."""
    from gumption.navigation.mesh.building import mesh_from_polygons

    corners, band = np.reshape(record[1:], (-1, 3 if headroom else 2)), ANY_HEIGHT
    if headroom:
        band = 0.0, 0.0, corners[:, 2].min() - headroom / 2, corners[:, 2].max() + headroom / 2
    vertices, polygons = mesh_from_polygons([corners[:, :2]])
    return [Piece(vertices[polygon], int(record[0]), band) for polygon in polygons]


def outside_of(whole: Surface) -> tuple[Surface, list[Floats]]:
    """The box round a mesh, and the convex pieces of it that are off the mesh."""
    from gumption.navigation.mesh.building import mesh_from_polygons

    mesh = whole.topology
    (left, low), (right, high) = (
        mesh.vertices[mesh.corners].min(axis=0),
        mesh.vertices[mesh.corners].max(axis=0),
    )
    box = np.array([(left, low), (right, low), (right, high), (left, high)])
    vertices, polygons = mesh_from_polygons([box], np.split(mesh.vertices[mesh.corners], mesh.first[1:-1]))
    return Surface(connect(box, [(0, 1, 2, 3)])), [vertices[polygon] for polygon in polygons]


def priced(base: Surface, whole: Surface, pieces: Sequence[Piece], costs: Floats, radius: float) -> Surface:
    """`base` with the terrains of the pieces, less what is impassable or within the radius of that.

    `whole` is the mesh for no radius. Unless `base` is that too, it has been shrunk from the walls already.
    """
    outlines, labels, bands = ([piece[part] for piece in pieces] for part in range(3))
    shapes: list[Any] = [outlines, labels, [0.0] * len(pieces), bands]
    if radius:
        vertices, first, corners, neighbours, found = cut(whole, *shapes_of(*shapes))
        is_open = np.append(costs[found] > 0, base is not whole or whole.headroom > 0)
        is_shore = np.repeat(is_open[:-1], np.diff(first).astype(np.intp)) & ~is_open[neighbours]
        shores = margins_along(edges_of(vertices, first, corners)[is_shore], whole.headroom, radius)
        shapes = [given + added for given, added in zip(shapes, shores, strict=True)]
    return carved(base, shapes_of(*shapes), costs)


def areas_of_grid(grid: Grid) -> list[tuple[str, Floats]]:
    """Rectangles that cover the cells of each named terrain. A run of cells joins the same run in the row before."""
    cells, names = grid.terrain_cells[:: -1 if grid.y_up else 1], list(grid.terrains)
    boxes: list[list[int]] = []
    latest: dict[tuple[int, int, int], list[int]] = {}
    for row in np.flatnonzero((cells > WALL).any(axis=1)).tolist():
        changes = [0, *(np.flatnonzero(np.diff(cells[row])) + 1).tolist(), grid.width]
        for left, right in pairwise(changes):
            if (number := int(cells[row, left])) > WALL:
                if (box := latest.get((number, left, right))) is None or box[4] != row:
                    boxes.append(box := [number, left, row, right, row])
                    latest[number, left, right] = box
                box[4] += 1
    return [
        (
            names[number],
            np.array(grid.origin) + np.array([(x, y), (far, y), (far, top), (x, top)]) * grid.cell_size,
        )
        for number, x, y, far, top in boxes
    ]
