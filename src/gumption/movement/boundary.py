"""Follows the edge of an obstacle that standing bodies and walls make together, until it meets a path again.

That finds a way wherever one exists, at a cost that goes by the obstacle's perimeter and not by the map's area. It
walks on a square lattice, where keeping one hand on the obstacle is exact.
"""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.navigation.points import norm
from gumption.senses.neighbours import cells_in_box
from gumption.senses.spatial_kernels import Indices
from gumption.senses.world_map import WorldMap

# The frame, starts and records of a `neighbour_grid` whose radii are the bodies', and then the settings.
OBSTACLES = "WorldMap, f8[::1], u4[::1], f8[::1], f8[::1]"
RADIUS, WIDEST, SPACING, ORIGIN_X, ORIGIN_Y, REACH, LEVEL, SETTINGS = range(8)  # LEVEL is the body's height.
CLOSED, TOO_LONG = -1, -2  # What `follow_edge` gives if it finds no way.
_BISECTIONS: Final = 6


@kernel("(f8, f8, f8)(f8[::1], u4[::1], f8[::1], f8[::1], f8, f8, f8, f8)")
def first_body(
    frame: Floats,
    starts: Indices,
    records: Floats,
    settings: Floats,
    x: float,
    y: float,
    end_x: float,
    end_y: float,
) -> tuple[float, float, float]:
    """The share of a segment at which it enters a standing body, or infinity, and that body's centre."""
    dx, dy, margin = end_x - x, end_y - y, settings[RADIUS] + settings[WIDEST]
    first, last, stride, rows = cells_in_box(
        frame, min(x, end_x) - margin, min(y, end_y) - margin, max(x, end_x) + margin, max(y, end_y) + margin
    )
    squared, best, centre_x, centre_y = dx * dx + dy * dy, math.inf, 0.0, 0.0
    for row in range(rows):
        for i in range(np.int64(starts[first + row * stride]), np.int64(starts[last + row * stride])):
            px, py, apart = records[4 * i] - x, records[4 * i + 1] - y, settings[RADIUS] + records[4 * i + 3]
            towards, aside = px * dx + py * dy, px * dy - py * dx
            room = apart * apart * squared - aside * aside
            if towards > 0 and room > 0:
                share = max((towards - math.sqrt(room)) / squared, 0.0)
                if share <= 1 and share < best:
                    best, centre_x, centre_y = share, records[4 * i], records[4 * i + 1]
    return best, centre_x, centre_y


@kernel("b1(WorldMap, f8, f8, f8, f8, f8, f8)")
def meets_wall(
    world_map: WorldMap, radius: float, height: float, x: float, y: float, end_x: float, end_y: float
) -> bool:
    """Among floors above floors, on that which is nearest to this height."""
    if not (world_map.has_map and world_map.free_movement):
        return False
    ray = memory.empty((2, len(world_map.axis_numbers)), np.float64)
    ray[0, -1], ray[1, -1] = height, math.nan
    ray[0, 0], ray[0, 1], ray[1, 0], ray[1, 1] = x, y, end_x, end_y
    return bool(world_map.cast(ray[:1], ray[1:], radius)[0] <= 1)


@kernel(f"b1({OBSTACLES}, f8, f8, f8, f8)")
def is_clear(
    world_map: WorldMap, frame: Floats, starts: Indices, records: Floats, settings: Floats,
    x: float, y: float, end_x: float, end_y: float,
) -> bool:  # fmt: skip
    if meets_wall(world_map, settings[RADIUS], settings[LEVEL], x, y, end_x, end_y):
        return False
    return first_body(frame, starts, records, settings, x, y, end_x, end_y)[0] > 1


@kernel(f"(f8, f8)({OBSTACLES}, f8, f8)")
def free_node(
    world_map: WorldMap, frame: Floats, starts: Indices, records: Floats, settings: Floats, x: float, y: float
) -> tuple[float, float]:
    """The nearest point of the lattice that has room for the body, within a few spacings, or NaN."""
    spacing, best, found_x, found_y = settings[SPACING], math.inf, math.nan, math.nan
    left = settings[ORIGIN_X] + (np.floor((x - settings[ORIGIN_X]) / spacing) - 3) * spacing
    top = settings[ORIGIN_Y] + (np.floor((y - settings[ORIGIN_Y]) / spacing) - 3) * spacing
    for number in range(64):
        nx, ny = left + number % 8 * spacing, top + number // 8 * spacing
        if not norm(nx - x, ny - y) < best:
            continue
        fits = not meets_wall(world_map, settings[RADIUS], settings[LEVEL], nx, ny, nx, ny)
        for side in (-1e-6 * spacing, 1e-6 * spacing):  # One of the two leads further into any body.
            fits = (
                fits
                and first_body(frame, starts, records, settings, nx, ny, nx + side, ny + 0.7 * side)[0] > 1
            )
        if fits and not meets_wall(world_map, 0.0, settings[LEVEL], x, y, nx, ny):
            score = norm(nx - x, ny - y) + 8 * spacing
            # The tip of a wedge between two bodies may have room, but no step of the lattice that leads out.
            for dx, dy in ((3 * spacing, 0.0), (0.0, 3 * spacing), (-3 * spacing, 0.0), (0.0, -3 * spacing)):
                if is_clear(world_map, frame, starts, records, settings, nx, ny, nx + dx, ny + dy):
                    score = norm(nx - x, ny - y)
            if score < best:
                best, found_x, found_y = score, nx, ny
    return found_x, found_y


