"""A step as nodes write it and passes rewrite it, before it is packed into a routine's table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from gumption.brains.schedule.routine import NOBODY, Action, Routine
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.program import Program
from gumption.expressions.terms import Term

# In passes over a batch. A test against constants mostly becomes part of the instruction that uses it.
_COSTS = {op.CONST: 0.0, op.BETWEEN: 0.5}


class StepType(Enum):
    COMPUTE = auto()  # If its computation has a condition, it makes two sets.
    PARTITION = auto()  # By the column `number`.
    MERGE = auto()  # With `other`.
    CALL = auto()
    ACT = auto()
    ASSIGN = auto()  # To the variable `other`.
    SKIP = auto()  # To the matching END, if the set is empty.
    END = auto()
    LOOP = auto()  # At most `number` times.
    REPEAT = auto()  # From the matching LOOP, while the set holds anybody.


class Computation:
    """Stores by column, and perhaps a condition. All of them read the row as it was before."""

    def __init__(self, stores: Mapping[int, Term], holds: Term | None = None) -> None:
        self.stores, self.holds = stores, holds
        self.program: Program | None = None  # Shared by all the places where it is inlined.

    @cached_property
    def terms(self) -> list[Term]:
        return list(t.walk([*self.stores.values(), *filter(None, [self.holds])]))

    @cached_property
    def makes_calls(self) -> bool:
        return any(term.callee is not None for term in self.terms)

    @cached_property
    def cost(self) -> float:
        return len(self.stores) + sum(_COSTS.get(term.op, 1.0) for term in self.terms)


@dataclass(slots=True)
class Step:
    """It works on the set `rows`. Each set but a variable is `made` by one step, and never changes."""

    type: StepType
    rows: int
    made: range = range(0)
    other: int = NOBODY
    number: int = 0
    computation: Computation | None = None
    target: Routine | Action | None = None
    resumes: bool = False

    @property
    def is_fusable(self) -> bool:
        """Whether it only reads and writes each agent's own row."""
        if self.computation is not None:
            return not self.computation.makes_calls
        return self.type in (StepType.PARTITION, StepType.MERGE)


@dataclass
class Listing:
    """A routine's steps. The `unset` columns mean nothing before it, and the `temporary` ones nor after it."""

    steps: list[Step] = field(default_factory=list)
    sets: int = NOBODY + 1
    unset: set[int] = field(default_factory=set)
    temporary: set[int] = field(default_factory=set)
    is_rowwise: bool = False  # Whether it, and all that it calls, has only fusable steps.
    deadline: Term | None = None  # Its own.
    waits_until: Term | None = None  # With those of the routines that it resumes.

    def new_sets(self, count: int) -> range:
        self.sets += count
        return range(self.sets - count, self.sets)
