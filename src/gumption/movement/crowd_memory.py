"""What an avoiding body remembers of the crowd, which decides when it presses on, settles or steps back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final

import numpy as np

from gumption.core.layout import Column
from gumption.core.table import Table
from gumption.expressions import terms as t
from gumption.expressions.functions import length
from gumption.expressions.terms import Term
from gumption.movement.batch import (
    ADVANCED,
    ADVANCED_AHEAD,
    AGAINST_CROWD,
    AT_CROWD,
    BLOCKER,
    BODIES,
    DETOURING,
    GOAL_COVERED,
    GOAL_POINT,
    HOLDS,
    LOST,
    MOVED_ASIDE,
    NEAR_TRAFFIC,
    POSITION,
    PRESSING,
    RADII,
    SETTLED,
    STEP,
    TOP_SPEEDS,
    TOUCHING,
    UNDER_WAY,
    WANTED,
)
from gumption.movement.body_spec import BodySpec
from gumption.movement.contacts import has_same_goal
from gumption.movement.progress import Progress, add_unhashed
from gumption.movement.right_of_way import INSIST_SECONDS, PRESS_SECONDS, PUSH_SECONDS
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.points import norm
from gumption.senses.linker import SpatialLinker

VIAS: Final = 3  # The corners of a detour that a body remembers.
_AVERAGED_SECONDS: Final = 1.0  # Being hindered is averaged over this long.
_PRESSES: Final = 0.2  # How hindered a body is when it starts to press on.
JAMMED: Final = 0.75
_PUSHES_AFTER: Final = 0.25  # Seconds without progress.
_STALLED_SECONDS: Final = 1.0  # After this it insists on room, or makes do with the edge of a crowd.
_PACKING: Final = 0.6  # The share of the ground that a crowd at rest covers.
_AT_HOME, _DRIVEN = 0.02, 2.0  # Distances from its place, in radii.
_RETURN_SECONDS: Final = 0.3
_LONGEST_RETURN: Final = 4.0


class CrowdMemory(Struct):
    table: Table
    progress: Progress
    # Columns. Those of a point are followed by one for its other axis.
    hindered: int  # The average share of its progress that others take.
    crowded: int  # Whether it is as near to its goal as others let it get.
    pressing: int
    blocker: int
    settled: int  # How far from `settled_at` it counts as there, or 0.
    settled_at: int  # The goal that it last arrived at.
    displaced: int  # How far others have moved it since it stopped. A game that moves it moves its home too.
    waited: int  # The seconds for which idle bodies have held it up on its way back.
    vias: int  # How many corners of a detour remain. They follow this column, the next one last.
    skirts_idle: int  # Whether that detour goes round idle bodies too.
    retreat: int  # The seconds that it will still retreat for. The goal and the next corner of that follow.
    retreat_height: int  # That goal's, or -1 on a flat map.
    retraces: int  # The tick before which it looks for no other detour.
    gx: int
    gy: int
    reach: int
    # Settings.
    dt: float
    radius: float
    arrival: float
    acceleration: float

    def __init__(self, linker: SpatialLinker, body: BodySpec, progress: Progress) -> None:
        self.table, self.progress = linker.table, progress
        self.hindered, self.crowded = (
            linker.layout.add(Column(f"@body.{n}")) for n in ("hindered", "crowded")
        )
        self.pressing, self.blocker, self.settled, self.retraces = (
            add_unhashed(linker, name) for name in ("pressing", "blocker", "settled", "retraces")
        )
        self.settled_at, self.displaced = (
            add_unhashed(linker, f"{name}.0", f"{name}.1") for name in ("settled_at", "displaced")
        )
        self.vias = add_unhashed(
            linker, "vias", *(f"via.{via}.{axis}" for via in range(VIAS) for axis in (0, 1))
        )
        linker.layout.restrict(self.vias, most=VIAS)
        self.skirts_idle, self.waited = add_unhashed(linker, "skirts_idle"), add_unhashed(linker, "waited")
        self.retreat = add_unhashed(
            linker, "retreat", *(f"retreat.{n}.{axis}" for n in ("goal", "aim") for axis in (0, 1))
        )
        progress.hindered, progress.vias = self.hindered, self.vias
        self.gx, self.gy = body.goal[:2]
        self.retreat_height = add_unhashed(linker, "retreat.goal.2") if len(body.goal) == 3 else -1
        self.reach, self.acceleration = body.reach, body.acceleration
        self.dt, self.radius, self.arrival = linker.world_map.settings.dt, body.radius, body.arrival

    def has_settled(self, goal: Sequence[Term], gap: Term, reach: Term) -> Term:
        """Whether it is still in the crowd that stopped it short of this goal."""
        moved = length([aim - t.load(self.settled_at + axis) for axis, aim in enumerate(goal[:2])])
        return t.less(moved, self.radius) & t.less(gap, t.load(self.settled)) & t.at_most(self.arrival, reach)


@kernel(f"void(CrowdMemory, {BODIES})")
def recall(crowd: CrowdMemory, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """Enter what bodies remember in the batch. One that was moved aside, and is not under way, heads back."""
    data, radius = crowd.table.data, crowd.radius
    for k in range(len(rows)):
        row, i = rows[k], first + k
        x, y = vectors[POSITION, i, 0], vectors[POSITION, i, 1]
        dx, dy = data[crowd.displaced, row], data[crowd.displaced + 1, row]
        gx, gy = data[crowd.settled_at, row], data[crowd.settled_at + 1, row]
        under_way = scalars[UNDER_WAY, i] != 0
        if under_way:
            if not norm(data[crowd.gx, row] - gx, data[crowd.gy, row] - gy) < radius:
                data[crowd.settled, row] = 0.0
            gx, gy = data[crowd.gx, row], data[crowd.gy, row]
            # A brain that sends it back to the place that it has made room in does not make it traffic.
            leeway = 1.01 * min(max(data[crowd.reach, row], 0.0), 2 * crowd.arrival) + _AT_HOME * radius
            if (dx != 0 or dy != 0) and norm(x - dx - gx, y - dy - gy) <= leeway:
                under_way = False
            else:
                data[crowd.displaced, row] = data[crowd.displaced + 1, row] = 0.0
        elif _AT_HOME * radius < norm(dx, dy) < math.inf:
            gap, top = norm(dx, dy), scalars[TOP_SPEEDS, i]
            speed = min(max(gap / _RETURN_SECONDS, 0.1 * top), top, gap / crowd.dt)
            speed = min(speed, math.sqrt(crowd.acceleration * gap))
            vectors[WANTED, i, 0], vectors[WANTED, i, 1] = -dx / gap * speed, -dy / gap * speed
        vectors[GOAL_POINT, i, 0], vectors[GOAL_POINT, i, 1] = gx, gy
        scalars[UNDER_WAY, i] = under_way
        scalars[PRESSING, i] = data[crowd.pressing, row] if under_way else 0.0
        settled = data[crowd.settled, row]
        scalars[SETTLED, i] = settled > 0
        scalars[HOLDS, i] = not under_way and settled <= crowd.arrival and norm(dx, dy) > _DRIVEN * radius
        scalars[DETOURING, i] = under_way and data[crowd.vias, row] + data[crowd.progress.sealed, row] > 0
        scalars[ADVANCED, i] = data[crowd.progress.advanced, row]


@kernel("void(f8[:, :, ::1], f8[:, ::1])")
def measure_crowds(vectors: Floats, scalars: Floats) -> None:
    """Mark GOAL_COVERED for each body that is against a crowd which fills the ground from there to their goal."""
    settled, count = memory.empty(scalars.shape[1], np.int64), 0
    for i in range(len(settled)):
        settled[count] = i
        count += scalars[SETTLED, i] != 0
    measured, area = -1, 0.0
    for i in range(len(settled)):
        if scalars[AT_CROWD, i] != AGAINST_CROWD or not scalars[UNDER_WAY, i]:
            continue
        gx, gy = vectors[GOAL_POINT, i, 0], vectors[GOAL_POINT, i, 1]
        if measured < 0 or vectors[GOAL_POINT, measured, 0] != gx or vectors[GOAL_POINT, measured, 1] != gy:
            measured, area = i, 0.0
            for other in settled[:count]:
                if has_same_goal(vectors, scalars, i, other):
                    area += scalars[RADII, other] * scalars[RADII, other]
        gap = norm(gx - vectors[POSITION, i, 0], gy - vectors[POSITION, i, 1])
        if gap <= math.sqrt(area / _PACKING) + scalars[RADII, i]:
            scalars[AT_CROWD, i] = GOAL_COVERED


@kernel(f"void(CrowdMemory, {BODIES})")
def remember(crowd: CrowdMemory, rows: Rows, vectors: Floats, scalars: Floats, first: int) -> None:
    """After the steps, of which STEP now holds the true velocities."""
    data, dt, advanced = crowd.table.data, crowd.dt, crowd.progress.advanced
    for k in range(len(rows)):
        row, i = rows[k], first + k
        hindered, lost = data[crowd.hindered, row], scalars[LOST, i]
        hindered += (lost - hindered) * min(dt / _AVERAGED_SECONDS, 1.0)
        data[crowd.hindered, row] = hindered if lost > 0 or hindered > 0.01 else 0.0
        data[crowd.crowded, row] = 0.0
        data[advanced, row] = max(data[advanced, row], scalars[ADVANCED_AHEAD, i])
        x = vectors[POSITION, i, 0] + vectors[STEP, i, 0] * dt - vectors[GOAL_POINT, i, 0]
        y = vectors[POSITION, i, 1] + vectors[STEP, i, 1] * dt - vectors[GOAL_POINT, i, 1]
        if scalars[UNDER_WAY, i]:
            _press_or_settle(crowd, data, row, scalars, i, x, y)
        else:
            _note_displacement(crowd, data, row, vectors, scalars, i, x, y)


@kernel
def _note_displacement(
    crowd: CrowdMemory, data: Floats, row: int, vectors: Floats, scalars: Floats, i: int, x: float, y: float
) -> None:
    """For an idle body, which is now at (x, y) from the goal that it has settled at, if any."""
    settled, data[crowd.pressing, row] = data[crowd.settled, row], 0.0
    if not scalars[AT_CROWD, i]:  # The crowd has left, so it may close up.
        data[crowd.settled, row] = min(settled, crowd.arrival)
    dx, dy = data[crowd.displaced, row], data[crowd.displaced + 1, row]
    if dx == 0 and dy == 0 and not scalars[MOVED_ASIDE, i]:
        return
    if scalars[NEAR_TRAFFIC, i] and (dx != 0 or dy != 0):  # It lets that pass before it gives up its place.
        data[crowd.hindered, row] = 0.0
    vx, vy = vectors[STEP, i, 0], vectors[STEP, i, 1]
    dx, dy = (x, y) if settled > crowd.arrival else (dx + vx * crowd.dt, dy + vy * crowd.dt)
    is_home = vx == 0 and vy == 0 and norm(dx, dy) <= _AT_HOME * crowd.radius
    is_held_up = scalars[LOST, i] > 0.1 and not scalars[NEAR_TRAFFIC, i]
    data[crowd.waited, row] += crowd.dt * is_held_up
    gives_up = data[crowd.hindered, row] > JAMMED or data[crowd.waited, row] > _LONGEST_RETURN
    if is_home or gives_up or scalars[AT_CROWD, i] >= AGAINST_CROWD:
        dx = dy = data[crowd.waited, row] = 0.0
    data[crowd.displaced, row], data[crowd.displaced + 1, row] = dx, dy


@kernel
def _press_or_settle(
    crowd: CrowdMemory, data: Floats, row: int, scalars: Floats, i: int, x: float, y: float
) -> None:
    """For a body under way, which is now at (x, y) from its goal."""
    dt, progress, gap, reach = crowd.dt, crowd.progress, norm(x, y), data[crowd.reach, row]
    idle_ticks = min(data[progress.stalled, row], progress.view.state.tick - data[progress.advanced, row])
    pressing = max(data[crowd.pressing, row] - dt, 0.0)
    if idle_ticks * dt >= _STALLED_SECONDS:
        pressing = INSIST_SECONDS
    elif idle_ticks * dt >= _PUSHES_AFTER:
        pressing = max(pressing, PUSH_SECONDS)
    elif data[crowd.hindered, row] > _PRESSES or (pressing > 0 and scalars[TOUCHING, i]):
        pressing = max(pressing, PRESS_SECONDS)
    data[crowd.pressing, row] = pressing
    if scalars[BLOCKER, i] or not data[progress.stalled, row]:  # It may bounce off the one that holds it up.
        data[crowd.blocker, row] = scalars[BLOCKER, i]
    is_crowded = reach >= crowd.arrival and (
        scalars[AT_CROWD, i] == GOAL_COVERED
        or (scalars[AT_CROWD, i] == AGAINST_CROWD and data[progress.stalled, row] * dt >= _STALLED_SECONDS)
        or (gap <= 2 * crowd.arrival and scalars[LOST, i] > JAMMED and pressing > PUSH_SECONDS)
    )
    data[crowd.crowded, row] = is_crowded
    if is_crowded or gap <= reach < math.inf:
        data[crowd.settled, row] = gap + crowd.radius if is_crowded else _AT_HOME * crowd.radius
        data[crowd.settled_at, row], data[crowd.settled_at + 1, row] = (
            data[crowd.gx, row],
            data[crowd.gy, row],
        )
        # Stopping short would leave it in a neighbour's place.
        if reach == crowd.arrival and data[crowd.hindered, row] > 0 and not scalars[AT_CROWD, i]:
            data[crowd.displaced, row], data[crowd.displaced + 1, row] = x, y
