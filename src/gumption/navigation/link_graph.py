"""A map's links, fitted to one size of agent and sorted by the region in which each is entered."""

from __future__ import annotations

from typing import Annotated

import numpy as np

from gumption.native.arrays import Floats, Ints, IntVector, Vector
from gumption.native.structs import Struct
from gumption.navigation.links import Ways
from gumption.navigation.points import lengths

ENTRY, START, END, EXIT = range(4)  # The points of a way.
_WAYS_REMEMBERED = 1024  # The walks between ways take memory by the square of their number.
_FEW_WAYS = 16  # With no more than these, a search gains nothing by estimating what remains.


class LinkGraph(Struct):
    """A way is one direction of a link. It is entered and left at the nearest points with room for the agent.

    The first `link_count` ways are links. The others are *squeezes*: diagonal gaps between a grid's walls that
    the agent fits, but that its search does not see. A route takes those only if it has no other way.

    A *region* is a connected part of the map. Those that ways touch are numbered by their place in `labels`, and
    each `*_firsts` divides the array before it into lists.
    """

    radius: float
    revision: int
    has_squeezes: bool  # Whether they have been looked for.
    link_count: int
    points: Annotated[Floats, "f8[:, :, ::1]"]
    costs: Vector
    ids: IntVector
    types: Vector
    capacities: IntVector
    labels: IntVector
    leaving: IntVector  # The ways that can be entered from each region.
    leaving_firsts: IntVector
    arrivals: IntVector  # The regions at each way's exit.
    arrival_firsts: IntVector
    least: float  # The least cost of walking a unit.
    rate: float  # The least cost of a unit by any means, or 0 for a search with no estimate.
    # For unsmoothed and smoothed paths: the cost of the walk from one way to another, and its steps plus 1.
    between: Annotated[Floats, "f8[:, :, ::1]"]

    def fill(self, ways: Ways, points: Floats, costs: Floats, regions: Ints, least: float) -> None:
        """`points` and `costs` go on past the `ways` with the squeezes. `regions` has rows of (end, label)."""
        count, extra = len(points), (0, len(points) - len(ways.ids))
        self.points, self.costs, self.link_count, self.least = points, costs, len(ways.ids), least
        self.ids, self.capacities = np.pad(ways.ids, extra), np.pad(ways.capacities, extra)
        self.types = np.pad(ways.types, extra)
        self.labels, numbers = np.unique(regions[:, 1], return_inverse=True)
        way, is_exit = regions[:, 0] // 2, regions[:, 0] % 2 == 1
        order = np.argsort(numbers[~is_exit], kind="stable")
        self.leaving, self.arrivals = way[~is_exit][order], numbers[is_exit]
        self.leaving_firsts = np.searchsorted(numbers[~is_exit][order], np.arange(len(self.labels) + 1))
        self.arrival_firsts = np.searchsorted(way[is_exit], np.arange(count + 1))
        spans = lengths(points[:, ENTRY], points[:, EXIT])
        self.rate = float(np.min(costs[spans > 0] / spans[spans > 0], initial=least)) * (count > _FEW_WAYS)
        remembered = min(count, _WAYS_REMEMBERED)
        self.between = np.zeros((remembered, remembered, 4))
