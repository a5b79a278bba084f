"""Who holds which object.

A claim is an entity's id in a column of its holder. The counts are made afresh from those columns when
thinking begins, and only rise during it. So a claim ends with its holder's node, however that goes, and
is free again on the next tick.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from gumption.brains.schedule.steps import RowSet, Steps
from gumption.core.layout import FLAG, ID
from gumption.core.table import SLOTS, Table
from gumption.expressions import terms as t
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.terms import Term
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, Ints, Rows
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct


class ClaimColumn(Struct):
    table: Table
    column: int


class Claims(Struct):
    """`alive` and `counts` are rows of the view."""

    view: View
    alive: int
    counts: int

    def __init__(self, view: View) -> None:
        self.view, self.alive, self.counts = view, view.alive_row, view.row("@claims")

    def holders(self, entity: Term) -> Term:
        return t.peek(self.counts, entity)

    def counter(self, columns: Iterable[tuple[Table, int]]) -> partial[None]:
        """A kernel that counts the claims in these columns."""
        held = [ClaimColumn(table=table, column=column) for table, column in columns]
        return partial(count_all_claims, ClaimCounter(claims=self, columns=held))

    def lower_requests(self, steps: Steps, rows: RowSet, entity: Term, score: Term, capacity: Term) -> RowSet:
        """Grant by higher score and then by entity order. Gives the agents who are refused."""
        (program := Program(self.view, steps.schedule.table, [entity, -score, capacity])).assemble()
        steps.do(partial(settle_requests, Requests(claims=self, program=program)), rows)
        return steps.split(FLAG, 0.0, rows)[0]


class ClaimCounter(Struct):
    claims: Claims
    columns: Sequence[ClaimColumn]


@kernel("void(ClaimCounter)")
def count_all_claims(counter: ClaimCounter) -> None:
    claims = counter.claims
    counts, alive = claims.view.data[claims.counts], claims.view.data[claims.alive]
    for slot in range(len(counts)):
        counts[slot] = 0.0
    for number in range(len(counter.columns)):
        table, column = counter.columns[number].table, counter.columns[number].column
        ids, held = table.data[ID], table.data[column]
        holders, count = memory.empty(table.size, np.uint32), 0
        for row in range(table.size):
            holders[np.uint64(count)] = row
            count += (ids[row] > 0) & (held[row] > 0)
        count_claims(table.data, column, holders[:count], alive, counts)


class Requests(Struct):
    claims: Claims
    program: Program


@kernel("void(Requests, u4[::1])")
def settle_requests(requests: Requests, rows: Rows) -> None:
    """Leave in FLAG whether each was granted."""
    asked, claims = outputs_of(requests.program, rows), requests.claims
    order, granted = memory.empty(len(rows), np.int64), memory.empty(len(rows), np.bool_)
    memory.copy_into(order, sorted_order(asked[1]))
    grant_claims(order, asked[0], asked[2], claims.view.data[claims.counts], granted)
    flags = requests.program.table.data[FLAG]
    for i in range(len(rows)):
        flags[rows[i]] = granted[i]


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
