"""What all `attack` nodes share: the attacker's columns, and the count of tokens."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

import numpy as np

from gumption.core.layout import ID, Column, OnArrival
from gumption.expressions.scope import Linker
from gumption.expressions.view import View
from gumption.native import memory
from gumption.native.arrays import Bools, Floats, IntVector
from gumption.native.kernel import kernel
from gumption.native.sorting import sorted_order
from gumption.native.structs import Struct
from gumption.senses.tuning import view_slot

_VICTIM = "@attack.victim"


class AttackerColumns:
    """The columns that all of a kind's `attack` nodes share."""

    def __init__(self, linker: Linker) -> None:
        layout = linker.layout
        self.victim = layout.add(Column(_VICTIM))
        self.ready = layout.add(Column("@attack.ready"))  # The first tick after the cooldown.
        layout.references[self.victim] = None
        layout.on_arrival[self.ready] = OnArrival.SHIFT_IF_SET
        layout.require_finite(self.ready)


class AttackTokens(Struct):
    """A token is the victim's id in its attacker's row. They are counted afresh, so none can be lost."""

    view: View
    alive: int  # The view's row.
    columns: IntVector  # Of the victim, in each of the directory's tables, or -1.
    population: int  # That `columns` were found for.
    find_columns: Annotated[Callable[[], None], "void()"]

    def __init__(self, view: View) -> None:
        self.view, self.alive, self.population, self.find_columns = (
            view,
            view.alive_row,
            -1,
            self._find_columns,
        )

    def _find_columns(self) -> None:
        state = self.view.state
        self.columns = np.array(
            [table.layout.index.get(_VICTIM, -1) for table in state.directory.tables], np.int64
        )
        self.population = state.population


@kernel("f8[::1](AttackTokens)")
def _count_tokens(tokens: AttackTokens) -> Floats:
    """By slot of the view."""
    state, seen = tokens.view.state, tokens.view.data
    if tokens.population != state.population:
        tokens.find_columns()
    counts: Floats = memory.zeros(seen.shape[1], np.float64)
    for number in range(len(tokens.columns)):
        table, column = state.directory.tables[number], tokens.columns[number]
        for row in range(table.size if column >= 0 else 0):
            victim = table.data[column, row]
            if victim > 0.0 and table.data[ID, row] > 0.0:
                slot = view_slot(seen, victim)
                counts[slot] += seen[tokens.alive, slot] == victim
    return counts


@kernel("f8(AttackTokens, f8)")
def tokens_taken(tokens: AttackTokens, victim: float) -> float:
    return float(_count_tokens(tokens)[view_slot(tokens.view.data, victim)])


@kernel("b1[::1](AttackTokens, f8[::1], f8[::1], f8)")
def grant_tokens(tokens: AttackTokens, victims: Floats, ready_since: Floats, limit: float) -> Bools:
    """Whoever has been ready for longest goes first, so that attackers take turns."""
    counts = _count_tokens(tokens)
    granted: Bools = memory.empty(len(victims), np.bool_)
    for i in sorted_order(ready_since):
        slot = view_slot(tokens.view.data, victims[i])
        granted[i] = counts[slot] < limit
        counts[slot] += granted[i]
    return granted
