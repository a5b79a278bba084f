"""Who holds which object.

A claim is an entity's id in a column of its holder. The counts are made afresh from those columns when
thinking begins, and only rise during it. So a claim ends with its holder's node, however that goes, and
is free again on the next tick.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from gumption.core.table import SLOTS, Table
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.expressions.view import View
from gumption.native.arrays import Bools, Floats, Ints, Rows
from gumption.native.kernel import kernel


class Claims:
    def __init__(self, view: View) -> None:
        self._view = view
        self._alive = view.alive_row
        self._row = view.row("@claims")

    def holders(self, entity: Term) -> Term:
        return t.peek(self._row, entity)

    def count(self, columns: Iterable[tuple[Table, int]]) -> None:
        counts, alive = self._view.data[self._row], self._view.data[self._alive]
        counts[:] = 0.0
        for table, column in columns:
            count_claims(table.data, column, table.split(column, 0.0, table.live)[1], alive, counts)

    def settle(self, entities: Floats, scores: Floats, capacities: Floats) -> Bools:
        """Which requests are granted. They come in entity order, and a higher score goes first."""
        granted = np.empty(len(entities), bool)
        order = np.argsort(-scores, kind="stable").astype(np.int64, copy=False)
        grant_claims(order, entities, capacities, self._view.data[self._row], granted)
        return granted


@kernel("void(f8[:, ::1], i8, u4[::1], f8[::1], f8[::1])")
def count_claims(data: Floats, column: int, rows: Rows, alive: Floats, counts: Floats) -> None:
    held = data[column]
    for row in rows:
        slot = min(int(held[row]) & (SLOTS - 1), len(counts) - 1)
        counts[slot] += (held[row] > 0) & (alive[slot] == held[row])


@kernel("void(i8[::1], f8[::1], f8[::1], f8[::1], b1[::1])")
def grant_claims(order: Ints, entities: Floats, capacities: Floats, counts: Floats, granted: Bools) -> None:
    for i in order:
        slot = min(int(entities[i]) & (SLOTS - 1), len(counts) - 1)
        granted[i] = counts[slot] < capacities[i]
        counts[slot] += granted[i]
