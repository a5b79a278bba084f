"""How each kind of map looks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gumption.core.errors import UsageError
from gumption.drawing.pictures import map_parts
from gumption.drawing.pictures.canvas import Canvas
from gumption.drawing.pictures.legend import OUTSIDE, LegendEntry, with_legend
from gumption.drawing.pictures.palette import FLOOR, WALL, link_colours, terrain_colours
from gumption.native.arrays import Floats, Ints
from gumption.navigation.base import Map, Path, Point
from gumption.navigation.grid.cell_map import CellMap, bounds_of
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.mesh.navmesh import NavMesh
from gumption.navigation.terrain import BUILT_IN
from gumption.navigation.waypoints import WaypointGraph, graph_of

COSTLY, EDGE, SEE_THROUGH = (190, 160, 110), (176, 180, 186), (30, 140, 170)
ROUTE, START, GOAL = (20, 110, 220), (0, 158, 115), (213, 94, 0)

_FOG = np.array(
    [(*OUTSIDE, 235), (*OUTSIDE, 115), (0, 0, 0, 0)], np.uint8
)  # By the value of `World.visible`.
_SHUT_OPACITY = 70
_MOST_NAMED = 16  # Terrains in a legend, and types of link.
_OUTLINED = 8  # The width in pixels from which hexes have outlines.
_MANY_LINKS = 60  # Past this number they are drawn finer.


class MapPainter:
    """Draws a map as it is at each call. y grows downwards, except on a grid with `y_up`."""

    def __init__(self, level: Map, size: int = 1024, ground: Sequence[int] = (0, 1)) -> None:
        self._level, self._size, self._ground = level, size, ground
        self._colours = terrain_colours(level.terrains.values())
        self._link_colours = link_colours(link.type for link in level.links)

    def draw(self) -> Canvas:
        level = self._level
        if isinstance(level, CellMap):
            canvas = self._grid(level)
        elif isinstance(level, NavMesh):
            canvas = self._mesh(level)
        elif isinstance(level, WaypointGraph):
            canvas = self._graph(level)
        else:
            raise UsageError(f"there is no way to draw a {type(level).__name__}")
        _draw_thin_walls(canvas, level)
        self._draw_links(canvas)
        return canvas

    def draw_fog(self, canvas: Canvas, fog: NDArray[np.uint8]) -> None:
        self._draw_cells(canvas, _FOG[fog])

    def legend(self) -> list[LegendEntry]:
        """It has each of the map's own terrains, since an edit may bring any into use."""
        names = [*map_parts.terrains_in_use(self._level), *list(self._level.terrains)[len(BUILT_IN) :]]
        terrains = [LegendEntry(name, "", self._colours[name], "square") for name in dict.fromkeys(names)]
        links = [LegendEntry(name, "", colour, "arrow") for name, colour in self._link_colours.items()]
        return terrains[:_MOST_NAMED] + links[:_MOST_NAMED]

    @cached_property
    def cells(self) -> map_parts.CellFinder:
        assert isinstance(self._level, CellMap)
        return map_parts.CellFinder(self._level)

    def _grid(self, grid: CellMap) -> Canvas:
        colours = np.array([(*self._colours[name], 255) for name in grid.terrains], np.uint8)[
            grid.terrain_cells
        ]
        rough = map_parts.roughness(grid)
        colours[rough > 0, :3] = FLOOR + rough[rough > 0, None] * np.subtract(COSTLY, FLOOR)
        low, high = map(list, bounds_of(grid))
        canvas = Canvas(low, high, background=OUTSIDE, size=self._size, y_up=grid.y_up)
        self._draw_cells(canvas, colours)
        if isinstance(grid, HexGrid) and grid.cell_size * canvas.scale >= _OUTLINED:
            hexes = self._hexes
            lines = np.zeros((*hexes.shape, 4), np.uint8)
            lines[1:, 1:, 3][(hexes[1:, 1:] != hexes[:-1, 1:]) | (hexes[1:, 1:] != hexes[1:, :-1])] = 70
            canvas.cells(lines, low, high)
        return canvas

    def _draw_cells(self, canvas: Canvas, colours: NDArray[np.uint8]) -> None:
        grid = self._level
        assert isinstance(grid, CellMap)
        if isinstance(grid, HexGrid):
            # The last is for the number -1, outside the grid.
            words = np.append(np.ascontiguousarray(colours).view(np.uint32), np.uint32(0))
            colours = words[self._hexes][:, :, None].view(np.uint8)
        canvas.cells(colours, *map(list, bounds_of(grid)))

    @cached_property
    def _hexes(self) -> Ints:
        """The cell under each pixel of the box round the grid, at twice the picture's size."""
        grid = self._level
        assert isinstance(grid, CellMap)
        low, high = (np.array(list(corner)) for corner in bounds_of(grid))
        counts = np.maximum(np.rint((high - low) * 2 * self._size / (high - low).max()), 1).astype(int)
        xs, ys = (a + (np.arange(n) + 0.5) * (b - a) / n for a, b, n in zip(low, high, counts, strict=True))
        rows = (np.stack([xs, np.full(len(xs), y)], axis=1) for y in ys[:: -1 if grid.y_up else 1])
        return np.array([self.cells.at(row) for row in rows])

    def _mesh(self, mesh: NavMesh) -> Canvas:
        vertices, names = np.asarray(mesh.vertices, np.float64), list(mesh.terrains)
        canvas = self._canvas_round(vertices)
        for polygon in mesh.polygons:
            canvas.polygon(vertices[list(polygon)], FLOOR, EDGE)
        for number, outline in map_parts.mesh_patches(mesh):
            canvas.polygon(outline, self._colours[names[number]])
        return canvas

    def _graph(self, graph: WaypointGraph) -> Canvas:
        points = map_parts.on_ground(np.asarray(graph.points, np.float64), self._ground)
        canvas = self._canvas_round(points)
        for source, target, _ in zip(*graph_of(graph), strict=True):
            canvas.path(points[[source, target]], EDGE, 1.5)
        canvas.points(points, FLOOR, 6)
        return canvas

    def _canvas_round(self, points: Floats) -> Canvas:
        corners = points if len(points) else np.zeros((1, 2))
        return Canvas(corners.min(axis=0), corners.max(axis=0), background=WALL, size=self._size)

    def _draw_links(self, canvas: Canvas) -> None:
        links = self._level.links
        self._link_colours = link_colours([*self._link_colours, *(link.type for link in links)])
        width, opacity = (2.0, 255) if len(links) <= _MANY_LINKS else (1.0, 170)
        for link in links:
            ends = map_parts.on_ground(np.array([list(link.start), list(link.end)]), self._ground)
            paint = (*self._link_colours[link.type], opacity if link.is_open else _SHUT_OPACITY)
            canvas.arrow(ends, paint, width, both_ways=link.both_ways, arched=link.type == "jump")


def picture_of_map(level: Map) -> Image.Image:
    painter = MapPainter(level)
    image = painter.draw().image()
    return with_legend(image, entries) if (entries := painter.legend()) else image


def picture_of_path(level: Map, path: Path, start: Point, goal: Point, radius: float = 0.0) -> Image.Image:
    """The ends are marked even if there is no path, to show why."""
    painter = MapPainter(level)
    canvas = painter.draw()
    canvas.path(path.array, ROUTE)
    for point, colour in (start, START), (goal, GOAL):
        canvas.points([point], colour)
        if radius:
            canvas.circles([point], radius, colour)
    return with_legend(canvas.image(), entries) if (entries := painter.legend()) else canvas.image()


def _draw_thin_walls(canvas: Canvas, level: Map) -> None:
    for (start, end), is_opaque in zip(*map_parts.thin_walls(level), strict=True):
        width = float(np.clip(np.hypot(*(end - start)) * canvas.scale / 6, 1, 4))
        if is_opaque:
            canvas.path([start, end], WALL, width)
        else:
            for dash in np.linspace(start, end, 6).reshape(3, 2, 2):
                canvas.path(dash, SEE_THROUGH, width)
