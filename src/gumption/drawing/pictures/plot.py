"""Means and their intervals against one parameter, in a panel for each measure."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from PIL import Image, ImageDraw

from gumption.drawing.pictures.canvas import font

_SCALE = 3  # Pillow has no antialiasing, so the plot is drawn larger and then reduced.
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM, _LINE = 560, 340, 72, 24, 36, 56, 20
_BLACK, _GRID = "#222222", "#e2e2e2"
# Okabe and Ito's palette, which the colour-blind can tell apart. Later lines repeat them with other marks.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKER_SIDES = (24, 4, 3, 5)


class Panel(NamedTuple):
    """A line has a mean, a low and a high for each place along the axis. Any of them may be None."""

    title: str
    lines: Sequence[Sequence[Sequence[Any]]]


class _Figure:
    def __init__(self, width: int, height: int) -> None:
        self.image = Image.new("RGB", (width * _SCALE, height * _SCALE), "white")
        self._draw = ImageDraw.Draw(self.image)

    def text(self, x: float, y: float, text: str, anchor: str, max_width: float, size: int = 13) -> None:
        """Text that is too wide is shortened in the middle."""
        text = whole = "".join(letter if letter.isprintable() else " " for letter in text)
        kept = min(len(whole) // 2, 100)
        while kept and self.length(text, size) > max_width:
            text, kept = f"{whole[:kept]}...{whole[-kept:]}", kept - 1
        self._draw.text((x * _SCALE, y * _SCALE), text, _BLACK, font(size * _SCALE), anchor)

    def length(self, text: str, size: int = 13) -> float:
        return float(font(size * _SCALE).getlength(text)) / _SCALE

    def line(self, points: Sequence[tuple[float, float]], colour: str, width: float = 1) -> None:
        self._draw.line([(x * _SCALE, y * _SCALE) for x, y in points], colour, round(width * _SCALE))

    def mark(self, x: float, y: float, line: int) -> None:
        shape, colour = divmod(line, len(_COLOURS))
        circle = x * _SCALE, y * _SCALE, (5 if shape else 4) * _SCALE
        self._draw.regular_polygon(circle, _MARKER_SIDES[shape % len(_MARKER_SIDES)], fill=_COLOURS[colour])


def plot(
    heading: str,
    across: str,
    labels: Sequence[str],
    places: Sequence[float] | None,
    legend: Sequence[str],
    panels: Sequence[Panel],
) -> Image.Image:
    """Without `places`, the labels are spaced evenly and their points are not joined."""
    columns = 1 if len(panels) <= 1 else 2
    names = [name for name in legend if name]
    width, top = columns * _WIDTH, 40 + _LINE * len(names)
    figure = _Figure(width, top + math.ceil(len(panels) / columns) * _HEIGHT)
    figure.text(16, 20, heading, "lm", width - 32, 16)
    for line, name in enumerate(names):
        figure.mark(22, 46 + _LINE * line, line)
        figure.text(34, 46 + _LINE * line, name, "lm", width - 50)
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        left, bottom = column * _WIDTH + _LEFT, top + (row + 1) * _HEIGHT - _BOTTOM
        xs = _x_axis(figure, left, bottom, across, labels, places)
        _panel(figure, left, bottom, xs, panel, joined=places is not None)
    return figure.image.reduce(_SCALE)


def _x_axis(
    figure: _Figure,
    left: float,
    bottom: float,
    name: str,
    labels: Sequence[str],
    places: Sequence[float] | None,
) -> list[float]:
    max_width = _WIDTH - _LEFT - _RIGHT
    at = places or range(len(labels))
    low, span, margin = min(at), max(at) - min(at), 30 if places else max_width / len(labels) / 2
    xs = [left + margin + (max_width - 2 * margin) * ((x - low) / span if span else 0.5) for x in at]
    free, longest = -math.inf, 90 if places else max(max_width / len(labels) - 10, 50)
    for x, label in sorted(zip(xs, labels, strict=True)):
        figure.line([(x, bottom), (x, bottom + 4)], _BLACK)
        if x - (half := min(figure.length(label), longest) / 2) > free:
            figure.text(x, bottom + 15, label, "mm", longest)
            free = x + half + 6
    figure.text(left + max_width / 2, bottom + 37, name, "mm", max_width)
    return xs


def _panel(
    figure: _Figure, left: float, bottom: float, xs: Sequence[float], panel: Panel, joined: bool
) -> None:
    right, height = left + _WIDTH - _LEFT - _RIGHT, _HEIGHT - _TOP - _BOTTOM
    values = [v for line in panel.lines for point in line for v in point if v is not None]
    ticks = _round_steps(min(values, default=0), max(values, default=1))

    def y(value: float) -> float:
        return bottom - height * (value - ticks[0]) / (ticks[-1] - ticks[0])

    figure.text(left, bottom - height - 18, panel.title, "lm", right - left, 15)
    for tick in ticks:
        figure.line([(left, y(tick)), (right, y(tick))], _GRID if tick != ticks[0] else _BLACK)
        figure.text(left - 8, y(tick), f"{tick:.8g}", "rm", _LEFT - 10)
    apart = min(6, 40 / len(panel.lines))  # So that one line's intervals do not hide another's.
    for number, line in enumerate(panel.lines):
        colour, shift = _COLOURS[number % len(_COLOURS)], (number - (len(panel.lines) - 1) / 2) * apart
        before = None
        for x, (mean, low, high) in sorted(
            zip((x + shift for x in xs), line, strict=True), key=lambda p: p[0]
        ):
            here = None if mean is None else (x, y(mean))
            if joined and before and here:
                figure.line([before, here], colour, 1.7)
            if low is not None:
                figure.line([(x, y(low)), (x, y(high))], colour, 1.3)
                for end in low, high:
                    figure.line([(x - 3, y(end)), (x + 3, y(end))], colour, 1.3)
            if before := here:
                figure.mark(*before, number)


def _round_steps(low: float, high: float) -> list[float]:
    """About five round numbers whose range includes both."""
    if high - low <= 1e-7 * max(abs(low), abs(high)):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times * 6 >= high - low)
    return [count * step for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
