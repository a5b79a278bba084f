"""Compiles the programs that place and score the candidates of a position query, and explains them."""

from __future__ import annotations

from functools import partial, reduce

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.positions.factors import factors_of
from gumption.brains.positions.patterns import PATTERNS
from gumption.brains.positions.search import PositionSearch, candidates, reject_unreachable
from gumption.brains.probe import ASKS_THE_GAME
from gumption.core.explanation import Explanation
from gumption.core.random import key_of
from gumption.core.types import FLOAT
from gumption.expressions import terms as t
from gumption.expressions.compiler import point, quantity
from gumption.expressions.functions import length
from gumption.expressions.terms import Term
from gumption.expressions.values import Value, scalar, stored
from gumption.native.arrays import Rows
from gumption.senses.map_functions import PointQuery, are_walkable, on_floor

_DEFAULT_RADIUS = 8.0
_POINTS_SHOWN = 5


class PositionQuery:
    def __init__(self, context: NodeContext) -> None:
        spec, scope = context.spec, context.scope
        self._context, self._world_map = context, context.linker.world_map
        self._clearance = context.brain.body.radius if context.brain.body else 0.0
        self._pos = context.linker.layout.fields["pos"]
        self._width = self._pos.type.width
        self.count: int = spec["points"]
        pattern = PATTERNS[spec["pattern"]]

        centre = point(scope, spec["around"], "around") if spec["around"] else stored(self._pos)
        least, most = (
            quantity(scope, spec[key], key) if spec[key] else scalar(FLOAT, t.const(default))
            for key, default in (("min_radius", 0.0), ("radius", _DEFAULT_RADIUS))
        )
        inner = t.maximum(least.term, 0.0)
        if (low := inner.constant) is not None and (high := most.term.constant) is not None and low > high:
            message = f"no point can be at least {low:g} and at most {high:g} away"
            context.report(spec.record.place("min_radius" if low else "radius"), message, "Raise `radius`.")
        # An agent's area is worked out once, and passed to each of its candidates after the two seeds.
        area = [centre.ok & least.ok & most.ok & t.at_most(inner, most.term), inner, most.term, *centre.cells]
        first, second, valid, inner, outer, *cells = map(t.argument, range(2 + len(area)))
        *offsets, counts = pattern.place(first, second, inner, outer, key_of(f"{context.id} points"))
        for axis, offset in zip(self._world_map.settings.ground, offsets, strict=True):
            cells[axis] += offset
        if self._world_map.headroom:  # No walkable slope rises by much more than its run.
            axes, reach = self._world_map.axes, length(offsets)
            cells[axes[2]] = on_floor(self._world_map, valid & counts, [cells[axis] for axis in axes], reach)[
                2
            ]
        usable = self._walkable(cells, valid & counts & t.all_of(map(t.finite, cells)))
        self._factors = factors_of(context, Value(self._pos.type, tuple(cells)), usable)
        score = reduce(Term.__mul__, (factor.score for factor in self._factors), usable)
        self.search = PositionSearch(
            world_map=self._world_map,
            area=context.program(area),
            scoring=context.program([score, *cells]),
            seeds=np.ascontiguousarray(pattern.seeds(self.count)),
            clearance=self._clearance,
            pos=self._pos.column,
        )
        if not context.brain.body:
            self._world_map.searched_radii.add(self._clearance)
        self._details = [score, *cells, usable, *(term for f in self._factors for term in (f.input, f.score))]
        self._calls_game = t.calls_game([*area, score])

    def explain(self, rows: Rows) -> Explanation:
        """What the query would find for one agent now."""
        if self._calls_game:
            return Explanation("points now", ASKS_THE_GAME)
        repeated, arguments = candidates(self.search, rows)
        table, end = self._context.program(self._details).run(repeated, arguments), 1 + self._width
        left = table[end] > 0
        facts = {"points": self.count, "walkable": int(left.sum())}
        reachable = np.vstack([left, table[1:end]])
        reject_unreachable(self.search, repeated, np.flatnonzero(left), reachable)
        left = reachable[0] > 0
        whole = Explanation("points now", "", facts | {"reachable": int(left.sum())})
        for factor, scores in zip(self._factors, table[end + 2 :: 2], strict=True):
            if rejected := int((left & (scores == 0)).sum()):
                whole.children.append(Explanation(factor.label, f"rejects {rejected}"))
            left &= scores > 0
        for score, *cells in sorted(table.T[left].tolist(), key=lambda found: -found[0])[:_POINTS_SHOWN]:
            parts = [
                Explanation(factor.label, "", {"input": raw, "score": y})
                for factor, raw, y in zip(self._factors, cells[end::2], cells[end + 1 :: 2], strict=True)
            ]
            place = tuple(cells[: self._width])
            whole.children.append(Explanation("candidate", "", {"point": place, "score": score}, parts))
        return whole

    def _walkable(self, cells: list[Term], reached: Term) -> Term:
        if not self._world_map.has_map:
            return reached
        run = partial(are_walkable, PointQuery(world_map=self._world_map, radius=self._clearance))
        return t.call(t.Callee(run, 1), reached, [cells[axis] for axis in self._world_map.axes])[0]
