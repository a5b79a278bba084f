"""Where a body of one radius can stand and walk, asked about one point of the ground plane at a time."""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.points import norm, path_length
from gumption.navigation.statuses import ALREADY_THERE, FOUND, NO_LIMIT, UNREACHABLE
from gumption.senses.world_map import WorldMap

_SHORT_OF_WALL: Final = 0.999


class Ground(Struct):
    """Places are sought by walking from the anchor, a point of the map that their members can reach."""

    world_map: WorldMap
    radius: float
    x: float  # The anchor's.
    y: float
    x_axis: int  # Those of the map's axes that lie in the ground plane.
    y_axis: int
    # The start and the end of a query. A third axis has the height of the floor, or the anchor's.
    ends: Matrix
    height: float  # The anchor's, on a map with floors.

    def __init__(self, world_map: WorldMap, radius: float, anchor: Floats) -> None:
        self.world_map, self.radius, self.ends = world_map, radius, np.array([anchor, anchor])
        self.x_axis, self.y_axis = map(world_map.axes.index, world_map.settings.ground)
        self.x, self.y = float(anchor[self.x_axis]), float(anchor[self.y_axis])
        self.height = float(anchor[-1])

    def points(self, places: Floats) -> Floats:
        """Places in the ground plane as points of the map."""
        points = np.tile(self.ends[0], (len(places), 1))
        points[:, [self.x_axis, self.y_axis]] = places
        if self.world_map.headroom:
            _put_on_floor(self, points)
        return points


@kernel("void(Ground, f8[:, ::1])")
def _put_on_floor(ground: Ground, points: Floats) -> None:
    """On that which is nearest to the anchor's height, and which a slope could lead to from there."""
    for i in range(len(points)):
        points[i, 2] = ground.height
        ground.world_map.ground(
            points[i : i + 1], flat_distance(ground.x, ground.y, points[i, 0], points[i, 1])
        )


@kernel(inline=True)
def flat_distance(x: float, y: float, to_x: float, to_y: float) -> float:
    return norm(to_x - x, to_y - y)


@kernel
def _query(ground: Ground, x: float, y: float, to_x: float, to_y: float) -> tuple[Floats, Floats]:
    ends = ground.ends
    ends[0, ground.x_axis], ends[0, ground.y_axis] = x, y
    ends[1, ground.x_axis], ends[1, ground.y_axis] = to_x, to_y
    if ground.world_map.headroom:
        _put_on_floor(ground, ends)
    return ends[:1], ends[1:]


@kernel("(f8, f8)(Ground, f8, f8)")
def standing_point(ground: Ground, x: float, y: float) -> tuple[float, float]:
    """The point itself if the body fits there, or else one nearby where it does, or NaN."""
    world_map, radius = ground.world_map, ground.radius
    if not world_map.has_map:
        return x, y
    marked = memory.mark()
    point = world_map.nearest(_query(ground, x, y, x, y)[0], radius)
    x, y = point[0, ground.x_axis], point[0, ground.y_axis]
    # A grid calls a whole cell walkable if the body fits at its centre, which is the one point of this route.
    if world_map.cell_size > 0 and math.isfinite(x) and world_map.cast(point, point, radius)[0] <= 1:
        centre = world_map.routes(point, point, radius, False, False, 0, math.inf)[2]
        share = min(world_map.cast(centre, point, radius)[0], 1.0) * _SHORT_OF_WALL
        x, y = centre[0, 0] + (x - centre[0, 0]) * share, centre[0, 1] + (y - centre[0, 1]) * share
    memory.release(marked)
    return x, y


@kernel("f8(Ground, f8, f8, f8, f8, i8)")
def walk_length(ground: Ground, x: float, y: float, to_x: float, to_y: float, budget: int) -> float:
    """Infinity if there is no way, or if a search of `budget` steps finds none."""
    world_map, radius, length = ground.world_map, ground.radius, flat_distance(x, y, to_x, to_y)
    if not world_map.has_map:
        return length
    marked = memory.mark()
    start, end = _query(ground, x, y, to_x, to_y)
    if not world_map.free_movement:
        # A graph has no walls to be on the far side of, so all that counts is whether its links lead there.
        status = world_map.routes(start, end, radius, True, False, NO_LIMIT, math.inf)[0][0]
        length = math.inf if status == UNREACHABLE else length
    elif world_map.cast(start, end, radius)[0] <= 1:
        statuses, _, points, _, _ = world_map.routes(start, end, radius, True, False, budget, math.inf)
        length = path_length(points) if statuses[0] == FOUND or statuses[0] == ALREADY_THERE else math.inf
    elif world_map.cell_size > 0:
        # A disc passes through some gaps that a grid's paths do not. A grid tells that without a step.
        status = world_map.routes(start, end, radius, False, False, 0, math.inf)[0][0]
        length = math.inf if status == UNREACHABLE else length
    memory.release(marked)
    return length
