"""Gives places to members so that the group keeps its order, from front to back and from side to side.

The aim is the least sum of squared distances, which does not depend on how far the group travels, and with which
members who set out and arrive together do not meet on the way. Halving both sets again and again comes close to it,
and swaps between neighbours come closer.
"""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order

_SWAP_WINDOW: Final = 48
_SWAP_PASSES: Final = 6
_SAME_RANK: Final = 1e-6  # As a share of the span that is halved.


@kernel("i8[:, ::1](f8[:, ::1])")
def _sorted_by_axis(points: Floats) -> Ints:
    orders: Ints = memory.empty((2, len(points)), np.int64)
    keys = memory.empty(len(points), np.float64)
    for axis in range(2):
        for i in range(len(points)):
            keys[i] = points[i, axis]
        order = sorted_order(keys)
        for i in range(len(points)):
            orders[axis, i] = order[i]
    return orders


@kernel("void(i8[:, ::1], i8, i8, i8, i8, i8[:, ::1])")
def _divide(orders: Ints, axis: int, start: int, middle: int, stop: int, scratch: Ints) -> None:
    """Split the other axis's order as this one is split at `middle`, keeping each part sorted."""
    for i in range(start, stop):
        scratch[0, orders[axis, i]], scratch[1, i] = i < middle, orders[1 - axis, i]
    low, high = start, middle
    for i in range(start, stop):
        item = scratch[1, i]
        if scratch[0, item]:
            orders[1 - axis, low], low = item, low + 1
        else:
            orders[1 - axis, high], high = item, high + 1


@kernel("(i8, i8)(f8[:, ::1], i8[:, ::1], i8, i8)")
def _cut(places: Floats, orders: Ints, start: int, stop: int) -> tuple[int, int]:
    """The longer axis, and the boundary between two ranks or files that is nearest to the middle."""
    depth = places[orders[0, stop - 1], 0] - places[orders[0, start], 0]
    width = places[orders[1, stop - 1], 1] - places[orders[1, start], 1]
    axis, middle = int(width > depth * (1 + _SAME_RANK)), (start + stop) // 2
    least = _SAME_RANK * max(width, depth)
    for step in range(stop - start):
        at = middle + ((step + 1) // 2 if step % 2 else -(step // 2))
        if start < at < stop and places[orders[axis, at], axis] - places[orders[axis, at - 1], axis] > least:
            return axis, at
    return axis, middle


@kernel("void(f8[:, ::1], f8[:, ::1], i8[::1], i8[::1])")
def _swap_neighbours(members: Floats, places: Floats, chosen: Ints, order: Ints) -> None:
    for _ in range(_SWAP_PASSES):
        swapped = False
        for i in range(len(order)):
            for j in range(i + 1, min(i + _SWAP_WINDOW, len(order))):
                a, b = order[i], order[j]
                p, q = chosen[a], chosen[b]
                ahead = (members[a, 0] - members[b, 0]) * (places[p, 0] - places[q, 0])
                if ahead + (members[a, 1] - members[b, 1]) * (places[p, 1] - places[q, 1]) < 0:
                    chosen[a], chosen[b], swapped = q, p, True
        if not swapped:
            break


@kernel("i8[::1](f8[:, ::1], f8[::1], i8, f8[:, ::1])")
def assign(members: Floats, weights: Floats, count: int, places: Floats) -> Ints:
    """The place of each of the first `count` members. Points are (ahead, aside), and there are enough places.

    The other members are smaller, and get their places later. Each holds room here in proportion to its weight.
    """
    by_member, by_place = _sorted_by_axis(members), _sorted_by_axis(places)
    scratch = memory.empty((2, max(len(members), len(places))), np.int64)
    chosen: Ints = memory.empty(count, np.int64)
    order, stack = memory.empty(count, np.int64), memory.empty((len(places) + 1, 5), np.int64)
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3], stack[0, 4] = 0, len(members), 0, len(places), count
    depth, done = 1, 0
    while depth:
        depth -= 1
        first, last, start, stop = stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3]
        needed = stack[depth, 4]
        if needed == 0:
            continue
        if stop - start == 1:
            for i in range(first, last):
                if by_member[0, i] < count:
                    order[done], chosen[by_member[0, i]] = by_member[0, i], by_place[0, start]
            done += 1
            continue
        axis, cut = _cut(places, by_place, start, stop)
        share = 0.0
        for i in range(first, last):
            share += weights[by_member[axis, i]] * (cut - start) / (stop - start)
        # Of the splits that leave each side enough places, take the one that shares the weight most fairly.
        middle, before, least, weight, passed = first, 0, math.inf, 0.0, 0
        for i in range(first, last + 1):
            if passed <= cut - start and needed - passed <= stop - cut and abs(weight - share) < least:
                middle, before, least = i, passed, abs(weight - share)
            if i < last:
                weight += weights[by_member[axis, i]]
                passed += by_member[axis, i] < count
        _divide(by_member, axis, first, middle, last, scratch)
        _divide(by_place, axis, start, cut, stop, scratch)
        stack[depth, 1], stack[depth, 3], stack[depth, 4] = middle, cut, before
        depth += 1
        stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3] = middle, last, cut, stop
        stack[depth, 4] = needed - before
        depth += 1
    _swap_neighbours(members, places, chosen, order)
    return chosen
