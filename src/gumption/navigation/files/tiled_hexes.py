"""Where the tiles of a hexagonal map lie, on the screen and on a grid."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from gumption.core.errors import UsageError
from gumption.native.arrays import Floats, Ints
from gumption.navigation.files.tiled_layouts import TileLayout, even_tile, stagger_of
from gumption.navigation.files.tiled_records import EditorObject
from gumption.navigation.files.tiled_shapes import ON_EDGE, SLACK, Bounds
from gumption.navigation.grid.cell_map import CellMap
from gumption.navigation.grid.cells import ROW_HEIGHT
from gumption.navigation.grid.hex_grid import HexGrid


class HexLayout(TileLayout):
    """A *lane* is a row of pointy hexes or a column of flat ones.

    A cell's centre is its column and row plus a half, and a further half along a lane that is moved.
    """

    is_orthogonal, is_hexagonal = False, True

    def __init__(self, top: EditorObject, tile: Any) -> None:
        super().__init__(even_tile(top, tile))
        self._across, self._is_even = stagger_of(top)
        self._along = 1 - self._across
        if (side := top.whole("hexsidelength")) > tile[self._across]:
            name = ("width", "height")[self._across]
            raise top.wrong("hexsidelength", f"at most the tiles' {name}, {tile[self._across]}")
        tip = (tile[self._across] - side) // 2
        self.tile[self._across], self.unit = side + 2 * tip, self.tile[[self._along] * 2]
        self._step = self._pair(self.tile[self._along], side + tip)
        self._half_side = k = side / 2 / (side + tip)
        self._corners = self._pair([0, 0.5, 0.5, 0, -0.5, -0.5], [k - 1, -k, k, 1 - k, k, -k])
        self.outline = self._corners * self._step / self.tile + 0.5

    def placed(self, pixels: Floats) -> Floats:
        return (pixels - self.tile / 2) / self._step + 0.5

    def corner(self, cell: Ints) -> Floats:
        return (self._centres(cell) - 0.5) * self._step

    def moved(self, cells: Ints, pixels: Floats) -> Ints:
        return self._cells_at(self._centres(cells) + pixels / self._step) if pixels.any() else cells

    def alike(self, cells: Ints) -> list[tuple[Ints, Ints]]:
        firsts = [self._pair(0, lane).astype(np.int64) for lane in (0, 1)]
        groups = [(first, cells[cells[:, self._across] % 2 == first.sum()] - first) for first in firsts]
        return [group for group in groups if len(group[1])]

    def reach(self, points: Floats, closed: bool) -> Floats:
        cells = self._cells_at(points)
        return np.concatenate([cells, cells + 1.0])

    def covered(self, points: Floats, closed: bool, bounds: Bounds) -> Ints:
        if not closed:
            # A line along an edge must block one of its cells.
            points = points + SLACK * np.array([7.0, 3.0])
        low, high = self._near(points, bounds)
        crossed, inside = np.zeros((2, *(high - low)), bool)
        centres = self._centres(np.moveaxis(np.mgrid[low[0] : high[0], low[1] : high[1]], 0, -1))
        corners = self._corners * (1 - 2 * SLACK)
        sides = (np.roll(corners, -1, axis=0) - corners)[:3]
        for a, b in itertools.pairwise([*points, points[0 if closed else -1]]):
            (left, top), (right, bottom) = np.subtract(self._near(np.array([a, b]), bounds), low)
            near = centres[left:right, top:bottom]
            touches = np.ones(near.shape[:2], bool)
            # They overlap unless a line parts them, which is parallel to a side of the hex or to the segment.
            for dx, dy in (*sides, b - a):
                ends = a[0] * dy - a[1] * dx, b[0] * dy - b[1] * dx
                half = (corners[:, 0] * dy - corners[:, 1] * dx).max()
                middles = near[..., 0] * dy - near[..., 1] * dx
                touches &= (middles - half <= max(ends)) & (middles + half >= min(ends))
            crossed[left:right, top:bottom] |= touches
            if closed and a[1] != b[1]:
                xs, ys = centres[:, top:bottom, 0], centres[:, top:bottom, 1]
                crossing = a[0] + (ys - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
                inside[:, top:bottom] ^= ((a[1] <= ys) != (b[1] <= ys)) & (xs < crossing)
        return np.argwhere(crossed | inside) + low

    def edges(self, start: Floats, end: Floats, bounds: Bounds) -> Ints | None:
        cell = self._cells_at((start + end) / 2)
        centre = self._centres(cell)
        for a, b in itertools.pairwise(centre + self._corners[[0, 1, 2, 3, 4, 5, 0]]):
            if length := ((b - a) * (b - a)).sum():
                ends = np.array([start, end]) - a
                shares = np.clip((ends * (b - a)).sum(axis=1) / length, 0, 1)
                if abs(ends - shares[:, None] * (b - a)).max() <= ON_EDGE:
                    return np.array([[cell, self._cells_at(a + b - centre)]])
        return None

    def in_world(self, points: Floats) -> Floats:
        """The tips and the sides are stretched separately, which makes each drawn hex a regular one."""
        lanes, shares = np.divmod(points[..., self._across], 1)
        knots = [0, 0.5 - self._half_side, 0.5, 0.5 + self._half_side, 1]
        across = lanes + np.where(shares == 0.5, 4, np.interp(shares, knots, [1, 2, 4, 6, 7])) / 6
        return self._pair(points[..., self._along], across * ROW_HEIGHT)

    def box(self, bounds: Bounds) -> tuple[float, float, float, float]:
        first, last = bounds[self._across], bounds[self._across + 2]
        indents = self._indent(np.arange(first, min(first + 2, last)))
        left, top = self._pair(bounds[self._along] + indents.min(), first * ROW_HEIGHT).tolist()
        right, bottom = self._pair(
            bounds[self._along + 2] + indents.max(), (last + 1 / 3) * ROW_HEIGHT
        ).tolist()
        return left, top, right, bottom

    def grid(self, cells: Floats, bounds: Bounds, neighbours: Any, **options: Any) -> CellMap:
        if neighbours not in (None, 6):
            raise UsageError(f"a hex has 6 neighbours, so this map cannot take neighbours={neighbours!r}")
        return HexGrid(
            cells,
            orientation="pointy" if self._across else "flat",
            stagger="even" if self._indent(bounds[self._across]) else "odd",
            **options,
        )

    def _pair(self, along: Any, across: Any) -> Floats:
        return np.stack([along, across] if self._across else [across, along], axis=-1).astype(np.float64)

    def _indent(self, lanes: Any) -> Any:
        return (lanes + self._is_even) % 2 / 2

    def _centres(self, cells: Ints) -> Floats:
        lanes = cells[..., self._across]
        return self._pair(cells[..., self._along] + self._indent(lanes), lanes) + 0.5

    def _cells_at(self, points: Floats) -> Ints:
        first, found, gaps = np.floor(points[..., self._across] - 0.5), [], []
        for lanes in first, first + 1:
            cells = self._pair(np.floor(points[..., self._along] - self._indent(lanes)), lanes).astype(
                np.int64
            )
            gap = self.in_world(self._centres(cells)) - self.in_world(points)
            found.append(cells)
            gaps.append((gap * gap).sum(axis=-1, keepdims=True))
        return np.where(gaps[0] <= gaps[1], *found)

    def _near(self, points: Floats, bounds: Bounds) -> tuple[Ints, Ints]:
        low, high = np.floor(points.min(axis=0)) - 1, np.floor(points.max(axis=0)) + 2
        low, high = np.clip([low, high], bounds[:2], bounds[2:]).astype(np.int64)
        return low, high
