"""The shape `keep`: each member has the place that it wants, or one close to it."""

from __future__ import annotations

import math
from typing import Final

from gumption.movement.formations.discs import Discs, add, is_free
from gumption.movement.formations.ground import Ground, flat_distance, standing_point, walk_length
from gumption.native import maths
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.navigation.statuses import NO_LIMIT

_DIRECTIONS: Final = 8
# Of other places to try. The last is `pitch` away, and each is twice as far as the one before.
_RINGS: Final = 5
# A place is on the far side if the walk is this many times the straight line, plus `_SLACK`.
_INDIRECT: Final = 1.5
_SLACK: Final = 4.0


@kernel("void(Ground, Discs, f8[:, ::1], f8, f8)")
def keep_places(ground: Ground, taken: Discs, places: Floats, extent: float, pitch: float) -> None:
    """Take each place, or change it to one nearby, or to NaN if there is none. Each takes a disc of `extent`."""
    for i in range(len(places)):
        wanted_x, wanted_y = places[i, 0], places[i, 1]
        places[i, 0] = places[i, 1] = math.nan
        for attempt in range(_DIRECTIONS - 1, _DIRECTIONS * (_RINGS + 1)):
            ring, angle = attempt // _DIRECTIONS, math.tau * (attempt % _DIRECTIONS) / _DIRECTIONS
            away = pitch / (1 << (_RINGS - ring)) if ring else 0.0
            x, y = standing_point(
                ground, wanted_x + away * maths.cos(angle), wanted_y + away * maths.sin(angle)
            )
            if not flat_distance(x, y, wanted_x, wanted_y) <= 2 * pitch:
                break
            if extent == 0 or is_free(taken, x, y, extent):
                longest = _INDIRECT * flat_distance(ground.x, ground.y, x, y) + _SLACK * pitch
                if walk_length(ground, ground.x, ground.y, x, y, NO_LIMIT) <= longest:
                    places[i, 0], places[i, 1] = x, y
                    add(taken, x, y, extent)
                break
