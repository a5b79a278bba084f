"""Bodies that touch: what each learns of the others, and how their steps change so that none overlap.

Avoidance foresees collisions, but fails in a dense crowd and is not heeded by a body that presses on. This is what
keeps those apart. Pairs are corrected one after another, in an order that depends only on the batch.
"""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.movement.batch import (
    ADVANCED,
    ADVANCED_AHEAD,
    AGAINST_CROWD,
    AT_CROWD,
    BATCH,
    BLOCKER,
    DETOURING,
    FLOOR_GAP,
    GOAL_COVERED,
    GOAL_HEIGHT,
    GOAL_POINT,
    HEIGHT,
    IDS,
    KIND,
    MASSES,
    MEETS_OBSTACLE,
    NEAR_CROWD,
    POSITION,
    RADII,
    SETTLED,
    STEERED,
    STEP,
    TOP_SPEEDS,
    TOUCHING,
    UNDER_WAY,
    VELOCITY,
    WANTED,
    is_same_floor,
)
from gumption.movement.orca_program import clamped
from gumption.movement.orca_walls import MOST_WALLS, CrowdWalls, wall_planes
from gumption.movement.right_of_way import limit_retreat, precedence
from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.navigation.points import norm
from gumption.senses.neighbours import cells_in_box
from gumption.senses.spatial_kernels import Indices

OVERLAP_ALLOWED: Final = 0.005  # As a share of the two radii. Avoidance lets bodies touch exactly.
_NEAR, _AGAINST = 1.0, 0.3  # Gaps, in the smaller radius.
_PAIRS_A_BODY: Final = 16  # More fit only round a much larger body, or in a pile that avoidance is parting.
_PUSHING_PASSES, _STOPPING_PASSES = 4, 8
_WINNERS_PART: Final = 0.1  # Of a correction.
_HEAVIERS_PART: Final = 0.25  # When a lighter body insists.
_PARTING_SECONDS: Final = 0.1
_WALLS_A_BODY: Final = 6


@kernel(f"i8[:, ::1](f8[::1], u4[::1], f8[::1], u4[::1], {BATCH}, f8)")
def find_pairs(
    frame: Floats,
    starts: Indices,
    records: Floats,
    order: Indices,
    vectors: Floats,
    scalars: Floats,
    dt: float,
) -> Ints:
    """Bodies that are near, or can touch within the tick. The first four arguments are a `neighbour_grid`.

    The larger of two looks for the smaller, so one giant does not widen every search. Avoidance has marked as
    TOUCHING the steered bodies that need to look.
    """
    pairs: Ints = memory.empty((_PAIRS_A_BODY * len(order), 2), np.int64)
    steps, count, longest = memory.empty(len(order), np.float64), 0, 0.0
    for i in range(len(order)):
        steps[i] = min(norm(vectors[STEP, i, 0], vectors[STEP, i, 1]) * dt, 4 * scalars[RADII, i])
        longest = max(longest, steps[i])
    for place in range(np.int64(starts[len(starts) - 3])):
        me, x, y = np.int64(order[place]), records[4 * place], records[4 * place + 1]
        if scalars[STEERED, me] and not scalars[TOUCHING, me]:
            continue
        radius, most = scalars[RADII, me], min(count + 4 * _PAIRS_A_BODY, len(pairs))
        reach = 2 * radius + max(_NEAR * radius, steps[me] + min(longest, 4 * radius))
        first, last, stride, rows = cells_in_box(frame, x - reach, y - reach, x + reach, y + reach)
        for row in range(rows):
            for near in range(np.int64(starts[first + row * stride]), np.int64(starts[last + row * stride])):
                dx, dy, other = records[4 * near] - x, records[4 * near + 1] - y, np.int64(order[near])
                smaller = scalars[RADII, other]
                apart = radius + smaller + max(_NEAR * smaller, steps[me] + steps[other])
                is_mine = smaller < radius or (smaller == radius and me < other)
                if (
                    is_mine
                    and dx * dx + dy * dy < apart * apart
                    and count < most
                    and abs(scalars[HEIGHT, me] - scalars[HEIGHT, other]) <= scalars[FLOOR_GAP, me]
                ):
                    pairs[count, 0], pairs[count, 1] = me, other
                    count += scalars[STEERED, me] + scalars[STEERED, other] > 0
    return pairs[:count]


