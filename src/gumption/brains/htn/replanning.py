"""Searches for the agents who want a plan, and stores what is found."""

from __future__ import annotations

import numpy as np

from gumption.brains.planning import Queue, entity_order, join_queue, serve
from gumption.brains.schedule.routine import Routine, run_routine
from gumption.core.event_log import record_events
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.planning import htn_search as vm
from gumption.planning.htn_search import Decomposition
from gumption.planning.plan import FOUND


class HtnReplanner(Struct):
    search: Decomposition
    queue: Queue
    halt_operators: Routine
    event: int  # The number of the format of `plan_replaced`.
    result: int  # A column, as is the next.
    running: int


@kernel("void(HtnReplanner, u4[::1])")
def replan(planner: HtnReplanner, wanting: Rows) -> None:
    search, queue = planner.search, planner.queue
    rows = join_queue(queue, wanting)
    results = memory.empty((len(rows), vm.TRACE + search.words), np.float64)
    rows = rows[: serve(queue, search, rows, memory.empty((0, 0), np.float64), results)]
    if queue.since >= 0:
        order = entity_order(rows)
    else:
        order = memory.empty(len(rows), np.uint32)
        for i in range(len(rows)):
            order[i] = i
    improved, cells = _replacements(search, rows, order, results)
    run_routine(planner.halt_operators, _store_plans(planner, rows, order, results))
    record_events(queue.view.state.event_log, planner.event, search.table, improved, cells)


@kernel("(u4[::1], f8[:, ::1])(Decomposition, u4[::1], u4[::1], f8[:, ::1])")
def _replacements(search: Decomposition, rows: Rows, order: Rows, results: Floats) -> tuple[Rows, Floats]:
    """The agents who found a better plan, and the cells of their events."""
    better, count = memory.empty(len(rows), np.uint32), 0
    for i in order:
        better[count] = i
        count += results[i, vm.OUTCOME] == vm.BETTER
    data, cursor, first, words = search.table.data, search.columns[0], search.columns[3], search.words
    cells = memory.zeros((1 + 2 * words, count), np.float64)
    for place in range(count):
        trace, row = results[better[place]][vm.TRACE :], rows[better[place]]
        better[place], cells[0, place] = row, data[cursor, row]
        for word in range(words):
            if data[first + word, row] == 0:
                break
            cells[1 + word, place] = data[first + word, row]
        for word in range(words):
            if trace[word] == 0:
                break
            cells[1 + words + word, place] = trace[word]
    return better[:count], cells


@kernel("u4[::1](HtnReplanner, u4[::1], u4[::1], f8[:, ::1])")
def _store_plans(planner: HtnReplanner, rows: Rows, order: Rows, results: Floats) -> Rows:
    """Gives the agents whose operator has lost its plan."""
    data, columns, words = planner.search.table.data, planner.search.columns, planner.search.words
    cursor, update, paused, first = data[columns[0]], data[columns[1]], data[columns[2]], columns[3]
    result, running = data[planner.result], data[planner.running]
    orphans: Rows = memory.empty(len(rows), np.uint32)
    count = 0
    for i in order:
        row = rows[i]
        update[row] = 0.0
        if results[i, vm.OUTCOME] == vm.KEPT:
            continue
        orphans[np.uint64(count)] = row
        count += running[row] != 0
        cursor[row] = results[i, vm.START] + 1 if results[i, vm.RESULT] == FOUND else 0.0
        paused[row], result[row], data[STATUS, row] = 0.0, results[i, vm.RESULT] + 1, FAILURE
        word = 1.0
        for offset in range(words):
            column = np.uint64(first + offset)
            word = results[i, np.uint64(vm.TRACE + offset)] if word else 0.0
            if word == 0 and data[column, row] == 0:
                break
            data[column, row] = word
    return orphans[:count]
