"""What nodes and expressions can say about a chart: `raise` and `in_state`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from gumption.brains.chart.bits import as_words
from gumption.brains.chart.configuration import names_of
from gumption.brains.chart.memory import ChartColumns
from gumption.brains.context import NodeContext
from gumption.brains.linker import BrainLinker
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.signal_payload import WITH_KEY, Payload, values_for
from gumption.brains.signal_queues import TICKET_SHIFT
from gumption.brains.signals import Mailbox, append, keep_values
from gumption.brains.spec import NodeType
from gumption.core.errors import Problem, mistake, suggest
from gumption.core.explanation import Explanation
from gumption.core.grouping import grouped
from gumption.core.layout import ID, STATUS
from gumption.core.status import SUCCESS
from gumption.core.table import Table
from gumption.core.types import BOOL
from gumption.documents.schemas import Text
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.values import Value, scalar
from gumption.native import memory
from gumption.native.arrays import NO_ROWS, Bools, Floats, IntMatrix, Rows
from gumption.native.kernel import kernel
from gumption.native.structs import Struct


@dataclass
class Raising:
    """Handed down to a chart's nodes. The column exists only if one of them raises."""

    used: bool = False
    column: int = -1


class Raiser(Struct):
    mailbox: Mailbox
    column: int
    signal: int
    payload: Payload


@kernel("void(Raiser, u4[::1])")
def _raise(raiser: Raiser, rows: Rows) -> None:
    values, count = values_for(raiser.payload, rows), raiser.payload.count
    data = raiser.mailbox.table.data
    for i in range(len(rows)):
        row = int(rows[i])
        if data[STATUS, row] == SUCCESS:
            ticket = keep_values(raiser.mailbox, row, data[ID, row], values[i * count : (i + 1) * count])
            append(raiser.mailbox, raiser.column, row, raiser.signal | ticket << TICKET_SHIFT, True)


class Raise(Node):
    may_run = False

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        if "raising" not in context.inherited:
            raise mistake(
                context.spec.at, "`raise` needs a chart around it", "Outside a chart, use `signal`."
            )
        self._raising: Raising = context.inherited["raising"]
        self._raising.used = True
        self._mailbox = context.linker.use_mailbox()
        self._signal = self._mailbox.queues.number_of(context.spec.value)
        self._payload = Payload(context)

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        raiser = Raiser(
            mailbox=self._mailbox, column=self._raising.column, signal=self._signal, payload=self._payload
        )
        self._payload.assemble()
        steps.do(partial(_raise, raiser), rows)

    def explain_now(self, rows: Rows) -> Explanation:
        return self.explanation(facts=self._payload.facts(rows))

    @property
    def label(self) -> str:
        return f"raise {self.context.spec.value}"


RAISE = NodeType(
    "raise",
    Text(),
    "Has the enclosing chart handle a signal in this tick's chain.",
    Raise,
    {"with": WITH_KEY},
)


class ActiveStates:
    """A chart's `ChartActivity`."""

    def __init__(self, columns: ChartColumns) -> None:
        self.memory, self.depth = columns, columns.depth
        self.columns = range(columns.active, columns.active + columns.words)
        self.state_names = [state.name for state in columns.states if not state.silent]
        self._named: dict[str, list[int]] = {}
        for number, state in enumerate(columns.states):
            for name in () if state.silent else (state.name, *state.tags):
                self._named.setdefault(name, []).append(number)
        self.names_and_tags = set(self._named)

    def states(self, rows: Rows) -> list[str]:
        return list(names_of(self.memory.active_in(int(rows[0]))))

    def innermost(self, rows: Rows) -> Iterator[tuple[str, Rows]]:
        order, ends = grouped(self.memory.table.data[self.columns.start : self.columns.stop], rows, NO_ROWS)
        for alike in np.split(rows[order], ends)[:-1]:
            active = self.memory.active_in(int(alike[0]))
            yield " + ".join(names_of(state for state in active if active.isdisjoint(state.children))), alike

    def masks(self, name: str) -> list[tuple[int, int]]:
        words = as_words(self._named.get(name, ()), len(self.columns))
        return [(column, word) for column, word in zip(self.columns, words, strict=True) if word]

    def in_state(self, name: str, rows: Rows) -> Bools:
        found = np.zeros(len(rows), bool)
        for column, mask in self.masks(name):
            found |= self.memory.table.data[column].take(rows).astype(np.int64) & mask != 0
        return found


class StateTest(Struct):
    table: Table
    masks: IntMatrix


@kernel("f8[:, ::1](StateTest, u4[::1], f8[:, ::1])")
def _is_in_state(test: StateTest, rows: Rows, _: Floats) -> Floats:
    found: Floats = memory.zeros((1, len(rows)), np.float64)
    for pair in range(len(test.masks)):
        cells, mask = test.table.data[test.masks[pair, 0]], test.masks[pair, 1]
        for i in range(len(rows)):
            found[0, i] = 1.0 if int(cells[rows[i]]) & mask else found[0, i]
    return found


@function("in_state", "name", "Whether a state with this name or tag is active in one of the agent's charts.")
def _in_state(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    linker, name, at = compiler.linker, compiler.word(node, "a state"), compiler.expr.place(node)
    charts, test = linker.charts, StateTest(table=linker.table)

    def resolve_name() -> None:
        if name not in charts.names and (charts.members or not linker.alone):
            hint = suggest(name, charts.names, "They are") or "This kind's brain has no chart."
            linker.problems.append(Problem(at, f'there is no state or state tag "{name}"', hint))
        masks = [pair for chart in charts.members for pair in chart.masks(name)]
        test.masks = np.array(masks, np.int64).reshape(-1, 2)

    linker.last_checks.append(resolve_name)
    return scalar(BOOL, t.call(t.Callee(partial(_is_in_state, test), 1), compiler.reached, ())[0])
