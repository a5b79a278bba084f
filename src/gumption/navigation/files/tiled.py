"""Maps of the Tiled editor, as XML (.tmx) or JSON (.tmj, .json)."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gumption.core.errors import DefinitionError
from gumption.native.arrays import Floats, Ints
from gumption.navigation.base import Map
from gumption.navigation.files import tiled_levels, tiled_tilesets
from gumption.navigation.files.tiled_barriers import Outline, blocked_by, stamped
from gumption.navigation.files.tiled_hexes import HexLayout
from gumption.navigation.files.tiled_layouts import IsometricLayout, StaggeredLayout, TileLayout
from gumption.navigation.files.tiled_records import SAVE_AGAIN, EditorObject, read_record
from gumption.navigation.files.tiled_shapes import BOX, Bounds
from gumption.navigation.files.tiled_tiles import MAX_CELLS, chunks_of, tiles_of

_MAX_TILES = 4 * MAX_CELLS  # In all layers together, since a small file can unpack to any number.


def read(path: str | os.PathLike[str], **options: Any) -> Map:
    top = read_record(path)
    kind = top.text("type")
    if kind not in ("", "map") or not (top.has("orientation") or top.has("layers")):
        what = f"a Tiled {kind}, not a map" if kind in ("tileset", "template") else "not a Tiled map"
        raise top.error(f"this is {what}", "Name the .tmx, .tmj or .json file that holds the layers.")
    return tiled_levels.grid_of(_TiledReader(top, _layout(top, options.get("cell_size"))).level, **options)


def _layout(top: EditorObject, cell_size: Any) -> TileLayout:
    orientation = top.text("orientation") or "orthogonal"
    if orientation not in ("orthogonal", "isometric", "staggered", "hexagonal"):
        hint = "Use an orthogonal, isometric, staggered or hexagonal map."
        raise top.error(f"{orientation} maps are not supported", hint, "orientation")
    width, height = tile = top.whole("tilewidth", least=1), top.whole("tileheight", least=1)
    if orientation == "hexagonal":
        return HexLayout(top, tile)
    if orientation != "orthogonal":
        return IsometricLayout(tile) if orientation == "isometric" else StaggeredLayout(top, tile)
    if width != height and cell_size is None:
        hint = "Give cell_size, such as 1, to measure the map in tiles instead of pixels."
        raise top.error(f"non-square tiles ({width} x {height}) need a cell_size", hint, "tilewidth")
    return TileLayout(tile)


@dataclass(frozen=True)
class _TiledLayer:
    """A layer, with the names, properties and offset that it inherits from its groups."""

    record: EditorObject
    path: str
    names: tuple[str, ...]
    properties: dict[str, Any]
    offset: Floats


class _TiledReader:
    def __init__(self, top: EditorObject, layout: TileLayout) -> None:
        self.layout, self.infinite = layout, top.data.get("infinite") in (True, "1", "true")
        least = 0 if self.infinite else 1
        width, height = top.whole("width", least=least), top.whole("height", least=least)
        bottom = layout.box(layout.bounds((0, 0, max(width, 1), max(height, 1))))[3] if height else 0
        self.level = level = tiled_levels.EditorLevel(top, layout, (0, 0, width, height), bottom)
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
            level.extent = (int(low[0]), int(low[1]), int(high[0]), int(high[1]))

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
        layout = self.layout
        for chunk, x, y, width, height in chunks_of(layer.record):
            tiled_levels.check_size(chunk, width, height)
            self.room -= width * height
            if self.room < 0:
                raise chunk.error(f"the layers have more than {_MAX_TILES:,} cells in all", "Split the map.")
            if chunk is not layer.record:
                ends = layout.cells(np.array([(x, y), (x + width - 1, y + height - 1)]))
                self.corners.append(layout.tiles(layout.moved(ends, layer.offset)) + BOX[::2])
        for gid, tiles in tiled_levels.by_value(*tiles_of(layer.record, self.infinite)):
            if not gid & tiled_tilesets.ID_BITS:
                continue
            tile, cells = self.tilesets.tile(gid, layer.record, layout.is_hexagonal), layout.cells(tiles)
            box, moved = layout.tile if tile.fills_cell else tile.size, layout.moved(cells, layer.offset)
            inset, size = tile.drawn_in(box)
            # A tile of any size stands on the bottom left corner of its cell.
            shapes = _outlines(
                tile, partial(_scaled, layer.offset + inset + (0, layout.tile[1] - box[1]), size)
            )
            # The box round a diamond or a hex overlaps its neighbours, and so would most shapes that are drawn in it.
            is_confined = not layout.is_orthogonal and box[0] <= layout.tile[0] + 1
            self.level.features.append(
                tiled_levels.LevelFeature(
                    (*layer.names, tile.type, str(gid & tiled_tilesets.ID_BITS)),
                    layer.properties | tile.properties,
                    partial(_given, moved),
                    partial(stamped, layout, cells, shapes, moved if is_confined else None)
                    if shapes
                    else None,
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

        layout = self.layout

        def placed(pixels: Floats) -> Floats:
            return layout.placed(tiled_tilesets.rotated(pixels, shape, layout) + layer.offset)

        kind, size, shapes = tiled_tilesets.class_of(shape), tiled_tilesets.pair(shape, "width", "height"), []
        points, closed = tiled_tilesets.outline(shape)
        points = layout.on_screen(points)
        if gid := shape.whole("gid", 0):
            tile = tilesets.tile(gid, shape, layout.is_hexagonal)
            kind, properties = kind or tile.type, tile.properties | properties
            size = size if size.all() else tile.size
            anchor = _anchor(layout.anchor if tile.alignment in ("", "unspecified") else tile.alignment)
            corner, (inset, drawn) = (tile.offset / tile.size - anchor) * size, tile.drawn_in(size)
            image = inset - size * anchor if tile.keeps_aspect else corner
            # Unless the map is orthogonal, the image is upright, and stands on a cell's shape of its own width.
            foot = size if layout.is_orthogonal else layout.tile * size[0] / layout.tile[0]
            points, closed = corner + (0, size[1] - foot[1]) + layout.outline * foot, True
            shapes = _outlines(tile, lambda at: placed(image + at * drawn))
        area, is_centred = placed(points), closed and tiled_tilesets.drawn_points(shape) is None
        self.level.markers.append(
            tiled_levels.CellMarker(
                shape.text("name"),
                kind,
                layer.path,
                placed((points.min(axis=0) + points.max(axis=0))[None] / 2) if is_centred else area,
                properties,
                size / layout.unit if is_centred else None,
                id=shape.whole("id", 0) or None,
            )
        )
        if self.infinite:
            self.corners.append(layout.reach(area, closed))
        self.level.features.append(
            tiled_levels.LevelFeature(
                (*layer.names, kind),
                layer.properties | properties,
                partial(layout.covered, area, closed),
                partial(blocked_by, layout, shapes) if shapes else None,
                None if closed else partial(blocked_by, layout, [Outline(area, closed, area)]),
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
    x = 0.0 if "left" in alignment else 1.0 if "right" in alignment else 0.5
    return x, 0.0 if "top" in alignment else 1.0 if "bottom" in alignment else 0.5


def _outlines(tile: tiled_tilesets.Tile, placed: Callable[[Floats], Floats]) -> list[Outline]:
    return [
        Outline(placed(at), closed, placed(at if closed else np.minimum(at, 0.999)))
        for at, closed in tile.shapes
    ]


def _scaled(corner: Floats, size: Floats, points: Floats) -> Floats:
    return corner + points * size


def _given(cells: Ints, _bounds: Bounds) -> Ints:
    return cells
