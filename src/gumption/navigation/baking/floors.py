"""Finds the spans on which the centre of a body can be, and links each to those that it can step to."""

from __future__ import annotations

from typing import Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools
from gumption.native.kernel import kernel
from gumption.navigation.baking.spans import (
    ANTICLOCKWISE,
    BOTTOM,
    BOTTOM_WINDING,
    CLOCKWISE,
    FLOOR,
    FLOOR_WINDING,
    HEADROOM,
    RISE,
    SKY,
    TOP,
    Int32s,
)

EAST, NORTH, WEST, SOUTH = range(4)
_LEAST_ISLAND: Final = 64  # Cells.
_FAR: Final = 2**14  # Cells: more than any radius that leaves a floor.


@kernel(inline=True)
def _ceiling(spans: Int32s, span: int, end: int) -> int:
    return int(spans[span + 1, BOTTOM]) if span + 1 < end else SKY


@kernel(inline=True)
def _is_floor(spans: Int32s, span: int, climb: int) -> bool:
    """Something steep may lie on a floor, if it is low enough to step on."""
    return bool(spans[span, TOP] - climb <= spans[span, FLOOR])


@kernel
def _link(firsts: Int32s, spans: Int32s, width: int, climb: int, links: Int32s, ledges: Bools) -> None:
    """Links go both ways, and there is at most one each way, because a step is less than the headroom."""
    for column in range(len(firsts) - 1):
        for span in range(firsts[column], firsts[column + 1]):
            top, ceiling = spans[span, TOP], _ceiling(spans, span, firsts[column + 1])
            for way in range(4):
                links[span, way] = -1
            for way in range(4 if _is_floor(spans, span, climb) else 0):
                beside = column + (1, width, -1, -width)[way]
                first, end = firsts[beside], firsts[beside + 1]
                if first == end or spans[first, BOTTOM] - top >= HEADROOM:
                    ledges[span] = True
                for other in range(first, end):
                    if min(ceiling, _ceiling(spans, other, end)) - max(top, spans[other, TOP]) >= HEADROOM:
                        step = max(climb, spans[span, RISE] + 1, spans[other, RISE] + 1)
                        if top - spans[other, TOP] > step:
                            ledges[span] = True
                        elif spans[other, TOP] - top <= step and _is_floor(spans, other, climb):
                            links[span, way] = other


@kernel
def _flood(links: Int32s, waiting: Bools, start: int, found: Int32s, count: int) -> int:
    """Add the waiting spans that can be reached from `start` to `found`, and return its new length."""
    done, found[count], waiting[start], count = count, start, False, count + 1
    while done < count:
        for way in range(4):
            other = links[found[done], way]
            if other >= 0 and waiting[other]:
                found[count], waiting[other], count = other, False, count + 1
        done += 1
    return count


@kernel
def _drop_insides(firsts: Int32s, spans: Int32s, links: Int32s, ledges: Bools, kept: Bools) -> None:
    """Drop the ground inside solids: walled all round, and under a face that is wound as the ground is.

    A room's ceiling is wound the other way. What makes up a quarter of the level is taken for a room all the same.
    """
    covered, waiting = memory.zeros(len(spans), np.bool_), memory.zeros(len(spans), np.bool_)
    for column in range(len(firsts) - 1):
        for span in range(firsts[column], firsts[column + 1] - 1):
            above = spans[span + 1, BOTTOM_WINDING]
            if above != CLOCKWISE | ANTICLOCKWISE and above & spans[span, FLOOR_WINDING] and not ledges[span]:
                covered[span] = waiting[span] = True
    found = memory.empty(len(spans), np.int32)
    for start in range(len(spans)):
        if waiting[start]:
            count = _flood(links, waiting, start, found, 0)
            is_inside = 4 * count < len(spans)
            for span in found[:count]:
                for way in range(4):
                    is_inside = is_inside and (links[span, way] < 0 or covered[links[span, way]])
            for span in found[: count if is_inside else 0]:
                kept[span] = False


