"""The shapes of a map's parts, for pictures and for the inspector."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gumption.native.arrays import Bools, Floats, Ints
from gumption.navigation.base import Map
from gumption.navigation.editable import records_of
from gumption.navigation.edits import OBSTACLES
from gumption.navigation.grid.cell_map import CellMap, rows_of, store_of
from gumption.navigation.grid.cells import locate
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.mesh.baked import BakedMesh
from gumption.navigation.mesh.navmesh import NavMesh, labelled_surface, surface_of
from gumption.navigation.mesh.obstacles import CENTRE, OPAQUE, SIZE, outline_of
from gumption.navigation.terrain import FLOOR


def roughness(grid: CellMap) -> Floats:
    """Indexed [row, column]: from 0 for the cheapest plain floor to 1 for the dearest, and 0 for other terrain."""
    costs, floor = grid.costs, grid.terrain_cells == FLOOR
    found = np.zeros(costs.shape)
    if floor.any():
        log_cost = np.log(costs[floor]) - np.log(costs[floor].min())
        found[floor] = log_cost / (log_cost.max() or 1.0)
    return found


class CellFinder:
    def __init__(self, grid: CellMap) -> None:
        self._store = store_of(grid)
        self._numbers = np.full(self._store.ground.size, -1, np.int32)
        stored = rows_of(grid, np.arange(len(self._numbers)))
        self._numbers[stored.ravel()] = np.arange(stored.size)

    def at(self, points: Floats) -> Ints:
        """Each point's cell, counted row by row, or -1 outside the grid."""
        height, width = self._store.ground.shape
        cells = locate(self._store.frame, height, width, np.ascontiguousarray(points))
        return self._numbers[cells]  # type: ignore[return-value]


def thin_walls(level: Map) -> tuple[Floats, Bools]:
    """Their ends, of the shape (walls, 2, 2), and whether each is opaque."""
    if isinstance(level, NavMesh):
        mesh = surface_of(level).topology
        ends = mesh.vertices[np.array(list(mesh.fences), np.int64).reshape(-1, 2), :2]
        return ends, np.ones(len(ends), bool)
    walls = level.thin_walls if isinstance(level, CellMap) else []
    a, b = np.array([(*wall.a, *wall.b) for wall in walls]).reshape(-1, 2, 2).transpose(1, 0, 2)
    half = (b - a)[:, ::-1] * (0.5, -0.5) / (math.sqrt(3) if isinstance(level, HexGrid) else 1)
    middles = (a + b) / 2
    return np.stack([middles - half, middles + half], axis=1), np.array([wall.opaque for wall in walls], bool)


def mesh_patches(mesh: NavMesh) -> list[tuple[int, Floats]]:
    """The convex pieces that areas have made other than floor, each with the number of its terrain."""
    if not mesh.areas or not mesh.polygons:
        return []
    surface = labelled_surface(mesh)
    parts = surface.topology
    outlines = np.split(parts.vertices[parts.corners], parts.first[1:-1])
    return [pair for pair in zip(surface.terrains.tolist(), outlines, strict=True) if pair[0] != FLOOR]


class Footprint(NamedTuple):
    """An obstacle from above, with the heights of its bottom and its top."""

    id: int
    outline: Floats
    low: float
    high: float
    opaque: bool


def footprints(mesh: NavMesh) -> list[Footprint]:
    return [
        Footprint(id_, outline_of(record), middle - half, middle + half, bool(record[OPAQUE]))
        for id_, record in sorted(records_of(mesh)[OBSTACLES].items())
        if id_
        for middle, half in [(record[CENTRE + 2], record[SIZE + 2] / 2)]
    ]


def axes_of(level: Map, ground: Sequence[int]) -> Sequence[int]:
    """The axes of a map's points that are drawn, and on a baked mesh then the one that is up."""
    if isinstance(level, BakedMesh):
        return (0, 2, 1) if level.up == "y" else (0, 1, 2)
    return ground


def on_ground(points: Floats, ground: Sequence[int]) -> Floats:
    """`ground` has the axes that are drawn of 3D points."""
    return points if points.shape[-1] == 2 else points[..., list(ground)]


def terrains_in_use(level: Map) -> list[str]:
    """Other than floor and wall."""
    names = list(level.terrains)
    if isinstance(level, CellMap):
        numbers = np.flatnonzero(np.bincount(level.terrain_cells.ravel())).tolist()
    else:
        numbers = sorted({number for number, _ in mesh_patches(level)}) if isinstance(level, NavMesh) else []
    return [names[number] for number in numbers if names[number] not in ("floor", "wall")]
