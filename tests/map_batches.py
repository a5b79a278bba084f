"""A map's queries for whole arrays of points, as kernels make them. Nothing is checked."""

import math
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from gumption.navigation import queries
from gumption.navigation.base import queries_of
from gumption.navigation.routes import routes as find_routes
from gumption.navigation.statuses import NO_LIMIT


class Routes(NamedTuple):
    statuses: np.ndarray
    ends: np.ndarray
    points: np.ndarray
    steps: np.ndarray
    costs: np.ndarray


def routes(map_, starts, goals, radius=0.0, smooth=True, partial=False, allowance=math.inf):
    found = find_routes(queries_of(map_, 1), starts, goals, radius, smooth, partial, NO_LIMIT, allowance)
    return Routes(*found)


def walkable(map_, points, radius):
    return queries.walkable(queries_of(map_, 1), points, radius)


def nearest(map_, points, radius):
    return queries.nearest(queries_of(map_, 1), points, radius)


def cast(map_, starts, ends, radius):
    return queries.cast(queries_of(map_, 1), starts, ends, radius)


def cell_searches(search, engine, starts, goals, budget=NO_LIMIT):
    """For one of a grid's search kernels: the statuses, the ends of the paths, their cells, the steps and the costs."""
    found = [search(engine, start, goal, budget, 0) for start, goal in zip(starts, goals, strict=True)]
    statuses, paths, steps, costs = ([one[part] for one in found] for part in range(4))
    return [
        statuses,
        list(accumulate(map(len, paths))),
        [*chain(*(path.tolist() for path in paths))],
        steps,
        costs,
    ]
