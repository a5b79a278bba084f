"""Lays a formation out one cohort at a time, each in the room that the larger bodies have left."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np

from gumption.core.errors import UsageError
from gumption.movement.formations.assignment import assign
from gumption.movement.formations.cohorts import Cohort, cohorts_of
from gumption.movement.formations.discs import Discs, add_all
from gumption.movement.formations.flood import Flood
from gumption.movement.formations.ground import Ground
from gumption.movement.formations.keeping import keep_places
from gumption.movement.formations.shapes import CIRCLE, COLUMN, LINE, SHAPES, Shape
from gumption.native.arrays import Floats, Ints, Objects
from gumption.senses.world_map import WorldMap

_EXTENT = 1.5  # By default a member takes a disc of this many radii.
_POINT_EXTENT = 0.5  # In a group in which nobody has a radius.


class Formation:
    """Points that are given have the world's axes. A member's *extent* is its radius and its half of the gaps.

    `views` has the map of each member, at its own prices.
    """

    def __init__(
        self,
        world_map: WorldMap,
        views: Objects,
        positions: Floats,
        radii: Floats,
        to: Floats,
        facing: Floats | None,
        spacing: float | None,
    ) -> None:
        self._world_map, self._to, self._spacing = world_map, to, spacing
        self._plane, axes = list(world_map.settings.ground), list(world_map.axes)
        self._positions = positions[:, self._plane]
        self._middle = _mean(self._positions)
        self._forward = _unit(to[self._plane] - self._middle if facing is None else facing[self._plane])
        self._extents = _extents(radii, spacing)
        self._cohorts = list(cohorts_of(views, np.ascontiguousarray(positions[:, axes]), radii, to[axes]))
        self._taken = Discs(len(radii), float(self._extents.max()))
        self._places = np.full((len(radii), 2), math.nan)

    def lay_out(self, shape: Shape) -> Floats:
        """Call it once."""
        parties: dict[tuple[float, ...], list[Cohort]] = defaultdict(list)
        for cohort in self._cohorts:
            parties[cohort.goal].append(cohort)
        for party in parties.values():
            if shape == "keep":
                self._keep(party)
            else:
                self._form(party, SHAPES.index(shape))
        places = np.tile(self._to, (len(self._places), 1))
        for cohort in self._cohorts:
            points = Ground(cohort.world_map, cohort.radius, cohort.anchor).points(
                self._places[cohort.members]
            )
            places[cohort.members[:, None], np.array(self._world_map.axes)] = points
        return places

    def _form(self, party: list[Cohort], shape: int) -> None:
        everyone = np.concatenate([cohort.members for cohort in party])
        extents, done = self._extents[everyone], 0
        for cohort in party:
            weights = extents / extents[done]
            if shape in (LINE, COLUMN):
                size = _whole(weights) + done  # Each larger body may waste a place beside it.
            else:
                weights = weights * weights
                size = _whole(weights)
            self._fill(cohort, shape, size, everyone[done:], weights[done:])
            done += len(cohort.members)

    def _keep(self, party: list[Cohort]) -> None:
        world_map, left = self._world_map, []
        goal = np.array([party[0].goal[world_map.axes.index(axis)] for axis in self._plane])
        shift = goal - _mean(self._positions[np.concatenate([cohort.members for cohort in party])])
        for cohort in party:
            places, extent = self._positions[cohort.members] + shift, float(self._extents[cohort.members[0]])
            least = cohort.radius if self._spacing is None else extent
            places = np.ascontiguousarray(places)
            keep_places(
                Ground(cohort.world_map, cohort.radius, cohort.anchor), self._taken, places, least, 2 * extent
            )
            self._places[cohort.members] = places
            left.append(cohort._replace(members=cohort.members[np.isnan(places[:, 0])]))
        for cohort in left:
            if count := len(cohort.members):
                self._fill(cohort, CIRCLE, count, cohort.members, np.ones(count))

    def _fill(self, cohort: Cohort, shape: int, size: int, waiting: Ints, weights: Floats) -> None:
        """`waiting` is the cohort, and then the smaller members for whom it leaves room."""
        extent, count = float(self._extents[cohort.members[0]]), len(cohort.members)
        ground = Ground(cohort.world_map, cohort.radius, cohort.anchor)
        room = Flood(ground, shape, size, 2 * extent, self._forward, self._taken).places(_whole(weights))
        if len(room) < count:
            where = ", ".join(f"{cell:g}" for cell in cohort.anchor.tolist())
            raise UsageError(
                f"there is too little room at ({where}) for the formation: {len(room):,} of the {count:,} members "
                f"of radius {cohort.radius:g} have a place. Give a smaller spacing, or send fewer."
            )
        members = self._along_facing(self._positions[waiting] - self._middle)
        chosen = assign(members, weights, count, self._along_facing(room - (ground.x, ground.y)))
        self._places[cohort.members] = places = np.ascontiguousarray(room[chosen])
        add_all(self._taken, places, extent)

    def _along_facing(self, offsets: Floats) -> Floats:
        # A matrix product may fuse its operations, and so differ between platforms.
        (cos, sin), (x, y) = self._forward, offsets.T
        return np.column_stack([x * cos + y * sin, y * cos - x * sin])


def _extents(radii: Floats, spacing: float | None) -> Floats:
    if spacing is not None:
        return radii + spacing / 2
    sized = radii[radii > 0]
    return np.maximum(radii, sized.min()) * _EXTENT if len(sized) else np.full(len(radii), _POINT_EXTENT)


def _whole(weights: Floats) -> int:
    """How many places they take. NumPy's sums differ between platforms, and `fsum` does not."""
    return math.ceil(math.fsum(weights.tolist()))


def _mean(points: Floats) -> Floats:
    return np.array([math.fsum(cells) / len(points) for cells in points.T.tolist()])


def _unit(vector: Floats) -> tuple[float, float]:
    """The ground's first axis stands in for no direction."""
    if not (largest := np.abs(vector).max()):
        return 1.0, 0.0
    x, y = (vector / largest).tolist()
    length = math.sqrt(x * x + y * y)
    return x / length, y / length
