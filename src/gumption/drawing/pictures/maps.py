"""How each kind of map looks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gumption.core.errors import UsageError
from gumption.drawing.pictures import map_parts
from gumption.drawing.pictures.canvas import Canvas
from gumption.drawing.pictures.floors import floors_of
from gumption.drawing.pictures.legend import OUTSIDE, LegendEntry, columns_for, side_by_side, with_legend
from gumption.drawing.pictures.palette import (
    FLOOR,
    OBSTACLE,
    WALL,
    link_colours,
    mixed,
    shaded,
    terrain_colours,
)
from gumption.native.arrays import Bools, Floats, Ints
from gumption.navigation.base import Map, Path, Point
from gumption.navigation.grid.cell_map import CellMap, bounds_of
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.mesh.baked import BakedMesh
from gumption.navigation.mesh.navmesh import NavMesh
from gumption.navigation.terrain import BUILT_IN
from gumption.navigation.waypoints import WaypointGraph, graph_of

COSTLY, EDGE, SEE_THROUGH = (190, 160, 110), (176, 180, 186), (30, 140, 170)
ROUTE, START, GOAL = (20, 110, 220), (0, 158, 115), (213, 94, 0)

_FOG = np.array(
    [(*OUTSIDE, 235), (*OUTSIDE, 115), (0, 0, 0, 0)], np.uint8
)  # By the value of `World.visible`.
_SHUT_OPACITY, FAINT = 70, 60
_MOST_NAMED = 16  # Terrains in a legend, and types of link.
_OUTLINED = 8  # The width in pixels from which hexes have outlines.
_MANY_LINKS = 60  # Past this number they are drawn finer.


class MapPainter:
    """Draws a map as it is at each call. y grows downwards, except on a grid with `y_up`.

    A `floor` is the height from which a baked mesh is shown, and None for other maps.
    """

    def __init__(self, level: Map, size: int = 1024, ground: Sequence[int] = (0, 1)) -> None:
        self._level, self._size, self._ground = level, size, map_parts.axes_of(level, ground)
        self._colours = terrain_colours(level.terrains.values())
        self._link_colours = link_colours(link.type for link in level.links)

    def draw(self, floor: float | None = None) -> Canvas:
        level = self._level
        if isinstance(level, CellMap):
            canvas = self._grid(level)
        elif isinstance(level, BakedMesh):
            floor = floors_of(level).heights[0] if floor is None else floor
            canvas = self._floor(level, floor)
        elif isinstance(level, NavMesh):
            canvas = self._mesh(level)
        elif isinstance(level, WaypointGraph):
            canvas = self._graph(level)
        else:
            raise UsageError(f"there is no way to draw a {type(level).__name__}")
        _draw_thin_walls(canvas, level)
        self._draw_obstacles(canvas, floor)
        self._draw_links(canvas, floor)
        return canvas

    def shows(self, floor: float | None, points: Floats) -> Bools:
        """Which points are not hidden on other floors. They have their height last."""
        if floor is None or not isinstance(self._level, BakedMesh):
            return np.ones(len(points), bool)
        return floors_of(self._level).shows(floor, points)

    def legs(self, floor: float | None, path: Floats) -> list[tuple[Floats, bool]]:
        """A path in parts, each with whether it is shown."""
        if floor is None or len(path) < 2:
            return [(path, True)]
        fine = np.vstack([np.linspace(path[:-1], path[1:], 8, False, axis=1).reshape(-1, 3), path[-1:]])
        shown = self.shows(floor, (fine[:-1] + fine[1:]) / 2)
        cuts = [0, *(np.flatnonzero(np.diff(shown)) + 1), len(shown)]
        return [(fine[a : b + 1], bool(shown[a])) for a, b in pairwise(cuts)]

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

    def _floor(self, mesh: BakedMesh, floor: float) -> Canvas:
        floors, names = floors_of(mesh), list(mesh.terrains)
        canvas = self._canvas_round(map_parts.on_ground(mesh.vertices, self._ground))
        for band in floors.in_drawing_order(floor):
            colour = shaded(self._colours[names[band.terrain]], (band.height - floor) / floors.reach)
            canvas.polygon(band.outline, colour, mixed(colour, WALL, 0.25))
        return canvas

    def _draw_obstacles(self, canvas: Canvas, floor: float | None) -> None:
        for one in map_parts.footprints(self._level) if isinstance(self._level, NavMesh) else ():
            heights = one.low, min(max(floor or 0.0, one.low), one.high)
            if self.shows(floor, np.array([(*one.outline.mean(axis=0), z) for z in heights])).any():
                canvas.polygon(one.outline, (*OBSTACLE, 255 if one.opaque else 120), WALL)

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

    def _draw_links(self, canvas: Canvas, floor: float | None) -> None:
        links = self._level.links
        self._link_colours = link_colours([*self._link_colours, *(link.type for link in links)])
        width, opacity = (2.0, 255) if len(links) <= _MANY_LINKS else (1.0, 170)
        for link in links:
            ends = map_parts.on_ground(np.array([list(link.start), list(link.end)]), self._ground)
            if not self.shows(floor, ends).any():
                continue
            paint = (*self._link_colours[link.type], opacity if link.is_open else _SHUT_OPACITY)
            canvas.arrow(ends, paint, width, both_ways=link.both_ways, arched=link.type == "jump")


def floors_to_draw(level: Map | None, floor: float | None) -> Sequence[float | None]:
    """The one that is asked for, or else all of a baked mesh's."""
    if floor is None:
        return floors_of(level).heights if isinstance(level, BakedMesh) else [None]
    if not isinstance(level, BakedMesh):
        raise UsageError("only a baked mesh has floors to choose from")
    if not math.isfinite(floor):
        raise UsageError(f"a floor is a finite height, not {floor}")
    return [floor]


