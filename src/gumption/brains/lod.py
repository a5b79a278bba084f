"""Level of detail: a number for each agent, from 0 (the most detail) to 255 (inactive)."""

from __future__ import annotations

from enum import IntEnum

from gumption.core.layout import ID
from gumption.expressions import terms as t
from gumption.expressions.terms import Operand, Term


class Lod(IntEnum):
    """The named levels of the `lod` field."""

    ELEVATED = 0
    NORMAL = 8
    MINIMAL = 254
    INACTIVE = 255


def staggered(period: Operand) -> Term:
    """True on one tick in `period`, and on a different one for each of any `period` consecutive entities."""
    if t.term(period).constant in (0, 1):
        return t.TRUE
    count = t.TICK + t.load(ID)
    return t.equal(t.floor(count / period) * period, count)


def next_turn(period: int) -> Term:
    """The first tick after this one on which `staggered(period)` is true."""
    count = t.TICK + t.load(ID)
    return t.TICK + (t.floor(count / period) * period - count) + period
