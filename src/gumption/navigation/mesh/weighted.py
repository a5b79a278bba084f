"""Cheap paths across polygons of unequal cost, which Polyanya cannot search.

A* over a few points on each edge chooses the corridor. The path is then pulled taut within each stretch of one
cost, and the points at which the cost changes are slid along their edges until it is cheapest.
"""

from __future__ import annotations

import math
from typing import Final

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats
from gumption.native.heap import decrease, float_key, peek, pop, push
from gumption.native.kernel import kernel
from gumption.navigation.mesh.half_edges import NEXT, POLYGON, TWIN, HalfEdgeMesh
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.points import norm
from gumption.navigation.statuses import FOUND, OUT_OF_BUDGET, UNREACHABLE

_SAMPLES: Final = 5  # On an edge, with both its ends.
_ROUNDS, _NARROWINGS = 6, 24
_GOLDEN: Final = (math.sqrt(5) - 1) / 2
# A portal's columns: its right and left ends, the cost before it, and how far from the right the path crosses.
_RIGHT_X, _RIGHT_Y, _LEFT_X, _LEFT_Y, _WEIGHT, _SHARE = range(6)
_RIGHT_HEIGHT, _LEFT_HEIGHT = 6, 7


@kernel(inline=True)
def _sample(engine: HalfEdgeMesh, node: int) -> tuple[float, float]:
    edge, share, points = node // _SAMPLES, node % _SAMPLES / (_SAMPLES - 1), engine.points
    after = engine.edges[edge, NEXT]
    return points[edge, 0] + (points[after, 0] - points[edge, 0]) * share, points[edge, 1] + (
        points[after, 1] - points[edge, 1]
    ) * share


