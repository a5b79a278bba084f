"""A grid as kernels see it at one set of prices, with a layer for each size of agent."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.grid.cells import Masks, cell_at, flat, in_cells, is_hex, nearest_cell, put_centre
from gumption.navigation.grid.components import region_of
from gumption.navigation.grid.edges import Edges
from gumption.navigation.grid.erosion import footprint_of
from gumption.navigation.grid.flood import refresh
from gumption.navigation.grid.layer import ClearanceLayer
from gumption.navigation.grid.rays import HALF_SIDE, cast_rays
from gumption.navigation.map_kernels import weakly

_LAYERS_KEPT = 16
NARROW_RADIUS: Final = 0.99 * HALF_SIDE


class GridLayers(Struct):
    """Edits change `ground` and the layers' arrays in place. `shut` is empty unless thin walls stop these agents."""

    frame: Vector
    ground: Matrix
    shut: Masks
    layers: Sequence[ClearanceLayer]
    layers_made: int  # The clock by which layers are `last_used`.
    add_layer: Annotated[Callable[[Ints], None], "void(i8[:, ::1])"]
    prepare_search: Annotated[Callable[[int, int], None], "void(i8, i8)"]

    def __init__(self, frame: Floats, ground: Floats, edges: Edges, ways: int) -> None:
        self.frame, self.ground, self.shut, self.layers, self.layers_made = frame, ground, edges.in_use, [], 0
        self.add_layer, self.prepare_search = weakly(self._add_layer), weakly(self._prepare_search)
        self._edges, self._ways = edges, ways

    def layer(self, radius: float) -> ClearanceLayer:
        number = layer_number(self, radius)
        return self.layers[number]

    def changed(self, cells: Ints) -> None:
        """Update after an edit of these cells of the ground, or of their edges."""
        self.shut = self._edges.in_use
        for layer in self.layers:
            layer.changed(cells)

    def _add_layer(self, footprint: Ints) -> None:
        kept = sorted(self.layers, key=lambda layer: layer.last_used)[1 - _LAYERS_KEPT :]
        self.layers = [
            *kept,
            made := ClearanceLayer(self.frame, self.ground, self._edges, footprint, self._ways),
        ]
        made.last_used = self.layers_made = self.layers_made + 1

    def _prepare_search(self, number: int, workers: int) -> None:
        self.layers[number].prepare_search(workers)


@kernel("f8(f8[::1], f8)")
def fitted_radius(frame: Floats, radius: float) -> float:
    """In cells. The way between two hexes is only a side wide, and all who fit in a hex are let through it."""
    radius /= frame[2]
    return min(radius, NARROW_RADIUS) if is_hex(frame) and radius <= 0.5 else radius


@kernel(inline=True)
def radius_in_cells(grid: GridLayers, radius: float) -> float:
    """Capped at the size of the grid, since any larger radius gives the same results."""
    return float(min(fitted_radius(grid.frame, radius), min(grid.ground.shape)))


@kernel("i8(GridLayers, f8)")
def layer_number(grid: GridLayers, radius: float) -> int:
    """It may replace `grid.layers`, which must be read afterwards."""
    footprint = footprint_of(radius_in_cells(grid, radius), is_hex(grid.frame))
    for number in range(len(grid.layers)):
        layer = grid.layers[number]
        same = len(layer.footprint) == len(footprint)
        for row in range(len(footprint)):
            same = same and layer.footprint[row, 2] == footprint[row, 2]
        if same:
            if layer.last_used != grid.layers_made:  # Threads that only read keep it in their caches.
                layer.last_used = grid.layers_made
            return number
    grid.add_layer(footprint)
    return len(grid.layers) - 1


@kernel
def layer_for(grid: GridLayers, radius: float) -> ClearanceLayer:
    number = layer_number(grid, radius)
    return grid.layers[number]


@kernel(inline=True)
def node_at(layer: ClearanceLayer, points: Floats, i: int) -> int:
    x, y = in_cells(layer.frame, points, i)
    return cell_at(layer.frame, layer.costs.shape[0], layer.costs.shape[1], x, y)


@kernel("void(GridLayers, f8, i8)")
def prepare_routes(grid: GridLayers, radius: float, workers: int) -> None:
    number = layer_number(grid, radius)
    if grid.layers[number].workers < workers:
        grid.prepare_search(number, workers)
        refresh(grid.layers[number].move_table)


@kernel("void(GridLayers, f8[:, ::1], f8[:, ::1], f8, f8[::1])")
def cast(grid: GridLayers, starts: Floats, ends: Floats, radius: float, shares: Floats) -> None:
    cast_rays(grid.frame, grid.ground, grid.shut, starts, ends, radius_in_cells(grid, radius), shares)


@kernel("void(GridLayers, f8[:, ::1], f8, b1[::1])")
def walkable(grid: GridLayers, points: Floats, radius: float, fits: Bools) -> None:
    frame, costs = grid.frame, grid.ground
    if radius:
        layer = layer_for(grid, radius)
        frame, costs = layer.frame, layer.costs
    (height, width), cells = costs.shape, flat(costs)
    for i in range(len(points)):
        x, y = in_cells(frame, points, i)
        fits[i] = cells[cell_at(frame, height, width, x, y)] > 0


@kernel("void(GridLayers, f8[:, ::1], f8, f8[:, ::1])")
def nearest(grid: GridLayers, points: Floats, radius: float, moved: Floats) -> None:
    layer, any_region = layer_for(grid, radius), memory.empty(0, np.int64)
    for i in range(len(points)):
        if layer.components.pieces[node_at(layer, points, i)]:
            moved[i, 0], moved[i, 1] = points[i, 0], points[i, 1]
        else:
            memory.copy_into(moved[i], nearest_among(grid, points, i, radius, any_region)[0])


@kernel("i8(ClearanceLayer, f8[:, ::1], i8, i8[::1])")
def nearest_node(layer: ClearanceLayer, points: Floats, i: int, labels: Ints) -> int:
    (x, y), components = in_cells(layer.frame, points, i), layer.components
    return nearest_cell(layer.frame, components.pieces, components.roots, layer.costs.shape[1], x, y, labels)


@kernel("f8[:, ::1](GridLayers, f8[:, ::1], i8, f8, i8[::1])")
def nearest_among(grid: GridLayers, points: Floats, i: int, radius: float, labels: Ints) -> Floats:
    layer = layer_for(grid, radius)
    found: Floats = memory.empty((1, 2), np.float64)
    found[0, 0] = found[0, 1] = math.nan
    cell = nearest_node(layer, points, i, labels)
    if cell:
        put_centre(layer.frame, layer.costs.shape[1], cell, found, 0)
    return found


@kernel("i8[::1](GridLayers, f8[:, ::1], i8, f8)")
def regions(grid: GridLayers, points: Floats, i: int, radius: float) -> Ints:
    layer = layer_for(grid, radius)
    labels: Ints = memory.empty(1, np.int64)
    labels[0] = region_of(layer.components, node_at(layer, points, i))
    return labels[: int(labels[0] > 0)]
