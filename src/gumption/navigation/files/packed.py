"""A map as plain data, from which one is made that gives the same answers to the last bit."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from gumption.core.errors import UsageError
from gumption.core.layout import all_whole
from gumption.documents.doc import from_python
from gumption.documents.plain import pack_array, shaped, unpack_array, unpack_floats
from gumption.navigation.baking.bake import checked_geometry
from gumption.navigation.base import Map, Marker, checked_radius
from gumption.navigation.editable import edits_of, records_of, restore_records
from gumption.navigation.edits import LINKS, NO_EDITS
from gumption.navigation.grid.cell_map import shut_edges, store_of
from gumption.navigation.grid.grid import Grid
from gumption.navigation.grid.hex_grid import HexGrid
from gumption.navigation.links import link_record
from gumption.navigation.mesh.baked import BakedMesh, BakedParts, from_parts, parts_of
from gumption.navigation.mesh.navmesh import NavMesh, margin_of, mesh_from_parts, surface_of
from gumption.navigation.mesh.solids import Solids
from gumption.navigation.mesh.surface import Surface
from gumption.navigation.mesh.topology import (
    LARGEST,
    check_convex,
    checked_polygons,
    checked_vertices,
    connect,
)
from gumption.navigation.points import lengths
from gumption.navigation.terrain import WALL, Terrain
from gumption.navigation.waypoints import WaypointGraph, graph_of


def pack_map(map_: Map) -> dict[str, Any]:
    """Without its edits, which snapshots hold."""
    map_ = map_.copy()
    edits_of(map_).revert(NO_EDITS)
    return pack_as_it_is(map_)


def pack_as_it_is(map_: Map) -> dict[str, Any]:
    if type(map_) is Grid or type(map_) is HexGrid:
        packed = _pack_grid(map_)
    elif type(map_) is WaypointGraph:
        packed = _pack_graph(map_)
    elif type(map_) is NavMesh:
        packed = _pack_mesh(map_)
    elif type(map_) is BakedMesh:
        packed = _pack_baked(map_)
    else:
        raise UsageError(
            f"a file can hold a Grid, a HexGrid, a WaypointGraph or a NavMesh, not a {type(map_).__name__}"
        )
    markers = [
        {"name": marker.name, "type": marker.type, "points": marker.points, "layer": marker.layer}
        | {"properties": marker.properties, "id": marker.id}
        for marker in map_.markers
    ]
    packed["terrain"] = [list(terrain) for terrain in map_.terrains.values()]
    packed["records"] = [
        [table, id_, record] for table, own in enumerate(records_of(map_)) for id_, record in own.items()
    ]
    return packed | {"smooth": bool(map_.smooth), "markers": from_python(markers, "<markers>").plain()}


def unpack_map(packed: dict[str, Any]) -> Map:
    map_ = _UNPACKERS[packed["type"]](packed)
    records = shaped(packed.get("records", []), list[tuple[int, int, tuple[float, ...]]])
    restore_records(map_, {(table, id_): record for table, id_, record in records})
    map_.smooth = bool(packed["smooth"])
    map_.markers = tuple(map(_unpack_marker, packed["markers"]))
    return map_


def _unpack_marker(packed: dict[str, Any]) -> Marker:
    shaped(
        [packed[key] for key in ("name", "type", "layer", "properties")], tuple[str, str, str, dict[Any, Any]]
    )
    if {len(point) for point in shaped(packed["points"], list[list[float]])} not in ({2}, {3}):
        raise UsageError("a marker's points are malformed")
    fields: dict[str, Any] = packed | {"points": tuple(map(tuple, packed["points"]))}
    return Marker(**fields)


def _pack_grid(grid: Grid | HexGrid) -> dict[str, Any]:
    """A cell of a named terrain holds that terrain's number, negated."""
    store, numbers = store_of(grid), grid.terrain_cells.astype(np.float64)
    names = ("neighbours",) if isinstance(grid, Grid) else ("orientation", "stagger")
    options = {name: getattr(grid, name) for name in (*names, "cell_size", "y_up")} | {
        "origin": list(grid.origin)
    }
    return {
        "type": "grid" if isinstance(grid, Grid) else "hexes",
        "costs": pack_array(np.where(numbers > WALL, -numbers, grid.costs)),
        "options": options,
        "edges": pack_array(np.array([places := store.shut_edges(), store.read(places)])),
    }


def _unpack_grid(packed: dict[str, Any]) -> Map:
    make = Grid if packed["type"] == "grid" else HexGrid
    grid = make(unpack_array(packed["costs"]), terrain=_legend(packed), **packed["options"])
    if "edges" in packed:
        places, values = unpack_floats(packed["edges"], 2, None)
        shut_edges(grid, np.nan_to_num(places).clip(0, 2**53).astype(np.int64), values)
    return grid


