"""Terrain on a mesh, and the surface that it leaves to an agent."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gumption.core.vectors import Vec2
from gumption.native.arrays import Floats
from gumption.navigation.edits import Record
from gumption.navigation.grid.grid import Grid
from gumption.navigation.mesh.cutting import cut, shapes_of
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.topology import connect, edges_of, with_only
from gumption.navigation.terrain import WALL

_MARGIN = -1  # The label of what is too near to impassable ground.


class Area(NamedTuple):
    """A part of a mesh that has a named terrain. A later one covers an earlier."""

    id: int
    terrain: str
    outline: tuple[Vec2, ...]


@lru_cache(1 << 12)
def convex_pieces(record: Record) -> list[Floats]:
    """An area's record is the number of its terrain, and then the x and y of each corner."""
    from gumption.navigation.mesh.building import mesh_from_polygons

    vertices, polygons = mesh_from_polygons([np.reshape(record[1:], (-1, 2))])
    return [vertices[polygon] for polygon in polygons]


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


def priced(
    base: Surface, whole: Surface, pieces: Sequence[tuple[Floats, int]], costs: Floats, radius: float
) -> Surface:
    """`base` with the terrains of the pieces, less what is impassable or within the radius of that.

    `whole` is the mesh for no radius. Unless `base` is that too, it has been shrunk from the walls already.
    """
    outlines, labels = [outline for outline, _ in pieces], [label for _, label in pieces]
    margins = [0.0] * len(pieces)
    if radius:
        vertices, first, corners, neighbours, found = cut(whole, *shapes_of(outlines, labels, margins))
        is_open = np.append(costs[found] > 0, base is not whole)
        shores = edges_of(vertices, first, corners)[
            np.repeat(is_open[:-1], np.diff(first)) & ~is_open[neighbours]
        ]
        outlines, labels, margins = (
            [*outlines, *shores],
            labels + [_MARGIN] * len(shores),
            margins + [radius] * len(shores),
        )
    vertices, first, corners, neighbours, found = cut(base, *shapes_of(outlines, labels, margins))
    kept = (found != _MARGIN) & (costs[found] > 0)
    return Surface(with_only(vertices, first, corners, neighbours, kept), found[kept], costs)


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
