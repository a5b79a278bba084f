"""Runs of actions: their ids, and the events that mark their beginning and end.

A run's id is the entity's slot and the count of runs that the slot has seen. So it does not depend on the
rest of the crowd, and it comes out the same when a tick is replayed.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gumption.brains.leaves.arguments import ArgumentValues
from gumption.core.events import EventBatch
from gumption.core.layout import ID, RUNS, STATUS
from gumption.core.status import FAILURE, RUNNING, SKIPPED, SUCCESS
from gumption.core.table import SLOTS, Table
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel

# The rows of a run table, which has a column for each agent in a batch.
ENTITY, RUN, FRESH, RESULT = range(4)
CANCELLED = 4.0

_ENDINGS = {
    SUCCESS: "action_succeeded",
    FAILURE: "action_failed",
    SKIPPED: "action_skipped",
    CANCELLED: "action_cancelled",
}
_COUNTS = 2**53 // SLOTS


@kernel("i8(f8[:, ::1], i8, u4[::1], f8[:, ::1])")
def open_runs(data: Floats, column: int, rows: Rows, run_table: Floats) -> int:
    """Give a run to each agent whose `column` has none, fill in the run table, and count the new runs."""
    started = 0
    for i in range(len(rows)):
        row = rows[i]
        fresh = data[column, row] == 0
        if fresh:
            data[RUNS, row] += 1
            data[column, row] = int(data[RUNS, row]) % _COUNTS * SLOTS + int(data[ID, row]) % SLOTS
            started += 1
        run_table[ENTITY, i], run_table[RUN, i], run_table[FRESH, i] = data[ID, row], data[column, row], fresh
    return started


@kernel("i8(f8[:, ::1], i8, u4[::1], f8[:, ::1])")
def close_runs(data: Floats, column: int, rows: Rows, run_table: Floats) -> int:
    """Report the run table's results, end the runs that are over, and count those."""
    ended = 0
    for i in range(len(rows)):
        result = run_table[RESULT, i]
        data[STATUS, rows[i]] = FAILURE if result == CANCELLED else result
        data[column, rows[i]] = run_table[RUN, i] if result == RUNNING else 0.0
        ended += result != RUNNING
    return ended


class RunEvents(NamedTuple):
    tick: int
    key: str
    table: Table
    rows: Rows
    run_table: Floats
    given: ArgumentValues

    def batches(self) -> Iterator[EventBatch]:
        run_table = self.run_table
        endings = ((type_, run_table[RESULT] == result) for result, type_ in _ENDINGS.items())
        for type_, chosen in (("action_started", run_table[FRESH] != 0), *endings):
            if chosen.any():
                target, keywords, _ = self.given.take(chosen)
                ids, runs = run_table[ENTITY, chosen], run_table[RUN, chosen]
                yield EventBatch(
                    type_, self.tick, self.key, self.table, self.rows[chosen], ids, target, keywords, runs
                )
