"""The functions that query the map: `walkable`, `line_of_sight`, `path_length` and `marker`."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence

import numpy as np

from gumption.core.types import BOOL, FLOAT, list_of
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function, length
from gumption.expressions.terms import Term
from gumption.expressions.values import POISON, Value, scalar
from gumption.native.arrays import Floats, Rows
from gumption.navigation.base import ALREADY_THERE, FOUND, BatchQueries, Query, path_length
from gumption.senses.linker import SpatialLinker


def _query_map(
    compiler: Compiler[SpatialLinker],
    nodes: Sequence[ast.expr],
    what: str,
    answer: Callable[..., Floats],
    open_ground: Callable[..., Term],
) -> tuple[Term, list[Value]]:
    """Query the map at some points. In a world without a map, `open_ground` gives the result."""
    world_map = compiler.linker.world_map
    points = [compiler.point(node, what) for node in nodes]
    cells = [[point.cells[axis] for axis in world_map.axes] for point in points]
    if (map_ := world_map.queries) is None:
        return open_ground(*cells), points

    def run(_: Rows, given: Floats) -> Floats:
        return answer(map_, *(np.ascontiguousarray(part.T) for part in np.split(given, len(points))))

    reached = compiler.reached & t.all_of(point.ok for point in points)
    return t.call(t.Callee(run, 1), reached, (cell for point in cells for cell in point))[0], points


def _from_agent(nodes: Sequence[ast.expr]) -> list[ast.expr]:
    return [ast.Name("pos"), *nodes][-2:]


@function("walkable", "point", "Whether the point is on the map and not in a wall.")
def _walkable(compiler: Compiler[SpatialLinker], node: ast.expr) -> Value:
    holds, points = _query_map(
        compiler, [node], "walkable", lambda map_, at: map_.walkable(at, 0.0), lambda _: t.TRUE
    )
    return scalar(BOOL, holds, *points)


@function("line_of_sight", "a, [b]", "Whether no wall stands between two points, or the agent and one.")
def _line_of_sight(compiler: Compiler[SpatialLinker], *nodes: ast.expr) -> Value:
    holds, points = _query_map(
        compiler,
        _from_agent(nodes),
        "line_of_sight",
        lambda map_, a, b: map_.cast(a, b, 0.0) > 1,
        lambda *_: t.TRUE,
    )
    return scalar(BOOL, holds, *points)


@function("path_length", "a, [b]", "The length of the path between two points, or inf if there is none.")
def _path_length(compiler: Compiler[SpatialLinker], *nodes: ast.expr) -> Value:
    def lengths(map_: BatchQueries, starts: Floats, goals: Floats) -> Floats:
        found = map_.routes(starts, goals, Query())
        paths = np.split(found.points, found.ends[:-1])
        leads = (found.statuses == FOUND) | (found.statuses == ALREADY_THERE)
        return np.where(leads, list(map(path_length, paths)), math.inf)

    def straight(a: list[Term], b: list[Term]) -> Term:
        return length([x - y for x, y in zip(a, b, strict=True)])

    distance, points = _query_map(compiler, _from_agent(nodes), "path_length", lengths, straight)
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
