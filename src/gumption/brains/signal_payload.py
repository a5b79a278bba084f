"""The `with` of the nodes that send signals."""

from __future__ import annotations

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.probe import probe
from gumption.brains.signal_values import MAX_VALUES, WIDTH, refusal, tag_of
from gumption.core.layout import STATUS
from gumption.core.status import FAILURE, SUCCESS
from gumption.core.symbols import symbol
from gumption.core.table import Table
from gumption.core.types import ENTITY, UNKNOWN
from gumption.documents.schemas import Key, MapOf
from gumption.expressions import terms as t
from gumption.expressions.compiler import any_value
from gumption.expressions.program import Program, outputs_of
from gumption.expressions.syntax import Expression
from gumption.expressions.values import Value
from gumption.native import memory
from gumption.native.arrays import Floats, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct

WITH_KEY = Key(MapOf(Expression()), "Values for the receiver to read, as in `signal.amount`.", {})


class Payload(Struct):
    """The program gives whether the agent has all `count` values, and then the cells of each."""

    table: Table
    count: int
    program: Program | None

    def __init__(self, context: NodeContext) -> None:
        self._context, self._values = context, dict[str, Value]()
        for key, expr in context.spec["with"].items():
            value = any_value(context.scope, expr, ENTITY if key == "sender" else None)
            if value.type == UNKNOWN:
                continue
            if not key.isidentifier():
                context.report(expr.at, f'"{key}" cannot be the name of a signal\'s value')
            elif reason := refusal(key, value.type):
                context.report(expr.at, reason)
            else:
                self._values[key] = value
        if len(self._values) > MAX_VALUES:
            context.report(context.spec.at, f"a signal carries at most {MAX_VALUES} values")
        outputs = [t.all_of(value.ok for value in self._values.values())]
        for key, value in self._values.items():
            padding = [t.ZERO] * (WIDTH - 2 - len(value.cells))
            outputs += [t.const(symbol(key)), t.const(tag_of(value.type)), *value.cells, *padding]
        self.table, self.count = context.table, len(self._values)
        self.program = context.program(outputs) if self._values else None

    def assemble(self) -> None:
        if self.program is not None:
            self.program.assemble()

    def facts(self, rows: Rows) -> dict[str, object]:
        return {key: probe(self._context, value, rows) for key, value in self._values.items()}


@kernel("f8[:, ::1](Payload, u4[::1])")
def values_for(payload: Payload, rows: Rows) -> Floats:
    """`count` rows for each agent. Its STATUS says whether it has them all."""
    count = payload.count
    values: Floats = memory.empty((len(rows) * count, WIDTH), np.float64)
    if payload.program is None:
        for row in rows:
            payload.table.data[STATUS, row] = SUCCESS
        return values
    cells = outputs_of(payload.program, rows)
    for i in range(len(rows)):
        payload.table.data[STATUS, rows[i]] = SUCCESS if cells[0, i] else FAILURE
        for part in range(count * WIDTH):
            values[i * count + part // WIDTH, part % WIDTH] = cells[1 + part, i]
    return values
