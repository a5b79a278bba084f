"""Counts how often an agent reaches a random draw in one phase, so that each time draws another number."""

from __future__ import annotations

import numpy as np

from gumption.core.table import Table
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct


class Visits(Struct):
    view: View
    table: Table
    column: int


@kernel("f8[:, ::1](Visits, u4[::1], f8[:, ::1])")
def count_visits(visits: Visits, rows: Rows, _: Floats) -> Floats:
    """Give each mention of a row the number of earlier ones since the view's stamp, which only ever rises."""
    cells, stamp = visits.table.data[visits.column], visits.view.stamp
    counts: Floats = memory.empty((1, len(rows)), np.float64)
    for i in range(len(rows)):
        counts[0, i] = max(cells[rows[i]] - stamp, 0.0)
        cells[rows[i]] = stamp + counts[0, i] + 1
    return counts
