"""An action with targets enters a search once for each of its nearest candidates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gumption.brains.goap.actions import PlannerAction
from gumption.brains.planning import entity_order
from gumption.brains.utility.targets import Targets
from gumption.expressions import terms as t
from gumption.expressions.program import Program, evaluate
from gumption.expressions.terms import Term, conjuncts
from gumption.native import memory
from gumption.native.arrays import Floats, Ints, Rows
from gumption.native.heap import float_key
from gumption.native.kernel import kernel
from gumption.native.structs import Struct
from gumption.planning.domain import SearchRoutine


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

    def routine(self) -> SearchRoutine:
        plain = self.action.routine
        condition, cost, *values = self.with_target([plain.condition, plain.value, *plain.stores.values()])
        return SearchRoutine(self.present & condition, cost, dict(zip(plain.stores, values, strict=True)))


class TargetFilter(Struct):
    """For one action. `usability` gives whether a plan could use a candidate, and how far it is."""

    source: int
    vicinity: int  # Another source, or -1.
    calls_game: bool
    slot: int
    usability: Program


class Variants(Struct):
    sources: Sequence[Targets]
    filters: Sequence[TargetFilter]
    limit: int
    height: int  # The number of arguments.

    def __init__(self, actions: Sequence[PlannerAction], limit: int) -> None:
        self.all: list[Variant] = []
        self.planned = {column for action in actions for column in action.routine.stores}
        self.limit, self.height, self.filters = limit, 0, []
        numbers: dict[Targets, int] = {}
        for number, action in enumerate(actions, 1):
            if action.targets is None:
                self.all.append(Variant(action, number, 0))
                continue
            near = action.vicinity
            made = TargetFilter(
                source=numbers.setdefault(action.targets, len(numbers)),
                vicinity=-1 if near is None else numbers.setdefault(near, len(numbers)),
                calls_game=action.targets.calls_game or (near is not None and near.calls_game),
                slot=self.height,
                usability=self._filter_for(action),
            )
            self.filters = [*self.filters, made]
            for _ in range(limit):
                self.all.append(Variant(action, number, self.height))
                self.height += 1 + action.width
        self.sources = list(numbers)

    def assemble(self) -> None:
        for source in self.sources:
            source.assemble()
        for one in self.filters:
            one.usability.assemble()

    def _filter_for(self, action: PlannerAction) -> Program:
        """A candidate that no plan could use must not take the place of a farther one."""
        fixed = t.all_of(
            part
            for part in conjuncts(action.applies)
            if not (t.callees([part]) or t.columns_read([part]) & self.planned)
        )
        target = list(map(t.argument, range(action.width)))
        return action.context.program(action.with_target([fixed, action.distance], target))


@kernel("f8[:, ::1](Variants, u4[::1], b1)")
def find_targets(variants: Variants, rows: Rows, ask_game: bool) -> Floats:
    """The arguments that hold each variant's target, for agents in any order. `ask_game` allows calls to the game."""
    arguments: Floats = memory.zeros((variants.height, len(rows)), np.float64)
    if not len(variants.filters):
        return arguments
    order, ascending = entity_order(rows), memory.empty(len(rows), np.uint32)
    for i in range(len(rows)):
        ascending[i] = rows[order[i]]
    fetched = memory.zeros((len(variants.sources), 6), np.int64)
    for number in range(len(variants.filters)):
        one = variants.filters[number]
        if ask_game or not one.calls_game:
            askers, cells = _fetch_once(variants.sources[one.source], ascending, fetched[one.source])
            near = ascending
            if one.vicinity >= 0:
                near = _fetch_once(variants.sources[one.vicinity], ascending, fetched[one.vicinity])[0]
            _keep_nearest(one, variants.limit, askers, cells, near, ascending, order, arguments)
    return arguments


@kernel("(u4[::1], f8[:, ::1])(Targets, u4[::1], i8[::1])")
def _fetch_once(source: Targets, rows: Rows, kept: Ints) -> tuple[Rows, Floats]:
    """Actions may share a source. `kept` says whether it has been asked, and where its two arrays are."""
    if not kept[0]:
        askers, cells = source.find(rows)
        kept[0], kept[1], kept[2] = 1, memory.address_of(askers), len(askers)
        kept[3], kept[4], kept[5] = memory.address_of(cells), cells.shape[0], cells.shape[1]
    return memory.array_at(kept[1], kept[2], np.uint32), memory.array_at(
        kept[3], (kept[4], kept[5]), np.float64
    )


@kernel("void(TargetFilter, i8, u4[::1], f8[:, ::1], u4[::1], u4[::1], u4[::1], f8[:, ::1])")
def _keep_nearest(
    one: TargetFilter,
    limit: int,
    askers: Rows,
    cells: Floats,
    near: Rows,
    ascending: Rows,
    order: Rows,
    arguments: Floats,
) -> None:
    """Write the nearest usable candidates of each agent that is among `near`. Ties go to the earliest."""
    judged = evaluate(one.usability, askers, cells)
    usable, distance, nearest = judged[0], judged[1], memory.empty(limit + 1, np.int64)
    candidate = other = 0
    for agent in range(len(ascending)):
        row, count = ascending[agent], 0
        while other < len(near) and near[other] < row:
            other += 1
        is_near = other < len(near) and near[other] == row
        while candidate < len(askers) and askers[candidate] == row:
            if is_near and usable[candidate]:
                place, key = count, float_key(distance[candidate])
                while place and float_key(distance[nearest[place - 1]]) > key:
                    nearest[place] = nearest[place - 1]
                    place -= 1
                nearest[place], count = candidate, min(count + 1, limit)
            candidate += 1
        for place in range(count):
            slot = one.slot + place * (1 + len(cells))
            arguments[slot, order[agent]] = 1.0
            for part in range(len(cells)):
                arguments[slot + 1 + part, order[agent]] = cells[part, nearest[place]]