@kernel("(i8, i8, i8, f8)(Surface, f8[::1], f8[::1], i8, i8, i8, f8[:, ::1])")
def weighted_search(
    surface: Surface, start: Floats, goal: Floats, source: int, target: int, budget: int, path: Floats
) -> tuple[int, int, int, float]:
    """The status, how many points it wrote to `path`, the steps and the cost."""
    engine, weights = surface.engine, surface.weights
    edges, last = engine.edges, len(engine.edges) * _SAMPLES
    spent, parents = memory.empty(last + 1, np.float64), memory.empty(last + 1, np.int64)
    positions, seen = memory.empty(last + 1, np.int64), memory.zeros(last + 1, np.bool_)
    heap, size, steps = memory.empty(2 * (last + 2), np.int64), 0, 0
    node, polygon, x, y, so_far = -1, source, start[0], start[1], 0.0
    while node != last:
        first, count = (
            engine.first[polygon] * _SAMPLES,
            (engine.first[polygon + 1] - engine.first[polygon]) * _SAMPLES,
        )
        for number in range(count + (polygon == target)):
            to = first + number if number < count else last
            if (seen[to] and not positions[to]) or (to != last and edges[to // _SAMPLES, TWIN] < 0):
                continue
            to_x, to_y = (goal[0], goal[1]) if to == last else _sample(engine, to)
            total = so_far + weights[polygon] * norm(to_x - x, to_y - y)
            if not seen[to] or total < spent[to]:
                entry = float_key(total + surface.least * norm(goal[0] - to_x, goal[1] - to_y)), to
                if seen[to]:
                    decrease(heap, entry, positions)
                else:
                    size = push(heap, size, entry, positions)
                spent[to], parents[to], seen[to] = total, node, True
        if size == 0 or steps >= budget:
            return OUT_OF_BUDGET if size else UNREACHABLE, 0, steps, 0.0
        node = peek(heap, 2, 1)
        size, steps = pop(heap, size, 2, positions), steps + 1
        if node != last:
            (x, y), so_far, polygon = (
                _sample(engine, node),
                spent[node],
                edges[edges[node // _SAMPLES, TWIN], POLYGON],
            )
    count = 1
    while node >= 0:
        count, node = count + 1, parents[node]
    portals, node = memory.zeros((count, 8), np.float64), parents[last]
    for axis in range(4):
        portals[0, axis], portals[count - 1, axis] = start[axis % 2], goal[axis % 2]
    portals[count - 1, _WEIGHT] = weights[target]
    portals[0, _RIGHT_HEIGHT], portals[count - 1, _RIGHT_HEIGHT] = start[-1], goal[-1]
    for k in range(count - 2, 0, -1):
        edge = node // _SAMPLES
        for axis in range(2):
            portals[k, axis], portals[k, 2 + axis] = (
                engine.points[edge, axis],
                engine.points[edges[edge, NEXT], axis],
            )
        portals[k, _WEIGHT], portals[k, _SHARE] = (
            weights[edges[edge, POLYGON]],
            node % _SAMPLES / (_SAMPLES - 1),
        )
        portals[k, _RIGHT_HEIGHT], portals[k, _LEFT_HEIGHT] = (
            engine.points[edge, -1],
            engine.points[edges[edge, NEXT], -1],
        )
        node = parents[node]
    used, cost = _relaxed(portals, path)
    return FOUND, used, steps, cost


@kernel("(i8, f8)(f8[:, ::1], f8[:, ::1])")
def _relaxed(portals: Floats, path: Floats) -> tuple[int, float]:
    changes, count = memory.empty(len(portals), np.int64), 0
    for k in range(len(portals)):
        if k == 0 or k == len(portals) - 1 or portals[k, _WEIGHT] != portals[k + 1, _WEIGHT]:
            changes[count], count = k, count + 1
    for _ in range(_ROUNDS if count > 3 else 1):
        for k in range(1, count - 1):
            before, at, after = changes[k - 1], changes[k], changes[k + 1]
            best, low, high = portals[at, _SHARE], 0.0, 1.0
            least = _cost_through(portals, before, at, after, best, path)
            for _ in range(_NARROWINGS):
                a, b = high - (high - low) * _GOLDEN, low + (high - low) * _GOLDEN
                cost_a, cost_b = (
                    _cost_through(portals, before, at, after, a, path),
                    _cost_through(portals, before, at, after, b, path),
                )
                low, high = (low, b) if cost_a < cost_b else (a, high)
            for share in (0.0, 1.0, (low + high) / 2):
                cost = _cost_through(portals, before, at, after, share, path)
                if cost < least:
                    best, least = share, cost
            portals[at, _SHARE] = best
    used, total = 1, 0.0
    for k in range(1, count):
        added, length = _taut(portals[changes[k - 1] : changes[k] + 1], path[used - 1 :])
        used, total = used + added - 1, total + length * portals[changes[k], _WEIGHT]
    return used, total


@kernel("f8(f8[:, ::1], i8, i8, i8, f8, f8[:, ::1])")
def _cost_through(portals: Floats, before: int, at: int, after: int, share: float, spare: Floats) -> float:
    portals[at, _SHARE] = share
    first, second = _taut(portals[before : at + 1], spare)[1], _taut(portals[at : after + 1], spare)[1]
    return float(first * portals[at, _WEIGHT] + second * portals[after, _WEIGHT])


@kernel(inline=True)
def _crossing(portal: Floats) -> tuple[float, float]:
    if portal[_SHARE] == 1:
        return portal[_LEFT_X], portal[_LEFT_Y]
    return (
        portal[_RIGHT_X] + (portal[_LEFT_X] - portal[_RIGHT_X]) * portal[_SHARE],
        portal[_RIGHT_Y] + (portal[_LEFT_Y] - portal[_RIGHT_Y]) * portal[_SHARE],
    )


@kernel(inline=True)
def _height(portal: Floats) -> float:
    return float(portal[_RIGHT_HEIGHT] + (portal[_LEFT_HEIGHT] - portal[_RIGHT_HEIGHT]) * portal[_SHARE])


@kernel("(i8, f8)(f8[:, ::1], f8[:, ::1])")
def _taut(portals: Floats, path: Floats) -> tuple[int, float]:
    """The funnel algorithm, from the crossing of the first portal to that of the last: the points and the length."""
    (x, y), (end_x, end_y), last = _crossing(portals[0]), _crossing(portals[-1]), len(portals) - 1
    path[0, -1] = _height(portals[0])  # On a flat mesh y is written over it.
    path[0, 0], path[0, 1], used, length, apex = x, y, 1, 0.0, 0
    while apex < last:
        rx = ry = lx = ly = 0.0
        right = left = turn = last
        to_x, to_y, height = end_x, end_y, _height(portals[-1])
        for k in range(apex + 1, last + 1):
            ax, ay = (
                (end_x - x, end_y - y) if k == last else (portals[k, _RIGHT_X] - x, portals[k, _RIGHT_Y] - y)
            )
            bx, by = (ax, ay) if k == last else (portals[k, _LEFT_X] - x, portals[k, _LEFT_Y] - y)
            width = (bx - ax) * (bx - ax) + (by - ay) * (by - ay)
            if abs(ax * by - ay * bx) <= 1e-12 * width and ax * bx + ay * by <= 1e-12 * width and k < last:
                rx = ry = lx = ly = 0.0  # It stands on this portal.
                continue
            if lx * ay - ly * ax > 0:
                turn, to_x, to_y = left, portals[left, _LEFT_X], portals[left, _LEFT_Y]
                height = portals[left, _LEFT_HEIGHT]
                break
            if rx * by - ry * bx < 0:
                turn, to_x, to_y = right, portals[right, _RIGHT_X], portals[right, _RIGHT_Y]
                height = portals[right, _RIGHT_HEIGHT]
                break
            if rx * ay - ry * ax >= 0:
                rx, ry, right = ax, ay, k
            if lx * by - ly * bx <= 0:
                lx, ly, left = bx, by, k
        if (to_x != x or to_y != y) and used < len(path):
            path[used, -1] = height
            path[used, 0], path[used, 1], used = to_x, to_y, used + 1
        x, y, apex, length = to_x, to_y, turn, length + norm(to_x - x, to_y - y)
    return used, length
