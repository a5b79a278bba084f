"""What nodes and expressions can say about a chart: `raise` and `in_state`."""

from __future__ import annotations

import ast
from dataclasses import dataclass

import numpy as np

from gumption.brains.chart.configuration import Active, names_of
from gumption.brains.chart.memory import ChartColumns
from gumption.brains.context import NodeContext
from gumption.brains.linker import BrainLinker
from gumption.brains.node import Node
from gumption.brains.spec import NodeType
from gumption.core.errors import Location, Problem, mistake, suggest
from gumption.core.layout import STATUS
from gumption.core.status import SUCCESS
from gumption.core.types import BOOL
from gumption.documents.schemas import Text
from gumption.expressions import terms as t
from gumption.expressions.compiler import Compiler
from gumption.expressions.functions import function
from gumption.expressions.scope import Linker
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
        self._mailbox = context.linker.mailbox

    def tick(self, rows: Rows) -> None:
        assert self._raising.column is not None
        self._mailbox.append(self._raising.column, rows, (self.context.spec.value,), repeats=True)
        self.table.fill(STATUS, SUCCESS, rows)

    @property
    def label(self) -> str:
        return f"raise {self.context.spec.value}"


RAISE = NodeType("raise", Text(), "Has the enclosing chart handle a signal in this tick's chain.", Raise)


class Charts:
    """All the charts of one kind, outermost first."""

    def __init__(self, linker: Linker) -> None:
        self._linker = linker
        self.memories: list[ChartColumns] = []
        self._asked: list[tuple[str, Location]] = []
        linker.last_checks.append(self._check_names)

    def add(self, memory: ChartColumns) -> None:
        self.memories.append(memory)
        self.memories.sort(key=lambda one: one.depth)

    @property
    def names(self) -> set[str]:
        return set().union(
            *(_names_and_tags(frozenset(memory.model.states.values())) for memory in self.memories)
        )

    def states(self, rows: Rows) -> list[str]:
        """Of one agent."""
        return [name for memory in self.memories for name in names_of(memory.situations(rows)[0][0].active)]

    def in_state(self, name: str, rows: Rows) -> Bools:
        found = np.zeros(len(rows), bool)
        for memory in self.memories:
            cells = memory.table.data[memory.packed["active"]]
            for situation, alike in memory.situations(rows):
                if "names" not in situation.cache:
                    situation.cache["names"] = _names_and_tags(situation.active)
                if name in situation.cache["names"]:
                    found |= cells.take(rows) == cells[alike[0]]
        return found

    def test(self, name: str, at: Location) -> t.Callee:
        def run(rows: Rows, _: Floats) -> Floats:
            return self.in_state(name, rows).astype(np.float64).reshape(1, -1)

        self._asked.append((name, at))
        return t.Callee(run, 1)

    def _check_names(self) -> None:
        for name, at in self._asked:
            if name not in self.names and (self.memories or not self._linker.alone):
                hint = suggest(name, self.names, "They are") or "This kind's brain has no chart."
                self._linker.problems.append(Problem(at, f'there is no state or state tag "{name}"', hint))


def _names_and_tags(states: Active) -> set[str]:
    return {name for state in states if not state.silent for name in (state.name, *state.tags)}


@function("in_state", "name", "Whether a state with this name or tag is active in one of the agent's charts.")
def _in_state(compiler: Compiler[BrainLinker], node: ast.expr) -> Value:
    test = compiler.linker.charts.test(compiler.word(node, "a state"), compiler.expr.place(node))
    return scalar(BOOL, t.call(test, compiler.reached, ())[0])
