"""A call of `nearby` or `nearest`, as it is being compiled."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any

from gumption.core.arguments import is_whole
from gumption.core.errors import mistake
from gumption.core.layout import ID
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.candidates import Candidates, about
from gumption.expressions.compiler import Compiler
from gumption.expressions.terms import Term
from gumption.expressions.values import stored
from gumption.native.arrays import Floats
from gumption.senses.linker import SpatialLinker
from gumption.senses.neighbourhood import count_nearby, nearest_nearby
from gumption.senses.query_kernels import LEAST, SUM, Search, Sieve, nearest_match, total_matches
from gumption.senses.spatial import SpatialIndex

_MOST_RESULTS = 1024


class Query:
    """`place` is the terms of a query as `spatial.py` describes it. `inside` compiles expressions about `it`."""

    def __init__(
        self,
        compiler: Compiler[SpatialLinker],
        tag: ast.expr,
        radius: ast.expr | None = None,
        where: ast.expr | None = None,
        limit: ast.expr | None = None,
        around: ast.expr | None = None,
    ) -> None:
        linker, self._ground = compiler.linker, compiler.settings.ground
        name = compiler.word(tag, "a tag or a kind")
        linker.need_tag(name, compiler.expr.place(tag))
        reach = compiler.number(radius, "a radius") if radius else None
        centre = compiler.point(around, "around") if around else stored(linker.layout.fields["pos"])
        self.ok = centre.ok & (reach.ok if reach else t.TRUE)
        self.index, self.reached = linker.neighbourhood.index(name), compiler.reached & self.ok
        self.place = [*centre.cells, reach.term if reach else t.const(math.inf), t.load(ID)]
        self.limit = _limit(compiler, limit) if limit else 0
        self.candidates = Candidates(linker, self.reached, [*self.place, t.ZERO])
        self.inside = about(compiler, self.candidates.value, self.reached)
        self.condition = self.inside.truth(where).holds if where else t.TRUE

    @property
    def is_plain(self) -> bool:
        return not self.limit and self.condition.constant == 1

    def search(self, also: Term = t.TRUE, kept: Term = t.ZERO) -> tuple[Search, list[Term]]:
        """With the terms of its arguments. Results must `also` pass, and the limit does not leave out `kept`."""
        candidates = self.candidates
        parts = list(dict.fromkeys(t.conjuncts(*candidates.divided([self.condition & also]))))
        tests = [part for part in parts if part in candidates.varying]
        calls_game = bool(self._game_in(tests))
        search = Search(
            index=self.index,
            test=candidates.program([t.all_of(tests)]) if tests else None,
            limit=self.limit,
            calls_game=calls_game,
            sieves=[] if calls_game else self._sieves(tests),
            survivors=SpatialIndex(self._ground),
        )
        arguments, axes = list(candidates.arguments), len(self.place) - 2
        possible = self.ok & t.all_of(part for part in parts if part not in candidates.varying)
        arguments[axes], arguments[axes + 2] = t.select(possible, arguments[axes], -1.0), kept
        return search, arguments

    def _game_in(self, terms: Sequence[Term]) -> str:
        """The name of a game's function that is called for each candidate, if any."""
        calls = (one.callee for one in t.walk(terms) if one in self.candidates.varying)
        return next((call.game for call in calls if call and call.game), "")

    def _sieves(self, tests: Sequence[Term]) -> list[Sieve]:
        varying, sieves, alone = self.candidates.varying, [], []
        for test in tests:
            if any(term.callee and term in varying for term in t.walk([test])):
                continue
            if not self._inputs_of(test):
                alone.append(test)
                continue
            slope = 0.0
            if test.op in (op.LESS, op.LESS_EQUAL):
                low, high = test.args
                for side, other, sign in ((low, high, -1.0), (high, low, 1.0)):
                    if side not in varying and not self._inputs_of(other):
                        slope = sign
            sieves.append(Sieve(test=self.candidates.program([test]), slope=slope))
        return [Sieve(test=self.candidates.program([t.all_of(alone)])), *sieves] if alone else sieves

    def _inputs_of(self, term: Term) -> list[Term]:
        return [one for one in t.walk([term]) if one not in self.candidates.varying and one.op != op.CONST]

    def without_limit(self) -> Query:
        other = copy(self)
        other.limit = 0
        return other

    def in_range(self) -> Term:
        """How many there are, whatever the condition and the limit."""
        return t.call(t.Callee(partial(count_nearby, self.index), 1), self.reached, self.place)[0]

    def nearest(self) -> Term:
        if self.is_plain:
            return t.call(t.Callee(partial(nearest_nearby, self.index), 1), self.reached, self.place)[0]
        self.limit = 1
        return self._call(nearest_match, 1)[0]

    def count(self) -> Term:
        return self.in_range() if self.is_plain else self._call(total_matches, 1)[0]

    def sums(self, counts: Term, cells: Sequence[Term]) -> list[Term]:
        """How many results it `counts` for, and the sum of each cell over those."""
        return self._call(total_matches, 1 + len(cells), [counts, *cells])

    def least(self, counts: Term, value: Term) -> list[Term]:
        """How many results it `counts` for, the least value among those, and the first entity that has it."""
        return self._call(total_matches, 3, [counts & t.between(value, -math.inf, math.inf), value], LEAST)

    def _call(
        self, run: Callable[..., Floats], width: int, values: Sequence[Term] = (), total: int = SUM
    ) -> list[Term]:
        condition, *values = self.candidates.divided([self.condition, *values])
        program = self.candidates.program(values) if values else None
        search, arguments = self.search()
        search.values, search.total = program, total
        if game := self._game_in([condition, *values]):
            arguments.append(t.TICK)  # A chart takes a game's function to change only with its arguments.
        return t.call(t.Callee(partial(run, search), width, game), self.reached, arguments)


def _limit(compiler: Compiler, node: ast.expr) -> int:
    limit: Any = node.value if isinstance(node, ast.Constant) else None
    if not (is_whole(limit) and 1 <= limit <= _MOST_RESULTS):
        message = f"a limit is a whole number from 1 to {_MOST_RESULTS:,}"
        raise mistake(compiler.expr.place(node), message, "Write the number itself, as in limit=8.")
    return int(limit)
