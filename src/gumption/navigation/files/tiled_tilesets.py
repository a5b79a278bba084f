"""Tiled's tilesets, properties and object outlines."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from gumption.native import maths
from gumption.native.arrays import Floats
from gumption.navigation.files.tiled_layouts import IsometricLayout, TileLayout
from gumption.navigation.files.tiled_records import EditorObject, read_record
from gumption.navigation.files.tiled_shapes import BOX

ID_BITS = 0x0FFFFFFF
_FLIP_X, _FLIP_Y, _FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
_TURN_60, _TURN_120 = 1 << 29, 1 << 28  # On a hexagonal map.
_ELLIPSE_SIDES = 32


@dataclass(frozen=True)
class Tile:
    """`shapes` are collision outlines, flipped as the tile is, in a unit square, and whether each is closed."""

    type: str
    properties: dict[str, Any]
    size: Floats
    offset: Floats
    alignment: str
    shapes: list[tuple[Floats, bool]]
    fills_cell: bool
    keeps_aspect: bool

    def drawn_in(self, box: Floats) -> tuple[Floats, Floats]:
        """Where its image begins in a box of this size, and how large it is."""
        size = self.size * (box / self.size).min() if self.keeps_aspect else box
        return (box - size) / 2 + self.offset * (size / self.size), size


class Tilesets:
    def __init__(self, entries: list[EditorObject]) -> None:
        self.sets: list[tuple[int, EditorObject, dict[int, EditorObject]]] = []
        self._read: dict[
            object, tuple[EditorObject, dict[int, EditorObject]]
        ] = {}  # A map may name one file many times.
        for entry in sorted(entries, key=lambda entry: -entry.whole("firstgid", 1)):
            # ":/" is built into the editor, as its automapping tiles are.
            external = entry.has("source") and not entry.text("source").startswith(":/")
            key = os.path.normpath(entry.path("source")) if external else id(entry)
            if key not in self._read:
                tileset = read_record(entry.path("source")) if external else entry
                self._read[key] = tileset, {tile.whole("id"): tile for tile in tileset.records("tiles")}
            self.sets.append((entry.whole("firstgid", 1), *self._read[key]))

    def declared(self) -> list[EditorObject]:
        return [tile for _, tiles in self._read.values() for tile in tiles.values()]

    def tile(self, gid: int, user: EditorObject, is_hexagonal: bool = False) -> Tile:
        found = next((each for each in self.sets if each[0] <= gid & ID_BITS), None)
        if not found:
            raise user.error(f"the tile {gid & ID_BITS} is in none of the tilesets")
        first, tileset, tiles = found
        tile = tiles.get((gid & ID_BITS) - first) or EditorObject({}, tileset.source)
        usual = pair(tileset, "tilewidth", "tileheight")
        image = pair(tile, "imagewidth", "imageheight", usual)
        size = np.maximum(pair(tile, "width", "height", image), 1.0)
        shapes, grid = [], tileset.record("grid")
        is_transposed = gid & _FLIP_DIAGONAL and not is_hexagonal
        turn = is_hexagonal * (60 * bool(gid & _TURN_60) + 120 * bool(gid & _TURN_120))
        for shape in tile.record("objectgroup").records("objects"):
            points, closed = outline(shape)
            if len(points) == 1:
                continue
            # They are drawn on a diamond at the foot of the image.
            if grid.text("orientation") == "isometric":
                diamond = IsometricLayout([grid.whole("width", least=1), grid.whole("height", least=1)])
                points = rotated(diamond.on_screen(points), shape, diamond)
                points += (diamond.tile[0] / 2, size[1] - diamond.tile[1])
            else:
                points = rotated(points, shape)
            # Shapes drawn by hand often stray a little past their tile, and must not block its neighbours.
            points = np.clip(points / size, 0.0, 1.0)
            points = points[:, ::-1] if is_transposed else points
            points = np.where([bool(gid & _FLIP_X), bool(gid & _FLIP_Y)], 1 - points, points)
            shapes.append((_turned((points - 0.5) * size, turn) / size + 0.5 if turn else points, closed))
        return Tile(
            class_of(tile),
            properties_of(tile),
            size[::-1] if is_transposed else size,
            pair(tileset.record("tileoffset"), "x", "y"),
            tileset.text("objectalignment"),
            shapes,
            tileset.text("tilerendersize") == "grid",
            tileset.text("fillmode") == "preserve-aspect-fit",
        )


def pair(record: EditorObject, x: str, y: str, default: Any = (0.0, 0.0)) -> Floats:
    return np.array([record.number(x, default[0]), record.number(y, default[1])], np.float64)


def class_of(record: EditorObject) -> str:
    return record.text("class") or record.text("type")


def properties_of(record: EditorObject) -> dict[str, Any]:
    if isinstance(old_style := record.data.get("properties"), dict):
        return old_style
    return {item.text("name"): _value(item) for item in record.records("properties")}


def _value(item: EditorObject) -> Any:
    kind, value = item.text("type"), item.data.get("value")
    if kind == "list":
        return [_value(each) for each in item.records("value" if isinstance(value, list) else "items")]
    if not isinstance(value, str):
        return value
    if kind == "class":
        return properties_of(item)
    try:
        if kind in ("int", "object", "float"):
            return float(value) if kind == "float" else int(value.removesuffix(".0"))
    except ValueError:
        raise item.wrong("value", "a number") from None
    return value.lower() in ("true", "1") if kind == "bool" else value


def drawn_points(shape: EditorObject) -> Floats | None:
    corners = shape.records("polygon") or shape.records("polyline")
    return np.array([(each.number("x"), each.number("y")) for each in corners]) if corners else None


def outline(shape: EditorObject) -> tuple[Floats, bool]:
    """An object's points, relative to its position and not yet rotated, and whether they enclose an area."""
    if (points := drawn_points(shape)) is not None:
        return points, shape.has("polygon")
    size = pair(shape, "width", "height")
    if shape.data.get("point") or not size.all():
        return np.unique([(0.0, 0.0), size], axis=0), False
    if shape.data.get("ellipse"):
        angles = [math.tau * i / _ELLIPSE_SIDES for i in range(_ELLIPSE_SIDES)]
        return (np.array([maths.cos_and_sin(a) for a in angles]) + 1) * size / 2, True
    if shape.data.get("capsule"):
        # A quarter of a circle at each corner.
        radius, quarter, arcs = abs(size).min() / 2, _ELLIPSE_SIDES // 4, []
        for number, corner in enumerate(np.roll(BOX, 2, axis=0)):
            centre = np.minimum(size, 0) + corner * (abs(size) - 2 * radius) + radius
            angles = [math.tau * (number * quarter + i) / _ELLIPSE_SIDES for i in range(quarter + 1)]
            arcs.append(centre + radius * np.array([maths.cos_and_sin(a) for a in angles]))
        return np.concatenate(arcs), True
    return BOX * size, True


def rotated(pixels: Floats, shape: EditorObject, layout: TileLayout | None = None) -> Floats:
    """Rotate points about an object's position, clockwise on the screen, and move them there."""
    position = pair(shape, "x", "y")
    return _turned(pixels, shape.number("rotation", 0.0)) + (
        layout.on_screen(position) if layout else position
    )


def _turned(points: Floats, degrees: float) -> Floats:
    if degrees := degrees % 360:
        cos, sin = maths.cos_and_sin(degrees * math.pi / 180)
        if degrees % 90 == 0:
            cos, sin = round(cos), round(sin)
        points = points[:, :1] * (cos, sin) + points[:, 1:] * (-sin, cos)
    return points
