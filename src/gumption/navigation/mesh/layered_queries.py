"""The queries in which a layered mesh differs from a flat one: sight, and the height of the floor."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from gumption.native.arrays import Floats
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.map_kernels import MapQueries, Revision, weakly
from gumption.navigation.mesh.floors import floor_near
from gumption.navigation.mesh.solids import Prisms, Solids, exact_height, first_hit, first_prism
from gumption.navigation.mesh.surface import Surface

_LIFT = 5e-4  # In headrooms. A point on a floor counts as just above it.


class LevelQueries(Struct):
    whole: Surface
    solids: Solids
    revision: Revision
    prisms: Prisms  # What else stops a ray.
    prisms_at: int  # The revision that they are for.
    renew: Annotated[Callable[[], None], "void()"]

    def __init__(
        self, whole: Surface, solids: Solids, revision: Revision, prisms: Callable[[], Prisms]
    ) -> None:
        self.whole, self.solids, self.revision, self.prisms_at = whole, solids, revision, -1
        self._prisms, self.renew = prisms, weakly(self._renew)

    def _renew(self) -> None:
        self.prisms, self.prisms_at = self._prisms(), self.revision.number

    def fill_in(self, queries: MapQueries) -> MapQueries:
        """Change the queries of a flat mesh into those of a layered one."""
        queries.sight, queries.ground = partial(cast_through, self), partial(_ground, self)
        queries.headroom, queries.shares_searches = self.whole.headroom, False
        return queries


@kernel("void(LevelQueries, f8[:, ::1], f8[:, ::1], f8[::1])")
def cast_through(level: LevelQueries, starts: Floats, ends: Floats, shares: Floats) -> None:
    if level.prisms_at != level.revision.number:
        level.renew()
    for i in range(len(shares)):
        x, y, z = starts[i, 0], starts[i, 1], starts[i, 2]
        dx, dy, dz, shares[i] = ends[i, 0] - x, ends[i, 1] - y, ends[i, 2] - z, 0.0
        if abs(dx) + abs(dy) + abs(dz) < math.inf:
            z += _LIFT * level.whole.headroom
            shares[i] = min(
                first_hit(level.solids, x, y, z, dx, dy, dz), first_prism(level.prisms, x, y, z, dx, dy, dz)
            )


def lifted(point: Floats, headroom: float) -> Floats:
    """As `cast_through` takes it."""
    raised: Floats = point + np.array([0.0, 0.0, _LIFT * headroom])
    return raised


@kernel("void(LevelQueries, f8[:, ::1], f8)")
def _ground(level: LevelQueries, points: Floats, reach: float) -> None:
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        polygon, floor = floor_near(level.whole, x, y, points[i, 2], reach)
        if polygon >= 0:
            points[i, 2] = exact_height(level.solids, x, y, floor, level.whole.headroom)