@kernel(inline=True)
def _nearest_on(path: Floats, x: float, y: float) -> tuple[float, int, float, float]:
    """The distance to a path, the number of the point that ends its nearest leg, and its nearest point."""
    best = (math.inf, 0, 0.0, 0.0)
    for end in range(1, len(path)):
        ax, ay = path[end - 1, 0], path[end - 1, 1]
        dx, dy = path[end, 0] - ax, path[end, 1] - ay
        along = (x - ax) * dx + (y - ay) * dy
        part = min(along / (dx * dx + dy * dy), 1.0) if along > 0 else 0.0
        distance = norm(ax + part * dx - x, ay + part * dy - y)
        if distance < best[0]:
            best = (distance, end, ax + part * dx, ay + part * dy)
    return best


@kernel(f"(i8, i8)({OBSTACLES}, f8[:, ::1], f8, f8, i8, f8[:, ::1])")
def follow_edge(
    world_map: WorldMap, frame: Floats, starts: Indices, records: Floats, settings: Floats,
    rest: Floats, centre_x: float, centre_y: float, hand: int, trail: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Walk from `trail[0]` to the body at the centre, and round it with one `hand` (1 or -1) on the obstacle.

    It ends on `rest`, or within REACH of that path's last point. The results are the points of `trail` that it has
    filled, and the next point of `rest` or else CLOSED or TOO_LONG.
    """
    spacing, x0, y0 = settings[SPACING], trail[0, 0], trail[0, 1]
    across = down = unchecked = 0
    dx = dy = 0
    began, following = (0, 0, 0, 0), False
    for count in range(1, len(trail) - 1):
        x, y = trail[count - 1, 0], trail[count - 1, 1]
        unchecked -= 1
        if unchecked < 0:
            distance, end, near_x, near_y = _nearest_on(rest, x, y)
            beyond = norm(rest[-1, 0] - x, rest[-1, 1] - y) - settings[REACH]
            if beyond <= 0 and not meets_wall(
                world_map, 0.0, settings[LEVEL], x, y, rest[-1, 0], rest[-1, 1]
            ):
                return count, len(rest)
            if distance <= 2 * spacing and is_clear(
                world_map, frame, starts, records, settings, x, y, near_x, near_y
            ):
                trail[count, 0], trail[count, 1] = near_x, near_y
                return count + 1, end
            unchecked = int(max(min(min(distance, beyond) / spacing - 3, 1e6), 0.0))
        if following:
            dx, dy = -dy * hand, dx * hand
        elif abs(centre_x - x) > abs(centre_y - y):
            dx, dy = 1 if centre_x > x else -1, 0
        else:
            dx, dy = 0, 1 if centre_y > y else -1
        turns, to_x, to_y = 0, x, y
        while turns < 4:
            to_x, to_y = x0 + (across + dx) * spacing, y0 + (down + dy) * spacing
            if is_clear(world_map, frame, starts, records, settings, x, y, to_x, to_y):
                break
            dx, dy, turns = dy * hand, -dx * hand, turns + 1
        if turns == 4 or (following and began == (across, down, dx, dy)):
            return count, CLOSED
        if turns and not following:
            began, following = (across, down, dx, dy), True
        across, down, trail[count, 0], trail[count, 1] = across + dx, down + dy, to_x, to_y
    return len(trail), TOO_LONG


@kernel(f"i8({OBSTACLES}, f8[:, ::1])")
def pull_taut(
    world_map: WorldMap, frame: Floats, starts: Indices, records: Floats, settings: Floats, points: Floats
) -> int:
    """Shorten a line of points in place, keeping its ends, and count those that remain."""
    count = len(points)
    for exhaustive in (False, True):  # The first round leaves few enough corners to try all pairs of them.
        kept, at = 1, 0
        while at < count - 1:
            x, y = points[at, 0], points[at, 1]
            if exhaustive:
                seen = min(count - 1, at + 128)
                while seen > at + 1 and not is_clear(
                    world_map, frame, starts, records, settings, x, y, points[seen, 0], points[seen, 1]
                ):
                    seen -= 1
            else:
                seen, stride = at + 1, 1
                while stride:
                    to = min(seen + stride, count - 1)
                    if to > seen and is_clear(
                        world_map, frame, starts, records, settings, x, y, points[to, 0], points[to, 1]
                    ):
                        seen, stride = to, 2 * stride
                    else:
                        stride //= 4
            points[kept, 0], points[kept, 1] = points[seen, 0], points[seen, 1]
            kept, at = kept + 1, seen
        count = kept
    for step in range(4 * (count - 2)):  # Slide each corner along one leg while the other stays clear.
        at, way = 1 + step % (count - 2), 1 if step // (count - 2) % 2 else -1
        x, y, part, trial = points[at, 0], points[at, 1], 0.0, 0.5
        dx, dy = points[at + way, 0] - x, points[at + way, 1] - y
        for _ in range(_BISECTIONS):
            to_x, to_y = x + dx * (part + trial), y + dy * (part + trial)
            if is_clear(
                world_map,
                frame,
                starts,
                records,
                settings,
                points[at - way, 0],
                points[at - way, 1],
                to_x,
                to_y,
            ):
                part += trial
            trial /= 2
        points[at, 0], points[at, 1] = x + dx * part, y + dy * part
    return count
