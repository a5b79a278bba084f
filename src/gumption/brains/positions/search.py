"""The kernels that score each agent's candidates, and find the best that it can reach."""

from __future__ import annotations

import math

import numpy as np

from gumption.expressions.program import Program, evaluate, outputs_of
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, IntVector, Matrix, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.navigation.statuses import NO_LIMIT, UNREACHABLE
from gumption.senses.world_map import WorldMap

_CANDIDATES_A_BATCH = 1 << 15


class PositionSearch(Struct):
    """`scoring` takes a candidate's two `seeds` and its agent's `area`, and gives its score and its cells."""

    world_map: WorldMap
    area: Program
    scoring: Program
    seeds: Matrix
    clearance: float
    pos: int  # The first column.
    columns: IntVector  # Those for the best score and its point. A score of 0 means that there is none.


@kernel("(u4[::1], f8[:, ::1])(PositionSearch, u4[::1])")
def candidates(search: PositionSearch, rows: Rows) -> tuple[Rows, Floats]:
    """The row and the arguments of each."""
    areas, count = outputs_of(search.area, rows), search.seeds.shape[1]
    repeated = memory.empty(len(rows) * count, np.uint32)
    arguments = memory.empty((2 + len(areas), len(repeated)), np.float64)
    for i in range(len(rows)):
        for part in range(2):
            memory.copy_into(arguments[part][i * count :], search.seeds[part])
        for part in range(len(areas)):
            cells, value = arguments[2 + part][i * count :], areas[part, i]
            for k in range(count):
                cells[k] = value
        for k in range(count):
            repeated[i * count + k] = rows[i]
    return repeated, arguments


@kernel("void(PositionSearch, u4[::1], i8[::1], f8[:, ::1])")
def reject_unreachable(search: PositionSearch, repeated: Rows, tested: Ints, scored: Floats) -> None:
    """Give a score of 0 to those of the `tested` candidates that no path leads to.

    Grids and meshes know what is connected before a search takes its first step, so they get none.
    """
    world_map = search.world_map
    if not world_map.has_map or len(tested) == 0:
        return
    axes, data = world_map.axis_numbers, search.area.table.data
    here, goals = (
        memory.empty((len(tested), len(axes)), np.float64),
        memory.empty((len(tested), len(axes)), np.float64),
    )
    for i in range(len(tested)):
        for k in range(len(axes)):
            here[i, k], goals[i, k] = (
                data[search.pos + axes[k], repeated[tested[i]]],
                scored[1 + axes[k], tested[i]],
            )
    starts, budget = world_map.nearest(here, search.clearance), 0 if world_map.free_movement else NO_LIMIT
    statuses = world_map.routes(starts, goals, search.clearance, False, False, budget, math.inf)[0]
    for i in range(len(tested)):
        if statuses[i] == UNREACHABLE:
            scored[0, tested[i]] = 0.0


@kernel
def _best(scores: Floats, first: int, count: int) -> int:
    best = first
    for candidate in range(first + 1, first + count):
        if scores[candidate] > scores[best]:
            best = candidate
    return best


@kernel("void(PositionSearch, u4[::1])")
def _store_best(search: PositionSearch, rows: Rows) -> None:
    repeated, arguments = candidates(search, rows)
    scored, count = evaluate(search.scoring, repeated, arguments), search.seeds.shape[1]
    scores, chosen, viable = scored[0], memory.empty(len(rows), np.int64), 0
    # The best is usually within reach, and then the others need not be tested.
    for i in range(len(rows)):
        chosen[viable] = _best(scores, i * count, count)
        viable += scores[chosen[viable]] != 0
    reject_unreachable(search, repeated, chosen[:viable], scored)
    others, left = memory.empty(len(repeated), np.int64), 0
    for best in chosen[:viable]:
        first = best - best % count
        for candidate in range(first, first + count if scores[best] == 0 else first):
            others[left] = candidate
            left += scores[candidate] != 0
    reject_unreachable(search, repeated, others[:left], scored)
    data, columns = search.area.table.data, search.columns
    for i in range(len(rows)):
        best = _best(scores, i * count, count)
        for part in range(len(columns)):
            data[columns[part], rows[i]] = scored[part, best]


@kernel("void(PositionSearch, u4[::1])")
def find_positions(search: PositionSearch, rows: Rows) -> None:
    size = _CANDIDATES_A_BATCH // search.seeds.shape[1]
    for start in range(0, len(rows), size):
        _store_best(search, rows[start : start + size])
