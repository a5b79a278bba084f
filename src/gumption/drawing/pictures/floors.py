"""What is seen of a baked mesh from just above one of its floors."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from gumption.native.arrays import Bools, Floats
from gumption.navigation.mesh.baked import BakedMesh
from gumption.navigation.mesh.navmesh import labelled_surface, surface_of
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.terrain import FLOOR

_REACH = 0.6  # In headrooms: how far above or below a floor's height a thing is still on it.
_BANDS_IN_HEADROOM, _MOST_BANDS = 8, 96
_MOST_FLOORS, _LEAST_SHARE = 6, 0.02
_PIXELS = 512  # Across the image that holds the height of what is seen.


class Band(NamedTuple):
    """A part of a polygon that is all at about one height."""

    height: float
    terrain: int
    outline: Floats


class Floors:
    """From a height, each place shows its highest ground up to `reach` above that, or else its lowest."""

    def __init__(self, surface: Surface, headroom: float, has_terrain: bool) -> None:
        mesh = surface.topology
        outlines = np.split(mesh.vertices[mesh.corners], mesh.first[1:-1]) if len(mesh.corners) else []
        terrains = surface.terrains.tolist() if has_terrain else [FLOOR] * len(outlines)
        corners = np.concatenate(outlines) if outlines else np.zeros((1, 3))
        self._low, extent = corners.min(axis=0), np.ptp(corners, axis=0)
        self._scale = (_PIXELS - 1) / (float(extent[:2].max()) or 1.0)
        self.reach = _REACH * headroom
        step = max(headroom / _BANDS_IN_HEADROOM, float(extent[2]) / _MOST_BANDS)
        bands = (
            Band(float(part[:, 2].mean()), terrain, part[:, :2])
            for outline, terrain in zip(outlines, terrains, strict=False)
            for part in _sliced(outline, step)
        )
        self.bands = sorted(bands, key=lambda band: band.height)
        self._heights = np.array([band.height for band in self.bands])
        self._seen = lru_cache(2 * _MOST_FLOORS)(self._heights_seen)

    @cached_property
    def heights(self) -> list[float]:
        """Rising: those of the largest floors, which between them show nearly all the ground."""
        areas = np.array([_area(band.outline) for band in self.bands])
        middles = np.array([(*band.outline.mean(axis=0), band.height) for band in self.bands])
        least, found = _LEAST_SHARE * areas.sum(), list[float]()
        while areas.sum() > least and len(found) < _MOST_FLOORS:
            levels = np.rint((self._heights - self._low[2]) / (self.reach / 4)).astype(np.int64)
            which = np.unique(levels, return_inverse=True)[1]
            commonest = which == np.bincount(which, areas).argmax()
            height = float(self._heights[(areas * commonest).argmax()])
            found.append(round(height, 2 - math.floor(math.log10(self.reach))) + 0.0)
            areas[self.shows(height, middles)] = 0
        return sorted(found) or [0.0]

    def in_drawing_order(self, floor: float) -> list[Band]:
        return self._ordered(self._count_under(floor))

    def shows(self, floor: float, points: Floats) -> Bools:
        """Which points, with their height last, are on this floor or on other ground that is seen from it."""
        with np.errstate(all="ignore"):
            cells = np.nan_to_num((points[:, :2] - self._low[:2]) * self._scale)
            x, y = cells.clip(0, _PIXELS - 1).astype(int).T
            ground = self._seen(self._count_under(floor))[y, x]
            return np.asarray(np.fmin(abs(points[:, 2] - floor), abs(points[:, 2] - ground)) <= self.reach)

    def _count_under(self, floor: float) -> int:
        return int(np.searchsorted(self._heights, floor + self.reach, "right"))

    def _ordered(self, under: int) -> list[Band]:
        return self.bands[under:][::-1] + self.bands[:under]

    def _heights_seen(self, under: int) -> Floats:
        from PIL import (  # The inspector imports this module in the browser, which has no Pillow.
            Image,
            ImageDraw,
        )

        image = Image.new("F", (_PIXELS, _PIXELS), math.nan)
        draw = ImageDraw.Draw(image)
        for band in self._ordered(under):
            draw.polygon(((band.outline - self._low[:2]) * self._scale).ravel().tolist(), band.height)
        return np.asarray(image)


def floors_of(mesh: BakedMesh) -> Floors:
    surface = labelled_surface(mesh)
    return _floors(surface, mesh.height, surface is not surface_of(mesh))


_floors = lru_cache(2)(Floors)


def _sliced(outline: Floats, step: float) -> Iterator[Floats]:
    low, high = outline[:, 2].min(), outline[:, 2].max()
    if high - low > step:
        for level in range(math.floor(low / step) + 1, math.ceil(high / step)):
            rises = (outline[:, 2] - level * step).tolist()
            under, over = [], []
            for i, rise in enumerate(rises):
                if rises[i - 1] * rise < 0:
                    crossing = outline[i] + (outline[i - 1] - outline[i]) * rise / (rise - rises[i - 1])
                    under.append(crossing)
                    over.append(crossing)
                if rise <= 0:
                    under.append(outline[i])
                if rise >= 0:
                    over.append(outline[i])
            if len(under) >= 3 and len(over) >= 3:
                yield np.array(under)
                outline = np.array(over)
    yield outline


def _area(outline: Floats) -> float:
    x, y = (outline - outline[0]).T
    return abs(float(x[:-1] @ y[1:] - y[:-1] @ x[1:])) / 2
