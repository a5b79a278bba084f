"""What all `attack` nodes share: the attacker's columns, and the count of tokens."""

from __future__ import annotations

import numpy as np

from gumption.brains import claims
from gumption.core.layout import Column
from gumption.core.table import SLOTS
from gumption.expressions.scope import Linker
from gumption.expressions.view import View
from gumption.native.arrays import Bools, Floats

_VICTIM = "@attack.victim"


class AttackerColumns:
    """The columns that all of a kind's `attack` nodes share."""

    def __init__(self, linker: Linker) -> None:
        self.victim = linker.layout.add(Column(_VICTIM))
        self.ready = linker.layout.add(Column("@attack.ready"))  # The first tick after the cooldown.


class AttackTokens:
    """A token is the victim's id in its attacker's row. They are counted afresh, so none can be lost."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._alive, self._row = view.alive_row, view.row("@tokens")

    def count(self) -> Floats:
        counts: Floats = self._view.data[self._row]
        counts[:] = 0.0
        for table in self._view.state.tables.values():
            if (column := table.layout.index.get(_VICTIM)) is not None:
                holders = table.split(column, 0.0, table.live)[1]
                claims.count_claims(table.data, column, holders, self._view.data[self._alive], counts)
        return counts

    def settle(self, victims: Floats, ready_since: Floats, limit: float) -> Bools:
        """Whoever has been ready for longest goes first, so that attackers take turns."""
        granted = np.empty(len(victims), bool)
        order = np.argsort(ready_since, kind="stable").astype(np.int64, copy=False)
        claims.grant_claims(order, victims, np.full(len(victims), float(limit)), self.count(), granted)
        return granted

    def taken(self, victim: float) -> int:
        return int(self.count()[min(int(victim) & (SLOTS - 1), self._view.data.shape[1] - 1)])
