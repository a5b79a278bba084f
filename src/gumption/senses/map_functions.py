"""The functions that query the map: `walkable`, `terrain`, `line_of_sight`, `path_length` and `marker`."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from gumption.core.symbols import symbol
from gumption.core.types import BOOL, FLOAT, TEXT, list_of
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function, length
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, Value, scalar
from gumption.native import memory
from gumption.native.arrays import Floats, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.points import path_length, starts_and_ends, transposed
from gumption.navigation.statuses import ALREADY_THERE, FOUND, NO_LIMIT
from gumption.senses.game_sight import LINE_OF_SIGHT, GameSight
from gumption.senses.linker import SpatialLinker
from gumption.senses.world_map import WorldMap


class PointQuery(Struct):
    """A callee whose arguments are the cells of one or two points."""

    world_map: WorldMap
    radius: float
    names: Vector  # The symbols of the terrains.


@kernel("f8[:, ::1](PointQuery, u4[::1], f8[:, ::1])")
def are_walkable(query: PointQuery, rows: Rows, cells: Floats) -> Floats:
    fits = query.world_map.walkable(transposed(cells), query.radius)
    results: Floats = memory.empty((1, len(rows)), np.float64)
    for i in range(len(rows)):
        results[0, i] = fits[i]
    return results


@kernel("f8[:, ::1](PointQuery, u4[::1], f8[:, ::1])")
def floor_heights(query: PointQuery, rows: Rows, cells: Floats) -> Floats:
    """Given a point and then how far up and down to look."""
    points = transposed(cells[:3])
    heights: Floats = memory.empty((1, len(rows)), np.float64)
    for i in range(len(rows)):
        query.world_map.ground(points[i : i + 1], cells[3, i])
        heights[0, i] = points[i, 2]
    return heights


@kernel("f8[:, ::1](PointQuery, u4[::1], f8[:, ::1])")
def _are_in_sight(query: PointQuery, rows: Rows, cells: Floats) -> Floats:
    starts, ends = starts_and_ends(cells)
    shares = query.world_map.sight(starts, ends)
    results: Floats = memory.empty((1, len(rows)), np.float64)
    for i in range(len(rows)):
        results[0, i] = shares[i] > 1
    return results


@kernel("f8[:, ::1](PointQuery, u4[::1], f8[:, ::1])")
def _path_lengths(query: PointQuery, rows: Rows, cells: Floats) -> Floats:
    starts, goals = starts_and_ends(cells)
    statuses, ends, points, _, _ = query.world_map.routes(
        starts, goals, query.radius, True, False, NO_LIMIT, math.inf
    )
    results: Floats = memory.empty((1, len(rows)), np.float64)
    for i in range(len(rows)):
        leads = statuses[i] == FOUND or statuses[i] == ALREADY_THERE
        results[0, i] = path_length(points[ends[i - 1] if i else 0 : ends[i]]) if leads else math.inf
    return results


@kernel("f8[:, ::1](PointQuery, u4[::1], f8[:, ::1])")
def _terrains(query: PointQuery, rows: Rows, cells: Floats) -> Floats:
    numbers = query.world_map.terrain(transposed(cells))
    results: Floats = memory.empty((1, len(rows)), np.float64)
    for i in range(len(rows)):
        results[0, i] = query.names[numbers[i]]
    return results


def _query_map(
    compiler: Compiler[SpatialLinker],
    nodes: Sequence[ast.expr],
    what: str,
    answer: Callable[[PointQuery, Rows, Floats], Floats],
    open_ground: Callable[..., Term],
    rise: float = 0.0,
) -> tuple[Term, list[Value]]:
    """Query the map at some points. In a world without a map, `open_ground` gives the result.

    `rise` is added to the height of the first point.
    """
    world_map = compiler.linker.world_map
    points = [compiler.point(node, what) for node in nodes]
    cells = [[point.cells[axis] for axis in world_map.axes] for point in points]
    if rise:
        cells[0][-1] += rise
    if world_map.map is None:
        return open_ground(*cells), points
    names = np.array([symbol(name) for name in world_map.map.terrains])
    callee = t.Callee(partial(answer, PointQuery(world_map=world_map, radius=0.0, names=names)), 1)
    reached = compiler.reached & t.all_of(point.ok for point in points)
    return t.call(callee, reached, (cell for point in cells for cell in point))[0], points


def _from_agent(nodes: Sequence[ast.expr]) -> list[ast.expr]:
    return [ast.Name("pos"), *nodes][-2:]


@function("walkable", "point", "Whether the point is on the map, on ground that the agent can cross.")
def _walkable(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    holds, points = _query_map(compiler, [node], "walkable", are_walkable, lambda _: t.TRUE)
    return scalar(BOOL, holds, *points)


@function("terrain", "point", "The name of the terrain at the point. Outside the map it is `wall`.")
def _terrain(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    symbols = compiler.linker.view.state.symbols
    name, points = _query_map(compiler, [node], "terrain", _terrains, lambda _: t.const(symbols.add("floor")))
    return scalar(TEXT, name, *points)


@function(
    "line_of_sight", "a, [b]", "Whether nothing opaque stands between two points, or the agent and one."
)
def _line_of_sight(compiler: Compiler[SpatialLinker], *nodes: ast.expr) -> Value:
    senses = compiler.linker.perception
    rise = senses.tuning.eye_rise if senses and len(nodes) == 1 else 0.0
    if (linker := compiler.linker).registry.line_of_sight is not None:
        ends = [compiler.point(node, "line_of_sight") for node in _from_agent(nodes)]
        origin, cells = compiler.scope.origin(compiler.expr.at), [cell for end in ends for cell in end.cells]
        if rise:
            cells[linker.world_map.axes[-1]] += rise
        sight = GameSight(linker.caller, linker.registry, origin, linker.world_map)
        ok, clear = t.call(
            t.Callee(sight.between, 2, game=LINE_OF_SIGHT),
            compiler.reached & t.all_of(end.ok for end in ends),
            cells,
        )
        return Value(BOOL, (clear,), ok)
    holds, points = _query_map(
        compiler, _from_agent(nodes), "line_of_sight", _are_in_sight, lambda *_: t.TRUE, rise
    )
    return scalar(BOOL, holds, *points)


@function("path_length", "a, [b]", "The length of the path between two points, or inf if there is none.")
def _path_length(compiler: Compiler[SpatialLinker], *nodes: ast.expr) -> Value:
    def straight(a: list[Term], b: list[Term]) -> Term:
        return length([x - y for x, y in zip(a, b, strict=True)])

    compiler.linker.world_map.searched_radii.add(0.0)
    distance, points = _query_map(compiler, _from_agent(nodes), "path_length", _path_lengths, straight)
    return scalar(FLOAT, distance, *points)


@function("marker", "name", "The point of the map's marker with this name, or the list of points of a route.")
def _marker(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    world_map, name = compiler.linker.world_map, compiler.word(node, "a marker")
    if world_map.map is None and compiler.linker.allow_unresolved(
        "marker", name, (), compiler.expr.place(node)
    ):
        return POISON
    points, type_ = world_map.markers(name)[0].points, world_map.settings.point
    cells = tuple(t.const(cell) for point in points for cell in world_map.place(point))
    return (
        Value(type_, cells)
        if len(points) == 1
        else Value(list_of(type_, len(points)), (t.const(len(points)), *cells))
    )


def on_floor(world_map: WorldMap, reached: Term, point: Sequence[Term], reach: Term) -> list[Term]:
    """A point with the map's axes, moved up or down to the nearest floor in reach if the map has floors."""
    if not world_map.headroom:
        return list(point)
    callee = t.Callee(partial(floor_heights, PointQuery(world_map=world_map)), 1)
    return [point[0], point[1], t.select(reached, t.call(callee, reached, [*point, reach])[0], point[2])]
