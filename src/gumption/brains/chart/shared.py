"""An expression that several transitions may need, such as an `exit_when`, asked once in a check."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from gumption.brains.chart.tables import ChartTables
from gumption.brains.context import NodeContext
from gumption.expressions import terms as t
from gumption.expressions.program import Program, execute
from gumption.expressions.terms import Term
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct


class SharedExpression(Struct):
    """`column` holds the number of the check that last asked it, and the next `width` hold the answer."""

    chart: ChartTables
    program: Program
    column: int
    width: int

    def __init__(self, context: NodeContext, chart: ChartTables, name: str, terms: Sequence[Term]) -> None:
        first, *others = (context.column(f"{name}.{part}", scratch=True) for part in range(1 + len(terms)))
        self.chart, self.column, self.width = chart, first, len(terms)
        self.program = context.program(stores=dict(zip(others, terms, strict=True)))

    def terms(self, reached: Term) -> list[Term]:
        self.program.assemble()
        return t.call(t.Callee(partial(_ask_once, self), self.width), reached, ())


@kernel("f8[:, ::1](SharedExpression, u4[::1], f8[:, ::1])")
def _ask_once(shared: SharedExpression, rows: Rows, _: Floats) -> Floats:
    table, check = shared.chart.table, shared.chart.checks_made
    asking, count = memory.empty(len(rows), np.uint32), 0
    for row in rows:
        asking[count] = row
        count += table.data[shared.column, row] != check
        table.data[shared.column, row] = check
    execute(shared.program, asking[:count])
    found: Floats = memory.empty((shared.width, len(rows)), np.float64)
    for part in range(shared.width):
        for i in range(len(rows)):
            found[part, i] = table.data[shared.column + 1 + part, rows[i]]
    return found
