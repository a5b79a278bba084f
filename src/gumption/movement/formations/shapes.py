"""Each shape is a lattice of points, and an order in which to fill them.

A point is numbered (rank, file), and lengths are in units of the distance between neighbours. `ahead` is along the
formation's facing and `aside` across it, both from its middle. `size` is how many points the shape is to hold.
"""

from __future__ import annotations

import math
from typing import Final, Literal, TypeAlias, get_args

from gumption.native import maths
from gumption.native.kernel import kernel

Shape: TypeAlias = Literal["block", "line", "column", "wedge", "circle", "keep"]
SHAPES: tuple[Shape, ...] = get_args(Shape)
BLOCK, LINE, COLUMN, WEDGE, CIRCLE = range(5)

_STAGGERED: Final = 0.8661  # Between a wedge's ranks: just over the height of an equilateral triangle.
_BY_RANK: Final = 1e-4  # These two only break ties.
_BY_FILE: Final = 1e-8


@kernel
def _block(size: int) -> tuple[int, int]:
    """Its ranks and files."""
    files = math.ceil(math.sqrt(size))
    return (size + files - 1) // files, files


@kernel
def _wedge(size: int) -> tuple[int, int]:
    """Its ranks, and how many of them are ahead of the middle one."""
    ranks = math.ceil((math.sqrt(8.0 * size + 1.0) - 1.0) / 2.0)
    return ranks, (2 * ranks - 1) // 3


@kernel
def _on_ring(rank: int, file: int) -> tuple[int, int]:
    """Ring k of a hexagonal lattice has 6k points. This gives a point's ring, and its number on that ring."""
    ring = max(abs(rank), abs(file), abs(rank + file))
    if rank + file == ring:
        return ring, file
    if file == ring:
        return ring, ring - rank
    if rank == -ring or rank + file == -ring:
        return ring, 3 * ring - file
    return ring, (4 * ring + rank if file == -ring else 6 * ring + file)


@kernel("(f8, f8)(i8, i8, i8, i8)")
def lattice_point(shape: int, size: int, rank: int, file: int) -> tuple[float, float]:
    """Ahead and aside. No two points are less than 1 apart."""
    if shape == WEDGE:
        ranks, ahead = _wedge(size)
        return (rank - ahead + 2 * (ranks - 1) / 3) * _STAGGERED, file + 0.5 * ((ahead - rank) & 1)
    if shape == CIRCLE:
        ring, number = _on_ring(rank, file)
        angle = math.tau * number / max(6 * ring, 1)
        return ring * maths.cos(angle), ring * maths.sin(angle)
    ranks, files = _block(size)
    if shape != BLOCK:
        ranks, files = (1, size) if shape == LINE else (size, 1)
    return rank - 0.5 * (1 - ranks % 2), file - 0.5 * (1 - files % 2)


@kernel("f8(i8, i8, i8, i8)")
def fill_order(shape: int, size: int, rank: int, file: int) -> float:
    """Lower is sooner. It is about the distance outside the shape, so the back rank is the one left short."""
    ahead, aside = lattice_point(shape, size, rank, file)
    aside = abs(aside)
    if shape == CIRCLE:
        ring, number = _on_ring(rank, file)
        wanted, points = size - 1 - 3 * ring * (ring - 1), max(6 * ring, 1)
        # The last ring is spread evenly.
        skipped = 0 < wanted < points and number * wanted % points >= wanted
        return ring + 0.5 * skipped
    if shape == LINE:
        outside = max(aside - size / 2, abs(ahead) - 0.5)
        return max(outside, -0.5) + _BY_RANK * ahead + _BY_FILE * aside
    if shape == COLUMN:
        outside = max(abs(ahead) - size / 2, aside - 0.5)
        return max(outside, -0.5) + _BY_FILE * abs(ahead)
    if shape == WEDGE:
        ranks, before = _wedge(size)
        outside = max(aside - (before - rank) / 2, before - rank - ranks + 1.0) - 0.5
    else:
        ranks, files = _block(size)
        outside = max(aside - files / 2, abs(ahead) - ranks / 2)
    return outside + _BY_RANK * (ahead if outside > 0 else -ahead) + _BY_FILE * aside
