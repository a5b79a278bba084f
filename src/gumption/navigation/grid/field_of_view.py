"""The cells that can be seen from a cell."""

from __future__ import annotations

import math
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native import memory
from gumption.native.arrays import Floats, Ints
from gumption.native.bits import lowest_bit
from gumption.native.kernel import kernel
from gumption.navigation.grid.cells import ROW_HEIGHT, centre_of, is_hex
from gumption.navigation.grid.rays import first_edge, first_hex
from gumption.navigation.grid.sight import GridSight

Marks: TypeAlias = NDArray[np.uint8]
_TIE: Final = 1e-9  # Slopes are fractions of small whole numbers, so any that are closer than this are equal.


@kernel("void(GridSight, i8[::1])")
def update_bits(sight: GridSight, cells: Ints) -> None:
    for cell in cells[: len(cells) * sight.has_bits]:
        _set_bits(sight, cell // sight.clear.shape[1], cell % sight.clear.shape[1])


@kernel(inline=True)
def _set_bits(sight: GridSight, row: int, column: int) -> None:
    is_clear, rows, columns = int(sight.clear[row, column] > 0), sight.row_bits, sight.column_bits
    rows[row, column >> 6] = rows[row, column >> 6] & ~(1 << (column & 63)) | is_clear << (column & 63)
    columns[column, row >> 6] = columns[column, row >> 6] & ~(1 << (row & 63)) | is_clear << (row & 63)


@kernel("void(GridSight, i8[::1], f8, u1[::1])")
def mark_seen(sight: GridSight, cells: Ints, radius: float, marks: Marks) -> None:
    """Mark with 1 each cell whose centre is within the radius, in cells, of one of these and in sight of it."""
    height, width = sight.clear.shape
    radius = min(radius, float(height + width)) + _TIE
    if is_hex(sight.frame):
        for cell in cells:
            if cell:
                marks[cell] = 1
                _mark_hexes(sight, cell, radius, marks)
        return
    for row in range(0 if sight.has_bits else height):
        for column in range(width):
            _set_bits(sight, row, column)
    sight.has_bits, reach = True, int(radius)
    limits, stack = memory.empty(reach + 1, np.int64), memory.empty((4 * reach + 8, 3), np.float64)
    for depth in range(reach + 1):
        limits[depth] = int(math.sqrt(radius * radius - depth * depth))
    for across in range(2):
        clear = sight.column_bits if across else sight.row_bits
        seen, lane_step, step = (
            memory.zeros(clear.shape, np.int64),
            1 if across else width,
            width if across else 1,
        )
        for cell in cells:
            row, column, is_screened = cell // width, cell % width, False
            for near in range(max(row - reach, 0), min(row + reach + 1, height) if len(sight.screens) else 0):
                for bits in sight.screens[
                    near * width + max(column - reach, 0) : near * width + min(column + reach + 1, width)
                ]:
                    is_screened |= bits != 0
            lane, place, places = (column, row, height) if across else (row, column, width)
            lit = memory.zeros((2 * reach + 1, clear.shape[1]), np.int64) if is_screened else seen
            for forward in range(-1, 2 if cell else -1, 2):
                _scan(
                    clear,
                    lit,
                    lane - reach if is_screened else 0,
                    lane,
                    place,
                    places,
                    forward,
                    limits,
                    stack,
                )
            if is_screened:
                _expand(sight, lit, (lane - reach) * lane_step, lane_step, step, cell, marks)
            marks[cell] = cell > 0
        _expand(sight, seen, 0, lane_step, step, 0, marks)


@kernel(inline=True)
def _scan(
    clear: Ints,
    seen: Ints,
    first_lane: int,
    lane: int,
    place: int,
    places: int,
    forward: int,
    limits: Ints,
    stack: Floats,
) -> None:
    """Symmetric shadowcasting, as Albert Ford describes it, over a quarter of the view, a word at a time."""
    depth, low, high, size = 1, -1.0, 1.0, 0
    while True:
        is_open = 0
        if depth < len(limits):
            least, most = place + depth * low - _TIE, place + depth * high + _TIE
            first = max(int(least + 0.5 + 2 * _TIE), place - limits[depth], 0)
            last = min(int(most + 1.5 - 2 * _TIE) - 1, place + limits[depth], places - 1)
            row = np.uint64(lane + depth * forward)
            for word in range(first >> 6, (last >> 6) + 1 if first <= last else 0):
                bits, begin, end = (
                    clear[row, np.uint64(word)],
                    max(first - 64 * word, 0),
                    min(last - 64 * word, 63),
                )
                span = (-1 << begin) & ~(-2 << end)
                # An open cell is seen only if its centre is between the slopes.
                dim = (64 * word + begin < least) << begin | (64 * word + end > most) << end
                seen[np.uint64(lane + depth * forward - first_lane), np.uint64(word)] |= span & ~(dim & bits)
                changes = (bits ^ (bits << 1 | is_open)) & span & ~((64 * word + begin == first) << begin)
                while changes:
                    bit = lowest_bit(changes)
                    slope, changes = (64 * word + bit - place - 0.5) / depth, changes & changes - 1
                    stack[size, 0], stack[size, 1], stack[size, 2] = depth + 1, low, slope
                    opens = bits >> bit & 1
                    low, size = slope if opens else low, min(size + 1 - opens, len(stack) - 1)
                is_open = bits >> end & 1
        if is_open:
            depth += 1
        elif size:
            size -= 1
            depth, low, high = int(stack[size, 0]), stack[size, 1], stack[size, 2]
        else:
            return


@kernel("void(GridSight, i8[:, ::1], i8, i8, i8, i8, u1[::1])")
def _expand(
    sight: GridSight, seen: Ints, first: int, lane_step: int, step: int, origin: int, marks: Marks
) -> None:
    """Mark the cells whose bits are set. With an `origin`, leave out those that a thin wall hides from it."""
    for lane in range(len(seen)):
        for word in range(seen.shape[1]):
            bits = seen[lane, word]
            while bits:
                cell, bits = (
                    first + lane * lane_step + (64 * word + lowest_bit(bits)) * step,
                    bits & bits - 1,
                )
                if not (origin and _is_behind_edge(sight, origin, cell)):
                    marks[np.uint64(cell)] = 1


@kernel("b1(GridSight, i8, i8)")
def _is_behind_edge(sight: GridSight, a: int, b: int) -> bool:
    """The line always runs from the lower cell, so that rounding is alike both ways."""
    width = sight.clear.shape[1]
    (x, y), (end_x, end_y) = (
        centre_of(sight.frame, width, min(a, b)),
        centre_of(sight.frame, width, max(a, b)),
    )
    return first_edge(sight.screens, width, x, y, end_x, end_y, 0.0) <= 1


@kernel("void(GridSight, i8, f8, u1[::1])")
def _mark_hexes(sight: GridSight, origin: int, radius: float, marks: Marks) -> None:
    """A line that runs along the edges of hexes is clear if it is so a little to either side."""
    (height, width), reach = sight.clear.shape, int(radius / ROW_HEIGHT)
    for row in range(max(origin // width - reach, 1), min(origin // width + reach + 1, height - 1)):
        for column in range(max(origin % width - reach, 1), min(origin % width + reach + 1, width - 1)):
            a, b = min(origin, row * width + column), max(origin, row * width + column)
            (x, y), (end_x, end_y) = centre_of(sight.frame, width, a), centre_of(sight.frame, width, b)
            dx, dy = end_x - x, end_y - y
            length = math.sqrt(dx * dx + dy * dy)
            for side in (1e-5 / length, -1e-5 / length):
                if length <= radius and not marks[row * width + column]:
                    ox, oy = dy * side, -dx * side
                    share = first_hex(
                        sight.clear, sight.screens, x + ox, y + oy, end_x + ox, end_y + oy, 0.0, a, b
                    )
                    marks[row * width + column] = share > 1
