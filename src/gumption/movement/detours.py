"""Ways round bodies that make no room, which a map's paths know nothing of."""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.movement.batch import (
    GOAL_HEIGHT,
    HEIGHT,
    MEETS_OBSTACLE,
    POSITION,
    RADII,
    STEERED,
    UNDER_WAY,
    is_same_floor,
)
from gumption.movement.boundary import (
    CLOSED,
    LEVEL,
    OBSTACLES,
    ORIGIN_X,
    ORIGIN_Y,
    RADIUS,
    REACH,
    SETTINGS,
    SPACING,
    TOO_LONG,
    WIDEST,
    first_body,
    follow_edge,
    free_node,
    is_clear,
    meets_wall,
    pull_taut,
)
from gumption.movement.contacts import is_standing
from gumption.movement.crowd_memory import VIAS, CrowdMemory
from gumption.movement.motor import Motor
from gumption.movement.route import FOLLOWING, QUEUED, STATE
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.navigation.points import copy_points, norm, path_length
from gumption.navigation.statuses import NO_LIMIT
from gumption.senses.neighbours import neighbour_grid
from gumption.senses.spatial_kernels import Indices
from gumption.senses.world_map import WorldMap

STEPS_A_TICK: Final = 3000  # Of the lattice, for all bodies. A search that has begun is finished.
_LONGEST_EDGE: Final = 16_384  # In steps, each way.
_STEPS_TO_BEGIN: Final = 100  # What the rest of a search costs.
_STEPS_A_RADIUS: Final = 4
_MOST_OBSTACLES: Final = 12  # That one search goes round.
_STALLED_SECONDS: Final = 0.4  # Against a standing body, before it looks for a way round.
_WEDGED_SECONDS: Final = 3.0  # After this, idle bodies count as standing too.
_RETRACE_SECONDS: Final = 1.0


@kernel("i8(Motor, CrowdMemory, u4[::1], f8[:, :, ::1], f8[:, ::1], i8, i8)")
def plan_detours(
    motor: Motor, crowd: CrowdMemory, rows: Rows, vectors: Floats, scalars: Floats, first: int, allowance: int
) -> int:
    """For the bodies that need one, in an order that turns with the tick. Gives the steps that it spent."""
    data, dt, tick, progress, spent = motor.table.data, motor.dt, motor.view.state.tick, crowd.progress, 0
    due, count = memory.empty(len(rows), np.int64), 0
    for k in range(len(rows)):
        row, i = rows[k], first + k
        if not scalars[UNDER_WAY, i] or not scalars[STEERED, i] or data[crowd.retraces, row] > tick:
            continue
        if data[crowd.retreat, row] > 0:
            continue
        stalled = data[progress.stalled, row] * dt
        is_wedged = min(stalled, (tick - data[progress.advanced, row]) * dt) >= _WEDGED_SECONDS
        if (
            is_wedged
            or data[crowd.vias, row] + data[progress.sealed, row] > 0
            or (scalars[MEETS_OBSTACLE, i] and stalled >= _STALLED_SECONDS)
        ):
            due[count] = 2 * k + (
                is_wedged or (data[crowd.vias, row] > 0 and data[crowd.skirts_idle, row] != 0)
            )
            count += motor.route < 0 or data[motor.route + STATE, row] == FOLLOWING
    if count == 0 or allowance <= 0:
        return 0
    standing, unmoving = (
        _index_obstacles(vectors, scalars, False, first),
        _index_obstacles(vectors, scalars, True, first),
    )
    for number in range(count):
        entry, marked = due[(number + tick) % count], memory.mark()
        row, with_idle = rows[entry >> 1], entry & 1
        i = first + (entry >> 1)
        if motor.axes == 3:
            standing, unmoving = (
                _index_obstacles(vectors, scalars, False, i),
                _index_obstacles(vectors, scalars, True, i),
            )
        path = path_to(motor, row, data[motor.gx, row], data[motor.gy, row], scalars[GOAL_HEIGHT, i])
        points, is_sealed = path[:0], False
        while len(points) == 0 and with_idle >= 0:  # Where idle bodies leave no way, it pushes through them.
            frame, starts, records, widest = unmoving if with_idle else standing
            settings = _settings(motor, widest, data[motor.reach, row])
            settings[LEVEL] = scalars[HEIGHT, i]
            points, is_sealed, steps = _detour(motor.world_map, frame, starts, records, settings, path)
            data[crowd.skirts_idle, row], spent = with_idle, spent + steps + _STEPS_TO_BEGIN
            with_idle = with_idle - 1 if len(unmoving[2]) > len(standing[2]) else -1
        _store(motor, crowd, row, points)
        if not is_sealed or not data[progress.sealed, row] > 0:
            data[progress.sealed, row] = tick + 1 if is_sealed else 0
        memory.release(marked)
        if spent >= allowance:
            break
    return spent


