"""Planning by discontentment: the plan that best lowers a weighted sum of unmet needs.

With G the discontentment that a plan removes and T its cost, its value is G for Traditional, G / max(T, 1) for
Efficient and G * |G| / max(T, 1) for Hybrid. Plans rank by higher value, lower discontentment, lower cost, fewer
steps and then earlier actions. Best gives the top-ranked of all plans. Fast is a best-first search for
Traditional, and a beam search for the other two.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from gumption.native.arrays import Floats, IntMatrix, IntVector, Matrix
from gumption.native.heap import new_heap
from gumption.native.kernel import kernel
from gumption.planning.domain import Domain
from gumption.planning.needs_kernels import BEAM, BEAM_ENTRY, BEST_FIRST, EXACT, SPARE_ROWS, try_needs
from gumption.planning.needs_plans import STATE
from gumption.planning.plan import EXPANSIONS
from gumption.planning.search import Search

ALGORITHMS = ("Traditional", "Efficient", "Hybrid")
SOLUTIONS = ("Fast", "Best")
KINDS = ("GreaterThanOrEqualTo", "LessThanOrEqualTo", "EqualTo")

BEAM_WIDTH = 64
BEST_FIRST_EXPANSIONS = 10_000
MAX_NODES = 2_000_000

_UNLIMITED = 2**62
_FIRST_ROOM = 1024
_GROWTH = 4


class NeedRegisters(NamedTuple):
    """One of KINDS, and the registers that hold the variable, its target and its weight."""

    register: int
    kind: str
    target: int
    weight: int


class NeedsSearch(Search):
    """A limit of None takes its default, and by default only the best-first search limits its expansions.

    A Fast search that runs out of expansions gives its best plan so far, if it has one. Otherwise a search that
    reaches a limit says which, and gives no steps. `actions` are starts of routines, whose values are costs.
    """

    actions: IntVector
    needs: IntMatrix
    settings: IntVector
    plans: Matrix
    slots: IntVector
    heap: IntVector
    grow: Annotated[Callable[[], None], "void()"]

    def __init__(
        self,
        domain: Domain,
        actions: Sequence[int],
        needs: Sequence[NeedRegisters],
        algorithm: str,
        solution: str,
        max_depth: int,
        beam_width: float | None = None,
        max_expansions: float | None = None,
        max_nodes: float | None = None,
    ) -> None:
        if algorithm not in ALGORITHMS or solution not in SOLUTIONS:
            raise ValueError(f"there is no search for algorithm {algorithm!r} with solution {solution!r}")
        method = EXACT if solution == "Best" else BEST_FIRST if algorithm == "Traditional" else BEAM
        self.domain, self.actions = domain, np.array(actions, np.int64)
        table = [(need.register, KINDS.index(need.kind), need.target, need.weight) for need in needs]
        self.needs = np.array(table, np.int64).reshape(-1, 4)
        self._max_nodes = max(_limit(max_nodes, MAX_NODES), 1)
        self.settings = np.array(
            [
                method,
                ALGORITHMS.index(algorithm),
                _limit(max_depth, 0),
                _limit(beam_width, BEAM_WIDTH),
                _limit(max_expansions, BEST_FIRST_EXPANSIONS if method == BEST_FIRST else _UNLIMITED),
                self._max_nodes,
            ],
            np.int64,
        )
        self._room = 0
        self._allocate(_FIRST_ROOM)
        self.run, self.grow = partial(plan_needs, self), lambda: self._allocate(self._room * _GROWTH)

    def _allocate(self, room: int) -> None:
        room = min(room, self._max_nodes)
        self.slots, self.heap, self.plans, self._room = (
            np.zeros((1 << (2 * room - 1).bit_length()) + 1, np.int64),
            new_heap(room, BEAM_ENTRY),
            np.empty((room + SPARE_ROWS, STATE + self.domain.width)),
            room,
        )


@kernel("f8(NeedsSearch, i8, f8[::1], f8[::1])")
def plan_needs(search: NeedsSearch, _row: int, registers: Floats, result: Floats) -> float:
    while not try_needs(
        search.domain.ops, search.domain.numbers, search.actions, search.needs, search.settings,
        search.plans, search.slots, search.heap, registers, result,
    ):  # fmt: skip
        # The agent starts again, so neither its plan nor its expansions depend on earlier searches.
        search.grow()
    return float(result[EXPANSIONS])


def _limit(given: float | None, default: int) -> int:
    return default if given is None else int(min(given, _UNLIMITED))
