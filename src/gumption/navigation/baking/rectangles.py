"""Covers the kept spans with plane rectangles that meet at whole edges.

A corner of the grid is named by the span to its north-east, so floors above floors have corners of their own.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Bools, Ints
from gumption.native.kernel import kernel
from gumption.navigation.baking.floors import EAST, NORTH, SOUTH, WEST
from gumption.navigation.baking.spans import HEIGHT, Int32s

LONGEST_SIDE: Final = 32  # Cells.
_FLATNESS: Final = HEIGHT // 20


@kernel(inline=True)
def _corner(links: Int32s, span: int, k: int) -> int:
    """A span's corners are counted anticlockwise from the south-west."""
    east = links[span, EAST] if k == 1 or k == 2 else span
    return int(links[east, NORTH] if k >= 2 else east)


@kernel("(i4[::1], i4[::1], i4[::1])(i4[:, ::1], i4[::1])")
def corner_heights(links: Int32s, levels: Int32s) -> tuple[Int32s, Int32s, Int32s]:
    """The height of each corner, midway between its highest and lowest span, and each span's least and greatest."""
    heights, lows = memory.zeros(len(links), np.int32), memory.empty(len(links), np.int32)
    highs = memory.empty(len(links), np.int32)
    memory.copy_into(lows, levels)
    memory.copy_into(highs, levels)
    for span in range(len(links)):
        west, south = links[span, WEST], links[span, SOUTH]
        if west >= 0 and south >= 0 and links[west, SOUTH] >= 0:
            across = links[west, SOUTH]
            low = min(levels[span], levels[west], levels[south], levels[across])
            high = max(levels[span], levels[west], levels[south], levels[across])
            heights[span] = middle = (low + high) // 2
            if low < high:
                for other in (np.int32(span), west, south, across):
                    lows[other], highs[other] = min(lows[other], middle), max(highs[other], middle)
    return heights, lows, highs


@kernel(inline=True)
def _is_on_plane(links: Int32s, heights: Int32s, span: int, z: int, east: int, north: int) -> bool:
    off = max(
        abs(heights[span] - z),
        abs(heights[_corner(links, span, 1)] - z - east),
        abs(heights[_corner(links, span, 2)] - z - east - north),
        abs(heights[_corner(links, span, 3)] - z - north),
    )
    return bool(off <= _FLATNESS)


@kernel
def _grow(links: Int32s, heights: Int32s, free: Bools, start: int) -> tuple[int, int]:
    """Take the widest row that begins at a span, and then as many rows north of it as fit."""
    z = heights[start]
    east, north = heights[links[start, EAST]] - z, heights[links[start, NORTH]] - z
    wide, deep, row = LONGEST_SIDE, 0, start
    while deep < LONGEST_SIDE:
        count, span = 0, row
        while count < wide and free[span]:
            if not _is_on_plane(links, heights, span, z + east * count + north * deep, east, north):
                break
            count, span = count + 1, links[span, EAST]
        if deep == 0:
            wide = max(count, 1)
        elif count < wide:
            break
        span = row
        for _ in range(wide):
            free[span], span = False, links[span, EAST]
        deep, row = deep + 1, links[row, NORTH]
        if count == 0:
            break
    return wide, deep


@kernel(inline=True)
def _slot(links: Int32s, kept: Bools, span: int, k: int) -> int:
    """Where a corner's vertex is noted. Two spans that touch only at the corner each have their own."""
    is_alone = not kept[links[span, (k + 2) & 3]] and not kept[links[span, (k + 3) & 3]]
    return 2 * _corner(links, span, k) + (1 if is_alone and k >= 2 else 0)


@kernel("(i8[:, ::1], i8[::1], i8[::1])(i4[::1], i8, i4[:, ::1], b1[::1], i4[::1])")
def cover(firsts: Int32s, width: int, links: Int32s, kept: Bools, heights: Int32s) -> tuple[Ints, Ints, Ints]:
    """The points, corners and starts of a mesh. A rectangle has a corner wherever one of its neighbours has."""
    free, vertices = memory.empty(len(kept), np.bool_), memory.zeros(2 * len(kept), np.int32)
    memory.copy_into(free, kept)
    rectangles, count = memory.empty((len(kept), 5), np.int32), 0
    for column in range(len(firsts) - 1):
        for span in range(firsts[column], firsts[column + 1]):
            if free[span]:
                rectangles[count, 0], rectangles[count, 1] = _grow(links, heights, free, span)
                rectangles[count, 2], rectangles[count, 3] = column % width, column // width
                rectangles[count, 4], count = span, count + 1
    points, used = memory.empty((4 * count, 3), np.int64), 0
    for rectangle in rectangles[:count]:
        span = rectangle[4]
        for way in range(4):
            slot = _slot(links, kept, span, way)
            if vertices[slot] == 0:
                points[used, 0] = rectangle[2] + (0, 1, 1, 0)[way] * rectangle[0]
                points[used, 1] = rectangle[3] + (0, 0, 1, 1)[way] * rectangle[1]
                points[used, 2], vertices[slot], used = heights[slot // 2], used + 1, used + 1
            for _ in range(rectangle[way & 1] - 1):
                span = links[span, way]
    corners, starts, total = memory.empty(4 * count + used, np.int64), memory.zeros(count + 1, np.int64), 0
    for number in range(count):
        span = rectangles[number, 4]
        for way in range(4):
            for step in range(rectangles[number, way & 1]):
                span = links[span, way] if step else span
                vertex = vertices[_slot(links, kept, span, way)]
                if vertex:
                    corners[total], total = vertex - 1, total + 1
        starts[number + 1] = total
    return points[:used], corners[:total], starts
