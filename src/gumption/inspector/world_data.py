"""A world as the page draws it: its map, its entities and its influence maps."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from gumption.engine.definitions.kind import Kind
from gumption.inspector import activity
from gumption.native.arrays import Floats
from gumption.navigation.grid.grid import Grid
from gumption.navigation.mesh.navmesh import NavMesh
from gumption.navigation.waypoints import WaypointGraph, graph_of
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
            "states": activity.state_names(kind),
            "actions": activity.action_names(kind),
        }
        for kind in map(view.kind, world.kinds)
    ]
    return {
        "tick_rate": world.tick_rate,
        "bounds": _bounds(world),
        "y_up": isinstance(level, Grid) and level.y_up,
        "kinds": kinds,
        "influences": sorted(maps_in(view.catalog, world.tick_rate)),
    }


def map_of(world: World) -> dict[str, Any] | None:
    level = world.map
    if isinstance(level, Grid):
        costs = level.costs
        cells, floor = np.zeros(costs.shape), (costs > 0) & np.isfinite(costs)
        if floor.any():
            log_cost = np.log(costs[floor] / costs[floor].min())
            cells[floor] = 1 + np.round(254 * log_cost / (log_cost.max() or 1.0))
        return {"type": "grid", **_raster(level.origin, level.cell_size, cells)}
    if isinstance(level, NavMesh):
        vertices = np.asarray(level.vertices, np.float64)
        return {"type": "mesh", "polygons": [vertices[list(one), :2].tolist() for one in level.polygons]}
    if isinstance(level, WaypointGraph):
        links = np.stack(graph_of(level)[:2], axis=1).tolist()
        return {"type": "graph", "points": _corners(world).tolist(), "links": links}
    return None


def entities_by_kind(world: World) -> list[dict[str, Any]]:
    found = []
    for kind in map(view_of(world).kind, world.kinds):
        names, places = activity.labels(kind, kind.table.live)
        faces = "facing" in kind.layout.fields and kind.layout.fields["facing"].type.is_vector
        found.append(
            {
                "kind": kind.name,
                "ids": _packed(kind.table.ids(kind.table.live), "<f8"),
                "pos": _packed(_vectors(world, kind, "pos"), "<f4"),
                "facing": _packed(_vectors(world, kind, "facing"), "<f4") if faces else None,
                "labels": names,
                "label": _packed(places, "<u2"),
            }
        )
    return found


def shapes(
    world: World, layers: Sequence[str], view: Sequence[float] | None, selected: int | None
) -> list[dict[str, Any]]:
    """The debug shapes of the agents nearest the view's centre, the game's own, and the selected agent's."""
    found = world.shapes(layers=["game"]) if "game" in layers else []
    chosen = None if selected is None else view_of(world).entity(selected)
    if own := [layer for layer in layers if layer != "game"]:
        ids = [id_ for id_ in _in_view(world, view) if id_ != selected]
        found += world.shapes(view_of(world).group(np.array(ids, np.float64)), layers=own)
    if chosen is not None:
        found += world.shapes(chosen, layers=["cones", "paths", "memories"])
    return [shape.as_data() for shape in found]


def influence(world: World, name: str) -> dict[str, Any]:
    level, size = world.map, None
    if isinstance(level, Grid):
        size = level.cell_size * max(1.0, max(level.width, level.height) / _INFLUENCE_CELLS_ACROSS)
    values, bounds, size = world.influence(name, cell_size=size)
    low, high = min(float(values.min()), 0.0), max(float(values.max()), 0.0)
    cells = np.round(255 * (values - low) / ((high - low) or 1.0))
    return {**_raster(bounds[:2], size, cells), "low": low, "high": high}


def _in_view(world: World, view: Sequence[float] | None) -> list[float]:
    kinds = [kind for kind in view_of(world).kinds.values() if kind.body or kind.sensors]
    ids = np.concatenate([np.empty(0), *(kind.table.ids(kind.table.live) for kind in kinds)])
    points = np.concatenate([np.empty((0, 2)), *(_vectors(world, kind, "pos") for kind in kinds)])
    corners = np.reshape(_bounds(world) if view is None else view, (2, 2))
    # One that stands just outside may still look or walk into the view.
    away = np.abs(points - corners.mean(axis=0))
    near = np.flatnonzero((away <= np.abs(corners[1] - corners[0]) * 0.75).all(axis=1))
    nearest = near[np.argsort(np.hypot(*away[near].T), kind="stable")[:MOST_DETAILED]]
    return ids[np.sort(nearest)].tolist()  # type: ignore[no-any-return]


def _bounds(world: World) -> list[float]:
    if len(points := _corners(world)):
        margin = 0.0 if isinstance(world.map, Grid) else 1.0
    else:
        kinds = view_of(world).kinds.values()
        points = np.concatenate([points, *(_vectors(world, kind, "pos") for kind in kinds)])
        points, margin = points[np.isfinite(points).all(axis=1)], 5.0
    points = points if len(points) else np.zeros((1, 2))
    return [*(points.min(axis=0) - margin).tolist(), *(points.max(axis=0) + margin).tolist()]


def _corners(world: World) -> Floats:
    level = world.map
    if isinstance(level, Grid):
        low = np.array(list(level.origin), np.float64)
        return np.array([low, low + np.array([level.width, level.height]) * level.cell_size])
    given = level.vertices if isinstance(level, NavMesh) else getattr(level, "points", ())
    if not len(given):
        return np.empty((0, 2))
    points = np.asarray(given, np.float64)
    return points if points.shape[1] == 2 else points[:, list(view_of(world).settings.ground)]


def _vectors(world: World, kind: Kind, field: str) -> Floats:
    axes = np.array(view_of(world).axes[:2])
    return np.transpose(kind.table.data[kind.layout.fields[field].column + axes[:, None], kind.table.live])


def _raster(origin: Any, cell_size: float, cells: Floats) -> dict[str, Any]:
    height, width = cells.shape
    place = {"origin": [float(one) for one in origin], "cell_size": float(cell_size)}
    return place | {"width": width, "height": height, "cells": _packed(cells, "u1")}


def _packed(values: Any, dtype: str) -> str:
    with np.errstate(over="ignore", invalid="ignore"):
        return base64.b64encode(np.asarray(values).astype(dtype).tobytes()).decode()
