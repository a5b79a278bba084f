"""How a world looks: its map, its entities, what they can see and where they are going."""

from __future__ import annotations

import colorsys

import numpy as np
from PIL import Image

from gumption.core.drawing import Shape
from gumption.drawing.pictures.canvas import Canvas, Colour
from gumption.drawing.pictures.legend import Entry, with_legend
from gumption.drawing.pictures.maps import FLOOR, draw_map
from gumption.native.arrays import Floats
from gumption.world.debugging.casts import Cast
from gumption.world.debugging.shapes import ALERT, CALM, SUSPICIOUS, tints
from gumption.world.world import World

# These stay apart for colour-blind eyes, and from the yellow to red of the cones.
_COLOURS = [(0, 104, 178), (190, 60, 150), (0, 150, 105), (120, 80, 40), (70, 170, 225), (105, 75, 190)]
_PAPER = (255, 255, 255)

# Past these numbers a detail would hide more than it shows.
_MOST_LABELS, _MOST_PATHS, _MOST_CONES = 40, 100, 600
# The radius in pixels from which there is room to show a facing.
_DETAILED = 3.0
_FARTHEST = 1e12


def colour_of(number: int) -> Colour:
    if number < len(_COLOURS):
        return _COLOURS[number]
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(number * 0.382 % 1, 0.7, 0.65))
    return red, green, blue


class Camera:
    """Every picture that it takes has the same size. Without a map, its view widens to keep everyone in."""

    def __init__(self, world: World, size: int) -> None:
        self._world, self._size = world, size
        self._kinds = len(world.kinds)
        self._box: Floats | None = None
        self._ground: tuple[Floats, Canvas] | None = None

    def take(self) -> Image.Image:
        world = self._world
        casts = [Cast(world._simulation, name) for name in world.kinds]
        coloured = [(cast, colour_of(number)) for number, cast in enumerate(casts)]
        canvas = self._backdrop(casts)
        movers = sum(cast.count for cast in casts if cast.moves)
        watchers = [cast for cast in casts if cast.sight_range and cast.count]
        if sum(cast.count for cast in watchers) <= _MOST_CONES:
            for cast in watchers:
                _draw_cones(canvas, cast)
        for cast, colour in coloured:
            if 0 < cast.count <= _MOST_PATHS:
                for path in cast.paths().values():
                    canvas.path(path, (*colour, 150 if movers <= _MOST_LABELS else 70), 1.5)
                    canvas.points(path[-1:], (*colour, 150), 4)
        # Something with no size of its own is as large as the crowd leaves room for.
        least = float(np.clip(self._size / 7 / (sum(cast.count for cast in casts) + 1) ** 0.5, 1.25, 5.5))
        sizes = {cast: _radius(cast, canvas, least) for cast in casts}
        for cast, colour in sorted(coloured, key=lambda pair: pair[0].moves):
            _draw_entities(canvas, cast, colour, sizes[cast])
        for shape in world.shapes(layers="game"):
            _draw_shape(canvas, shape)
        if sum(cast.count for cast in casts if cast.thinks) <= _MOST_LABELS:
            for cast, colour in coloured:
                for point, label in zip(cast.positions, cast.labels(), strict=False):
                    if label:
                        canvas.label(point, label, colour, _PAPER, sizes[cast] + 2)
        entries = [
            Entry(cast.name, f"{cast.count:,}", colour, "disc" if cast.moves else "square")
            for cast, colour in coloured[: self._kinds]
        ]
        if any(cast.sight_range for cast in casts[: self._kinds]):
            legend = {"unaware": CALM, "suspicious": SUSPICIOUS, "aware": ALERT}
            entries += [Entry(name, "", tint, "cone") for name, tint in legend.items()]
        clock = f"tick {world.tick:,}   {world.tick / world.tick_rate:,.1f} s"
        return with_legend(canvas.image(), entries, clock)

    def _backdrop(self, casts: list[Cast]) -> Canvas:
        if (level := self._world.map) is not None:
            if self._ground is None or not np.array_equal(self._ground[0], level._edits()):
                self._ground = level._edits(), draw_map(level, self._size)
            return self._ground[1].copy()
        points = np.concatenate([np.empty((0, 2)), *(cast.positions for cast in casts)])
        points = points[(np.abs(points) < _FARTHEST).all(axis=1)]
        box = self._box
        if box is None or (points < box[0]).any() or (points > box[1]).any():
            points = points if box is None else np.concatenate([points, box])
            low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
            # Widening by more than is needed keeps the view from creeping on every frame.
            half = max(float((high - low).max()) * (0.52 if box is None else 0.6), 5.0)
            box = self._box = (low + high) / 2 + np.array([[-half], [half]])
        return Canvas(box[0], box[1], background=FLOOR, size=self._size)


def _radius(cast: Cast, canvas: Canvas, least: float) -> float:
    return max(cast.radius * canvas.scale, min(least, _DETAILED) if cast.radius else least)


def _draw_cones(canvas: Canvas, cast: Cast) -> None:
    awareness, cones = np.nan_to_num(cast.awareness()).clip(0, 1), cast.cones(canvas.diagonal)
    # Sight all round covers so much ground that it would drown the cones.
    weight = 0.3 if cast.sight_cone > 270 else 1.0
    colours = tints(awareness)
    for i in np.argsort(awareness, kind="stable"):
        red, green, blue = colours[i]
        opacity = round(weight * (80 - 25 * awareness[i]))
        canvas.polygon(cones[i], (red, green, blue, opacity), (red, green, blue, round(170 * weight)))


def _draw_shape(canvas: Canvas, shape: Shape) -> None:
    red, green, blue, opacity = bytes.fromhex(shape.color[1:].ljust(8, "f"))
    paint = red, green, blue, opacity
    if shape.radius is not None:
        canvas.circles(shape.points, shape.radius, paint)
    elif shape.text is not None:
        canvas.label(np.array(shape.points[0]), shape.text, (red, green, blue), _PAPER, 6)
    elif shape.type == "polygon":
        canvas.polygon(shape.points, (red, green, blue, opacity // 4), paint)
    else:
        canvas.path(shape.points, paint, 1.5)


def _draw_entities(canvas: Canvas, cast: Cast, colour: Colour, radius: float) -> None:
    if not cast.moves:
        canvas.squares(cast.positions, colour, 1.8 * radius)
    elif radius < _DETAILED or cast.facings is None:
        canvas.points(cast.positions, colour, 2 * radius)
    else:
        canvas.points(cast.positions, colour, 2 * radius)
        ahead = cast.facings * radius / canvas.scale
        aside = ahead[:, ::-1] * (0.5, -0.5)
        for corners in (
            np.stack([ahead * 0.95, aside - ahead * 0.2, -aside - ahead * 0.2], axis=1)
            + (cast.positions[:, None])
        ):
            canvas.polygon(corners, _PAPER)
