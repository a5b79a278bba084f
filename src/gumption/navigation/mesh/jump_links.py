"""Finds the ledges of a layered mesh that a body can drop from, and the gaps that it can jump."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Bools, Floats
from gumption.navigation import queries
from gumption.navigation.map_kernels import MapQueries
from gumption.navigation.mesh.layered_queries import LevelQueries, cast_through
from gumption.navigation.points import lengths
from gumption.navigation.routes import routes
from gumption.navigation.statuses import FOUND, NO_LIMIT

_MOST_PLACES = 200_000
_TRIES = 16  # Distances from a ledge at which a landing is looked for.
_WORTH = 2.0  # A link is kept if the walk round is at least this many times as long.


class Jumps(NamedTuple):
    """`leeway` is the most that the mesh stops short of a ledge by."""

    drop: float
    reach: float
    rise: float
    spacing: float
    climb: float
    leeway: float


def jumps_from(
    mesh: MapQueries, level: LevelQueries, walls: Floats, jumps: Jumps
) -> list[tuple[Floats, Floats, str]]:
    starts, outwards = _places_along(walls, jumps.spacing)
    queries.ground(mesh, starts, 0.0)
    found = []
    for type_, far, lowest, highest in (
        ("drop", 2 * jumps.leeway * (jumps.drop > jumps.climb), -jumps.drop, -jumps.climb),
        (
            "jump",
            (jumps.reach + jumps.leeway) * (jumps.reach > 0),
            -max(jumps.rise, jumps.climb),
            max(jumps.rise, jumps.climb),
        ),
    ):
        left = np.arange(len(starts) if far else 0)
        for attempt in range(1, _TRIES + 1):
            ends, lands = _landings(
                mesh, level, starts[left], outwards[left] * (far * attempt / _TRIES), lowest, highest
            )
            pairs = starts[left[lands]], ends[lands]
            kept = _is_clear(level, *pairs, jumps.climb)
            kept[kept] = _saves_a_walk(mesh, pairs[0][kept], pairs[1][kept])
            found += [(start, end, type_) for start, end in zip(pairs[0][kept], pairs[1][kept], strict=True)]
            left = left[~lands]
    return found


def _places_along(walls: Floats, spacing: float) -> tuple[Floats, Floats]:
    """The points, and the directions off the mesh there. A wall much shorter than the spacing has none."""
    sizes = lengths(walls[:, 0, :2], walls[:, 1, :2])
    if not sizes.sum() <= _MOST_PLACES * spacing:
        raise UsageError(
            f"that spacing would try more than {_MOST_PLACES:,} places; "
            f"give at least {sizes.sum() / _MOST_PLACES * 1.01:.3g}"
        )
    counts = (sizes / spacing + 0.7).astype(np.int64)
    owners = np.repeat(np.arange(len(walls)), counts.astype(np.intp))
    shares = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 0.5) / counts[owners]
    steps = (walls[:, 1] - walls[:, 0])[owners]
    outwards = np.column_stack([steps[:, 1], -steps[:, 0], np.zeros(len(owners))]) / sizes[owners, None]
    # Just inside, since rounding may put a point of an edge off the mesh.
    return walls[owners, 0] + steps * shares[:, None] - outwards * 1e-6, outwards


def _cast(level: LevelQueries, starts: Floats, ends: Floats) -> Floats:
    cast_through(level, starts, ends, shares := np.empty(len(starts)))
    return shares


def _at_height(points: Floats, heights: Floats) -> Floats:
    return np.column_stack([points[:, :2], heights])


def _landings(
    mesh: MapQueries, level: LevelQueries, starts: Floats, steps: Floats, lowest: float, highest: float
) -> tuple[Floats, Bools]:
    """The floor under each step's end, and whether it is on the mesh and from lowest to highest above the start."""
    above, depth = starts + steps, max(highest, 0.0) + mesh.headroom / 2
    tops, bottoms = starts[:, 2] + depth, starts[:, 2] + lowest - mesh.headroom / 100
    shares = _cast(level, _at_height(above, tops), _at_height(above, bottoms))
    ends = _at_height(above, tops + (bottoms - tops) * np.minimum(shares, 1.0))
    queries.ground(mesh, ends, 0.0)
    rises = ends[:, 2] - starts[:, 2]
    is_in_range = (lowest - 1e-6 <= rises) & (rises <= highest + 1e-6)
    return ends, (shares <= 1) & is_in_range & queries.walkable(mesh, ends, 0.0)


def _is_clear(level: LevelQueries, starts: Floats, ends: Floats, climb: float) -> Bools:
    """For the feet, the middle and the head, at the height of the higher end, and straight down from there."""
    headroom, tops = level.whole.headroom, np.maximum(starts[:, 2], ends[:, 2])
    clear = np.ones(len(starts), np.bool_)
    for lift in (min(climb, headroom / 2), headroom * 0.6, headroom * 0.95):
        a, b = _at_height(starts, tops + lift), _at_height(ends, tops + lift)
        clear &= _cast(level, a, b) > 1
    for end, head in ((starts, a), (ends, b)):
        clear &= _cast(level, _at_height(end, end[:, 2] + headroom / 2), head) > 1
    return clear


def _saves_a_walk(mesh: MapQueries, starts: Floats, ends: Floats) -> Bools:
    statuses, _, _, _, costs = routes(mesh, starts, ends, 0.0, True, False, NO_LIMIT, math.inf)
    saves: Bools = (statuses != FOUND) | (costs > _WORTH * lengths(starts, ends) + mesh.headroom)
    return saves
