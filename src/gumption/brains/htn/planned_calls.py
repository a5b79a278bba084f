"""Lets a function of the game's that a search calls read the planned values from its agent."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from gumption.core.table import Table
from gumption.expressions import terms as t
from gumption.expressions.terms import Callee, Term
from gumption.native.arrays import Floats, Rows
from gumption.planning.domain import SearchRoutine


class PlannedCalls:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._callees: dict[tuple[Callee, frozenset[int]], Callee] = {}

    def seeing(self, routine: SearchRoutine, changed: frozenset[int]) -> SearchRoutine:
        """The routine, with the changed columns as further arguments of each call to the game."""
        roots = [routine.condition, routine.value, *routine.stores.values()]
        if not changed or not t.calls_game(roots):
            return routine
        columns, done = sorted(changed), dict[Term, Term]()
        for old in t.walk(roots):
            args, callee = [done[arg] for arg in old.args], old.callee
            if callee is not None and callee.game:
                wrapped = callee._replace(run=partial(_call, self._table, callee, columns))
                callee = self._callees.setdefault((callee, changed), wrapped)
                args += map(t.load, columns)
            is_same = args == list(old.args)
            done[old] = old if is_same else Term(old.op, *args, j=old.j, k=old.k, callee=callee)
        condition, value, *stores = (done[root] for root in roots)
        return SearchRoutine(condition, value, dict(zip(routine.stores, stores, strict=True)))


def _call(table: Table, callee: Callee, columns: Sequence[int], rows: Rows, arguments: Floats) -> Floats:
    """One agent at a time, so that none sees what another has only planned."""
    results, own = np.empty((callee.width, len(rows))), len(arguments) - len(columns)
    for place, row in enumerate(rows.tolist()):
        real = table.data[columns, row]
        try:
            table.data[columns, row] = arguments[own:, place]
            given = arguments[:own, place : place + 1].copy()
            results[:, place] = callee.run(np.array([row], np.uint32), given)[:, 0]
        finally:
            table.data[columns, row] = real
    return results
