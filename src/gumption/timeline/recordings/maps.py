"""A map as plain data, from which one is made that gives the same answers to the last bit."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from gumption.core.errors import UsageError
from gumption.documents.doc import from_python
from gumption.navigation.base import NO_EDITS, Map, Marker, edits_of
from gumption.navigation.grid.grid import Grid
from gumption.navigation.mesh.navmesh import NavMesh, mesh_from_parts, surface_of
from gumption.navigation.mesh.routing import Link, Router
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.topology import checked_polygons, checked_vertices, connect
from gumption.navigation.waypoints import WaypointGraph, graph_of
from gumption.timeline.saves.plain import pack_array, unpack_array


def pack_map(map_: Map) -> dict[str, Any]:
    """Without its edits, which snapshots hold."""
    if type(map_) is Grid:
        packed = _pack_grid(map_)
    elif type(map_) is WaypointGraph:
        packed = _pack_graph(map_)
    elif type(map_) is NavMesh:
        packed = _pack_mesh(map_)
    else:
        raise UsageError(f"a file can hold a Grid, a WaypointGraph or a NavMesh, not a {type(map_).__name__}")
    markers = [
        {"name": marker.name, "type": marker.type, "points": marker.points, "layer": marker.layer}
        | {"properties": marker.properties}
        for marker in map_.markers
    ]
    return packed | {"smooth": bool(map_.smooth), "markers": from_python(markers, "<markers>").plain()}


def unpack_map(packed: dict[str, Any]) -> Map:
    map_ = {"grid": _unpack_grid, "waypoints": _unpack_graph, "mesh": _unpack_mesh}[packed["type"]](packed)
    map_.smooth = bool(packed["smooth"])
    map_.markers = tuple(
        Marker(**marker | {"points": tuple(map(tuple, marker["points"]))}) for marker in packed["markers"]
    )
    return map_


def _pack_grid(grid: Grid) -> dict[str, Any]:
    original = grid.copy()
    edits_of(original).revert(NO_EDITS)
    options = {
        "neighbours": grid.neighbours,
        "cell_size": grid.cell_size,
        "origin": list(grid.origin),
        "y_up": grid.y_up,
    }
    return {"type": "grid", "costs": pack_array(original.costs), "options": options}


def _unpack_grid(packed: dict[str, Any]) -> Map:
    return Grid(unpack_array(packed["costs"]), **packed["options"])


def _pack_graph(graph: WaypointGraph) -> dict[str, Any]:
    links = np.column_stack(graph_of(graph))
    return {"type": "waypoints", "points": pack_array(graph.points), "links": pack_array(links)}


def _unpack_graph(packed: dict[str, Any]) -> Map:
    return WaypointGraph(unpack_array(packed["points"]), (), one_way=unpack_array(packed["links"]))


def _pack_mesh(mesh: NavMesh) -> dict[str, Any]:
    """`rings` are the polygons once they have been welded and stitched."""
    topology = surface_of(mesh).surface.topology
    corners, first = topology.corners.tolist(), topology.first.tolist()
    return {
        "type": "mesh",
        "vertices": pack_array(mesh.vertices),
        "polygons": [list(polygon) for polygon in mesh.polygons],
        "rings": [corners[start:end] for start, end in pairwise(first)],
        "fences": [list(fence) for fence in topology.fences],
        "links": [
            {"points": link.points.tolist(), "cost": float(link.cost)} for link in surface_of(mesh).links
        ],
    }


def _unpack_mesh(packed: dict[str, Any]) -> Map:
    vertices = checked_vertices(unpack_array(packed["vertices"]))
    polygons = checked_polygons(packed["polygons"], len(vertices))
    surface = Surface(connect(vertices, checked_polygons(packed["rings"], len(vertices)), packed["fences"]))
    ways = [(checked_vertices(link["points"]), float(link["cost"])) for link in packed["links"]]
    links = [Link(surface.place(points[0]), surface.place(points[-1]), points, cost) for points, cost in ways]
    return mesh_from_parts(vertices, polygons, Router(surface, links))
