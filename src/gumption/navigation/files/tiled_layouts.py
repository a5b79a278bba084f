"""Where the tiles of an orthogonal, isometric or staggered map lie, on the screen and on a grid."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from gumption.native.arrays import Bools, Floats, Ints
from gumption.navigation.files.tiled_records import EditorObject
from gumption.navigation.files.tiled_shapes import BOX, NO_EDGES, ON_EDGE, Bounds, covered
from gumption.navigation.grid.cell_map import CellMap
from gumption.navigation.grid.grid import Grid


class TileLayout:
    """Orthogonal tiles. A *tile* is a column and row of the editor, and a *cell* one of the grid.

    Points that are not said to be pixels are measured in cells. An `extent` is in tiles, and `bounds` in cells.
    """

    anchor = "bottomleft"  # Of a tile object, unless its tileset says.
    outline = BOX  # Of a cell, in the box round it.
    is_orthogonal, is_hexagonal = True, False

    def __init__(self, tile: Any) -> None:
        self.tile: Floats = np.array(tile, np.float64)
        self.unit = self.tile  # The pixels of an object's width and height that make a cell.

    def on_screen(self, stored: Floats) -> Floats:
        """An object's coordinates as pixels."""
        return stored

    def placed(self, pixels: Floats) -> Floats:
        return pixels / self.tile

    def corner(self, cell: Ints) -> Floats:
        """The top left pixel of the box round a cell."""
        return cell * self.tile

    def cells(self, tiles: Ints) -> Ints:
        return tiles

    def tiles(self, cells: Ints) -> Ints:
        return cells

    def moved(self, cells: Ints, pixels: Floats) -> Ints:
        shift = self.placed(pixels) - self.placed(np.zeros(2))
        return cells + np.ceil(shift - 0.5).astype(np.int64)

    def alike(self, cells: Ints) -> list[tuple[Ints, Ints]]:
        """Groups in which a shape covers the same steps from every cell: one cell, and the steps to the members."""
        return [(np.zeros(2, np.int64), cells)]

    def reach(self, points: Floats, closed: bool) -> Floats:
        """Corners, in tiles, that an infinite map must include to hold a shape."""
        return points if closed else np.concatenate([points, np.floor(points) + 1])

    def bounds(self, extent: Bounds) -> Bounds:
        return extent

    def beyond(self, extent: Bounds) -> Bools | None:
        """Which of the grid's cells, if any, are no part of the map."""
        return None

    def covered(self, points: Floats, closed: bool, bounds: Bounds) -> Ints:
        return covered(points, closed, bounds)

    def edges(self, start: Floats, end: Floats, bounds: Bounds) -> Ints | None:
        """The pairs of cells between which a segment runs, or None if it does not keep to their edges."""
        for across, along in (0, 1), (1, 0):
            line = round(start[across])
            if max(abs(start[across] - line), abs(end[across] - line)) <= ON_EDGE:
                low, high = sorted((start[along], end[along]))
                first = max(int(np.floor(low + ON_EDGE)), bounds[along])
                last = min(int(np.ceil(high - ON_EDGE)), bounds[along + 2])
                if first >= last:
                    return NO_EDGES
                pairs = np.empty((last - first, 2, 2), np.int64)
                pairs[:, :, along], pairs[:, :, across] = np.arange(first, last)[:, None], (line - 1, line)
                return pairs
        return None

    def in_world(self, points: Floats) -> Floats:
        """In units of `cell_size`, with y downwards."""
        return points

    def box(self, bounds: Bounds) -> tuple[float, float, float, float]:
        """Round these cells, in the units of `in_world`."""
        return bounds

    def grid(self, cells: Floats, bounds: Bounds, neighbours: Any, **options: Any) -> CellMap:
        return Grid(cells, neighbours=8 if neighbours is None else neighbours, **options)


