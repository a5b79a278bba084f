"""What nodes and expressions can say about a chart: `raise` and `in_state`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gumption.brains.chart.configuration import Active, names_of
from gumption.brains.chart.memory import ChartColumns
from gumption.brains.context import NodeContext
from gumption.brains.linker import BrainLinker
from gumption.brains.node import Node
from gumption.brains.spec import NodeType
from gumption.core.errors import Problem, mistake, suggest
from gumption.core.layout import STATUS
from gumption.core.status import SUCCESS
from gumption.core.types import BOOL
from gumption.documents.schemas import Text
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.values import Value, scalar
from gumption.native.arrays import Bools, Floats, Rows


@dataclass
class Raising:
    """Handed down to a chart's nodes. The column exists only if one of them raises."""

    used: bool = False
    column: int | None = None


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

    def tick_in_python(self, rows: Rows) -> None:
        assert self._raising.column is not None
        self._mailbox.append(self._raising.column, rows, (self.context.spec.value,), repeats=True)
        self.table.fill(STATUS, SUCCESS, rows)

    @property
    def label(self) -> str:
        return f"raise {self.context.spec.value}"


RAISE = NodeType("raise", Text(), "Has the enclosing chart handle a signal in this tick's chain.", Raise)


class ActiveStates:
    """A chart's `ChartActivity`."""

    def __init__(self, memory: ChartColumns) -> None:
        self.memory, self.depth, self.column = memory, memory.depth, memory.packed["active"]
        self.by_chart_state = memory.by_chart_state
        self.state_names = [state.name for state in memory.model.states.values() if not state.silent]
        self.names_and_tags = _names_and_tags(frozenset(memory.model.states.values()))

    def states(self, rows: Rows) -> list[str]:
        return list(names_of(self.by_chart_state(rows)[0][0].active))

    def innermost(self, rows: Rows) -> Iterator[tuple[str, Rows]]:
        for current, alike in self.by_chart_state(rows):
            leaves = [state for state in current.active if current.active.isdisjoint(state.children)]
            yield " + ".join(names_of(leaves)), alike

    def in_state(self, name: str, rows: Rows) -> Bools:
        found, cells = np.zeros(len(rows), bool), self.memory.table.data[self.column]
        for current, alike in self.by_chart_state(rows):
            if "names" not in current.cache:
                current.cache["names"] = _names_and_tags(current.active)
            if name in current.cache["names"]:
                found |= cells.take(rows) == cells[alike[0]]
        return found


def _names_and_tags(states: Active) -> set[str]:
    return {name for state in states if not state.silent for name in (state.name, *state.tags)}


@function("in_state", "name", "Whether a state with this name or tag is active in one of the agent's charts.")
def _in_state(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    linker, name, at = compiler.linker, compiler.word(node, "a state"), compiler.expr.place(node)
    charts = linker.charts

    def check_name() -> None:
        if name not in charts.names and (charts.members or not linker.alone):
            hint = suggest(name, charts.names, "They are") or "This kind's brain has no chart."
            linker.problems.append(Problem(at, f'there is no state or state tag "{name}"', hint))

    def run(rows: Rows, _: Floats) -> Floats:
        return charts.in_state(name, rows).astype(np.float64).reshape(1, -1)

    linker.last_checks.append(check_name)
    return scalar(BOOL, t.call(t.Callee(run, 1), compiler.reached, ())[0])