@kernel(inline=True)
def _is_surrounded(links: Int32s, ledges: Bools, span: int) -> bool:
    """Whether all eight cells round it are floor. A ledge is not, since it may hang mostly over the drop."""
    for way in range(4):
        turn = (way + 1) & 3
        ahead, aside = links[span, way], links[span, turn]
        if ahead < 0 or aside < 0 or ledges[ahead]:
            return False
        across = links[ahead, turn]
        if across < 0 or across != links[aside, way] or ledges[across]:
            return False
    return not ledges[span]


@kernel(inline=True)
def _clearance(x: int, y: int) -> int:
    """Twice the distance to a wall, squared, for a cell at (x, y) from one that touches the wall.

    It is measured from the cell's side if the wall is straight ahead, and otherwise from its centre.
    """
    if x == 0 or y == 0:
        return 4 * (x * x + y * y)
    return (2 * abs(x) + 1) * (2 * abs(x) + 1) + (2 * abs(y) + 1) * (2 * abs(y) + 1)


@kernel
def _erode(links: Int32s, ledges: Bools, radius: float, kept: Bools) -> None:
    size = len(links)
    offsets, queue = memory.empty((size, 2), np.int32), memory.empty(size + 1, np.int32)
    queued, head, tail = memory.zeros(size, np.bool_), 0, 0
    for span in range(size):
        offsets[span, 0] = offsets[span, 1] = _FAR
        if not _is_surrounded(links, ledges, span):
            offsets[span, 0] = offsets[span, 1] = 0
            kept[span], queue[tail], tail = False, span, tail + 1
    while head != tail:
        span, head = queue[head], head + 1 if head < size else 0
        queued[span] = False
        for way in range(4):
            other = links[span, way]
            x, y = offsets[span, 0] + (1, 0, -1, 0)[way], offsets[span, 1] + (0, 1, 0, -1)[way]
            clearance = _clearance(x, y)
            if other < 0 or clearance >= 4 * radius * radius:
                continue
            if clearance < _clearance(offsets[other, 0], offsets[other, 1]):
                offsets[other, 0], offsets[other, 1], kept[other] = x, y, False
                if not queued[other]:
                    queued[other], queue[tail], tail = True, other, tail + 1 if tail < size else 0


@kernel
def _drop_islands(links: Int32s, kept: Bools) -> None:
    """A level that has only small islands keeps the largest."""
    waiting, found = memory.empty(len(kept), np.bool_), memory.empty(len(kept), np.int32)
    memory.copy_into(waiting, kept)
    count = largest = largest_end = 0
    for start in range(len(kept)):
        if waiting[start]:
            first, count = count, _flood(links, waiting, start, found, count)
            if count - first > largest_end - largest:
                largest, largest_end = first, count
            for span in found[first : count if count - first < _LEAST_ISLAND else first]:
                kept[span] = False
    for span in found[largest:largest_end]:
        kept[span] = True


@kernel("(i4[:, ::1], b1[::1], i4[::1])(i4[::1], i4[:, ::1], i8, i8, f8)")
def find_floors(
    firsts: Int32s, spans: Int32s, width: int, climb: int, radius: float
) -> tuple[Int32s, Bools, Int32s]:
    """Each span's four links or -1, whether it is kept, and the height of its middle.

    A kept span has all its links, and so have the eight round it to one another, though they may not be kept.
    """
    links, ledges = memory.empty((len(spans), 4), np.int32), memory.zeros(len(spans), np.bool_)
    kept, levels = memory.empty(len(spans), np.bool_), memory.empty(len(spans), np.int32)
    for span in range(len(spans)):
        kept[span], levels[span] = True, spans[span, TOP] - max(spans[span, RISE], 0) // 2
    _link(firsts, spans, width, climb, links, ledges)
    _drop_insides(firsts, spans, links, ledges, kept)
    _erode(links, ledges, radius, kept)
    _drop_islands(links, kept)
    return links, kept, levels
