"""Where the candidates of a position query lie, as offsets on the ground from its centre."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gumption.core.layout import ID
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.terms import Term
from gumption.native.arrays import Floats


class Pattern(NamedTuple):
    """`seeds(count)` has two numbers for each candidate, which `place` turns into an offset.

    `place` also takes the least and greatest distance and a key for draws, and says if the candidate counts.
    """

    seeds: Callable[[int], Floats]
    place: Callable[[Term, Term, Term, Term, int], tuple[Term, Term, Term]]


def _polar(distance: Term, turns: Term) -> tuple[Term, Term, Term]:
    angle = turns * (2 * math.pi)
    return distance * Term(op.COS, angle), distance * Term(op.SIN, angle), t.TRUE


def _ring_seeds(count: int) -> Floats:
    """Each ring has points in proportion to its number, and the innermost has at least four."""
    rings = max((math.isqrt(2 * count + 1) - 1) // 2, 1)
    ends = [count * ring * (ring + 1) // (rings * (rings + 1)) for ring in range(rings + 1)]
    sizes = np.diff(ends).tolist()
    return np.array([(ring / rings, i / size) for ring, size in enumerate(sizes, 1) for i in range(size)]).T


def _on_ring(share: Term, turns: Term, least: Term, most: Term, _: int) -> tuple[Term, Term, Term]:
    return _polar(least + (most - least) * share, turns)


def _grid_seeds(count: int) -> Floats:
    """The middles of the cells that are nearest to the centre, scaled to fit a circle of radius 1."""
    half = math.isqrt(count) + 1
    odd = range(1 - 2 * half, 2 * half, 2)
    nearest = sorted((x * x + y * y, y, x) for x in odd for y in odd)[:count]
    middles: Floats = np.array([(x, y) for _, y, x in nearest], np.float64).T
    return middles / math.sqrt(nearest[-1][0])


def _on_grid(x: Term, y: Term, least: Term, most: Term, _: int) -> tuple[Term, Term, Term]:
    return x * most, y * most, t.at_most(least, t.sqrt(x * x + y * y) * most)


def _ordinals(count: int) -> Floats:
    return np.arange(2.0 * count).reshape(2, count)


def _at_random(first: Term, second: Term, least: Term, most: Term, key: int) -> tuple[Term, Term, Term]:
    area, turns = (Term(op.DRAW, t.load(ID), ordinal, j=key) for ordinal in (first, second))
    return _polar(t.sqrt(least * least + (most * most - least * least) * area), turns)


PATTERNS = {
    "rings": Pattern(_ring_seeds, _on_ring),
    "grid": Pattern(_grid_seeds, _on_grid),
    "random": Pattern(_ordinals, _at_random),
}