@kernel
def _store(motor: Motor, crowd: CrowdMemory, row: int, points: Floats) -> None:
    data, tick, kept = motor.table.data, motor.view.state.tick, max(min(len(points) - 1, VIAS), 0)
    if kept == 0 and data[crowd.vias, row] > 0 and motor.route >= 0:
        data[motor.route + QUEUED, row] = tick + 1  # Its route begins where the detour did.
    for via in range(kept):
        for axis in range(2):
            data[crowd.vias + 1 + 2 * via + axis, row] = points[kept - via, axis]
    if kept and data[crowd.vias, row] == 0:
        data[crowd.progress.gained, row] = 0.0
    data[crowd.vias, row], data[crowd.retraces, row] = kept, tick + _RETRACE_SECONDS / motor.dt


@kernel("(f8[::1], u4[::1], f8[::1], f8)(f8[:, :, ::1], f8[:, ::1], b1, i8)")
def _index_obstacles(
    vectors: Floats, scalars: Floats, with_idle: bool, me: int
) -> tuple[Floats, Indices, Floats, float]:
    """A `neighbour_grid` of the standing bodies on my floor, and their greatest radius."""
    chosen, count, widest = memory.empty(scalars.shape[1], np.int64), 0, 0.0
    for i in range(len(chosen)):
        chosen[count] = i
        is_idle = scalars[STEERED, i] != 0 and not scalars[UNDER_WAY, i]
        is_obstacle = is_standing(vectors, scalars, i) or (with_idle and is_idle)
        count += is_obstacle and is_same_floor(scalars, me, scalars[HEIGHT, me], scalars[HEIGHT, i])
    points, radii = memory.empty((2, count), np.float64), memory.empty(count, np.float64)
    for k in range(count):
        points[0, k], points[1, k] = vectors[POSITION, chosen[k], 0], vectors[POSITION, chosen[k], 1]
        radii[k] = scalars[RADII, chosen[k]]
        widest = max(widest, radii[k])
    frame, starts, records, _ = neighbour_grid(points, radii)
    return frame, starts, records, widest


@kernel
def _settings(motor: Motor, widest: float, reach: float) -> Floats:
    """On a grid the lattice has the cells' centres and corners, so that it fits every passage that the body does."""
    settings: Floats = memory.empty(SETTINGS, np.float64)
    spacing, half_cell = motor.radius / _STEPS_A_RADIUS, motor.world_map.cell_size / 2
    settings[SPACING] = half_cell / np.ceil(half_cell / spacing) if half_cell >= spacing else spacing
    settings[ORIGIN_X], settings[ORIGIN_Y] = motor.origin_x, motor.origin_y
    settings[RADIUS], settings[WIDEST] = motor.radius, widest
    settings[REACH] = reach if reach < math.inf else motor.arrival
    return settings


@kernel("f8[:, ::1](Motor, i8, f8, f8, f8)")
def path_to(motor: Motor, row: int, x: float, y: float, height: float) -> Floats:
    """The whole of the map's path from the body to a point. A route holds only the start of one.

    It is as seen from above, and so ends with its first corner on another floor.
    """
    data, world_map = motor.table.data, motor.world_map
    ends: Floats = memory.empty((2, motor.axes), np.float64)
    ends[0, 0], ends[0, 1] = data[motor.x, row], data[motor.y, row]
    ends[1, 0], ends[1, 1] = x, y
    if motor.axes == 3:
        ends[0, 2], ends[1, 2] = data[motor.height, row], height
    if not world_map.has_map:
        return ends
    fitted = world_map.nearest(ends, motor.radius)
    path = world_map.routes(fitted[:1], fitted[1:], motor.radius, True, True, NO_LIMIT, math.inf)[2]
    if motor.axes == 2:
        return path
    flat: Floats = memory.empty((len(path), 2), np.float64)
    for k in range(len(path)):
        flat[k, 0], flat[k, 1] = path[k, 0], path[k, 1]
        if abs(path[k, 2] - ends[0, 2]) > motor.floor_gap:
            return flat[: k + 1]
    return flat


@kernel(f"(f8[:, ::1], b1, i8)({OBSTACLES}, f8[:, ::1])")
def _detour(
    world_map: WorldMap, frame: Floats, starts: Indices, records: Floats, settings: Floats, path: Floats
) -> tuple[Floats, bool, int]:
    """A way past the obstacles on the path, whether none was found, and the steps taken. It is empty if none is needed.

    The way past the first alone may lead into a pocket of the next, and out again for ever.
    """
    _reach_covered_goal(records, settings, path[-1, 0], path[-1, 1])
    cleared = spent = 0
    for _ in range(_MOST_OBSTACLES):
        way, count, steps = _pass_obstacle(world_map, frame, starts, records, settings, path, max(cleared, 1))
        spent += steps
        if count <= 0:
            return path[: cleared if count == 0 else 0], count < 0, spent
        path, cleared = way, count
    return path[:cleared], False, spent