def _legend(packed: dict[str, Any]) -> dict[Any, Terrain]:
    terrains = shaped(packed.get("terrain", []), list[Terrain])
    return {-number: terrain for number, terrain in enumerate(terrains) if number > WALL}


def _pack_graph(graph: WaypointGraph) -> dict[str, Any]:
    links = np.column_stack(graph_of(graph))
    return {"type": "waypoints", "points": pack_array(graph.points), "links": pack_array(links)}


def _unpack_graph(packed: dict[str, Any]) -> Map:
    return WaypointGraph(unpack_array(packed["points"]), (), one_way=unpack_array(packed["links"]))


def _pack_mesh(mesh: NavMesh) -> dict[str, Any]:
    """`rings` are the polygons once they have been welded and stitched."""
    topology = surface_of(mesh).topology
    corners, first = topology.corners.tolist(), topology.first.tolist()
    return {
        "type": "mesh",
        "vertices": pack_array(mesh.vertices),
        "polygons": [list(polygon) for polygon in mesh.polygons],
        "rings": [corners[start:end] for start, end in pairwise(first)],
        "fences": [list(fence) for fence in topology.fences],
        "margin": margin_of(mesh),
    }


def _unpack_mesh(packed: dict[str, Any]) -> Map:
    vertices = checked_vertices(unpack_array(packed["vertices"]))
    polygons = checked_polygons(packed["polygons"], len(vertices))
    surface = Surface(connect(vertices, checked_polygons(packed["rings"], len(vertices)), packed["fences"]))
    ways = [(checked_vertices(link["points"]), float(link["cost"])) for link in packed.get("links", ())]
    # Format 1 held a link of a mesh with a margin together with the steps to and from it.
    steps = [lengths(points[::3], points[1:3]) if len(points) == 4 else np.zeros(2) for points, _ in ways]
    margin = checked_radius(packed.get("margin", float(np.max(steps, initial=0.0))))
    mesh = mesh_from_parts(vertices, polygons, surface, _legend(packed), margin)
    records: dict[tuple[int, int], tuple[float, ...]] = {(LINKS, 0): (float(len(ways)),)} if ways else {}
    for id_, ((points, cost), extra) in enumerate(zip(ways, steps, strict=True), 1):
        start, end = points[1:3] if len(points) == 4 else points
        records[LINKS, id_] = link_record(
            start, end, "jump", max(cost - float(extra.sum()), 0.0), False, None
        )
    restore_records(mesh, records)
    return mesh


def _pack_baked(mesh: BakedMesh) -> dict[str, Any]:
    """Points have their height last."""
    parts = parts_of(mesh)
    return {
        "type": "baked",
        "up": parts.up,
        "sizes": list(parts[1:5]),
        "vertices": pack_array(parts.vertices),
        "sides": pack_array(np.diff(parts.first).astype(np.float64)),
        "corners": pack_array(parts.corners.astype(np.float64)),
        "level": pack_array(parts.solids.vertices),
        "triangles": pack_array(parts.solids.indices.astype(np.float64)),
    }


def _unpack_baked(packed: dict[str, Any]) -> Map:
    vertices, level, triangles = (
        unpack_floats(packed[key], None, 3) for key in ("vertices", "level", "triangles")
    )
    sides, corners = (unpack_floats(packed[key], None) for key in ("sides", "corners"))
    radius, height, climb, leeway = map(
        checked_radius, shaped(packed["sizes"], tuple[float, float, float, float])
    )
    if not (
        packed["up"] in ("y", "z")
        and 0 < height <= LARGEST
        and max(radius, climb, leeway) <= LARGEST
        and len(sides)
        and all_whole(sides, 3, len(corners))
        and sides.sum() == len(corners)
        and all_whole(corners, 0, len(vertices) - 1)
        and all_whole(triangles, 0, len(level) - 1)
        and (np.abs(vertices) <= LARGEST).all()
    ):
        raise UsageError("the baked mesh is malformed")
    first, ring = np.append(0, np.cumsum(sides)).astype(np.int64), corners.astype(np.int64)
    check_convex(vertices := np.array(vertices), first, ring)
    solids = Solids(*checked_geometry(level, triangles.astype(np.int64)))
    return from_parts(
        BakedParts(packed["up"], radius, height, climb, leeway, vertices, first, ring, solids),
        _legend(packed),
    )


_UNPACKERS = {
    "grid": _unpack_grid,
    "hexes": _unpack_grid,
    "waypoints": _unpack_graph,
    "mesh": _unpack_mesh,
    "baked": _unpack_baked,
}
