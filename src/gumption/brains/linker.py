"""What the nodes and expressions of one kind share while it is being built."""

from __future__ import annotations

import ast
from functools import cached_property
from typing import Any

from gumption.brains.activity import Charts
from gumption.brains.attack_tokens import AttackerColumns
from gumption.brains.claims import Holdings
from gumption.brains.host import Host
from gumption.brains.signal_reading import Trigger, signal_value
from gumption.brains.signals import Mailbox
from gumption.core.layout import Column, Layout
from gumption.core.table import Table
from gumption.core.types import Type
from gumption.expressions.functions import FUNCTIONS
from gumption.expressions.values import Value
from gumption.movement.body import Body
from gumption.senses.linker import SpatialLinker


class Slots:
    """A kind's slots, by name: the column with the symbol of each agent's task, and the tasks that fit."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.columns: dict[str, int] = {}
        self.tasks: dict[str, set[str]] = {}

    def column(self, name: str) -> int:
        if name not in self.columns:
            self.columns[name], self.tasks[name] = self._layout.add(Column(f"@slot:{name}")), set()
        return self.columns[name]


class BrainLinker(SpatialLinker):
    """Techniques register their state here. A part that adds columns is made when it is first used."""

    def __init__(
        self, host: Host, definitions: Any, table: Table, layout: Layout, alone: bool = False
    ) -> None:
        super().__init__(
            host.view,
            host.registry,
            host.caller,
            definitions,
            FUNCTIONS,
            table,
            layout,
            alone,
            world_map=host.world_map,
            neighbourhood=host.neighbourhood,
            surroundings=host.surroundings,
            influences=host.influences,
        )
        self.host, self.charts, self.holdings = host, Charts(), Holdings(table)
        self.slots = Slots(layout)
        self.body: Body | None = None  # Set once it is built.
        self.mailbox: Mailbox | None = None
        self.triggers: dict[
            str, Trigger
        ] = {}  # By the id under which a transition's conditions are compiled.
        self._queues = host.outbox.queues

    def use_mailbox(self) -> Mailbox:
        if self.mailbox is None:
            self.mailbox = Mailbox(self.table, self.layout, self._queues, self.host.state.symbols)
        return self.mailbox

    def signal_value(self, compiler: Any, node: ast.Attribute, expect: Type | None) -> Value:
        return signal_value(compiler, node, expect)

    @cached_property
    def attacker(self) -> AttackerColumns:
        return AttackerColumns(self)