class IsometricLayout(TileLayout):
    """Pixels count from the top corner of the first tile."""

    anchor, is_orthogonal = "bottom", False
    outline = np.array([[0.5, 0.0], [1.0, 0.5], [0.5, 1.0], [0.0, 0.5]])

    def __init__(self, tile: Any) -> None:
        super().__init__(tile)
        self.unit, self._top = self.tile[[1, 1]], np.zeros(2)

    def on_screen(self, stored: Floats) -> Floats:
        return self._projected(stored / self.tile[1])

    def placed(self, pixels: Floats) -> Floats:
        x, y = ((pixels - self._top) / self.tile).T
        # Rounded, so that a point on the edge of a cell is still on it after its way to the screen and back.
        return np.round(np.stack([y + x, y - x], axis=-1), 9)

    def corner(self, cell: Ints) -> Floats:
        return self._projected(cell) + self._top - (self.tile[0] / 2, 0)

    def _projected(self, points: Any) -> Floats:
        u, v = points.T
        pixels: Floats = np.stack([u - v, u + v], axis=-1) * self.tile / 2
        return pixels


class StaggeredLayout(IsometricLayout):
    """The tiles' diamonds are the cells, so the map lies aslant in its grid."""

    anchor = "bottomleft"

    def __init__(self, top: EditorObject, tile: Any) -> None:
        super().__init__(even_tile(top, tile))
        self._across, self._is_even = stagger_of(top)
        self._top = self.tile * (0.5, 0)
        self._top[1 - self._across] += self._is_even * self.tile[1 - self._across] / 2

    def on_screen(self, stored: Floats) -> Floats:
        return stored

    def cells(self, tiles: Ints) -> Ints:
        halves = tiles.copy()  # Half tiles from the first one.
        halves[..., 1 - self._across] = 2 * tiles[..., 1 - self._across] + self._indent(tiles)
        x, y = halves[..., 0], halves[..., 1]
        return np.stack([y + x, y - x], axis=-1) // 2

    def tiles(self, cells: Ints) -> Ints:
        u, v = cells[..., 0], cells[..., 1]
        tiles: Ints = np.stack([u - v, u + v], axis=-1)
        tiles[..., 1 - self._across] = (tiles[..., 1 - self._across] - self._indent(tiles)) // 2
        return tiles

    def reach(self, points: Floats, closed: bool) -> Floats:
        tiles = self.tiles(np.floor(points).astype(np.int64))
        return np.concatenate([tiles, tiles + 1.0])

    def bounds(self, extent: Bounds) -> Bounds:
        sides = [
            np.clip([low, low + 1, high - 2, high - 1], low, high - 1)
            for low, high in (extent[::2], extent[1::2])
        ]
        cells = self.cells(np.array(list(itertools.product(*sides))))
        (left, top), (right, bottom) = cells.min(axis=0).tolist(), (cells.max(axis=0) + 1).tolist()
        return left, top, right, bottom

    def beyond(self, extent: Bounds) -> Bools | None:
        left, top, right, bottom = self.bounds(extent)
        outside = np.ones((bottom - top, right - left), bool)
        tiles = np.mgrid[extent[0] : extent[2], extent[1] : extent[3]].reshape(2, -1).T
        columns, rows = (self.cells(tiles) - (left, top)).T
        outside[rows, columns] = False
        return outside

    def _indent(self, tiles: Ints) -> Ints:
        return tiles[..., self._across] % 2 * (-1 if self._is_even else 1)


def stagger_of(top: EditorObject) -> tuple[int, bool]:
    """The axis along which moved and unmoved lines of tiles alternate, and whether the even ones are moved."""
    if (axis := top.text("staggeraxis") or "y") not in ("x", "y"):
        raise top.wrong("staggeraxis", "x or y")
    if (index := top.text("staggerindex") or "odd") not in ("odd", "even"):
        raise top.wrong("staggerindex", "odd or even")
    return "xy".index(axis), index == "even"


def even_tile(top: EditorObject, tile: Any) -> Floats:
    """Tiled rounds the size of a staggered tile down, so that half of it is whole pixels."""
    for key, pixels in zip(("tilewidth", "tileheight"), tile, strict=True):
        if pixels < 2:
            raise top.wrong(key, "2 or more on a staggered or hexagonal map")
    return np.array(tile, np.float64) // 2 * 2
