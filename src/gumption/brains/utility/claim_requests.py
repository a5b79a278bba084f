"""Settles the claims of agents who have chosen their targets at the same time."""

from __future__ import annotations

import numpy as np

from gumption.brains.claims import Claims, Holdings, how_held, note_claim
from gumption.brains.schedule.routine import Routine, run_routine
from gumption.core.layout import FLAG, ID
from gumption.expressions.program import Program, outputs_of
from gumption.native import memory
from gumption.native.arrays import Rows
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct
from gumption.senses.tuning import view_slot

_ENTITY, _RANK, _CAPACITY = range(3)


class ClaimRequests(Struct):
    """The `program` gives the chosen target if it must be claimed, or 0, the score negated, and the capacity."""

    claims: Claims
    holdings: Holdings
    program: Program
    comparison: Routine


@kernel(inline=True)
def _grant(requests: ClaimRequests, row: int, entity: float, capacity: float) -> bool:
    claims, data = requests.claims, requests.holdings.table.data
    slot = view_slot(claims.view.data, entity)
    if not claims.view.data[claims.counts, slot] < capacity:
        return False
    note_claim(claims, slot, data[ID, row], how_held(data, requests.holdings.columns, row, entity), -1, 0.0)
    return True


@kernel("void(ClaimRequests, u4[::1])")
def settle_requests(requests: ClaimRequests, rows: Rows) -> None:
    """By higher score and then by entity order. Leaves in FLAG whether each was granted."""
    asked = outputs_of(requests.program, rows)
    for i in sorted_order(asked[_RANK]):
        requests.program.table.data[FLAG, rows[i]] = _grant(
            requests, int(rows[i]), asked[_ENTITY, i], asked[_CAPACITY, i]
        )


@kernel("void(ClaimRequests, u4[::1])")
def settle_singly(requests: ClaimRequests, rows: Rows) -> None:
    """Each chooses among what those with higher scores have left, and so cannot lose."""
    order = memory.empty(len(rows), np.int64)
    memory.copy_into(order, sorted_order(outputs_of(requests.program, rows)[_RANK]))
    for i in order:
        marked = memory.mark()
        run_routine(requests.comparison, rows[i : i + 1])
        asked = outputs_of(requests.program, rows[i : i + 1])
        if asked[_ENTITY, 0] > 0:
            _grant(requests, int(rows[i]), asked[_ENTITY, 0], np.inf)
        memory.release(marked)
