"""Distances between points, and arrays with a row for each point."""

from __future__ import annotations

import math

import numpy as np

from gumption.native import memory
from gumption.native.arrays import Floats
from gumption.native.kernel import kernel


@kernel(inline=True)
def norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel(inline=True)
def squared_distance(points: Floats, i: int, others: Floats, j: int) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        step = points[i, axis] - others[j, axis]
        total += step * step
    return total


@kernel(inline=True)
def distance(points: Floats, i: int, others: Floats, j: int) -> float:
    return math.sqrt(squared_distance(points, i, others, j))


def lengths(starts: Floats, ends: Floats) -> Floats:
    """One that is too long for a float is infinite, as in a kernel."""
    with np.errstate(over="ignore"):
        found: Floats = np.sqrt(sum(span * span for span in (ends - starts).T))
    return found


@kernel("f8(f8[:, ::1])")
def path_length(points: Floats) -> float:
    total = 0.0
    for i in range(1, len(points)):
        total += distance(points, i, points, i - 1)
    return total


@kernel(inline=True)
def copy_points(destination: Floats, first: int, source: Floats) -> None:
    cells = memory.array_at(memory.address_of(destination[first:]), source.size, np.float64)
    memory.copy_into(cells, memory.array_at(memory.address_of(source), source.size, np.float64))


@kernel(inline=True)
def append_point(path: Floats, length: int, points: Floats, i: int) -> int:
    """Add point i to `path[:length]`, unless the path is full or ends there already. Gives the new length."""
    if length == len(path):
        return length
    is_new = length == 0
    for axis in range(points.shape[1]):
        path[length, axis] = points[i, axis]
        is_new = is_new or path[length - 1, axis] != points[i, axis]
    return length + is_new


@kernel("f8[:, ::1](f8[:, ::1])")
def transposed(cells: Floats) -> Floats:
    """Points from the arguments of a callee, which have a row for each axis."""
    points: Floats = memory.empty((cells.shape[1], len(cells)), np.float64)
    for axis in range(len(cells)):
        for i in range(len(points)):
            points[i, axis] = cells[axis, i]
    return points


@kernel(inline=True)
def starts_and_ends(cells: Floats) -> tuple[Floats, Floats]:
    """`transposed`, for arguments that are two points. One more row may follow those."""
    axes = len(cells) // 2
    return transposed(cells[:axes]), transposed(cells[axes : 2 * axes])
