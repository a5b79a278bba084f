"""Levels of an LDtk project."""

from __future__ import annotations

import math
import os
from functools import partial
from typing import Any

import numpy as np

from gumption.core.arguments import is_whole
from gumption.native.arrays import Floats, Ints
from gumption.navigation.base import Map
from gumption.navigation.files import tiled_levels
from gumption.navigation.files.tiled_layouts import TileLayout
from gumption.navigation.files.tiled_levels import CellMarker, EditorLevel, LevelFeature
from gumption.navigation.files.tiled_records import EditorObject, read_record
from gumption.navigation.files.tiled_shapes import BOX, Bounds, covered


def read(path: str | os.PathLike[str], *, level: str | int = 0, **options: Any) -> Map:
    project = read_record(path)
    chosen = _chosen_level(project, level)
    layers = chosen.records("layerInstances")[::-1]  # LDtk lists the top one first.
    grids = [layer for layer in layers if layer.text("__type") == "IntGrid"] or layers
    if not grids:
        raise chosen.error("the level has no layers", "Add an IntGrid layer for its walls.")
    cell = min(layer.whole("__gridSize", least=1) for layer in grids)
    width, height = chosen.whole("pxWid", least=1) / cell, chosen.whole("pxHei", least=1) / cell
    found = EditorLevel(chosen, TileLayout((cell, cell)), (0, 0, math.ceil(width), math.ceil(height)), height)
    tiled_levels.check_size(chosen, *found.extent[2:])
    definitions = project.record("defs")
    found.names += [entity.text("identifier") for entity in definitions.records("entities")]
    for layer in layers:
        found.layers.append(layer.text("__identifier"))
        if layer.text("__type") == "IntGrid":
            _int_grid(found, layer, definitions)
        else:
            _tiles(found, layer, definitions)
        for entity in layer.records("entityInstances"):
            _entity(found, layer, entity)
    return tiled_levels.grid_of(found, **options)


def _chosen_level(project: EditorObject, choice: str | int) -> EditorObject:
    worlds = [project, *project.records("worlds")]
    levels = [(world.text("identifier"), level) for world in worlds for level in world.records("levels")]
    if not levels:
        raise project.error("this is not an LDtk project with a level", "Name the project's .ldtk file.")
    names = [level.text("identifier") for _, level in levels]
    paths = [f"{world}/{name}" if world else name for (world, _), name in zip(levels, names, strict=True)]
    iids = [level.text("iid") or None for _, level in levels]
    numbers = [str(index) for index in range(len(levels))]
    keys: list[Any] = next((keys for keys in (names, paths, iids) if choice in keys), numbers)
    if str(choice) not in keys:
        listed = ", ".join(f'"{path}"' for path in paths)
        raise project.error(f'there is no level "{choice}"', f"Choose {listed}, or a number from 0.")
    level = levels[keys.index(str(choice))][1]
    return read_record(level.path("externalRelPath")) if level.text("externalRelPath") else level


def _int_grid(level: EditorLevel, layer: EditorObject, definitions: EditorObject) -> None:
    name, values = layer.text("__identifier"), layer.values("intGridCsv")
    width, height = layer.whole("__cWid", least=1), layer.whole("__cHei", least=1)
    if len(values) != width * height:
        message = f'the layer "{name}" needs {width} x {height} values, and has {len(values):,}'
        raise layer.error(message, key="intGridCsv")
    if not all(is_whole(value) and 0 <= value < 2**32 for value in values):
        raise layer.wrong("intGridCsv", "whole numbers of 0 or more")
    names: dict[int, tuple[str, ...]] = {}
    for definition in definitions.records("layers"):
        if definition.text("identifier") == name:
            for each in definition.records("intGridValues"):
                own = (each.text("identifier"), str(value := each.whole("value")))
                names[value] = (*own, *(f"{name}/{word}" for word in own if word))
                level.names += names[value]
    grid = np.array(values, np.int64).reshape(height, width)
    for value, cells in tiled_levels.by_value(np.argwhere(grid)[:, ::-1], grid[grid != 0]):
        called = (name, *names.get(value, (str(value),)))
        level.features.append(LevelFeature(called, {}, partial(_resampled, layer, level.tile, cells)))


