"""An animated GIF that is encoded frame by frame.

Pillow's own writer keeps every frame until the end. This keeps one, and the compressed changes.
"""

from __future__ import annotations

import math

import numpy as np
from PIL import GifImagePlugin, Image

from gumption.drawing.pictures.renderer import Renderer
from gumption.world.world import World

MOST_FRAMES = 300
_SIZE = 800
# In seconds. Frames that would be further apart than the longest delay play faster than the game.
_SHORTEST_DELAY, _LONGEST_DELAY, _LAST_DELAY = 1 / 15, 0.2, 1.5
_TRANSPARENT = 255


class GifEncoder:
    """Encodes the world as it is now, and the next `ticks` ticks. Call `after_tick` after each."""

    def __init__(
        self,
        world: World,
        ticks: int,
        fog: str | None = None,
        floor: float | None = None,
        follow: int | str | None = None,
    ) -> None:
        self._renderer, self._ticks, self._tick = Renderer(world, _SIZE, fog, floor, follow), ticks, 0
        self._stride = max(
            math.ceil(ticks / (MOST_FRAMES - 1)), math.ceil(world.tick_rate * _SHORTEST_DELAY - 1e-9)
        )
        self._delay = min(self._stride / world.tick_rate, _LONGEST_DELAY)
        self._data = bytearray()
        self._last: np.ndarray | None = None
        self._frames = 0
        self._add_frame()

    def after_tick(self) -> None:
        self._tick += 1
        if self._tick % self._stride == 0 or self._tick == self._ticks:
            self._add_frame()

    def gif(self) -> bytes:
        return bytes(self._data) + b";"

    def _add_frame(self) -> None:
        pixels = np.asarray(self._renderer.render().convert("RGBX")).view("<u4")[:, :, 0]
        changed = np.ones(pixels.shape, bool) if self._last is None else pixels != self._last
        indices = np.full(pixels.shape, _TRANSPARENT, np.uint8)
        palette, indices[changed] = _quantise(pixels[changed])
        frame = Image.fromarray(indices)
        frame.putpalette(palette.ljust(768, b"\0"))
        if self._last is None:
            self._data += b"".join(GifImagePlugin.getheader(frame.copy(), info={"loop": 0})[0])
        # A GIF counts in hundredths, so the rounding is carried over to keep the speed exact.
        start, end = (round(100 * self._delay * n) for n in (self._frames, self._frames + 1))
        delay = 1000 * _LAST_DELAY if self._tick == self._ticks else 10 * (end - start)
        options = {
            "duration": delay,
            "transparency": _TRANSPARENT,
            "disposal": 1,
            "include_color_table": True,
        }
        parts = GifImagePlugin.getdata(frame, **options)  # type: ignore[arg-type]
        self._data += b"".join(parts)
        parts.clear()  # Older versions of Pillow keep this list alive.
        self._last, self._frames = pixels, self._frames + 1


def _quantise(pixels: np.ndarray) -> tuple[bytes, np.ndarray]:
    """Greedily adds the colour with the largest total error, so flat areas stay exact and nothing leaves a trail."""
    colours, which, counts = np.unique(pixels, return_inverse=True, return_counts=True)
    channels = colours.view(np.uint8).reshape(-1, 4)[:, :3]
    wide = np.ascontiguousarray(channels.T, np.int32)
    errors, nearest = np.full(len(colours), 1 << 20), np.zeros(len(colours), np.uint8)
    chosen: list[int] = []
    while len(chosen) < _TRANSPARENT and errors.any():
        worst = int((errors * counts).argmax())
        distances = ((wide - wide[:, worst, None]) ** 2).sum(axis=0)
        nearest[distances < errors] = len(chosen)
        errors = np.minimum(errors, distances)
        chosen.append(worst)
    return channels[chosen].tobytes(), nearest[which]
