"""The `target` and `with` that `do` and `emit` pass on."""

from __future__ import annotations

from typing import NamedTuple

from gumption.brains.site import Site
from gumption.core.arrays import Bools, Rows
from gumption.core.codec import Values
from gumption.documents.shapes import Key, MapOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import any_value
from gumption.expressions.game_calls import unpack
from gumption.expressions.syntax import Expression

ARGUMENT_KEYS = {
    "target": Key(Expression(), "What it is aimed at. The default is the enclosing action's target, if any."),
    "with": Key(MapOf(Expression()), "Further values, by name.", {}),
}


class Given(NamedTuple):
    """`ok` is None if every agent has all its values."""

    target: Values | None
    keywords: dict[str, Values]
    ok: Bools | None = None

    def take(self, positions: object) -> Given:
        keywords = {key: values.take(positions) for key, values in self.keywords.items()}
        return Given(self.target and self.target.take(positions), keywords)


_NOTHING = Given(None, {})


class Arguments:
    def __init__(self, site: Site) -> None:
        inherited, written = site.scope.names.get("target"), site.spec["target"]
        target = inherited if written is None else any_value(site.scope, written)
        keywords = {key: any_value(site.scope, expr) for key, expr in site.spec["with"].items()}
        values = [*([target] if target else []), *keywords.values()]
        ok = t.all_of(value.ok for value in values)
        self._table = site.table
        self._boxes: str | None = site.context.get("boxes") if target is inherited else None
        self._aimed, self._keys = target is not None, list(keywords)
        self._types, self._may_fail = [value.type for value in values], ok.constant != 1
        self._program = site.program([*(cell for value in values for cell in value.cells), ok])
        self.calls_game = t.calls_game(term for value in values for term in value.terms)

    def evaluate(self, rows: Rows) -> Given:
        """The cells of an agent that is not `ok` are zeros."""
        if not self._types:
            return _NOTHING
        cells, ok = self._program.run(rows), None
        if self._may_fail and not cells[-1].all():
            ok = cells[-1] != 0
            cells[:, ~ok] = 0.0
        columns = unpack(self._types, cells)
        target = columns.pop(0) if self._aimed else None
        if target is not None and self._boxes is not None:
            target = target._replace(boxes=self._table.objects[self._boxes][rows])
        return Given(target, dict(zip(self._keys, columns, strict=True)), ok)