@kernel(f"void(i8[:, ::1], {BATCH})")
def note_contacts(pairs: Ints, vectors: Floats, scalars: Floats) -> None:
    """Fill in what each body finds out about those that it is paired with."""
    facing = memory.zeros(scalars.shape[1], np.float64)  # How squarely its BLOCKER is in its way.
    for i in range(len(facing)):
        scalars[TOUCHING, i] = 0.0
    for k in range(2 * len(pairs)):
        me, other = pairs[k >> 1, k & 1], pairs[k >> 1, 1 - (k & 1)]
        x, y = vectors[POSITION, me, 0], vectors[POSITION, me, 1]
        px, py = vectors[POSITION, other, 0] - x, vectors[POSITION, other, 1] - y
        distance, both = norm(px, py), scalars[RADII, me] + scalars[RADII, other]
        gap = (distance - both) / min(scalars[RADII, me], scalars[RADII, other])
        if gap > _NEAR or not scalars[STEERED, me]:
            continue
        scalars[TOUCHING, me] = 1.0
        gx, gy = vectors[GOAL_POINT, me, 0] - x, vectors[GOAL_POINT, me, 1] - y
        theirs, standing = norm(gx - px, gy - py), is_standing(vectors, scalars, other)
        if (
            standing
            and theirs < both
            and gap < _AGAINST
            and is_same_floor(scalars, me, scalars[GOAL_HEIGHT, me], scalars[HEIGHT, other])
        ):
            scalars[AT_CROWD, me] = GOAL_COVERED
        elif scalars[SETTLED, other] and theirs < norm(gx, gy) and has_same_goal(vectors, scalars, me, other):
            scalars[AT_CROWD, me] = max(
                scalars[AT_CROWD, me], AGAINST_CROWD if gap < _AGAINST else NEAR_CROWD
            )
        wx, wy = vectors[WANTED, me, 0], vectors[WANTED, me, 1]
        ahead = (wx * px + wy * py) / (norm(wx, wy) * distance)
        if not ahead > 0:
            continue
        if scalars[UNDER_WAY, other]:
            scalars[ADVANCED_AHEAD, me] = max(scalars[ADVANCED_AHEAD, me], scalars[ADVANCED, other])
        if standing or scalars[DETOURING, other]:
            scalars[MEETS_OBSTACLE, me] = 1.0
        if ahead + standing > facing[me]:
            facing[me], scalars[BLOCKER, me] = ahead + standing, scalars[IDS, other]


@kernel(inline=True)
def is_standing(vectors: Floats, scalars: Floats, i: int) -> bool:
    """It makes no room, and takes more than a second to move by its own radius."""
    return (
        not scalars[STEERED, i] and norm(vectors[VELOCITY, i, 0], vectors[VELOCITY, i, 1]) < scalars[RADII, i]
    )


@kernel(inline=True)
def has_same_goal(vectors: Floats, scalars: Floats, a: int, b: int) -> bool:
    """Goals so close that both bodies cannot stand on them are the same."""
    apart = norm(
        vectors[GOAL_POINT, a, 0] - vectors[GOAL_POINT, b, 0],
        vectors[GOAL_POINT, a, 1] - vectors[GOAL_POINT, b, 1],
    )
    is_near = apart < 0.5 * (scalars[RADII, a] + scalars[RADII, b])
    return bool(is_near and is_same_floor(scalars, a, scalars[GOAL_HEIGHT, a], scalars[GOAL_HEIGHT, b]))


@kernel(inline=True)
def _will_overlap(px: float, py: float, dx: float, dy: float, apart: float) -> bool:
    """Whether a body at p comes nearer to the origin than `apart` during a step of d."""
    towards = -(px * dx + py * dy)
    part = min(towards / (dx * dx + dy * dy), 1.0) if towards > 0 else 0.0
    x, y = px + part * dx, py + part * dy
    return x * x + y * y < apart * apart


@kernel(f"void({BATCH}, CrowdWalls, f8, i8, f8[:, ::1], f8[:, ::1], f8[:, :, ::1], i8[::1])")
def _keep_within_limits(
    vectors: Floats,
    scalars: Floats,
    walls: CrowdWalls,
    dt: float,
    i: int,
    lines: Floats,
    spare: Floats,
    planes: Floats,
    counts: Ints,
) -> None:
    """Make a corrected step obey the body's top speed and the walls. `counts[i]` is -1 until those are listed."""
    top = scalars[TOP_SPEEDS, i]
    if counts[i] < 0:
        body = (
            vectors[POSITION, i, 0],
            vectors[POSITION, i, 1],
            scalars[HEIGHT, i],
            scalars[RADII, i],
            top,
            dt,
        )
        found = wall_planes(walls.kinds[int(scalars[KIND, i])], lines, body, (0.0, 0.0), dt, spare)
        counts[i] = min(found, _WALLS_A_BODY)
        for k in range(counts[i]):
            nearest = 0
            for wall in range(found):
                nearest = wall if spare[wall, 2] < spare[nearest, 2] else nearest
            memory.copy_into(planes[i, k], spare[nearest])
            spare[nearest, 2] = math.inf
    vx, vy = clamped(vectors[STEP, i, 0], vectors[STEP, i, 1], top)
    for k in range(counts[i]):
        excess = max(planes[i, k, 0] * vx + planes[i, k, 1] * vy - planes[i, k, 2], 0.0)
        vx, vy = vx - excess * planes[i, k, 0], vy - excess * planes[i, k, 1]
    part = 1.0
    for k in range(counts[i] - 1):  # In a corner, sliding along one wall can lead into another.
        into = planes[i, k, 0] * vx + planes[i, k, 1] * vy
        if into > planes[i, k, 2] + 1e-9:
            part = min(part, planes[i, k, 2] / into)
    vectors[STEP, i, 0], vectors[STEP, i, 1] = vx * part, vy * part


