"""Planning by discontentment: the plan that best lowers a weighted sum of unmet needs.

With G the discontentment that a plan removes and T its cost, its value is G for Traditional, G / max(T, 1) for
Efficient and G * |G| / max(T, 1) for Hybrid. Plans rank by higher value, lower discontentment, lower cost, fewer
steps and then earlier actions. Best gives the top-ranked of all plans. Fast is a best-first search for
Traditional, and a beam search for the other two.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.native.arrays import Floats, Ints
from gumption.native.heap import new_heap
from gumption.planning.domain import Domain
from gumption.planning.needs_kernels import BEAM, BEAM_ENTRY, BEST_FIRST, EXACT, SPARE_ROWS, plan_needs
from gumption.planning.needs_plans import STATE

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


class NeedsSearch:
    """A limit of None takes its default, and by default only the best-first search limits its expansions.

    A Fast search that runs out of expansions gives its best plan so far, if it has one. Otherwise a search that
    reaches a limit says which, and gives no steps.
    """

    def __init__(
        self,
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
        self._max_depth = _limit(max_depth, 0)
        self._max_nodes = max(_limit(max_nodes, MAX_NODES), 1)
        self._settings = np.array(
            [
                method,
                ALGORITHMS.index(algorithm),
                self._max_depth,
                _limit(beam_width, BEAM_WIDTH),
                _limit(max_expansions, BEST_FIRST_EXPANSIONS if method == BEST_FIRST else _UNLIMITED),
                self._max_nodes,
            ],
            np.int64,
        )
        self._allocate(0, 0)

    def search(
        self,
        domain: Domain,
        actions: Ints,
        needs: Sequence[NeedRegisters],
        registers: Floats,
        budget: float,
        steps: NDArray[np.int32],
        results: Floats,
    ) -> tuple[int, float]:
        """Plan for the agents in order until `budget` expansions are spent; give their count and the expansions.

        `actions` are the starts of the actions' routines, whose values are costs of 0 or more. Agent i gets its
        indices into `actions` in `steps[i]`, and (status, length, cost, discontentment, expansions) in
        `results[i]`.
        """
        if min(len(steps), len(results)) < len(registers) or steps.shape[1] < self._max_depth:
            raise ValueError("the outputs need a row for each agent, and room for max_depth steps")
        table = np.array([(n.register, KINDS.index(n.kind), n.target, n.weight) for n in needs], np.int64)
        problem = domain.ops, domain.numbers, np.ascontiguousarray(actions, np.int64), table.reshape(-1, 4)
        if not self._room or self._plans.shape[1] != STATE + domain.width:
            self._allocate(_FIRST_ROOM, domain.width)
        done, spent = 0, 0.0
        while True:
            scratch = self._plans, self._slots, self._heap
            done, spent, needs_memory = plan_needs(
                *problem, self._settings, *scratch, registers, done, spent, float(budget), steps, results
            )
            if not needs_memory:
                return done, spent
            # The agent starts again, so neither its plan nor its expansions depend on earlier searches.
            self._allocate(self._room * _GROWTH, domain.width)

    def _allocate(self, room: int, width: int) -> None:
        room = min(room, self._max_nodes)
        self._plans, self._slots, self._heap, self._room = (
            np.empty((room + SPARE_ROWS, STATE + width)),
            np.zeros((1 << (2 * room - 1).bit_length()) + 1, np.int64),
            new_heap(room, BEAM_ENTRY),
            room,
        )


def _limit(given: float | None, default: int) -> int:
    return default if given is None else int(min(given, _UNLIMITED))
