"""A grid as kernels see it, with a layer for each size of agent, and the queries that need no search."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.grid import sight
from gumption.navigation.grid.cells import cell_at, in_cells, nearest_cell, put_centre
from gumption.navigation.grid.flood import refresh
from gumption.navigation.grid.layer import ClearanceLayer, footprint_of
from gumption.navigation.queries import Revision, weakly

_LAYERS_KEPT = 16


class GridLayers(Struct):
    """Edits change `ground` and the layers' arrays in place."""

    frame: Vector
    ground: Matrix
    layers: Sequence[ClearanceLayer]
    layers_made: int  # The clock by which layers are `last_used`.
    add_layer: Annotated[Callable[[Ints], None], "void(i8[::1])"]
    prepare_search: Annotated[Callable[[int, int], None], "void(i8, i8)"]

    def __init__(self, frame: Floats, ground: Floats, diagonal: bool) -> None:
        self.frame, self.ground, self.layers, self.layers_made = frame, ground, [], 0
        self.add_layer, self.prepare_search = weakly(self._add_layer), weakly(self._prepare_search)
        self.revision, self._diagonal = Revision(number=0), diagonal

    def layer(self, radius: float) -> ClearanceLayer:
        number = layer_number(self, radius)
        return self.layers[number]

    def changed(self, cells: Ints, before: Floats) -> None:
        """Update after an edit of these cells of the ground."""
        self.revision.number += 1
        for layer in self.layers:
            layer.changed(cells, before)

    def _add_layer(self, footprint: Ints) -> None:
        kept = sorted(self.layers, key=lambda layer: layer.last_used)[1 - _LAYERS_KEPT :]
        self.layers = [*kept, made := ClearanceLayer(self.ground, footprint, self._diagonal)]
        made.last_used = self.layers_made = self.layers_made + 1

    def _prepare_search(self, number: int, workers: int) -> None:
        self.layers[number].prepare_search(workers)


@kernel(inline=True)
def _radius_in_cells(grid: GridLayers, radius: float) -> float:
    """Capped at the size of the grid, since any larger radius gives the same results."""
    return float(min(radius / grid.frame[2], min(grid.ground.shape)))


@kernel("i8(GridLayers, f8)")
def layer_number(grid: GridLayers, radius: float) -> int:
    """It may replace `grid.layers`, which must be read afterwards."""
    footprint = footprint_of(_radius_in_cells(grid, radius))
    for number in range(len(grid.layers)):
        layer = grid.layers[number]
        same = len(layer.footprint) == len(footprint)
        for row in range(len(footprint)):
            same = same and layer.footprint[row] == footprint[row]
        if same:
            if layer.last_used != grid.layers_made:  # Threads that only read keep it in their caches.
                layer.last_used = grid.layers_made
            return number
    grid.add_layer(footprint)
    return len(grid.layers) - 1


@kernel("void(GridLayers, f8, i8)")
def prepare_routes(grid: GridLayers, radius: float, workers: int) -> None:
    number = layer_number(grid, radius)
    if grid.layers[number].workers < workers:
        grid.prepare_search(number, workers)
        refresh(grid.layers[number].move_table)


@kernel("void(GridLayers, f8[:, ::1], f8[:, ::1], f8, f8[::1])")
def cast(grid: GridLayers, starts: Floats, ends: Floats, radius: float, shares: Floats) -> None:
    sight.cast(grid.frame, grid.ground, starts, ends, _radius_in_cells(grid, radius), shares)


@kernel("void(GridLayers, f8[:, ::1], f8, b1[::1])")
def walkable(grid: GridLayers, points: Floats, radius: float, fits: Bools) -> None:
    frame, costs = grid.frame, grid.ground
    if radius:
        number = layer_number(grid, radius)
        costs = grid.layers[number].costs
    (height, width), cells = costs.shape, memory.array_at(memory.address_of(costs), costs.size, np.float64)
    for i in range(len(points)):
        x, y = in_cells(frame, points, i)
        fits[i] = cells[cell_at(height, width, x, y)] > 0


@kernel("void(GridLayers, f8[:, ::1], f8, f8[:, ::1])")
def nearest(grid: GridLayers, points: Floats, radius: float, moved: Floats) -> None:
    number = layer_number(grid, radius)
    frame, labels, (height, width) = grid.frame, grid.layers[number].labels, grid.ground.shape
    for i in range(len(points)):
        x, y = in_cells(frame, points, i)
        if labels[cell_at(height, width, x, y)]:
            moved[i, 0], moved[i, 1] = points[i, 0], points[i, 1]
            continue
        cell = nearest_cell(labels, height, width, x, y, 0)
        if cell:
            put_centre(frame, width, cell, moved, i)
        else:
            moved[i, 0] = moved[i, 1] = math.nan
