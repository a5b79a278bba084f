"""How each kind of map looks."""

from __future__ import annotations

import numpy as np

from gumption.core.errors import UsageError
from gumption.drawing.pictures.canvas import Canvas
from gumption.navigation.base import Map, Path, Point
from gumption.navigation.grid.grid import Grid
from gumption.navigation.mesh.navmesh import NavMesh
from gumption.navigation.waypoints import WaypointGraph, graph_of

OUTSIDE, WALL, FLOOR, COSTLY = (28, 31, 38), (52, 58, 70), (240, 238, 230), (190, 160, 110)
EDGE, LINK = (176, 180, 186), (150, 110, 200)
ROUTE, START, GOAL = (20, 110, 220), (0, 158, 115), (213, 94, 0)


def draw_map(level: Map, size: int = 1024) -> Canvas:
    """A canvas that fits the map. y grows downwards, except on a grid with `y_up`."""
    if isinstance(level, Grid):
        return _grid(level, size)
    if isinstance(level, NavMesh):
        return _mesh(level, size)
    if isinstance(level, WaypointGraph):
        return _graph(level, size)
    raise UsageError(f"there is no way to draw a {type(level).__name__}")


def draw_path(canvas: Canvas, path: Path, start: Point, goal: Point, radius: float = 0.0) -> None:
    """The ends are marked even if there is no path, to show why."""
    canvas.path(path.array, ROUTE)
    for point, colour in (start, START), (goal, GOAL):
        canvas.points([point], colour)
        if radius:
            canvas.circles([point], radius, colour)


def _grid(grid: Grid, size: int) -> Canvas:
    costs = grid.costs
    low = np.array(list(grid.origin), np.float64)
    high = low + np.array(costs.shape[::-1]) * grid.cell_size
    colours = np.full((*costs.shape, 3), WALL, np.uint8)
    floor = (costs > 0) & np.isfinite(costs)
    if floor.any():
        log_cost = np.log(costs[floor]) - np.log(costs[floor].min())
        log_cost /= log_cost.max() or 1.0
        colours[floor] = FLOOR + log_cost[:, None] * np.subtract(COSTLY, FLOOR)
    canvas = Canvas(low, high, background=OUTSIDE, size=size, y_up=grid.y_up)
    canvas.cells(colours, low, high)
    return canvas


def _mesh(mesh: NavMesh, size: int) -> Canvas:
    vertices = np.asarray(mesh.vertices, np.float64)
    corners = vertices if len(vertices) else np.zeros((1, 2))
    canvas = Canvas(corners.min(axis=0), corners.max(axis=0), background=WALL, size=size)
    for polygon in mesh.polygons:
        canvas.polygon(vertices[list(polygon)], FLOOR, EDGE)
    for link in mesh.links:
        canvas.path(np.array([link.start, link.end]), LINK, 1.5)
    return canvas


def _graph(graph: WaypointGraph, size: int) -> Canvas:
    points = np.asarray(graph.points, np.float64)
    corners = points if len(points) else np.zeros((1, 2))
    canvas = Canvas(corners.min(axis=0), corners.max(axis=0), background=WALL, size=size)
    for source, target, _ in zip(*graph_of(graph), strict=True):
        canvas.path(points[[source, target]], EDGE, 1.5)
    canvas.points(points, FLOOR, 6)
    return canvas
