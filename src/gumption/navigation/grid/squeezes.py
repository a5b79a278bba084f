"""Diagonal gaps between two corners that a disc fits, but that its nodes do not lead through."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.navigation.grid.cells import cell_at, centre_of, put_centre, to_world
from gumption.navigation.grid.components import region_of
from gumption.navigation.grid.layer import ClearanceLayer
from gumption.navigation.grid.layers import GridLayers, layer_for
from gumption.navigation.grid.rays import first_hit
from gumption.navigation.grid.square_rays import TOLERANCE
from gumption.navigation.points import copy_points

_SIDES = 4  # How far a way may lead straight on from the gap before it turns, in half cells.


@kernel("f8[:, :, ::1](GridLayers, f8)")
def find_squeezes(grid: GridLayers, radius: float) -> Floats:
    """The points of a way in each direction, for those that join two regions."""
    layer, (height, width), radius = layer_for(grid, radius), grid.ground.shape, radius / grid.frame[2]
    ways: Floats = memory.empty((16, 4, 2), np.float64)
    span, count = len(layer.footprint), 0
    # A gap that is as wide or as high as the footprint has nodes in it.
    for y in range(1, height - 2 if 2 * (span - 1) * (span - 1) >= 4 * radius * radius else 0):
        for x in range(1, width - 2):
            if not _is_corner(grid, x, y):
                continue
            for down in range(1, min(span, height - 2 - y)):
                for across in range(max(1 - span, 1 - x), min(span, width - 2 - x)):
                    gap = math.sqrt(across * across + down * down)
                    if (
                        across == 0
                        or gap < 2 * (radius - TOLERANCE)
                        or not _is_corner(grid, x + across, y + down)
                    ):
                        continue
                    if count == len(ways):
                        full, ways = ways, memory.empty((2 * count, 4, 2), np.float64)
                        for way in range(count):
                            copy_points(ways[way], 0, full[way])
                    middle_x, middle_y, ux, uy = x + across / 2, y + down / 2, down / gap, -across / gap
                    near = _way_out(grid, layer, radius, middle_x, middle_y, ux, uy, ways[count + 1][2:])
                    far = _way_out(grid, layer, radius, middle_x, middle_y, -ux, -uy, ways[count][2:])
                    if near and far and near != far:
                        for k in range(4):
                            memory.copy_into(ways[count + k // 2][k % 2], ways[count + 1 - k // 2][3 - k % 2])
                        count += 2
    return ways[:count]


@kernel(inline=True)
def _is_corner(grid: GridLayers, x: int, y: int) -> bool:
    """Whether a wall juts out to this corner of four cells."""
    ground = grid.ground
    walls = (
        int(ground[y, x] == 0)
        + int(ground[y, x + 1] == 0)
        + int(ground[y + 1, x] == 0)
        + int(ground[y + 1, x + 1] == 0)
    )
    return walls == 1 or (walls == 0 and len(grid.shut) > 0 and grid.shut[y * ground.shape[1] + x] & 2 != 0)


@kernel("i8(GridLayers, ClearanceLayer, f8, f8, f8, f8, f8, f8[:, ::1])")
def _way_out(
    grid: GridLayers,
    layer: ClearanceLayer,
    radius: float,
    x: float,
    y: float,
    ux: float,
    uy: float,
    points: Floats,
) -> int:
    """The region of a node that is reached from a gap in this direction, or 0. It writes the turn and the node."""
    frame, (height, width) = grid.frame, grid.ground.shape
    for side in range(_SIDES + 1):
        turn_x, turn_y = x + ux * (side / 2 + 0.01), y + uy * (side / 2 + 0.01)
        if first_hit(frame, grid.ground, grid.shut, x, y, turn_x, turn_y, radius) <= 1:
            return 0
        for k in range(9):
            near_x, near_y = (
                turn_x - layer.shift + (k + 1) % 3 - 1,
                turn_y - layer.shift + (k // 3 + 1) % 3 - 1,
            )
            node = cell_at(frame, height, width, near_x, near_y)
            label, (to_x, to_y) = region_of(layer.components, node), centre_of(frame, width, node)
            to_x, to_y = to_x + layer.shift, to_y + layer.shift
            is_beyond = label != 0 and (to_x - x) * ux + (to_y - y) * uy > 0
            if is_beyond and first_hit(frame, grid.ground, grid.shut, turn_x, turn_y, to_x, to_y, radius) > 1:
                points[0, 0], points[0, 1] = to_world(frame, turn_x, turn_y)
                put_centre(layer.frame, width, node, points, 1)
                return label
    return 0
