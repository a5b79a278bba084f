"""Which cells are connected. No diagonal cuts a corner, so four neighbours decide that for eight too.

The grid is divided into square chunks, and a *piece* is a connected part of one, named by its first cell. An edit
labels its own chunks again, and then joins all the pieces that touch. So a door that parts two halves of a large
map costs no flood of either.
"""

from __future__ import annotations

from typing import Annotated, Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.grid.cells import DX, DY, FOUR_WAYS, HEX_WAYS, Labels, Masks, flat

_SIDE: Final = 64
_FORWARD = (0, 2, 3)  # One of each pair of opposite steps. The last is for hexes.


class Components(Struct):
    """`pieces` is 0 for a wall. `roots[piece]` is the label of its region, which is that region's lowest piece."""

    costs: Matrix
    shut: Masks
    ways: int
    pieces: Annotated[Labels, "i4[::1]"]
    roots: Annotated[Labels, "i4[::1]"]
    joins: Annotated[Labels, "i4[:, :, ::1]"]  # For each chunk, its pieces and those that they touch.
    join_counts: IntVector
    across: int  # Chunks.

    def __init__(self, costs: Floats, shut: Masks, ways: int) -> None:
        self.costs, self.shut, self.ways = costs, shut, ways if ways == HEX_WAYS else FOUR_WAYS
        self.pieces, self.roots = np.zeros((2, costs.size), np.int32)
        down, self.across = (-(-side // _SIDE) for side in costs.shape)
        self.joins = np.empty((down * self.across, 4 * _SIDE, 2), np.int32)
        self.join_counts = np.zeros(len(self.joins), np.int64)
        _update(self, np.arange(len(self.joins)))

    def changed(self, cells: Ints) -> None:
        rows, columns = np.divmod(cells, self.costs.shape[1])
        _update(self, np.unique(rows // _SIDE * self.across + columns // _SIDE))


@kernel(inline=True)
def region_of(components: Components, cell: int) -> int:
    return np.int64(components.roots[components.pieces[cell]])  # type: ignore[return-value]


@kernel(inline=True)
def _bounds(components: Components, chunk: int) -> tuple[int, int, int, int]:
    (height, width), top, left = (
        components.costs.shape,
        chunk // components.across * _SIDE,
        chunk % components.across * _SIDE,
    )
    return top, min(top + _SIDE, height), left, min(left + _SIDE, width)


@kernel
def _label(components: Components, chunk: int, stack: Ints) -> None:
    costs, shut, pieces, width = (
        flat(components.costs),
        components.shut,
        components.pieces,
        components.costs.shape[1],
    )
    top, bottom, left, right = _bounds(components, chunk)
    for row in range(top, bottom):
        for cell in range(row * width + left, row * width + right):
            pieces[np.uint64(cell)] = -np.int32(costs[np.uint64(cell)] > 0)
    for row in range(top, bottom):
        for column in range(left, right):
            seed = row * width + column
            if pieces[np.uint64(seed)] >= 0:
                continue
            pieces[seed] = components.roots[seed] = seed
            stack[0], size = row << 16 | column, 1
            while size:
                size -= 1
                y, x = stack[np.uint64(size)] >> 16, stack[np.uint64(size)] & 0xFFFF
                ways = components.ways & ~np.int64(shut[np.uint64(y * width + x)])
                for way in (6, 2, 4, 0, 3, 7):
                    to_x, to_y = x + DX[way], y + DY[way]
                    near = np.uint64(to_y * width + to_x)
                    if ways >> way & 1 and pieces[near] < 0 and left <= to_x < right and top <= to_y < bottom:
                        pieces[near], stack[np.uint64(size)], size = seed, to_y << 16 | to_x, size + 1


@kernel
def _list_joins(components: Components, chunk: int) -> None:
    pieces, joins, width, count = components.pieces, components.joins[chunk], components.costs.shape[1], 0
    top, bottom, left, right = _bounds(components, chunk)
    for way in _FORWARD:
        for row in range(top, bottom if components.ways >> way & 1 else top):
            for column in range(left, right, 1 if row + 1 == bottom else max(right - left - 1, 1)):
                cell, to_x, to_y = row * width + column, column + DX[way], row + DY[way]
                if (
                    not pieces[cell]
                    or (left <= to_x < right and to_y < bottom)
                    or components.shut[cell] >> way & 1
                ):
                    continue
                other = pieces[to_y * width + to_x]
                if other and not (
                    count and joins[count - 1, 0] == pieces[cell] and joins[count - 1, 1] == other
                ):
                    joins[count, 0], joins[count, 1], count = pieces[cell], other, count + 1
    components.join_counts[chunk] = count


@kernel(inline=True)
def _root(roots: Labels, piece: int) -> int:
    while roots[piece] != piece:
        roots[piece] = roots[roots[piece]]
        piece = roots[piece]
    return piece


@kernel("void(Components, i8[::1])")
def _update(components: Components, chunks: Ints) -> None:
    joins, counts, roots, across = (
        components.joins,
        components.join_counts,
        components.roots,
        components.across,
    )
    stack, touched = memory.empty(_SIDE * _SIDE, np.int64), memory.zeros(len(joins), np.bool_)
    for chunk in range(len(joins)):
        for k in range(counts[chunk]):
            roots[joins[chunk, k, 0]], roots[joins[chunk, k, 1]] = joins[chunk, k, 0], joins[chunk, k, 1]
    for chunk in chunks:
        _label(components, chunk, stack)
        for near in (chunk, chunk - 1, chunk + 1, chunk - across, chunk - across + 1):
            if 0 <= near < len(joins):
                touched[near] = True
    for chunk in range(len(joins)):
        if touched[chunk]:
            _list_joins(components, chunk)
        for k in range(counts[chunk]):
            a, b = _root(roots, joins[chunk, k, 0]), _root(roots, joins[chunk, k, 1])
            roots[max(a, b)] = min(a, b)
    for chunk in range(len(joins)):
        for k in range(counts[chunk]):
            for piece in joins[chunk, k]:
                roots[piece] = _root(roots, piece)
