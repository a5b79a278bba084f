"""`world.draw`: the game's own debug shapes."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

from gumption.core.arguments import is_whole
from gumption.core.drawing import ShapeType
from gumption.core.errors import UsageError, suggest
from gumption.core.hosting import importing
from gumption.core.types import LARGEST_INT
from gumption.engine.playback import perform
from gumption.engine.simulation import Simulation
from gumption.world.debugging.kind_view import drawn_axes
from gumption.world.entity import Entity

Place: TypeAlias = Entity | Iterable[float]
Color: TypeAlias = str | Iterable[int]

_DEFAULT_COLOR = "#d6409f"


class Pen:
    """What `world.draw` gives, for the game's own debug shapes.

    A place is a point, or an entity for where it is now. Shapes are shown after the next `ticks` ticks.

    A shape belongs to `entity`, or else to the first entity among its places.
    While `enabled` is false, every call returns at once.

    `color` is a CSS name, `"#rrggbb"`, or three or four whole numbers from 0 to 255. The latest 100,000
    shapes are kept.

    A shape that is drawn between steps is shown at once, and in the past from the following tick. After its
    last tick it gives way when the game draws again, so a game that draws on every frame sees each shape
    once.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self.enabled = True

    def circle(
        self,
        at: Place,
        radius: float,
        *,
        color: Color = _DEFAULT_COLOR,
        ticks: int = 1,
        entity: Entity | None = None,
    ) -> None:
        if self.enabled:
            if not isinstance(radius, numbers.Real) or not 0 <= radius <= 1e300:
                raise UsageError(f"draw.circle: radius must be 0 or more, not {radius!r}")
            self._add("circle", [at], color, ticks, entity, radius=float(radius))

    def line(
        self,
        start: Place,
        end: Place,
        *,
        color: Color = _DEFAULT_COLOR,
        ticks: int = 1,
        entity: Entity | None = None,
    ) -> None:
        if self.enabled:
            self._add("line", [start, end], color, ticks, entity)

    def path(
        self,
        points: Iterable[Place],
        *,
        color: Color = _DEFAULT_COLOR,
        ticks: int = 1,
        entity: Entity | None = None,
    ) -> None:
        """With fewer than two points there is nothing to draw, as when a search has found no way."""
        if self.enabled and len(places := _listed("path", points)) >= 2:
            self._add("path", places, color, ticks, entity)

    def polygon(
        self,
        points: Iterable[Place],
        *,
        color: Color = _DEFAULT_COLOR,
        ticks: int = 1,
        entity: Entity | None = None,
    ) -> None:
        if self.enabled:
            if len(places := _listed("polygon", points)) < 3:
                raise UsageError(f"draw.polygon: it takes three points or more, not {len(places)}")
            self._add("polygon", places, color, ticks, entity)

    def text(
        self,
        at: Place,
        text: object,
        *,
        color: Color = _DEFAULT_COLOR,
        ticks: int = 1,
        entity: Entity | None = None,
    ) -> None:
        if self.enabled:
            # A lone surrogate could not be written to a recording.
            self._add("text", [at], color, ticks, entity, text=str(text).encode(errors="replace").decode())

    def clear(self) -> None:
        """Remove all that has been drawn."""
        perform(self._simulation, "erase")

    def _add(
        self,
        type_: ShapeType,
        places: list[Any],
        color: Color,
        ticks: int,
        entity: Entity | None,
        radius: float | None = None,
        text: str | None = None,
    ) -> None:
        state = self._simulation.state
        try:
            if not is_whole(ticks) or ticks < 1:
                raise UsageError(f"ticks must be a whole number of 1 or more, not {ticks!r}")
            ticks = int(ticks)
            if entity is None:
                entity = next((place for place in places if isinstance(place, Entity)), None)
            elif not isinstance(entity, Entity):
                raise UsageError(f"entity must be an entity, not {entity!r}")
            found, paint = list(map(self._point, places)), _hex(color)
        except UsageError as error:
            raise type(error)(f"draw.{type_}: {error}") from None
        owner, until = int(state.id_of(entity)) or None, min(state.tick + int(ticks), LARGEST_INT)
        points = tuple(point[:2] for point in found)
        heights = [tuple(point[2] for point in found)] if all(len(point) == 3 for point in found) else []
        perform(self._simulation, "draw", type_, points, paint, radius, text, owner, until, *heights)

    def _point(self, place: Any) -> tuple[float, ...]:
        parts: list[float] = []
        if isinstance(place, Entity):
            place = place["pos"]
        if not isinstance(place, str | bytes):
            with suppress(TypeError, ValueError, OverflowError):
                parts = list(map(float, place))
        if len(parts) not in (2, self._simulation.state.settings.dimensions):
            raise UsageError(f"a place is an entity or a point of this world, not {place!r}")
        if not all(map(math.isfinite, parts)):
            raise UsageError(f"a point must be finite, not {place!r}")
        return tuple(parts[axis] for axis in ((0, 1) if len(parts) == 2 else drawn_axes(self._simulation)))


def _listed(what: str, points: Any) -> list[Any]:
    if not isinstance(points, Iterable) or isinstance(points, str | Entity):
        raise UsageError(f"draw.{what}: it takes a list of points, not {points!r}")
    return list(points)


def _hex(color: Any) -> str:
    if isinstance(color, str):
        return _named(color)
    with suppress(TypeError, ValueError):
        if len(channels := bytes(list(color))) in (3, 4):
            return f"#{channels.hex()}"
    raise UsageError(f'color must be a name, "#rrggbb", or three or four numbers to 255, not {color!r}')


@lru_cache(maxsize=1024)
def _named(color: str) -> str:
    if len(color) in (7, 9) and color[0] == "#" and set(color[1:].lower()) <= set("0123456789abcdef"):
        return color.lower()
    with importing("Pillow", f"the colour {color!r}", 'Write it as "#rrggbb", or as numbers.'):
        from PIL import ImageColor

    try:
        return f"#{bytes(ImageColor.getrgb(color)).hex()}"
    except ValueError:
        hint = suggest(color, ImageColor.colormap)
        raise UsageError(f"{color!r} is not a colour that CSS has. {hint}".rstrip()) from None
