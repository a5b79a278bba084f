"""Finds room for bodies of one size, by a best-first flood over a shape's lattice from the anchor.

A point's turn comes by the shape's order, put back by how far out of its way a body walks to get there. In the open
that gives the shape itself, and among walls the room on the near side. A point at which the body does not fit is
moved to where it does, so the flood also passes through doors and corridors that the lattice misses.
"""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.movement.formations.discs import Discs, add, bucket_of, is_free
from gumption.movement.formations.ground import Ground, flat_distance, standing_point, walk_length
from gumption.movement.formations.shapes import fill_order, lattice_point
from gumption.native.arrays import Floats, IntVector, Matrix, Vector
from gumption.native.heap import float_key, key_float, new_heap, peek, pop, push
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct, WritableBool, WritableInt

_RANK, _FILE, _X, _Y, _ORDER, _WALK, _CLOSED = range(7)

# A moved point waits this long, or it would take the room of its neighbours on the lattice.
_MOVED: Final = 1.5
# A walk counts as a detour once it is this many times the straight line, plus `_SLACK`.
_INDIRECT: Final = 1.25
_SLACK: Final = 2.0
_DETOUR_WEIGHT: Final = 2.0
_LOOK_FURTHER: Final = 3.0  # How far past the last point taken it looks for a way round an obstacle.
_OFFERS: Final = 9  # The most times that one point is queued: by its neighbours and by the anchor.


class Flood(Struct):
    ground: Ground
    shape: int
    size: int
    pitch: float  # Between neighbours on the lattice.
    forward_x: float
    forward_y: float
    budget: int  # For a search between neighbours that do not see each other.
    taken: Discs  # By earlier floods.
    found: Discs
    turns: Vector  # Of each that is found.
    points: Matrix  # The first is the anchor, which is not on the lattice.
    count: WritableInt
    slots: IntVector  # A hash table of `points`, with 0 for none.
    heap: IntVector
    queued: WritableInt
    obstructed: WritableBool

    def __init__(
        self, ground: Ground, shape: int, size: int, pitch: float, forward: tuple[float, float], taken: Discs
    ) -> None:
        self.ground, self.shape, self.size, self.pitch, self.taken = ground, shape, size, pitch, taken
        self.forward_x, self.forward_y = forward
        cells = 3 * pitch / (ground.world_map.cell_size or pitch)
        self.budget = 64 + int(min(cells * cells, 1e6))

    def places(self, wanted: int) -> Floats:
        """The best that many points, or all that there is room for."""
        capacity = 4 * wanted + 2 * self.taken.count + 64
        while True:
            self.points, self.turns = np.empty((capacity, 7)), np.empty(capacity)
            self.slots = np.zeros(2 << capacity.bit_length(), np.int64)
            self.heap, self.found = new_heap(_OFFERS * capacity, 2), Discs(capacity, self.pitch / 2)
            self.count, self.queued, self.obstructed = 1, 0, False
            if _flood(self, wanted):
                return self.found.discs[sorted_order(self.turns[: self.found.count])[:wanted], :2]
            capacity *= 4


@kernel("i8(Flood, i8, i8)")
def _point_at(flood: Flood, rank: int, file: int) -> int:
    """Its row, which is added if it is new. One with no room nearby is closed at once."""
    points, slots, ground = flood.points, flood.slots, flood.ground
    slot = bucket_of(rank, file, len(slots))
    while slots[slot]:
        if points[slots[slot], _RANK] == rank and points[slots[slot], _FILE] == file:
            return slots[slot]  # type: ignore[no-any-return]
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot] = row = flood.count
    flood.count = row + 1
    ahead, aside = lattice_point(flood.shape, flood.size, rank, file)
    ideal_x = ground.x + (ahead * flood.forward_x - aside * flood.forward_y) * flood.pitch
    ideal_y = ground.y + (ahead * flood.forward_y + aside * flood.forward_x) * flood.pitch
    x, y = standing_point(ground, ideal_x, ideal_y)
    shift = flat_distance(x, y, ideal_x, ideal_y)
    if shift != 0:
        flood.obstructed = True
    points[row, _RANK], points[row, _FILE], points[row, _X], points[row, _Y] = rank, file, x, y
    points[row, _ORDER] = fill_order(flood.shape, flood.size, rank, file) + _MOVED * (shift != 0)
    points[row, _WALK], points[row, _CLOSED] = math.inf, not shift <= flood.pitch
    return row


@kernel("void(Flood, i8, i8)")
def _offer(flood: Flood, source: int, row: int) -> None:
    """Queue a point if this way to it is the best so far."""
    points, ground, pitch = flood.points, flood.ground, flood.pitch
    from_x, from_y, x, y = points[source, _X], points[source, _Y], points[row, _X], points[row, _Y]
    known, so_far = points[row, _WALK], points[source, _WALK]
    if points[row, _CLOSED] or so_far + flat_distance(from_x, from_y, x, y) > known - 0.1 * pitch:
        return
    walk = so_far + walk_length(ground, from_x, from_y, x, y, flood.budget)
    if walk == math.inf:
        flood.obstructed = True
    if walk < known:
        points[row, _WALK] = walk
        detour = max((walk - _INDIRECT * flat_distance(ground.x, ground.y, x, y)) / pitch - _SLACK, 0.0)
        turn = points[row, _ORDER] + _DETOUR_WEIGHT * detour
        flood.queued = push(flood.heap, flood.queued, (float_key(turn), row))


@kernel("b1(Flood, i8)")
def _flood(flood: Flood, wanted: int) -> bool:
    """False if `points` is too short."""
    points, found, extent = flood.points, flood.found, flood.pitch / 2
    points[0, _X], points[0, _Y], points[0, _WALK], points[0, _CLOSED] = (
        flood.ground.x,
        flood.ground.y,
        0.0,
        0.0,
    )
    for rank in range(-1, 2):
        for file in range(-1, 2):
            _offer(flood, 0, _point_at(flood, rank, file))
    last = -math.inf
    while flood.queued:
        turn, row = key_float(peek(flood.heap, 2, 0)), peek(flood.heap, 2, 1)
        if found.count >= wanted and (
            not flood.obstructed or turn > last + _LOOK_FURTHER or found.count > 3 * wanted + 16
        ):
            break
        flood.queued = pop(flood.heap, flood.queued, 2)
        if points[row, _CLOSED]:
            continue
        if flood.count + _OFFERS > len(points):
            return False
        points[row, _CLOSED], x, y = 1.0, points[row, _X], points[row, _Y]
        if is_free(flood.taken, x, y, extent) and is_free(found, x, y, extent):
            last = max(last, turn) if found.count < wanted else last
            flood.turns[found.count] = turn
            add(found, x, y, extent)
        for rank in range(int(points[row, _RANK]) - 1, int(points[row, _RANK]) + 2):
            for file in range(int(points[row, _FILE]) - 1, int(points[row, _FILE]) + 2):
                _offer(flood, row, _point_at(flood, rank, file))
    if found.count == 0 and is_free(flood.taken, flood.ground.x, flood.ground.y, extent):
        flood.turns[0] = 0.0
        add(found, flood.ground.x, flood.ground.y, extent)
    return True
