"""Who holds which object.

A claim is an entity's id in a column of its holder. The counts are made afresh from those columns when
thinking begins, and only rise during it. So a claim ends with its holder's node, however that goes, and
is free again on the next tick.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gumption.core.layout import ID
from gumption.core.table import Table
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Floats, IntMatrix, Ints, IntVector
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.senses.tuning import view_slot

HELD, AMOUNT, TOTALS = range(3)  # The parts of a `ClaimColumn`, as kernels have it.


class ClaimColumn(NamedTuple):
    """For a claim on an amount, `totals` is the view's row with all that is reserved of the `field`."""

    held: int
    amount: int = -1
    totals: int = -1
    field: str | None = None


class Holdings(Struct):
    """All the claims that one kind can hold."""

    table: Table
    columns: IntMatrix

    def __init__(self, table: Table) -> None:
        self.table, self.columns = table, np.empty((0, 3), np.int64)
        self.listed: list[ClaimColumn] = []

    def add(self, column: ClaimColumn) -> None:
        self.listed.append(column)
        self.columns = np.vstack([self.columns, column[:3]]).astype(np.int64)


class Claims(Struct):
    """Rows of the view. An agent counts once for an object, in however many nodes it holds it."""

    view: View
    alive: int
    counts: int
    wholes: int  # Those of the holders who claim more than an amount.
    firsts: int  # The id of one of the holders.
    totals: IntVector

    def __init__(self, view: View) -> None:
        self.view, self.alive, self.counts = view, view.alive_row, view.row("@claims")
        self.wholes, self.firsts = view.row("@claims.whole"), view.row("@claims.first")
        self.totals, self.are_read = np.empty(0, np.int64), False

    def holders(self, entity: Term) -> Term:
        return t.peek(self.counts, entity)

    def totals_of(self, field: str) -> int:
        row = self.view.row(f"@reserved:{field}")
        self.totals = np.union1d(self.totals, [row]).astype(np.int64)
        return row

    def counter(self, kinds: Iterable[Holdings]) -> partial[None]:
        """A kernel that counts their claims."""
        return partial(count_claims, ClaimCounter(claims=self, kinds=list(kinds)))


class ClaimCounter(Struct):
    claims: Claims
    kinds: Sequence[Holdings]


_NOT_HELD, _IN_PART, WHOLE = range(3)


@kernel(inline=True)
def how_held(data: Floats, columns: Ints, row: int, entity: float) -> int:
    """By one agent, in these columns."""
    how = _NOT_HELD
    for number in range(len(columns)):
        if data[columns[number, HELD], row] == entity:
            how = max(how, _IN_PART if columns[number, AMOUNT] >= 0 else WHOLE)
    return how


@kernel(inline=True)
def note_claim(claims: Claims, slot: int, holder: float, before: int, totals: int, amount: float) -> None:
    """`before` is how the holder held it already. `totals` is -1 for a claim on the whole."""
    view = claims.view.data
    view[claims.counts, slot] += before == _NOT_HELD
    if totals >= 0:
        view[totals, slot] += amount
    else:
        view[claims.wholes, slot] += before != WHOLE
    if view[claims.firsts, slot] == 0:
        view[claims.firsts, slot] = holder


@kernel("void(ClaimCounter)")
def count_claims(counter: ClaimCounter) -> None:
    claims = counter.claims
    view = claims.view.data
    for number in range(-3, len(claims.totals)):
        cells = view[
            claims.totals[number]
            if number >= 0
            else (claims.counts, claims.wholes, claims.firsts)[number + 3]
        ]
        for slot in range(len(cells)):
            cells[slot] = 0.0
    for kind in range(len(counter.kinds)):
        table, columns = counter.kinds[kind].table, counter.kinds[kind].columns
        data, holders = table.data, memory.empty(table.size + 1, np.uint32)
        for number in range(len(columns)):
            ids, held, count = data[ID], data[columns[number, HELD]], 0
            for row in range(table.size):
                holders[np.uint64(count)] = row
                count += (ids[row] > 0) & (held[row] > 0)
            for holder in holders[:count]:
                slot = view_slot(view, held[holder])
                if view[claims.alive, slot] == held[holder]:
                    before, amount = (
                        how_held(data, columns[:number], int(holder), held[holder]),
                        columns[number, AMOUNT],
                    )
                    note_claim(
                        claims, slot, ids[holder], before, columns[number, TOTALS], data[amount, holder]
                    )