def _tiles(level: EditorLevel, layer: EditorObject, definitions: EditorObject) -> None:
    """A tile's enum tags serve as its properties."""
    tags = [
        (tag.text("enumValueId"), tag.values("tileIds"))
        for tileset in definitions.records("tilesets")
        if tileset.data.get("uid") == layer.data.get("__tilesetDefUid")
        for tag in tileset.records("enumTags")
    ]
    level.properties.update(tag for tag, _ in tags)
    tiles = layer.records("gridTiles") + layer.records("autoLayerTiles")
    pixels = np.array([_pair(tile, "px") for tile in tiles]).reshape(-1, 2)
    placed = np.floor(pixels / layer.whole("__gridSize", least=1) + 0.5).astype(np.int64)
    for tile, cells in tiled_levels.by_value(
        placed, np.array([tile.whole("t", 0) for tile in tiles], np.int64)
    ):
        own = {tag: True for tag, members in tags if tile in members}
        cover = partial(_resampled, layer, level.tile, cells)
        level.features.append(LevelFeature((layer.text("__identifier"), *own), own, cover))


def _entity(level: EditorLevel, layer: EditorObject, entity: EditorObject) -> None:
    kind, size = entity.text("__identifier"), np.array([entity.number("width"), entity.number("height")])
    corner = _pair(entity, "px") - _pair(entity, "__pivot") * size + _offset(layer)
    route = [(corner + size / 2) / level.tile]
    properties: dict[str, Any] = {}
    places: dict[str, Floats] = {}

    def centre(point: EditorObject) -> Floats:
        cell = np.array([point.number("cx"), point.number("cy")])
        pixels: Floats = (cell + 0.5) * layer.number("__gridSize") + _offset(layer)
        return pixels / level.tile

    for each in entity.records("fieldInstances"):
        key, value = each.text("__identifier"), each.data.get("__value")
        properties[key] = value
        if each.text("__type") == "Point" and value:
            places[key] = centre(each.record("__value"))
        elif each.text("__type") == "EntityRef":
            properties[key] = _iid(value)
        elif each.text("__type") == "Array<EntityRef>":
            properties[key] = [_iid(item) for item in each.values("__value")]
        elif each.text("__type") == "Array<Point>" and None not in each.values("__value"):
            places[key] = np.reshape([centre(point) for point in each.records("__value")], (-1, 2))
            route += list(places[key]) if len(route) == 1 else []
    name = next((v for k, v in properties.items() if k.lower() == "name" and v and isinstance(v, str)), kind)
    within = layer.text("__identifier")
    level.markers.append(
        CellMarker(
            name,
            kind,
            within,
            np.array(route),
            properties,
            size / level.tile,
            places,
            entity.text("iid") or None,
        )
    )
    cover = partial(covered, (corner + BOX * size) / level.tile, True)
    level.features.append(LevelFeature((within, kind), properties, cover))


def _iid(reference: Any) -> Any:
    return reference.get("entityIid") if isinstance(reference, dict) else reference


def _resampled(layer: EditorObject, cell: float, cells: Ints, bounds: Bounds) -> Ints:
    """The level's cells under these of a layer, whose own grid may be shifted, coarser or finer."""
    size, offset = layer.number("__gridSize"), _offset(layer)
    if size <= cell:
        found: Ints = np.ceil(((cells + 0.5) * size + offset) / cell - 1).astype(np.int64)
        return found
    columns = ((np.arange(bounds[2]) + 0.5) * cell - offset[0]) // size
    rows = ((np.arange(bounds[3]) + 0.5) * cell - offset[1]) // size
    keys = rows.astype(np.int64)[:, None] * 2**32 + columns.astype(np.int64)
    return np.argwhere(np.isin(keys, cells[:, 1].astype(np.int64) * 2**32 + cells[:, 0]))[:, ::-1]


def _offset(layer: EditorObject) -> Floats:
    return np.array([layer.number("__pxTotalOffsetX", 0.0), layer.number("__pxTotalOffsetY", 0.0)])


def _pair(record: EditorObject, key: str) -> Floats:
    values = record.values(key)
    if len(values) != 2 or not all(isinstance(each, int | float) and abs(each) < 2**32 for each in values):
        raise record.wrong(key, "two numbers")
    return np.array(values, np.float64)
