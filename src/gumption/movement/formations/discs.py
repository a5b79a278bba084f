"""The ground that is taken, as discs in a spatial hash."""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.native.arrays import Floats, IntVector, Matrix
from gumption.native.kernel import kernel
from gumption.native.structs import Struct, WritableInt

_TOUCHING: Final = 1 - 1e-6  # Rounding must not make neighbours on a lattice overlap.


class Discs(Struct):
    """No disc that is added or asked about may be larger than `largest`."""

    cell: float
    discs: Matrix  # x, y and radius.
    heads: IntVector  # For each bucket, its latest disc or -1.
    earlier: IntVector  # For each disc, the one before it in its bucket.
    count: WritableInt

    def __init__(self, capacity: int, largest: float) -> None:
        self.cell, self.count = 2 * largest, 0
        self.discs, self.earlier = np.empty((capacity, 3)), np.empty(capacity, np.int64)
        self.heads = np.full(2 << capacity.bit_length(), -1, np.int64)


@kernel(inline=True)
def bucket_of(i: int, j: int, buckets: int) -> int:
    """`buckets` is a power of two."""
    return ((i * 73856093) ^ (j * 19349663)) & (buckets - 1)


@kernel("void(Discs, f8, f8, f8)")
def add(taken: Discs, x: float, y: float, radius: float) -> None:
    disc = taken.count
    bucket = bucket_of(math.floor(x / taken.cell), math.floor(y / taken.cell), len(taken.heads))
    taken.discs[disc, 0], taken.discs[disc, 1], taken.discs[disc, 2] = x, y, radius
    taken.earlier[disc], taken.heads[bucket] = taken.heads[bucket], disc
    taken.count = disc + 1


@kernel("void(Discs, f8[:, ::1], f8)")
def add_all(taken: Discs, centres: Floats, radius: float) -> None:
    for i in range(len(centres)):
        add(taken, centres[i, 0], centres[i, 1], radius)


@kernel("b1(Discs, f8, f8, f8)")
def is_free(taken: Discs, x: float, y: float, radius: float) -> bool:
    discs, column, row = taken.discs, math.floor(x / taken.cell), math.floor(y / taken.cell)
    for i in range(column - 1, column + 2):
        for j in range(row - 1, row + 2):
            disc = taken.heads[bucket_of(i, j, len(taken.heads))]
            while disc >= 0:
                dx, dy, apart = discs[disc, 0] - x, discs[disc, 1] - y, (discs[disc, 2] + radius) * _TOUCHING
                if dx * dx + dy * dy < apart * apart:
                    return False
                disc = taken.earlier[disc]
    return True
