"""Notices that a body is getting nowhere, so that its move can fail as `blocked`."""

from __future__ import annotations

import math
from typing import Final

from gumption.core.layout import Column
from gumption.core.table import Table
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.expressions.view import View
from gumption.movement.body_spec import BodySpec
from gumption.movement.route import COUNT, FOLLOWING, GOAL, POINTS, STATE, next_leg
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.points import norm
from gumption.senses.linker import SpatialLinker

_GOOD_PACE: Final = 0.4


class Progress(Struct):
    """Tells whether a body is getting anywhere. One that the engine moves exactly along its path needs none."""

    view: View
    table: Table
    # Columns. Those of a point are followed by one for its other axis.
    stalled: int  # The ticks since it last made progress.
    gained: int  # How far it has got in those, the way it wanted to go.
    advanced: int  # The tick in which it, or the queue ahead of it, last made progress.
    # The length of its way a tick ago, or 0 if not measured. That way's end follows this column.
    remaining: int
    sealed: int  # One more than the tick since which it has found no way past standing bodies, or 0.
    hindered: int  # These two are its CrowdMemory's, or -1.
    vias: int
    last: int  # Where a body that the game moves was a tick ago, or -1.
    x: int
    y: int
    vx: int
    vy: int
    fx: int
    fy: int
    gx: int
    gy: int
    pace: int
    route: int
    # Settings.
    axes: int  # Of a route's points.
    dt: float
    stride: float  # The least gain that counts as progress.
    owed_seconds: float  # The most lost ground that it must make up, in seconds at its pace.

    def __init__(self, linker: SpatialLinker, body: BodySpec, route: int, patience: int) -> None:
        self.view, self.table, self._patience = linker.view, linker.table, patience
        self.stalled, self.gained, self.advanced = (
            add_unhashed(linker, name) for name in ("stalled", "gained", "advanced")
        )
        self.last = -1 if body.integrates else add_unhashed(linker, "previous.0", "previous.1")
        self.x, self.y, self.vx, self.vy, self.fx, self.fy = (
            *body.pos[:2],
            *body.velocity[:2],
            *body.facing[:2],
        )
        self.gx, self.gy, self.pace, self.route = *body.goal[:2], body.pace, route
        self.axes = len(body.pos)
        self.remaining = self.sealed = self.hindered = self.vias = -1
        if body.avoid:
            self.remaining = add_unhashed(linker, "remaining", "way_end.0", "way_end.1")
            self.sealed = add_unhashed(linker, "sealed")
        self.dt, self.stride = linker.world_map.settings.dt, max(body.radius, body.arrival / 1.5, 0.01)
        self.owed_seconds = patience * self.dt / 4

    def is_blocked(self) -> Term:
        idle_queue = t.at_most(self._patience, t.TICK - t.load(self.advanced))
        blocked = t.at_most(self._patience, t.load(self.stalled)) & idle_queue
        if self.sealed >= 0:  # A crowd that mills about in front of a blocked door is no advancing queue.
            since = t.load(self.sealed)
            is_sealed = t.less(0.0, since) & t.less(self._patience, t.TICK + 2.0 - since)
            blocked |= is_sealed & t.less(0.0, t.load(self.stalled))
        return blocked


def add_unhashed(linker: SpatialLinker, *names: str) -> int:
    """Add consecutive columns that checksums leave out, and give the first."""
    return min(linker.layout.add(Column(f"@body.{name}", hashed=False)) for name in names)


@kernel
def _way_left(progress: Progress, data: Floats, row: int) -> tuple[float, float, float]:
    """The length of what it knows of its detour or else its route, and where that ends."""
    x, y, route = data[progress.x, row], data[progress.y, row], progress.route
    column, count, step, length = progress.gx, 1, 2, 0.0
    if data[progress.vias, row] >= 1:
        count, step = int(data[progress.vias, row]), -2
        column = progress.vias + 2 * count - 1
    elif route >= 0 and data[route + STATE, row] == FOLLOWING:
        first = next_leg(data, route, row)
        column, count = (
            route + GOAL + progress.axes * (first + 1),
            min(int(data[route + COUNT, row]), POINTS) - first,
        )
        step = progress.axes
    for number in range(count):
        to_x, to_y = data[column + number * step, row], data[column + number * step + 1, row]
        x, y, length = to_x, to_y, length + norm(to_x - x, to_y - y)
    return length, x, y


@kernel
def _net_gain(progress: Progress, data: Floats, row: int, gain: float) -> float:
    """By how much its way has shortened, or `gain` if that now ends elsewhere.

    A jostled body turns from one aim to another, and could gain on each for ever without getting anywhere.
    """
    remaining, (length, x, y) = progress.remaining, _way_left(progress, data, row)
    before = data[remaining, row]
    if before > 0 and x == data[remaining + 1, row] and y == data[remaining + 2, row]:
        gain = before - length
    data[remaining, row], data[remaining + 1, row], data[remaining + 2, row] = length, x, y
    return gain


@kernel(inline=True)
def note_gain(progress: Progress, data: Floats, row: int, gain: float, wanted: float) -> None:
    """`gain` is how far a step took the body the way it wanted, and `wanted` how far it meant to go.

    Ground that it has lost must be made up first, so being pushed to and fro is no progress. Its patience does not
    run out while it makes that up at a good pace.
    """
    stalled, pace = data[progress.stalled, row], data[progress.pace, row]
    if progress.hindered >= 0:
        if data[progress.hindered, row] > 0:
            gain = _net_gain(progress, data, row, gain)
        else:
            data[progress.remaining, row] = 0.0
    gained = (data[progress.gained, row] if stalled else 0.0) + gain
    enough = min(progress.stride, 0.5 * pace) if stalled else 0.5 * wanted
    if gained >= enough:
        data[progress.stalled, row], data[progress.advanced, row] = 0.0, progress.view.state.tick
    else:
        least = -pace * progress.owed_seconds
        data[progress.gained, row] = gained if gained > least else least
        data[progress.stalled, row] = stalled + (not gain >= _GOOD_PACE * pace * progress.dt)


@kernel("void(Progress, u4[::1])")
def watch_game_moves(progress: Progress, rows: Rows) -> None:
    """Before a tick's movement: compare what the game did with the velocities that it was given."""
    data, last = progress.table.data, progress.last
    for row in rows:
        x, y, fx, fy = (
            data[progress.x, row],
            data[progress.y, row],
            data[progress.fx, row],
            data[progress.fy, row],
        )
        following = progress.route < 0 or data[progress.route + STATE, row] == FOLLOWING
        if data[progress.pace, row] > 0 and following:
            gain = (x - data[last, row]) * fx + (y - data[last + 1, row]) * fy
            asked = (data[progress.vx, row] * fx + data[progress.vy, row] * fy) * progress.dt
            if abs(gain) < math.inf:
                note_gain(progress, data, row, gain, max(asked, 0.2 * data[progress.pace, row] * progress.dt))
        data[last, row], data[last + 1, row] = x, y