@kernel(f"void(i8[:, ::1], {BATCH}, CrowdWalls, f8, f8)")
def keep_apart(
    pairs: Ints, vectors: Floats, scalars: Floats, walls: CrowdWalls, dt: float, side: float
) -> None:
    """Correct the STEP of steered bodies.

    In the first passes the one with the right of way pushes the other. That can ask too much of a body against a
    wall, so in the later passes each only gives up its own approach, which is always possible.
    """
    size = scalars.shape[1]
    planes, counts = memory.empty((size, _WALLS_A_BODY, 3), np.float64), memory.empty(size, np.int64)
    lines, spare = memory.empty((MOST_WALLS, 5), np.float64), memory.empty((MOST_WALLS, 3), np.float64)
    parts = memory.empty(len(pairs), np.float64)  # The first body's part of a correction, once they collide.
    changed = memory.zeros(size, np.int64)  # The last pass that changed its step.
    for i in range(size):
        counts[i] = -1
    for k in range(len(pairs)):
        parts[k] = -1.0
    for number in range(_PUSHING_PASSES + _STOPPING_PASSES):
        pushing = number < _PUSHING_PASSES
        for k in range(len(pairs)):
            a, b = pairs[k, 0], pairs[k, 1]
            if max(changed[a], changed[b]) < number - 1 and number != _PUSHING_PASSES:
                continue
            px, py = (
                vectors[POSITION, b, 0] - vectors[POSITION, a, 0],
                vectors[POSITION, b, 1] - vectors[POSITION, a, 1],
            )
            ax, ay, bx, by = (
                vectors[STEP, a, 0],
                vectors[STEP, a, 1],
                vectors[STEP, b, 0],
                vectors[STEP, b, 1],
            )
            both = scalars[RADII, a] + scalars[RADII, b]
            if parts[k] < 0:
                if not _will_overlap(px, py, (bx - ax) * dt, (by - ay) * dt, both * (1 - OVERLAP_ALLOWED)):
                    continue
                parts[k] = _first_part(vectors, scalars, a, b, side)
            distance = norm(px, py)
            nx, ny, gap = px / distance, py / distance, distance - both
            from_a, from_b = ax * nx + ay * ny, -(bx * nx + by * ny)
            allowed = gap / dt if gap > 0 else gap / max(dt, _PARTING_SECONDS) if pushing else 0.0
            excess, part = from_a + from_b - allowed, parts[k]
            if not excess > 1e-4 * both:
                continue
            if not pushing and 0 < part < 1:
                part = max(from_a, 0.0) / (max(from_a, 0.0) + max(from_b, 0.0))
            for body, push in ((a, -excess * part), (b, excess * (1 - part))):
                if push != 0:
                    vectors[STEP, body, 0] += nx * push
                    vectors[STEP, body, 1] += ny * push
                    if pushing and 0 < parts[k] < 1:
                        vectors[STEP, body, 0], vectors[STEP, body, 1] = limit_retreat(
                            vectors, scalars, body, vectors[STEP, body, 0], vectors[STEP, body, 1]
                        )
                    _keep_within_limits(vectors, scalars, walls, dt, body, lines, spare, planes, counts)
                    changed[body] = number


@kernel
def _first_part(vectors: Floats, scalars: Floats, a: int, b: int, side: float) -> float:
    if not (scalars[STEERED, a] and scalars[STEERED, b]):
        return float(scalars[STEERED, a])
    first = precedence(vectors, scalars, a, b, side)
    weight = 1.0 if first == 0 else _WINNERS_PART if first < 0 else 1 / _WINNERS_PART
    mine, theirs = scalars[MASSES, a], scalars[MASSES, b]
    if first != 0 and (mine - theirs) * first < -0.3 * max(mine, theirs):
        return _HEAVIERS_PART if first < 0 else 1 - _HEAVIERS_PART
    return float(theirs / (theirs + mine * weight))
