"""A world as the page draws it: its entities and its influence maps."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from gumption.core.drawing import Shape
from gumption.core.errors import DefinitionError
from gumption.drawing.pictures.floors import floors_of
from gumption.engine.definitions.kind import Kind
from gumption.inspector import activity, filtering
from gumption.inspector.map_data import corners, factions, packed
from gumption.native.arrays import Bools, Floats
from gumption.navigation.grid.cell_map import CellMap
from gumption.navigation.mesh.baked import BakedMesh
from gumption.senses.influence_layers import maps_in
from gumption.world.view import view_of
from gumption.world.world import World

# More cones or paths than this would hide the map, and take longer than a frame.
MOST_DETAILED = 150
_INFLUENCE_CELLS_ACROSS = 256


def scene(world: World) -> dict[str, Any]:
    view, level = view_of(world), world.map
    kinds = [
        {
            "name": kind.name,
            "thinks": kind.root is not None,
            "radius": kind.body.radius if kind.body else 0.0,
            "aloft": kind.body is not None and kind.body.layer != "ground",
            "states": activity.state_names(kind),
            "actions": activity.action_names(kind),
        }
        for kind in map(view.kind, world.kinds)
    ]
    return {
        "tick_rate": world.tick_rate,
        "bounds": _bounds(world),
        "y_up": isinstance(level, CellMap) and level.y_up,
        "kinds": kinds,
        "factions": factions(world),
        "influences": sorted(maps_in(view.catalog, world.tick_rate)),
    }


def floor_shown(world: World, asked: float | None, selected: int | None) -> float | None:
    """On a baked mesh: the height that was asked for, or the selected entity's, or the lowest floor's."""
    if not isinstance(level := world.map, BakedMesh):
        return None
    entity = None if selected is None else view_of(world).entity(selected)
    if asked is None and entity is not None:
        asked = entity["pos"][view_of(world).axes[2]]
    return asked if asked is not None and np.isfinite(asked) else floors_of(level).heights[0]


def entities_by_kind(world: World, floor: float | None, filter_: str = "") -> list[dict[str, Any]]:
    found, matches = [], {}
    with suppress(DefinitionError):  # The list shows the mistake.
        matches = filtering.matching(world, filter_) if filter_ else {}
    for kind in map(view_of(world).kind, world.kinds):
        names, places = activity.labels(kind, kind.table.live)
        faces = "facing" in kind.layout.fields and kind.layout.fields["facing"].type.is_vector
        found.append(
            {
                "kind": kind.name,
                "ids": packed(kind.table.ids(kind.table.live), "<f8"),
                "pos": packed(_vectors(world, kind, "pos"), "<f4"),
                "facing": packed(_vectors(world, kind, "facing"), "<f4") if faces else None,
                "elsewhere": None
                if floor is None
                else packed(~_shown(world, floor, view_of(world).kind_view(kind.name).places), "u1"),
                "matches": packed(matches[kind.name], "u1") if matches else None,
                "labels": names,
                "label": packed(places, "<u2"),
            }
        )
    return found


def shapes(
    world: World,
    layers: Sequence[str],
    view: Sequence[float] | None,
    selected: int | None,
    floor: float | None,
) -> list[dict[str, Any]]:
    """The debug shapes of the agents nearest the view's centre, the game's own, and the selected agent's."""
    found = world.shapes(layers=["game"]) if "game" in layers else []
    chosen = None if selected is None else view_of(world).entity(selected)
    if own := [layer for layer in layers if layer != "game"]:
        ids = [id_ for id_ in _in_view(world, view) if id_ != selected]
        found += world.shapes(view_of(world).group(np.array(ids, np.float64)), layers=own)
    if chosen is not None:
        found += world.shapes(chosen, layers=["cones", "paths", "memories"])
    return [
        shape.as_data()
        for shape in found
        if floor is None or not shape.heights or _shown(world, floor, _anchors(shape)).any()
    ]


def influence(world: World, name: str, floor: float | None) -> dict[str, Any]:
    level, size = world.map, None
    if isinstance(level, CellMap):
        size = level.cell_size * max(1.0, max(level.width, level.height) / _INFLUENCE_CELLS_ACROSS)
    values, bounds, size = world.influence(name, cell_size=size, height=floor)
    low, high = min(float(values.min()), 0.0), max(float(values.max()), 0.0)
    cells = np.round(255 * (values - low) / ((high - low) or 1.0))
    return {**_raster(bounds[:2], size, cells), "low": low, "high": high}


def _shown(world: World, floor: float, points: Floats) -> Bools:
    assert isinstance(world.map, BakedMesh)
    return floors_of(world.map).shows(floor, points)


def _anchors(shape: Shape) -> Floats:
    """A cone is on its owner's floor, though it may reach over a ledge."""
    points: Floats = np.c_[shape.points, shape.heights]
    return points[:1] if shape.layer == "cones" else points


def _in_view(world: World, view: Sequence[float] | None) -> list[float]:
    kinds = [kind for kind in view_of(world).kinds.values() if kind.body or kind.sensors]
    ids = np.concatenate([np.empty(0), *(kind.table.ids(kind.table.live) for kind in kinds)])
    points = np.concatenate([np.empty((0, 2)), *(_vectors(world, kind, "pos") for kind in kinds)])
    box = np.reshape(_bounds(world) if view is None else view, (2, 2))
    # One that stands just outside may still look or walk into the view.
    away = np.abs(points - box.mean(axis=0))
    near = np.flatnonzero((away <= np.abs(box[1] - box[0]) * 0.75).all(axis=1))
    nearest = near[np.argsort(np.hypot(*away[near].T), kind="stable")[:MOST_DETAILED]]
    return ids[np.sort(nearest)].tolist()  # type: ignore[no-any-return]


def _bounds(world: World) -> list[float]:
    if len(points := corners(world)):
        margin = 0.0 if isinstance(world.map, CellMap) else 1.0
    else:
        kinds = view_of(world).kinds.values()
        points = np.concatenate([points, *(_vectors(world, kind, "pos") for kind in kinds)])
        points, margin = points[np.isfinite(points).all(axis=1)], 5.0
    points = points if len(points) else np.zeros((1, 2))
    return [*(points.min(axis=0) - margin).tolist(), *(points.max(axis=0) + margin).tolist()]


def _vectors(world: World, kind: Kind, field: str) -> Floats:
    axes = np.array(view_of(world).drawn_axes[:2])
    return np.transpose(kind.table.data[kind.layout.fields[field].column + axes[:, None], kind.table.live])


def _raster(origin: Any, cell_size: float, cells: Floats) -> dict[str, Any]:
    height, width = cells.shape
    place = {"origin": [float(one) for one in origin], "cell_size": float(cell_size)}
    return place | {"width": width, "height": height, "cells": packed(cells, "u1")}
