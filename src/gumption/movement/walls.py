"""How a step that meets a wall slides along it."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.native.maths import cos, sin
from gumption.senses.world_map import WorldMap

# A step is tested this far past its end, because a body exactly on a fence could leave by either side.
SKIN = 1e-6
_ANGLES = 11  # To each side, evenly up to a right angle.
_DIRECTIONS = 3 + 2 * _ANGLES


@kernel("f8[:, ::1](WorldMap, f8[:, ::1], f8[:, ::1], f8)")
def slide(world_map: WorldMap, starts: Floats, ends: Floats, radius: float) -> Floats:
    """Where blocked steps end instead. Each is a straight line that the map has found clear."""
    rays = memory.empty((2, len(starts) * _DIRECTIONS, starts.shape[1]), np.float64)
    slid: Floats = memory.empty((len(starts), 2), np.float64)
    _fan_out(starts, ends, rays)
    if not _choose(starts, ends, rays, world_map.cast(rays[0], rays[1], radius), slid) or not radius:
        return slid
    room = world_map.cast(starts, starts, radius)
    for i in range(len(starts)):
        if room[i] <= 1:  # It already overlaps a wall, so only its centre can be kept out.
            marked = memory.mark()
            end = slide(world_map, starts[i : i + 1], ends[i : i + 1], 0.0)
            slid[i, 0], slid[i, 1] = end[0, 0], end[0, 1]
            memory.release(marked)
    return slid


@kernel("void(f8[:, ::1], f8[:, ::1], f8[:, :, ::1])")
def _fan_out(starts: Floats, ends: Floats, rays: Floats) -> None:
    """Each step itself, and its projections on the axes and on a fan of other directions."""
    for number in range(_DIRECTIONS):
        angle = max((number - 1) // 2, 0) * (math.pi / 2) / (_ANGLES + 1)
        along, across = cos(angle), sin(angle) if number % 2 else -sin(angle)
        for i in range(len(starts)):
            x, y, ray = starts[i, 0], starts[i, 1], i * _DIRECTIONS + number
            dx, dy = ends[i, 0] - x, ends[i, 1] - y
            if number == 1:
                dy = 0.0
            elif number == 2:
                dx = 0.0
            else:
                dx, dy = (dx * along + dy * across) * along, (dy * along - dx * across) * along
            length = math.sqrt(dx * dx + dy * dy)
            stretch = 1 + SKIN / length if length > 0 else 1.0
            rays[0, ray, -1] = rays[1, ray, -1] = starts[i, -1]  # The height, on a map that has one.
            rays[0, ray, 0], rays[0, ray, 1] = x, y
            rays[1, ray, 0], rays[1, ray, 1] = x + dx * stretch, y + dy * stretch


@kernel("i8(f8[:, ::1], f8[:, ::1], f8[:, :, ::1], f8[::1], f8[:, ::1])")
def _choose(starts: Floats, ends: Floats, rays: Floats, shares: Floats, slid: Floats) -> int:
    """Take the direction that makes most progress. Counts the steps for which none makes any."""
    stopped = 0
    for i in range(len(ends)):
        x, y, best = starts[i, 0], starts[i, 1], 0.0
        slid[i, 0], slid[i, 1] = x, y
        for ray in range(i * _DIRECTIONS, (i + 1) * _DIRECTIONS):
            dx, dy = rays[1, ray, 0] - x, rays[1, ray, 1] - y
            length = math.sqrt(dx * dx + dy * dy)
            share = 1 - SKIN / length if shares[ray] > 1 else shares[ray] - 2 * SKIN / length
            gain = share * (dx * (ends[i, 0] - x) + dy * (ends[i, 1] - y))
            # Only the step itself may be cut short: on the others, that would creep ever closer to the wall.
            if length > 0 and share > 0 and gain > best and (shares[ray] > 1 or ray == i * _DIRECTIONS):
                slid[i, 0], slid[i, 1], best = x + dx * share, y + dy * share, gain
        stopped += best == 0
    return stopped
