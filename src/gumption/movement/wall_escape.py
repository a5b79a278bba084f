"""Takes bodies out of walls, by the shortest way.

It runs after the tick's other movement, which leaves a body that is in a wall where it is.
"""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.core.layout import Column
from gumption.expressions import terms as t
from gumption.expressions.program import Program, execute
from gumption.movement.body_spec import BodySpec
from gumption.movement.checked_points import forget_checked, is_checked, no_checked_points, note_checked
from gumption.movement.legs import in_walls, positions
from gumption.movement.navigator import Navigator
from gumption.movement.route import FOLLOWING, POS, SEARCHING, STATE, VELOCITY
from gumption.native import memory
from gumption.native.arrays import Floats, Matrix, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt
from gumption.navigation.points import distance
from gumption.senses.linker import SpatialLinker

_LEAST_INSET: Final = 0.01  # Cells. A point on a cell's edge may belong to the wall.
_GAME_OVERRUN: Final = 0.25  # Of a step. Physics that lags would otherwise only ever near the wall's face.


class WallEscape(Struct):
    navigator: Navigator
    find_speed: Program
    speed: int  # A column.
    integrates: bool
    checked: Matrix  # On a mesh, points that were found walkable. A mesh seldom changes, and is slow to ask.
    checked_at: WritableInt  # The map's revision.

    def __init__(self, linker: SpatialLinker, body: BodySpec, navigator: Navigator) -> None:
        self.navigator, self.integrates = navigator, body.integrates
        self.speed = linker.layout.add(Column("@body.escape_speed", scratch=True))
        at_rest = max(linker.world_map.cell_size, 2 * body.radius) or 1.0
        speed = t.select(t.less(0.0, body.speed), t.minimum(body.speed, 1e100), at_rest)
        self.find_speed = Program(linker.view, linker.table, stores={self.speed: speed})
        if not linker.world_map.cell_size:
            self.checked = no_checked_points()


@kernel("void(WallEscape, u4[::1])")
def leave_walls(escape: WallEscape, rows: Rows) -> None:
    navigator = escape.navigator
    walled = in_walls(navigator, _suspects(escape, rows))
    if len(walled) == 0:
        return
    execute(escape.find_speed, walled)
    here = positions(navigator, walled)
    _step(escape, walled, here, nearest_exits(navigator, here))


@kernel("u4[::1](WallEscape, u4[::1])")
def _suspects(escape: WallEscape, rows: Rows) -> Rows:
    """Leaves out those who are known not to be in a wall."""
    navigator, count = escape.navigator, 0
    data, is_mesh, is_exact = navigator.table.data, navigator.world_map.cell_size == 0, navigator.is_exact
    if not is_mesh and not is_exact:
        return rows
    chosen: Rows = memory.empty(len(rows), np.uint32)
    states, xs, ys = data[navigator.first + STATE], data[navigator.pos[0]], data[navigator.pos[1]]
    checked, lasts = escape.checked, data[navigator.pos[-1]]
    if escape.checked_at != navigator.world_map.revision.number:
        escape.checked_at = navigator.world_map.revision.number
        forget_checked(checked)
    for row in rows:
        known = is_exact and states[row] == FOLLOWING  # Its leg has been checked in this tick.
        if is_mesh and not known:
            known = is_checked(checked, row, xs[row], ys[row], lasts[row])
        chosen[count] = row
        count += not known
    if not is_mesh:
        return chosen[:count]
    walkable, left = navigator.world_map.walkable(positions(navigator, chosen[:count]), 0.0), 0
    for i in range(count):
        row = chosen[i]
        if walkable[i]:
            note_checked(checked, row, xs[row], ys[row], lasts[row])
        else:
            chosen[left] = row
            left += 1
    return chosen[:left]


@kernel("f8[:, ::1](Navigator, f8[:, ::1])")
def nearest_exits(navigator: Navigator, here: Floats) -> Floats:
    """The nearest floor. A place with room for the body is worth its own width of extra way."""
    world_map, radius = navigator.world_map, navigator.radius
    exits, roomy = world_map.nearest(here, 0.0), world_map.nearest(here, radius)
    cell = world_map.cell_size
    half = max(cell / 2 - max(radius, _LEAST_INSET * cell), 0.0) * (0.7 if world_map.is_hex else 1.0)
    for i in range(len(here)):
        fits = distance(roomy, i, here, i) <= distance(exits, i, here, i) + 2 * radius
        for axis in range(here.shape[1]):
            # A grid gives the centre of a cell, whose near side will do.
            centre = roomy[i, axis] if fits else exits[i, axis]
            exits[i, axis] = min(max(here[i, axis], centre - half), centre + half)
    return exits


@kernel("void(WallEscape, u4[::1], f8[:, ::1], f8[:, ::1])")
def _step(escape: WallEscape, rows: Rows, here: Floats, exits: Floats) -> None:
    navigator = escape.navigator
    data, motion, dt, state = navigator.table.data, navigator.motion, navigator.dt, navigator.first + STATE
    for i in range(len(rows)):
        row, gap = rows[i], distance(exits, i, here, i)
        if data[state, row] == FOLLOWING:
            data[state, row] = SEARCHING
        if not 0 < gap < math.inf:
            continue
        most = data[escape.speed, row] * dt
        step = min(most, gap if escape.integrates else gap + min(most * _GAME_OVERRUN, navigator.slack))
        for axis in range(here.shape[1] if escape.integrates else 2):
            offset = (exits[i, axis] - here[i, axis]) / gap * step
            data[motion[VELOCITY, axis], row] = offset / dt
            if escape.integrates:
                data[motion[POS, axis], row] = exits[i, axis] if gap <= most else here[i, axis] + offset
    if not (escape.integrates and navigator.is_driven):
        return
    # The step ignores the body's limits, so it must not leave a speed that they would take long to lose.
    out = navigator.world_map.walkable(positions(navigator, rows), 0.0)
    for i in range(len(rows)):
        if out[i]:
            data[motion[VELOCITY, 0], rows[i]] = data[motion[VELOCITY, 1], rows[i]] = 0.0
