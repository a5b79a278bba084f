"""The map queries of steering nodes."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from gumption.brains.steering.base import Steering, Vector
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native.arrays import Floats, Rows
from gumption.navigation.base import ALREADY_THERE, FOUND, BatchQueries, Query

_HALF = math.sqrt(0.5)
# Cosines and sines of the turns by eighths of a circle, the gentlest first.
_TURNS = np.array(
    [(1, 0), (_HALF, _HALF), (_HALF, -_HALF), (0, 1), (0, -1), (-_HALF, _HALF), (-_HALF, -_HALF), (-1, 0)]
)
# The weight of free space after each turn. With equal weights, an agent in a small room would turn to and fro.
_TURN_WEIGHTS = (2 + _TURNS[:, 0]) / 3
SHORT_OF_WALL = 0.9  # The share of the way to a wall that is used.
_RISK = 2.0  # The detour that is worth each unit by which a path would close on the threat.


def _ask(
    node: Steering,
    reached: Term,
    answer: Callable[..., Floats],
    width: int,
    a: Vector,
    b: Vector,
    *more: Term,
) -> list[Term]:
    """`answer` gets the map, two arrays of points and any further numbers, and gives a row for each agent."""
    map_, axes = node.map, len(a)
    assert map_ is not None

    def run(rows: Rows, given: Floats) -> Floats:
        points = (np.ascontiguousarray(given[start : start + axes].T) for start in (0, axes))
        with np.errstate(all="ignore"):
            return answer(map_, *points, *given[2 * axes :]).reshape(len(rows), width).T

    return t.call(t.Callee(run, width), reached & node.valid, [*a, *b, *more])


def _fan(centres: Floats, arms: Floats, plane: list[int]) -> Floats:
    """The ends of each arm after each of the turns, with shape (n, turns, axes)."""
    ends = np.repeat(centres[:, None], len(_TURNS), axis=1)
    (x, y), (cos, sin) = arms.T[plane, :, None], _TURNS.T
    ends[:, :, plane[0]] += x * cos - y * sin
    ends[:, :, plane[1]] += x * sin + y * cos
    return ends


def _sizes(vectors: Floats) -> Floats:
    return np.sqrt(_dots(vectors, vectors))


def _dots(a: Floats, b: Floats) -> Floats:
    return sum((a[..., axis] * b[..., axis] for axis in range(a.shape[-1])), np.zeros(a.shape[:-1]))


def clear_share(node: Steering, reached: Term, start: Vector, end: Vector) -> Term:
    """How much of the way the body can go, which is above 1 if no wall stops it."""
    return _ask(node, reached, lambda map_, a, b: map_.cast(a, b, node.body.radius), 1, start, end)[0]


def open_way(node: Steering, reached: Term, arm: Vector) -> Vector:
    """The furthest free point of the arm, after the turn that gains the most room for the least turning."""

    def answer(map_: BatchQueries, here: Floats, arms: Floats) -> Floats:
        here = map_.nearest(here, node.body.radius)
        ends, each = _fan(here, arms, node.plane), np.arange(len(here))
        starts = np.repeat(here, len(_TURNS), axis=0)
        shares = map_.cast(starts, ends.reshape(starts.shape), node.body.radius).reshape(len(here), -1)
        best = (np.minimum(shares, 1.0) * _TURN_WEIGHTS).argmax(axis=1)
        share, end = shares[each, best, None], ends[each, best]
        free: Floats = np.where(share > 1, end, here + (end - here) * (share * SHORT_OF_WALL))
        return free

    return _ask(node, reached, answer, len(arm), node.here, arm)


def refuge(node: Steering, reached: Term, threat: Vector, arm: Vector, safe: Term) -> Vector:
    """The best place to run to, of those around the threat at the length of `arm`.

    Of the safe ones it has the shortest path that keeps away from the threat. With none, it is the furthest.
    """
    radius = node.body.radius

    def answer(map_: BatchQueries, here: Floats, threats: Floats, safes: Floats, *arms: Floats) -> Floats:
        around = _fan(threats, np.array(arms).T, node.plane)
        places = np.concatenate([around, here[:, None]], axis=1)
        count, each = places.shape[1], np.arange(len(here))
        starts = np.repeat(map_.nearest(here, radius), count, axis=0)
        goals = map_.nearest(places.reshape(starts.shape), radius)
        found = map_.routes(starts, goals, Query(radius, partial=True))
        sizes = np.diff(found.ends, prepend=0)
        path = np.repeat(np.arange(len(starts)), sizes)
        short = (sizes > 0) & (found.statuses != FOUND) & (found.statuses != ALREADY_THERE)
        goals[short], goals[sizes == 0] = found.points[found.ends[short] - 1], starts[sizes == 0]

        joined = path[1:] == path[:-1]
        path, begins = path[1:][joined], found.points[:-1][joined]
        legs = np.diff(found.points, axis=0)[joined]
        to_threat = threats[path // count] - begins
        along = np.clip(np.nan_to_num(_dots(to_threat, legs) / _dots(legs, legs)), 0, 1)
        closest = np.repeat(_sizes(here - threats), count)
        np.minimum.at(closest, path, _sizes(to_threat - legs * along[:, None]))
        costs = (np.bincount(path, _sizes(legs), len(starts)) - _RISK * closest).reshape(-1, count)

        places = goals.reshape(places.shape)
        gaps = np.nan_to_num(_sizes(places - threats[:, None]))
        is_safe = gaps > safes[:, None]
        cheapest = np.where(is_safe, costs, math.inf).argmin(axis=1)
        best: Floats = places[each, np.where(is_safe.any(axis=1), cheapest, gaps.argmax(axis=1))]
        return best

    return _ask(node, reached, answer, len(arm), node.here, threat, safe, *arm)
