"""Extends each link to the nearest points with room for an agent, since its own ends often have none."""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats
from gumption.navigation import queries
from gumption.navigation.link_graph import ENTRY, EXIT, LinkGraph
from gumption.navigation.links import Ways
from gumption.navigation.map_kernels import MapQueries
from gumption.navigation.points import lengths, path_length

# In radii. A link's end in a corner of 60 degrees is this far from where the agent can stand.
LINK_REACH = 2.05


def fitted_graph(
    kernels: MapQueries, ways: Ways, squeezes: Floats, radius: float, margin: float, least: float
) -> LinkGraph:
    """`margin` is the radius that the map was made for, and `least` the least cost of walking a unit."""
    axes = kernels.dimensions
    ends = ways.ends.reshape(-1, axes).copy()
    near = queries.nearest(kernels, ends, radius)
    gaps = lengths(near, ends)
    fits = gaps <= LINK_REACH * (radius + margin) + kernels.cell_size * (radius > 0)
    if not margin:
        fits &= (gaps == 0) | (queries.cast(kernels, near, ends, 0.0) > 1)
    kept = fits.reshape(-1, 2).all(axis=1)
    near, gaps = near.reshape(-1, 2, axes)[kept], least * gaps.reshape(-1, 2)[kept]
    ways = Ways(ways.ends[kept], ways.costs[kept], ways.ids[kept], ways.types[kept], ways.capacities[kept])
    points = np.concatenate([np.concatenate([near[:, :1], ways.ends, near[:, 1:]], axis=1), squeezes])
    costs = np.concatenate(
        [gaps[:, 0] + ways.costs + gaps[:, 1], [least * path_length(one) for one in squeezes]]
    )
    graph = LinkGraph(radius=radius)
    regions = queries.regions(kernels, points[:, [ENTRY, EXIT]].reshape(-1, axes).copy(), radius)
    graph.fill(ways, points, costs, regions, least)
    return graph
