"""A world's map and its fog of war, as the page draws them."""

from __future__ import annotations

import base64
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from gumption.drawing.pictures import map_parts
from gumption.drawing.pictures.floors import floors_of
from gumption.drawing.pictures.palette import Colour, at_night, link_colours, mixed, terrain_colours
from gumption.native.arrays import Floats
from gumption.navigation.base import Map
from gumption.navigation.grid.cell_map import CellMap, bounds_of
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.mesh.baked import BakedMesh
from gumption.navigation.mesh.navmesh import NavMesh
from gumption.navigation.waypoints import WaypointGraph, graph_of
from gumption.world.view import view_of
from gumption.world.world import World

_WHITE = (255, 255, 255)


def map_of(world: World) -> dict[str, Any] | None:
    if (level := world.map) is None:
        return None
    colours, used = terrain_colours(level.terrains.values()), map_parts.terrains_in_use(level)
    terrains = [
        one._asdict() | _themed(colours[name], at_night(name, colours[name])) | {"used": name in used}
        for name, one in level.terrains.items()
    ]
    ends, opaque = map_parts.thin_walls(level)
    return _ground(world, level) | {
        "terrains": terrains,
        "thin_walls": {"opaque": packed(ends[opaque], "<f8"), "clear": packed(ends[~opaque], "<f8")},
        "obstacles": [
            one._asdict() | {"outline": one.outline.tolist()}
            for one in (map_parts.footprints(level) if isinstance(level, NavMesh) else ())
        ],
        "link_sets": _link_sets(world, level),
    }


def factions(world: World) -> list[str]:
    """Those that have a fog of war: the map is a grid, and one of the faction's kinds can see."""
    if not isinstance(world.map, CellMap):
        return []
    kinds = map(view_of(world).kind_view, world.kinds)
    return sorted({name for kind in kinds if kind.sees for name in kind.factions()})


def corners(world: World) -> Floats:
    """Points whose box holds the map."""
    level = world.map
    if isinstance(level, CellMap):
        return np.array([list(corner) for corner in bounds_of(level)])
    given = level.vertices if isinstance(level, NavMesh) else getattr(level, "points", ())
    if level is None or not len(given):
        return np.empty((0, 2))
    return map_parts.on_ground(np.asarray(given, np.float64), _axes(world, level)[:2])


def packed(values: Any, dtype: str) -> str:
    with np.errstate(over="ignore", invalid="ignore"):
        return base64.b64encode(np.asarray(values).astype(dtype).tobytes()).decode()


def _ground(world: World, level: Map) -> dict[str, Any]:
    if isinstance(level, CellMap):
        cells = np.where(level.costs > 0, 1 + np.round(254 * map_parts.roughness(level)), 0)
        return _layout(level) | {"cells": packed(cells, "u1"), "terrain": packed(level.terrain_cells, "u1")}
    if isinstance(level, BakedMesh):
        floors = floors_of(level)
        bands = [(band.height, band.terrain, band.outline.tolist()) for band in floors.bands]
        return {"type": "floors", "floors": floors.heights, "reach": floors.reach, "bands": bands}
    if isinstance(level, NavMesh):
        vertices = np.asarray(level.vertices, np.float64)
        return {
            "type": "mesh",
            "polygons": [vertices[list(one), :2].tolist() for one in level.polygons],
            "patches": [(number, outline.tolist()) for number, outline in map_parts.mesh_patches(level)],
        }
    assert isinstance(level, WaypointGraph)
    links = np.stack(graph_of(level)[:2], axis=1).tolist()
    return {"type": "graph", "points": corners(world).tolist(), "links": links}


def _layout(grid: CellMap) -> dict[str, Any]:
    """A cell's centre is `first` plus its column and row times `step`, plus `shift` in every other lane of hexes."""
    first, second, third = (np.array(list(grid.centre_of((n, n)))) for n in range(3))
    return {
        "type": "grid",
        "hexes": grid.orientation if isinstance(grid, HexGrid) else None,
        "width": grid.width,
        "height": grid.height,
        "cell_size": grid.cell_size,
        "first": first.tolist(),
        "step": ((third - first) / 2).tolist(),
        "shift": (second - (first + third) / 2).tolist(),
    }


def _link_sets(world: World, level: Map) -> list[dict[str, Any]]:
    """The links, in sets that look alike."""
    links, sets = level.links, defaultdict(list)
    colours, ground = link_colours(link.type for link in links), _axes(world, level)
    for link in links:
        sets[link.type, link.is_open, link.both_ways].append(link)
    return [
        {
            "type": type_,
            "open": is_open,
            "both_ways": both_ways,
            "ids": [link.id for link in alike],
            "ends": packed(
                map_parts.on_ground(np.array([(one.start, one.end) for one in alike]), ground[:2]), "<f8"
            ),
            "heights": [(one.start[up], one.end[up]) for up in ground[2:] for one in alike],
            **_themed(colours[type_], mixed(colours[type_], _WHITE, 0.3)),
        }
        for (type_, is_open, both_ways), alike in sets.items()
    ]


def _axes(world: World, level: Map) -> Sequence[int]:
    return map_parts.axes_of(level, view_of(world).settings.ground)


def _themed(light: Colour, dark: Colour) -> dict[str, str]:
    return {"light": f"#{bytes(light).hex()}", "dark": f"#{bytes(dark).hex()}"}