@kernel(f"(f8[:, ::1], i8, i8)({OBSTACLES}, f8[:, ::1], i8)")
def _pass_obstacle(
    world_map: WorldMap,
    frame: Floats,
    starts: Indices,
    records: Floats,
    settings: Floats,
    path: Floats,
    cleared: int,
) -> tuple[Floats, int, int]:
    """The path, changed to go round the first obstacle after its `cleared` points.

    The other results are how many of its points are now cleared (0 if there is no obstacle, and -1 if there is no
    way), and the steps taken.
    """
    end, share, centre_x, centre_y = cleared - 1, math.inf, 0.0, 0.0
    while share > 1:
        end += 1
        if end >= len(path) or meets_wall(
            world_map, 0.0, settings[LEVEL], path[end - 1, 0], path[end - 1, 1], path[end, 0], path[end, 1]
        ):
            return path, 0, 0  # The end, or a link.
        share, centre_x, centre_y = first_body(
            frame, starts, records, settings, path[end - 1, 0], path[end - 1, 1], path[end, 0], path[end, 1]
        )
    x = path[end - 1, 0] + (path[end, 0] - path[end - 1, 0]) * share
    y = path[end - 1, 1] + (path[end, 1] - path[end - 1, 1]) * share
    if norm(path[-1, 0] - x, path[-1, 1] - y) <= settings[REACH]:
        return path, 0, 0
    rest = _beyond(frame, starts, records, settings, path, end, x, y)
    x, y = free_node(world_map, frame, starts, records, settings, x, y)
    best, cleared, least, steps, limit = path, -1, math.inf, 0, 256
    while x == x and least == math.inf and limit <= _LONGEST_EDGE:
        for hand in (1, -1):
            line: Floats = memory.empty((end + limit + len(rest), 2), np.float64)
            copy_points(line, 0, path[:end])
            line[end, 0], line[end, 1] = x, y
            trail = line[end : end + limit]
            count, joins = follow_edge(
                world_map, frame, starts, records, settings, rest, centre_x, centre_y, hand, trail
            )
            steps += count
            if joins == CLOSED:
                return best, cleared, steps
            if joins == TOO_LONG:
                continue
            count += end
            while joins < len(rest) and is_clear(
                world_map, frame, starts, records, settings,
                line[count - 1, 0], line[count - 1, 1], rest[joins, 0], rest[joins, 1],
            ):  # fmt: skip
                line[count, 0], line[count, 1] = rest[joins, 0], rest[joins, 1]
                count, joins = count + 1, joins + 1
            count = pull_taut(world_map, frame, starts, records, settings, line[:count])
            copy_points(line, count, rest[joins:])
            line = line[: count + len(rest) - joins]
            if path_length(line) < least:
                best, cleared, least = line, count, path_length(line)
        limit *= 4
    return best, cleared, steps


@kernel
def _reach_covered_goal(records: Floats, settings: Floats, x: float, y: float) -> None:
    """A goal under a standing body is reached at that body's edge."""
    for i in range(0, len(records), 4):
        apart, both = norm(records[i] - x, records[i + 1] - y), settings[RADIUS] + records[i + 3]
        if apart < both:
            settings[REACH] = max(settings[REACH], apart + both + 2 * settings[SPACING])


@kernel
def _beyond(
    frame: Floats,
    starts: Indices,
    records: Floats,
    settings: Floats,
    path: Floats,
    end: int,
    x: float,
    y: float,
) -> Floats:
    """The path from where it leaves the bodies that it enters at (x, y), on the leg to point `end`."""
    spacing, is_inside = settings[SPACING], True
    while is_inside and end < len(path):
        gap = norm(path[end, 0] - x, path[end, 1] - y)
        part = min(spacing / gap, 1.0)
        to_x, to_y = x + (path[end, 0] - x) * part, y + (path[end, 1] - y) * part
        is_inside = first_body(frame, starts, records, settings, x, y, to_x, to_y)[0] <= 1
        is_inside |= first_body(frame, starts, records, settings, to_x, to_y, x, y)[0] <= 1 or gap == 0
        is_inside &= gap == 0 or to_x != x or to_y != y  # Very far from the origin, a step rounds to nothing.
        x, y, end = to_x, to_y, end + (part == 1.0)
    rest: Floats = memory.empty((1 + len(path) - end, 2), np.float64)
    rest[0, 0], rest[0, 1] = x, y
    copy_points(rest, 1, path[end:])
    return rest
