"""The pass that keeps agents who are only waiting out of a subtree. It knows nothing of nodes.

It works out, from the `deadline` and `resume` steps, the tick before which a routine would report RUNNING and
change nothing. One test of that then replaces the walk down to the wait and back.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from gumption.brains.schedule.step import Computation, Listing, Step, StepType
from gumption.core.layout import STATUS
from gumption.core.status import RUNNING
from gumption.expressions import terms as t
from gumption.expressions.terms import Term

_MOST_DEADLINES = 12  # The test reads them all.
_LEAST_STEPS = 5  # A shorter routine costs no more than the test.


def waits_until(listing: Listing, resumed: Sequence[Listing]) -> Term | None:
    """Given the routines that it resumes. An agent is running in one of them at most."""
    if not resumed:
        return listing.deadline
    if not (known := [one.waits_until for one in resumed if one.waits_until is not None]):
        return None
    until = reduce(t.maximum, known)
    if len(t.columns_read([until])) > _MOST_DEADLINES:
        return None
    return until if listing.deadline is None else t.minimum(until, listing.deadline)


def without_waiting(callee: Listing, rows: int, listing: Listing) -> int:
    """Add the test before a call, if it is worth it, and give the set to make the call with."""
    if callee.waits_until is None or len(callee.steps) < _LEAST_STEPS:
        return rows
    test = Computation({STATUS: t.const(RUNNING)}, t.less(t.TICK, callee.waits_until))
    listing.steps.append(Step(StepType.COMPUTE, rows, made := listing.new_sets(2), computation=test))
    return made[1]
