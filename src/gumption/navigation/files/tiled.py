"""Maps of the Tiled editor, as XML (.tmx) or JSON (.tmj, .json)."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gumption.core.errors import DefinitionError
from gumption.native.arrays import Floats, Ints
from gumption.navigation.base import Map
from gumption.navigation.files import tiled_levels, tiled_tilesets
from gumption.navigation.files.tiled_records import SAVE_AGAIN, EditorObject, read_record
from gumption.navigation.files.tiled_shapes import BOX, Bounds, covered
from gumption.navigation.files.tiled_tiles import MAX_CELLS, chunks_of, tiles_of

_MAX_TILES = 4 * MAX_CELLS  # In all layers together, since a small file can unpack to any number.


def read(path: str | os.PathLike[str], **options: Any) -> Map:
    top = read_record(path)
    kind = top.text("type")
    if kind not in ("", "map") or not (top.has("orientation") or top.has("layers")):
        what = f"a Tiled {kind}, not a map" if kind in ("tileset", "template") else "not a Tiled map"
        raise top.error(f"this is {what}", "Name the .tmx, .tmj or .json file that holds the layers.")
    if (orientation := top.text("orientation")) not in ("", "orthogonal"):
        raise top.error(f"{orientation} maps are not supported", "Use an orthogonal map.", "orientation")
    width, height = top.whole("tilewidth", least=1), top.whole("tileheight", least=1)
    if width != height and options.get("cell_size") is None:
        hint = "Give cell_size, such as 1, to measure the map in tiles instead of pixels."
        raise top.error(f"non-square tiles ({width} x {height}) need a cell_size", hint, "tilewidth")
    return tiled_levels.grid_of(_TiledReader(top, np.array([width, height], np.float64)).level, **options)


@dataclass(frozen=True)
class _TiledLayer:
    """A layer, with the names, properties and offset that it inherits from its groups."""

    record: EditorObject
    path: str
    names: tuple[str, ...]
    properties: dict[str, Any]
    offset: Floats


class _TiledReader:
    def __init__(self, top: EditorObject, tile: Floats) -> None:
        self.tile, self.infinite = tile, top.data.get("infinite") in (True, "1", "true")
        least = 0 if self.infinite else 1
        width, height = top.whole("width", least=least), top.whole("height", least=least)
        self.level = level = tiled_levels.EditorLevel(top, float(tile[0]), (0, 0, width, height), height)
        self.tilesets = tiled_tilesets.Tilesets(top.records("tilesets"))
        self.templates: dict[str, tuple[EditorObject, tiled_tilesets.Tilesets]] = {}
        self.corners: list[Floats] = []
        self.room = _MAX_TILES
        for each in self.tilesets.declared():
            level.names.append(tiled_tilesets.class_of(each))
            level.properties.update(tiled_tilesets.properties_of(each))
        self.group(_TiledLayer(top, "", (), {}, np.zeros(2)))
        if self.infinite:
            corners = np.concatenate(self.corners or [BOX * (max(width, 1), max(height, 1))])
            low = np.floor(corners.min(axis=0))
            high = np.maximum(np.ceil(corners.max(axis=0)), low + 1)
            level.bounds = (int(low[0]), int(low[1]), int(high[0]), int(high[1]))

    def group(self, parent: _TiledLayer) -> None:
        for record in parent.record.records("layers"):
            name, kind = record.text("name"), record.text("type")
            path = f"{parent.path}/{name}" if parent.path else name
            names = (*parent.names, record.text("class"), name, path)
            offset = parent.offset + tiled_tilesets.pair(record, "offsetx", "offsety")
            layer = _TiledLayer(
                record, path, names, parent.properties | tiled_tilesets.properties_of(record), offset
            )
            if kind == "imagelayer":
                continue
            self.level.layers.append(path)
            self.level.names += names
            self.level.properties.update(layer.properties)
            if kind == "group":
                self.group(layer)
            elif kind == "tilelayer":
                self.tiles(layer)
            elif kind == "objectgroup":
                for shape in record.records("objects"):
                    self.object(layer, shape)
            else:
                raise record.wrong("type", "tilelayer, objectgroup, imagelayer or group")

    def tiles(self, layer: _TiledLayer) -> None:
        shift = np.ceil(layer.offset / self.tile - 0.5).astype(np.int64)
        for chunk, x, y, width, height in chunks_of(layer.record):
            tiled_levels.check_size(chunk, width, height)
            self.room -= width * height
            if self.room < 0:
                raise chunk.error(f"the layers have more than {_MAX_TILES:,} cells in all", "Split the map.")
            if chunk is not layer.record:
                self.corners.append(BOX * (width, height) + (x, y) + shift)
        for gid, cells in tiled_levels.by_value(*tiles_of(layer.record, self.infinite)):
            if not gid & tiled_tilesets.ID_BITS:
                continue
            tile = self.tilesets.tile(gid, layer.record)
            # A tile of any size stands on the bottom left corner of its cell.
            corner = layer.offset + tile.offset + (0, self.tile[1] - tile.size[1])
            shapes = [((corner + at * tile.size) / self.tile, closed) for at, closed in tile.shapes]
            self.level.features.append(
                tiled_levels.LevelFeature(
                    (*layer.names, tile.type, str(gid & tiled_tilesets.ID_BITS)),
                    layer.properties | tile.properties,
                    partial(_shifted, cells, shift),
                    partial(_stamped, cells, shapes) if shapes else None,
                )
            )

    def object(self, layer: _TiledLayer, shape: EditorObject) -> None:
        tilesets, properties = self.tilesets, tiled_tilesets.properties_of(shape)
        if shape.has("template"):
            template, its_tilesets = self.template(shape.path("template"))
            tilesets = tilesets if shape.has("gid") else its_tilesets
            properties = tiled_tilesets.properties_of(template) | properties
            shape = _TemplateInstance(
                {**template.data, **shape.data}, shape.source, shape.trail, (shape, template)
            )

        def placed(points: Floats) -> Floats:
            return (tiled_tilesets.rotated(points, shape) + layer.offset) / self.tile

        kind, size, shapes = tiled_tilesets.class_of(shape), tiled_tilesets.pair(shape, "width", "height"), []
        points, closed = tiled_tilesets.outline(shape)
        if gid := shape.whole("gid", 0):
            tile = tilesets.tile(gid, shape)
            kind, properties = kind or tile.type, tile.properties | properties
            size = size if size.all() else tile.size
            corner = (tile.offset / tile.size - _anchor(tile.alignment)) * size
            points, closed = corner + BOX * size, True
            shapes = [(placed(corner + at * size), is_closed) for at, is_closed in tile.shapes]
        area, name = placed(points), shape.text("name")
        if closed and tiled_tilesets.drawn_points(shape) is None:
            centre = placed((points.min(axis=0) + points.max(axis=0))[None] / 2)
            self.level.markers.append(
                tiled_levels.CellMarker(name, kind, layer.path, centre, properties, size / self.tile)
            )
        else:
            self.level.markers.append(tiled_levels.CellMarker(name, kind, layer.path, area, properties))
        self.corners.append(area if closed else np.concatenate([area, np.floor(area) + 1]))
        self.level.features.append(
            tiled_levels.LevelFeature(
                (*layer.names, kind),
                layer.properties | properties,
                partial(covered, area, closed),
                partial(_all_covered, shapes) if shapes else None,
            )
        )

    def template(self, path: Path) -> tuple[EditorObject, tiled_tilesets.Tilesets]:
        if (key := os.path.normpath(path)) not in self.templates:
            top = read_record(path)
            if not top.has("object"):
                raise top.error("this is not a Tiled template")
            tilesets = tiled_tilesets.Tilesets([top.record("tileset")] if top.has("tileset") else [])
            self.templates[key] = top.record("object"), tilesets
        return self.templates[key]


@dataclass(frozen=True)
class _TemplateInstance(EditorObject):
    """An object merged with its template. A mistake is reported in whichever file holds it."""

    parts: tuple[EditorObject, ...] = ()

    def owner(self, key: str) -> EditorObject:
        return next((part for part in self.parts if key in part.data), self.parts[0])

    def records(self, key: str) -> list[EditorObject]:
        return self.owner(key).records(key)

    def error(self, message: str, hint: str = SAVE_AGAIN, key: str = "", code: str = "") -> DefinitionError:
        return self.owner(key).error(message, hint, key, code)


def _anchor(alignment: str) -> tuple[float, float]:
    if alignment in ("", "unspecified"):
        return 0.0, 1.0
    x = 0.0 if "left" in alignment else 1.0 if "right" in alignment else 0.5
    return x, 0.0 if "top" in alignment else 1.0 if "bottom" in alignment else 0.5


def _shifted(cells: Ints, shift: Ints, _bounds: Bounds) -> Ints:
    return cells + shift


def _all_covered(shapes: list[tuple[Floats, bool]], bounds: Bounds) -> Ints:
    """Shapes may overlap, and a list of the cells of each could take far more memory than the map."""
    corners = np.clip(np.concatenate([points for points, _ in shapes]), bounds[:2], bounds[2:])
    low = np.floor(corners.min(axis=0)).astype(np.int64)
    hit = np.zeros(np.ceil(corners.max(axis=0)).astype(np.int64) + 1 - low, bool)
    for points, closed in shapes:
        hit[tuple((covered(points, closed, bounds) - low).T)] = True
    cells: Ints = np.argwhere(hit) + low
    return cells


def _stamped(cells: Ints, shapes: list[tuple[Floats, bool]], bounds: Bounds) -> Ints:
    """The cells that the shapes cover when they are repeated at each of `cells`."""
    size = np.subtract(bounds[2:], bounds[:2])
    low, high = bounds[:2] - cells.max(axis=0), bounds[2:] - cells.min(axis=0)
    high = np.minimum(high, low + 2 * size)
    stamp = np.unique(_all_covered(shapes, (low[0], low[1], high[0], high[1])), axis=0)
    if len(stamp) == 1:
        return np.add(cells, stamp)
    # Large tiles overlap, and a list of every pair would take more memory than the map.
    hit = np.zeros(size, bool)
    few, many = sorted([stamp, cells], key=len)
    for step in few:
        moved = many + step - bounds[:2]
        hit[tuple(moved[((moved >= 0) & (moved < size)).all(axis=1)].T)] = True
    return np.add(np.argwhere(hit), bounds[:2])
