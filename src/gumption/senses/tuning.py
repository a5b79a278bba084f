"""A kind's senses as one record, which is cheaper to hand to a kernel than its many parts."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.senses.slots import FRIENDLY, NEUTRAL

READ = ("pos", "facing", "faction", "squad")
WRITTEN = (
    "threat",
    "threat_pos",
    "threat_visible",
    "threat_age",
    "awareness",
    "engaged",
    "noise_pos",
    "noise_age",
)
FIELDS = (*READ, *WRITTEN)
_COLUMNS = (*FIELDS, "noise_tick", "memory")
_VIEW_ROWS = ("seen_id", "seen_pos", "seen_faction", "seen_velocity")
_COUNTS = ("dimensions", "across", "down", "slots", "every", "notices")
_AMOUNTS = ("sight", "cone", "rise", "fall", "hearing", "running_speed", "running_factor", "through_walls")
_MORE_AMOUNTS = ("forget", "share_range", "engage_within", "tick_rate")

TUNING = np.dtype(
    [(name, np.int64) for name in (*_COLUMNS, *_VIEW_ROWS, *_COUNTS)]
    + [(name, np.float64) for name in (*_AMOUNTS, *_MORE_AMOUNTS)]
)

Tunings: TypeAlias = NDArray[Any]  # Of length 1.
Tuning: TypeAlias = Any
Point: TypeAlias = tuple[float, float, float]


@kernel(inline=True)
def point_in(data: Floats, first: int, row: int, dimensions: int) -> Point:
    return data[first, row], data[first + 1, row], data[first + 2, row] if dimensions == 3 else 0.0


@kernel(inline=True)
def point_of(records: Floats, index: int, first: int) -> Point:
    return records[index, first], records[index, first + 1], records[index, first + 2]


@kernel(inline=True)
def squared_gap(a: Point, b: Point) -> float:
    x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    return x * x + y * y + z * z


@kernel(inline=True)
def attitude_to(attitudes: Floats, faction: float, own: float) -> int:
    """`attitudes` has a row of (faction, attitude) for each that the kind lists."""
    for i in range(len(attitudes)):
        if attitudes[i, 0] == faction:
            return int(attitudes[i, 1])
    return FRIENDLY if faction == own and faction != 0.0 else NEUTRAL
