"""What can be seen on a grid, which is alike for all agents."""

from __future__ import annotations

from typing import Annotated, Final, TypeAlias

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Matrix, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableBool
from gumption.navigation.grid.cells import (
    Masks,
    cell_at,
    centre_of,
    flat,
    in_cells,
    locate,
    to_world,
)
from gumption.navigation.grid.rays import cast_rays
from gumption.navigation.terrain import FLOOR, WALL

Bits: TypeAlias = Annotated[Ints, "i8[:, ::1]"]  # A row of words for each row or column of cells.
_HALVINGS: Final = 24


class GridSight(Struct):
    frame: Vector
    ground: Matrix  # At the usual prices.
    terrains: Masks  # Each cell's number, which is 0 for plain floor and walls.
    clear: Matrix  # 0 where a cell is opaque. It is `ground` for as long as those are the impassable cells.
    screens: Masks  # The opaque edges.
    # `clear` as bits, by rows and by columns. They are filled when a field of view first needs them.
    row_bits: Bits
    column_bits: Bits
    has_bits: WritableBool
    has_cover: bool  # Whether some terrain is opaque and can be walked on.


@kernel("void(GridSight, f8[:, ::1], i8[::1])")
def terrain_numbers(sight: GridSight, points: Floats, numbers: Ints) -> None:
    ground, cells = flat(sight.ground), locate(sight.frame, len(sight.ground), sight.ground.shape[1], points)
    for i in range(len(points)):
        named = sight.terrains[cells[i]]
        numbers[i] = named if named else FLOOR if ground[cells[i]] > 0 else WALL


@kernel("void(GridSight, f8[:, ::1], f8[:, ::1], f8[::1])")
def cast_sight(sight: GridSight, starts: Floats, ends: Floats, shares: Floats) -> None:
    cast_rays(sight.frame, sight.clear, sight.screens, starts, ends, 0.0, shares)
    for i in range(len(shares) if sight.has_cover else 0):
        if shares[i] <= 1:
            shares[i] = max(shares[i], _from_cover(sight, starts[i : i + 1], ends[i : i + 1]))


@kernel("f8(GridSight, f8[:, ::1], f8[:, ::1])")
def _from_cover(sight: GridSight, start: Floats, end: Floats) -> float:
    """Cover such as tall grass hides nothing in a neighbouring cell, and an agent sees out of its own cell."""
    frame, (height, width), shares = sight.frame, sight.ground.shape, memory.empty(2, np.float64)
    (x, y), (end_x, end_y) = in_cells(frame, start, 0), in_cells(frame, end, 0)
    cell, other = cell_at(frame, height, width, x, y), cell_at(frame, height, width, end_x, end_y)
    (ax, ay), (bx, by) = centre_of(frame, width, cell), centre_of(frame, width, other)
    if other and (ax - bx) * (ax - bx) + (ay - by) * (ay - by) < 2.5:
        cast_rays(frame, sight.ground, sight.screens, start, end, 0.0, shares[:1])
        return float(shares[0])
    if flat(sight.clear)[cell] > 0 or flat(sight.ground)[cell] == 0:
        return 0.0
    inside, outside = 0.0, min(2 / max(abs(end_x - x), abs(end_y - y)), 1.0)
    for _ in range(_HALVINGS):
        part = (inside + outside) / 2
        if cell_at(frame, height, width, x + (end_x - x) * part, y + (end_y - y) * part) == cell:
            inside = part
        else:
            outside = part
    edge, outside = memory.empty((1, 2), np.float64), outside * (1 + 1e-4)
    edge[0, 0], edge[0, 1] = to_world(frame, x + (end_x - x) * outside, y + (end_y - y) * outside)
    cast_rays(frame, sight.clear, sight.screens, edge, end, 0.0, shares[:1])
    is_screened = len(sight.screens) > 0 and sight.screens[cell] != 0
    if is_screened:
        cast_rays(frame, sight.ground, sight.screens, start, edge, 0.0, shares[1:])
    return 0.0 if is_screened and shares[1] <= 1 else outside + (1 - outside) * float(shares[0])
