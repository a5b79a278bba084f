"""For each row, the last point that passed a slow test of the map, so that a body at rest is tested only once.

A point is its x, its y and its last axis, which on a flat map is y again.
"""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel

_PLACES: Final = 1 << 14  # Rows beyond these share places, which costs only time.


def no_checked_points() -> Floats:
    return np.full((_PLACES, 3), math.nan, np.float64)


@kernel(inline=True)
def is_checked(points: Floats, row: int, x: float, y: float, last: float) -> bool:
    place = row % _PLACES
    return bool(points[place, 0] == x and points[place, 1] == y and points[place, 2] == last)


@kernel(inline=True)
def note_checked(points: Floats, row: int, x: float, y: float, last: float) -> None:
    place = row % _PLACES
    points[place, 0], points[place, 1], points[place, 2] = x, y, last


@kernel(inline=True)
def forget_checked(points: Floats) -> None:
    for place in range(len(points)):
        points[place, 0] = math.nan
