"""`node`: runs one of the game's own node types, and keeps the node protocol on its behalf."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from gumption.brains.context import NodeContext
from gumption.brains.leaves.action import batch_statuses
from gumption.brains.leaves.arguments import ARGUMENT_KEYS, Arguments, shown
from gumption.brains.node import Node
from gumption.brains.schedule.steps import RowSet, Steps
from gumption.brains.spec import AnyNode, NodeType
from gumption.brains.tree.custom_node import Child, CustomNode, add_state, require_group
from gumption.core.caller import GameCall
from gumption.core.errors import UsageError, mistake
from gumption.core.explanation import Explanation
from gumption.core.handles import Handles, live_parts
from gumption.core.layout import STATUS, Cells
from gumption.core.registry import Callback, Requirement
from gumption.core.status import FAILURE, RUNNING
from gumption.documents.schemas import Key, ListOf, Located, Text
from gumption.expressions import terms as t
from gumption.expressions.values import stored
from gumption.native.arrays import NO_ROWS, Ints, Rows


class Custom(Node):
    may_skip = True

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        key, at, nodes = context.spec.value.value, context.spec.value.at, context.host.registry.nodes
        self.key: str = key
        self.children = context.children(context.spec["children"])
        self._arguments = Arguments(context, aimed=False)
        self._origin = context.scope.origin(at)
        self._running = context.column("running", finite=True)
        running = t.equal(t.load(STATUS), RUNNING)
        self._settle = context.filter(running, {self._running: running})
        self.called: Rows = NO_ROWS  # The agents of the call that the game is in.
        self._halting = False
        self._cells: dict[str, Cells] = {}
        context.linker.requirements.append(Requirement("node", key, at))
        self._class: type[CustomNode] | None = context.linker.ask(("node", key), lambda _: nodes.get(key))
        self._instance = None if self._class is None else self._instantiate(self._class)
        self._tick = None if self._instance is None else Callback(self._instance.tick, batch=True)
        self._halt = None if self._instance is None else Callback(self._instance.halt, batch=True)

    def _instantiate(self, node_class: type[CustomNode]) -> CustomNode:
        context, linker = self.context, self.context.linker
        instance = object.__new__(node_class)
        instance.children = tuple(Child(self, child) for child in self.children)
        self._cells = add_state(context.host.state, linker.layout, node_class, self.id, linker.problems)
        instance._cells = self._cells
        try:
            node_class.__init__(instance)
        except Exception as error:
            message = f'the node "{self.key}" cannot stand here: {type(error).__name__}: {error}'
            raise mistake(self._origin.at, message) from error
        return instance

    def lower_tick(self, steps: Steps, rows: RowSet) -> None:
        for child in self.children:  # The game ticks them, and should not wait for them to be lowered.
            steps.schedule.tick_of(child)
        self._arguments.program.assemble()
        steps.do(self._tick_agents, rows)

    def lower_halt(self, steps: Steps, rows: RowSet) -> None:
        steps.do(self._halt_agents, steps.split(self._running, 0.0, rows)[1])

    def _tick_agents(self, rows: Rows) -> None:
        if self._tick is None:
            self.table.fill(STATUS, FAILURE, rows)
            return
        given = self._arguments.evaluate(rows)
        if given.ok is not None:
            self.halt(rows[~given.ok])
            self.table.fill(STATUS, FAILURE, rows)
            rows, given = rows[given.ok], given.take(given.ok)
            if not len(rows):
                return
        self.called, self._halting = rows, False
        try:
            call = GameCall(self._origin, f'node "{self.key}"', self._tick, rows, (), given.keywords)
            results = self.context.host.caller.batch(
                call, lambda results: batch_statuses(results, len(rows)), FAILURE
            )
        finally:
            self.called = NO_ROWS
        self.table.data[STATUS, rows] = results
        if len(finished := self._settle.split(rows)[1]):
            self._halt_children(finished)

    def _halt_agents(self, rows: Rows) -> None:
        if self._halt is None:
            return
        self.table.fill(self._running, 0.0, rows)
        self._halt_children(rows)
        self.called, self._halting = rows, True
        try:
            what = f'the halt of node "{self.key}"'
            self.context.host.caller.batch(
                GameCall(self._origin, what, self._halt, rows), lambda _: None, None
            )
        finally:
            self.called = NO_ROWS

    def tick_child(self, child: Node, agents: Handles[Any]) -> Ints:
        if self._halting and len(self.called):
            raise UsageError("a node that is being halted cannot tick its children")
        rows, in_order = self._rows_of(agents)
        if len(rows):
            with self.context.host.state.journal.command(
                "child", self.table.name, child.id, in_order.copy(), False
            ):
                child.tick(in_order)
        statuses: Ints = self.table.data[STATUS].take(rows).astype(np.int64)
        return statuses

    def halt_child(self, child: Node, agents: Handles[Any]) -> None:
        if len(rows := self._rows_of(agents)[1]) and child.may_run:
            with self.context.host.state.journal.command(
                "child", self.table.name, child.id, rows.copy(), True
            ):
                child.halt(rows)

    def rows_for_child(self, child_id: str) -> Rows | None:
        return self.called if any(child.id == child_id for child in self.children) else None

    def _halt_children(self, rows: Rows) -> None:
        for child in self.children:
            if child.may_run:
                child.halt(rows)

    def _rows_of(self, agents: Handles[Any]) -> tuple[Rows, Rows]:
        """The members' rows as they come, and each once in entity order, as nodes need them."""
        require_group(agents)
        if not len(agents):
            return NO_ROWS, NO_ROWS
        (table, rows, _), *others = live_parts(agents)
        called = self.called
        if rows is called:
            return rows, rows
        ours = table is self.table and not others and len(called)
        if not ours or (called.take(called.searchsorted(rows), mode="clip") != rows).any():
            raise UsageError("a child takes only agents that its parent's tick or halt has just been given")
        return rows, rows if (rows[1:] > rows[:-1]).all() else np.unique(rows)

    @property
    def label(self) -> str:
        return f"node {self.key}"

    @property
    def identity(self) -> Hashable:
        return super().identity, self.key, id(self._class)

    def explain_now(self, rows: Rows) -> Explanation:
        return self.explanation(
            "running" if self.table.data[self._running, rows[0]] else "",
            {name: shown(self.context, stored(cells), rows) for name, cells in self._cells.items()},
            [child.explain(rows) for child in self.children],
        )


NODE = NodeType(
    "node",
    Located(Text()),
    "Runs the node type that the game has registered under this key.",
    Custom,
    {"children": Key(ListOf(AnyNode()), "The nodes that it may tick.", ()), "with": ARGUMENT_KEYS["with"]},
)
