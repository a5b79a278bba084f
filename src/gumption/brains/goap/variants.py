"""An action with targets enters a search once for each of its nearest candidates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gumption.brains.goap.actions import PlannerAction
from gumption.brains.utility.targets import Targets
from gumption.core.codec import Values
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.expressions.terms import Term
from gumption.native.arrays import Floats, Rows
from gumption.planning.domain import Routine, conjuncts


class Variant(NamedTuple):
    """Argument `slot` says whether the agent has this candidate, and the target's cells follow it."""

    action: PlannerAction
    number: int  # The action's, counting from 1.
    slot: int

    @property
    def present(self) -> Term:
        return t.argument(self.slot) if self.action.targets else t.TRUE

    def with_target(self, terms: Sequence[Term]) -> list[Term]:
        target = [t.argument(self.slot + 1 + part) for part in range(self.action.width)]
        return self.action.with_target(terms, target, self.present)

    def routine(self) -> Routine:
        plain = self.action.routine
        condition, cost, *values = self.with_target([plain.condition, plain.value, *plain.stores.values()])
        return Routine(self.present & condition, cost, dict(zip(plain.stores, values, strict=True)))


class Variants:
    def __init__(self, actions: Sequence[PlannerAction], limit: int) -> None:
        self.all: list[Variant] = []
        self.planned = {column for action in actions for column in action.routine.stores}
        self._limit, self._height = limit, 0
        self._filters: list[tuple[PlannerAction, int, Program]] = []
        for number, action in enumerate(actions, 1):
            if action.targets is None:
                self.all.append(Variant(action, number, 0))
                continue
            self._filters.append((action, self._height, self._filter_for(action)))
            for _ in range(limit):
                self.all.append(Variant(action, number, self._height))
                self._height += 1 + action.width

    def _filter_for(self, action: PlannerAction) -> Program:
        """A candidate that no plan could use must not take the place of a farther one."""
        fixed = t.all_of(
            part
            for part in conjuncts(action.applies)
            if not (t.callees([part]) or t.columns_read([part]) & self.planned)
        )
        target = list(map(t.argument, range(action.width)))
        return action.context.program(action.with_target([fixed, action.distance], target))

    def arguments(self, rows: Rows, ask_game: bool = True) -> Floats:
        """Each variant's target, for agents in any order. `ask_game` allows calls to the game."""
        arguments = np.zeros((self._height, len(rows)))
        if not self._filters:
            return arguments
        order = np.argsort(rows)
        ascending = rows[order]
        fetched: dict[Targets, tuple[Rows, Values]] = {}
        for action, slot, usability in self._filters:
            sources = [source for source in (action.targets, action.vicinity) if source is not None]
            if not ask_game and any(source.calls_game for source in sources):
                continue
            fetched |= {source: source.fetch(ascending) for source in sources if source not in fetched}
            askers, found = fetched[sources[0]]
            if not len(askers):
                continue
            usable, distance = usability.run(askers, found.cells)
            if action.vicinity is not None:
                usable = usable * np.isin(askers, fetched[action.vicinity][0])
            kept = np.flatnonzero(usable)
            kept = kept[np.lexsort((distance[kept], askers[kept]))]
            places = np.arange(len(kept)) - np.searchsorted(askers[kept], askers[kept])
            kept, places = kept[places < self._limit], places[places < self._limit]
            slots = slot + places * (1 + action.width)
            agents = order[np.searchsorted(ascending, askers[kept])]
            arguments[slots, agents] = 1.0
            for part, cells in enumerate(found.cells, 1):
                arguments[slots + part, agents] = cells[kept]
        return arguments
