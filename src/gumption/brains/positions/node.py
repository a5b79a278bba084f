"""`find_position`."""

from __future__ import annotations

import ast
from functools import partial

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.field_writer import FieldWriter
from gumption.brains.node import Node
from gumption.brains.positions.patterns import PATTERNS
from gumption.brains.positions.query import PositionQuery
from gumption.brains.positions.search import find_positions
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import NodeType
from gumption.brains.utility.definition import ConsiderationSchema
from gumption.core.explanation import Explanation
from gumption.documents.schemas import Choice, Key, ListOf, Number
from gumption.expressions import terms as t
from gumption.expressions.assignments import Assignment, compile_writes
from gumption.expressions.syntax import Expr, Expression
from gumption.expressions.values import Value
from gumption.native.arrays import Rows

MAX_POINTS = 4096
_NEVER_ASKED = -1.0
_BEST = "@best"  # No field can have this name, so it hides none.


class FindPosition(Node):
    may_run = False
    label_has_value = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._query = PositionQuery(context)
        field, type_ = context.spec.value, context.host.state.settings.point
        score = context.column("score", _NEVER_ASKED)
        cells = [context.column(f"point.{axis}") for axis in range(type_.width)]
        self._columns = self._query.search.columns = np.array([score, *cells], np.int64)
        best = Value(type_, tuple(map(t.load, cells)), t.less(0.0, t.load(score)))
        write = Assignment(field, Expr(ast.Name(_BEST), field.text, field.at))
        self._writer = FieldWriter(
            context, compile_writes(context.scope.with_names(**{_BEST: best}), [write])
        )

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        search = self._query.search
        search.area.assemble()
        search.scoring.assemble()
        steps.do(partial(find_positions, search), rows)
        self._writer.lower(steps, rows)

    def explain_now(self, rows: Rows) -> Explanation:
        score, *cells = self.table.data[self._columns, rows[0]].tolist()
        now = [self._query.explain(rows)]
        if score > 0:
            return self.explanation("last found", {"point": tuple(cells), "score": score}, now)
        return self.explanation("" if score == _NEVER_ASKED else "last found none", children=now)


FIND_POSITION = NodeType(
    "find_position",
    Expression(),
    "Scores points that the agent can reach, and writes the best to this field. Fails if none is left.",
    FindPosition,
    {
        "around": Key(Expression(), "The point or entity at the centre. The default is the agent."),
        "radius": Key(Expression(), "The greatest distance from the centre. The default is 8."),
        "min_radius": Key(Expression(), "The least distance from the centre. The default is 0."),
        "points": Key(
            Number(1, MAX_POINTS, whole=True),
            "How many candidates there are, up to 4,096. In 3D they are level with the centre.",
            24,
        ),
        "pattern": Key(
            Choice(*PATTERNS),
            "How they are laid out. `random` differs by agent and tick. A `grid` is cut to the circle, and "
            "loses the points within `min_radius`.",
            "rings",
        ),
        "when_point": Key(Expression(), "A candidate `point` for which this is false is rejected."),
        "considerations": Key(
            ListOf(ConsiderationSchema()),
            "Their scores for `point` are multiplied. It is also the target of a `function`. A tie goes to the "
            "earlier point, which for `rings` and `grid` is the nearer to the centre.",
            (),
        ),
    },
)
