"""Boxes and cylinders that are put on a mesh in play."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.vectors import Vec2, Vec3
from gumption.native.arrays import Floats
from gumption.native.maths import cos_and_sin
from gumption.navigation.edits import Record
from gumption.navigation.mesh.cutting import REMOVED, Shapes, shapes_of

# An obstacle's record. Its centre and its size each have the height last, which is 0 on a flat mesh.
SHAPE, OPAQUE, ANGLE, CENTRE, SIZE, _LENGTH = 0, 1, 2, 3, 6, 9
BOX, CYLINDER = 1.0, 2.0
_SIDES = 12  # Of a cylinder.
_LARGEST, _SMALLEST = 1e9, 1e-6


class Obstacle(NamedTuple):
    """A box or a cylinder that stands on a mesh.

    A cylinder's `size` is that of the box round it. `angle` is in degrees.
    """

    id: int
    shape: Literal["box", "cylinder"]
    centre: Vec2 | Vec3
    size: Vec2 | Vec3
    angle: float
    opaque: bool


def checked_obstacle(record: Record, dimensions: int) -> Record:
    if len(record) != _LENGTH or record[SHAPE] not in (BOX, CYLINDER):
        raise UsageError("the map's edits are malformed")
    if not all(abs(number) <= _LARGEST for number in record):
        raise UsageError(f"an obstacle's numbers must be finite and within {_LARGEST:g} of 0")
    if min(record[SIZE : SIZE + dimensions]) < _SMALLEST:
        raise UsageError(f"an obstacle's size must be above 0, not {min(record[SIZE : SIZE + dimensions]):g}")
    return record


@lru_cache(1 << 14)
def outline_of(record: Record) -> Floats:
    """Counter-clockwise. A cylinder's lies wholly outside it."""
    (x, y), (across, along) = record[CENTRE : CENTRE + 2], (record[SIZE] / 2, record[SIZE + 1] / 2)
    if record[SHAPE] == CYLINDER:
        reach = across / cos_and_sin(math.pi / _SIDES)[0]
        turns = [cos_and_sin((2 * k + 1) * math.pi / _SIDES) for k in range(_SIDES)]
        return np.array([(x + cos * reach, y + sin * reach) for cos, sin in turns])
    cos, sin = cos_and_sin(math.fmod(record[ANGLE], 360) * math.pi / 180)
    corners = (-across, -along), (across, -along), (across, along), (-across, along)
    return np.array([(x + a * cos - b * sin, y + a * sin + b * cos) for a, b in corners])


def obstacle_shapes(records: Iterable[Record], margin: float, clearance: float) -> Shapes:
    """They grow by `margin` along the ground, and by `clearance` downwards."""
    records = list(records)
    table = np.array(records, np.float64).reshape(-1, _LENGTH)
    bands, middle, half = np.zeros((len(table), 4)), table[:, CENTRE + 2], table[:, SIZE + 2] / 2
    bands[:, 2], bands[:, 3] = middle - half - clearance, middle + half
    return shapes_of(list(map(outline_of, records)), [REMOVED] * len(table), [margin] * len(table), bands)
