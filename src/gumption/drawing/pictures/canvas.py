"""A picture that is drawn on in world coordinates."""

from __future__ import annotations

import copy
import io
import math
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gumption.core.errors import UsageError, reason_of
from gumption.drawing.pictures.palette import Colour
from gumption.native.arrays import Floats

Paint: TypeAlias = Colour | tuple[int, int, int, int]  # The fourth is opacity.
Points: TypeAlias = Floats | Sequence[Any]

# Pillow has no antialiasing, so everything is drawn this many times larger and then reduced.
_OVERSAMPLING = 2
_MARGIN = 12
# How far outside the picture a point may lie, in pixels, before Pillow's integers are at risk.
_FAR = 1e6
_LABEL_SIZE, _LONGEST_CAPTION = 12, 32


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def caption(text: str) -> str:
    """A name as one short line."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[: _LONGEST_CAPTION + 1])
    return line if len(line) <= _LONGEST_CAPTION else line[: _LONGEST_CAPTION - 3] + "..."


def save_png(image: Image.Image, path: str | os.PathLike[str]) -> None:
    data = io.BytesIO()
    image.save(data, "PNG")
    write_file(path, data.getvalue())


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    try:
        Path(path).write_bytes(data)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot write {path}: {reason_of(error)}") from None


class Canvas:
    """Shows the box from `low` to `high`, whose longer side takes `size` pixels.

    Positions and radii are in the world's units, and widths and sizes in pixels. Of a 3D point, x and y are
    drawn. A point that is not finite is left out.
    """

    def __init__(
        self, low: Points, high: Points, *, background: Colour, size: int = 1024, y_up: bool = False
    ) -> None:
        self._low = np.array(low[:2], np.float64)
        extent = np.array(high[:2], np.float64) - self._low
        self._scale = size * _OVERSAMPLING / (float(extent.max()) or 1.0)
        width, height = ((round(side * self._scale / _OVERSAMPLING) + 2 * _MARGIN) for side in extent)
        self._y_up = y_up
        self._image = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), background)
        self._draw = ImageDraw.Draw(self._image, "RGBA")
        self._labels: list[tuple[float, float, float, float]] = []
        self.scale = self._scale / _OVERSAMPLING  # Pixels to a unit.
        self.diagonal = math.hypot(width, height) / self.scale

    def copy(self) -> Canvas:
        other: Canvas = copy.copy(self)
        other._image, other._labels = self._image.copy(), [*self._labels]
        other._draw = ImageDraw.Draw(other._image, "RGBA")
        return other

    def cells(self, colours: np.ndarray[Any, np.dtype[np.uint8]], low: Points, high: Points) -> None:
        """Stretch an array of shape (rows, columns, 4) over a box. Row 0 is at the top of the picture."""
        corners = np.rint(self._pixels([low, high])).astype(int)
        (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        width, height = max(right - left, 1), max(bottom - top, 1)
        # Averaging keeps thin walls visible where there are more cells than pixels.
        method = Image.Resampling.NEAREST if width >= colours.shape[1] else Image.Resampling.BOX
        layer = Image.fromarray(colours).resize((width, height), method)
        self._image.paste(layer, (left, top), layer)

    def polygon(self, points: Points, fill: Paint, outline: Paint | None = None) -> None:
        if len(corners := self._pixels(points)) >= 3:
            self._draw.polygon(corners.ravel().tolist(), fill, outline)

    def path(self, points: Points, colour: Paint, width: float = 2.5) -> None:
        if len(corners := self._pixels(points)) >= 2:
            self._draw.line(corners.ravel().tolist(), colour, round(width * _OVERSAMPLING), "curve")

    def arrow(self, ends: Points, colour: Paint, width: float, *, both_ways: bool, arched: bool) -> None:
        """An arch rises towards the top of the picture."""
        start, end = self._pixels(ends)
        bend = (start + end) / 2 - (0, 0.4 * abs(end[0] - start[0]) * arched)
        shares = np.linspace(0, 1, 17 if arched else 2)[:, None]
        line = (1 - shares) ** 2 * start + 2 * shares * (1 - shares) * bend + shares**2 * end
        self._draw.line(line.ravel().tolist(), colour, round(width * _OVERSAMPLING))
        length = min((4 + 3.5 * width) * _OVERSAMPLING, math.dist(start, end) / 2.5)
        for tip in (end, start)[: 1 + both_ways]:
            back = (bend - tip) * length / (math.dist(bend, tip) or 1.0)
            aside = back[::-1] * (0.45, -0.45)
            self._draw.polygon([*tip, *(tip + back + aside), *(tip + back - aside)], colour)

    def points(self, points: Points, colour: Paint, size: float = 10.0) -> None:
        reach = min(size * _OVERSAMPLING / 2, 4 * max(self._image.size))
        for x, y in self._pixels(points).tolist():
            self._draw.ellipse((x - reach, y - reach, x + reach, y + reach), colour)

    def squares(self, points: Points, colour: Paint, size: float) -> None:
        reach = size * _OVERSAMPLING / 2
        for x, y in self._pixels(points).tolist():
            self._draw.rectangle((x - reach, y - reach, x + reach, y + reach), colour)

    def label(self, point: Floats, text: str, colour: Colour, halo: Colour, gap: float) -> None:
        """Above the point, or wherever near it no earlier label is in the way."""
        face, text, gap = font(_LABEL_SIZE * _OVERSAMPLING), caption(text), gap * _OVERSAMPLING
        width, height = face.getlength(text), (_LABEL_SIZE + 3) * _OVERSAMPLING
        for x, y in self._pixels([point]).tolist():
            if not (0 <= x < self._image.width and 0 <= y < self._image.height):
                return
            left = max(min(x - width / 2, self._image.width - width), 0)
            tops = [top for n in range(3) for top in (y - gap - height * (n + 1), y + gap + height * n)]
            free = (
                top
                for top in tops
                if 0 <= top <= self._image.height - height
                and not any(
                    left < x2 and x1 < left + width and top < y2 - 1 and y1 + 1 < top + height
                    for x1, y1, x2, y2 in self._labels
                )
            )
            if (top := next(free, None)) is not None:
                self._labels.append((left, top, left + width, top + height))
                self._draw.text((left, top), text, colour, face, stroke_width=3, stroke_fill=halo)

    def circles(self, centres: Points, radius: float, colour: Paint, width: float = 1.5) -> None:
        if (reach := radius * self._scale) > 4 * max(self._image.size):
            return
        for x, y in self._pixels(centres).tolist():
            box = (x - reach, y - reach, x + reach, y + reach)
            self._draw.ellipse(box, None, colour, round(width * _OVERSAMPLING))

    def image(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)

    def _pixels(self, points: Points) -> Floats:
        if not len(points):
            return np.empty((0, 2))
        rows = points if isinstance(points, np.ndarray) else [list(point)[:2] for point in points]
        places = np.asarray(rows, np.float64)[:, :2]
        with np.errstate(over="ignore"):
            pixels = (places[np.isfinite(places).all(axis=1)] - self._low) * self._scale
        pixels += _MARGIN * _OVERSAMPLING
        if self._y_up:
            pixels[:, 1] = self._image.height - pixels[:, 1]
        return pixels.clip(-_FAR, _FAR)
