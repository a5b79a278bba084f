"""The parts of a kind's senses that may be expressions, and so differ from agent to agent."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gumption.core.errors import Problem
from gumption.core.layout import Column
from gumption.core.symbols import symbol
from gumption.core.types import one_of
from gumption.documents.doc import Doc
from gumption.documents.schemas import JsonSchema, ReadContext, Record
from gumption.expressions import opcodes as op
from gumption.expressions import terms as t
from gumption.expressions.compiler import given_quantity, typed_value
from gumption.expressions.program import Program
from gumption.expressions.scope import Scope
from gumption.expressions.syntax import Expr, Expression
from gumption.native.arrays import Floats, Rows

AGGRESSIONS = ("passive", "defensive", "aggressive")

_NAMES = ("sight_range", "sight_cone", "hearing_range", "aggression")
_FARTHEST = 1e299


class Aggression(Expression):
    """One of the names, or else an Expr."""

    def read(self, doc: Doc, context: ReadContext) -> Any:
        if not isinstance(doc.value, str):
            return context.expected(doc, f"{', '.join(AGGRESSIONS)} or an expression")
        return doc.value if doc.value in AGGRESSIONS else super().read(doc, context)

    def json_schema(self) -> JsonSchema:
        return {"anyOf": [{"enum": list(AGGRESSIONS)}, {"type": "string"}]}


class Acuity:
    """`terms` are the sight range, the cone, the hearing range, and the distance within which it engages.

    If any is an expression, `update` stores all four from the column `first` on. A missing sense has the range -1.
    """

    def __init__(self, scope: Scope, record: Record) -> None:
        sight, hearing, linker = record["sight"], record["hearing"], scope.linker
        far = _limited(scope, sight["range"], "a sight range", _FARTHEST) if sight else t.const(-1.0)
        cone = _limited(scope, sight["cone"], "a cone", 360.0) if sight else t.const(360.0)
        heard = _limited(scope, hearing["range"], "a hearing range", _FARTHEST) if hearing else t.const(-1.0)
        mood = _aggression(scope, record["aggression"])
        half = (far if sight else heard) * 0.5 if sight or hearing else t.ZERO
        engages = t.select(
            t.equal(mood, symbol("aggressive")),
            math.inf,
            t.select(t.equal(mood, symbol("defensive")), half, 0.0),
        )
        self.terms, self._view = [far, cone, heard, engages], linker.view
        self._shown = [far, cone, heard, mood]
        self._looks = any(term.op in (op.PEEK, op.CALL) for term in t.walk(self._shown))
        self.reading = Program(linker.view, linker.table, self._shown)
        self.first, self.update = -1, None
        if any(term.constant is None for term in self.terms):
            columns = [linker.layout.add(Column(f"@senses.{name}", scratch=True)) for name in _NAMES]
            stores = dict(zip(columns, self.terms, strict=True))
            self.first, self.update = columns[0], Program(linker.view, linker.table, stores=stores)

    def look(self) -> None:
        """Before `reading` is run. Between ticks the view may show an earlier world."""
        if not self._view.state.ticking:
            self._view.begin(self._looks)

    def of(self, rows: Rows) -> Floats:
        """Shape (4, len(rows)): the sight range, the cone, the hearing range and the aggression, as they are now."""
        if all(term.constant is not None for term in self._shown):
            return np.repeat(np.array([[term.constant] for term in self._shown], float), len(rows), axis=1)
        self.look()
        return self.reading.run(rows)

    def facts(self, rows: Rows) -> dict[str, Any]:
        """One agent's values of those that are expressions."""
        *numbers, mood = self.of(rows)[:, 0].tolist()
        values = [*numbers, next(name for name in AGGRESSIONS if symbol(name) == mood)]
        named = zip(_NAMES, values, self._shown, strict=True)
        return {name: value for name, value, term in named if term.constant is None}


def _limited(scope: Scope, given: Expr | float, what: str, most: float) -> t.Term:
    value = given_quantity(scope, given, what)
    return t.clamp(value, 0.0, most) if isinstance(given, Expr) else value


def _aggression(scope: Scope, given: Expr | str) -> t.Term:
    if isinstance(given, str):
        return t.const(symbol(given))
    value = typed_value(scope, given, one_of(*AGGRESSIONS), "aggression")
    if t.calls_game(value.terms):
        hint = "Have the game write it to a field, and name that."
        scope.linker.problems.append(
            Problem(given.at, "aggression cannot call one of the game's functions", hint)
        )
    return t.select(value.ok, value.term, symbol("passive"))
