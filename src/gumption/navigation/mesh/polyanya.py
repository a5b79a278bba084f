"""Shortest any-angle paths across a mesh of convex polygons."""

from __future__ import annotations

import numpy as np

from gumption.native.arrays import Floats, Ints
from gumption.native.heap import new_heap
from gumption.navigation.base import Routes
from gumption.navigation.mesh.half_edges import half_edges
from gumption.navigation.mesh.polyanya_kernels import END, HEAP_ENTRY, PARENT, STATUS, STEPS, search_batch

# How far rounding may have moved a point, as a fraction of the largest coordinate.
_ROUNDING = 2.0**-48


class Polyanya:
    """Polygon p has the vertices `corners[first[p]:first[p + 1]]`, convex and counter-clockwise.

    `neighbours[k]` is the polygon across the edge from `corners[k]` to the polygon's next corner, or -1.
    """

    def __init__(self, vertices: Floats, first: Ints, corners: Ints, neighbours: Ints) -> None:
        self._first = np.array(first, np.int64)
        self._edges = half_edges(vertices, self._first, corners, neighbours)
        self._roots = np.zeros((len(corners) + 1, 6))
        self._roots[:-1, :2] = vertices[corners]
        self._roots[-1, PARENT] = -1
        self._marks = np.zeros((len(first) - 1, 3), np.int64)
        self._error = float(np.abs(self._roots[:, :2]).max()) * _ROUNDING
        # The most nodes that one step adds, or that a search begins with.
        sides, wedges = np.diff(first).max(initial=0), np.bincount(corners).max(initial=0)
        self._spare = int(2 * sides + wedges)
        self._reserve(len(self._marks) + self._spare)
        self._points = np.empty((64, 2))
        self._stamp = 1

    def search(
        self,
        starts: Floats,
        goals: Floats,
        start_polygons: Ints,
        goal_polygons: Ints,
        budget: int,
        allowance: float,
    ) -> Routes:
        """Each point comes with a polygon that holds it. On an edge or a vertex, any of them will do."""
        count = len(starts)
        if not (
            starts.shape == goals.shape == (count, 2) and len(start_polygons) == len(goal_polygons) == count
        ):
            raise ValueError("each query needs a start, a goal and a polygon for each")
        results, costs, done = np.empty((3, count), np.int64), np.empty(count), 0
        while True:
            # A search that ran out of room restarts with a new stamp, so that its earlier marks do not count.
            stamp, self._stamp = self._stamp, self._stamp + count
            done, shortfall = search_batch(
                self._edges,
                self._first,
                self._roots,
                self._marks,
                self._nodes,
                self._heap,
                stamp,
                self._error,
                self._spare,
                starts,
                goals,
                start_polygons,
                goal_polygons,
                budget,
                allowance,
                done,
                results,
                costs,
                self._points,
            )
            if not shortfall:
                break
            if shortfall == 1:
                self._reserve(2 * len(self._nodes))
            else:
                self._points = np.concatenate([self._points, self._points])
        points = self._points[: results[END, done - 1] if done else 0].copy()
        return Routes(
            results[STATUS, :done], results[END, :done], points, results[STEPS, :done], costs[:done]
        )

    def _reserve(self, nodes: int) -> None:
        self._nodes, self._heap = np.empty((nodes, 7)), new_heap(nodes, HEAP_ENTRY)