def size_of_each(size: int, count: int) -> int:
    """Pictures that stand side by side take half as much room again as one."""
    return min(size, 3 * size // (2 * columns_for(count)))


def picture_of_map(level: Map, floor: float | None = None) -> Image.Image:
    floors = floors_to_draw(level, floor)
    painter = MapPainter(level, size_of_each(1024, len(floors)))
    return _finished(painter, list(map(painter.draw, floors)), floors)


def picture_of_path(
    level: Map, path: Path, start: Point, goal: Point, radius: float = 0.0, floor: float | None = None
) -> Image.Image:
    """The ends are marked even if there is no path, to show why."""
    floors, axes = floors_to_draw(level, floor), map_parts.axes_of(level, (0, 1))
    painter = MapPainter(level, size_of_each(1024, len(floors)))
    canvases = list(map(painter.draw, floors))
    for canvas, height in zip(canvases, floors, strict=True):
        for leg, shown in painter.legs(height, map_parts.on_ground(path.array, axes)):
            canvas.path(leg, ROUTE if shown else (*ROUTE, FAINT))
        for point, colour in (start, START), (goal, GOAL):
            place = map_parts.on_ground(np.array([list(point)], np.float64), axes)
            paint = colour if painter.shows(height, place)[0] else (*colour, FAINT)
            canvas.points(place, paint)
            if radius:
                canvas.circles(place, radius, paint)
    return _finished(painter, canvases, floors)


def _finished(painter: MapPainter, canvases: list[Canvas], floors: Sequence[float | None]) -> Image.Image:
    image = side_by_side([canvas.image() for canvas in canvases], floors)
    return with_legend(image, entries) if (entries := painter.legend()) else image


def _draw_thin_walls(canvas: Canvas, level: Map) -> None:
    for (start, end), is_opaque in zip(*map_parts.thin_walls(level), strict=True):
        width = float(np.clip(np.hypot(*(end - start)) * canvas.scale / 6, 1, 4))
        if is_opaque:
            canvas.path([start, end], WALL, width)
        else:
            for dash in np.linspace(start, end, 6).reshape(3, 2, 2):
                canvas.path(dash, SEE_THROUGH, width)
