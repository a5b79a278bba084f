"""Debug shapes, and those of them that the game has drawn. They are in snapshots, but never in a checksum."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]
ShapeType: TypeAlias = Literal["circle", "line", "path", "polygon", "text"]

MOST_DRAWN = 100_000  # A game that draws on every frame while it is paused must not fill the memory.
_LEAST_POINTS = {"circle": 1, "line": 2, "path": 2, "polygon": 3, "text": 1}
_HEX = re.compile("#[0-9a-f]{6}([0-9a-f]{2})?")


@dataclass(frozen=True, slots=True)
class Shape:
    """Something to draw, in the world's units on the ground plane. `entity` is the id of its owner.

    In a 3D world, `heights` has that of each point.

    A circle's `points` hold its centre, and a text's its anchor. A polygon is meant to be filled faintly.
    `color` is `#rrggbb` or `#rrggbbaa`. A cone has its owner's height, and a drawn shape has heights if all
    its places are 3D.
    """

    type: ShapeType
    layer: str
    points: tuple[Point, ...]
    color: str
    radius: float | None = None
    text: str | None = None
    entity: int | None = None
    heights: tuple[float, ...] | None = None

    def as_data(self) -> dict[str, Any]:
        points = [list(point) for point in self.points]
        data = {"type": self.type, "layer": self.layer, "points": points, "color": self.color}
        heights = None if self.heights is None else list(self.heights)
        optional = {"radius": self.radius, "text": self.text, "entity": self.entity, "heights": heights}
        return data | {key: value for key, value in optional.items() if value is not None}


class DrawnShape(NamedTuple):
    """A shape of the game's, as a journal or a file holds it. `until` is the last `world.tick` that shows it."""

    type: ShapeType
    points: tuple[Point, ...]
    color: str
    radius: float | None
    text: str | None
    entity: int | None
    until: int
    between_steps: bool
    heights: tuple[float, ...] | None = None

    def shape(self) -> Shape:
        return Shape(
            self.type, "game", self.points, self.color, self.radius, self.text, self.entity, self.heights
        )

    def is_valid(self) -> bool:
        numbers = [
            self.radius or 0.0,
            *(self.heights or ()),
            *(part for point in self.points for part in point),
        ]
        return (
            len(self.points) >= _LEAST_POINTS[self.type]
            and (self.heights is None or len(self.heights) == len(self.points))
            and all(map(math.isfinite, numbers))
            and (self.radius is not None) == (self.type == "circle")
            and (self.text is not None) == (self.type == "text")
            and _HEX.fullmatch(self.color) is not None
        )


class Drawing:
    """Expired shapes are removed at the next draw or read, so they cost a tick nothing."""

    def __init__(self, marks: Iterable[DrawnShape] = ()) -> None:
        self._marks = deque(marks, MOST_DRAWN)
        self._swept: tuple[int, bool] | None = None

    def add(self, tick: int, mark: DrawnShape) -> None:
        if self._swept != (moment := (tick, mark.between_steps)):
            self._swept = moment
            # A frame's shapes replace those of the frame before, whether a game draws before or after its step.
            self._keep(
                old
                for old in self._marks
                if old.until > tick or (old.until == tick and mark.between_steps and not old.between_steps)
            )
        self._marks.append(mark)

    def at(self, tick: int) -> tuple[DrawnShape, ...]:
        if self._marks:
            self._keep(mark for mark in self._marks if mark.until >= tick)
        return tuple(self._marks)

    def clear(self) -> None:
        self._marks.clear()

    def _keep(self, marks: Iterable[DrawnShape]) -> None:
        self._marks = deque(marks, MOST_DRAWN)
