"""`set_terrain`: changes a cell of the map."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gumption.brains.context import NodeContext
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.core.errors import mistake, suggest
from gumption.core.layout import STATUS
from gumption.core.state import State
from gumption.core.status import FAILURE
from gumption.core.table import Table
from gumption.documents.schemas import Key, Text
from gumption.expressions import terms as t
from gumption.expressions.compiler import point
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.syntax import Expression
from gumption.expressions.values import stored
from gumption.native import memory
from gumption.native.arrays import Floats, Rows, Vector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.grid.cell_map import CellMap, store_of
from gumption.navigation.grid.cells import locate


class TerrainSetter(Struct):
    """The program gives a point of the map, and whether it has a value."""

    program: Program
    table: Table
    frame: Vector
    height: int
    width: int
    inside: Annotated[NDArray[np.uint8], "u1[::1]"]
    queue: Annotated[Callable[[Floats], None], "void(f8[:, ::1])"]


@kernel("void(TerrainSetter, u4[::1])")
def _set_terrain(setter: TerrainSetter, rows: Rows) -> None:
    given = outputs_of(setter.program, rows)
    points, count = memory.empty((len(rows), 2), np.float64), 0
    for i in range(len(rows)):
        points[i, 0], points[i, 1] = given[0, i], given[1, i]
    cells = locate(setter.frame, setter.height, setter.width, points)
    for i in range(len(rows)):
        fits = given[2, i] != 0.0 and setter.inside[cells[i]] != 0
        setter.table.data[STATUS, rows[i]] = fits
        points[count, 0], points[count, 1] = points[i, 0], points[i, 1]
        count += fits
    if count:
        setter.queue(points[:count])


def _edit(state: State, grid: CellMap, points: Floats, terrain: str) -> None:
    state.journal.edit_map(partial(grid.set_cells, points, terrain))


class SetTerrain(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        spec, world_map = context.spec, context.linker.world_map
        if spec["at"] is None:
            at = stored(context.linker.layout.fields["pos"])
        else:
            at = point(context.scope, spec["at"], "set_terrain")
        grid = world_map.map
        self._grid = grid if isinstance(grid, CellMap) else None
        if grid is None and context.linker.allow_unresolved("terrain", spec.value, (), spec.at):
            return
        if not isinstance(grid, CellMap):
            has = "no map" if grid is None else "a map without cells"
            raise mistake(spec.at, f"set_terrain needs a grid, and the world has {has}")
        if spec.value not in grid.terrains:
            hint = suggest(spec.value, grid.terrains, "It has")
            raise mistake(spec.at, f'the map has no terrain "{spec.value}"', hint)
        cells = [at.cells[axis] for axis in world_map.axes]
        ok = at.ok & t.all_of(map(t.finite, cells))
        self._program = context.program([*(t.select(ok, cell, 0.0) for cell in cells), ok], {})

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        grid, commit, terrain = self._grid, self.context.host.commit, self.context.spec.value
        if grid is None:  # The kind is being checked without its scenario.
            steps.fill(STATUS, FAILURE, rows)
            return
        store, state = store_of(grid), self.context.host.state
        self._program.assemble()
        setter = TerrainSetter(
            program=self._program,
            table=self.context.table,
            frame=store.frame,
            height=store.ground.shape[0],
            width=store.ground.shape[1],
            inside=store.inside.view(np.uint8),
            queue=lambda points: commit.later(partial(_edit, state, grid, points.copy(), terrain)),
        )
        steps.do(partial(_set_terrain, setter), rows)

    @property
    def label(self) -> str:
        at = self.context.spec["at"]
        return f"set_terrain {self.context.spec.value}" + (f" at {at.text}" if at else "")


SET_TERRAIN = NodeType(
    "set_terrain",
    Text(),
    "Gives a cell of the grid this terrain when thinking has ended. It fails if the point is off the map.",
    SetTerrain,
    {"at": Key(Expression(), "A point or an entity in the cell. The default is the agent.")},
)
