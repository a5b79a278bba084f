"""`written`."""

from __future__ import annotations

import ast

from gumption.brains.context import NodeContext
from gumption.brains.node import Broken, Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.tracing import Tracer
from gumption.core.errors import mistake
from gumption.core.explanation import Explanation
from gumption.core.layout import STATUS
from gumption.core.types import UNKNOWN
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.syntax import Expr, Expression
from gumption.expressions.values import Items
from gumption.native.arrays import Rows


class Written(Node):
    may_run = False
    is_instant = True
    label_has_value = True

    def __init__(self, context: NodeContext, field: str) -> None:
        super().__init__(context)
        self._counter = context.linker.layout.count_writes(field)
        self._seen = context.column(f"seen.{field}")

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        count = t.load(self._counter)
        steps.store({self._seen: count, STATUS: ~t.equal(count, t.load(self._seen))}, rows)

    def explain_now(self, rows: Rows) -> Explanation:
        cells = self.table.data[:, rows[0]]
        return self.explanation("false now" if cells[self._counter] == cells[self._seen] else "true now")

    def held(self, tracer: Tracer) -> bool:
        return bool(tracer.visits[self].status)


def _build(context: NodeContext) -> Node:
    expr: Expr = context.spec.value
    if (tree := expr.tree) is None:
        return Broken(context)
    # Looked up directly, because an expression may not name a field that holds an object.
    name = tree.id if isinstance(tree, ast.Name) else ""
    given = context.scope.names.get(name)
    if (home := given.home if given else context.linker.layout.fields.get(name)) is not None:
        return Written(context, home.name)
    value = Compiler(context.scope, expr).any(tree)
    if value.type == UNKNOWN:
        return Broken(context)
    if isinstance(value, Items) or value.home is None:
        raise mistake(expr.at, "`written` watches a whole field of the agent's own", "Name one, as in goal.")
    return Written(context, value.home.name)


WRITTEN = NodeType(
    "written",
    Expression(),
    "Succeeds if the field was written, even with the same value, since this node last looked. The"
    " field is the agent's own. `set`, `add`, `each_tick`, the `into` of a `for_each`, a value given"
    " at spawn and a write from Python count. A default, a body's movement and `consume` do not.",
    _build,
)
