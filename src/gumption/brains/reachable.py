"""The function `reachable`."""

from __future__ import annotations

import ast
from functools import partial

from gumption.brains.leaves.target import is_behind_wall
from gumption.brains.linker import BrainLinker
from gumption.core.types import BOOL, FLOAT
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function, length
from gumption.expressions.values import Value, scalar, stored
from gumption.movement.reach import Reach, are_reachable

_ARRIVAL_WITHOUT_A_BODY = 1e-6


@function(
    "reachable",
    "target, [within]",
    "Whether `move_to` with that `within` has a way to the point or entity. It needs no search.",
)
def _reachable(compiler: Compiler[BrainLinker], node: ast.expr, distance: ast.expr | None = None) -> Value:
    linker, body, world_map = compiler.linker, compiler.linker.body, compiler.linker.world_map
    target = compiler.point(node, "reachable")
    within = scalar(FLOAT, t.const(body.arrival if body else _ARRIVAL_WITHOUT_A_BODY))
    if distance is not None:
        within = compiler.number(distance, "within")
    here, goal = (
        [point.cells[axis] for axis in world_map.axes]
        for point in (stored(linker.layout.fields["pos"]), target)
    )
    gap = body.distance_to(goal) if body else length([a - b for a, b in zip(goal, here, strict=True)])
    if world_map.map is None:
        return scalar(BOOL, t.finite(gap), target, within)
    asks, reach = compiler.reached & target.ok & within.ok & t.finite(gap), t.maximum(within.term, 0.0)
    there = asks & t.at_most(gap, reach)
    if body is None:
        linker.host.world_map.searched_radii.add(0.0)
    else:
        there &= ~is_behind_wall(body, there, goal)
    callee = t.Callee(partial(are_reachable, Reach(world_map, body)), 1)
    return scalar(BOOL, there | t.call(callee, asks & ~there, [*here, *goal, reach])[0], target, within)
